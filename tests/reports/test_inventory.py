import json
import os
import pty
import signal
import socket
import subprocess

import jsonschema
import pytest
import tomlkit

from kendex.replay.usage import VERBS
from tests.support.remedies import findings
from tests.support.world import BIN, REPOSITORY, skill, snapshot, write

MINE = "---\nname: mine\ndescription: Hand-made\n---\nText\n"


def listed(world, *arguments):
    return {(row["kind"], row["name"]): row for row in json.loads(world.kendex("list", "--json", *arguments).stdout)}


def test_list_shows_managed_and_unmanaged_items_in_both_scopes(world, kit):
    own_hook = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "KEY=secret ./bell.sh --token secret"}]}]}}
    world.write({".claude/settings.json": own_hook, ".mcp.json": {"mcpServers": {"notes": {"command": "notes"}}}})
    write(world.home, {".claude/skills/mine/SKILL.md": MINE})
    world.kendex("add", kit.url, "--skill", "tidy", "--hook", "guard")
    world.kendex("add", "--hook", "block-unsafe-rm")

    rows = listed(world)

    assert len(rows) == 6 and "secret" not in str(rows)
    assert (
        rows["skill", "tidy"].items()
        >= {"source": "kit", "version": kit.git("rev-parse", "HEAD")[:7], "state": "current"}.items()
    )
    assert rows["hook", "block-unsafe-rm"]["harnesses"] == {"claude": "enforced", "pi": "unsupported"}
    assert rows["skill", "mine"].items() >= {"scope": "global", "managed": False}.items()
    assert rows["hook", "Stop: bell.sh"]["state"] == rows["mcp-server", "notes"]["state"] == "unmanaged"
    assert ("skill", "mine") not in listed(world, "--harness", "pi")
    assert "unsupported in pi" in world.kendex("ls").stdout


def test_a_hook_without_its_registration_is_not_listed_as_enforced(world, kit):
    world.kendex("add", kit.url, "--hook", "guard")
    world.write({".claude/settings.json": None})

    assert listed(world)["hook", "guard"]["harnesses"]["claude"] == "inactive"


def test_a_hook_is_not_listed_as_enforced_where_hooks_are_switched_off(world, kit):
    world.kendex("add", kit.url, "--hook", "guard", "--harness", "claude,pi")
    assert listed(world)["hook", "guard"]["harnesses"] == {"claude": "enforced", "pi": "inert"}
    assert "not trusted" in listed(world)["hook", "guard"]["inert"]["pi"]
    write(world.home, {".pi/agent/trust.json": {str(world.project): True}})

    world.write({".claude/settings.local.json": {"disableAllHooks": True}})

    assert listed(world)["hook", "guard"]["harnesses"] == {"claude": "inert", "pi": "enforced"}


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("skill", {".claude/skills/mine/SKILL.md": MINE, ".claude/skills/mine/run.sh": "#!/bin/sh\n"}),
        ("agent", {".claude/agents/mine.md": MINE}),
        ("command", {".claude/commands/mine.md": "Ship $ARGUMENTS\n"}),
        ("mcp-server", {".mcp.json": {"mcpServers": {"mine": {"command": "notes", "env": {"KEY": "${KEY}"}}}}}),
    ],
)
def test_adopt_takes_over_a_hand_made_item_as_it_is(world, kit, kind, files):
    world.write(files)
    before = snapshot(world.project)

    world.kendex("adopt", kind, "mine")

    assert snapshot(world.project).items() >= before.items()
    assert listed(world)[kind, "mine"]["source"] == "local" and findings(world) == []
    world.kendex("undo")
    assert snapshot(world.project) == before


def test_adopt_copies_no_secret(world, kit):
    world.write({".mcp.json": {"mcpServers": {"mine": {"command": "notes", "env": {"KEY": "hunter2"}}}}})

    assert "hunter2" not in world.kendex("adopt", "mcp-server", "mine", code=1).stderr
    assert list(snapshot(world.project)) == [".mcp.json"]


