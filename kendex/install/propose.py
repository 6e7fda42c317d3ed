"""What it would take to bring a scope in line with a manifest: resolve, then plan."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.install import doubles, plan, shadows, violations
from kendex.install.plan import Conflict, Step
from kendex.install.resolve.resolution import Resolution, Selection
from kendex.install.resolve.resolver import fill, resolve
from kendex.kinds import global_copy
from kendex.kinds.packages import is_on_scopes_runtime
from kendex.kinds.registry import kind_of
from kendex.model import REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Key, Output, Record, Records, same_record
from kendex.sources.store import Sources
from kendex.state.disk import Disk
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


class Request(NamedTuple):
    """What a verb asks for."""

    selection: Selection = Selection()
    manifest: Manifest | None = None  # as edited by the verb
    named: Collection[Key] = ()  # on the command line, which is consent
    discard: Collection[Key] | bool = False  # whose hand edits give way
    also_recorded: Sequence[Records] = ()  # further outputs that are known to be ours
    also_steps: Sequence[Step] = ()
    together: Collection[Key] = ()  # items that those steps make no sense without
    chosen: Collection[Key] = ()  # by their kind, which is no consent
    private: Collection[Key] = ()  # whose files only the user may read
    moved: Collection[Key] = ()  # whose edits are discarded only because `also_steps` keep them elsewhere
    keeps_files: bool = False  # of the items that leave


class Proposal(NamedTuple):
    """Everything that a request would do. Items that conflict or fail are left as they are."""

    workspace: Workspace
    request: Request
    resolution: Resolution
    steps: list[Step]
    touched: set[Key]  # the items that it is about
    starting: set[Key]  # hooks that begin to run, whether or not their files are written
    conflicts: list[Conflict]
    failed: dict[Key, KendexError]
    blocked: set[Key]  # left as they are

    @property
    def scope(self) -> Scope:
        return self.workspace.scope


def propose(workspace: Workspace, sources: Sources, request: Request) -> Proposal:
    """An item that turns out to be stuck is blocked, and the rest is planned again without it."""
    blocked: set[Key] = set()
    conflicts: list[Conflict] = []
    failed: dict[Key, KendexError] = {}
    while True:
        attempt = _attempt(workspace, sources, request, blocked)
        conflicts += attempt.conflicts
        failed = attempt.failed | failed
        stuck = {conflict.item for conflict in attempt.conflicts} | attempt.failed.keys()
        if stuck <= blocked:
            _note_replaced_switches(attempt)
            return attempt._replace(steps=_final_steps(attempt), conflicts=conflicts, failed=failed)
        blocked = _with_dependants(blocked | stuck, attempt)


def _attempt(workspace: Workspace, sources: Sources, request: Request, blocked: set[Key]) -> Proposal:
    selection = request.selection._replace(blocked=blocked)
    resolution = resolve(request.manifest or workspace.manifest, workspace.lock, sources, selection)
    recorded = [*workspace.recorded, *request.also_recorded]
    known = set(resolution.wanted).union(*recorded)
    touched = known if selection.focus is None else _touched(workspace, resolution, request)
    touched = touched - blocked
    discard = request.discard
    if isinstance(discard, bool):
        discard = known if discard else ()
    steps, conflicts = plan.make(resolution.wanted, recorded, Disk(workspace.scope), touched, discard)
    writing = {step.item for step in steps if not step.remove}
    writing -= {conflict.item for conflict in conflicts} | resolution.failed.keys()
    starting = set()
    if REGISTRATION in writing:
        starting = _unreceipted_hooks(workspace, resolution.wanted) - blocked
    # A hook starts to run once it is registered, so what the lock says of it is held against its source.
    unproven = {key for key in starting if resolution.wanted[key] is workspace.lock.get(key)}
    without_content = {key for key in writing if _lacks_content(resolution.wanted[key])}
    fill(resolution, without_content | unproven)
    in_force = resolution.manifest.constraints_with(resolution.wanted)
    if in_force:
        resolution.failed.update(violations.refusals(resolution, in_force, writing))
    resolution.failed.update(doubles.refusals(workspace, resolution, touched))
    shadows.add_notes(resolution, touched)
    steps = _with_content(steps, {key: resolution.wanted[key] for key in without_content})
    return Proposal(workspace, request, resolution, steps, touched, starting, conflicts, resolution.failed, blocked)


def _lacks_content(record: Record) -> bool:
    return any(output.content is None and output.form != "link" for output in record.outputs)


def _with_content(steps: list[Step], filled: Records) -> list[Step]:
    outputs = {(key, output.slot): output for key, record in filled.items() for output in record.outputs}
    return [
        step if step.remove else step._replace(output=outputs.get((step.item, step.output.slot), step.output))
        for step in steps
    ]


def _with_dependants(blocked: set[Key], attempt: Proposal) -> set[Key]:
    workspace = attempt.workspace
    # What an item that is stuck needs is not known, so another manager's copies of that stay too.
    blocked = blocked | (workspace.taken_over.keys() - attempt.resolution.wanted.keys())
    needed_for_hooks = {REGISTRATION} | ({RUNTIME} - workspace.receipt.keys())
    needed_for_hooks |= _unreceipted_hooks(workspace, workspace.lock)
    if RUNTIME in blocked - workspace.receipt.keys():
        wanted = attempt.resolution.wanted
        blocked |= {key for key, record in wanted.items() if is_on_scopes_runtime(record)}
    if blocked.isdisjoint(needed_for_hooks):
        return blocked
    # Hooks come and go with their registration.
    known = set(attempt.resolution.wanted).union(*workspace.recorded)
    hooks = {key for key in known if kind_of(key).is_dispatched}
    return blocked | {RUNTIME, REGISTRATION, SUBFOLDER_ENTRIES} | hooks


def _unreceipted_hooks(workspace: Workspace, records: Records) -> set[Key]:
    """Those that this checkout has not installed as these records have them."""
    hooks = (key for key, record in records.items() if record.handlers)
    return {key for key in hooks if not same_record(workspace.receipt.get(key), records[key])}


def _touched(workspace: Workspace, resolution: Resolution, request: Request) -> set[Key]:
    """What a request about some items may change: not a dependency that stays as it is."""
    touched = set()
    for key in resolution.active:
        is_asked_for = key in request.named or key in request.chosen or kind_of(key).is_implied
        wanted = resolution.wanted.get(key)
        if is_asked_for or wanted is None or not same_record(workspace.receipt.get(key), wanted):
            touched.add(key)
        if kind_of(key).is_package:
            touched.add(global_copy.of(key))
    if REGISTRATION in touched:  # Its table names every hook, so all must be in place.
        touched |= _unreceipted_hooks(workspace, resolution.wanted)
    return touched


def _note_replaced_switches(proposal: Proposal) -> None:
    """The lock keeps what the user's own entry said before an item stood in for it."""
    workspace = proposal.workspace
    wanted = proposal.resolution.wanted
    disk = Disk(proposal.scope)
    for key in proposal.touched & wanted.keys():
        if not kind_of(key).overrides:
            continue
        old = workspace.lock.get(key) or workspace.receipt.get(key)
        for output in wanted[key].outputs:
            value = old.replaced if old else disk.entry(output)
            if isinstance(value, bool):
                wanted[key] = wanted[key]._replace(replaced=value)


