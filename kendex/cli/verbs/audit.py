"""`kendex audit`."""

import shlex
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from kendex.cli import offer_tables, options, run_options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser, counted
from kendex.cli.verb import Operand, Option, UsageError, verb
from kendex.managers.registry import settled_workspace
from kendex.reports import audit, audit_scope, offers
from kendex.reports.audit import Audit, Audited
from kendex.sources.store import Sources
from kendex.state import manifest
from kendex.state.scope import Scope
from kendex.state.workspace import reading


class _Result(NamedTuple):
    item: Audited
    scope: Scope | None  # None for what a source offers
    is_accepted: bool

    def level(self, stops: bool) -> str:
        if not stops:
            return "note"
        return "accepted" if self.is_accepted else "stop"


def _results(found: Audit, scope: Scope | None, allowed: Collection[str]) -> list[_Result]:
    return [_Result(item, scope, item.content in allowed) for item in found.items]


def _print(result: _Result) -> None:
    """Each stop, and the first place of each note. The text itself is not shown: it may hold a secret or an order."""
    item = result.item
    terminal.result(result.scope.labelled(str(item.key)) if result.scope else str(item.key))
    for hit in item.hits:
        if hit.stops:
            level = result.level(stops=True)
            terminal.result(f"  {level}: {hit.sentence}", "red" if level == "stop" else None)
    notes = defaultdict(list)
    for hit in item.hits:
        if not hit.stops:
            notes[hit.risk].append(hit)
    for first, *others in notes.values():
        more = f" (and {counted(len(others), 'more place')})" if others else ""
        terminal.result(f"  note: {first.sentence}{more}")
    if item.is_stopped and not result.is_accepted:
        content = shlex.quote(f"{item.key.name}@{item.content}")
        terminal.result(f"  if you have read it and want it:  --allow-unsafe {content}")


def _as_json(result: _Result) -> dict[str, object]:
    item = result.item
    findings = [
        {"level": result.level(hit.stops), "rule": hit.risk.name, "path": hit.path, "line": hit.line}
        for hit in item.hits
    ]
    scope = result.scope.name if result.scope else None
    return {**item.key._asdict(), "scope": scope, "hash": item.content or None, "findings": findings}


def _of_source(address: str, follow: bool, where: Where, given: Collection[str]) -> tuple[list[_Result], list[str]]:
    source = offers.named_source(address, where.scopes("all"))
    user = TerminalUser()
    sources = Sources(progress=user.fetching)
    catalog = offers.latest_catalog(source, sources, user)
    found = audit.of_source(catalog)
    left_out = audit.entries_elsewhere(catalog)
    if follow:
        further = audit.of_entries_elsewhere(catalog, source, sources)
        found = Audit(found.items + further.items, found.problems + further.problems)
    elif left_out:
        user.warn(
            f"not screened: {counted(len(left_out), 'plugin')} in other repositories. --follow fetches those too."
        )
    allowed = manifest.load(where.scopes("all")[0]).table("allowed-content")
    return _results(found, None, {*given, *allowed}), found.problems


def _of_scopes(where: Where, given: Collection[str]) -> tuple[list[_Result], list[str]]:
    results = []
    problems = []
    for scope in where.scopes("all"):
        with reading(scope):
            workspace = settled_workspace(scope)
            found = audit_scope.of_scope(workspace)
        results += _results(found, scope, {*given, *workspace.manifest.table("allowed-content")})
        problems += found.problems
    return results, problems


@verb(
    Operand("address", options.SOURCE, is_required=False),
    options.as_json("An array of the items that have findings."),
    Option("--follow", "Also the other repositories that SOURCE's marketplace points at."),
    run_options.ALLOW_UNSAFE,
    options.scope(),
)
def command(address: str | None, as_json: bool, follow: bool, allow_unsafe: tuple[str, ...], where: Where) -> int:
    """Screen what is installed, by kendex or not, or else all that SOURCE offers. Nothing is run or changed.

    Exits 1 if an item is stopped or cannot be read. It is a screen for known patterns, and no proof of safety.

    Examples:
      kendex audit
      kendex audit anthropics/skills
    """
    if follow and not address:
        raise UsageError("--follow needs a SOURCE")
    given = run_options.allowed_content(allow_unsafe)
    results, problems = _of_source(address, follow, where, given) if address else _of_scopes(where, given)
    flagged = sorted((one for one in results if one.item.hits), key=lambda one: one.item.is_stopped)
    stopped = sum(one.item.is_stopped and not one.is_accepted for one in flagged)
    if as_json:
        offer_tables.print_json([_as_json(one) for one in flagged])
    else:
        for one in flagged:
            _print(one)
    for problem in problems:
        terminal.problem(problem)
    terminal.message(
        f"{counted(len(results), 'item')} screened: {stopped} stopped, {len(flagged) - stopped} with notes"
    )
    return 1 if stopped or problems else 0
