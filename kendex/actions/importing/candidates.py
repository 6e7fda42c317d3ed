"""Everything in a scope that is not kendex's, each with the way to take it over."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from kendex.actions.importing import by_hand, fetched, from_apm, from_rust, hooks, plugins
from kendex.actions.importing.taking import BY_HAND, Candidate, Context
from kendex.kinds.registry import kind_of
from kendex.managers import apm, apm_records
from kendex.managers.installed import Installed
from kendex.managers.unmanaged import owner_of

# By the kind of another manager's item.
_PREPARERS = {
    "skill": fetched.skill,
    "rule": fetched.rule,
    "pi-extension": fetched.package,
    "plugin": plugins.prepare,
    "bundle": from_apm.prepare,
}


def candidates(context: Context, others: list[Installed]) -> Iterator[Candidate]:
    yield from from_rust.candidates(context)
    for item in others:
        package = apm_records.unit_of(item, context.scope) if item.manager == apm.MANAGER.name else ""
        yield Candidate(item.key, item.manager, partial(_PREPARERS[item.key.kind], item, context), item, package)
    owner = owner_of(others, context.scope)
    by_key = defaultdict(list)
    handlers = []
    for found in context.found:
        if owner(found):
            continue
        if kind_of(found.key).is_dispatched:
            handlers.append(found)
        else:
            by_key[found.key].append(found)
    for key, places in sorted(by_key.items()):
        yield Candidate(key, BY_HAND, partial(by_hand.prepare, places, context))
    yield from hooks.candidates(handlers, context)
