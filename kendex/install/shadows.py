"""Notes on an item that a harness gets twice, or in place of another of its name."""

import shlex
from collections import defaultdict
from collections.abc import Collection

from kendex.formats.values import table_at
from kendex.harnesses.places import SKILL
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import document
from kendex.install.resolve.resolution import Resolution
from kendex.kinds import claude_plugin
from kendex.kinds.registry import kind_of
from kendex.model import Key, Record
from kendex.replay import reads
from kendex.state.scope import Scope, find_project, loaded_together
from kendex.state.workspace import read_receipt

# What a user runs as `/NAME`: the folder, and what follows the name. The kind that wins comes first.
_RUN_BY_NAME = {"skill": ("skills", SKILL), "command": ("commands", ".md")}


def _is_wanted(key: Key, resolution: Resolution) -> bool:
    record = resolution.wanted.get(key)
    return record is not None and record.is_installed and "claude" in record.harnesses


def _folder(scope: Scope, name: str) -> str:
    return f"{HARNESSES['claude'].root(scope.places)}/{name}"


def _names_in(scope: Scope, folder: str, suffix: str) -> set[str]:
    """Of the items in one of Claude Code's folders."""
    located = scope.locate(_folder(scope, folder))
    try:
        names = [name.removesuffix(suffix) for name in reads.names(located)]
    except OSError:
        return set()  # Claude Code cannot read it either.
    return {name for name in names if reads.exists(f"{located}/{name}{suffix}")}


def _note_namesakes(resolution: Resolution, keys: Collection[Key]) -> None:
    paths = defaultdict(list)  # by item, the one that Claude Code runs first
    scopes = loaded_together(resolution.scope)
    for kind, (folder, suffix) in _RUN_BY_NAME.items():
        for scope in scopes:
            present = _names_in(scope, folder, suffix)
            is_here = scope.is_global == resolution.scope.is_global
            for key in keys:
                if key.slug in present or (is_here and _is_wanted(Key(kind, key.name), resolution)):
                    paths[key].append((scope, folder, suffix))
    for key, places in paths.items():
        if len(places) > 1:
            first, *others = (one.show(f"{_folder(one, folder)}/{key.slug}{suffix}") for one, folder, suffix in places)
            _note(resolution, key, f"for /{key.slug}, Claude Code runs {first} and not {' or '.join(others)}")


def _note(resolution: Resolution, key: Key, note: str) -> None:
    resolution.notes[key] = (*resolution.notes.get(key, ()), note)


def _other_scope(scope: Scope) -> Scope | None:
    return find_project() if scope.is_global else Scope()


def _served(record: Record) -> set[str]:
    return set(record.harnesses).difference(record.unsupported) if record.is_installed else set()


def _note_rules_in_both_scopes(resolution: Resolution, touched: Collection[Key]) -> None:
    """A project's rule is also for teammates, so it cannot give way to one user's global copy."""
    rules = [key for key in touched if kind_of(key).is_instruction and key in resolution.wanted]
    if not rules:
        return
    other = _other_scope(resolution.scope)
    installed = read_receipt(other) if other else {}
    where = "this project" if resolution.scope.is_global else "the global scope"
    for key in rules:
        both = ", ".join(sorted(_served(resolution.wanted[key]) & _served(installed.get(key, Record()))))
        if both:
            way_out = shlex.join(["kendex", "disable", *key, "-g"])
            _note(resolution, key, f"{where} has it too, so it loads twice in {both}; `{way_out}` leaves one")


def _claudes_agents(scope: Scope) -> Collection[str]:
    return _names_in(scope, "agents", ".md")


def _claudes_servers(scope: Scope) -> Collection[str]:
    claude = HARNESSES["claude"]
    assert claude.servers
    return table_at(document(scope.locate(claude.path(claude.servers.file, scope.places))), claude.servers.key)


_PROJECT_WINS = {"agent": _claudes_agents, "mcp-server": _claudes_servers}  # each gives the names that a scope has


def _note_hidden_globals(resolution: Resolution, touched: Collection[Key]) -> None:
    """Of two agents or servers with one name, Claude Code takes the project's."""
    new = [key for key in touched if key.kind in _PROJECT_WINS and key not in resolution.lock]
    new = [key for key in new if _is_wanted(key, resolution)]
    other = _other_scope(resolution.scope) if new else None
    if not other:
        return
    names = {kind: _PROJECT_WINS[kind](other) for kind in {key.kind for key in new}}
    for key in new:
        if key.slug in names[key.kind]:
            _note(resolution, key, "both scopes have one of this name; here Claude Code takes only the project's")


def add_notes(resolution: Resolution, touched: Collection[Key]) -> None:
    _note_rules_in_both_scopes(resolution, touched)
    _note_hidden_globals(resolution, touched)
    for key, plugin in resolution.plugins.items():
        whole = Key(claude_plugin.KIND.name, plugin)
        if key != whole and _is_wanted(key, resolution) and _is_wanted(whole, resolution):
            _note(resolution, key, f"Claude Code also has it from the plugin {plugin}, which is installed whole")
    keys = [key for key in touched if key.kind in _RUN_BY_NAME and _is_wanted(key, resolution)]
    if keys:
        _note_namesakes(resolution, keys)
