"""The steps that take a finished command back, read from its journal in the trash."""

import os
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.formats import preferences
from kendex.install.apply import entries, journal, recovery, trash
from kendex.install.apply.entries import Edit
from kendex.install.apply.journal import Journal
from kendex.install.apply.stage import Saved
from kendex.install.apply.swap import Swap
from kendex.install.plan import STATE, Step, edited_files
from kendex.model import Key, Output, entry_digest
from kendex.replay import reads
from kendex.state.scope import Scope, home

_UNDO = Key("undo", "")


class PastCommand(NamedTuple):
    scope: Scope
    folder: str  # its entry in the trash
    journal: Journal


def _undoable(scope: Scope, folder: str, record: Journal) -> PastCommand | None:
    # The copies in which the user settles a merge are theirs to change, and no part of the install.
    scratch = os.path.realpath(scope.merges) + "/"
    changes = [change for change in record.changes if not change.target.startswith(scratch)]
    if not changes or record.undoes:
        return None
    return PastCommand(scope, folder, record._replace(changes=changes))


def last(scope: Scope) -> PastCommand | None:
    """The scope's latest command that has not been undone, and is no undo itself."""
    undone = set()
    unfinished = journal.load(recovery.finished_path(scope))
    if unfinished:  # Only a dry run meets one.
        past = _undoable(scope, home("trash", f".{unfinished.entry}"), unfinished)
        if past:
            return past
        undone.add(unfinished.undoes)
    for entry in reversed(trash.entries(scope)):
        if not entry.is_command or entry.is_undone or os.path.basename(entry.folder) in undone:
            continue
        record = journal.load(f"{entry.folder}/{trash.JOURNAL}")
        if record is None:
            raise KendexError(
                f"cannot undo: the record of the last command is damaged. Take what you need from {entry.folder},"
                " and delete it to go further back."
            )
        past = _undoable(scope, entry.folder, record)
        if past:
            return past
        undone.add(record.undoes)  # The first release did not mark an entry as undone.
    return None


def _reverse_swap(swap: Swap, folder: str) -> Step | None:
    """None if it would destroy a later change."""
    saved = trash.saved_copy(swap.slot, folder)
    if not os.path.lexists(saved) and os.path.basename(folder).startswith("."):
        saved = swap.slot
    before = None if swap.before is None else swap.inspect(saved).digest
    if swap.before and not swap.held_before(before):
        raise KendexError(f"cannot undo: {saved} is damaged, or no longer in the trash. Nothing was changed.")
    found, leftovers, _ = swap.inspect(swap.target)
    if found and edited_files(found, [digest for digest in (swap.after, before) if digest]) is not None:
        return None
    item = STATE if swap.role == "state" else _UNDO
    known = tuple({*leftovers, *swap.leftovers})
    if not before:
        return Step(item, Output("file", swap.target, ""), found or None, remove=True, leftovers=known)
    return Step(item, Output("file", swap.target, before, content=Saved(saved)), found or None, leftovers=known)


def _reverse_edit(edit: Edit) -> Step | None:
    """None if it would destroy a later change."""
    key = tuple(edit.key)
    found = entries.find(reads.text(edit.target) or "", edit.entry(None), edit.target)[0]
    expected = [entry_digest(key, value) for value in (edit.after, edit.before)]
    ours, theirs = preferences.split(key, found, expected)
    if ours not in (edit.after, edit.before, None) or (theirs and edit.before is None):
        return None
    digest = None if found is None else entry_digest(key, ours)
    return Step(_UNDO, edit.entry(edit.before), digest, remove=edit.before is None, position=edit.position)


def steps(past: PastCommand) -> list[Step]:
    """Refuses if anything that the command wrote has been changed since, or what it replaced is damaged."""
    found = []
    changed_since = []
    for change in reversed(past.journal.changes):
        step = _reverse_swap(change, past.folder) if isinstance(change, Swap) else _reverse_edit(change)
        if step:
            found.append(step)
        else:
            changed_since.append(past.scope.show(change.target))
    if changed_since:
        listed = "".join(f"\n  {path}" for path in dict.fromkeys(changed_since))
        label = past.journal.label
        raise KendexError(f"undoing `{label}` would destroy later changes to:{listed}\nNothing was changed.")
    return found
