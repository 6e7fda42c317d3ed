"""What a kind is described by, and what rendering an item takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from kendex.formats.values import without_empty, without_none
from kendex.harnesses.places import Places
from kendex.harnesses.registration.hook_table import NamedHandlers
from kendex.harnesses.rules import Route
from kendex.harnesses.settings import ScopeView
from kendex.kinds.surroundings import Surroundings
from kendex.model import EMPTY, Blob, Files, Handler, Item, Key, Output, Record, Table


class Options(NamedTuple):
    """What shapes one item besides its content and its harnesses."""

    instructions: str = ""  # for a skill
    optional_dependencies: Sequence[str] | None = None
    launch_instructions: str = ""  # for an agent, as are the next three
    additional_instructions: str = ""
    skills: Sequence[str] | None = None
    overrides: Mapping[str, Table] = EMPTY  # by harness
    definition: Table = EMPTY  # of an item that lives in the manifest itself
    server_files: Mapping[str, str] = EMPTY  # by harness, where that is not the usual one
    routes: Mapping[str, Route] = EMPTY  # of a rule, by harness
    hooks: NamedHandlers = ()  # that the registration is for
    global_path: str = ""  # of a Pi package's global copy
    whole: bool = False  # whether Claude Code is to load a plugin as a plugin
    runtime_parts: Sequence[str] = ()  # that the hooks ask for; empty is all of the runtime
    keeps_runtime: bool = False  # whether a Pi package cannot reach the scope's
    way_from_top: str = ""  # of the checkout, to a project that lies below that

    def stored(self) -> dict[str, Any]:
        """As they are hashed into the lock."""
        stored = without_empty(
            {
                "skill-instructions": self.instructions,
                "agent-launch-instructions": self.launch_instructions,
                "agent-additional-instructions": self.additional_instructions,
                "agent-frontmatter": dict(self.overrides),
                "hooks": [[name, list(handler.stored().values())] for name, handler in self.hooks],
                "path": self.global_path,
                "routes": {name: [route.how, route.where, route.listed_in] for name, route in self.routes.items()},
                "whole": self.whole,
                "parts": list(self.runtime_parts),
                "keeps-runtime": self.keeps_runtime,
            }
        )
        stored |= without_none({"optional-dependencies": self.optional_dependencies, "agent-skills": self.skills})
        stored |= {f"{harness}-file": path for harness, path in self.server_files.items()}
        return stored | dict(self.definition)


NO_OPTIONS = Options()


class Target(NamedTuple):
    """How the manifest wants an item installed."""

    key: Key  # the name that it is installed under
    harnesses: tuple[str, ...]
    places: Places
    copy: bool = False
    options: Options = NO_OPTIONS
    source: str = ""  # the source's name in the manifest
    address: str = ""
    surroundings: Surroundings | None = None


class Rendering(NamedTuple):
    outputs: tuple[Output, ...] = ()
    unsupported: Mapping[str, str] = EMPTY  # harness -> reason
    notes: tuple[str, ...] = ()  # what the user should know: repairs, dropped fields
    needs: tuple[Key, ...] = ()  # by their names in the same catalog
    handlers: tuple[Handler, ...] = ()  # each with the harnesses where the dispatcher runs it
    imports: tuple[str, ...] = ()  # the files of the runtime that a hook's own import
    neighbours: tuple[Key, ...] = ()  # further needs, by their full names, which count only if the catalog has them
    runs_code: bool = False  # though its kind does not


class Kind(NamedTuple):
    name: str
    render: Callable[[Item, Files, Target], Rendering]
    # Whether an item of this name could have this output. A lock can claim nothing else.
    owns: Callable[[Key, Output, Places], bool]

    # In the manifest and on the command line
    is_implied: bool = False  # kendex adds it by itself, and nothing depends on it
    option_tables: tuple[str, ...] = ()  # the manifest's tables that have a row for each item
    scaffold: Mapping[str, str] = EMPTY  # what `init` writes; `NAME` stands for the item's name

    # Its code
    runs_code: bool = False
    holds_code: bool = False  # whether a file that is added to its folder could be loaded as code
    is_dispatched: bool = False  # whether the dispatcher runs it, so that it comes and goes with its registration
    runners: tuple[Key, ...] = ()  # the items that run it; without one of them it does nothing
    is_launched: bool = False  # whether it is a command or a URL that the harness starts, and `[require]` may list
    is_package: bool = False  # of npm's, which may have scripts, hooks of its own, and a copy in the global scope
    is_settings: bool = False  # whether it is installed as JSON, in which its commands stand

    # Its text
    main_file: str = ""  # the Markdown file with its front matter
    is_all_prose: bool = False  # whether a model may read any of its files
    needs_description: bool = False  # whether a model chooses it by that
    is_instruction: bool = False  # whether it is sent unasked, from both scopes, within a harness's budget
    tools_are_limit: bool = False  # as opposed to those that run without asking
    is_named_with_group: bool = False  # whether a harness calls one in a subfolder `FOLDER:NAME`
    refers_to_source: bool = False  # whether its links may lead to any file of its source

    # What it needs
    has_members: bool = False  # whether what it needs must come from its own source
    members_need_sources: bool = False  # whether `add` declares the other sources that its members name
    is_group: bool = False  # whether it is nothing but its members
    optional_needs: Callable[[Item, Files], list[str]] | None = None  # what `add --with` may take along

    # Its part in a plugin
    is_shared_tree: bool = False  # all files of a plugin or a source, which other items refer to
    is_whole_plugin: bool = False  # whether a harness loads it as a plugin, with the members of its bundle
    files_kind: str = ""  # of the item of the same name that holds its files, if that is another
    offered_as: str = ""  # the kind that it has in a source, if that is another

    # How it is installed
    only_harness: str = ""
    default_harness: str = ""  # where none is in use or named
    may_install_as: str = ""  # a kind whose names it must then keep clear of
    can_copy: bool = False  # whether `method` bears on it, or on what it needs
    keeps_single: str = ""  # the kind of the item of the same name that would load twice without it
    overrides: bool = False  # whether its entry stands in for one of the user's, which comes back afterwards
    is_locked: bool = True  # as opposed to known only to this checkout
    # Options that depend on what the user already has, given the harnesses.
    situate: Callable[[Sequence[str], ScopeView], Options] | None = None
    shares_entries: bool = False  # whether several of its items may want the same entry, which goes with the last
    # An entry in which the user keeps a choice about the item. No record owns it, and it goes with the item.
    users_choice: Callable[[Key, Record, Places], Output] | None = None

    # In the source `local`
    local_path: str = ""  # with `{name}`, and for a lone file `{suffix}`
    can_fork: bool = False
    # Its source file with an edit, given that file, what was rendered and what is found. None if it cannot tell.
    carry_edit: Callable[[Blob, bytes, bytes], Blob | None] | None = None
    can_adopt: bool = False
    instead_of_adopting: str = "`kendex add` the folder that holds it"

    @property
    def is_folder(self) -> bool:
        """Whether its items are folders in a source, and not lone files."""
        return self.local_path.endswith("{name}")

    @property
    def is_page_in_folder(self) -> bool:
        """Whether its items are folders that are known by their `main_file`, and installed as they are."""
        return self.is_folder and bool(self.main_file)
