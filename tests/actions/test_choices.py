"""Flags of `add` whose effect is saved in the manifest."""

import tomllib

import pytest

from tests.support.world import skill, snapshot


@pytest.fixture
def kit(kit):
    agent = "---\nname: scout\ndescription: Looks around\nskills: [tidy]\n---\nLook.\n"
    kit.commit(skill("web", extra="dependencies:\n  optional: [tidy, review]\n") | {"agents/scout.md": agent})
    return kit


def test_optional_dependencies_come_only_when_asked_for_and_add_up(world, kit):
    world.kendex("add", kit.url, "--skill", "web")
    assert world.skills() == {"web"}

    world.kendex("add", "--skill", "web", "--with", "tidy")
    assert world.skills() == {"web", "tidy"}

    world.kendex("add", "--skill", "web", "--with", "review")
    assert world.skills() == {"web", "tidy", "review"}


def test_with_is_saved_only_for_skills_that_have_the_dependency(world, kit):
    world.kendex("add", kit.url, "--all", "--with", "tidy", "--yes")

    assert tomllib.loads(world.read("kendex.toml"))["optional-dependencies"] == {"web": ["tidy"]}


def test_an_unknown_optional_dependency_is_refused_with_the_nearest(world, kit):
    before = snapshot(world.project)

    assert "'tidy'" in world.kendex("add", kit.url, "--skill", "web", "--with", "tidi", code=1).stderr
    assert snapshot(world.project) == before


@pytest.mark.parametrize(
    ("item", "flags", "chosen", "plain"),
    [
        (("--skill", "web"), ("--with", "tidy"), {"web", "tidy"}, {"web"}),
        (("--agent", "scout"), ("--no-auto-skills",), set(), {"tidy"}),
    ],
)
def test_a_choice_leaves_with_its_item(world, kit, item, flags, chosen, plain):
    world.kendex("add", kit.url, "--hook", "guard")
    before = world.read("kendex.toml")
    world.kendex("add", *item, *flags)
    assert world.skills() == chosen

    world.kendex("remove", item[1])
    assert world.read("kendex.toml") == before

    world.kendex("add", *item)
    assert world.skills() == plain


def test_a_held_item_stays_while_others_move(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--hold")
    world.kendex("add", "--skill", "review")
    kit.commit(skill("tidy", "Newer.") | skill("review", "Newer."))

    world.kendex("refresh")

    assert "Newer." in world.read(".agents/skills/review/SKILL.md")
    assert "Newer." not in world.read(".agents/skills/tidy/SKILL.md")


def test_a_whole_source_joins_global_items_only_with_clobber(world, kit):
    world.kendex("add", "-g", kit.url, "--skill", "tidy")
    assert "--clobber" in world.kendex("add", "-g", "kit", "--all", code=1).stderr

    world.kendex("add", "-g", "kit", "--all", "--clobber")

    assert (world.home / ".agents/skills/review/SKILL.md").exists()


def test_an_item_that_moved_while_it_was_disabled_is_enabled_offline(world, kit):
    kit.git("config", "uploadpack.allowFilter", "true")
    world.kendex("add", kit.url, "--skill", "tidy")
    world.kendex("disable", "tidy")
    kit.commit(skill("tidy", "Do it better."))
    world.kendex("refresh")
    kit.path.rename(kit.path.with_name("gone"))

    world.kendex("enable", "tidy")

    assert "Do it better." in world.read(".agents/skills/tidy/SKILL.md")
