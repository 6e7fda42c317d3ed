"""Copilot CLI."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kendex.formats.values import list_at
from kendex.harnesses import rules
from kendex.harnesses.content import Unsupported, Written, hint, is_true
from kendex.harnesses.places import SKILL, Loads, Location, own
from kendex.harnesses.record import (
    TIMEOUT,
    Agents,
    Commands,
    Entries,
    Harness,
    Hooks,
    Servers,
    SkillBudget,
    Skills,
    Variables,
    camel_case_names,
)
from kendex.harnesses.settings import Obstacle, ScopeView, Switch, document, layers, nearest_verdict, untrusted
from kendex.replay import reads

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

_LAYERS = (
    "$copilot/config.json",
    "$copilot/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)
_SWITCHES = ("user-invocable", "disable-model-invocation")
_MAX_DESCRIPTION = 1024  # UTF-16 units


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"copilot": env("COPILOT_HOME") or f"{home}/.copilot"}


def _agent(agent: Agent) -> Written:
    is_own_format = agent.dialect == "copilot"
    model = agent.model(".+" if is_own_format else r"gpt-[\w.-]+")
    fields = dict(agent.source) if is_own_format else {}
    fields |= {"name": agent.name, "description": agent.description, "model": model}
    dropped = agent.unused(model, *fields)
    caveats = ["runs the mcp-servers in its front matter"] if fields.get("mcp-servers") else []
    if not agent.restricted or (is_own_format and not agent.overrides.keys() & {"allow-tools", "deny-tools"}):
        return Written(fields, agent.prompt, dropped, caveats)
    names = dict(agent.tool_names) | {rule: "/".join(tool) for rule, tool in agent.mcp_tools.items()}
    fields["tools"] = agent.granted(names)
    return Written(fields, agent.prompt, dropped + agent.lost(names), caveats + agent.gains(names))


def _skill_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if "name" in fields and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.: -]{0,63}", fields["name"]):
        raise Unsupported("Copilot CLI needs a name of at most 64 plain ASCII characters; give it one with --as")
    fixed: dict[str, Any] = {name: is_true(fields[name]) for name in _SWITCHES if name in fields}
    if not isinstance(fields.get("argument-hint", ""), str):
        fixed["argument-hint"] = hint(fields) or ""
    if not isinstance(fields.get("allowed-tools", ""), str | list):
        fixed["allowed-tools"] = []
    units = str(fields.get("description", "")).encode("utf-16-le")
    if len(units) > 2 * _MAX_DESCRIPTION:
        fixed["description"] = units[: 2 * _MAX_DESCRIPTION - 6].decode("utf-16-le", "ignore") + "..."
    return fields | fixed


def _command(command: Command) -> Written:
    return command.as_skill(
        {"argument-hint": hint(command.source), "disable-model-invocation": command.only_by_hand or None}
    )


def _server(server: Server) -> Written:
    return Written({**server.entry(), "tools": ["*"], **server.own}, dropped=[*server.further])


def _entry(event: str, command: str) -> dict[str, Any]:
    return {"type": "command", "bash": command, "timeoutSec": TIMEOUT}


def _trust(copilot: Harness, scope: ScopeView) -> Iterator[Obstacle]:
    if scope.is_global or "true" in map(reads.env, ("COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS")):
        return
    files = layers(scope, _LAYERS[:2])
    trusted = {str(folder): True for path in files for folder in list_at(document(path), "trustedFolders")}
    if not nearest_verdict(trusted, scope.base):
        yield untrusted("copilot")


HARNESS = Harness(
    "copilot",
    "Copilot CLI",
    ".github",
    _roots,
    skills=Skills(_skill_fields, usual_folder=".copilot", budget=SkillBudget(15_000, 94)),
    agents=Agents("agents/{}.agent.md", _agent),
    commands=Commands("skills/{}/SKILL.md", _command, borrows_from="claude"),
    rules=rules.Rules(
        rules.all_of("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"),
        rules.all_of("$copilot/copilot-instructions.md"),
        imports_in=("AGENTS.md", "CLAUDE.md", "copilot-instructions.md"),
        folder=rules.with_apply_to(own("instructions")),
        borrows_from="claude",
    ),
    servers=Servers(Location(".mcp.json", "@/mcp-config.json"), "mcpServers", _server, fallback=".github/mcp.json"),
    hooks=Hooks(
        camel_case_names(
            "SessionStart SessionEnd PreToolUse PostToolUse PostToolUseFailure PermissionRequest Notification"
            " SubagentStart SubagentStop PreCompact"
        )
        | {"UserPromptSubmit": "userPromptSubmitted", "Stop": "agentStop"},
        Entries("hooks/kendex.json", "file", _entry, "{}", notice_field='"type":"progress","message"'),
        switches=(Switch(_LAYERS, "disableAllHooks", True),),
    ),
    plugin_switches=Location("@/copilot/settings.json", "@/settings.json"),
    also_loads=(
        Loads("skill", Location(".claude/skills"), SKILL),
        Loads("agent", own("agents"), ".md"),
        Loads("agent", Location(".claude/agents"), ".md"),
        Loads("command", Location(".claude/commands"), ".md"),
        Loads("rule", Location(".claude/rules"), ".md"),
        Loads("hook", own("hooks"), ".json"),
        Loads("hook", Location("@/copilot/settings.json", "@/settings.json"), key=("hooks",)),
        Loads("hook", Location(".claude/settings.json"), key=("hooks",)),
        Loads("hook", Location(".claude/settings.local.json"), key=("hooks",)),
    ),
    trust=_trust,
    aliases=("github-copilot", "copilot-cli"),
    project_marker=".github/copilot",
)
