"""The values that flow through the pipeline."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from kendex import __version__, lazy
from kendex.errors import KendexError

Table = Mapping[str, Any]  # a JSON object or a TOML table, as someone else wrote it
Changes = dict[tuple[str, ...], Any]  # of a TOML file: a new value for each key, or None to remove it

EMPTY: Table = MappingProxyType({})


class Key(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def slug(self) -> str:
        """The name as one path segment: `plugin/item` becomes `plugin-item`."""
        return self.name.replace("/", "-")

    @classmethod
    def parse(cls, text: str) -> "Key":
        kind, _, name = text.partition("/")
        return cls(kind, name)


RUNTIME = Key("runtime", "dispatcher")
REGISTRATION = Key("runtime", "registration")
SUBFOLDER_ENTRIES = Key("checkout", "entries")
POLICY_HOOK = Key("hook", "hookit")  # runs policies in any harness
POLICY_EXTENSION = Key("pi-extension", "hookit")  # runs them in Pi

_SEGMENT = r"[\w@](?:[\w@.+ -]*[\w+])?"
_NAME = lazy.pattern(f"{_SEGMENT}(?:/{_SEGMENT})?")

_sorted_json = json.JSONEncoder(sort_keys=True, default=str).encode

_NOT_NAMES = frozenset({"", ".", "..", ".git"})


def valid_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and len(name.encode()) <= 100


def checked_name(name: str, where: str) -> str:
    if not valid_name(name):
        raise KendexError(
            f"{where}: {name!r} is not a valid name. Use at most 100 bytes of letters, digits, spaces and"
            " . _ + @ -, beginning and ending with a letter or digit."
        )
    return name


def inside(path: str) -> bool:
    """Whether `path` is relative and can only lead downwards, and not into a git folder, on any system."""
    parts = path.lower().replace("\\", "/").split("/")
    has_drive = parts[0][1:] == ":" and path[0].isalpha()
    return not has_drive and "\0" not in path and _NOT_NAMES.isdisjoint(parts)


def first_outside(paths: Sequence[str]) -> str | None:
    """The first of these that is not `inside`. Joined, they have the same parts, and take one check."""
    joined = "/".join(paths)
    if ":" not in joined and inside(joined):
        return None
    return next((path for path in paths if not inside(path)), None)


def folders_above(path: str) -> list[str]:
    """Those of a relative path, innermost first."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders


def folders_of(paths: Iterable[str]) -> set[str]:
    """All that lie above any of these relative paths."""
    folders = set()
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


def is_from_newer_kendex(record: "Record") -> bool:
    return record.version != __version__ and version_order(record.version) > version_order(__version__)


def version_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def is_commit(rev: str) -> bool:
    return len(rev) == 40 and not rev.strip("0123456789abcdef")


def short(commit: str) -> str:
    """An npm source's commit is a version, which is shown whole."""
    return commit[:7] if is_commit(commit) else commit


class Source(NamedTuple):
    name: str
    via: Literal["builtin", "path", "git", "npm", "manifest"]
    address: str = ""  # as written in the manifest
    location: str = ""  # a URL, package name or absolute path: where that leads on this machine
    rev: str = ""
    subdir: str = ""
    ttl: int | None = None
    enabled: bool = True
    is_named_by_server: bool = False  # a catalog that was fetched from a server points at it
    min_age_days: int = 0  # that a version must have before it is taken

    @property
    def is_local(self) -> bool:
        """Whether it is the scope's own source, of forks and adopted items."""
        return self.name == LOCAL

    @property
    def spelled(self) -> str:
        """`ADDRESS[@REV][#FOLDER]`, the form in which a catalog or a lock points at it."""
        rev = f"@{self.rev}" if self.rev else ""
        folder = f"#{self.subdir}" if self.subdir else ""
        return self.address + rev + folder

    @property
    def remote(self) -> bool:
        return self.via in ("git", "npm")

    @property
    def identity(self) -> str:
        """What the source index is keyed by."""
        identity = "\n".join((self.via, self.location, self.rev, self.subdir))
        return f"{identity}\n{self.min_age_days}" if self.min_age_days else identity


LOCAL = "local"
BUILTIN = Source("builtin", "builtin")
MANIFEST = Source("manifest", "manifest")

# Modes, as git has them.
FILE = 0o100644
EXECUTABLE = 0o100755
LINK = 0o120000
SUBMODULE = 0o160000

