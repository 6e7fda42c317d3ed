"""A harness that sends only so many bytes of a project's instruction files cuts the rest off without a word."""

import os
import posixpath
from collections.abc import Iterator

from kendex.formats import blocks
from kendex.harnesses.instructions import RULES, Instructions
from kendex.harnesses.registry import HARNESSES
from kendex.harnesses.rules import Budget, Rules
from kendex.harnesses.settings import layers, setting
from kendex.install.propose import Proposal
from kendex.kinds.registry import kind_of
from kendex.model import folders_above
from kendex.replay import reads
from kendex.state import gitignore
from kendex.state.scope import Scope


def _size_afterwards(path: str, proposal: Proposal, files: Instructions) -> int | None:
    """None unless the proposal writes a rule into that file."""
    real = files.real(path)
    steps = [step for step in proposal.steps if kind_of(step.item).is_instruction and step.output.form == "text"]
    names = {name for name in {step.output.path for step in steps} if files.real(name) == real}
    steps = [step for step in steps if step.output.path in names]
    if all(step.remove for step in steps):
        return None
    text = reads.text(real) or ""
    size = len(text.encode())
    for step in steps:
        old, _ = blocks.find(blocks.Document(text, path), step.output)
        if old is not None:
            size -= len(blocks.put("", step.output._replace(content=old), path, None).encode()) + 1
        if not step.remove:
            size += len(blocks.put("", step.output, path, None).encode()) + 1
    return size


def _size_below(rules: Rules, scope: Scope) -> int:
    """The most that the files of subfolders add, wherever the harness is started."""
    names = {path for tier in rules.project for path in tier}
    sizes = {}
    for path in gitignore.tracked_in(scope.base):
        if "/" in path and posixpath.basename(path) in names and os.path.isfile(scope.locate(path)):
            sizes[posixpath.dirname(path)] = os.path.getsize(scope.locate(path))
    return max((sum(sizes.get(one, 0) for one in (folder, *folders_above(folder))) for folder in sizes), default=0)


def _warning(name: str, budget: Budget, proposal: Proposal) -> str:
    scope = proposal.scope
    rules = RULES[name]
    files = Instructions(scope)
    stated, _ = setting(layers(scope, budget.files), budget.key)
    limit = stated if isinstance(stated, int) else budget.size
    for path in files.loaded(rules) or (files.new_file(rules), rules.spare_file):
        size = _size_afterwards(path, proposal, files)
        needed = 0 if size is None else size + _size_below(rules, scope)
        if needed > limit:
            what = path if needed == size else f"{path} with those in subfolders"
            kibibytes = needed // 1024 + 1
            return (
                f"{HARNESSES[name].title} cuts a project's instructions off at {limit / 1024:g} KiB, and {what}"
                f" comes to {kibibytes} KiB. Take fewer rules, or put `{budget.key} = {kibibytes * 1024}` at the top"
                f" of {scope.show(budget.files[-1])}."
            )
    return ""


def warnings(proposal: Proposal) -> Iterator[str]:
    """For a proposal that writes instructions, before it is carried out."""
    wanted = proposal.resolution.wanted
    if proposal.scope.is_global:
        return
    used = {name for record in wanted.values() for name in record.harnesses}
    for name, rules in RULES.items():
        warning = _warning(name, rules.budget, proposal) if rules.budget and name in used else ""
        if warning:
            yield warning
