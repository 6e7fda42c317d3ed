"""A read-only view of a source's files at one moment."""

from bisect import bisect_left
from collections.abc import Iterable
from hashlib import sha1

from kendex.errors import KendexError
from kendex.model import LINK
from kendex.sources.fetch import lfs

MAX_LOADED = 512 << 20
MAX_SOURCE_FILES = 500_000
MAX_LINK_HOPS = 32


class FetchError(KendexError):
    """`cause` is in our own words, fit for an agent's context; the message may quote the server."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def check_total(name: str, size: int) -> None:
    if size > MAX_LOADED:
        raise KendexError(f"{name}: the chosen items exceed the limit of {MAX_LOADED >> 20} MiB")


def check_count(name: str, count: int) -> None:
    if count > MAX_SOURCE_FILES:
        raise KendexError(f"{name} holds more than the limit of {MAX_SOURCE_FILES:,} files")


class Snapshot:
    """Paths and modes are known at once; contents may have to be downloaded, so ask for many together."""

    def __init__(self, name: str, commit: str, modes: dict[str, int]) -> None:
        check_count(name, len(modes))
        self.name = name  # of its top folder
        self.commit = commit
        self.modes = modes
        self.paths = sorted(modes)
        self._loaded = 0

    def load(self, paths: Iterable[str]) -> None:
        """Get ready to `read` these, in one go."""

    def read(self, path: str) -> bytes:
        """A file's bytes, or a link's target."""
        raise NotImplementedError

    def read_whole(self, path: str) -> bytes:
        """Like `read`, but never a Git LFS pointer in place of the file."""
        data = self.read(path)
        pointer = lfs.pointer_in(data)
        return data if pointer is None else self.read_large(path, pointer)

    def read_large(self, path: str, pointer: lfs.Pointer) -> bytes:
        raise KendexError(f"{path} is a Git LFS pointer, not the file. Its source must be checked out with git-lfs.")

    def size(self, path: str) -> int:
        """Also of a file that is too large to `read`."""
        return len(self.read(path))

    def object_id(self, path: str) -> str:
        """Git's id for the content, which a git source knows without downloading it."""
        data = self.read(path)
        return sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()

    def admit(self, size: int) -> None:
        """Count bytes that are about to be held in memory."""
        self._loaded += size
        check_total(self.name, self._loaded)

    def under(self, folder: str) -> list[str]:
        if not folder:
            return self.paths
        start = bisect_left(self.paths, folder + "/")
        end = bisect_left(self.paths, folder + "0")  # `0` is the character after `/`.
        return self.paths[start:end]

    def follow(self, path: str, floor: str = "") -> str | None:
        """Where `path` leads through links; None if it loops, dangles or ever leaves the folder `floor`."""
        if not floor and (self.modes.get(path, LINK) != LINK or self.under(path)):
            return path  # Nothing is listed beneath a link.
        done = floor.split("/") if floor else []
        depth = len(done)
        hops = 0
        todo = path.split("/")[depth:][::-1]
        while todo:
            part = todo.pop()
            if part == "..":
                if len(done) <= depth:
                    return None
                done.pop()
            elif part not in ("", "."):
                here = "/".join((*done, part))
                if self.modes.get(here) != LINK:
                    done.append(part)
                    continue
                target = self.read(here).decode(errors="replace")
                hops += 1
                if hops > MAX_LINK_HOPS or target.startswith("/"):
                    return None
                todo += target.split("/")[::-1]
        end = "/".join(done)
        return end if end in self.modes or self.under(end) else None
