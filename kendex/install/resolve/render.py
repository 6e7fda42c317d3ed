"""Requirement + catalog -> a record whose outputs have their content."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kendex import __version__
from kendex.errors import KendexError, nearest
from kendex.install.resolve import baselines, screen, surroundings
from kendex.install.resolve.needs import members_source
from kendex.install.resolve.resolution import Resolution
from kendex.install.resolve.surroundings import InCatalog
from kendex.kinds.kind import Rendering, Target
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.model import (
    Blob,
    Files,
    Handler,
    Item,
    Key,
    Record,
    Source,
    Table,
    is_commit,
    short,
    valid_name,
    value_digest,
)
from kendex.sources.catalog import handlers as dialects
from kendex.sources.catalog import header
from kendex.sources.catalog.catalog import Catalog
from kendex.state.manifest import Manifest

if TYPE_CHECKING:
    from kendex.state.forks import Fork


def not_offered(key: Key, source: Source, catalog: Catalog) -> KendexError:
    choices = catalog.matches(key)
    if choices:
        names = ", ".join(choice.name for choice in choices)
        return KendexError(f"source '{source.name}' has several {key.kind}s named '{key.name}'. Choose from {names}.")
    offered = [catalog.name(other) for other in catalog.keys]
    kinds = [other.kind for other in offered if other.name == key.name and other.kind in OFFERED_KINDS]
    if kinds:
        hint = f" It has a {kinds[0]} of that name."
    else:
        hint = nearest(key.name, (other.name for other in offered if other.kind == key.kind))
    at = f" at {short(source.rev)}" if source.rev else ""
    return KendexError(f"source '{source.name}' has no {key}{at}.{hint}")


def _rendering(resolution: Resolution, item: Item, files: Files, target: Target) -> Rendering:
    """Of an item that is enabled."""
    key = target.key
    rendering = surroundings.rendered(resolution, target, partial(kind_of(key).render, item, files))
    if rendering.runs_code:
        resolution.with_code.add(key)
    if item.details.plugin:
        resolution.plugins[key] = item.details.plugin
    if not item.details.baseline:
        return rendering
    switches = baselines.switches(key, item.details.baseline, resolution.requirements[key].source, target.places)
    return rendering._replace(outputs=(*rendering.outputs, *switches))


def _fork_of(resolution: Resolution, key: Key) -> "Fork | None":
    """None for a forked plugin too, which has its members with it."""
    if not resolution.requirements[key].source.is_local or kind_of(key).has_members:
        return None
    return resolution.manifest.forks.get(key)


def _item(resolution: Resolution, key: Key, catalog: Catalog | None, found: Key) -> tuple[Item, str]:
    """The item, and the hash of its content."""
    options = resolution.requirements[key].options
    if not catalog:
        return _defined(key, options.definition, resolution.manifest), value_digest(options.stored())
    item = _with_held_remote(resolution, key, catalog.items[found])
    fork = _fork_of(resolution, key)
    if fork:
        item = item._replace(details=fork.details)
    return item, catalog.hash_of(found)


def render(resolution: Resolution, key: Key, catalog: Catalog | None, found: Key) -> Record:
    """`found` is the item's full name in `catalog`, which is None for what the manifest itself defines."""
    requirement = resolution.requirements[key]
    source = requirement.source
    places = resolution.scope.places
    item, content = _item(resolution, key, catalog, found)
    around = surroundings.of(resolution, key, item, catalog) if catalog else None
    target = requirement.target(key, places)._replace(surroundings=around)
    rendering = Rendering()
    if requirement.enabled:
        files = catalog.read(found) if catalog else _files_of_defined(item)
        _screen(resolution, key, item, files, content)
        rendering = _rendering(resolution, item, files, target)
    elif requirement.options.whole and kind_of(key).has_members:  # It keeps its form while it is disabled.
        rendering = Rendering(needs=kind_of(key).render(item, {}, target).needs)
    fork = _fork_of(resolution, key)
    needs = _Needs(fork.needs if fork else ())
    if around and not fork:
        needs = _needs(key, item, rendering, around)
    lacks = [f"it needs {need}, which its source does not offer" for need in needs.absent]
    resolution.notes[key] = (*item.details.notes, *baselines.own_notes(resolution, key, rendering.notes), *lacks)
    return Record(
        source=source.name,
        address=source.address,
        rev=source.rev,
        commit=catalog.commit if catalog else "",
        origin=found.name,
        hash=content,
        version=__version__,
        harnesses=requirement.harnesses,
        settings=requirement.settings(key, places),
        outputs=rendering.outputs,
        needs=needs.offered,
        handlers=rendering.handlers,
        imports=rendering.imports,
        unsupported=rendering.unsupported,
        remote=item.remote,
        baseline=item.details.baseline,
    )


