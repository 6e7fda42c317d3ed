"""What must hold before a source is read. `Sources` asks this for every fetch, whichever verb wants it."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from kendex.model import Source
from kendex.state import approvals, constraints

if TYPE_CHECKING:
    from kendex.state.constraints import Constraints


class Permission(NamedTuple):
    """What a command may contact."""

    only_approved: bool = False  # Nobody is there to have asked for it.
    users_own: Collection[Source] = ()  # those of the global manifest, which need no approval
    constraints: Collection["Constraints"] = ()  # of the scope that is being worked on


def _is_on_this_machine(source: Source, permission: Permission) -> str:
    if source.is_named_by_server and source.location.lower().startswith("file:"):
        return f"source '{source.name}' points at {source.address} on this machine, which a remote source may not do"
    return ""


def _is_unapproved(source: Source, permission: Permission) -> str:
    needs_approval = permission.only_approved and source.remote and source not in permission.users_own
    if needs_approval and not approvals.has(source.location):
        return f"source '{source.name}' is not approved"
    return ""


def forbidden(source: Source, permission: Permission) -> str:
    """What is read without the network is judged by the items that it gives."""
    if not source.remote or not permission.constraints:
        return ""
    forbidding = constraints.forbidding(source, permission.constraints)
    if forbidding:
        return f"{source.address} is not among the sources that {forbidding.origin} allows"
    return ""


GATES = (_is_on_this_machine, _is_unapproved, forbidden)


def refusal(source: Source, permission: Permission) -> str:
    """Empty if every gate lets the source pass."""
    for gate in GATES:
        reason = gate(source, permission)
        if reason:
            return reason
    return ""
