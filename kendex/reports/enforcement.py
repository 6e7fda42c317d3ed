"""What keeps installed code from running in a harness, as far as can be known without starting it."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from kendex import __version__
from kendex.formats.values import lookup, table_at
from kendex.harnesses import obstacles
from kendex.harnesses.record import Harness
from kendex.harnesses.registration import hook_table
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import Obstacle, layers, setting
from kendex.install import carrier
from kendex.install.resolve.resolution import Resolution
from kendex.kinds import subfolder_entries
from kendex.kinds.packages import has_hook_table, is_on_scopes_runtime
from kendex.kinds.registry import kind_of
from kendex.model import POLICY_EXTENSION, POLICY_HOOK, REGISTRATION, RUNTIME, SUBFOLDER_ENTRIES, Key, Record
from kendex.replay import reads
from kendex.state.disk import Disk
from kendex.state.scope import Scope, home

PI_HOOKS_NAMES = ("pi-hooks", "@vanillagreen/pi-hooks")  # under which Pi's settings may hold its switches


def _variables() -> Iterator[Obstacle]:
    if reads.env("KENDEX_HOOKS") == "off":
        yield Obstacle("hooks are switched off by KENDEX_HOOKS=off", "Unset it.")
    if reads.env("KENDEX_DRIFT_HOOK") == "off":
        yield Obstacle("the drift report is switched off by KENDEX_DRIFT_HOOK=off", "Unset it.", carrier.DRIFT_HOOK)
    if not any(reads.exists(f"{folder}/kendex") for folder in reads.env("PATH").split(os.pathsep)):
        yield Obstacle(
            "`kendex` is not on PATH, so drift is not checked", "Add its folder to PATH.", carrier.DRIFT_HOOK
        )


def _python() -> Iterator[Obstacle]:
    """Hooks start the interpreter that kendex has linked. Before it has written anything here, they go by PATH."""
    if reads.exists(home("python")):
        return
    from kendex.system import programs

    candidates = (f"{folder}/python3" for folder in reads.env("PATH").split(os.pathsep) if os.path.isabs(folder))
    found = next((path for path in candidates if reads.stat(path) and os.access(path, os.X_OK)), None)
    if found is None or programs.run([found, "-I", "-S", "-c", ""]).code:
        problem = "python3 does not work" if found else "python3 was not found"
        yield Obstacle(f"hooks are not running: {problem}", "Install Python 3.9 or later as python3.")


def _from_subfolder(harness: Harness, resolution: Resolution, disk: Disk) -> Iterator[Obstacle]:
    """For a harness that is started where this command runs."""
    scope = resolution.scope
    hooks = harness.hooks
    if scope.is_global or not hooks or not hooks.needs_project_root or not os.getcwd().startswith(f"{scope.base}/"):
        return
    if harness.entries and harness.entries.local_file and SUBFOLDER_ENTRIES in resolution.wanted:
        if any(disk.entry(output) is None for output in resolution.wanted[SUBFOLDER_ENTRIES].outputs):
            problem = f"started in this subfolder, it needs the entries in this checkout's {harness.entries.local_file}"
            yield Obstacle(problem, f"Run `kendex apply{scope.flag}`.")
        if scope.checkout != scope.base:
            for name in subfolder_entries.left_out(hook_table.of_records(resolution.wanted)):
                problem = f"started in this subfolder, it runs only the commands of hook '{name}'"
                yield Obstacle(problem, f"Start it in {scope.base}.", name)
        return
    if hooks.carries_projects and carrier.is_installed(harness):
        return
    if carrier.is_loaded_here(harness):
        return
    fix = f"Start it in {scope.base}"
    if hooks.carries_projects:
        fix += f", or run `{carrier.command(harness)}`"
    elif scope.checkout and resolution.wanted.get(REGISTRATION, Record()).version != __version__:
        fix += ", or run `kendex refresh`"
    yield Obstacle("started in this subfolder, it does not load the project's hooks", f"{fix}.")


def _in_harness(harness: Harness, resolution: Resolution, disk: Disk) -> list[Obstacle]:
    """Each says which of the scope's hooks it concerns."""
    scope = resolution.scope
    return [
        *obstacles.in_settings(harness, scope),
        *obstacles.in_trust(harness, scope),
        *_from_subfolder(harness, resolution, disk),
    ]


