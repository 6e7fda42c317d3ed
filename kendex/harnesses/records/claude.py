"""Claude Code."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from kendex.formats.values import lookup
from kendex.harnesses import rules
from kendex.harnesses.content import INHERIT, Written, hint, runs_in_pane, tools_denied_to_role
from kendex.harnesses.places import PROJECT_FOLDER, Loads, Location, own
from kendex.harnesses.record import (
    Agents,
    Commands,
    Entries,
    Harness,
    Hooks,
    Servers,
    SkillBudget,
    Skills,
    Variables,
    grouped,
    same_names,
)
from kendex.harnesses.settings import Switch, bad_handler, ignored_file
from kendex.model import Table

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

_MODELS = r"(?i).*(claude|fable|opus|sonnet|haiku).*"  # Any other id is another vendor's.
_SETTINGS = ("effort", "background", "isolation", "memory", "color")

_SYSTEM_FOLDER = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
_MANAGED = (f"{_SYSTEM_FOLDER}/managed-settings.json", f"{_SYSTEM_FOLDER}/managed-settings.d/*.json")
_LAYERS = ("$claude/settings.json", ".claude/settings.json", ".claude/settings.local.json", *_MANAGED)
_TYPES = {"model": str, "env": dict, "permissions": dict, "permissions.allow": list, "permissions.deny": list}


def _roots(env: Variables, home: str) -> dict[str, str]:
    moved = env("CLAUDE_CONFIG_DIR")
    return {"claude": moved or f"{home}/.claude", "claude-home": moved or home}


def _model(agent: Agent) -> str | None:
    model: str = agent.settings.get("model", "")
    if model.lower() in INHERIT:
        return "inherit"
    is_named_alike = agent.dialect == "claude" or (agent.dialect == "pi" and "/" not in model)
    is_usable = "model" in agent.overrides or (is_named_alike and re.fullmatch(_MODELS, model))
    return model if is_usable and model else None


def _caveats(fields: Table) -> list[str]:
    caveats = []
    if fields.get("permissionMode") not in (None, "default", "plan", "dontAsk"):
        caveats.append(f"runs it with permissionMode {fields['permissionMode']}")
    return caveats + [f"runs the {name} in its front matter" for name in ("hooks", "mcpServers") if fields.get(name)]


def _agent(agent: Agent) -> Written:
    is_own_format = agent.dialect == "claude"
    fields = dict(agent.source) if is_own_format else {}
    fields |= {"name": agent.name, "description": agent.description, "kendex-role": agent.role}
    fields |= {name: agent.settings.get(name) for name in _SETTINGS if name in agent.overrides or not is_own_format}
    fields["model"] = _model(agent)
    lost = []
    if "allow-tools" in agent.overrides or not _is_listed(fields.get("tools")):
        known = [rule for rule in agent.allowed or () if re.match("[A-Z]|mcp__", rule)]
        fields["tools"] = None if agent.allowed is None else ", ".join(known) or []
        lost = agent.lost([*known, "mcp__*"])
    if agent.denied and ("deny-tools" in agent.overrides or not _is_listed(fields.get("disallowedTools"))):
        fields["disallowedTools"] = ", ".join(agent.denied)
    if agent.skills or "skills" in fields:
        fields["skills"] = list(agent.skills) or None
    dropped = agent.unused(fields["model"], *fields, *_SETTINGS) + lost
    return Written(fields, agent.body, dropped, _caveats(fields))


def _role_defaults(name: str, role: str) -> Table:
    return {"deny-tools": tools_denied_to_role(name), "background": not runs_in_pane(name, role)}


def _is_listed(tools: object) -> bool:
    return bool(tools) and isinstance(tools, str | list)


def _command(command: Command) -> Written:
    if command.dialect == "claude":
        return Written(command.source or None, command.body)
    fields = {"description": command.description, "argument-hint": hint(command.source)}
    return Written(fields, command.body, command.unused(*fields))


def _server(server: Server) -> Written:
    return Written({**server.entry(), **server.own}, dropped=[*server.further])


def _flaw_in(settings: Table) -> str:
    for key, wanted in _TYPES.items():
        value = lookup(settings, tuple(key.split(".")))
        if value is not None and not isinstance(value, wanted):
            return f"`{key}` has the wrong type"
    return bad_handler(settings, ["PreToolUse"])


HARNESS = Harness(
    "claude",
    "Claude Code",
    ".claude",
    _roots,
    skills=Skills(
        reads_shared=False,
        budget=SkillBudget(23_100, 5, " with its default model; `skillListingBudgetFraction` changes that"),
    ),
    agents=Agents("agents/{}.md", _agent, _role_defaults),
    commands=Commands("commands/{}.md", _command),
    rules=rules.Rules(
        (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md", ".claude/AGENTS.md")),
        rules.all_of("$claude/CLAUDE.md"),
        rules.as_claude_chooses,
        imports_in=("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
        folder=rules.with_paths(own("rules")),
        new_file=Location(".claude/CLAUDE.md"),
    ),
    servers=Servers(Location(".mcp.json", "$claude-home/.claude.json"), "mcpServers", _server),
    hooks=Hooks(
        same_names(
            "SessionStart SessionEnd PreToolUse PostToolUse UserPromptSubmit PostToolUseFailure PermissionRequest"
            " Notification Stop SubagentStart SubagentStop PreCompact PostCompact TaskCompleted"
        ),
        # It runs an entry wherever the model has gone.
        Entries(
            "settings.json",
            "json",
            lambda _, command: grouped(command),
            "{}",
            started_in="${CLAUDE_PROJECT_DIR:-$PWD}",
            local_file="settings.local.json",
            also_read_by=("copilot", "cursor"),
        ),
        switches=(
            Switch(_LAYERS, "disableAllHooks", True),
            Switch(_LAYERS, "env.KENDEX_HOOKS", "off"),
            Switch(_MANAGED, "allowManagedHooksOnly", True),
            Switch(_MANAGED, "strictPluginOnlyCustomization", True),
            Switch(_MANAGED, "strictPluginOnlyCustomization", "hooks"),
        ),
        flaws=lambda scope: ignored_file(scope, ".claude/settings.json", "$claude/settings.json", _flaw_in),
        runs_plugins=True,
        needs_project_root=True,
    ),
    plugin_switches=own("settings.json"),
    also_loads=(
        Loads("hook", Location("@/settings.local.json"), key=("hooks",)),
        Loads("plugin", own("settings.json"), key=("enabledPlugins",)),
        # Where `claude mcp add` puts a project's servers by default.
        Loads("mcp-server", Location("$claude-home/.claude.json"), key=("projects", PROJECT_FOLDER, "mcpServers")),
    ),
    aliases=("claude-code",),
)
