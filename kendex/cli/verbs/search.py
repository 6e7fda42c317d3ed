"""`kendex search`."""

from kendex.cli import offer_tables, options, terminal
from kendex.cli.options import Where
from kendex.cli.terminal import TerminalUser
from kendex.cli.verb import Operand, Option, Value, verb
from kendex.reports import offers


@verb(
    Operand("words", Value("WORDS"), is_repeated=True),
    Option("--fetch", "First fetch every source, the well-known ones too."),
    Option("--kind", "Only items of this kind.", options.KIND, name="kinds", is_repeated=True),
    options.as_json("An array of objects with source, kind, name and description."),
    options.scope(),
)
def command(words: tuple[str, ...], fetch: bool, kinds: tuple[str, ...], as_json: bool, where: Where) -> int:
    """Find the items whose name or description holds all WORDS, in declared and well-known sources.

    A source that you have not approved is contacted only with --fetch, and searching approves nothing.

    Examples:
      kendex search --fetch pdf
      kendex search code review --kind agent
    """
    rows, unfetched, failures = offers.read_all(where.scopes("all"), fetch, TerminalUser())
    for source, error in failures.items():
        terminal.warn(f"source '{source.name}': {error}")
    wanted = " ".join(words).split()
    found = [(source, row) for source, row in offers.ranked(rows, wanted) if not kinds or row.kind in kinds]
    if as_json:
        offer_tables.print_json([{"source": one.name, "address": one.address, **row._asdict()} for one, row in found])
    elif found:
        cells = [[source.name, row.kind, row.name, offer_tables.summary(row)] for source, row in found]
        offer_tables.print_table(["source", "kind", "name", "description"], cells)
        terminal.message("Install with `kendex add SOURCE --KIND NAME`.")
    else:
        terminal.message(f"nothing matches '{' '.join(wanted)}'")
    if unfetched:
        terminal.message(f"Not searched, since never fetched: {', '.join(s.name for s in unfetched)}. Add --fetch.")
    return 1 if failures and fetch else 0
