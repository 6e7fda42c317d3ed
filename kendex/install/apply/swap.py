"""A folder, file or link changes places with its slot in the stage. Both are checked at that moment."""

import os
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Literal, NamedTuple

from kendex.errors import ChangedMeanwhile
from kendex.install.plan import edited_files
from kendex.model import MODULES, MODULES_STAMP, Digest
from kendex.replay import reads
from kendex.runtime.system import files
from kendex.state import disk, gitignore, leftovers
from kendex.system import trees
from kendex.system.exchange import exchange, resume

UNRECORDED = "unrecorded"  # in place of a digest that an older journal lacks

# `state` is the manifest or the lock, which keeps its identity. `local` is in the user's own source.
Role = Literal["output", "state", "local"]


class Fate(Enum):
    """What became of a swap that was to be taken back."""

    RESTORED = auto()
    KEPT = auto()  # Someone has worked on it since.
    LOST = auto()  # What it replaced is no longer in the stage.


class Swap(NamedTuple):
    target: str
    slot: str
    before: Digest | None
    after: Digest | None
    leftovers: Sequence[str] = ()  # the user's files in the folder, as the plan found them
    role: Role = "output"
    is_users_work: bool = False  # whether what it replaces holds anything that cannot be fetched again
    is_for_now: bool = False  # whether what it removes is only disabled, so that the leftovers wait in place

    def inspect(self, path: str) -> disk.Found:
        return disk.inspect(path, disk.names_in(self.before, self.after), known=self.leftovers)

    def held_before(self, found: Digest | None) -> bool:
        if self.before == UNRECORDED:
            return found is not None
        return (found or None) == (self.before or None)

    def _is_as_written(self, found: Digest | None) -> bool:
        """Whether replacing `found` loses nothing but what this swap put there."""
        return not found or edited_files(found, [self.after or {}]) is None

    def run(self) -> disk.Found | None:
        """Gives what it has replaced, if that is now in the slot as it was."""
        if self.role == "state" and self.before and self.after:
            self._exchange_text(self.before)
            return None
        if self.after is None and not os.path.lexists(self.target):
            return None
        if not exchange(self.target, self.slot):
            return None
        # Only now can nobody change it any more. What has merely lost files loses nothing further.
        found = self.inspect(self.slot)
        replaced = found.digest
        if replaced and not self.held_before(replaced) and edited_files(replaced, [self.before or {}]) is not None:
            exchange(self.target, self.slot)
            raise ChangedMeanwhile(self.target)
        return found

    def _exchange_text(self, expected: Digest) -> None:
        """Like `exchange`, but the target stays the file that it is."""
        incoming = reads.content(self.slot)
        if expected == self.before:
            trees.copy_file(self.target, f"{self.slot}.old")
            os.rename(f"{self.slot}.old", self.slot)
        if not files.rewrite(self.target, incoming, lambda: disk.digest_at(self.target) == expected):
            raise ChangedMeanwhile(self.target)

    def was_made(self) -> bool:
        """Whether an interrupted command got as far as this swap, as far as the two places show."""
        resume(self.target, self.slot)
        if self.before != UNRECORDED and self.held_before(self.inspect(self.target).digest):
            return False
        return self.after is None or self.inspect(self.slot).digest != self.after

    def _has_lost_the_old(self) -> bool:
        """Whether the slot lacks what was replaced. The slot of a rewritten manifest or lock may hold the new text."""
        saved = self.inspect(self.slot).digest
        if not self.before:
            return False
        is_rewritten = self.role == "state" and bool(self.after)
        return saved is None or (is_rewritten and not self.held_before(saved))

    def take_back(self) -> Fate:
        with suppress(OSError):
            os.unlink(files.aside_of(self.target))
        if not self.was_made():
            self.hand_over_leftovers()
            return Fate.RESTORED
        if not self._is_as_written(self.inspect(self.target).digest):
            self.hand_over_leftovers()
            return Fate.KEPT
        if self._has_lost_the_old():
            return Fate.LOST
        if self.role == "state" and self.before and self.after and os.path.exists(self.target):
            self._exchange_text(self.after)
        else:
            self.withdraw()
        return Fate.RESTORED

    def withdraw(self) -> None:
        """Put back whatever the slot holds, which may be nothing."""
        if os.path.lexists(self.target) or os.path.lexists(self.slot):
            os.makedirs(os.path.dirname(self.slot), exist_ok=True)
            exchange(self.target, self.slot)
            self.hand_over_leftovers(even_alone=True)

    def hand_over_leftovers(self, even_alone: bool = False) -> list[str]:
        """Move the user's files from the folder in the slot to the one in place. Gives those that stay behind.

        With `even_alone`, those that no tool would make again stay in place though no folder has replaced theirs.
        """
        if not os.path.isdir(self.slot) or os.path.islink(self.slot):
            return []
        found = leftovers.worth_naming(self.inspect(self.slot).leftovers)
        if os.path.exists(f"{self.slot}/{MODULES_STAMP}"):
            found = [name for name in found if name != MODULES]  # kendex installed these.
        if os.path.isdir(self.target):
            moving = found
        else:
            moving = leftovers.worth_keeping(found) if even_alone else []
        return [name for name in found if name not in moving or not self._hand_over(name, self.target)]

    def pass_on(self, names: list[str], folder: str) -> list[str]:
        """Move leftovers to the folder that their item has moved to. Gives those that stay behind.

        What git ignored at the old place does not go where git would see it.
        """
        staying = []
        for name in names:
            is_exposed = gitignore.is_ignored(f"{self.target}/{name}") and not gitignore.is_ignored(f"{folder}/{name}")
            if is_exposed or not self._hand_over(name, folder):
                staying.append(name)
        return staying

    def _hand_over(self, name: str, folder: str) -> bool:
        destination = f"{folder}/{name}"
        if os.path.lexists(destination):
            return False
        try:
            os.makedirs(os.path.dirname(destination), exist_ok=True)
            trees.move(f"{self.slot}/{name}", destination)
        except OSError:
            return False
        return True
