"""A command is a prompt that the user runs by name. A harness that has no commands gets it as a skill."""

import re
from contextlib import suppress
from typing import Any

from kendex.errors import KendexError
from kendex.formats import frontmatter, toml
from kendex.formats.frontmatter import Document
from kendex.formats.values import without_none
from kendex.harnesses.commands import Command
from kendex.harnesses.content import Unsupported, Written
from kendex.harnesses.places import SKILL, Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.kinds import references, relocation, translation
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.model import LOCAL, Files, Item, Key, Output

MAIN = "command.md"
BESIDE_A_SKILL = "-command"  # ends its name as a skill where its catalog has a skill of the same name

_SCAFFOLD = """\
---
description: Say what this command does.
argument-hint: "[topic]"
---

Write the prompt here. What the user types after the command follows: $ARGUMENTS
"""


def _without_borrowers(target: Target, fields: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The harnesses that need a copy of their own, and front matter with which the others load one of those."""
    served = []
    for harness in map(HARNESSES.__getitem__, target.harnesses):
        if harness.commands and harness.skills and harness.commands.borrows_from in target.harnesses:
            with suppress(Unsupported):
                fields = harness.skills.fit(fields)
                continue
        served.append(harness.name)
    return served, fields


def _document(item: Item, files: Files) -> Document:
    """One of Gemini CLI's is TOML."""
    path = item.files[MAIN]
    document = frontmatter.read(files[MAIN].data, path)
    if item.details.dialect != "gemini" or document.fields:
        return document
    fields = toml.parse(document.body, path)
    prompt = fields.pop("prompt", None)
    if not isinstance(prompt, str):
        raise KendexError(f"{path}: a command needs a `prompt`")
    return Document(fields, prompt, valid=False)


def _dialect(item: Item, body: str, target: Target) -> str:
    """Pi counts arguments from 1 and Claude Code from 0. An adopted command counts as its own harness does."""
    if item.details.dialect or re.search(r"\$0\b|\$ARGUMENTS\[", body):
        return item.details.dialect or "claude"
    is_adopted = target.source == LOCAL and not item.details.plugin and "claude" not in target.harnesses
    return "pi" if is_adopted or "prompts" in item.files[MAIN].split("/")[:-1] else "claude"


def render(item: Item, files: Files, target: Target) -> Rendering:
    name = target.key.slug
    places = target.places
    document, referred = references.from_file(_document(item, files), target)
    document, needs, notes = relocation.relocated(item, document, target)
    fields = document.fields | {"name": name} if "name" in document.fields else document.fields
    skill_name = name + BESIDE_A_SKILL if item.details.has_namesake else name
    served = list(target.harnesses)
    if not places.is_global and skill_name == name:
        served, fields = _without_borrowers(target, fields)
    description = translation.description(document, name)
    command = Command(skill_name, description, document.body, _dialect(item, document.body, target), fields)

    def write(harness: Harness) -> tuple[Output, Written]:
        commands = harness.commands
        if not commands:
            raise Unsupported(f"{harness.title} has no commands")
        written = commands.write(command._replace(text=relocation.with_project_folder(command.text, harness.name)))
        if commands.are_skills and harness.skills:
            written = written._replace(fields=harness.skills.fit(without_none(written.fields)))
        path = f"{harness.root(places)}/{commands.pattern.format(skill_name if commands.are_skills else name)}"
        return translation.output(path, written, document, files[MAIN].data), written

    rendering = translation.translate(served, write)
    runs_code = bool(fields.get("hooks"))
    return rendering._replace(needs=(*referred, *needs), notes=(*notes, *rendering.notes), runs_code=runs_code)


def owns(key: Key, output: Output, places: Places) -> bool:
    harness, path = translation.holder(output, places)
    if harness is None or harness.commands is None:
        return False
    pattern = harness.commands.pattern
    if not harness.commands.are_skills:
        return output.form == "file" and path == pattern.format(key.slug)
    return output.form == "tree" and path + SKILL in map(pattern.format, (key.slug, key.slug + BESIDE_A_SKILL))


KIND = Kind(
    "command",
    render,
    owns,
    scaffold={"commands/NAME.md": _SCAFFOLD},
    main_file=MAIN,
    local_path="commands/{name}.md",
    can_fork=True,
    can_adopt=True,
    is_named_with_group=True,
    refers_to_source=True,
    may_install_as="skill",
)
