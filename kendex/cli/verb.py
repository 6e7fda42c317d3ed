"""What a verb is described by. `parsing.py` reads a command line with it, and `completion.py` completes one."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from kendex.model import Table

Paths = Literal["file", "dir"]  # which the shell completes by itself
# Given what has been typed of a value, and the values before it.
Completer = Callable[[str, Table], list[str] | Paths]


class UsageError(Exception):
    """The command line makes no sense. It is printed beneath the verb's usage."""


class Value(NamedTuple):
    """What an option or an operand takes."""

    metavar: str
    choices: Collection[str] = ()
    convert: Callable[[str], object] = str  # It raises a `ValueError` that says what is wrong.
    complete: Completer | None = None


class Option(NamedTuple):
    spellings: str  # such as "-g --global"
    help: str  # Without any, it is hidden.
    takes: Value | None = None  # None for a flag
    name: str = ""  # of the verb's argument, unless that is named after the last spelling
    default: object = None
    is_repeated: bool = False
    opposite: str = ""  # for a flag that is on by default, the one that switches it off

    @property
    def argument(self) -> str:
        return self.name or self.spellings.split()[-1].lstrip("-").replace("-", "_")


class Operand(NamedTuple):
    argument: str
    takes: Value
    is_required: bool = True
    is_repeated: bool = False


class Group(NamedTuple):
    """Parameters that reach a verb as one argument. `build` makes it of their values."""

    argument: str
    build: Callable[..., object]
    members: Sequence[Option | Operand]


Parameter = Option | Operand | Group


class Verb(NamedTuple):
    function: Callable[..., int | None]  # It gives the exit code, and its docstring is the help.
    parameters: Sequence[Parameter]

    def ungrouped(self) -> Iterator[Option | Operand]:
        for parameter in self.parameters:
            if isinstance(parameter, Group):
                yield from parameter.members
            else:
                yield parameter

    @property
    def options(self) -> list[Option]:
        return [one for one in self.ungrouped() if isinstance(one, Option)]

    @property
    def operands(self) -> list[Operand]:
        return [one for one in self.ungrouped() if isinstance(one, Operand)]


class Family(NamedTuple):
    """A verb that is followed by another, as in `kendex source add`."""

    help: str
    verbs: Mapping[str, Verb]
    hidden: Collection[str] = ()


def verb(*parameters: Parameter) -> Callable[[Callable[..., int | None]], Verb]:
    return lambda function: Verb(function, parameters)
