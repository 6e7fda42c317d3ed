"""The Rust kendex's lock: what that has installed, as records that let the plan replace it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from kendex.errors import KendexError
from kendex.formats import jsonc
from kendex.formats.values import list_at, table_at
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.pi_extension import pi_folder
from kendex.kinds.registry import KINDS, kind_of
from kendex.managers import hashes
from kendex.managers.installed import text_at
from kendex.managers.replaced import Replaced
from kendex.managers.rust_kendex import NAME, TITLE
from kendex.model import Blob, Key, Output, Record, Table, inside, valid_name
from kendex.replay import reads
from kendex.state.disk import Disk
from kendex.state.manifest import Manifest
from kendex.state.scope import Scope
from kendex.state.workspace import Takeover, Workspace

_UNKNOWN = "unknown"  # a digest that nothing has

# Under a harness's folder, by kind and then harness; `*` is any other harness. {} is the item's name.
_FILES: dict[str, dict[str, tuple[str, ...]]] = {
    "skill": {"*": ("skills/{}",)},
    "agent": {
        "codex": ("agents/{}.toml",),
        "cursor": ("rules/{}.mdc",),
        "copilot": ("agents/{}.agent.md",),
        "*": ("agents/{}.md",),
    },
    "command": {"claude": ("commands/{}.md",), "gemini": ("commands/{}.toml",), "codex": ("skills/{}",)},
    "hook": {
        "pi": ("kendex/hooks/{}.sh",),
        "copilot": ("hooks/{}.sh", "hooks/{}.json"),
        "opencode": ("instructions/kendex-hook-{}.md",),
        "cursor": ("rules/safety-{}.mdc",),
        "*": ("hooks/{}.sh",),
    },
}
_HOOK_REGISTRIES = {
    "claude": "settings.json",
    "codex": "hooks.json",
    "gemini": "settings.json",
    "pi": "kendex/hooks.json",
}
_MCP_FILES = {  # in a project, and globally
    "claude": (".mcp.json", "$claude-home/.claude.json"),
    "gemini": (".gemini/settings.json", "$gemini/settings.json"),
    "copilot": (".github/mcp.json", "$copilot/mcp-config.json"),
}


def _paths(key: Key, harness: str, names: list[str], scope: Scope) -> list[str]:
    places = scope.places
    by_harness = _FILES.get(key.kind, {})
    rows = by_harness.get(harness, by_harness.get("*", ()))
    patterns = [f"{HARNESSES[harness].root(places)}/{row}" for row in rows]
    paths = [pattern.format(name) for pattern in patterns for name in names]
    is_skill_there = "skills/{}" in rows
    if not places.is_global and is_skill_there:
        paths += [f"{places.shared_skills}/{name}" for name in names]
    if places.is_global and kind_of(key).is_page_in_folder:
        paths += [f"{os.path.dirname(scope.earlier_local)}/rendered/skills/{name}" for name in names]
    return paths


def _files(key: Key, harness: str, entry: Table, scope: Scope) -> Iterator[Output]:
    names = sorted({key.name.replace("/", "__"), key.slug})
    paths = _paths(key, harness, names, scope)
    emitted = (entry.get("emitted") or {}).get("name")
    if kind_of(key).may_install_as and emitted in {f"{name}__{end}" for name in names for end in ("command", "cmd")}:
        paths = [f"{path.rpartition('/')[0]}/{emitted}" for path in paths]
    for path in paths:
        yield Output("file", path, "")
        if not entry.get("enabled", True):
            yield Output("file", f"{path}.disabled", "")


def _hook_entries(key: Key, harness: str, manifest: Manifest, disk: Disk) -> Iterator[Output]:
    places = disk.scope.places
    root = HARNESSES[harness].root(places)
    if harness == "opencode":
        for name in ("opencode.json", "opencode.jsonc"):
            path = f"{root}/{name}" if places.is_global else name
            yield Output("json", path, "", ("instructions",), f'kendex-hook-{key.name}.md"')
    if harness not in _HOOK_REGISTRIES:
        return
    # A custom hook's command comes from the manifest: the lock alone cannot claim an entry of the user's.
    mark = f"/hooks/{key.name}.sh"
    if manifest.is_custom_hook(key):
        mark = json.dumps(manifest.items[key].definition["command"], ensure_ascii=False)
    path = f"{root}/{_HOOK_REGISTRIES[harness]}"
    for event in table_at(disk.entry(Output("json", path, "", ("hooks",)))):
        yield Output("json", path, "", ("hooks", event), mark)


def _claimed(key: Key, harness: str, entry: Table, manifest: Manifest, disk: Disk) -> Iterator[Output]:
    yield from _files(key, harness, entry, disk.scope)
    if kind_of(key).is_dispatched:
        yield from _hook_entries(key, harness, manifest, disk)
    if kind_of(key).is_launched and harness in _MCP_FILES:
        in_project, in_home = _MCP_FILES[harness]
        yield Output("json", in_home if disk.scope.is_global else in_project, "", ("mcpServers", key.name))


def _bins(name: str, root: str, scope: Scope) -> Iterator[Output]:
    folder = scope.locate(f"{root}/bin")
    for program in reads.names(folder):
        link = f"{folder}/{program}"
        if os.path.islink(link) and f"/packages/{name}/" in os.readlink(link):
            yield Output("file", f"{root}/bin/{program}", "")


def _package(key: Key, disk: Disk) -> Iterator[Output]:
    """It copied a Pi package to the name in its package.json, which may have a scope."""
    root = pi_folder(disk.scope.places)
    for source in list_at(disk.entry(Output("json", f"{root}/settings.json", "", ("packages",)))):
        if not isinstance(source, str) or not source.startswith("./packages/"):
            continue
        name = source.removeprefix("./packages/")
        if valid_name(name) and name.rpartition("/")[2] == key.name.rpartition("/")[2]:
            yield Output("file", f"{root}/packages/{name}", "")
            yield Output("json", f"{root}/settings.json", "", ("packages",), json.dumps(source, ensure_ascii=False))
            yield Output("text", f"{root}/APPEND_SYSTEM.md", "", ("append-system", name))
            yield from _bins(name, root, disk.scope)


def _from_lock(text: str, path: str, found: Workspace, disk: Disk) -> dict[Key, list[Output]]:
    claims: dict[Key, list[Output]] = defaultdict(list)
    for entry in jsonc.parse(text, path).get("entries", {}).values():
        key = Key(entry["kind"], entry["name"])
        harness = entry["harness"]
        if key.kind not in KINDS or not valid_name(key.name) or not inside(key.name) or harness not in HARNESSES:
            raise KendexError(f"{path}: {key.id!r} for {harness!r} is not a valid entry. Mend or delete the file.")
        is_dependency = any(why.get("reason") != "requested" for why in entry.get("reasons", ()))
        if key not in found.receipt and (key in found.manifest.items or is_dependency or kind_of(key).is_dispatched):
            claims[key] += _claimed(key, harness, entry, found.manifest, disk)
    return claims


def _record(claimed: Iterable[Output], disk: Disk) -> Record:
    """Whatever now lies where that lock says an item is counts as the item, and will go to the trash."""
    digests = {output: disk.found(output) for output in claimed}
    return Record(outputs=tuple(output._replace(digest=digest) for output, digest in digests.items() if digest))


def takeover(found: Workspace, path: str, text: str) -> Takeover:
    scope = found.scope
    disk = Disk(scope)
    try:
        claims = _from_lock(text, path, found, disk)
    except (AttributeError, KeyError, TypeError):
        raise KendexError(f"{path} is not in the format of {TITLE}'s lock. Mend or delete it.") from None
    for key in found.manifest.items:
        if kind_of(key).is_package and key not in found.receipt:
            outputs = list(_package(key, disk))
            if outputs:  # It may be declared, and never have been installed.
                claims[key] += outputs
    records = {key: _record(claimed, disk) for key, claimed in claims.items()}
    its_folder = f"{pi_folder(scope.places)}/kendex"
    whole = Takeover(NAME, TITLE, path, text, records, (its_folder, f"{its_folder}/hooks"))
    edited = {path for item in items_in(whole, found).values() for path in item.edited}
    return whole._replace(records={key: _with_edits_marked(record, edited, disk) for key, record in records.items()})


def _with_edits_marked(record: Record, edited: set[str], disk: Disk) -> Record:
    """What lies at these paths is not what it installed, so the plan takes that for a hand edit."""
    outputs = [
        output._replace(digest=_UNKNOWN) if not output.key and disk.place(output.path) in edited else output
        for output in record.outputs
    ]
    return Record(outputs=tuple(outputs))


def _hashes_of(path: str) -> set[str]:
    """SHA-256 over each file's path and bytes, each ended by a NUL. A lone file has the empty path."""
    files = hashes.files_in(path) if os.path.isdir(path) else {"": Blob(reads.content(path))}
    names = sorted(files, key=lambda name: name.split("/"))
    found = set()
    for spelling in hashes.spellings(files):
        stream = b"".join(b"%b\0%b\0" % (os.fsencode(name), spelling[name].data) for name in names)
        found.add(sha256(stream).hexdigest())
    return found


