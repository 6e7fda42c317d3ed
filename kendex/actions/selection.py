"""Which items `add` takes, and from which sources."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from kendex.actions.declaring import Chosen
from kendex.errors import KendexError, nearest
from kendex.harnesses.registry import HARNESSES
from kendex.install.propose import Proposal
from kendex.install.resolve.render import not_offered
from kendex.install.run import Run, User
from kendex.kinds import pi_extension
from kendex.kinds.registry import kind_of
from kendex.model import BUILTIN, Key, Source, checked_name, with_needs
from kendex.sources.fetch.snapshot import FetchError
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest
from kendex.state.workspace import Workspace


def _offering(key: Key, manifest: Manifest, sources: Sources) -> Source:
    """The source of an item for which none was given."""
    declared = manifest.items.get(key)
    if declared and declared.origin == key.name and not declared.definition:
        return manifest.source(declared.source.name) or BUILTIN
    if sources.latest(BUILTIN).matches(key):
        return BUILTIN
    enabled = [source for source in manifest.sources.values() if source.enabled]
    sources.update(enabled)
    listings = {source: sources.latest(source) for source in enabled}
    offering = [source for source, listing in listings.items() if listing.matches(key)]
    if len(offering) > 1:
        names = ", ".join(source.name for source in offering)
        raise KendexError(
            f"several sources offer {key}: {names}. Name one: `kendex add SOURCE --{key.kind} {key.name}`."
        )
    if not offering:
        everywhere = (sources.latest(BUILTIN), *listings.values())
        of_kind = (one.name(other).name for one in everywhere for other in one.keys if other.kind == key.kind)
        hint = nearest(key.name, of_kind)
        searched = ", ".join(source.name for source in (BUILTIN, *enabled))
        raise KendexError(f"no source offers {key} (looked in {searched}).{hint}")
    return offering[0]


def everything(source: Source, harnesses: Sequence[str], run: Run) -> list[Key]:
    """What `--all` takes. `harnesses` are those that the user has chosen, if any."""
    catalog = run.sources.catalog(source)
    keys = catalog.everything()
    internal = catalog.internal(keys)
    for warning in (*catalog.warnings, *catalog.left_out()):
        run.user.warn(warning)
    for key in internal:
        run.user.warn(f"skipped {catalog.name(key)}: its author has marked it internal")
        keys.remove(key)
    for key in keys:
        if catalog.items[key].problem:
            run.user.warn(f"skipped {key}: {catalog.items[key].problem}")
    usable = [catalog.name(key) for key in keys if key not in catalog.unusable]
    if not usable:
        raise KendexError(f"source '{source.name}' offers nothing that can be installed")
    return _for_harnesses(usable, harnesses, run.user) if harnesses else usable


def _for_harnesses(keys: list[Key], harnesses: Sequence[str], user: User) -> list[Key]:
    fitting = []
    title = ""
    for key in keys:
        only = kind_of(key).only_harness
        if only and only not in harnesses:
            title = HARNESSES[only].title
            user.warn(f"skipped {key}: it is for {title}, which --harness leaves out")
        else:
            fitting.append(key)
    if not fitting:
        raise KendexError(f"the source offers only {title} extensions, and --harness leaves {title} out")
    return fitting


def skipped(proposal: Proposal, optional: set[Key]) -> dict[Key, str]:
    """Those of `optional` that turned out to be flawed, or to need what is, and why. An outage skips nothing."""
    failed = proposal.failed
    if not failed or any(isinstance(error, FetchError) for error in failed.values()):
        return {}
    reasons = {}
    for key in sorted(optional.intersection(proposal.request.named)):
        lacking = with_needs([key], proposal.resolution.wanted) & failed.keys()
        if key in failed:
            reasons[key] = str(failed[key]).removeprefix(f"{key} cannot be installed: ")
        elif lacking:
            reasons[key] = f"it needs {min(lacking)}: {failed[min(lacking)]}"
    return {} if len(reasons) == len(proposal.request.named) else reasons


def locate(asked: Iterable[Key], source: Source | None, manifest: Manifest, sources: Sources) -> dict[Key, Source]:
    """Each item's source: the one in its name (`SOURCE::NAME`), else `source`, else the one that offers it."""
    located = {}
    for typed in asked:
        alias, _, name = typed.name.rpartition("::")
        key = Key(typed.kind, checked_name(name, f"--{typed.kind}"))
        if alias and not manifest.source(alias):
            raise KendexError(f"no source named '{alias}' is declared.{nearest(alias, manifest.sources)}")
        chosen = manifest.source(alias) or source or _offering(key, manifest, sources)
        if key not in manifest.items and not sources.latest(chosen).find(key):
            raise not_offered(key, chosen, sources.catalog(chosen))
        located[key] = chosen
    return located


def refuse_overlaps(chosen: Mapping[Key, Chosen], workspace: Workspace, sources: Sources) -> None:
    """Pi would load an extension twice if both it and its package were installed."""
    extensions = {key: one for key, one in chosen.items() if kind_of(key).is_package}
    full_names = {key: sources.latest(one.source).find(one.origin) or one.origin for key, one in extensions.items()}
    for key, one in extensions.items():
        locked = {other: record for other, record in workspace.lock.items() if record.source == one.source.name}
        installed = {Key(other.kind, record.origin): other for other, record in locked.items() if record.outputs}
        for other in pi_extension.overlapping(full_names[key], installed):
            remove = shlex.join(["kendex", "remove", *installed[other]]) + workspace.scope.flag
            raise KendexError(f"{key} overlaps {installed[other]}, so Pi would load it twice. First run `{remove}`.")
        for other in pi_extension.overlapping(full_names[key], full_names.values()):
            raise KendexError(f"{key} overlaps {other}, so Pi would load it twice. Take one of them.")
