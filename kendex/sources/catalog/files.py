"""Which files make up an item, and whether they are safe to install."""

import os
import unicodedata
from collections.abc import Collection, Mapping

from kendex.errors import KendexError
from kendex.model import DERIVED, LINK, SUBMODULE, first_outside, folders_of, inside
from kendex.sources.fetch.snapshot import Snapshot

MAX_FILES = 20_000
MAX_DEPTH = 32
MAX_NAME = 255  # bytes, as file systems have it
MAX_HOPS = 2  # links to folders that hold links to folders, each of which multiplies the files


def bad_link(path: str) -> str:
    return f"the link {path} loops, dangles or leads outside the source"


def submodule(path: str) -> str:
    return f"{path} is a git submodule, which kendex does not fetch"


def gather(
    snapshot: Snapshot, root: str, skip: Collection[str] = (), flaws: list[str] | None = None, _hops: int = 0
) -> dict[str, str]:
    """The files under `root`, by their paths within it, leaving out the top-level names in `skip`.

    A link that stays under `root` is kept. One that leads elsewhere in the source is replaced by what it
    leads to. Any other link, and a submodule, is an error, unless `flaws` is there to collect it.
    """
    files: dict[str, str] = {}
    start = len(root) + 1 if root else 0
    for path in snapshot.under(root):
        name = path[start:]
        mode = snapshot.modes[path]
        parts = name.split("/")
        if parts[0] in skip or not DERIVED.isdisjoint(parts):
            continue
        if mode not in (LINK, SUBMODULE):
            files[name] = path
            continue
        end = snapshot.follow(path)
        if end and _hops <= MAX_HOPS and _can_follow(snapshot, path, end):
            files.update(_through_link(snapshot, root, path, end, flaws, _hops))
        elif flaws is None:
            raise KendexError(_unfollowable(path, mode))
        else:
            flaws.append(_unfollowable(path, mode))
        if len(files) > MAX_FILES:
            break
    return files


def _can_follow(snapshot: Snapshot, link: str, end: str) -> bool:
    holds_the_link = link.startswith(end + "/")
    return not holds_the_link and snapshot.modes.get(end) != SUBMODULE


def _unfollowable(path: str, mode: int) -> str:
    return submodule(path) if mode == SUBMODULE else bad_link(path)


def _through_link(
    snapshot: Snapshot, root: str, link: str, end: str, flaws: list[str] | None, hops: int
) -> dict[str, str]:
    name = link.removeprefix(f"{root}/")
    if snapshot.follow(link, floor=root):
        return {name: link}
    if end in snapshot.modes:
        return {name: end}
    return {f"{name}/{within}": path for within, path in gather(snapshot, end, (), flaws, hops + 1).items()}


def flaw(files: Mapping[str, str]) -> str:
    """Why these cannot be installed, as far as their paths show."""
    if len(files) > MAX_FILES:
        return f"it holds more than the limit of {MAX_FILES:,} files"
    for name in _unusual(list(files)):
        reason = _unwritable(name, files[name])
        if reason:
            return reason
    return _collision(files)


def _unusual(names: list[str]) -> list[str]:
    """Those that may be unwritable. A short name in plain ASCII is not, unless it leads outside."""
    joined = "".join(names)
    if not joined.isascii() or not joined.isprintable() or first_outside(names) is not None:
        return names
    return [name for name in names if len(name) > 2 * MAX_DEPTH]


def _unwritable(name: str, path: str) -> str:
    has_controls = not name.isprintable() and any(unicodedata.category(one) in ("Cc", "Cs") for one in name)
    if has_controls or not inside(name):
        return f"the path {path!r} is not safe to write"
    if name.count("/") >= MAX_DEPTH:
        return f"{path} nests deeper than the limit of {MAX_DEPTH} folders"
    if max(map(len, os.fsencode(name).split(b"/"))) > MAX_NAME:
        return f"{path} has a name longer than the limit of {MAX_NAME} bytes"
    return ""


def _collision(files: Mapping[str, str]) -> str:
    """Two files or folders that are one to a file system that ignores case."""
    seen: dict[str, str] = {}
    for name in files:
        other = seen.setdefault(_folded(name), name)
        if other != name:
            return f"the names {other} and {name} differ only in case"
    for folder in sorted(folders_of(files)):
        other = seen.setdefault(_folded(folder), folder)
        if other != folder or folder in files:
            return f"the names {other} and {folder} collide"
    return ""


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
