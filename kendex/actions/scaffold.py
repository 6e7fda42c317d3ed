"""`kendex init`: the first files of an item, and of a catalog for it."""

from pathlib import Path

from kendex.errors import KendexError
from kendex.formats import toml
from kendex.formats.values import lookup
from kendex.kinds.registry import kind_of
from kendex.model import Key
from kendex.replay import reads
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.catalog.content import PORTABLE_NAME
from kendex.sources.store import Sources
from kendex.state import address
from kendex.state.scope import MANIFEST

_CATALOG = """\
# This file describes what the repository offers. What you install here is kept in kendex-local.toml.
is_source_catalog = true
"""


def _files(key: Key) -> dict[str, str]:
    scaffold = kind_of(key).scaffold
    return {path.replace("NAME", key.name): text.replace("NAME", key.name) for path, text in scaffold.items()}


def _bundle(name: str, settings: str, catalog: Catalog) -> dict[str, str]:
    """It starts with all that the catalog offers; in an empty catalog, with a new skill."""
    document = toml.parse(settings, MANIFEST)
    if document.get("is_source_catalog") is not True and document.keys() & {"schema", "sources", "install"}:
        raise KendexError(f"{MANIFEST} here says what is installed, so it cannot offer a bundle. Use another folder.")
    if lookup(document, ("bundles", name)) is not None:
        raise KendexError(f"{MANIFEST} already has a bundle '{name}'. Choose another name.")
    members = [catalog.name(key) for key in catalog.everything() if key not in catalog.unusable]
    files = {}
    if not members:
        members = [Key("skill", name)]
        files = _files(members[0])
    table = {"description": "Say what this set is for.", "members": [member.id for member in members]}
    return files | {MANIFEST: toml.update(settings, {("bundles", name): table}, MANIFEST)}


def scaffold(key: Key) -> list[str]:
    """In the working directory. Gives the paths that it wrote."""
    if not PORTABLE_NAME.fullmatch(key.name):
        raise KendexError(
            f"{key.name!r} will not do in every harness. Use up to 64 lower-case letters, digits and hyphens."
        )
    here = Path.cwd()
    if here == Path.home().resolve():
        raise KendexError("your home folder cannot be a catalog. Make a folder for it, and run this there.")
    catalog = Sources(online=False).catalog(address.folder(here.name, ".", str(here)))
    settings = reads.text(MANIFEST)
    files = {MANIFEST: _CATALOG} if settings is None else {}
    files |= _bundle(key.name, settings or _CATALOG, catalog) if kind_of(key).is_group else _files(key)
    taken = [path for path in files if path != MANIFEST and reads.stat(path, follow=False)]
    if taken or catalog.matches(key):
        raise KendexError(f"{taken[0] if taken else key} already exists. Choose another name.")
    for name, text in files.items():
        path = here / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if text.startswith("#!"):
            path.chmod(path.stat().st_mode | 0o111)
    return list(files)
