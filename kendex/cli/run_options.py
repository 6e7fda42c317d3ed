"""The flags that say how a writing command is carried out. `run` gathers those that a verb has."""

import shlex
import sys

from kendex.cli.terminal import TerminalUser
from kendex.cli.verb import Group, Option, UsageError, Value
from kendex.install.run import Run
from kendex.sources.store import Sources

DRY_RUN = Option("--dry-run", "Show the plan and write nothing.")
YES = Option("-y --yes", "Install code that you did not name, without asking.")
DISCARD_EDITS = Option("--discard-edits", "Replace hand edits; they go to the trash.")
ALLOW_SCRIPTS = Option("--allow-scripts", "Let npm run Pi packages' lifecycle scripts.")
ALLOW_UNSAFE = Option(
    "--allow-unsafe", "Accept exactly this content, though the audit stops it.", Value("NAME@HASH"), is_repeated=True
)
VERBOSE = Option("-v --verbose", "List each file that changes.")


def allowed_content(values: tuple[str, ...]) -> dict[str, str]:
    """The names that `--allow-unsafe` was given, by their hashes."""
    allowed = {}
    for value in values:
        name, _, content = value.rpartition("@")
        if not name or not content:
            raise UsageError("--allow-unsafe takes NAME@HASH, as the refusal prints it")
        allowed[content] = name
    return allowed


def _run(
    dry_run: bool = False,
    yes: bool = False,
    discard_edits: bool = False,
    allow_scripts: bool = False,
    allow_unsafe: tuple[str, ...] = (),
) -> Run:
    allowed = allowed_content(allow_unsafe)
    user = TerminalUser()
    label = shlex.join(["kendex", *sys.argv[1:]])
    return Run(user, Sources(progress=user.fetching), label, dry_run, yes, discard_edits, allow_scripts, allowed)


def run(*flags: Option) -> Group:
    """Gives the verb `run`."""
    return Group("run", _run, flags)


def installing(*further: Option) -> Group:
    """`run`, with the flags that a refusal may ask the user to repeat a command with."""
    return run(*further, YES, DISCARD_EDITS, ALLOW_UNSAFE)
