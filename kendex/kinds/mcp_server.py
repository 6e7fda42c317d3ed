"""An MCP server is an entry in each harness's config file. Its variables stay references."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from kendex import model
from kendex.formats.values import without_none
from kendex.harnesses.content import Unsupported, Written
from kendex.harnesses.places import Location, Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.servers import Server
from kendex.harnesses.settings import ScopeView, form_of
from kendex.kinds import plugin_files, plugin_servers, translation
from kendex.kinds.kind import Kind, Options, Rendering, Target
from kendex.kinds.plugin_names import server_name, unguarded
from kendex.model import Files, Item, Key, Output
from kendex.replay import reads

_KNOWN = ("type", "command", "args", "env", "url", "headers")
_EDITORS_VARIABLE = r"\$\{env:([A-Za-z_]\w*)\}"  # as Cursor and VS Code spell it
_ASKED_FOR = r"\$\{(?:input:|user_config\.)[\w.-]+\}"  # what VS Code, or Claude Code for a plugin, asks the user
_SCAFFOLD = """\
description = "Say what this server offers."

# For a remote server, give `transport = "http"`, `url` and `[headers]` instead.
command = "./path/to/server"
args = ["--stdio"]

# A secret is a reference to a variable, never its value.
# [env]
# API_TOKEN = "${API_TOKEN}"
"""


def _situate(harnesses: Sequence[str], scope: ScopeView) -> Options:
    """Making a harness's usual file would hide the servers in its fallback, unless another harness needs that file."""
    tables = {name: servers for name in harnesses if (servers := HARNESSES[name].servers)}
    usual = [servers.file.project for servers in tables.values()]
    files = {}
    for name, servers in tables.items():
        is_alone = servers.fallback and not scope.is_global and usual.count(servers.file.project) == 1
        has_fallback = is_alone and reads.exists(scope.locate(servers.fallback))
        if has_fallback and not reads.exists(scope.locate(servers.file.project)):
            files[name] = servers.fallback
    return Options(server_files=files)


def _braced(table: Mapping[str, str]) -> dict[str, str]:
    """A closing `$TOKEN` becomes `${TOKEN}`, which is the only spelling that Claude Code expands."""
    return {name: re.sub(r"(?<!\S)\$([A-Za-z_]\w*)$", r"${\1}", value) for name, value in table.items()}


def _parse(stated: Mapping[str, Any]) -> Server:
    further = {name: value for name, value in stated.items() if name not in _KNOWN}
    if "type" in stated:
        return Server(stated["type"], (), {}, stated["url"], _braced(stated.get("headers", {})), further)
    argv = [stated["command"], *stated.get("args", ())]
    return Server("stdio", argv, _braced(stated.get("env", {})), "", {}, further)


def _for_harness(server: Server, dialect: str, harness: Harness) -> Server:
    """Keys beyond the usual ones go to the harness that they were written for."""
    if harness.name == dialect:
        return server._replace(own=server.further, further={})
    if dialect != "claude" and server.further.get("enabled") is False:
        raise Unsupported(f"its plugin has it switched off, which only {HARNESSES[dialect].title} can be told")
    return server


def render(item: Item, files: Files, target: Target) -> Rendering:
    places = target.places
    server = _parse(item.details.server).respelled(lambda text: re.sub(_EDITORS_VARIABLE, r"${\1}", text))
    blanks = ", ".join(dict.fromkeys(re.findall(_ASKED_FOR, " ".join(server.texts))))
    needs: tuple[Key, ...] = ()
    plugin = plugin_files.plugin_of(item, target)
    if plugin and (launched := plugin_servers.launched(server, plugin, places)):
        server = launched
        needs = (plugin_files.key_of(plugin),)

    def write(harness: Harness) -> tuple[Output, Written]:
        servers = harness.servers
        if not servers:
            raise Unsupported(f"{harness.title} has no MCP servers")
        written = servers.write(_for_harness(server, item.details.dialect or "claude", harness))
        path = target.options.server_files.get(harness.name) or harness.path(servers.file, places)
        entry = model.entry(form_of(path), path, (servers.key, server_name(target.key)), without_none(written.fields))
        return entry, written

    rendering = translation.translate(target.harnesses, write)
    notes = [f"nothing fills in its {blanks}, so it may not start"] if blanks else []
    if plugin:
        notes += unguarded(item, plugin, target)
    return rendering._replace(needs=needs, notes=(*notes, *rendering.notes))


def owns(key: Key, output: Output, places: Places) -> bool:
    if output.member or output.form != form_of(output.path):
        return False
    for harness in HARNESSES.values():
        servers = harness.servers
        if servers and output.key == (servers.key, server_name(key)):
            paths = (harness.path(servers.file, places), harness.path(Location(servers.fallback), places))
            if output.path in paths:
                return True
    return False


KIND = Kind(
    "mcp-server",
    render,
    owns,
    scaffold={"mcp/NAME.toml": _SCAFFOLD},
    runs_code=True,
    situate=_situate,
    local_path="mcp/{name}.toml",
    can_adopt=True,
    is_launched=True,
    is_settings=True,
)
