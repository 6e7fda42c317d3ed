"""The Rust kendex, whose manifest is ours too. Most scopes have no lock of its, and never load `rust_lock`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kendex.model import Key
from kendex.replay import reads
from kendex.state.workspace import Takeover, Workspace

if TYPE_CHECKING:
    from kendex.managers.replaced import Replaced

NAME = "rust-kendex"
TITLE = "the original kendex"
LOCK = ".kendex-lock.json"


def takeover(found: Workspace) -> Takeover | None:
    path = os.path.join(found.scope.folder, "lock.json" if found.scope.is_global else LOCK)
    text = reads.text(path)
    if text is None:
        return None
    from kendex.managers import rust_lock

    return rust_lock.takeover(found, path, text)


def replaced(its_own: Takeover, found: Workspace) -> dict[Key, Replaced]:
    from kendex.managers import rust_lock

    return rust_lock.items_in(its_own, found)
