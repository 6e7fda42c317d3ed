"""Skills, agents, commands, rules, servers and Pi extensions that have no source. They move into the source `local`."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache

from kendex.actions import adopt
from kendex.actions.importing import from_toml
from kendex.actions.importing.taking import BY_HAND, Context, Stays, Taking
from kendex.errors import KendexError
from kendex.formats.values import list_at, table_at
from kendex.install import local
from kendex.kinds.pi_extension import package_json
from kendex.kinds.registry import kind_of
from kendex.managers.installed import skill_roots
from kendex.managers.unmanaged import Unmanaged
from kendex.model import Blob, Files, checked_name
from kendex.replay import reads
from kendex.state.disk import files_at
from kendex.state.scope import Scope

_INDEXES: tuple[str, ...] = ("index.ts", "index.js")
_IMPORTS_NEIGHBOUR = rb"""\b(?:from|import|require)[ (]*["']\./"""
_IMPORTS_FROM_ABOVE = rb"""\b(?:from|import|require)[ (]*["']\.\./"""


@cache
def _real_skill_roots(scope: Scope) -> frozenset[str]:
    return frozenset(map(os.path.realpath, skill_roots(scope)))


def _require_own_files(paths: Iterable[str], scope: Scope) -> None:
    for path in filter(os.path.islink, paths):
        target = os.path.realpath(path)
        if os.path.dirname(target) not in _real_skill_roots(scope):
            raise Stays(f"it is a live link to {scope.show(target)}")


def paths_of(found: list[Unmanaged], scope: Scope) -> list[str]:
    return [scope.locate(output.path) for output in adopt.places_of(found, scope) if not output.key]


def in_place(found: list[Unmanaged], files: Files, context: Context) -> Taking:
    """An item with these files, which takes the place of what was found."""
    key = found[0].key
    scope = context.scope
    places = adopt.places_of(found, scope)
    paths = paths_of(found, scope)
    table: dict[str, object] = {"harnesses": sorted(adopt.served(found, context.workspace))}
    if kind_of(key).is_page_in_folder and not any(map(os.path.islink, paths)):
        table["method"] = "copy"
    retired = context.as_found(places, files)
    return Taking(key, BY_HAND, table, None, files, retired, local.is_private(key, paths))


def content(found: list[Unmanaged], context: Context) -> Files:
    key = found[0].key
    scope = context.scope
    places = adopt.places_of(found, scope)
    checked_name(key.name, scope.show(places[0].path))
    _require_own_files(paths_of(found, scope), scope)
    if not scope.is_global and any(output.path.startswith("$") for output in places):
        raise Stays("it is set up in your home, and the project's files may be shared")
    if kind_of(key).is_package:
        return _pi_package(key.name, scope.locate(places[0].path))
    if len(places) == 1 and places[0].path.endswith(".toml") and not places[0].key:
        return {kind_of(key).main_file: from_toml.page(key.kind, scope.locate(places[0].path))}
    return adopt.same_everywhere(key, places, context.disk, literals=False)


def _pi_package(name: str, path: str) -> Files:
    """What lies in Pi's `extensions/`, as a package that loads the same file."""
    if os.path.lexists(f"{path}/.git"):
        raise Stays("it is a git checkout. Move it away, and `kendex add` its address")
    if os.path.isdir(path):
        files = files_at(path, holds_code=True)
        entries = [entry for entry in _INDEXES if entry in files][:1]
        outside = _IMPORTS_FROM_ABOVE
    else:
        entries = [os.path.basename(path)]
        files = {entries[0]: Blob(reads.content(path))}
        outside = _IMPORTS_NEIGHBOUR + b"|" + _IMPORTS_FROM_ABOVE
    if any(re.search(outside, blob.data) for file, blob in files.items() if "/" not in file):
        raise Stays("it imports files that lie beside it")
    package = package_json(files, f"{path}/package.json")
    if list_at(package, "pi", "extensions"):
        return files
    loads = table_at(package, "pi") | {"extensions": [f"./{entry}" for entry in entries]}
    text = json.dumps({"name": name, **package, "pi": loads}, indent=2, ensure_ascii=False)
    return files | {"package.json": Blob(f"{text}\n".encode())}


def prepare(found: list[Unmanaged], context: Context, is_named: bool) -> list[Taking]:
    key = found[0].key
    is_extension = kind_of(key).is_package and not found[0].output.key
    if not kind_of(key).can_adopt and not is_extension:
        raise Stays(f"it is only a line in {context.scope.show(found[0].output.path)}, with nothing fetched for it")
    try:
        files = content(found, context)
    except KendexError as error:  # Nothing has failed: kendex cannot keep it as it is.
        raise Stays(str(error)) from None
    context.require_shareable(paths_of(found, context.scope), is_named)
    taking = in_place(found, files, context)
    return [taking._replace(table={}) if is_extension else taking]
