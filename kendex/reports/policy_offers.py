"""What the `/hooks` panel needs to know of a source: each policy's file, and the entry that installing would write."""

import os
from collections.abc import Sequence
from typing import Any

from kendex.kinds import policy_file
from kendex.kinds.registry import kind_of
from kendex.managers.registry import load_workspace
from kendex.model import BUILTIN, Key, Source
from kendex.sources import addresses
from kendex.sources.catalog import policies
from kendex.sources.store import Sources
from kendex.state.scope import scopes
from kendex.state.workspace import Workspace


def _identify(address: str, workspaces: Sequence[Workspace]) -> tuple[Source, str]:
    """The source behind a section or an address, and what `kendex add` in the first scope should call it."""
    if address == policy_file.section(BUILTIN.name, BUILTIN.address):
        return BUILTIN, BUILTIN.name
    for workspace in workspaces:
        for source in workspace.manifest.sources.values():
            if policy_file.section(source.name, source.address) != address:
                continue
            if workspace is workspaces[0]:
                return source, source.name
            return source, source.address if source.remote else source.location
    return addresses.identify(address, workspaces[0].manifest)[0], address


def describe(address: str, sources: Sources) -> dict[str, Any]:
    workspaces = [load_workspace(scope) for scope in scopes("all")]
    scope = workspaces[0].scope
    source, to_add = _identify(address, workspaces)
    catalog = sources.catalog(source)
    definitions = policies.stated(catalog.snapshot)
    offered = {}
    for name, files in definitions.items():
        item = catalog.items[Key("policy", name)]
        entry = None if item.problem else policy_file.installed(item, source.name, source.address)
        offered[name] = {"file": next(iter(files)), "entry": entry}
    locked = [(key, record) for one in workspaces for key, record in one.lock.items() if kind_of(key).runners]
    return {
        "section": policy_file.section(source.name, source.address),
        "address": to_add,
        "project": None if scope.is_global else os.path.realpath(scope.base),
        "policies": offered,
        "renamed": [key.name for key, record in locked if record.source == source.name and record.origin in offered],
        "ambiguous": any(len(files) > 1 for files in definitions.values()),
    }
