"""Every kind, by name. A kind's module is loaded when a command first meets an item of it."""

from functools import cache
from importlib import import_module

from kendex.kinds.kind import Kind
from kendex.model import REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Key

# Sources offer these, and `add` has a flag for each. Each is given with its table in the manifest.
_OFFERED = {
    "hook": "hooks",
    "pi-extension": "pi-extensions",
    "policy": "policies",
    "mcp-server": "mcp-servers",
    "skill": "skills",
    "agent": "agents",
    "command": "commands",
    "rule": "rules",
    "bundle": "bundles",
}
TABLES = _OFFERED | {"plugin": "plugins"}

OFFERED_KINDS = tuple(_OFFERED)
NAMED_KINDS = tuple(TABLES)  # what users know by name
KINDS = (*NAMED_KINDS, "claude-plugin", "plugin-files", "rule-files", "runtime", "shadow", "checkout")

# Any other is named after its kind.
_MODULES = {"runtime": "hook_runtime", "shadow": "global_copy", "checkout": "subfolder_entries"}

_TITLES = {
    RUNTIME: "kendex's hook dispatcher",
    REGISTRATION: "kendex's hook registration",
    SUBFOLDER_ENTRIES: "kendex's registration for subfolders",
}


@cache
def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise KeyError(name)
    module = _MODULES.get(name, name.replace("-", "_"))
    kind: Kind = import_module(f"kendex.kinds.{module}").KIND
    return kind


@cache
def kind_of(key: Key) -> Kind:
    return kind_named(key.kind)


def title_of(key: Key) -> str:
    """What kendex adds by itself has no name that the user knows."""
    return _TITLES.get(key) or str(key)
