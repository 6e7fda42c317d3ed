"""What an APM package has deployed besides its skills: each agent, command, rule, hook and server is an item."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from kendex.actions.importing import pages
from kendex.actions.importing.taking import Context, Origin, Stays, Taking, at, has_same_fields
from kendex.kinds.registry import kind_named, kind_of
from kendex.managers import apm_records
from kendex.managers.installed import Installed
from kendex.model import Key, Output
from kendex.sources.catalog.catalog import Catalog

# By the folder that a file is deployed to.
_KINDS = {
    "agents": "agent",
    "chatmodes": "agent",
    "commands": "command",
    "prompts": "command",
    "rules": "rule",
    "instructions": "rule",
    "hooks": "hook",
}
_SUFFIX = r"(?:\.agent|\.chatmode|\.prompt|\.instructions)?\.(?:md|mdc|toml)$"
_SERVER_FIELDS = ("command", "args", "env", "url", "headers")


def _part_at(path: str, package: str, context: Context) -> Key | None:
    """None for a file of a tool that kendex does not serve. That stays where it is."""
    scope = context.scope
    if not pages.harness_of(path, scope):
        return None
    folders = path.removeprefix(f"{scope.base}/").split("/")[:-1]
    kind = next((_KINDS[folder] for folder in folders if folder in _KINDS), None)
    if kind is None:
        raise Stays(f"kendex has no kind for {scope.show(path)}")
    return Key(kind, package if kind_named(kind).is_dispatched else re.sub(_SUFFIX, "", os.path.basename(path)))


def _is_as_published(entry: Output, found: Key | None, catalog: Catalog, context: Context) -> bool:
    stated = catalog.items[found].details.server if found else {}
    value = context.disk.entry(entry)
    return bool(stated) and has_same_fields(value, stated, _SERVER_FIELDS)


class _Package:
    def __init__(self, item: Installed, context: Context) -> None:
        if not item.source:
            raise Stays("kendex cannot fetch its source")
        context.sources.latest(item.source)
        self._item = item
        self._source = item.source
        self._context = context
        self._catalog = context.sources.catalog(item.source, item.commit)
        self._record = apm_records.package_of(item, context.scope)
        plugin = self._catalog.plugin_meant_by(str(self._record.get("name") or item.key.name))
        self._name = plugin.name if plugin else item.key.name

    def _find(self, key: Key) -> Key | None:
        return self._catalog.find(key, f"{self._name}/{key.name}")

    def _places(self) -> dict[Key, list[tuple[str, Output]]]:
        """Of each part, with the harness. A server that the user has changed is theirs, and stays."""
        context = self._context
        places = defaultdict(list)
        for output in at(self._item.paths):
            key = _part_at(output.path, self._name, context)
            if key:
                places[key].append((pages.harness_of(output.path, context.scope), output))
        for harness, entry in apm_records.hook_entries(self._record, context.scope):
            places[Key("hook", self._name)].append((harness, entry))
        for harness, entry in apm_records.server_entries(self._record, context.scope):
            key = Key("mcp-server", entry.key[-1])
            if _is_as_published(entry, self._find(key), self._catalog, context):
                places[key].append((harness, entry))
        return places

    def takings(self, is_named: bool) -> Iterator[Taking]:
        context = self._context
        changed = apm_records.edited_paths(self._record, context.scope)
        for key, places in sorted(self._places().items()):
            found = self._find(key)
            if not found:
                raise Stays(f"kendex does not find its {key} in {self._source.address}")
            outputs = list(dict.fromkeys(output for _, output in places))
            table = {"harnesses": sorted({harness for harness, _ in places})}
            origin = Origin(self._source, self._catalog.commit, found, is_exact=True)
            taking = Taking(key, self._item.manager, table, origin, retired=context.as_found(outputs))
            edited = [output.path for output in outputs if output.path in changed]
            if edited and kind_of(key).is_dispatched:
                raise Stays(f"{context.scope.show(edited[0])} was edited, and a package's hooks cannot be forked")
            context.require_shareable(edited, is_named)
            yield pages.as_fork(taking, edited, table["harnesses"], context) if edited else taking


def prepare(item: Installed, context: Context, is_named: bool) -> list[Taking]:
    return list(_Package(item, context).takings(is_named))
