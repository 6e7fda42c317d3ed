"""`kendex init`."""

from kendex.actions.scaffold import scaffold
from kendex.cli import options, terminal
from kendex.cli.verb import Operand, Option, verb
from kendex.model import Key


@verb(
    Operand("name", options.NAME),
    Option("--kind", f"One of {', '.join(options.KIND.choices)}; by default, skill.", options.KIND, default="skill"),
)
def command(name: str, kind: str) -> None:
    """Scaffold an item, and a catalog for it, in the working directory. Nothing is overwritten.

    Examples:
      kendex init release-notes --kind skill
      kendex init no-force-push --kind hook
    """
    for path in scaffold(Key(kind, name)):
        terminal.result(f"wrote {path}")
    terminal.message(
        f"Edit it, validate with `kendex check --catalog .`, and try it with `kendex add . --{kind} {name}`."
    )
