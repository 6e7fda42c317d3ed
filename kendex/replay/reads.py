"""Reads of the disk and the environment, noted so that `check` and `list` know what their answer depended on."""

import os
import stat as modes
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO

from kendex.errors import KendexError
from kendex.replay import saved

MAX_DOCUMENT = 64 << 20

# File times advance in ticks, so a second change within the tick of the first leaves no trace.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class Notes:
    def __init__(self) -> None:
        self.since_ns = time.time_ns()
        self.until = float("inf")
        self.variables: dict[str, str | None] = {}
        self.present: dict[str, bool] = {}
        self.followed: dict[str, int] = {}
        self.direct: dict[str, int] = {}

    def add(self, path: str, status: os.stat_result | None, follow: bool) -> None:
        table = self.followed if follow else self.direct
        if status is None:
            table.setdefault(path, saved.ABSENT)
            return
        table.setdefault(path, saved.signature(status))
        changed_ns = status.st_ctime_ns
        tick = _TICK_NS if changed_ns % 1_000_000_000 else _COARSE_TICK_NS
        if changed_ns + tick > self.since_ns:
            self.until = 0

    def absorb(self, fields: "saved.Fields") -> None:
        """Take in a part's notes. What was seen first stands, so a change between the two makes the answer void."""
        _, until, variables, present, followed, direct, _ = fields
        self.until = min(self.until, until)
        if not self.until:
            return  # This answer will not be saved.
        for name, value in variables.items():
            self.variables.setdefault(name, value)
        for path, is_there in present.items():
            self.present.setdefault(path, is_there)
        for ours, theirs in ((self.followed, followed), (self.direct, direct)):
            seen_first = {path: ours[path] for path in theirs.keys() & ours.keys()}
            ours.update(theirs)
            ours.update(seen_first)

    def fields(self, value: object) -> "saved.Fields":
        return self.since_ns / 1e9, self.until, self.variables, self.present, self.followed, self.direct, value

    def save(self, arguments: list[str], text: str, code: int) -> None:
        if self.until > time.time():
            with suppress(OSError):  # The working directory may be gone.
                saved.save(saved.question_of(arguments), self.fields((text.encode(), code)))


_notes: Notes | None = None


def start() -> Notes:
    global _notes
    _notes = Notes()
    env("HOME")
    return _notes


def is_noting() -> bool:
    return _notes is not None


def part(earlier: "saved.Fields | None", work: Callable[[], object]) -> "saved.Fields":
    """A part of an answer with its own notes: `earlier` if that still holds, and else what `work` gives."""
    global _notes
    whole = _notes
    if earlier and saved.holds(earlier):
        if whole:
            whole.absorb(earlier)
        return earlier
    own = start()
    try:
        value = work()
        return own.fields(value)
    finally:
        _notes = whole
        if whole:
            whole.absorb(own.fields(None))


def expires(when: float) -> None:
    """The answer holds only until `when`; 0 means that it must not be saved."""
    if _notes:
        _notes.until = min(_notes.until, when)


def env(name: str) -> str:
    value = os.environ.get(name)
    if _notes:
        _notes.variables[name] = value
    return value or ""


def exists(path: str) -> bool:
    found = os.path.exists(path)
    if _notes:
        _notes.present[path] = found
    return found


def stat(path: str, follow: bool = True) -> os.stat_result | None:
    try:
        status = os.stat(path) if follow else os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        status = None
    if _notes:
        _notes.add(path, status, follow)
    return status


def way_through(folder: str) -> None:
    """Notes only that a folder has not become a link. Pi makes a lock in its folder at every start."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        stat(folder, follow=False)
    elif _notes:
        # Spelled apart, as the folder's contents may be noted too.
        above, name = os.path.split(folder)
        _notes.direct.setdefault(f"{above}/./{name}", saved.identity(os.lstat(folder)))


def names(folder: str) -> list[str]:
    """What a folder holds; nothing if there is no such folder."""
    status = stat(folder)
    return os.listdir(folder) if status and modes.S_ISDIR(status.st_mode) else []


def content(path: str) -> bytes:
    """The bytes of a file that `stat` or `walk` has already noted."""
    with FileIO(path) as file:
        return file.read()


def content_of_size(path: str, size: int) -> bytes:
    """`content` in half the system calls. If the file has grown since `stat`, the result is longer than `size`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, size + 1)
    finally:
        os.close(descriptor)
    return data if len(data) >= size else content(path)


def text(path: str) -> str | None:
    """A UTF-8 document with its byte order mark and line endings intact, or None if there is none."""
    status = stat(path)
    if status is None:
        return None
    if not modes.S_ISREG(status.st_mode):
        raise KendexError(f"{path} is not a regular file")
    if status.st_size > MAX_DOCUMENT:
        raise KendexError(f"{path} is larger than the limit of {MAX_DOCUMENT >> 20} MiB")
    try:
        return content(path).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KendexError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None


def walk(
    root: str, skip: Callable[[str], bool], limit: int, signs: frozenset[str] = frozenset()
) -> dict[str, os.stat_result]:
    """Everything but folders under `root`, by relative path.

    `skip` is asked about each relative path. Links are not followed, and a folder that holds one of the `signs` is
    passed over.
    """
    found: dict[str, os.stat_result] = {}
    folders = [""]
    while folders:
        prefix = folders.pop()
        names = os.listdir(f"{root}/{prefix}")
        if prefix and not signs.isdisjoint(names):
            continue
        for name in names:
            path = prefix + name
            status = None if skip(path) else stat(f"{root}/{path}", False)
            if status is None:
                continue
            if modes.S_ISDIR(status.st_mode):
                folders.append(f"{path}/")
            else:
                found[path] = status
        if len(found) > limit:
            raise KendexError(f"{root} holds more than the limit of {limit:,} files")
    return found
