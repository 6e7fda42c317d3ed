"""Turning an installed item, with its hand edits, into one of the user's own."""

import os
import re
import time
from typing import Any, NamedTuple

from kendex import lazy
from kendex.actions.naming import Naming
from kendex.actions.session import Outcome, carry_out, opened
from kendex.errors import KendexError
from kendex.formats import jsonc
from kendex.formats.values import lookup, without_empty, without_none
from kendex.harnesses.places import Places
from kendex.install import local, plan, text_merge
from kendex.install.plan import can_fork
from kendex.install.propose import Request
from kendex.install.resolve.requirement import Requirement
from kendex.install.resolve.resolution import Resolution, Selection
from kendex.install.resolve.resolver import as_locked, fill
from kendex.install.run import Run
from kendex.kinds import pi_extension
from kendex.kinds.packages import is_on_scopes_runtime
from kendex.kinds.registry import kind_of
from kendex.model import LOCAL, Blob, Changes, Files, Key, Output, Record, Records, blob_digest
from kendex.replay import reads
from kendex.sources.catalog.catalog import Catalog
from kendex.state import gitignore, leftovers
from kendex.state.disk import Disk, files_at, names_in
from kendex.state.manifest import Manifest, table_of
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

_INSTRUCTIONS = lazy.pattern(rb"\r?\n<!-- kendex:project-instructions:start -->.*?:end -->\r?\n", re.S)


def _carry(source: Blob, rendered: Blob, edited: Blob) -> Blob | None:
    """The source file with the edits that were made to its rendering, if they can be told apart."""
    if blob_digest(edited._replace(mode=rendered.mode)) == blob_digest(rendered):
        return source
    if rendered.data == source.data:
        return edited
    merged = text_merge.merged(rendered.data, edited.data, source.data)
    return source._replace(data=merged.data) if merged.clean else None


def verbatim(edited: Blob) -> Blob:
    return edited._replace(data=_INSTRUCTIONS.sub(b"", edited.data))


def _carry_tree(files: Files, rendered: Files, edited: Files) -> dict[str, Blob]:
    carried = {}
    for name, blob in edited.items():
        source = _carry(files[name], rendered[name], blob) if name in files and name in rendered else None
        carried[name] = source or verbatim(blob)
    return carried


def _refuse_secrets(key: Key, output: Output, edited: Files, disk: Disk) -> None:
    """Leftovers are never copied. These are not leftovers: they are the item's own files, or code that it loads."""
    folder = disk.scope.locate(output.path)
    published = output.digest if isinstance(output.digest, dict) else {}
    ignored = gitignore.ignored_in(folder)
    for name, blob in edited.items():
        if published.get(name) == blob_digest(blob) or name == "SKILL.md":
            continue
        is_unshared = gitignore.covers(ignored, name) or leftovers.is_private(f"{folder}/{name}")
        if leftovers.is_secret(os.path.basename(name)) or (is_unshared and name not in published):
            raise KendexError(
                f"a fork of {key} would copy {disk.scope.show(f'{folder}/{name}')}, which is private or ignored by git,"
                f" into {disk.scope.show(disk.scope.local)}. Move what is secret elsewhere, and fork again."
            )


def _carry_page(key: Key, files: Files, output: Output, rendered: Any, disk: Disk) -> Files:
    """For an item that is one Markdown file in its source. `rendered` is what kendex has written at `output`."""
    scope = disk.scope
    path = scope.locate(output.path)
    if output.form == "tree":  # a command, in a harness that has only skills
        path += "/SKILL.md"
        rendered = rendered and rendered["SKILL.md"]
    ((name, source),) = files.items()
    page = Blob(reads.content(path))
    if output.key:  # a block in someone else's file
        page = Blob(f"{disk.entry(output)}\n".encode())
        rendered = rendered and Blob(f"{rendered}\n".encode())
    carry_edit = kind_of(key).carry_edit
    carried = carry_edit(source, rendered.data, page.data) if carry_edit and rendered else None
    if rendered and not carried:
        carried = _carry(source, rendered, page)
    is_in_sources_format = not output.key and output.path.endswith(".md") and "claude/" in output.path
    if not carried and not is_in_sources_format:
        raise KendexError(
            f"the edits in {scope.show(path)} cannot be carried back to the source of {key}, which has another"
            " format. Save them, discard them, fork, and make them again in the fork."
        )
    return {name: carried or page}


