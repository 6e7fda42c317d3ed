"""Three-way merges of upstream changes into forks."""

import os
import re

from kendex import lazy
from kendex.actions import fork
from kendex.errors import KendexError
from kendex.install import local, text_merge
from kendex.install.plan import Step
from kendex.install.propose import Request
from kendex.install.resolve.render import render
from kendex.install.resolve.resolver import as_locked
from kendex.kinds.registry import kind_of
from kendex.model import Blob, Changes, Files, Key, Source, blob_digest
from kendex.replay import reads
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.comparison import forked_content
from kendex.sources.store import Sources
from kendex.state import approvals
from kendex.state.forks import Fork
from kendex.state.workspace import Workspace

_MARKER = lazy.pattern(rb"^(?:<{7}|>{7}|={7})(?: |\r?$)", re.M)
_DELETED = b"<<<<<<< yours\n%b=======\n%b>>>>>>> upstream\n"


def _same(one: Blob | None, other: Blob | None) -> bool:
    if one is None or other is None:
        return one is other
    return blob_digest(local.comparable(one)) == blob_digest(local.comparable(other))


def _merge_file(base: Blob | None, ours: Blob | None, theirs: Blob | None) -> tuple[Blob | None, bool]:
    if _same(base, theirs) or _same(ours, theirs):
        return ours, True
    if _same(base, ours):
        return theirs, True
    if not ours or not theirs:
        return Blob(_DELETED % tuple(blob.data if blob else b"" for blob in (ours, theirs))), False
    merged = text_merge.merged(base.data if base else b"", ours.data, theirs.data)
    return Blob(merged.data, theirs.mode if base and base.mode == ours.mode else ours.mode), merged.clean


def _merge(base: Files, ours: Files, theirs: Files, folder: str) -> tuple[dict[str, Blob], dict[str, Blob]]:
    """The merged files and the conflicts. A conflict that the user has settled in `folder` is merged."""
    merged: dict[str, Blob] = {}
    conflicts: dict[str, Blob] = {}
    for name in sorted({*base, *ours, *theirs}):
        blob, clean = _merge_file(base.get(name), ours.get(name), theirs.get(name))
        settled = f"{folder}/{name}"
        if blob and not clean and os.path.isfile(settled):
            blob = blob._replace(data=reads.content(settled))
            # A line of seven = may also underline a heading, so those that a side had are no markers.
            own = max(len(_MARKER.findall(side[name].data)) for side in (ours, theirs) if name in side)
            clean = len(_MARKER.findall(blob.data)) <= own
            blob = blob if blob.data else None
        if blob:
            (merged if clean else conflicts)[name] = blob
    return merged, conflicts


class _Merger:
    def __init__(self, workspace: Workspace, sources: Sources) -> None:
        self.items: dict[Key, Files] = {}
        self.approved: set[Key] = set()  # The user has approved both sides, and so what they make together.
        self.changes: Changes = {}
        self.steps: list[Step] = []
        self._workspace = workspace
        self._scope = workspace.scope
        self._sources = sources

    def merge(self, key: Key, origin: Fork) -> None:
        found = local.upstream_change(key, origin, self._sources)
        if not found:
            return
        declared = self._workspace.manifest.items[key]
        upstream = self._sources.catalog(origin.source)
        own = self._sources.catalog(declared.source)
        mine = own.find(forked_content(Key(key.kind, declared.origin)))
        if not mine:
            raise KendexError(f"{key} cannot be merged: it is not in {self._scope.show(self._scope.local)}")
        upstream.load([found])
        ours = own.read(mine)
        base = _named_like(key, ours, local.read_base(self._scope, key, origin, self._sources))
        theirs = _named_like(key, ours, upstream.read(found))
        folder = f"{self._scope.merges}/{key.kind}-{key.slug}-{upstream.hash_of(found)[:8]}-{own.hash_of(mine)[:8]}"
        merged, conflicts = _merge(base, ours, theirs, folder)
        if conflicts:
            raise self._left_to_the_user(key, conflicts, folder)
        table = fork.about(upstream, found) | {"needs": self._needs(key, origin.source, upstream, found) or None}
        self.changes |= {("forks", key.kind, key.name, name): value for name, value in table.items()}
        self.items[key] = merged
        self.steps.append(local.write_base(self._scope, key, theirs))
        if os.path.isdir(folder):
            self.steps.append(local.write(key, folder, None))
        if approvals.approved(origin.source, self._scope) and self._workspace.has_approved(key, own.hash_of(mine)):
            self.approved.add(key)

    def _left_to_the_user(self, key: Key, conflicts: Files, folder: str) -> KendexError:
        if not os.path.isdir(folder):
            self.steps.append(local.write(key, folder, conflicts))
        paths = "".join(f"\n  {self._scope.show(f'{folder}/{name}')}" for name in conflicts)
        return KendexError(
            f"{key} conflicts with upstream and was left as it is. Settle the markers in these copies (an empty"
            f" file deletes), then run `kendex refresh --merge {key.name}{self._scope.flag}` again:{paths}"
        )

    def _needs(self, key: Key, source: Source, upstream: Catalog, found: Key) -> list[str]:
        """What the upstream item needs now. A plugin has its members with it."""
        if kind_of(key).has_members:
            return []
        resolution = as_locked(self._workspace, self._sources)
        resolution.requirements[key] = resolution.requirements[key]._replace(source=source)
        return [need.id for need in render(resolution, key, upstream, found).needs]


def _named_like(key: Key, ours: Files, files: Files) -> Files:
    """An item that is one file may have that under another name here than upstream."""
    if kind_of(key).is_folder:
        return files
    return {name: blob for name in ours for blob in files.values()}


def forks(workspace: Workspace, sources: Sources, request: Request) -> tuple[Request, list[str]]:
    """`request`, with the forks in its focus merged; and what kept any from being merged."""
    focus = request.selection.focus
    chosen = {key: origin for key, origin in workspace.manifest.forks.items() if focus is None or key in focus}
    sources.update(origin.source for origin in chosen.values())
    merger = _Merger(workspace, sources)
    problems = []
    for key, origin in chosen.items():
        try:
            merger.merge(key, origin)
        except KendexError as error:
            problems.append(str(error))
    if not merger.items:
        return request._replace(also_steps=merger.steps), problems
    merged = request._replace(
        manifest=(request.manifest or workspace.manifest).edited(merger.changes),
        named={*request.named, *merger.approved},
        also_steps=[*local.store(workspace, sources, merger.items), *merger.steps],
        together=set(merger.items),
    )
    return merged, problems
