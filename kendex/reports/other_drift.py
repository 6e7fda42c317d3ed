"""Drift of what other managers have installed, with their own commands as remedies."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.kinds.registry import kind_of
from kendex.managers import upstreams
from kendex.managers.installed import Commands, Condition, Installed
from kendex.managers.registry import load_workspace
from kendex.managers.survey import MANAGERS, Silenced, silenced_by, survey
from kendex.managers.upstreams import Comparer, Verdict
from kendex.model import Key, Source
from kendex.replay import reads
from kendex.reports import findings, namesakes
from kendex.reports.check import could_not_check
from kendex.reports.findings import Finding, InScope, Remedy, Shell
from kendex.sources.store import Sources
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


class _Commands(NamedTuple):
    """Words the commands of an item's manager as remedies."""

    item: Installed
    scope: Scope

    def remedy(self, commands: Commands, purpose: str = "fix", needs_approval: bool = True) -> tuple[Remedy, ...]:
        if not commands:
            return ()
        works_anywhere = self.scope.is_global and not MANAGERS[self.item.manager].follows_cwd
        form = Shell if works_anywhere else InScope
        return (form(commands[0][0], tuple(map(shlex.join, commands)), needs_approval, purpose),)


class Judged(NamedTuple):
    item: Installed
    state: str  # the section of its finding; else current, disabled or unchecked
    finding: Finding | None = None


class Others(NamedTuple):
    """Of one scope."""

    workspace: Workspace
    items: list[Judged]
    problems: list[Finding]  # records that cannot be read, and upstreams that cannot be fetched
    due: list[Source]
    silenced: Silenced
    ours: set[str]  # the paths of kendex's own files and folders

    @property
    def findings(self) -> list[Finding]:
        return [judged.finding for judged in self.items if judged.finding] + self.problems

    @property
    def not_compared(self) -> int:
        """How many items a fetch would tell more about."""
        unchecked = [judged.item for judged in self.items if judged.state == "unchecked"]
        unsilenced = [item for item in unchecked if not self.silenced.covers(item.key, item.manager)]
        return sum(map(upstreams.is_comparable, unsilenced))


def _keep(item: Installed) -> tuple[Remedy, ...]:
    return (Remedy("import", (item.key.id,), needs_approval=True, purpose="keep it"),)


def _removal_of_gone(item: Installed, scope: Scope) -> tuple[Remedy, ...]:
    """Where its manager has no command for that, an import takes it out of that manager's records."""
    if item.remove or item.prune:
        return _Commands(item, scope).remedy(item.remove or item.prune, "remove it")
    return (findings.after_import(item.key, "remove", scope)._replace(purpose="remove it"),)


def _drift(item: Installed, verdict: Verdict, scope: Scope) -> tuple[str, str, tuple[Remedy, ...]] | None:
    """The section, the words and the remedies. A plugin may run code, so an update of one needs approval."""
    commands = _Commands(item, scope)
    update = commands.remedy(item.update, needs_approval=bool(item.harness))
    if item.condition is Condition.EDITED:
        return findings.EDITED, "was changed on disk", _keep(item) + commands.remedy(item.restore, "discard the edits")
    if verdict is Verdict.GONE:
        keep = _keep(item) if kind_of(item.key).is_page_in_folder else ()
        return findings.REMOVED, "is no longer in its source", keep + _removal_of_gone(item, scope)
    if item.condition is Condition.BEHIND:
        return findings.OUTDATED, "is not as its marketplace has it", update
    if verdict is Verdict.OUTDATED:
        return findings.OUTDATED, "has changed in its source", update
    if verdict is Verdict.DIFFERENT:
        remedies = _keep(item) + commands.remedy(item.update, "replace it")
        return findings.OUTDATED, "differs from its source, by an edit or an update", remedies
    return None


def _judged(item: Installed, scope: Scope, comparer: Comparer, silenced: Silenced) -> Judged:
    if not item.is_enabled:
        return Judged(item, "disabled")
    verdict = comparer.verdict(item)
    drift = _drift(item, verdict, scope)
    if not drift:
        return Judged(item, "current" if verdict is Verdict.CURRENT else "unchecked")
    section, words, remedies = drift
    if silenced.covers(item.key, item.manager):
        return Judged(item, section)
    return Judged(item, section, Finding(scope, section, f"{item.key} ({item.manager}) {words}", remedies, item.key))


