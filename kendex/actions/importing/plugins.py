"""A plugin or extension that a harness installed becomes a bundle for that harness. Claude Code loads it whole."""

import json
import re
from collections.abc import Sequence

from kendex.actions.importing import fetched, origins
from kendex.actions.importing.taking import Context, Origin, Stays, Taking, at
from kendex.formats.values import lookup
from kendex.harnesses.registry import HARNESSES
from kendex.kinds import claude_plugin, plugin_files
from kendex.kinds.registry import kind_of
from kendex.managers import gemini_extensions, hashes
from kendex.managers.installed import Installed, document
from kendex.model import MODULES, Blob, Files, Key, Source, is_commit
from kendex.replay import reads
from kendex.sources.catalog import dialects
from kendex.sources.catalog.catalog import Catalog
from kendex.state.scope import Scope


def _why_claudes_stays(item: Installed, scope: Scope) -> str:
    """Claude Code keeps data and options under NAME@MARKETPLACE, and a whole plugin is NAME@skills-dir."""
    name = item.key.name
    if reads.names(scope.locate(f"$claude/plugins/data/{re.sub(r'[^A-Za-z0-9_-]', '-', name)}")):
        return "it has saved data, which it would not find under its new name"
    has_options = lookup(document(scope.locate("$claude/settings.json")), ("pluginConfigs", name))
    if has_options or document(f"{item.paths[0]}/{plugin_files.MANIFEST}").get("userConfig"):
        return "it has options, which it would not find under its new name"
    if reads.exists(f"{item.paths[0]}/{MODULES}"):
        return "it has npm packages installed in its folder"
    return ""


def _why_it_stays(item: Installed, scope: Scope, is_named: bool) -> str:
    if not is_named and any(entry.path.endswith(".local.json") for entry in item.entries):
        return "it is for you alone, and the manifest may be shared. Name it to take it all the same"
    if not is_named and (not item.source or item.subpath is None):
        return "kendex cannot fetch what it was installed from. Name it to take a copy"
    if item.harness == gemini_extensions.MANAGER.name:
        return gemini_extensions.why_only_its_own(item, scope)
    return _why_claudes_stays(item, scope) if item.harness == claude_plugin.HARNESS else ""


def _commit(item: Installed, source: Source, context: Context) -> tuple[str, bool]:
    """The commit that it was installed from, and whether that is certain. Codex and Copilot CLI record none."""
    latest = context.sources.latest(source).commit
    if is_commit(item.commit):
        return item.commit, True
    files = hashes.files_in(item.paths[0])
    commit = origins.commit_that_fits(item, source, latest, lambda listing: origins.holds_all(files, listing))
    commit = commit or item.edited_from
    return commit or latest, bool(commit)


def _offered(catalog: Catalog, name: str, root: str | None) -> Key | None:
    plugin = catalog.plugin_meant_by(name)
    return Key("bundle", plugin.name) if plugin and plugin.root == root else None


def _origin(item: Installed, name: str, source: Source, context: Context) -> Origin:
    """A plugin that its repository does not list is a source by itself."""
    commit, is_known = _commit(item, source, context)
    found = _offered(context.sources.catalog(source, commit), name, item.subpath)
    if not found and item.subpath:
        source = source._replace(subdir=item.subpath)
        context.sources.latest(source)
        found = _offered(context.sources.catalog(source, commit), name, "")
    if not found or Key(plugin_files.KIND.name, found.name) not in context.sources.catalog(source, commit).items:
        raise Stays(f"{source.address} offers nothing of it that kendex installs")
    return Origin(source, commit, found, is_exact=True, is_known=is_known)


def _with_manifest(files: Files, name: str) -> Files:
    """Without one, a folder of the source `local` is no plugin."""
    if not files.keys().isdisjoint(dialects.MANIFESTS):
        return files
    return {**files, plugin_files.MANIFEST: Blob(json.dumps({"name": name}).encode() + b"\n")}


def _in_its_form(taking: Taking, item: Installed, catalog: Catalog, is_named: bool) -> Taking:
    assert taking.origin
    bundle = catalog.items[taking.origin.found]
    plugin = catalog.plugin_of(bundle)
    if any(kind_of(need).is_group for need in bundle.needs):
        raise Stays("it depends on other plugins")
    if taking.is_whole_plugin and Key(claude_plugin.KIND.name, bundle.key.name) in catalog.items:
        return taking
    lost = list(plugin.left_out) if plugin else []
    if plugin and item.harness == gemini_extensions.MANAGER.name and plugin.dialect != item.harness:
        lost += gemini_extensions.own_parts(item)  # kendex reads it by another harness's manifest.
    if any(note.startswith("left out") for note in bundle.details.notes):
        lost.append("parts that kendex cannot read")
    if lost and not is_named:
        raise Stays(f"it would lose its {', '.join(lost)}. Name it to take it all the same")
    if taking.is_whole_plugin and not is_named:
        raise Stays("Claude Code cannot load it whole without its marketplace. Name it to take it as separate items")
    table = {name: value for name, value in taking.table.items() if name != "whole"}
    return taking._replace(table=table, note=_unpacked(item))


