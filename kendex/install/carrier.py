"""Some harnesses load a project's hooks only at its root. A global registration then carries them."""

import os

from kendex.harnesses.record import Harness
from kendex.harnesses.registration import hook_table
from kendex.kinds.packages import has_hook_table, packages_in
from kendex.model import RUNTIME, Record, Records
from kendex.state.scope import Scope
from kendex.state.workspace import read_receipt

DRIFT_HOOK = "session-drift-check"


def registered_in(records: Records) -> set[str]:
    """The harnesses that load the hook runtime for these: for a hook, or for a package that runs on it."""
    packages = [record for record in records.values() if has_hook_table(record)]
    return hook_table.harnesses_in(records).union(*(record.harnesses for record in packages))


def _carries(harness: Harness, scope: Scope) -> bool:
    """The first release's runtime looked for no project, and has no such part."""
    receipt = read_receipt(scope)
    packages = packages_in(receipt).values()
    folders = filter(None, (receipt.get(RUNTIME, Record()).folder, *packages))
    can_look = any(name.endswith(("outer.py", "outer.ts")) for folder in folders for name in folder.digest)
    return can_look and harness.name in registered_in(receipt)


def is_installed(harness: Harness) -> bool:
    return _carries(harness, Scope())


def is_loaded_here(harness: Harness) -> bool:
    """Whether this folder is an inner project whose registration loads all the hooks around it."""
    return bool(harness.hooks and harness.hooks.inner_project_carries) and _carries(harness, Scope(os.getcwd()))


def command(harness: Harness) -> str:
    return f"kendex add -g --hook {DRIFT_HOOK} --harness {harness.name}"
