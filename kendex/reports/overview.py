"""`kendex status`: what is amiss in each of many scopes, whoever installed it."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.registry import NAMED_KINDS
from kendex.managers.registry import SHARING, replaced_in, settled_workspace
from kendex.managers.survey import MANAGERS, silenced_by
from kendex.managers.unmanaged import Finder
from kendex.model import Source
from kendex.replay import reads
from kendex.replay.parts import remembered
from kendex.reports import inventory, other_drift, upstream
from kendex.reports.check import could_not_check, findings_of
from kendex.reports.findings import Finding, Remedy
from kendex.reports.status import ScopeStatus, status_of
from kendex.reports.updates import newer_tags
from kendex.sources.store import Sources
from kendex.state import projects
from kendex.state.scope import MANIFEST, Scope, find_project
from kendex.state.workspace import reading

INERT = "inert"
VANISHED = "vanished"

_MARKERS = {
    MANIFEST,
    *(manager.LOCK for manager in SHARING.values()),
    ".agents",
    *(manager.marker for manager in MANAGERS.values() if manager.marker),
    *(harness.folder for harness in HARNESSES.values() if not harness.project_marker),
}


class Problem(NamedTuple):
    state: str  # a section of `check`, or inert, or vanished
    text: str
    item: str = ""  # KIND/NAME
    remedies: Sequence[str] = ()  # commands, which work from any folder


class Summary(NamedTuple):
    project: str | None  # None for the global scope
    ours: int = 0
    others: int = 0
    by_hand: int = 0
    not_compared: int = 0
    problems: Sequence[Problem] = ()
    newer: Sequence[Sequence[str]] = ()  # KIND/NAME and a tag beyond its pin or range, which is no problem


def _problem(finding: Finding) -> Problem:
    remedies = [remedy.command(finding.scope) for remedy in finding.remedies]
    return Problem(finding.section, finding.text, finding.item.id if finding.item else "", remedies)


def _inert(status: ScopeStatus) -> Iterator[Finding]:
    for key, item in status.items.items():
        if item.obstacles:
            text = f"{key} does not run in {', '.join(item.obstacles)}"
            yield Finding(status.workspace.scope, INERT, text, (Remedy("doctor"),), key)


def _summary(scope: Scope, due: list[Source]) -> Summary:
    sources = Sources(online=False)
    workspace = settled_workspace(scope)
    status = status_of(workspace, sources)
    beside = [] if scope.is_global else other_drift.global_workspace()
    silenced = silenced_by(workspace.manifest, *(one.manifest for one in beside))
    others = other_drift.others_in(workspace, sources, silenced)
    together = [others, *(other_drift.others_in(one, sources, silenced) for one in beside)]
    doubled = other_drift.doubled(together, involving=scope)
    finder = Finder(workspace)
    not_ours = inventory.not_ours(finder.all(), others.items, scope)
    unreadable = [could_not_check(scope, KendexError(text), for_agent=False) for text in dict.fromkeys(finder.problems)]
    found = [*findings_of(status), *_inert(status), *others.findings, *doubled, *unreadable]
    due += [*status.upstream.due, *others.due]
    replaced = replaced_in(workspace)
    return Summary(
        None if scope.is_global else scope.base,
        ours=sum(key.kind in NAMED_KINDS for key in status.items.keys() - replaced.keys()),
        others=len(others.items) + len(replaced),
        by_hand=len(not_ours) - len(others.items),
        not_compared=others.not_compared,
        problems=[_problem(finding) for finding in found],
        newer=[(key.id, tag) for key, tag in newer_tags(status.resolution).items()],
    )


def _summary_as_json(root: str | None, due: list[Source]) -> str:
    scope = Scope(root)
    if root:
        scope.flag = f" -C {shlex.quote(root)}"
    if root and not reads.exists(root):
        forget = ["kendex status --forget"]
        return json.dumps(Summary(root, problems=[Problem(VANISHED, "its folder is gone", "", forget)]))
    try:
        with reading(scope):
            return json.dumps(_summary(scope, due))
    except Exception as error:  # Whatever it is, it is one row.
        reads.expires(0)
        return json.dumps(Summary(root, problems=[_problem(could_not_check(scope, error, for_agent=False))]))


def _summary_of(root: str | None, due: list[Source]) -> Summary:
    """Saved for each scope by itself, unless a source is due. Those are added to `due`."""
    saved = remembered(f"status of {root}", lambda: _summary_as_json(root, due))
    summary = Summary(*json.loads(saved))
    return summary._replace(problems=[Problem(*problem) for problem in summary.problems])


def summaries(chosen: Sequence[str | None]) -> list[Summary]:
    """From what is known now. One refresh in the background sees to the sources that are due."""
    due: dict[str | None, list[Source]] = {root: [] for root in chosen}
    found = [_summary_of(root, due[root]) for root in chosen]
    stale = [source for sources in due.values() for source in sources]
    if stale:
        upstream.start_refresh(Sources(online=False), stale, [root for root in chosen if root and due[root]])
    return found


def roots(folders: Iterable[str]) -> list[str | None]:
    """The projects beneath `folders`. Without any: the global scope, the known projects, and the present one."""
    tops = [os.path.realpath(folder) for folder in folders]
    known = {os.path.realpath(root) for root in projects.roots()}
    if tops:
        found: set[str] = set()
        for top in tops:
            found.update(root for root in known if f"{root}/".startswith(os.path.join(top, "")))
            found.update(projects.beneath(top, _MARKERS))
        return [*sorted(found)]
    here = find_project()
    if here and not _MARKERS.isdisjoint(reads.names(here.base)):
        known.add(here.base)
    return [None, *sorted(known)]
