"""`kendex list`: everything that the harnesses would load in a scope, whether kendex manages it or not."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kendex.harnesses.instructions import Instructions
from kendex.harnesses.loading import places_of
from kendex.harnesses.registry import HARNESSES
from kendex.install.resolve.requirement import Requirement
from kendex.kinds.registry import NAMED_KINDS, kind_named, kind_of
from kendex.managers.unmanaged import Unmanaged, owner_of
from kendex.model import EMPTY, Key, Record, Source, short
from kendex.reports import takeovers
from kendex.reports.other_drift import Judged
from kendex.reports.status import Status, status_of
from kendex.sources import tags
from kendex.sources.store import Sources
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

if TYPE_CHECKING:
    from kendex.managers.replaced import Replaced

KENDEX = "kendex"


class Row(NamedTuple):
    key: Key
    harnesses: dict[str, str]  # each with its state, or with `shared` if it loads what is meant for another
    state: str = "unmanaged"
    source: str = ""
    version: str = ""
    paths: tuple[str, ...] = ()
    reasons: Mapping[str, str] = EMPTY  # for `unsupported`
    needed_by: str = ""
    manager: str = ""  # empty for what was made by hand
    newer: str = ""  # a release beyond its pin or range
    obstacles: Mapping[str, str] = EMPTY  # for `inert`: the cause and the fix


def _version(source: Source, record: Record | None) -> str:
    if not record:
        return ""
    if source.via == "builtin":
        return record.version
    if not record.commit:
        return record.hash[:7]
    return tags.locked(source, record)


def _readers(harnesses: Iterable[str], scope: Scope) -> dict[str, set[str]]:
    """For each place that holds no code, the harnesses that read it."""
    readers = defaultdict(set)
    for name in harnesses:
        for place in places_of(HARNESSES[name], scope):
            if not kind_named(place.kind).holds_code:
                readers[scope.locate(place.path)].add(name)
    return readers


def _row(item: Status, requirement: Requirement, scope: Scope, readers: Mapping[str, set[str]]) -> Row:
    record = item.record or Record()
    paths = tuple(dict.fromkeys(output.path for output in record.outputs))
    sharing: set[str] = set()
    if "installed" in item.harnesses.values() and not kind_of(item.key).holds_code:
        for path in map(scope.locate, paths):
            sharing.update(readers.get(path, ()), readers.get(os.path.dirname(path), ()))
    shared = dict.fromkeys(sorted(sharing.difference(item.harnesses)), "shared")
    return Row(
        key=item.key,
        harnesses={**item.harnesses, **shared},
        state=item.state,
        source=requirement.source.name,
        version=_version(requirement.source, item.record),
        paths=paths,
        reasons=record.unsupported,
        needed_by=requirement.parent.id if requirement.parent else "",
        manager=KENDEX,
        newer=tags.newer(requirement.source, record.commit),
        obstacles={name: f"{found[0].problem}. {found[0].fix}" for name, found in item.obstacles.items()},
    )


def _replaced_row(item: Replaced, state: str) -> Row:
    harnesses = dict.fromkeys(item.harnesses or filter(None, [kind_of(item.key).only_harness]), "installed")
    source = item.source.name if item.source else ""
    return Row(item.key, harnesses, state, source, short(item.commit), item.paths, manager=item.manager)


def _suppressed(workspace: Workspace) -> Iterator[Row]:
    for key in sorted(workspace.manifest.suppressed - workspace.manifest.items.keys()):
        parent = next((other for other, record in workspace.lock.items() if key in record.needs), None)
        source = workspace.lock[parent].source if parent else ""
        yield Row(key, {}, "suppressed", source, needed_by=parent.id if parent else "", manager=KENDEX)


def managed(workspace: Workspace, sources: Sources, in_use: Iterable[str]) -> Iterator[Row]:
    """Only the harnesses `in_use` are looked at for what they share."""
    readers = _readers(in_use, workspace.scope)
    status = status_of(workspace, sources)
    rows = {item.key: _replaced_row(item, state) for item, state in takeovers.states(status)}
    for key, item in status.items.items():
        if item.requirement and key.kind in NAMED_KINDS and key not in rows:
            rows[key] = _row(item, item.requirement, workspace.scope, readers)
    yield from (rows[key] for key in sorted(rows))
    yield from _suppressed(workspace)


def instruction_files(scope: Scope) -> Iterator[Row]:
    """The user's own, such as AGENTS.md."""
    for path, readers in Instructions(scope).readers().items():
        yield Row(Key("instructions", scope.show(path)), dict.fromkeys(readers, "installed"), paths=(path,))


def unmanaged(everything: Iterable[Unmanaged]) -> list[Row]:
    rows: dict[Key, Row] = {}
    for found in everything:
        row = rows.get(found.key) or Row(found.key, {})
        row.harnesses[found.harness] = "installed"
        rows[found.key] = row._replace(paths=tuple(dict.fromkeys((*row.paths, found.output.path))))
    return [rows[key] for key in sorted(rows)]


def not_ours(everything: Iterable[Unmanaged], others: Sequence[Judged], scope: Scope) -> list[Row]:
    """What other managers have installed, and then what was made by hand."""
    rows = {}
    for item, state, _ in others:
        harnesses = {}
        if item.harness:
            harnesses[item.harness] = "installed" if item.is_enabled else "inactive"
        address = item.source.address if item.source else ""
        rows[item] = Row(item.key, harnesses, state, address, item.shown_version, item.paths, manager=item.manager)
    owner = owner_of(list(rows), scope)
    by_hand = []
    for found in everything:
        theirs = owner(found)
        if not theirs:
            by_hand.append(found)
        elif not theirs.harness:
            rows[theirs].harnesses[found.harness] = "installed"
    return sorted(rows.values(), key=lambda row: row.key) + unmanaged(by_hand)
