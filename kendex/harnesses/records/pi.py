"""Pi."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kendex import model
from kendex.harnesses import rules
from kendex.harnesses.content import VARIABLE, Unsupported, Written, hint, runs_in_pane, tools_denied_to_role
from kendex.harnesses.places import Loads, Location, Places, own
from kendex.harnesses.record import Agents, Bridge, Commands, Harness, Hooks, Servers, Skills, Variables, same_names
from kendex.harnesses.settings import Obstacle, ScopeView, ignored_file, untrusted
from kendex.model import Output, Table
from kendex.replay import reads
from kendex.runtime.dialects.vocabulary import dialect_of

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

_SUBAGENT_TOOLS = ("subagent", "get_subagent_result", "steer_subagent", "stop_subagent")


def _roots(env: Variables, home: str) -> dict[str, str]:
    return {"pi": env("PI_CODING_AGENT_DIR") or f"{home}/.pi/agent"}


def _model(agent: Agent) -> str | None:
    model = agent.model(r"[\w.-]+/\S+")
    if model and ":" not in model and "effort" in agent.settings:
        return f"{model}:{agent.settings['effort']}"
    return model


def _agent(agent: Agent) -> Written:
    """Only an extension reads agents. Pi's example knows `tools`, others know `deny-tools`, so both are written."""
    names = agent.tool_names
    granted = agent.granted(names)
    if agent.restricted and not granted:
        raise Unsupported("it may use none of Pi's tools, and Pi's subagents take an empty list for all")
    built_in = [tool.canonical for tool in dialect_of("pi").tools if tool.names]
    is_limited = agent.allowed is not None or not all(map(agent.may, built_in))
    denied = [name for name in names.values() if name not in granted]
    denied += [name for name in (rule.partition("(")[0] for rule in agent.denied) if name not in names]
    fields = {
        "name": agent.name,
        "description": agent.description,
        "tools": ", ".join(granted) if is_limited else None,
        "deny-tools": ", ".join(denied) or None,
        "allowed-subagents": ", ".join(agent.overrides.get("allowed-subagents", ())) or None,
        "model": _model(agent),
        **{name: agent.settings.get(name) for name in ("effort", "color", "pane")},
    }
    if "thinking" in agent.source:
        fields["thinking"] = agent.overrides.get("effort", agent.source["thinking"])
    is_as_written = agent.dialect == "pi" and not agent.overrides and not agent.denied
    if is_as_written:
        return Written({**agent.source, "name": agent.name}, agent.prompt, caveats=["needs a subagent extension"])
    caveat = "needs a subagent extension"
    if agent.allowed is not None:
        caveat += ", which may add tools"
    dropped = agent.unused(fields["model"], *fields) + agent.lost(names if is_limited else ["mcp__*"])
    return Written(fields, agent.prompt, dropped, [caveat])


def _role_defaults(name: str, role: str) -> Table:
    denied = [*_SUBAGENT_TOOLS, *(tool for tool in tools_denied_to_role(name) if tool != "Agent")]
    if role == "reviewer":
        denied.append("tasks_write")
    subagents = ["scout"] if role == "engineer" else []
    return {"deny-tools": denied, "pane": runs_in_pane(name, role), "allowed-subagents": subagents}


def _command(command: Command) -> Written:
    fields = {"description": command.description, "argument-hint": hint(command.source)}
    # Pi discards arguments that the text has no place for.
    body = command.text if command.dialect == "pi" else command.counting_from_one()
    if not re.search(r"\$(ARGUMENTS|\{?@)", body):
        body += "\n$ARGUMENTS\n"
    return Written(fields, body, command.unused("argument-hint"), command.not_run())


def _value(text: str) -> str:
    """Pi takes any `$` for a variable, and runs a value that starts with `!`."""
    return re.sub(VARIABLE + r"|\$|^!", lambda found: f"${{{found[1]}}}" if found[1] else f"${found[0]}", text)


def _server(server: Server) -> Written:
    """Pi expands variables only in `env` and `headers`, and gives up on one that is not set."""
    if server.type == "sse":
        raise Unsupported("Pi has no SSE transport")
    if re.search(VARIABLE, server.url):
        raise Unsupported("Pi cannot put a variable into a URL")
    optional = [found[1] for text in server.texts for found in re.finditer(VARIABLE, text) if found[2] is not None]
    if server.argv and (optional or re.search(VARIABLE, " ".join(server.argv))):
        server = server.through_shell()
        optional = []
    entry = server.respelled(_value)._replace(argv=server.argv, url=server.url).entry()
    return Written(entry, dropped=[*server.further], caveats=[f"needs {name} to be set" for name in optional])


def _bridge(places: Places, folder: str) -> Output:
    source = "../.kendex/runtime/pi"
    if places.is_global:
        source = os.path.relpath(places.roots["kendex"] + "/runtime/pi", places.roots["pi"])
    return model.entry("json", f"{folder}/settings.json", ("packages",), source, '/runtime/pi"')


def _trust(pi: Harness, scope: ScopeView) -> Iterator[Obstacle]:
    from kendex.runtime.policies import trust

    agent_folder = scope.locate("$pi")
    for name in ("trust.json", "settings.json"):
        reads.stat(f"{agent_folder}/{name}")
    if not scope.is_global and trust.recorded(agent_folder, scope.base) != trust.GRANTED:
        yield untrusted("pi")


HARNESS = Harness(
    "pi",
    "Pi",
    ".pi",
    _roots,
    skills=Skills(only_shared_above=True),
    agents=Agents("agents/{}.md", _agent, _role_defaults),
    commands=Commands("prompts/{}.md", _command),
    # What is in `.pi/` needs trust, and is lost when Pi starts in a subfolder.
    rules=rules.Rules(
        rules.first_of("AGENTS.override.md", "AGENTS.md", "CLAUDE.md"),
        rules.first_of("$pi/AGENTS.override.md", "$pi/AGENTS.md", "$pi/CLAUDE.md"),
        new_file=Location("AGENTS.md", "$pi/AGENTS.md"),
        appended=(".pi/APPEND_SYSTEM.md", "$pi/APPEND_SYSTEM.md"),
    ),
    servers=Servers(own("mcp.json"), "mcpServers", _server),
    hooks=Hooks(
        same_names(
            "SessionStart SessionEnd PreToolUse PostToolUse UserPromptSubmit PostToolUseFailure Stop TaskCompleted"
        ),
        Bridge(_bridge, ("pi/index.ts", "pi/package.json")),
        flaws=lambda scope: ignored_file(scope, ".pi/settings.json", "$pi/settings.json"),
        needs_project_root=True,
        carries_projects=True,
        inner_project_carries=True,
    ),
    also_loads=(
        Loads("pi-extension", own("settings.json"), key=("packages",)),
        *(Loads("pi-extension", own("extensions"), end) for end in ("/package.json", "/index.ts", ".ts", ".js")),
    ),
    trust=_trust,
)
