"""One scope's hooks, harness by harness: their status, and what a sample event then shows."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import Obstacle
from kendex.install import consent
from kendex.kinds import claude_plugin
from kendex.kinds.registry import kind_of
from kendex.model import POLICY_HOOK, Key
from kendex.reports.doctor import damage, installs, samples
from kendex.reports.doctor.installs import Install
from kendex.reports.status import Cause, ScopeStatus, status_of
from kendex.runtime.probe import REFUSED
from kendex.state.scope import home
from kendex.state.workspace import Workspace


class Report(NamedTuple):
    states: dict[str, dict[str, str]]  # hook -> harness -> enforced, unsupported, inert, failing or untried
    findings: list[tuple[str, Obstacle]]  # each with its harness, if it has one
    reasons: dict[str, dict[str, str]]  # why a hook is unsupported in a harness
    notes: list[str]  # worth knowing, but maybe as intended


class _Verdict(NamedTuple):
    state: str
    obstacle: Obstacle


def _approved(status: ScopeStatus) -> set[Key]:
    """A sample runs only what the user has agreed to run. In a fresh clone, a source is no more than a claim."""
    workspace = status.workspace
    is_written_here = os.path.exists(home("locks", workspace.scope.id))
    approved = set()
    for key, requirement in status.resolution.requirements.items():
        if not kind_of(key).runs_code:
            continue
        is_claim = not is_written_here or requirement.source.via == "builtin"
        if workspace.scope.is_global or (not is_claim and consent.is_approved(key, requirement, workspace)):
            approved.add(Key(key.kind, key.slug))
    return approved


class _Examination:
    def __init__(self, status: ScopeStatus, yes: bool, report: Report) -> None:
        self.not_run: set[str] = set()
        self._status = status
        self._scope = status.workspace.scope
        self._yes = yes
        self._report = report
        self._approved = _approved(status)
        self._apply = damage.apply_fix(self._scope)

    def examine(self, install: Install, harness: Harness) -> None:
        verdicts = self._verdicts(install, harness)
        self._report.findings.extend((harness.name, verdict.obstacle) for verdict in verdicts)
        for name, handler in install.hooks_in(harness.name):
            row = self._report.states.setdefault(install.label(name), {})
            bearing = (verdict.state for verdict in verdicts if verdict.obstacle.concerns(name, handler.event))
            row[harness.name] = next(bearing, row.get(harness.name, "enforced"))

    def _verdicts(self, install: Install, harness: Harness) -> list[_Verdict]:
        unregistered = list(damage.of_registration(self._status, install, harness.name))
        found = [*unregistered, *self._obstacles(install, harness)]
        if unregistered:
            return [_Verdict("inert", obstacle) for obstacle in found]
        found += damage.of_hooks(self._status, install, harness.name)
        lost = {obstacle.hook for obstacle in found if obstacle.fix == self._apply}
        sampled = [verdict for verdict in self._sample(install, harness) if verdict.obstacle.hook not in lost]
        return [_Verdict("inert", obstacle) for obstacle in found] + sampled

    def _obstacles(self, install: Install, harness: Harness) -> list[Obstacle]:
        enforcement = self._status.enforcement
        found = enforcement.of_package(install.item("")) if install.package else enforcement.of_hooks(harness.name)
        names = {"", *(name for name, _ in install.hooks_in(harness.name))}
        return [obstacle for obstacle in found if obstacle.hook in names]

    def _may_run(self, install: Install, name: str) -> bool:
        """The hook that runs policies would run those of a project, whoever wrote them."""
        if self._yes or name == POLICY_HOOK.name:
            return self._yes
        return install.item(name) in self._approved or installs.is_built_in(install, name)

    def _sample(self, install: Install, harness: Harness) -> Iterator[_Verdict]:
        if not self._yes and not installs.is_familiar(install, harness, self._scope):
            problem = (
                f"{self._scope.show(install.root)} is from another version of kendex, or edited, so it was not run"
            )
            fix = "If you trust this project, run `kendex doctor -y`. `kendex refresh` upgrades an older one."
            yield _Verdict("untried", Obstacle(problem, fix))
            return
        unreached = {
            (name, handler.event)
            for name, handler in install.hooks_in(harness.name)
            if name and (handler.command or handler.script or not harness.entries)
        }
        runnable = [name for name, _ in install.hooks if self._may_run(install, name)]
        try:
            for event, answers in samples.send_all(install, harness, self._scope, runnable):
                unreached -= {(name, event) for name in answers}
                if event == "PreToolUse":
                    self.not_run |= {install.label(name) for name in answers if name not in runnable}
                yield from self._judge(event, answers)
        except KendexError as error:
            fix = "Install Python 3.9 or later as python3." if "python" in str(error).lower() else self._apply
            yield _Verdict("inert", Obstacle(str(error), fix))
            return
        for name, event in sorted(unreached):
            problem = f"a sample {event} event did not reach hook '{name}'"
            yield _Verdict("inert", Obstacle(problem, self._apply, name, (event,)))

    def _judge(self, event: str, answers: Mapping[str, str]) -> Iterator[_Verdict]:
        for name, problem in answers.items():
            text = f"hook '{name}' {problem}"
            if problem.startswith(REFUSED):
                self._report.notes.append(text)
            elif problem.startswith("is not running"):
                yield _Verdict("inert", Obstacle(text, self._apply, name, (event,)))
            elif problem:
                fix = f"Mend it (`kendex hook test {shlex.quote(name)}` tries it), or remove it."
                yield _Verdict("failing", Obstacle(text, fix, name, (event,)))


def _harness_notes(report: Report) -> Iterator[str]:
    used = {name for row in report.states.values() for name, state in row.items() if state != "unsupported"}
    for name in sorted(used):
        harness = HARNESSES[name]
        if harness.hooks and not harness.hooks.is_verified:
            yield f"{harness.title}'s entries follow its documentation, and are not verified against {harness.title}"


def examine(workspace: Workspace, yes: bool = False) -> Report:
    """With `yes`, code is run that the user has not approved."""
    scope = workspace.scope
    status = status_of(workspace, is_tolerant=True, only_code=True)
    report = Report({}, [], {}, [])
    if workspace.lock_error:
        report.findings.append(("", Obstacle(workspace.lock_error, "Until then, this is what was last installed.")))
    for key in sorted(key for key in status.items if kind_of(key).is_dispatched):
        item = status.items[key]
        if item.has(Cause.PENDING):
            obstacle = Obstacle(f"{key} is not installed as declared", damage.apply_fix(scope), key.slug)
            report.findings.append(("", obstacle))
        if item.requirement and item.record and item.record.unsupported:
            report.reasons[key.slug] = dict(item.record.unsupported)
            report.states[key.slug] = dict.fromkeys(item.record.unsupported, "unsupported")
    examination = _Examination(status, yes, report)
    for install in installs.find(scope, status.resolution.wanted):
        for name in sorted({name for _, handler in install.hooks for name in handler.harnesses}):
            examination.examine(install, HARNESSES[name])
    if any(kind_of(key).is_whole_plugin and record.outputs for key, record in workspace.lock.items()):
        report.findings.extend((claude_plugin.HARNESS, obstacle) for obstacle in claude_plugin.obstacles(scope))
    if examination.not_run:
        names = ", ".join(sorted(examination.not_run))
        report.notes.append(f"reached by the sample, but run only with `kendex doctor -y`: {names}")
    return report._replace(notes=[*dict.fromkeys(report.notes), *_harness_notes(report)])
