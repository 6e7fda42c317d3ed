"""Options and arguments that several verbs share, and the typed values that they are gathered into."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kendex.cli import completers, elsewhere, terminal
from kendex.cli.verb import Group, Operand, Option, UsageError, Value
from kendex.errors import KendexError, explain
from kendex.harnesses.registry import harness_names
from kendex.kinds.registry import KINDS, OFFERED_KINDS
from kendex.state.scope import Scope, scopes

_SCOPES = {
    **dict.fromkeys(("project", "p", "local"), "project"),
    **dict.fromkeys(("global", "g", "user"), "global"),
    **dict.fromkeys(("all", "both", "*"), "all"),
}


class Where(NamedTuple):
    """`-g`, `--scope`, `--all-projects` and `--nested`."""

    is_global: bool
    which: str | None
    all_projects: bool = False
    nested: bool = False

    def scopes(self, default: str) -> list[Scope]:
        chosen = self._named(default)
        if not self.nested:
            return chosen
        by_folder: dict[str, Scope] = {}
        for outer in chosen:
            for one in elsewhere.with_nested(outer):
                by_folder.setdefault(one.folder, one)
        return list(by_folder.values())

    def _named(self, default: str) -> list[Scope]:
        which = "global" if self.is_global else default
        if self.which:
            which = _SCOPES[self.which]
        if self.all_projects:
            return _with_every_project(which)
        if elsewhere.was_entered():
            return [one if one.is_global else elsewhere.Elsewhere(one.base) for one in scopes(which)]
        return scopes(which)

    @contextmanager
    def tolerating(self, one: Scope, broken: list[Scope]) -> Iterator[None]:
        """Among many projects, an error in this scope is printed and noted in `broken`, and the verb goes on."""
        try:
            yield
        except (KendexError, OSError) as error:
            if not (self.all_projects or self.nested) or isinstance(error, BrokenPipeError):
                raise
            terminal.problem(f"{elsewhere.title(one)}: {explain(error)}")
            broken.append(one)

    def one(self) -> Scope:
        if self.which and _SCOPES[self.which] == "all":
            raise UsageError("this verb works on one scope at a time")
        return self.scopes("project")[0]


def _with_every_project(which: str) -> list[Scope]:
    if which == "global":
        raise UsageError("--all-projects cannot be limited to the global scope")
    found = elsewhere.every_project()
    return found if which == "project" else [*found, Scope()]


def _where(shown: str, *further: Option) -> Group:
    is_global = Option("-g --global", "The global scope.", name="is_global")
    which = Option("--scope", "Beats -g.", Value(shown, _SCOPES), name="which")
    return Group("where", Where, (is_global, which, *further))


ALL_PROJECTS = Option("--all-projects", "Every project that kendex knows on this machine.")
NESTED = Option("--nested", "The projects within this one too, as in a monorepo.")


def scope(*further: Option) -> Group:
    """Gives the verb `where`. It may take `ALL_PROJECTS` and `NESTED` too."""
    return _where("project|global|all", *further)


def single_scope() -> Group:
    return _where("project|global")


def split(values: Iterable[str]) -> list[str]:
    """A list option may be repeated, or given with commas."""
    return list(dict.fromkeys(part.strip() for value in values for part in value.split(",") if part.strip()))


def _existing_folder(path: str) -> str:
    if not os.path.isdir(path):
        raise ValueError(f"'{path}' is not a folder" if os.path.exists(path) else f"'{path}' does not exist")
    return path


def _existing_file(path: str) -> str:
    if os.path.isdir(path) or not os.path.exists(path):
        raise ValueError(f"'{path}' is a folder" if os.path.exists(path) else f"'{path}' does not exist")
    return path


NAME = Value("NAME")
TEXT = Value("TEXT")
ITEM = Value("NAME", complete=completers.items)
KIND = Value("KIND", OFFERED_KINDS)
SOURCE = Value("SOURCE", complete=completers.sources)
FOLDER = Value("FOLDER", convert=_existing_folder, complete=completers.folders)
FILE = Value("FILE", convert=_existing_file, complete=completers.files)

OF_KIND = Option("--kind", "Only items of this kind.", Value("KIND", KINDS))


def as_json(meaning: str) -> Option:
    return Option("--json", meaning, name="as_json")


def _naming(names: tuple[str, ...], kind: str | None) -> object:
    from kendex.actions.naming import Naming  # `check` and `list` load nothing of that package.

    if len(names) > 1 and names[0] in OFFERED_KINDS:
        kind = names[0]
        names = names[1:]
    if names and not split(names):  # An unset shell variable must not stand for everything.
        raise UsageError("an item's name is empty")
    return Naming(kind, split(names))


def naming(is_required: bool = False) -> Group:
    """Gives the verb `naming`."""
    names = Operand("names", ITEM._replace(metavar="[KIND] NAME"), is_required, is_repeated=True)
    return Group("naming", _naming, (names, OF_KIND))


def _harnesses(harness: tuple[str, ...]) -> tuple[str, ...]:
    return harness_names(split(harness), "--harness")


def harness(meaning: str) -> Group:
    """Gives the verb `harnesses`, without aliases."""
    option = Option("--harness", meaning, Value("NAME", complete=completers.harnesses), is_repeated=True)
    return Group("harnesses", _harnesses, (option,))
