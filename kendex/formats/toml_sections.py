"""Splitting the text of a valid TOML file into sections, each of which begins at a header."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tomli

from kendex import lazy

_PLAIN_HEADER = lazy.pattern(r"[A-Za-z0-9_-]+(?:\.[A-Za-z0-9_-]+)*")
_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
# A bracket that opens a line is a header's, unless it is within an array. Strings and comments hide brackets.
_TOKEN = lazy.pattern(rf"{_STRING}|#[^\n]*|(?:^|(?<=\ufeff))[ \t]*(\[)|[\[\]]", re.M | re.S)
_HEADER = lazy.pattern(rf"\[(\[?)((?:{_STRING}|[^\]])+)\]\]?")


class Section(NamedTuple):
    key: tuple[str, ...]  # empty for what stands before the first header
    start: int
    end: int  # of its last value's line; the comments after that belong to the next section
    is_row: bool = False  # of an array of tables


def _key_of(header: str) -> tuple[str, ...]:
    if _PLAIN_HEADER.fullmatch(header):
        return tuple(header.split("."))
    key = []
    table = tomli.loads(f"[{header}]")
    while table:
        ((name, table),) = table.items()
        key.append(name)
    return tuple(key)


def _headers(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each header, with the start of its line."""
    depth = 0
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        header = _HEADER.match(text, token.start(1)) if token[1] and depth == 0 else None
        if header:
            yield token.start(), header
            position = header.end()
        elif token[1] or token[0] == "[":
            depth += 1
        elif token[0] == "]":
            depth -= 1


def _end_of_values(text: str, start: int, limit: int) -> int:
    """Where a section ends, without the blank lines and comments between it and `limit`."""
    while limit > start:
        line_start = max(text.rfind("\n", start, limit - 1) + 1, start)
        if text[line_start:limit].strip()[:1] not in ("", "#"):
            break
        limit = line_start
    return limit


def split(text: str) -> list[Section]:
    sections = []
    key: tuple[str, ...] = ()
    start = 1 if text.startswith("\ufeff") else 0
    is_row = False
    for next_start, header in _headers(text):
        sections.append(Section(key, start, _end_of_values(text, start, next_start), is_row))
        key = _key_of(header[2])
        start = next_start
        is_row = bool(header[1])
    sections.append(Section(key, start, _end_of_values(text, start, len(text)), is_row))
    return sections
