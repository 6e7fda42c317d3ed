"""rulesync: it hashes the skills and rules that it has fetched, from which it generates each harness's copy."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from kendex.formats import jsonc
from kendex.formats.values import list_at, table_at
from kendex.harnesses.loading import places_for
from kendex.harnesses.registry import HARNESSES
from kendex.managers import hashes
from kendex.managers.installed import (
    Condition,
    Installed,
    Manager,
    document,
    named,
    skill_folders,
    skill_roots,
    text_at,
    upstream,
)
from kendex.model import Output, Table
from kendex.replay import reads
from kendex.state.scope import Scope

LOCK = "rulesync.lock"

_CONFIG = "rulesync.jsonc"
_FIELDS = {"skill": "skills", "rule": "rules"}  # of a source, in the lock and in the config
_SELECTIONS = {"skills": ("skillSelection",), "rules": ("ruleSelection", "resolvedRuleNames")}
_GENERATE = ("npx", "rulesync", "generate")
_UPDATE = (("npx", "rulesync", "install", "--update"), _GENERATE)


def _condition(folder: str, recorded: str) -> Condition:
    spellings = hashes.spellings(hashes.files_in(folder))
    is_intact = any("sha256-" + hashes.of_stream(files, b"\0") == recorded for files in spellings)
    return Condition.INTACT if is_intact else Condition.EDITED


def _rule_condition(path: str, recorded: str) -> Condition:
    return Condition.INTACT if hashes.has_sha256(path, recorded) else Condition.EDITED


def _rules(entry: Table, lock: str, scope: Scope) -> Iterator[Installed]:
    folders = places_for("rule", HARNESSES.values(), scope)
    for name in table_at(entry, "rules"):
        key = named("rule", name, lock)
        path = f"{scope.base}/.rulesync/rules/.curated/{name}.md"
        if reads.stat(path) and os.path.isfile(path):
            generated = dict.fromkeys(f"{scope.locate(place.path)}/{name}{place.suffix}" for place in folders)
            yield Installed(
                key,
                (path, *filter(reads.exists, generated)),
                subpath=os.path.normpath(f"{text_at(entry, 'rulesPath') or 'rules'}/{name}.md"),
                condition=_rule_condition(path, text_at(entry, "rules", name, "integrity")),
            )


def _skills(entry: Table, lock: str, generated: dict[str, tuple[str, ...]]) -> Iterator[Installed]:
    for name in table_at(entry, "skills"):
        key = named("skill", name, lock)
        folder = f"{os.path.dirname(lock)}/.rulesync/skills/.curated/{name}"
        if reads.exists(f"{folder}/SKILL.md"):
            condition = _condition(folder, text_at(entry, "skills", name, "integrity"))
            yield Installed(key, (folder, *generated.get(name, ())), condition=condition)


def read(scope: Scope) -> Iterator[Installed]:
    lock = f"{scope.base}/{LOCK}"
    sources = {} if scope.is_global else table_at(document(lock), "sources")
    generated = skill_folders(skill_roots(scope)) if sources else {}
    for spelled, entry in sources.items():
        for item in (*_skills(entry, lock, generated), *_rules(entry, lock, scope)):
            yield item._replace(
                source=upstream(spelled, text_at(entry, "requestedRef")),
                commit=text_at(entry, "resolvedRef"),
                update=_UPDATE,
                restore=(("rm", "-r", item.paths[0]), ("npx", "rulesync", "install"), _GENERATE),
            )


def _repository(spelled: str) -> str:
    """Alike for a key of the lock, and for the config's `OWNER/REPO@REF:PATH` or URL."""
    plain = re.sub(r"^(?:https://(?:www\.)?github\.com/|github:)", "", spelled.lower())
    short = re.match(r"[\w.-]+/[\w.-]+", plain)
    return (short[0] if short else plain).rstrip("/").removesuffix(".git")


def _config_with(text: str, spelled: str, remaining: dict[str, list[str]], path: str) -> str:
    """Its source names only the items that remain, and goes with the last."""
    for stated in list_at(jsonc.parse(text, path), "sources"):
        if _repository(text_at(stated, "source")) != _repository(spelled):
            continue
        entry = Output("json", path, "", ("sources",), json.dumps(stated["source"], ensure_ascii=False))
        if not remaining:
            return jsonc.drop(text, entry, path, [entry.key])
        unused = {field for field in _SELECTIONS if field not in remaining}
        if "rules" in unused:
            unused.add("rulesPath")
        kept = {name: value for name, value in stated.items() if name not in unused}
        return jsonc.put(text, entry._replace(content=kept | remaining), path, None)
    return text


def without(items: Sequence[Installed], scope: Scope) -> dict[str, str]:
    """Its lock and its config, by path, once these items have left."""
    lock_path = f"{scope.base}/{LOCK}"
    config_path = f"{scope.base}/{_CONFIG}"
    lock = dict(document(lock_path))
    old = reads.text(config_path) or ""
    config = old
    leaving = {(_FIELDS[item.key.kind], item.key.name) for item in items}
    for spelled, entry in list(lock["sources"].items()):
        if leaving.isdisjoint((field, name) for field in _SELECTIONS for name in table_at(entry, field)):
            continue
        for field, selections in _SELECTIONS.items():
            entry[field] = {name: row for name, row in table_at(entry, field).items() if (field, name) not in leaving}
            entry.update({selection: list(entry[field]) for selection in selections if selection in entry})
        remaining = {field: list(entry[field]) for field in _SELECTIONS if entry[field]}
        if not remaining:
            del lock["sources"][spelled]
        config = _config_with(config, spelled, remaining, config_path)
    texts = {lock_path: json.dumps(lock, indent=2, ensure_ascii=False) + "\n" if lock["sources"] else ""}
    return texts if config == old else texts | {config_path: config}


MANAGER = Manager("rulesync", read, LOCK, without=without)
