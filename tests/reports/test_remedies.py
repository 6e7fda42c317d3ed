"""Every command that any message offers is one that runs."""

import ast
import re
import shlex
import shutil

import pytest

from tests.support.remedies import printed_commands
from tests.support.world import REPOSITORY, shell_hook, skill

COMMAND = re.compile(r"""(?:`|:  |[Rr]un )kendex ((?:[a-z]|--|\{)[^`\n]*?)(?=`|\.["'\s]|\.?$|\.\\)""", re.M)
# What stands in a message for a value, by its expression or its placeholder. One that is not here fails the test.
SAMPLES = {
    r"\{[^}]*flag\}": "",
    r"\{[^}]*kind\}|KIND": "skill",
    r"\{key\.name\}(?= does)|(?<=--policy )NAME|(?<=enable )\{key\.name\}": "no-env-access",
    r"(?<=--as )NAME|(?<=init )NAME": "neat",
    r"(?<=hook test )\{[^}]*\}": "guard --command ls",
    r"\{[^}]*(?:address\)|source)\}|SOURCE|\{source\.name\}": "kit",
    r"\{[^}]*name\)?\}|\{listed\}|NAME": "tidy",
    r"\{close\[0\]\}|\{verb\}|\{arguments\[0\]\}|VERB": "list",
}
# A message may also name a verb without meaning a whole command.
ONLY_NAMED = {"add", "init", "pin --follow", "remove", "search", "show", "source", "policy disable -g"}


def python_texts(path):
    tree = ast.parse(path.read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    joined = [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
    parts = {part for node in joined for part in node.values}
    for node in joined:
        yield "".join(p.value if isinstance(p, ast.Constant) else f"{{{ast.unparse(p.value)}}}" for p in node.values)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings | parts:
            yield node.value


def commands_in_messages():
    texts = []
    for folder in ("kendex", "hooks", "pi-extensions"):
        for path in sorted((REPOSITORY / folder).rglob("*")):
            if path.suffix == ".py":
                texts += python_texts(path)
            elif path.suffix in (".ts", ".sh"):
                code = re.sub(r"(?m)/\*(?s:.*?)\*/|(?://|^#) .*", "", path.read_text())
                texts.append(code.replace("\\`", "`"))
    return sorted({found for text in texts for found in COMMAND.findall(text)})


def filled(template):
    for placeholder, sample in SAMPLES.items():
        template = re.sub(placeholder, sample, template)
    assert not re.search(r"[{}]|\b[A-Z]{3,}\b", template), f"add a sample for `kendex {template}`"
    return template.strip()


def test_every_command_in_a_message_runs(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy", "--hook", "guard")
    world.kendex("add", "--policy", "no-env-access")
    world.write(skill("tidy"))
    start = world.root / "start"
    shutil.copytree(world.project, start, symlinks=True)
    commands = {filled(template) for template in commands_in_messages()} - ONLY_NAMED
    assert len(commands) > 25

    for command in sorted(commands):
        shutil.rmtree(world.project)
        shutil.copytree(start, world.project, symlinks=True)
        result = world.kendex(*shlex.split(command), code=None)
        assert result.returncode in (0, 1) and "Usage:" not in result.stderr, f"{command}: {result.stderr}"


@pytest.mark.parametrize(
    "verb", ["add", "apply", "refresh", "pin", "enable", "disable", "source add", "source enable", "source disable"]
)
def test_every_verb_that_installs_has_the_flags_that_a_refusal_asks_for(world, verb):
    flags = world.kendex(*verb.split(), "--help").stdout.replace(",", " ").split()

    assert {"-y", "--discard-edits", "--allow-unsafe"} <= set(flags)


def test_a_source_that_brings_unnamed_code_is_moved_when_the_command_is_repeated_with_yes(world, kit):
    kit.commit({"kendex.toml": '[bundles.set]\nmembers = ["skill/tidy"]\n'})
    world.kendex("add", kit.url, "--bundle", "set")
    kit.commit({"kendex.toml": '[bundles.set]\nmembers = ["skill/tidy", "hook/guard"]\n'})
    kit.git("tag", "v2")

    assert "repeat with -y" in world.kendex("source", "add", "kit@v2", code=1).stderr
    world.kendex("source", "add", "kit@v2", "-y")


def edited(world, kit):
    world.kendex("add", kit.url, "--skill", "tidy")
    world.write({".agents/skills/tidy/SKILL.md": skill("tidy", "Mine.")["skills/tidy/SKILL.md"]})
    return ["apply"]


def in_the_way(world, kit):
    world.write({".agents/skills/tidy/SKILL.md": "Mine."})
    return ["add", kit.url, "--skill", "tidy"]


def name_taken(world, kit):
    world.kendex("add", world.repo("other", skill("tidy", "Theirs.")).url, "--skill", "tidy")
    return ["add", kit.url, "--skill", "tidy"]


def source_in_use(world, kit):
    world.kendex("add", kit.url, "--all")
    return ["source", "remove", "kit"]


def damaged_lock(world, kit):
    world.kendex("add", kit.url, "--all")
    world.write({"kendex.lock": "{"})
    return ["verify"]


def not_locked(world, kit):
    kit.commit(shell_hook("second"))
    world.kendex("add", kit.url, "--skill", "tidy")
    world.write({"kendex.toml": world.read("kendex.toml") + '[hooks.second]\nsource = "kit"\n'})
    return ["apply", "--frozen"]


def copilots_own_servers(world, kit):
    kit.commit({"mcp/notes.toml": 'command = "notes"\n'})
    world.write({".github/mcp.json": {"mcpServers": {"mine": {"command": "mine"}}}})
    return ["add", kit.url, "--mcp-server", "notes"]


@pytest.mark.parametrize("choice", [0, -1], ids=["first", "last"])
@pytest.mark.parametrize(
    "trouble", [edited, in_the_way, name_taken, source_in_use, damaged_lock, not_locked, copilots_own_servers]
)
def test_a_refused_command_works_after_the_remedy_that_it_prints(world, kit, trouble, choice):
    arguments = trouble(world, kit)
    remedy = printed_commands(world.kendex(*arguments, code=1).stderr)[choice]

    world.run("sh", "-c", remedy)

    world.kendex(*arguments)
