"""The source `local`, where the user's own items live: forks and adopted ones."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence

from kendex import model
from kendex.errors import KendexError
from kendex.install.plan import Step
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.model import Blob, Files, Key
from kendex.replay import reads
from kendex.sources.comparison import compare_fork
from kendex.sources.store import Sources
from kendex.state import forks, gitignore, leftovers
from kendex.state.disk import inspect
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


def local_name(key: Key) -> str:
    return key.name if key.name.startswith("@") else key.slug


def place(key: Key, files: Files) -> tuple[str, Files]:
    """Where an item with these files lies in the source, and its files from there; a lone file is ''."""
    kind = kind_of(key)
    if kind.is_folder:
        return kind.local_path.format(name=local_name(key)), without_litter(files)
    ((name, blob),) = files.items()
    return kind.local_path.format(name=key.slug, suffix=os.path.splitext(name)[1]), {"": blob}


def write(key: Key, path: str, files: Files | None) -> Step:
    """A step that puts a tree, or a lone file, at an absolute path; None removes what is there."""
    content = files or {}
    output = model.file(path, *content[""]) if "" in content else model.tree(path, content)
    found, left, _ = inspect(path, content.keys())
    return Step(key, output, found or None, remove=files is None, leftovers=left)


def steps_to_store(workspace: Workspace, items: Mapping[Key, Files]) -> list[Step]:
    """Fails if something of the user's is in the way."""
    source = workspace.manifest.local_source
    if os.path.islink(source.location) and not workspace.scope.is_global:
        raise KendexError(f"{source.location} is a link; kendex writes only inside the project")
    steps = []
    for key, files in items.items():
        path, placed = place(key, files)
        steps.append(_over_earlier_copy(workspace, write(key, f"{source.location}/{path}", placed)))
    return steps


def store(workspace: Workspace, sources: Sources, items: Mapping[Key, Files]) -> list[Step]:
    """Steps that write items into the source, which `sources` reads as if they had been taken."""
    steps = steps_to_store(workspace, items)
    sources.overlay(workspace.manifest.local_source, dict(place(key, files) for key, files in items.items()))
    return steps


def _over_earlier_copy(workspace: Workspace, step: Step) -> Step:
    """An earlier fork that the user has removed gives way, to the trash. Nothing else of theirs does."""
    declared = workspace.manifest.items.get(step.item)
    if step.found in (None, step.output.digest) or (declared and declared.source.is_local):
        return step
    if not os.path.exists(_base_path(workspace.scope, step.item)):
        raise KendexError(f"{workspace.scope.show(step.output.path)} already exists. Move it out of the way.")
    return step._replace(is_users_work=True)


def require_consent_to_share(paths: Sequence[str], copy: str, scope: Scope, run: Run) -> None:
    """Ask before files that git ignores are copied to `copy`, if git would not ignore them there."""
    if run.yes:
        return
    ignored = [scope.show(path) for path in paths if gitignore.is_ignored(os.path.realpath(path))]
    if not ignored or gitignore.is_ignored(copy):
        return
    explanation = f"git ignores {', '.join(ignored)}, but would not ignore the copy in {scope.show(copy)}."
    answer = run.user.confirm(explanation, "Copy it all the same?")
    if answer is None:
        raise KendexError(f"{explanation} Nothing was changed. If it may be committed, repeat with -y.")
    if not answer:
        raise KendexError("nothing was changed")


def without_litter(files: Files) -> Files:
    """What an author has published by accident is no part of a folder source."""
    return {name: blob for name, blob in files.items() if not any(map(leftovers.is_litter, name.split("/")))}


def _base_path(scope: Scope, key: Key) -> str:
    return f"{scope.local}/.bases/{key.kind}-{key.slug}.json"


def write_base(scope: Scope, key: Key, files: Files) -> Step:
    """Keep what a fork began as, so that a merge needs neither the network nor upstream's history."""
    rows = {name: [blob.mode, comparable(blob).data.decode()] for name, blob in sorted(files.items())}
    text = json.dumps(rows, indent=1, ensure_ascii=False) + "\n"
    return write(key, _base_path(scope, key), {"": Blob(text.encode())})


def upstream_change(key: Key, fork: forks.Fork, sources: Sources) -> Key | None:
    """A forked item's name upstream, if it has changed there. A fork may have only a commit, not a hash."""
    latest = sources.latest(fork.source)
    if fork.commit and not fork.hash and latest.find(Key(key.kind, fork.origin)):
        then = sources.catalog(fork.source, fork.commit)
        found = then.find(Key(key.kind, fork.origin))
        fork = fork._replace(hash=then.hash_of(found) if found else "absent")
    comparison = compare_fork(latest, key, fork)
    return comparison.found if comparison.has_changed else None


def read_base(scope: Scope, key: Key, fork: forks.Fork, sources: Sources) -> Files:
    path = _base_path(scope, key)
    if fork.commit and not os.path.exists(path):
        then = sources.catalog(fork.source, fork.commit)
        found = then.find(Key(key.kind, fork.origin))
        return {name: comparable(blob) for name, blob in then.read(found).items()} if found else {}
    try:
        return {name: Blob(text.encode(), mode) for name, (mode, text) in json.loads(reads.text(path) or "").items()}
    except (AttributeError, TypeError, ValueError):
        raise KendexError(f"{key} cannot be merged: its base, {scope.show(path)}, is missing or damaged") from None


def comparable(blob: Blob) -> Blob:
    """A binary file is never merged, only compared, so its digest stands for it."""
    try:
        blob.data.decode()
    except UnicodeDecodeError:
        return blob._replace(data=f"\0{model.digest(blob.data)}".encode())
    return blob


def is_private(key: Key, paths: Sequence[str]) -> bool:
    """Whether the user has closed an item, at any of these places, to others."""
    kind = kind_of(key)
    mains = [f"{path}/{kind.main_file}" for path in paths if kind.is_folder and kind.main_file]
    return any(os.path.exists(path) and leftovers.is_private(os.path.realpath(path)) for path in (*paths, *mains))
