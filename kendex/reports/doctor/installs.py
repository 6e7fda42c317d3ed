"""The folders of hooks in a scope, each with what registers it: the scope's own, and those in Pi packages."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from kendex.formats.values import list_at, table_at
from kendex.harnesses.record import Harness
from kendex.harnesses.registration import hook_table, outputs
from kendex.harnesses.registration.hook_table import NamedHandlers
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import document
from kendex.kinds.packages import VENDOR, has_hook_table, is_on_scopes_runtime, packages_in
from kendex.model import BUILTIN, REGISTRATION, RUNTIME, Handler, Key, Output, Record, Records, Table, tree
from kendex.runtime import table
from kendex.sources.store import Sources
from kendex.state.disk import files_at, inspect, names_in
from kendex.state.scope import Scope

if TYPE_CHECKING:
    from kendex.sources.catalog.catalog import Catalog


class Owned(NamedTuple):
    item: Key
    output: Output


class Install(NamedTuple):
    root: str  # holds `hooks.json` and `hooks/`
    runtime: str  # the folder of the runtime that runs them
    hooks: NamedHandlers
    shared: list[Owned]  # what all its hooks need
    entries: Mapping[str, list[Owned]]  # by harness
    package: str = ""

    def item(self, hook: str) -> Key:
        """The item that brought a hook, by its slug."""
        return Key("pi-extension", self.package) if self.package else Key("hook", hook)

    def label(self, hook: str) -> str:
        return "/".join(dict.fromkeys(filter(None, (self.package, hook))))

    def hooks_in(self, harness: str) -> NamedHandlers:
        return [(name, handler) for name, handler in self.hooks if harness in handler.harnesses]


def _own(scope: Scope, records: Records) -> Install:
    shared = []
    entries: dict[str, list[Owned]] = {name: [] for name in HARNESSES}
    for key in (RUNTIME, REGISTRATION):
        for output in records.get(key, Record()).outputs:
            harness = outputs.harness_of(output, scope.places)
            if harness:
                entries[harness].append(Owned(key, output))
            elif not os.path.basename(output.path).startswith(".git"):
                shared.append(Owned(key, output))
    root = scope.locate(scope.places.kendex)
    return Install(root, f"{root}/runtime", hook_table.of_records(records), shared, entries)


def _rows(root: str) -> list[Table]:
    return [table_at(row) for row in list_at(document(f"{root}/{table.NAME}"), "hooks")]


def _in_package(scope: Scope, key: Key, record: Record, folder: Output) -> Install:
    root = scope.locate(f"{folder.path}/{VENDOR}")
    hooks = [(str(row.get("name")), Handler(str(row.get("event")), harnesses=("pi",))) for row in _rows(root)]
    if not hooks:  # It runs policies, or has lost its table. It still gets a row.
        hooks = [("", Handler("PreToolUse", harnesses=("pi",)))]
    listing = [Owned(key, output) for output in record.outputs if output.key == ("packages",)]
    files = [Owned(key, output) for output in record.outputs if output.path.startswith(folder.path)]
    holder = scope.locate(scope.places.kendex) if is_on_scopes_runtime(record) else root
    return Install(root, f"{holder}/runtime", hooks, files, {"pi": listing}, key.name)


def find(scope: Scope, records: Records) -> Iterator[Install]:
    yield _own(scope, records)
    for key, folder in sorted(packages_in(records).items()):
        if has_hook_table(records[key]):
            yield _in_package(scope, key, records[key], folder)


@cache
def _built_in() -> Catalog:
    return Sources(online=False).catalog(BUILTIN)


@cache
def _our_runtime() -> dict[str, str]:
    return table_at(tree("", _built_in().read(RUNTIME)).digest)


def is_built_in(install: Install, name: str) -> bool:
    """Whether a hook is, byte for byte, one that this kendex ships. A lock or a table can only claim so."""
    key = Key("hook", name)
    ours = _built_in().read(key) if key in _built_in().items else {}
    script = f"{name}.py"
    folder = f"{install.root}/hooks/{name}"
    rows = [row for row in _rows(install.root) if row.get("name") == name]
    if script not in ours or not all(row.get("script") == script and "entry" in row for row in rows):
        return False
    found = files_at(folder, holds_code=True) if os.path.isdir(folder) else {}
    return script in found and found[script].data == ours[script].data


def is_familiar(install: Install, harness: Harness, scope: Scope) -> bool:
    """Whether its runtime and entries are this kendex's own. A cloned project's may be anything."""
    if scope.is_global:
        return True
    ours = [output.bare for output in outputs.for_harness(harness, install.hooks, scope.places)]
    has_our_entries = bool(install.package) or ours == [owned.output.bare for owned in install.entries[harness.name]]
    runtime = inspect(install.runtime, names_in(_our_runtime()), holds_code=True)
    return has_our_entries and table_at(runtime.digest).items() <= _our_runtime().items()
