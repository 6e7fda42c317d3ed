"""`kendex show`."""

import textwrap
from collections.abc import Iterator

from kendex.cli import options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser, counted
from kendex.cli.verb import Operand, Option, UsageError, Value, verb
from kendex.errors import KendexError, nearest
from kendex.install.audit.texts import is_text
from kendex.kinds.registry import kind_named, kind_of
from kendex.reports.show import Shown, newer_commit, show
from kendex.sources import tags

_MAX_ROWS = 12
_MAX_RELEASES = 5
_INDENT = 12
_WIDTH = 100


def _versions(shown: Shown) -> Iterator[str]:
    if shown.foreign:
        scope, row = shown.foreign
        whose = f"installed by {row.manager}" if row.manager else "made by hand"
        state = row.state if row.manager else ""
        yield ", ".join(filter(None, (f"{whose} in the {scope.name} scope", row.version, state)))
        return
    yield f"shown: {tags.shown(shown.source, shown.commit) or shown.content[:7]}"
    for one in shown.installed:
        version = tags.locked(one.source, one.record) or one.record.hash[:7]
        likeness = "this content" if one.record.hash == shown.content else "other content"
        yield f"installed in the {one.scope.name} scope: {version}, {likeness}"
        newer = newer_commit(one)
        if newer and newer != shown.commit:
            yield f"last fetched: {tags.shown(one.source, newer)}, which changes it"
    if not shown.installed:
        yield "not installed"
    if shown.releases:
        more = f" and {len(shown.releases) - _MAX_RELEASES} more" if shown.releases[_MAX_RELEASES:] else ""
        yield f"its source's releases: {', '.join(shown.releases[:_MAX_RELEASES])}{more}"


def _context(shown: Shown) -> list[str]:
    if not shown.listed_tokens:
        return []
    if not shown.used_tokens:
        return [f"about {shown.listed_tokens:,} tokens in every request"]
    return [f"about {shown.listed_tokens:,} tokens to list it, and {shown.used_tokens:,} more when it is used"]


def _places(shown: Shown) -> list[str]:
    alike: dict[str, list[str]] = {}
    for harness, place in shown.places.items():
        alike.setdefault(place, []).append(harness)
    return [f"{', '.join(harnesses)}: {place}" for place, harnesses in alike.items()]


def _print_facts(shown: Shown, is_whole: bool) -> None:
    origin = shown.source.address
    if not origin and not shown.foreign:
        origin = shown.source.name
    terminal.result(f"{shown.key} from {origin}" if origin else str(shown.key), "green")
    is_group = kind_named(kind_of(shown.key).offered_as or shown.key.kind).is_group
    facts = {
        "about": textwrap.wrap(shown.description, _WIDTH - _INDENT),
        "versions": list(_versions(shown)),
        "holds" if is_group else "needs": [str(key) for key in shown.needs],
        "may": shown.abilities,
        "audit": [f"{'stop' if hit.stops else 'note'}: {hit.sentence}" for hit in shown.hits],
        "context": _context(shown),
        "lies in" if shown.foreign else "goes to": _places(shown),
        "notes": shown.notes,
        "files": [f"{name} ({counted(len(blob.data), 'byte')})" for name, blob in shown.files.items()],
    }
    for label, rows in facts.items():
        kept = rows
        if len(rows) > _MAX_ROWS and not is_whole:
            kept = [*rows[:_MAX_ROWS], f"and {len(rows) - _MAX_ROWS} more; -v lists them"]
        if kept:
            lines = "\n".join(kept).replace("\n", "\n" + " " * _INDENT)
            terminal.result(f"  {label}".ljust(_INDENT) + lines)


def _file_text(shown: Shown, name: str) -> str:
    if name not in shown.files:
        raise KendexError(f"{shown.key} has no file '{name}'.{nearest(name, shown.files)}")
    data = shown.files[name].data
    if not is_text(data):
        raise KendexError(f"{name} is not text")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@verb(
    Operand("words", options.ITEM._replace(metavar="[SOURCE] NAME"), is_repeated=True),
    Option("--kind", "Where items of several kinds have this name.", options.KIND),
    Option("--file", "Print only this file of the item.", Value("PATH")),
    Option("-v --verbose", "Cut no list short."),
    options.scope(),
)
def command(words: tuple[str, ...], kind: str | None, file: str | None, verbose: bool, where: Where) -> None:
    """Show one item: what it may do, what it costs in context, where it goes, its files and its text.

    With SOURCE, it is shown as it is offered now. Without, an installed item is shown as it is locked, or as it
    lies on the disk if it is not kendex's. Nothing is declared, approved or installed.

    Examples:
      kendex show anthropics/skills pdf
      kendex show pdf --file scripts/fill.py
    """
    *before, name = words
    if before and before[-1] in options.KIND.choices:
        kind = before.pop()
    if len(before) > 1:
        raise UsageError("show takes one NAME, after its SOURCE if there is one")
    shown = show(before[0] if before else None, name, kind, where.scopes("all"), TerminalUser())
    if file:
        terminal.result(_file_text(shown, file).removesuffix("\n"))
        return
    _print_facts(shown, verbose)
    if shown.text:
        terminal.result(f"\n{shown.text.rstrip()}")
