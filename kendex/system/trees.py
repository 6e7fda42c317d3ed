"""Copying and deleting folders that users and their tools have been in."""

import os
import stat
from contextlib import suppress
from io import FileIO

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_CHUNK = 64 << 10


def copy(source: str, destination: str, skip_unreadable: bool = False) -> None:
    """Copy a folder, file or link with its modes. Sockets and devices hold nothing, and are left out."""
    _copy(source, os.lstat(source).st_mode, destination, skip_unreadable)


def _copy(source: str | os.DirEntry[str], mode: int, destination: str, skip_unreadable: bool) -> None:
    """Given a `DirEntry`, shutil does not look at the file over and over."""
    import shutil

    if skip_unreadable and not stat.S_ISLNK(mode) and not os.access(source, os.R_OK):
        return
    if stat.S_ISDIR(mode):
        os.mkdir(destination, 0o700)
        for entry in list(os.scandir(source)):
            _copy(entry, entry.stat(follow_symlinks=False).st_mode, f"{destination}/{entry.name}", skip_unreadable)
        shutil.copystat(source, destination)
    elif stat.S_ISLNK(mode):
        shutil.copy2(os.fspath(source), destination, follow_symlinks=False)
    elif stat.S_ISREG(mode):
        _copy_bytes(source, destination)
        shutil.copystat(source, destination)
    elif stat.S_ISFIFO(mode):
        os.mkfifo(destination, stat.S_IMODE(mode))


def _copy_bytes(source: str | os.DirEntry[str], destination: str) -> None:
    """For a small file, `shutil.copyfile` takes twice as long. The copy is private until it is given a mode."""
    with FileIO(source) as original, FileIO(os.open(destination, _NEW_FILE, 0o600), "w") as copied:
        while chunk := original.read(_CHUNK):
            while chunk:
                chunk = chunk[copied.write(chunk) :]


def copy_file(source: str, destination: str) -> None:
    """Only its bytes and its mode."""
    _copy_bytes(source, destination)
    os.chmod(destination, stat.S_IMODE(os.stat(source).st_mode))


def delete(path: str) -> bool:
    """Delete as much as this user may. Gives whether all of it is gone."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(OSError):
            os.unlink(path)
        return not os.path.lexists(path)
    with suppress(OSError):
        os.rmdir(path)  # It is often empty, and shutil takes a while to import.
        return True
    import shutil

    shutil.rmtree(path, ignore_errors=True)
    if os.path.lexists(path):
        _make_writable(path)
        shutil.rmtree(path, ignore_errors=True)
    return not os.path.lexists(path)


def _make_writable(root: str) -> None:
    """Some tools make their caches read-only."""
    for folder, _, _ in os.walk(root):
        with suppress(OSError):
            os.chmod(folder, 0o700)


def move(source: str, destination: str) -> None:
    """Rename, or else copy, and leave `source` for the caller to delete. `destination` is whole or absent."""
    try:
        os.rename(source, destination)
    except OSError:
        partial = f"{destination}.kendex-copying"
        delete(partial)
        try:
            copy(source, partial)
            os.rename(partial, destination)
        except BaseException:
            delete(partial)
            raise


def size(path: str) -> int:
    """Of a file, a link, or the files in a folder. What cannot be read counts for nothing."""
    try:
        status = os.lstat(path)
        if not stat.S_ISDIR(status.st_mode):
            return status.st_size
        return sum(size(f"{path}/{name}") for name in os.listdir(path))
    except OSError:
        return 0
