"""`kendex check`: each item's first problem as a finding, with the commands that clear it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kendex.errors import KendexError, explain, harmless
from kendex.install import consent
from kendex.install.plan import Conflict, Step, can_fork, differences
from kendex.kinds.registry import OFFERED_KINDS, kind_of, title_of
from kendex.managers.registry import load_workspace
from kendex.model import MODULES, REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Key, Source, digest
from kendex.replay import reads
from kendex.reports import findings, suggestions, takeovers, team_findings
from kendex.reports.findings import Finding, Remedy
from kendex.reports.status import STATES, Cause, Problem, ScopeStatus, Status, status_of
from kendex.runtime.system.files import write_atomically
from kendex.sources.store import Sources
from kendex.state.scope import Scope, home
from kendex.state.workspace import Workspace, reading

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


class Checked(NamedTuple):
    findings: list[Finding]
    due: list[Source]  # for a refresh in the background
    fetched: list[float]  # when each source was
    inert: Sequence[str] = ()  # for a person: what is installed and will not run
    workspaces: Sequence[Workspace] = ()  # those that were loaded


def _tree_difference(found: Mapping[str, str], wanted: Mapping[str, str]) -> str:
    changed = differences(found, wanted)
    if changed == [MODULES]:
        return "lacks its npm dependencies"
    if all(name not in found for name in changed):
        return "has lost 1 file" if len(changed) == 1 else f"has lost {len(changed)} files"
    if all(wanted.get(name) == f"{found.get(name)}+x" for name in changed):
        return "has lost an executable bit"
    return ""


def _describe(step: Step) -> str:
    """What a step would put right, in words that hold no name from a source."""
    output = step.output
    if step.remove:
        return "is no longer wanted, but is still installed"
    if output.key:
        return "has an outdated entry in a settings file" if step.found else "has lost its entry in a settings file"
    if step.is_link_as_text:
        return "has a text file in place of its link, as git writes it with core.symlinks=false"
    if step.found is None:
        return "has lost a link" if output.form == "link" else "is not on disk"
    difference = ""
    if isinstance(output.digest, Mapping) and isinstance(step.found, Mapping):
        difference = _tree_difference(step.found, output.digest)
    return difference or "is not installed as the lock records it"


def _is_news(what: str) -> bool:
    """True only the first time that this machine asks."""
    path = home("cache", "announced", digest(what.encode()))
    if reads.exists(path):
        return False
    reads.expires(0)
    with suppress(OSError):
        write_atomically(path, b"")
    return True


class _Remedies:
    """The commands for one scope. Each gains what it needs in order to work as it is printed."""

    def __init__(self, status: ScopeStatus) -> None:
        self._status = status
        self._requirements = status.resolution.requirements
        self._uses_of_name = Counter(key.name for key in self._requirements if key.kind in OFFERED_KINDS)

    def naming(self, key: Key) -> tuple[str, ...]:
        """The arguments that pick an item: its name, with `--kind` if another item has that name too."""
        own_use = 1 if key in self._requirements and key.kind in OFFERED_KINDS else 0
        return (key.name,) if self._uses_of_name[key.name] == own_use else (key.name, "--kind", key.kind)

    def _installing(self, verb: str, keys: Iterable[Key], brings_new_code: bool) -> Remedy:
        """A command that would be refused without -y gains it, and is marked."""
        code = [key for key in keys if kind_of(key).runs_code and key in self._requirements]
        workspace = self._status.workspace
        if brings_new_code or not all(consent.is_approved(key, self._requirements[key], workspace) for key in code):
            return Remedy(verb, ("-y",), needs_approval=True)
        return Remedy(verb)

    @cached_property
    def _unsettled(self) -> list[Key]:
        """What `apply` would write."""
        keys = list(self._status.resolution.pending)
        for item in self._status.items.values():
            if any(problem.step and not problem.step.remove for problem in item.problems):
                keys.append(item.key)
        if RUNTIME in keys or REGISTRATION in keys:
            keys += [key for key in self._requirements if kind_of(key).is_dispatched]
        return keys

    @cached_property
    def apply(self) -> Remedy:
        pending = self._status.resolution.pending
        has_unknown_members = any(kind_of(key).is_group and key not in self._status.workspace.lock for key in pending)
        return self._installing("apply", self._unsettled, has_unknown_members)

    @cached_property
    def refresh(self) -> Remedy:
        outdated = [item for item in self._status.items.values() if item.has(Cause.OUTDATED)]
        brings_code = any(problem.brings_unapproved_code for item in outdated for problem in item.problems)
        return self._installing("refresh", [*(item.key for item in outdated), *self._unsettled], brings_code)

    def for_edit(self, conflict: Conflict) -> tuple[Remedy, ...]:
        key = conflict.item
        discard = Remedy(
            "apply", ("--discard-edits", *self.naming(key)), needs_approval=True, purpose="discard the edits"
        )
        if not can_fork(conflict, self._status.workspace.lock):
            return (discard,)
        return Remedy("fork", (key.kind, key.name), purpose="keep it"), discard

    def for_gone(self, item: Status) -> Remedy:
        """What its bundle has dropped leaves with a refresh. Removing it would keep it out for good."""
        parent = item.requirement.parent if item.requirement else None
        if parent and self._status.items[parent].has(Cause.OUTDATED):
            return self.refresh
        return Remedy("remove", self.naming(item.key))


def _unsettled_text(item: Status, problem: Problem) -> str:
    if item.key == SUBFOLDER_ENTRIES:
        return "is not up to date in this checkout, so hooks may not run when Claude Code starts in one"
    if problem.step:
        return _describe(problem.step)
    if problem.cause is Cause.OTHER_MANAGERS:
        return f"is still as {problem.detail} installed it"
    if problem.cause is Cause.LOADS_TWICE:
        return "would load twice in Pi: it is in both scopes"
    if problem.cause is Cause.UNDECLARED:
        return "is locked but no longer declared"
    return "is not installed as the manifest declares it" if item.record else "is declared but not installed"


def _worded(item: Status, problem: Problem, status: ScopeStatus, remedies: _Remedies) -> tuple[str, tuple[Remedy, ...]]:
    key = item.key
    source = item.requirement.source.name if item.requirement else ""
    if problem.conflict:
        return "was changed on disk", remedies.for_edit(problem.conflict)
    if problem.cause is Cause.UNINSTALLABLE:
        hold = Remedy("pin", (key.kind, key.name), purpose="hold it")
        return f"has changed in source '{source}' into something that cannot be installed", (hold,)
    if problem.cause is Cause.GONE:
        return f"is {'no longer' if item.record else 'not'} in source '{source}'", (remedies.for_gone(item),)
    if problem.cause is Cause.OUTDATED:
        return f"has changed in source '{source}'", (remedies.refresh,)
    if problem.cause is Cause.FORK_BEHIND:
        merge = Remedy("refresh", ("--merge", *remedies.naming(key)))
        return f"has changed in source '{status.workspace.manifest.forks[key].source.name}'", (merge,)
    return _unsettled_text(item, problem), (remedies.apply,)


def findings_of(status: ScopeStatus, for_agent: bool = False) -> list[Finding]:
    """At most one for each item. An agent hears only once that a fork's source has moved."""
    scope = status.workspace.scope
    remedies = _Remedies(status)
    found = []
    for key, item in status.items.items():
        problem = next((problem for problem in item.problems if problem.cause in STATES), None)
        if problem is None:
            continue
        if problem.cause is Cause.FORK_BEHIND and for_agent and not _is_news(f"{scope.id} {key.id} {problem.detail}"):
            continue
        text, ways = _worded(item, problem, status, remedies)
        source = item.requirement.source.name if item.requirement else ""
        found.append(Finding(scope, STATES[problem.cause], f"{title_of(key)} {text}", ways, key, source))
    found += [finding for finding in status.upstream.findings if not (for_agent and finding.is_passing)]
    return team_findings.amended(takeovers.amended(found, status), status)


