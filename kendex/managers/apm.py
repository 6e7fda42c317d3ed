"""APM: a YAML lock with each package's commit, and a hash of each file that it has deployed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats.values import list_at, table_at
from kendex.kinds.registry import kind_of
from kendex.managers import apm_records, hashes
from kendex.managers.installed import Condition, Installed, Manager, named, text_at, upstream
from kendex.model import Key, Table, inside
from kendex.replay import reads
from kendex.state.scope import Scope

LOCK = "apm.lock.yaml"

_IN_SKILL = lazy.pattern(r"(.*/skills/([^/]+))(?:/.*)?")


def _lock(path: str) -> Table:
    text = reads.text(path)
    if text is None:
        return {}
    import yaml

    try:
        lock = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        raise KendexError(f"{path} is not valid YAML") from None
    if not isinstance(lock, dict):
        raise KendexError(f"{path} is not in the format of APM's lock")
    return lock


def _condition(files: list[str], recorded: Table, scope: Scope) -> Condition:
    hashed = [name for name in files if name in recorded]
    for name in hashed:
        path = f"{scope.base}/{name}"
        if not reads.stat(path) or not os.path.isfile(path) or not hashes.has_sha256(path, str(recorded[name])):
            return Condition.EDITED
    return Condition.INTACT if hashed else Condition.UNKNOWN


def _item_path(path: str) -> str:
    """For a file of a skill, the skill's folder."""
    skill = _IN_SKILL.fullmatch(path)
    return skill[1] if skill else path


def _by_item(package: Table, lock: str, has_entries: bool, scope: Scope) -> dict[Key, list[str]]:
    """Each skill is an item. Whatever else a package has deployed is one bundle."""
    title = text_at(package, "virtual_path") or text_at(package, "repo_url")
    files = defaultdict(list)
    for path in (*list_at(package, "deployed_files"), *table_at(package, "deployed_file_hashes")):
        if isinstance(path, str) and inside(path.rstrip("/")):
            skill = _IN_SKILL.fullmatch(path)
            key = named("skill", skill[2], lock) if skill else named("bundle", os.path.basename(title), lock)
            files[key].append(path)
    if has_entries:
        files.setdefault(named("bundle", os.path.basename(title), lock), [apm_records.download(package, scope)])
    return files


def read(scope: Scope) -> Iterator[Installed]:
    lock = f"{scope.base}/.apm/{LOCK}" if scope.is_global else f"{scope.base}/{LOCK}"
    where = ("-g",) if scope.is_global else ()
    recorded = _lock(lock)
    for package in filter(table_at, list_at(recorded, "dependencies")):
        entries = [*apm_records.hook_entries(package, scope), *apm_records.server_entries(package, scope, recorded)]
        repository = text_at(package, "repo_url")
        host = text_at(package, "host") or "github.com"
        commit = text_at(package, "resolved_commit")
        for key, files in _by_item(package, lock, bool(entries), scope).items():
            places = dict.fromkeys(f"{scope.base}/{_item_path(name)}" for name in files)
            paths = tuple(filter(reads.exists, places))
            if not paths:
                continue
            yield Installed(
                key,
                paths,
                upstream(f"https://{host}/{repository}", text_at(package, "resolved_ref")) if commit else None,
                subpath=text_at(package, "virtual_path") or (None if kind_of(key).is_page_in_folder else ""),
                commit=commit,
                condition=_condition(files, table_at(package, "deployed_file_hashes"), scope),
                update=(("apm", "install", "--update", *where),),
                restore=(("apm", "install", "--force", *where),),
                prune=(("apm", "install", "--update", *where),),
                entries=tuple(entry for _, entry in entries if kind_of(key).is_group),
            )


def _without(items: Sequence[Installed], scope: Scope) -> dict[str, str]:
    return apm_records.without(items, scope)  # That module is loaded only when it is needed.


MANAGER = Manager("apm", read, LOCK, without=_without)
