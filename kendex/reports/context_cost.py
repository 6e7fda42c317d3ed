"""What each harness's instructions and skill list cost in context, and what a known budget cuts off."""

import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from typing import Any, NamedTuple

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.harnesses import settings
from kendex.harnesses.content import is_true
from kendex.harnesses.instructions import RULES, Instructions
from kendex.harnesses.loading import places_of
from kendex.harnesses.places import SKILL
from kendex.harnesses.record import Harness, SkillBudget, Skills
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.rules import Rules
from kendex.kinds import rule
from kendex.replay import reads
from kendex.runtime.system.paths import checkout_of, upwards
from kendex.state.scope import Scope

BYTES_PER_TOKEN = 4
MAX_IMPORT_DEPTH = 5

_MAX_NAMED = 5


class Cost(NamedTuple):
    harness: str
    instructions: dict[str, int]  # the tokens of each file
    skills: int
    skill_tokens: int
    undescribed: list[str]  # skills that are past the budget
    cuts: list[str]  # sentences


def tokens(size: int) -> int:
    """An estimate from a number of bytes. Each model counts in its own way."""
    return math.ceil(size / BYTES_PER_TOKEN)


def _regular_bytes(path: str, status: os.stat_result) -> bytes:
    """Empty for what is no file, or cannot be read."""
    with suppress(OSError):
        return reads.content_of_size(path, status.st_size) if stat.S_ISREG(status.st_mode) else b""
    return b""


def _bytes(path: str) -> bytes:
    with suppress(OSError):
        return _regular_bytes(path, os.stat(path))
    return b""


def _fields(path: str, data: bytes) -> dict[str, Any]:
    try:
        return frontmatter.read(data, path).fields
    except KendexError:
        return {}


def _loaded(rules: Rules, scope: Scope) -> list[str]:
    """The instruction files that a harness loads, with any that holds nothing but kendex's rules."""
    files = Instructions(scope)
    present = [path for tier in files.tiers(rules) for path in tier if os.path.isfile(scope.locate(path))]
    spare = [rules.spare_file] if rules.spare_file and not scope.is_global else []
    paths = map(scope.locate, files.loaded(rules, present) or spare)
    return list(filter(os.path.isfile, paths))


def _rule_files(name: str, scope: Scope) -> Iterator[str]:
    """The files in a harness's own folder of rules."""
    folder = RULES[name].folder
    place = HARNESSES[name].path(folder.location, scope.places) if folder else ""
    if folder and place:
        root = scope.locate(place)
        yield from (f"{root}/{one}" for one in sorted(glob(f"**/*{folder.suffix}", root_dir=root, recursive=True)))


def _is_always_on(path: str, name: str) -> bool:
    """A harness takes no notice of globs in another's spelling."""
    folder = RULES[name].folder
    assert folder
    fields = _fields(path, _bytes(path))
    if not folder.takes_requests and not (folder.understands and folder.understands(fields)):
        return True
    return rule.parse(fields, name).is_always_on


def _imports(path: str) -> Iterator[str]:
    for name in re.findall(r"(?m)^@(\S+)", _bytes(path).decode("utf-8-sig", "replace").replace("\0", "")):
        imported = os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
        if os.path.isfile(imported):
            yield imported


def _in_scope(name: str, scope: Scope) -> list[str]:
    rules = RULES[name]
    owners = [name, rules.borrows_from] if rules.borrows_from and not scope.is_global else [name]
    in_folders = [path for owner in owners for path in _rule_files(owner, scope) if _is_always_on(path, owner)]
    return [*_loaded(rules, scope), *in_folders]


def _always_loaded(name: str, scope: Scope) -> list[str]:
    """A file counts once, however many links lead to it."""
    scopes = [scope] if scope.is_global else [Scope(), scope]
    wave = [path for one in scopes for path in _in_scope(name, one)]
    wave += list(filter(os.path.isfile, settings.layers(scope, RULES[name].appended)))[:1]
    found: dict[str, str] = {}
    for _ in range(MAX_IMPORT_DEPTH + 1):
        for path in wave:
            found.setdefault(os.path.realpath(path), path)
        if not RULES[name].imports_in:
            break
        counted = {path for path in wave if found[os.path.realpath(path)] == path}
        wave = [imported for path in counted for imported in _imports(path)]
    return list(found.values())


def instruction_files(scope: Scope) -> list[str]:
    """Every file of this scope that some harness may take as instructions."""
    files = Instructions(scope)
    found: list[str] = []
    for name, rules in RULES.items():
        for tier in files.tiers(rules):
            found += map(scope.locate, tier)
        found += _rule_files(name, scope)
        found += [scope.locate(path) for path in rules.appended if path.startswith("$") == scope.is_global]
    by_real_path = {os.path.realpath(path): path for path in sorted(found) if os.path.isfile(path)}
    return list(by_real_path.values())


