"""`kendex hook`."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from kendex.cli import completers, options, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Family, Operand, Option, UsageError, Value, verb
from kendex.errors import explain
from kendex.formats import jsonc
from kendex.formats.values import without_none
from kendex.harnesses.registry import HARNESSES
from kendex.reports.doctor import trial
from kendex.runtime import matching
from kendex.runtime.events import TOOL_EVENTS, Event, Reply
from kendex.sources.catalog.header import EVENTS
from kendex.state.scope import find_project

# What an event holds unless the options say otherwise.
_USUAL: dict[str, dict[str, Any]] = {
    "SessionStart": {"source": "startup"},
    "SessionEnd": {"reason": "other"},
    "UserPromptSubmit": {"prompt": ""},
    "PostToolUse": {"tool_response": {}},
    "Stop": {"stop_hook_active": False, "last_assistant_message": ""},
    "PreCompact": {"trigger": "manual"},
}
_FIELDS = {"tool_input": (dict, "an object"), **dict.fromkeys(("hook_event_name", "tool_name", "cwd"), (str, "text"))}


def _call(shell: str | None, file: str | None, content: str, subject: trial.Subject) -> dict[str, Any]:
    if shell is not None:
        return {"tool_name": "Bash", "tool_input": {"command": shell}}
    if file is None:
        return {}
    tools = {name for row in subject.rows for name in matching.exact_names(row.matcher)}
    path = os.path.abspath(file)
    if "Edit" in tools and "Write" not in tools:
        return {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "", "new_string": content}}
    return {"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}


def _event_name(stated: dict[str, Any], subject: trial.Subject) -> str:
    """The first of the hook's events that the options fit."""
    names = [row.event for row in subject.rows]
    if "tool_name" in stated:
        return next((name for name in TOOL_EVENTS if name in names), TOOL_EVENTS[0])
    return "UserPromptSubmit" if "prompt" in stated else names[0]


def _spelled(event: str, subject: trial.Subject) -> str:
    """A plugin may have an event that kendex does not know."""
    known = {name.lower(): name for name in (*EVENTS, *(row.event for row in subject.rows))}
    if event.lower() not in known:
        raise UsageError(f"there is no event '{event}'; it must be one of {', '.join(known.values())}")
    return known[event.lower()]


def _read_payload(path: str) -> dict[str, Any]:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"--payload: {explain(error)}") from None
    return jsonc.parse(data.decode(errors="replace"), "<stdin>" if path == "-" else path)


def _stated(payload: str | None) -> dict[str, Any]:
    stated = {} if payload is None else _read_payload(payload)
    for field, (wanted, called) in _FIELDS.items():
        if field in stated and not isinstance(stated[field], wanted):
            raise UsageError(f"`{field}` in --payload must be {called}")
    return stated


def _event(name: str | None, stated: dict[str, Any], harness: str, subject: trial.Subject) -> Event:
    name = _spelled(name or stated.get("hook_event_name") or _event_name(stated, subject), subject)
    if name in TOOL_EVENTS and "tool_name" not in stated:
        raise UsageError(f"{name} is about a tool call: give --command, --file or --payload")
    fields = {"cwd": os.getcwd(), **_USUAL.get(name, {}), **stated, "hook_event_name": name}
    fields.pop("session_id", None)  # A real session's record must not count this event.
    project = find_project()
    return Event(fields, harness, project.base if project else os.getcwd())


def _print(reply: Reply | None, event: Event, subject: trial.Subject) -> None:
    if reply is None:
        wanted = ", ".join(f"{row.event} {row.matcher}".strip() for row in subject.rows)
        terminal.result(f"not run: it is for {wanted}, and this is {event.name} {event.tool}".strip(), "yellow")
        return
    if reply.failed and not reply.block:
        terminal.result(f"failed: {reply.notice}", "red")
        return
    if reply.block:
        verdict = "asks the user" if reply.ask else "blocked"
        terminal.result(f"{verdict}: {reply.block}", "red")
    else:
        terminal.result("allowed", "green")
    rewritten = "" if reply.input is None else json.dumps(reply.input)
    for label, text in (("for the model", reply.context), ("for the user", reply.notice), ("new input", rewritten)):
        if text:
            terminal.result(f"{label}: {text}")


@verb(
    Operand("name", options.ITEM),
    Option("-c --command", "A shell call. The command is never run.", options.TEXT, name="shell"),
    Option("--file", "A write to this file. It is never written.", Value("PATH")),
    Option("--content", "What --file would get.", options.TEXT, default=""),
    Option("--prompt", "A prompt from the user.", options.TEXT),
    Option("--payload", "A JSON file of further fields; - for stdin.", Value("FILE", complete=completers.files)),
    Option("--event", "Which event, if the hook has several.", Value("EVENT"), name="event_name"),
    Option("--harness", "Where the hook thinks it is; by default, claude.", Value("NAME", HARNESSES), default="claude"),
    options.as_json("The verdict as JSON."),
    options.scope(),
)
def test(
    name: str,
    shell: str | None,
    file: str | None,
    content: str,
    prompt: str | None,
    payload: str | None,
    event_name: str | None,
    harness: str,
    as_json: bool,
    where: Where,
) -> int:
    """Run one hook on a made-up event, and print its verdict. Exits 1 if it blocks or fails.

    NAME is a script's path, a hook in ./hooks, an installed hook or a built-in one.

    Examples:
      kendex hook test block-bare-cd --command 'cd /tmp'
      kendex hook test hooks/no-secrets.sh --file .env --content 'KEY=1'
      kendex hook test session-drift-check
    """
    if [shell, file, prompt].count(None) < 2:
        raise UsageError("give only one of --command, --file and --prompt")
    stated = _stated(payload)
    with tempfile.TemporaryDirectory(prefix="kendex-") as scratch:
        subject = trial.find(name, where.scopes("all"), scratch)
        stated |= _call(shell, file, content, subject) | without_none({"prompt": prompt})
        event = _event(event_name, stated, harness, subject)
        terminal.message(f"trying '{name}' from {subject.origin} on {event.name}")
        reply = trial.run(subject, event, terminal.message)
    if as_json:
        said = reply or Reply()
        verdict = {"block": said.block, "context": said.context, "notice": said.notice, "input": said.input}
        print(json.dumps({"ran": reply is not None, "failed": said.failed, **verdict}, indent=2))
    else:
        _print(reply, event, subject)
    return 1 if reply and (reply.block or reply.failed) else 0


_HELP = """Try a hook without a harness.

Example:
  kendex hook test block-bare-cd --command 'cd /tmp'
"""

command = Family(_HELP, {"test": test})
