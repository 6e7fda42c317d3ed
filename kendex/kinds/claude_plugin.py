"""A plugin that Claude Code loads whole, as `NAME@skills-dir`, from a link among its skills."""

from collections.abc import Iterator

from kendex import model
from kendex.formats.values import lookup, table_at
from kendex.harnesses.places import Places
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import Obstacle, ScopeView, document, nearest_verdict
from kendex.kinds import plugin_files
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.kinds.registry import kind_of
from kendex.model import Files, Item, Key, Output, Record

HARNESS = "claude"
# What it loads from the plugin, and must not be given a second time.
LOADED_KINDS = ("skill", "agent", "command", "hook", "mcp-server")
WHOLE_KINDS = ("bundle", "claude-plugin", "plugin-files")  # the needs that a bundle's `whole` holds for too


def harnesses_of(need: Key, parent: Record, harnesses: tuple[str, ...]) -> tuple[str, ...]:
    """Those of its parent's harnesses that an item is installed for."""
    if need.kind in LOADED_KINDS and any(kind_of(other).is_whole_plugin for other in parent.needs):
        return tuple(name for name in harnesses if name != HARNESS)
    return harnesses


def _path(key: Key, places: Places) -> str:
    return f"{HARNESSES[HARNESS].skills_folder(places)}/{key.slug}"


def render(item: Item, files: Files, target: Target) -> Rendering:
    path = _path(target.key, target.places)
    notes: tuple[str, ...] = ()
    if not target.places.is_global:
        notes = (
            "Claude Code loads it only once you have trusted this project, even with `claude -p`."
            " With --unpack, its items are installed one by one and need no trust",
        )
    plugin = target.surroundings.plugin if target.surroundings else None
    if plugin and plugin.handlers:
        notes += ("Claude Code runs its hooks itself, so KENDEX_HOOKS=off does not stop them; disable its bundle",)
    if target.copy:
        return Rendering((plugin_files.tree(path, files, target),), notes=notes)
    tree = Key(plugin_files.KIND.name, target.key.name)
    return Rendering((model.link(path, plugin_files.folder(tree, target.places)),), notes=notes, needs=(tree,))


def owns(key: Key, output: Output, places: Places) -> bool:
    if output.slot != (_path(key, places), (), ""):
        return False
    return output.form == "tree" or (output.form == "link" and output.digest == plugin_files.folder(key, places))


def obstacles(scope: ScopeView) -> Iterator[Obstacle]:
    """What keeps Claude Code from loading the whole plugins of a scope."""
    if scope.is_global:
        return
    projects = table_at(document(scope.locate("$claude-home/.claude.json")), "projects")
    trusted = {path: True for path, project in projects.items() if lookup(project, ("hasTrustDialogAccepted",))}
    if not nearest_verdict(trusted, scope.base):
        yield Obstacle(
            "this project is not trusted yet, so its plugins are not loaded, even with `claude -p`",
            "Start `claude` in it, and trust it when asked, or add each plugin again with --unpack.",
        )


KIND = Kind(
    "claude-plugin",
    render,
    owns,
    runs_code=True,
    holds_code=True,
    is_whole_plugin=True,
    files_kind="plugin-files",
    only_harness=HARNESS,
    can_copy=True,
)
