"""Shell completion. click has the scripts for each shell, and works out what is being typed."""

import click
from click.shell_completion import CompletionItem, get_completion_class, shell_complete

from kendex.cli.verb import Family, Operand, Option, Value, Verb
from kendex.cli.verbs import load
from kendex.replay.usage import VERBS

_PROGRAM = "kendex"


class _Completed(click.ParamType[str]):
    name = "text"

    def __init__(self, takes: Value) -> None:
        self._takes = takes

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        if not self._takes.complete:
            return [CompletionItem(choice) for choice in self._takes.choices if choice.startswith(incomplete.lower())]
        offered = self._takes.complete(incomplete, ctx.params)
        if isinstance(offered, str):
            return [CompletionItem(incomplete, type=offered)]
        return [CompletionItem(word) for word in offered]


def _parameter(parameter: Option | Operand) -> click.Parameter:
    if isinstance(parameter, Operand):
        count = -1 if parameter.is_repeated else 1
        return click.Argument([parameter.argument], required=False, nargs=count, type=_Completed(parameter.takes))
    return click.Option(
        [*parameter.spellings.split(), *parameter.opposite.split(), parameter.argument],
        type=_Completed(parameter.takes) if parameter.takes else None,
        is_flag=not parameter.takes,
        multiple=parameter.is_repeated,
        help=parameter.help,
        hidden=not parameter.help,
    )


def _command(name: str, verb: Verb | Family, is_hidden: bool = False) -> click.Command:
    if isinstance(verb, Family):
        commands = [_command(inner, one, inner in verb.hidden) for inner, one in verb.verbs.items()]
        return click.Group(name, commands, help=verb.help)
    parameters = [_parameter(parameter) for parameter in verb.ungrouped()]
    return click.Command(name, params=parameters, help=verb.function.__doc__, hidden=is_hidden)


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        verb = load(cmd_name)
        return _command(cmd_name, verb) if verb else None


def script(shell: str, variable: str) -> str:
    """It runs kendex with that variable set, to ask for completions."""
    completer = get_completion_class(shell)
    assert completer
    return completer(_Verbs(), {}, _PROGRAM, variable).source()


def answer(request: str, variable: str) -> int:
    """Print the completions that a script has asked for. Gives the exit code."""
    verbs = _Verbs(params=[click.Option(["-V", "--version"], is_flag=True)])
    return shell_complete(verbs, {"help_option_names": ["-h", "--help"]}, _PROGRAM, variable, request)
