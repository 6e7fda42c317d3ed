"""Every violation of `[require]` in a scope: in its records, in its harnesses' settings, and in what is unmanaged."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kendex.formats.values import lookup, table_at
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import Switch, document, switched_off
from kendex.install.resolve.resolution import Resolution
from kendex.install.violations import Violation, in_records, launches_in, required_but
from kendex.kinds import policy_file
from kendex.kinds.pi_extension import pi_folder
from kendex.kinds.registry import kind_of
from kendex.managers.unmanaged import Finder, Unmanaged
from kendex.model import POLICY_HOOK, Key, Record
from kendex.replay import reads
from kendex.reports.enforcement import PI_HOOKS_NAMES
from kendex.runtime import project_settings
from kendex.state.constraints import Constraints
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

_RULE_LETTERS = {"protect-work": "W", "protect-secrets": "S", "protect-remote": "R", "protect-hooks": "H"}


class Shortfall(NamedTuple):
    """How a required item falls short."""

    text: str  # follows the item's name
    path: str = ""  # of the file that shows it


def _is_of(scope: Scope, path: str) -> bool:
    """A project does not answer for the settings of the user or of the machine."""
    return path.startswith("$") == scope.is_global and not path.startswith("/")


def _with_subfolders(paths: Sequence[str], scope: Scope, subfolders: Sequence[str]) -> list[str]:
    own = [path for path in paths if _is_of(scope, path)]
    return own + [f"{folder}/{path}" for folder in subfolders for path in own]


def switch_files(scope: Scope) -> list[str]:
    """The files in which a harness's hooks can be switched off."""
    switches = [switch for harness in HARNESSES.values() if harness.hooks for switch in harness.hooks.switches]
    return sorted({path for switch in switches for path in switch.files if _is_of(scope, path)})


def _off_in_settings(harness: str, scope: Scope, subfolders: Sequence[str]) -> Iterator[Shortfall]:
    """Each file counts by itself: one that switches hooks on again may be missing from another checkout."""
    hooks = HARNESSES[harness].hooks
    if not hooks:
        return
    for switch in hooks.switches:
        for path in _with_subfolders(switch.files, scope, subfolders):
            if any(switched_off(Switch((path,), switch.key, switch.off), scope)):
                yield Shortfall(f"is switched off by `{switch.key}` in {scope.show(path)}", path)
            if lookup(document(scope.locate(path)), ("env", "KENDEX_HOOKS")) == "off":
                yield Shortfall(f"is switched off by `env.KENDEX_HOOKS` in {scope.show(path)}", path)
    if hooks.flaws:
        for obstacle in hooks.flaws(scope):
            yield Shortfall(f"does not run: {obstacle.problem}")


def _off_in_pi(hook: Key, scope: Scope) -> Iterator[Shortfall]:
    path = f"{pi_folder(scope.places)}/settings.json"
    config = table_at(document(scope.locate(path)), "kendex", "extensionManager", "config")
    own_switch = re.sub("-(.)", lambda found: found[1].upper(), hook.name)  # in camelCase
    for package in PI_HOOKS_NAMES:
        for switch in ("enabled", own_switch):
            if lookup(config, (package, switch)) is False:
                yield Shortfall(f"is switched off by `{switch}` in {scope.show(path)}", path)


def _rules_off(guard: Key, constraints: Constraints, scope: Scope, subfolders: Sequence[str]) -> Iterator[Shortfall]:
    """A guard without its rules guards nothing."""
    letter = _RULE_LETTERS.get(guard.name)
    if not letter:
        return
    settings = {}
    for path in _with_subfolders(switch_files(scope), scope, subfolders):
        settings[path] = table_at(document(scope.locate(path)), "env")
    for path in _with_subfolders(project_settings.FILES, scope, ()):
        settings[path] = project_settings.values_in(reads.text(scope.locate(path)) or "")
    for path, variables in settings.items():
        rules = re.findall(rf"\b(?:{letter}\d|G3)\b", str(variables.get(project_settings.RULES_OFF)).upper())
        barred = ", ".join(sorted(set(rules).difference(constraints.rules_off)))
        if barred:
            yield Shortfall(f"has {barred} switched off by `{project_settings.RULES_OFF}` in {scope.show(path)}", path)


