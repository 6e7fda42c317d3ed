"""`kendex undo`."""

from kendex.actions.undo import take_back
from kendex.cli import options, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Option, verb
from kendex.install.run import Run


@verb(options.scope(), run_options.run(Option("--dry-run", "Show what would be reverted.")))
def command(where: Where, run: Run) -> None:
    """Revert the last command that wrote, manifest and lock included. Repeat to go further back.

    It refuses if that would destroy a later change.

    Example:
      kendex undo
    """
    reverted = take_back(where.scopes("all"), run)
    if run.dry_run and not reverted:
        terminal.result("the last command was cut short; its changes would be taken back")
    for scope, label, steps in reverted:
        terminal.result(f"{'would undo' if run.dry_run else 'undid'} `{label}` in the {scope.name} scope")
        if run.dry_run:
            for step in steps:
                terminal.result(summary.step_line(step, scope))
