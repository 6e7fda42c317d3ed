"""What is found where outputs belong."""

import os
import stat
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from kendex.errors import KendexError
from kendex.formats import preferences
from kendex.formats.editors import editor
from kendex.model import (
    EXECUTABLE,
    FILE,
    LINK,
    MODULES,
    MODULES_STAMP,
    Blob,
    Digest,
    Output,
    content_digest,
    entry_digest,
    folders_above,
)
from kendex.replay import reads
from kendex.replay.parts import Parts
from kendex.state import leftovers
from kendex.state.limits import check_size
from kendex.state.scope import Scope

MAX_FILES = 100_000
MAX_HASHED = 256 << 20


def mode_of(status: os.stat_result) -> int:
    if stat.S_ISLNK(status.st_mode):
        return LINK
    return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE


def _digest(path: str, status: os.stat_result) -> str:
    mode = mode_of(status)
    if mode == LINK:
        return content_digest(os.fsencode(os.readlink(path)), LINK)
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HASHED:
        return f"unread {status.st_size} {status.st_mtime_ns}"
    return content_digest(reads.content_of_size(path, status.st_size), mode)


def has_markers(path: str) -> bool:
    """Whether a file holds the conflict markers of a git merge."""
    return os.path.isfile(path) and b"\n>>>>>>> " in reads.content(path)


class Found(NamedTuple):
    digest: Digest | None
    leftovers: tuple[str, ...] = ()  # files in a folder, or keys in an entry, that are the user's
    size: int = 0  # in bytes, without those


def names_in(*digests: Digest | None) -> set[str]:
    """The files that any of these digests of a folder lists."""
    names: set[str] = set()
    for digest in digests:
        if isinstance(digest, dict):
            names.update(digest)
    names.discard(MODULES)
    return names


def inspect(path: str, ours: Collection[str] = (), holds_code: bool = False, known: Collection[str] = ()) -> Found:
    """The folder, file or link at `path`. The other arguments are those of `leftovers.Sorter`."""
    status = reads.stat(path, follow=False)
    if status is None:
        return Found(None)
    if not stat.S_ISDIR(status.st_mode):
        return Found(_digest(path, status), size=status.st_size)
    sorter = leftovers.Sorter(path, ours, holds_code, known)
    files = reads.walk(path, sorter.leaves_out, MAX_FILES)
    digests = {}
    size = 0
    for name, about in files.items():
        digests[name] = _digest(f"{path}/{name}", about)
        size += about.st_size
    return Found(digests, tuple(sorted(sorter.found)), size)


def digest_at(path: str, ours: Collection[str] = ()) -> Digest | None:
    return inspect(path, ours).digest


def files_at(path: str, ours: Collection[str] = (), holds_code: bool = False) -> dict[str, Blob]:
    """The content of the folder at `path`, without its leftovers."""
    files = {}
    for name, status in reads.walk(path, leftovers.Sorter(path, ours, holds_code).leaves_out, MAX_FILES).items():
        if stat.S_ISLNK(status.st_mode):
            files[name] = Blob(os.fsencode(os.readlink(f"{path}/{name}")), LINK)
        elif stat.S_ISREG(status.st_mode):
            check_size(f"{path}/{name}", status.st_size)
            files[name] = Blob(reads.content(f"{path}/{name}"), mode_of(status))
    return files


@cache
def _between(here: str, there: str) -> str:
    """The way from one folder to another, as the start of a relative path."""
    return "" if here == there else os.path.relpath(there, here) + "/"


class Disk:
    def __init__(self, scope: Scope, is_tolerant: bool = False, seen: Parts | None = None) -> None:
        """If it `is_tolerant`, a config file that does not parse has no entries, and is noted in `unreadable`.

        A folder that is as it was `seen` before is not read again.
        """
        self.scope = scope
        self._seen = seen
        self.unreadable: dict[str, KendexError] = {}  # by the path of an output
        self._is_tolerant = is_tolerant
        self._folders: dict[str, str] = {}
        self._places: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self._documents: dict[tuple[str, str], Any] = {}

    def place(self, path: str) -> str:
        """Where a folder, file or link of ours really is, once the links above it are followed."""
        if path not in self._places:
            self._places[path] = self._find_place(path)
        return self._places[path]

    def _find_place(self, path: str) -> str:
        folder, _, name = self.scope.locate(path).rpartition("/")
        if folder not in self._folders:
            reads.stat(folder)
            self._folders[folder] = os.path.realpath(folder)
            if not self.scope.is_global and not path.startswith("/"):
                self._require_inside(path, folder)
        return f"{self._folders[folder]}/{name}"

    def real(self, path: str) -> str:
        """Where someone else's file really is, once all links are followed."""
        if path not in self._files:
            reads.stat(self.scope.locate(path), follow=False)
            self._files[path] = os.path.realpath(self.scope.locate(path))
        return self._files[path]

    def _require_inside(self, path: str, folder: str) -> None:
        for above in folders_above(path):  # Any of them may become a link.
            reads.way_through(f"{self.scope.base}/{above}")
        if not self.scope.holds(folder):
            raise KendexError(
                f"{self.scope.show(folder)} leads through a link to {self._folders.pop(folder)}, outside the project."
                " kendex installs only inside it; replace the link with a folder."
            )

    def link_text(self, link: Output) -> str:
        there, _, name = self.place(str(link.digest)).rpartition("/")
        return _between(self.place(link.path).rpartition("/")[0], there) + name

    def is_redundant(self, output: Output) -> bool:
        """Whether a link would sit where its target is, as when the user has linked the folders above."""
        return output.form == "link" and self.place(output.path) == self.place(str(output.digest))

    def expected(self, output: Output) -> Digest:
        """What `found` gives for an output that is in place."""
        return f"->{self.link_text(output)}" if output.form == "link" else output.digest

    def entry(self, output: Output) -> Any:
        """The value that a config file holds where our entry belongs."""
        path = self.scope.locate(output.path)
        edits = editor(output.form)
        section = output.key[0]
        if (path, section) not in self._documents:
            try:
                document = edits.parse_section(reads.text(path) or "", section, self.scope.show(path))
            except KendexError as error:
                if not self._is_tolerant:
                    raise
                self.unreadable[output.path] = error
                document = edits.parse_section("", section, path)
            self._documents[path, section] = document
        return edits.find(self._documents[path, section], output)[0]

    def inspect(self, output: Output, earlier: Sequence[Digest] = (), holds_code: bool = False) -> Found:
        """What is where `output` belongs. `earlier` are the digests of what kendex has put there before."""
        if output.key:
            value = self.entry(output)
            if value is None:
                return Found(None)
            ours, theirs = preferences.split(output.key, value, [output.digest, *earlier])
            return Found(entry_digest(output.key, ours), tuple(theirs))
        self.place(output.path)  # It refuses a link that leads outside the project.
        path = self.scope.locate(output.path)
        ours = names_in(output.digest, *earlier)
        if self._seen and output.form == "tree" and reads.is_noting():
            key = (path, holds_code, *sorted(ours))
            found = Found._make(self._seen.get(key, lambda: tuple(inspect(path, ours, holds_code))))
        else:
            found = inspect(path, ours, holds_code)
        if isinstance(found.digest, dict) and MODULES in output.digest:
            stamp = reads.text(f"{path}/{MODULES_STAMP}")
            if stamp:
                found = found._replace(digest=found.digest | {MODULES: stamp})
        return found if found.digest else Found(None, found.leftovers)

    def found(self, output: Output) -> Digest | None:
        return self.inspect(output).digest
