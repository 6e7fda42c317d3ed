"""`kendex refresh`."""

import sys

from kendex.actions.naming import Naming
from kendex.actions.refresh import Refreshed, refresh
from kendex.cli import completers, elsewhere, options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Option, Value, verb
from kendex.install.run import Run
from kendex.reports import updates
from kendex.state.scope import Scope


def _print(refreshed: Refreshed, scope: Scope, verbose: bool, run: Run) -> int:
    idle = "" if refreshed.unmerged else f"{elsewhere.subject(scope)} is up to date"
    code = summary.show(refreshed.outcome, run, idle, verbose)
    for problem in refreshed.unmerged:
        terminal.problem(problem)
    for key in refreshed.held:
        terminal.message(f"{key} is held; `kendex pin {key.kind} {key.name} --follow{scope.flag}` releases it")
    return 1 if refreshed.unmerged else code


def _print_problems(refreshed: Refreshed) -> int:
    problems = [*refreshed.outcome.problems, *refreshed.unmerged]
    for problem in problems:
        terminal.problem(problem)
    return 1 if problems else 0


def _file_name(text: str) -> str:
    if not text:  # An unset shell variable must not pass for no summary.
        raise ValueError("the file's name is empty")
    return text


def _report(done: list[Refreshed], as_json: bool, summary_file: str | None) -> None:
    reports = [updates.of(refreshed.outcome.proposal, refreshed.unmerged) for refreshed in done]
    if as_json:
        sys.stdout.write(updates.as_json(reports))
    if summary_file == "-":
        sys.stdout.write(updates.as_markdown(reports))
    elif summary_file:
        with open(summary_file, "w", encoding="utf-8") as file:
            file.write(updates.as_markdown(reports))


@verb(
    Option("--merge", "Merge upstream changes into forks, too."),
    Option("--rebuild-lock", "Replace a lock that is damaged or has conflict markers."),
    options.as_json("What changes in the lock, as JSON."),
    Option(
        "--summary",
        "Write the same as Markdown, for a pull request.",
        Value("FILE", convert=_file_name, complete=completers.files),
        name="summary_file",
    ),
    options.naming(),
    run_options.VERBOSE,
    options.scope(options.NESTED, options.ALL_PROJECTS),
    run_options.installing(Option("--dry-run", "Fetch, show the plan and write nothing."), run_options.ALLOW_SCRIPTS),
)
def command(
    naming: Naming,
    merge: bool,
    rebuild_lock: bool,
    as_json: bool,
    summary_file: str | None,
    verbose: bool,
    where: Where,
    run: Run,
) -> int:
    """Fetch sources and update installed items, or only the NAMEd ones, in both scopes.

    Examples:
      kendex refresh
      kendex refresh pdf -g
      kendex refresh --merge review
    """
    code = 0
    done = []
    broken: list[Scope] = []
    for scope in where.scopes("all"):
        with where.tolerating(scope, broken):
            refreshed = refresh(scope, naming, merge, rebuild_lock, run)
            if refreshed:
                done.append(refreshed)
                code |= _print_problems(refreshed) if as_json else _print(refreshed, scope, verbose, run)
    if as_json or summary_file:
        _report(done, as_json, summary_file)
    if broken:
        return 1
    naming.require_all()
    if not naming.seen and not as_json:
        terminal.result("nothing is installed")
    return code