def _note_upstreams(others: Others, sources: Sources) -> None:
    unsilenced = [one.item for one in others.items if not others.silenced.covers(one.item.key, one.item.manager)]
    by_source = {item.source: item for item in unsilenced if item.is_enabled and upstreams.is_comparable(item)}
    for source, item in by_source.items():
        if not source or not upstreams.is_watched(source):
            continue
        entry = sources.index.get(source)
        reads.expires(entry.due(source))
        if sources.is_due(source):
            others.due.append(source)
        if entry.failures:
            text = f"the source of {item.key} ({item.manager}) could not be fetched: {entry.cause}"
            retry = (Shell("kendex", ("kendex status --fetch",)),)
            others.problems.append(Finding(others.workspace.scope, findings.UNREACHABLE, text, retry, item.key))


def others_in(workspace: Workspace, sources: Sources, silenced: Silenced, for_agent: bool = False) -> Others:
    scope = workspace.scope
    found = survey(workspace)
    unreadable = dict(found.unreadable)
    comparer = Comparer(sources)
    others = Others(workspace, [], [], [], silenced, found.ours)
    for item in found.items:
        try:
            others.items.append(_judged(item, scope, comparer, silenced))
        except (KendexError, OSError):
            others.items.append(Judged(item, "unchecked"))
            unreadable.setdefault(item.manager, f"the files of {item.key} cannot be read")
    for manager, cause in unreadable.items():
        if manager not in silenced.managers:
            error = KendexError(f"what {manager} has installed: {cause}")
            others.problems.append(could_not_check(scope, error, for_agent))
    _note_upstreams(others, sources)
    return others


def _removal(copy: namesakes.Copy) -> tuple[Remedy, ...]:
    if copy.owner and copy.owner.remove:
        return _Commands(copy.owner, copy.scope).remedy(copy.owner.remove, "remove one")
    aside = f"{copy.scope.base}/{copy.name}.aside"
    return (Shell("mv", (shlex.join(("mv", copy.path, aside)),), True, "move one aside"),)


def doubled(everything: list[Others], involving: Scope | None = None) -> list[Finding]:
    """Among scopes that are loaded together."""
    found = []
    scopes = [(others.workspace, [judged.item for judged in others.items]) for others in everything]
    ours = {path for others in everything for path in others.ours}
    for clash in namesakes.clashes(scopes, ours):
        if involving and involving not in (clash.spare.scope, clash.other.scope):
            continue
        key = Key("skill", clash.spare.name)
        silenced = everything[0].silenced
        owners = [copy.owner for copy in (clash.spare, clash.other) if copy.owner]
        if silenced.covers(key, "") or any(silenced.covers(owner.key, owner.manager) for owner in owners):
            continue
        found.append(Finding(clash.spare.scope, findings.DOUBLED, f"{key} {clash.words}", _removal(clash.spare), key))
    return found


class Checked(NamedTuple):
    scopes: list[Others]
    findings: list[Finding]

    @property
    def due(self) -> list[Source]:
        return [source for others in self.scopes for source in others.due]

    @property
    def not_compared(self) -> int:
        return sum(others.not_compared for others in self.scopes)


def global_workspace() -> list[Workspace]:
    """The global workspace. The list is empty if it cannot be read, which the check of that scope reports."""
    with suppress(KendexError, OSError):
        return [load_workspace(Scope())]
    return []


def check(scopes: Iterable[Scope], loaded: Sequence[Workspace], sources: Sources, for_agent: bool) -> Checked:
    """The workspaces that are `loaded` are not read again."""
    result = Checked([], [])
    by_scope = {workspace.scope: workspace for workspace in loaded}
    users_own = [workspace for workspace in loaded if workspace.scope.is_global] or global_workspace()
    users = [workspace.manifest for workspace in users_own]
    for scope in scopes:
        try:
            workspace = by_scope.get(scope) or load_workspace(scope)
        except Exception:  # The check of kendex's own items names it.
            continue
        try:
            others = others_in(workspace, sources, silenced_by(workspace.manifest, *users), for_agent)
            result.scopes.append(others)
            result.findings.extend(others.findings)
        except Exception as error:  # Whatever it is, an agent gets one line, never a traceback.
            reads.expires(0)
            result.findings.append(could_not_check(scope, error, for_agent))
    with suppress(OSError):  # A folder that kendex cannot read, no harness can.
        result.findings.extend(doubled(result.scopes))
    return result


def not_compared_note(count: int) -> str:
    items = "1 item of another manager was" if count == 1 else f"{count} items of other managers were"
    return f"{items} not compared with upstream; `kendex status --fetch` does that"


def closing_line(checked: Checked) -> str:
    """For a check that has found nothing."""
    states = {judged.state for others in checked.scopes for judged in others.items}
    if not states and all(others.workspace.is_empty for others in checked.scopes):
        return "nothing here has a source to check; `kendex list` shows what the harnesses load"
    return "everything is current" if states <= {"current", "disabled"} else "no drift was found in what was compared"
