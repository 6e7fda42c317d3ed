"""Choosing items in a terminal: a list that narrows as the user types."""

import codecs
import os
import re
import select
import sys
import termios
import textwrap
import tty
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from rich.cells import set_cell_size

from kendex import lazy
from kendex.cli import offer_tables, terminal
from kendex.errors import harmless
from kendex.kinds.registry import kind_named
from kendex.model import Key
from kendex.sources.catalog import describe
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.catalog.describe import Row

_HELP = "type to search, tab ticks, ctrl-a ticks all, enter installs, esc cancels"
_KEY = lazy.pattern(r"\x1b[\[O][\d;]*[@-~]|.", re.S)
_ESCAPE = "\x1b"
_BACKSPACE = "\x7f"
_CTRL_A = "\x01"
_CTRL_U = "\x15"
_ALL_THE_WAY = 10**9
# By the end of each key's escape sequence.
_MOVES = {
    "A": -1,  # up
    "B": 1,  # down
    "5~": -10,  # page up
    "6~": 10,  # page down
    **dict.fromkeys(("H", "1~"), -_ALL_THE_WAY),  # home
    **dict.fromkeys(("F", "4~"), _ALL_THE_WAY),  # end
}
_SYNONYMS = {
    "\x10": "\x1b[A",  # ctrl-p
    "\x0e": "\x1b[B",  # ctrl-n
    "\x04": _ESCAPE,  # ctrl-d
    "\b": _BACKSPACE,
    "\r": "\n",
}
_REVERSE = "\x1b[7m"
_PLAIN = "\x1b[0m"
_TO_TOP = "\x1b[H"
_TO_SECOND_LINE = "\x1b[2;1H"
_CLEAR_LINE = "\x1b[K"
_CLEAR_BELOW = "\x1b[J"
_ENTER_WHOLE_SCREEN = "\x1b[?1049h"
_LEAVE_WHOLE_SCREEN = "\x1b[?1049l"
_ESCAPE_WAIT = 0.05
_MAX_NAME = 44
_MIN_HEIGHT_FOR_PREVIEW = 16


