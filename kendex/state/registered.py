"""What the installed table of hooks shows to be ours, in a checkout that has lost its receipt, or never had one.

Without this, a hook that has left the lock would go on running, and nothing would know of it.
"""

import json
from collections.abc import Iterable

from kendex.errors import KendexError
from kendex.harnesses.registration import hook_table
from kendex.harnesses.registration.hook_table import NamedHandlers
from kendex.kinds.kind import Options, Target
from kendex.kinds.registry import kind_of
from kendex.model import REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Item, Key, Output, Record, Records, checked_name
from kendex.replay import reads
from kendex.runtime import table
from kendex.state import lock
from kendex.state.disk import Disk
from kendex.state.scope import Scope


def _table(scope: Scope) -> NamedHandlers:
    try:
        rows = json.loads(reads.text(scope.locate(f"{scope.places.kendex}/{table.NAME}")) or "")["hooks"]
        return [(checked_name(row.pop("name"), "a hook"), lock.handler_of(row)) for row in rows]
    except (AttributeError, KendexError, KeyError, RecursionError, TypeError, ValueError):
        return []


def _as_found(paths: Iterable[str], disk: Disk) -> Record:
    folder = f"{disk.scope.places.kendex}/"
    outputs = [Output("file" if path.startswith(".") else "tree", folder + path, {}) for path in paths]
    found = [(output, disk.found(output)) for output in outputs]
    return Record(outputs=tuple(output._replace(digest=digest) for output, digest in found if digest))


def records(scope: Scope, locked: Records) -> Records:
    hooks = _table(scope)
    if not hooks or hook_table.dump(hooks) == hook_table.dump(hook_table.of_records(locked)):
        return {}
    disk = Disk(scope)
    found = {}
    shared = [REGISTRATION] if scope.is_global else [REGISTRATION, SUBFOLDER_ENTRIES]
    for key in shared:
        target = Target(key, (), scope.places, options=Options(hooks=hooks))
        found[key] = Record(outputs=kind_of(key).render(Item(key), {}, target).outputs)
    still_locked = {key.slug for key, record in locked.items() if record.handlers}
    for name in {name for name, _ in hooks if "/" not in name} - still_locked:
        found[Key("hook", name)] = _as_found([f"hooks/{name}"], disk)
    if RUNTIME not in locked:
        found[RUNTIME] = _as_found(["runtime", ".gitignore", ".gitattributes"], disk)
    return found
