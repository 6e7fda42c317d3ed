"""`kendex remove`."""

from kendex.actions.naming import Naming
from kendex.actions.remove import remove
from kendex.cli import options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Option, UsageError, verb
from kendex.install.run import Run


@verb(
    options.naming(),
    Option("--all", "Remove every item of the scope.", name="everything"),
    Option("--sweep", "Dependencies leave with their last user, as they do by default.", opposite="--no-sweep"),
    Option("--keep-files", "Stop managing them, and leave them installed as they are."),
    options.scope(),
    run_options.run(run_options.DRY_RUN, run_options.DISCARD_EDITS, run_options.YES),
)
def command(naming: Naming, everything: bool, sweep: bool, keep_files: bool, where: Where, run: Run) -> None:
    """Uninstall items of any kind. Their files go to the trash.

    Examples:
      kendex remove pdf xlsx
      kendex remove agent review -g
    """
    if bool(naming.names) == everything:
        raise UsageError("name the items to remove, or pass --all alone")
    for scope in where.scopes("project"):
        outcome = remove(scope, naming, sweep, run, keep_files)
        if outcome:
            summary.show(outcome, run, "nothing to do")
        if outcome and keep_files:
            terminal.result("the installed files stay where they are")
    absent = naming.absent()
    if absent:
        terminal.message(f"kendex: {absent}")
