"""What the status shows to be lost of the files and entries that hooks need."""

from collections.abc import Iterator

from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import Obstacle
from kendex.install.plan import differences
from kendex.kinds.registry import kind_of
from kendex.model import Key, Output
from kendex.reports.doctor.installs import Install, Owned
from kendex.reports.status import ScopeStatus
from kendex.state.scope import Scope


def apply_fix(scope: Scope) -> str:
    return f"Run `kendex apply{scope.flag}`."


def _events_of(output: Output) -> tuple[str, ...]:
    """The events that an entry is for, by kendex's names for them."""
    events = []
    for harness in HARNESSES.values():
        if harness.hooks:
            events += [ours for ours, theirs in harness.hooks.events.items() if theirs in output.key[1:]]
    return tuple(events)


def _of_output(status: ScopeStatus, owned: Owned, may_differ: bool) -> Iterator[Obstacle]:
    """Files that were edited may still work, which a sample shows."""
    scope = status.workspace.scope
    key, output = owned
    if output.path in status.unreadable:
        yield Obstacle(str(status.unreadable[output.path]).removesuffix(". Mend the file."), "Mend the file.")
        return
    where = f"the entry in {scope.show(output.path)}" if output.key else scope.show(output.path)
    found = status.items[key].found(output)
    lost = [name for name in differences(found, output.digest) if name not in (found or ())]
    if found is None or lost:
        what = f"{where}/{lost[0]}" if found else where
        yield Obstacle(f"{what} is missing", apply_fix(scope), events=_events_of(output))
    elif found != output.digest and not may_differ:
        fix = f"Run `kendex apply --discard-edits {key.name} --kind {key.kind}{scope.flag}`."
        yield Obstacle(f"{where} is not as kendex wrote it", fix, events=_events_of(output))


def of_registration(status: ScopeStatus, install: Install, harness: str) -> Iterator[Obstacle]:
    for owned in install.shared:
        yield from _of_output(status, owned, may_differ=True)
    for owned in install.entries[harness]:
        yield from _of_output(status, owned, may_differ=False)


def of_hooks(status: ScopeStatus, install: Install, harness: str) -> Iterator[Obstacle]:
    """A sample would not show that a plugin's script is gone."""
    running = {install.item(name) for name, _ in install.hooks_in(harness)}
    wanted = status.resolution.wanted
    for key, record in wanted.items():
        if not kind_of(key).is_dispatched or Key(key.kind, key.slug) not in running:
            continue
        trees = [need for need in record.needs if need in wanted and kind_of(need).is_shared_tree]
        holders = [key, *trees]  # A plugin's scripts are in its tree.
        needed = [Owned(holder, output) for holder in holders for output in wanted[holder].outputs]
        for owned in needed:
            for obstacle in _of_output(status, owned, may_differ=True):
                yield obstacle._replace(hook=key.slug)
