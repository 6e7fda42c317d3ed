"""`kendex.toml`: what the user wants installed."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kendex.errors import KendexError, nearest
from kendex.formats import toml
from kendex.formats.values import lookup, without_empty
from kendex.harnesses.registry import harness_names
from kendex.kinds.kind import NO_OPTIONS, Options
from kendex.kinds.registry import KINDS, OFFERED_KINDS, TABLES, kind_named, kind_of
from kendex.model import (
    BUILTIN,
    EMPTY,
    LOCAL,
    MANIFEST,
    Changes,
    Key,
    Records,
    Source,
    Table,
    checked_name,
)
from kendex.replay import reads
from kendex.runtime.system.paths import upwards
from kendex.state import address, baseline, constraints, forks, lock
from kendex.state.fields import Fields
from kendex.state.scope import MANIFEST as FILE_NAME
from kendex.state.scope import Scope

if TYPE_CHECKING:
    from kendex.state.constraints import Constraints

SCHEMA = 5

_ITEM_TABLES = set(TABLES.values())
_TABLES = {
    *_ITEM_TABLES,
    "allowed-content",
    "custom-hooks",
    "forks",
    "install",
    "require",
    "schema",
    "silenced",
    "sources",
    "suppressed",
    "updates",
}
_SOURCE_KEYS = {"repo": str, "path": str, "rev": str, "subdir": str, "ttl": int, "min-age-days": int, "enabled": bool}
_ITEM_KEYS = {
    "source": str,
    "from": str,
    "harnesses": list,
    "method": str,
    "enabled": bool,
    "rev": str,
    "derived": bool,
    "whole": bool,
}
_INSTALL_KEYS = {"harnesses": list, "method": str}
_HOOK_KEYS = {
    **dict.fromkeys(("name", "event", "command", "matcher", "description"), str),
    "timeout": int,
    "harnesses": list,
    "enabled": bool,
    "agents": object,
    "dialect": str,
    "handler": dict,
}


class Declared(NamedTuple):
    source: Source  # with the item's own rev, if it has one
    origin: str  # its name in the source
    harnesses: tuple[str, ...] | None = None
    copy: bool | None = None
    enabled: bool = True
    definition: Table = EMPTY  # of an item that lives in the manifest itself


def path_of(scope: Scope) -> str:
    """A catalog's own `kendex.toml` describes what it offers, so its installs are kept beside that."""
    path = os.path.join(scope.folder, FILE_NAME)
    text = reads.text(path) or ""
    if "is_source_catalog" in text and toml.parse(text, path).get("is_source_catalog") is True:
        return os.path.join(scope.folder, "kendex-local.toml")
    return path


