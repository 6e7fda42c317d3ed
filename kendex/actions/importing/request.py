"""From the items that are to be taken over to one proposal."""

import re
import time
from collections.abc import Mapping, Sequence

from kendex.actions import fork, remove
from kendex.actions.importing import plugins
from kendex.actions.importing.taking import Origin, Taking
from kendex.formats.values import without_empty
from kendex.install import local, records
from kendex.install.plan import Step
from kendex.install.propose import Proposal, Request, propose
from kendex.install.resolve.resolution import Resolution, Selection
from kendex.install.run import Run
from kendex.kinds.registry import NAMED_KINDS, kind_of
from kendex.managers.installed import Installed
from kendex.managers.registry import replaced_in, shares_manifest
from kendex.managers.survey import MANAGERS
from kendex.model import LOCAL, Changes, Key, Record, Source, with_needs
from kendex.replay import reads
from kendex.sources import addresses
from kendex.sources.comparison import forked_content
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest, free_name, source_table, table_of
from kendex.state.scope import Scope
from kendex.state.workspace import Takeover, Workspace


def _declared(source: Source, manifest: Manifest) -> Source | None:
    if not source.remote:
        return source
    same = (one for one in manifest.sources.values() if addresses.place(one) == addresses.place(source))
    return next((one for one in same if one.rev == source.rev and one.enabled), None)


def _with_sources(manifest: Manifest, takings: Sequence[Taking]) -> Manifest:
    for taking in takings:
        source = taking.origin.source if taking.origin and not shares_manifest(taking.manager) else None
        if source and not _declared(source, manifest):
            slug = re.sub(r"[^\w.-]+", "-", source.name).strip(".-")[:60]
            name = free_name(slug or "source", manifest.source)
            manifest = manifest.edited({("sources", name): source_table(source)})
    return manifest


def _fork_table(taking: Taking, origin: Origin, source: Source, sources: Sources) -> dict[str, object]:
    about = fork.about(sources.catalog(origin.source, origin.commit), forked_content(origin.found))
    if kind_of(origin.found).is_page_in_folder:
        del about["data"]  # It was installed without its plugin, so its text must not be led to that plugin's files.
    if taking.details:
        about["data"] = taking.details.stored()
    about["needs"] = [need.id for need in taking.needs]
    today = time.strftime("%Y-%m-%d", time.gmtime())
    return without_empty({"source": source.name, "from": origin.found.name, **about, "forked-at": today})


def _declaration(taking: Taking, manifest: Manifest, sources: Sources) -> Changes:
    key = taking.key
    origin = taking.origin
    name = origin.found.name if origin and taking.is_plugin else local.local_name(key)
    fields = {"source": LOCAL, "from": None if name == key.name else name}
    changes: Changes = {}
    if origin:
        source = origin.source
        if not shares_manifest(taking.manager):
            source = _declared(source, manifest) or source
        if taking.is_fork:
            changes["forks", key.kind, key.name] = _fork_table(taking, origin, source, sources)
        else:
            is_usual = sources.catalog(origin.source, origin.commit).find(key) == origin.found
            fields = {"source": source.name, "from": None if is_usual else origin.found.name}
    if key not in manifest.items:
        return changes | {table_of(key): without_empty(fields) | dict(taking.table)}
    changed = {**taking.table, **fields, "rev": None} if taking.is_kept_locally else taking.table
    return changes | {(*table_of(key), field): value for field, value in changed.items()}


def _manifest(workspace: Workspace, takings: Sequence[Taking], run: Run) -> Manifest:
    manifest = _with_sources(workspace.manifest, takings)
    changes: Changes = {}
    for taking in takings:
        if taking.is_declared and not taking.is_custom_hook and not taking.is_defined:
            changes |= _declaration(taking, manifest, run.sources)
    hooks = [dict(taking.table) for taking in takings if taking.is_custom_hook]
    if hooks:
        changes["custom-hooks",] = [*manifest.custom_hooks, *hooks]
    return run.edited(manifest, changes)


def _held_at(source: Source, commit: str, origin: str = "") -> Record:
    """A record that holds only a commit. The resolver renders the item there, and it goes on following its source."""
    return Record(source.name, source.address, source.rev, commit, origin)


def _held(takings: Sequence[Taking], manifest: Manifest) -> dict[Key, Record]:
    held = {}
    for taking in takings:
        origin = taking.origin
        if origin and origin.is_exact and origin.commit and taking.is_declared:
            held[taking.key] = _held_at(manifest.items[taking.key].source, origin.commit, origin.found.name)
    return held


def _held_needs(resolution: Resolution, commits: Mapping[Key, str]) -> dict[Key, Record]:
    """What comes with an item is of the same commit, unless its own is known."""
    held = {}
    for key, requirement in resolution.requirements.items():
        root = key
        while root not in commits and resolution.requirements[root].parent:
            root = resolution.requirements[root].parent or root
        if key not in resolution.lock and requirement.source.remote and commits.get(root):
            held[key] = _held_at(requirement.source, commits[root])
    return held


