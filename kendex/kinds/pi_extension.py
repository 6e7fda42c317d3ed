"""A Pi package: its tree, its line in Pi's settings, its bins and its appended system text."""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kendex import model
from kendex.errors import KendexError
from kendex.formats import blocks, jsonc
from kendex.formats.values import list_at, lookup, table_at
from kendex.harnesses.places import Places
from kendex.harnesses.registration import hook_table
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.settings import ScopeView
from kendex.kinds import runtime_parts
from kendex.kinds.kind import NO_OPTIONS, Kind, Options, Rendering, Target
from kendex.kinds.packages import HOOK_TABLE, OWN_RUNTIME, VENDOR
from kendex.model import BUILTIN, EXECUTABLE, Blob, Files, Item, Key, Output, Table
from kendex.replay import reads

_SCOPES_RUNTIME = "../../../.kendex/runtime/"  # from a package's folder in a project
_IN_MODULES = f"{model.MODULES}/"
_KEEPS_GLOBAL_TEXT = """\
// Written by kendex. Pi reads a project's APPEND_SYSTEM.md in place of the user's global one.
// While the project's holds nothing but what packages have put there, this adds the global one again.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

const BLOCK = /<!-- kendex:(append-system .+?) begin -->[\\s\\S]*?<!-- kendex:\\1 end -->/g;
const read = (path) => (existsSync(path) ? readFileSync(path, "utf8").trim() : "");

export default function (pi) {
  pi.on("before_agent_start", ({ systemPrompt }, { cwd }) => {
    const project = read(join(cwd, ".pi", "APPEND_SYSTEM.md"));
    const global = read(join(getAgentDir(), "APPEND_SYSTEM.md"));
    const isHidden = systemPrompt.includes(project) && !project.replace(BLOCK, "").trim();
    if (isHidden && !systemPrompt.includes(global)) return { systemPrompt: `${systemPrompt}\\n\\n${global}` };
  });
}
"""


_PACKAGE_SCAFFOLD = """\
{
  "name": "NAME",
  "version": "0.1.0",
  "description": "Say what this extension adds to Pi.",
  "type": "module",
  "keywords": ["pi-package"],
  "pi": { "extensions": ["./index.ts"] }
}
"""
_CODE_SCAFFOLD = """\
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI) {
  pi.registerCommand("NAME", {
    description: "Say what this command does",
    handler: async (_arguments, context) => context.ui.notify("NAME is loaded", "info"),
  });
}
"""


def pi_folder(places: Places) -> str:
    return HARNESSES["pi"].root(places)


def _folder(key: Key) -> str:
    return f"packages/{key.name if key.name.startswith('@') else key.slug}"


def registration(places: Places, source: str, value: object = None) -> Output:
    """An element of `packages` in Pi's settings."""
    path = f"{pi_folder(places)}/settings.json"
    return model.entry("json", path, ("packages",), value or source, json.dumps(source, ensure_ascii=False))


def _loading_only(entry: str, item: Item, files: Files) -> Blob:
    """A package.json with which Pi loads nothing else. The other files stay, since that one may need any of them."""
    package = package_json(files, item.files.get("package.json", ""))
    kept = {name: value for name, value in package.items() if name != "bin"}
    return Blob(json.dumps(kept | {"pi": {"extensions": [f"./{entry}"]}}, indent=2).encode() + b"\n")


def _is_part_of(single: Key, package: Key) -> bool:
    name = package.name.partition("/")[2] if package.name.startswith("@") else package.name
    return single.name.startswith(f"{name}/")


def overlapping(key: Key, others: Iterable[Key]) -> list[Key]:
    """By their full names in one source: the package of a single extension, or the single extensions of a package."""
    alike = (other for other in others if other.kind == key.kind and other != key)
    return [other for other in alike if _is_part_of(key, other) or _is_part_of(other, key)]


