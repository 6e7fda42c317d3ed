"""Every harness against every table: what its record states must fit together, and be installable."""

import json

import pytest

from kendex.harnesses.loading import places_of
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES, harness_names
from kendex.kinds import tools
from kendex.kinds.kind import Target
from kendex.kinds.registry import kind_named
from kendex.model import Blob, Details, Handler, Item, Key
from kendex.runtime.dialects import vocabulary
from kendex.runtime.lint import jobs
from kendex.sources.catalog.header import EVENTS
from kendex.state.scope import Scope
from tests.support.harnesses import DRIVERS
from tests.support.world import REPOSITORY

PAGE = Blob(b"---\nname: sample\ndescription: A sample\n---\nText.\n")
SAMPLES = {
    "skill": (Item(Key("skill", "sample"), {"SKILL.md": "SKILL.md"}), {"SKILL.md": PAGE}),
    "agent": (Item(Key("agent", "sample"), {"agent.md": "agent.md"}), {"agent.md": PAGE}),
    "command": (Item(Key("command", "sample"), {"command.md": "command.md"}), {"command.md": PAGE}),
    "mcp-server": (Item(Key("mcp-server", "sample"), details=Details(server={"command": "serve"})), {}),
    "hook": (Item(Key("hook", "sample"), handlers=(Handler("PreToolUse", script="a.sh"),)), {"a.sh": Blob(b"true")}),
}
RULE = (Item(Key("rule", "sample"), {"rule.md": "rule.md"}), {"rule.md": PAGE})

every_harness = pytest.mark.parametrize("harness", HARNESSES.values(), ids=HARNESSES)
both_scopes = pytest.mark.parametrize("root", ["/project", None])


def rendered(kind, harness, scope):
    item, files = RULE if kind == "rule" else SAMPLES[kind]
    return kind_named(kind).render(item, files, Target(item.key, (harness.name,), scope.places))


@every_harness
@both_scopes
@pytest.mark.parametrize("kind", SAMPLES)
def test_each_kind_is_owned_by_its_item_and_lands_where_the_harness_looks(harness, root, kind):
    scope = Scope(root)

    rendering = rendered(kind, harness, scope)

    assert rendering.unsupported == {}
    assert all(kind_named(kind).owns(Key(kind, "sample"), output, scope.places) for output in rendering.outputs)
    assert not any(kind_named(kind).owns(Key(kind, "other"), output, scope.places) for output in rendering.outputs)
    places = [place.path for place in places_of(harness, scope)]
    assert kind == "hook" or any(output.path.startswith(place) for output in rendering.outputs for place in places)


@every_harness
@both_scopes
def test_a_rule_is_owned_by_its_item_and_lands_where_the_harness_looks(harness, root):
    scope = Scope(root)

    rendering = rendered("rule", harness, scope)

    assert bool(rendering.unsupported) == (harness.name == "cursor" and scope.is_global)
    assert all(kind_named("rule").owns(Key("rule", "sample"), output, scope.places) for output in rendering.outputs)
    tiers = harness.rules.home if scope.is_global else harness.rules.project
    places = (*(place.path for place in places_of(harness, scope)), *(path for tier in tiers for path in tier))
    for output in rendering.outputs[:1]:
        assert output.path.startswith(places)
        assert not kind_named("rule").owns(Key("rule", "other"), output, scope.places)


@pytest.mark.parametrize("kind", [*SAMPLES, "rule"])
def test_what_a_record_omits_is_unsupported(kind, monkeypatch):
    bare = Harness("bare", "Bare", ".bare", lambda env, home: {"bare": f"{home}/.bare"})
    monkeypatch.setitem(HARNESSES, "bare", bare)

    rendering = rendered(kind, bare, Scope("/project"))

    assert rendering.outputs == ()
    assert rendering.unsupported["bare"].startswith("Bare has no ")


@every_harness
def test_its_events_are_known_and_it_has_the_ones_that_guards_need(harness):
    events = harness.hooks.events

    assert {"SessionStart", "PreToolUse", "PostToolUse"} <= events.keys() <= set(EVENTS)
    assert set(harness.hooks.unfit) <= set(EVENTS) - events.keys()


@every_harness
def test_its_dialect_has_what_its_registration_calls(harness):
    module = vocabulary.module_of(harness.name)

    assert module.DIALECT.name == harness.name
    assert all(hasattr(module, name) for name in (("read", "answer") if harness.entries else ("serve",)))


@every_harness
def test_its_tools_go_to_claude_codes_names_and_back(harness):
    dialect = harness.dialect
    called = [name for tool in dialect.tools for name in tool.names]

    assert len(called) == len(set(called))
    for tool in dialect.tools:
        assert all(dialect.canonical(name) == tool.canonical for name in tool.names)
        assert tools.rules(tool.canonical) == (tool.canonical,)
    for listed in dialect.listed_tools.values():
        assert dialect.listed_tools[tools.rules(listed)[0]] == listed


@every_harness
def test_it_is_named_everywhere_that_users_and_tests_look(harness):
    assert harness_names([harness.name.upper(), *harness.aliases], "test") == (harness.name,)
    assert harness.title in (REPOSITORY / "README.md").read_text()
    assert harness.title in (REPOSITORY / "docs/harnesses.md").read_text()
    assert (harness.name in DRIVERS) == harness.hooks.is_verified
    for schema in REPOSITORY.glob("schemas/*.json"):
        if '"opencode"' in schema.read_text():
            assert json.dumps(harness.name) in schema.read_text()


def test_the_runtime_has_a_dialect_for_each_harness_and_no_other():
    assert [vocabulary.dialect_of(name).name for name in HARNESSES] == list(HARNESSES)
    assert {f".{name}" for name in HARNESSES} <= jobs.INSTALLED
