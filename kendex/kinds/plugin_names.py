"""A plugin's items call each other by names that have the plugin in them. Installed one by one, they have others."""

import re

from kendex.kinds.kind import Target
from kendex.kinds.surroundings import PluginFacts
from kendex.model import Item, Key


def server_name(key: Key) -> str:
    """Codex and Pi refuse other characters in a server's name."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", key.name)


def tool_prefix(plugin: PluginFacts) -> str:
    """Claude Code names a plugin's MCP tools after the plugin as well as the server."""
    return f"mcp__plugin_{plugin.name}_"


def servers(plugin: PluginFacts, target: Target) -> dict[str, str]:
    """How the names of each server's tools begin: in the plugin, and as installed."""
    if not target.surroundings:
        return {}
    prefixes = {}
    for key in plugin.members_of("mcp-server"):
        own = re.sub(r"[^A-Za-z0-9_-]", "_", key.name.rpartition("/")[2])
        prefixes[tool_prefix(plugin) + own] = f"mcp__{server_name(target.surroundings.usual_name(key))}"
    return prefixes


def with_installed_tools(text: str, plugin: PluginFacts, target: Target) -> str:
    if tool_prefix(plugin) not in text:
        return text
    for theirs, ours in servers(plugin, target).items():
        text = re.sub(rf"{re.escape(theirs)}(?=__|[^\w-]|$)", ours, text)
    return text


def unguarded(item: Item, plugin: PluginFacts, target: Target) -> list[str]:
    """A note for a server that its plugin's hooks will not recognise."""
    usual = target.surroundings.usual_name(item.key) if target.surroundings else target.key
    if usual == target.key or not any(tool_prefix(plugin) in handler.matcher for handler in plugin.handlers):
        return []
    return [f"its plugin's hooks run for its tools only if it is named {server_name(usual)}"]


def with_installed_items(text: str, plugin: PluginFacts, target: Target, needs: list[Key]) -> str:
    """`kit:helper` becomes `helper`. An agent that is named is added to `needs`, as starting it would fail."""
    surroundings = target.surroundings
    if not surroundings or f"{plugin.name}:" not in text:
        return text

    def called(name: str, *kinds: str) -> Key | None:
        offered = filter(surroundings.offers, plugin.members_of(*kinds))
        return next((key for key in offered if key.name.rpartition("/")[2] == name), None)

    def installed(found: re.Match[str]) -> str:
        prefix = found[1]  # With one, it is what a user types to run a skill or a command.
        agent = called(found[2], "agent")
        other = called(found[2], "skill", "command")
        if agent and not (prefix and other):
            needs.append(agent)
            return prefix + surroundings.needed_as(agent).slug
        return prefix + surroundings.usual_name(other).slug if other else found[0]

    # An item in a subfolder has that in its name too: `kit:git:ship`.
    pattern = rf"(?<![\w:/-])([/$]?){re.escape(plugin.name)}:(?:\w[\w-]*:)*(\w(?:[\w-]*\w)?)(?![\w:-]\w)"
    return re.sub(pattern, installed, text)
