"""`kendex check`."""

import sys
from collections.abc import Sequence

from kendex.cli import options, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Option, verb
from kendex.replay import reads
from kendex.reports import catalog_check, check_text, other_drift, upstream
from kendex.reports.check import check
from kendex.reports.findings import Finding
from kendex.sources.store import Sources


def _check_catalog(folder: str, strict: bool) -> int:
    item_count, errors, warnings = catalog_check.check_catalog(folder)
    for error in errors:
        terminal.result(f"error: {error}", "red")
    for warning in warnings:
        terminal.result(f"warning: {warning}", "yellow")
    terminal.message(f"items: {item_count}, errors: {len(errors)}, warnings: {len(warnings)}")
    return 1 if errors or (strict and warnings) else 0


def _print(findings: Sequence[Finding], fetched: float | None, inert: Sequence[str], all_clear: str) -> None:
    for line in check_text.text(findings, bounded=False).splitlines():
        terminal.result(line, None if line.startswith(" ") else "yellow")
    known = f"the least recent fetch was {check_text.age(fetched)}" if fetched else ""
    if not findings:
        terminal.message(f"{all_clear}; {known}" if known else all_clear, "green")
    elif known:
        terminal.message(known)
    for line in inert:
        terminal.message(line, "yellow")


@verb(
    Option("-q --quiet", "A bounded report for an agent; nothing when clean."),
    options.as_json("Every finding, as JSON."),
    Option("--no-available", "Leave out items that are available but not installed."),
    Option("--catalog", "Validate this catalog instead.", options.FOLDER),
    Option("--strict", "With --catalog, fail on warnings too."),
    options.scope(),
)
def command(
    quiet: bool,
    as_json: bool,
    no_available: bool,
    catalog: str | None,
    strict: bool,
    where: Where,
) -> int:
    """Report drift in both scopes, from what is known here. Never waits on the network.

    Exits 0 when clean, 1 with findings, 2 if it could not check.

    Examples:
      kendex check --quiet
      kendex check --json --scope project
    """
    if catalog:
        return _check_catalog(catalog, strict)
    notes = reads.start()
    sources = Sources(online=False)
    chosen = where.scopes("all")
    for_agent = quiet and not as_json
    if not for_agent:
        reads.expires(0)  # Only the quiet report is saved whole.
    findings, due, fetched, inert, workspaces = check(chosen, sources, not no_available, for_agent)
    others = other_drift.check(chosen, workspaces, sources, for_agent)
    findings += others.findings
    upstream.start_refresh(sources, due + others.due)
    code = check_text.exit_code(findings)
    if as_json:
        sys.stdout.write(check_text.as_json(findings, min(fetched, default=None)))
    elif quiet:
        text = check_text.text(findings, bounded=True)
        notes.save(sys.argv[1:], text, code)
        sys.stdout.buffer.write(text.encode())
    else:
        _print(findings, min(fetched, default=None), inert, other_drift.closing_line(others))
        if others.not_compared:
            terminal.message(other_drift.not_compared_note(others.not_compared))
    return code
