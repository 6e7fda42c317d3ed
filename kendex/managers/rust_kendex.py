"""The Rust kendex, whose manifest is ours too. Most scopes have no lock of its, and never load `rust_lock`."""

from __future__ import annotations

import os

from kendex.managers import rust_lock
from kendex.model import Key
from kendex.replay import reads
from kendex.state.workspace import Takeover, Workspace

NAME = "rust-kendex"
LOCK = ".kendex-lock.json"


def takeover(found: Workspace) -> Takeover | None:
    path = os.path.join(found.scope.folder, "lock.json" if found.scope.is_global else LOCK)
    text = reads.text(path)
    return None if text is None else rust_lock.takeover(found, path, text)


def installed(found: Workspace) -> dict[Key, rust_lock.Replaced]:
    own = [one for one in found.takeovers if one.manager == rust_lock.TITLE]
    return rust_lock.items_in(own[0], found) if own else {}