class Picker:
    def __init__(
        self, rows: list[Row], title: str, preview: Callable[[Row], list[str]], installed: Collection[Key]
    ) -> None:
        """`installed` are full names in the catalog."""
        self.preview = preview
        self.installed = installed
        self.rows = rows
        self.matches = rows
        self.title = title
        self.query = ""
        self.cursor = 0
        self.top = 0
        self.ticked: set[Key] = set()

    def _search(self, query: str) -> None:
        words = query.replace(",", " ").split()
        ranked = [(score, row) for row in self.rows if (score := describe.rank(row, words)) is not None]
        self.matches = [row for _, row in sorted(ranked, key=lambda match: match[0])]
        self.query = query
        self.cursor = 0

    def press(self, key: str) -> list[Key] | None:
        """The choice, once it is made. With nothing ticked, it is the item under the cursor."""
        key = _SYNONYMS.get(key, key)
        current = {row.key for row in self.matches[self.cursor : self.cursor + 1]}
        if key == _ESCAPE:
            raise KeyboardInterrupt
        if key == "\n":
            return [row.key for row in self.rows if row.key in (self.ticked or current)] or None
        if key == "\t":
            self.ticked ^= current
        elif key == _CTRL_A:
            shown = {row.key for row in self.matches if not row.remote}
            self.ticked = self.ticked - shown if shown <= self.ticked else self.ticked | shown
        elif key.startswith(_ESCAPE):
            self.cursor = max(0, min(self.cursor + _MOVES.get(key[2:], 0), len(self.matches) - 1))
        elif key == _BACKSPACE:
            self._search(self.query[:-1])
        elif key == _CTRL_U:
            self._search("")
        elif key.isprintable():
            self._search(self.query + key)
        return None

    def _ticked_line(self) -> str:
        """Those that the search hides come first, as nothing else shows them."""
        shown = {row.key for row in self.matches}
        keys = sorted(self.ticked, key=lambda key: (key in shown, key.name))
        return f"will install: {', '.join(key.name for key in keys)}" if keys else ""

    def _preview_lines(self, width: int, height: int) -> list[str]:
        """A rule, and beneath it the item under the cursor."""
        if not height or not self.matches:
            return []
        row = self.matches[self.cursor]
        description = textwrap.wrap(offer_tables.summary(row), max(width - 3, 1), max_lines=3, placeholder=" ...")
        lines = [f"  {harmless(line).expandtabs(4)}" for line in (*description, *self.preview(row))]
        return [f"-- {row.key} ".ljust(width, "-"), *(line.replace("\n", " ") for line in lines)][:height]

    def _match_lines(self, height: int) -> list[str]:
        """It scrolls as far as it takes to show the cursor."""
        self.top = max(min(self.top, self.cursor), self.cursor - height + 1)
        name_width = min(max(len(row.name) for row in self.rows), _MAX_NAME)
        kind_width = max(len(row.kind) for row in self.rows)
        lines = []
        for place, row in enumerate(self.matches[self.top : self.top + height], self.top):
            pointer = ">" if place == self.cursor else " "
            box = "[x]" if row.key in self.ticked else "[ ]"
            state = "(installed) " if Key(row.kind, row.full_name) in self.installed else ""
            about = state + offer_tables.summary(row)
            lines.append(f"{pointer} {box} {row.kind:{kind_width}}  {row.name:{name_width}}  {about}")
        return lines

    def screen(self, width: int, height: int) -> str:
        preview_height = height * 2 // 5 if height >= _MIN_HEIGHT_FOR_PREVIEW else 0
        counts = f"{self.title}: {len(self.matches)} of {len(self.rows)} shown, {len(self.ticked)} ticked"
        lines = [counts, _HELP, self._ticked_line()]
        lines += self._match_lines(max(height - 4 - preview_height, 1))
        lines += self._preview_lines(width, preview_height)
        cut = [set_cell_size(line, width - 1) for line in lines]
        styled = [f"{_REVERSE}{line}{_PLAIN}" if line.startswith(">") else line for line in cut]
        prompt = set_cell_size(f"search: {self.query}", width - 1).rstrip()
        body = f"{_CLEAR_LINE}\n".join(styled)
        return f"{_TO_SECOND_LINE}{body}{_CLEAR_BELOW}{_TO_TOP}{_CLEAR_LINE}{prompt:8}"


@contextmanager
def _whole_screen(descriptor: int) -> Iterator[None]:
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        sys.stderr.write(_ENTER_WHOLE_SCREEN)
        yield
    finally:
        sys.stderr.write(_LEAVE_WHOLE_SCREEN)
        sys.stderr.flush()
        termios.tcsetattr(descriptor, termios.TCSADRAIN, before)


def _typed(descriptor: int) -> Iterator[list[str]]:
    """Keys as they arrive. An escape that nothing follows at once is the key of that name."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    while data := os.read(descriptor, 4096):
        if re.search(rb"\x1b[\[O]?[\d;]*\Z", data) and select.select([descriptor], [], [], _ESCAPE_WAIT)[0]:
            data += os.read(descriptor, 4096)
        yield _KEY.findall(decoder.decode(data))


def _draw(picker: Picker) -> None:
    width, height = os.get_terminal_size(sys.stderr.fileno())
    sys.stderr.write(picker.screen(width or 80, height or 24))
    sys.stderr.flush()


def pick(catalog: Catalog, title: str, installed: Collection[Key] = ()) -> list[Key]:
    """The chosen items, by the names that they install under."""
    if os.environ.get("TERM") == "dumb":
        return []
    rows = describe.rows(catalog)
    for row in rows:
        if row.problem and not kind_named(row.kind).is_group:
            terminal.warn(f"skipped {row.key}: {row.problem}")
    usable = [row for row in rows if not row.problem]
    if not usable:
        return []
    picker = Picker(usable, title, lambda row: describe.preview(catalog, row), installed)
    descriptor = sys.stdin.fileno()
    with _whole_screen(descriptor):
        _draw(picker)
        for keys in _typed(descriptor):
            for key in keys:
                chosen = picker.press(key)
                if chosen:
                    return chosen
            _draw(picker)
    raise KeyboardInterrupt
