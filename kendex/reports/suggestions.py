"""Items that the scope's sources offer, of kinds that it uses, and that it does not have."""

from collections.abc import Iterator

from kendex.kinds import pi_extension
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.model import BUILTIN, Key, Source, valid_name
from kendex.reports.findings import AVAILABLE, Finding, Remedy
from kendex.reports.status import ScopeStatus
from kendex.state.workspace import Workspace


def _is_implied(source: Source, key: Key, status: ScopeStatus) -> bool:
    """Whether `add` without a source would take the item from this one."""
    if source == BUILTIN:
        return True
    could_be_built_in = kind_of(key).runs_code or kind_of(key).has_members
    if could_be_built_in and status.resolution.sources.latest(BUILTIN).matches(key):
        return False
    listings = status.upstream.listings
    others = (other for other in status.workspace.manifest.sources.values() if other.enabled and other != source)
    return all(other in listings and not listings[other].matches(key) for other in others)


def _spoken_for(source: Source, workspace: Workspace) -> set[Key]:
    """What the scope has installed or forked from this source, by the source's own names, and what it denies."""
    keys = {Key(key.kind, record.origin) for key, record in workspace.lock.items() if record.source == source.name}
    for key, fork in workspace.manifest.forks.items():
        if fork.source.name == source.name:
            keys.add(Key(key.kind, fork.origin))
    for constraints in workspace.manifest.constraints_with(workspace.lock):
        keys.update(denial.key for denial in constraints.deny)
    return keys


def _untaken(source: Source, status: ScopeStatus) -> Iterator[Key]:
    workspace = status.workspace
    requirements = status.resolution.requirements
    listing = status.upstream.listings[source]
    # The built-in source is always there, so it counts only for kinds that were taken from it.
    kinds = {key.kind for key, one in requirements.items() if source != BUILTIN or one.source == BUILTIN}
    if source == BUILTIN:
        kinds.discard("policy")  # They are a library to pick from, not news.
    taken = _spoken_for(source, workspace)
    for found in listing.keys:
        if found.kind not in kinds or found.kind not in OFFERED_KINDS or found in listing.unusable or found in taken:
            continue
        if kind_of(found).is_package and pi_extension.overlapping(found, taken):
            continue
        key = listing.name(found)
        is_plain_name = valid_name(key.name) and " " not in key.name
        if is_plain_name and key not in requirements and key not in workspace.manifest.suppressed:
            yield key


def available(status: ScopeStatus) -> Iterator[Finding]:
    workspace = status.workspace
    for source in sorted(status.upstream.listings, key=lambda source: source == BUILTIN):
        if source.is_local or workspace.manifest.source(source.name) != source:
            continue
        for key in _untaken(source, status):
            where = () if _is_implied(source, key, status) else (source.name,)
            add = Remedy("add", (*where, f"--{key.kind}", key.name), needs_approval=True, purpose="add")
            yield Finding(workspace.scope, AVAILABLE, f"{key} in source '{source.name}'", (add,), key, source.name)
