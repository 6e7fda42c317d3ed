"""Files that users and their tools leave in an item's folder. They are theirs, and no part of the item."""

import os
import re
import stat
from collections.abc import Collection, Iterable
from functools import cached_property

from kendex.model import folders_of
from kendex.replay import reads
from kendex.state import gitignore

# A tool makes these again whenever it needs them.
_REBUILT = frozenset(
    {
        "__pycache__",
        "node_modules",
        ".DS_Store",
        "Thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        ".directory",
        ".venv",
        ".tox",
        ".nox",
        ".cache",
        ".coverage",
        ".eslintcache",
        ".hypothesis",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
    }
)
_EDITOR_FOLDERS = frozenset({".idea", ".vscode", ".ipynb_checkpoints", ".history"})
# Swap, lock and backup files, and the metadata that macOS and Windows put beside a file.
_EDITOR_FILE = r"\..*\.(?:sw[a-p]|kate-swp)|.*~|\.#.*|#.*#|\._.*|\.~lock\..*|.*\.(?:bak|orig|rej)|.*:Zone\.Identifier"
_SECRET = r"\.env(?!.*\.(?:example|sample|template|dist|defaults)$)(?:\..+)?|\.envrc|\.netrc|id_(?:rsa|ecdsa|ed25519)"
# A file of one of these names marks its folder as a cache or a virtual environment.
GENERATED_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_CODE_SUFFIXES = (".py", ".pyc", ".pth", ".so", ".sh", ".js", ".cjs", ".mjs", ".ts", ".node", "package.json")
READABLE_BY_OTHERS = stat.S_IRGRP | stat.S_IROTH


def is_litter(name: str) -> bool:
    """Whether a name alone shows that an editor, a tool or the system put it there."""
    return name in _REBUILT or name in _EDITOR_FOLDERS or re.fullmatch(_EDITOR_FILE, name) is not None


def is_secret(name: str) -> bool:
    return re.fullmatch(_SECRET, name) is not None


def is_code(path: str) -> bool:
    return path.endswith(_CODE_SUFFIXES)


def is_private(path: str) -> bool:
    """Whether someone has closed it to others. In a folder that is closed itself, that is only the umask."""
    if os.lstat(path).st_mode & READABLE_BY_OTHERS:
        return False
    return bool(os.stat(os.path.dirname(path)).st_mode & READABLE_BY_OTHERS)


def worth_keeping(paths: Iterable[str]) -> list[str]:
    """Those of these leftovers that no tool would make again."""
    return [path for path in paths if os.path.basename(path) not in _REBUILT]


def worth_naming(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if os.path.basename(path) not in ("__pycache__", ".DS_Store")]


class Sorter:
    """Tells leftovers from the rest in one installed folder, and collects them in `found`."""

    def __init__(self, folder: str, ours: Collection[str], holds_code: bool, known: Collection[str] = ()) -> None:
        """`ours` are the item's own files, and `known` the leftovers that an earlier look has found."""
        self.found: list[str] = []
        self._folder = folder
        self._ours = {*ours, *folders_of(ours)}
        self._holds_code = holds_code
        self._known = known

    @cached_property
    def _ignored(self) -> set[str]:
        return gitignore.ignored_in(self._folder)

    def leaves_out(self, path: str) -> bool:
        """`path` is relative to the folder."""
        if path in self._ours:
            return False
        if path in self._known or self._is_leftover(path):
            self.found.append(path)
            return True
        return False

    def _is_leftover(self, path: str) -> bool:
        name = os.path.basename(path)
        if is_litter(name) or is_secret(name):
            return True
        location = f"{self._folder}/{path}"
        status = reads.stat(location, follow=False)
        if status is None or _holds_nothing_readable(location, status):
            return True
        is_folder = stat.S_ISDIR(status.st_mode)
        if name == "SKILL.md" or (self._holds_code and (is_folder or is_code(path))):
            return False  # A harness or a hook could load it.
        if is_folder and not GENERATED_MARKS.isdisjoint(os.listdir(location)):
            return True
        return is_private(location) or gitignore.covers(self._ignored, path)


def _holds_nothing_readable(location: str, status: os.stat_result) -> bool:
    """A pipe, a socket, or what another user has left."""
    if stat.S_ISLNK(status.st_mode):
        return False
    is_ordinary = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return not is_ordinary or not os.access(location, os.R_OK)
