"""Our tables and values in a TOML file.

The file is split into sections at its headers. A whole table is added or cut as text. Any other change goes to the
one section that holds its key, and tomlkit edits that section. tomli reads: it is `tomllib`, compiled, and three
times as fast.
"""

from __future__ import annotations

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import tomli

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats import toml_sections
from kendex.formats.paragraphs import append, cut, newline
from kendex.formats.values import lookup
from kendex.model import Changes, Output

if TYPE_CHECKING:
    from kendex.formats.toml_sections import Section

_BARE = lazy.pattern(r"[A-Za-z0-9_-]+")

TableKey = tuple[str, ...]


@lru_cache(maxsize=2)
def parse(text: str, where: str) -> dict[str, Any]:
    """The document, which is shared between callers and must not be changed."""
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except tomli.TOMLDecodeError as error:
        marker = re.search(r"^<{7} ", text, re.M)
        if marker:
            line = text.count("\n", 0, marker.start()) + 1
            raise KendexError(f"{where}, line {line}: merge conflict markers. Resolve the conflict.") from None
        cause = str(error).replace("(at end of document)", f"(at line {len(text.splitlines())})")
        raise KendexError(f"{where}: not valid TOML: {cause}. Mend the file.") from None
    except (RecursionError, ValueError):
        raise KendexError(f"{where}: the TOML nests too deeply or holds too long a number") from None


def _name(name: str) -> str:
    return name if _BARE.fullmatch(name) else spell(name)


def spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_name(name)} = {spell(inner)}" for name, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(spell, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _header(key: TableKey) -> str:
    return "[" + ".".join(map(_name, key)) + "]"


def _table_text(header: str, table: Mapping[str, Any]) -> str:
    return "\n".join([header, *(f"{_name(name)} = {spell(value)}" for name, value in table.items())])


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _revise(names: list[str], wanted: list[str]) -> None:
    """In place, so that the user's order and the comments among the names stay."""
    for place in reversed(range(len(names))):
        if names[place] not in wanted:
            del names[place]
    for place, name in enumerate(wanted):
        if name not in names:
            names.insert(place, name)


def _assign(document: Any, changes: Changes, where: str) -> None:
    for key, value in changes.items():
        if value is None and lookup(document, key) is None:
            continue
        parent = document
        for name in key[:-1]:
            if name not in parent:
                parent[name] = {}
            parent = parent[name]
            if not isinstance(parent, dict):
                raise KendexError(f"{where}: expected a table at '{name}'. Mend the file.")
        if value is None:
            del parent[key[-1]]
        elif _is_names(value) and _is_names(parent.get(key[-1])):
            _revise(parent[key[-1]], value)
        else:
            parent[key[-1]] = value


def _edited_section(text: str, section: Section, changes: Changes, where: str) -> str:
    """The section's new text. The keys of `changes` are within the section."""
    import tomlkit

    old = text[section.start : section.end]
    is_windows = newline(text) != "\n" and old.count("\n") == old.count("\r\n")
    document = tomlkit.parse(old.replace("\r\n", "\n") if is_windows else old)
    table: Any = lookup(document, section.key)
    _assign(table[0] if section.is_row else table, changes, where)
    new = tomlkit.dumps(document)
    return new.replace("\n", "\r\n") if is_windows else new


