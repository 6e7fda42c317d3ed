"""The items of the Rust kendex. Its manifest declares them already, so they need only their commits, or forks."""

import os
from collections.abc import Iterator
from functools import partial

from kendex.actions import adopt, fork
from kendex.actions.importing import fetched, origins, pages
from kendex.actions.importing.taking import Candidate, Context, Origin, Taking, has_same_fields, require_alike
from kendex.errors import KendexError
from kendex.kinds.registry import kind_of
from kendex.managers import hashes, rust_kendex
from kendex.managers.installed import Installed
from kendex.managers.registry import replaced_in
from kendex.managers.replaced import Replaced
from kendex.model import EXECUTABLE, Blob, Files, Key, is_commit
from kendex.replay import reads
from kendex.sources.catalog.catalog import Catalog
from kendex.state.disk import files_at


def _as_fork(taking: Taking, copies: list[Files]) -> Taking:
    require_alike(copies)
    return taking.forked(copies[0]) if copies else taking


def _skill(taking: Taking, item: Replaced, published: Files, context: Context) -> Taking:
    """It splits a long skill for some harnesses, so only its own hash tells an edit. Early locks have none."""
    copies = []
    for path in filter(os.path.isdir, item.edited if item.has_hashes else item.paths):
        files = files_at(path, ["SKILL.md", *published])
        copies.append({name.removesuffix(".disabled"): fork.verbatim(blob) for name, blob in files.items()})
    listing = hashes.listing_of(published)
    return _as_fork(taking, [files for files in copies if not hashes.is_copy(files, listing)])


def _page(taking: Taking, item: Replaced, published: Files, context: Context) -> Taking:
    if not item.edited:
        return taking
    return pages.as_fork(taking, item.edited, item.harnesses, context)


def _hook(taking: Taking, item: Replaced, published: Files, context: Context) -> Taking:
    for path in item.edited:
        if not path.removesuffix(".disabled").endswith(".sh"):
            raise KendexError(f"{context.scope.show(path)} was edited, and only a hook's script can be forked")
    return _as_fork(taking, [{f"{item.key.slug}.sh": Blob(reads.content(path), EXECUTABLE)} for path in item.edited])


def _package(taking: Taking, item: Replaced, published: Files, context: Context) -> Taking:
    """It keeps neither a hash nor a commit of a Pi package."""
    assert taking.origin
    origin = taking.origin
    files = fetched.own_files(item.paths[0], published) if item.paths else published
    if origins.is_unedited(files, published):
        return taking
    if origin.source.via != "git":
        return _as_fork(taking, [files])
    offered = context.sources.catalog(origin.source, origin.commit).items[origin.found]
    copy = Installed(item.key, item.paths, subpath=os.path.dirname(offered.files.get("package.json", "")))
    latest = context.sources.latest(origin.source).commit
    commit = origins.commit_that_fits(copy, origin.source, latest, partial(origins.holds_all, files))
    return taking._replace(origin=origin._replace(commit=commit)) if commit else _as_fork(taking, [files])


def _server(taking: Taking, item: Replaced, catalog: Catalog, context: Context) -> Taking:
    """A server has no files that a merge could go by, so one that was edited becomes the user's own."""
    assert taking.origin
    stated = catalog.items[taking.origin.found].details.server
    for output in context.workspace.taken_over[item.key].outputs:
        value = context.disk.entry(output)
        if not has_same_fields(value, stated, ("command", "args", "env")):
            files = adopt.same_everywhere(item.key, [output], context.disk, literals=False)
            return taking._replace(origin=None, files=files)
    return taking


_WITH_EDITS = {"skill": _skill, "agent": _page, "command": _page, "hook": _hook, "pi-extension": _package}


def _prepare(item: Replaced, context: Context, is_named: bool) -> list[Taking]:
    key = item.key
    source = item.source
    if not source:
        raise KendexError("the manifest no longer declares its source")
    if source.remote:
        context.sources.latest(source)
    catalog = context.sources.catalog(source, item.commit if is_commit(item.commit) else "")
    declared = context.workspace.manifest.items.get(key)
    found = catalog.find(Key(key.kind, declared.origin) if declared else key)
    if not found:
        raise KendexError(f"source '{source.name}' does not have it")
    origin = Origin(source, catalog.commit, found, is_exact=True, is_known=is_commit(item.commit) or not source.remote)
    # It passes over a harness that it has no support for, where kendex may have some.
    wanted = (declared.harnesses or context.workspace.manifest.harnesses) if declared else None
    is_as_wanted = not item.harnesses or (wanted and set(item.harnesses).issuperset(wanted))
    table = {} if is_as_wanted else {"harnesses": list(item.harnesses)}
    taking = Taking(key, rust_kendex.NAME, table, origin, needs=item.needs, is_declared=declared is not None)
    if source.is_local and item.edited:
        raise KendexError(
            f"it was edited where it is installed. Make that edit in {context.scope.show(source.location)}"
        )
    if source.is_local or kind_of(key).has_members:
        return [taking]
    if kind_of(key).is_launched:
        taking = _server(taking, item, catalog, context)
    else:
        catalog.load([found])
        taking = _WITH_EDITS[key.kind](taking, item, catalog.read(found), context)
    return [taking._replace(is_declared=True) if taking.is_kept_locally else taking]


def _prepare_defined(key: Key, is_named: bool) -> list[Taking]:
    return [Taking(key, rust_kendex.NAME, is_defined=True)]


def candidates(context: Context) -> Iterator[Candidate]:
    manifest = context.workspace.manifest
    for key, item in replaced_in(context.workspace).items():
        if key in manifest.items and manifest.items[key].definition:
            yield Candidate(key, rust_kendex.NAME, partial(_prepare_defined, key))
        else:
            yield Candidate(key, rust_kendex.NAME, partial(_prepare, item, context))
