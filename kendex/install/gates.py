"""What must hold before anything is written. `commit` is the only way to write, and it asks every gate."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.install import consent, violations
from kendex.install.plan import Step
from kendex.install.problems import problems_of
from kendex.install.propose import Proposal
from kendex.install.run import Run, User
from kendex.kinds.registry import KINDS, kind_of
from kendex.model import Key
from kendex.state import workspace
from kendex.state.scope import Scope


class Change(NamedTuple):
    """Something to write in one scope: a proposal, or bare steps that install nothing new."""

    scope: Scope
    proposal: Proposal | None = None
    steps: Sequence[Step] = ()
    may_be_partial: bool = False  # whether the items that have no problem go ahead without the others
    undoes: str = ""  # the trash entry of the command that it takes back


def _require_no_problems(change: Change, run: Run) -> None:
    proposal = change.proposal
    problems = problems_of(proposal) if proposal else []
    if not proposal or not problems:
        return
    if change.may_be_partial and proposal.blocked.isdisjoint(proposal.request.together):
        return
    if len(problems) > 1 or proposal.conflicts:
        problems.append("Nothing was changed.")
    raise KendexError("\n".join(problems))


def _require_blocks_to_stay_inside(change: Change, run: Run) -> None:
    """A block is free text, so a cloned repository's link must not lead it into any file of the user's."""
    scope = change.scope
    if not change.proposal or scope.is_global:
        return
    writing = (step for step in change.proposal.steps if step.output.form == "text" and not step.remove)
    for path, key in {step.output.path: step.item for step in writing}.items():
        real = os.path.realpath(scope.locate(path))
        if not scope.holds(real) or "/.git/" in real.removeprefix(os.path.realpath(scope.base)):
            raise KendexError(
                f"{key} would be written into {path}, which leads through a link to {real}. That is no file of this"
                " project's, so nothing was changed. Replace the link with a file, or install it globally with -g."
            )


def _require_constraints(change: Change, run: Run) -> None:
    """Items that would be changed into a violation are among the proposal's problems. This sees to the rest."""
    if not change.proposal:
        return
    resolution = change.proposal.resolution
    in_force = resolution.manifest.constraints_with(resolution.wanted)
    found = violations.in_records(resolution, in_force) if in_force else []
    for violation in found:
        if violation.rule == "kendex":
            raise KendexError(violation.text)
    for violation in found:
        if violation.item not in change.proposal.failed:
            run.user.warn(violation.text)


def _require_policies_to_stay_on(change: Change, run: Run) -> None:
    removed = {step.item for step in change.steps if step.remove and step.item.kind in KINDS}
    switched_off = {key for key in removed if kind_of(key).users_choice}
    if not switched_off or change.undoes:
        return
    found = workspace.load(change.scope)
    for constraints in found.manifest.constraints_with(found.lock):
        for key in sorted(switched_off.intersection(constraints.items)):
            raise KendexError(f"{key} is required by {constraints.origin}, so it stays switched on")


def _require_consent(change: Change, run: Run) -> None:
    proposal = change.proposal
    if not proposal or run.dry_run:
        return
    lacking = consent.lacking(proposal)
    if lacking and not run.yes:
        _ask(lacking, proposal, run.user)
    consent.record(proposal, everything=run.yes or bool(lacking))


def _ask(keys: list[Key], proposal: Proposal, user: User) -> None:
    requirements = proposal.resolution.requirements
    listed = "".join(f"\n  {key} from {requirements[key].source.address or 'the manifest'}" for key in keys)
    explanation = f"this would install code that you have not named or approved:{listed}"
    answer = user.confirm(explanation, "Install it?")
    if answer is None:
        diff = "kendex diff" if proposal.request.selection.update else "kendex diff --locked"
        review = f"Review it with `{diff}{proposal.scope.flag}`, then repeat with -y."
        raise KendexError(f"{explanation}\nNothing was changed. {review}")
    if not answer:
        raise KendexError("nothing was changed")


GATES = (
    _require_no_problems,
    _require_blocks_to_stay_inside,
    _require_constraints,
    _require_policies_to_stay_on,
    _require_consent,
)
