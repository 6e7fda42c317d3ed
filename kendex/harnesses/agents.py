"""An agent in no harness's format. Its tools go by Claude Code's names."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from kendex.harnesses.content import INHERIT, ROLES, mcp_tool

_TIERS = ("fable", "opus", "sonnet", "haiku")  # names that only Claude Code knows


class Agent(NamedTuple):
    """An agent with one harness's overrides applied."""

    name: str
    description: str
    body: str
    dialect: str  # the harness whose format the source is in
    source: Mapping[str, Any]  # the source's front matter
    overrides: Mapping[str, Any]
    settings: Mapping[str, Any]  # both together, without the above and the tool lists
    allowed: tuple[str, ...] | None  # `Tool` or `Tool(pattern)`; None is every tool
    denied: tuple[str, ...]
    skills: Mapping[str, str]  # name -> its SKILL.md
    tool_names: Mapping[str, str]  # what the harness calls each tool in an agent's list, by Claude Code's name

    @property
    def restricted(self) -> bool:
        return self.allowed is not None or bool(self.denied)

    @property
    def prompt(self) -> str:
        """The body, for a harness that cannot load an agent's skills for it."""
        if not self.skills:
            return self.body
        listed = "".join(f"- {name}: `{path}`\n" for name, path in self.skills.items())
        return f"{self.body}\n## Required Skills\n\nRead these before you start:\n\n{listed}"

    @property
    def role(self) -> str | None:
        """The dispatcher reads it from the installed file, for hooks that apply to a role."""
        role = self.source.get("role")
        return str(role) if role in ROLES else None

    @property
    def read_only(self) -> bool:
        return not self.may("Edit") and not self.may("Write") and "Bash" not in (self.allowed or ())

    @property
    def mcp_tools(self) -> dict[str, tuple[str, str]]:
        """The allowed MCP rules, each with its server and tool, but for those that a denied rule overlaps."""
        denied = list(filter(None, map(mcp_tool, self.denied)))
        tools = {}
        for rule in self.allowed or ():
            tool = mcp_tool(rule)
            if tool and not self.denies(rule) and not any(_overlap(tool, other) for other in denied):
                tools[rule] = tool
        return tools

    def without_placeholders(self) -> tuple[str, list[str]]:
        """The prompt for a harness that fails on a `${word}` in it, and a caveat if it had any.

        The new spellings mean the same to a shell and to a script.
        """

        def respelled(found: re.Match[str]) -> str:
            return "${" + found[1] + ":-}" if found[1].isupper() else "${ " + found[1] + " }"

        body, count = re.subn(r"(?a)\$\{(\w+)\}", respelled, self.prompt)
        return body, ["needed its ${...} respelled"] if count else []

    def denies(self, tool: str) -> bool:
        """A denied pattern denies its whole tool, and a name may have wildcards."""
        return any(fnmatchcase(tool, rule.partition("(")[0]) for rule in self.denied)

    def may(self, tool: str) -> bool:
        return not self.denies(tool) and (self.allowed is None or tool in self.allowed)

    def granted(self, names: Mapping[str, str]) -> list[str]:
        """Which of a harness's tools it gets, given their `names` by Claude Code's. One may stand for several."""
        barred = {name for tool, name in names.items() if self.denies(tool)}
        return list(dict.fromkeys(name for tool, name in names.items() if self.may(tool) and name not in barred))

    def gains(self, names: Mapping[str, str]) -> list[str]:
        """A caveat if it gets a tool that it was not given, because the harness has one name for two."""
        granted = self.granted(names)
        gained = [tool for tool, name in names.items() if name in granted and not self.may(tool)]
        return [f"also allows {', '.join(gained)}"] if gained else []

    def lost(self, kept: Collection[str]) -> list[str]:
        """The tools that it may use and that a list of only those in `kept` takes from it."""
        if self.allowed is None:
            return ["its MCP tools"] if self.denied and "mcp__*" not in kept else []
        return [f"tool {tool}" for tool in self.allowed if tool not in kept and self.may(tool)]

    def model(self, known: str) -> str | None:
        """The model that was chosen for this harness, or the source's if it matches the harness's `known` ids."""
        model: str = self.settings.get("model", "inherit")
        usable = "model" in self.overrides or re.fullmatch(known, model)
        return model if usable and model.lower() not in INHERIT + _TIERS else None

    def unused(self, model: str | None, *used: str) -> list[str]:
        """The settings that are lost if a harness writes only `model` and those in `used`."""
        stated = self.settings.get("model", "inherit")
        lost = [] if model or stated.lower() in INHERIT else [f"model {stated}"]
        return lost + [name for name in self.settings if name not in ("model", *used)]


def _overlap(one: tuple[str, str], other: tuple[str, str]) -> bool:
    """Whether two of `mcp_tool`'s results have a tool in common."""
    return one[0] == other[0] and (one == other or "*" in (one[1], other[1]))
