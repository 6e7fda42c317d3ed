"""The one way to run a child process: in a group of its own, which is ended at a deadline."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import time
from contextlib import suppress

TYPE_CHECKING = False  # Importing `typing` would slow each session's start, and each hook that is a script.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import IO

MAX_OUTPUT = 64 << 20  # bytes kept of each stream, unless the caller says otherwise

_TICK = 0.05
_GRACE = 0.2  # between SIGTERM and SIGKILL
# With one of these set, git would work on the caller's repository instead of the one that it is pointed at.
_LOCATING = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_running: set[int] = set()


class Limits:
    def __init__(
        self,
        seconds: float,
        cancelled: Callable[[], bool] = bool,
        silence: float = float("inf"),
        alive: Callable[[], bool] = bool,
    ) -> None:
        self.seconds = seconds
        self.cancelled = cancelled  # asked often; true ends the child
        self.silence = silence  # how long it may neither print nor be `alive`
        self.alive = alive


class Finished:
    def __init__(self, code: int | None, out: bytes, err: str) -> None:
        self.code = code  # None if it was stopped
        self.out = out
        self.err = err


def without_repository() -> dict[str, str]:
    """The environment, without the variables that tell git where a repository is."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING}


def _signal_group(leader: int, number: int) -> None:
    with suppress(PermissionError, ProcessLookupError):  # macOS gives the first for a group that has just ended.
        os.killpg(leader, number)


def stop_all() -> None:
    """For an interrupt, which reaches neither other threads nor children in sessions of their own."""
    for leader in list(_running):
        _signal_group(leader, signal.SIGKILL)


def _end_group(child: subprocess.Popen[bytes]) -> None:
    _signal_group(child.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE)
    _signal_group(child.pid, signal.SIGKILL)


class _Pipes:
    """A child's streams. Unlike `communicate`, this does not wait for what the child leaves running."""

    def __init__(self, child: subprocess.Popen[bytes], feed: bytes, sink: Callable[[bytes], object] | None) -> None:
        self.out = bytearray()
        self.err = bytearray()
        self.holds_input_open = False
        self._sink = sink
        self._stdin = child.stdin
        self._feed = memoryview(feed)
        self._writing = [child.stdin] if child.stdin else []
        self.reading = {stream: kept for stream, kept in ((child.stdout, self.out), (child.stderr, self.err)) if stream}
        for stream in self._writing:
            os.set_blocking(stream.fileno(), False)

    def exchange(self, wait: float) -> bool:
        """Gives whether anything was there to read."""
        readable, writable, _ = select.select(list(self.reading), self._writing, [], wait)
        for stream in writable:
            self._write(stream)
        for stream in readable:
            self._read(stream)
        return bool(readable)

    def _write(self, stream: IO[bytes]) -> None:
        try:
            written = os.write(stream.fileno(), self._feed)
        except BrokenPipeError:
            written = len(self._feed)
        self._feed = self._feed[written:]
        if not self._feed:
            self._writing = []
            if not self.holds_input_open:
                stream.close()

    def _read(self, stream: IO[bytes]) -> None:
        chunk = os.read(stream.fileno(), 1 << 16)
        kept = self.reading[stream]
        if not chunk:
            del self.reading[stream]
        elif kept is self.out and self._sink:
            self._sink(chunk)
        elif len(kept) < MAX_OUTPUT:
            kept += chunk


def _wait(child: subprocess.Popen[bytes], pipes: _Pipes, limits: Limits, meanwhile: Callable[[], bool]) -> int | None:
    last_sign = time.monotonic()
    deadline = last_sign + limits.seconds
    while child.poll() is None:
        now = time.monotonic()
        if now > min(deadline, last_sign + limits.silence) or limits.cancelled():
            return None
        if not pipes.reading:
            pipes.exchange(0.0002)  # It has closed its output, and is about to end.
        elif pipes.exchange(0) or (not meanwhile() and (pipes.exchange(_TICK) or limits.alive())):
            last_sign = now
    return child.returncode


def run(
    command: Sequence[str],
    limits: Limits,
    cwd: str,
    env: Mapping[str, str] | Mapping[bytes, bytes] | None = None,
    feed: bytes | IO[bytes] = b"",
    sink: Callable[[bytes], object] | None = None,
    merge_errors: bool = False,
    hold_input_open: bool = False,
    meanwhile: Callable[[], bool] = bool,
) -> Finished:
    """Run a command to its end or to a limit. `sink` gets its output as it comes, instead of the result.

    `meanwhile` does a little other work while the command is silent, and gives whether there was any.
    """
    child = subprocess.Popen(
        command,
        stdin=subprocess.PIPE if isinstance(feed, bytes) else feed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge_errors else subprocess.PIPE,
        cwd=cwd,
        env=env,
        start_new_session=True,
    )
    _running.add(child.pid)
    code = None
    with child:
        try:
            pipes = _Pipes(child, feed if isinstance(feed, bytes) else b"", sink)
            pipes.holds_input_open = hold_input_open
            code = _wait(child, pipes, limits, meanwhile)
        finally:
            if code is None or code < 0:
                _end_group(child)
            _running.discard(child.pid)
        _drain(pipes)
    return Finished(code, bytes(pipes.out), pipes.err.decode(errors="replace"))


def _drain(pipes: _Pipes) -> None:
    """Read what is still in the pipes. Something that the child left running, such as an ssh master, may hold them."""
    for _ in range(32):
        if not pipes.reading or not pipes.exchange(_TICK):
            return
