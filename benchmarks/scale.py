"""Every verb on 20, 500 and 5,000 skills and on 50 sources."""

import os
import subprocess
import time
from typing import NamedTuple

from benchmarks import samples
from benchmarks.measure import peak_memory

# A real catalog has hooks, whose files cannot be kept.
AFTER_LEAVING = ("remove --keep-files", "list, unmanaged", "import --dry-run", "import")
# These exit 1 when they have something to report, as with a real catalog.
MAY_FIND = ("doctor", "status", "status --fetch", "audit", "import", "import --dry-run")


class Project(NamedTuple):
    manifest: str
    first: tuple  # the command that installs everything
    name: str  # of one skill
    without: tuple = ()  # commands that are left out


def _session(first, name):
    """Commands in an order in which each has work to do, by what they are listed as."""
    return {
        "add --all": first,
        "check": ("check",),
        "list": ("list",),
        "list --all-projects": ("list", "--all-projects"),
        "status": ("status",),
        "status --fetch": ("status", "--fetch"),
        "verify": ("verify",),
        "verify --sources": ("verify", "--sources", "--format", "sarif"),
        "audit": ("audit",),
        "show": ("show", name),
        "log": ("log",),
        "apply, nothing to do": ("apply",),
        "refresh, nothing to do": ("refresh",),
        "refresh --json --nested": ("refresh", "--json", "--nested"),
        "diff": ("diff",),
        "diff --stat": ("diff", "--stat"),
        "source refresh": ("source", "refresh"),
        "browse": ("browse", "catalog"),
        "search": ("search", name),
        "doctor": ("doctor",),
        "pin": ("pin", "skill", name),
        "disable": ("disable", name),
        "enable": ("enable", name),
        "fork": ("fork", "skill", name),
        "remove one": ("remove", name),
        "source prune": ("source", "prune"),
        "remove --all": ("remove", "--all"),
        "undo": ("undo",),
        "remove --keep-files": ("remove", "--all", "--keep-files"),
        "list, unmanaged": ("list",),
        "import --dry-run": ("import", "--dry-run", "-y"),
        "import": ("import", "-y"),
    }


def commands(project):
    session = _session(project.first, project.name)
    return {label: arguments for label, arguments in session.items() if label not in project.without}


def _measure(world, project):
    world.write({"kendex.toml": project.manifest})
    found = {}
    for label, arguments in commands(project).items():
        start = time.perf_counter()
        memory = peak_memory(samples.kendex(world, *arguments, codes=(0, 1) if label in MAY_FIND else (0,)))
        found[label] = time.perf_counter() - start, memory
    return found


def _many_sources(server):
    names = ["catalog", *(f"source-{number}" for number in range(49))]
    tables = ['schema = 5\n[install]\nharnesses = ["claude", "pi"]']
    for name in names:
        tables.append(f'[sources.{name}]\nrepo = "{samples.packed_repo(server, name, samples.skills(2, name))}"')
        tables += [f'[skills.{name}-{number:04}]\nsource = "{name}"' for number in range(2)]
    return Project("\n".join(tables) + "\n", ("apply", "-y"), "catalog-0001")


def _catalog(url, name, without=()):
    manifest = f'schema = 5\n[sources.catalog]\nrepo = "{url}"\n'
    return Project(manifest, ("add", "catalog", "--all", "--harness", "claude,pi"), name, without)


def projects(new_world):
    """Each with its title."""
    for count in (20, 500, 5000):
        url = samples.packed_repo(new_world(), "catalog", samples.skills(count))
        yield f"{count} skills", _catalog(url, "skill-0001")
    yield "50 sources", _many_sources(new_world())
    if folder := os.environ.get("KENDEX_BENCH_CATALOG"):
        paths = subprocess.check_output(["git", "-C", folder, "ls-files", "*skills/*/SKILL.md"], text=True).split()
        name = paths[0].split("/")[-2]
        # doctor would run a stranger's hooks.
        yield "the catalog", _catalog(f"file://{os.path.abspath(folder)}", name, ("doctor", *AFTER_LEAVING))


def run(new_world):
    samples.empty_script()
    columns = {title: _measure(new_world(), project) for title, project in projects(new_world)}
    print(f"  {'':<24}" + "".join(f"{title:>18}" for title in columns) + "   10x the items costs")
    for label in columns["20 skills"]:
        results = [found.get(label) for found in columns.values()]
        cells = "".join(f"{one[0] * 1000:8.0f} ms {one[1]:3.0f} MB" if one else " " * 18 for one in results)
        small, large = columns["500 skills"][label], columns["5000 skills"][label]
        print(f"  {label:<24}{cells}   {large[0] / small[0]:4.1f}x time, {large[1] / small[1]:3.1f}x memory")