def _edited_files(key: Key, files: Files, rendered: Record | None, changed: list[Output], disk: Disk) -> Files:
    """The item's files as they would have to be upstream to give what is on disk."""
    kind = kind_of(key)
    contents = {output.path: output.content for output in rendered.outputs} if rendered else {}
    if len({str(disk.found(output)) for output in changed if output.form == "tree"}) > 1:
        paths = " and ".join(disk.scope.show(output.path) for output in changed)
        raise KendexError(f"{paths} were edited differently. Make them the same, or delete one, and fork again.")
    for output in changed:
        if kind.is_folder or not kind.main_file:
            edited = files_at(disk.scope.locate(output.path), names_in(output.digest), kind.holds_code)
            _refuse_secrets(key, output, edited, disk)
            return _carry_tree(files, contents.get(output.path, {}), edited)
        files = _carry_page(key, files, output, contents.get(output.path), disk)
    return files


def _with_own_runtime(files: Files, original: "_Original", places: Places) -> Files:
    """A package that was given the runtime keeps a copy of it, as the scope's will move on without the fork."""
    if is_on_scopes_runtime(original.record):
        files = pi_extension.on_own_runtime(original.key, files, original.files, places)
    vendoring = Output("json", "", "", ("kendex", "vendor"))
    text = jsonc.drop(files["package.json"].data.decode(), vendoring, "package.json", ())
    return {**files, "package.json": Blob(text.encode())}


def about(catalog: Catalog, found: Key) -> dict[str, Any]:
    """What a fork's table holds of the upstream item."""
    details = catalog.items[found].details._replace(carries_runtime=False).stored()
    return {"hash": catalog.hash_of(found), "commit": catalog.commit or None, "data": details or None}


class _Original(NamedTuple):
    """An installed item, and what its source has of it at the locked commit."""

    key: Key
    requirement: Requirement
    record: Record
    catalog: Catalog
    found: Key | None  # None if the source no longer has it
    rendered: Record | None  # None if it can no longer be rendered as it is locked

    @property
    def files(self) -> Files:
        return self.catalog.read(self.found) if self.found else {}

    @property
    def carries_runtime(self) -> bool:
        return self.found is not None and self.catalog.items[self.found].details.carries_runtime


def _original(workspace: Workspace, resolution: Resolution, key: Key) -> _Original:
    record = workspace.lock[key]
    requirement = resolution.requirements.get(key)
    if not requirement or key in resolution.pending:
        apply = f"kendex apply{workspace.scope.flag}"
        raise KendexError(f"{key} is not installed as the manifest declares it. First run `{apply}`.")
    has_helpers = bool(record.handlers) and len(names_in(*(output.digest for output in record.outputs))) > 1
    if not kind_of(key).can_fork or has_helpers or any(not handler.script for handler in record.handlers):
        raise KendexError(f"{key} cannot be forked: only a skill, agent, command, Pi extension or one-file hook can")
    fill(resolution, [key])
    catalog = resolution.sources.catalog(requirement.source, record.commit)
    found = catalog.find(requirement.named(key), record.origin)
    if not found and not kind_of(key).is_folder:
        raise KendexError(f"{key} cannot be forked: source '{requirement.source.name}' no longer has it")
    return _Original(
        key, requirement, record, catalog, found, None if key in resolution.failed else resolution.wanted[key]
    )