def _unless_prose(quoted: re.Match[str]) -> str:
    """A name from a broken file may be shown to an agent; a sentence from it may not."""
    return quoted[0] if re.fullmatch(r"[\w./@:,-]{1,60}", quoted[0][1:-1]) else "'…'"


def could_not_check(scope: Scope, error: Exception, for_agent: bool) -> Finding:
    cause = explain(error) if isinstance(error, KendexError | OSError) else f"an internal {type(error).__name__}"
    if for_agent:
        cause = re.sub(_QUOTED, _unless_prose, cause)
    return Finding(scope, findings.BROKEN, harmless(cause).replace("\n", " ")[:400])


def _check_scope(scope: Scope, sources: Sources, suggest: bool, for_agent: bool) -> Checked:
    if reads.exists(scope.journal):
        return Checked([Finding(scope, findings.MISSING, "a kendex command was cut short", (Remedy("apply"),))], [], [])
    workspace = load_workspace(scope)
    if workspace.is_empty:
        return Checked([], [], [], workspaces=[workspace])
    status = status_of(workspace, sources)
    found = findings_of(status, for_agent)
    if suggest and any(finding.is_drift for finding in found):
        found += suggestions.available(status)
    return Checked(found, status.upstream.due, status.upstream.fetched, _inert(status), [workspace])


def _inert(status: ScopeStatus) -> list[str]:
    by_obstacle = defaultdict(list)
    for item in status.items.values():
        for harness, obstacles in item.obstacles.items():
            by_obstacle[harness, obstacles[0]].append(item.key.name)
    return [
        f"inert in {harness}: {', '.join(names)}: {obstacle.problem}. {obstacle.fix}"
        for (harness, obstacle), names in by_obstacle.items()
    ]


def check(scopes: Iterable[Scope], sources: Sources, suggest: bool, for_agent: bool = False) -> Checked:
    result = Checked([], [], [])
    for scope in scopes:
        try:
            with reading(scope):
                checked = _check_scope(scope, sources, suggest, for_agent)
        except Exception as error:  # Whatever it is, an agent gets one line and "unknown", never a traceback.
            reads.expires(0)
            checked = Checked([could_not_check(scope, error, for_agent)], [], [])
        result.findings.extend(checked.findings)
        result.due.extend(checked.due)
        result.fetched.extend(checked.fetched)
        result = result._replace(
            inert=[*result.inert, *checked.inert], workspaces=[*result.workspaces, *checked.workspaces]
        )
    return result
