"""For `kendex show`: an item that another manager installed, or that was made by hand, as a catalog of its own."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kendex.install import local
from kendex.kinds.registry import KINDS, kind_of
from kendex.managers.registry import settled_workspace
from kendex.managers.survey import Silenced
from kendex.managers.unmanaged import Finder
from kendex.model import Blob, Key
from kendex.replay import reads
from kendex.reports import inventory, other_drift
from kendex.reports.inventory import Row
from kendex.sources.catalog import catalog
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.fetch.path import FolderSnapshot
from kendex.sources.store import Sources
from kendex.state.scope import Scope
from kendex.state.workspace import reading


class Foreign(NamedTuple):
    scope: Scope
    row: Row

    @property
    def offered_as(self) -> Key:
        key = self.row.key
        kind = kind_of(key).offered_as if key.kind in KINDS else ""
        if not kind:
            return key
        without_marketplace = key.name.rpartition("@")[0] or key.name
        return Key(kind, without_marketplace)


def named(name: str, kinds: Sequence[str], scopes: Sequence[Scope]) -> Iterator[Foreign]:
    """A plugin also goes by its name without its marketplace."""
    for scope in scopes:
        with reading(scope):
            workspace = settled_workspace(scope)
            sources = Sources(online=False)
            others = other_drift.others_in(workspace, sources, Silenced())
            rows = [row for row in inventory.managed(workspace, sources, ()) if row.manager != inventory.KENDEX]
            rows += inventory.not_ours(Finder(workspace).all(), others.items, scope)
        for row in rows:
            item = Foreign(scope, row)
            has_name = name in (row.key.name, item.offered_as.name)
            has_kind = row.key.kind in kinds or item.offered_as.kind in kinds
            if has_name and has_kind:
                yield item


def catalog_of(item: Foreign) -> tuple[Catalog, Key] | None:
    """None for an entry in a settings file, which may hold secrets, and for what kendex has no kind for."""
    key = item.offered_as
    kind = kind_of(key)
    path = os.path.realpath(item.scope.locate(item.row.paths[0])) if item.row.paths else ""
    snapshot = FolderSnapshot(key.slug, {})
    if kind.is_folder and os.path.isdir(path):
        snapshot = FolderSnapshot(key.slug, {f"{kind.local_path.format(name=key.slug)}/": path}, "local")
    elif kind.main_file and path.endswith((".md", ".mdc")):
        place, files = local.place(key, {kind.main_file: Blob(reads.content(path))})
        snapshot.overlay({place: files})
    offered = catalog.read(snapshot)
    found = offered.find(Key(key.kind, key.slug)) or offered.find(key)
    return (offered, found) if found and not offered.items[found].problem else None
