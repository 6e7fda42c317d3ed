"""Snapshot -> items."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.formats.values import lookup
from kendex.harnesses.content import is_true
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.kinds.surroundings import SOURCE_FILES, PluginFacts
from kendex.model import EMPTY, RUNTIME, Blob, Files, Item, Key, valid_name, value_digest
from kendex.sources.catalog import files, layouts, pi
from kendex.sources.catalog.listing import Listing
from kendex.sources.fetch.snapshot import FetchError, Snapshot, check_total
from kendex.state.limits import MAX_FILE


class Catalog(Listing):
    def __init__(
        self,
        snapshot: Snapshot,
        items: dict[Key, Item],
        repeated: Collection[Key] = (),
        warnings: Sequence[str] = (),
        plugins: Mapping[str, PluginFacts] = EMPTY,
    ) -> None:
        self.snapshot = snapshot
        self.items = items
        self.warnings = warnings  # about what could not even be listed
        self._repeated = repeated
        self._plugins = plugins
        self._tree_hashes: dict[int, str] = {}  # Plugins that share a root share one mapping of files.
        super().__init__(
            snapshot.commit,
            items,
            cache(self._hash),
            {key: item.aliases for key, item in items.items() if item.aliases},
            {key: item.needs for key, item in items.items() if kind_of(key).is_group},
            {key for key, item in items.items() if item.problem or item.remote},
        )

    def _tree_hash(self, tree: Mapping[str, str]) -> str:
        if id(tree) not in self._tree_hashes:
            snapshot = self.snapshot
            try:
                contents = sorted((name, snapshot.modes[path], snapshot.object_id(path)) for name, path in tree.items())
            except KendexError as error:  # A file is past a limit, which reading its item will say.
                return value_digest(str(error))
            self._tree_hashes[id(tree)] = value_digest(contents)
        return self._tree_hashes[id(tree)]

    def _hash(self, key: Key) -> str:
        kind = kind_of(key)
        if kind.is_whole_plugin:  # It is the tree again, and whoever accepts that content accepts both.
            key = Key(kind.files_kind, key.name)
        item = self.items[key]
        handlers = [list(handler.stored().values()) for handler in item.handlers]
        return value_digest([self._tree_hash(item.files), handlers, item.needs, item.details.stored(), item.remote])

    def shown(self) -> list[Key]:
        """The items that users know by name, by kind."""
        keys = (key for key in self.items if key.kind in OFFERED_KINDS)
        return sorted(keys, key=lambda key: (OFFERED_KINDS.index(key.kind), self.name(key).name.casefold()))

    def everything(self) -> list[Key]:
        """What `--all` means: each thing once. Some may be unusable."""
        return [key for key in self.shown() if not kind_of(key).is_group and key not in self._repeated]

    def internal(self, keys: Iterable[Key]) -> list[Key]:
        """The skills among these that their authors keep for themselves, with `metadata.internal`."""
        items = [self.items[key] for key in keys]
        self.snapshot.load(path for item in items for path in item.files.values())
        return [key for key, path in _pages_in_folders(items).items() if self._is_internal(path)]

    def _is_internal(self, path: str) -> bool:
        try:
            data = self.snapshot.read(path)
            fields = frontmatter.read(data, path).fields if b"internal" in data else {}
        except KendexError:
            return False  # Installing it names the flaw.
        return is_true(lookup(fields, ("metadata", "internal")))

    def left_out(self) -> list[str]:
        """Sentences about the parts of its plugins that are no items."""
        owners = defaultdict(list)
        for plugin in self._plugins.values():
            for part in plugin.left_out:
                owners[part].append(plugin.name)
        sentences = [f"left out the {part} of {', '.join(names)}" for part, names in owners.items()]
        empty = [key.name for key, item in self.items.items() if item.details.folder and item.details.folder.is_empty]
        if empty:
            sentences.append(f"left out plugins that hold nothing that kendex installs: {', '.join(empty)}")
        return sentences

    @cached_property
    def _plugins_by_member(self) -> dict[Key, PluginFacts]:
        """For items at the top of a source that is one plugin, which have no plugin in their names."""
        return {key: plugin for plugin in self._plugins.values() if not plugin.root for key in plugin.members}

    def plugin_of(self, item: Item) -> PluginFacts | None:
        if kind_of(item.key).is_group or kind_of(item.key).is_shared_tree:
            return self._plugins.get(item.key.name)
        return self._plugins.get(item.details.plugin) or self._plugins_by_member.get(item.key)

    def may_be_claude_plugin(self, bundle: Key) -> bool:
        """For a bundle in another repository, that is certain only once it is fetched."""
        item = self.items.get(self.find(bundle) or bundle, Item(bundle))
        return bool(item.remote and not item.needs) or Key("claude-plugin", item.key.name) in self.items

    def plugin_meant_by(self, name: str) -> PluginFacts | None:
        """The plugin that another marketplace means, whose entry of this name points here."""
        if name in self._plugins:
            return self._plugins[name]
        at_the_root = [plugin for plugin in self._plugins.values() if not plugin.root]
        return at_the_root[0] if len(at_the_root) == 1 else None

    @cached_property
    def skills_by_folder(self) -> dict[str, Key]:
        pages = _pages_in_folders(item for item in self.items.values() if not item.problem)
        return {posixpath.dirname(path): key for key, path in pages.items()}

    def plugin_members(self, name: str) -> list[Key]:
        """What another marketplace's entry of this name means by pointing here."""
        bundles = [item for key, item in self.items.items() if kind_of(key).is_group and key not in self.unusable]
        at_the_root = [item for item in bundles if item.details.folder and item.details.folder.is_root]
        meant = [item for item in bundles if item.key.name == name] or at_the_root
        members = [member for bundle in meant for member in bundle.needs]
        return members or [key for key in self.everything() if key not in self.unusable]

    def load(self, keys: Iterable[Key]) -> None:
        """Get ready to `read` these items, with one download at most."""
        paths = [path for key in keys for path in self.items[key].files.values()]
        self.snapshot.load(paths)
        # A file that many items or links share is read once, but written for each.
        check_total(self.snapshot.name, sum(size for size in map(self.snapshot.size, paths) if size <= MAX_FILE))

    def read(self, key: Key) -> Files:
        item = self.items[key]
        snapshot = self.snapshot
        try:
            if item.problem:
                raise KendexError(item.problem)
            return {name: Blob(snapshot.read_whole(path), snapshot.modes[path]) for name, path in item.files.items()}
        except FetchError:
            raise
        except KendexError as error:
            raise KendexError(f"{key} cannot be installed: {error}") from None


