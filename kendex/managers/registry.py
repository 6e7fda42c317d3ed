"""The managers that share our manifest, and a workspace that knows what they have installed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from kendex.managers import rust_kendex
from kendex.model import Key
from kendex.state import workspace
from kendex.state.scope import Scope
from kendex.state.workspace import Takeover, Workspace

if TYPE_CHECKING:
    from kendex.managers.replaced import Replaced


class Manager(Protocol):
    """One module of this package."""

    NAME: str  # as `list` shows it
    LOCK: str  # a file at the top of each project that uses it

    def takeover(self, found: Workspace) -> Takeover | None:
        """What it has installed of the items that the manifest declares, and kendex has not replaced yet."""

    def replaced(self, its_own: Takeover, found: Workspace) -> dict[Key, Replaced]:
        """The same, item by item."""


SHARING: dict[str, Manager] = {rust_kendex.NAME: rust_kendex}


def shares_manifest(manager: str | None) -> bool:
    return manager in SHARING


def replaced_in(found: Workspace) -> dict[Key, Replaced]:
    items: dict[Key, Replaced] = {}
    for takeover in found.takeovers:
        if takeover.manager in SHARING:
            items |= SHARING[takeover.manager].replaced(takeover, found)
    return items


def with_takeovers(found: Workspace) -> Workspace:
    takeovers = [manager.takeover(found) for manager in SHARING.values()]
    return found._replace(takeovers=[takeover for takeover in takeovers if takeover])


def load_workspace(scope: Scope, rebuild_lock: bool = False) -> Workspace:
    return with_takeovers(workspace.load(scope, rebuild_lock))


def settled_workspace(scope: Scope) -> Workspace:
    """For a verb that only reads, and that is `reading` the scope."""
    workspace.require_settled(scope)
    return load_workspace(scope)
