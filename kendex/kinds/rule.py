"""A rule is a standing instruction: always on, for some paths, or on request."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kendex import lazy, model
from kendex.errors import KendexError
from kendex.formats import blocks, frontmatter
from kendex.formats.frontmatter import Document
from kendex.harnesses.instructions import RULES
from kendex.harnesses.places import Places
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.rules import SCOPE_KEYS, Folder, Route, Rule
from kendex.harnesses.settings import ScopeView, form_of
from kendex.kinds import rule_files, rule_routes
from kendex.kinds.kind import Kind, Options, Rendering, Target
from kendex.model import Blob, Files, Item, Key, Output, Table

MAIN = "rule.md"

_GLOB = lazy.pattern(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,\n])+")  # A comma in braces ends nothing.
_EVERYTHING = {"**", "**/*", "**/**"}
_LIMITING_KEYS = ("targets", "excludeAgent")  # They say whom it is for, which is the manifest's to say here.
_MAX_DESCRIPTION = 200  # in a pointer
_SCAFFOLD = """\
---
description: Say what this rule is about.
# Without `paths` it is always on.
# paths: ["src/**/*.py"]
---

Write the instructions here.
"""


def _globs(value: object) -> list[str]:
    """From a list, or from text with commas, which may be a list that is not quite YAML."""
    if isinstance(value, list):
        return [glob for part in value for glob in _globs(part)]
    text = str(value or "").strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    parts = (part.strip().removeprefix("- ").strip("\"' ") for part in _GLOB.findall(text))
    return [" ".join(part.split()) for part in parts if part]


def parse(fields: Table, dialect: str) -> Rule:
    description = " ".join(str(fields.get("description") or "").split())
    always = str(fields.get("alwaysApply")).lower()
    globs = next(filter(None, (_globs(fields.get(key)) for key in SCOPE_KEYS)), [])
    if always == "true" or fields.get("root") is True or _EVERYTHING.intersection(globs):
        return Rule(description)
    if globs:
        return Rule(description, tuple(dict.fromkeys(globs)))
    return Rule(description, is_on_request=always == "false" or dialect == "cursor")


def _text_path(key: Key, places: Places) -> str:
    """Where the text lies that a pointer or an import names. An import ends at a space."""
    return f"{places.kendex}/rules/{key.slug.replace(' ', '-')}.md"


def _file_path(key: Key, name: str, folder: Folder, places: Places) -> str:
    return f"{rule_routes.folder_of(name, places)}/{key.slug}{folder.suffix}"


def _listing(name: str, path: str, places: Places) -> Output | None:
    """The entry of the settings file `path` that makes a harness load our place."""
    rules = RULES[name]
    if not rules.listed or not path:
        return None
    if rules.spare_file:
        return model.entry(form_of(path), path, (rules.listed.key,), [rules.spare_file])
    pattern = places.spelled(f"{rule_routes.folder_of(name, places)}/*.md")
    return model.entry("json", path, (rules.listed.key,), pattern, json.dumps(pattern, ensure_ascii=False))


class _Writer(NamedTuple):
    item: Item
    data: bytes
    document: Document
    rule: Rule
    target: Target

    def _text(self, host: str) -> str:
        text = rule_files.relinked(self.document.body, self.item.details.links, host, self.target.places)
        return text.replace("\r\n", "\n").strip()

    def _stored(self) -> Output:
        path = _text_path(self.target.key, self.target.places)
        return model.file(path, f"{self._text(path)}\n".encode())

    def _pointer(self) -> str:
        rule = self.rule
        if rule.globs:
            when = f"Before you work on a file that matches {', '.join(f'`{glob}`' for glob in rule.globs)}"
        elif rule.description:
            when = f'When the task concerns "{rule.description[:_MAX_DESCRIPTION]}"'
        else:
            when = f"When the user asks for the rule {self.target.key.slug}"
        path = self.target.places.spelled(_text_path(self.target.key, self.target.places))
        whence = "" if self.target.places.is_global else " (from the project's root)"
        return f"{when}, read and follow `{path}`{whence}, unless you were given that rule already."

    def _is_as_written(self, folder: Folder) -> bool:
        """Whether the harness can take the source's own bytes."""
        fields = self.document.fields
        if self.item.details.links or not folder.understands:
            return False
        if folder.takes_requests:  # Its front matter need not be YAML.
            is_its_own = self.item.details.dialect == "cursor" or folder.understands(fields)
            return is_its_own and self.data.startswith(b"---")
        return (self.document.valid or self.document.body.encode() == self.data) and folder.understands(fields)

    def _in_folder(self, name: str, folder: Folder) -> Output:
        path = _file_path(self.target.key, name, folder, self.target.places)
        if self._is_as_written(folder):
            return model.file(path, self.data)
        header = folder.header(self.rule) if folder.header else []
        lines = ["---", *header, "---"] if header else []
        return model.file(path, "\n".join([*lines, self._text(path), ""]).encode())

    def native_route(self, name: str) -> Route | None:
        """For a rule that is not always on, if the harness itself can load it when it is needed."""
        places = self.target.places
        if name not in RULES or self.rule.is_always_on:
            return None
        owner = rule_routes.lender(name, self.target.harnesses, places)
        is_scoped_there = self._is_understood(RULES[owner].folder) and rule_routes.folder_of(owner, places)
        return Route("folder", owner) if is_scoped_there else None

    def _is_understood(self, folder: Folder | None) -> bool:
        if folder is None:
            return False
        if self.rule.is_on_request:
            return folder.takes_requests
        return folder.header is not None or not self.rule.globs

    def _along(self, route: Route) -> tuple[Output, bool]:
        """The text, or else what leads to it; and whether it is the text."""
        key = self.target.key
        places = self.target.places
        folder = RULES[route.where].folder if route.how == "folder" else None
        if folder and self._is_understood(folder):
            return self._in_folder(route.where, folder), True
        if folder:
            return model.file(_file_path(key, route.where, folder, places), f"{self._pointer()}\n".encode()), False
        if not self.rule.is_always_on:
            return _block(key, route, self._pointer()), False
        if route.how == "import":
            return _block(key, route, f"@./{_text_path(key, places)}"), False
        return _block(key, route, self._text(route.where)), True

    def outputs(self, routes: Iterable[Route]) -> list[Output]:
        """Several harnesses may share a route."""
        written = [self._along(route) for route in dict.fromkeys(Route(one.how, one.where) for one in routes)]
        outputs = [output for output, _ in written]
        return outputs if all(is_text for _, is_text in written) else [*outputs, self._stored()]


