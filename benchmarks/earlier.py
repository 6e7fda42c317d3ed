"""This kendex over an earlier release, which `KENDEX_BENCH_EARLIER` names: the commands and guards that both have."""

import os
import shutil
import statistics
import time

from benchmarks import guards, samples, scale
from benchmarks.measure import Command, compare, once, peak_memory, row
from tests.support.world import BIN

ROUNDS = 9
ROUNDS_OF_5000 = 3

# Those of `scale` that kendex 0.1.0 has.
IN_BOTH = (
    "add --all",
    "check",
    "list",
    "verify",
    "apply, nothing to do",
    "refresh, nothing to do",
    "diff",
    "source refresh",
    "browse",
    "search",
    "doctor",
    "pin",
    "disable",
    "enable",
    "fork",
    "remove one",
    "source prune",
    "remove --all",
    "undo",
)
REPLAYED = {"check --quiet, again": ("check", "--quiet"), "list, again": ("list",)}


def _command(program, world, arguments):
    return Command([program, *arguments], world.project, world.env)


def _session(programs, project, new_world):
    """By command, the seconds of each program. They take turns, each in a project of its own."""
    worlds = {program: new_world() for program in programs}
    for world in worlds.values():
        world.write({"kendex.toml": project.manifest})
    seconds = {}
    for label, arguments in scale.commands(project).items():
        if label in IN_BOTH:
            seconds[label] = {one: once(_command(one, worlds[one], arguments)).seconds for one in programs}
    time.sleep(0.1)  # No answer is saved while a file is that new.
    for label, arguments in REPLAYED.items():
        timings = compare(*(_command(one, worlds[one], arguments) for one in programs), runs=3)
        seconds[label] = {one: timing.seconds for one, timing in zip(programs, timings, strict=True)}
    for world in worlds.values():
        shutil.rmtree(world.root)
    return seconds


def _ratios(earlier, ours, project, rounds, new_world):
    """The median of each command's ratios, round by round. The programs go first in turn."""
    orders = [(earlier, ours) if number % 2 else (ours, earlier) for number in range(rounds)]
    sessions = [_session(order, project, new_world) for order in orders]
    ratios = {}
    for label in sessions[0]:
        ratios[label] = statistics.median(session[label][ours] / session[label][earlier] for session in sessions)
    return ratios


def _memory(program, project, world):
    world.write({"kendex.toml": project.manifest})
    return peak_memory(_command(program, world, project.first))


def _guards(programs, new_world):
    worlds = [new_world() for _ in programs]
    for program, world in zip(programs, worlds, strict=True):
        world.run("git", "init", "--quiet")
        world.run(program, "add", *(f"--hook={name}" for name in guards.GUARDS), "--harness", "claude")
    for name, command, _ in (("`ls -la`", "ls -la", None), *guards.IN_CLAUDE_CODE):
        before, now = compare(*(guards.registered_call(world, "claude", command) for world in worlds), runs=60)
        row(f"the guards: {name}", now.seconds, before.seconds)


def run(new_world):
    earlier = os.environ.get("KENDEX_BENCH_EARLIER")
    if not earlier:
        print("  left out, as that variable is not set")
        return
    ours = BIN / "kendex"
    samples.empty_script()
    columns = {}
    for title, project in scale.projects(new_world):
        rounds = ROUNDS_OF_5000 if title == "5000 skills" else ROUNDS
        columns[title] = _ratios(earlier, ours, project, rounds, new_world)
        before, now = (_memory(program, project, new_world()) for program in (earlier, ours))
        columns[title]["peak memory of the first"] = now / before
    print(f"  {'':<26}" + "".join(f"{title:>13}" for title in columns))
    for label in columns["20 skills"]:
        cells = (f"{ratios[label]:12.2f}x" if label in ratios else " " * 13 for ratios in columns.values())
        print(f"  {label:<26}{''.join(cells)}")
    _guards((earlier, ours), new_world)
