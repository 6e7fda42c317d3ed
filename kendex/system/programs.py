"""Starting git and npm: no prompts, no borrowed repository, always a deadline."""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

from kendex import lazy
from kendex.errors import KendexError
from kendex.model import EMPTY
from kendex.runtime.system import processes
from kendex.runtime.system.processes import Finished, Limits

_USUAL_LIMITS = Limits(seconds=600)


def _environment() -> dict[str, str]:
    variables = processes.without_repository()
    variables.update(GIT_TERMINAL_PROMPT="0", LC_ALL="C")
    if not sys.stdin.isatty():
        variables.update(GIT_ASKPASS="", SSH_ASKPASS_REQUIRE="never", GCM_INTERACTIVE="never")
    return variables


def run(
    command: Sequence[str],
    feed: bytes = b"",
    cwd: str = "/",
    limits: Limits = _USUAL_LIMITS,
    variables: Mapping[str, str] = EMPTY,
    sink: Callable[[bytes], object] | None = None,
) -> Finished:
    """`sink` gets the output as it comes, instead of the result."""
    try:
        return processes.run(
            command, limits, cwd, _environment() | dict(variables), feed, sink, meanwhile=lazy.load_next
        )
    except FileNotFoundError:
        raise KendexError(f"this needs `{command[0]}`, which is not on PATH. Install it.") from None


def detach(command: Sequence[str]) -> None:
    """Start something that outlives this process: in a session of its own, with none of our descriptors."""
    null = subprocess.DEVNULL
    subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
