"""Claude Code loads a whole plugin by itself, so it keeps a member that kendex takes from the other harnesses."""

import shlex
from collections.abc import Collection

from kendex.actions.session import Outcome
from kendex.kinds import claude_plugin
from kendex.kinds.registry import kind_of
from kendex.model import Key


def with_members_that_stay(outcome: Outcome, leaving: Collection[Key]) -> Outcome:
    """Adds a sentence for each of the items in `leaving` that Claude Code goes on loading."""
    proposal = outcome.proposal
    wanted = proposal.resolution.wanted
    sentences = []
    for bundle, record in sorted(proposal.workspace.lock.items()):
        is_whole = any(kind_of(need).is_whole_plugin for need in record.needs if _stays(need, outcome))
        if not is_whole or bundle not in wanted:
            continue
        unpack = shlex.join(["kendex", "add", record.source, "--bundle", bundle.name, "--unpack"])
        for key in sorted(set(record.needs).intersection(leaving)):
            if key.kind in claude_plugin.LOADED_KINDS:
                sentences.append(
                    f"Claude Code still has {key}, from the whole plugin '{bundle.name}'. To take it away there too,"
                    f" run `{unpack}{proposal.scope.flag}`."
                )
    return outcome._replace(next_steps=[*sentences, *outcome.next_steps])


def _stays(key: Key, outcome: Outcome) -> bool:
    record = outcome.proposal.resolution.wanted.get(key)
    return record is not None and record.is_installed
