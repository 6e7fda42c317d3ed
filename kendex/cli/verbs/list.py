"""`kendex list`."""

import json
import sys

from kendex.cli import list_table, options, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Operand, verb
from kendex.managers.registry import with_takeovers
from kendex.managers.survey import silenced_by
from kendex.managers.unmanaged import Finder
from kendex.replay import reads
from kendex.reports import findings, inventory, other_drift
from kendex.reports.inventory import Row
from kendex.sources.store import Sources
from kendex.state.scope import Scope
from kendex.state.workspace import load_despite_lock, reading, require_settled

_NOTHING = "no harness loads a skill, agent, command, hook, server or plugin here"


def _as_json(scope: Scope, row: Row) -> dict[str, object]:
    return {
        "kind": row.key.kind,
        "name": row.key.name,
        "scope": scope.name,
        "project": None if scope.is_global else scope.base,
        "managed": row.manager == inventory.KENDEX,
        "manager": row.manager or None,
        "source": row.source or None,
        "version": row.version or None,
        "newer": row.newer or None,
        "state": row.state,
        "harnesses": row.harnesses,
        "unsupported": dict(row.reasons),
        "inert": dict(row.obstacles),
        "neededBy": row.needed_by or None,
        "paths": [scope.show(path) for path in row.paths],
    }


def _narrowed(rows: list[Row], only: tuple[str, ...]) -> list[Row]:
    """The rows that any of these harnesses loads, each without the other harnesses."""
    narrowed = []
    for row in rows:
        harnesses = {name: state for name, state in row.harnesses.items() if name in only}
        if harnesses:
            narrowed.append(row._replace(harnesses=harnesses))
    return narrowed


def _rows(scope: Scope, only: tuple[str, ...], sources: Sources) -> tuple[list[Row], list[str]]:
    """What the harnesses in `only` load, by default all; and the config files that could not be read."""
    with reading(scope):
        require_settled(scope)
        workspace = with_takeovers(load_despite_lock(scope))
        finder = Finder(workspace)
        managed = inventory.managed(workspace, sources, only or scope.detect_harnesses())
        others = other_drift.others_in(workspace, sources, silenced_by(workspace.manifest))
        rows = [*managed, *inventory.instruction_files(scope), *inventory.not_ours(finder.all(), others.items, scope)]
    problems = [f"could not check {one.text}" for one in others.problems if one.section == findings.BROKEN]
    if workspace.lock_error:
        problems.append(workspace.lock_error)
    if only:
        rows = _narrowed(rows, only)
    return rows, finder.problems + problems


@verb(
    Operand("names", options.NAME, is_required=False, is_repeated=True),
    options.harness("Only what these harnesses load."),
    options.OF_KIND,
    options.as_json("An array of objects."),
    options.scope(options.ALL_PROJECTS),
)
def command(names: tuple[str, ...], harnesses: tuple[str, ...], kind: str | None, as_json: bool, where: Where) -> int:
    """Show everything that each harness would load in both scopes, managed by kendex or not.

    Examples:
      kendex list
      kendex list --harness claude --json
      kendex list pdf --all-projects
    """
    notes = reads.start()
    sources = Sources(online=False)
    rows = []
    problems = []
    broken: list[Scope] = []
    for scope in where.scopes("all"):
        with where.tolerating(scope, broken):
            found, unreadable = _rows(scope, harnesses, sources)
            rows += [(scope, row) for row in found if kind in (None, row.key.kind)]
            problems += unreadable
    if names:
        rows = [(scope, row) for scope, row in rows if row.key.name in names]
    for problem in dict.fromkeys(problems):
        terminal.warn(problem)
    if as_json:
        text = "[" + ",".join(f"\n  {json.dumps(_as_json(scope, row))}" for scope, row in rows) + "\n]\n"
    elif rows:
        text = list_table.drawn(rows, harnesses)
    else:
        terminal.message("nothing of that name is installed" if names else _NOTHING)
        return 1 if broken else 0
    if not problems and not where.all_projects:
        notes.save(sys.argv[1:], text, 0)
    sys.stdout.write(text)
    return 1 if broken else 0
