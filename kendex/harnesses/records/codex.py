"""Codex."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from kendex.formats.values import table_at
from kendex.harnesses import codex_trust, rules
from kendex.harnesses.content import NOT_IMPLICIT, VARIABLE, Unsupported, Written
from kendex.harnesses.places import Loads, Location, own
from kendex.harnesses.record import (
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
from kendex.harnesses.settings import Switch, bad_handler, ignored_file
from kendex.model import Table

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

_EFFORTS = ("minimal", "low", "medium", "high", "xhigh")
_POLICY_FILE = "agents/openai.yaml"
# One value of the wrong type voids all of its config.
_SERVER_KEYS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("enabled", "required", "supports_parallel_tool_calls"), bool),
    **dict.fromkeys(("enabled_tools", "disabled_tools", "scopes"), list),
    **dict.fromkeys(("startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec"), (int, float)),
    **dict.fromkeys(("cwd", "oauth_resource", "default_tools_approval_mode"), str),
    "tools": dict,
}


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"codex": env("CODEX_HOME") or f"{home}/.codex"}


def _agent(agent: Agent) -> Written:
    model = agent.model(r"gpt-[\w.-]+")
    effort = agent.settings.get("model-reasoning-effort")
    if not effort and agent.settings.get("effort") in _EFFORTS:
        effort = agent.settings["effort"]
    # Left out, it is the session's sandbox. Naming a wider one is for the manifest or the catalog to do.
    sandbox = agent.overrides.get("sandbox-mode") or ("read-only" if agent.read_only else None)
    fields = {
        "name": agent.name,
        "description": agent.description,
        "nickname_candidates": agent.overrides.get("nickname-candidates") or None,
        "model": model,
        "model_reasoning_effort": effort,
        "sandbox_mode": sandbox,
        "developer_instructions": agent.prompt.strip() or agent.description,
    }
    caveats = ["cannot limit its tools"] if agent.restricted else []
    if sandbox:
        caveats.append(f"runs it with the sandbox {sandbox}")
    used = ("effort" if effort else "", "model-reasoning-effort", "sandbox-mode", "nickname-candidates")
    role = f"# kendex-role: {agent.role}\n" if agent.role else ""
    return Written(fields, role, agent.unused(model, *used), caveats)


def _skill_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if len(fields["name"]) > 64:
        raise Unsupported("Codex needs a name of at most 64 characters; give it one with --as")
    metadata = fields.get("metadata", {})
    if isinstance(metadata, dict) and not isinstance(metadata.get("short-description"), list | dict):
        return fields
    return {name: value for name, value in fields.items() if name != "metadata"}


def _command(command: Command) -> Written:
    """Codex has no commands. The skill goes into its own folder, which the harnesses that have them do not read."""
    policy = {_POLICY_FILE: NOT_IMPLICIT}
    return command.as_skill()._replace(beside=policy if command.only_by_hand else {})


def _local(server: Server) -> dict[str, object]:
    """Codex expands nothing, and hands a server only the variables in `env_vars`."""
    forwarded = server.variables
    env = {name: value for name, value in server.env.items() if value not in (f"${{{name}}}", f"${{{name}:-}}")}
    server = server._replace(env=env)
    return (server.through_shell() if server.variables else server).entry() | {"env_vars": forwarded or None}


def _remote(server: Server) -> dict[str, object]:
    if server.type == "sse":
        raise Unsupported("Codex has no SSE transport")
    if re.search(VARIABLE, server.url):
        raise Unsupported("Codex cannot put a variable into a URL")
    token = None
    literal = {}
    variable = {}
    for name, value in server.headers.items():
        if name.lower() == "authorization" and (found := re.fullmatch(f"(?i:Bearer) {VARIABLE}", value)):
            token = found[1]
        elif found := re.fullmatch(VARIABLE, value):
            variable[name] = found[1]
        elif re.search(VARIABLE, value):
            raise Unsupported(f"Codex cannot join a variable with other text in the header {name}")
        else:
            literal[name] = value
    headers = {"bearer_token_env_var": token, "http_headers": literal or None, "env_http_headers": variable or None}
    return {"url": server.url, **headers}


def _server(server: Server) -> Written:
    kept = {name: value for name, value in server.own.items() if isinstance(value, _SERVER_KEYS.get(name, ()))}
    dropped = [*server.further, *(name for name in server.own if name not in kept)]
    if server.argv:
        return Written(_local(server) | kept, dropped=dropped)
    return Written(_remote(server) | kept, dropped=[*dropped, *server.lost_defaults])


def _entry(event: str, command: str) -> dict[str, Any]:
    """It allows no more than 3 s at a session's end, and warns at each start if it is asked for more."""
    return grouped(command, timeout=3) if event == "SessionEnd" else grouped(command)


def _flaw_in(hooks: Table) -> str:
    unknown = sorted(hooks.keys() - {"hooks", "description"})
    return f"it has the key {unknown[0]!r}" if unknown else bad_handler(hooks, table_at(hooks, "hooks"))


_LAYERS = ("$codex/config.toml", ".codex/config.toml")

HARNESS = Harness(
    "codex",
    "Codex",
    ".codex",
    _roots,
    skills=Skills(_skill_fields, policy_file=_POLICY_FILE, loads_namesakes=True, lists_descriptions=False),
    agents=Agents("agents/{}.toml", _agent),
    commands=Commands("skills/{}/SKILL.md", _command),
    rules=rules.Rules(
        rules.first_of("AGENTS.override.md", "AGENTS.md"),
        rules.first_of("$codex/AGENTS.override.md", "$codex/AGENTS.md"),
        rules.with_fallbacks("project_doc_fallback_filenames", _LAYERS),
        new_file=Location("AGENTS.md", "$codex/AGENTS.md"),
        spare_file="AGENTS.codex.md",
        listed=rules.Listed((Location("@/config.toml"),), "project_doc_fallback_filenames"),
        budget=rules.Budget(32 << 10, "project_doc_max_bytes", _LAYERS),
    ),
    servers=Servers(own("config.toml"), "mcp_servers", _server),
    hooks=Hooks(
        same_names(
            "SessionStart SessionEnd PreToolUse PostToolUse UserPromptSubmit PermissionRequest Stop SubagentStart"
            " SubagentStop PreCompact PostCompact"
        ),
        Entries(
            "hooks.json", "json-slot", _entry, started_in="$PWD", project_test='-d "$d/.kendex"', uses_login_shell=True
        ),
        switches=(Switch(_LAYERS, "features.hooks", False), Switch(_LAYERS, "features.codex_hooks", False)),
        flaws=lambda scope: ignored_file(scope, ".codex/hooks.json", "$codex/hooks.json", _flaw_in),
    ),
    also_loads=(Loads("hook", own("config.toml"), key=("hooks",)),),
    trust=lambda codex, scope: codex_trust.obstacles(codex, scope),  # loaded only once there are hooks
)
