"""Wanted x recorded x found -> steps and conflicts. The one comparison that every verb reports."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.kinds.registry import kind_of
from kendex.model import MODULES, Digest, Key, Output, Records, Slot, digest
from kendex.state.disk import Disk, Found
from kendex.state.scope import Scope

STATE = Key("state", "")  # stands for the manifest, the lock and the receipt in a step


class Step(NamedTuple):
    item: Key
    output: Output
    found: Digest | None
    remove: bool = False
    position: int | None = None  # where a new entry goes among its siblings; by default last
    later: tuple[Output, ...] = ()  # our entries in the same file that sort after a new one
    leftovers: tuple[str, ...] = ()  # the user's files in the folder, or keys in the entry
    is_users_work: bool = False  # it replaces something that cannot be fetched again
    own_folders: tuple[str, ...] = ()  # that another manager made, and that go once they are empty
    is_for_now: bool = False  # it removes part of an item that is only disabled
    is_link_as_text: bool = False  # it replaces what git checks out for our link under `core.symlinks=false`

    def place(self, scope: Scope) -> str:
        entry = f" [{'.'.join(self.output.key)}]" if self.output.key else ""
        return scope.show(self.output.path) + entry


class Conflict(NamedTuple):
    item: Key
    output: Output
    found: Digest
    files: tuple[str, ...]  # within a tree: those that we did not write
    unowned: bool  # never ours, as opposed to edited by hand
    remove: bool = False

    @property
    def paths(self) -> list[str]:
        return [f"{self.output.path}/{name}" for name in self.files] or [self.output.path]


class Plan(NamedTuple):
    steps: list[Step]
    conflicts: list[Conflict]


class _Claim(NamedTuple):
    item: Key
    output: Output


def can_fork(conflict: Conflict, lock: Records) -> bool:
    """Whether `kendex fork` can keep this edit."""
    key = conflict.item
    if conflict.output.form == "text" and not conflict.remove and key in lock:
        return kind_of(key).carry_edit is not None
    if conflict.remove or conflict.output.form not in ("tree", "file") or not kind_of(key).can_fork or key not in lock:
        return False
    if kind_of(key).is_folder:
        return True
    # These are one file each, even where they are installed in a folder.
    own = {handler.script for handler in lock[key].handlers} or {"SKILL.md"}
    has_helpers = bool(lock[key].handlers) and not own.issuperset(_files(conflict.output.digest))
    return "" not in own and own.issuperset(conflict.files) and not has_helpers


def _files(digest: Digest | None) -> Mapping[str, str]:
    return digest if isinstance(digest, Mapping) else {}


def differences(found: Digest | None, wanted: Digest) -> list[str]:
    """The files in which two digests of a tree differ."""
    ours = _files(wanted)
    theirs = _files(found)
    return sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))


def _same_content(one: str, other: str) -> bool:
    return one.removesuffix("+x") == other.removesuffix("+x")


def _is_link_as_text(found: Digest, ours: Digest) -> bool:
    """Whether `ours` is a link, and `found` a plain file that holds nothing but its target."""
    if not isinstance(found, str) or not isinstance(ours, str) or not ours.startswith("->"):
        return False
    return _same_content(found, digest(ours.removeprefix("->").encode(errors="replace")))


def edited_files(found: Digest, ours: Sequence[Digest]) -> tuple[str, ...] | None:
    """The files of a folder that are in none of `ours`; empty for a lone file or an entry that is none of them.

    None if replacing `found` loses nothing: all of it is something that we wrote, bar modes and gaps.
    """
    if found in ours:
        return None
    if isinstance(found, str):
        is_ours = any(isinstance(one, str) and _same_content(one, found) for one in ours)
        return None if is_ours or any(_is_link_as_text(found, one) for one in ours) else ()
    trees = [_files(one) for one in ours]
    edited = [
        name
        for name, digest in found.items()
        if name != MODULES and not any(_same_content(tree.get(name, ""), digest) for tree in trees)
    ]
    return tuple(sorted(edited)) or None


def _claims(records: Records, keys: Iterable[Key], disk: Disk) -> Iterator[tuple[Slot, _Claim]]:
    """Each output by where it really is: two paths may lead to one place."""
    for key in keys:
        for output in records[key].outputs:
            if output.form == "text":  # AGENTS.md and CLAUDE.md are often one file.
                yield (disk.real(output.path), output.key, output.member), _Claim(key, output)
            elif output.key:
                yield output.slot, _Claim(key, output)
            elif not disk.is_redundant(output):
                yield (disk.place(output.path).casefold(), (), ""), _Claim(key, output)


def _wanted_claims(wanted: Records, disk: Disk) -> dict[Slot, _Claim]:
    claims: dict[Slot, _Claim] = {}
    for slot, claim in _claims(wanted, wanted, disk):
        first = claims.setdefault(slot, claim)
        is_shared = kind_of(claim.item).shares_entries and claim.output.key and first.output.bare == claim.output.bare
        if first.item != claim.item and not is_shared:
            raise KendexError(
                f"{first.item} and {claim.item} would both be installed as {disk.scope.show(first.output.path)}."
                " Install one under another name with `--as NAME`."
            )
    return claims


class _Comparison:
    def __init__(self, wanted: Records, recorded: Sequence[Records], disk: Disk, discard: Collection[Key]) -> None:
        self._wanted = wanted
        self._recorded = recorded
        self._disk = disk
        self._discard = discard
        self.claims = _wanted_claims(wanted, disk)
        self.history: dict[Slot, list[_Claim]] = defaultdict(list)
        self._present: dict[str, list[Slot]] = {}  # the wanted entries that each file already has
        self._unchanged: set[Key] = set()  # recorded exactly as wanted, which is the usual case
        for records in recorded:
            same = {key for key, record in records.items() if wanted.get(key) is record}
            self._unchanged |= same
            for slot, claim in _claims(records, sorted(records.keys() - same), disk):
                self.history[slot].append(claim)

    def _earlier(self, slot: Slot) -> list[Digest]:
        if slot not in self.history:
            return []
        return [self._disk.expected(claim.output) for claim in self.history[slot]]

    def _inspect(self, claim: _Claim, earlier: Sequence[Digest]) -> Found:
        return self._disk.inspect(claim.output, earlier, kind_of(claim.item).holds_code)

    def wanted_output(self, slot: Slot) -> Step | Conflict | None:
        """What it takes to have a wanted output in place."""
        key, output = claim = self.claims[slot]
        earlier = self._earlier(slot)
        found, leftovers, _ = self._inspect(claim, earlier)
        expected = self._disk.expected(output)
        if found == expected and not self._only_line_endings_moved(claim):
            return None
        if not found:
            return Step(key, output, None, later=self._later_entries(slot), leftovers=leftovers)
        step = Step(key, output, found, leftovers=leftovers)
        if found == expected or self._is_copy_in_place_of_link(claim, found):
            return step
        if _is_link_as_text(found, expected):
            return step._replace(is_link_as_text=True)
        if not earlier and key not in self._unchanged:
            if kind_of(key).overrides:
                return step
            return Conflict(key, output, found, (), unowned=True)
        edited = edited_files(found, [expected, *earlier])
        if edited is None:
            return step
        if key in self._discard:
            return step._replace(is_users_work=True)
        return Conflict(key, output, found, edited, unowned=False)

    def unwanted_output(self, slot: Slot) -> Step | Conflict | None:
        """What it takes to be rid of an output that is only recorded."""
        key, output = claim = self.history[slot][0]
        earlier = self._earlier(slot)
        found, leftovers, _ = self._inspect(claim, earlier)
        if not found:
            return None
        edited = edited_files(found, earlier)
        if edited is not None and key not in self._discard:
            return Conflict(key, output, found, edited, unowned=False, remove=True)
        is_edited = edited is not None
        is_disabled = key in self._wanted and not self._wanted[key].is_installed
        return Step(
            key, output, found, remove=True, leftovers=leftovers, is_users_work=is_edited, is_for_now=is_disabled
        )

    def _later_entries(self, slot: Slot) -> tuple[Output, ...]:
        if not self.claims[slot].output.key:
            return ()
        path = slot[0]
        if path not in self._present:
            siblings = sorted(other for other in self.claims if other[0] == path)
            self._present[path] = [one for one in siblings if self._disk.entry(self.claims[one].output) is not None]
        return tuple(self.claims[other].output for other in self._present[path] if other > slot)

    def _is_copy_in_place_of_link(self, claim: _Claim, found: Digest) -> bool:
        if claim.output.form != "link":
            return False
        outputs = self._wanted[claim.item].outputs
        return any(other.path == claim.output.digest and other.digest == found for other in outputs)

    def _only_line_endings_moved(self, claim: _Claim) -> bool:
        """Digests do not see line endings, so an upstream change of nothing else has to be written anyway."""
        if claim.output.content is None or claim.output.key or not self._recorded:
            return False
        old = self._recorded[0].get(claim.item)
        new = self._wanted[claim.item]
        if old is None or old.hash == new.hash:
            return False
        return [output.digest for output in old.outputs] == [output.digest for output in new.outputs]


def make(
    wanted: Records,
    recorded: Sequence[Records],
    disk: Disk,
    only: Collection[Key] | None = None,
    discard: Collection[Key] = (),
) -> Plan:
    """Plan for the items in `only`, by default all. Hand edits of the items in `discard` give way."""
    comparison = _Comparison(wanted, recorded, disk, discard)
    results = []
    for slot, claim in comparison.claims.items():
        if only is None or claim.item in only:
            results.append(comparison.wanted_output(slot))
    for slot, claims in comparison.history.items():
        if slot not in comparison.claims and (only is None or claims[0].item in only):
            results.append(comparison.unwanted_output(slot))
    steps = [result for result in results if isinstance(result, Step)]
    return Plan(steps, [result for result in results if isinstance(result, Conflict)])
