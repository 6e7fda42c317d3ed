"""What the chosen items and the flags of `add` mean for the manifest."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kendex.errors import KendexError, nearest
from kendex.formats.values import without_empty
from kendex.harnesses.registry import none_detected
from kendex.kinds.registry import kind_of
from kendex.model import Changes, Key, Source
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest, table_of
from kendex.state.workspace import Workspace

_OPTIONAL = "optional-dependencies"


class Chosen(NamedTuple):
    """An item to declare."""

    source: Source
    origin: Key  # its name there


class Settings(NamedTuple):
    """How the user wants the chosen items installed."""

    harnesses: tuple[str, ...] = ()
    copy: bool = False
    hold: bool = False  # at today's commit
    optional_skills: Sequence[str] = ()
    without_agents_skills: bool = False
    unpack: bool = False  # a plugin's members one by one, even where a harness could load it whole


def _require_free_name(workspace: Workspace, key: Key, chosen: Chosen) -> None:
    declared = workspace.manifest.items.get(key)
    if declared:
        owner = declared.source.name
        is_same_item = declared.origin.rpartition("/")[2] == chosen.origin.name.rpartition("/")[2]
    else:
        owner = workspace.lock[key].source if key in workspace.lock else chosen.source.name
        is_same_item = True
    if owner != chosen.source.name or not is_same_item:
        raise KendexError(
            f"{key} is already installed from source '{owner}'. Install this one under another name with"
            f" `--as NAME`, or first run `kendex remove {key.name}{workspace.scope.flag}`."
        )


def _declare(manifest: Manifest, key: Key, chosen: Chosen, fields: dict[str, Any]) -> Changes:
    table = table_of(key)
    declared = manifest.items.get(key)
    if not declared:
        origin = "" if chosen.origin.name == key.name else chosen.origin.name
        return {table: without_empty({"source": chosen.source.name, "from": origin}) | fields}
    if "harnesses" in fields:
        present = declared.harnesses or manifest.harnesses or ()
        wider = sorted({*present, *fields["harnesses"]})
        fields = fields | {"harnesses": wider if declared.harnesses or wider != list(present) else None}
    return {(*table, name): value for name, value in (fields | {"enabled": None, "derived": None}).items()}


def _can_be_whole(chosen: Chosen, sources: Sources) -> bool:
    return kind_of(chosen.origin).is_group and sources.catalog(chosen.source).may_be_claude_plugin(chosen.origin)


def declaration(
    workspace: Workspace, sources: Sources, key: Key, chosen: Chosen, settings: Settings, rev: str
) -> Changes:
    """The edits of the manifest for one item. `rev` is one of its own, if it is to have that."""
    _require_free_name(workspace, key, chosen)
    manifest = workspace.manifest
    kind = kind_of(key)
    fields: dict[str, Any] = {
        "harnesses": [] if kind.only_harness else list(settings.harnesses),
        "method": "copy" if settings.copy and kind.can_copy else "",
        "rev": sources.latest(chosen.source).commit if settings.hold else rev,
    }
    if key not in manifest.items and not settings.unpack and _can_be_whole(chosen, sources):
        fields["whole"] = True
    changes = _declare(manifest, key, chosen, without_empty(fields))
    if settings.unpack and manifest.options(key).whole:
        changes[(*table_of(key), "whole")] = None
    if key in manifest.suppressed:
        others = sorted(one.name for one in manifest.suppressed if one.kind == key.kind and one != key)
        changes["suppressed", key.kind] = others or None
    if settings.without_agents_skills and "agent-skills" in kind.option_tables:
        changes["agent-skills", key.name] = []
    return changes


def rev_for_items_only(manifest: Manifest, source: Source, named: Collection[Key]) -> str:
    """The rev that was typed with a declared source, if giving it to the source would move other items."""
    declared = manifest.sources.get(source.name)
    if not named or declared is None or declared.rev == source.rev:
        return ""
    followers = {key for key, item in manifest.items.items() if item.source == declared}
    followers |= {key for key, fork in manifest.forks.items() if fork.source == declared}
    has_own_rev = any("rev" in manifest.table(*table_of(key)) for key in named)
    return source.rev if followers.difference(named) or has_own_rev else ""


def _offered_dependencies(items: Mapping[Key, Chosen], sources: Sources) -> dict[Key, list[str]]:
    having = {key: chosen for key, chosen in items.items() if kind_of(key).optional_needs}
    offered = {}
    for source in {chosen.source for chosen in having.values()}:
        catalog = sources.catalog(source)
        located = {key: catalog.find(chosen.origin) for key, chosen in having.items() if chosen.source == source}
        found = {key: name for key, name in located.items() if name}
        catalog.load(found.values())
        for key, name in found.items():
            optional_needs = kind_of(key).optional_needs
            assert optional_needs
            with suppress(KendexError):  # Installing it will say what is wrong.
                offered[key] = optional_needs(catalog.items[name], catalog.read(name))
    return offered


def optional_dependencies(
    manifest: Manifest, sources: Sources, items: Mapping[Key, Chosen], names: Sequence[str]
) -> dict[Key, Changes]:
    """`--with`, for those of the items that have such a dependency."""
    offered = _offered_dependencies(items, sources) if names else {}
    known = {name for some in offered.values() for name in some}
    for name in names:
        if name not in known:
            raise KendexError(f"--with: no chosen skill has the optional dependency '{name}'.{nearest(name, known)}")
    changes: dict[Key, Changes] = {}
    for key, some in offered.items():
        taken = [name for name in names if name in some]
        if taken:
            earlier = manifest.options(key).optional_dependencies or ()
            changes[key] = {(_OPTIONAL, key.name): list(dict.fromkeys([*earlier, *taken]))}
    return changes


def without_choices(manifest: Manifest, keys: set[Key]) -> Changes:
    """Takes back what `--with` and `--no-auto-skills` have saved. A table goes with its last row."""
    options = {key: manifest.options(key) for key in keys}
    saved = {
        _OPTIONAL: {key.name for key in keys if options[key].optional_dependencies is not None},
        "agent-skills": {key.name for key in keys if options[key].skills == []},
    }
    changes: Changes = {}
    for table, rows in saved.items():
        if rows and rows == manifest.table(table).keys():
            changes[table,] = None
        else:
            changes |= {(table, row): None for row in rows}
    return changes


def default_harnesses(workspace: Workspace, keys: Collection[Key], given: tuple[str, ...]) -> Changes:
    """A manifest that names no harnesses gets those that are in use here, and those that are named."""
    if workspace.manifest.harnesses or not keys:
        return {}
    found = {*workspace.scope.detect_harnesses(), *given}
    found.update(filter(None, (kind_of(key).only_harness for key in keys)))
    if not found:
        found.update(filter(None, (kind_of(key).default_harness for key in keys)))
    if not found:
        raise none_detected()
    if workspace.manifest.table("install"):
        return {("install", "harnesses"): sorted(found)}
    return {("install",): {"harnesses": sorted(found)}}