def package_files(item: Item, files: Files) -> dict[str, Blob]:
    """The package as it is installed or packed: one that carries the runtime gets a table of its hooks."""
    if item.details.only_extension:
        return {**files, "package.json": _loading_only(item.details.only_extension, item, files)}
    if not item.details.carries_runtime:
        return dict(files)
    hooks = [(handler.script.rpartition(".")[0], handler._replace(harnesses=("pi",))) for handler in item.handlers]
    return {**files, HOOK_TABLE: Blob(hook_table.dump(hooks)), **hook_table.git_files(VENDOR)}


def _runtime_link(key: Key, places: Places) -> Output:
    """Pi's global folder may lie anywhere. Through this, a package's text is the same on every machine."""
    return model.link(f"{pi_folder(places)}/{_folder(key)}.runtime", f"{places.kendex}/runtime")


def _way_to_runtime(key: Key, places: Places) -> str:
    return f"../{key.slug}.runtime/" if places.is_global else _SCOPES_RUNTIME


def _importing_from(new: str, old: str, files: Files) -> dict[str, Blob]:
    """Both lead from the package's folder to a runtime. Only the files at its top import from there."""
    changed = dict(files)
    for name, blob in files.items():
        if name.endswith(".ts") and "/" not in name:
            changed[name] = blob._replace(data=blob.data.replace(f'"{old}'.encode(), f'"{new}'.encode()))
    return changed


def _shares_runtime(item: Item, target: Target) -> bool:
    """Only the built-in source is sure to have the version of the runtime that the scope gets."""
    is_built_in = target.source == BUILTIN.name and not target.address
    return item.details.carries_runtime and is_built_in and not target.options.keeps_runtime


def _situate(harnesses: Sequence[str], scope: ScopeView) -> Options:
    """Node follows links before it imports, so one in Pi's folder may end the way to the project's runtime."""
    if scope.is_global:
        return NO_OPTIONS
    packages = f"{pi_folder(scope.places)}/packages"
    for path in (packages, posixpath.dirname(packages)):
        reads.way_through(scope.locate(path))
    top = os.path.realpath(f"{scope.locate(packages)}/../..")
    return NO_OPTIONS if top == os.path.realpath(scope.base) else Options(keeps_runtime=True)


def on_own_runtime(key: Key, installed: Files, published: Files, places: Places) -> dict[str, Blob]:
    """A package that was installed on the scope's runtime, with the copy that its source gives it."""
    runtime = {name: blob for name, blob in published.items() if name.startswith(OWN_RUNTIME)}
    return runtime | _importing_from(f"./{OWN_RUNTIME}", _way_to_runtime(key, places), installed)


def package_json(files: Files, where: str) -> dict[str, Any]:
    """Empty for a package that has none."""
    if "package.json" not in files:
        return {}
    return jsonc.parse(files["package.json"].data.decode(errors="replace"), where)


def _within(path: object, what: str, key: Key) -> str:
    if not isinstance(path, str) or not model.inside(posixpath.normpath(path)):
        raise KendexError(f"{key}: {what} {path!r} in package.json leads outside the package")
    return posixpath.normpath(path)


def _bins(package: Mapping[str, Any], key: Key) -> dict[str, str]:
    stated = package.get("bin") or {}
    named = stated if isinstance(stated, dict) else {str(package.get("name", key.name)): stated}
    return {
        model.checked_name(name, f"{key}: bin").rpartition("/")[2]: _within(path, "the bin", key)
        for name, path in named.items()
    }


def _absent_entries(key: Key, package: Mapping[str, Any], files: Files) -> list[str]:
    """Notes on the extensions that a package names and does not hold. Pi would skip them in silence."""
    listed = list_at(package, "pi", "extensions")
    paths = [_within(path, "the extension", key) for path in listed if path not in (".", "./")]
    plain = [path for path in paths if not re.search(r"^[!+-]|[*?\[{]", path) and not path.startswith(_IN_MODULES)]
    absent = [path for path in plain if not any(f"{name}/".startswith(f"{path}/") for name in files)]
    is_built = table_at(package, "scripts").keys() & {"prepare", "prepack", "build", "postinstall"}
    if absent and (is_built or len(absent) == len(listed)):
        raise KendexError(
            f"{key} cannot be installed: its source lacks its extension {absent[0]}, which may have to be built."
            " Add its published package (npm:NAME), or build it in a clone and add that folder."
        )
    return [f"it names the extension {path}, which it does not hold" for path in absent]


