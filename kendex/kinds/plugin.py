"""A switch for a plugin that the harness itself installs."""

from kendex import model
from kendex.harnesses.places import Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.model import Files, Item, Key, Output


def _switch(harness: Harness, key: Key, places: Places, enabled: bool = True) -> Output | None:
    if not harness.plugin_switches:
        return None
    return model.entry("json", harness.path(harness.plugin_switches, places), ("enabledPlugins", key.name), enabled)


def render(item: Item, files: Files, target: Target) -> Rendering:
    switches = []
    unsupported = {}
    for name in target.harnesses:
        switch = _switch(HARNESSES[name], target.key, target.places, target.options.definition["enabled"])
        if switch:
            switches.append(switch)
        else:
            unsupported[name] = f"{HARNESSES[name].title} has no plugin switches"
    return Rendering(tuple(switches), unsupported)


def owns(key: Key, output: Output, places: Places) -> bool:
    switches = (_switch(harness, key, places) for harness in HARNESSES.values())
    return output.form == "json" and any(switch and switch.slot == output.slot for switch in switches)


KIND = Kind("plugin", render, owns, runs_code=True, overrides=True, offered_as="bundle")
