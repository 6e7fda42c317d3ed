"""Carrying out a list of steps: all of them, or none."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from kendex.errors import ChangedMeanwhile, KendexError, explain
from kendex.formats import preferences
from kendex.install.apply import entries, journal, recovery, reversal, stage, trash
from kendex.install.apply.entries import Edit, SettingsFile
from kendex.install.apply.footprint import Footprint
from kendex.install.apply.journal import Change, Journal
from kendex.install.apply.swap import Role, Swap
from kendex.install.plan import STATE, Step
from kendex.model import MODULES, REGISTRATION, RUNTIME, Digest, Key, Slot, entry_digest
from kendex.runtime.system import locks
from kendex.state import disk, leftovers, projects
from kendex.state.disk import Disk
from kendex.state.scope import Scope, home

_RUN = os.urandom(8).hex()


def record_interpreter() -> None:
    """Hooks prefer this Python to `python3`, which may be a version manager's slow shim."""
    link = home("python")
    real = os.path.realpath(sys.executable)
    if os.path.realpath(link) != real:
        aside = f"{link}.{os.getpid()}"
        os.symlink(real, aside)
        os.replace(aside, link)


def _file_rank(step: Step) -> int:
    """The runtime comes first and leaves last. The table of hooks does the opposite, and links follow their targets."""
    if step.item == RUNTIME:
        return 0
    if step.item == REGISTRATION:
        return 3
    return 2 if step.output.form == "link" else 1


class _Phase:
    """A registered hook's files exist at every instant: they come before its entries, and go after them."""

    WRITE_FILES = 0
    RESTORE_ENTRIES = 1  # Those that go back to their places do so in the order given.
    REMOVE_PLACED_ENTRIES = 2
    WRITE_ENTRIES = 3
    REMOVE_ENTRIES = 4
    REMOVE_FILES = 5
    WRITE_STATE = 6


def _order(step: Step) -> tuple[int] | tuple[int, int] | tuple[int, Slot]:
    if step.item == STATE:
        return (_Phase.WRITE_STATE,)
    if not step.output.key and step.remove:
        return _Phase.REMOVE_FILES, -_file_rank(step)
    if not step.output.key:
        return _Phase.WRITE_FILES, _file_rank(step)
    if step.position is not None:
        return (_Phase.REMOVE_PLACED_ENTRIES if step.remove else _Phase.RESTORE_ENTRIES,)
    phase = _Phase.REMOVE_ENTRIES if step.remove else _Phase.WRITE_ENTRIES
    return phase, step.output.slot


def _without_modules(digest: Digest | None) -> Digest | None:
    if isinstance(digest, dict):
        return {name: value for name, value in digest.items() if name != MODULES}
    return digest


class _Staging:
    """Turns steps into changes that are ready to be made. Nothing outside the stage is touched."""

    def __init__(self, scope: Scope, run_scripts: Collection[Key], private: Collection[Key]) -> None:
        self.footprint = Footprint(scope)
        self._scope = scope
        self._disk = Disk(scope)
        self._local = os.path.realpath(scope.local) + "/"
        self._stage = stage.Stage(scope)
        self._run_scripts = run_scripts
        self._private = private

    def changes(self, steps: Sequence[Step]) -> list[Change]:
        by_file = defaultdict(list)
        for step in steps:
            if step.output.key:
                by_file[self._real_file(step)].append(step)
        edits = {path: iter(self._edits(path, its_steps)) for path, its_steps in by_file.items()}
        return [next(edits[self._real_file(step)]) if step.output.key else self._swap(step) for step in steps]

    def _real_file(self, step: Step) -> str:
        return self._disk.real(step.output.path)

    def _edits(self, path: str, steps: list[Step]) -> list[Edit]:
        outputs = [step.output.bare if step.remove else step.output for step in steps]
        file = SettingsFile(path, outputs, self.footprint)
        file.note_what_the_user_has(outputs, is_linked=os.path.islink(self._scope.locate(outputs[0].path)))
        edits = [self._edit(file, step) for step in steps]
        file.apply(edits)  # An entry that cannot be added fails now.
        if file.original and any(edit.before is not None for edit in edits):
            edits[0] = edits[0]._replace(reversal=reversal.between(file.original, file.text))
        return edits

    def _edit(self, file: SettingsFile, step: Step) -> Edit:
        output = step.output
        before, position = file.find(output)
        ours, theirs = preferences.split(output.key, before, [step.found or ""])
        if before is not None and entry_digest(output.key, ours) != step.found:
            raise ChangedMeanwhile(file.path)
        after = None if step.remove else output.content
        if theirs and after is not None:
            after = after | theirs
        return Edit(
            target=file.path,
            form=output.form,
            key=list(output.key),
            member=output.member,
            before=before,
            after=after,
            position=step.position if before is None else position,
            later=[(other.form, list(other.key), other.member) for other in step.later],
            is_users_work=step.is_users_work or (step.remove and bool(theirs)),
        )

    def _role(self, step: Step, target: str) -> Role:
        if step.item == STATE:
            return "output" if step.output.path == self._scope.receipt else "state"
        is_in_local = step.output.path.startswith("/") and target.startswith(self._local)
        return "local" if is_in_local else "output"

    def _swap(self, step: Step) -> Swap:
        target = self._disk.place(step.output.path)
        slot = self._stage.slot_for(target)
        before = _without_modules(step.found)
        if before is None and os.path.isdir(target):
            before = {}  # It holds nothing but leftovers.
        for folder in step.own_folders:
            self.footprint.note_made(os.path.realpath(self._scope.locate(folder)))
        after = None if step.remove else self._build(step, target, slot)
        role = self._role(step, target)
        return Swap(target, slot, before, after, step.leftovers, role, step.is_users_work, step.is_for_now)

    def _build(self, step: Step, target: str, slot: str) -> Digest | None:
        """Gives the digest of what is now in the slot."""
        output = step.output
        stage.build(output, slot, self._disk, step.item in self._run_scripts)
        self.footprint.note_folders_above(target)
        expected = _without_modules(self._disk.expected(output))
        if isinstance(output.content, stage.Saved):
            restored = disk.inspect(slot, disk.names_in(expected), known=step.leftovers).digest
            if restored != expected:
                raise ChangedMeanwhile(output.content.path)
        elif step.item == STATE:
            return f"{expected}+x" if str(step.found).endswith("+x") else expected  # It keeps its mode.
        if step.item in self._private:
            stage.make_private(slot)
        elif step.found:
            stage.keep_private(target, slot, disk.names_in(step.found))
        return expected


