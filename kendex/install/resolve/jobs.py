"""Rendering many items: each source's files are downloaded together, and sources side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from kendex import __version__, lazy
from kendex.errors import KendexError, explain
from kendex.install.resolve import render, screen
from kendex.install.resolve.resolution import Resolution
from kendex.model import Key, Record, Source, is_from_newer_kendex
from kendex.sources.fetch import snapshot
from kendex.sources.store import for_each
from kendex.state.scope import Scope

if TYPE_CHECKING:
    from kendex.sources.catalog.catalog import Catalog


class Job(NamedTuple):
    key: Key
    commit: str
    found: Key | None = None  # its full name in the catalog, if that has been looked up


class _Opened(NamedTuple):
    catalog: Catalog | None  # None for what the manifest itself defines
    found: Key


def run(resolution: Resolution, jobs: Iterable[Job]) -> dict[Key, Record]:
    """Those that fail are noted in the resolution."""
    sources = []
    groups: dict[str, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        source = resolution.requirements[job.key].source
        sources.append(source)
        groups[source.identity][job.commit].append(job)
    opened: dict[Key, _Opened] = {}

    def open_all(source: Source) -> None:
        for commit, group in groups[source.identity].items():
            try:
                opened.update(_open(resolution, source, commit, group))
            except (KendexError, OSError) as error:
                failure = error if isinstance(error, KendexError) else KendexError(explain(error))
                resolution.failed.update(dict.fromkeys((job.key for job in group), failure))

    if any(source.remote for source in sources):
        lazy.load_meanwhile(render, screen)
    for_each(open_all, sources)
    rendered = {}
    for key in sorted(opened):
        try:
            rendered[key] = render.render(resolution, key, *opened[key])
        except KendexError as error:
            resolution.failed[key] = error
    return rendered


def _open(resolution: Resolution, source: Source, commit: str, jobs: list[Job]) -> dict[Key, _Opened]:
    if source.via == "manifest":
        return {job.key: _Opened(None, job.key) for job in jobs}
    lost = None
    try:
        catalog = resolution.sources.catalog(source, commit)
    except snapshot.FetchError as error:
        # A force-push may have dropped the commit. The same content at the latest one is as good.
        lost = error
        catalog = resolution.sources.catalog(source)
    opened = {}
    for job in jobs:
        try:
            opened[job.key] = _Opened(catalog, _find(resolution, job, catalog, lost))
        except KendexError as error:
            resolution.failed[job.key] = error
    catalog.load(found for _, found in opened.values())  # Disabled ones too, so that `enable` works offline.
    return opened


def _find(resolution: Resolution, job: Job, catalog: Catalog, lost: snapshot.FetchError | None) -> Key:
    """`lost` is why the catalog is not of the commit that was asked for."""
    requirement = resolution.requirements[job.key]
    record = resolution.lock.get(job.key, Record())
    named = requirement.named(job.key)
    found = job.found or catalog.find(named, record.origin if record.origin.endswith(f"/{named.name}") else "")
    must_be_as_locked = lost or (requirement.source.via == "builtin" and is_from_newer_kendex(record))
    if must_be_as_locked and (not found or catalog.hash_of(found) != record.hash):
        raise lost or unreproducible(job.key, record, resolution.scope)
    if not found:
        raise render.not_offered(named, requirement.source, catalog)
    return found


def unreproducible(key: Key, record: Record, scope: Scope) -> KendexError:
    refresh = f"`kendex refresh{scope.flag}`"
    if record.version == __version__:
        return KendexError(f"{key} cannot be reproduced: its source no longer gives what is locked. Run {refresh}.")
    way_out = "Upgrade kendex." if is_from_newer_kendex(record) else f"Use that version, or move on with {refresh}."
    return KendexError(f"{key} needs kendex {record.version} to be reproduced; this is {__version__}. {way_out}")
