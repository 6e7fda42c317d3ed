"""A hook is a folder under `hooks/`, and handlers that the dispatcher runs where a harness has the event."""

from collections.abc import Iterator

from kendex import model
from kendex.formats.values import without_empty
from kendex.harnesses.places import Places
from kendex.harnesses.registration import plugins, support
from kendex.harnesses.registry import HARNESSES
from kendex.kinds import plugin_hooks, runtime_parts, scripts
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.model import Files, Handler, Item, Key, Output

_SCAFFOLD = """\
#!/usr/bin/env bash
# ---
# name: NAME
# event: PreToolUse
# matcher: Bash
# description: Say what this hook stops.
# timeout: 10
# ---
# The event arrives as JSON on stdin. Exit 0 lets the call through; exit 2 blocks it, with stderr as the reason.

if grep -q 'text-to-refuse'; then
  echo 'Say why this is refused, and what to do instead.' >&2
  exit 2
fi
"""


def _prepared(handlers: tuple[Handler, ...]) -> Iterator[Handler]:
    for number, handler in enumerate(handlers):
        yield plugins.prepared(handler, handler.plugin, number) if handler.plugin else handler
        if handler.event == "Stop" and handler.agents is not None:
            yield handler._replace(event="SubagentStop", matcher="")  # An agent is mostly run as a subagent.


def render(item: Item, files: Files, target: Target) -> Rendering:
    handlers = []
    all_reasons: dict[str, list[str]] = {name: [] for name in target.harnesses}
    for handler in _prepared(plugin_hooks.adapted(item, files, target).handlers):
        why_not = {name: support.why_unsupported(HARNESSES[name], handler) for name in target.harnesses}
        for name, reason in without_empty(why_not).items():
            all_reasons[name].append(reason)
        able = tuple(name for name, reason in why_not.items() if not reason)
        if able:
            handlers.append(handler._replace(harnesses=able))
    reasons = {name: "; ".join(dict.fromkeys(found)) for name, found in all_reasons.items() if found}
    running = {name for handler in handlers for name in handler.harnesses}
    folder = model.tree(f"{target.places.kendex}/hooks/{target.key.slug}", {**files, **scripts.run_by(handlers, files)})
    rendering = Rendering(
        outputs=(folder,) if files and handlers else (),
        unsupported={name: reason for name, reason in reasons.items() if name not in running},
        notes=tuple(f"only part of it runs in {name}: {why}" for name, why in reasons.items() if name in running),
        handlers=tuple(handlers),
        imports=runtime_parts.imported_by(files if any(handler.entry for handler in handlers) else {}),
    )
    return plugin_hooks.in_shared_tree(rendering, target)


def owns(key: Key, output: Output, places: Places) -> bool:
    is_folder = output.form == "tree" or plugin_hooks.is_link_to_tree(output, f"{places.kendex}/plugins")
    return is_folder and output.path == f"{places.kendex}/hooks/{key.slug}"


KIND = Kind(
    "hook",
    render,
    owns,
    scaffold={"hooks/NAME.sh": _SCAFFOLD},
    runs_code=True,
    holds_code=True,
    is_dispatched=True,
    local_path="hooks/{name}{suffix}",
    can_fork=True,
    instead_of_adopting="Declare it under [[custom-hooks]] in kendex.toml",
)
