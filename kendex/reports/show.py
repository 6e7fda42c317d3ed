"""`kendex show`: one item, as its source has it and as it would be installed."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kendex.errors import KendexError, nearest
from kendex.formats import frontmatter
from kendex.harnesses.registry import HARNESSES
from kendex.install.audit.scan import Hit
from kendex.install.audit.texts import is_text
from kendex.install.resolve.render import render
from kendex.install.resolve.resolution import Selection
from kendex.install.resolve.resolver import as_locked, resolve
from kendex.install.run import User
from kendex.kinds import claude_plugin, rule
from kendex.kinds.kind import Options
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.managers.registry import settled_workspace
from kendex.model import BUILTIN, EMPTY, Files, Item, Key, Record, Source
from kendex.reports import abilities, audit, not_ours, offers
from kendex.reports.abilities import Version
from kendex.reports.context_cost import tokens
from kendex.reports.file_diffs import wanted_files
from kendex.reports.not_ours import Foreign
from kendex.sources import addresses, tags
from kendex.sources.catalog import describe
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.fetch import versions
from kendex.sources.store import Sources
from kendex.state import manifest
from kendex.state.disk import Disk
from kendex.state.scope import Scope
from kendex.state.workspace import reading


class Installed(NamedTuple):
    scope: Scope
    key: Key
    source: Source
    record: Record


class Shown(NamedTuple):
    key: Key
    source: Source
    commit: str = ""
    content: str = ""  # its hash
    description: str = ""
    installed: Sequence[Installed] = ()
    files: Files = EMPTY
    text: str = ""
    needs: Sequence[Key] = ()
    abilities: Sequence[str] = ()
    hits: Sequence[Hit] = ()
    listed_tokens: int = 0  # in every request
    used_tokens: int = 0  # once it is used
    places: Mapping[str, str] = EMPTY  # by harness: where it goes, or why it cannot
    notes: Sequence[str] = ()
    releases: Sequence[str] = ()  # of its source, the highest first
    foreign: Foreign | None = None  # if it is not kendex's


def _installed(scopes: Sequence[Scope]) -> list[Installed]:
    found = []
    for scope in scopes:
        with reading(scope):
            workspace = settled_workspace(scope)
        for key, requirement in as_locked(workspace).requirements.items():
            if key in workspace.lock and key.kind in OFFERED_KINDS:
                found.append(Installed(scope, key, requirement.source, workspace.lock[key]))
    return found


def _require_one_kind(keys: Sequence[Key], name: str) -> None:
    kinds = sorted({key.kind for key in keys})
    if len(kinds) > 1:
        raise KendexError(f"'{name}' names a {' and a '.join(kinds)}. Choose one with --kind.")


def _offering_source(name: str, kinds: Sequence[str], scopes: Sequence[Scope], user: User) -> Source:
    """As with `add`, the built-in source wins."""
    rows = offers.read_all(scopes, fetch=False, user=user).rows
    known = [(source, row) for source in rows for row in rows[source] if row.kind in kinds]
    sources = list(dict.fromkeys(source for source, row in known if name in (row.name, row.full_name)))
    if not sources:
        hint = nearest(name, (row.name for _, row in known), 0.7) or " Name its source first."
        raise KendexError(f"kendex has installed no '{name}', and no source that it has fetched offers one.{hint}")
    if len(sources) > 1 and sources[0].via != "builtin":
        names = ", ".join(source.name for source in sources)
        raise KendexError(f"several sources offer '{name}': {names}. Name one of them first.")
    return sources[0]


def _find(catalog: Catalog, source: Source, name: str, kinds: Sequence[str]) -> Key:
    keys = [found for kind in kinds for found in catalog.matches(Key(kind, name))]
    # A plugin is often named after its one skill.
    keys = [key for key in keys if not kind_of(key).is_group] or keys
    if not keys:
        hint = nearest(name, (catalog.name(key).name for key in catalog.shown() if key.kind in kinds))
        raise KendexError(f"source '{source.name}' has no '{name}'.{hint}")
    _require_one_kind(keys, name)
    if len(keys) > 1:
        raise KendexError(f"source '{source.name}' has several. Choose from {', '.join(key.name for key in keys)}.")
    return keys[0]


def _where(record: Record, harness: str, scope: Scope) -> str:
    if harness in record.unsupported:
        return f"unsupported: {record.unsupported[harness]}"
    places = []
    for output in record.outputs:
        entry = f" [{'.'.join(output.key)}]" if output.key else ""
        places.append(scope.show(output.path) + entry)
    return ", ".join(places) or "the hook dispatcher's table"


def _text(item: Item, files: Files) -> str:
    """What a reader would open first."""
    if item.details.policy:
        return json.dumps(item.details.policy.fields, indent=2, ensure_ascii=False)
    names = [kind_of(item.key).main_file, *(handler.script for handler in item.handlers), "README.md"]
    for name in names:
        if name in files and is_text(files[name].data):
            return files[name].data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return ""


def _context(item: Item, key: Key, description: str, text: str) -> tuple[int, int]:
    """The tokens in every request, and those that come when it is used."""
    if not kind_of(key).main_file:
        return 0, 0
    document = frontmatter.read(text.encode(), str(key))
    body = tokens(len(document.body.encode()))
    if kind_of(key).is_instruction:
        parsed = rule.parse(document.fields, item.details.dialect)
        if not parsed.globs and not parsed.is_on_request:
            return body, 0
    return tokens(len(f"{key.name}{description}".encode(errors="replace"))), body


class _Preview:
    """Renders an item as `add` would, in a manifest that is never written."""

    def __init__(self, catalog: Catalog, found: Key, key: Key, source: Source, scope: Scope) -> None:
        self._catalog = catalog
        self._found = found
        self._key = key
        declared = manifest.load(scope)
        is_new = key not in declared.items
        if is_new:
            declared = declared.edited({manifest.table_of(key): {"source": BUILTIN.name}})
        self.resolution = resolve(declared, {}, Sources(online=False), Selection(frozen=True, reviewing=True))
        self._requirement = self.resolution.requirements[key]._replace(source=source, origin=found.name, enabled=True)
        if kind_of(key).is_group and is_new and catalog.may_be_claude_plugin(found):
            self._requirement = self._requirement._replace(options=Options(whole=True))
        self.harnesses = self._requirement.harnesses or tuple(HARNESSES)

    def record(self, harnesses: tuple[str, ...]) -> Record:
        item = self._catalog.items[self._found]
        if item.remote:  # Rendering it would fetch the repository that it points at.
            return Record(needs=tuple(map(self._catalog.name, item.needs)))
        self.resolution.requirements[self._key] = self._requirement._replace(harnesses=harnesses)
        return render(self.resolution, self._key, self._catalog, self._found)

    def notes(self, record: Record) -> list[str]:
        """What `add` would say of the item that was rendered last, and of a plugin that Claude Code is given whole."""
        item = self._catalog.items[self._found]
        notes = list(self.resolution.notes.get(self._key, item.details.notes))
        for need in record.needs:
            found = self._catalog.find(need) if kind_of(need).is_whole_plugin else None
            if found:
                self.resolution.requirements[need] = self._requirement._replace(harnesses=(claude_plugin.HARNESS,))
                render(self.resolution, need, self._catalog, found)
                notes += self.resolution.notes[need]
        if not kind_of(self._key).is_group and self._catalog.matches(Key("bundle", self._key.name)):
            notes.append("a bundle has this name too; --kind bundle shows that, with its notes")
        return list(dict.fromkeys(notes))


def _shown(catalog: Catalog, found: Key, source: Source, installed: list[Installed], scope: Scope) -> Shown:
    item = catalog.items[found]
    catalog.load([found])
    files = catalog.read(found)
    key = installed[0].key if installed else catalog.name(found)
    preview = _Preview(catalog, found, key, source, scope)
    harnesses = installed[0].record.harnesses if installed else preview.harnesses
    places = {name: _where(preview.record((name,)), name, scope) for name in harnesses}
    whole = preview.record(harnesses)
    notes = preview.notes(whole)
    if item.remote:
        notes.append(f"its members are in {item.remote}")
    written = {path: blob for output in whole.outputs for path, blob in wanted_files(output, Disk(scope)).items()}
    if kind_of(key).holds_code and not whole.folder:  # It runs from its plugin's files.
        written |= {f"/{key.slug}/{name}": blob for name, blob in files.items()}
    description = describe.description_of(item, files)
    text = _text(item, files)
    listed_tokens, used_tokens = _context(item, key, description, text)
    return Shown(
        key=key,
        source=source,
        commit=catalog.commit,
        content=catalog.hash_of(found),
        description=description,
        installed=installed,
        files=files,
        text=text,
        needs=[need for need in whole.needs if need.kind in OFFERED_KINDS],
        abilities=abilities.gained(key, Version(), Version(written, whole.handlers)),
        hits=audit.of_item(catalog, found).hits,
        listed_tokens=listed_tokens,
        used_tokens=used_tokens,
        places={} if kind_of(key).is_group else places,
        notes=notes,
        releases=versions.tags_in("*", tags.known(source) or (), source),
    )


def _as_locked(meant: list[Installed], name: str, user: User) -> Shown:
    _require_one_kind([one.key for one in meant if not kind_of(one.key).is_group], name)
    first = min(meant, key=lambda one: kind_of(one.key).is_group)
    if first.source.via == "manifest":
        raise KendexError(f"{first.key} is defined in {manifest.path_of(first.scope)}, and has no source to show")
    catalog = Sources(progress=user.fetching).catalog(first.source, first.record.commit)
    found = _find(catalog, first.source, first.record.origin or name, [first.key.kind])
    return _shown(catalog, found, first.source, [one for one in meant if one.key == first.key], first.scope)


def _as_on_disk(meant: list[Foreign], name: str) -> Shown:
    _require_one_kind([one.row.key for one in meant], name)
    first = meant[0]
    row = first.row
    source = Source(row.manager or "by hand", "path", row.source)
    shown = Shown(row.key, source)
    offered = not_ours.catalog_of(first)
    if offered:
        shown = _shown(*offered, source, [], first.scope)
    places = dict.fromkeys(row.harnesses, ", ".join(dict.fromkeys(map(first.scope.show, row.paths))))
    return shown._replace(key=row.key, places=places, notes=[], foreign=first)


def show(address: str | None, name: str, kind: str | None, scopes: Sequence[Scope], user: User) -> Shown:
    """Without an `address`, an installed item is shown as it is locked, or as it is on disk if it is not kendex's.

    Anything else is shown as it is offered now.
    """
    kinds = [kind] if kind else OFFERED_KINDS
    installed = _installed(scopes)
    meant = [one for one in installed if one.key.name == name and one.key.kind in kinds]
    if meant and not address:
        return _as_locked(meant, name, user)
    foreign = [] if address else list(not_ours.named(name, kinds, scopes))
    if foreign:
        return _as_on_disk(foreign, name)
    source = offers.named_source(address, scopes) if address else _offering_source(name, kinds, scopes, user)
    sources = Sources(progress=user.fetching)
    catalog = offers.latest_catalog(source, sources, user)
    found = _find(catalog, source, name, kinds)
    sources.tags(source)
    from_here = [one for one in installed if addresses.place(one.source) == addresses.place(source)]
    same = [one for one in from_here if Key(one.key.kind, one.record.origin) == found]
    return _shown(catalog, found, source, same, same[0].scope if same else scopes[0])


def newer_commit(one: Installed) -> str:
    """The commit at which its source was last seen to offer other content, if there is one."""
    if not one.source.remote:
        return ""
    sources = Sources(online=False)
    sources.expect({one.key: one.record})
    entry = sources.index.get(one.source)
    if not entry.commit or sources.is_behind(one.source, entry):
        return ""
    latest = sources.latest(one.source)
    found = latest.find(Key(one.key.kind, one.record.origin))
    return latest.commit if found and latest.hash_of(found) != one.record.hash else ""
