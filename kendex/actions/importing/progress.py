"""Which of the chosen items an import is still to take, and why it leaves the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kendex.actions.importing.taking import Candidate, Stays, Taking
from kendex.errors import KendexError
from kendex.model import Key


class Left(NamedTuple):
    candidate: Candidate
    reason: KendexError  # a `Stays` is no failure


class Progress:
    """Which of the chosen candidates are still to be taken, and how."""

    def __init__(self, in_reserve: Iterable[Candidate], may_change: bool) -> None:
        self.may_change = may_change  # whether the user takes items even if a harness is then told something else
        self.in_reserve = {candidate.key: candidate for candidate in in_reserve}  # for a chosen item that needs one
        self.ready: dict[Candidate, list[Taking]] = {}
        self.left: list[Left] = []
        self._bringing: dict[Key, list[Candidate]] = defaultdict(list)

    def add(self, candidate: Candidate, takings: list[Taking]) -> None:
        self.ready[candidate] = takings
        for taking in takings:
            self._bringing[taking.key].append(candidate)

    def takings_of(self, key: Key) -> list[Taking]:
        takings = [taking for candidate in self._bringing[key] for taking in self.ready.get(candidate, ())]
        return [taking for taking in takings if taking.key == key]

    @property
    def takings(self) -> list[Taking]:
        return [taking for takings in self.ready.values() for taking in takings]

    def leave(self, candidate: Candidate, reason: KendexError) -> None:
        self.ready.pop(candidate, None)
        self.left.append(Left(candidate, reason))

    def leave_items(self, reasons: Mapping[Key, KendexError]) -> None:
        """The rest of a package stays with any part of it that does."""
        for candidate, takings in list(self.ready.items()):
            stuck = [taking.key for taking in takings if taking.key in reasons]
            if stuck:
                self.leave(candidate, reasons[stuck[0]])
        staying: dict[str, Key] = {}  # for each package, the first of its items that was left
        for candidate, _ in self.left:
            if candidate.package:
                staying.setdefault(candidate.package, candidate.key)
        for candidate in [one for one in self.ready if one.package in staying]:
            self.leave(candidate, Stays(f"it is recorded together with {staying[candidate.package]}"))
