"""How `browse`, `search` and the picker print what a source offers."""

import json
import sys
from collections.abc import Mapping, Sequence

from kendex.cli import terminal
from kendex.errors import harmless
from kendex.sources.catalog.describe import Row

PIPED_WIDTH = 200


def summary(row: Row) -> str:
    """One line of plain text."""
    mark = "(remote) " if row.remote else ""
    if row.problem:
        mark = f"(cannot be installed: {row.problem}) "
    return harmless(" ".join(f"{mark}{row.description}".split()))


def print_json(rows: Sequence[Mapping[str, object]]) -> None:
    sys.stdout.write(json.dumps(rows, indent=2) + "\n")


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def _columns() -> int:
    """`COLUMNS` beats the terminal's own width. Only a terminal pays for the import."""
    import shutil

    return shutil.get_terminal_size().columns


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The last column is cut, so that a row takes one line."""
    *columns, _ = zip(header, *rows, strict=True)
    taken = sum(max(map(len, column)) + 3 for column in columns)
    room = max(_columns() - taken, 20) if sys.stdout.isatty() else PIPED_WIDTH
    terminal.table(header, [[*row, _cut(last, room)] for *row, last in rows])