def _outputs_to_take(workspace: Workspace, locked: Records, original: _Original, disk: Disk) -> list[Output]:
    """Those whose content on the disk the fork has to have."""
    key = original.key
    scope = workspace.scope
    conflicts = plan.make(locked, workspace.recorded, disk, {key}).conflicts
    staying = [conflict for conflict in conflicts if not conflict.remove]
    edits = [conflict for conflict in staying if not conflict.output.key or can_fork(conflict, workspace.lock)]
    for edit in edits:
        if not can_fork(edit, workspace.lock):
            paths = ", ".join(map(scope.show, edit.paths))
            raise KendexError(
                f"a fork of {key} cannot hold all of {paths}. Move what you added elsewhere, and fork again."
            )
    if edits and not original.rendered and original.requirement.source.is_local:
        raise KendexError(f"{key} was edited both where it is installed and in {scope.show(scope.local)}. Keep one.")
    if edits or (original.rendered and not original.carries_runtime):
        return [edit.output for edit in edits]
    # Only the disk has what is locked: the source has moved on, or the package was given more than it has there.
    return [output for output in original.record.outputs if output.form == "tree" and disk.found(output)][:1]


def _declaration(manifest: Manifest, original: _Original) -> Changes:
    key = original.key
    source = original.requirement.source
    name = local.local_name(key)
    own = {"source": LOCAL, "from": None if name == key.name else name}
    changes: Changes = {table_of(key): without_none(own) | dict(original.requirement.inherited)}
    if key in manifest.items:
        changes = {(*table_of(key), field): value for field, value in (own | {"rev": None}).items()}
    origin = {
        "source": source.name,
        "remote": None if manifest.source(source.name) else source.spelled,
        "from": original.record.origin,
        **(about(original.catalog, original.found) if original.found else {}),
        "hash": original.record.hash,
        "needs": [need.id for need in original.record.needs],
        "forked-at": time.strftime("%Y-%m-%d", time.gmtime()),
    }
    return changes | {("forks", key.kind, key.name): without_empty(origin)}


def _base(original: _Original, files: Files) -> Files:
    """What the fork began as. If its source has moved on, that is whichever files are still as locked."""
    if original.rendered:
        return original.files
    locked = original.record.folder.digest if original.record.folder else {}
    candidates = (*original.files.items(), *files.items())
    return {name: blob for name, blob in candidates if lookup(locked, (name,)) == blob_digest(blob)}


def _added(files: Files, taken: list[Output], scope: Scope) -> list[str]:
    """Where the files are that the user has put into the item's folders."""
    folders = [output for output in taken if output.form == "tree"]
    paths = [f"{scope.locate(one.path)}/{name}" for one in folders for name in files.keys() - names_in(one.digest)]
    return sorted(filter(os.path.lexists, paths))


class Forked(NamedTuple):
    outcome: Outcome
    kept_in: str


def fork(scope: Scope, naming: Naming, run: Run) -> Forked:
    with opened(scope, run) as workspace:
        (key,) = naming.all_in(workspace.lock)
        disk = Disk(scope)
        resolution = as_locked(workspace, run.sources)
        locked = dict(resolution.wanted)  # before the item is given its content
        original = _original(workspace, resolution, key)
        taken = _outputs_to_take(workspace, locked, original, disk)
        files = _edited_files(key, original.files, original.rendered, taken, disk)
        stored = _with_own_runtime(files, original, scope.places) if original.carries_runtime else files
        (storing,) = local.store(workspace, run.sources, {key: stored})
        local.require_consent_to_share(_added(files, taken, scope), storing.output.path, scope, run)
        steps = [storing]
        changes: Changes = {}
        if not original.requirement.source.is_local:
            changes = _declaration(workspace.manifest, original)
            steps.append(local.write_base(scope, key, _base(original, files)))
        is_private = local.is_private(key, [scope.locate(output.path) for output in taken])
        request = Request(
            Selection({key}, update=True),
            run.edited(workspace.manifest, changes),
            named={key},
            discard={key},
            also_steps=steps,
            private={key} if is_private else (),
            moved={key},
        )
        return Forked(carry_out(workspace, request, run), storing.output.path)
