"""What every writing action does: open a scope, and carry a request out."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from kendex.errors import KendexError
from kendex.harnesses import obstacles
from kendex.harnesses.registry import HARNESSES
from kendex.install import carrier, gates, problems, progress, propose, rule_budget
from kendex.install.commit import commit, writing
from kendex.install.resolve import resolution
from kendex.install.run import Run
from kendex.kinds import global_copy
from kendex.kinds.packages import packages_in
from kendex.kinds.registry import kind_of
from kendex.managers.registry import load_workspace, settled_workspace
from kendex.model import REGISTRATION, Records, with_needs
from kendex.state.scope import Scope, find_project
from kendex.state.workspace import Workspace, reading

if TYPE_CHECKING:
    from kendex.install.propose import Proposal


class Outcome(NamedTuple):
    proposal: Proposal
    problems: list[str]  # of the items that were left as they are
    trashed: list[str]  # what of the user's went to the trash
    next_steps: list[str]  # what the user has to do before a harness runs what was installed


@contextmanager
def opened(scope: Scope, run: Run, rebuild_lock: bool = False) -> Iterator[Workspace]:
    """The scope's state. Unless this is a dry run, nobody else writes in it until the block ends."""
    if run.dry_run:
        with reading(scope):
            workspace = load_workspace(scope, rebuild_lock) if rebuild_lock else settled_workspace(scope)
        run.sources.obey(workspace.manifest.constraints_with(workspace.lock))
        yield workspace
        return
    with writing(scope, run.user):
        workspace = load_workspace(scope, rebuild_lock)
        run.sources.obey(workspace.manifest.constraints_with(workspace.lock))
        ignored = workspace.manifest.ignored
        if ignored:
            run.user.warn(f"{scope.show(workspace.manifest.path)}: kept, but not acted on: {', '.join(ignored)}")
        yield workspace


def carry_out(workspace: Workspace, request: propose.Request, run: Run, may_be_partial: bool = False) -> Outcome:
    return finish(propose.propose(workspace, run.sources, request), run, may_be_partial)


def finish(proposal: Proposal, run: Run, may_be_partial: bool = False) -> Outcome:
    """With `may_be_partial`, the items that have no problem go ahead without the others."""
    if any(kind_of(step.item).is_instruction for step in proposal.steps if step.item in proposal.resolution.wanted):
        for warning in rule_budget.warnings(proposal):
            run.user.warn(warning)
    with progress.reported_to(run.user.message):
        leftovers = commit(gates.Change(proposal.scope, proposal, may_be_partial=may_be_partial), run)
    if run.dry_run:
        return Outcome(proposal, problems.problems_of(proposal), [], [])
    _hide_global_copies(proposal, run)
    return Outcome(proposal, problems.problems_of(proposal), _trashed(proposal, leftovers), _next_steps(proposal))


def _trashed(proposal: Proposal, leftovers: list[str]) -> list[str]:
    scope = proposal.scope
    discard = proposal.request.discard
    # After a merge, kendex's own files give way without anyone asking.
    generated = () if isinstance(discard, bool) else [key for key in discard if kind_of(key).is_implied]
    steps = [step for step in (*proposal.steps, *proposal.request.also_steps) if step.item not in generated]
    places = [step.place(scope) for step in steps if step.is_users_work]
    for step in proposal.steps:
        if step.remove and step.output.key and step.leftovers:
            places.append(f"{', '.join(step.leftovers)} in {step.place(scope)}")
    return list(dict.fromkeys([*places, *map(scope.show, leftovers)]))


def _starting_code(proposal: Proposal) -> Records:
    """The code that this command sets going, with what that needs."""
    wanted = proposal.resolution.wanted
    written = {step.item for step in proposal.steps}
    keys = {key for key in written - proposal.workspace.receipt.keys() if kind_of(key).runs_code}
    if any(step.item == REGISTRATION and step.output.key and not step.remove for step in proposal.steps):
        hooks = {key for key in written | proposal.starting if kind_of(key).is_dispatched}
        keys |= hooks or {key for key in wanted if wanted[key].handlers}  # A restored entry starts them all.
    return {key: wanted[key] for key in with_needs(keys, wanted) if key in wanted}


def _next_steps(proposal: Proposal) -> list[str]:
    starting = _starting_code(proposal)
    uses = defaultdict(list)  # by harness: the hook and event of each handler
    for key, record in starting.items():
        for handler in record.handlers:
            for name in handler.harnesses:
                uses[name].append((key.slug, handler.event))
    if packages_in(starting):
        uses["pi"].append(("", ""))
    first_registered = carrier.registered_in(starting) - carrier.registered_in(proposal.workspace.lock)
    sentences = []
    for harness in map(HARNESSES.__getitem__, sorted(uses)):
        for obstacle in obstacles.in_settings(harness, proposal.scope) + obstacles.in_trust(harness, proposal.scope):
            if any(obstacle.concerns(hook, event) for hook, event in uses[harness.name]):
                sentences.append(f"{harness.title}: {obstacle.problem}. {obstacle.fix}")
        needs_carrier = harness.hooks and harness.hooks.carries_projects and harness.name in first_registered
        if needs_carrier and not proposal.scope.is_global and not carrier.is_installed(harness):
            command = carrier.command(harness)
            sentences.append(f"{harness.title}: started in a subfolder, it runs these hooks only after `{command}`.")
    return sentences


def _hide_global_copies(proposal: Proposal, run: Run) -> None:
    """The project that the user is in may have a Pi package that was just written globally.

    Any other project is told by its `check`.
    """
    copies = {global_copy.of(step.item) for step in proposal.steps if kind_of(step.item).is_package}
    project = find_project() if copies and proposal.scope.is_global else None
    if project and os.path.exists(project.receipt):
        with suppress(KendexError), writing(project, run.user):
            hiding = propose.propose(
                load_workspace(project), run.sources, propose.Request(resolution.Selection(copies))
            )
            commit(gates.Change(project, hiding, may_be_partial=True), run)
