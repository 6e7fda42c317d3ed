"""What every other manager's module gives: the items that it has installed, and the commands that it takes."""

from collections.abc import Callable, Container, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.formats import jsonc
from kendex.formats.values import lookup
from kendex.harnesses.loading import places_for
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.registry import kind_named
from kendex.model import Key, Output, Source, Table, short, valid_name
from kendex.replay import reads
from kendex.state import address
from kendex.state.scope import Scope

Commands = tuple[tuple[str, ...], ...]  # to be run one after the other


class Condition(Enum):
    """What can be told of an item's files without its upstream."""

    INTACT = auto()
    EDITED = auto()
    BEHIND = auto()  # its manager has already downloaded something newer
    UNKNOWN = auto()  # its manager records too little to tell


class Installed(NamedTuple):
    key: Key
    paths: tuple[str, ...]  # absolute: its folder, then any copies
    source: Source | None = None  # None unless it has an upstream that kendex can fetch
    subpath: str | None = None  # its folder there; None for a skill that has to be found by its name
    commit: str = ""  # for an npm package, its version
    edited_from: str = ""  # where its manager records no commit: the one that an edit was probably made to
    version: str = ""
    hash: str = ""  # its manager's own, of what it took from upstream
    condition: Condition = Condition.UNKNOWN
    harness: str = ""  # whose plugin, extension or package it is
    is_enabled: bool = True
    update: Commands = ()
    restore: Commands = ()  # discards edits
    remove: Commands = ()
    prune: Commands = ()  # for a manager with no `remove`: takes it away once its source has dropped it
    entries: tuple[Output, ...] = ()  # in settings files: its record, and what registers it
    manager: str = ""

    @property
    def shown_version(self) -> str:
        rev = self.source.rev if self.source else ""
        return self.version or short(self.commit or rev) or self.hash.removeprefix("sha256-")[:7]


class Manager(NamedTuple):
    name: str  # as `list` shows it, and as the manifest silences it
    read: Callable[[Scope], Iterable[Installed]] | None = None
    marker: str = ""  # a file at the top of each project that uses it
    follows_cwd: bool = False  # whether its commands for a global item also reach the project that they are run in
    # For records that are more than an entry for each item: the text of each by its path, once some items have left.
    without: Callable[[Sequence[Installed], Scope], dict[str, str]] | None = None
    # In place of `read`, where the record is inside each skill: given a skill's name and its folders.
    read_skill: Callable[[str, tuple[str, ...], Scope], Installed | None] | None = None


def document(path: str) -> Table:
    """A JSON record; empty if there is none."""
    text = reads.text(path)
    return jsonc.parse(text, path) if text else {}


def text_at(table: object, *key: str) -> str:
    value = lookup(table, key)
    return value if isinstance(value, str) else ""


def named(kind: str, name: str, where: str) -> Key:
    """Names reach an agent's context and other programs' command lines, so a record cannot hold just any."""
    if not valid_name(name) or (kind_named(kind).is_page_in_folder and "/" in name):
        raise KendexError(f"{where}: {name!r} is not a valid name")
    return Key(kind, name)


def upstream(spelled: str, ref: str = "") -> Source | None:
    """None for a folder, and for an address that kendex would not fetch."""
    try:
        source = address.parse_remote(spelled)
        rev = address.checked_rev(ref.removeprefix("refs/heads/").removeprefix("refs/tags/"))
    except KendexError:
        return None
    return source._replace(rev=rev or source.rev)


def skill_roots(scope: Scope) -> list[str]:
    """Every folder that some harness loads skills from, the shared one first."""
    places = places_for("skill", HARNESSES.values(), scope)
    paths = [scope.places.shared_skills, *(place.path for place in places)]
    return list(dict.fromkeys(map(scope.locate, paths)))


def skill_folders(roots: Iterable[str], skipped: Container[str] = ()) -> dict[str, tuple[str, ...]]:
    """Where each skill directly in these folders is, by its name."""
    found: dict[str, tuple[str, ...]] = {}
    for root in roots:
        for name in sorted(name for name in reads.names(root) if f"{root}/{name}" not in skipped):
            folder = f"{root}/{name}"
            if valid_name(name) and reads.stat(f"{folder}/SKILL.md"):
                found[name] = (*found.get(name, ()), folder)
    return found
