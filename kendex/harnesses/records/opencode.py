"""OpenCode."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from kendex import model
from kendex.harnesses import rules
from kendex.harnesses.content import SHELL_OUTPUT, Unsupported, Written, mcp_tool, tools_denied_to_role
from kendex.harnesses.places import SKILL, Loads, Location, Places, own
from kendex.harnesses.record import Agents, Bridge, Commands, Harness, Hooks, Servers, Skills, Variables
from kendex.model import Output

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server

# OpenCode says nothing about a plugin that fails to load, so this part of it cannot.
_PLUGIN = """// Written by kendex, to run its hooks.
export const Kendex = async (input) => {
  try {
    return (await import(%s)).hooks(input, %s);
  } catch (error) {
    console.error(`kendex: hooks are not running: ${error.message}. Run kendex apply.`);
    return {};
  }
};
"""
_COLOURS = {
    "red": "#e5484d",
    "orange": "#f76b15",
    "yellow": "#ffc53d",
    "green": "#30a46c",
    "cyan": "#00a2c7",
    "blue": "#0090ff",
    "purple": "#8e4ec6",
    "magenta": "#d6409f",
    "pink": "#f19cc3",
}
_OWN_AGENTS = ("build", "plan", "title", "summary", "compaction")


def _roots(env: Variables, home: str) -> dict[str, str]:
    config = env("XDG_CONFIG_HOME") or f"{home}/.config"
    return {"opencode": env("OPENCODE_CONFIG_DIR") or f"{config}/opencode"}


def _permission(agent: Agent) -> tuple[dict[str, object], list[str]]:
    """An agent's rules beat the user's own, so none here says "allow". The last that matches decides."""
    granted = agent.granted(agent.tool_names)
    rules: dict[str, object] = {name: "deny" for name in agent.tool_names.values() if name not in granted}
    kept = [*agent.tool_names, *agent.mcp_tools, "mcp__*"]
    if agent.allowed is not None or agent.denies("mcp__*"):
        # An MCP tool is named `server_tool`, which two of OpenCode's own questions look like.
        rules |= {"*_*": "deny", "external_directory": "ask", "doom_loop": "ask"}
    if agent.allowed is not None:
        rules |= {"_".join(tool): "ask" for tool in agent.mcp_tools.values()}
        shell = {rule: rule[5:-1].replace(":*", " *") for rule in agent.allowed if rule.startswith("Bash(")}
        if shell and "bash" in rules and not agent.denies("Bash"):
            rules["bash"] = {"*": "deny"} | dict.fromkeys(shell.values(), "ask")
            kept += shell
    for rule in agent.denied:
        name = rule.partition("(")[0]
        if name not in agent.tool_names:
            rules["_".join(mcp_tool(name) or (name,))] = "deny"
    return rules, agent.lost(kept)


def _agent(agent: Agent) -> Written:
    """One value that OpenCode does not expect keeps it from starting."""
    settings = agent.settings
    mode = settings["mode"] if settings.get("mode") in ("primary", "subagent", "all") else None
    if agent.name in _OWN_AGENTS and not mode:
        raise Unsupported(f"it would replace OpenCode's own '{agent.name}' agent; give it another name with --as")
    model = agent.model(r"[\w.-]+/\S+")
    if model and "/" not in model:
        model = f"openai/{model}" if model.startswith("gpt-") else None
    stated = settings.get("color", "")
    colour = stated if re.fullmatch("#[0-9a-fA-F]{6}", stated) else _COLOURS.get(stated.lower())
    effort = settings.get("model-reasoning-effort") or settings.get("effort")
    permission, lost = _permission(agent)
    fields = {
        "description": agent.description,
        "mode": mode or "subagent",
        "model": model,
        "color": colour,
        "options": {"reasoningEffort": effort} if effort else None,
        "permission": permission or None,
    }
    used = ("mode" if mode else "", "color" if colour else "", "effort", "model-reasoning-effort")
    return Written(fields, agent.prompt, agent.unused(model, *used) + lost, agent.gains(agent.tool_names))


def _shell_line(found: re.Match[str]) -> str:
    """OpenCode runs whatever is quoted after a `!`, even where that only ends a sentence or a piece of code."""
    line = found[1] or found[2]
    return f"!`{line}`" if line and "`" not in line else found[0].replace("!`", "! `")


def _command(command: Command) -> Written:
    body = re.sub(SHELL_OUTPUT + "|!`", _shell_line, command.counting_from_one())
    caveats = ["runs its shell lines without asking"] if "!`" in body else []
    return Written({"description": command.description}, body, command.unused(), caveats)


def _server(server: Server) -> Written:
    if any("{file:" in text for text in server.texts):
        raise Unsupported("OpenCode would replace its {file:...} with that file's content")
    server, dropped = server.with_plain_variables(r"{env:\1}")
    if server.argv:
        return Written({"type": "local", "command": server.argv, "environment": server.env or None}, dropped=dropped)
    return Written(server.entry() | {"type": "remote"}, dropped=dropped)


def _bridge(places: Places, folder: str) -> Output:
    path = json.dumps("../../.kendex/runtime/opencode.ts")
    if places.is_global:
        in_home = places.in_home("kendex")
        path = json.dumps(f"{in_home or places.roots['kendex']}/runtime/opencode.ts")
        path = f"process.env.HOME + {path}" if in_home else path
    text = _PLUGIN % (path, json.dumps(places.is_global))
    return model.file(f"{folder}/plugins/kendex.js", text.encode())


HARNESS = Harness(
    "opencode",
    "OpenCode",
    ".opencode",
    _roots,
    skills=Skills(hides_from_model=False),
    agents=Agents("agents/{}.md", _agent, lambda name, _: {"deny-tools": tools_denied_to_role(name)}),
    commands=Commands("commands/{}.md", _command),
    rules=rules.Rules(
        rules.first_of("AGENTS.md", "CLAUDE.md"),
        rules.first_of("$opencode/AGENTS.md", "$home/.claude/CLAUDE.md"),
        folder=rules.Folder(own("kendex-rules")),
        listed=rules.Listed((own("opencode.json"), own("opencode.jsonc")), "instructions"),
    ),
    # OpenCode merges this with an `opencode.jsonc` beside it.
    servers=Servers(Location("opencode.json", "@/opencode.json"), "mcp", _server),
    hooks=Hooks(
        {
            "SessionStart": "chat.message",
            "UserPromptSubmit": "chat.message",
            "PreToolUse": "tool.execute.before",
            "PostToolUse": "tool.execute.after",
        },
        Bridge(_bridge, ("opencode.ts",)),
        unfit={"Stop": "cannot be kept from stopping"},
    ),
    also_loads=(
        Loads("skill", Location(".claude/skills", "$home/.claude/skills"), SKILL),
        Loads("mcp-server", Location("opencode.jsonc"), key=("mcp",)),
        Loads("mcp-server", Location("@/opencode.json"), key=("mcp",)),
        Loads("mcp-server", own("opencode.jsonc"), key=("mcp",)),
        Loads("hook", own("plugins"), ".js"),
        Loads("hook", own("plugins"), ".ts"),
        Loads("hook", own("plugin"), ".js"),
        Loads("hook", own("plugin"), ".ts"),
    ),
)
