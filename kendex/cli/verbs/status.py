"""`kendex status`."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kendex.actions import fetch_others
from kendex.cli import options, terminal
from kendex.cli.verb import Operand, Option, verb
from kendex.errors import harmless
from kendex.replay import reads
from kendex.reports import findings, other_drift, overview
from kendex.reports.overview import Summary
from kendex.sources.store import Sources
from kendex.state import projects
from kendex.state.scope import Scope

MAX_NAMES = 5
MAX_QUIET_ROWS = 10  # Past this, the projects that have nothing to report are one line.


def _as_json(summary: Summary) -> dict[str, object]:
    return {
        "scope": "project" if summary.project else "global",
        "project": summary.project,
        "items": {"kendex": summary.ours, "otherManagers": summary.others, "unmanaged": summary.by_hand},
        "notCompared": summary.not_compared,
        "problems": [problem._asdict() | {"item": problem.item or None} for problem in summary.problems],
        "newer": [{"item": item, "tag": tag} for item, tag in summary.newer],
    }


def _counts(summary: Summary) -> str:
    counts = ((summary.ours, "by kendex"), (summary.others, "by other managers"), (summary.by_hand, "by hand"))
    return ", ".join(f"{count} {words}" for count, words in counts if count) or "no items"


def _lines_of(summary: Summary) -> Iterator[str]:
    title = Scope().show(summary.project) if summary.project else "global"
    if summary.problems and summary.problems[0].state == overview.VANISHED:
        yield f"{title}: vanished; `kendex status --forget` drops it"
        return
    has_only_problems = summary == Summary(summary.project, problems=summary.problems)
    if has_only_problems and len(summary.problems) == 1:
        yield f"{title}: {summary.problems[0].state}: {summary.problems[0].text}"
        return
    yield f"{title}: {_counts(summary)}"
    by_state = defaultdict(list)
    for problem in summary.problems:
        by_state[problem.state].append(problem.item.partition("/")[2] or problem.text)
    for item, tag in summary.newer:
        by_state["newer, beyond a pin or range"].append(f"{item.partition('/')[2]} {tag}")
    for state, names in by_state.items():
        more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
        yield f"  {state}: {', '.join(names[:MAX_NAMES])}{more}"


def _lines(summaries: Sequence[Summary]) -> Iterator[str]:
    quiet = [summary for summary in summaries if not summary.problems and not summary.newer]
    is_long = len(quiet) > MAX_QUIET_ROWS
    for summary in summaries:
        if summary.problems or summary.newer or not is_long:
            yield from _lines_of(summary)
    if is_long:
        yield f"{len(quiet)} scopes have nothing to report"
    if not summaries:
        yield "no project was found there"
    not_compared = sum(summary.not_compared for summary in summaries)
    if not_compared:
        yield other_drift.not_compared_note(not_compared)
    problems = [problem for summary in summaries for problem in summary.problems]
    if any(problem.remedies and problem.state != overview.VANISHED for problem in problems):
        yield "In each project, `kendex check` gives the remedies."


def _fetch(roots: Sequence[str | None]) -> bool:
    """Gives whether every upstream answered."""
    sources = Sources(progress=terminal.TerminalUser().fetching)
    fetch_others.fetch_everything([Scope(root) for root in roots if root is None or os.path.isdir(root)], sources)
    for error in sources.failures.values():
        terminal.problem(str(error))
    return not sources.failures


def _exit_code(summaries: Sequence[Summary]) -> int:
    states = {problem.state for summary in summaries for problem in summary.problems}
    if findings.BROKEN in states:
        return 2
    return 1 if states else 0


@verb(
    Operand("folders", options.FOLDER, is_required=False, is_repeated=True),
    Option("--fetch", "First contact every source, also those of other managers' items."),
    Option("--forget", "First drop the known projects whose folders are gone."),
    options.as_json("An array with an object for each scope."),
)
def command(folders: tuple[str, ...], fetch: bool, forget: bool, as_json: bool) -> int:
    """Sum up the global scope and every known project, or the projects beneath some folders. Installs nothing.

    Exits 0 when there is nothing to report, 1 with findings, 2 if something could not be checked.

    Examples:
      kendex status
      kendex status ~/code --fetch
    """
    if forget:
        for root in projects.roots():
            if not os.path.exists(root):
                projects.forget(root)
    has_fetched_all = _fetch(overview.roots(folders)) if fetch else True
    notes = reads.start()
    for folder in folders:
        reads.stat(os.path.abspath(folder))  # It may be a link.
    summaries = overview.summaries(overview.roots(folders))
    if as_json:
        text = json.dumps(list(map(_as_json, summaries)), indent=2) + "\n"
    else:
        text = harmless("".join(f"{line}\n" for line in _lines(summaries)))
    code = _exit_code(summaries)
    if not fetch and not forget:
        notes.save(sys.argv[1:], text, code)
    sys.stdout.write(text)
    return code if has_fetched_all else max(code, 1)