def _block(key: Key, route: Route, text: str) -> Output:
    return model.entry("text", route.where, (KIND.name, key.name), blocks.as_body(text))


def _why_unsupported(name: str, places: Places) -> str:
    title = HARNESSES[name].title
    if name not in RULES:
        return f"{title} has no rules"
    if places.is_global and not RULES[name].home:
        return f"{title} keeps global rules in its settings window, not in files"
    return f"{title} loads no instruction file that kendex could write without hiding one of yours"


def _notes(name: str, route: Route) -> list[str]:
    title = HARNESSES[name].title
    notes = []
    if route.is_doubled:
        notes.append(f"{title} gets it twice, through your own import of {route.where} or a link between your files")
    if route.where == RULES[name].spare_file:
        notes.append(f"{title} reads {route.where} only in a trusted project; an AGENTS.md would hide your file")
    return notes


def render(item: Item, files: Files, target: Target) -> Rendering:
    places = target.places
    document = frontmatter.read(files[MAIN].data, item.files[MAIN])
    if not document.body.strip():
        raise KendexError(f"{target.key} cannot be installed: {item.files[MAIN]} holds no text")
    writer = _Writer(item, files[MAIN].data, document, parse(document.fields, item.details.dialect), target)
    situated = target.options.routes
    routes = {}
    for name in target.harnesses:
        route = situated.get(name) if situated else rule_routes.usual(name, target.harnesses, places)
        route = writer.native_route(name) or route
        if route:
            routes[name] = route
    listings = (_listing(name, route.listed_in, places) for name, route in routes.items())
    unsupported = {name: _why_unsupported(name, places) for name in target.harnesses if name not in routes}
    limits = [key for key in _LIMITING_KEYS if document.fields.get(key) not in (None, ["*"], "*")]
    notes = [f"its `{key}` is not followed; --harness says where it goes" for key in limits]
    imports = [link for link in item.details.links if f"@{link}" in document.body]
    if imports:
        notes.append(f"it imports {', '.join(imports)}; a harness that does not expand `@path` sees only the path")
    notes += [note for name, route in routes.items() for note in _notes(name, route)]
    return Rendering((*writer.outputs(routes.values()), *filter(None, listings)), unsupported, tuple(notes))


def owns(key: Key, output: Output, places: Places) -> bool:
    if output.form == "text":
        return output.slot[1:] == ((KIND.name, key.name), "") and output.path in rule_routes.block_files(places)
    if output.form == "file" and not output.key and not output.member:
        owner = rule_routes.owner_of(output.path.rpartition("/")[0], places)
        folder = RULES[owner].folder if owner else None
        return output.path == (_file_path(key, owner, folder, places) if folder else _text_path(key, places))
    return any(_is_listing(output, name, places) for name in RULES)


def _is_listing(output: Output, name: str, places: Places) -> bool:
    listing = _listing(name, output.path, places) if output.path in rule_routes.list_files(name, places) else None
    if listing is None or (listing.form, listing.key) != (output.form, output.key):
        return False
    # In the global scope, the harness's folder may have moved since.
    return output.member.split("/")[-2:] == listing.member.split("/")[-2:]


def _situate(harnesses: Sequence[str], scope: ScopeView) -> Options:
    return Options(routes=rule_routes.routes_for(harnesses, scope))


def _carry_edit(source: Blob, rendered: bytes, edited: bytes) -> Blob | None:
    """An edit of the text alone keeps the source's front matter, whatever the harness was given."""
    original = frontmatter.read(source.data, MAIN)
    before = frontmatter.read(rendered, MAIN)
    after = frontmatter.read(edited, MAIN)
    if before.fields != after.fields or before.body.split() != original.body.split():
        return None
    header = source.data.removesuffix(original.body.lstrip().encode())
    return source._replace(data=header + f"{after.body.strip()}\n".encode())


KIND = Kind(
    "rule",
    render,
    owns,
    scaffold={"rules/NAME.md": _SCAFFOLD},
    main_file=MAIN,
    situate=_situate,
    shares_entries=True,
    local_path="rules/{name}.md",
    can_fork=True,
    carry_edit=_carry_edit,
    can_adopt=True,
    is_instruction=True,
)
