"""The whole import: choose, prepare each item, set aside those that cannot be taken, and write once."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kendex.actions.importing import effects, obstacles, plugins
from kendex.actions.importing.candidates import candidates
from kendex.actions.importing.obstacles import HeldUp, WouldChange
from kendex.actions.importing.progress import Left, Progress
from kendex.actions.importing.request import proposal_for
from kendex.actions.importing.taking import BY_HAND, Candidate, Context, Origin, Stays, Taking
from kendex.actions.session import Outcome, finish, opened
from kendex.errors import KendexError, explain, nearest
from kendex.install import local
from kendex.install.apply.npm import NpmFailed
from kendex.install.propose import Proposal
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.managers.registry import shares_manifest
from kendex.managers.survey import survey
from kendex.managers.unmanaged import Finder
from kendex.model import Key
from kendex.sources.store import Sources
from kendex.state.disk import Disk
from kendex.state.limits import check_size
from kendex.state.scope import Scope


class Imported(NamedTuple):
    taken: list[Taking]
    left: list[Left]
    outcome: Outcome | None = None


def _names(candidate: Candidate) -> set[str]:
    return {candidate.key.name, candidate.key.id, candidate.alias} - {""}


def _chosen(everything: list[Candidate], names: Collection[str], scope: Scope) -> list[Candidate]:
    """A name may be KIND/NAME. It brings the rest of its package along."""
    offered = {name for one in everything for name in _names(one)}
    for name in names:
        if name not in offered:
            hint = nearest(name, offered) or ("" if scope.is_global else " For one in your home, pass -g.")
            raise KendexError(f"there is nothing named '{name}' to import.{hint}")
    named = {one for one in everything if not names or _names(one).intersection(names)}
    packages = {one.package for one in named if one.package}
    return [one for one in everything if one in named or one.package in packages]


def _runs_code(taking: Taking) -> bool:
    return kind_of(taking.key).runs_code or (taking.is_plugin and not shares_manifest(taking.manager))


def _unapproved(chosen: Sequence[Taking], run: Run) -> set[Key]:
    """Of items that were not named, those that run code, unless the user agrees."""
    code = {one.key for one in chosen if _runs_code(one)}
    lines = {f"{one.key}: {one.note}" if one.note else str(one.key) for one in chosen if one.key in code}
    if not code or run.yes or run.dry_run:
        return set()
    listed = "".join(f"\n  {line}" for line in sorted(lines))
    return set() if run.user.confirm(f"these run code:{listed}", "Take them over too?") else code


def _note_as_seen(origin: Origin, sources: Sources) -> None:
    """The fetch came after the install, so `check` may hold this commit against it at once."""
    entry = sources.index.get(origin.source)
    if origin.commit not in entry.seen:
        sources.index.put(origin.source, entry._replace(seen=[*entry.seen, origin.commit]))


def _prepared(candidate: Candidate, is_named: bool, progress: Progress, context: Context) -> list[Taking]:
    workspace = context.workspace
    takings = candidate.prepare(is_named)
    for taking in takings:
        key = taking.key
        if (key in workspace.manifest.items or key in workspace.lock) and not shares_manifest(taking.manager):
            raise Stays(f"kendex already manages {key}")
        for other in progress.takings_of(key):
            if not plugins.are_alike(other, taking, context):
                raise Stays(f"another {key} is taken ({other.manager}), and this one differs from it")
        if taking.origin and taking.origin.source.remote:
            _note_as_seen(taking.origin, context.sources)
        if taking.is_kept_locally:
            local.steps_to_store(workspace, {key: taking.files})  # Something may be in the way.
            for name, blob in taking.files.items():
                check_size(name, len(blob.data))
    return takings


def _prepare(candidate: Candidate, is_named: bool, progress: Progress, context: Context) -> None:
    try:
        progress.add(candidate, _prepared(candidate, is_named, progress, context))
    except (KendexError, OSError) as error:
        progress.leave(candidate, error if isinstance(error, KendexError) else KendexError(explain(error)))


def _retried(taking: Taking, obstacle: KendexError | None, proposal: Proposal) -> Taking:
    """From its source, a skill gets the files that it refers to outside its folder. A fork stays as it is."""
    if isinstance(obstacle, WouldChange) and taking.origin and taking.origin.is_exact and "SKILL.md" in taking.files:
        return taking.forked(taking.files)
    if not taking.is_declared and taking.key not in proposal.resolution.requirements:
        return taking._replace(is_declared=True)  # Nothing that is taken brings it along.
    return taking


def _proposal(ready: Mapping[Candidate, list[Taking]], context: Context, run: Run) -> Proposal:
    takings = plugins.merged([taking for takings in ready.values() for taking in takings])
    return proposal_for(context.workspace, takings, [one.item for one in ready if one.item], run)


def _leave_what_cannot_be_planned(progress: Progress, context: Context, run: Run) -> bool:
    """For an error that belongs to no one item, as when two would take one place.

    The candidates are added one at a time, and the one with which planning first fails is left.
    """
    tried: dict[Candidate, list[Taking]] = {}
    for candidate, takings in progress.ready.items():
        tried[candidate] = takings
        try:
            _proposal(tried, context, run)
        except KendexError as error:
            progress.leave(candidate, error)
            progress.leave_items({})
            return True
    return False


def _changing(takings: Sequence[Taking], proposal: Proposal) -> dict[Key, str]:
    """The items of which a harness would be told something else, each with what."""
    changes = {taking.key: effects.changes(taking, proposal) for taking in takings}
    return {key: "; ".join(phrases) for key, phrases in changes.items() if phrases}


def _written(progress: Progress, context: Context, run: Run) -> Imported:
    while progress.ready:
        takings = plugins.merged(progress.takings)
        try:
            proposal = _proposal(progress.ready, context, run)
        except KendexError:
            if not _leave_what_cannot_be_planned(progress, context, run):
                raise
            continue
        needed = sorted(progress.in_reserve.keys() & proposal.resolution.active)
        for key in needed:
            _prepare(progress.in_reserve.pop(key), True, progress, context)
        if needed:
            continue
        in_the_way = dict(obstacles.found_in(takings, proposal))
        retried = {
            candidate: [_retried(taking, in_the_way.get(taking.key), proposal) for taking in its_own]
            for candidate, its_own in progress.ready.items()
        }
        if retried != progress.ready:
            progress.ready = retried
        elif in_the_way:
            # Those that are only held up by another get their turn once that one is out.
            causes = {key: error for key, error in in_the_way.items() if not isinstance(error, HeldUp)}
            progress.leave_items(causes or in_the_way)
        else:
            imported = _finished(progress, proposal, run)
            if imported:
                return imported
    return Imported([], progress.left)


def _finished(progress: Progress, proposal: Proposal, run: Run) -> Imported | None:
    """None if further items had to be left, and nothing was written."""
    changing = _changing(progress.takings, proposal)
    if changing and not progress.may_change:
        reason = "kendex would change {}. Name it to take it all the same"
        progress.leave_items({key: Stays(reason.format(what)) for key, what in changing.items()})
        return None
    taken = [
        one.noting(f"this changes {changing[one.key]}") if one.key in changing else one for one in progress.takings
    ]
    try:
        return Imported(taken, progress.left, finish(proposal, run))
    except NpmFailed as error:  # It runs before anything is changed.
        progress.leave_items(obstacles.lacking_npm(error, proposal, progress.takings))
        return None


def _with_consent_noted(imported: Imported) -> Imported:
    """A dry run asks nothing, so it says where the command itself would."""
    note = "it runs code, so only if you confirm, name it or pass -y"
    return imported._replace(taken=[one.noting(note) if _runs_code(one) else one for one in imported.taken])


def take_over(scope: Scope, names: Collection[str], manager: str | None, run: Run) -> Imported:
    """With a `manager`, only what that has installed."""
    with opened(scope, run) as workspace:
        others = survey(workspace)
        for unread, cause in others.unreadable.items():
            run.user.warn(f"what {unread} has installed cannot be read: {cause}")
        context = Context(workspace, run.sources, Disk(scope), list(Finder(workspace).all()))
        everything = [one for one in candidates(context, others.items) if manager in (None, one.manager)]
        chosen = _chosen(everything, names, scope)
        run.sources.update(one.item.source for one in chosen if one.item and one.item.source)
        not_chosen = set(everything).difference(chosen)
        in_reserve = [one for one in everything if shares_manifest(one.manager) and one in not_chosen]
        # Items that are in our manifest cannot stay for long: `apply` would render them anew too.
        progress = Progress(in_reserve, may_change=bool(names) or shares_manifest(manager))
        for candidate in chosen:
            # The items of a manager whose record cannot be read would pass for hand-made ones, and lose their sources.
            if others.unreadable and candidate.manager in (BY_HAND, *others.unreadable):
                whose = " or ".join(others.unreadable)
                progress.leave(candidate, KendexError(f"it may be in the records of {whose}, which cannot be read"))
            else:
                _prepare(candidate, bool(names), progress, context)
        unapproved = set() if names else _unapproved(progress.takings, run)
        progress.leave_items(dict.fromkeys(unapproved, Stays("it runs code. Name it, or pass -y")))
        imported = _written(progress, context, run)
    return _with_consent_noted(imported) if run.dry_run and not run.yes and not names else imported
