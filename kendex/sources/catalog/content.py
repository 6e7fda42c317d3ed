"""Skills, agents and commands: where they are in a folder, and what they are called."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from kendex import lazy
from kendex.errors import KendexError
from kendex.kinds.registry import TABLES, kind_named
from kendex.model import LINK, SUBMODULE, Details, Item, Key, folders_above, valid_name
from kendex.sources.catalog import files
from kendex.sources.catalog.survey import MAX_DEPTH, Survey, attempt, below, is_sample, is_template

FOLDERS = {kind: TABLES[kind] for kind in ("skill", "agent", "command")}  # Rules have a layout of their own.
PORTABLE_NAME = lazy.pattern(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")  # as the Agent Skills rules have it

_SUFFIX = lazy.pattern(r"(?:\.agent|\.prompt|\.chatmode)?\.md$", re.I)
_ABOUT = lazy.pattern(r"[._].*|[Rr]eadme|README.*|AGENTS|CLAUDE|GEMINI|CHANGELOG|CONTRIBUTING|LICENSE|INDEX|SKILL")
_SUPPORTING = lazy.pattern(r"[._].*|references?|resources|assets|scripts", re.I)


class Found(NamedTuple):
    kind: str
    path: str  # the skill's folder or the Markdown file, at the end of any links
    name: str
    group: str = ""  # the folder that holds it, below the one that was searched


def is_skill(survey: Survey, folder: str) -> bool:
    return folder in survey.skills


def _group(path: str, folder: str) -> str:
    return below(path, folder).rpartition("/")[0].rpartition("/")[2].strip("._")


def _stands_for_skill(survey: Survey, link: str) -> bool:
    """Whether a link leads to a skill. A broken link or a submodule counts if it lies where a skill would."""
    end = survey.snapshot.follow(link)
    if end and is_skill(survey, end):
        return True
    parent, _, name = link.rpartition("/")
    is_flawed = not end or survey.snapshot.modes.get(end) == SUBMODULE
    return is_flawed and parent.endswith("skills") and "." not in name


def skills_in(survey: Survey, folder: str) -> list[Found]:
    """The outermost skills below `folder`."""
    snapshot = survey.snapshot
    ends = {}  # each skill's path, and the folder that it leads to
    for path in snapshot.under(folder):
        parent, _, name = path.rpartition("/")
        if name.lower() == "skill.md" and parent != folder:
            ends[parent] = parent
        elif snapshot.modes[path] in (LINK, SUBMODULE) and _stands_for_skill(survey, path):
            ends[path] = snapshot.follow(path) or path
    return [
        Found("skill", end, posixpath.basename(path), _group(path, folder))
        for path, end in ends.items()
        if ends.keys().isdisjoint(folders_above(path)) and _is_on_offer(below(path, folder))
    ]


def _is_on_offer(skill: str) -> bool:
    return skill.count("/") < MAX_DEPTH and not is_sample(posixpath.dirname(skill)) and not is_template(skill)


def documents_in(survey: Survey, kind: str, folder: str) -> list[Found]:
    """The agents or commands below `folder`."""
    found = []
    for path in survey.snapshot.under(folder):
        *groups, file = below(path, folder).split("/")
        name = _SUFFIX.sub("", file)
        if name == file or len(groups) > 2 or _ABOUT.fullmatch(name) or is_template(name):
            continue
        is_part = any(is_skill(survey, parent) for parent in islice(folders_above(path), len(groups)))
        if not is_part and not any(is_sample(group) or _SUPPORTING.fullmatch(group) for group in groups):
            found.append(Found(kind, survey.file("", path) or path, name, _group(path, folder)))
    return found


def gemini_commands(survey: Survey, folder: str) -> list[Found]:
    paths = (path for path in survey.snapshot.under(folder) if path.endswith(".toml"))
    names = {path: posixpath.basename(path).removesuffix(".toml") for path in paths}
    return [Found("command", path, name, _group(path, folder)) for path, name in names.items()]


def at(survey: Survey, kind: str, path: str | None) -> list[Found]:
    """What a manifest means by a path: one item, or a folder of them."""
    if path is None:
        return []
    if not kind_named(kind).is_folder:
        if path not in survey.snapshot.modes:
            return documents_in(survey, kind, path)
        name = posixpath.basename(path)
        return [Found(kind, path, _SUFFIX.sub("", name))] if _SUFFIX.search(name) else []
    folder = posixpath.dirname(path) if posixpath.basename(path).lower() == "skill.md" else path
    if not is_skill(survey, folder):
        return skills_in(survey, folder)
    return [Found(kind, folder, posixpath.basename(folder) or _root_name(survey))]


def _root_name(survey: Survey) -> str:
    """A skill that is a whole source has no folder to be named after."""
    path = survey.file("", survey.skills[""])
    stated = survey.front_matter(path).get("name") if path else None
    if isinstance(stated, str) and PORTABLE_NAME.fullmatch(stated):
        return str(stated)
    return survey.snapshot.name


def _skill(key: Key, survey: Survey, folder: str) -> Item:
    if survey.snapshot.modes.get(folder) == SUBMODULE:
        raise KendexError(files.submodule(folder))
    main = survey.skills.get(folder)
    real = survey.file("", main) if main and survey.snapshot.modes[main] == LINK else main
    if not real:
        raise KendexError(files.bad_link(main or folder))
    if folder:
        item = Item(key, files.gather(survey.snapshot, folder))
    else:
        item = survey.whole(key, "")._replace(aliases=(survey.snapshot.name,))
    others = {name: path for name, path in item.files.items() if name.lower() != "skill.md"}
    return item._replace(files={kind_named("skill").main_file: real, **others})


def _item(key: Key, survey: Survey, found: Found) -> Item:
    if kind_named(found.kind).is_folder:
        return _skill(key, survey, found.path)
    if survey.snapshot.modes[found.path] in (LINK, SUBMODULE):
        raise KendexError(files.bad_link(found.path))
    if found.path.endswith(".toml"):
        description = str(survey.document(found.path).get("description", ""))
        return Item(key, {kind_named(found.kind).main_file: found.path}, description, details=Details(dialect="gemini"))
    is_copilot = found.path.lower().endswith((".agent.md", ".chatmode.md", ".prompt.md"))
    return Item(
        key, {kind_named(found.kind).main_file: found.path}, details=Details(dialect="copilot" if is_copilot else "")
    )


def _same(survey: Survey, one: Item, other: Item) -> bool:
    identify = survey.snapshot.object_id
    if not one.files or one.files.keys() != other.files.keys():
        return False
    return all(identify(path) == identify(other.files[name]) for name, path in one.files.items())


def tidy_name(name: str) -> str:
    """A valid name for a file or folder. Empty if nothing of its own is left."""
    return name if valid_name(name) else re.sub(r"[^\w.+]+", "-", name).strip("-.+")


def _key(found: Found, plugin: str, has_namesake: bool) -> Key:
    """A name has two parts at most, so within a plugin the group is named only to tell namesakes apart."""
    group = tidy_name(found.group)
    own = tidy_name(found.name) or found.name
    if not plugin:
        return Key(found.kind, posixpath.join(group, own))
    if group and has_namesake:
        return Key(found.kind, f"{plugin}/{group}-{own}")
    return Key(found.kind, f"{plugin}/{own}")


def offer(survey: Survey, candidates: Iterable[Found], plugin: str = "") -> list[Key]:
    """Add those that no layout has added yet, and give the names of all. Identical copies are one item."""
    by_place: dict[tuple[str, str], Found] = {}
    for found in candidates:  # One that is found again keeps its first name, and moves to the end.
        earlier = by_place.pop((found.kind, found.path), found)
        by_place[found.kind, found.path] = earlier
    fresh = [found for place, found in by_place.items() if place not in survey.offered]
    uses = Counter((found.kind, found.name) for found in fresh)
    first: dict[tuple[str, str], Item] = {}  # by kind and name
    for found in fresh:
        key = _key(found, plugin, has_namesake=uses[found.kind, found.name] > 1)
        item = attempt(_item, key, survey, found)
        twin = first.setdefault((found.kind, found.name), item)
        if twin is not item and _same(survey, twin, item):
            item = twin
        elif item.key in survey.items:
            survey.warnings.append(f"skipped {found.path}: there already is a {item.key}")
        survey.offered[found.kind, found.path] = survey.add(item.with_details(plugin=plugin) if plugin else item)
    keys = [survey.offered[place] for place in by_place]
    return [key for key in dict.fromkeys(keys) if key]
