"""Cursor."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kendex.harnesses import rules
from kendex.harnesses.content import VARIABLE, Written, is_true
from kendex.harnesses.places import SKILL, Loads, Location, own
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
    camel_case_names,
)
from kendex.harnesses.settings import Obstacle, ScopeView, document

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"cursor": f"{home}/.cursor"}


def _agent(agent: Agent) -> Written:
    is_own_format = agent.dialect == "cursor"
    model = agent.model(".+" if is_own_format else "fast")
    fields = dict(agent.source) if is_own_format else {}
    fields |= {
        "name": agent.name,
        "description": agent.description,
        "model": model,
        "readonly": agent.read_only or None,
        "is_background": is_true(agent.settings.get("background")) or None,
    }
    is_only_read_only = is_own_format and agent.allowed is None and "deny-tools" not in agent.overrides
    caveats = ["cannot limit its tools"] if agent.restricted and not is_only_read_only else []
    if agent.read_only:
        caveats.append("runs it read-only")
    return Written(fields, agent.prompt, agent.unused(model, "background", *fields), caveats)


def _command(command: Command) -> Written:
    return command.as_text(None)


def _server(server: Server) -> Written:
    server, dropped = server.with_plain_variables(r"${env:\1}")
    own = json.loads(re.sub(VARIABLE, r"${env:\1}", json.dumps(dict(server.own))))
    return Written(server.entry() | own, dropped=dropped)


def _entry(event: str, command: str) -> dict[str, Any]:
    return {"command": command, "timeout": TIMEOUT}


def _flaws(scope: ScopeView) -> Iterator[Obstacle]:
    path = scope.locate("$cursor/hooks.json" if scope.is_global else ".cursor/hooks.json")
    hooks = document(path)
    if hooks and "version" not in hooks:
        yield Obstacle(f"{scope.show(path)} has no `version`", 'Add `"version": 1` to it.')


HARNESS = Harness(
    "cursor",
    "Cursor",
    ".cursor",
    _roots,
    skills=Skills(),
    agents=Agents("agents/{}.md", _agent),
    commands=Commands("commands/{}.md", _command),
    rules=rules.Rules(rules.all_of("AGENTS.md", "CLAUDE.md"), folder=rules.with_globs(Location("@/rules"))),
    servers=Servers(own("mcp.json"), "mcpServers", _server),
    hooks=Hooks(
        camel_case_names(
            "SessionStart SessionEnd PreToolUse PostToolUse PostToolUseFailure Stop SubagentStart SubagentStop"
            " PreCompact"
        )
        | {"UserPromptSubmit": "beforeSubmitPrompt"},
        Entries("hooks.json", "json-versioned", _entry, "^({})$", uses_login_shell=True),
        flaws=_flaws,
        is_verified=False,
    ),
    also_loads=(
        Loads("skill", Location(".claude/skills", "$home/.claude/skills"), SKILL),
        Loads("agent", Location(".claude/agents", "$home/.claude/agents"), ".md"),
        Loads("hook", Location(".claude/settings.json", "$home/.claude/settings.json"), key=("hooks",)),
        Loads("hook", Location(".claude/settings.local.json"), key=("hooks",)),
    ),
)
