"""The projects that lie within a project, as in a monorepo."""

import os
from collections.abc import Iterator, Sequence

from kendex.errors import KendexError
from kendex.replay import reads
from kendex.runtime.system.paths import checkout_of
from kendex.state import manifest
from kendex.state.scope import LOCK, MANIFEST, Scope


def _is_searched(name: str) -> bool:
    """Harnesses' folders hold installed items, and those may have a `kendex.toml` among their files."""
    return not name.startswith(".") and name != "node_modules"


def _listed_by_git(root: str, files: Sequence[str]) -> list[str] | None:
    """git knows them quickest, and knows which are ignored. None where it cannot tell."""
    if checkout_of(root) is None:
        return None
    from kendex.system import programs

    patterns = [f"*/{file}" for file in files]
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = programs.run([*command, "--", *patterns], cwd=root)
    except KendexError:
        return None
    return os.fsdecode(listed.out).split("\0")[:-1] if listed.code == 0 else None


def _holding(root: str, files: Sequence[str]) -> Iterator[str]:
    paths = _listed_by_git(root, files)
    if paths is not None:
        for path in paths:
            folder = next(path.removesuffix(f"/{file}") for file in files if path.endswith(f"/{file}"))
            if all(map(_is_searched, folder.split("/"))):
                yield folder
    elif reads.exists(os.path.join(root, MANIFEST)):  # Any other folder could be the top of a whole disk.
        for folder, folders, _ in os.walk(root):
            folders[:] = filter(_is_searched, folders)
            if folder != root and any(os.path.exists(f"{folder}/{file}") for file in files):
                yield os.path.relpath(folder, root)


def subfolders_with(project: Scope, files: Sequence[str]) -> list[str]:
    """The folders below a project that hold one of these files, by relative path."""
    return sorted(set(_holding(project.base, files)))


def _is_project(scope: Scope) -> bool:
    """A catalog has a `kendex.toml` too, but it declares nothing to install."""
    if reads.exists(scope.lock):
        return True
    try:
        return bool(manifest.load(scope).items)
    except KendexError:
        return False  # Without a lock, nothing has been installed from it.


def nested_in(project: Scope) -> list[Scope]:
    scopes = [Scope(os.path.join(project.base, folder)) for folder in subfolders_with(project, (MANIFEST, LOCK))]
    return list(filter(_is_project, scopes))
