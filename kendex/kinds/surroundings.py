"""What rendering an item may know about the rest of its source. None of it is part of the item's content hash."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from kendex.model import EMPTY, Files, Handler, Key, Table

# A whole source, for items that refer to files of it which no plugin of theirs holds. It installs as `@SOURCE`.
SOURCE_FILES = Key("plugin-files", "@source")


class PluginFacts(NamedTuple):
    name: str
    root: str  # in its source
    dialect: str  # whose format it is in
    members: Sequence[Key] = ()
    handlers: Sequence[Handler] = ()
    servers: Mapping[str, Table] = EMPTY  # by the names that it gives them
    programs: Sequence[str] = ()  # in its `bin/`
    defaults: Mapping[str, str] = EMPTY  # of the options that its own harness would ask the user for
    left_out: Sequence[str] = ()  # its parts that kendex has no kind for

    def members_of(self, *kinds: str) -> list[Key]:
        return [key for key in self.members if key.kind in kinds]


class Surroundings(Protocol):
    """Keys are full names in the catalog, and paths those of the source."""

    @property
    def plugin(self) -> PluginFacts | None:
        """The one that the item is, or is part of."""

    @property
    def tree(self) -> Key | None:
        """The item that holds the files around it: its plugin's, or else its source's."""

    @property
    def folder(self) -> str:
        """Where the item's Markdown file is."""

    def in_tree(self, path: str) -> tuple[Key, str] | None:
        """The tree that holds a file or folder, and where that is within it. Outside a plugin, it is the source's."""

    def skill_at(self, path: str) -> tuple[Key, str] | None:
        """The skill that holds a file or folder, and that skill's folder."""

    def offers(self, key: Key) -> bool: ...

    def read(self, key: Key) -> Files: ...

    def usual_name(self, key: Key) -> Key:
        """The name that an item is installed under, unless the user gives it another."""

    def needed_as(self, key: Key) -> Key:
        """The name that an item is installed under when this one needs it."""
