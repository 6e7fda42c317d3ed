"""An outcome in words: what became of each item, and what stood in the way."""

import shlex
from collections import Counter, defaultdict

from kendex.actions.session import Outcome
from kendex.cli import elsewhere, terminal
from kendex.cli.terminal import counted
from kendex.install import downgrades
from kendex.install.consent import runs_code
from kendex.install.plan import Step
from kendex.install.propose import Proposal
from kendex.install.run import Run
from kendex.kinds.registry import NAMED_KINDS, kind_of, title_of
from kendex.model import LOCAL, Key, Record, short
from kendex.sources import tags
from kendex.state.scope import Scope

MAX_REPEATS = 10
MAX_NAMED = 20

_COLOURS = {"installed": "green", "updated": "cyan", "downgraded": "yellow", "removed": "yellow"}


def _fate(key: Key, proposal: Proposal, is_written: bool) -> str:
    """Empty if nothing becomes of it."""
    workspace = proposal.workspace
    resolution = proposal.resolution
    old = workspace.receipt.get(key) or workspace.lock.get(key)
    new = resolution.wanted.get(key)
    declared = workspace.manifest.items.get(key)
    if not new:
        is_undeclared = declared and key not in resolution.manifest.items
        if not (old or is_written or is_undeclared):
            return ""
        return "left unmanaged" if proposal.request.keeps_files else "removed"
    if key in resolution.requirements and not resolution.requirements[key].enabled:
        return "disabled" if not old or old.settings != new.settings else ""
    if not old or (is_written and key not in workspace.receipt and old.hash == new.hash):
        return "installed"
    if (declared and not declared.enabled) or (is_written and not old.outputs):
        return "enabled"
    if (old.hash, old.settings, old.harnesses, old.source) != (new.hash, new.settings, new.harnesses, new.source):
        return "updated"
    return "restored" if is_written else ""


def _fates(proposal: Proposal) -> dict[Key, str]:
    """Items that kendex adds by itself are named only if there is nothing else."""
    written = {step.item for step in proposal.steps}
    fates = {key: _fate(key, proposal, key in written) for key in sorted(proposal.touched)}
    fates = {key: fate for key, fate in fates.items() if fate}
    fates = {key: fate for key, fate in fates.items() if not kind_of(key).is_implied} or fates
    return fates | dict.fromkeys(downgrades.among(proposal, fates), "downgraded")


def step_line(step: Step, scope: Scope) -> str:
    if step.remove:
        return f"  - {step.place(scope)}"
    return f"  {'+' if step.found is None else '~'} {step.place(scope)}"


def _version(key: Key, record: Record, proposal: Proposal) -> str:
    requirement = proposal.resolution.requirements.get(key)
    if not requirement:
        return short(record.commit)
    old = proposal.workspace.lock.get(key)
    earlier = old.commit if old and old.address == record.address else ""
    return tags.shown(requirement.source, record.commit, earlier)


def _origin(key: Key, proposal: Proposal) -> str:
    record = proposal.resolution.wanted[key]
    source = f"{record.source}@{_version(key, record, proposal)}" if record.commit else record.source
    served = ", ".join(name for name in record.harnesses if name not in record.unsupported) or "no harness"
    warning = " (runs code)" if runs_code(key, proposal) else ""
    return f" from {source} for {served}{warning}"


def _print_item(key: Key, fate: str, proposal: Proposal, is_dry_run: bool) -> None:
    record = proposal.resolution.wanted.get(key)
    line = f"would be {fate}: {title_of(key)}" if is_dry_run else f"{fate}: {title_of(key)}"
    if record and fate != "disabled" and (key.kind in NAMED_KINDS or runs_code(key, proposal)):
        line += _origin(key, proposal)
    terminal.result(proposal.scope.labelled(line), _COLOURS.get(fate))


def _print_remarks(key: Key, fate: str, proposal: Proposal, repeats: Counter[str]) -> None:
    record = proposal.resolution.wanted.get(key)
    locked = proposal.workspace.lock.get(key)
    if not record and locked and locked.source == LOCAL:
        terminal.result(f"  your own copy stays in {proposal.scope.show(proposal.scope.local)}")
    if not record or fate not in ("installed", "updated", "downgraded"):
        return
    for remark in _remarks(key, proposal):
        repeats[remark] += 1
        if repeats[remark] <= MAX_REPEATS:
            terminal.result(f"  {remark}", None if remark.startswith("note") else "yellow")


