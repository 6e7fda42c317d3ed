"""Building new content off to the side, before anything is changed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from glob import glob
from typing import NamedTuple

from kendex.install.apply import footprint
from kendex.model import EXECUTABLE, LINK, MODULES, Blob, Files, Output, folders_of
from kendex.state import leftovers
from kendex.state.disk import Disk
from kendex.state.scope import Scope
from kendex.system import trees

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_OWNER_ONLY = 0o700


class Saved(NamedTuple):
    """Content that is a copy of what lies at `path`."""

    path: str


class Stage:
    """Slots on the same file system as their targets, so that a swap is a rename."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._folder = os.path.join(scope.state, "stage")
        self._slot_count = 0
        self._folders_by_parent: dict[str, str] = {}
        os.makedirs(self._folder, _OWNER_ONLY)
        ignore = f"{scope.state}/.gitignore"
        if not os.path.lexists(ignore) or not os.lstat(ignore).st_size:
            with open(ignore, "w") as file:
                file.write("*\n")

    def slot_for(self, target: str) -> str:
        parent, name = os.path.split(target)
        if parent not in self._folders_by_parent:
            self._folders_by_parent[parent] = self._folder_beside(parent)
        slot = f"{self._folders_by_parent[parent]}/{self._slot_count}-{name[:200]}"
        self._slot_count += 1
        return slot

    def _folder_beside(self, parent: str) -> str:
        while not os.path.exists(parent):
            parent = os.path.dirname(parent)
        if os.stat(parent).st_dev == os.stat(self._folder).st_dev:
            return self._folder
        folder = f"{parent}/.kendex-stage-{self._scope.id}"
        os.symlink(folder, f"{self._folder}/elsewhere-{len(self._folders_by_parent)}")
        os.makedirs(folder, _OWNER_ONLY, exist_ok=True)
        return folder


def folders(scope: Scope) -> list[str]:
    """The stage's folders, the main one last."""
    main = os.path.join(scope.state, "stage")
    if not os.path.isdir(main):
        return []
    pointed = {os.path.realpath(f"{main}/{name}") for name in glob("elsewhere-*", root_dir=main)}
    others = [path for path in pointed if path.endswith(f"/.kendex-stage-{scope.id}") and os.path.isdir(path)]
    return [*others, main]


def slots(scope: Scope) -> list[str]:
    return [f"{folder}/{name}" for folder in folders(scope) for name in glob("[0-9]*", root_dir=folder)]


def shelf_beside(stage_folder: str) -> str:
    """Where things stay that can be neither moved to the trash nor deleted."""
    return f"{stage_folder}-kept"


def clear(scope: Scope) -> None:
    for folder in folders(scope):
        shelf = shelf_beside(folder)
        for name in glob("undeletable-*", root_dir=shelf):
            trees.delete(f"{shelf}/{name}")
        if not trees.delete(folder) and os.listdir(folder):
            os.makedirs(shelf, _OWNER_ONLY, exist_ok=True)
            os.rename(folder, f"{shelf}/undeletable-{os.urandom(4).hex()}")
        with suppress(OSError):
            os.rmdir(shelf)
    if not os.path.exists(scope.receipt):
        with suppress(OSError):
            _remove_state_folder(scope)


def _remove_state_folder(scope: Scope) -> None:
    names = os.listdir(scope.state)
    if all(name == ".gitignore" or name.startswith(footprint.FILE_NAME) for name in names):
        for name in names:
            os.unlink(f"{scope.state}/{name}")
        os.rmdir(scope.state)
        if not scope.is_global:
            os.rmdir(os.path.dirname(scope.state))


def _write(path: str, blob: Blob) -> None:
    if blob.mode == LINK:
        os.symlink(blob.data, path)
        return
    descriptor = os.open(path, _NEW_FILE, 0o777 if blob.mode == EXECUTABLE else 0o666)
    try:
        rest = memoryview(blob.data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def write_tree(root: str, files: Files) -> None:
    os.mkdir(root)
    for folder in sorted(folders_of(files)):
        os.mkdir(f"{root}/{folder}")
    for name, blob in files.items():
        _write(f"{root}/{name}", blob)


def build(output: Output, slot: str, disk: Disk, run_scripts: bool) -> None:
    content = output.content
    if isinstance(content, Saved):
        trees.copy(content.path, slot, skip_unreadable=True)
    elif output.form == "link":
        os.symlink(disk.link_text(output), slot)
    elif output.form == "file":
        _write(slot, content)
    elif isinstance(output.digest, dict) and MODULES in output.digest:
        from kendex.install.apply import npm  # That module imports this one.

        npm.build(slot, content, output.digest[MODULES], disk.place(output.path), run_scripts)
    else:
        write_tree(slot, content)


def make_private(path: str) -> None:
    mode = os.lstat(path).st_mode
    if not stat.S_ISLNK(mode):
        os.chmod(path, mode & _OWNER_ONLY)


def keep_private(target: str, slot: str, names: Iterable[str]) -> None:
    """What the user has closed to others stays closed in the version that replaces it."""
    for inner in ("", *(f"/{name}" for name in names)):
        with suppress(FileNotFoundError, NotADirectoryError):
            if leftovers.is_private(target + inner):
                make_private(slot + inner)
