"""`kendex status --fetch`: learn what the upstreams of other managers' items offer. Nothing is installed."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from kendex.errors import KendexError
from kendex.install.resolve.resolver import as_locked
from kendex.managers import upstreams
from kendex.managers.installed import Installed
from kendex.managers.registry import load_workspace, replaced_in
from kendex.managers.survey import silenced_by, survey
from kendex.model import Source, is_commit
from kendex.sources.store import Sources
from kendex.state import manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


def _readable(scopes: Iterable[Scope]) -> list[Workspace]:
    """A scope that cannot be read is passed over, here and below; the report names it."""
    workspaces = []
    for scope in scopes:
        with suppress(KendexError, OSError):
            workspaces.append(load_workspace(scope))
    return workspaces


def _items(workspaces: Iterable[Workspace]) -> list[Installed]:
    items = []
    for workspace in workspaces:
        with suppress(KendexError, OSError):
            silenced = silenced_by(workspace.manifest, manifest.load(Scope()))
            found = [item for item in survey(workspace).items if not silenced.covers(item.key, item.manager)]
            items += [item for item in found if item.is_enabled and upstreams.is_comparable(item)]
    return items


def _own_sources(workspaces: Iterable[Workspace], sources: Sources) -> list[Source]:
    used: list[Source] = []
    for workspace in workspaces:
        with suppress(KendexError, OSError):
            used += as_locked(workspace, sources).sources_in_use()
    return [source for source in used if source.enabled]


def _read_what_is_replaced(workspaces: Iterable[Workspace], sources: Sources) -> None:
    """So that its items can be held against their source later, without the network."""
    for workspace in workspaces:
        with suppress(KendexError, OSError):
            for item in replaced_in(workspace).values():
                if item.source and is_commit(item.commit) and sources.has_fetched(item.source):
                    sources.catalog(item.source, item.commit)


def fetch_everything(scopes: Collection[Scope], sources: Sources) -> None:
    """Each source once. From now on the background refresh contacts the upstreams of other managers too."""
    workspaces = _readable(scopes)
    sources.update(_own_sources(workspaces, sources))
    _read_what_is_replaced(workspaces, sources)
    items = _items(workspaces)
    for item in items:
        if item.source:
            upstreams.watch(item.source)
    upstreams.fetch(items, sources)


def fetch_stale(scopes: Iterable[Scope]) -> None:
    items = [item for item in _items(_readable(scopes)) if item.source and upstreams.is_watched(item.source)]
    upstreams.fetch(items, Sources(), only_due=True)