def _remarks(key: Key, proposal: Proposal) -> list[str]:
    unsupported = proposal.resolution.wanted[key].unsupported
    losses = [f"unsupported in {harness}: {reason}" for harness, reason in unsupported.items()]
    return losses + [f"note: {note}" for note in proposal.resolution.notes.get(key, ())]


def _too_many_to_name(fates: dict[Key, str], proposal: Proposal) -> list[Key]:
    """The new items, if they are only to be counted. Code is always named."""
    new = [key for key, fate in fates.items() if fate == "installed" and key.kind in NAMED_KINDS]
    new = [key for key in new if not runs_code(key, proposal)]
    return new if len(new) > MAX_NAMED else []


def _print_counts(keys: list[Key], proposal: Proposal) -> None:
    concerned = defaultdict(list)
    by_origin: dict[str, Counter[str]] = defaultdict(Counter)
    for key in keys:
        by_origin[_origin(key, proposal)][key.kind] += 1
        for remark in _remarks(key, proposal):
            concerned[remark].append(key)
    remarks = sorted(concerned, key=lambda remark: (remark.startswith("note"), -len(concerned[remark])))
    for remark in remarks[:MAX_REPEATS]:
        first, *others = concerned[remark]
        terminal.result(f"{first} and {len(others)} more: {remark}" if others else f"{first}: {remark}")
    if remarks[MAX_REPEATS:]:
        terminal.result(f"and {counted(len(remarks) - MAX_REPEATS, 'more note')}; `kendex show NAME` has each item's")
    for origin, kinds in by_origin.items():
        amounts = ", ".join(counted(count, kind) for kind, count in kinds.items())
        terminal.result(proposal.scope.labelled(f"installed: {amounts}{origin}"), _COLOURS["installed"])


def _print_changes(proposal: Proposal, is_dry_run: bool, with_steps: bool) -> bool:
    """Gives whether any item changes."""
    steps = defaultdict(list)
    if with_steps:
        for step in proposal.steps:
            steps[step.item].append(step)
    fates = _fates(proposal)
    only_counted = [] if with_steps else _too_many_to_name(fates, proposal)
    unnamed = set(only_counted)
    repeats: Counter[str] = Counter()
    for key in dict.fromkeys((*fates, *steps)):
        if key in unnamed:
            continue
        fate = fates.get(key) or ("updated" if key in proposal.resolution.wanted else "removed")
        _print_item(key, fate, proposal, is_dry_run)
        for step in steps[key]:
            terminal.result(step_line(step, proposal.scope))
        _print_remarks(key, fate, proposal, repeats)
    for remark, count in repeats.items():
        if count > MAX_REPEATS:
            terminal.result(f"and for {count - MAX_REPEATS} more items: {remark}")
    _print_counts(only_counted, proposal)
    return bool(fates)


def _print_trashed(outcome: Outcome) -> None:
    proposal = outcome.proposal
    for place in outcome.trashed:
        terminal.message(f"your {place} went to the trash; `kendex undo{proposal.scope.flag}` brings it back")
    for takeover in proposal.workspace.takeovers:
        if any(step.found and step.item in takeover.records for step in proposal.steps):
            terminal.message(f"what this replaced of {takeover.title}'s is in the trash; `kendex undo` restores it")


def show(outcome: Outcome, run: Run, idle: str = "", verbose: bool = False) -> int:
    """Gives the exit code. `idle` is what to say if nothing has changed, and nothing stood in the way."""
    proposal = outcome.proposal
    if not run.dry_run:
        _print_trashed(outcome)
    has_changes = _print_changes(proposal, run.dry_run, with_steps=run.dry_run or verbose)
    for key in sorted(proposal.resolution.gone):
        command = shlex.join(["kendex", "remove", *key]) + proposal.scope.flag
        terminal.message(f"{key} is no longer in its source and stays as locked; `{command}` drops it")
    if idle and not has_changes and not outcome.problems:
        terminal.result(idle)
    for sentence in outcome.next_steps:
        terminal.result(elsewhere.located(sentence, proposal.scope), "yellow")
    for problem in outcome.problems:
        terminal.problem(elsewhere.located(problem, proposal.scope))
    return 1 if outcome.problems else 0