def test_prune_counts_what_it_frees_from_a_trash_on_another_disk(world, kit):
    (world.root / "disk").mkdir()
    (world.home / ".kendex").mkdir(exist_ok=True)
    (world.home / ".kendex/trash").symlink_to(world.root / "disk")
    kit.commit({"skills/tidy/large.bin": os.urandom(1 << 20)})
    world.kendex("add", kit.path, "--skill", "tidy")
    world.kendex("remove", "tidy")

    assert "freed 1.0 MiB" in world.kendex("source", "prune", "--trash").stdout


def test_prune_frees_what_no_project_needs_and_the_rest_still_works_offline(world, kit):
    kit.commit({"skills/tidy/large.bin": os.urandom(1 << 20)})
    other = world.repo("other", skill("extra"))
    world.kendex("add", kit.url, "--skill", "tidy")
    world.kendex("add", other.url, "--skill", "extra")
    kit.commit({"skills/tidy/large.bin": None})
    world.kendex("refresh")
    world.kendex("remove", "extra")
    world.kendex("source", "remove", "other")

    assert "freed 1.0 MiB" in world.kendex("source", "prune", cwd=world.home).stdout

    assert sum(path.is_dir() for path in (world.home / ".kendex/cache/git").iterdir()) == 1
    away = kit.path.rename(world.root / "away")
    world.write({".agents": None})
    world.kendex("apply")
    away.rename(kit.path)
    kit.commit(skill("tidy", "Second"))
    world.kendex("refresh")
    assert "Second" in world.read(".agents/skills/tidy/SKILL.md")


def test_the_trash_is_bounded(world, kit):
    trash = world.home / ".kendex/trash"
    write(trash, {f"n{number:09}-20200101-000000-other/about.json": {"size": 1} for number in range(150)})

    world.kendex("add", kit.url, "--skill", "tidy")

    assert len(os.listdir(trash)) == 100
    world.kendex("undo")


@pytest.mark.parametrize("verb", VERBS)
def test_each_verbs_help_has_an_example(world, verb):
    text = world.kendex(verb, "--help").stdout

    assert f"kendex {verb}" in text.partition("Example")[2]


@pytest.mark.parametrize(
    ("typed", "ours"), [("install", "add"), ("update", "refresh"), ("refesh", "refresh"), ("isntall", "add")]
)
def test_a_mistyped_or_habitual_verb_names_ours(world, typed, ours):
    assert ours in world.kendex(typed, code=2).stderr


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("re", {"refresh", "remove"}),
        ("remove t", {"tidy"}),
        ("add k", {"kit"}),
        ("add --skill r", {"review"}),
        ("add --skill tidy,r", {"tidy,review"}),
    ],
)
def test_completion_covers_verbs_items_and_sources(world, kit, words, offered):
    world.kendex("add", kit.url, "--skill", "tidy")
    script = f'eval "$(kendex completion bash)"; COMP_WORDS=(kendex {words}); COMP_CWORD={len(words.split())}'

    result = world.run("bash", "-c", script + '; _kendex_completion kendex; echo "${COMPREPLY[@]}"')

    assert set(result.stdout.split()) == offered


