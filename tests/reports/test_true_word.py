"""Reports stay true when something around kendex is missing or broken."""

import json
import re
import shutil
import sys

import pytest
import yaml

from tests.support.harnesses_entries import answer, captured, install, send, shell_call
from tests.support.world import AS_ORDINARY_USER, REPOSITORY, Repo, World, shell_hook, wait_until, write


def test_a_hook_that_has_left_the_lock_is_reported_even_without_a_receipt(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")
    before = {name: world.read(name) for name in ("kendex.toml", "kendex.lock")}
    world.kendex("add", "--hook", "guard")
    world.write(before | {".kendex/state": None})

    assert "still installed" in world.kendex("check", code=1).stdout
    world.kendex("verify", code=1)

    world.kendex("apply")
    world.kendex("verify")
    assert not (world.project / ".kendex/hooks.json").exists()


def test_list_and_doctor_show_what_is_installed_despite_an_unreadable_lock(world):
    world.kendex("add", "--hook", "block-bare-cd", "--harness", "claude")
    world.write({"kendex.lock": "{"})

    for verb in ("list", "doctor"):
        result = world.kendex(verb, code=None)
        assert "block-bare-cd" in result.stdout
        assert "not valid JSON" in result.stdout + result.stderr


def test_a_python3_that_only_fails_blocks_nothing_and_is_named(world):
    world.kendex("add", "--hook", "block-bare-cd", "--harness", "claude")
    write(world.home, {".kendex/python": None, "bin/python3": "#!/bin/sh\nexit 1\n"})
    path = {"PATH": f"{world.home}/bin:/usr/bin:/bin"}

    result = send(world, "claude", "PreToolUse", shell_call(world, "ls"), env=path, code=0)

    assert "python3 does not work" in answer(result)["systemMessage"]


def test_plain_check_gives_the_age_of_what_it_knows(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")

    assert "the least recent fetch was just now" in world.kendex("check").stderr


def forty_days_on(world):
    """Makes it that long since each source was fetched."""
    for path in (world.home / ".kendex/cache/index").glob("*.json"):
        entry = json.loads(path.read_text())
        path.write_text(json.dumps(entry | {name: entry[name] - 40 * 86400 for name in ("fetched", "tried")}))


def test_a_read_only_home_is_not_silent_forty_days_on(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")
    forty_days_on(world)
    world.run("chmod", "-R", "a-w", world.home)
    world.prefix = AS_ORDINARY_USER

    said = world.kendex("check", "--quiet", code=1).stdout

    assert re.search(r"was last fetched on [\d-]+, and kendex's cache cannot be written", said)


def test_the_first_plain_check_after_forty_days_says_so_and_the_quiet_one_is_silent(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")
    forty_days_on(world)

    assert "40 days ago" in world.kendex("check").stderr

    assert world.kendex("check", "--quiet").stdout == ""
    wait_until(lambda: "just now" in world.kendex("check").stderr)


def test_the_agent_hears_nothing_of_a_deleted_cache_while_it_is_fetched_again(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--harness", "claude")
    write(world.home, {".kendex/cache": None})

    assert world.kendex("check", "--quiet").stdout == ""
    wait_until(lambda: "just now" in world.kendex("check", code=None).stderr)


def test_a_fresh_clone_is_told_only_what_apply_then_mends(world, kit):
    world.run("git", "init", "--quiet")
    world.kendex("add", kit.url, "--skill", "tidy", "--hook", "guard", "--harness", "claude")
    Repo(world, world.project).commit()
    teammate = World(world.root / "laptop")
    teammate.run("git", "clone", "--quiet", world.project, ".")

    teammate.kendex("verify")
    assert "when Claude Code starts in one" in teammate.kendex("check", "--quiet", code=1).stdout

    teammate.kendex("apply", "-y")
    assert teammate.kendex("check", "--quiet").stdout == ""
    assert teammate.run("git", "status", "--porcelain").stdout == ""


def test_the_ci_recipe_fails_where_emptied_settings_are_committed(world):
    world.run("git", "init", "--quiet")
    world.kendex("add", "--hook", "block-bare-cd", "--harness", "claude")
    Repo(world, world.project).commit({".claude/settings.json": "{}\n"})
    script = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    inputs = {"APPLY": "true", "SOURCES": "false", "REQUIRE": "", "SARIF": ""}

    assert "changed files that git does not ignore" in world.run("bash", "-ec", script, env=inputs, code=1).stdout


def test_hookit_in_both_scopes_does_not_say_that_the_projects_policies_are_unread(world):
    for flags in ((), ("-g",)):
        world.kendex("add", "--policy", "no-env-in-bash", "--harness", "claude", *flags)
    start = {"session_id": "s", "cwd": str(world.project), "source": "startup"}

    for is_global in (True, False):
        assert send(world, "claude", "SessionStart", start, is_global, code=0).stdout == ""


@pytest.mark.parametrize(("matcher", "tool"), [("LS", "list_directory"), ("Skill", "activate_skill")])
def test_a_matcher_in_claude_codes_words_fires_in_gemini(world, matcher, tool):
    install(world, shell_hook("no", "echo Not that. >&2; exit 2", extra=f"# matcher: {matcher}\n"), harness="gemini")
    (entry,) = world.json(".gemini/settings.json")["hooks"]["BeforeTool"]

    result = send(world, "gemini", "PreToolUse", captured(world, "gemini-BeforeTool-shell", tool_name=tool))

    assert re.search(entry["matcher"], tool)
    assert "Not that." in result.stdout + result.stderr


def test_copilots_search_of_a_secret_is_refused_by_the_policy(world):
    world.write({".env": "KEY=hunter2\n"})
    world.kendex("add", "--policy", "no-env-access", "--harness", "copilot")
    world.kendex("policy", "enable", "no-env-access")
    search = {"toolName": "grep", "toolArgs": {"pattern": "KEY", "paths": [".env"], "output_mode": "content"}}

    result = send(world, "copilot", "PreToolUse", captured(world, "copilot-preToolUse-shell", **search))

    assert answer(result)["permissionDecision"] == "deny"


def test_the_saved_answer_outlives_a_start_of_pi_but_not_its_folder_becoming_a_link(world):
    def is_replayed():
        return "kendex.cli" not in world.kendex("check", "-q", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    world.kendex("add", "--pi-extension", "pi-hooks")
    wait_until(is_replayed)

    world.write({".pi/settings.json.lock/pid": ""})
    world.write({".pi/settings.json.lock": None})
    assert is_replayed()

    (world.project / ".pi").rename(world.root / "elsewhere")
    (world.project / ".pi").symlink_to(world.root / "elsewhere")
    assert "outside the project" in world.kendex("check", "-q", code=2).stdout


def test_a_change_to_a_part_of_the_runtime_that_is_not_in_use_is_no_drift(world):
    release = world.root / "next-release"
    for name in ("kendex", "hooks", "pi-extensions"):
        shutil.copytree(REPOSITORY / name, release / name)
    world.kendex("add", "--hook", "block-bare-cd", "--pi-extension", "pi-hooks", "--harness", "claude,pi")

    def check_after_changing(part):
        with (release / "kendex/runtime" / part).open("a") as file:
            file.write("# Changed.\n")
        return world.run(sys.executable, "-m", "kendex", "check", "-q", "-C", world.project, cwd=release, code=None)

    assert check_after_changing("dialects/gemini.py").stdout == ""
    assert "outdated" in check_after_changing("shell/reader.py").stdout
