"""A kind is one module, and the pipeline goes by its traits."""

import ast

import pytest

from kendex.kinds.registry import KINDS, kind_named
from tests.support.world import REPOSITORY

# What another tool does with each kind is a fact of that tool's format.
READERS_OF_OTHER_FORMATS = ("kendex/sources/catalog/", "kendex/actions/importing/")


def is_test_of_a_kind(node):
    if not isinstance(node, ast.Compare):
        return False
    subject = ast.unparse(node.left)
    names = [one.value for other in node.comparators for one in ast.walk(other) if isinstance(one, ast.Constant)]
    return subject.endswith("kind") and any(name in KINDS for name in names)


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_has_its_module_and_names_only_kinds(name):
    kind = kind_named(name)

    assert kind.name == name
    assert {kind.files_kind, kind.offered_as, kind.may_install_as, kind.keeps_single} <= {"", *KINDS}


def test_the_pipeline_asks_for_traits_and_not_for_names():
    found = []
    for path in sorted(REPOSITORY.glob("kendex/**/*.py")):
        name = path.relative_to(REPOSITORY).as_posix()
        if not name.startswith(("kendex/runtime/", *READERS_OF_OTHER_FORMATS)):
            nodes = ast.walk(ast.parse(path.read_bytes()))
            found += [f"{name}:{node.lineno}" for node in nodes if is_test_of_a_kind(node)]

    assert found == []


@pytest.mark.cold
def test_verifying_skills_loads_no_other_kind(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy")

    log = world.kendex("verify", env={"PYTHONVERBOSE": "1"}).stderr

    assert "import 'kendex.kinds.skill'" in log
    for module in ("kendex.kinds.hook", "kendex.kinds.agent", "kendex.kinds.pi_extension", "click", "tomlkit"):
        assert f"import '{module}'" not in log
