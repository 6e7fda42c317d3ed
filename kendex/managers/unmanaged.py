"""What the harnesses would load in a scope, and kendex did not put there."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from kendex.errors import KendexError
from kendex.formats.values import list_at, table_at
from kendex.harnesses.loading import Place, places_of
from kendex.harnesses.registration.command import has_mark_from_top
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import form_of
from kendex.kinds.registry import kind_named
from kendex.managers.installed import Installed
from kendex.model import Key, Output, Table
from kendex.replay import reads
from kendex.state.disk import Disk
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

_SCRIPTS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb")
_MAX_DEPTH = 3


class Unmanaged(NamedTuple):
    key: Key
    harness: str
    output: Output  # only where it is
    value: Any = None  # of an entry; for a hook, its group with that one handler


class _Found(NamedTuple):
    name: str
    output: Output
    value: Any = None  # of an entry


def _in_folder(place: Place, scope: Scope, depth: int = 0) -> Iterator[_Found]:
    folder = scope.locate(place.path)
    kind = kind_named(place.kind)
    is_claudes_skills = kind.is_page_in_folder and "claude" in place.path  # It looks into no subfolder there.
    has_groups = bool(kind.main_file) and not is_claudes_skills
    for name in sorted(reads.names(folder)):
        path = f"{place.path}/{name}"
        if place.suffix.startswith("/") and reads.exists(f"{folder}/{name}{place.suffix}"):
            yield _Found(name, Output("tree", path, ""))
        elif name.endswith(place.suffix):
            yield _Found(name.removesuffix(place.suffix), Output("file", path, ""))
        elif has_groups and depth < _MAX_DEPTH and not name.startswith("."):
            group = f"{name}:" if kind.is_named_with_group else ""
            for inner in _in_folder(place._replace(path=path), scope, depth + 1):
                yield inner._replace(name=group + inner.name)


def _program(handler: Table) -> str:
    """What a hook runs, without its arguments, which may hold secrets."""
    command = str(handler.get("command") or handler.get("bash") or handler.get("type"))
    words = [os.path.basename(word.strip("\"'")) for word in command.split() if "=" not in word]
    return next((word for word in words if word.endswith(_SCRIPTS)), words[0] if words else "")


def _handlers(event: str, groups: object, output: Output) -> Iterator[_Found]:
    for group in list_at(groups):
        handlers = list_at(group, "hooks") if "hooks" in table_at(group) else [group]
        for handler in handlers:
            if isinstance(handler, dict):
                yield _Found(f"{event}: {_program(handler)}", output, {**group, "hooks": handler})


def _in_config(place: Place, disk: Disk) -> Iterator[_Found]:
    whole = Output(form_of(place.path), place.path, "", place.key)
    section = disk.entry(whole)
    for element in list_at(section):
        yield _Found(str(element.get("source") if isinstance(element, dict) else element), whole, element)
    for name, value in table_at(section).items():
        output = whole._replace(key=(*place.key, name))
        if kind_named(place.kind).is_dispatched:
            yield from _handlers(name, value, output)
        elif value is not False:
            yield _Found(name, output, value)


def handlers_in(file: Unmanaged, disk: Disk) -> Iterator[Unmanaged]:
    """Those of a file that holds nothing but hooks."""
    for found in _in_config(Place("hook", file.output.path, "", ("hooks",)), disk):
        output = found.output._replace(form="json-versioned")
        yield Unmanaged(Key("hook", file.key.name), file.harness, output, found.value)


def owner_of(items: Sequence[Installed], scope: Scope) -> Callable[[Unmanaged], Installed | None]:
    """Tells which of other managers' items a file, a folder or an entry belongs to."""
    by_path = {path: item for item in items for path in item.paths}
    plugins = {(item.key, item.harness): item for item in items}
    by_entry = defaultdict(list)
    for item in items:
        for entry in item.entries:
            by_entry[scope.locate(entry.path), entry.key].append((entry.member, item))

    def owner(found: Unmanaged) -> Installed | None:
        path = scope.locate(found.output.path)
        if not found.output.key:
            return by_path.get(path)
        text = json.dumps(found.value, ensure_ascii=False, default=str)
        if (found.key, found.harness) in plugins:  # Any of its harness's settings files may switch it on.
            return plugins[found.key, found.harness]
        return next((item for member, item in by_entry.get((path, found.output.key), ()) if member in text), None)

    return owner


class Finder:
    def __init__(self, workspace: Workspace) -> None:
        self.problems: list[str] = []  # config files that could not be read
        self._scope = workspace.scope
        self._disk = Disk(workspace.scope)
        self._by_place: dict[Place, list[_Found]] = {}
        self._our_members = defaultdict(set)
        for records in workspace.recorded:
            for record in records.values():
                for output in record.outputs:
                    self._our_members[self._scope.locate(output.path), output.key].add(output.member)

    def _is_ours(self, found: _Found) -> bool:
        if found.output.key[:1] == ("hooks",) and has_mark_from_top(str(found.value)):
            return True  # It may be that of another project in this checkout.
        members = self._our_members.get((self._scope.locate(found.output.path), found.output.key))
        if not members:
            return False
        if "" in members:  # All of it is ours, and not only some members.
            return True
        text = json.dumps(found.value, ensure_ascii=False, default=str)
        return any(member in text for member in members)

    def _at(self, place: Place) -> list[_Found]:
        if place not in self._by_place:
            everything = _in_config(place, self._disk) if place.key else _in_folder(place, self._scope)
            try:
                self._by_place[place] = [found for found in everything if not self._is_ours(found)]
            except KendexError as error:
                self._by_place[place] = []
                self.problems.append(str(error))
        return self._by_place[place]

    def all(self) -> Iterator[Unmanaged]:
        for harness in HARNESSES.values():
            seen: set[str] = set()  # A file may fit several suffixes.
            for place in places_of(harness, self._scope):
                for found in self._at(place):
                    if found.output.key or found.output.path not in seen:
                        seen.add(found.output.path)
                        yield Unmanaged(Key(place.kind, found.name), harness.name, found.output, found.value)
