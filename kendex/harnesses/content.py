"""What a harness makes of an agent, a command or an MCP server, and what its record needs to write one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from kendex.model import EMPTY

VARIABLE = r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}"
# A command's two ways to insert a program's output. Each starts with a literal, which makes searching quick.
SHELL_OUTPUT = r"!(?<!\S!)`([^`\n]+)`|```!(?<![^\n]```!)\r?\n((?s:.*?))\r?\n```"
NOT_IMPLICIT = "policy:\n  allow_implicit_invocation: false\n"  # Codex's `disable-model-invocation`
ROLES = ("reviewer", "engineer", "analyst", "manager")
INHERIT = ("inherit", "current", "parent")


class Unsupported(Exception):
    """The harness cannot have this item; the message says why."""


class Written(NamedTuple):
    fields: Mapping[str, Any] | None  # those that are None are left out; None itself is a file with no front matter
    body: str = ""  # in TOML, comment lines above the fields
    dropped: Sequence[str] = ()
    caveats: Sequence[str] = ()  # each goes after the harness's name
    beside: Mapping[str, str] = EMPTY  # further files in the folder of one that is written as a skill


def hint(fields: Mapping[str, Any]) -> str | None:
    """The `argument-hint` as it was meant: YAML reads `[file]` as a list."""
    stated = fields.get("argument-hint")
    if isinstance(stated, list):
        return f"[{', '.join(map(str, stated))}]"
    return str(stated) if stated else None


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def mcp_tool(rule: str) -> tuple[str, str] | None:
    """The server and the tool, or `*`, that a rule such as `mcp__notes__add` names."""
    found = re.fullmatch(r"mcp__([A-Za-z0-9][\w-]*?)(?:__([A-Za-z0-9][\w-]*|\*))?", rule, re.ASCII)
    return (found[1], found[2] or "*") if found else None


def tools_denied_to_role(name: str) -> list[str]:
    """In the Rust kendex's catalogs, only the planner asks the user, and no agent with a role starts others."""
    return ["Agent"] if name == "planner" else ["Agent", "AskUserQuestion"]


def runs_in_pane(name: str, role: str) -> bool:
    return role == "engineer" or name == "planner"
