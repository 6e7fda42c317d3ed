"""Rules: Copilot's, Cursor's and Claude Code's files, APM's and rulesync's folders, a Gemini extension's context."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats.values import lookup
from kendex.kinds import rule, rule_files
from kendex.model import FILE, Details, Item, Key, Table, folders_above
from kendex.sources.catalog import apm, content, files
from kendex.sources.catalog.dialects import CLAUDE_MANIFEST, CURSOR_MANIFEST, GEMINI_MANIFEST
from kendex.sources.catalog.survey import Survey, attempt, below, is_public, is_sample, is_template, texts
from kendex.sources.fetch.snapshot import FetchError
from kendex.state.scope import MANIFEST

MAX_LINKED = 200  # files that one rule brings along

_SUFFIX = lazy.pattern(r"\.instructions\.md$|\.mdc$|\.md$", re.I)
_TELLING = (".instructions.md", ".mdc")  # These show a rule wherever it lies.
_ABOUT = lazy.pattern(r"[._].*|(?i:readme(?:[._].*)?)|CHANGELOG|CONTRIBUTING|LICENSE|INDEX")
_NO_TEXT = lazy.pattern(r"\s*(?:---[ \t]*\r?\n(?:(?!---).*\n)*---)?\s*")
_USED_HERE = (".github/instructions", ".cursor/rules", ".claude/rules")  # by those who work on the repository
_MANIFESTS = (CLAUDE_MANIFEST, CURSOR_MANIFEST, GEMINI_MANIFEST, apm.MANIFEST)


class _Found(NamedTuple):
    path: str
    name: str
    group: str = ""  # the folder that holds it, below the one that was searched


def _in_folder(survey: Survey, folder: str | None, suffixes: tuple[str, ...] = (".md", ".mdc")) -> Iterator[_Found]:
    if folder is None:
        return
    for path in survey.snapshot.under(folder):
        *groups, file = below(path, folder).split("/")
        name = _SUFFIX.sub("", file)
        if not file.lower().endswith(suffixes) or _ABOUT.fullmatch(name) or is_template(name) or len(groups) > 2:
            continue
        is_in_skill = any(content.is_skill(survey, parent) for parent in folders_above(path)[: len(groups) + 1])
        if not is_in_skill and not any(is_sample(group) or group.startswith(".") for group in groups):
            yield _Found(path, name, groups[-1] if groups else "")


def _manifest(survey: Survey, root: str, name: str) -> Table:
    """Empty if it is absent or broken. Its own layout says what is wrong with it."""
    path = survey.file(root, name)
    try:
        if path and name == apm.MANIFEST:
            return apm.manifest(survey, root, path)
        return survey.document(path) if path else {}
    except FetchError:
        raise
    except KendexError:
        return {}


def _stated(survey: Survey, root: str, patterns: list[str]) -> Iterator[_Found]:
    """Each is a file, a folder or a glob."""
    for pattern in patterns:
        fixed = re.sub(r"[^/]*[*?].*", "", pattern)
        path = survey.locate(root, fixed)
        if path in survey.snapshot.modes and path:
            yield _Found(path, _SUFFIX.sub("", posixpath.basename(path)))
        elif fixed == pattern:
            yield from _in_folder(survey, path)
        else:
            ending = posixpath.basename(pattern).rpartition("*")[2]
            yield from (found for found in _in_folder(survey, path) if found.path.endswith(ending))


def _roots(survey: Survey, manifest: str) -> list[str]:
    paths = survey.named(posixpath.basename(manifest))
    roots = [path.removesuffix(manifest).rstrip("/") for path in paths if f"/{path}".endswith(f"/{manifest}")]
    return [root for root in roots if is_public(root)]


def _loaded_with(survey: Survey, root: str, name: str) -> Iterator[_Found]:
    """The rules that a plugin, an extension or a package brings along in its own harness."""
    if survey.file(root, CURSOR_MANIFEST):
        yield from _stated(survey, root, texts(_manifest(survey, root, CURSOR_MANIFEST).get("rules", "rules")))
    yield from _in_folder(survey, survey.locate(root, ".apm/instructions"))
    if survey.file(root, GEMINI_MANIFEST):
        stated = texts(_manifest(survey, root, GEMINI_MANIFEST).get("contextFileName", "GEMINI.md"))
        paths = list(filter(None, (survey.file(root, one) for one in stated)))
        for path in paths:
            yield _Found(path, name if len(paths) == 1 else f"{name}-{_SUFFIX.sub('', posixpath.basename(path))}")


def _published(survey: Survey) -> Iterator[_Found]:
    if content.is_skill(survey, ""):  # Its `rules/` is part of the skill.
        return
    stated = lookup(_manifest(survey, "", MANIFEST), ("catalog", "rules"))
    yield from _stated(survey, "", texts("rules" if stated is None else stated))
    yield from _in_folder(survey, survey.locate("", ".rulesync/rules"))
    yield from _in_folder(survey, survey.locate("", "instructions"), _TELLING)
    if survey.snapshot.name == "rules" and not survey.items:
        yield from _in_folder(survey, "")
    for path in survey.snapshot.paths:
        if "/" not in path and path.endswith(_TELLING):
            yield _Found(path, _SUFFIX.sub("", path))


def _used_here(survey: Survey) -> Iterator[_Found]:
    for folder in _USED_HERE:
        yield from _in_folder(survey, survey.locate("", folder))


def controls(survey: Survey) -> list[str]:
    """The rules themselves are among them, since what they link to is part of what is offered."""
    paths = survey.snapshot.paths
    usual = [path for path in paths if path.endswith(_TELLING) or (path.startswith("rules/") and path.endswith(".md"))]
    return [*survey.named(GEMINI_MANIFEST), *usual]


def _links_in(survey: Survey, path: str, text: str) -> dict[str, str]:
    """The links that lead to a file of the source, each with that file."""
    if "](" not in text and "@" not in text:  # This is far quicker than the pattern.
        return {}
    found = {}
    from urllib.parse import unquote

    for link in rule_files.LINK.findall(text):
        stated = unquote(link.removeprefix("mdc:"))
        target = survey.file("" if link.startswith("mdc:") else posixpath.dirname(path), stated)
        if target and survey.snapshot.modes[target] == FILE:
            found[link] = target
    return found


def _with_what_they_link_to(survey: Survey, paths: list[str]) -> list[str]:
    reached = dict.fromkeys(paths)
    wave = paths
    while wave and len(reached) < MAX_LINKED:
        pages = [path for path in wave if _SUFFIX.search(path)]
        survey.load(pages)
        linked: list[str] = []
        for page in pages:
            with suppress(UnicodeDecodeError):
                linked += _links_in(survey, page, survey.snapshot.read(page).decode()).values()
        wave = [path for path in dict.fromkeys(linked) if path not in reached][: MAX_LINKED - len(reached)]
        reached.update(dict.fromkeys(wave))
    return list(reached)


def _item(key: Key, survey: Survey, path: str) -> Item:
    real = survey.file("", path)
    if not real:
        raise KendexError(files.bad_link(path))
    try:
        text = survey.snapshot.read(real).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise KendexError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from None
    if _NO_TEXT.fullmatch(text):
        raise KendexError(f"{path} holds no text")
    item = Item(key, {rule.MAIN: real}, details=Details(dialect="cursor" if path.endswith(".mdc") else ""))
    links = _links_in(survey, real, text)
    if not links:
        return item
    linked = _with_what_they_link_to(survey, list(links.values()))
    carrier = survey.add(Item(Key(rule_files.KIND.name, key.slug), {one: one for one in linked}))
    in_carrier = {link: f"{carrier.name}/{target}" for link, target in links.items()}
    return item._replace(needs=(carrier,)).with_details(links=in_carrier)


def _key(found: _Found, plugin: str) -> Key:
    """A name has two parts at most, so a third is joined with a hyphen."""
    first, *rest = [content.tidy_name(part) or part for part in (plugin, found.group, found.name) if part]
    return Key("rule", f"{first}/{'-'.join(rest)}" if rest else first)


def _offer(survey: Survey, candidates: Iterator[_Found], plugin: str = "") -> list[Key]:
    """Add the rules that are not on offer yet, and give their names."""
    fresh = {found.path: found for found in candidates if ("rule", found.path) not in survey.offered}
    survey.load(survey.file("", path) for path in fresh)
    keys = []
    for found in fresh.values():
        key = _key(found, plugin)
        survey.offered["rule", found.path] = key
        if key not in survey.items:
            keys.append(survey.add(attempt(_item, key, survey, found.path)))
        elif not found.path.startswith(_USED_HERE):  # Those are mostly copies that a tool has made.
            survey.warnings.append(f"skipped {found.path}: there already is a {key}")
    return keys


def _plugin_names(survey: Survey) -> dict[str, str]:
    """The plugins that other layouts have read, by their folders."""
    names: dict[str, str] = {}
    for tree in survey.of_kind("plugin-files"):
        roots = (path.removesuffix(name) for name, path in tree.files.items() if path.endswith(name))
        names.setdefault(next(roots, "").rstrip("/"), tree.key.name)
    return names


def _stated_name(survey: Survey, root: str) -> str:
    stated = (_manifest(survey, root, name).get("name") for name in _MANIFESTS)
    return next((name for name in stated if isinstance(name, str) and name), posixpath.basename(root))


def _add_to_bundle(survey: Survey, name: str, members: list[Key]) -> None:
    """Make rules members of their plugin, which may have seemed empty, or no plugin, without them."""
    key = Key("bundle", name)
    bundle = survey.items.get(key, Item(key))
    if not members or bundle.remote:
        return
    folder = bundle.details.folder
    if folder and folder.is_empty:
        bundle = bundle._replace(problem="").with_details(folder=folder._replace(is_empty=False))
    survey.items[key] = bundle._replace(needs=(*bundle.needs, *members))


def scan(survey: Survey) -> None:
    """It comes after the other layouts, whose plugins it adds to."""
    known = _plugin_names(survey)
    roots = {root for manifest in _MANIFESTS for root in _roots(survey, manifest)}
    for root in sorted({"", *roots}):
        name = known.get(root) or _stated_name(survey, root) or survey.snapshot.name
        plugin = name if root or Key("bundle", name) in survey.items else ""
        members = _offer(survey, _loaded_with(survey, root, name), plugin)
        if root in roots:
            _add_to_bundle(survey, name, members)
        if root:  # Claude Code does not load a plugin's rules, so they are only on offer.
            _offer(survey, _in_folder(survey, survey.locate(root, "rules")), plugin)
    _offer(survey, _published(survey))
    offers_more = bool(survey.items)
    own = _offer(survey, _used_here(survey))
    if offers_more:
        survey.repeated.update(own)
