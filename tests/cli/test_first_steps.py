"""What a newcomer meets first: the Makefile's set-up, the README and the list of commands."""

import re
import shutil
import sys
from importlib import import_module

import pytest

from kendex.cli.verb import Verb
from kendex.replay.usage import VERBS
from scripts.status_picture import picture
from tests.support.world import REPOSITORY, write

FOR_TESTS = "npm tmux procps rsync git-lfs gcc cargo rust-clippy rustfmt util-linux"


def bare_machine(world, user, **programs):
    """A Linux with only Python, git, make and `programs`, each of which is a line of shell. Gives its variables."""
    folder = world.root / "bin"
    programs |= {"id": f"echo {user}", "uname": "echo Linux", "python3": f'exec {sys.executable} "$@"'}
    write(folder, {name.replace("_", "-"): f"#!/bin/sh\n{line}\n" for name, line in programs.items()})
    for name in ("sh", "git", "make"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}


def set_up(world, job, env, code=0):
    return world.run("sh", REPOSITORY / "scripts/system-packages.sh", job, env=env, code=code)


def test_without_the_right_to_install_make_test_names_everything_in_one_command_and_stops(world):
    env = bare_machine(world, 1000, apt_get="echo apt-get ran", sudo="exit 1")
    shutil.copy(REPOSITORY / "Makefile", world.project)
    (world.project / "scripts").symlink_to(REPOSITORY / "scripts")

    result = world.run("make", "test", env=env, code=2)

    assert f"  sudo apt-get update && sudo apt-get install {FOR_TESTS}\n" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("user", [0, 1000])
def test_root_or_a_user_of_sudo_gets_what_is_missing_installed(world, user):
    env = bare_machine(world, user, apt_get='echo "$@"', sudo='shift; exec "$@"', true="")

    assert set_up(world, "test", env).stdout == f"update -q\ninstall -qy {FOR_TESTS}\n"


def test_homebrew_installs_what_it_has(world):
    env = bare_machine(world, 501, brew='echo "$@"')

    assert set_up(world, "test", env).stdout == "install node tmux rsync git-lfs rust\n"


def test_with_another_package_manager_the_programs_are_named_and_the_demo_needs_none(world):
    env = bare_machine(world, 0)

    assert "lacks: npm tmux ps rsync" in set_up(world, "test", env, code=1).stderr
    assert set_up(world, "demo", env).stderr == ""


def test_a_python_that_will_not_do_is_named(world):
    assert "Python 3.11 or later, and 'false'" in set_up(world, "demo", {"PYTHON": "false"}, code=1).stderr


def test_the_readmes_picture_is_what_status_prints_today(world):
    assert picture(world) == (REPOSITORY / "docs/status.svg").read_text(), "run `make picture`"


def test_help_lists_every_verb_once_under_its_job(world):
    text = world.kendex("--help").stdout
    modules = {path.stem for path in (REPOSITORY / "kendex/cli/verbs").glob("[a-z]*.py")}

    assert sorted(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)) == sorted(modules)
    assert "See what you have:\n  status " in text


@pytest.mark.parametrize("verb", VERBS)
def test_the_page_of_commands_has_each_verb_and_its_flags(verb):
    page = (REPOSITORY / "docs/commands.md").read_text()
    command = import_module(f"kendex.cli.verbs.{verb}").command
    options = command.options if isinstance(command, Verb) else []
    flags = [flag for option in options for flag in option.spellings.split() if flag.startswith("--")]

    assert f"`{verb}" in page
    assert [flag for flag in flags if flag not in page and flag != "--sweep"] == []