class _Edits:
    """Changes of keys, sorted into what they mean for the text."""

    def __init__(self, text: str, document: dict[str, Any]) -> None:
        self._text = text
        self._document = document
        self._sections = toml_sections.split(text)
        self._tables = {section.key: section for section in self._sections if not section.is_row}
        self._at_or_below: dict[TableKey, list[Section]] = defaultdict(list)
        for section in self._sections:
            for depth in range(1, len(section.key) + 1):
                self._at_or_below[section.key[:depth]].append(section)
        self._parsed: dict[Section, Any] = {}
        # What is to be done: changes within a section, sections to cut, and rows and tables to add.
        self._within: dict[Section, Changes] = defaultdict(dict)
        self._cut: set[Section] = set()
        self._new_rows: list[str] = []
        self._appended: dict[TableKey, dict[str, Any]] = defaultdict(dict)

    def add(self, key: TableKey, value: Any) -> None:
        old = lookup(self._document, key)
        sections = self._at_or_below.get(key, [])
        if isinstance(old, list) and sections:
            self._change_rows(key, sections, old, value or [])
        elif isinstance(old, dict) and isinstance(value, dict):
            for name in old | value:
                if old.get(name) != value.get(name):
                    self.add((*key, name), value.get(name))
        else:
            self._cut.update(sections)
            self._set(key, value)

    def _change_rows(self, key: TableKey, sections: list[Section], old: list[Any], new: list[Any]) -> None:
        """Rows are either dropped, or changed and added to. The comments of the others stay."""
        rows: list[list[Section]] = []  # each with the tables beneath it
        for section in sections:
            if section.key == key:
                rows.append([])
            rows[-1].append(section)
        if len(new) < len(old):
            for its_sections, row in zip(rows, old, strict=True):
                if row not in new:
                    self._cut.update(its_sections)
            return
        self._new_rows += [_table_text(f"[{_header(key)}]", row) for row in new[len(old) :]]
        for (section, *_), before, after in zip(rows, old, new, strict=False):
            for name in before | after:
                if before.get(name) != after.get(name):
                    self._within[section][name,] = after.get(name)

    def _set(self, key: TableKey, value: Any) -> None:
        depth = next(depth for depth in reversed(range(len(key))) if key[:depth] in self._tables)
        section = self._tables[key[:depth]]
        is_plain_value = value is not None and not isinstance(value, dict)
        if self._defines(section, key[depth]) or (is_plain_value and depth == len(key) - 1):
            self._within[section][key[depth:]] = value
        elif is_plain_value:
            self._appended[key[:-1]][key[-1]] = value
        elif value is not None:
            self._appended[key].update(value)

    def _defines(self, section: Section, name: str) -> bool:
        """Whether the section's own lines hold this name, as an inline table or a dotted key does."""
        if section not in self._parsed:
            self._parsed[section] = lookup(tomli.loads(self._text[section.start : section.end]), section.key)
        return name in self._parsed[section]

    def _with_sections_changed(self, where: str) -> str:
        pieces = []
        spans = []
        position = 0
        shift = 0
        for section in self._sections:
            if section in self._cut:
                spans.append((section.start + shift, section.end + shift))
            elif section in self._within:
                new = _edited_section(self._text, section, self._within[section], where)
                pieces += [self._text[position : section.start], new]
                position = section.end
                shift += len(new) - (section.end - section.start)
        return cut("".join([*pieces, self._text[position:]]), spans)

    def result(self, where: str, in_order: Container[str]) -> str:
        text = self._with_sections_changed(where)
        tables = {key: _table_text(_header(key), table) for key, table in self._appended.items()}
        ordered = [key for key in tables if len(key) == 2 and key[0] in in_order and key[:1] in self._at_or_below]
        if ordered:
            text = _insert_by_name(text, sorted(ordered), tables)
        added = [*tables.values(), *self._new_rows]
        return append(text, "\n\n".join(added)) if added else text


def _insert_by_name(text: str, keys: list[TableKey], tables: dict[TableKey, str]) -> str:
    """Puts each table before the sibling whose name is next, if it has one, and takes it out of `tables`.

    Two branches that each add a table then seldom write to the same place.
    """
    sections = toml_sections.split(text)
    places = {one.key: before.end for before, one in pairwise(sections) if len(one.key) == 2 and before.key}
    siblings = sorted(places)
    inserted: dict[int, str] = defaultdict(str)
    for key in keys:
        place = bisect(siblings, key)
        if place < len(siblings) and siblings[place][0] == key[0]:
            inserted[places[siblings[place]]] += f"\n{tables.pop(key)}\n".replace("\n", newline(text))
    bounds = [0, *sorted(inserted), len(text)]
    return "".join(text[start:end] + inserted.get(end, "") for start, end in pairwise(bounds))


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _copy(inner) for name, inner in value.items()}
    return value.copy() if isinstance(value, list) else value


def _without_empty_tables(value: Any) -> Any:
    """For comparing documents: an empty table comes and goes with the tables beneath it."""
    if not isinstance(value, dict):
        return value
    inner = {name: _without_empty_tables(one) for name, one in value.items()}
    return {name: one for name, one in inner.items() if one != {}}


def update(text: str, changes: Changes, where: str, in_order: Container[str] = ()) -> str:
    """Set each key to its value, or remove it where that is None. The result is read back before it is trusted.

    New tables go to the end, except beneath the tables `in_order`.
    """
    document = parse(text, where)
    changes = {key: value for key, value in changes.items() if lookup(document, key) != value}
    if not changes:
        return text
    expected = _copy(document)
    _assign(expected, changes, where)
    with suppress(KendexError, ValueError):  # tomlkit's errors are ValueErrors.
        edits = _Edits(text, document)
        for key, value in changes.items():
            edits.add(key, value)
        edited = edits.result(where, in_order)
        if _without_empty_tables(parse(edited, where)) == _without_empty_tables(expected):
            return edited
    raise KendexError(f"{where}: cannot change {_header(next(iter(changes)))} safely. Edit it by hand.")


def parse_section(text: str, section: str, where: str) -> dict[str, Any]:
    return parse(text, where)


def find(document: Any, entry: Output) -> tuple[Any, None]:
    return lookup(document, entry.key), None


def put(text: str, entry: Output, where: str, position: int | None) -> str:
    return update(text, {entry.key: entry.content}, where)


def drop(text: str, entry: Output, where: str, keep: Container[tuple[str, ...]]) -> str:
    return update(text, {entry.key: None}, where)
