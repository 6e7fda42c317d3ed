"""How one item is to be taken over."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.formats.values import lookup
from kendex.kinds.registry import kind_of
from kendex.managers.installed import Installed
from kendex.managers.unmanaged import Unmanaged
from kendex.model import EMPTY, Details, Files, Key, Output, Source, Table, tree
from kendex.sources.store import Sources
from kendex.state import gitignore
from kendex.state.disk import Disk
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

BY_HAND = "made by hand"


class Stays(KendexError):
    """It is meant to stay as it is, so that is no failure."""


class Origin(NamedTuple):
    """The state of its upstream that an item was installed from."""

    source: Source
    commit: str
    found: Key  # its full name in the catalog
    is_exact: bool  # whether the installed files are still that
    is_known: bool = True  # if not, the latest state stands in


class Taking(NamedTuple):
    key: Key
    manager: str
    table: Table = EMPTY  # of its declaration, without the source
    origin: Origin | None = None
    files: Files = EMPTY  # as they are installed, where kendex has to keep them so
    retired: tuple[Output, ...] = ()  # its files, and its manager's entries for it
    is_private: bool = False
    details: Details | None = None  # of a fork, in place of its upstream's
    needs: tuple[Key, ...] = ()  # of a fork
    is_declared: bool = True  # as opposed to coming with another item
    is_defined: bool = False  # by the manifest, which has all of it already
    plugins: tuple[Installed, ...] = ()  # that a bundle stands for, one for each harness
    note: str = ""  # on what the user will see change

    @property
    def is_custom_hook(self) -> bool:
        return "command" in self.table

    @property
    def is_plugin(self) -> bool:
        return kind_of(self.key).is_group

    @property
    def is_whole_plugin(self) -> bool:
        return "whole" in self.table

    @property
    def is_fork(self) -> bool:
        return self.origin is not None and not self.origin.is_exact

    @property
    def is_kept_locally(self) -> bool:
        return self.is_fork or not (self.origin or self.is_custom_hook or self.is_defined)

    def noting(self, note: str) -> "Taking":
        return self._replace(note=f"{self.note}; {note}" if self.note else note)

    def forked(self, files: Files) -> "Taking":
        """As a fork of its origin, with these files."""
        assert self.origin
        return self._replace(origin=self.origin._replace(is_exact=False), files=files)


class Candidate(NamedTuple):
    """Something that `list` shows, and the way to take it over."""

    key: Key
    manager: str
    prepare: Callable[[bool], list[Taking]]  # given whether the user has named it; raises if it cannot be taken
    item: Installed | None = None
    package: str = ""  # Those of one package go together, or not at all.
    alias: str = ""  # what `list` calls it, if that is another name


class Context(NamedTuple):
    """What preparing any item may look at."""

    workspace: Workspace
    sources: Sources
    disk: Disk
    found: list[Unmanaged]  # all that the harnesses load, and that is not kendex's

    @property
    def scope(self) -> Scope:
        return self.workspace.scope

    def as_found(self, outputs: Iterable[Output], names: Iterable[str] = ()) -> tuple[Output, ...]:
        """Those that are there, each with its digest. In a folder, the files of these `names` are no leftovers."""
        known = [dict.fromkeys(names, "")]
        found = [output._replace(digest=self.disk.inspect(output, known).digest or "") for output in outputs]
        return tuple(output for output in found if output.digest)

    def require_shareable(self, paths: Sequence[str], is_named: bool) -> None:
        """For what is about to be copied into the project's own files."""
        if is_named or self.scope.is_global:
            return
        if any(gitignore.is_ignored(os.path.realpath(path)) for path in paths):
            raise Stays("git ignores it, and would not ignore kendex's copy. Name it to take it all the same")


def require_alike(copies: Iterable[Files]) -> None:
    """For the edited copies of one item, of which a fork can keep only one."""
    if len({str(tree("", files).digest) for files in copies}) > 1:
        raise KendexError("its copies were edited differently. Make them the same, and try again")


def has_same_fields(entry: object, stated: Table, names: Iterable[str]) -> bool:
    """Whether a server's entry has these fields as its source states them. An empty one counts as missing."""
    return all((lookup(entry, (name,)) or None) == (stated.get(name) or None) for name in names)


def at(paths: Iterable[str]) -> list[Output]:
    """Outputs that say only where these files and folders are."""
    return [Output("file", path, "") for path in paths]
