"""What an item may do, and what it newly may do, read from the files that are installed for it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.formats.values import table_at
from kendex.install.audit import scan
from kendex.kinds import tools
from kendex.kinds.registry import kind_of
from kendex.model import EMPTY, EXECUTABLE, LINK, Blob, Files, Handler, Key
from kendex.reports.file_diffs import is_program


class Version(NamedTuple):
    """An item's outputs as files, each by its path, and its handlers."""

    files: Files = EMPTY
    handlers: Sequence[Handler] = ()


def _json(blob: Blob) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return table_at(json.loads(blob.data))
    return {}


def _of_handlers(handlers: Sequence[Handler]) -> Iterator[str]:
    for handler in handlers:
        yield f"run on {handler.event} ({handler.matcher})" if handler.matcher else f"run on {handler.event}"
        stated = handler.plugin.stated if handler.plugin else {"command": handler.command}
        if stated.get("command"):
            yield f"run `{next(scan.commands_in(stated))}`"


def _of_server(files: Files) -> Iterator[str]:
    """Each harness has the same server in its own spelling, so one is read."""
    if not files:
        return
    blob = files[min(files, key=lambda name: (".mcp.json" not in name, name))]
    server = _json(blob)
    if "command" in server:
        yield f"start `{next(scan.commands_in(server))}`"
    host = re.search(r"://(?:[^/@]*@)?([^/?#]+)", str(server.get("url") or server.get("httpUrl")))
    if host:
        yield f"connect to {host[1]}"
    for variable in re.findall(r"\{(?:env:)?([A-Z_][A-Z\d_]*)[:}]", blob.data.decode(errors="replace")):
        yield f"read the variable {variable}"


def _policy_entries(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The hooks at its top, and those in its sections."""
    for value in document.values():
        for entry in (value, *table_at(value).values()):
            if isinstance(entry, dict) and "event" in entry:
                yield entry


def _of_policy(files: Files) -> Iterator[str]:
    for blob in files.values():
        for entry in _policy_entries(_json(blob)):
            yield f"run on {entry['event']}"
            if entry.get("shell"):
                yield f"run `{entry['shell']}`"


def _of_package(files: Files) -> Iterator[str]:
    manifests = [name for name in files if name.endswith("/package.json")]
    if manifests:
        outermost = files[min(manifests, key=len)]
        for dependency in table_at(_json(outermost), "dependencies"):
            yield f"load the npm package {dependency}"


_OF_KIND = {"mcp-server": _of_server, "policy": _of_policy, "pi-extension": _of_package}


def _of_programs(key: Key, files: Files) -> Iterator[str]:
    for path, blob in files.items():
        if blob.mode != LINK and is_program(path, blob):
            what = "executable" if blob.mode == EXECUTABLE else "script"
            within_item = path.partition(f"/{key.slug}/")[2]
            yield f"run the {what} {within_item or path}"


def _front_matter(key: Key, files: Files) -> dict[str, Any] | None:
    """Of the first harness's copy; None if there is none."""
    main = re.compile(rf"/{re.escape(key.slug)}(?:/SKILL|\.agent|\.prompt)?\.md$")
    for path in sorted(filter(main.search, files), key=lambda path: (path.count("/"), path)):
        if kind_of(key).main_file and (not kind_of(key).is_folder or path.endswith("/SKILL.md")):
            with suppress(KendexError):
                return frontmatter.read(files[path].data, path).fields
    return None


def _is_covered(rule: str, earlier: Sequence[str]) -> bool:
    return rule in earlier or rule.partition("(")[0] in earlier


def _wider_tools(key: Key, old: dict[str, Any] | None, new: dict[str, Any]) -> Iterator[str]:
    """An agent's list is a limit, and no list is every tool. Anything else's list is what runs without asking."""
    is_limit = kind_of(key).tools_are_limit
    before = () if old is None else tools.allowed(old, "")
    after = tools.allowed(new, "")
    if after is None and is_limit and before is not None:
        yield "use every tool"
    elif after and not (is_limit and before is None):
        added = ", ".join(rule for rule in after if not _is_covered(rule, before or ()))
        if added:
            yield f"use {added}" if is_limit else f"use {added} without asking"
    released = [rule for rule in tools.denied(old or {}) if rule not in tools.denied(new)]
    yield from (f"use {rule}, which was denied" for rule in released if after is None or rule in after)


def _plain_abilities(key: Key, version: Version) -> list[str]:
    fields = _front_matter(key, version.files) or {}
    found = [*_of_handlers(version.handlers), *_of_programs(key, version.files)]
    if key.kind in _OF_KIND:
        found += _OF_KIND[key.kind](version.files)
    found += [f"run its own hook on {event}" for event in table_at(fields, "hooks")]
    if fields.get("permissionMode") not in (None, "default", "plan"):
        found.append(f"run in the permission mode {fields['permissionMode']}")
    if kind_of(key).is_settings and version.files:
        texts = scan.definition((), [_json(blob) for blob in version.files.values()])
    else:
        texts = {**version.files, **scan.definition(version.handlers)}
    return found + [hit.risk.does for hit in scan.in_files(texts)]


def gained(key: Key, old: Version, new: Version) -> list[str]:
    """Each completes "it may ...". Against an empty `old`, that is all that it may do."""
    before = set(_plain_abilities(key, old))
    found = [ability for ability in _plain_abilities(key, new) if ability not in before]
    fields = _front_matter(key, new.files)
    wider = [] if fields is None else list(_wider_tools(key, _front_matter(key, old.files), fields))
    # An item may have scripts by the dozen, which must not push the rest out of sight.
    return sorted(dict.fromkeys([*wider, *found]), key=lambda ability: ability.startswith("run the "))
