"""`kendex audit` without a source: the screen over all that a scope's harnesses would load."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from kendex.errors import KendexError, explain
from kendex.install.audit import scan
from kendex.install.audit.scan import Hit
from kendex.kinds.registry import KINDS, kind_of
from kendex.managers.survey import survey
from kendex.managers.unmanaged import Finder
from kendex.model import Blob, Files, Key, Output, Record, blob_digest, value_digest
from kendex.replay import reads
from kendex.reports.audit import Audit, Audited, hits_in, placed
from kendex.reports.context_cost import instruction_files
from kendex.state.disk import Disk, files_at
from kendex.state.limits import check_size
from kendex.state.scope import Scope
from kendex.state.workspace import Workspace

_SCRIPT = r"[^\s\"';|&<>()=]{1,300}\.(?:sh|py|[cm]?js|ts|rb)\b"


def _file(path: str) -> Blob:
    check_size(path, os.path.getsize(path))
    return Blob(reads.content(path))


def _scripts(commands: Files, scope: Scope) -> Iterator[str]:
    """The files that a hook's or a server's command names."""
    for blob in commands.values():
        text = re.sub(r"\"?\$\{?\w{1,20}_PROJECT_DIR\}?\"?", ".", blob.data.decode())
        text = re.sub(r"\"?\$\{?HOME\}?\"?", "~", text)
        for word in re.findall(_SCRIPT, text):
            path = os.path.normpath(os.path.join(scope.base, os.path.expanduser(word)))
            if os.path.isfile(path):
                yield path


class _Reader:
    """What is on the disk, which is what a harness loads, whatever a lock says of it."""

    def __init__(self, workspace: Workspace) -> None:
        self._scope = workspace.scope
        self._disk = Disk(workspace.scope)
        self._hits: list[Hit] = []
        self._texts: list[Files] = []

    def audit(self, key: Key, outputs: Iterable[Output], record: Record | None = None) -> Audited:
        self._hits = []
        self._texts = []
        is_all_prose = key.kind in KINDS and kind_of(key).is_all_prose
        for output in outputs:
            self._read(output, is_all_prose, is_managed=record is not None)
        if record:
            self._read_definition(scan.definition(record.handlers), self._scope.lock)
        audited = Audited(key, list(dict.fromkeys(self._hits)))
        if not audited.is_stopped:
            return audited
        if record and all(self._disk.found(output) == self._disk.expected(output) for output in record.outputs):
            return audited._replace(content=record.hash)
        digests = [{name: blob_digest(blob) for name, blob in files.items()} for files in self._texts]
        return audited._replace(content=value_digest(digests))

    def _read(self, output: Output, is_all_prose: bool, is_managed: bool) -> None:
        path = self._scope.locate(output.path)
        if output.form == "text":
            return  # A block in an instructions file, which is read whole.
        if output.key:
            definition = scan.definition((), self._disk.entry(output))
            self._read_definition(definition, path)
            if not is_managed:
                for script in _scripts(definition, self._scope):
                    self._read_file(script)
        elif os.path.isfile(path):
            self._read_file(path)
        elif os.path.isdir(path) and not (output.form == "link" and os.path.islink(path)):
            ours = output.digest if isinstance(output.digest, Mapping) else ()
            self._read_files(path, files_at(path, ours, holds_code=True), is_all_prose)

    def _read_file(self, path: str) -> None:
        folder, name = os.path.split(path)
        self._read_files(folder, {name: _file(path)}, is_all_prose=False)

    def _read_files(self, folder: str, files: Files, is_all_prose: bool) -> None:
        if files not in self._texts:
            self._texts.append(files)
            hits = hits_in(files, is_all_prose)
            self._hits += [hit._replace(path=self._scope.show(f"{folder}/{hit.path}")) for hit in hits]

    def _read_definition(self, definition: Files, config: str) -> None:
        if definition and definition not in self._texts:
            self._texts.append(definition)
            for hit in scan.in_files(definition):
                self._hits.append(placed(hit, definition, [(self._scope.show(config), reads.content(config))]))


def _unmanaged(workspace: Workspace, problems: list[str]) -> dict[Key, list[Output]]:
    scope = workspace.scope
    finder = Finder(workspace)
    found: dict[Key, list[Output]] = {}
    for one in finder.all():
        is_handler = kind_of(one.key).is_dispatched and one.output.key  # An event's handlers are one entry.
        key = Key("hook", one.output.key[-1]) if is_handler else one.key
        if one.output not in found.setdefault(key, []):
            found[key].append(one.output)
    problems += finder.problems
    others = survey(workspace)
    problems += [f"what {manager} has installed could not be read: {why}" for manager, why in others.unreadable.items()]
    for item in others.items:
        if item.is_enabled:
            found.setdefault(item.key, []).extend(Output("tree", path, "") for path in item.paths)
    known = [*found.values(), *(record.outputs for record in workspace.lock.values())]
    whole = {scope.locate(output.path) for outputs in known for output in outputs if not output.key}
    for path in instruction_files(scope):
        if path not in whole:
            found[Key("instructions", scope.show(path))] = [Output("file", path, "")]
    return found


def of_scope(workspace: Workspace) -> Audit:
    found = Audit([], [])
    reader = _Reader(workspace)
    records = {**workspace.lock, **workspace.receipt}
    subjects: list[tuple[Key, Iterable[Output], Record | None]] = [
        (key, record.outputs, record)
        for key, record in sorted(records.items())
        if record.is_installed and not kind_of(key).is_implied
    ]
    subjects += [(key, outputs, None) for key, outputs in _unmanaged(workspace, found.problems).items()]
    for key, outputs, record in subjects:
        try:
            found.items.append(reader.audit(key, outputs, record))
        except (KendexError, OSError) as error:
            found.problems.append(f"{key} could not be read: {explain(error)}")
    return found