# Never installed and never drift, at any depth.
DERIVED = frozenset({"__pycache__", "node_modules", ".DS_Store"})
# A tree's digest holds the stamp of its npm dependencies under this name.
MODULES = "node_modules"
MODULES_STAMP = "node_modules/.kendex-stamp"


class Blob(NamedTuple):
    data: bytes
    mode: int = FILE


Files = Mapping[str, Blob]


class PluginHandler(NamedTuple):
    """A handler as a plugin's `hooks.json` states it."""

    dialect: str  # the harness that it was written for
    stated: Table
    number: int | None = None  # among the handlers of its hook


class Handler(NamedTuple):
    """One thing that a hook does on one event: a row of the dispatcher's table."""

    event: str  # in Claude Code's vocabulary
    matcher: str = ""
    mentions: tuple[str, ...] = ()  # if any, it runs only for a shell command that contains one of them
    timeout: float = 0.0  # seconds; 0 is the dispatcher's default
    script: str = ""  # a file in the hook's folder
    entry: str = ""  # a function of that Python file to call in-process
    command: str = ""  # a shell command, instead of a script
    harnesses: tuple[str, ...] = ()  # empty means all
    pure: bool = False  # has no effects, so it may be evaluated twice
    agents: tuple[str, ...] | None = None  # the names or roles of the only agents that it is for
    plugin: PluginHandler | None = None

    def stored(self) -> dict[str, Any]:
        """Its fields as the lock and the dispatcher's table have them, and as they are hashed."""
        fields = self._asdict()
        del fields["agents"], fields["plugin"]
        native: dict[str, Any] = {}
        if self.agents is not None:
            native["agents"] = list(self.agents)
        if self.plugin:
            native |= {"dialect": self.plugin.dialect, "handler": self.plugin.stated}
            if self.plugin.number is not None:
                native["number"] = self.plugin.number
        return fields | {"native": native or None}


class PluginFolder(NamedTuple):
    is_root: bool  # of its source
    is_empty: bool  # of anything that kendex installs


class PolicyEntry(NamedTuple):
    fields: Table
    members_beside: Sequence[str]  # the refs of those of a preset's members whose names its source offers


class Details(NamedTuple):
    """What a catalog says about an item, beyond its files. It is part of the content hash."""

    plugin: str = ""  # that it is part of
    dialect: str = ""  # the harness whose format an agent or command is in, unless that is Claude Code
    notes: Sequence[str] = ()
    links: Mapping[str, str] = EMPTY  # in a rule's text, each with where it leads among the files that the rule needs
    has_namesake: bool = False  # a command whose source has a skill of the same name
    skills: Sequence[str] = ()  # that an agent comes with
    overrides: Mapping[str, Table] = EMPTY  # of an agent's front matter, by harness
    server: Table = EMPTY
    policy: PolicyEntry | None = None
    folder: PluginFolder | None = None  # of a bundle that is a plugin
    only_extension: str = ""  # the one file of a Pi package that Pi is to load
    carries_runtime: bool = False  # a Pi package that is given the hook runtime
    baseline: Table = EMPTY  # of a bundle, as `state/baseline.py` reads it

    def stored(self) -> dict[str, Any]:
        """As they are hashed, and as a fork's table keeps them."""
        fields = {
            "plugin": self.plugin,
            "dialect": self.dialect,
            "notes": list(self.notes),
            "links": dict(self.links),
            "namesake": self.has_namesake,
            "skills": list(self.skills),
            "frontmatter": dict(self.overrides),
            "server": dict(self.server),
            "extension": self.only_extension,
            "vendored": self.carries_runtime,
            "baseline": dict(self.baseline),
        }
        stored: dict[str, Any] = {name: value for name, value in fields.items() if value}
        if self.policy:
            stored |= {"entry": self.policy.fields, "beside": self.policy.members_beside}
        if self.folder:
            stored |= {"notes": list(self.notes), "root": self.folder.is_root, "empty": self.folder.is_empty}
        return stored


class Item(NamedTuple):
    """Something that a catalog offers."""

    key: Key  # a plugin's item is named `plugin/item`
    files: Mapping[str, str] = EMPTY  # path within the item -> path in the snapshot
    description: str = ""  # only where the catalog has read it anyway
    handlers: tuple[Handler, ...] = ()
    needs: tuple[Key, ...] = ()  # members of a bundle, or dependencies that the catalog states
    details: Details = Details()
    aliases: tuple[str, ...] = ()
    remote: str = ""  # a bundle whose members live at this address
    problem: str = ""  # why it cannot be installed

    def with_details(self, **details: Any) -> "Item":
        return self._replace(details=self.details._replace(**details))


