"""Becoming a scope's one writer."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kendex.errors import KendexError
from kendex.install.apply import recovery
from kendex.runtime.system import locks
from kendex.state.disk import Disk
from kendex.state.scope import Scope, home


@contextmanager
def writing(scope: Scope, waiting: Callable[[], object]) -> Iterator[recovery.Recovery | None]:
    """Gives what became of an interrupted command, if there was one."""
    with locks.exclusive(home("locks", scope.id), waiting):
        if not scope.is_global:
            _refuse_links_in_state(scope)
        yield recovery.recover(scope) if _may_have_remains(scope) else None


def _may_have_remains(scope: Scope) -> bool:
    """A command that has ended well leaves no stage and no journal, and a state folder only with a receipt."""
    journals, name = os.path.split(scope.journal)
    if os.path.isdir(journals) and any(other.startswith(name) for other in os.listdir(journals)):
        return True
    if not os.path.isdir(scope.state):
        return False
    return os.path.lexists(f"{scope.state}/stage") or not os.path.exists(scope.receipt)


def _refuse_links_in_state(scope: Scope) -> None:
    Disk(scope).place(".kendex/state/stage/slot")  # It refuses a link that leads outside the project.
    if not os.path.isdir(scope.state):
        return
    for name in os.listdir(scope.state):
        if os.path.islink(f"{scope.state}/{name}"):
            raise KendexError(f"{scope.state}/{name} is a link, which kendex never makes there. Delete it.")