def _final_steps(proposal: Proposal) -> list[Step]:
    return [_keeping_the_users(step, proposal) for step in (*proposal.steps, *_stale_choices(proposal))]


def _keeping_the_users(step: Step, proposal: Proposal) -> Step:
    """In place of removing an entry that stood in for the user's own, put theirs back."""
    if step.item in proposal.request.moved:
        return step._replace(is_users_work=False)
    old = proposal.workspace.receipt.get(step.item) or proposal.workspace.lock.get(step.item)
    if not step.remove or old is None or old.replaced is None:
        return step
    return step._replace(output=step.output._replace(content=old.replaced), remove=False)


def _is_a_baselines(entry: Output, proposal: Proposal) -> bool:
    """The plan sees to what a bundle switches on."""
    records = (*proposal.resolution.wanted.values(), *proposal.workspace.receipt.values())
    return any(output.slot == entry.slot for record in records if record.baseline for output in record.outputs)


def _stale_choices(proposal: Proposal) -> Iterator[Step]:
    """A choice such as that a policy is enabled goes with its item, and never holds for one that is newly added."""
    workspace = proposal.workspace
    disk = Disk(proposal.scope)
    for key in sorted(proposal.touched):
        users_choice = kind_of(key).users_choice
        if users_choice is None:
            continue
        old = workspace.lock.get(key) or workspace.receipt.get(key)
        new = proposal.resolution.wanted.get(key)
        is_added = not old and key not in workspace.manifest.items and proposal.request.named
        record = new or old
        if record and (is_added or not new):
            entry = users_choice(key, record, proposal.scope.places)
            found = disk.found(entry)
            if found and not _is_a_baselines(entry, proposal):
                yield Step(key, entry, found, remove=True)
