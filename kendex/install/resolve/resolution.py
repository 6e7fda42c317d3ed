"""What resolving is asked for, and what it gives."""

from collections.abc import Collection
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.install.resolve.requirement import Requirement
from kendex.model import Key, Record, Records, Source
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope


class Selection(NamedTuple):
    """Which items may change, and how far."""

    focus: Collection[Key] | None = None  # only these and what they need; None is everything
    update: bool = False  # move them to what their sources offer now
    frozen: bool = False  # render nothing: what the lock does not cover is `pending`
    reviewing: bool = False  # only to be shown, so what would be refused for hidden characters is rendered too
    blocked: Collection[Key] = ()  # keep these as locked, whatever else is asked


AS_LOCKED = Selection(frozen=True)


class Resolution:
    """`resolve` fills one in."""

    def __init__(self, manifest: Manifest, lock: Records, sources: Sources, selection: Selection) -> None:
        self.manifest = manifest
        self.lock = lock
        self.sources = sources
        self.selection = selection
        self.requirements: dict[Key, Requirement] = {}
        self.wanted: dict[Key, Record] = {}
        self.active: set[Key] = set()  # what the selection may touch
        self.kept_as_locked: set[Key] = set()  # installed already, and only needed by an item that is new
        self.pending: set[Key] = set()  # not in the lock as the manifest wants them
        self.gone: set[Key] = set()  # no longer offered, and kept as locked
        self.failed: dict[Key, KendexError] = {}
        self.refused: dict[Key, KendexError] = {}  # for hidden characters
        self.notes: dict[Key, tuple[str, ...]] = {}
        self.with_code: set[Key] = set()  # rendered items that run code, though their kinds do not
        self.plugins: dict[Key, str] = {}  # the plugin that each rendered item is part of, if any

    @property
    def scope(self) -> Scope:
        return self.manifest.scope

    @property
    def undeclared(self) -> set[Key]:
        """Locked, and wanted by nothing."""
        return self.lock.keys() - self.wanted.keys()

    def sources_in_use(self) -> list[Source]:
        """Those of its items, and those that its forks came from."""
        required = [requirement.source for requirement in self.requirements.values()]
        forked = [fork.source for fork in self.manifest.forks.values()]
        return list(dict.fromkeys([*required, *forked]))

    def may_change(self, key: Key) -> bool:
        return not self.selection.frozen and key in self.active and key not in self.selection.blocked
