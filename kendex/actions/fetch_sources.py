"""`kendex source refresh`: fetch sources so that `check` knows what they offer. Nothing is installed."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from kendex.actions import fetch_others
from kendex.errors import KendexError, nearest
from kendex.install.resolve.resolver import as_locked
from kendex.managers.registry import load_workspace
from kendex.model import Source, is_commit
from kendex.sources import gates
from kendex.sources.comparison import compare
from kendex.sources.gates import Permission
from kendex.sources.store import Sources
from kendex.state import approvals
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace, reading


class _InUse(NamedTuple):
    source: Source
    workspace: Workspace
    refusal: str  # by its own scope's requirements


def _in_use(scope: Scope, sources: Sources) -> list[_InUse]:
    with reading(scope):
        workspace = load_workspace(scope)
    used = dict.fromkeys((*workspace.manifest.sources.values(), *as_locked(workspace, sources).sources_in_use()))
    permission = Permission(constraints=workspace.manifest.constraints_with(workspace.lock))
    sources.obey(())  # Several scopes' sources are fetched together.
    return [
        _InUse(source, workspace, gates.forbidden(source, permission))
        for source in used
        if source.enabled and source.via not in ("builtin", "manifest")
    ]


def _download_changes(chosen: Iterable[_InUse], sources: Sources) -> None:
    """Fetch the files of outdated items too, so that `diff` works offline."""
    for source, workspace, _ in chosen:
        if not sources.has_fetched(source):
            continue
        with suppress(KendexError):
            latest = sources.latest(source)
            lock = workspace.lock
            comparisons = [compare(latest, key, lock[key], lock) for key in lock if lock[key].source == source.name]
            changed = [one.found for one in comparisons if one.found and one.has_changed]
            if changed:
                sources.catalog(source).load(changed)


def fetch(scopes: Iterable[Scope], names: Collection[str], sources: Sources) -> list[Source]:
    """All that are in use, or those that are named, which approves them. `sources` has how each went."""
    chosen = [one for scope in scopes for one in _in_use(scope, sources)]
    declared = {one.source.name for one in chosen}
    for name in names:
        if name not in declared:
            raise KendexError(f"no source named '{name}' is declared.{nearest(name, declared)}")
    if names:
        chosen = [one for one in chosen if one.source.name in names]
        for one in chosen:
            if one.refusal:
                raise KendexError(one.refusal)
            approvals.grant(one.source.location)
    chosen = [one for one in chosen if not one.refusal]
    sources.update(one.source for one in chosen)
    _download_changes(chosen, sources)
    return [one.source for one in chosen]


def fetch_stale(scopes: Collection[Scope], names: Collection[str], sources: Sources) -> None:
    """Only approved sources that are due. This runs in the background, so a scope that is broken is passed over."""
    chosen = []
    for scope in scopes:
        with suppress(KendexError):
            chosen += [one for one in _in_use(scope, sources) if not names or one.source.name in names]
    chosen = [one for one in chosen if not one.refusal]
    users_own = [one.source for one in chosen if one.workspace.scope.is_global]
    sources.permission = Permission(only_approved=True, users_own=users_own)
    moving = [one.source for one in chosen if one.source.remote and not is_commit(one.source.rev)]
    sources.update(filter(sources.is_due, moving), only_if=Sources.is_due)
    _download_changes(chosen, sources)
    if not names:
        fetch_others.fetch_stale(scopes)
