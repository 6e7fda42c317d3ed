"""`kendex diff`."""

from collections.abc import Iterator

from kendex.actions.naming import Naming
from kendex.cli import options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser, counted
from kendex.cli.verb import Option, verb
from kendex.managers.registry import settled_workspace
from kendex.reports.diff import Review, Section, fetch_for_review, review
from kendex.sources.store import Sources
from kendex.state.scope import Scope
from kendex.state.workspace import reading

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MAX_GAINS = 8


def _figures(section: Section) -> Iterator[str]:
    if section.versions:
        yield section.versions
    if section.diff and section.diff.files:
        yield f"{counted(section.diff.files, 'file')}, +{section.diff.added} -{section.diff.removed}"


def _print_summary(section: Section, scope: Scope) -> None:
    figures = ", ".join(_figures(section))
    terminal.result(scope.labelled(section.title) + (f": {figures}" if figures else ""))
    for ability in section.gained[:_MAX_GAINS]:
        terminal.result(f"  newly may {' '.join(ability.split())}", "yellow")
    if len(section.gained) > _MAX_GAINS:
        terminal.result(f"  and {len(section.gained) - _MAX_GAINS} more")


def _print(reviews: dict[Scope, Review], only_summary: bool) -> None:
    sections = [(section, scope) for scope, found in reviews.items() for section in found.sections]
    for section, scope in sections:
        _print_summary(section, scope)
    for section, scope in sections:
        if section.lines and not only_summary:
            terminal.result(f"\n{scope.labelled(section.title)}", "yellow")
            for line in section.lines:
                terminal.result(line, _COLOURS.get(line[:1]))
    for found in reviews.values():
        for problem in found.problems:
            terminal.problem(problem)


@verb(
    options.naming(),
    Option("--offline", "Do not try to fetch; compare with what was last fetched."),
    Option("--locked", "Show what `apply` would change instead."),
    Option("--stat", "Only the summary of each item."),
    options.scope(options.NESTED),
)
def command(naming: Naming, offline: bool, locked: bool, stat: bool, where: Where) -> int:
    """Show what `refresh` would change, code that runs first, and then what was edited by hand.

    It opens with a summary of each item, which says what the item newly may do. A source that cannot be
    reached is read from the cache.

    Examples:
      kendex diff --stat
      kendex diff pdf --offline
    """
    reviews = {}
    for scope in where.scopes("all"):
        with reading(scope):
            workspace = settled_workspace(scope)
        focus = naming.focus({*workspace.manifest.items, *workspace.lock})
        if workspace.is_empty or focus == set():
            continue
        sources = Sources(not offline, TerminalUser().fetching)
        if not locked:
            for failure in fetch_for_review(workspace, sources):
                terminal.warn(f"{failure}. Showing what was last fetched.")
        reviews[scope] = review(workspace, sources, focus, update=not locked)
    _print(reviews, stat)
    naming.require_all()
    if not any(one.sections or one.problems for one in reviews.values()):
        terminal.message("no differences")
    return 1 if any(one.problems for one in reviews.values()) else 0
