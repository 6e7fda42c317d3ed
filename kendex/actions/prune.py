"""`kendex source prune`: free what no known scope needs from the cache."""

import os
import re
from collections import defaultdict
from contextlib import suppress

from kendex.errors import KendexError, explain
from kendex.install.apply import trash
from kendex.install.resolve.resolver import as_locked
from kendex.install.run import User
from kendex.managers.registry import load_workspace
from kendex.model import Source
from kendex.sources import cache
from kendex.sources.store import Sources
from kendex.state import address, projects
from kendex.state.scope import MANIFEST, Scope, home, scopes
from kendex.state.workspace import Workspace
from kendex.system import trees


def _commits_needed(workspace: Workspace, sources: Sources) -> dict[Source, set[str]]:
    needed = {}
    for source in {*workspace.manifest.sources.values(), *as_locked(workspace, sources).sources_in_use()}:
        if source.remote:
            locked = {record.commit for record in workspace.lock.values() if record.address == source.address}
            needed[source] = locked | {sources.index.get(source).commit}
    return needed


def _named_sources(scope: Scope) -> set[Source]:
    """Every address that can still be made out in the files of a scope that cannot be read."""
    found = set()
    for path in (f"{scope.folder}/{MANIFEST}", scope.lock, scope.receipt):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            for text in re.findall(r"""(?:\brepo\s*=|"address":)\s*["']([^"'\n]+)""", file.read()):
                with suppress(KendexError):
                    found.add(address.remote("", text, project="" if scope.is_global else scope.base))
    return found


def _size() -> int:
    """Either folder may be a link to a larger disk."""
    return sum(trees.size(os.path.realpath(home(name))) for name in ("cache", "trash"))


def prune(empty_trash: bool, user: User) -> int:
    """Gives the number of bytes freed."""
    sources = Sources(online=False)
    needed: dict[Source, set[str]] = defaultdict(set)
    spared: set[Source] = set()
    for scope in {scope.folder: scope for scope in (*projects.known(), *scopes("all"))}.values():
        try:
            for source, commits in _commits_needed(load_workspace(scope), sources).items():
                needed[source] |= commits
        except (KendexError, OSError) as error:
            user.warn(f"{explain(error)} The sources that {scope.folder} names are kept.")
            spared |= _named_sources(scope)
    before = _size()
    cache.prune(needed, spared)
    sources.index.keep_only(needed, spared)
    if empty_trash:
        for entry in trash.entries():
            trash.delete(entry)
    return max(0, before - _size())
