"""The one way to write in a scope: take its lock, pass the gates, and hand the steps to the writer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kendex import lazy
from kendex.install import dotfiles, gates, moved_folders, records
from kendex.install.apply import access, stage, trash, writer
from kendex.install.run import Run, User
from kendex.kinds import subfolder_entries
from kendex.kinds.registry import kind_of
from kendex.model import RUNTIME, SUBFOLDER_ENTRIES, Key
from kendex.state import approvals, gitignore
from kendex.state.scope import Scope

if TYPE_CHECKING:
    from kendex.install.apply.recovery import Recovery
    from kendex.install.gates import Change
    from kendex.install.propose import Proposal


def _tell_of_recovery(recovery: Recovery, scope: Scope, user: User) -> None:
    if recovery.is_incomplete:
        user.message(
            f"an earlier command was cut short, and what it had set aside is gone; `kendex apply{scope.flag}` installs"
            " what the manifest and the lock now say"
        )
    else:
        user.message("an earlier command was cut short; its changes were taken back")
    for path in recovery.kept:
        user.message(f"  {scope.show(path)} has been changed since, and stays as it is")
    if recovery.trash_folder:
        user.message(f"  what it had replaced is in {recovery.trash_folder}")


@contextmanager
def writing(scope: Scope, user: User) -> Iterator[bool]:
    """Be the scope's one writer. Gives whether an earlier command had been cut short."""

    def waiting() -> None:
        user.message(f"waiting for another kendex in the {scope.name} scope ...")

    lazy.load_meanwhile(gates, records, stage, trash, writer)
    with access.writing(scope, waiting) as cut:
        if cut:
            _tell_of_recovery(cut, scope, user)
        if scope.is_global:
            dotfiles.gather_own_items(scope)
        yield cut is not None


def commit(change: Change, run: Run) -> list[str]:
    """The caller is `writing`, unless this is a dry run. Gives the user's leftovers that went to the trash."""
    for gate in gates.GATES:
        gate(change, run)
    if run.dry_run:
        return []
    if change.proposal:
        return _commit_proposal(change.proposal, run)
    return writer.commit(change.scope, change.steps, run.label, undoes=change.undoes) if change.steps else []


def _script_permits(proposal: Proposal, run: Run) -> dict[Key, str]:
    """For each Pi package whose npm scripts may run, what to remember that by."""
    requirements = proposal.resolution.requirements
    packages = {step.item for step in proposal.steps if kind_of(step.item).is_package and step.item in requirements}
    permits = {key: f"scripts of {key.name} from {requirements[key].source.location}" for key in packages}
    return {key: permit for key, permit in permits.items() if run.allow_scripts or approvals.has(permit)}


def _commit_proposal(proposal: Proposal, run: Run) -> list[str]:
    scope = proposal.scope
    steps = [*proposal.steps, *proposal.request.also_steps, *records.steps(proposal)]
    if scope.is_global:
        steps += moved_folders.removals(proposal.workspace, proposal.steps)
    if any(key == RUNTIME or kind_of(key).is_package for key in proposal.resolution.wanted):
        writer.record_interpreter()
    if not steps:
        return []
    for path in {step.output.path for step in steps if step.item == SUBFOLDER_ENTRIES and not step.remove}:
        gitignore.exclude(scope.checkout or scope.base, path.removeprefix(subfolder_entries.AT_TOP))
    permits = _script_permits(proposal, run)
    trashed = writer.commit(scope, steps, run.label, permits.keys(), proposal.request.private)
    if scope.is_global:
        moved_folders.remember(scope)
        if any(kind_of(key).users_choice for key in (*proposal.workspace.lock, *proposal.resolution.wanted)):
            dotfiles.gather_policy_choices(scope, any(kind_of(key).users_choice for key in proposal.resolution.wanted))
    for permit in permits.values():
        approvals.grant(permit)
    return trashed
