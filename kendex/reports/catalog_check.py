"""`kendex check --catalog`: plan to install everything for every harness, and report what would go wrong."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.harnesses.registry import HARNESSES
from kendex.install.propose import Proposal, Request, propose
from kendex.install.resolve.resolution import Resolution
from kendex.kinds.registry import kind_of
from kendex.managers.registry import load_workspace
from kendex.model import Changes, Item, Key, Source, Table
from kendex.reports.hook_flaws import flaws_of
from kendex.sources.catalog.catalog import Catalog
from kendex.sources.catalog.content import PORTABLE_NAME
from kendex.sources.store import Sources
from kendex.state import address, baseline, manifest
from kendex.state.scope import Scope

_LENGTHS = {"description": 1024, "compatibility": 500}


def _plan(source: Source, keys: list[Key], sources: Sources) -> Proposal:
    changes: Changes = {
        ("install",): {"harnesses": list(HARNESSES)},
        ("sources", source.name): manifest.source_table(source),
        **{manifest.table_of(key): {"source": source.name} for key in keys},
    }
    with tempfile.TemporaryDirectory() as project:
        workspace = load_workspace(Scope(project))
        return propose(workspace, sources, Request(manifest=workspace.manifest.edited(changes), named=keys))


def _front_matter(item: Item, catalog: Catalog) -> Iterator[str]:
    """Where an item breaks the rules that other installers and stricter harnesses hold it to."""
    kind = kind_of(item.key)
    path = item.files[kind.main_file]
    fields, _, valid = frontmatter.read(catalog.snapshot.read(path), path)
    if fields and not valid and not path.endswith(".mdc"):  # Cursor itself writes globs bare.
        yield f"the front matter of {path} is not valid YAML for every reader; look for unquoted colons or repeats"
    is_described = isinstance(fields.get("description"), str) and fields["description"].strip()
    if kind.needs_description and not is_described:
        yield f"{path} has no `description`"
    if kind.is_page_in_folder:
        yield from _skill_rules(fields, path)


def _skill_rules(fields: Table, path: str) -> Iterator[str]:
    name = fields.get("name")
    folder = os.path.basename(os.path.dirname(path))
    if not isinstance(name, str) or not PORTABLE_NAME.fullmatch(name):
        yield f"the `name` in {path} must be 1 to 64 lower-case letters, digits and single hyphens"
    elif folder and name != folder:
        yield f"the `name` in {path} is '{name}', not that of its folder"
    for field, limit in _LENGTHS.items():
        if len(str(fields.get(field, ""))) > limit:
            yield f"the `{field}` in {path} is longer than {limit} characters"


class CatalogReport(NamedTuple):
    item_count: int
    errors: list[str]
    warnings: list[str]


def _warnings(key: Key, item: Item, catalog: Catalog, resolution: Resolution) -> Iterator[str]:
    record = resolution.wanted[key]
    yield from item.details.notes
    if kind_of(key).main_file:
        yield from _front_matter(item, catalog)
    yield from (note for note in resolution.notes.get(key, ()) if note.startswith("it needs "))
    if record.unsupported.keys() >= set(record.harnesses):
        yield f"no harness can take it: {next(iter(record.unsupported.values()))}"


def _why_overlooked(path: str, catalog: Catalog) -> str:
    """For a file that is part of no item. Empty unless it lies where its author will have meant it to be one."""
    if re.fullmatch(r"hooks/[^/]+\.(?:sh|py)", path):
        return "it has no `# ---` header, and no hook names it"
    if re.fullmatch(r"hooks/[^/]+\.json", path):
        try:
            json.loads(catalog.snapshot.read(path))
        except (ValueError, RecursionError) as error:
            return f"it is not valid JSON ({error})"
    return ""


def _overlooked(catalog: Catalog) -> Iterator[str]:
    items = [catalog.items[key] for key in catalog.shown()]
    used = {path for item in items for path in item.files.values()}
    problems = " ".join(item.problem for item in items)
    for path in catalog.snapshot.under("hooks"):
        reason = "" if path in used or path in problems else _why_overlooked(path, catalog)
        if reason:
            yield f"{path} is not offered: {reason}"


def _report(source: Source, sources: Sources) -> CatalogReport:
    catalog = sources.catalog(source)
    items = {catalog.name(key): catalog.items[key] for key in catalog.shown()}
    if not items:
        nothing = f"{source.address} offers nothing. `kendex init NAME --kind skill` starts a catalog."
        return CatalogReport(0, [nothing], list(_overlooked(catalog)))
    # A baseline takes the network, and its requirements would judge the other items.
    plannable = [key for key, item in items.items() if not (item.problem or item.remote or item.details.baseline)]
    proposal = _plan(source, plannable, sources)
    failed = {conflict.item: f"{conflict.paths[0]} is another item's too" for conflict in proposal.conflicts}
    failed |= {key: str(error) for key, error in proposal.failed.items()}
    report = CatalogReport(len(catalog.shown()), list(catalog.warnings), list(_overlooked(catalog)))
    for key, text in sorted(failed.items()):
        report.errors.append(text if str(key) in text else f"{key}: {text}")
    for key, item in items.items():
        if item.problem:
            is_empty = item.details.folder and item.details.folder.is_empty
            messages = report.warnings if is_empty else report.errors
            messages.append(f"{key}: {item.problem}")
        elif item.details.baseline:
            elsewhere = baseline.parse(item.details.baseline, key).elsewhere
            absent = [need for need in item.needs if need not in elsewhere and not catalog.find(need)]
            report.errors.extend(f"{key}: it needs {need}, which its source does not offer" for need in absent)
        elif key not in failed and key in proposal.resolution.wanted:
            if kind_of(key).is_dispatched:
                report.errors.extend(f"{key}: {flaw}" for flaw in flaws_of(item, catalog.read(item.key)))
            warnings = dict.fromkeys(_warnings(key, item, catalog, proposal.resolution))
            report.warnings.extend(f"{key}: {warning}" for warning in warnings)
    return report


def check_catalog(folder: str) -> CatalogReport:
    try:
        return _report(address.folder("catalog", os.path.realpath(folder), "/"), Sources(online=False))
    except KendexError as error:
        return CatalogReport(0, [str(error)], [])
