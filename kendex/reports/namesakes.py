"""Skills that a harness finds twice: it loads both, or one hides the other."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from kendex.harnesses.loading import places_for
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.managers.installed import Installed, skill_folders
from kendex.replay import reads
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


class Copy(NamedTuple):
    name: str
    scope: Scope
    path: str
    owner: Installed | None
    is_ours: bool = False
    is_in_plugin: bool = False

    @property
    def place(self) -> str:
        return str(self.owner.key) if self.owner and self.is_in_plugin else self.scope.show(self.path)

    @property
    def text(self) -> bytes:
        path = f"{self.path}/SKILL.md"
        return reads.content(path) if os.path.isfile(path) else b""


class Clash(NamedTuple):
    spare: Copy  # the one to take away
    other: Copy
    words: str


def _roots(harness: Harness, scope: Scope) -> list[str]:
    return list(dict.fromkeys(scope.locate(place.path) for place in places_for("skill", [harness], scope)))


def _copies(
    harness: Harness, scope: Scope, items: Sequence[Installed], ours: set[str], names: set[str]
) -> Iterator[Copy]:
    """Of the skills that have one of these `names`."""
    owners = {path: item for item in items for path in item.paths}
    for root in _roots(harness, scope):
        for name in sorted(names.intersection(reads.names(root))):
            path = f"{root}/{name}"
            if reads.stat(f"{path}/SKILL.md"):
                yield Copy(name, scope, path, owners.get(path), path in ours)
    for item in items:
        if item.harness == harness.name and item.is_enabled:
            for name, paths in skill_folders([f"{item.paths[0]}/skills"]).items():
                if name in names:
                    yield Copy(name, scope, paths[0], item, is_in_plugin=True)


def _how_hard_to_remove(copy: Copy) -> tuple[bool, ...]:
    """A sort key: the copy that is easiest to take away comes first."""
    is_fixed = copy.is_ours or copy.is_in_plugin
    comes_back = bool(copy.owner and not copy.owner.remove)  # Its manager cannot remove it, and would write it again.
    return is_fixed, comes_back, copy.scope.is_global


def _clash(harness: Harness, one: Copy, another: Copy) -> Clash | None:
    """A plugin's skill goes by a longer name, so it is a double only if it is the same text."""
    spare, other = sorted((one, another), key=_how_hard_to_remove)
    if spare.is_ours or spare.is_in_plugin or os.path.realpath(one.path) == os.path.realpath(another.path):
        return None
    if spare.owner and spare.owner is other.owner:
        return None  # Its manager makes both.
    places = f"{spare.place} and {other.place}"
    is_same = spare.text == other.text
    loads_both = harness.skills and harness.skills.loads_namesakes
    if (other.is_in_plugin and is_same) or (loads_both and not other.is_in_plugin):
        return Clash(spare, other, f"loads twice in {harness.title}: from {places}")
    if not other.is_in_plugin and not is_same:
        return Clash(spare, other, f"differs between {places}, and {harness.title} loads only one")
    return None


def clashes(scopes: Sequence[tuple[Workspace, Sequence[Installed]]], ours: set[str]) -> list[Clash]:
    """One for each name, in the harnesses that are in use. `ours` are the paths that kendex has written."""
    found: dict[str, Clash] = {}
    in_use: set[str] = set()
    for workspace, _ in scopes:
        in_use.update(workspace.scope.detect_harnesses(), workspace.manifest.harnesses or ())
    for harness_name in sorted(in_use):
        harness = HARNESSES[harness_name]
        roots = [root for workspace, _ in scopes for root in _roots(harness, workspace.scope)]
        names = set(skill_folders(roots, skipped=ours))  # Only a copy that is not kendex's can be the spare one.
        by_name = defaultdict(list)
        for workspace, items in scopes:
            for copy in _copies(harness, workspace.scope, items, ours, names):
                by_name[copy.name].append(copy)
        for name, copies in by_name.items():
            for pair in combinations(copies, 2):
                clash = _clash(harness, *pair)
                if clash:
                    found.setdefault(name, clash)
    return list(found.values())
