"""What a harness would be told differently, once kendex has rendered what another manager had."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from kendex.actions.importing import pages
from kendex.actions.importing.taking import Taking
from kendex.formats import frontmatter, toml
from kendex.harnesses.rules import SCOPE_KEYS
from kendex.install.propose import Proposal
from kendex.kinds.registry import kind_of
from kendex.managers import rulesync
from kendex.managers.registry import shares_manifest
from kendex.model import Blob, Record, Table
from kendex.replay import reads
from kendex.state.scope import Scope

_TEXT_FIELDS = ("developer_instructions", "prompt")  # of a page in TOML
_LABELS = {"name", "color", "tags", "license", "metadata", "role", "kendex-role"}
_FOR_RULESYNC = {"targets", "claudecode", "codexcli", "copilot", "cursor"}  # It makes each harness's fields of these.
_EVERY_FILE = {"**", "**/*"}


class _Page(NamedTuple):
    path: str
    fields: Table
    text: str


def _page(path: str, data: bytes) -> _Page:
    if not path.endswith(".toml"):
        document = frontmatter.read(data, path)
        return _Page(path, document.fields, document.body)
    fields = dict(toml.parse(data.decode("utf-8-sig", "replace"), path))
    text = "".join(str(fields.pop(name, "")) for name in _TEXT_FIELDS)
    return _Page(path, fields, text)


def _installed(record: Record, scope: Scope) -> Iterator[_Page]:
    for output in record.outputs:
        path = scope.locate(output.path)
        file = f"{path}/SKILL.md" if os.path.isdir(path) else path
        if not output.key and os.path.isfile(file) and "/.rulesync/" not in path and not path.endswith(".disabled"):
            yield _page(path, reads.content(file))


def _rendered(record: Record, scope: Scope) -> Iterator[_Page]:
    for output in record.outputs:
        content = output.content
        if output.form == "link" and record.folder:
            content = record.folder.content
        if output.form in ("tree", "link") and content:
            content = content.get("SKILL.md")
        if isinstance(content, Blob):
            yield _page(scope.locate(output.path), content.data)


def _when_loaded(rule: _Page) -> str:
    stated = [rule.fields[name] for name in SCOPE_KEYS if rule.fields.get(name)]
    patterns = ",".join(",".join(map(str, one)) if isinstance(one, list) else str(one) for one in stated)
    globs = {glob.strip() for glob in patterns.split(",")} - {""}
    if rule.fields.get("alwaysApply") is True or globs & _EVERY_FILE:
        return "always"
    if globs:
        return f"for {', '.join(sorted(globs))}"
    return "on request" if rule.path.endswith((".mdc", ".instructions.md")) else "always"


def _plain(value: object) -> object:
    """Without what is only spelling, such as whether a list has brackets."""
    if isinstance(value, list):
        return ", ".join(sorted(map(str, value)))
    if isinstance(value, str):
        return _plain(re.split(r"\s*,\s*", value.strip()))
    return "" if value is None else value


def _changed_fields(old: _Page, new: _Page) -> list[str]:
    names = {*old.fields, *new.fields} - _LABELS - _FOR_RULESYNC
    if "description" not in old.fields:
        names.discard("description")
    return sorted(f"`{name}`" for name in names if _plain(old.fields.get(name)) != _plain(new.fields.get(name)))


def _words(page: _Page) -> list[str]:
    return re.sub(pages.ADDED_BY_RUST, "", page.text).split()


def _differences(taking: Taking, old: _Page, new: _Page) -> list[str]:
    if not kind_of(taking.key).is_instruction:
        found = _changed_fields(old, new)
    elif _when_loaded(old) != _when_loaded(new):
        found = [f"the loading ({_when_loaded(old)}, then {_when_loaded(new)})"]
    else:
        found = []
    if not taking.is_fork and _words(old) != _words(new):  # A fork's text is the user's edit, for every harness.
        found.append("the text")
    return found


def _blocks_on_failure(hook: Record) -> bool:
    """A harness lets a call through if a hook fails, and kendex does so only for a hook in that harness's dialect."""
    return any(handler.event == "PreToolUse" and not handler.plugin for handler in hook.handlers)


def changes(taking: Taking, proposal: Proposal) -> list[str]:
    """One phrase for each file that would mean something else."""
    key = taking.key
    wanted = proposal.resolution.wanted.get(key, Record())
    if shares_manifest(taking.manager) and _blocks_on_failure(wanted):
        return ["what a failure of the hook does (it lets the call through, then blocks it)"]
    kind = kind_of(key)
    is_rendered = not kind.is_page_in_folder or taking.manager == rulesync.MANAGER.name  # Others copy a skill.
    if not taking.origin or not kind.main_file or not is_rendered:
        return []
    scope = proposal.scope
    before = proposal.workspace.taken_over.get(key, Record())
    rendered = {page.path: page for page in _rendered(wanted, scope)}
    phrases = []
    for old in _installed(before, scope):
        new = rendered.get(old.path)
        if not new and (kind.is_instruction or kind.is_page_in_folder):  # Its harness reads another's folder too.
            new = next(iter(rendered.values()), None)
        differences = _differences(taking, old, new) if new else ["the place"]
        if differences:
            phrases.append(f"{', '.join(differences)} of {scope.show(old.path)}")
    return list(dict.fromkeys(phrases))
