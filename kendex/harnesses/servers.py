"""An MCP server in no harness's format. Its variables are spelled `${NAME}` or `${NAME:-default}`."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from kendex.harnesses.content import VARIABLE
from kendex.model import EMPTY, Table


class Server(NamedTuple):
    type: str  # stdio, http or sse
    argv: Sequence[str]
    env: Mapping[str, str]
    url: str
    headers: Mapping[str, str]
    further: Table  # keys that were written for another harness
    own: Table = EMPTY  # and those that were written for this one

    @property
    def texts(self) -> list[str]:
        return [*self.argv, *self.env.values(), self.url, *self.headers.values()]

    @property
    def variables(self) -> list[str]:
        return sorted({found[1] for text in self.texts for found in re.finditer(VARIABLE, text)})

    @property
    def lost_defaults(self) -> list[str]:
        """What is dropped by a harness that has no defaults, and takes a variable that is not set for nothing."""
        return [f"the default of {m[1]}" for text in self.texts for m in re.finditer(VARIABLE, text) if m[2]]

    def entry(self) -> dict[str, Any]:
        """The shape that most harnesses take."""
        if self.argv:
            return {"command": self.argv[0], "args": list(self.argv[1:]) or None, "env": dict(self.env) or None}
        return {"type": self.type, "url": self.url, "headers": dict(self.headers) or None}

    def respelled(self, spell: Callable[[str], str]) -> "Server":
        return self._replace(
            argv=[spell(word) for word in self.argv],
            env={name: spell(value) for name, value in self.env.items()},
            url=spell(self.url),
            headers={name: spell(value) for name, value in self.headers.items()},
        )

    def through_shell(self) -> "Server":
        """The same local server, with its variables filled in by `sh` where the harness cannot do that."""
        computed = [name for name, value in self.env.items() if re.search(VARIABLE, value)]
        setting = ["env", *(f"{name}={self.env[name]}" for name in computed)] if computed else []
        script = " ".join(["exec", *map(_shell_word, [*setting, *self.argv])])
        literal = {name: value for name, value in self.env.items() if name not in computed}
        return self._replace(argv=["sh", "-c", script], env=literal)

    def with_plain_variables(self, reference: str) -> tuple["Server", list[str]]:
        """For a harness that spells a variable as `reference` does, and has no defaults; and what that drops."""
        if self.argv and self.lost_defaults:
            return self.through_shell(), [*self.further]
        return self.respelled(lambda text: re.sub(VARIABLE, reference, text)), [*self.further, *self.lost_defaults]


def _shell_word(text: str) -> str:
    """One word in which the shell expands the variables and nothing else."""

    def spell(found: re.Match[str]) -> str:
        if not found[1]:
            return "\\" + found[0]
        if not found[2]:
            return "${" + found[1] + "}"
        default = re.sub(r'[\\"$`]', r"\\\g<0>", found[2])
        return "${" + found[1] + ":-" + default + "}"

    return '"' + re.sub(VARIABLE + r'|[\\"$`]', spell, text) + '"'
