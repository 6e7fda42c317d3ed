"""`kendex apply`."""

from kendex.actions.apply import apply
from kendex.actions.naming import Naming
from kendex.cli import options, run_options, summary
from kendex.cli.options import Where
from kendex.cli.verb import Option, UsageError, verb
from kendex.install.run import Run
from kendex.state.scope import Scope


@verb(
    Option("--frozen", "Fail if the manifest and the lock disagree; write neither."),
    options.naming(),
    run_options.VERBOSE,
    options.scope(options.NESTED),
    run_options.installing(Option("--plan --dry-run", "Show the plan and write nothing."), run_options.ALLOW_SCRIPTS),
)
def command(naming: Naming, frozen: bool, verbose: bool, where: Where, run: Run) -> int:
    """Install exactly what the lock says, add what the manifest newly declares, and clear what it dropped.

    Examples:
      kendex apply --frozen -y
      kendex apply --discard-edits pdf
    """
    if frozen and run.allowed_content:
        raise UsageError("--allow-unsafe writes the manifest, which --frozen forbids")
    code = 0
    broken: list[Scope] = []
    for scope in where.scopes("project"):
        with where.tolerating(scope, broken):
            outcome = apply(scope, naming, frozen, run)
            if outcome:
                code |= summary.show(outcome, run, scope.labelled("nothing to do"), verbose)
    if broken:
        return 1
    naming.require_all()
    return code
