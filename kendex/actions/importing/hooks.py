"""Hand-made hooks. Each becomes a custom hook in the manifest, and leaves the file that registered it."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from kendex.actions import plain_hooks
from kendex.actions.importing.taking import BY_HAND, Candidate, Context, Stays, Taking
from kendex.formats.values import without_empty
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.registry import kind_of
from kendex.managers.unmanaged import Unmanaged, handlers_in
from kendex.model import Form, Key, Output, Table
from kendex.runtime.events import TOOL_EVENTS
from kendex.state.manifest import free_name

_CLAUDES_OWN = ("claude", "codex")  # whose hooks get and give what the dispatcher's do
_PLAIN_KEYS = {"type", "command", "timeout"}


def _owner(readers: list[Unmanaged], context: Context) -> str:
    """The harness that a hook was written for. Others may read its file too."""
    names = [one.harness for one in readers]
    path = context.scope.locate(readers[0].output.path)
    roots = {name: context.scope.locate(HARNESSES[name].root(context.scope.places)) for name in names}
    return next((name for name in names if path.startswith(f"{roots[name]}/")), "claude")


def _command(handler: Table) -> Any:
    return handler.get("bash") or handler.get("command")


def _may_see_patches(event: str, matcher: object) -> bool:
    return event in TOOL_EVENTS and not re.fullmatch(r"\^?(?:Bash\$?|mcp__[^|]*)", str(matcher))


def _require_same_effect(found: Unmanaged, owner: str, context: Context, is_named: bool) -> None:
    handler = found.value["hooks"]
    command = _command(handler)
    path = context.scope.locate(found.output.path)
    if handler.get("type", "command") != "command" or not isinstance(command, str):
        raise Stays("it is no shell command")
    if owner == "cursor" and context.scope.is_global and re.search(r"(?<!\S)\./", command):
        raise Stays("its command is relative to Cursor's own folder")
    if owner == "codex" and not is_named and _may_see_patches(found.output.key[-1], found.value.get("matcher")):
        raise Stays("it would be told of a patch as Edit and Write calls. Name it to take it all the same")
    if path.endswith(".local.json") and not is_named:
        raise Stays("it is for you alone, and the manifest may be shared. Name it to take it all the same")
    context.require_shareable([path], is_named)


def _table(name: str, found: Unmanaged, owner: str) -> dict[str, object]:
    handler = found.value["hooks"]
    table = {"name": name, "event": found.output.key[-1], "matcher": found.value.get("matcher")}
    table["command"] = _command(handler)
    timeout = handler.get("timeout", plain_hooks.CLAUDE_TIMEOUT)
    is_plain = owner in _CLAUDES_OWN and handler.keys() <= _PLAIN_KEYS and isinstance(timeout, int)
    # Before a tool, kendex's own hooks block the call when they fail. In its harness's dialect, this one does not.
    if is_plain and table["event"] != "PreToolUse":
        return without_empty(table | {"timeout": timeout})
    in_table = {"command", "bash", "matcher"}
    further = {key: value for key, value in handler.items() if key not in in_table and value is not None}
    return without_empty(table | {"dialect": owner, "handler": further})


def _entry(found: Unmanaged, owner: str) -> Output:
    """In a TOML file, that is the whole event. Some harnesses tie trust to the places of the other entries."""
    if found.output.form == "toml":
        return found.output
    entries = HARNESSES[owner].entries
    form: Form = found.output.form
    if entries and entries.form != "file":
        form = entries.form
    return found.output._replace(form=form, member=plain_hooks.member(_command(found.value["hooks"])))


def _prepare(key: Key, readers: list[Unmanaged], count: int, context: Context, is_named: bool) -> list[Taking]:
    """`count` is how often its event has its command."""
    found = readers[0]
    if not found.output.key:
        raise Stays(f"it is a plugin in {HARNESSES[found.harness].title}'s own form, which kendex has no kind for")
    owner = _owner(readers, context)
    _require_same_effect(found, owner, context, is_named)
    if count > 1:
        raise Stays("its command is registered more than once for that event")
    in_use = context.workspace.manifest.harnesses or context.scope.detect_harnesses()
    harnesses = {owner, *(one.harness for one in readers if one.harness in in_use)}
    table = _table(key.name, found, owner) | {"harnesses": sorted(harnesses)}
    return [Taking(key, BY_HAND, table, retired=context.as_found([_entry(found, owner)]))]


def _one_by_one(everything: list[Unmanaged], context: Context) -> Iterator[Unmanaged]:
    """A file of hooks is listed as one item."""
    for found in everything:
        if found.output.key or not found.output.path.endswith(".json"):
            yield found
        else:
            yield from handlers_in(found, context.disk)


def _name(found: Unmanaged, taken: set[str]) -> str:
    """A hook is called after its program."""
    program = os.path.splitext(found.key.name.rpartition(": ")[2])[0]
    slug = re.sub(r"[^a-z0-9]+", "-", program.lower()).strip("-")[:60]
    return free_name(slug or "hook", lambda name: name in taken)


def candidates(everything: list[Unmanaged], context: Context) -> Iterator[Candidate]:
    readers: dict[tuple[str, tuple[str, ...], str], list[Unmanaged]] = {}
    for found in _one_by_one(everything, context):
        command = str(_command(found.value["hooks"])) if found.value else ""
        readers.setdefault((context.scope.locate(found.output.path), found.output.key, command), []).append(found)
    workspace = context.workspace
    names = {key.name for key in (*workspace.manifest.items, *workspace.lock) if kind_of(key).is_dispatched}
    for (path, event, _), alike in readers.items():
        first = alike[0]
        key = Key("hook", _name(first, names))
        names.add(key.name)
        count = sum(one.harness == first.harness for one in alike)
        package = f"{path} [{'.'.join(event)}]" if first.output.form == "toml" else ""
        prepare = partial(_prepare, key, alike, count, context)
        yield Candidate(key, BY_HAND, prepare, package=package, alias=first.key.name)