def _own_copies(workspace: Workspace, takings: Sequence[Taking], sources: Sources) -> list[Step]:
    kept = {taking.key: taking.files for taking in takings if taking.is_kept_locally}
    steps = local.store(workspace, sources, kept) if kept else []
    for taking in takings:
        if taking.origin and taking.is_fork:
            catalog = sources.catalog(taking.origin.source, taking.origin.commit)
            base = catalog.read(forked_content(taking.origin.found))
            steps.append(local.write_base(workspace.scope, taking.key, base))
    return steps


def _rewritten_records(items: Sequence[Installed], scope: Scope) -> list[Step]:
    steps = []
    for manager in MANAGERS.values():
        own = [item for item in items if item.manager == manager.name]
        if own and manager.without:
            texts = manager.without(own, scope)
            steps += [records.text_step(path, reads.text(path) or "", text) for path, text in texts.items()]
    return steps


def _before(workspace: Workspace, takings: Sequence[Taking]) -> Workspace:
    """As if kendex had installed these items."""
    retired = {taking.key: Record(outputs=taking.retired) for taking in takings if taking.retired}
    return workspace._replace(takeovers=[*workspace.takeovers, Takeover("", "another manager", "", "", retired)])


def _unasked_for(resolution: Resolution, takings: Sequence[Taking], workspace: Workspace) -> set[Key]:
    """What an item names as its dependency was not installed with it, and does not come now."""
    known = {*resolution.manifest.items, *workspace.lock, *(taking.key for taking in takings)}
    known |= with_needs((taking.key for taking in takings if taking.is_plugin), resolution.wanted)
    known |= workspace.taken_over.keys()
    return {key for key in resolution.requirements.keys() - known if key.kind in NAMED_KINDS}


def _narrower(resolution: Resolution, takings: Sequence[Taking]) -> dict[Key, list[str]]:
    """The members of plugins that some harness did not load, each with the harnesses that did."""
    narrower = {}
    for taking in takings:
        if not taking.plugins:
            continue
        for member in resolution.wanted.get(taking.key, Record()).needs:
            requirement = resolution.requirements.get(member)
            if requirement and requirement.parent == taking.key:
                loaded = {plugin.harness for plugin in taking.plugins if plugins.has_loaded(plugin, member)}
                if not loaded.issuperset(requirement.harnesses):
                    narrower[member] = sorted(loaded.intersection(requirement.harnesses))
    return narrower


def _limits(resolution: Resolution, takings: Sequence[Taking], workspace: Workspace) -> Changes:
    """What the manifest has to say so that no harness gains an item."""
    narrower = _narrower(resolution, takings)
    unwanted = _unasked_for(resolution, takings, workspace) | {key for key in narrower if not narrower[key]}
    changes = remove.suppressing(resolution.manifest, unwanted)
    for key in narrower.keys() - unwanted:
        changes[table_of(key)] = {"source": resolution.requirements[key].source.name, "harnesses": narrower[key]}
    return changes


def proposal_for(workspace: Workspace, takings: Sequence[Taking], items: Sequence[Installed], run: Run) -> Proposal:
    """`items` are those of other managers that the takings stand for."""
    manifest = _manifest(workspace, takings, run)
    keys = {taking.key for taking in takings}
    focus = set(keys)
    if any(shares_manifest(taking.manager) for taking in takings):
        focus |= workspace.taken_over.keys() - replaced_in(workspace).keys()
    request = Request(
        Selection(focus),
        manifest,
        named=keys,
        discard={taking.key for taking in takings if shares_manifest(taking.manager)},  # Forks keep the edits.
        also_steps=[*_own_copies(workspace, takings, run.sources), *_rewritten_records(items, workspace.scope)],
        private={taking.key for taking in takings if taking.is_private},
    )
    commits = {key: item.commit for key, item in replaced_in(workspace).items()}
    commits |= {taking.key: taking.origin.commit for taking in takings if taking.origin}
    before = _before(workspace, takings)
    held = _held(takings, manifest)
    while True:
        proposal = propose(before._replace(lock={**workspace.lock, **held}), run.sources, request)
        limits = _limits(proposal.resolution, takings, workspace)
        moving = _held_needs(proposal.resolution, commits)
        if not moving and not limits:
            return _without_idle_holds(proposal, held.keys() - workspace.lock.keys())
        held |= moving
        focus |= {key for key in proposal.resolution.active if table_of(key) in limits}
        manifest = manifest.edited(limits)
        request = request._replace(selection=Selection(focus), manifest=manifest)


def _without_idle_holds(proposal: Proposal, held: set[Key]) -> Proposal:
    """Only the latest commit may have needed an item, or the item was left for a later import."""
    for key in held:
        if not proposal.resolution.wanted.get(key, Record()).hash:
            proposal.resolution.wanted.pop(key, None)
    return proposal
