"""`kendex completion`."""

from kendex.cli import completion
from kendex.cli.verb import Operand, Value, verb
from kendex.cli.verbs import COMPLETION_VARIABLE


@verb(Operand("shell", Value("bash|zsh|fish", ("bash", "zsh", "fish"))))
def command(shell: str) -> None:
    """Print a script that completes verbs, items and sources.

    Examples:
      eval "$(kendex completion bash)"
      kendex completion fish > ~/.config/fish/completions/kendex.fish
    """
    print(completion.script(shell, COMPLETION_VARIABLE))
