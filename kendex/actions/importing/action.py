"""The whole import: choose, prepare each item, set aside those that cannot be taken, and write once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kendex.actions import adopt
from kendex.actions.importing import effects, from_toml, plugins
from kendex.actions.importing.candidates import candidates
from kendex.actions.importing.request import proposal_for
from kendex.actions.importing.taking import BY_HAND, Candidate, Context, Origin, Stays, Taking
from kendex.actions.session import Outcome, finish, opened
from kendex.errors import KendexError, explain, nearest
from kendex.install import local
from kendex.install.apply.npm import NpmFailed
from kendex.install.propose import Proposal
from kendex.install.run import Run
from kendex.kinds.registry import kind_of
from kendex.managers import hashes, rust_kendex
from kendex.managers.survey import survey
from kendex.managers.unmanaged import Finder
from kendex.model import Key, with_needs
from kendex.sources.store import Sources
from kendex.state.disk import Disk
from kendex.state.limits import check_size
from kendex.state.scope import Scope


class Left(NamedTuple):
    candidate: Candidate
    reason: KendexError  # a `Stays` is no failure


class Imported(NamedTuple):
    taken: list[Taking]
    left: list[Left]
    outcome: Outcome | None = None


class _WouldChange(KendexError):
    """Installing a skill would not give the bytes that it has now."""


class _HeldUp(KendexError):
    """Nothing is wrong with the item itself."""


class _Progress:
    """Which of the chosen candidates are still to be taken, and how."""

    def __init__(self, in_reserve: Iterable[Candidate], may_change: bool) -> None:
        self.may_change = may_change  # whether the user takes items even if a harness is then told something else
        self.in_reserve = {candidate.key: candidate for candidate in in_reserve}  # for a chosen item that needs one
        self.ready: dict[Candidate, list[Taking]] = {}
        self.left: list[Left] = []
        self._bringing: dict[Key, list[Candidate]] = defaultdict(list)

    def add(self, candidate: Candidate, takings: list[Taking]) -> None:
        self.ready[candidate] = takings
        for taking in takings:
            self._bringing[taking.key].append(candidate)

    def takings_of(self, key: Key) -> list[Taking]:
        takings = [taking for candidate in self._bringing[key] for taking in self.ready.get(candidate, ())]
        return [taking for taking in takings if taking.key == key]

    @property
    def takings(self) -> list[Taking]:
        return [taking for takings in self.ready.values() for taking in takings]

    def leave(self, candidate: Candidate, reason: KendexError) -> None:
        self.ready.pop(candidate, None)
        self.left.append(Left(candidate, reason))

    def leave_items(self, reasons: Mapping[Key, KendexError]) -> None:
        """The rest of a package stays with any part of it that does."""
        for candidate, takings in list(self.ready.items()):
            stuck = [taking.key for taking in takings if taking.key in reasons]
            if stuck:
                self.leave(candidate, reasons[stuck[0]])
        staying: dict[str, Key] = {}  # for each package, the first of its items that was left
        for candidate, _ in self.left:
            if candidate.package:
                staying.setdefault(candidate.package, candidate.key)
        for candidate in [one for one in self.ready if one.package in staying]:
            self.leave(candidate, Stays(f"it is recorded together with {staying[candidate.package]}"))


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
    return kind_of(taking.key).runs_code or (taking.is_plugin and taking.manager != rust_kendex.NAME)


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


def _prepared(candidate: Candidate, is_named: bool, progress: _Progress, context: Context) -> list[Taking]:
    workspace = context.workspace
    takings = candidate.prepare(is_named)
    for taking in takings:
        key = taking.key
        if (key in workspace.manifest.items or key in workspace.lock) and taking.manager != rust_kendex.NAME:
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


def _prepare(candidate: Candidate, is_named: bool, progress: _Progress, context: Context) -> None:
    try:
        progress.add(candidate, _prepared(candidate, is_named, progress, context))
    except (KendexError, OSError) as error:
        progress.leave(candidate, error if isinstance(error, KendexError) else KendexError(explain(error)))


def _require_same_bytes(taking: Taking, proposal: Proposal) -> None:
    """Rendering repairs what some harness would not load. An import must not."""
    key = taking.key
    if not kind_of(key).is_page_in_folder:
        if not taking.origin and kind_of(key).main_file:
            adopt.require_unchanged(proposal, key)
            from_toml.require_same_values(proposal, key)
        return
    folder = proposal.resolution.wanted[key].folder
    if not folder or not folder.content:
        return
    listing = hashes.listing_of(folder.content)
    for name in hashes.regular(hashes.listing_of(taking.files)):
        if name not in listing or not hashes.holds(taking.files, listing, [name]):
            notes = "".join(f": {note}" for note in proposal.resolution.notes.get(key, ())[:1])
            raise _WouldChange(f"kendex would change its {name}{notes}")


def _require_nothing_lost(taking: Taking, parts: Sequence[Key], proposal: Proposal) -> None:
    if taking.is_whole_plugin and not any(kind_of(part).is_whole_plugin for part in parts):
        raise KendexError("kendex cannot install it whole here")
    for part in parts:
        for reason in proposal.resolution.wanted[part].unsupported.values():
            what = "it" if part == taking.key else part
            raise Stays(f"kendex could not install {what}: {reason}")
    _require_same_bytes(taking, proposal)


def _obstacles(takings: Sequence[Taking], proposal: Proposal) -> Iterator[tuple[Key, KendexError]]:
    conflicts = {conflict.item: conflict for conflict in proposal.conflicts}
    for taking in takings:
        key = taking.key
        is_rusts = taking.manager == rust_kendex.NAME  # Its manifest says what is wanted.
        parts = sorted(with_needs([key], proposal.resolution.wanted)) if taking.is_plugin or is_rusts else [key]
        failures = [proposal.failed[part] for part in parts if part in proposal.failed]
        in_the_way = [conflicts[part].paths[0] for part in parts if part in conflicts]
        if failures:
            yield key, failures[0]
        elif in_the_way:
            yield key, KendexError(f"{proposal.scope.show(in_the_way[0])} is in the way")
        elif key in proposal.blocked:
            yield key, _HeldUp("it can be taken only together with an item that cannot")
        elif not is_rusts:
            try:
                _require_nothing_lost(taking, [part for part in parts if part in proposal.resolution.wanted], proposal)
            except KendexError as error:
                yield key, error


def _retried(taking: Taking, obstacle: KendexError | None, proposal: Proposal) -> Taking:
    """From its source, a skill gets the files that it refers to outside its folder. A fork stays as it is."""
    if isinstance(obstacle, _WouldChange) and taking.origin and taking.origin.is_exact and "SKILL.md" in taking.files:
        return taking.forked(taking.files)
    if not taking.is_declared and taking.key not in proposal.resolution.requirements:
        return taking._replace(is_declared=True)  # Nothing that is taken brings it along.
    return taking


def _proposal(ready: Mapping[Candidate, list[Taking]], context: Context, run: Run) -> Proposal:
    takings = plugins.merged([taking for takings in ready.values() for taking in takings])
    return proposal_for(context.workspace, takings, [one.item for one in ready if one.item], run)


def _leave_what_cannot_be_planned(progress: _Progress, context: Context, run: Run) -> bool:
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


def _lacking_npm(error: NpmFailed, proposal: Proposal, takings: Sequence[Taking]) -> dict[Key, KendexError]:
    disk = Disk(proposal.scope)
    wanted = proposal.resolution.wanted
    failed = {key for key, record in wanted.items() if record.folder and disk.place(record.folder.path) == error.folder}
    keys = [taking.key for taking in takings if failed & with_needs([taking.key], wanted)]
    if not keys:
        raise error
    return dict.fromkeys(keys, error)


def _changing(takings: Sequence[Taking], proposal: Proposal) -> dict[Key, str]:
    """The items of which a harness would be told something else, each with what."""
    changes = {taking.key: effects.changes(taking, proposal) for taking in takings}
    return {key: "; ".join(phrases) for key, phrases in changes.items() if phrases}


def _written(progress: _Progress, context: Context, run: Run) -> Imported:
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
        obstacles = dict(_obstacles(takings, proposal))
        retried = {
            candidate: [_retried(taking, obstacles.get(taking.key), proposal) for taking in its_own]
            for candidate, its_own in progress.ready.items()
        }
        if retried != progress.ready:
            progress.ready = retried
        elif obstacles:
            # Those that are only held up by another get their turn once that one is out.
            causes = {key: error for key, error in obstacles.items() if not isinstance(error, _HeldUp)}
            progress.leave_items(causes or obstacles)
        else:
            imported = _finished(progress, proposal, run)
            if imported:
                return imported
    return Imported([], progress.left)


def _finished(progress: _Progress, proposal: Proposal, run: Run) -> Imported | None:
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
        progress.leave_items(_lacking_npm(error, proposal, progress.takings))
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
        in_reserve = [one for one in everything if one.manager == rust_kendex.NAME and one in not_chosen]
        # The Rust kendex's items cannot stay for long: its manifest is ours, so `apply` would render them anew too.
        progress = _Progress(in_reserve, may_change=bool(names) or manager == rust_kendex.NAME)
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
