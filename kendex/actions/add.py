"""`kendex add`: choose items, declare them, and install them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kendex import lazy
from kendex.actions import declaring, define_server, preset_members, selection
from kendex.actions.declaring import Chosen, Settings
from kendex.actions.session import Outcome, finish, opened
from kendex.errors import KendexError
from kendex.install import propose
from kendex.install.resolve import render, resolution, screen
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.model import BUILTIN, Changes, Key, Source, checked_name
from kendex.sources import addresses
from kendex.sources.catalog import layouts
from kendex.state import approvals
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

if TYPE_CHECKING:
    from kendex.install.propose import Proposal
    from kendex.sources.catalog.catalog import Catalog


class Asked(NamedTuple):
    """What the user has asked for."""

    address: str | None
    items: Sequence[Key]
    everything: bool = False
    rename: str | None = None  # for the one item
    clobber: bool = False  # whether `everything` may join global items that are there
    # Lets the user choose from a source, given its name and what is installed of it, if they have named nothing.
    pick: Callable[[Catalog, str, Collection[Key]], list[Key]] | None = None


class Added(NamedTuple):
    outcome: Outcome
    source: Source | None
    items: Collection[Key]


def add(scope: Scope, asked: Asked, settings: Settings, run: Run) -> Added:
    with opened(scope, run) as workspace:
        if scope.is_global and asked.everything and workspace.lock and not asked.clobber:
            raise KendexError("global items are already installed; pass --clobber to add a whole source to them")
        run.sources.expect(workspace.lock)
        source, source_changes = _source(asked, workspace.manifest, run)
        keys = _keys(asked, source, settings, workspace, run)
        chosen = _chosen(keys, asked.rename, source, workspace.manifest, run)
        if any(kind_of(key).members_need_sources for key in chosen):
            source_changes |= _add_preset_members(chosen, workspace, source_changes, run)
        selection.refuse_overlaps(chosen, workspace, run.sources)
        own_rev = declaring.rev_for_items_only(workspace.manifest, source, chosen.keys()) if source else ""
        if source and own_rev:
            del source_changes["sources", source.name, "rev"]
        common = declaring.default_harnesses(workspace, chosen.keys(), settings.harnesses) | source_changes
        declarations = {
            key: declaring.declaration(
                workspace, run.sources, key, one, settings, own_rev if one.source == source else ""
            )
            for key, one in chosen.items()
        }
        with_skills = declaring.optional_dependencies(workspace.manifest, run.sources, chosen, settings.optional_skills)
        for key, changes in with_skills.items():
            declarations[key] |= changes
        optional = set(keys).difference(asked.items, workspace.manifest.items) if asked.everything else set()
        outcome = finish(_proposal(workspace, common, declarations, optional, run), run)
        if source and not run.dry_run:
            approvals.grant(source.location)
    return Added(define_server.with_hints(outcome, run), source, chosen.keys())


def _source(asked: Asked, manifest: Manifest, run: Run) -> tuple[Source | None, Changes]:
    """The source that is meant, and the edits that declare it."""
    if not asked.address:
        return (BUILTIN if asked.everything else None), {}
    source, changes = addresses.identify(asked.address, manifest)
    if source.remote:
        layouts.load_meanwhile()
        lazy.load_meanwhile(selection, propose, define_server, render, screen)
    run.sources.latest(source)
    return source, changes


def _keys(asked: Asked, source: Source | None, settings: Settings, workspace: Workspace, run: Run) -> list[Key]:
    if source and asked.everything:
        return [*asked.items, *selection.everything(source, settings.harnesses, run)]
    if source and not asked.items and asked.pick:
        installed = {Key(key.kind, one.origin) for key, one in workspace.lock.items() if one.source == source.name}
        return asked.pick(run.sources.catalog(source), source.name, installed)
    return list(asked.items)


def _chosen(
    keys: Iterable[Key], rename: str | None, source: Source | None, manifest: Manifest, run: Run
) -> dict[Key, Chosen]:
    """By the names that they are to be installed under."""
    located = selection.locate(keys, source, manifest, run.sources)
    return {Key(key.kind, checked_name(rename or key.name, "--as")): Chosen(located[key], key) for key in located}


def _add_preset_members(chosen: dict[Key, Chosen], workspace: Workspace, changes: Changes, run: Run) -> Changes:
    """Gives the edits that declare their sources."""
    located = {one.origin: one.source for one in chosen.values()}
    members, declaring_them = preset_members.in_other_sources(
        located, workspace.lock, workspace.manifest.edited(changes), run
    )
    chosen.update({key: Chosen(source, key) for key, source in members.items()})
    return declaring_them


def _proposal(
    workspace: Workspace, common: Changes, declarations: dict[Key, Changes], optional: set[Key], run: Run
) -> Proposal:
    """Those of `optional` that turn out to be flawed are left out."""
    manifest = workspace.manifest
    while True:
        changes = common | {place: value for edits in declarations.values() for place, value in edits.items()}
        edited = run.edited(manifest, changes)
        moved = {key for key, old in manifest.items.items() if edited.items[key].source != old.source}
        named = set(declarations)
        request = propose.Request(resolution.Selection(named | moved, update=True), edited, named, run.discard_edits)
        proposal = propose.propose(workspace, run.sources, request)
        skipped = selection.skipped(proposal, optional)
        if not skipped:
            return proposal
        for key, reason in skipped.items():
            run.user.warn(f"skipped {key}: {reason}")
            del declarations[key]
