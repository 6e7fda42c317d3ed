"""`kendex audit`: the screen over all that a source offers. `audit_scope` has the one over what is installed."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kendex.errors import KendexError, explain
from kendex.install.audit import scan
from kendex.install.audit.rules import HIDDEN
from kendex.install.audit.scan import DEFINITION, Hit
from kendex.install.resolve import screen
from kendex.install.resolve.needs import members_source
from kendex.kinds.registry import kind_of
from kendex.model import Files, Item, Key, Source
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.fetch.snapshot import FetchError
from kendex.sources.store import Sources

_CONFIG = r"(?:mcp|hooks|plugin|marketplace|extension)[^/]*\.json$|(?:^|/)(?:mcp|hooks)/[^/]*\.(?:json|toml)$"


class Audited(NamedTuple):
    key: Key
    hits: list[Hit]  # with paths as the user would type them
    content: str = ""  # the hash that accepts it, if anything stops it

    @property
    def is_stopped(self) -> bool:
        return any(hit.stops for hit in self.hits)


class Audit(NamedTuple):
    items: list[Audited]
    problems: list[str]  # what could not be read


def hits_in(files: Files, is_all_prose: bool) -> list[Hit]:
    hidden = [Hit(path, line, HIDDEN, True) for path, line, _ in screen.hidden_in(files, is_all_prose)]
    return hidden + scan.in_files(files)


def placed(hit: Hit, definition: Files, configs: Iterable[tuple[str, bytes]]) -> Hit:
    """A hit in a definition, moved to where one of these files spells the most of that command."""
    command = definition[DEFINITION].data.split(b"\n")[hit.line - 1]
    words = set(re.findall(rb"[\w@./-]+", command))
    longest = sorted(words, key=lambda word: (-len(word), word))[:10]
    holding = [(path, data) for path, data in configs if longest and longest[0] in data]
    if not holding:
        return hit
    path, data = max(holding, key=lambda config: sum(word in config[1] for word in longest))
    line = data.count(b"\n", 0, data.index(longest[0])) + 1
    return hit._replace(path=path, line=line)


def _configs(catalog: Catalog, item: Item) -> Iterator[tuple[str, bytes]]:
    """The files that may define an item, those of its own plugin first."""
    paths = [path for path in catalog.snapshot.paths if path.endswith((".json", ".toml")) and re.search(_CONFIG, path)]
    catalog.snapshot.load(paths)
    for path in sorted(paths, key=lambda path: item.details.plugin not in path.split("/")):
        yield path, catalog.snapshot.read(path)


def of_item(catalog: Catalog, key: Key) -> Audited:
    item = catalog.items[key]
    definition = scan.definition_of(item)
    hits = []
    for hit in hits_in({**catalog.read(key), **definition}, kind_of(key).is_all_prose):
        if hit.path == DEFINITION:
            hits.append(placed(hit, definition, _configs(catalog, item)))
        else:
            hits.append(hit._replace(path=item.files[hit.path]))
    audited = Audited(catalog.name(key), hits)
    return audited._replace(content=catalog.hash_of(key)) if audited.is_stopped else audited


def _with_plugin_files(catalog: Catalog, keys: list[Key]) -> list[Key]:
    """A plugin's whole tree is installed when one of its items refers to it."""
    trees = [key for key in catalog.items if kind_of(key).is_shared_tree and not catalog.items[key].problem]
    return keys + trees


def of_source(catalog: Catalog) -> Audit:
    found = Audit([], [])
    keys = [key for key in catalog.shown() if not kind_of(key).is_group and not catalog.items[key].problem]
    keys = _with_plugin_files(catalog, keys)
    catalog.snapshot.load({path for key in keys for path in catalog.items[key].files.values()})
    reported: set[Hit] = set()
    for key in keys:
        try:
            audited = of_item(catalog, key)
        except FetchError:
            raise
        except KendexError as error:
            found.problems.append(str(error))
            continue
        # Items may share files. A hit is reported once, unless it stops an install: then each of the items is refused.
        # A plugin's tree is listed only for the hits that none of its items has.
        is_tree = kind_of(key).is_shared_tree
        new_hits = [hit for hit in audited.hits if hit not in reported or (hit.stops and not is_tree)]
        if new_hits or not is_tree:
            found.items.append(audited._replace(hits=new_hits))
        reported.update(audited.hits)
    return found


def entries_elsewhere(catalog: Catalog) -> list[Key]:
    """A marketplace's entries whose content is in another repository."""
    return [key for key in catalog.shown() if catalog.items[key].remote and not catalog.items[key].problem]


def of_entries_elsewhere(catalog: Catalog, source: Source, sources: Sources) -> Audit:
    """All that those repositories offer. Each path begins with its repository's address."""
    found = Audit([], [])
    entries = {}
    for key in entries_elsewhere(catalog):
        entries[key] = members_source(catalog.items[key].remote, key, source)
    sources.update(entries.values())  # side by side
    for key, remote in entries.items():
        try:
            theirs = of_source(sources.catalog(remote))
        except (KendexError, OSError) as error:
            found.problems.append(f"{key} could not be read: {explain(error)}")
            continue
        for item in theirs.items:
            hits = [hit._replace(path=f"{remote.address}:{hit.path}") for hit in item.hits]
            found.items.append(item._replace(hits=hits))
        found.problems.extend(theirs.problems)
    return found
