"""`kendex log`."""

import json
import time

from kendex.cli import terminal
from kendex.cli.verb import Option, Value, verb
from kendex.state.blocked import Block, logged


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError(f"'{text}' is not a number from 1 up")
    return int(text)


def _show(block: Block) -> None:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(block.time))
    rule = f"{block.hook} {block.rule}".strip()
    terminal.result(f"{block.id}  {when}  {rule}  {block.harness} in {block.folder}", "yellow")
    terminal.result(f"  {block.tool or block.event}: {' '.join(block.call.split())}".rstrip(": "))
    terminal.result(f"  {block.reason}")


@verb(
    Option("-n --limit", "Show the last N (20).", Value("N", convert=_count), default=20),
    Option("--json", "Print JSON.", name="as_json"),
)
def command(limit: int, as_json: bool) -> None:
    """Show what hooks and policies have blocked on this machine, the newest last. Secrets are masked.

    Example:
      kendex log -n 5
    """
    shown = logged()[-limit:]
    if as_json:
        terminal.result(json.dumps([{"id": block.id, **block._asdict()} for block in shown], indent=2))
        return
    for block in shown:
        _show(block)
    if not shown:
        terminal.result("nothing has been blocked")
