"""`kendex source`."""

import time

from kendex.actions import declare_source, fetch_sources
from kendex.actions.prune import prune as prune_cache
from kendex.actions.session import Outcome
from kendex.cli import completers, options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser
from kendex.cli.verb import Family, Operand, Option, Value, verb
from kendex.errors import KendexError
from kendex.install.run import Run
from kendex.model import BUILTIN, Source, is_commit
from kendex.sources import tags
from kendex.sources.store import Sources
from kendex.state import approvals, manifest
from kendex.state.scope import Scope

_HELP = """Declare, list, fetch and prune sources.

Example:
  kendex source add team git@example.com:acme/catalog.git@stable
"""
_NAME = Operand("name", Value("NAME", complete=completers.declared_sources))


def _print(outcome: Outcome, name: str, done: str, run: Run) -> None:
    summary.show(outcome, run)
    terminal.result(f"source '{name}' is {done}")


@verb(
    Operand("name", options.NAME),
    Operand("address", Value("ADDRESS"), is_required=False),
    options.single_scope(),
    run_options.installing(),
)
def add(name: str, address: str | None, where: Where, run: Run) -> None:
    """Declare and approve a source without installing from it. NAME may be left out.

    Example:
      kendex source add team acme/catalog@v2
    """
    outcome, source = declare_source.add(where.one(), address or name, name if address else None, run)
    _print(outcome, source.name, "declared", run)


@verb(_NAME, options.single_scope(), run_options.installing())
def remove(name: str, where: Where, run: Run) -> None:
    """Drop a source that no item uses.

    Example:
      kendex source remove team
    """
    _print(declare_source.remove(where.one(), name, run), name, "removed", run)


@verb(_NAME, options.single_scope(), run_options.installing())
def enable(name: str, where: Where, run: Run) -> None:
    """Enable a source and its items.

    Example:
      kendex source enable team
    """
    _print(declare_source.switch(where.one(), name, True, run), name, "enabled", run)


@verb(_NAME, options.single_scope(), run_options.installing())
def disable(name: str, where: Where, run: Run) -> None:
    """Disable a source and its items.

    Example:
      kendex source disable team
    """
    _print(declare_source.switch(where.one(), name, False, run), name, "disabled", run)


def _last_fetch(source: Source, sources: Sources) -> str:
    if not source.remote:
        return "read directly"
    entry = sources.index.get(source)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.fetched))
    text = f"fetched {when} at {tags.shown(source, entry.commit)}" if entry.commit else "never fetched"
    return f"unreachable: {entry.cause}; {text}" if entry.failures else text


def _state(source: Source, scope: Scope, sources: Sources) -> str:
    parts = [_last_fetch(source, sources)]
    if not source.enabled:
        parts.append("disabled")
    if not approvals.approved(source, scope):
        parts.append("not approved")
    return ", ".join(parts)


@verb(options.scope())
def list_(where: Where) -> None:
    """Show declared sources, and when each was last fetched.

    Example:
      kendex source list
    """
    sources = Sources(online=False)
    rows = [[BUILTIN.name, "all", "ships with kendex", "", "read directly"]]
    for scope in where.scopes("all"):
        for source in manifest.load(scope).sources.values():
            address = source._replace(rev="").spelled
            rows.append([source.name, scope.name, address, source.rev, _state(source, scope, sources)])
    terminal.table(["name", "scope", "address", "rev", "state"], rows, {"unreachable": "red"})


@verb(
    Operand("names", Value("NAME", complete=completers.declared_sources), is_required=False, is_repeated=True),
    Option("--stale", "Only approved sources that are due, as `check` does in the background."),
    Option("--also", "", options.TEXT, is_repeated=True),
    options.scope(),
)
def refresh(names: tuple[str, ...], stale: bool, also: tuple[str, ...], where: Where) -> int:
    """Fetch sources so that `check` knows what they offer. Installs nothing; naming one approves it.

    Example:
      kendex source refresh
    """
    sources = Sources(progress=TerminalUser().fetching)
    if stale:
        fetch_sources.fetch_stale([*where.scopes("all"), *map(Scope, also)], names, sources)
        return 1 if sources.failures else 0
    code = 0
    for source in fetch_sources.fetch(where.scopes("all"), names, sources):
        try:
            commit = sources.latest(source).commit
        except KendexError as error:
            terminal.problem(str(error))
            code = 1
            continue
        subject = f"source '{source.name}' (a pin)" if is_commit(source.rev) else f"source '{source.name}'"
        terminal.result(f"{subject} is at {tags.shown(source, commit)}" if commit else f"{subject} is read directly")
    return code


@verb(Option("--trash", "Empty the trash too; nothing can be undone afterwards.", name="empty_trash"))
def prune(empty_trash: bool) -> None:
    """Free what no project on this machine, nor the global scope, needs from the cache.

    Example:
      kendex source prune
    """
    terminal.result(f"freed {prune_cache(empty_trash, TerminalUser()) / 2**20:.1f} MiB")


command = Family(
    _HELP,
    {
        "add": add,
        "list": list_,
        "refresh": refresh,
        "enable": enable,
        "disable": disable,
        "remove": remove,
        "prune": prune,
    },
)
