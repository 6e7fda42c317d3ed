"""Which items a proposal moves to an older version."""

from collections.abc import Iterable

from kendex.errors import KendexError
from kendex.install.propose import Proposal
from kendex.model import Key
from kendex.sources.fetch import transports


def among(proposal: Proposal, keys: Iterable[Key]) -> list[Key]:
    verdicts: dict[tuple[str, str, str], bool] = {}
    found = []
    for key in keys:
        old = proposal.workspace.lock.get(key)
        new = proposal.resolution.wanted.get(key)
        if not old or not new or old.address != new.address or old.commit in ("", new.commit):
            continue
        source = proposal.resolution.requirements[key].source
        move = (source.location, old.commit, new.commit)
        if move not in verdicts:
            try:
                verdicts[move] = transports.transport(source).is_older(source, new.commit, old.commit, old.rev)
            except KendexError:
                verdicts[move] = False  # The update itself is done; only its wording is at stake.
        if verdicts[move]:
            found.append(key)
    return found
