"""What wanted items bring with them: the hook runtime, and entries that hide a Pi package's global copy."""

import os

from kendex import __version__
from kendex.errors import KendexError
from kendex.harnesses.registration import hook_table
from kendex.install.resolve import render
from kendex.install.resolve.requirement import Requirement
from kendex.install.resolve.resolution import Resolution
from kendex.kinds import global_copy, runtime_parts, subfolder_entries
from kendex.kinds.kind import Options
from kendex.kinds.packages import has_hook_table, is_on_scopes_runtime, packages_in
from kendex.kinds.registry import kind_of
from kendex.model import (
    BUILTIN,
    MANIFEST,
    POLICY_EXTENSION,
    POLICY_HOOK,
    REGISTRATION,
    RUNTIME,
    SUBFOLDER_ENTRIES,
    Key,
    Record,
    Records,
    is_from_newer_kendex,
)
from kendex.state import gitignore
from kendex.state.scope import Scope
from kendex.state.workspace import read_receipt


def hook_runtime(resolution: Resolution) -> dict[Key, Requirement]:
    wanted = resolution.wanted
    lock = resolution.lock
    if resolution.selection.focus is None or any(kind_of(key).is_dispatched for key in resolution.active):
        resolution.active.update((RUNTIME, REGISTRATION))
    elif any(_uses_runtime(records.get(key, Record())) for key in resolution.active for records in (wanted, lock)):
        resolution.active.add(RUNTIME)
    if RUNTIME in resolution.active:
        _match_runtime(resolution)
    wanted.update({key: lock[key] for key in (RUNTIME, REGISTRATION) if key in lock and key not in resolution.active})
    implied = {}
    if any(map(_uses_runtime, wanted.values())):
        implied[RUNTIME] = Requirement(BUILTIN, RUNTIME.name, (), options=Options(runtime_parts=_parts(wanted)))
    hooks = hook_table.of_records(wanted)
    if hooks:
        implied[REGISTRATION] = Requirement(MANIFEST, REGISTRATION.name, (), options=Options(hooks=hooks))
    return implied


def _uses_runtime(record: Record) -> bool:
    """The scope's copy. A hook does, and so does a Pi package that has no copy of its own."""
    return bool(record.handlers) or is_on_scopes_runtime(record)


def _parts(wanted: Records) -> list[str]:
    """Empty, which is all of the runtime, if the lock does not say what one of the hooks imports."""
    users = [record for record in wanted.values() if _uses_runtime(record)]
    if not all(record.imports for record in users):
        return []
    parts = {name for record in users for name in record.imports}
    parts |= runtime_parts.for_handlers([handler for record in users for handler in record.handlers])
    for name in hook_table.harnesses_in(wanted):
        parts |= runtime_parts.for_harness(name)
    return sorted(parts)


def policy_hook(resolution: Resolution) -> dict[Key, Requirement]:
    """A policy does nothing by itself, so it brings the hook that runs it to each of its harnesses."""
    requirements = resolution.requirements
    policies = {key: one for key, one in requirements.items() if kind_of(key).runners and one.enabled}
    if any(kind_of(key).runners or key == POLICY_EXTENSION for key in resolution.active):
        is_named = resolution.selection.focus is None or POLICY_HOOK in resolution.active
        if not is_named and (policies or POLICY_HOOK in resolution.lock):
            resolution.active.add(POLICY_HOOK)
            resolution.kept_as_locked.add(POLICY_HOOK)
    harnesses = {name for requirement in policies.values() for name in requirement.harnesses}
    if "pi" in harnesses and (POLICY_EXTENSION in requirements or POLICY_EXTENSION in read_receipt(Scope())):
        harnesses.remove("pi")
    known = requirements.get(POLICY_HOOK)
    is_refused = POLICY_HOOK in resolution.manifest.suppressed or (known and not known.enabled)
    if is_refused or harnesses <= set(known.harnesses if known else ()):
        return {}
    if resolution.selection.focus is None:
        resolution.active.add(POLICY_HOOK)
    parent = min(policies, key=lambda key: (key not in resolution.active, key))
    needed = Requirement(BUILTIN, POLICY_HOOK.name, tuple(sorted(harnesses)), parent=parent)
    return {POLICY_HOOK: known.widened(needed) if known else needed}


def add_subfolder_entries(resolution: Resolution) -> None:
    """They go to the top of the checkout, but never into a file that is committed there."""
    scope = resolution.scope
    key = SUBFOLDER_ENTRIES
    if REGISTRATION in resolution.active:
        resolution.active.add(key)
    hooks = hook_table.of_records(resolution.wanted)
    paths = subfolder_entries.files_for(hooks) if hooks else set()
    top = scope.checkout if paths else None
    if top is None or any(gitignore.is_tracked(top, path) for path in paths):
        return
    options = Options(hooks=hooks, way_from_top=scope.base.removeprefix(top).lstrip("/"))
    resolution.requirements[key] = Requirement(MANIFEST, key.name, (), options=options)
    resolution.wanted[key] = render.render(resolution, key, None, key)
    if not subfolder_entries.fits(resolution.wanted[key], resolution.wanted.get(REGISTRATION, Record())):
        del resolution.requirements[key], resolution.wanted[key]


def _match_runtime(resolution: Resolution) -> None:
    """A built-in hook or package needs the runtime of its own version, which only a refresh may bring."""
    selection = resolution.selection
    lock = resolution.lock
    if RUNTIME not in lock:
        return
    is_newer = is_from_newer_kendex(lock[RUNTIME])
    if selection.update and selection.focus is None and not is_newer:
        return
    wanted = resolution.wanted
    built_in = [key for key, record in wanted.items() if _uses_runtime(record) and record.source == BUILTIN.name]
    moved = [key for key in built_in if key in lock and wanted[key].hash != lock[key].hash]
    new = [key for key in built_in if key not in lock]
    # The runtime moves with them only if that leaves none behind.
    if not (moved and selection.update) or any(wanted[key].version != __version__ for key in built_in):
        resolution.selection = selection._replace(update=False)
        new = [key for key in built_in if key in moved or not _uses_runtime(lock.get(key, Record()))]
    if new and resolution.sources.latest(BUILTIN).hash_of(RUNTIME) != lock[RUNTIME].hash:
        way_out = "Upgrade kendex" if is_newer else f"First run `kendex refresh{resolution.scope.flag}`"
        for key in new:
            text = f"{key} does not fit the hook runtime of kendex {lock[RUNTIME].version}. {way_out}."
            resolution.failed[key] = KendexError(text)


def _global_packages(project: Scope) -> dict[Key, str]:
    """Where each is, as the project's settings can name it. Those that carry the runtime see to themselves."""
    scope = Scope()
    paths = {}
    receipt = read_receipt(scope)
    for key, folder in packages_in(receipt).items():
        if not has_hook_table(receipt[key]):
            path = scope.show(folder.path)
            paths[key] = path if path.startswith("~") else os.path.relpath(path, f"{project.base}/.pi")
    return paths


def add_global_copies(resolution: Resolution) -> None:
    packages = packages_in(resolution.wanted)
    if resolution.scope.is_global or not packages:
        return
    for package, path in _global_packages(resolution.scope).items():
        if package in packages:
            key = global_copy.of(package)
            resolution.requirements[key] = Requirement(MANIFEST, key.name, ("pi",), options=Options(global_path=path))
            resolution.wanted[key] = render.render(resolution, key, None, key)
