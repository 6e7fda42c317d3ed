"""`kendex policy test`: an event made of words on the command line, and what the policies make of it."""

import json
import os
import sys
from typing import Any, NamedTuple

from kendex.cli import terminal
from kendex.cli.verb import UsageError
from kendex.runtime.policies import explain
from kendex.runtime.policies.entries import Entry
from kendex.runtime.policies.evaluate import Host
from kendex.runtime.policies.occurrence import Occurrence
from kendex.runtime.policies.session import Session


def _fields(words: tuple[str, ...]) -> dict[str, Any]:
    fields = {}
    for word in words:
        name, equals, text = word.partition("=")
        try:
            if word == "-":
                fields.update(json.loads(sys.stdin.buffer.read()))
            elif word.lstrip().startswith("{"):
                fields.update(json.loads(word))
            elif equals and name.endswith(":"):
                fields[name.removesuffix(":")] = json.loads(text)
            elif equals:
                fields[name] = text
            else:
                raise ValueError("expected NAME=TEXT, NAME:=JSON or a JSON object")
        except (TypeError, ValueError) as error:
            raise UsageError(f"FIELD: {word}: {error}") from None
    return fields


def _occurrence(event: str, fields: dict[str, Any], cwd: str) -> Occurrence:
    if not event.startswith("tool_"):
        return Occurrence(event, fields, cwd)
    own: dict[str, Any] = {
        name: fields.pop(name) for name in ("toolName", "toolCallId", "result", "isError") if name in fields
    }
    if "toolName" not in own or not all(isinstance(own[name], str) for name in own.keys() - {"isError"}):
        raise UsageError(f"{event} needs toolName=NAME; toolName, toolCallId and result are text")
    return Occurrence(event, {"toolCallId": "test", **own, "input": fields.get("input", fields)}, cwd)


def show(session: Session, event: str, words: tuple[str, ...], run: bool, as_json: bool) -> bool:
    """Gives whether the event would fail."""
    seen = _occurrence(event, _fields(words), session.cwd)
    enabled = session.enabled.on(event)
    policies = dict.fromkeys((*enabled, *session.policies.entries.values()))
    trials = [
        _Trial(one, one in enabled, *explain.match(one, seen))
        for one in policies
        if one.event == event and not one.error
    ]
    verdict = session.obstacle(seen)
    if run:
        firing = [trial.policy for trial in trials if trial.is_enabled and trial.matches]
        judged = session.judge(seen, firing, Host(dict(os.environ), {}))
        errors = [effect["notice"] for effect in judged.effects if effect.get("level") == "error"]
        verdict = "\n".join([*errors, judged.correction])
    verdict = verdict.strip()
    if as_json:
        answer = {"policies": [trial.as_json() for trial in trials], "failure": verdict or None}
        print(json.dumps(answer, indent=2))
    else:
        _print(trials, verdict, run)
    return bool(verdict)


class _Trial(NamedTuple):
    policy: Entry
    is_enabled: bool
    matches: bool
    why: str

    def as_json(self) -> dict[str, object]:
        about = {"ref": self.policy.ref, "enabled": self.is_enabled, "matches": self.matches, "why": self.why}
        return {**about, "when": self.policy.when, "shell": self.policy.shell}


def _print(trials: list[_Trial], verdict: str, ran: bool) -> None:
    for policy, is_enabled, matches, why in trials:
        outcome = "matches" if matches else "does not match"
        if not is_enabled:
            outcome += " (disabled)"
        terminal.result(f"{policy.ref}: {outcome}: {why}", "green" if matches and is_enabled else None)
        for name, command in (("when", policy.when), ("shell", policy.shell)):
            if matches and command:
                terminal.result(f"  {name}: {command}")
    if not trials:
        terminal.result("no policy is for this event")
    if verdict or ran:
        terminal.result(verdict or "pass", "red" if verdict else "green")
