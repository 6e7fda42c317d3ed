"""Holding another manager's item against what is known of its upstream."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto

from kendex.errors import KendexError
from kendex.kinds.registry import kind_of
from kendex.managers import hashes, skills_cli
from kendex.managers.installed import Condition, Installed
from kendex.model import Source, is_commit
from kendex.replay import reads
from kendex.sources.fetch import transports
from kendex.sources.fetch.snapshot import Snapshot
from kendex.sources.store import Sources
from kendex.state import approvals


class Verdict(Enum):
    CURRENT = auto()
    OUTDATED = auto()
    DIFFERENT = auto()  # edited or outdated; its manager records too little to tell which
    GONE = auto()
    NOT_COMPARED = auto()


def is_comparable(item: Installed) -> bool:
    return item.source is not None and (item.subpath is not None or kind_of(item.key).is_page_in_folder)


def watch(source: Source) -> None:
    """Let the background refresh contact it. That is no approval of its code."""
    approvals.grant(f"watching {source.location}")


def is_watched(source: Source) -> bool:
    return approvals.has(f"watching {source.location}")


def folder_in(snapshot: Snapshot, item: Installed) -> str | None:
    """Where the item is in a state of its upstream; None if it is not there."""
    if item.subpath in snapshot.modes:
        return item.subpath  # It is one file.
    if item.subpath is not None and not kind_of(item.key).is_page_in_folder:
        return item.subpath if snapshot.under(item.subpath) else None
    if item.subpath is not None and f"{item.subpath}/SKILL.md".lstrip("/") in snapshot.modes:
        return item.subpath
    named = [path for path in snapshot.paths if f"/{path}".endswith(f"/{item.key.name}/SKILL.md")]
    named = [path for path in named if path.startswith(f"{item.subpath}/")] or named  # within its package, if any
    if named:
        return min(named, key=lambda path: (path.startswith("."), len(path))).removesuffix("/SKILL.md")
    return "" if item.subpath is None and "SKILL.md" in snapshot.modes else None


def listing_in(snapshot: Snapshot, item: Installed) -> hashes.Listing:
    folder = folder_in(snapshot, item)
    paths = [] if folder is None else snapshot.under(folder)
    if folder and folder in snapshot.modes:
        paths = [folder]
    return {path.removeprefix(f"{folder}/"): (snapshot.modes[path], snapshot.object_id(path)) for path in paths}


def fetch(items: Iterable[Installed], sources: Sources, only_due: bool = False) -> None:
    """Each upstream once, and the commits that items were installed from. `sources` has how each went."""
    comparable = [(item, item.source) for item in items if item.source and is_comparable(item)]
    sources.update((source for _, source in comparable), only_if=Sources.is_due if only_due else None)
    for source, commit in {(source, item.commit) for item, source in comparable}:
        if source.via == "git" and is_commit(commit) and sources.has_fetched(source):
            with suppress(KendexError):  # Without it, the installed files are compared.
                transports.snapshot(source, commit, online=True)


class Comparer:
    """Reads only the cache."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._snapshots: dict[tuple[str, str], Snapshot | None] = {}

    def _snapshot(self, source: Source, commit: str) -> Snapshot | None:
        if (source.location, commit) not in self._snapshots:
            try:
                self._snapshots[source.location, commit] = transports.snapshot(source, commit, online=False)
            except KendexError:
                self._snapshots[source.location, commit] = None
        return self._snapshots[source.location, commit]

    def verdict(self, item: Installed) -> Verdict:
        source = item.source
        if not source or not is_comparable(item) or not is_watched(source):
            return Verdict.NOT_COMPARED
        entry = self._sources.index.get(source)
        if not entry.commit:
            return Verdict.NOT_COMPARED
        if entry.commit == item.commit:
            return Verdict.CURRENT
        verdict = Verdict.OUTDATED if source.via == "npm" else self._against(item, source, entry.commit)
        if verdict is not Verdict.CURRENT and installed_at(item) > entry.fetched:
            return Verdict.NOT_COMPARED  # What is known may be the older of the two.
        return verdict

    def _against(self, item: Installed, source: Source, commit: str) -> Verdict:
        snapshot = self._snapshot(source, commit)
        if not snapshot:
            return Verdict.NOT_COMPARED
        latest = listing_in(snapshot, item)
        if not latest:
            return Verdict.GONE
        if is_commit(item.hash):
            return Verdict.CURRENT if hashes.tree_id(latest) == item.hash else Verdict.OUTDATED
        then = self._snapshot(source, item.commit) if item.commit else None
        if then:
            return Verdict.CURRENT if listing_in(then, item) == latest else Verdict.OUTDATED
        if kind_of(item.key).is_group or kind_of(item.key).is_instruction:  # What is installed is no copy of these.
            return Verdict.OUTDATED
        files = hashes.files_in(item.paths[0])
        if item.harness:
            return Verdict.CURRENT if hashes.holds(files, latest, hashes.regular(latest)) else Verdict.OUTDATED
        if hashes.is_copy(files, latest, skills_cli.NOT_COPIED):
            return Verdict.CURRENT
        return Verdict.OUTDATED if item.condition is Condition.INTACT else Verdict.DIFFERENT


def installed_at(item: Installed) -> float:
    """When its manager last wrote it, as far as the disk shows."""
    written = [reads.stat(path) for path in (item.paths[0], f"{item.paths[0]}/.git")]
    return max((status.st_ctime for status in written if status), default=0)