def _keeper_path(key: Key, root: str) -> str:
    return f"{root}/extensions/kendex-{key.slug}-system.js"


def _system_text(key: Key, package: Table, files: Files, places: Places) -> list[Output]:
    stated = lookup(package, ("pi", "appendSystem"))
    if not stated:
        return []
    path = _within(stated, "pi.appendSystem", key)
    if path not in files:
        raise KendexError(f"{key}: pi.appendSystem names {path}, which the package does not hold")
    text = blocks.as_body(files[path].data.decode("utf-8-sig", "replace"))
    block = model.entry("text", f"{pi_folder(places)}/APPEND_SYSTEM.md", ("append-system", key.name), text)
    if places.is_global:
        return [block]
    return [block, model.file(_keeper_path(key, pi_folder(places)), _KEEPS_GLOBAL_TEXT.encode())]


def _modules_stamp(package: Table, files: Files) -> str:
    """A digest of what npm has to install; empty if that is nothing."""
    dependencies = [package.get("dependencies"), package.get("optionalDependencies")]
    bundled = {name: model.blob_digest(blob) for name, blob in files.items() if name.startswith(_IN_MODULES)}
    if bundled:
        dependencies.append(bundled)
    return model.value_digest(dependencies) if any(dependencies) else ""


def render(item: Item, files: Files, target: Target) -> Rendering:
    key = target.key
    root = pi_folder(target.places)
    folder = f"{root}/{_folder(key)}"
    files = package_files(item, files)
    package = package_json(files, item.files.get("package.json", ""))
    notes = _absent_entries(key, package, files)
    outputs = [registration(target.places, f"./{_folder(key)}")]
    imports: tuple[str, ...] = ()
    if _shares_runtime(item, target):
        own = {name: blob for name, blob in files.items() if not name.startswith(OWN_RUNTIME)}
        parts = runtime_parts.for_package(own, item.handlers)
        imports = tuple(sorted(part for part in parts if OWN_RUNTIME + part in files))
        files = _importing_from(_way_to_runtime(key, target.places), f"./{OWN_RUNTIME}", own)
        if target.places.is_global:
            outputs.append(_runtime_link(key, target.places))
    for name, path in _bins(package, key).items():
        if path not in files:
            notes.append(f"its bin '{name}' points at {path}, which it does not hold")
            continue
        if files[path].mode != model.LINK:
            files[path] = Blob(files[path].data, EXECUTABLE)
        outputs.append(model.link(f"{root}/bin/{name}", f"{folder}/{path}"))
    outputs += _system_text(key, package, files, target.places)
    tree = model.tree(folder, files, _modules_stamp(package, files))
    return Rendering((tree, *outputs), notes=tuple(notes), imports=imports)


def owns(key: Key, output: Output, places: Places) -> bool:
    root = pi_folder(places)
    folder = f"{root}/{_folder(key)}"
    if places.is_global and output == _runtime_link(key, places):
        return True
    if output.form == "link":
        return posixpath.dirname(output.path) == f"{root}/bin" and str(output.digest).startswith(f"{folder}/")
    return (output.form, output.slot) in (
        ("tree", (folder, (), "")),
        ("file", (_keeper_path(key, root), (), "")),
        ("json", registration(places, f"./{_folder(key)}").slot),
        ("text", (f"{root}/APPEND_SYSTEM.md", ("append-system", key.name), "")),
    )


KIND = Kind(
    "pi-extension",
    render,
    owns,
    scaffold={"pi-extensions/NAME/package.json": _PACKAGE_SCAFFOLD, "pi-extensions/NAME/index.ts": _CODE_SCAFFOLD},
    runs_code=True,
    holds_code=True,
    only_harness="pi",
    situate=_situate,
    local_path="pi-extensions/{name}",
    can_fork=True,
    is_package=True,
)
