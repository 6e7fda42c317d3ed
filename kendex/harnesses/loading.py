"""Every place that a harness loads things from, whoever put them there."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kendex.harnesses.places import PROJECT_FOLDER, SKILL, Loads, Location, Places, own
from kendex.harnesses.record import Harness
from kendex.harnesses.settings import ScopeView


class Place(NamedTuple):
    """`Loads`, in one scope. A folder may go by two names (`$claude/skills`, `$home/.claude/skills`)."""

    kind: str
    path: str  # as outputs name it
    suffix: str
    key: tuple[str, ...]


def _from_pattern(kind: str, pattern: str) -> Loads:
    folder, _, suffix = pattern.partition("/{}")
    return Loads(kind, own(folder), suffix)


def _installed_into(harness: Harness, places: Places) -> Iterator[Loads]:
    if harness.shares_skills(places):
        yield Loads("skill", Location(places.shared_skills, places.shared_skills), SKILL)
    if harness.skills:
        yield Loads("skill", own("skills"), SKILL)
    if harness.agents:
        yield _from_pattern("agent", harness.agents.pattern)
    if harness.commands and not harness.commands.are_skills:
        yield _from_pattern("command", harness.commands.pattern)
    if harness.rules and harness.rules.folder:
        yield Loads("rule", harness.rules.folder.location, harness.rules.folder.suffix)
    if harness.servers:
        yield Loads("mcp-server", harness.servers.file, key=(harness.servers.key,))
        yield Loads("mcp-server", Location(harness.servers.fallback), key=(harness.servers.key,))
    if harness.entries and harness.entries.form != "file":
        yield Loads("hook", own(harness.entries.file), key=("hooks",))


def places_of(harness: Harness, scope: ScopeView) -> list[Place]:
    found = []
    for loads in (*_installed_into(harness, scope.places), *harness.also_loads):
        path = harness.path(loads.location, scope.places)
        key = tuple(scope.base if part == PROJECT_FOLDER else part for part in loads.key)
        if path:
            found.append(Place(loads.kind, path, loads.suffix, key))
    return found


def places_for(kind: str, harnesses: Iterable[Harness], scope: ScopeView) -> list[Place]:
    """Those from which any of these loads items of one kind."""
    return [place for harness in harnesses for place in places_of(harness, scope) if place.kind == kind]