def _byte_cut(harness: Harness, scope: Scope, sizes: dict[str, int]) -> Iterator[str]:
    """Shortens `sizes` to what is sent."""
    budget = RULES[harness.name].budget
    if not budget or scope.is_global:
        return
    chosen, _ = settings.setting(settings.layers(scope, budget.files), budget.key)
    limit = chosen if isinstance(chosen, int) and chosen >= 0 else budget.size
    for path, size in sizes.items():
        if os.path.dirname(path) == scope.base and size > limit:
            sizes[path] = limit
            line = _bytes(path).count(b"\n", 0, limit) + 1
            yield (
                f"{scope.show(path)} is cut off at line {line}: {harness.title} takes {limit:,} of its {size:,} bytes."
                f" Shorten it, or raise `{budget.key}`."
            )


def _skill_folders(harness: Harness, scope: Scope) -> list[str]:
    return [scope.locate(place.path) for place in places_of(harness, scope) if place.suffix == SKILL]


def _skill_folders_above(harness: Harness, scope: Scope) -> list[str]:
    """Those between the top of the checkout and a nested project, the outermost first."""
    top = checkout_of(scope.base)
    if not top or not harness.skills or not harness.skills.finds_above:
        return []
    above = [Scope(folder) for folder in upwards(scope.base) if folder != scope.base and folder.startswith(top)]
    if harness.skills.only_shared_above:
        return [outer.locate(outer.places.shared_skills) for outer in reversed(above)]
    return [folder for outer in reversed(above) for folder in _skill_folders(harness, outer)]


def _visible_names(folder: str) -> list[str]:
    with suppress(OSError):
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    return []


class _Skills:
    """Several harnesses read the same folders."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._fields_by_file: dict[tuple[int, int], dict[str, Any]] = {}

    def _fields(self, path: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        identity = (status.st_dev, status.st_ino)
        if identity not in self._fields_by_file:
            self._fields_by_file[identity] = _fields(path, _regular_bytes(path, status))
        return self._fields_by_file[identity]

    def descriptions(self, harness: Harness) -> dict[str, str]:
        """By name, for the skills that the model may choose."""
        folders = _skill_folders(harness, Scope())
        if not self._scope.is_global:
            folders += _skill_folders_above(harness, self._scope) + _skill_folders(harness, self._scope)
        found = {}
        for folder in folders:
            for name in _visible_names(folder):
                fields = self._fields(f"{folder}/{name}{SKILL}")
                if fields is not None and not is_true(fields.get("disable-model-invocation")):
                    found[name] = str(fields.get("description") or "")
        return dict(sorted(found.items()))


def _past_budget(descriptions: dict[str, str], budget: SkillBudget | None) -> list[str]:
    if not budget:
        return []
    used = 0
    past = []
    for name, description in descriptions.items():
        used += len(name) + len(description) + budget.per_skill
        if used > budget.characters:
            past.append(name)
    return past


def _skill_cut(harness: Harness, budget: SkillBudget | None, count: int, past: list[str]) -> Iterator[str]:
    if past and budget:
        names = ", ".join(past[:_MAX_NAMED])
        more = f" and {len(past) - _MAX_NAMED} more" if len(past) > _MAX_NAMED else ""
        yield (
            f"about {len(past)} of {count} skills are listed without their description: {names}{more}."
            f" {harness.title} has room for about {budget.characters:,} characters"
            f"{budget.caveat}. Disable the skills that you do not use."
        )


def _shown(path: str, scope: Scope) -> str:
    return scope.show(path) if path.startswith(f"{scope.base}/") else Scope().show(path)


def _cost(harness: Harness, scope: Scope, skills: _Skills) -> Cost:
    listing = harness.skills or Skills()
    sizes = {path: os.path.getsize(path) for path in _always_loaded(harness.name, scope)}
    descriptions = skills.descriptions(harness)
    past = _past_budget(descriptions, listing.budget)
    cuts = [*_byte_cut(harness, scope, sizes), *_skill_cut(harness, listing.budget, len(descriptions), past)]
    described = descriptions.keys() - past if listing.lists_descriptions else ()
    listed = "".join(descriptions) + "".join(descriptions[name] for name in described)
    skill_tokens = tokens(len(listed.encode(errors="replace")))
    files = {_shown(path, scope): tokens(size) for path, size in sizes.items()}
    return Cost(harness.name, files, len(descriptions), skill_tokens, past, cuts)


def costs(scope: Scope, declared: tuple[str, ...]) -> list[Cost]:
    """Of a session that starts at the top of this scope, in each harness that is `declared` or in use."""
    skills = _Skills(scope)
    in_use = {*declared, *scope.detect_harnesses()}
    found = [_cost(HARNESSES[name], scope, skills) for name in RULES if name in in_use]
    return [cost for cost in found if cost.instructions or cost.skills]
