"""What commands replaced or removed: one entry per command, with its journal. An entry is whole or absent."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from glob import glob
from typing import NamedTuple

from kendex.install.apply import journal, stage
from kendex.install.apply.journal import Journal
from kendex.model import EMPTY
from kendex.runtime.system.files import write_atomically
from kendex.state.scope import Scope, home
from kendex.system import trees

JOURNAL = "journal.json"
MAX_ENTRIES = 100
MAX_BYTES = 512 << 20
MAX_AGE = 30 * 86400

_ABOUT = "about.json"
_UNDONE = "undone"
# Entries are named by a count, so that their order does not depend on the clock. The first release named them by
# date; those sort before this letter.
_COUNTED = "n"


class Entry(NamedTuple):
    folder: str
    size: int = 0
    holds_users_work: bool = False
    is_command: bool = True  # as opposed to an undo, or what a recovery has cleared away

    @property
    def scope_id(self) -> str:
        return self.folder.rpartition("-")[2]

    @property
    def is_undone(self) -> bool:
        return os.path.exists(f"{self.folder}/{_UNDONE}")


def _names() -> list[str]:
    return sorted(glob("*", root_dir=home("trash")))


def new_name(scope: Scope) -> str:
    counts = [name[1:].partition("-")[0] for name in _names() if name.startswith(_COUNTED)]
    last = max((int(count) for count in counts if count.isdecimal()), default=0)
    return f"{_COUNTED}{last + 1:09}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{scope.id}"


def _read(name: str) -> Entry:
    folder = home("trash", name)
    with suppress(OSError, TypeError, ValueError), open(f"{folder}/{_ABOUT}", encoding="utf-8") as file:
        return Entry(folder, **json.load(file))
    # The first release did not note what an entry holds, so it may be anything.
    is_command = name.startswith(_COUNTED) or os.path.exists(f"{folder}/{JOURNAL}")
    return Entry(folder, holds_users_work=not _is_old(folder), is_command=is_command)


def entries(scope: Scope | None = None) -> list[Entry]:
    """Oldest first."""
    return [_read(name) for name in _names() if scope is None or name.endswith(scope.id)]


def _shelved(slot: str, name: str) -> str:
    folder, slot_name = os.path.split(slot)
    return f"{stage.shelf_beside(folder)}/{name}/{slot_name}"


def saved_copy(slot: str, folder: str) -> str:
    """Where the entry at `folder` keeps what was in this slot."""
    shelved = _shelved(slot, os.path.basename(folder))
    return shelved if os.path.lexists(shelved) else f"{folder}/{os.path.basename(slot)}"


def _take(slot: str, partial: str, name: str, may_shelve: bool) -> None:
    destination = f"{partial}/{os.path.basename(slot)}"
    if os.path.lexists(destination):
        return  # An earlier attempt has copied it.
    try:
        trees.move(slot, destination)
    except OSError as error:
        if not may_shelve and not isinstance(error, PermissionError):
            raise
        shelved = _shelved(slot, name)
        os.makedirs(os.path.dirname(shelved), exist_ok=True)
        os.rename(slot, shelved)


def add(
    name: str,
    slots: Iterable[str],
    record: Journal | None,
    holds_users_work: bool,
    is_last_try: bool = False,
    sizes: Mapping[str, int] = EMPTY,
) -> str:
    """Make an entry of these slots, and give its folder. Repeating this after a failure goes on where it stopped.

    What cannot be read, or on the last try does not fit, stays on its own file system, and belongs to the entry there.
    The slots in `sizes` need not be measured.
    """
    folder = home("trash", name)
    partial = home("trash", f".{name}")
    if os.path.isdir(folder):
        return folder
    os.makedirs(home("trash"), mode=0o700, exist_ok=True)
    os.makedirs(partial, exist_ok=True)
    for slot in slots:
        if os.path.lexists(slot):
            _take(slot, partial, name, is_last_try)
    if record:
        record.save(f"{partial}/{JOURNAL}")
    known = {os.path.basename(slot): size for slot, size in sizes.items()}
    size = sum(known[one] if one in known else trees.size(f"{partial}/{one}") for one in os.listdir(partial))
    is_command = record is not None and not record.undoes
    about = {"size": size, "holds_users_work": holds_users_work, "is_command": is_command}
    write_atomically(f"{partial}/{_ABOUT}", json.dumps(about).encode())
    if record and record.undoes:
        _mark_undone(record.undoes)
    os.rename(partial, folder)
    return folder


def _mark_undone(name: str) -> None:
    with suppress(FileNotFoundError), open(home("trash", name, _UNDONE), "w"):
        pass


def delete(entry: Entry) -> None:
    name = os.path.basename(entry.folder)
    record = journal.load(f"{entry.folder}/{JOURNAL}")
    swaps = record.swaps if record else []
    for shelved in {os.path.dirname(_shelved(swap.slot, name)) for swap in swaps}:
        trees.delete(shelved)
    doomed = home("trash", f".deleting-{name}")
    with suppress(FileNotFoundError):  # Another kendex may have been quicker.
        os.rename(entry.folder, doomed)
    for leftover in glob(".deleting-*", root_dir=home("trash")):
        trees.delete(home("trash", leftover))


def _is_old(folder: str) -> bool:
    try:
        return os.stat(folder).st_mtime < time.time() - MAX_AGE
    except FileNotFoundError:
        return False


def _protected(of_one_scope: list[Entry]) -> set[Entry]:
    """The user's own work; the scope's latest command; and recent commands that `undo` passes on its way to either."""
    pending = [entry for entry in of_one_scope if not entry.is_undone]
    own = [entry for entry in pending if entry.holds_users_work]
    commands = [entry for entry in pending if entry.is_command][-MAX_ENTRIES:]
    for place, entry in enumerate(commands):
        if entry.holds_users_work and not _is_old(entry.folder):
            return {*own, *commands[place:]}
    return {*own, *commands[-1:]}


def bound() -> None:
    """Delete the oldest entries that are past a limit and hold only what can be fetched again."""
    everything = entries()
    by_scope = defaultdict(list)
    for entry in everything:
        by_scope[entry.scope_id].append(entry)
    protected = {entry for of_one_scope in by_scope.values() for entry in _protected(of_one_scope)}
    total = 0
    for count, entry in enumerate(reversed(everything), 1):
        total += entry.size
        if entry not in protected and (count > MAX_ENTRIES or total > MAX_BYTES or _is_old(entry.folder)):
            delete(entry)
