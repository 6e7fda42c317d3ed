"""Relative references that leave an item, and would lead nowhere once it is installed alone."""

import os
import posixpath
import re
from functools import partial
from typing import NamedTuple

from kendex.formats.frontmatter import Document
from kendex.harnesses.places import fit_for_shell
from kendex.kinds import plugin_files
from kendex.kinds.kind import Target
from kendex.kinds.surroundings import Surroundings
from kendex.model import LINK, Files, Item, Key

_UPWARDS = r"(?:\./)?(?:\.\./)+\.?\w(?:[\w./-]|%20)*(?<!\.)"
_REFERENCE = rf"(?m)^[ \t]*(```)|(\{{baseDir\}}/|\$\{{CLAUDE_SKILL_DIR\}}/|(?<![\w./}}-]))({_UPWARDS})".encode()
# A lone file has nothing beside it either, so the target of any link counts.
_FROM_A_FILE = rf"(?<![\w./}}-]){_UPWARDS}|(?<=\]\()[\w.](?:[\w./-]|%20)*(?=[)#])"
_SCRIPTS = (".sh", ".bash", ".py", ".js", ".cjs", ".mjs", ".ts")
# Without its source, whether a path is the plugin's or an example is judged by its looks.
_IN_PROSE = r"(?:agents|commands|hooks|scripts|bin|references|assets|templates|docs)/.*|.*\.\w{1,4}"
_IN_CODE = r"(?:scripts|bin)/.+|.*\.md"


class Followed(NamedTuple):
    files: Files  # with such references led to where their files are installed
    needs: tuple[Key, ...] = ()  # the trees that some lead into
    neighbours: tuple[Key, ...] = ()  # skills that are referred to, and that will be installed beside this one
    notes: tuple[str, ...] = ()


def _in_tree(path: str, surroundings: Surroundings, target: Target, needs: list[Key]) -> str:
    """Where a path of the source is installed, as `Places.spelled` has it. Empty if the source lacks it."""
    found = surroundings.in_tree(path.replace("%20", " "))
    if found is None:
        return ""
    tree, within = found
    if "%20" in path:
        within = within.replace(" ", "%20")
    needs.append(tree)
    folder = plugin_files.folder(surroundings.needed_as(tree), target.places)
    return f"{target.places.spelled(folder)}/{within}"


def _slash(reference: str) -> str:
    return "/" if reference.endswith("/") else ""


class _Rewriter:
    def __init__(self, item: Item, target: Target) -> None:
        self.needs: list[Key] = []
        self.neighbours: set[Key] = set()
        self._item = item
        self._target = target
        self._is_in_code = False

    def rewritten(self, name: str, data: bytes) -> bytes:
        self._is_in_code = False
        return re.sub(_REFERENCE, partial(self._replacement, name), data)

    def _replacement(self, name: str, found: re.Match[bytes]) -> bytes:
        if found[1]:
            self._is_in_code = not self._is_in_code
            return found[0]
        variable = found[2].decode()
        reference = found[3].decode()
        start = "" if variable else posixpath.dirname(name)
        if not posixpath.normpath(posixpath.join(start, reference)).startswith("../"):
            return found[0]
        to_skills = variable + "../" * len(posixpath.join(start, "_").split("/"))
        # Every skills folder of a project is two levels down.
        to_root = "" if self._target.places.is_global else f"{to_skills}../../"
        led = self._as_in_source(posixpath.join(start, reference), to_skills, to_root)
        led = led or self._by_its_looks(posixpath.join(start, reference), to_root)
        return os.fsencode(fit_for_shell(led, os.fsdecode(found.string[: found.start()]))) or found[0]

    def _as_in_source(self, reference: str, to_skills: str, to_root: str) -> str:
        surroundings = self._target.surroundings
        if not surroundings:
            return ""
        path = posixpath.normpath(posixpath.join(surroundings.folder, reference))
        skill = surroundings.skill_at(path)
        if skill:
            key, folder = skill
            self.neighbours.add(key)
            installed = self._target.key if folder == surroundings.folder else surroundings.needed_as(key)
            return to_skills + installed.slug + path.removeprefix(folder) + _slash(reference)
        within = _in_tree(path, surroundings, self._target, self.needs)
        return to_root + within + _slash(reference) if within else ""

    def _by_its_looks(self, reference: str, to_root: str) -> str:
        plugin = plugin_files.plugin_of(self._item, self._target)
        surroundings = self._target.surroundings
        if plugin is None or (surroundings and surroundings.tree):
            return ""
        path = posixpath.normpath(f"skills/_/{reference}")
        if path.startswith("skills/"):
            self.neighbours.add(Key("skill", f"{plugin.name}/{path.split('/')[1]}"))
            return ""
        has_variable = to_root.startswith(("{", "$"))
        is_the_plugins = has_variable or re.fullmatch(_IN_CODE if self._is_in_code else _IN_PROSE, path)
        if path.startswith(".") or not is_the_plugins:
            return ""
        self.needs.append(plugin_files.key_of(plugin))
        return f"{to_root}{plugin_files.root(plugin, self._target.places)}/{path}"


def _out_of_reach(name: str, data: bytes, surroundings: Surroundings) -> list[str]:
    """Notes on a script's paths that lead to files of its source outside every skill. Code is never rewritten."""
    notes = []
    for reference in dict.fromkeys(re.findall(_UPWARDS, data.decode(errors="replace"))):
        path = posixpath.normpath(posixpath.join(surroundings.folder, posixpath.dirname(name), reference))
        if not surroundings.skill_at(path) and surroundings.in_tree(path):
            notes.append(f"it needs {reference}, which its {name} names and will not find: that lies outside the skill")
    return notes


def followed(item: Item, files: Files, target: Target) -> Followed:
    """For a skill."""
    rewriter = _Rewriter(item, target)
    result = dict(files)
    notes = []
    for name, blob in files.items():
        if blob.mode == LINK or b"../" not in blob.data:
            continue
        if name.endswith(".md"):
            result[name] = blob._replace(data=rewriter.rewritten(name, blob.data))
        elif name.endswith(_SCRIPTS) and target.surroundings:
            notes += _out_of_reach(name, blob.data, target.surroundings)
    return Followed(result, tuple(dict.fromkeys(rewriter.needs)), tuple(sorted(rewriter.neighbours)), tuple(notes))


def _may_refer(text: str) -> bool:
    return "../" in text or "](" in text


def from_file(document: Document, target: Target) -> tuple[Document, tuple[Key, ...]]:
    """For an agent or a command, and what it then needs. The model is not told where that file is."""
    surroundings = target.surroundings
    if not surroundings or not _may_refer(document.body):
        return document, ()
    needs: list[Key] = []

    def led(found: re.Match[str]) -> str:
        meant = posixpath.normpath(posixpath.join(surroundings.folder, found[0]))
        within = _in_tree(meant, surroundings, target, needs)
        return fit_for_shell(within, found.string[: found.start()]) + _slash(found[0]) if within else found[0]

    lines = document.body.split("\n")
    body = "\n".join(re.sub(_FROM_A_FILE, led, line) if _may_refer(line) else line for line in lines)
    return Document(document.fields, body, document.valid and not needs), tuple(dict.fromkeys(needs))
