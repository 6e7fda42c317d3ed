"""The sources that one command works with: fetched at most once, read at most once, and indexed."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from kendex import __version__
from kendex.errors import KendexError, explain
from kendex.model import Files, Records, Source, digest, is_commit
from kendex.runtime.system import locks
from kendex.sources import cache, gates, tags
from kendex.sources.catalog import catalog, layouts, listing
from kendex.sources.fetch import git, path, snapshot, transports
from kendex.sources.index import Entry, Index
from kendex.state import approvals, constraints
from kendex.state.address import is_range
from kendex.state.scope import home

if TYPE_CHECKING:
    from kendex.sources.catalog.catalog import Catalog
    from kendex.state.constraints import Constraints

PARALLEL = 8
MAX_SEEN = 1000

_ANY_SOURCE = gates.Permission()


def for_each(work: Callable[[Source], object], sources: Iterable[Source]) -> None:
    """Work on sources side by side."""
    distinct = list({source.identity: source for source in sources}.values())
    if len(distinct) < 2:
        for source in distinct:
            work(source)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(PARALLEL)
    try:
        list(pool.map(work, distinct))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # An interrupt must not wait for a slow server.


class Sources:
    def __init__(
        self,
        online: bool = True,
        progress: Callable[[Source, bool], object] | None = None,
        permission: gates.Permission = _ANY_SOURCE,
    ) -> None:
        """`progress` is told when a source's fetch begins (True) and ends."""
        self.permission = permission
        self.online = online
        self.progress = progress
        self.index = Index()
        self.failures: dict[str, KendexError] = {}  # by source identity
        self._started = time.time()
        self._locked: dict[tuple[str, str], set[str]] = {}  # commits, by address and rev
        self._latest: dict[str, listing.Listing] = {}
        self._catalogs: dict[tuple[str, ...], Catalog] = {}
        self._constraints: Collection[Constraints] = ()
        self._tags_listed: set[str] = set()  # by location

    def expect(self, records: Records) -> None:
        """Commits that a lock names. Whatever a fetch finds from now on is no older than they are."""
        for record in records.values():
            if record.commit:
                self._locked.setdefault((record.address, record.rev), set()).add(record.commit)

    def _locked_commits(self, source: Source) -> set[str]:
        return self._locked.get((source.address, source.rev), set())

    def obey(self, in_force: Collection[Constraints]) -> None:
        """From now on, contact only the sources that these allow. What is in the cache may still be looked at."""
        self._constraints = in_force
        if self.online:
            self.permission = self.permission._replace(constraints=in_force)

    def forbids(self, source: Source) -> bool:
        return constraints.forbidding(source, self._constraints) is not None

    def tags(self, source: Source) -> tags.Tags | None:
        """A git source's, listed afresh if that can be done. None if they are not known."""
        if self.online and source.via == "git" and source.location not in self._tags_listed and self._may_read(source):
            with suppress(KendexError):
                git.refs(source)
            self._tags_listed.add(source.location)
        return tags.known(source)

    def is_behind(self, source: Source, entry: Entry) -> bool:
        """Whether a lock may be newer than what the index knows."""
        return not self._locked_commits(source).issubset(entry.seen)

    def is_due(self, source: Source) -> bool:
        entry = self.index.get(source)
        return entry.due(source) <= time.time() or (self.is_behind(source, entry) and not entry.failures)

    def has_fetched(self, source: Source) -> bool:
        return source.identity in self._latest

    def update(self, sources: Iterable[Source], only_if: Callable[[Sources, Source], bool] | None = None) -> None:
        """Fetch these. A failure is kept, and raised by `latest`. `only_if` is asked once it is our turn."""
        done = self._latest.keys() | self.failures.keys()
        todo = [one for one in sources if one.remote and one.identity not in done and self._may_read(one)]
        if not self.online or not todo:
            return
        for_each(lambda source: self._update(source, only_if), todo)
        cache.bound(todo)

    def _may_read(self, source: Source) -> bool:
        return not gates.refusal(source, self.permission)

    def _pass_gates(self, source: Source) -> None:
        refusal = gates.refusal(source, self.permission)
        if refusal:
            raise KendexError(refusal)

    def _update(self, source: Source, only_if: Callable[[Sources, Source], bool] | None) -> None:
        if self.progress:
            self.progress(source, True)
        try:
            with locks.exclusive(home("cache", "locks", digest(source.identity.encode()))):
                if not only_if or only_if(self, source):
                    self._latest[source.identity] = self._fetch(source)
        except KendexError as error:
            self.failures[source.identity] = error
        except OSError as error:
            self.failures[source.identity] = KendexError(f"cannot fetch {source.address}: {explain(error)}")
        finally:
            if self.progress:
                self.progress(source, False)

    def _just_fetched(self, source: Source) -> str:
        """The commit that another process has found since this one began."""
        stamp = cache.index_stamp()
        if not os.path.exists(stamp) or os.path.getmtime(stamp) < self._started - 2:
            return ""
        entry = self.index.get(source)
        return entry.commit if entry.fetched >= self._started and not entry.failures else ""

    def _latest_commit(self, source: Source) -> str:
        transport = transports.transport(source)
        if not source.min_age_days:
            return transport.latest(source)
        locked = self._locked_commits(source)  # These stay acceptable, however new they are.
        return transport.aged(source, time.time() - source.min_age_days * 86400, locked)

    def _fetch(self, source: Source) -> listing.Listing:
        try:
            commit = self._just_fetched(source) or self._latest_commit(source)
            entry = self.index.get(source)
            has_moved = entry.commit not in ("", commit)
            if (source.rev or has_moved) and not is_commit(source.rev) and not is_range(source.rev):
                self.tags(source)  # To name versions by. Resolving a range has listed them already.
            if commit == entry.commit and entry.version == __version__:
                found = listing.restore(commit, entry.offers)
                offers = entry.offers
            else:
                found = self.catalog(source, commit)
                offers = found.dump(entry.offers)
        except KendexError as error:
            entry = self.index.get(source)
            cause = error.cause if isinstance(error, snapshot.FetchError) else "its catalog could not be read"
            self.index.put(source, entry._replace(tried=time.time(), failures=entry.failures + 1, cause=cause))
            raise
        fresh = [commit, *sorted(self._locked_commits(source))]
        seen = list(dict.fromkeys([*fresh, *entry.seen]))[: MAX_SEEN + len(fresh)]
        now = time.time()
        self.index.put(source, Entry(commit, offers, seen, fetched=now, tried=now))
        return found

    def latest(self, source: Source) -> listing.Listing:
        """What the source offers now; offline, what it offered when it was last fetched."""
        if not source.remote:
            return self.catalog(source)
        self._pass_gates(source)
        self.update([source])
        if source.identity in self.failures:
            raise self.failures[source.identity]
        if source.identity not in self._latest:
            entry = self.index.get(source)
            if not entry.commit:
                raise snapshot.FetchError("never fetched", f"{source.address} was never fetched here")
            self._latest[source.identity] = listing.restore(entry.commit, entry.offers)
        return self._latest[source.identity]

    def overlay(self, source: Source, written: Mapping[str, Files]) -> None:
        """Read a path source as it will be once these are written, each by its path in the source."""
        folders = {"": source.location} if os.path.isdir(source.location) else {}
        local = path.FolderSnapshot(source.name, folders, "local")
        local.overlay(written)
        self._catalogs[source.via, source.location, "", ""] = catalog.read(local)

    def settle_for_cache(self) -> list[KendexError]:
        """Let what is known stand in for the sources that could not be fetched. Gives their failures."""
        failures = list(self.failures.values())
        self.failures = {}
        if failures:
            self.online = False
        return failures

    def catalog(self, source: Source, commit: str = "") -> Catalog:
        """The source's items at a commit, by default the latest."""
        self._pass_gates(source)
        commit = (commit or self.latest(source).commit) if source.remote else ""
        key = (source.via, source.location, source.subdir, commit)
        if key not in self._catalogs:
            layouts.load_meanwhile()
            files = transports.snapshot(source, commit, self.online)
            self._catalogs[key] = catalog.read(files, builtin=source.via == "builtin")
            if self.online and source.via == "path":
                approvals.note_read(source)
        return self._catalogs[key]
