"""What `check` and `list` say of items that another manager installed from our manifest. They are not missing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kendex.errors import KendexError
from kendex.managers.registry import replaced_in
from kendex.model import is_commit
from kendex.reports import findings
from kendex.reports.findings import Finding, Remedy
from kendex.reports.status import ScopeStatus

if TYPE_CHECKING:
    from kendex.managers.replaced import Replaced


def _state(item: Replaced, status: ScopeStatus) -> str:
    if item.edited:
        return findings.EDITED
    listing = status.upstream.listings.get(item.source) if item.source else None
    if not item.source or not listing or not is_commit(item.commit) or listing.commit == item.commit:
        return findings.NOT_IMPORTED
    try:
        then = status.resolution.sources.catalog(item.source, item.commit)
    except KendexError:
        return findings.NOT_IMPORTED  # `status --fetch` gets that commit.
    old = then.find(item.key)
    new = listing.find(item.key)
    if old and not new:
        return findings.REMOVED
    return findings.OUTDATED if old and new and then.hash_of(old) != listing.hash_of(new) else findings.NOT_IMPORTED


def states(status: ScopeStatus) -> list[tuple[Replaced, str]]:
    """Each with the section of its finding."""
    return [(item, _state(item, status)) for item in replaced_in(status.workspace).values()]


def _drift(item: Replaced, state: str, status: ScopeStatus) -> Finding:
    key = item.key
    scope = status.workspace.scope
    if state == findings.EDITED:
        words = "was changed on disk"
        remedy = Remedy("import", (key.id,), needs_approval=True, purpose="keep it")
    elif state == findings.OUTDATED:
        words = "has changed in its source"
        remedy = findings.after_import(key, "refresh", scope)
    else:
        words = "is no longer in its source"
        remedy = findings.after_import(key, "remove", scope)
    return Finding(scope, state, f"{key} ({item.manager}) {words}", (remedy,), key)


def amended(found: list[Finding], status: ScopeStatus) -> list[Finding]:
    """One finding stands for all that have no drift of their own."""
    judged = states(status)
    if not judged:
        return found
    keys = {item.key for item, _ in judged}
    amended = [finding for finding in found if finding.item not in keys]
    amended += [_drift(item, state, status) for item, state in judged if state != findings.NOT_IMPORTED]
    for takeover in status.workspace.takeovers:
        count = sum(item.manager == takeover.manager and state == findings.NOT_IMPORTED for item, state in judged)
        if count:
            items = "1 item is" if count == 1 else f"{count} items are"
            take = Remedy("import", ("--from", takeover.manager, "-y"), needs_approval=True)
            text = f"{items} still {takeover.title}'s"
            amended.append(Finding(status.workspace.scope, findings.NOT_IMPORTED, text, (take,)))
    return amended
