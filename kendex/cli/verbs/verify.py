"""`kendex verify`."""

import sys
from collections import defaultdict
from collections.abc import Sequence

from kendex.actions.naming import Naming
from kendex.cli import elsewhere, options, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Option, UsageError, Value, verb
from kendex.errors import KendexError, explain
from kendex.model import Key
from kendex.reports import verify_formats
from kendex.reports.verify import Checks, Fault, Verified, verify
from kendex.reports.verify_projects import nested_in
from kendex.sources import imposed
from kendex.sources.store import Sources
from kendex.state.constraints import Constraints
from kendex.state.scope import Scope

_MAX_FAULTS = 5
_FORMS = ("text", "json", "sarif", "github")


def _print_item(key: Key, faults: list[str], scope: Scope) -> None:
    name = scope.labelled(f"{key.kind} {key.name}")
    if not faults:
        terminal.result(f"✓ {name}")
        return
    shown = faults[:_MAX_FAULTS]
    if len(faults) > _MAX_FAULTS:
        shown.append(f"and {len(faults) - _MAX_FAULTS} more")
    terminal.result(f"✗ {name}: {'; '.join(shown)}", "red")


def _print_scope(verified: Verified, quiet: bool) -> None:
    texts = defaultdict(list)
    for fault in verified.faults:
        texts[fault.item].append(fault.text.removeprefix(f"{fault.item} "))
    for key in verified.items:
        if texts[key] or not quiet:
            _print_item(key, texts[key], verified.scope)
    for text in texts[None]:
        terminal.result(f"✗ {verified.scope.labelled(text)}", "red")


def _has_remedy(fault: Fault) -> bool:
    return fault.item is not None and fault.rule in ("files", "lock")


def _print_total(results: Sequence[Verified], quiet: bool) -> None:
    others = sum(not fault.item for verified in results for fault in verified.faults)
    total = others + sum(len(verified.items) for verified in results)
    failed = others + sum(len({fault.item for fault in verified.faults if fault.item}) for verified in results)
    drifted = [one.scope for one in results if any(map(_has_remedy, one.faults))]
    if failed:
        advice = ""
        if drifted:
            flag = "" if drifted[0].is_global else drifted[0].flag
            advice = f" `kendex check{flag}` names the remedies."
        terminal.message(f"kendex: {failed} of {total} failed.{advice}", "red")
    elif not total and not quiet:
        terminal.message("nothing is installed")


def _only_named(verified: Verified, naming: Naming) -> Verified:
    keys = naming.focus(verified.items)
    if keys is None:
        return verified
    faults = [fault for fault in verified.faults if fault.item in keys or fault.rule == "unreadable"]
    return verified._replace(items=sorted(keys), faults=faults)


def _imposed(named: Sequence[str], chosen: Sequence[Scope], form: str) -> list[Constraints]:
    if named and all(scope.is_global for scope in chosen):
        raise UsageError("--require is for projects, and there is none here")
    try:
        return [imposed.read(one) for one in named]
    except (KendexError, OSError) as error:
        if form != "text":  # A program that reads the report must find the failure there.
            fault = Fault("unreadable", None, explain(error), chosen[0].lock)
            sys.stdout.write(verify_formats.FORMATS[form]([Verified(chosen[0], [], [fault])]))
        raise


def _with_nested(scope: Scope, checks: Checks, nested: Sequence[Scope]) -> list[Verified]:
    results = [verify(scope, checks)]
    for inner in nested:
        around = [one for one in results if inner.base.startswith(one.scope.base + "/")]
        results.append(verify(elsewhere.Nested(inner.base, scope), checks.within(around[-1])))
    return results


@verb(
    options.naming(),
    Option("--sources", "Also hold the lock against its sources. This uses the network."),
    Option("--require", "Apply these requirements too.", Value("FILE|ADDRESS"), name="required", is_repeated=True),
    Option("--no-nested", "Leave out the projects within this one."),
    Option("--format", f"One of {', '.join(_FORMS)}.", Value("FORMAT", _FORMS), name="form", default="text"),
    options.as_json("The same as --format json."),
    Option("-q --quiet", "Print only what fails."),
    options.scope(options.ALL_PROJECTS),
)
def command(
    naming: Naming,
    sources: bool,
    required: tuple[str, ...],
    no_nested: bool,
    form: str,
    as_json: bool,
    quiet: bool,
    where: Where,
) -> int:
    """Hash every installed file against the lock, and apply [require].

    Without --sources or an address to --require, it needs neither the network nor the cache.

    Examples:
      kendex verify --scope project
      kendex verify --scope project --sources --require acme/agents --format github
    """
    if as_json:
        form = "json"
    chosen = where.scopes("all")
    requirements = _imposed(required, chosen, form)
    online = Sources(progress=terminal.TerminalUser().fetching) if sources else None
    results = []
    broken: list[Scope] = []
    for scope in chosen:
        checks = Checks(sources=online, is_tolerant=form != "text")
        nested = [] if scope.is_global or no_nested or where.all_projects else nested_in(scope)
        if not scope.is_global:
            is_asked_for = bool(where.which) and len(chosen) == 1 and not where.all_projects
            checks = checks._replace(imposed=requirements, needs_manifest=is_asked_for and not nested)
            checks = checks._replace(with_subfolders=not no_nested)
        with where.tolerating(scope, broken):
            results += _with_nested(scope, checks, nested)
    results = [_only_named(verified, naming) for verified in results]
    if form == "text":
        for verified in results:
            _print_scope(verified, quiet)
    naming.require_all()
    if form != "text":
        sys.stdout.write(verify_formats.FORMATS[form](results))
    _print_total(results, quiet or bool(broken))
    return 1 if broken or any(verified.faults for verified in results) else 0
