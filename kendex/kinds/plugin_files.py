"""A plugin's whole tree, which its hooks, servers and other items share."""

import json
import re

from kendex import model
from kendex.errors import KendexError
from kendex.formats.values import table_at
from kendex.harnesses.places import Places
from kendex.kinds import pi_extension, scripts
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.kinds.surroundings import PluginFacts
from kendex.model import Blob, Files, Item, Key, Output

ROOT = r"\$\{CLAUDE_PLUGIN_ROOT(?::-[^}]*)?\}|\$CLAUDE_PLUGIN_ROOT\b"
MANIFEST = ".claude-plugin/plugin.json"

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts")


def plugin_of(item: Item, target: Target) -> PluginFacts | None:
    """A fork has left its source, and knows only its plugin's name."""
    known = target.surroundings.plugin if target.surroundings else None
    if known is None and item.details.plugin:
        return PluginFacts(item.details.plugin, "", "claude")
    return known


def key_of(plugin: PluginFacts) -> Key:
    return Key(KIND.name, plugin.name)


def folder(key: Key, places: Places) -> str:
    return f"{places.kendex}/plugins/{key.slug}"


def root(plugin: PluginFacts, places: Places) -> str:
    """What the plugin's root variable stands for."""
    return places.spelled(folder(key_of(plugin), places))


def _started_code(plugin: PluginFacts, files: Files) -> list[Blob]:
    """The JavaScript that its hooks and servers start, and what lies in the same top folders."""
    commands = " ".join([*(handler.command for handler in plugin.handlers), json.dumps(dict(plugin.servers))])
    tops = {name.partition("/")[0] for name in files if f"/{name}" in commands}
    return [blob for name, blob in files.items() if name.endswith(_JAVASCRIPT) and name.partition("/")[0] in tops]


def _modules_stamp(plugin: PluginFacts, files: Files) -> str:
    """Empty unless that code imports a dependency. Many plugins list some only for building themselves."""
    try:
        package = pi_extension.package_json(files, "package.json")
    except KendexError:
        return ""
    names = "|".join(map(re.escape, table_at(package, "dependencies")))
    imports = re.compile(rf"""\b(?:require|import|from)[ (]*["'](?:{names})["'/]""".encode())
    if names and any(imports.search(blob.data) for blob in _started_code(plugin, files)):
        return model.value_digest([package["dependencies"], package.get("optionalDependencies")])
    return ""


def tree(path: str, files: Files, target: Target) -> Output:
    plugin = target.surroundings.plugin if target.surroundings else None
    if plugin is None:
        return model.tree(path, files)
    added = scripts.run_by(plugin.handlers, files)
    # Node goes by the nearest package.json, which would be the project's.
    if "package.json" not in files and any(name.endswith(".js") or name.startswith("bin/") for name in files):
        added["package.json"] = Blob(b"{}\n")
    # Only with a manifest is a folder among Claude Code's skills a plugin.
    if target.options.whole and MANIFEST not in files:
        added[MANIFEST] = Blob(json.dumps({"name": plugin.name}).encode() + b"\n")
    return model.tree(path, {**files, **added}, _modules_stamp(plugin, files))


def render(item: Item, files: Files, target: Target) -> Rendering:
    return Rendering((tree(folder(target.key, target.places), files, target),))


def owns(key: Key, output: Output, places: Places) -> bool:
    return output.form == "tree" and output.slot == (folder(key, places), (), "")


KIND = Kind("plugin-files", render, owns, holds_code=True, is_shared_tree=True)
