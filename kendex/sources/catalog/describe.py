"""What a catalog offers, in words for people who are choosing."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.kinds.registry import kind_of
from kendex.model import Files, Item, Key
from kendex.sources.catalog.catalog import Catalog

_MAX_PREVIEWED = 60


class Row(NamedTuple):
    kind: str
    name: str  # what `add` takes
    description: str
    full_name: str = ""  # with its plugin or group
    members: Sequence[str] = ()  # of a bundle, as KIND/NAME
    remote: str = ""
    problem: str = ""

    @property
    def key(self) -> Key:
        return Key(self.kind, self.name)


def _page_name(item: Item) -> str:
    return kind_of(item.key).main_file or "README.md"


def _page(item: Item) -> str:
    """The file that describes an item, where the catalog has not read that already."""
    return "" if item.description else item.files.get(_page_name(item), "")


def _description(data: bytes, path: str) -> str:
    document = frontmatter.read(data, path)
    stated = document.fields.get("description")
    if isinstance(stated, list):
        stated = ", ".join(frontmatter.words(stated))
    description = str(stated or "").strip()
    if description:
        return description
    first_line = re.search(r"^[#\s]*(\w.*)", document.body, re.M)
    return first_line[1].strip()[:300] if first_line else ""


def description_of(item: Item, files: Files) -> str:
    page = files.get(_page_name(item))
    return item.description or (_description(page.data, _page(item)) if page else "")


def preview(catalog: Catalog, row: Row) -> list[str]:
    """The lines that say most about an item, from what `rows` has downloaded already."""
    item = catalog.items[Key(row.kind, row.full_name)]
    lines = [f"runs on {handler.event} {handler.matcher}".rstrip() for handler in item.handlers]
    server = item.details.server
    if server:
        lines.append(" ".join([server.get("command") or server["url"], *server.get("args", ())]))
    if row.members:
        lines.append(f"holds {', '.join(row.members)}")
    if len(item.files) > 1:
        lines.append(f"{len(item.files)} files: {', '.join(islice(item.files, _MAX_PREVIEWED))}")
    page = _page(item)
    if page:
        with suppress(KendexError):
            body = frontmatter.read(catalog.snapshot.read(page), page).body
            lines += [line for line in body.splitlines()[:_MAX_PREVIEWED] if line.strip()]
    return lines


def _members(catalog: Catalog, item: Item) -> list[str]:
    if not kind_of(item.key).is_group:
        return []
    if item.remote:  # They are not of this catalog.
        return [need.id for need in item.needs]
    return [catalog.name(need).id for need in item.needs]


def rows(catalog: Catalog, read_files: bool = True) -> list[Row]:
    """With `read_files`, descriptions are read from the items themselves, which takes one download."""
    items = [catalog.items[key] for key in catalog.shown()]
    pages = {item.key: _page(item) for item in items if read_files and _page(item)}
    catalog.snapshot.load(pages.values())
    found = []
    for item in items:
        key = item.key
        description = item.description
        problem = item.problem
        if key in pages:
            try:
                description = _description(catalog.snapshot.read(pages[key]), pages[key])
            except KendexError as error:
                if kind_of(key).main_file:  # A README that cannot be read spoils nothing.
                    problem = str(error)
        members = _members(catalog, item)
        found.append(Row(key.kind, catalog.name(key).name, description, key.name, members, item.remote, problem))
    return found


def rank(row: Row, words: Iterable[str]) -> int | None:
    """How well a row matches, lowest first; None unless it holds every word."""
    name = row.name.casefold()
    total = 0
    places = (name, row.full_name.casefold(), row.kind, row.description.casefold())
    for word in map(str.casefold, words):
        where = next((place for place, text in enumerate(places, 1) if word in text), None)
        if where is None:
            return None
        if word != name.rpartition("/")[2]:  # The exact name costs nothing.
            total += where
    return total
