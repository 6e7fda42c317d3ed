"""Whether a source has changed an item."""

from __future__ import annotations

from typing import NamedTuple

from kendex.kinds.registry import kind_of
from kendex.model import EMPTY_LOCK, Key, Record, Records
from kendex.sources.catalog.listing import Listing
from kendex.state import baseline, forks


class Comparison(NamedTuple):
    found: Key | None  # its full name in the source now; None if it is gone
    has_changed: bool = False


def _members_changed(record: Record, found: Key, latest: Listing, lock: Records) -> bool:
    if found not in latest.members or record.remote:
        return False
    elsewhere = baseline.parse(record.baseline, found).elsewhere  # These are part of its hash.
    offered = {latest.find(member) for member in latest.members[found] if member not in elsewhere} - {None}
    own = [need for need in record.needs if need not in elsewhere and not kind_of(need).is_whole_plugin]
    locked = {latest.find(need, lock[need].origin if need in lock else "") or need for need in own}
    return offered != locked


def compare(latest: Listing, named: Key, record: Record, lock: Records = EMPTY_LOCK) -> Comparison:
    """Hold what was taken as `named` against what is offered now. A bundle changes as its members come and go, too."""
    found = latest.find(named, record.origin)
    if found is None:
        return Comparison(None)
    return Comparison(found, latest.hash_of(found) != record.hash or _members_changed(record, found, latest, lock))


def forked_content(key: Key) -> Key:
    """What holds the files of a forked item. For a plugin, that is its whole tree."""
    return Key(kind_of(key).files_kind or key.kind, key.name)


def compare_fork(latest: Listing, key: Key, fork: forks.Fork) -> Comparison:
    """A fork that has no hash of where it began has nothing to differ from."""
    comparison = compare(latest, forked_content(Key(key.kind, fork.origin)), Record(hash=fork.hash))
    return comparison if fork.hash else comparison._replace(has_changed=False)
