"""One status per item. `check`, `verify`, `list`, `diff` and `doctor` only select from these, and word them.

Nothing here waits on the network or writes to a scope.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from kendex.errors import KendexError
from kendex.formats.values import table_at
from kendex.harnesses.settings import Obstacle
from kendex.install import plan
from kendex.install.plan import Conflict, Plan, Step
from kendex.install.resolve.requirement import Requirement
from kendex.install.resolve.resolution import Resolution
from kendex.install.resolve.resolver import as_locked
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.model import (
    BUILTIN,
    EMPTY,
    REGISTRATION,
    RUNTIME,
    Digest,
    Key,
    Output,
    Record,
    Records,
    blob_digest,
    is_from_newer_kendex,
)
from kendex.replay.parts import Parts
from kendex.reports import findings
from kendex.reports.enforcement import Enforcement
from kendex.reports.upstream import Upstream, read_upstream
from kendex.sources.comparison import compare, compare_fork
from kendex.sources.store import Sources
from kendex.state import approvals
from kendex.state.disk import Disk
from kendex.state.workspace import Workspace

if TYPE_CHECKING:
    from kendex.sources.catalog.listing import Listing


class Cause(Enum):
    """Why an item is not as it should be. An item's problems are in this order."""

    EDITED = auto()
    UNINSTALLABLE = auto()  # Its source has changed it into something that cannot be installed.
    GONE = auto()
    OUTDATED = auto()
    OTHER_MANAGERS = auto()  # It is still as another manager installed it.
    PENDING = auto()  # The lock does not have it as the manifest wants it.
    AWAITS_HOOK = auto()  # The hook runtime is pending only because a hook is.
    OUT_OF_PLACE = auto()  # The disk does not have an output as the lock has it.
    LOADS_TWICE = auto()
    UNDECLARED = auto()
    FORK_BEHIND = auto()


# What `check` and `list` call each.
STATES = {
    Cause.EDITED: findings.EDITED,
    Cause.UNINSTALLABLE: findings.OUTDATED,
    Cause.GONE: findings.REMOVED,
    Cause.OUTDATED: findings.OUTDATED,
    Cause.OTHER_MANAGERS: findings.MISSING,
    Cause.PENDING: findings.MISSING,
    Cause.OUT_OF_PLACE: findings.MISSING,
    Cause.LOADS_TWICE: findings.MISSING,
    Cause.UNDECLARED: findings.MISSING,
    Cause.FORK_BEHIND: findings.FORKED,
}


class Problem(NamedTuple):
    cause: Cause
    conflict: Conflict | None = None  # if it is EDITED
    step: Step | None = None  # if it is OUT_OF_PLACE
    detail: str = ""  # the other manager; or the hash of what a fork's source has now
    brings_unapproved_code: bool = False  # if it is OUTDATED


class Status(NamedTuple):
    key: Key
    requirement: Requirement | None  # None if nothing wants it
    record: Record | None  # in the lock
    problems: Sequence[Problem]
    state: str  # that of its first problem, else current, pinned, forked, disabled or unchecked
    harnesses: Mapping[str, str]  # each with enforced, installed, inert, inactive or unsupported
    obstacles: Mapping[str, Sequence[Obstacle]] = EMPTY  # for each harness where it is inert

    @property
    def conflicts(self) -> list[Conflict]:
        return [problem.conflict for problem in self.problems if problem.conflict]

    def has(self, cause: Cause) -> bool:
        return any(problem.cause is cause for problem in self.problems)

    def found(self, output: Output) -> Digest | None:
        """What is on the disk where one of its outputs belongs."""
        for problem in self.problems:
            difference = problem.conflict or problem.step
            if difference and difference.output.slot == output.slot:
                return difference.found
        return output.digest


class ScopeStatus(NamedTuple):
    workspace: Workspace
    resolution: Resolution
    items: Mapping[Key, Status]  # those that have problems come first
    upstream: Upstream
    enforcement: Enforcement
    unreadable: Mapping[str, KendexError]  # config files, by the path of an output


def status_of(
    workspace: Workspace, sources: Sources | None = None, is_tolerant: bool = False, only_code: bool = False
) -> ScopeStatus:
    """Without `sources`, items are held only against the scope's own source, which needs no cache.

    Unless it `is_tolerant`, a config file that does not parse is an error. With `only_code`, skills and the like are
    left out, and their files are not read.
    """
    resolution = as_locked(workspace, sources)
    seen = Parts(f"folders of {workspace.scope.id}")
    disk = Disk(workspace.scope, is_tolerant, seen)
    wanted = _with_code(resolution.wanted) if only_code else resolution.wanted
    recorded = [_with_code(records) for records in workspace.recorded] if only_code else workspace.recorded
    planned = plan.make(wanted, recorded, disk)
    seen.save()
    used = [source for source in resolution.sources_in_use() if sources or source.is_local]
    upstream = read_upstream(workspace.scope, resolution.sources, used)
    problems = defaultdict(list)
    for key, problem in _problems(workspace, resolution, planned, upstream):
        problems[key].append(problem)
    enforcement = Enforcement(resolution, disk)
    of_dispatcher = [*problems.get(RUNTIME, ()), *problems.get(REGISTRATION, ())]
    is_registered = not any(problem.cause in STATES for problem in of_dispatcher)
    items = {}
    for key in dict.fromkeys((*problems, *resolution.requirements, *resolution.wanted)):
        if only_code and not kind_of(key).holds_code:
            continue
        requirement = resolution.requirements.get(key)
        its_problems = problems.get(key, ())
        state = _first_problem(its_problems) or _state_when_sound(key, resolution, upstream, is_registered)
        harnesses, obstacles = _in_harnesses(key, state, resolution, enforcement)
        items[key] = Status(key, requirement, workspace.lock.get(key), its_problems, state, harnesses, obstacles)
    return ScopeStatus(workspace, resolution, items, upstream, enforcement, disk.unreadable)


