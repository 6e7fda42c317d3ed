"""Finding the commit that another manager installed an item from. Most of them do not record it."""

from collections.abc import Callable, Iterator

from kendex.actions.importing.taking import Origin
from kendex.errors import KendexError
from kendex.kinds.registry import kind_of
from kendex.managers import gh_skill, hashes, marketplaces, skills_cli, upstreams
from kendex.managers.installed import Installed
from kendex.model import Blob, Files, Key, Source, is_commit
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.fetch import transports
from kendex.sources.fetch.repository import ALL_HISTORY, Repository
from kendex.sources.fetch.snapshot import Snapshot
from kendex.sources.store import Sources

MAX_CHANGES = 200  # of the item, counted back from the latest
MAX_DOWNLOADS = 30


def _states(item: Installed, source: Source, latest: str) -> Iterator[Snapshot]:
    """Newest first. History is fetched only if the latest will not do."""
    snapshot = transports.snapshot(source, latest, online=True)
    yield snapshot
    repository = Repository(source)
    repository.fetch([latest], ALL_HISTORY)
    folders = {folder or "." for folder in (item.subpath, upstreams.folder_in(snapshot, item)) if folder is not None}
    paths = [f":(literal){folder}" for folder in sorted(folders)]
    commits = repository.ask("rev-list", f"--max-count={MAX_CHANGES}", latest, "--", *paths) or b""
    for commit in commits.decode().split():
        yield transports.snapshot(source, commit, online=True)


def _has_recorded_hash(item: Installed, snapshot: Snapshot) -> bool:
    """For the hash that is over the files' bytes, which have to be downloaded."""
    folder = upstreams.folder_in(snapshot, item)
    paths = {name: f"{folder}/{name}".lstrip("/") for name in hashes.regular(upstreams.listing_in(snapshot, item))}
    snapshot.load(paths.values())
    return hashes.of_stream({name: Blob(snapshot.read(path)) for name, path in paths.items()}) == item.hash


def commit_that_fits(item: Installed, source: Source, latest: str, fits: Callable[[hashes.Listing], bool]) -> str:
    """The newest commit at which the item's folder `fits`; empty if there is none."""
    for snapshot in _states(item, source, latest):
        listing = upstreams.listing_in(snapshot, item)
        if listing and fits(listing):
            return snapshot.commit
    return ""


def holds_all(files: Files, listing: hashes.Listing) -> bool:
    """Managers leave marks of their own in a plugin's folder, whose names begin with a dot."""
    added = {name for name in files if name not in listing and not name.startswith(".")}
    compared = set(hashes.regular(listing)) - marketplaces.REWRITTEN
    return added <= marketplaces.REWRITTEN and hashes.holds(files, listing, compared)


def is_unedited(files: Files, published: Files) -> bool:
    return holds_all(files, hashes.listing_of(published))


def _commit(item: Installed, source: Source, files: Files, latest: str) -> str:
    """Empty if no state of the upstream fits."""
    if item.commit:
        return item.commit
    passed = []
    for snapshot in _states(item, source, latest):
        listing = upstreams.listing_in(snapshot, item)
        if listing and (hashes.tree_id(listing) == item.hash or hashes.is_copy(files, listing, skills_cli.NOT_COPIED)):
            return snapshot.commit
        passed.append(snapshot)
    if not item.hash or is_commit(item.hash):
        return ""
    return next((one.commit for one in passed[:MAX_DOWNLOADS] if _has_recorded_hash(item, one)), "")


def _offered_at(catalog: Catalog, item: Installed, source: Source) -> Key:
    main_file = kind_of(item.key).main_file or "package.json"
    path = f"{upstreams.folder_in(catalog.snapshot, item)}/{main_file}".lstrip("/")
    for key, offered in catalog.items.items():
        if key.kind == item.key.kind and offered.files.get(main_file) == path:
            return key
    raise KendexError(f"kendex does not find it among the {item.key.kind}s of {source.address}")


def _is_rewritten_copy(files: Files, offered: Files) -> bool:
    """`gh skill` sorts the front matter, and adds its record there."""
    ours = gh_skill.without_record(files["SKILL.md"].data)
    theirs = gh_skill.without_record(offered["SKILL.md"].data)
    is_same_page = ours.fields == theirs.fields and ours.body.strip() == theirs.body.strip()
    return is_same_page and hashes.is_copy({**files, "SKILL.md": offered["SKILL.md"]}, hashes.listing_of(offered))


def published(item: Installed, source: Source, sources: Sources) -> Files:
    """A skill at the commit that its manager has recorded; empty if it is not there."""
    sources.latest(source)
    catalog = sources.catalog(source, item.commit)
    if upstreams.folder_in(catalog.snapshot, item) is None:
        return {}
    found = _offered_at(catalog, item, source)
    catalog.load([found])
    return catalog.read(found)


def of_skill(item: Installed, source: Source, files: Files, sources: Sources) -> Origin | None:
    """None if its upstream has neither the skill any more, nor a state that it came from."""
    latest = sources.latest(source).commit
    commit = _commit(item, source, files, latest)
    catalog = sources.catalog(source, commit or latest)
    listing = upstreams.listing_in(catalog.snapshot, item)
    if not listing:
        return None
    found = _offered_at(catalog, item, source)
    is_exact = hashes.is_copy(files, listing, skills_cli.NOT_COPIED)
    if item.manager == gh_skill.MANAGER.name:
        is_exact = _is_rewritten_copy(files, catalog.read(found))
    return Origin(source, catalog.commit, found, is_exact, is_known=is_exact or bool(commit))


def of_package(item: Installed, source: Source, sources: Sources) -> Origin:
    if not item.commit:
        raise KendexError("the version that is installed cannot be told")
    sources.latest(source)
    found = _offered_at(sources.catalog(source, item.commit), item, source)
    return Origin(source, item.commit, found, is_exact=True)


def of_file(item: Installed, source: Source, sources: Sources) -> Origin:
    """For an item whose `subpath` is its one file."""
    sources.latest(source)
    catalog = sources.catalog(source, item.commit)
    for key, offered in catalog.items.items():
        if key.kind == item.key.kind and item.subpath in offered.files.values():
            return Origin(source, catalog.commit, key, is_exact=True)
    raise KendexError(f"kendex does not find it among the {item.key.kind}s of {source.address}")
