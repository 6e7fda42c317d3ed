"""Printing: results to stdout, progress to stderr, colour and tables only in a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from kendex.errors import harmless
from kendex.model import Source
from kendex.replay import reads

if TYPE_CHECKING:
    import threading

SLOW_FETCH = 0.5

_ANSI_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "bright_black": 90}


def _coloured(stream: TextIO) -> bool:
    return stream.isatty() and not reads.env("NO_COLOR") and reads.env("TERM") != "dumb"


def _painted(text: str, colour: str | None, stream: TextIO) -> str:
    return f"\x1b[{_ANSI_COLOURS[colour]}m{text}\x1b[0m" if colour and _coloured(stream) else text


def styled(text: str, colour: str | None) -> str:
    """For a part of a result."""
    return _painted(text, colour, sys.stdout)


def _print(stream: TextIO, text: str, colour: str | None) -> None:
    stream.write(_painted(harmless(text), colour, stream) + "\n")


def result(text: str, colour: str | None = None) -> None:
    _print(sys.stdout, text, colour)


def message(text: str, colour: str | None = None) -> None:
    sys.stdout.flush()
    _print(sys.stderr, text, colour)


def warn(text: str) -> None:
    message(f"warning: {text}", "yellow")


def problem(text: str) -> None:
    message(f"kendex: {text}", "red")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun.removesuffix('s')}s"


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def columns() -> int:
    """Of stdout, which must be a terminal."""
    return os.get_terminal_size(sys.stdout.fileno()).columns or 80


def table(header: Sequence[str], rows: Sequence[Sequence[str]], colours: dict[str, str] | None = None) -> None:
    """`colours` is by the first word of a cell."""
    cells = [[" ".join(harmless(cell).split()) for cell in row] for row in rows]
    if sys.stdout.isatty():
        sys.stdout.write(_rich_table(header, cells, colours or {}))
    else:
        sys.stdout.write(_plain_table(header, cells))


def _plain_table(header: Sequence[str], cells: list[list[str]]) -> str:
    rows = [[title.upper() for title in header], *cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _rich_table(header: Sequence[str], cells: list[list[str]], colours: dict[str, str]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title in header:
        drawn.add_column(title.capitalize(), overflow="fold", no_wrap=title in ("kind", "name", "scope"))
    for row in cells:
        drawn.add_row(*(Text(cell, colours.get(cell.partition(" ")[0].rstrip(":"), "")) for cell in row))
    console = Console(color_system="standard" if _coloured(sys.stdout) else None, width=columns())
    with console.capture() as captured:
        console.print(drawn)
    return captured.get()


class TerminalUser:
    """The person at the terminal, as the actions see them."""

    def __init__(self) -> None:
        self._timers: dict[str, threading.Timer] = {}

    def message(self, text: str) -> None:
        message(text)

    def warn(self, text: str) -> None:
        warn(text)

    def fetching(self, source: Source, is_beginning: bool) -> None:
        """Names a fetch once it has turned out to be slow."""
        if not is_beginning:
            self._timers.pop(source.identity).cancel()
            return
        import threading

        timer = threading.Timer(SLOW_FETCH, message, [f"fetching {source.address} ..."])
        timer.daemon = True
        self._timers[source.identity] = timer
        timer.start()

    def confirm(self, explanation: str, question: str) -> bool | None:
        if not interactive():
            return None
        import click

        message(explanation)
        try:
            return click.confirm(question, err=True)
        except click.Abort:
            raise KeyboardInterrupt from None
