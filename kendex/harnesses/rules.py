"""How a harness takes standing instructions: the types of a record's `rules`, and the writers that records share."""

import json
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from kendex import lazy
from kendex.formats.values import list_at
from kendex.harnesses.places import Location
from kendex.harnesses.settings import ScopeView, layers, setting
from kendex.model import Table
from kendex.replay import reads
from kendex.runtime.system.paths import upwards

# The instruction files that a harness looks for. It loads all of the first tier in which it finds any.
Tiers = tuple[tuple[str, ...], ...]

NOWHERE = Location("")
SCOPE_KEYS = ("paths", "applyTo", "globs")

_BRACES = lazy.pattern(r"\{([^{}]*,[^{}]*)\}")
_MAX_SPELLINGS = 200


class Rule(NamedTuple):
    description: str = ""
    globs: tuple[str, ...] = ()
    is_on_request: bool = False  # The model, or the user, decides when it is needed.

    @property
    def is_always_on(self) -> bool:
        return not self.globs and not self.is_on_request


class Folder(NamedTuple):
    """A folder in which each rule is a file."""

    location: Location
    suffix: str = ".md"
    header: Callable[[Rule], list[str]] | None = None  # the lines of front matter; None if it has no globs
    understands: Callable[[Table], bool] | None = None  # whether it reads a source's front matter as that is meant
    takes_requests: bool = False  # whether it has rules that the model asks for


class Listed(NamedTuple):
    """A list in a settings file, which has to name a place of ours before the harness loads that."""

    files: tuple[Location, ...]  # the last that has the list counts, else the first
    key: str


class Budget(NamedTuple):
    """How many bytes of a project's instruction files it sends."""

    size: int
    key: str
    files: tuple[str, ...]  # that may set `key`; a later one wins


class Rules(NamedTuple):
    project: Tiers
    home: Tiers = ()
    configured: Callable[[Tiers, ScopeView], Tiers] | None = None  # the tiers as the user's settings change them
    imports_in: tuple[str, ...] = ()  # the names of the files in which it expands `@path`
    folder: Folder | None = None
    borrows_from: str = ""  # a harness whose folder in a project it reads too
    # The file that gets a block, where a folder will not do and the harness has no instruction file yet.
    new_file: Location = NOWHERE
    prefers_import: bool = False  # whether a block in a project is one line, which other readers do not expand
    spare_file: str = ""  # in a project, in place of a `new_file` that would hide one of the user's
    listed: Listed | None = None  # for its folder, or its `spare_file`
    budget: Budget | None = None
    appended: tuple[str, ...] = ()  # to its system prompt: the first of these files that exists


class Route(NamedTuple):
    """How a rule's text reaches one harness."""

    how: Literal["folder", "block", "import"]
    where: str  # the harness whose folder it is, or the file with the block
    listed_in: str = ""  # the settings file that has to name that
    is_doubled: bool = False  # the user's own imports or links bring it to the harness again


def first_of(*paths: str) -> Tiers:
    return tuple((path,) for path in paths)


def all_of(*paths: str) -> Tiers:
    return (paths,)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _described(rule: Rule) -> list[str]:
    return [f"description: {_quoted(rule.description)}"] if rule.description else []


def _with_paths(rule: Rule) -> list[str]:
    paths = ["paths:", *(f"  - {_quoted(glob)}" for glob in rule.globs)] if rule.globs else []
    return [*_described(rule), *paths]


def _with_apply_to(rule: Rule) -> list[str]:
    return [*_described(rule), f"applyTo: {_quoted(','.join(rule.globs) or '**')}"]


def _without_braces(glob: str) -> list[str]:
    spellings: list[str] = []
    todo = [glob]
    while todo and len(spellings) + len(todo) < _MAX_SPELLINGS:
        one = todo.pop(0)
        found = _BRACES.search(one)
        if found:
            todo += [one[: found.start()] + choice + one[found.end() :] for choice in found[1].split(",")]
        else:
            spellings.append(one)
    return [glob] if todo else spellings


def _as_cursor_writes(rule: Rule) -> list[str]:
    """Its globs stand bare, and every comma parts two of them."""
    globs = [spelling for glob in rule.globs for spelling in _without_braces(glob)]
    lines = [f"globs: {','.join(globs)}"] if globs else []
    return [*_described(rule), *lines, f"alwaysApply: {json.dumps(rule.is_always_on)}"]


def _only(key: str, shapes: tuple[type, ...]) -> Callable[[Table], bool]:
    def understands(fields: Table) -> bool:
        stated = fields.keys() & {*SCOPE_KEYS, "alwaysApply"}
        return not stated or (key in stated and "alwaysApply" not in stated and isinstance(fields[key], shapes))

    return understands


def with_paths(location: Location, shapes: tuple[type, ...] = (str, list)) -> Folder:
    """Claude Code's format. `shapes` are what `paths` may be."""
    return Folder(location, ".md", _with_paths, _only("paths", shapes))


def with_apply_to(location: Location) -> Folder:
    """Copilot's format."""
    return Folder(location, ".instructions.md", _with_apply_to, _only("applyTo", (str, list)))


def with_globs(location: Location) -> Folder:
    """Cursor's format."""
    return Folder(location, ".mdc", _as_cursor_writes, lambda fields: "alwaysApply" in fields, takes_requests=True)


def _names(scope: ScopeView, files: Sequence[str], *key: str) -> list[str]:
    value, _ = setting(layers(scope, files), *key)
    return [value] if isinstance(value, str) else [name for name in list_at(value) if isinstance(name, str)]


def renamed_by(files: Sequence[str], home: str) -> Callable[[Tiers, ScopeView], Tiers]:
    """For a harness whose `context.fileName` replaces the usual names. `home` is its global folder."""

    def configured(usual: Tiers, scope: ScopeView) -> Tiers:
        names = _names(scope, files, "context", "fileName")
        if not names:
            return usual
        return all_of(*(f"{home}/{name}" if scope.is_global else name for name in names))

    return configured


def with_fallbacks(key: str, files: Sequence[str]) -> Callable[[Tiers, ScopeView], Tiers]:
    """For a harness whose settings name further files to look for in a project."""

    def configured(usual: Tiers, scope: ScopeView) -> Tiers:
        return usual if scope.is_global else usual + first_of(*_names(scope, files, key))

    return configured


def as_claude_chooses(usual: Tiers, scope: ScopeView) -> Tiers:
    """A CLAUDE.md above the project hides AGENTS.md too, and a setting loads both."""
    if scope.is_global:
        return usual
    key = ("pluginConfigs", "agents-md@builtin", "options", "instructionFiles")
    if _names(scope, ["$claude/settings.json"], *key) == ["claude-md-and-agents-md"]:
        return all_of(*(path for tier in usual for path in tier))
    own = scope.locate("$claude/CLAUDE.md")
    above = (f"{folder}/{name}" for folder in list(upwards(scope.base))[1:] for name in usual[0])
    return usual[:1] if any(path != own and reads.exists(path) for path in above) else usual