def _stage(
    scope: Scope, steps: Sequence[Step], run_scripts: Collection[Key], private: Collection[Key]
) -> tuple[list[Change], Footprint]:
    try:
        staging = _Staging(scope, run_scripts, private)
        changes = staging.changes(sorted(steps, key=_order))
        staging.footprint.save()
        os.makedirs(scope.folder, exist_ok=True)
    except BaseException as error:
        stage.clear(scope)
        if isinstance(error, OSError):
            raise KendexError(f"cannot stage the changes: {explain(error)}. Nothing was changed.") from None
        raise
    return changes, staging.footprint


def _reversals(undone: str) -> dict[str, reversal.Reversal]:
    """By file, those of the command whose trash entry this is."""
    past = journal.load(home("trash", undone, trash.JOURNAL)) if undone else None
    if not past:
        return {}
    edits = [change for change in past.changes if isinstance(change, Edit)]
    return {edit.target: reversal.Reversal(*edit.reversal) for edit in edits if edit.reversal}


def _make_changes(scope: Scope, record: Journal, footprint: Footprint) -> recovery.PlainSlots:
    plain = {}
    try:
        reversals = _reversals(record.undoes)
        record.save(scope.journal)
        for batch in record.batches():
            if isinstance(batch, Swap):
                replaced = batch.run()
                if replaced and not replaced.leftovers:
                    plain[batch.slot] = replaced.size
                continue
            path = batch[0].target
            if path not in reversals or not entries.restore(path, reversals[path]):
                entries.write(batch, footprint)
        os.rename(scope.journal, recovery.finished_path(scope))
    except BaseException as error:
        if os.path.exists(recovery.finished_path(scope)):
            raise
        with suppress(OSError, KendexError):  # What cannot be taken back now, the next writer will.
            recovery.roll_back(scope, record)
        if isinstance(error, OSError):
            raise KendexError(f"{explain(error)}. Nothing was changed.") from None
        raise
    return plain


def commit(
    scope: Scope,
    steps: Sequence[Step],
    label: str,
    run_scripts: Collection[Key] = (),
    private: Collection[Key] = (),
    undoes: str = "",
) -> list[str]:
    """Carry out all of `steps` or none. Gives the leftovers that went to the trash. The caller is `writing`.

    npm may run the lifecycle scripts of the items in `run_scripts`. The files of those in `private` are the user's
    alone to read.
    """
    changes, footprint = _stage(scope, steps, run_scripts, private)
    record = Journal(scope.folder, label, _RUN, undoes, changes, trash.new_name(scope))
    with locks.exclusive(scope.folder):  # Readers wait for this, so they never see half of it.
        plain = _make_changes(scope, record, footprint)
    with suppress(OSError):
        projects.remember(scope)
    try:
        return recovery.finish(scope, record, plain)
    except OSError:  # The next writer finishes this, and nothing is deleted until then.
        removed = [swap for swap in record.swaps if swap.after is None]
        return [f"{swap.target}/{name}" for swap in removed for name in leftovers.worth_naming(swap.leftovers)]
