"""What a manager that shares our manifest has installed. The plan replaces it."""

from typing import NamedTuple

from kendex.model import Key, Source


class Replaced(NamedTuple):
    """An item that is still as that manager installed it."""

    key: Key
    manager: str
    source: Source | None  # None if the manifest no longer declares it
    commit: str  # empty where its lock has none
    harnesses: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # of its files and folders, past any links
    edited: tuple[str, ...] = ()  # those of them that its own hashes do not fit
    has_hashes: bool = False
    needs: tuple[Key, ...] = ()
