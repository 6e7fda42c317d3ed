"""A bundle is its members, and the entries that switch on a baseline's policies.

If it is a Claude plugin, Claude Code may be given that whole instead.
"""

import json
import posixpath
import re

from kendex import model
from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.harnesses.places import Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.kinds import claude_plugin, plugin_files, plugin_names, policy_file
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.kinds.registry import kind_of
from kendex.kinds.surroundings import PluginFacts, Surroundings
from kendex.model import BUILTIN, Files, Item, Key, Output, Record

_CLAUDE = HARNESSES[claude_plugin.HARNESS]
_SETTINGS = f"{_CLAUDE.folder}/settings.json"
_SWITCHED_OFF = ("disabledMcpjsonServers",)


def _reads_claudes_skills(harness: Harness, places: Places) -> bool:
    folders = (harness.path(loads.location, places) for loads in harness.also_loads)
    return any(folder.endswith(".claude/skills") for folder in folders)


def _stated_name(files: Files, key: Key) -> object:
    try:
        return frontmatter.read(files["SKILL.md"].data, "SKILL.md").fields.get("name", key.name.rpartition("/")[2])
    except KendexError:
        return None


def _skills(plugin: PluginFacts, surroundings: Surroundings) -> dict[Key, Files]:
    surroundings.read(plugin_files.key_of(plugin))  # One download serves all.
    return {key: surroundings.read(key) for key in plugin.members_of("skill") if surroundings.offers(key)}


def _hidden_servers(plugin: PluginFacts, surroundings: Surroundings, target: Target) -> tuple[Output, ...]:
    """Claude Code would also start the servers that another harness is given in the file which they share."""
    assert _CLAUDE.servers
    others = (HARNESSES[name].servers for name in target.harnesses if name != _CLAUDE.name)
    shared = _CLAUDE.servers.file.project
    if target.places.is_global or not any(servers and servers.file.project == shared for servers in others):
        return ()
    # One that several plugins declare alike has no plugin in its name, and Claude Code starts that once by itself.
    own = [key for key in plugin.members_of("mcp-server") if "/" in key.name]
    names = [plugin_names.server_name(surroundings.usual_name(key)) for key in own]
    return tuple(model.entry("json", _SETTINGS, _SWITCHED_OFF, name, json.dumps(name)) for name in names)


def _whole(plugin: PluginFacts, surroundings: Surroundings, target: Target) -> Rendering:
    """Some harnesses find the skills inside a plugin among Claude Code's, and list one for each name."""
    readers = [name for name in target.harnesses if _reads_claudes_skills(HARNESSES[name], target.places)]
    notes = []
    skills = _skills(plugin, surroundings) if readers else {}
    for key, files in skills.items():
        installed = surroundings.usual_name(key).slug
        if _stated_name(files, key) != installed:
            note = f"it is unpacked for Claude Code too, or {', '.join(readers)} would list the skill {installed} twice"
            return Rendering(notes=(note,))
        if "opencode" in readers and re.search(plugin_files.ROOT.encode(), files["SKILL.md"].data):
            notes.append(f"opencode may read the plugin's own copy of {installed}, whose root is not filled in")
    whole = Key(claude_plugin.KIND.name, plugin.name)
    return Rendering(_hidden_servers(plugin, surroundings, target), notes=tuple(notes), needs=(whole,))


def _without_dependency(item: Item, surroundings: Surroundings) -> Rendering | None:
    """Claude Code loads no plugin unless those that it depends on are plugins too."""
    for need in item.needs:
        if kind_of(need).is_group and not surroundings.offers(Key(claude_plugin.KIND.name, need.name)):
            return Rendering(
                notes=(f"it is unpacked, as Claude Code would not load it without the plugin {need.name}",)
            )
    return None


def render(item: Item, files: Files, target: Target) -> Rendering:
    surroundings = target.surroundings
    plugin = surroundings.plugin if surroundings else None
    if not surroundings or not plugin:
        return Rendering()
    rendering = Rendering()
    can_be_whole = _CLAUDE.name in target.harnesses and surroundings.offers(Key(claude_plugin.KIND.name, plugin.name))
    if target.options.whole and can_be_whole:
        rendering = _without_dependency(item, surroundings) or _whole(plugin, surroundings, target)
    losing = [name for name in target.harnesses if not (rendering.needs and name == _CLAUDE.name)]
    notes = list(rendering.notes)
    if losing and plugin.left_out:
        notes.append(f"left out its {', '.join(plugin.left_out)} ({', '.join(losing)})")
    if plugin.dialect == "claude" and surroundings.in_tree(posixpath.join(plugin.root, "rules")):
        notes.append("left out its rules/, which Claude Code does not load from a plugin. They can be added by name")
    return rendering._replace(notes=tuple(notes))


def owns(key: Key, output: Output, places: Places) -> bool:
    if (output.form, output.path, output.key) == ("json", _SETTINGS, _SWITCHED_OFF):
        return bool(output.member) and not places.is_global
    choice = policy_file.default_of(key, Record(BUILTIN.name), places)
    return (output.form, output.path, len(output.key), output.member) == (choice.form, choice.path, 1, "")


KIND = Kind(
    "bundle",
    render,
    owns,
    has_members=True,
    can_copy=True,
    local_path="plugins/{name}",
    is_group=True,
    files_kind="plugin-files",
)
