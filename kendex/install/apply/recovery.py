"""The two ends of a journal: it is finished and goes to the trash, or it is rolled back."""

import os
from collections.abc import Mapping
from contextlib import suppress
from glob import escape, glob
from typing import NamedTuple

from kendex.install.apply import entries, journal, stage, trash
from kendex.install.apply.footprint import Footprint
from kendex.install.apply.journal import Journal
from kendex.install.apply.swap import Fate, Swap
from kendex.model import EMPTY, Digest
from kendex.runtime.system import locks
from kendex.state import leftovers
from kendex.state.scope import Scope

PlainSlots = Mapping[str, int]  # those that are known to hold no leftovers, each with its size


class Recovery(NamedTuple):
    """What became of a command that was cut short."""

    kept: tuple[str, ...] = ()  # paths that someone has worked on since, and that stay as they are
    is_incomplete: bool = False  # something that it replaced was deleted, so only `apply` can make the scope whole
    trash_folder: str = ""  # holds what the user had written, and could not be put back


def finished_path(scope: Scope) -> str:
    """Where the journal is from the last swap until it is in the trash."""
    return f"{scope.journal}.done"


def _is_skill(digest: Digest | None) -> bool:
    return isinstance(digest, dict) and "SKILL.md" in digest


def _hand_over_leftovers(record: Journal, plain: PlainSlots) -> list[str]:
    """Gives those that stay in the stage. A skill that moves to another folder takes its own along."""
    installed = [swap for swap in record.swaps if swap.role == "output"]  # The source `local` may be committed.
    arrived = {os.path.basename(swap.target): swap.target for swap in installed if _is_skill(swap.after)}
    staying = []
    for swap in record.swaps:
        if swap.before is None or swap.slot in plain:
            continue
        has_left = swap.role == "output" and swap.after is None and _is_skill(swap.before)
        has_moved = has_left and os.path.basename(swap.target) in arrived
        if has_moved:
            behind = swap.pass_on(swap.hand_over_leftovers(), arrived[os.path.basename(swap.target)])
        else:
            behind = swap.hand_over_leftovers(even_alone=swap.is_for_now or bool(record.undoes))
        staying += [f"{swap.target}/{name}" for name in behind]
    return staying


def finish(scope: Scope, record: Journal, plain: PlainSlots = EMPTY, is_last_try: bool = False) -> list[str]:
    """Tidy up after the last swap. Gives the leftovers that went to the trash."""
    trashed = _hand_over_leftovers(record, plain)
    _prune(scope, [change.target for change in record.changes if change.after is None])
    is_users = bool(leftovers.worth_keeping(trashed)) or any(change.is_users_work for change in record.changes)
    slots = [swap.slot for swap in record.swaps if swap.before is not None]
    trash.add(record.entry or trash.new_name(scope), slots, record, is_users, is_last_try, plain)
    stage.clear(scope)
    os.unlink(finished_path(scope))
    trash.bound()
    return trashed


def _prune(scope: Scope, removed: list[str]) -> None:
    if not removed or not os.path.isdir(scope.state):
        return
    footprint = Footprint(scope)
    one_per_folder = {os.path.dirname(path): path for path in removed}.values()
    for path in one_per_folder:
        footprint.prune_above(path)
    footprint.save()


def roll_back(scope: Scope, record: Journal) -> Recovery:
    footprint = Footprint(scope)
    fates: list[tuple[Swap, Fate]] = []
    for batch in reversed(record.batches()):
        if isinstance(batch, Swap):
            fates.append((batch, _take_back(batch)))
        else:
            entries.take_back(batch, footprint)
    _prune(scope, [change.target for change in record.changes if change.before is None])
    kept = [swap for swap, fate in fates if fate is Fate.KEPT]
    displaced = [swap for swap in kept if swap.is_users_work and os.path.lexists(swap.slot)]
    folder = ""
    if displaced:
        slots = [swap.slot for swap in displaced]
        rest = record._replace(changes=list(displaced), undoes="")
        folder = trash.add(trash.new_name(scope), slots, rest, holds_users_work=True, is_last_try=True)
    with suppress(FileNotFoundError):
        os.unlink(scope.journal)
    stage.clear(scope)
    is_incomplete = any(fate is Fate.LOST for _, fate in fates)
    return Recovery(tuple(swap.target for swap in kept if swap.target != scope.receipt), is_incomplete, folder)


def _take_back(swap: Swap) -> Fate:
    fate = swap.take_back()
    if fate is Fate.LOST and swap.role == "output":
        swap.withdraw()  # The lock does not know the new version, which would pass for a hand edit.
    return fate


def _can_only_go_forward(record: Journal) -> bool:
    """The manifest and the lock are swapped last. If one was, and its old text is gone, the command stands."""
    states = [swap for swap in record.swaps if swap.role == "state" and swap.before]
    return any(not os.path.lexists(swap.slot) and swap.inspect(swap.target).digest == swap.after for swap in states)


def _clear_unknown_stage(scope: Scope, is_users: bool) -> str:
    """Without its journal, nobody knows what a stage holds, so it is not simply deleted."""
    slots = stage.slots(scope)
    folder = trash.add(trash.new_name(scope), slots, None, is_users, is_last_try=True) if slots else ""
    stage.clear(scope)
    return folder


def recover(scope: Scope) -> Recovery | None:
    """Deal with whatever an earlier command has left. None unless that command was cut short."""
    record = journal.load(scope.journal)
    if record:
        with locks.exclusive(scope.folder):
            if not _can_only_go_forward(record):
                return roll_back(scope, record)
            _clear_unknown_stage(scope, is_users=True)
            os.unlink(scope.journal)
            return Recovery(is_incomplete=True)
    record = journal.load(finished_path(scope))
    if record:
        finish(scope, record, is_last_try=True)
        return None
    damaged = [path for path in (scope.journal, finished_path(scope)) if os.path.exists(path)]
    folder = _clear_unknown_stage(scope, is_users=bool(damaged))
    for path in (*damaged, *glob(f"{escape(scope.journal)}.*.new")):
        os.unlink(path)
    return Recovery(is_incomplete=True, trash_folder=folder) if scope.journal in damaged else None
