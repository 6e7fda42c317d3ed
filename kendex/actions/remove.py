"""`kendex remove`: take items out of the manifest, and uninstall them."""

import shlex

from kendex.actions import declaring, plain_hooks, whole_plugins
from kendex.actions.naming import Naming
from kendex.actions.session import Outcome, finish, opened
from kendex.errors import KendexError
from kendex.install.propose import Proposal, Request, propose
from kendex.install.resolve.resolution import Selection
from kendex.install.run import Run
from kendex.kinds.packages import is_on_scopes_runtime
from kendex.kinds.registry import NAMED_KINDS, OFFERED_KINDS, kind_named, kind_of
from kendex.model import REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Changes, Key, with_needs
from kendex.state.manifest import Manifest, table_of
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace


def _undeclared(manifest: Manifest, keys: set[Key]) -> Changes:
    changes = declaring.without_choices(manifest, keys)
    custom = [manifest.items[key].definition for key in keys if manifest.is_custom_hook(key)]
    if custom:
        changes["custom-hooks",] = [row for row in manifest.custom_hooks if row not in custom] or None
    for key in keys:
        if key in manifest.items and not manifest.is_custom_hook(key):
            changes[table_of(key)] = None
        changes["forks", key.kind, key.name] = None
    return changes


def suppressing(manifest: Manifest, keys: set[Key]) -> Changes:
    """Keeps out items that others would bring back."""
    everything = keys | manifest.suppressed
    kinds = {key.kind for key in keys}
    return {("suppressed", kind): sorted(key.name for key in everything if key.kind == kind) for kind in kinds}


def _declared_as_locked(workspace: Workspace, keys: set[Key]) -> Changes:
    changes: Changes = {}
    for key in sorted(keys & workspace.lock.keys()):
        record = workspace.lock[key]
        if key.kind in OFFERED_KINDS and workspace.manifest.source(record.source):
            changes[table_of(key)] = {"source": record.source, "harnesses": list(record.harnesses)}
    return changes


def _cannot_stay(keys: list[Key], scope: Scope) -> KendexError:
    lines = [f"{keys[0]} runs only through kendex, so its files cannot be kept. Nothing was changed."]
    kinds = sorted({key.kind for key in keys})
    for kind in sorted(kinds, key=lambda kind: not kind_named(kind).runners):  # It leaves before what runs it.
        names = [key.name for key in keys if key.kind == kind]
        lines.append(f"  first run:  {shlex.join(['kendex', 'remove', kind, *names])}{scope.flag}")
    return KendexError("\n".join(lines))


def _leaving_files(proposal: Proposal, custom_hooks: list[Key]) -> Proposal:
    """Only the manifest, the lock and the receipt change, and the entries that start custom hooks."""
    workspace = proposal.workspace
    leaving = sorted(workspace.lock.keys() - proposal.resolution.wanted.keys())
    dispatched = [key for key in leaving if kind_of(key).is_dispatched or kind_of(key).runners]
    dispatched = [key for key in dispatched if key not in custom_hooks]
    dispatched += [key for key in leaving if is_on_scopes_runtime(workspace.lock[key])]
    if dispatched:
        raise _cannot_stay(dispatched, workspace.scope)
    steps = list(plain_hooks.steps(custom_hooks, workspace))
    if custom_hooks:
        dispatching = (RUNTIME, REGISTRATION, SUBFOLDER_ENTRIES)
        steps += [step for step in proposal.steps if step.item in dispatching or kind_of(step.item).is_dispatched]
    return proposal._replace(steps=steps)


def _what_is_lost(key: Key, workspace: Workspace) -> str:
    scope = workspace.scope
    return (
        f"{key} is your own, and its command leaves {scope.show(workspace.manifest.path)} with it;"
        f" `kendex undo{scope.flag}` brings it back"
    )


def remove(scope: Scope, naming: Naming, sweep: bool, run: Run, keep_files: bool = False) -> Outcome | None:
    """Without `sweep`, what only these items needed stays, and is declared. None if the scope has none of them."""
    with opened(scope, run) as workspace:
        manifest = workspace.manifest
        known = (*manifest.items, *workspace.lock, *workspace.receipt)
        keys = naming.among(key for key in known if key.kind in NAMED_KINDS)
        if not keys:
            return None
        leaving = with_needs(keys, workspace.lock)
        still_needed = with_needs(manifest.items.keys() - keys, workspace.lock)
        changes = _undeclared(manifest, keys) | suppressing(manifest, keys & still_needed)
        if not sweep:
            changes |= _declared_as_locked(workspace, leaving - still_needed - keys - manifest.suppressed)
        edited = manifest.edited(changes)
        focus = leaving - (edited.items.keys() - keys)
        request = Request(Selection(focus), edited, discard=run.discard_edits or keep_files, keeps_files=keep_files)
        proposal = propose(workspace, run.sources, request)
        custom_hooks = sorted(filter(manifest.is_custom_hook, keys))
        if keep_files:
            proposal = _leaving_files(proposal, custom_hooks)
            remarks = [plain_hooks.what_stays(key, workspace) for key in custom_hooks]
        else:
            remarks = [_what_is_lost(key, workspace) for key in custom_hooks]
        outcome = whole_plugins.with_members_that_stay(finish(proposal, run), () if keep_files else keys)
        return outcome._replace(next_steps=[*remarks, *outcome.next_steps])
