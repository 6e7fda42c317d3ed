"""What an APM package has besides its files, and APM's records once packages have left them."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from kendex.errors import KendexError
from kendex.formats.values import list_at, table_at
from kendex.harnesses.loading import places_for
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import document, form_of
from kendex.managers import hashes
from kendex.managers.installed import Installed, text_at
from kendex.model import Output, Table
from kendex.replay import reads
from kendex.state.scope import Scope

_LOCK = "apm.lock.yaml"
_MANIFEST = "apm.yml"

_HOOK_OWNERS = "apm-hooks.json"  # beside a harness's settings: APM's groups of hooks, each with its package


def _path(name: str, scope: Scope) -> str:
    return f"{scope.base}/.apm/{name}" if scope.is_global else f"{scope.base}/{name}"


@lru_cache(maxsize=1)
def _parsed(text: str) -> dict[str, Any]:
    import yaml

    return table_at(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def _lock(scope: Scope) -> dict[str, Any]:
    return _parsed(reads.text(_path(_LOCK, scope)) or "")


def _name(package: Table) -> str:
    """`OWNER/REPO`, with the folder of a package that is part of a repository."""
    return f"{text_at(package, 'repo_url')}/{text_at(package, 'virtual_path')}".rstrip("/")


def download(package: Table, scope: Scope) -> str:
    """Relative to the scope. It stands for a package that has deployed only entries."""
    return _path(f"apm_modules/{_name(package)}", scope).removeprefix(f"{scope.base}/")


def _holds(package: Table, item: Installed, scope: Scope) -> bool:
    deployed = (
        *list_at(package, "deployed_files"),
        *table_at(package, "deployed_file_hashes"),
        download(package, scope),
    )
    return any(f"{scope.base}/{path}/".startswith(f"{item.paths[0]}/") for path in deployed)


def package_of(item: Installed, scope: Scope) -> Table:
    return next((one for one in list_at(_lock(scope), "dependencies") if _holds(one, item, scope)), {})


def _unit(package: Table, packages: Sequence[Table]) -> str:
    """The package of APM's manifest that this one comes with."""
    for _ in packages:  # A lock could name a circle.
        parent = text_at(package, "resolved_by")
        package = next((one for one in packages if parent and _is_meant(parent, one)), package)
    return _name(package)


def unit_of(item: Installed, scope: Scope) -> str:
    return _unit(package_of(item, scope), list_at(_lock(scope), "dependencies"))


def edited_paths(package: Table, scope: Scope) -> set[str]:
    recorded = table_at(package, "deployed_file_hashes")
    paths = {f"{scope.base}/{name}": digest for name, digest in recorded.items()}
    return {path for path, digest in paths.items() if reads.exists(path) and not hashes.has_sha256(path, digest)}


def _is_meant(spelled: str, package: Table) -> bool:
    """Whether an address in any of APM's forms, or an `OWNER/REPO`, names this package."""
    without_ref = re.sub(r"[#@][^/:]*$", "", spelled.partition("#")[0])
    plain = re.sub(r"\.git(?=/|$)", "", without_ref).replace(":", "/")
    return f"/{plain}".lower().rstrip("/").endswith(f"/{_name(package).lower()}")


def hook_entries(package: Table, scope: Scope) -> Iterator[tuple[str, Output]]:
    """With the harness: each handler in its settings, and APM's note of it."""
    for harness in HARNESSES.values():
        if not harness.entries:
            continue
        root = harness.root(scope.places)
        owners = f"{root}/{_HOOK_OWNERS}"
        form = "json" if harness.entries.form == "file" else harness.entries.form
        for event, groups in document(scope.locate(owners)).items():
            own = [group for group in list_at(groups) if _is_meant(text_at(group, "_apm_source"), package)]
            handlers = [handler for group in own for handler in list_at(group, "hooks") or [group]]
            for handler in handlers:
                member = json.dumps(text_at(handler, "command"), ensure_ascii=False)
                yield harness.name, Output(form, f"{root}/{harness.entries.file}", "", ("hooks", event), member)
                yield harness.name, Output("json", owners, "", (event,), member)


def _servers(package: Table, lock: Table) -> list[str]:
    names = (package.get("name"), _name(package))
    return [server for server, owner in table_at(lock, "mcp_config_provenance").items() if owner in names]