def _loads_nothing(element: object, entry_file: str) -> bool:
    """Pi's `pi config` wraps a package's line to say which of its extensions to load."""
    patterns = lookup(element, ("extensions",))
    if not isinstance(patterns, list):
        return False
    texts = [str(pattern) for pattern in patterns]

    def fits(pattern: str) -> bool:
        return fnmatchcase(entry_file, pattern.removeprefix("./").removeprefix("**/"))

    def is_marked(mark: str) -> bool:
        return any(fits(text[1:]) for text in texts if text[:1] == mark)

    # `-` forces a file out, `+` forces it in, and `!` excludes it; in that order.
    if is_marked("-"):
        return True
    if is_marked("+"):
        return False
    plain = [text for text in texts if text[:1] not in "!+-"]
    is_left_out = not texts or (bool(plain) and not any(map(fits, plain)))
    return is_marked("!") or is_left_out


def in_pis_settings(record: Record, disk: Disk) -> Iterator[Obstacle]:
    """For the registration of the hooks, or for a package that carries some."""
    for output in record.outputs:
        if output.key == ("packages",) and _loads_nothing(disk.entry(output), "index.ts"):
            problem = f"the entry in {disk.scope.show(output.path)} has its extensions switched off"
            yield Obstacle(problem, "Switch them on with `pi config`.")


def in_pi_hooks_settings(scope: Scope) -> Iterator[Obstacle]:
    files = layers(scope, ("$pi/settings.json", ".pi/settings.json"))
    for stored_as in PI_HOOKS_NAMES:
        enabled, path = setting(files, "kendex", "extensionManager", "config", stored_as, "enabled")
        if enabled is False:
            problem = f"pi-hooks is switched off in {scope.show(path)}"
            yield Obstacle(problem, "Switch on Enable hooks in Pi's /extensions:settings.")
        if enabled is not None:
            return


def _without_runtime(resolution: Resolution, disk: Disk) -> Iterator[Obstacle]:
    """For a package that runs on the scope's copy."""
    folder = resolution.wanted.get(RUNTIME, Record()).folder
    if folder and not table_at(folder.digest).keys() <= table_at(disk.found(folder)).keys():
        problem = f"files are missing in {disk.scope.show(folder.path)}"
        yield Obstacle(problem, f"Run `kendex apply{disk.scope.flag}`.")


class Enforcement:
    """The obstacles of one scope. Each harness's settings are read once, and only if it has code."""

    def __init__(self, resolution: Resolution, disk: Disk) -> None:
        self._resolution = resolution
        self._disk = disk
        self._by_harness: dict[str, list[Obstacle]] = {}

    @cached_property
    def _in_every_harness(self) -> list[Obstacle]:
        return [*_variables(), *_python()]

    def _common(self, harness: str) -> list[Obstacle]:
        if harness not in self._by_harness:
            own = _in_harness(HARNESSES[harness], self._resolution, self._disk)
            self._by_harness[harness] = self._in_every_harness + own
        return self._by_harness[harness]

    def of_hooks(self, harness: str) -> list[Obstacle]:
        registration = self._resolution.wanted.get(REGISTRATION, Record())
        found = list(self._common(harness))
        if harness == "pi":
            found += in_pis_settings(registration, self._disk)
        return found

    def of_package(self, key: Key) -> list[Obstacle]:
        """One that carries hooks."""
        found = [*self._common("pi"), *in_pis_settings(self._resolution.wanted[key], self._disk)]
        if is_on_scopes_runtime(self._resolution.wanted[key]):
            found += _without_runtime(self._resolution, self._disk)
        if key.name == "pi-hooks":
            found += in_pi_hooks_settings(self._resolution.scope)
        return found

    def of_item(self, key: Key, harness: str) -> list[Obstacle]:
        """Empty for what is no hook, and neither carries hooks nor is run by one."""
        wanted = self._resolution.wanted
        record = wanted.get(key, Record())
        if record.handlers:
            events = [handler.event for handler in record.handlers if harness in handler.harnesses]
            return [one for one in self.of_hooks(harness) if any(one.concerns(key.slug, event) for event in events)]
        if kind_of(key).runners:
            runner = POLICY_EXTENSION if harness == "pi" and POLICY_EXTENSION in wanted else POLICY_HOOK
            if runner in self._resolution.manifest.suppressed or not wanted.get(runner, record).is_installed:
                command = f"kendex add --{runner.kind} {runner.name}{self._resolution.scope.flag}"
                return [Obstacle(f"{runner}, which runs policies, is switched off", f"Run `{command}`.")]
            return self.of_item(runner, harness)
        if kind_of(key).is_package and has_hook_table(record):
            return [one for one in self.of_package(key) if not one.hook]
        return []
