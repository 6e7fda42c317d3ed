"""Gemini CLI."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from kendex.harnesses import obstacles, rules
from kendex.harnesses.content import Unsupported, Written
from kendex.harnesses.places import Location, own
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

_LAYERS = ("$gemini/settings.json", ".gemini/settings.json")
_AGENT_KEYS = ("display_name", "temperature", "max_turns", "timeout_mins", "mcp_servers")


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"gemini": (env("GEMINI_CLI_HOME") or home) + "/.gemini"}


def _agent(agent: Agent) -> Written:
    """Gemini rejects an agent with a key or a tool that it does not know."""
    name = re.sub(r"[^a-z0-9_-]+", "-", agent.name.lower()).strip("-")
    if not name:
        raise Unsupported("Gemini CLI needs an ASCII name; give it one with --as")
    model = agent.model(r"gemini-[\w.-]+")
    names = dict(agent.tool_names) | {rule: "mcp_{}_{}".format(*tool) for rule, tool in agent.mcp_tools.items()}
    if agent.allowed is None and not any(rule.startswith("mcp_") for rule in agent.denied):
        names["mcp__*"] = "mcp_*"
    tools = agent.granted(names) if agent.restricted else None
    fields = {"name": name, "description": agent.description, "kind": "local", "model": model, "tools": tools}
    own = {key: agent.source[key] for key in _AGENT_KEYS if agent.dialect == "gemini" and key in agent.source}
    lost = agent.lost(names)
    if agent.dialect == "gemini" and not agent.overrides.keys() & {"allow-tools", "deny-tools"}:
        fields["tools"] = agent.source.get("tools")
        lost = []
    body, caveats = agent.without_placeholders()
    return Written(fields | own, body, agent.unused(model, "kind", *own) + lost, caveats)


def _command(command: Command) -> Written:
    fields = {"description": command.description, "prompt": command.with_braced_placeholders().lstrip("\r\n")}
    return Written(fields, dropped=command.unused())


def _server(server: Server) -> Written:
    return Written(server.entry() | dict(server.own), dropped=[*server.further])


def _entry(event: str, command: str) -> dict[str, Any]:
    return grouped(command, TIMEOUT * 1000, name="kendex")  # It counts in milliseconds.


HARNESS = Harness(
    "gemini",
    "Gemini CLI",
    ".gemini",
    _roots,
    skills=Skills(usual_folder=".gemini", hides_from_model=False, finds_above=False),
    agents=Agents("agents/{}.md", _agent),
    commands=Commands("commands/{}.toml", _command),
    rules=rules.Rules(
        rules.all_of("GEMINI.md"),
        rules.all_of("$gemini/GEMINI.md"),
        rules.renamed_by(_LAYERS, "$gemini"),
        imports_in=("GEMINI.md", "AGENTS.md"),
        new_file=Location("GEMINI.md", "$gemini/GEMINI.md"),
        prefers_import=True,
    ),
    servers=Servers(own("settings.json"), "mcpServers", _server),
    hooks=Hooks(
        same_names("SessionStart SessionEnd Notification")
        | {
            "UserPromptSubmit": "BeforeAgent",
            "PreToolUse": "BeforeTool",
            "PostToolUse": "AfterTool",
            "Stop": "AfterAgent",
        },
        Entries("settings.json", "json", _entry, "^({})$"),
        unfit={"PreCompact": "announces a compaction before every request, whether or not one follows"},
        switches=(Switch(_LAYERS, "hooksConfig.enabled", False), Switch(_LAYERS, "hooksConfig.disabled", "kendex")),
        needs_project_root=True,
        carries_projects=True,
    ),
    trust=obstacles.by_folder_trust,
    aliases=("gemini-cli",),
)
