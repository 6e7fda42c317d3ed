"""Random stories of commands, hand edits and upstream commits."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from tests.support.lived_in import in_both_worlds
from tests.support.remedies import findings
from tests.support.world import FAULTY, Repo, pi_package, shell_hook, skill, snapshot, write

pytestmark = pytest.mark.always_forked

SETTINGS = '{\r\n\t"name": "Zoë", // mine\r\n\t"hooks": {"Stop": [{"hooks": []}]}\r\n}'
THEIRS = {".claude/skills/mine/SKILL.md": "mine", "src/main.py": "print()\n", ".pi/extensions/mine.ts": "// mine\n"}
MAKERS = {"skill": skill, "hook": lambda name, text: shell_hook(name, f"# {text}"), "pi-extension": pi_package}
ITEMS = [("skill", "a"), ("skill", "b"), ("hook", "c"), ("hook", "d"), ("pi-extension", "e")]
FOLDERS = {"skill": ".agents/skills", "hook": ".kendex/hooks", "pi-extension": ".pi/packages"}


class Story:
    def __init__(self, world, kit, seed):
        self.world, self.kit, self.random = world, kit, random.Random(seed)
        self.precious = {}
        for kind, name in ITEMS:
            kit.commit(MAKERS[kind](name, "first"))
        world.write(THEIRS | {".claude/settings.json": SETTINGS})
        self.repo = Repo(world, world.project)
        self.repo.git("init", "-q")
        self.repo.commit()
        # As inside a git hook: kendex's own git must not be led to the user's repository.
        self.env = {"GIT_DIR": str(world.project / ".git"), "KENDEX_BACKGROUND_REFRESH": "off"}
        self.command("add", kit.url, "--skill", "a", "--hook", "c")
        world.leave_things_in(world.project / ".agents/skills/a")
        self.git = snapshot(world.project / ".git")

    def command(self, *arguments):
        before = snapshot(self.world.project)
        result = self.world.kendex(*arguments, env=self.env, code=None)
        if result.returncode and arguments[0] in ("add", "remove", "undo", "disable", "enable"):
            assert snapshot(self.world.project) == before, f"{arguments} failed halfway"

    def step(self):
        kind, name = self.random.choice(ITEMS)
        folder, token = self.world.project / FOLDERS[kind] / name, f"text-{self.random.random()}"
        action = self.random.choice(
            ["add"] * 4
            + ["upstream"] * 2
            + "delete remove refresh apply undo edit lose fetch disable enable own".split()
        )
        if action == "add":
            self.command("add", f"--{kind}", name)
        elif action in ("remove", "disable", "enable"):
            self.command(action, name)
        elif action in ("refresh", "apply", "undo"):
            self.command(action)
        elif action == "own":
            self.world.write({f".claude/skills/{token}/SKILL.md": token})
        elif action == "fetch":
            self.command("source", "refresh")
        elif action == "upstream":
            self.kit.commit(MAKERS[kind](name, token))
        elif action == "delete":
            self.kit.commit({path: None for path in MAKERS[kind](name, "") if (self.kit.path / path).exists()})
        elif action == "edit" and folder.is_dir():
            write(folder, {"notes.md": token})
            self.precious[folder / "notes.md"] = token
        elif action == "lose" and (files := sorted(set(folder.glob("[!.]*.*")) - set(self.precious))):
            files[0].unlink()

    def assert_nothing_forbidden_happened(self):
        world = self.world
        assert {name: world.read(name) for name in THEIRS} == THEIRS
        assert {path: path.read_text() for path in self.precious} == self.precious
        assert world.read(".claude/settings.json").startswith(SETTINGS.rpartition("}")[0].rstrip()[:-1])
        assert snapshot(world.project / ".git") == self.git
        assert {path.name for path in world.root.iterdir()} - {"home"} == {"project", "tmp", "upstream"}
        assert not (world.project / ".kendex/state/stage").exists()
        troubled = {title for title, _ in findings(world, env=self.env)} & {"missing", "edited by hand"}
        verified = world.kendex("verify", code=None).returncode == 0
        assert verified == (not troubled) or "outdated" in str(findings(world)) or "removed" in str(findings(world))
        if verified and "PreToolUse" in world.read(".claude/settings.json"):
            assert all(
                (world.project / ".kendex/hooks" / row["name"]).is_dir()
                for row in world.json(".kendex/hooks.json")["hooks"]
            )

    def answer(self, *arguments):
        result = self.world.kendex(*arguments, env=self.env, code=None)
        return result.stdout, result.returncode

    def ask(self, *arguments):
        """The answer of a new process, and whether it was replayed."""
        result = self.world.kendex(*arguments, env=self.env | {"PYTHONPROFILEIMPORTTIME": "1"}, code=None)
        return (result.stdout, result.returncode), "kendex.cli" not in result.stderr


@in_both_worlds
@pytest.mark.parametrize("seed", range(int(os.environ.get("KENDEX_TEST_SEEDS", "1"))))
def test_no_story_breaks_a_never_rule(world, kit, seed):
    story = Story(world, kit, seed)
    for _ in range(25):
        story.step()
        story.assert_nothing_forbidden_happened()

    world.kendex("remove", "--all", "--discard-edits")
    world.kendex("apply", "--discard-edits")
    assert world.read(".claude/settings.json") == SETTINGS
    assert json.loads(world.kendex("check", "--json").stdout)["status"] == "clean"
    assert all(token in str(snapshot(world.home / ".kendex/trash")) for token in story.precious.values())


@pytest.mark.parametrize("seed", range(100, 100 + int(os.environ.get("KENDEX_TEST_SEEDS", "1"))))
@pytest.mark.parametrize("question", [("check", "--quiet"), ("list", "--json")])
def test_the_replayed_answer_always_equals_the_full_one(world, kit, seed, question):
    story, replays = Story(world, kit, seed), 0
    answers = world.home / ".kendex/cache/answers"
    for _ in range(25):
        story.step()
        maybe_saved = story.answer(*question)
        time.sleep(0.03)  # Long enough for the answer to be saved, and replayed if the next step changes nothing.
        story.answer(*question)
        saved, replayed = story.ask(*question)
        shutil.rmtree(answers, ignore_errors=True)  # The saved parts go too.
        full = story.answer(*question)

        assert maybe_saved == saved == full
        replays += replayed
    assert replays > 10
    shutil.rmtree(answers)
    assert story.ask(*question) == (full, False)


class Upheaval:
    """Commands are killed, or the user saves a file under them. Before the recovery, the user and git go on working."""

    def __init__(self, world, kit, seed):
        self.world, self.kit, self.random = world, kit, random.Random(seed)
        self.written = {}  # each text of the user's, and the file that it went into
        self.has_damaged_the_trash = False
        world.env["KENDEX_BACKGROUND_REFRESH"] = "off"
        for kind, name in ITEMS:
            kit.commit(MAKERS[kind](name, "first"))
        self.repo = Repo(world, world.project)
        self.repo.git("init", "-q")
        world.kendex("add", kit.url, "--skill", "a,b", "--hook", "c")
        self.repo.commit()

    def token(self):
        return f"text-{self.random.random()}"

    def file_to_edit(self):
        name = self.random.choice(["SKILL.md", "notes.md", ".env"])
        return self.world.project / ".agents/skills" / self.random.choice("ab") / name

    def pins(self):
        lock = self.world.project / "kendex.lock"
        items = json.loads(lock.read_text())["items"] if lock.exists() else {}
        return {name: item["hash"] for name, item in items.items() if not name.startswith("runtime/")}

    def missing(self):
        return {text: path for text, path in self.written.items() if not path.exists() or text not in path.read_text()}

    def run(self, fault, victim, *arguments, **variables):
        """Whatever of the user's leaves its place is named, and `undo` brings it back."""
        result = self.world.run(*FAULTY, fault, victim, *arguments, env=variables, code=None)
        assert "Traceback" not in result.stderr, result.stderr
        if "the user has saved" in result.stderr:
            self.written[variables["EDIT_TEXT"]] = Path(variables["EDIT_FILE"])
        if result.returncode == -9:
            return result
        if missing := self.missing():
            for path in missing.values():
                assert str(path.parent.relative_to(self.world.project)) in result.stderr, (arguments, result.stderr)
            self.world.kendex("undo")
            assert not self.missing(), arguments
        return result

    def disturbed_command(self):
        kind, name = self.random.choice(ITEMS[:3])
        self.kit.commit({path: text for kind, name in ITEMS for path, text in MAKERS[kind](name, self.token()).items()})
        arguments = self.random.choice(
            [("add", f"--{kind}", name), ("refresh", name), ("refresh", name, "--discard-edits"), ("remove", name)]
        )
        fault = self.random.choice(["kill", "kill", "edit"])
        edit = {"EDIT_FILE": str(self.file_to_edit()), "EDIT_TEXT": self.token()}
        before = self.pins()
        if self.run(fault, self.random.randint(1, 24), *arguments, **edit).returncode == -9:
            self.act_before_the_recovery()
            self.recover()
        after = self.pins()
        others = before.keys() - {f"{kind}/{name}"}
        assert {other: after.get(other) for other in others} == {other: before[other] for other in others}, arguments

    def act_before_the_recovery(self):
        action = self.random.choice(["edit", "edit", "pull", "clean", "damage the trash", "nothing"])
        if action == "edit" and (path := self.file_to_edit()).parent.is_dir():
            with path.open("a") as file:
                file.write(f"{(text := self.token())}\n")
            self.written[text] = path
        elif action == "pull":  # A teammate has changed the manifest.
            self.world.write({"kendex.toml": f"# {(text := self.token())}\n" + self.world.read("kendex.toml")})
            self.written[text] = self.world.project / "kendex.toml"
        elif action == "clean":
            self.repo.git("clean", "-xfdq")
            self.written = {text: path for text, path in self.written.items() if text not in self.missing()}
        elif action == "damage the trash":
            for path in self.world.home.glob(".kendex/trash/*/*/SKILL.md"):
                path.write_text("")
                self.has_damaged_the_trash = True

    def recover(self):
        """A command that had come to its end stands. What it sent to the trash is then one `undo` away."""
        self.world.kendex("remove", "nothing-of-that-name")
        if self.missing() and self.world.kendex("undo", code=None).returncode:
            # It refuses, as the user has worked on since, or has damaged the entry.
            for text in self.missing():
                assert self.has_damaged_the_trash or text in str(snapshot(self.world.home / ".kendex/trash"))
                del self.written[text]
        assert not self.missing()
        self.run("kill", 10**6, "apply")

    def assert_whole(self):
        """All that is not as the lock says is the user's own edit."""
        edited = {path.parent.name for path in self.written.values() if path.name in ("SKILL.md", "notes.md")}
        troubled = {name for title, name in findings(self.world) if title in ("missing", "edited by hand")}
        assert troubled <= edited
        assert all(path.stat().st_size for path in self.world.project.glob(".agents/skills/*/SKILL.md"))


@in_both_worlds
@pytest.mark.parametrize("seed", range(200, 200 + int(os.environ.get("KENDEX_TEST_SEEDS", "1"))))
def test_every_byte_of_the_users_survives_kills_and_what_happens_around_them(world, kit, seed):
    story = Upheaval(world, kit, seed)
    for _ in range(15):
        story.disturbed_command()
        story.assert_whole()
