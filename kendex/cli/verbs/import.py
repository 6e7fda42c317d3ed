"""`kendex import`."""

from kendex.actions.importing.action import take_over
from kendex.actions.importing.taking import Stays, Taking
from kendex.cli import options, run_options, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Operand, Option, Value, verb
from kendex.install.run import Run
from kendex.kinds import claude_plugin
from kendex.managers.registry import SHARING
from kendex.managers.survey import MANAGERS
from kendex.model import short
from kendex.state.scope import Scope


def _becomes(taking: Taking, scope: Scope) -> str:
    origin = taking.origin
    if taking.is_custom_hook or taking.is_defined:
        return "a custom hook in the manifest"
    if not origin:
        return f"kept in {scope.show(scope.local)}"
    upstream = f"{origin.source.address}@{short(origin.commit)}" if origin.commit else origin.source.name
    if origin.is_exact:
        return f"from {upstream}"
    if origin.is_known:
        return f"a fork of {upstream}"
    return f"a fork of {upstream}, as the commit that it began as is unknown"


@verb(
    Operand("names", options.NAME, is_required=False, is_repeated=True),
    Option(
        "--from",
        "Only what this manager installed, as `list` names it.",
        Value("MANAGER", [*MANAGERS, *SHARING]),
        name="manager",
    ),
    options.single_scope(),
    run_options.run(run_options.DRY_RUN, run_options.YES, run_options.ALLOW_UNSAFE, run_options.ALLOW_SCRIPTS),
)
def command(names: tuple[str, ...], manager: str | None, where: Where, run: Run) -> int:
    """Take over what other managers installed and what was made by hand. Nothing is upgraded.

    An edited item becomes a fork. A NAME may be KIND/NAME. `kendex undo` gives everything back.

    Examples:
      kendex import --dry-run
      kendex import pdf -g
    """
    scope = where.one()
    imported = take_over(scope, names, manager, run)
    done = "would be imported" if run.dry_run else "imported"
    for taking in imported.taken:
        note = f"; {taking.note}" if taking.note else ""
        terminal.result(f"{done}: {taking.key} ({taking.manager}), {_becomes(taking, scope)}{note}", "green")
    for candidate, reason in imported.left:
        line = f"stays as it is: {candidate.key} ({candidate.manager}): {reason}"
        terminal.result(line, None if isinstance(reason, Stays) else "yellow")
    if not imported.taken and not imported.left:
        terminal.result("there is nothing to import")
    if imported.outcome and not run.dry_run:
        for sentence in imported.outcome.next_steps:
            terminal.result(sentence, "yellow")
        if any(taking.is_whole_plugin for taking in imported.taken):
            for obstacle in claude_plugin.obstacles(scope):
                terminal.result(f"Claude Code: {obstacle.problem}. {obstacle.fix}", "yellow")
        for place in imported.outcome.trashed:
            terminal.message(f"your {place} went to the trash")
        terminal.message(f"what this replaced is in the trash; `kendex undo{scope.flag}` gives it all back")
    has_failed = any(names or not isinstance(reason, Stays) for _, reason in imported.left)
    return 1 if has_failed else 0
