"""Qwen Code."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from kendex.harnesses import obstacles, rules
from kendex.harnesses.content import Unsupported, Written, hint
from kendex.harnesses.places import Loads, own
from kendex.harnesses.record import (
    TIMEOUT,
    Agents,
    Commands,
    Entries,
    Harness,
    Hooks,
    Servers,
    Skills,
    Variables,
    grouped,
    same_names,
)
from kendex.harnesses.settings import Switch

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

_LAYERS = ("$qwen/settings.json", ".qwen/settings.json")


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"qwen": env("QWEN_HOME") or f"{home}/.qwen"}


def _skill_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if not re.fullmatch(r"[\w:.-]+", fields["name"]):
        raise Unsupported("Qwen Code needs a name of letters, digits and _ : . -; give it one with --as")
    return fields


def _agent(agent: Agent) -> Written:
    names = dict(agent.tool_names) | {rule: rule.removesuffix("__*") for rule in agent.mcp_tools}
    granted = agent.granted(names)
    if agent.allowed is not None and not granted:
        raise Unsupported("it may use none of Qwen Code's tools, and an empty list stands for all of them")
    denied = [name for tool, name in agent.tool_names.items() if agent.denies(tool)]
    denied += [rule.removesuffix("__*") for rule in agent.denied if rule.startswith("mcp__")]
    model = agent.model(r"qwen[\w.-]*")
    fields = {
        "name": agent.name,
        "description": agent.description,
        "model": model,
        "tools": None if agent.allowed is None else granted,
        "disallowedTools": denied or None,
    }
    body, caveats = agent.without_placeholders()
    return Written(fields, body, agent.unused(model) + agent.lost([*names, "mcp__*"]), caveats)


def _command(command: Command) -> Written:
    fields = {"description": command.description, "argument-hint": hint(command.source)}
    return Written(fields, command.with_braced_placeholders(), command.unused("argument-hint"))


def _server(server: Server) -> Written:
    server, dropped = server.with_plain_variables(r"${\1}")
    if server.argv:
        return Written(server.entry(), dropped=dropped)
    address_field = "url" if server.type == "sse" else "httpUrl"
    return Written({address_field: server.url, "headers": dict(server.headers) or None}, dropped=dropped)


def _entry(event: str, command: str) -> dict[str, Any]:
    return grouped(command, TIMEOUT * 1000, name="kendex")  # It takes a number this large for milliseconds.


HARNESS = Harness(
    "qwen",
    "Qwen Code",
    ".qwen",
    _roots,
    skills=Skills(_skill_fields, finds_above=False),
    agents=Agents("agents/{}.md", _agent),
    commands=Commands("commands/{}.md", _command),
    rules=rules.Rules(
        rules.all_of("QWEN.md", "AGENTS.md"),
        rules.all_of("$qwen/QWEN.md", "$qwen/AGENTS.md"),
        rules.renamed_by(_LAYERS, "$qwen"),
        imports_in=("QWEN.md", "AGENTS.md"),
        folder=rules.with_paths(own("rules"), (list,)),
    ),
    servers=Servers(own("settings.json"), "mcpServers", _server),
    hooks=Hooks(
        same_names(
            "SessionStart SessionEnd PreToolUse PostToolUse UserPromptSubmit PostToolUseFailure PermissionRequest"
            " Notification Stop SubagentStart SubagentStop PreCompact PostCompact"
        ),
        Entries("settings.json", "json", _entry, "^({})$"),
        switches=(Switch(_LAYERS, "disableAllHooks", True),),
        needs_project_root=True,
        carries_projects=True,
    ),
    also_loads=(Loads("command", own("commands"), ".toml"),),
    trust=obstacles.by_folder_trust,
    aliases=("qwen-code",),
)