class Manifest:
    def __init__(self, scope: Scope, path: str, text: str) -> None:
        self.scope = scope
        self.path = path
        self.text = text
        self._data = toml.parse(text, path)
        self._fields = Fields(path)
        self._check_schema()
        self.ignored = self._ignored_tables()
        install = self._fields.table(self._data.get("install", {}), _INSTALL_KEYS, "install")
        self.harnesses = self._fields.harnesses(install, "install")
        self.copy = bool(self._fields.copies(install, "install"))
        self.sources = {name: self._source(name, table) for name, table in self.table("sources").items()}
        self.items = self._offered_items()
        self._add_custom_hooks()
        self._add_plugin_switches()
        self.suppressed = self._suppressed()
        self.forks = self._forks()
        self.constraints = self._constraints()
        updates = self._fields.table(self.table("updates"), {"review": bool}, "updates")
        self.updates_by_review: bool = updates.get("review", False)

    def edited(self, changes: Changes) -> Manifest:
        start = self.text if self.text.strip() else f"schema = {SCHEMA}\n"
        return Manifest(self.scope, self.path, toml.update(start, changes, self.path, _ITEM_TABLES))

    def table(self, *key: str) -> dict[str, Any]:
        found = lookup(self._data, key)
        return {} if found is None else self._fields.typed(found, dict, ".".join(key))

    @property
    def custom_hooks(self) -> list[Any]:
        return self._fields.typed(self._data.get("custom-hooks", []), list, "custom-hooks")

    def is_custom_hook(self, key: Key) -> bool:
        return key in self.items and kind_of(key).is_dispatched and bool(self.items[key].definition)

    def source(self, name: str) -> Source | None:
        if name == LOCAL:
            return self.local_source
        return BUILTIN if name == BUILTIN.name else self.sources.get(name)

    @property
    def local_source(self) -> Source:
        return Source(LOCAL, "path", LOCAL, self.scope.local)

    def constraints_with(self, records: Records) -> list[Constraints]:
        """Its own, those of the baselines among these records, and what the projects around it forbid."""
        return [*self._stated_with(records), *self._inherited]

    @cached_property
    def _inherited(self) -> list[Constraints]:
        in_force = []
        for outer in projects_around(self.scope):
            lock_text = reads.text(outer.lock) or ""
            text = reads.text(path_of(outer)) or ""
            if '"require"' in lock_text or "require" in text:  # Otherwise a flaw in them is no concern here.
                records = lock.parse(lock_text, outer.lock, outer)
                in_force += Manifest(outer, path_of(outer), text)._stated_with(records)
        return [stated.for_inner_projects() for stated in in_force]

    def _stated_with(self, records: Records) -> list[Constraints]:
        in_force = [self.constraints] if self.constraints else []
        for key, record in records.items():
            stated = baseline.parse(record.baseline, key).constraints if record.baseline else None
            if stated:
                own = record.address if record.commit else f"path:{record.address}"
                in_force.append(stated._replace(own_address=address.shortened(own)))
        return in_force

    def options(self, key: Key) -> Options:
        """What the manifest says about one item, besides declaring it."""
        declared = self.items.get(key)
        if declared and declared.definition:
            return Options(definition=declared.definition)
        if declared and kind_of(key).has_members and self.table(*table_of(key)).get("whole"):
            return Options(whole=True)
        tables = {name: self.table(name) for name in kind_of(key).option_tables if name in self._data}
        if not tables:
            return NO_OPTIONS
        harnesses = tables.get("agent-frontmatter", ())
        return Options(
            instructions=self._text(tables, "skill-instructions", key),
            optional_dependencies=self._list(tables, "optional-dependencies", key),
            launch_instructions=self._text(tables, "agent-launch-instructions", key),
            additional_instructions=self._text(tables, "agent-additional-instructions", key),
            skills=self._list(tables, "agent-skills", key),
            overrides=without_empty({name: self.table("agent-frontmatter", name, key.name) for name in harnesses}),
        )

    def _text(self, tables: Mapping[str, Table], name: str, key: Key) -> str:
        """The rows `all` and `*` apply to every item."""
        table = tables.get(name, {})
        texts = [self._fields.typed(table[row], str, f"{name}.{row}") for row in ("all", "*", key.name) if row in table]
        return "\n\n".join(text.strip() for text in texts)

    def _list(self, tables: Mapping[str, Table], name: str, key: Key) -> list[str] | None:
        table = tables.get(name, {})
        return self._fields.names(table[key.name], f"{name}.{key.name}") if key.name in table else None

    def _constraints(self) -> Constraints | None:
        if "require" not in self._data:
            return None
        stated = constraints.parse(self._data["require"], self._fields, "require", os.path.basename(self.path))
        return stated._replace(is_scopes_own=True)

    def _check_schema(self) -> None:
        schema = self._fields.typed(self._data.get("schema", SCHEMA), int, "schema")
        if schema > SCHEMA:
            raise KendexError(f"{self.path} has schema {schema}; this kendex reads up to {SCHEMA}. Upgrade.")

    def _ignored_tables(self) -> list[str]:
        """Another tool may keep its own here. One that is a misspelling of ours is refused."""
        if self._data.keys() <= _TABLES:
            return []
        ours = _TABLES.union(*(kind_named(name).option_tables for name in OFFERED_KINDS))
        ignored = [name for name in self._data if name not in ours]
        for name in ignored:
            usual = name.lower().replace("_", "-")
            meant = ours.intersection((usual, f"{usual}s", usual[:-1] + "ies"))
            if usual in ("requires", "required", "requirement", "requirements"):
                meant = {"require"}
            if meant:
                raise self._fields.error(f"unknown table {name!r}. Did you mean '{meant.pop()}'?")
        return ignored

    def _source(self, name: str, table: object) -> Source:
        if name != ".":
            checked_name(name, self.path)
        where = f"sources.{name}"
        fields = self._fields.table(table, _SOURCE_KEYS, where)
        if name in (BUILTIN.name, LOCAL):
            raise self._fields.error(f"the source name '{name}' is reserved")
        if ("repo" in fields) == ("path" in fields) or ("path" in fields and fields.keys() & {"rev", "subdir"}):
            raise self._fields.error(f"[{where}] needs either `repo`, with any `rev`, or `path`")
        if not 0 <= fields.get("ttl", 0) < 2**40 or "\0" in fields.get("path", ""):
            raise self._fields.error(f"[{where}] has a `ttl` or `path` that cannot be right")
        age = fields.get("min-age-days", 0)
        if age < 0 or (age and "path" in fields):
            raise self._fields.error(f"`{where}.min-age-days` is for a `repo`, and cannot be negative")
        with self._fields.within(where):
            if "path" in fields:
                source = address.folder(name, fields["path"], self.scope.base)
            else:
                project = "" if self.scope.is_global else self.scope.base
                source = address.remote(name, fields["repo"], fields.get("rev", ""), fields.get("subdir", ""), project)
        return source._replace(ttl=fields.get("ttl"), enabled=fields.get("enabled", True), min_age_days=age)

    def _offered_items(self) -> dict[Key, Declared]:
        items = {}
        for kind in OFFERED_KINDS:
            heading = TABLES[kind]
            for name, table in self.table(heading).items():
                items[Key(kind, name)] = self._item(name, table, f"{heading}.{name}")
        return items

    def _item(self, name: str, table: object, where: str) -> Declared:
        checked_name(name, self.path)
        fields = self._fields.table(table, _ITEM_KEYS, where)
        source_name = fields.get("source", BUILTIN.name)
        source = self.source(source_name)
        if not source:
            hint = nearest(source_name, self.sources)
            raise self._fields.error(f"[{where}] names the source {source_name!r}, which is not declared.{hint}")
        if "rev" in fields and source.remote:
            with self._fields.within(where):
                source = source._replace(rev=address.checked_rev(fields["rev"]))
        return Declared(
            source,
            origin=checked_name(fields["from"], self.path) if "from" in fields else name,
            harnesses=self._fields.harnesses(fields, where),
            copy=self._fields.copies(fields, where),
            enabled=fields.get("enabled", True) and source.enabled,
        )

    def _custom_hook_key(self, fields: Table) -> Key:
        """One without a name is called after its program and its event, with a number if that is taken."""
        if "name" in fields:
            key = Key("hook", checked_name(fields["name"], self.path))
            if key in self.items:
                raise self._fields.error(f"two hooks are named '{key.name}'")
            return key
        program = os.path.splitext(os.path.basename(fields["command"].split()[0]))[0]
        usual = re.sub(r"[^a-z0-9]+", "-", f"{program}-{fields['event']}".lower()).strip("-")
        return Key("hook", free_name(checked_name(usual, self.path), lambda name: Key("hook", name) in self.items))

    def _add_custom_hooks(self) -> None:
        for table in self.custom_hooks:
            fields = self._fields.table(table, _HOOK_KEYS, "custom-hooks")
            if not fields.get("command", "").strip() or not fields.get("event"):
                raise self._fields.error("each [[custom-hooks]] needs `event` and `command`")
            if not isinstance(fields.get("agents", ""), str):
                self._fields.names(fields["agents"], "custom-hooks.agents")
            key = self._custom_hook_key(fields)
            harnesses = self._fields.harnesses(fields, "custom-hooks")
            self.items[key] = Declared(MANIFEST, key.name, harnesses, None, fields.get("enabled", True), fields)

    def _add_plugin_switches(self) -> None:
        for name, table in self.table("plugins").items():
            fields = self._fields.table(table, {"enabled": bool, "harness": str}, f"plugins.{name}")
            harnesses = harness_names([fields.get("harness", "claude")], f"{self.path}: [plugins.{name}]")
            key = Key("plugin", checked_name(name, self.path))
            self.items[key] = Declared(MANIFEST, name, harnesses, definition={"enabled": fields.get("enabled", True)})

    def _suppressed(self) -> set[Key]:
        table = self._fields.table(self.table("suppressed"), dict.fromkeys(KINDS, list), "suppressed")
        return {Key(kind, name) for kind in table for name in self._fields.names(table[kind], f"suppressed.{kind}")}

    def _forks(self) -> dict[Key, forks.Fork]:
        stated = self.table("forks")
        if not stated:
            return {}
        local_items = {key for key, declared in self.items.items() if declared.source.is_local}
        return forks.parse(stated, self._fields, self.source, local_items)


