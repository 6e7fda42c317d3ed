"""`kendex allow`."""

from kendex.actions.allow import allow
from kendex.cli import terminal
from kendex.cli.verb import Operand, Value, verb
from kendex.runtime.blocks import ALLOWED_SECONDS


@verb(Operand("block_id", Value("ID")))
def command(block_id: str) -> None:
    """Let a blocked call through once, if the agent repeats it exactly within ten minutes.

    `kendex log` has the IDs. Run it in a terminal of your own: an agent cannot.

    Example:
      kendex allow 3f9a61c2
    """
    block = allow(block_id)
    terminal.result(f"allowed once, within {ALLOWED_SECONDS // 60} minutes, in {block.folder}:")
    terminal.result(f"  {block.tool}: {block.call}")
