"""`kendex doctor`."""

import json
from collections import defaultdict
from collections.abc import Iterator

from kendex.cli import elsewhere, options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import counted
from kendex.cli.verb import Option, verb
from kendex.harnesses.registry import HARNESSES
from kendex.managers.registry import with_takeovers
from kendex.reports import context_cost
from kendex.reports.context_cost import Cost
from kendex.reports.doctor.examine import Report, examine
from kendex.state.scope import Scope
from kendex.state.workspace import load_despite_lock, reading

_COLOURS = {"enforced": "green", "unsupported": "yellow", "untried": "yellow", "inert": "red", "failing": "red"}


def _findings(report: Report) -> dict[tuple[str, str], list[str]]:
    """Each problem and its fix once, with the harnesses that have it."""
    merged: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for harness, finding in report.findings:
        merged[finding.problem, finding.fix][harness] = None
    return {said: list(filter(None, harnesses)) for said, harnesses in merged.items()}


def _unsupported(reasons: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Harnesses, and why. Reasons that differ only in ending with the harness's title are said once."""
    alike: dict[str, list[str]] = defaultdict(list)
    for harness, reason in reasons.items():
        alike[reason.removesuffix(HARNESSES[harness].title)].append(harness)
    for stem, names in alike.items():
        titles = [reasons[name].removeprefix(stem) for name in names]
        yield ", ".join(names), stem + ", ".join(filter(None, titles))


def _print(scope: Scope, report: Report) -> None:
    if isinstance(scope, elsewhere.OneOfMany):
        terminal.result(f"From the project around this one, {elsewhere.title(scope)}:")
    columns = [name for name in HARNESSES if any(name in row for row in report.states.values())]
    if columns:
        rows = [[hook, *(row.get(name, "-") for name in columns)] for hook, row in sorted(report.states.items())]
        terminal.table([f"{scope.name} hook", *columns], rows, _COLOURS)
        terminal.result("")
    for hook, reasons in report.reasons.items():
        for harnesses, reason in _unsupported(reasons):
            terminal.result(f"hook '{hook}' is unsupported in {harnesses}: {reason}")
    for note in report.notes:
        terminal.result(f"note: {note}")
    for (problem, fix), names in _findings(report).items():
        terminal.result(f"{', '.join(names) or scope.name}: {problem}", "red")
        terminal.result(f"  fix: {fix}")
    if report.findings:
        terminal.result("")


def _as_json(scope: Scope, report: Report) -> dict[str, object]:
    merged = _findings(report)
    findings = [{"harnesses": names, "problem": problem, "fix": fix} for (problem, fix), names in merged.items()]
    about = {"hooks": report.states, "unsupported": report.reasons, "findings": findings}
    where = {"scope": scope.name}
    if isinstance(scope, elsewhere.OneOfMany):
        where["outer_project"] = scope.base
    return {**where, **about, "notes": report.notes}


def _print_costs(costs: list[Cost]) -> None:
    rows = []
    for cost in costs:
        largest = max(cost.instructions, key=cost.instructions.__getitem__, default="-")
        instructions = f"{sum(cost.instructions.values()):,} in {counted(len(cost.instructions), 'file')}"
        rows.append([cost.harness, instructions, f"{cost.skill_tokens:,} for {counted(cost.skills, 'skill')}", largest])
    terminal.result("Tokens in every request, roughly:")
    terminal.table(["harness", "instructions", "skill list", "largest file"], rows)
    for cost in costs:
        for cut in cost.cuts:
            terminal.result(f"{cost.harness}: {cut}", "yellow")


def _print_all(reports: list[tuple[Scope, Report]], costs: list[Cost], is_sound: bool) -> None:
    for scope, report in reports:
        _print(scope, report)
    if not reports:
        terminal.result("no hooks are installed; `kendex browse builtin` lists some")
    if costs:
        _print_costs(costs)
    if reports and is_sound and not any(cost.cuts for cost in costs):
        terminal.message("no problems found", "green")


@verb(
    options.as_json("The tables and findings, as JSON."),
    Option("-y --yes", "Also run a project's code that you have not approved."),
    options.scope(),
)
def command(as_json: bool, yes: bool, where: Where) -> int:
    """Send a sample event through each registered command, and name what would keep a hook from running.

    It also says what instructions and the skill list cost in context, and what a harness cuts off. It changes no
    setting and grants no trust. Exits 1 if anything is wrong with a hook or an installation.

    Examples:
      kendex doctor
      kendex doctor -g --json
    """
    examined = []
    costs: list[Cost] = []
    chosen = where.scopes("all")
    for scope in (*chosen, *elsewhere.projects_around(chosen[0])):
        with reading(scope):
            workspace = with_takeovers(load_despite_lock(scope))
        examined.append((scope, examine(workspace, yes)))
        if scope is chosen[0]:  # A session in a project has the global scope's context too.
            costs = context_cost.costs(scope, workspace.manifest.harnesses or ())
    reports = [(scope, report) for scope, report in examined if report.states or report.findings]
    is_sound = not any(report.findings for _, report in reports)
    if as_json:
        if costs and not reports:  # The costs are part of the first object, so there must be one.
            reports = examined[:1]
        objects = [_as_json(scope, report) for scope, report in reports]
        if costs:
            objects[0]["context"] = [cost._asdict() for cost in costs]
        print(json.dumps(objects, indent=2))
    else:
        _print_all(reports, costs, is_sound)
    return 0 if is_sound else 1