def free_name(wanted: str, is_taken: Callable[[str], object]) -> str:
    """`wanted`, else the first of `wanted-2`, `wanted-3` and so on that is not taken."""
    name = wanted
    number = 1
    while is_taken(name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def projects_around(scope: Scope) -> list[Scope]:
    """The projects above it in its git checkout. Outside a checkout, a folder above could be anyone's."""
    if scope.is_global:
        return []
    found = []
    home = os.path.expanduser("~")
    for folder in upwards(scope.base):
        if folder == home:
            break
        if folder != scope.base and reads.exists(f"{folder}/{FILE_NAME}"):
            outer = Scope(folder)
            outer.flag = f" -C {shlex.quote(folder)}"  # Remedies for its files must run there.
            found.append(outer)
        if reads.exists(f"{folder}/.git"):
            return found
    return []


def load(scope: Scope) -> Manifest:
    path = path_of(scope)
    return Manifest(scope, path, reads.text(path) or "")


def table_of(key: Key) -> tuple[str, str]:
    """Its heading is empty for a kind that users never name."""
    return TABLES.get(key.kind, ""), key.name


def source_table(source: Source) -> dict[str, str]:
    field = "path" if source.via == "path" else "repo"
    return without_empty({field: source.address, "rev": source.rev, "subdir": source.subdir})