def _without_marketplace(item: Installed) -> str:
    """NAME, of a plugin that its harness calls NAME@MARKETPLACE."""
    return item.key.name.rpartition("@")[0] or item.key.name


def _unpacked(item: Installed) -> str:
    name = _without_marketplace(item)
    title = HARNESSES[item.harness].title
    return f"{title} now loads its parts as separate items, so any that it called {name}:NAME is just NAME"


def _in_place(item: Installed, bundle: Key, context: Context) -> Taking:
    """A download that its harness loads only by a record stays where it is."""
    table: dict[str, object] = {"harnesses": [item.harness]}
    if not item.is_enabled:
        table["enabled"] = False
    note = _unpacked(item)
    if item.harness == claude_plugin.HARNESS:
        table["whole"] = True
        note = f"Claude Code now loads it as {bundle.name}@skills-dir"
    if not item.is_enabled:
        note = "it is still switched off"
    folders = at(item.paths) if item.harness == gemini_extensions.MANAGER.name else []
    retired = context.as_found([*folders, *item.entries])
    return Taking(bundle, item.manager, table, retired=retired, plugins=(item,), note=note)


def prepare(item: Installed, context: Context, is_named: bool) -> list[Taking]:
    workspace = context.workspace
    bundle = Key("bundle", _without_marketplace(item))
    if any(Key(kind, bundle.name) in workspace.lock for kind in claude_plugin.WHOLE_KINDS):
        raise Stays(f"kendex already manages a plugin named {bundle.name}, or a part of it")
    reason = _why_it_stays(item, context.scope, is_named)
    if reason:
        raise Stays(reason)
    taking = _in_place(item, bundle, context)
    if not item.source or item.subpath is None:
        manifests = dict.fromkeys((*dialects.MANIFESTS, ".mcp.json", ".lsp.json"), Blob(b""))
        return [taking._replace(files=_with_manifest(fetched.own_files(item.paths[0], manifests), bundle.name))]
    origin = _origin(item, bundle.name, item.source, context)
    catalog = context.sources.catalog(origin.source, origin.commit)
    taking = _in_its_form(taking._replace(origin=origin), item, catalog, is_named)
    tree = Key(plugin_files.KIND.name, origin.found.name)
    catalog.load([tree])
    published = catalog.read(tree)
    listing = hashes.listing_of(published)
    installed = hashes.files_in(item.paths[0])
    compared = {name: blob for name, blob in installed.items() if _counts(name, catalog, item, listing)}
    if origins.holds_all(compared, listing):
        return [taking]
    files = _with_manifest(fetched.own_files(item.paths[0], published), bundle.name)
    return [taking.forked(files)]


def _counts(name: str, catalog: Catalog, item: Installed, listing: hashes.Listing) -> bool:
    """A plugin that is a whole repository has files there which kendex leaves out."""
    return name in listing or f"{item.subpath}/{name}".lstrip("/") not in catalog.snapshot.modes


def has_loaded(plugin: Installed, member: Key) -> bool:
    """Whether its harness took this part of the plugin. Codex makes skills of some commands, and takes no agents."""
    folder = plugin.paths[0]
    name = member.name.rpartition("/")[2]
    if plugin.harness == "codex" and member.kind == "command":
        return reads.exists(f"{folder}/.codex-plugin/migrated-command-skills/source-command-{name}")
    if plugin.harness == "gemini" and member.kind == "command":
        return "commands" in gemini_extensions.own_parts(plugin)
    if kind_of(member).is_instruction:
        return plugin.harness == "gemini"
    return (plugin.harness, member.kind) != ("codex", "agent")


def are_alike(one: Taking, other: Taking, context: Context) -> bool:
    """Whether two harnesses have the same plugin in the same state, so that one bundle serves both."""
    if not (one.is_plugin and one.origin and other.origin):
        return False
    if one.table.get("enabled") != other.table.get("enabled"):
        return False
    both = (one.origin, other.origin)
    if len({(origin.source.location.removesuffix(".git"), origin.found) for origin in both}) > 1:
        return False
    tree = Key(plugin_files.KIND.name, one.origin.found.name)
    contents = {context.sources.catalog(origin.source, origin.commit).hash_of(tree) for origin in both}
    return len(contents) == 1 and one.files == other.files


def merged(takings: Sequence[Taking]) -> list[Taking]:
    """One for each item. Those that share a name `are_alike`."""
    by_key: dict[Key, Taking] = {}
    for taking in takings:
        first = by_key.setdefault(taking.key, taking)
        if first is not taking:
            harnesses = sorted({*first.table["harnesses"], *taking.table["harnesses"]})
            table = {**first.table, **taking.table, "harnesses": harnesses}
            by_key[taking.key] = first._replace(
                table=table, retired=first.retired + taking.retired, plugins=first.plugins + taking.plugins
            )
    return list(by_key.values())