Form = Literal["tree", "file", "link", "json", "json-slot", "json-versioned", "toml", "text"]
Digest = str | Mapping[str, str]
Slot = tuple[str, tuple[str, ...], str]


class Output(NamedTuple):
    """A folder, file or link of ours, or our entry in someone else's JSON, TOML or text file."""

    form: Form
    path: str  # relative to the project, or `$root/...` in the global scope
    digest: Digest  # per file for a tree; the target's path for a link
    key: tuple[str, ...] = ()
    member: str = ""  # text that marks our element of the array at `key`
    content: Any = None  # Files, a Blob or a value; absent in what the lock recorded

    @property
    def slot(self) -> Slot:
        return self.path, self.key, self.member

    @property
    def bare(self) -> "Output":
        return self._replace(content=None)


class Record(NamedTuple):
    """An item as the lock and the receipt hold it."""

    source: str = ""
    address: str = ""
    rev: str = ""
    commit: str = ""
    origin: str = ""  # its full name in the catalog
    hash: str = ""
    version: str = ""  # of the kendex that rendered it
    harnesses: tuple[str, ...] = ()
    settings: str = ""  # a digest of everything else in the manifest that shaped it
    outputs: tuple[Output, ...] = ()
    needs: tuple[Key, ...] = ()
    handlers: tuple[Handler, ...] = ()
    imports: tuple[str, ...] = ()  # of a hook: the runtime's files that it imports. Empty if that is not known.
    unsupported: Mapping[str, str] = EMPTY
    remote: str = ""
    replaced: bool | None = None  # the user's own switch, which goes back into the settings when this item leaves
    baseline: Table = EMPTY  # of a bundle, as `state/baseline.py` reads it

    @property
    def folder(self) -> Output | None:
        """The folder that holds the item's files, if it has one."""
        for output in self.outputs:
            if output.form == "tree":
                return output
        return None

    @property
    def is_installed(self) -> bool:
        """Whether there is anything of it to load."""
        return bool(self.outputs or self.handlers)

    @property
    def bare(self) -> "Record":
        """Without the content that rendering has put into its outputs."""
        return self._replace(outputs=tuple(output.bare for output in self.outputs))


Records = Mapping[Key, Record]
EMPTY_LOCK: Records = MappingProxyType({})


def same_record(one: Record | None, other: Record | None) -> bool:
    if one is other or one is None or other is None:
        return one is other
    return one.bare == other.bare


def with_needs(roots: Iterable[Key], records: Records) -> set[Key]:
    """These items, and all that they need, however indirectly."""
    reached = set()
    todo = list(roots)
    while todo:
        key = todo.pop()
        if key not in reached and key in records:
            todo += records[key].needs
        reached.add(key)
    return reached


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def value_digest(value: object) -> str:
    return digest(_sorted_json(value).encode())


def blob_digest(blob: Blob) -> str:
    return content_digest(blob.data, blob.mode)


def content_digest(data: bytes, mode: int) -> str:
    """Blind to line endings in text, which a git checkout may convert."""
    if mode == LINK:
        return "->" + data.decode(errors="replace")
    if b"\r" in data and b"\0" not in data[:8000]:
        data = re.sub(rb"\r+\n", b"\n", data)
    return f"{digest(data)}+x" if mode == EXECUTABLE else digest(data)


def entry_digest(key: tuple[str, ...], value: object) -> str:
    if key == ("packages",) and isinstance(value, dict):
        value = value.get("source")  # Pi wraps an entry when the user switches parts of the package off.
    return value_digest(value)


def tree(path: str, files: Files, modules: str = "") -> Output:
    """With the stamp of its `modules`, those that it bundles are covered by that."""
    hashed = [name for name in files if not name.startswith(f"{MODULES}/")] if modules else files
    digests = {name: blob_digest(files[name]) for name in sorted(hashed)}
    if modules:
        digests[MODULES] = modules
    return Output("tree", path, digests, content=files)


def file(path: str, data: bytes, mode: int = FILE) -> Output:
    return Output("file", path, blob_digest(Blob(data, mode)), content=Blob(data, mode))


def link(path: str, target: str) -> Output:
    return Output("link", path, target)


def entry(form: Form, path: str, key: tuple[str, ...], value: object, member: str = "") -> Output:
    return Output(form, path, entry_digest(key, value), key, member, value)
