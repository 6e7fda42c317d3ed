"""A skill is stored once, in the folder that most harnesses share, and linked for the others."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from kendex import model
from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.harnesses.content import NOT_IMPLICIT, Unsupported, is_true
from kendex.harnesses.places import Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.kinds import references, relocation, translation
from kendex.kinds.kind import Kind, Options, Rendering, Target
from kendex.model import Blob, Files, Item, Key, Output

if TYPE_CHECKING:
    from kendex.formats.frontmatter import Document

MAIN = "SKILL.md"

_SETTINGS = "kendex.settings.toml"  # Some catalogs' skills read it, and ship an example of it.
_SCAFFOLD = """\
---
name: "NAME"
description: Say what this skill does and when to use it. The model chooses a skill by this line alone.
---

# NAME

Write the steps here. Files beside this one are installed with it; refer to them by relative paths.
"""


def _main(files: Files) -> Blob:
    """SKILL.md as a file of its own: Codex skips one that is a link."""
    name = MAIN
    for _ in files:
        if files[name].mode != model.LINK:
            return files[name]
        name = posixpath.normpath(posixpath.join(posixpath.dirname(name), os.fsdecode(files[name].data)))
        if name not in files:
            break
    raise KendexError(f"the link {MAIN} does not lead straight to a file of its skill")


def _fitted(harness: Harness, fields: dict[str, Any]) -> dict[str, Any]:
    if not harness.skills:
        raise Unsupported(f"{harness.title} has no skills")
    return harness.skills.fit(fields)


def _loadable(document: Document, target: Target) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """Front matter with which the harnesses load it under its installed name; which cannot; and the repairs."""
    name = target.key.slug
    unsupported = {}
    notes = []
    fields = {"name": "", **document.fields} | {"name": name, "description": translation.description(document, name)}
    if not document.fields.get("description"):
        notes.append("it has no description, which some harnesses need; one was taken from its text")
    for harness in target.harnesses:
        try:
            fitted = _fitted(HARNESSES[harness], fields)
        except Unsupported as reason:
            unsupported[harness] = str(reason)
            continue
        changed = [field for field, value in fields.items() if field not in fitted or fitted[field] != value]
        if changed:
            notes.append(f"its {', '.join(changed)} had to change for {harness} to load it")
        fields = fitted
    return fields, unsupported, notes


def _instructed(body: str, instructions: str) -> str:
    marker = "<!-- kendex:project-instructions:{} -->"
    return f"\n{marker.format('start')}\n{instructions}\n{marker.format('end')}\n{body}" if instructions else body


def _dependencies(document: Document, which: str) -> list[str]:
    """A plain list names programs or libraries, not skills."""
    stated = document.fields.get("dependencies")
    return frontmatter.words(stated.get(which)) if isinstance(stated, Mapping) else []


def _optional(item: Item, files: Files) -> list[str]:
    return _dependencies(frontmatter.read(_main(files).data, item.files[MAIN]), "optional")


def _outputs(files: Files, target: Target, served: Iterable[str]) -> tuple[Output, ...]:
    name = target.key.slug
    paths = sorted({f"{HARNESSES[harness].skills_folder(target.places)}/{name}" for harness in served})
    stored = model.tree(f"{target.places.shared_skills}/{name}", files)
    if target.copy or not paths:
        return tuple(stored._replace(path=path) for path in paths)
    return (stored, *(model.link(path, stored.path) for path in paths if path != stored.path))


def _needed_skills(document: Document, options: Options) -> tuple[Key, ...]:
    chosen = [name for name in _dependencies(document, "optional") if name in (options.optional_dependencies or ())]
    return tuple(Key("skill", name) for name in _dependencies(document, "required") + chosen)


def _only_by_hand(files: Files, harnesses: Iterable[str]) -> tuple[Files, list[str]]:
    """The files with which the harnesses keep a skill from the model, and a note on those that cannot."""
    offering = []
    for name in harnesses:
        skills = HARNESSES[name].skills
        if skills and skills.policy_file:
            stated = files.get(skills.policy_file, Blob(b""))
            if not re.search(rb"(?m)^policy:", stated.data) and stated.mode != model.LINK:
                added = (stated.data.rstrip() + b"\n" + NOT_IMPLICIT.encode()).lstrip(b"\n")
                files = {**files, skills.policy_file: Blob(added)}
        elif skills and not skills.hides_from_model:
            offering.append(name)
    if not offering:
        return files, []
    return files, [f"{', '.join(offering)}: offers it to the model despite disable-model-invocation"]


def _caveats(document: Document, harnesses: Iterable[str]) -> list[str]:
    others = ", ".join(name for name in harnesses if name != "claude")
    caveats = []
    if document.fields.get("hooks"):
        caveats.append("its front matter registers hooks" + (f", which do not run in {others}" if others else ""))
    for variable in (relocation.PROJECT, "${CLAUDE_SKILL_DIR}"):
        if others and variable in document.body:
            caveats.append(f"{others}: leaves its {variable} to the model")
    return caveats


def render(item: Item, files: Files, target: Target) -> Rendering:
    followed = references.followed(item, {**files, MAIN: _main(files)}, target)
    files = followed.files
    source = frontmatter.read(files[MAIN].data, item.files[MAIN])
    document, plugin_needs, plugin_notes = relocation.relocated(item, source, target)
    fields, unsupported, notes = _loadable(document, target)
    served = [name for name in target.harnesses if name not in unsupported]
    notes += [*followed.notes, *plugin_notes, *_caveats(document, served)]
    if is_true(fields.get("disable-model-invocation")) and target.surroundings:
        files, offered = _only_by_hand(files, served)
        notes += offered
    body = _instructed(document.body, target.options.instructions)
    if not source.valid:
        notes.insert(0, "its front matter was rewritten so that every harness reads it")
    if not source.valid or fields != source.fields or body != source.body:
        files = {**files, MAIN: files[MAIN]._replace(data=frontmatter.write(fields, body))}
    if f"{_SETTINGS}.example" in files:
        notes.append(f"copy the settings that you need from its {_SETTINGS}.example into the project's {_SETTINGS}")
    return Rendering(
        _outputs(files, target, served),
        unsupported,
        tuple(notes),
        _needed_skills(document, target.options) + followed.needs + plugin_needs,
        neighbours=followed.neighbours,
        runs_code=bool(fields.get("hooks")),
    )


def _may_use_own_folder(harness: Harness, places: Places) -> bool:
    """A harness's folder may have moved since, so each that can stop reading the shared skills counts."""
    skills = harness.skills
    return skills is not None and (not skills.reads_shared or (places.is_global and bool(skills.usual_folder)))


def owns(key: Key, output: Output, places: Places) -> bool:
    parent, _, name = output.path.rpartition("/")
    stored = f"{places.shared_skills}/{key.slug}"
    if output.key or output.member or name != key.slug:
        return False
    if output.path == stored:
        return output.form == "tree"
    if output.form != "tree" and (output.form != "link" or output.digest != stored):
        return False
    for harness in HARNESSES.values():
        if parent == f"{harness.root(places)}/skills" and _may_use_own_folder(harness, places):
            return True
    return False


KIND = Kind(
    "skill",
    render,
    owns,
    option_tables=("skill-instructions", "optional-dependencies"),
    scaffold={"skills/NAME/SKILL.md": _SCAFFOLD},
    main_file=MAIN,
    is_all_prose=True,
    can_copy=True,
    local_path="skills/{name}",
    can_fork=True,
    can_adopt=True,
    needs_description=True,
    refers_to_source=True,
    optional_needs=_optional,
)
