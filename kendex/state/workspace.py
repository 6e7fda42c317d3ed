"""A scope's stored state, read once: the manifest, the lock and the receipt."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.model import EMPTY_LOCK, Key, Records
from kendex.replay import reads
from kendex.runtime import table
from kendex.runtime.system import locks
from kendex.state import approvals, lock, manifest, registered
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope

WRITER_WAIT = 10


class Takeover(NamedTuple):
    """What another manager has installed of the manifest's items, and kendex is to replace."""

    manager: str
    title: str  # what messages call it
    path: str  # of its lock, which goes once everything in it has been replaced
    text: str
    records: Records
    folders: tuple[str, ...] = ()  # that hold nothing but its files


class Workspace(NamedTuple):
    scope: Scope
    manifest: Manifest
    lock: Records
    lock_text: str
    receipt: Records
    receipt_text: str
    salvaged: Sequence[Records] = ()  # each side of a lock that is being rebuilt
    takeovers: Sequence[Takeover] = ()
    registered: Records = EMPTY_LOCK  # without a receipt, what the installed table of hooks shows to be ours
    lock_error: str = ""  # if the lock cannot be read, and the receipt stands in for it

    @property
    def is_empty(self) -> bool:
        return not (self.manifest.items or self.manifest.constraints or self.lock or self.receipt)

    @property
    def recorded(self) -> list[Records]:
        """Everything that says an output is ours, the most reliable first."""
        others = [takeover.records for takeover in self.takeovers]
        own = [self.receipt] if self.lock is self.receipt else [self.receipt, self.lock]
        return [*own, *self.salvaged, self.registered, *others]

    @property
    def taken_over(self) -> Records:
        return {key: record for takeover in self.takeovers for key, record in takeover.records.items()}

    def has_approved(self, key: Key, content: str) -> bool:
        """Whether the user has agreed to exactly this content of an item that the scope defines itself."""
        if self.scope.is_global or approvals.has(approvals.own_code(self.scope, content)):
            return True
        # The first release approved a project as a whole. That holds for what it has installed here.
        return approvals.has(self.scope.folder) and key in self.receipt and self.receipt[key].hash == content

    def require_manifest(self) -> None:
        """For CI, which must not pass by running in the wrong folder."""
        if not self.manifest.text and not self.lock_text:
            raise KendexError(f"there is no {self.manifest.path}")


def _refuse_links_out(scope: Scope) -> None:
    for path in (manifest.path_of(scope), scope.lock, scope.receipt):
        if os.path.islink(path) and (path == scope.receipt or not scope.holds(path)):
            raise KendexError(f"{path} is a link that leads outside the project. Replace it with the file.")


def read_receipt(scope: Scope, text: str | None = None) -> Records:
    """Empty if it cannot be read. Less is then known to be ours, which is the safe side."""
    try:
        return lock.parse(text or reads.text(scope.receipt) or "", scope.receipt, scope)
    except KendexError:
        return {}


def load(scope: Scope, rebuild_lock: bool = False) -> Workspace:
    if not scope.is_global:
        _refuse_links_out(scope)
    declared = manifest.load(scope)
    lock_text = reads.text(scope.lock) or ""
    receipt_text = reads.text(scope.receipt) or ""
    salvaged = lock.salvage(lock_text, scope) if rebuild_lock else []
    if salvaged:
        ours, theirs = salvaged
        locked = theirs | ours
    else:
        locked = lock.parse(lock_text, scope.lock, scope)
    receipt = locked if receipt_text == lock_text else read_receipt(scope, receipt_text)
    found = Workspace(scope, declared, locked, lock_text, receipt, receipt_text, salvaged)
    if receipt or not reads.exists(scope.locate(f"{scope.places.kendex}/{table.NAME}")):
        return found
    return found._replace(registered=registered.records(scope, locked))


def load_despite_lock(scope: Scope) -> Workspace:
    """For a verb that shows what is installed, which a lock that cannot be read does not change."""
    try:
        return load(scope)
    except KendexError as error:
        receipt = read_receipt(scope)
        if not receipt or not str(error).startswith(scope.lock):
            raise
        return Workspace(scope, manifest.load(scope), receipt, "", receipt, "", lock_error=str(error))


def require_settled(scope: Scope) -> None:
    """For a verb that only reads."""
    if reads.exists(scope.journal):
        raise KendexError(f"a kendex command was cut short. Run `kendex apply{scope.flag}` to take it back.")


@contextmanager
def reading(scope: Scope) -> Iterator[None]:
    """Keep a writer from swapping files meanwhile. Writers hold this lock only for that, never for a fetch."""
    if not reads.exists(scope.folder):
        yield
        return
    try:
        held = locks.shared(scope.folder, WRITER_WAIT)
    except TimeoutError:
        raise KendexError(f"another kendex is still writing the {scope.name} scope") from None
    with held:
        yield
