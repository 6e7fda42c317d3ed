"""`kendex browse`."""

import shlex
from collections import Counter

from kendex.cli import offer_tables, options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser
from kendex.cli.verb import Operand, Option, verb
from kendex.model import BUILTIN
from kendex.reports.offers import browse, named_source
from kendex.sources import well_known


@verb(
    Operand("address", options.SOURCE, is_required=False),
    Option("--kind", "Only items of this kind.", options.KIND, name="kinds", is_repeated=True),
    options.as_json("An array of objects with kind, name and description."),
    options.scope(),
)
def command(address: str | None, kinds: tuple[str, ...], as_json: bool, where: Where) -> None:
    """Fetch SOURCE and show what it offers. Nothing is declared, approved or installed.

    SOURCE is anything that `add` takes; without it, the built-in source is shown.

    Examples:
      kendex browse anthropics/skills
      kendex browse superpowers --kind skill --json
    """
    if address is None:
        address = BUILTIN.name
    source = named_source(address, where.scopes("all"))
    rows, warnings = browse(source, TerminalUser())
    rows = [row for row in rows if not kinds or row.kind in kinds]
    for warning in warnings:
        terminal.warn(warning)
    if as_json:
        offer_tables.print_json([row._asdict() for row in rows])
    elif not rows:
        terminal.message(f"{address} offers no {' or '.join(kinds) or 'item that kendex knows'}")
    else:
        cells = [[row.kind, row.name, offer_tables.summary(row)] for row in rows]
        offer_tables.print_table(["kind", "name", "description"], cells)
        counts = ", ".join(f"{kind}: {count}" for kind, count in Counter(row.kind for row in rows).items())
        terminal.message(f"{counts}. Install with `kendex add {shlex.quote(address)} --KIND NAME`.")
        if source == BUILTIN:
            terminal.message(f"Well-known sources to browse: {', '.join(well_known.sources())}.")
