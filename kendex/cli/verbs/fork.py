"""`kendex fork`."""

from kendex.actions.fork import fork
from kendex.actions.naming import Naming
from kendex.cli import options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Operand, verb
from kendex.install.run import Run
from kendex.model import checked_name


@verb(
    Operand("kind", options.KIND),
    Operand("name", options.ITEM),
    options.single_scope(),
    run_options.run(run_options.YES, run_options.ALLOW_UNSAFE),
)
def command(kind: str, name: str, where: Where, run: Run) -> None:
    """Keep an item, with its hand edits, as your own. `refresh --merge` brings in upstream changes.

    Example:
      kendex fork skill review
    """
    scope = where.one()
    forked = fork(scope, Naming(kind, [checked_name(name, "NAME")]), run)
    summary.show(forked.outcome, run)
    terminal.result(f"{kind} '{name}' is now your own, kept in {scope.show(forked.kept_in)}")
