"""A command in no harness's format, and its placeholders as each harness spells them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from kendex.harnesses.content import SHELL_OUTPUT, Written, is_true
from kendex.model import EMPTY

_NUMBERED = r"\$ARGUMENTS\[(\d)\]|\$(\d)(?![\w]|[.,]\d)"


class Command(NamedTuple):
    skill_name: str  # where it is written as a skill
    description: str
    text: str  # in its own dialect
    dialect: str  # the harness whose format the source is in
    source: Mapping[str, Any]  # the source's front matter

    @property
    def body(self) -> str:
        """The text with Claude Code's placeholders."""
        if self.dialect == "gemini":
            text = re.sub(r"!\{((?:[^{}`\n]|\{[^{}]*\})+)\}", r"!`\1`", self.text.replace("{{args}}", "$ARGUMENTS"))
            return re.sub(r"@\{([^{}\s]*[./][^{}\s]*)\}", r"@\1", text)
        if self.dialect == "pi":
            text = re.sub(r"\$([1-9])(?![\w]|[.,]\d)", lambda found: f"${int(found[1]) - 1}", self.text)
            return text.replace("$@", "$ARGUMENTS")
        return self.text

    def counting_from_one(self) -> str:
        """The body for a harness whose first argument is `$1`. Claude Code's is `$0`."""
        return re.sub(_NUMBERED, lambda found: f"${int(found[1] or found[2]) + 1}", self.body)

    def _numbers_explained(self) -> str:
        """For a harness that has no numbered arguments. Prose and scripts have `$1` too, so it takes a hint."""
        is_meant = re.search(r"\$ARGUMENTS\[\d", self.body) or "argument-hint" in self.source
        if not is_meant or not re.search(_NUMBERED, self.body):
            return ""
        return "\nA `$` with a number stands for one of the user's arguments, counted from 0.\n"

    def unused(self, *used: str) -> list[str]:
        return [name for name in self.source if name not in ("name", "description", *used)]

    def as_text(self, fields: Mapping[str, Any] | None, *used: str) -> Written:
        """For a harness that fills in no arguments and runs nothing."""
        body = self.body
        if "$ARGUMENTS" in body:
            body += "\n`$ARGUMENTS` stands for whatever the user wrote with this request.\n"
        return Written(fields, body + self._numbers_explained(), self.unused(*used), self.not_run())

    @property
    def only_by_hand(self) -> bool:
        return is_true(self.source.get("disable-model-invocation"))

    def as_skill(self, more: Mapping[str, Any] = EMPTY) -> Written:
        fields = {"name": self.skill_name, "description": self.description, **more}
        return self.as_text(fields, "disable-model-invocation", *more)

    def not_run(self) -> list[str]:
        has_shell_lines = "!" in self.body and re.search(SHELL_OUTPUT, self.body)
        return ["leaves its shell lines to the model"] if has_shell_lines else []

    def with_braced_placeholders(self) -> str:
        """The body for a harness that spells arguments `{{args}}`, and a program's output `!{...}`."""
        if self.dialect == "gemini":
            return self.text
        # A revision such as `HEAD@{1}` names no file, and the harness then leaves it as it is.
        body = re.sub(SHELL_OUTPUT + r"|!\{|@\{(?![\w -]+\})", _braced_injection, self.body)
        body = re.sub(r"\$ARGUMENTS\[(\d)\]", r"$\1", body)
        return body.replace("$ARGUMENTS", "{{args}}") + self._numbers_explained()


def _is_balanced(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _braced_injection(found: re.Match[str]) -> str:
    """What is in `!{...}` is run and the file in `@{...}` is read, so text that only looks like that is broken up."""
    line = found[1] or found[2]
    if line and _is_balanced(line):
        return "!{" + line + "}"
    return re.sub(r"([!@])\{", r"\1 {", found[0])
