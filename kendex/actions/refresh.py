"""`kendex refresh`: fetch sources, and move the lock to what they offer."""

from typing import NamedTuple

from kendex.actions import merge
from kendex.actions.naming import Naming
from kendex.actions.session import Outcome, carry_out, opened
from kendex.install import plan
from kendex.install.propose import Proposal, Request
from kendex.install.resolve.resolution import Selection
from kendex.install.resolve.resolver import as_locked
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.model import Key, is_commit, with_needs
from kendex.sources.store import for_each
from kendex.state.disk import Disk, has_markers
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


class Refreshed(NamedTuple):
    outcome: Outcome
    unmerged: list[str]  # why forks were left as they are
    held: list[Key]  # named, but pinned


def _half_merged(workspace: Workspace) -> set[Key]:
    """While the lock is rebuilt: items whose only edits are the markers of the same git merge."""
    if not workspace.salvaged:
        return set()
    scope = workspace.scope
    conflicts = plan.make(as_locked(workspace).wanted, workspace.recorded, Disk(scope)).conflicts
    edited = set()
    for conflict in conflicts:
        if not all(has_markers(scope.locate(path)) for path in conflict.paths):
            edited.add(conflict.item)
    return {conflict.item for conflict in conflicts} - edited


def _discarded(workspace: Workspace, focus: set[Key] | None, naming: Naming, run: Run) -> set[Key] | bool:
    if not run.discard_edits:
        return _half_merged(workspace)
    if not focus:
        return True
    # Naming a bundle names its members. Naming any other item says nothing of what it needs.
    bundles = [key for key in focus if kind_of(key).is_group and naming.names]
    return focus | with_needs(bundles, workspace.lock)


def _list_tags(proposal: Proposal, run: Run) -> None:
    """Those of sources that have moved, and of pins, which may lie behind. Fetching a range has listed its own."""
    resolution = proposal.resolution
    sources = []
    for key in resolution.active & resolution.requirements.keys() & resolution.wanted.keys() & resolution.lock.keys():
        source = resolution.requirements[key].source
        has_moved = resolution.wanted[key].commit != resolution.lock[key].commit
        if is_commit(source.rev) or (has_moved and not source.rev):
            sources.append(source)
    for_each(run.sources.tags, sources)


def refresh(scope: Scope, naming: Naming, merge_forks: bool, rebuild_lock: bool, run: Run) -> Refreshed | None:
    """None if the scope has nothing to refresh."""
    with opened(scope, run, rebuild_lock) as workspace:
        known = {*workspace.manifest.items, *workspace.lock}
        focus = naming.focus(known)
        if (workspace.is_empty and not workspace.lock_text) or focus == set():
            return None
        named = naming.consented(focus)
        request = Request(
            Selection(focus, update=True),
            run.edited(workspace.manifest),
            named,
            _discarded(workspace, focus, naming, run),
            chosen=focus or (),
        )
        run.sources.update(fork.source for key, fork in workspace.manifest.forks.items() if key in (focus or known))
        unmerged: list[str] = []
        if merge_forks:
            request, unmerged = merge.forks(workspace, run.sources, request)
        held = sorted(key for key in named if key in workspace.lock and is_commit(workspace.lock[key].rev))
        outcome = carry_out(workspace, request, run, may_be_partial=True)
    _list_tags(outcome.proposal, run)
    return Refreshed(outcome, unmerged, held)
