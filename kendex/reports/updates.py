"""What a refresh changes in the lock: as JSON, and as Markdown for a pull request."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kendex.errors import harmless
from kendex.install.problems import problems_of
from kendex.install.propose import Proposal
from kendex.install.resolve.resolution import Resolution
from kendex.install.violations import in_records
from kendex.kinds.registry import kind_of
from kendex.model import REGISTRATION, RUNTIME, Key, Record, Source, short
from kendex.sources import tags
from kendex.state.scope import Scope

MAX_ROWS = 200  # GitHub takes 65,536 characters.


class Version(NamedTuple):
    commit: str  # for npm, the version
    tag: str
    hash: str

    def __str__(self) -> str:
        if self.tag and self.commit:
            return f"{self.tag} ({short(self.commit)})"
        return self.tag or short(self.commit) or self.hash[:7]


class Update(NamedTuple):
    key: Key
    address: str
    old: Version | None
    new: Version | None
    changes_requirements: bool

    @property
    def change(self) -> str:
        if not self.old:
            return "added"
        return "updated" if self.new else "removed"


class Report(NamedTuple):
    scope: Scope
    updates: list[Update]
    newer: dict[Key, str]  # a tag beyond an item's pin or range
    problems: list[str]  # why items were left as they are
    violations: list[str]  # of `[require]`, that remain


def _version(record: Record | None, source: Source | None) -> Version | None:
    if not record:
        return None
    if record.source == "builtin":
        return Version("", record.version, record.hash)
    tag = tags.at(source, record.commit) if source and source.address == record.address else ""
    return Version(record.commit, tag, record.hash)


def _content(record: Record | None) -> object:
    return record and (record.hash, record.address, record.bare.outputs, record.handlers)


def _requirements(record: Record | None) -> object:
    """The `[require]` table of a baseline."""
    return record.baseline.get("require") if record else None


def _updates(proposal: Proposal) -> Iterator[Update]:
    """By the lock alone, since the checkout that makes a pull request has installed nothing yet."""
    resolution = proposal.resolution
    for key in sorted(resolution.lock.keys() | resolution.wanted.keys()):
        old = resolution.lock.get(key)
        new = resolution.wanted.get(key)
        record = new or old
        if not record or not kind_of(key).is_locked or _content(old) == _content(new):
            continue
        source = resolution.requirements[key].source if key in resolution.requirements else None
        yield Update(
            key=key,
            address=record.address or record.source,
            old=_version(old, source),
            new=_version(new, source),
            changes_requirements=_requirements(old) != _requirements(new),
        )


def newer_tags(resolution: Resolution) -> dict[Key, str]:
    """The highest release of each item that a pin or a range keeps from it."""
    newer = {}
    for key, requirement in sorted(resolution.requirements.items()):
        tag = tags.newer(requirement.source, resolution.wanted[key].commit) if key in resolution.wanted else ""
        if tag:
            newer[key] = tag
    return newer


def of(proposal: Proposal, unmerged: Sequence[str]) -> Report:
    resolution = proposal.resolution
    newer = newer_tags(resolution)
    violations = in_records(resolution, resolution.manifest.constraints_with(resolution.wanted))
    problems = [*problems_of(proposal), *unmerged]
    return Report(proposal.scope, list(_updates(proposal)), newer, problems, [one.text for one in violations])


def _scope_as_json(report: Report) -> dict[str, object]:
    changes = [
        {
            "kind": update.key.kind,
            "name": update.key.name,
            "change": update.change,
            "address": update.address,
            "from": update.old._asdict() if update.old else None,
            "to": update.new._asdict() if update.new else None,
            "runsCode": _runs_code(update.key),
            "changesRequirements": update.changes_requirements,
        }
        for update in report.updates
    ]
    return {
        "scope": report.scope.name,
        "project": None if report.scope.is_global else report.scope.base,
        "changes": changes,
        "newer": [{"kind": key.kind, "name": key.name, "tag": tag} for key, tag in report.newer.items()],
        "problems": list(map(harmless, report.problems)),
        "violations": report.violations,
    }


def as_json(reports: Sequence[Report]) -> str:
    document = {"changed": any(report.updates for report in reports), "scopes": list(map(_scope_as_json, reports))}
    return json.dumps(document, indent=2) + "\n"


def _runs_code(key: Key) -> bool:
    return kind_of(key).runs_code or key in (RUNTIME, REGISTRATION)


def _code(value: object) -> str:
    """Text from a source must not become a link, a mention or another cell."""
    if not value:
        return ""
    text = re.sub(r"[`|\s]+", " ", harmless(str(value)))
    return f"`{text}`"


def _row(update: Update) -> str:
    notes = [update.change]
    if _runs_code(update.key):
        notes.append("**runs code**")
    if update.changes_requirements:
        notes.append("**changes the requirements**")
    cells = [*map(_code, (update.key.id, update.address, update.old, update.new)), ", ".join(notes)]
    return f"| {' | '.join(cells)} |"


def _bounded(lines: list[str]) -> list[str]:
    return lines if len(lines) <= MAX_ROWS else [*lines[:MAX_ROWS], "", f"And {len(lines) - MAX_ROWS} more."]


def _scope_as_markdown(report: Report) -> list[str]:
    code_first = sorted(report.updates, key=lambda one: not (_runs_code(one.key) or one.changes_requirements))
    lines = [f"## {report.scope.labelled('kendex updates')}", ""]
    if code_first:
        lines += ["| Item | Source | From | To | Change |", "|---|---|---|---|---|"]
        lines += _bounded(list(map(_row, code_first)))
    else:
        lines.append("No item changes.")
    lists = {
        "Still against the requirements": list(map(_code, report.violations)),
        "Left as they are": list(map(_code, report.problems)),
        "Newer, beyond a pin or range": [f"{_code(key.id)}: {_code(tag)}" for key, tag in report.newer.items()],
    }
    for title, entries in lists.items():
        if entries:
            lines += ["", f"### {title}", "", *_bounded([f"- {entry}" for entry in entries])]
    return lines


def as_markdown(reports: Sequence[Report]) -> str:
    return "\n\n".join("\n".join(_scope_as_markdown(report)) for report in reports) + "\n"
