"""`kendex add --mcp-server NAME` with `--run` or `--url`: the server is kept in the source `local`."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kendex.actions import declaring, server_file
from kendex.actions.declaring import Chosen, Settings
from kendex.actions.session import Outcome, carry_out, opened
from kendex.errors import KendexError
from kendex.formats.values import without_empty
from kendex.harnesses.content import VARIABLE
from kendex.install import local
from kendex.install.propose import Proposal, Request
from kendex.install.resolve.resolution import Selection
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.model import Key, Table, checked_name
from kendex.replay import reads
from kendex.state.scope import Scope


class Definition(NamedTuple):
    """As it was typed."""

    command: str = ""
    url: str = ""
    env: Sequence[str] = ()
    headers: Sequence[str] = ()


def _variable(typed: str) -> tuple[str, str]:
    name, has_value, value = typed.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise KendexError("--env takes NAME, or NAME=VALUE")
    return name, value if has_value else f"${{{name}}}"


def _header(typed: str) -> tuple[str, str]:
    name, _, value = typed.partition(":")
    if not re.fullmatch(r"[\w-]+", name) or not value.strip():
        raise KendexError("--header takes 'NAME: VALUE'")
    return name, value.strip()


def _entry(definition: Definition) -> Table:
    if definition.url:
        if not re.match(r"https?://[^/\s]\S*$", definition.url):
            raise KendexError("--url takes an address that begins with http:// or https://")
        transport = "sse" if definition.url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
        headers = dict(map(_header, definition.headers))
        return without_empty({"type": transport, "url": definition.url, "headers": headers})
    try:
        words = shlex.split(definition.command)
    except ValueError as error:
        raise KendexError(f"--run: {str(error).lower()}") from None
    if not words or not words[0] or "=" in words[0]:
        raise KendexError("--run begins with a program. Give its variables with --env.")
    return without_empty({"command": words[0], "args": words[1:], "env": dict(map(_variable, definition.env))})


def define(scope: Scope, key: Key, definition: Definition, settings: Settings, run: Run) -> Outcome:
    if "/" in checked_name(key.name, "--mcp-server"):
        raise KendexError(f"--mcp-server: {key.name!r} is not a valid name for a server of your own")
    entry = _entry(definition)
    suspects = server_file.possible_secrets(entry)
    if suspects and not run.yes:
        raise KendexError(
            f"{key} has a literal value for {suspects[0]}, which may be a secret. Use '${{VARIABLE}}', in single"
            " quotes, or pass -y to write it into files as it is."
        )
    with opened(scope, run) as workspace:
        manifest = workspace.manifest
        changes = declaring.default_harnesses(workspace, [key], settings.harnesses)
        chosen = Chosen(manifest.local_source, key)
        changes |= declaring.declaration(workspace, run.sources, key, chosen, settings._replace(hold=False), "")
        steps = local.store(workspace, run.sources, {key: server_file.files_of(entry)})
        steps = [step._replace(is_users_work=bool(step.found)) for step in steps if step.found != step.output.digest]
        request = Request(Selection({key}, update=True), run.edited(manifest, changes), named={key}, also_steps=steps)
        return with_hints(carry_out(workspace, request, run), run)


def _unset_variables(proposal: Proposal, run: Run) -> Iterator[str]:
    resolution = proposal.resolution
    for key in sorted(proposal.touched & resolution.wanted.keys()):
        record = resolution.wanted[key]
        if not kind_of(key).is_launched or not record.outputs or key not in resolution.requirements:
            continue
        catalog = run.sources.catalog(resolution.requirements[key].source, record.commit)
        item = catalog.items.get(Key(key.kind, record.origin))
        references = re.finditer(VARIABLE, str(item.details.server) if item else "")
        needed = {found[1] for found in references if found[2] is None}
        unset = sorted(name for name in needed if not reads.env(name) and not _is_filled_in(name))
        if unset:
            yield f"{key} needs what is not set here: {', '.join(unset)}. Export that before you start your agent."


def _is_filled_in(name: str) -> bool:
    """Whether a harness or kendex fills the variable in, as they do a plugin's folders."""
    return re.search(r"PLUGIN_(?:ROOT|DATA)$|_PROJECT_DIR$|^(?:extension|workspace)[A-Z]", name) is not None


def with_hints(outcome: Outcome, run: Run) -> Outcome:
    """With a next step for each server that was asked for and lacks a variable."""
    return outcome._replace(next_steps=[*outcome.next_steps, *_unset_variables(outcome.proposal, run)])
