"""`kendex policy`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kendex.actions.policy_defaults import carriers, open_session, set_defaults
from kendex.cli import options, policy_trial, run_options, terminal
from kendex.cli.terminal import TerminalUser
from kendex.cli.verb import Family, Operand, Option, Value, verb
from kendex.errors import KendexError
from kendex.formats.values import without_empty
from kendex.install.run import Run
from kendex.reports import policy_offers
from kendex.runtime.policies import explain, support, trust
from kendex.runtime.policies.entries import FAILURES, Entry
from kendex.runtime.policies.policy_set import Enabled, PolicySet
from kendex.sources.catalog import policies as catalog_policies
from kendex.sources.store import Sources

_HELP = """Manage and test hookit policies: those in .pi/hookit.json, and those that `add --policy` installed.

Examples:
  kendex add --pi-extension hookit --policy no-env-access
  kendex policy enable no-env-access
  kendex policy test tool_call toolName=write path=.env
"""
_GLOBAL = Option("-g --global", "Leave the project's policies out.", name="is_global")
_JSON = options.as_json("Print JSON.")
_NAMES = Operand("names", options.NAME, is_repeated=True)


def _state(entry: Entry, enabled: Enabled) -> str:
    state = "disabled"
    if entry.key in enabled.direct:
        state = "enabled"
    elif enabled.via.get(entry.ref):
        state = f"enabled via {', '.join(enabled.via[entry.ref])}"
    return f"broken, {state}" if entry.error else state


class _Row(NamedTuple):
    """Its fields are those of `list --json`."""

    ref: str
    scope: str
    file: str
    event: str
    description: str
    default: bool | None
    enabled: bool
    state: str
    unsupported: dict[str, list[str]]  # what each harness lacks for it


def _row(entry: Entry, enabled: Enabled, harnesses: Iterable[str]) -> _Row:
    return _Row(
        ref=entry.ref,
        scope=entry.scope,
        file=entry.path,
        event="preset" if entry.is_preset else entry.event,
        description=str(entry.fields.get("description", "")),
        default=entry.default,
        enabled=entry.key in enabled.direct or entry.ref in enabled.via,
        state=_state(entry, enabled),
        unsupported=without_empty({name: support.unsupported(name, entry) for name in harnesses}),
    )


def _print_rows(rows: list[_Row]) -> None:
    cells = [[row.ref, row.scope, row.event, row.state, row.description] for row in rows]
    terminal.table(["ref", "scope", "event", "state", "description"], cells, {"enabled": "green"})
    for row in rows:
        for name, parts in row.unsupported.items():
            terminal.result(f"{row.ref}: unsupported in {name}: {', '.join(parts)}")


def _warn_of_problems(policies: PolicySet) -> int:
    for problem in policies.problems:
        terminal.warn(str(problem))
    return int(bool(policies.problems))


@verb(_GLOBAL, _JSON)
def list_(is_global: bool, as_json: bool) -> int:
    """Show each policy, whether it is on by default, and what a harness lacks for it.

    Example:
      kendex policy list --json
    """
    session = open_session(is_global)
    harnesses = carriers().harnesses
    rows = [_row(entry, session.enabled, harnesses) for entry in session.policies.entries.values()]
    if as_json:
        print(json.dumps([row._asdict() for row in rows], indent=2))
    elif rows:
        _print_rows(rows)
    elif not session.policies.problems:
        terminal.result("there are no policies; `kendex browse builtin` shows some to add")
    return _warn_of_problems(session.policies)


def _set_defaults(names: tuple[str, ...], on: bool, is_global: bool, run: Run) -> tuple[list[Entry], Enabled]:
    chosen, session = set_defaults(options.split(names), on, is_global, run)
    for entry in chosen:
        terminal.result(f"{'enabled' if on else 'disabled'} {entry.ref} by default in the {entry.scope} scope")
    return chosen, session.enabled


@verb(_NAMES, _GLOBAL, run_options.run())
def enable(names: tuple[str, ...], is_global: bool, run: Run) -> None:
    """Switch policies on by default. A Pi session that has saved its own choice keeps that.

    Example:
      kendex policy enable no-env-access local/tests-pass
    """
    _set_defaults(names, True, is_global, run)
    if not any(carriers()):
        terminal.message("Policies are enforced by `kendex add --pi-extension hookit` or `kendex add --hook hookit`.")


@verb(_NAMES, _GLOBAL, run_options.run())
def disable(names: tuple[str, ...], is_global: bool, run: Run) -> None:
    """Switch policies off by default.

    Example:
      kendex policy disable npm-test
    """
    chosen, enabled = _set_defaults(names, False, is_global, run)
    for entry in chosen:
        if enabled.via.get(entry.ref):
            terminal.warn(f"{entry.ref} still runs as a member of {', '.join(enabled.via[entry.ref])}")
        elif entry.key in enabled.direct:
            terminal.warn(f"the global {entry.ref} still runs; `kendex policy disable -g` switches that off")


def _refuse_a_catalogs_file(path: str) -> None:
    """It has no sections, so its policies would be reported as misnamed ones."""
    if catalog_policies.stated_in(Path(path).read_bytes()) and "hooks" in Path(path).resolve().parent.parts:
        raise KendexError(f"{path} is a catalog's file of policies. Check it with `kendex check --catalog .` there.")


@verb(Operand("files", options.FILE, is_required=False, is_repeated=True), _GLOBAL)
def validate(files: tuple[str, ...], is_global: bool) -> int:
    """Check both scopes' policies, or only the FILEs. Exits with 1 if any has a problem.

    Example:
      kendex policy validate .pi/hookit.json
    """
    for path in files:
        _refuse_a_catalogs_file(path)
    given = [PolicySet.of_file(trust.agent_folder(), path, is_global) for path in files]
    code = 0
    for policies in given or [open_session(is_global).policies]:
        for problem in policies.problems:
            terminal.result(f"{problem.path}:{problem.line}: {problem.reason}", "red")
            code = 1
        for entry in policies.entries.values():
            for doubt in explain.doubts(policies, entry):
                terminal.warn(f"{entry.ref}: {doubt}")
        if not policies.problems:
            terminal.result(f"valid: {len(policies.entries)} {'policy' if len(policies.entries) == 1 else 'policies'}")
    return code


@verb(
    Operand("event", Value("EVENT", FAILURES)),
    Operand("words", Value("FIELD"), is_required=False, is_repeated=True),
    Option("--run", "Also run the enabled matches' commands, and exit with 1 if one fails."),
    _GLOBAL,
    _JSON,
)
def test(event: str, words: tuple[str, ...], run: bool, is_global: bool, as_json: bool) -> int:
    """Show which policies match an event, and why. Without --run, no command runs; no action is ever delivered.

    A FIELD is NAME=TEXT, NAME:=JSON, a JSON object, or - for one on stdin.

    Examples:
      kendex policy test tool_call toolName=write path=.env
      kendex policy test turn_end turnIndex:=3
      kendex policy test agent_end --run
    """
    session = open_session(is_global)
    failed = policy_trial.show(session, event, words, run, as_json)
    return _warn_of_problems(session.policies) or int(failed)


@verb(Operand("address", Value("SOURCE")))
def offers(address: str) -> None:
    """For the /hooks panel: the policies of a SOURCE, or of the source behind a section, as they would be installed."""
    print(json.dumps(policy_offers.describe(address, Sources(progress=TerminalUser().fetching))))


command = Family(
    _HELP,
    {"list": list_, "enable": enable, "disable": disable, "validate": validate, "test": test, "offers": offers},
    hidden=["offers"],
)