def _hook_shortfalls(key: Key, record: Record, scope: Scope, subfolders: Sequence[str]) -> Iterator[Shortfall]:
    for harness in record.harnesses:
        if harness not in record.unsupported:
            yield from _off_in_settings(harness, scope, subfolders)
    if "pi" in record.harnesses:
        yield from _off_in_pi(key, scope)


def _policy_shortfalls(key: Key, resolution: Resolution, subfolders: Sequence[str]) -> Iterator[Shortfall]:
    from kendex.runtime.policies.storage import CONFIG

    scope = resolution.scope
    records = resolution.wanted
    presets = [other for other, record in records.items() if other.kind == key.kind and key in record.needs]
    installed = [one for one in (key, *presets) if records[one].is_installed]
    choices = [policy_file.default_of(one, records[one], scope.places) for one in installed]
    if not any(lookup(document(scope.locate(choice.path)), choice.key) is True for choice in choices):
        yield Shortfall("is not switched on", choices[0].path)
    config = f"{pi_folder(scope.places)}/{CONFIG}"
    for choice in choices:
        section, _, name = choice.key[0].rpartition("/")
        if lookup(document(scope.locate(config)), (section, name)) is not None:
            yield Shortfall(f"is replaced by an entry in {scope.show(config)}", config)
    hook = records.get(POLICY_HOOK, Record())
    if hook.is_installed:
        yield from _hook_shortfalls(POLICY_HOOK, hook, scope, subfolders)


def _switched_off(constraints: Constraints, resolution: Resolution, subfolders: Sequence[str]) -> Iterator[Violation]:
    scope = resolution.scope
    for key in constraints.items:
        record = resolution.wanted.get(key)
        if not record or not record.is_installed:
            continue
        shortfalls = []
        if kind_of(key).is_dispatched:
            shortfalls = list(_hook_shortfalls(key, record, scope, subfolders))
            shortfalls += _rules_off(key, constraints, scope, subfolders)
        elif kind_of(key).runners:
            shortfalls = list(_policy_shortfalls(key, resolution, subfolders))
        yield from (required_but(key, constraints, text, path) for text, path in shortfalls)


def _named(found: Unmanaged, scope: Scope) -> str:
    """Its name is someone's text, and this may go to an agent."""
    if re.fullmatch(r"(?:\w+: )?[\w./@:-]{1,60}", found.key.name):
        return f"the unmanaged {found.key} in {scope.show(found.output.path)}"
    return f"an unmanaged {found.key.kind}"


def _unmanaged(workspace: Workspace, in_force: Sequence[Constraints]) -> Iterator[Violation]:
    concerned = [one for one in in_force if not one.allows_unmanaged or one.servers is not None]
    if not concerned:
        return
    scope = workspace.scope
    finder = Finder(workspace)
    code = [one for one in finder.all() if kind_of(one.key).runs_code and _is_of(scope, one.output.path)]
    for constraints in concerned:
        for found in code:
            text = f"{_named(found, scope)} is not allowed by {constraints.origin}"
            is_listed = constraints.allows_server(found.key.name, launches_in(found.value))
            if not constraints.allows_unmanaged:
                yield Violation("unmanaged", None, text, found.output.path)
            elif kind_of(found.key).is_launched and not is_listed:
                yield Violation("mcp-servers", None, text, found.output.path)
    if finder.problems:
        text = "a settings file cannot be read, so what it loads is not known; `kendex list` names it"
        yield Violation("unmanaged", None, text)


def violations_in(
    workspace: Workspace, resolution: Resolution, in_force: Sequence[Constraints], subfolders: Sequence[str] = ()
) -> list[Violation]:
    """The settings in `subfolders` count too, as they hold for a harness that is started there."""
    found = in_records(resolution, in_force)
    for constraints in in_force:
        found += _switched_off(constraints, resolution, subfolders)
    found += _unmanaged(workspace, in_force)
    return list(dict.fromkeys(found))