def _defined(key: Key, fields: Table, manifest: Manifest) -> Item:
    if not manifest.is_custom_hook(key):
        return Item(key)
    where = f"{manifest.path}: custom {key}"
    if "dialect" in fields:
        handlers: tuple[Handler, ...] = (dialects.of_custom_hook(fields, where),)
    else:
        handlers = header.handlers(fields, where, command=fields["command"])
    agents = fields.get("agents", "all")
    if agents != "all":
        only = (agents,) if isinstance(agents, str) else tuple(agents)
        handlers = tuple(handler._replace(agents=only) for handler in handlers)
    return Item(key, handlers=handlers)


def _files_of_defined(item: Item) -> Files:
    """The dispatcher runs a handler in a harness's own dialect only while its hook has a folder."""
    has_dialect = any(handler.plugin for handler in item.handlers)
    return {"README": Blob(b"This hook is a command in kendex.toml.\n")} if has_dialect else {}


def _screen(resolution: Resolution, key: Key, item: Item, files: Files, content: str) -> None:
    is_built_in = resolution.requirements[key].source.via == "builtin"
    is_locked = key in resolution.lock and resolution.lock[key].hash == content
    objection = screen.objection(item, files, is_new=not is_built_in and not is_locked)
    if not objection or content in resolution.manifest.table("allowed-content"):
        return
    resolution.refused[key] = KendexError(
        f"{key} was refused: {objection}. If you have read it and want it as it is, add"
        f" `--allow-unsafe {shlex.quote(f'{key.name}@{content}')}`."
    )
    if not resolution.selection.reviewing:
        raise resolution.refused[key]


def _with_held_remote(resolution: Resolution, key: Key, item: Item) -> Item:
    """A pinned entry of a marketplace also holds the repository that it points at."""
    source = resolution.requirements[key].source
    remote = members_source(item.remote, key, source)
    if not item.remote or not is_commit(source.rev) or is_commit(remote.rev):
        return item
    lock = resolution.lock
    members = (lock[need] for need in lock.get(key, Record()).needs if need in lock)
    locked = next((member.commit for member in members if member.address == remote.address), "")
    return item._replace(remote=remote._replace(rev=locked or resolution.sources.latest(remote).commit).spelled)


class _Needs(NamedTuple):
    offered: tuple[Key, ...]  # by the names that they install under
    absent: Sequence[Key] = ()


def _needs(key: Key, item: Item, rendering: Rendering, around: InCatalog) -> _Needs:
    catalog = around.catalog
    stated = [*item.needs, *rendering.needs, *(other for other in rendering.neighbours if other in catalog.items)]
    if item.remote and not item.needs:
        stated += catalog.plugin_members(item.key.name)
        if not stated:
            raise KendexError(f"{key} points at {around.source.address}, which offers nothing that can be installed")
    plugin = item.key.name.rpartition("/")[0]
    elsewhere = baselines.elsewhere(key, item.details.baseline, around.source)
    offered = set(elsewhere)
    absent = []
    for need in dict.fromkeys(need for need in stated if need not in elsewhere):
        found = catalog.find(need, f"{plugin}/{need.name}" if plugin else "")
        if found and valid_name(found.name):
            offered.add(around.needed_as(found))
        else:
            absent.append(need)
    return _Needs(tuple(sorted(offered - {key})), absent)
