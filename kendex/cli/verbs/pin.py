"""`kendex pin`."""

from kendex.actions.naming import Naming
from kendex.actions.switch import pin
from kendex.cli import options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Operand, Option, UsageError, Value, verb
from kendex.install.run import Run
from kendex.model import checked_name
from kendex.sources import tags


@verb(
    Operand("kind", options.KIND),
    Operand("name", options.ITEM),
    Operand("ref", Value("REF"), is_required=False),
    Option("--follow", "Release the item: it moves to what its source offers now."),
    options.single_scope(),
    run_options.installing(),
)
def command(kind: str, name: str, ref: str | None, follow: bool, where: Where, run: Run) -> None:
    """Hold an item at the commit of a branch, tag or commit REF; by default, where it is.

    Examples:
      kendex pin skill pdf v1.2.0
      kendex pin skill pdf --follow
    """
    if follow and ref:
        raise UsageError("give either REF or --follow")
    pinned = pin(where.one(), Naming(kind, [checked_name(name, "NAME")]), ref, follow, run)
    summary.show(pinned.outcome, run)
    if pinned.commit:
        terminal.result(f"{pinned.key} is held at {tags.shown(pinned.source, pinned.commit)}")
    else:
        terminal.result(f"{pinned.key} follows source '{pinned.source.name}'")