def _pages_in_folders(items: Iterable[Item]) -> dict[Key, str]:
    """The path of each skill's own page."""
    skills = (item for item in items if kind_of(item.key).is_page_in_folder and item.files)
    return {item.key: item.files[kind_of(item.key).main_file] for item in skills}


def _without_broken_members(bundle: Item, items: Mapping[Key, Item]) -> Item:
    broken = [items[key] for key in bundle.needs if key in items and items[key].problem]
    if bundle.remote or not broken:
        return bundle
    notes = [f"left out {item.key}: {item.problem}" for item in broken]
    needs = tuple(key for key in bundle.needs if key not in items or not items[key].problem)
    if not needs:
        return bundle._replace(problem=broken[0].problem)
    return bundle._replace(needs=needs).with_details(notes=[*bundle.details.notes, *notes])


def _source_files(snapshot: Snapshot) -> Item:
    """A source may be a project too, so what is installed there stays out."""
    tops = {path.partition("/")[0] for path in snapshot.paths}
    skip = {top for top in tops if top.startswith((".", "kendex."))}
    return Item(SOURCE_FILES, files.gather(snapshot, "", skip, flaws=[]))


def _check_items(items: dict[Key, Item]) -> None:
    """Mark those that cannot be installed, and each command that has the name of a skill."""
    short_names = {(key.kind, key.name.rpartition("/")[2]) for key in items}
    trees = {id(item.files): item.files for item in items.values()}  # A tree that items share is checked once.
    flaws = {identity: files.flaw(tree) for identity, tree in trees.items()}
    for key, item in items.items():
        flaw = flaws[id(item.files)]
        if not valid_name(key.name):
            items[key] = item._replace(problem="its name is not a valid name")
        elif flaw:
            items[key] = item._replace(files={}, problem=flaw)
        elif (kind_of(key).may_install_as, key.name.rpartition("/")[2]) in short_names:
            items[key] = item.with_details(has_namesake=True)  # Some harnesses take it as a skill.


def read(snapshot: Snapshot, builtin: bool = False) -> Catalog:
    survey = layouts.scan(snapshot)
    items = survey.items
    if not builtin and any(kind_of(key).refers_to_source for key in items):
        items[SOURCE_FILES] = _source_files(snapshot)
    _check_items(items)
    items.update({bundle.key: _without_broken_members(bundle, items) for bundle in survey.of_kind("bundle")})
    if builtin:
        items[RUNTIME] = Item(RUNTIME, files.gather(snapshot, pi.RUNTIME))
    return Catalog(snapshot, items, survey.repeated, survey.warnings, survey.plugins)
