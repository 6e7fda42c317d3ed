"""The flat catalog: `agents/`, `commands/`, `hooks/NAME.sh` or `.py`, `mcp/NAME.toml`, and its `kendex.toml`."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.formats.values import lookup, without_empty
from kendex.kinds.registry import kind_named
from kendex.model import Item, Key, Table
from kendex.sources.catalog import bundles, content, files, header, hook_files, servers
from kendex.sources.catalog.survey import Survey, attempt, is_sample, texts
from kendex.state.scope import MANIFEST

_HOOK = lazy.pattern(r"hooks/(?:[^/]+/)?([^/]+)\.(?:sh|py)")
_SERVER = lazy.pattern(r"mcp/(?!(?:pyproject|Cargo)\.toml)([^/.][^/]*)\.toml")
_ENGINEER = ["dev", "github", "worktree"]
_ROLE_SKILLS = {
    "reviewer": ["dev"],
    "analyst": ["linear", "github"],
    "engineer": _ENGINEER,
    "manager": [*_ENGINEER, "linear", "project-management"],
}


def _matching(survey: Survey, folder: str, pattern: re.Pattern[str]) -> dict[str, str]:
    """The paths that match, each with the name of its item."""
    paths = (path for path in survey.snapshot.under(folder) if not is_sample(posixpath.dirname(path)))
    return {path: found[1] for path in paths if (found := pattern.fullmatch(path))}


def controls(survey: Survey) -> list[str]:
    return [MANIFEST, *_matching(survey, "hooks", _HOOK), *_matching(survey, "mcp", _SERVER)]


def _settings(survey: Survey) -> dict[str, Any]:
    return survey.document(MANIFEST) if survey.file("", MANIFEST) else {}


def _table(settings: Mapping[str, Any], *key: str) -> dict[str, Any]:
    table = lookup(settings, key) or {}
    if not isinstance(table, dict):
        raise KendexError(f"{MANIFEST}: `{'.'.join(key)}` must be a table")
    return table


def _hook(key: Key, survey: Survey, path: str, real: str, fields: dict[str, str]) -> Item:
    script = key.name + posixpath.splitext(path)[1]
    return Item(
        key,
        {script: real, **hook_files.helpers(survey, real)},
        fields.get("description", ""),
        header.handlers(fields, path, script),
    )


def _server(key: Key, survey: Survey, path: str) -> Item:
    return servers.from_toml(key, survey.document(path), path)


def scan(survey: Survey) -> None:
    for path, name in _matching(survey, "hooks", _HOOK).items():
        real = survey.file("", path)
        if not real:
            survey.add(Item(Key("hook", name), problem=files.bad_link(path)))
            continue
        fields = header.read(survey.snapshot.read(real))
        if fields is not None:
            survey.add(attempt(_hook, Key("hook", name), survey, path, real, fields))
    for path, name in _matching(survey, "mcp", _SERVER).items():
        survey.add(attempt(_server, Key("mcp-server", name), survey, path))
    settings = _settings(survey)
    for kind, usual in content.FOLDERS.items():
        # Skills are found without being asked for, and the `agents/` of a skill are its own.
        is_implied = kind != "skill" and (settings or not content.is_skill(survey, ""))
        folders = texts(_table(settings, "catalog").get(usual, [usual] if is_implied else []))
        found = (one for folder in folders for one in content.at(survey, kind, survey.locate("", folder)))
        content.offer(survey, (one for one in found if survey.is_free(one.path)))


def last_resort(survey: Survey) -> None:
    """The source itself may be a folder of agents or commands."""
    for kind in ("agent", "command"):
        if survey.snapshot.name == content.FOLDERS[kind]:
            content.offer(survey, content.at(survey, kind, ""))


def _role(survey: Survey, agent: Item) -> str:
    return str(survey.front_matter(agent.files[kind_named("agent").main_file]).get("role")).lower()


def relate(survey: Survey) -> None:
    """What `kendex.toml` says about how the items belong together."""
    if not survey.file("", MANIFEST):
        return
    settings = _settings(survey)
    for name in _table(settings, "bundles"):
        table = _table(settings, "bundles", name)
        if "source" not in table:  # With one, the repository only uses it.
            survey.add(attempt(bundles.read, Key("bundle", name), table))
    _equip_agents(survey, settings)


def _equip_agents(survey: Survey, settings: Table) -> None:
    """Give each agent the skills of its name and its role, and the catalog's overrides."""
    offered = dict.fromkeys(skill.key.name.rpartition("/")[2] for skill in survey.of_kind("skill"))
    roles = {role: frontmatter.words(row) for role, row in (_ROLE_SKILLS | _table(settings, "role-skills")).items()}
    roles = {role: row for role, row in roles.items() if offered.keys() & row}
    agents = [agent for agent in survey.of_kind("agent") if not agent.problem]
    if roles:
        survey.load(path for agent in agents for path in agent.files.values())
    for agent in agents:
        name = agent.key.name.rpartition("/")[2]
        stem = name.removeprefix("reviewer-")
        named_alike = [skill for skill in offered if f"{skill}-".startswith(f"{stem}-")]
        skills = frontmatter.words(_table(settings, "agent-skills").get(name, named_alike))
        if roles:
            skills += roles.get(_role(survey, agent), [])
        overrides = {
            harness: _table(settings, "agent-frontmatter", harness, name)
            for harness in _table(settings, "agent-frontmatter")
        }
        survey.items[agent.key] = agent.with_details(
            skills=[skill for skill in dict.fromkeys(skills) if skill.rpartition("/")[2] in offered],
            overrides=without_empty(overrides),
        )
