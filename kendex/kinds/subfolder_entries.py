"""Our entries once more, in the one file that a harness reads even when it is started in a subfolder.

That file is the user's own, and not committed, so these are known only to this checkout.
"""

from kendex import model
from kendex.harnesses.places import Places
from kendex.harnesses.record import Entries, Harness
from kendex.harnesses.registration import command, outputs
from kendex.harnesses.registration.hook_table import NamedHandlers
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.model import SUBFOLDER_ENTRIES, Files, Item, Key, Output, Record

AT_TOP = "$checkout/"  # begins the paths of a project that lies below the top of its checkout


def files_for(hooks: NamedHandlers) -> set[str]:
    """Those that `render` writes to, from the top of the checkout."""
    used = (HARNESSES[name] for _, handler in hooks for name in handler.harnesses)
    return {f"{one.folder}/{one.entries.local_file}" for one in used if one.entries and one.entries.local_file}


def left_out(hooks: NamedHandlers) -> set[str]:
    """Of a project below the top. Only a command can see where the harness was started, and keep to its project."""
    stated = [(name, handler.plugin.stated) for name, handler in hooks if handler.plugin]
    return {name for name, fields in stated if fields.get("type", "command") != "command"}


def _from_top(entry: Output, harness: Harness, entries: Entries, way: str) -> list[Output]:
    """It shares its file with the entries of the checkout's other projects."""
    group = dict(entry.content)
    (handler,) = group["hooks"]
    if handler["type"] != "command":
        return []
    label = group.pop("kendex", "")  # of a plugin's handler
    event = entry.key[1]
    group["hooks"] = [handler | {"command": command.from_top(harness, entries, event, way, label)}]
    return [model.entry(entry.form, AT_TOP + entry.path, entry.key, group, command.mark_from_top(way, label))]


def _for_worktrees(entries: Entries, path: str, way: str) -> Output:
    label = "worktrees"
    entry = entries.shape("SessionStart", command.for_worktrees(entries, way, label))
    place = AT_TOP + path if way else path
    return model.entry(entries.form, place, ("hooks", "SessionStart"), entry, command.mark_from_top(way, label))


def render(item: Item, files: Files, target: Target) -> Rendering:
    copies = []
    for harness in HARNESSES.values():
        if harness.entries and harness.entries.local_file:
            path = f"{harness.folder}/{harness.entries.local_file}"
            way = target.options.way_from_top
            for entry in outputs.for_harness(harness, target.options.hooks, target.places):
                copy = entry._replace(path=path)
                copies += _from_top(copy, harness, harness.entries, way) if way else [copy]
            if path in files_for(target.options.hooks):
                copies.append(_for_worktrees(harness.entries, path, way))
    return Rendering(tuple(copies))


def fits(copies: Record, registration: Record) -> bool:
    """A harness that reads both files runs a command once only if its text is the same, as one version writes it."""
    committed = {output.digest for output in registration.outputs}
    return all(command.has_mark_from_top(copy.member) or copy.digest in committed for copy in copies.outputs)


def owns(key: Key, output: Output, places: Places) -> bool:
    for harness in HARNESSES.values():
        entries = harness.entries
        if not entries or not entries.local_file:
            continue
        path = f"{harness.folder}/{entries.local_file}"
        if output.path in (path, AT_TOP + path) and command.has_mark_from_top(output.member):
            return output.form == entries.form and output.key[:-1] == ("hooks",) and not places.is_global
        if output.path == path:
            usual = output._replace(path=f"{harness.folder}/{entries.file}")
            return outputs.harness_of(usual, places) == harness.name
    return False


KIND = Kind(SUBFOLDER_ENTRIES.kind, render, owns, is_implied=True, is_locked=False)
