"""Installing must not double or hide what the user already has. An item that would is refused, with the way out."""

import json
import os
import re
import shlex
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from kendex.errors import KendexError
from kendex.formats.values import list_at, lookup, table_at
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import document
from kendex.install.resolve.resolution import Resolution
from kendex.kinds import pi_extension
from kendex.kinds.packages import HOOK_TABLE
from kendex.kinds.registry import kind_of
from kendex.model import Key, Record, valid_name
from kendex.replay import reads
from kendex.state.scope import Scope, loaded_together
from kendex.state.workspace import Workspace


class _PiPackage(NamedTuple):
    """One that Pi has installed, or loads from its own folder."""

    folder: str
    way_out: str
    entry: tuple[str, str] = ("", "")  # the settings that name it, and the text that marks it there


def pi_package_folder(source: str, root: str) -> str:
    """Where Pi keeps the package that a line of its settings names."""
    npm = re.match(r"npm:(@?[^@]+)", source)
    if npm:
        return f"{root}/npm/node_modules/{npm[1]}"
    git = re.match(r"(?:git:(?!//))?(?:\w+://)?(?:[^/@]+@)?([\w.-]+)(?::\d+)?[:/]([^@#]+)", source)
    if git and (source.startswith("git:") or "://" in source):
        return f"{root}/git/{git[1]}/{git[2].rstrip('/').removesuffix('.git')}"
    return os.path.normpath(os.path.join(root, os.path.expanduser(source)))


def _pi_packages(scope: Scope) -> Iterator[_PiPackage]:
    root = scope.locate(pi_extension.pi_folder(scope.places))
    receipt = reads.text(scope.receipt) or ""
    for element in list_at(document(f"{root}/settings.json"), "packages"):
        source = element.get("source") if isinstance(element, dict) else element
        if not isinstance(source, str) or lookup(element, ("extensions",)) == []:
            continue
        if json.dumps(json.dumps(source, ensure_ascii=False), ensure_ascii=False) in receipt:
            continue  # It is ours.
        folder = pi_package_folder(source, root)
        named = source if source.startswith(("npm:", "git:")) or "://" in source else folder
        command = ["pi", "remove", named] if scope.is_global else ["pi", "remove", named, "-l"]
        yield _PiPackage(folder, shlex.join(command), (f"{root}/settings.json", json.dumps(source, ensure_ascii=False)))
    for name in reads.names(f"{root}/extensions"):
        folder = f"{root}/extensions/{name}"
        yield _PiPackage(folder, shlex.join(["mv", folder, f"{root}/{name}.off"]))


def _package_name(folder: str) -> str:
    """Pi installs a listed npm package when it next starts, so its folder may not be there yet."""
    stated = document(f"{folder}/package.json").get("name")
    return str(stated or folder.partition("/npm/node_modules/")[2] or os.path.basename(folder))


def _pi_has(key: Key, record: Record, workspace: Workspace) -> str:
    files = (record.folder and record.folder.content) or {}
    names = {record.origin, record.address.removeprefix("npm:"), pi_extension.package_json(files, key.name).get("name")}
    scope = workspace.scope
    replaced = workspace.taken_over.get(key, Record())
    ours = {scope.locate(output.path) for output in (*record.outputs, *replaced.outputs)}
    leaving = {(scope.locate(output.path), output.member) for output in replaced.outputs}
    for package in (package for one in loaded_together(scope) for package in _pi_packages(one)):
        if package.folder in ours or package.entry in leaving or _package_name(package.folder) not in names:
            continue
        if HOOK_TABLE in files and os.path.exists(f"{package.folder}/{HOOK_TABLE}"):
            continue  # Copies of a package that carries the runtime settle among themselves which one acts.
        return (
            f"Pi already has it, in {scope.show(package.folder)}, and would load both. First run `{package.way_out}`."
        )
    return ""


def _enabled_plugins(harness: Harness, workspace: Workspace) -> list[str]:
    if not harness.plugin_switches:
        return []
    switches: dict[str, Any] = {}
    for scope in loaded_together(workspace.scope):
        path = scope.locate(harness.path(harness.plugin_switches, scope.places))
        for layer in (path, path.replace("settings.json", "settings.local.json")):
            switches |= table_at(document(layer), "enabledPlugins")
    for key, declared in workspace.manifest.items.items():
        if kind_of(key).overrides and harness.name in (declared.harnesses or ()):
            switches[key.name] = declared.definition["enabled"]
    retired = {output.key for record in workspace.taken_over.values() for output in record.outputs}
    return [name for name, is_on in switches.items() if is_on is True and ("enabledPlugins", name) not in retired]


def _harness_has_plugin(plugin: str, record: Record, enabled: dict[str, list[str]]) -> str:
    for harness in record.harnesses:
        for name in enabled[harness]:
            if name.partition("@")[0] == plugin and valid_name(name):
                return (
                    f"{HARNESSES[harness].title} already has its plugin, as {name}, and would load both. First run"
                    f" `{shlex.join([harness, 'plugin', 'disable', name])}`, or leave {harness} out of --harness."
                )
    return ""


def _hides_servers(harness: Harness, record: Record, workspace: Workspace) -> str:
    """For a harness that reads one file of servers only while another is not there."""
    scope = workspace.scope
    servers = harness.servers
    if not servers or not servers.fallback:
        return ""
    usual = servers.file.project
    if all(output.path != usual for output in record.outputs) or reads.exists(scope.locate(usual)):
        return ""
    ours = {output.key for one in workspace.lock.values() for output in one.outputs if output.path == servers.fallback}
    found = document(scope.locate(servers.fallback))
    if all((servers.key, name) in ours for name in table_at(found.get(servers.key, found))):
        return ""
    command = shlex.join(["mv", scope.locate(servers.fallback), scope.locate(usual)])
    return f"a new {usual} would keep {harness.title} from reading your {servers.fallback}. First run `{command}`."


def _reasons(key: Key, workspace: Workspace, resolution: Resolution, enabled: dict[str, list[str]]) -> Iterator[str]:
    """Some may be empty."""
    record = resolution.wanted[key]
    installed = workspace.receipt.get(key, Record())
    if kind_of(key).is_package and not installed.is_installed:
        yield _pi_has(key, record, workspace)
    if kind_of(key).is_launched:
        yield from (_hides_servers(harness, record, workspace) for harness in HARNESSES.values())
    if key in resolution.plugins and (not installed.is_installed or installed.harnesses != record.harnesses):
        yield _harness_has_plugin(resolution.plugins[key], record, enabled)


def refusals(workspace: Workspace, resolution: Resolution, touched: Collection[Key]) -> dict[Key, KendexError]:
    """For the items that are about to arrive in this checkout."""
    enabled = {}
    if resolution.plugins:
        enabled = {name: _enabled_plugins(harness, workspace) for name, harness in HARNESSES.items()}
    refused = {}
    for key in touched:
        if key in resolution.wanted and resolution.wanted[key].is_installed:
            reason = next(filter(None, _reasons(key, workspace, resolution, enabled)), "")
            if reason:
                refused[key] = KendexError(f"{key} cannot be installed: {reason}")
    return refused
