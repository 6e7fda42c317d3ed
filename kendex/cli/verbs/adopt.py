"""`kendex adopt`."""

from kendex.actions.adopt import adopt
from kendex.cli import options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Operand, Option, verb
from kendex.install.run import Run
from kendex.model import Key


@verb(
    Operand("kind", options.KIND),
    Operand("name", options.NAME),
    options.harness("Install it for these too."),
    options.single_scope(),
    run_options.run(
        Option("-y --yes", "Copy what git ignores, and an MCP server's literal values, unasked."),
        run_options.ALLOW_UNSAFE,
    ),
)
def command(kind: str, name: str, harnesses: tuple[str, ...], where: Where, run: Run) -> None:
    """Take over a hand-made skill, rule, agent, command or MCP server, as an item of the source `local`.

    Example:
      kendex adopt skill release-notes --harness codex
    """
    scope = where.one()
    key = Key(kind, name)
    adopted = adopt(scope, key, harnesses, run)
    summary.show(adopted.outcome, run)
    terminal.result(f"{key} is now kept in {scope.show(adopted.kept_in)}")
    for note in adopted.notes:
        terminal.message(note)
