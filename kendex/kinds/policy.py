"""A policy is one hookit file of ours in `hookit.d/`, beside the user's `hookit.json`. It has no `default`.

The work is in `policy_file`, which loads the policy engine. Only a scope that has a policy pays for that.
"""

from kendex.harnesses.places import Places
from kendex.kinds import policy_file
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.model import POLICY_EXTENSION, POLICY_HOOK, Files, Item, Key, Output, Record

_SCAFFOLD = """\
{
  "NAME": {
    "description": "Say what this policy stops.",
    "event": "tool_call",
    "filter": { "toolName": "^bash$", "command": "text-to-refuse" },
    "shell": "false"
  }
}
"""


def render(item: Item, files: Files, target: Target) -> Rendering:
    return policy_file.render(item, target)


def owns(key: Key, output: Output, places: Places) -> bool:
    return output.form == "file" and output.path == policy_file.path(key, places)


def _default_of(key: Key, record: Record, places: Places) -> Output:
    return policy_file.default_of(key, record, places)


KIND = Kind(
    "policy",
    render,
    owns,
    scaffold={"hooks/NAME.json": _SCAFFOLD},
    runs_code=True,
    has_members=True,
    users_choice=_default_of,
    runners=(POLICY_HOOK, POLICY_EXTENSION),
    is_settings=True,
    default_harness="pi",
    members_need_sources=True,
)
