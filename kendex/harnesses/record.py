"""What a harness is described by. A capability that its record omits is unsupported."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from kendex.harnesses.content import Written
from kendex.harnesses.places import SKILL, Loads, Location, Places
from kendex.harnesses.rules import Rules
from kendex.harnesses.settings import Obstacle, ScopeView, Switch
from kendex.model import EMPTY, Form, Output, Table
from kendex.runtime.table import LONGEST

if TYPE_CHECKING:
    from kendex.harnesses.agents import Agent
    from kendex.harnesses.commands import Command
    from kendex.harnesses.servers import Server
    from kendex.runtime.dialects.vocabulary import Dialect

Variables = Callable[[str], str]  # gives a variable of the environment
Entry = dict[str, Any]


class SkillBudget(NamedTuple):
    """Skills past it, in the order of their names, are listed without a description."""

    characters: int
    per_skill: int  # what surrounds a name and a description
    caveat: str = ""


class Skills(NamedTuple):
    # A skill's front matter as the harness needs it in order to load the skill.
    fit: Callable[[dict[str, Any]], dict[str, Any]] = dict
    reads_shared: bool = True  # `.agents/skills`
    # Once its global folder is moved away from `~/<this>`, it no longer reads the shared skills in home.
    usual_folder: str = ""
    hides_from_model: bool = True  # whether it obeys `disable-model-invocation`
    policy_file: str = ""  # a file in the skill that it has to be told that in
    loads_namesakes: bool = False  # as opposed to keeping one skill of each name
    lists_descriptions: bool = True  # in its first request
    budget: SkillBudget | None = None
    finds_above: bool = True  # in the folders between the working one and the top of the checkout
    only_shared_above: bool = False  # There it reads the folder that harnesses share, and not its own.


class Agents(NamedTuple):
    pattern: str  # the path within its folder, with `{}` for the name
    write: Callable[["Agent"], Written]
    # The overrides that a `role` implies, given the agent's name and that role.
    role_defaults: Callable[[str, str], Table] | None = None


class Commands(NamedTuple):
    pattern: str
    write: Callable[["Command"], Written]
    borrows_from: str = ""  # a harness whose commands in a project it lists too

    @property
    def are_skills(self) -> bool:
        return self.pattern.endswith(SKILL)


class Servers(NamedTuple):
    file: Location
    key: str
    write: Callable[["Server"], Written]
    fallback: str = ""  # a file in a project that counts only while `file` is not there


class Entries(NamedTuple):
    """The harness starts a command for each event, which an entry in one of its files names."""

    file: str  # in its folder
    form: Form  # "file" where all of it is ours
    shape: Callable[[str, str], Entry]  # the entry for an event and a command
    matcher: str = ""  # how it spells a list of tools; empty where the entry's text must never change
    # A shell expression for the folder in which it was started, if it may run an entry in another.
    started_in: str = ""
    # What shows that the folder `$d`, on the way up from there, is a project that has hooks.
    project_test: str = '-f "$d/.kendex/runtime/oneshot.py"'
    local_file: str = ""  # in its folder at a checkout's top: not committed, and read from any subfolder
    also_read_by: tuple[str, ...] = ()  # other harnesses
    uses_login_shell: bool = False  # which may be fish
    notice_field: str = '"systemMessage"'  # what precedes a line for the user in its answer


class Bridge(NamedTuple):
    """The harness loads a little TypeScript, which keeps one runtime alive."""

    output: Callable[[Places, str], Output]  # given the harness's folder
    files: tuple[str, ...]  # of the runtime, that it loads


class Hooks(NamedTuple):
    events: Mapping[str, str]  # Claude Code's name for each -> the harness's
    registration: Entries | Bridge
    unfit: Mapping[str, str] = EMPTY  # events that it has, and why they will not do
    switches: tuple[Switch, ...] = ()
    flaws: Callable[[ScopeView], Iterable[Obstacle]] | None = None  # for which it ignores a file of ours
    runs_plugins: bool = False  # whether it runs the handlers of its own plugins as they are written
    needs_project_root: bool = False  # whether it loads a project's hooks only when it is started at the top
    carries_projects: bool = False  # whether its global registration then runs them
    inner_project_carries: bool = False  # whether that of a project in the subfolder does too, for every event
    is_verified: bool = True  # against the harness itself


class Harness(NamedTuple):
    name: str
    title: str
    folder: str  # in a project
    roots: Callable[[Variables, str], dict[str, str]]  # its global folders, given variables and home
    skills: Skills | None = None
    agents: Agents | None = None
    commands: Commands | None = None
    rules: Rules | None = None
    servers: Servers | None = None
    hooks: Hooks | None = None
    plugin_switches: Location | None = None  # the file with `enabledPlugins`
    also_loads: tuple[Loads, ...] = ()  # besides what kendex installs into
    # What the user has yet to agree to in the harness. Omitted where it asks nothing, or works only once it has.
    trust: Callable[["Harness", ScopeView], Iterable[Obstacle]] | None = None
    aliases: tuple[str, ...] = ()
    project_marker: str = ""  # what shows that a project uses it, where its folder does not

    @property
    def dialect(self) -> "Dialect":
        """It has the table of tools, which the runtime needs too."""
        from kendex.runtime.dialects.vocabulary import Dialect, dialect_of

        return dialect_of(self.name) if self.hooks else Dialect(self.name)

    @property
    def entries(self) -> Entries | None:
        return self.hooks.registration if self.hooks and isinstance(self.hooks.registration, Entries) else None

    def root(self, places: Places) -> str:
        """Its folder, as outputs name it."""
        return f"${self.name}" if places.is_global else self.folder

    def path(self, location: Location, places: Places) -> str:
        path = location.home if places.is_global else location.project
        return path.replace("@", self.root(places))

    def marker(self, places: Places) -> str:
        return self.project_marker if self.project_marker and not places.is_global else self.root(places)

    def shares_skills(self, places: Places) -> bool:
        if not self.skills or not self.skills.reads_shared:
            return False
        if self.skills.usual_folder and places.is_global:
            return places.roots[self.name] == f"{places.roots['home']}/{self.skills.usual_folder}"
        return True

    def skills_folder(self, places: Places) -> str:
        """The one that it is served from."""
        return places.shared_skills if self.shares_skills(places) else f"{self.root(places)}/skills"


def same_names(events: str) -> dict[str, str]:
    """For a harness that calls these events what Claude Code calls them."""
    return {event: event for event in events.split()}


def camel_case_names(events: str) -> dict[str, str]:
    return {event: event[0].lower() + event[1:] for event in events.split()}


# The dispatcher keeps its own deadlines. A harness lets a call through on its own, so that must come later.
TIMEOUT = LONGEST + 60


def grouped(command: str, timeout: int = TIMEOUT, **more: str) -> Entry:
    """An entry in the shape of Claude Code's."""
    return {"hooks": [{**more, "type": "command", "command": command, "timeout": timeout}]}
