"""Starting a plugin's local server. No file of ours may name this machine, so `sh` finds the paths."""

import re
import shlex

from kendex.harnesses.content import VARIABLE
from kendex.harnesses.places import Places
from kendex.harnesses.servers import Server
from kendex.kinds import plugin_files
from kendex.kinds.surroundings import PluginFacts

_OTHER_PATHS = r"\$\{CLAUDE_(?:PLUGIN_DATA|PROJECT_DIR)(?::-[^}]*)?\}"
_PATHS = f"{plugin_files.ROOT}|{_OTHER_PATHS}"


def _climb(root: str) -> str:
    """Harnesses start a server wherever they were started, and some expand `$name` in its arguments."""
    return f'until [ -d "{root}" ] || [ . -ef .. ]; do cd ..; done'


def _with_root(server: Server, root: str) -> Server:
    """In a project."""
    server = server.respelled(lambda text: re.sub(plugin_files.ROOT, lambda _: root, text))
    script = f'{_climb(root)}; export CLAUDE_PLUGIN_ROOT="$(pwd)/{root}"; exec "$@"'
    return server._replace(argv=["sh", "-c", script, "sh", *server.argv])


class _Words:
    """Spells texts for the shell. The user's variables become its arguments, which the harness fills in."""

    def __init__(self, plugin: PluginFacts, places: Places) -> None:
        root = plugin_files.root(plugin, places)
        if not places.is_global:
            self.root = f'"$(pwd)"/{shlex.quote(root)}'
        elif root.startswith("~/"):
            self.root = f'"$(echo ~)"{shlex.quote(root[1:])}'
        else:
            self.root = shlex.quote(root)
        self.data = f'"$(printenv KENDEX_HOME || echo ~/.kendex)"/plugin-data/{shlex.quote(plugin.name)}'
        self.arguments: list[str] = []

    def _part(self, found: re.Match[str]) -> str:
        text = found[0]
        if found["path"]:
            paths = {"PLUGIN_ROOT": self.root, "PLUGIN_DATA": self.data, "PROJECT_DIR": '"$(pwd)"'}
            return next(path for name, path in paths.items() if f"CLAUDE_{name}" in text)
        if not found["variable"]:
            return shlex.quote(text)
        self.arguments.append(text)
        number = len(self.arguments)
        return f'"${number}"' if number < 10 else f'"${{{number}}}"'

    def spelled(self, text: str) -> str:
        return re.sub(rf"(?P<path>{_PATHS})|(?P<variable>{VARIABLE})|[^$]+|\$", self._part, text) or "''"


def _with_all_paths(server: Server, folder: str, plugin: PluginFacts, places: Places) -> Server:
    words = _Words(plugin, places)
    computed = {name: value for name, value in server.env.items() if re.search(_PATHS, value)}
    setting = [f"{prefix}PLUGIN_ROOT={words.root} {prefix}PLUGIN_DATA={words.data}" for prefix in ("CLAUDE_", "")]
    setting += [words.spelled(f"{name}={value}") for name, value in computed.items()]
    steps = [] if places.is_global else [_climb(plugin_files.root(plugin, places))]
    steps.append(f"mkdir -p {words.data}")
    started_in = words.spelled(folder or ".")
    steps.append(" ".join(["set --", started_in, *setting, *map(words.spelled, server.argv)]))
    steps.append('cd "$1" && shift && exec env "$@"')
    env = {name: value for name, value in server.env.items() if name not in computed}
    return server._replace(argv=["sh", "-c", "; ".join(steps), "sh", *words.arguments], env=env)


def launched(server: Server, plugin: PluginFacts, places: Places) -> Server | None:
    """None for one that needs nothing of its plugin."""
    folder = str(server.further.get("cwd", ""))
    texts = " ".join(server.texts)
    if not server.argv or not re.search(_PATHS, texts + folder):
        return None
    if not places.is_global and not re.search(_PATHS, folder) and not re.search(_OTHER_PATHS, texts):
        return _with_root(server, plugin_files.root(plugin, places))
    further = {name: value for name, value in server.further.items() if name != "cwd"}
    return _with_all_paths(server._replace(further=further), folder, plugin, places)