def in_terminal(world, *arguments, **variables):
    ours, theirs = pty.openpty()
    env = world.env | {"TERM": "xterm", **variables}
    subprocess.run([BIN / "kendex", *arguments], cwd=world.project, env=env, stdout=theirs, stdin=subprocess.DEVNULL)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_is_for_terminals_that_want_it(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy")

    assert "\x1b[" in in_terminal(world, "list")
    assert "\x1b[" not in in_terminal(world, "list", NO_COLOR="1") + world.kendex("list").stdout


def test_descriptions_are_cut_to_the_width_that_columns_gives(world):
    write(world.root / "offers", {"skills/a/SKILL.md": f"---\nname: a\ndescription: {'word ' * 40}\n---\n"})

    narrow = in_terminal(world, "browse", "../offers", COLUMNS="45")
    usual = in_terminal(world, "browse", "../offers")

    assert 0 < narrow.count("word") < usual.count("word")


def test_a_closed_pipe_is_no_traceback(world, kit):
    world.kendex("add", kit.url, "--all")
    reader, writer = os.pipe()
    os.close(reader)

    for verb in ("list", "verify", "--help"):
        result = subprocess.run(
            [BIN / "kendex", verb], cwd=world.project, env=world.env, stdout=writer, stderr=subprocess.PIPE
        )
        assert result.stderr == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_slow_fetch_shows_progress_and_an_interrupt_ends_it_cleanly(world, kit, number):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [BIN / "kendex", "add", f"http://127.0.0.1:{server.getsockname()[1]}/kit", "--all"]
        restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
        with subprocess.Popen(
            command, cwd=world.project, env=world.env, stderr=subprocess.PIPE, text=True, preexec_fn=restore
        ) as child:
            connection = server.accept()[0]
            assert "fetching" in child.stderr.readline()
            child.send_signal(number)
            assert (child.stderr.read().strip(), child.wait()) == ("kendex: interrupted", 130)
        connection.settimeout(30)
        while connection.recv(1 << 16):
            pass  # It ends once git is gone.
    assert snapshot(world.project) == {}


def test_the_schema_accepts_what_kendex_writes_and_rejects_what_it_refuses(world, kit):
    schema = json.loads((REPOSITORY / "schemas/kendex.schema.json").read_text())
    world.kendex("add", kit.url, "--all", "--copy", "--harness", "claude")
    world.kendex("pin", "skill", "review")
    world.kendex("disable", "guard")
    world.kendex("fork", "skill", "tidy")

    jsonschema.validate(tomlkit.loads(world.read("kendex.toml")).unwrap(), schema)
    for text in (
        "[skills.a]\nsorce = 'a'",
        "[sources.a]\nrev = 'a'",
        "[install]\nmethod = 'move'",
        "[[custom-hooks]]\nevent = 'Stop'",
    ):
        world.write({"kendex.toml": text})
        world.kendex("apply", code=1)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(tomlkit.loads(text).unwrap(), schema)


def test_adopt_refuses_what_it_would_have_to_change(world, kit):
    world.write({".claude/agents/file.md": MINE})

    assert "`name`" in world.kendex("adopt", "agent", "file", code=1).stderr
    assert world.read(".claude/agents/file.md") == MINE


def test_list_has_plugins_nested_items_and_what_one_harness_reads_of_another(world, kit):
    world.write(
        {".claude/settings.json": {"enabledPlugins": {"on@m": True, "off@m": False}}, ".claude/agents/a/deep.md": MINE}
    )
    write(world.home, {".claude.json": {"projects": {str(world.project): {"mcpServers": {"notes": {"command": "x"}}}}}})
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")

    assert set(listed(world)) == {("plugin", "on@m"), ("agent", "deep"), ("mcp-server", "notes"), ("skill", "tidy")}
    assert listed(world, "--harness", "codex")["skill", "tidy"]["harnesses"] == {"codex": "shared"}


@pytest.mark.parametrize("arguments", [("verify", "--scope", "project"), ("apply", "--frozen")])
def test_ci_does_not_pass_in_the_wrong_folder(world, arguments):
    assert "there is no" in world.kendex(*arguments, code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("remove", "--all", "tidy"), "--all alone"),
        (("remove", ""), "name is empty"),
        (("disable", ""), "name is empty"),
        (("apply", "--discard-edits", ""), "name is empty"),
    ],
)
def test_an_unclear_name_never_stands_for_every_item(world, kit, arguments, cause):
    world.kendex("add", kit.url, "--skill", "tidy", "--hook", "guard", "--harness", "claude")
    before = snapshot(world.project)
    assert cause in world.kendex(*arguments, code=2).stderr
    assert snapshot(world.project) == before


def test_pruning_empties_the_trash_only_when_asked(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy")
    world.kendex("remove", "tidy")
    world.kendex("source", "prune")
    assert list(world.home.glob(".kendex/trash/**/SKILL.md"))

    world.kendex("source", "prune", "--trash")

    assert not list(world.home.glob(".kendex/trash/**/SKILL.md"))


@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("n", 1)])
def test_a_terminal_is_asked_before_unnamed_code_is_installed(world, kit, answer, code):
    world.write({"kendex.toml": f'schema = 5\n[sources.kit]\nrepo = "{kit.url}"\n[hooks.guard]\nsource = "kit"\n'})
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    result = subprocess.run([BIN / "kendex", "apply"], cwd=world.project, env=world.env, timeout=60, **streams)

    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "hook 'guard' from" in shown and result.returncode == code
    assert (world.project / ".kendex/hooks/guard").exists() == (answer == "y")
