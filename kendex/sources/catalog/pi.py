"""Pi packages: a `package.json` with a `pi` object, or the folders that Pi reads without one."""

import posixpath
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats.values import lookup, table_at
from kendex.kinds import runtime_parts
from kendex.kinds.packages import HOOK_TABLE, VENDOR
from kendex.kinds.registry import kind_named
from kendex.model import EXECUTABLE, FILE, MODULES, Blob, Item, Key, Table, folders_above, valid_name
from kendex.sources.catalog import content, files
from kendex.sources.catalog.content import Found
from kendex.sources.catalog.survey import Survey, attempt, below, is_public, texts
from kendex.sources.fetch.snapshot import FetchError

RUNTIME = "kendex/runtime"

_FLAT = lazy.pattern(r"pi-extensions/((?:@[^/]+/)?[^/]+)")
_ENTRY = lazy.pattern(r"extensions/(?:[^/.]+|[^/]+/index)\.[jt]s")
_EXTENSION_CODE = lazy.pattern(rb"pi-coding-agent|export default (?:async )?(?:function|\()")
_NOT_SHIPPED = (".turbo", ".next", ".cache", "coverage", ".test-output")
_RESOURCES = {"skill": "skills", "command": "prompts"}


def _roots(survey: Survey) -> list[str]:
    paths = (path for path in survey.named("package.json") if not path.startswith(f"{RUNTIME}/"))
    folders = [posixpath.dirname(path) for path in paths if path.endswith("package.json")]
    return [folder for folder in folders if _FLAT.fullmatch(folder) or _could_be_package(survey, folder)]


def _could_be_package(survey: Survey, folder: str) -> bool:
    is_in_skill = any(content.is_skill(survey, parent) for parent in folders_above(folder))
    return is_public(folder) and folder.count("/") < 3 and not is_in_skill


def _entries(survey: Survey, root: str) -> list[str]:
    """A few of the files that Pi would load from `extensions/`."""
    paths = survey.snapshot.under(posixpath.join(root, "extensions"))
    return [path for path in paths if _ENTRY.fullmatch(below(path, root))][:3]


def controls(survey: Survey) -> list[str]:
    roots = _roots(survey)
    entries = [path for root in {"", *roots} for path in _entries(survey, root)]
    return [*(posixpath.join(root, "package.json") for root in roots), *entries]


def _resources(survey: Survey, root: str, package: Mapping[str, Any]) -> dict[str, Any] | None:
    """The `pi` object, as stated or implied; None for what is not a Pi package."""
    if isinstance(package.get("pi"), dict):
        return table_at(package, "pi")
    entries = _entries(survey, root)
    has_code = any(_EXTENSION_CODE.search(survey.snapshot.read(path)) for path in entries)
    if not (has_code or _FLAT.fullmatch(root) or "pi-package" in texts(package.get("keywords"))):
        return None
    return {name: [name] for name in ("extensions", "themes", *_RESOURCES.values()) if survey.locate(root, name)}


def _matches(pattern: str, path: str) -> bool:
    """Whether a glob takes the path, or a folder above it."""
    spellings = {pattern, pattern.replace("**/", "")}
    return any(fnmatchcase(part, spelling) for part in (path, *folders_above(path)) for spelling in spellings)


def _content(survey: Survey, root: str, kind: str, stated: list[str]) -> list[Found]:
    def takes(pattern: str, found: Found) -> bool:
        main = posixpath.join(found.path, kind_named(kind).main_file) if kind_named(kind).is_folder else found.path
        whole = posixpath.normpath(posixpath.join(root, pattern))
        return _matches(whole, main) or fnmatchcase(posixpath.basename(found.path), pattern)

    included = [pattern.removeprefix("+") for pattern in stated if not pattern.startswith(("!", "-"))]
    excluded = [pattern[1:] for pattern in stated if pattern.startswith(("!", "-"))]
    chosen = []
    for pattern in included:
        fixed = re.sub(r"[^/]*[*?\[].*", "", pattern)  # the folders before the first wildcard
        found = content.at(survey, kind, survey.locate(root, fixed))
        chosen += found if fixed == pattern else [one for one in found if takes(pattern, one)]
    for one in chosen:
        if any(takes(pattern, one) for pattern in excluded):
            survey.offered.setdefault((kind, one.path), None)  # No later layout offers it either.
    return chosen


