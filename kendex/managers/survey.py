"""Everything that other managers have installed in a scope. They are only read."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from kendex.errors import KendexError, explain
from kendex.managers import (
    apm,
    claude_plugins,
    codex_plugins,
    copilot_plugins,
    gemini_extensions,
    gh_skill,
    openskills,
    pi_packages,
    rulesync,
    skills_cli,
)
from kendex.managers.installed import Installed, Manager, skill_folders, skill_roots
from kendex.model import Key
from kendex.state.fields import Fields
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

# The first to claim a folder has it: `gh skill` also writes the lock of `skills`.
_MODULES = (
    *(gh_skill, skills_cli, apm, rulesync, openskills),
    *(claude_plugins, codex_plugins, copilot_plugins, gemini_extensions, pi_packages),
)
MANAGERS = {module.MANAGER.name: module.MANAGER for module in _MODULES}


class Survey(NamedTuple):
    items: list[Installed]
    unreadable: dict[str, str]  # by manager, why
    ours: set[str]  # the paths of kendex's own files and folders


class Silenced(NamedTuple):
    managers: frozenset[str] = frozenset()
    items: frozenset[str] = frozenset()  # each NAME or KIND/NAME

    def covers(self, key: Key, manager: str) -> bool:
        return manager in self.managers or not self.items.isdisjoint((key.name, key.id))


def silenced_by(*manifests: Manifest) -> Silenced:
    managers: list[str] = []
    items: list[str] = []
    for manifest in manifests:
        fields = Fields(manifest.path)
        table = fields.table(manifest.table("silenced"), {"managers": list, "items": list}, "silenced")
        items += fields.names(table.get("items", []), "silenced.items")
        for name in fields.names(table.get("managers", []), "silenced.managers"):
            if name not in MANAGERS:
                raise fields.error(f"`silenced.managers` holds {name!r}. Choose from {', '.join(MANAGERS)}.")
            managers.append(name)
    return Silenced(frozenset(managers), frozenset(items))


def our_paths(workspace: Workspace) -> set[str]:
    records = [record for recorded in workspace.recorded for record in recorded.values()]
    return {workspace.scope.locate(output.path) for record in records for output in record.outputs if not output.key}


def _items(manager: Manager, scope: Scope, claimed: set[str]) -> Iterable[Installed]:
    if manager.read:
        yield from manager.read(scope)
    if manager.read_skill:
        for name, folders in skill_folders(skill_roots(scope), skipped=claimed).items():
            item = manager.read_skill(name, folders, scope)
            if item:
                yield item


def survey(workspace: Workspace) -> Survey:
    found = Survey([], {}, our_paths(workspace))
    claimed = set(found.ours)
    for manager in MANAGERS.values():
        try:
            for item in _items(manager, workspace.scope, claimed):
                if claimed.isdisjoint((item.paths[0], os.path.realpath(item.paths[0]))):
                    claimed.update(item.paths)
                    found.items.append(item._replace(manager=manager.name))
        except (KendexError, OSError) as error:
            found.unreadable[manager.name] = explain(error)
    return found
