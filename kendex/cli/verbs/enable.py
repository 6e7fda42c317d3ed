"""`kendex enable`."""

from kendex.actions.naming import Naming
from kendex.actions.switch import switch
from kendex.cli import options, run_options, summary
from kendex.cli.options import Where
from kendex.cli.verb import verb
from kendex.install.run import Run


@verb(options.naming(is_required=True), options.single_scope(), run_options.installing())
def command(naming: Naming, where: Where, run: Run) -> int:
    """Switch items back on, at the commit that the lock holds.

    Examples:
      kendex enable pdf
      kendex enable hook block-bare-cd
    """
    return summary.show(switch(where.one(), naming, True, run), run, "already enabled")