def _with_code(records: Records) -> Records:
    return {key: record for key, record in records.items() if kind_of(key).holds_code}


def _problems(
    workspace: Workspace, resolution: Resolution, planned: Plan, upstream: Upstream
) -> Iterator[tuple[Key, Problem]]:
    for conflict in planned.conflicts:
        yield conflict.item, Problem(Cause.EDITED, conflict=conflict)
    for key, requirement in resolution.requirements.items():
        listing = upstream.listings.get(requirement.source)
        problem = _against_source(key, listing, workspace, resolution) if listing else None
        if problem:
            yield key, problem
    yield from _unsettled(workspace, resolution, planned)
    for key, fork in workspace.manifest.forks.items():
        listing = upstream.listings.get(fork.source)
        if not listing:
            continue
        comparison = compare_fork(listing, key, fork)
        if comparison.found and comparison.has_changed:
            yield key, Problem(Cause.FORK_BEHIND, detail=listing.hash_of(comparison.found))


def _against_source(key: Key, listing: Listing, workspace: Workspace, resolution: Resolution) -> Problem | None:
    requirement = resolution.requirements[key]
    source = requirement.source
    record = workspace.lock.get(key)
    if not requirement.enabled and not source.is_local:
        return None
    if record is None:
        is_absent = key.kind in OFFERED_KINDS and not listing.matches(requirement.named(key))
        return Problem(Cause.GONE) if is_absent else None
    if not requirement.same_source(record) or (source.via == "builtin" and is_from_newer_kendex(record)):
        return None
    found, has_changed = compare(listing, requirement.named(key), record, workspace.lock)
    if not found:
        return Problem(Cause.GONE) if key.kind in OFFERED_KINDS else None
    if found in listing.unusable and not record.remote and source.remote:
        return Problem(Cause.UNINSTALLABLE)
    if not has_changed or (key == RUNTIME and _has_only_unchanged_parts(record, resolution.sources)):
        return None
    joining = {listing.name(member) for member in listing.members.get(found, ())}.difference(record.needs)
    brings_code = any(kind_of(member).runs_code and member not in resolution.requirements for member in joining)
    if kind_of(key).runs_code and approvals.is_projects_own(source):
        brings_code |= not workspace.has_approved(key, listing.hash_of(found))
    return Problem(Cause.OUTDATED, brings_unapproved_code=brings_code)


def _has_only_unchanged_parts(runtime: Record, sources: Sources) -> bool:
    """A change to a part of the runtime that is not installed is no drift."""
    now = sources.catalog(BUILTIN).read(RUNTIME)
    installed = table_at(runtime.folder.digest) if runtime.folder else {}
    return all(name in now and blob_digest(now[name]) == digest for name, digest in installed.items())


def _unsettled(workspace: Workspace, resolution: Resolution, planned: Plan) -> Iterator[tuple[Key, Problem]]:
    """What `apply` would put right."""
    for takeover in workspace.takeovers:
        for key in sorted(key for key, record in takeover.records.items() if record.outputs):
            yield key, Problem(Cause.OTHER_MANAGERS, detail=takeover.title)
    has_pending_hook = any(kind_of(key).is_dispatched for key in resolution.pending)
    for key in sorted(resolution.pending):
        yield key, Problem(Cause.AWAITS_HOOK if kind_of(key).is_implied and has_pending_hook else Cause.PENDING)
    for step in planned.steps:
        doubled_kind = kind_of(step.item).keeps_single
        if doubled_kind and not step.remove:
            yield Key(doubled_kind, step.item.name), Problem(Cause.LOADS_TWICE)
        else:
            yield step.item, Problem(Cause.OUT_OF_PLACE, step=step)
    for key in sorted(resolution.undeclared):
        yield key, Problem(Cause.UNDECLARED)


def _first_problem(problems: Sequence[Problem]) -> str:
    """Its state. Empty if there is none."""
    for problem in problems:
        if problem.cause in STATES:
            return STATES[problem.cause]
    return ""


def _state_when_sound(key: Key, resolution: Resolution, upstream: Upstream, is_registered: bool) -> str:
    requirement = resolution.requirements.get(key)
    if kind_of(key).is_dispatched and not is_registered:
        return findings.MISSING
    if requirement and not requirement.enabled:
        return "disabled"
    if requirement and requirement.source.name in upstream.unknown:
        return "unchecked"
    if key in resolution.manifest.forks:
        return "forked"
    record = resolution.lock.get(key)
    return "pinned" if record and record.commit and record.rev == record.commit else "current"


def _in_harnesses(
    key: Key, state: str, resolution: Resolution, enforcement: Enforcement
) -> tuple[dict[str, str], dict[str, list[Obstacle]]]:
    """Its state in each, and what is in its way where it is inert."""
    requirement = resolution.requirements.get(key)
    if not requirement:
        return {}, {}
    kind = kind_of(key)
    record = resolution.lock.get(key)
    states = {}
    in_the_way = {}
    for name in requirement.harnesses:
        if record and name in record.unsupported:
            states[name] = "unsupported"
        elif state in (findings.MISSING, "disabled"):
            states[name] = "inactive"
        elif kind.runs_code and (found := enforcement.of_item(key, name)):
            states[name] = "inert"
            in_the_way[name] = found
        else:
            states[name] = "enforced" if kind.is_dispatched else "installed"
    return states, in_the_way
