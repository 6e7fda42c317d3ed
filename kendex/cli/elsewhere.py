"""`-C DIR` and `--all-projects`: working on a project other than the one that the user is in."""

import os
import shlex
import sys

from kendex.cli.verb import UsageError
from kendex.reports import verify_projects
from kendex.runtime.system import paths
from kendex.state import projects
from kendex.state.scope import LOCK, MANIFEST, Scope, find_project


def split_folders(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The folder of each `-C`, wherever it stands before a `--`, and the other arguments."""
    folders = []
    others: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            others += [word, *words]
        elif word.startswith("-C"):
            folders.append(word[2:] or next(words, ""))
        else:
            others.append(word)
    return folders, others


def was_entered() -> bool:
    """Whether `-C` was given. The command line then ends with it."""
    return sys.argv[-2:] == ["-C", os.environ.get("PWD")]


def enter(folders: list[str]) -> str:
    """As with git, each is relative to the one before. Gives where that ends."""
    for folder in folders:
        if not folder:  # An unset shell variable must not stand for the working directory.
            raise UsageError("-C needs a folder")
        try:
            os.chdir(folder)
        except OSError as error:
            raise UsageError(f"-C {folder}: {error.strerror}") from None
    os.environ["PWD"] = os.getcwd()
    return os.environ["PWD"]


class Elsewhere(Scope):
    """A project whose remedies must say where they are to run."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self.flag = f" -C {shlex.quote(root)}"


class OneOfMany(Elsewhere):
    """A project whose output must say which one it is about."""

    def labelled(self, text: str) -> str:
        return f"{text} ({title(self)})"


class Nested(OneOfMany):
    """A project that goes by its path within the one that the command is for."""

    def __init__(self, root: str, outer: Scope) -> None:
        super().__init__(root)
        self.path = outer.show(root)


def with_nested(scope: Scope) -> list[Scope]:
    """A project and those within it. The top of a monorepo need not be a project itself."""
    if scope.is_global:
        return [scope]
    nested: list[Scope] = [Nested(one.base, scope) for one in verify_projects.nested_in(scope)]
    is_project = any(os.path.exists(os.path.join(scope.folder, name)) for name in (MANIFEST, LOCK))
    return [scope, *nested] if is_project or not nested else nested


def title(scope: Scope) -> str:
    """`project` or `global`; among many projects, its path."""
    if isinstance(scope, Nested):
        return scope.path
    return Scope().show(scope.base) if isinstance(scope, OneOfMany) else scope.name


def subject(scope: Scope) -> str:
    """What a sentence calls it."""
    return title(scope) if isinstance(scope, OneOfMany) else f"the {scope.name} scope"


def located(text: str, scope: Scope) -> str:
    """Among many projects, a message begins with the one that it is about."""
    return f"{title(scope)}: {text}" if isinstance(scope, OneOfMany) else text


def every_project() -> list[Scope]:
    """Those that kendex has written in, and the present one, which may be a fresh clone."""
    roots = {scope.base for scope in projects.known()}
    here = find_project()
    if here and os.path.exists(os.path.join(here.base, MANIFEST)):
        roots.add(here.base)
    return [OneOfMany(root) for root in sorted(set(map(os.path.realpath, roots)))]


def projects_around(scope: Scope) -> list[Scope]:
    """Those whose hooks run in this one too. Outside a checkout, a folder above could be anyone's."""
    roots = [] if scope.is_global else paths.projects_above(scope.base)
    if roots and paths.checkout_of(scope.base) is None:
        known = {one.base for one in projects.known()}
        roots = [root for root in roots if root in known]
    return [OneOfMany(root) for root in roots]
