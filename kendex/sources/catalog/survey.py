"""What the layouts share while they read one snapshot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Concatenate, ParamSpec

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats import frontmatter, jsonc, toml
from kendex.formats.values import as_list
from kendex.kinds.surroundings import PluginFacts
from kendex.model import LINK, Details, Item, Key, folders_above
from kendex.sources.catalog import files
from kendex.sources.fetch.snapshot import FetchError, Snapshot

P = ParamSpec("P")

MAX_DEPTH = 5  # how many folders down items are looked for
MAX_DOCUMENT = 4 << 20
MAX_OFFERED = 1_000_000  # files in all items together, which links to folders multiply

_SAMPLES = r"[._]*(?:tests?|fixtures?|testdata|test-fixtures|examples?|samples?|templates?|node_modules)_*"
_SAMPLE_FOLDER = lazy.pattern(f"(?:^|/){_SAMPLES}(?:/|$)", re.I)
_PRIVATE_FOLDER = lazy.pattern(r"(?:^|/)(?:\.[^/]*|docs?|dist|build|target|vendor|third[_-]party)(?:/|$)", re.I)
_TEMPLATE = lazy.pattern(r"(?:^|/)[._]*(?:(?:skill|plugin|agent)[-_])?template(?:[-_](?:skill|plugin|agent))?$", re.I)


def is_sample(folder: str) -> bool:
    """Whether what lies below the folder is there to test or to show, not to install."""
    return bool(_SAMPLE_FOLDER.search(folder))


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(path))


def is_public(folder: str) -> bool:
    """Whether a source could offer something in this folder without saying so."""
    hidden = is_sample(folder) or is_template(folder) or _PRIVATE_FOLDER.search(folder)
    return not hidden and folder.count("/") < MAX_DEPTH


def below(path: str, folder: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def texts(value: object) -> list[str]:
    """A field that holds a path or a list of them."""
    return [part for part in as_list(value) if isinstance(part, str)]


def attempt(build: Callable[Concatenate[Key, P], Item], key: Key, *args: P.args, **kwargs: P.kwargs) -> Item:
    """The item, or one that is listed with the reason why it cannot be installed. So it never hides the others."""
    try:
        return build(key, *args, **kwargs)
    except FetchError:
        raise
    except KendexError as error:
        return Item(key, problem=str(error))


class Survey:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.items: dict[Key, Item] = {}
        self.offered: dict[tuple[str, str], Key | None] = {}  # by kind and path; None if it is withheld
        self.fenced: set[str] = set()  # folders whose content belongs to a plugin or a package
        self.repeated: set[Key] = set()  # items that another item holds too
        self.warnings: list[str] = []
        self.plugins: dict[str, PluginFacts] = {}
        self.links = [path for path, mode in snapshot.modes.items() if mode == LINK]
        self._by_name = defaultdict(list)
        for path in snapshot.paths:
            self._by_name[path.rpartition("/")[2].lower()].append(path)
        # Each folder's SKILL.md, in whatever case. Of several, the one in capitals wins.
        self.skills = {path.rpartition("/")[0]: path for path in reversed(self.named("skill.md"))}
        self._trees: dict[str, tuple[dict[str, str], list[str]]] = {}
        self._counted: set[int] = set()
        self._file_count = 0
        self._follow = cache(snapshot.follow)

    def add(self, item: Item) -> Key:
        """Of several items with one key, the first stays."""
        if item.key not in self.items and id(item.files) not in self._counted:
            self._counted.add(id(item.files))  # Items that take a whole tree share one mapping.
            self._file_count += len(item.files)
            if self._file_count > MAX_OFFERED:
                raise KendexError(f"the items of {self.snapshot.name} exceed the limit of {MAX_OFFERED:,} files")
        self.items.setdefault(item.key, item)
        return item.key

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items.values() if item.key.kind == kind]

    def named(self, name: str) -> list[str]:
        """The files of that name, in any case."""
        return self._by_name.get(name, [])

    def is_free(self, path: str) -> bool:
        """Whether no plugin or package has claimed it."""
        return path not in self.fenced and self.fenced.isdisjoint(folders_above(path))

    def locate(self, folder: str, stated: str) -> str | None:
        """The file or folder that a path relative to `folder` leads to, unless it is absent or outside the source."""
        return None if stated.startswith("/") else self._follow(f"{folder}/{stated}" if folder else stated)

    def file(self, folder: str, *choices: str) -> str | None:
        """The first of these that is a file."""
        located = (self.locate(folder, name) for name in choices)
        return next((path for path in located if path in self.snapshot.modes), None)

    def load(self, paths: Iterable[str | None]) -> None:
        self.snapshot.load(path for path in paths if path in self.snapshot.modes and path)

    def document(self, path: str) -> dict[str, Any]:
        """A JSON or TOML control file."""
        real = self.file("", path)
        if not real:
            raise KendexError(files.bad_link(path))
        if self.snapshot.size(real) > MAX_DOCUMENT:
            raise KendexError(f"{path} is larger than the limit of {MAX_DOCUMENT >> 20} MiB")
        try:
            text = self.snapshot.read(real).decode()
        except UnicodeDecodeError:
            raise KendexError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from None
        return toml.parse(text, path) if path.endswith(".toml") else jsonc.parse(text, path)

    def front_matter(self, path: str) -> dict[str, Any]:
        """Empty if it cannot be read. Installing its item names the flaw."""
        try:
            return frontmatter.read(self.snapshot.read(path), path).fields
        except KendexError:
            return {}

    def whole(self, key: Key, root: str, plugin: str = "") -> Item:
        """An item that takes a whole plugin or repository. Much of that is unrelated, so flaws are only named."""
        if root not in self._trees:
            flaws: list[str] = []
            self._trees[root] = files.gather(self.snapshot, root, flaws=flaws), flaws
        tree, flaws = self._trees[root]
        return Item(key, tree, details=Details(plugin=plugin, notes=[f"left out: {flaw}" for flaw in flaws]))