def _vendoring(item: Item, survey: Survey, names: list[str]) -> Item:
    """A package that lists `kendex.vendor` gets the runtime and those hooks, laid out like `.kendex/`."""
    runtime = files.gather(survey.snapshot, RUNTIME)
    hooks = {name: survey.items.get(Key("hook", name)) for name in names}
    absent = [name for name, hook in hooks.items() if not hook or hook.problem]
    if not runtime:
        absent = [RUNTIME]
    if absent:
        raise KendexError(f"its `kendex.vendor` needs {absent[0]}, which the source does not hold")
    carried = [hook for hook in hooks.values() if hook]
    extra = {}
    for hook in carried:
        extra.update({f"{VENDOR}/hooks/{hook.key.name}/{script}": path for script, path in hook.files.items()})
    code = {name: path for name, path in {**item.files, **extra}.items() if name.endswith((".py", ".ts"))}
    survey.load([*code.values(), *runtime.values()])
    read = survey.snapshot.read
    handlers = tuple(handler for hook in carried for handler in hook.handlers)
    wanted = runtime_parts.for_package({name: Blob(read(path)) for name, path in code.items()}, handlers)
    for name in runtime_parts.closure(wanted, runtime, lambda name: read(runtime[name])):
        extra[f"{VENDOR}/runtime/{name}"] = runtime[name]
    return item._replace(files={**item.files, **extra}, handlers=handlers).with_details(carries_runtime=True)


def _bundled(survey: Survey, root: str) -> dict[str, str]:
    """The dependencies that a package ships, which no registry need have."""
    snapshot = survey.snapshot
    paths = snapshot.under(posixpath.join(root, MODULES))
    return {below(path, root): path for path in paths if snapshot.modes[path] in (FILE, EXECUTABLE)}


def _package(key: Key, survey: Survey, root: str, package: Mapping[str, Any]) -> Item:
    item = Item(key, files.gather(survey.snapshot, root, _NOT_SHIPPED)) if root else survey.whole(key, root)
    if package.get("bundleDependencies") or package.get("bundledDependencies"):
        item = item._replace(files={**item.files, **_bundled(survey, root)})
    stated = str(package.get("name") or key.name)
    names = (stated, stated.rpartition("/")[2], posixpath.basename(root) or survey.snapshot.name)
    aliases = tuple(name for name in dict.fromkeys(names) if name != key.name)
    item = item._replace(description=str(package.get("description") or ""), aliases=aliases)
    carried = lookup(package, ("kendex", "vendor"))
    is_packed = HOOK_TABLE in item.files
    return _vendoring(item, survey, texts(carried)) if isinstance(carried, list) and not is_packed else item


def _key(survey: Survey, root: str, package: Mapping[str, Any]) -> Key:
    """A package is named after its folder. If it has none, or that name is taken, its package.json decides."""
    stated = package.get("name")
    if not isinstance(stated, str) or not valid_name(stated):
        stated = survey.snapshot.name
    flat = _FLAT.fullmatch(root)
    folder = flat[1] if flat else posixpath.basename(root)
    if not folder or Key("pi-extension", folder) in survey.items:
        return Key("pi-extension", stated)
    return Key("pi-extension", folder)


def _package_json(survey: Survey, root: str) -> Table | None:
    """None if it is broken. A Pi package is then listed with that problem."""
    path = survey.file(root, "package.json")
    try:
        return survey.document(path) if path else {}
    except FetchError:
        raise
    except KendexError as error:
        if _FLAT.fullmatch(root) or b'"pi"' in survey.snapshot.read(path or ""):
            survey.add(Item(_key(survey, root, {}), problem=str(error)))
        return None


def scan(survey: Survey) -> None:
    loaded: list[str] = []  # what the package at the root loads
    for root in sorted({"", *_roots(survey)}):
        package = _package_json(survey, root) if survey.is_free(posixpath.dirname(root)) else None
        stated = None if package is None else _resources(survey, root, package)
        if package is None or stated is None:
            continue
        is_extension = stated.get("extensions") or stated.get("themes") or _FLAT.fullmatch(root)
        if is_extension:
            key = survey.add(attempt(_package, _key(survey, root, package), survey, root, package))
            if any(f"{entry}/".startswith(f"{root}/") or _matches(entry, root) for entry in loaded):
                survey.repeated.add(key)
        if not root:
            loaded = [posixpath.normpath(entry) for entry in texts(stated.get("extensions"))]
        if is_extension and root:
            survey.fenced.add(root)
        else:
            for kind, field in _RESOURCES.items():
                content.offer(survey, _content(survey, root, kind, texts(stated.get(field))))
