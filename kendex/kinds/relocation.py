"""A plugin's Markdown, as it must read outside the plugin."""

import re
from typing import Any, NamedTuple

from kendex.formats.frontmatter import Document
from kendex.harnesses.places import fit_for_shell
from kendex.kinds import plugin_files, plugin_names
from kendex.kinds.kind import Target
from kendex.kinds.surroundings import PluginFacts
from kendex.model import Item, Key

OPTION = r"\$\{user_config\.([\w.-]+)\}"
PROJECT = "${CLAUDE_PROJECT_DIR}"

_DATA = r"\$\{(?:CLAUDE_)?PLUGIN_DATA\}"
_STARTS_A_WORD = r"(?:(?<![^\s`])(?<![:=,] )|(?<=Bash\())"  # of a shell command, and not a value in JSON or code
# How other formats spell the root. In a Claude plugin these would be a script's own variables.
_OTHER_ROOTS = r"\$\{(?:PLUGIN_ROOT|CURSOR_PLUGIN_ROOT|COPILOT_PLUGIN_ROOT|extensionPath)\}"


class Relocated(NamedTuple):
    document: Document  # no longer `valid` if it has changed: the source's bytes will not do
    needs: tuple[Key, ...] = ()
    notes: tuple[str, ...] = ()


class _Mover:
    def __init__(self, plugin: PluginFacts, target: Target) -> None:
        self.needs: list[Key] = []
        self.notes: list[str] = []
        self._plugin = plugin
        self._target = target
        self._roots = plugin_files.ROOT
        if plugin.dialect != "claude":
            self._roots += rf"|{_OTHER_ROOTS}|(?:~|\$HOME)/\.gemini/extensions/{re.escape(plugin.name)}(?![\w-])"

    def _root(self) -> str:
        self.needs.append(plugin_files.key_of(self._plugin))
        return plugin_files.root(self._plugin, self._target.places)

    def _root_at(self, found: re.Match[str]) -> str:
        return fit_for_shell(self._root(), found.string[: found.start()])

    def _unquoted(self, text: str) -> str:
        """A word that begins with `~` needs no quotes. With them, it would no longer fit its `allowed-tools`."""
        if not re.fullmatch(r"~[\w./-]+", plugin_files.root(self._plugin, self._target.places)):
            return text
        return re.sub(rf'{_STARTS_A_WORD}"((?:{self._roots})[\w./-]*)"(?![^\s`/:)])', r"\1", text)

    def _data(self, found: re.Match[str]) -> str:
        places = self._target.places
        data = f"plugin-data/{self._plugin.name}"
        folder = places.spelled(f"$kendex/{data}") if places.is_global else f"$HOME/.kendex/{data}"
        self.notes.append(f"its plugin's data folder is {folder}, which may have to be made first")
        return fit_for_shell(folder, found.string[: found.start()])

    def _option(self, found: re.Match[str]) -> str:
        if found[1] not in self._plugin.defaults:
            self.notes.append(f"nothing fills in its {found[0]}")
        return self._plugin.defaults.get(found[1], found[0])

    def moved(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.moved(inner) for inner in value]
        if isinstance(value, dict):
            return {name: self.moved(inner) for name, inner in value.items()}
        if not isinstance(value, str):
            return value
        text = value
        if "PLUGIN_ROOT" in text or self._plugin.dialect != "claude":
            text = re.sub(self._roots, self._root_at, self._unquoted(text))
        if self._target.surroundings and "${" in text:
            text = re.sub(OPTION, self._option, re.sub(_DATA, self._data, text))
        text = plugin_names.with_installed_items(text, self._plugin, self._target, self.needs)
        text = plugin_names.with_installed_tools(text, self._plugin, self._target)
        text = text.replace(plugin_names.tool_prefix(self._plugin), "mcp__")
        return value if text == value else text

    def with_programs(self, body: str) -> str:
        """Claude Code has a plugin's `bin/` on the path of its shell."""
        used = [name for name in self._plugin.programs if re.search(rf"(?<![\w/.-]){re.escape(name)}(?![\w/-])", body)]
        if not used:
            return body
        listed = ", ".join(f"`{name}`" for name in used)
        self.notes.append(f"its plugin's bin/ is not on the PATH, so its text now says where to find {', '.join(used)}")
        return f"{body}\nThese programs are not on the PATH. Run them from `{self._root()}/bin/`: {listed}.\n"


def relocated(item: Item, document: Document, target: Target) -> Relocated:
    plugin = plugin_files.plugin_of(item, target)
    if plugin is None:
        return Relocated(document)
    mover = _Mover(plugin, target)
    fields = {name: value if name == "name" else mover.moved(value) for name, value in document.fields.items()}
    body = mover.with_programs(mover.moved(document.body))
    is_unchanged = fields == document.fields and body == document.body
    moved = Document(fields, body, document.valid and is_unchanged)
    return Relocated(moved, tuple(dict.fromkeys(mover.needs)), tuple(dict.fromkeys(mover.notes)))


def with_project_folder(body: str, harness: str) -> str:
    """Only Claude Code fills it in. The others' shells start there."""
    return body if harness == "claude" else body.replace(PROJECT, ".")
