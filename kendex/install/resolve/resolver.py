"""Manifest + lock + catalogs -> wanted items.

An item whose lock record still matches the manifest is wanted exactly as recorded, which takes no source.
Only new, reshaped and moving items are rendered.
"""

from collections.abc import Iterable, Mapping

from kendex import __version__
from kendex.errors import KendexError
from kendex.harnesses.registry import none_detected
from kendex.install.resolve import implied, jobs, needs
from kendex.install.resolve.jobs import Job
from kendex.install.resolve.requirement import Requirement
from kendex.install.resolve.resolution import AS_LOCKED, Resolution, Selection
from kendex.kinds.kind import Options
from kendex.kinds.registry import kind_of
from kendex.model import Key, Record, Records, is_from_newer_kendex, with_needs
from kendex.sources import comparison
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


def resolve(manifest: Manifest, lock: Records, sources: Sources, selection: Selection) -> Resolution:
    sources.expect(lock)
    resolution = Resolution(manifest, lock, sources, selection)
    unchanged: dict[Key, str] = {}  # the latest commit of items that it has not touched
    wave = {key: needs.declared(resolution, key) for key in manifest.items}
    resolution.active.update(wave if selection.focus is None else selection.focus)
    while wave:
        sources.obey(manifest.constraints_with({**lock, **resolution.wanted}))
        _settle(resolution, wave, unchanged)
        wave = needs.needed_by(resolution, wave)
    _settle(resolution, implied.policy_hook(resolution), unchanged)
    _keep_bystanders(resolution)
    _advance_commits(resolution, unchanged)
    runtime = implied.hook_runtime(resolution)
    implied.add_global_copies(resolution)
    _settle(resolution, runtime, unchanged)
    implied.add_subfolder_entries(resolution)
    return resolution


def as_locked(workspace: Workspace, sources: Sources | None = None) -> Resolution:
    """What the manifest wants, as far as the lock covers it. No source is opened."""
    return resolve(workspace.manifest, workspace.lock, sources or Sources(online=False), AS_LOCKED)


def _settle(resolution: Resolution, wave: Mapping[Key, Requirement], unchanged: dict[Key, str]) -> None:
    resolution.requirements.update(_situated(wave, resolution.scope))
    resolution.sources.update(requirement.source for key, requirement in wave.items() if _moves(resolution, key))
    to_render = []
    for key in wave:
        resolution.pending.discard(key)
        if key in resolution.lock:
            resolution.wanted[key] = resolution.lock[key]
        try:
            job = _decide(resolution, key, unchanged)
        except KendexError as error:
            resolution.failed[key] = error
            continue
        if job:
            to_render.append(job)
    resolution.wanted.update(jobs.run(resolution, to_render))


def _situated(wave: Mapping[Key, Requirement], scope: Scope) -> dict[Key, Requirement]:
    """The disk is looked at once for all items of a kind that have the same harnesses."""
    situated = dict(wave)
    known: dict[tuple[str, tuple[str, ...]], Options] = {}
    for key, requirement in wave.items():
        situate = kind_of(key).situate
        if situate:
            alike = (key.kind, requirement.harnesses)
            if alike not in known:
                known[alike] = situate(requirement.harnesses, scope)
            situated[key] = requirement._replace(options=known[alike])
    return situated


def _locked(resolution: Resolution, key: Key) -> Record | None:
    """Its record, if that is of the source which the manifest names."""
    record = resolution.lock.get(key)
    return record if record and resolution.requirements[key].same_source(record) else None


def _moves(resolution: Resolution, key: Key) -> bool:
    return resolution.may_change(key) and (resolution.selection.update or not _locked(resolution, key))


def _decide(resolution: Resolution, key: Key, unchanged: dict[Key, str]) -> Job | None:
    """What has to be rendered, if the lock's record will not do."""
    requirement = resolution.requirements[key]
    source = requirement.source
    record = _locked(resolution, key)
    fits = record is not None and requirement.same_shape(key, record, resolution.scope.places)
    if record and fits and record.source != source.name:
        resolution.wanted[key] = record._replace(source=source.name)
    if not resolution.may_change(key):
        if not fits:
            resolution.pending.add(key)
        return None
    if not requirement.harnesses and not kind_of(key).is_implied:
        raise none_detected()
    if not record:
        return Job(key, resolution.sources.latest(source).commit if source.remote else "")
    in_place = None if fits else Job(key, record.commit)
    is_held_by_version = is_from_newer_kendex(record) and not source.remote
    if not resolution.selection.update or key in resolution.kept_as_locked or is_held_by_version:
        return in_place
    return _updated(resolution, key, record, in_place, unchanged)


def _updated(
    resolution: Resolution, key: Key, record: Record, in_place: Job | None, unchanged: dict[Key, str]
) -> Job | None:
    """`in_place` is what it takes to have the item as the manifest wants it, at its locked commit."""
    requirement = resolution.requirements[key]
    if requirement.source.via == "manifest":
        return in_place if record.version == __version__ else Job(key, "")
    latest = resolution.sources.latest(requirement.source)
    found, has_changed = comparison.compare(latest, requirement.named(key), record, resolution.lock)
    if not found:
        resolution.gone.add(key)
        return in_place
    is_rendered_as_now = record.version == __version__ or is_from_newer_kendex(record)
    if in_place or has_changed or found.name != record.origin or not is_rendered_as_now:
        return Job(key, latest.commit, found)
    unchanged[key] = latest.commit
    return None


def _keep_bystanders(resolution: Resolution) -> None:
    """Records that nothing wants go, unless the selection is about other items."""
    lock = resolution.lock
    focus = resolution.selection.focus
    unwanted = {key for key in lock.keys() - resolution.requirements.keys() if not kind_of(key).is_implied}
    leaving = unwanted if focus is None else unwanted & (with_needs(focus, lock) | resolution.active)
    leaving = leaving.difference(resolution.selection.blocked)
    resolution.wanted.update({key: lock[key] for key in unwanted - leaving})
    resolution.active |= leaving


def _advance_commits(resolution: Resolution, unchanged: Mapping[Key, str]) -> None:
    """When some of a source's items move, its unchanged ones name the same commit: one fetch serves all."""
    wanted = resolution.wanted
    lock = resolution.lock
    moved_to = {record.commit for key, record in wanted.items() if key not in lock or record.hash != lock[key].hash}
    for key, commit in unchanged.items():
        if commit in moved_to and wanted[key].commit != commit:
            wanted[key] = wanted[key]._replace(commit=commit)


def fill(resolution: Resolution, keys: Iterable[Key]) -> None:
    """Give the outputs of locked items their content, which must be what the lock says."""
    to_render = []
    for key in keys:
        if key in resolution.pending or key not in resolution.requirements:
            error = KendexError(f"{key} is not locked as declared. Run `kendex apply{resolution.scope.flag}`.")
            resolution.failed.setdefault(key, error)
        else:
            to_render.append(Job(key, resolution.wanted[key].commit))
    for key, fresh in jobs.run(resolution, to_render).items():
        resolution.notes.pop(key, None)
        record = resolution.wanted[key]
        if fresh.bare.outputs == record.bare.outputs and fresh.handlers == record.handlers:
            resolution.wanted[key] = record._replace(outputs=fresh.outputs)
        else:
            resolution.failed[key] = jobs.unreproducible(key, record, resolution.scope)
