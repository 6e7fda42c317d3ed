"""Each extension of a Pi package that has several, as an item of its own: `PACKAGE/NAME`."""

import posixpath
from collections.abc import Mapping
from fnmatch import fnmatchcase

from kendex import lazy
from kendex.formats.values import lookup
from kendex.kinds.packages import HOOK_TABLE
from kendex.model import MODULES, Item, Key, valid_name
from kendex.sources.catalog.survey import Survey, texts

_CODE = lazy.pattern(r"(?<!\.d)(?<!\.test)(?<!\.spec)\.[jt]s$")
_IN_FOLDER = lazy.pattern(r"[^/]+|[^/]+/index\.[jt]s")


def _matches(pattern: str, path: str) -> bool:
    if "**" in pattern:
        return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
    return pattern.count("/") == path.count("/") and fnmatchcase(path, pattern)


def _meant_by(pattern: str, code: list[str]) -> list[str]:
    """A file, a glob, a folder with an index, or a folder of extensions."""
    named = [path for path in code if _matches(pattern, path)]
    prefix = "" if pattern == "." else f"{pattern}/"
    index = [path for path in code if path in (f"{prefix}index.ts", f"{prefix}index.js")]
    inside = [path for path in code if path.startswith(prefix) and _IN_FOLDER.fullmatch(path.removeprefix(prefix))]
    return named or index[:1] or inside


def _entries(survey: Survey, files: Mapping[str, str]) -> list[str]:
    """The files that Pi would load as extensions."""
    package = survey.document(files["package.json"]) if "package.json" in files else {}
    stated = texts(lookup(package, ("pi", "extensions"))) if "pi" in package else ["extensions"]
    code = [path for path in files if _CODE.search(path) and not path.startswith(f"{MODULES}/")]
    entries: list[str] = []
    for pattern in sorted(stated, key=lambda pattern: pattern.startswith(("!", "-"))):
        meant = _meant_by(posixpath.normpath(pattern.lstrip("+!-")), code)
        entries = [path for path in entries if path not in meant]
        if not pattern.startswith(("!", "-")):
            entries += meant
    return entries


def _name(entry: str) -> str:
    folder, file = posixpath.split(entry)
    stem = posixpath.splitext(file)[0]
    return posixpath.basename(folder) if stem == "index" else stem


def _can_be_split(package: Item) -> bool:
    """The hooks that a package carries belong to all of it."""
    return not (package.problem or package.details.carries_runtime or HOOK_TABLE in package.files)


def scan(survey: Survey) -> None:
    packages = survey.of_kind("pi-extension")
    taken = {name for item in packages for name in (item.key.name, *item.aliases)}
    for package in filter(_can_be_split, packages):
        entries = _entries(survey, package.files)
        if len(entries) < 2:
            continue
        for entry in entries:
            name = _name(entry)
            key = Key("pi-extension", f"{package.key.name.rpartition('/')[2]}/{name}")
            if name not in taken and valid_name(key.name):
                description = f"{entry} alone, from {package.key.name}"
                single = package._replace(key=key, aliases=(), description=description)
                survey.repeated.add(survey.add(single.with_details(only_extension=entry)))