def _reasons(entries: Sequence[Table], kind: str) -> list[Table]:
    return [why for entry in entries for why in list_at(entry, "reasons") if text_at(why, "reason") == kind]


def _item(key: Key, record: Record, entries: Sequence[Table], lock: Table, found: Workspace) -> Replaced:
    """A Pi package has no entry, and so only its source's commit."""
    declared = found.manifest.items.get(key)
    first = entries[0] if entries else {}
    source = declared.source if declared else found.manifest.source(text_at(first, "source"))
    if entries:
        commit = text_at(first, "sourceCommit")
    else:
        commit = text_at(lock, "sources", source.name if source else "", "commit")
    places = (found.scope.locate(output.path) for output in record.outputs if not output.key)
    paths = [path for path in dict.fromkeys(map(os.path.realpath, places)) if os.path.exists(path)]
    recorded = {text_at(entry, "renderedHash") for entry in entries}
    has_hashes = bool(recorded) and "" not in recorded
    hashed = [path for path in paths if has_hashes and not path.endswith(".json")]
    return Replaced(
        key,
        NAME,
        source,
        commit,
        harnesses=tuple(sorted(entry["harness"] for entry in entries)),
        paths=tuple(paths),
        edited=tuple(path for path in hashed if recorded.isdisjoint(_hashes_of(path))),
        has_hashes=has_hashes,
    )


def items_in(takeover: Takeover, found: Workspace) -> dict[Key, Replaced]:
    lock = jsonc.parse(takeover.text, takeover.path)
    entries = defaultdict(list)
    for entry in table_at(lock, "entries").values():
        entries[Key(entry["kind"], entry["name"])].append(entry)
    present = {key: record for key, record in takeover.records.items() if record.outputs}
    items = {key: _item(key, record, entries[key], lock, found) for key, record in present.items()}
    for key in present:
        for why in _reasons(entries[key], "required-by"):
            parent = items.get(Key(text_at(why, "by", "kind"), text_at(why, "by", "name")))
            if parent and key not in parent.needs:
                items[parent.key] = parent._replace(needs=(*parent.needs, key))
        for why in _reasons(entries[key], "member-of"):
            bundle = Key("bundle", text_at(why, "bundle", "name"))
            if bundle in found.manifest.items and bundle not in found.receipt:
                items.setdefault(bundle, Replaced(bundle, NAME, found.manifest.items[bundle].source, items[key].commit))
    return items
