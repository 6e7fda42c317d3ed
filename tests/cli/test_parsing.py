"""How a command line is read, and completed."""

import pytest

from kendex.cli.parsing import arguments_for
from kendex.cli.verb import Group, Operand, Option, UsageError, Value, Verb

SAMPLE = Verb(
    print,
    (
        Operand("kind", Value("KIND", ("skill", "hook"))),
        Operand("names", Value("NAME"), is_required=False, is_repeated=True),
        Option("-s --skill", "A skill.", Value("NAME"), is_repeated=True),
        Option("--run", "A line.", Value("LINE"), default="true"),
        Option("--sweep", "On by default.", opposite="--no-sweep"),
        Group("where", dict, (Option("-g", "Global."), Option("--all-projects", "Everywhere."))),
    ),
)
USUAL = {
    "kind": "skill",
    "names": (),
    "skill": (),
    "run": "true",
    "sweep": True,
    "where": {"g": False, "all_projects": False},
}
GLOBAL = {"where": {"g": True, "all_projects": False}}


@pytest.mark.parametrize(
    ("line", "unusual"),
    [
        ("skill", {}),
        ("Skill", {}),
        ("skill a -g b", {"names": ("a", "b"), **GLOBAL}),
        ("skill -- -g --run", {"names": ("-g", "--run")}),
        ("skill -", {"names": ("-",)}),
        ("skill --run -rf", {"run": "-rf"}),
        ("skill --run --help", {"run": "--help"}),
        ("skill --run=a=b --run=", {"run": ""}),
        ("skill -gs a -sb --skill=c", {"skill": ("a", "b", "c"), **GLOBAL}),
        ("skill --no-sweep", {"sweep": False}),
        ("skill --no-sweep --sweep", {}),
    ],
)
def test_a_line_is_read_as_git_would(monkeypatch, line, unusual):
    monkeypatch.setenv("POSIXLY_CORRECT", "1")  # Under it, getopt would take a late flag for a name.

    assert arguments_for(SAMPLE, line.split()) == USUAL | unusual


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "KIND is missing. Choose from skill, hook."),
        ("rule", "'rule' is not one of skill, hook"),
        ("skill --all", "no such option: --all."),
        ("skill --skil a", "Did you mean '--skill'?"),
        ("skill -x", "no such option: -x"),
        ("skill --run", "--run option requires"),
        ("skill --sweep=no", "--sweep option does not take a value"),
    ],
)
def test_a_line_that_makes_no_sense_is_refused_with_the_cause(line, said):
    with pytest.raises(UsageError) as refusal:
        arguments_for(SAMPLE, line.split())

    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("source add a b c", "too many arguments: c"),
        ("source ad", "Did you mean 'add'?"),
        ("status nowhere", "'nowhere' does not exist"),
        ("policy validate .", "'.' is a folder"),
        ("refresh --summary=", "the file's name is empty"),
        ("log -n 0", "'0' is not a number from 1 up"),
        ("hook test block-bare-cd --payload nowhere", "nowhere: No such file"),
    ],
)
def test_a_mistake_exits_with_2_beneath_the_verbs_usage(world, line, said):
    result = world.kendex(*line.split(), code=2)

    assert result.stderr.startswith(f"Usage: kendex {line.split()[0]}")
    assert said in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("shell", "words", "current", "offered"),
    [
        ("bash", "kendex source re", "2", ["plain,refresh", "plain,remove"]),
        ("bash", "kendex policy o", "2", []),
        ("bash", "kendex pin sk", "2", ["plain,skill"]),
        ("bash", "kendex remove --no", "2", ["plain,--no-sweep"]),
        ("bash", "kendex add --harness claude,q", "3", ["plain,claude,qwen"]),
        ("bash", "kendex status co", "2", ["dir,co"]),
        ("zsh", "kendex verify --format s", "3", ["plain", "sarif", "_"]),
        ("fish", "kendex verify --format s", "s", ["plain,sarif"]),
    ],
)
def test_a_saved_completion_script_is_answered(world, shell, words, current, offered):
    asked = {"_KENDEX_COMPLETE": f"{shell}_complete", "COMP_WORDS": words, "COMP_CWORD": current}

    assert world.kendex(env=asked).stdout.split() == offered
