"""Most tests fork a kendex that has imported everything. These hold what that would hide."""

import ast
import sys
from graphlib import TopologicalSorter

import pytest

from kendex.replay.usage import VERBS
from tests.support.world import REPOSITORY

pytestmark = pytest.mark.cold

# Prints what a module of kendex's takes from its surroundings while it is imported.
WATCH_IMPORTS = """
import importlib, os, pkgutil, sys, time
import kendex

def watch(owner, name):
    real = getattr(owner, name)
    def watched(*arguments):
        frame = sys._getframe(1)
        # optparse and click look for a translation of their own words, and have none.
        while frame.f_code.co_name != "<module>" and frame.f_globals["__name__"] != "gettext":
            frame = frame.f_back
        if frame.f_globals["__name__"].startswith("kendex"):
            print(frame.f_globals["__name__"], name)
        return real(*arguments)
    setattr(owner, name, watched)

watch(type(os.environ), "__getitem__")
watch(time, "time")
for name in ("getcwd", "getpid", "isatty", "umask"):
    watch(os, name)
for module in pkgutil.walk_packages(kendex.__path__, "kendex."):
    importlib.import_module(module.name)
"""


def imports_at_the_top(path):
    """Each name that a module imports as it loads, with the module that it takes it from."""
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import):
            yield from ((alias.name, alias.name) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield from ((f"{statement.module}.{alias.name}", statement.module) for alias in statement.names)


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_starts_in_a_new_process(world, verb):
    assert f"Usage: kendex {verb}" in world.kendex(verb, "--help").stdout


def test_imports_form_no_cycle_so_that_any_module_can_come_first():
    modules = {}
    for path in REPOSITORY.glob("kendex/**/*.py"):
        name = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts)
        modules[name.removesuffix(".__init__")] = path
    graph = {
        module: {name if name in modules else origin for name, origin in imports_at_the_top(path)}
        for module, path in modules.items()
    }

    order = list(TopologicalSorter(graph).static_order())

    assert order.index("kendex.errors") < order.index("kendex.cli.main")


def test_no_module_reads_its_surroundings_while_it_is_imported(world):
    assert world.run(sys.executable, "-c", WATCH_IMPORTS).stdout == ""