def server_entries(package: Table, scope: Scope, lock: Table | None = None) -> Iterator[tuple[str, Output]]:
    lock = lock or _lock(scope)
    for server in _servers(package, lock):
        for name, harness in HARNESSES.items():
            if server in list_at(lock, "mcp_target_servers", name):
                for place in places_for("mcp-server", [harness], scope):
                    yield name, Output(form_of(place.path), place.path, "", (*place.key, server))


def _lock_without(lock: dict[str, Any], leaving: Sequence[Table]) -> str:
    import yaml

    servers = {server for package in leaving for server in _servers(package, lock)}
    kept = [package for package in list_at(lock, "dependencies") if package not in leaving]
    deployments = []
    for row in list_at(lock, "deployments"):
        owners = [one for one in list_at(row, "owners") if not any(_is_meant(one, package) for package in leaving)]
        if owners and not (row.get("target") == "mcp" and row.get("value") in servers):
            active = row.get("active_owner")
            deployments.append(row | {"owners": owners, "active_owner": active if active in owners else owners[0]})
    changed: dict[str, Any] = {"dependencies": kept, "deployments": deployments}
    changed["mcp_servers"] = [name for name in list_at(lock, "mcp_servers") if name not in servers]
    for field in ("mcp_configs", "mcp_config_provenance"):
        changed[field] = {name: value for name, value in table_at(lock, field).items() if name not in servers}
    targets = table_at(lock, "mcp_target_servers")
    changed["mcp_target_servers"] = {one: sorted(set(names) - servers) for one, names in targets.items()}
    return yaml.safe_dump({name: changed.get(name, value) for name, value in lock.items()}, sort_keys=False)


def _spelled(entry: object) -> str:
    if isinstance(entry, dict):
        return f"{text_at(entry, 'git').partition('#')[0]}/{text_at(entry, 'path')}".rstrip("/")
    return str(entry)


def _child(node: Any, name: str) -> Any:
    pairs = node.value if node is not None and node.id == "mapping" else []
    return next((value for key, value in pairs if key.value == name), None)


def _list_without(text: str, section: str, leaving: Sequence[Table]) -> str:
    """The lines of these packages are cut out, so that the user's comments and order stay."""
    import yaml

    entries = list_at(yaml.safe_load(text), section, "apm")
    gone = [any(_is_meant(_spelled(entry), package) for package in leaving) for entry in entries]
    if not any(gone):
        return text
    listed = _child(_child(yaml.compose(text), section), "apm")
    if listed.flow_style:
        kept = [entry for entry, is_gone in zip(entries, gone, strict=True) if not is_gone]
        return text[: listed.start_mark.index] + json.dumps(kept) + text[listed.end_mark.index :]
    lines = text.splitlines(keepends=True)
    for node, is_gone in reversed(list(zip(listed.value, gone, strict=True))):
        if is_gone:
            del lines[node.start_mark.line : _last_line(node) + 1]
    if all(gone):
        heading = max(number for number in range(listed.start_mark.line) if re.match(r"\s*apm:", lines[number]))
        lines[heading] = lines[heading].replace("apm:", "apm: []", 1)
    return "".join(lines)


def _last_line(node: Any) -> int:
    """A block's own end is where the next thing begins, past any comments."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1][1] if node.id == "mapping" else node.value[-1]
    return int(node.end_mark.line)


def without(items: Sequence[Installed], scope: Scope) -> dict[str, str]:
    """By path. The packages of these items leave, with those that came with them."""
    import yaml

    lock = _lock(scope)
    packages = list_at(lock, "dependencies")
    units = {_unit(one, packages) for one in packages if any(_holds(one, item, scope) for item in items)}
    leaving = [package for package in packages if _unit(package, packages) in units]
    texts = {_path(_LOCK, scope): _lock_without(lock, leaving)}
    path = _path(_MANIFEST, scope)
    old = reads.text(path) or ""
    text = old
    try:
        for section in ("dependencies", "devDependencies"):
            text = _list_without(text, section, leaving)
        yaml.safe_load(text)
    except yaml.YAMLError:
        raise KendexError(f"{path} is not valid YAML, or cannot be edited safely. Nothing was changed.") from None
    return texts if text == old else texts | {path: text}
