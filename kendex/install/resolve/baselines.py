"""A baseline bundle's part in resolving: where its members come from, and the policies that it switches on."""

from collections.abc import Sequence

from kendex import model
from kendex.harnesses.places import Places
from kendex.install.resolve.resolution import Resolution
from kendex.kinds.registry import kind_of
from kendex.model import Key, Output, Record, Source, Table
from kendex.state import baseline


def as_named_by(other: Source, own: Source, label: str) -> Source:
    """A source that the catalog of `own` points at."""
    is_from_server = own.remote and not own.location.startswith("file:")
    return other._replace(name=f"{own.name}/{label}", is_named_by_server=is_from_server)


def elsewhere(bundle: Key, stated: Table, own: Source) -> dict[Key, Source]:
    """Its members of other sources."""
    members = baseline.parse(stated, bundle).elsewhere if stated else {}
    return {key: as_named_by(source, own, source.name) if source.remote else source for key, source in members.items()}


def own_notes(resolution: Resolution, key: Key, notes: Sequence[str]) -> Sequence[str]:
    """A policy that its bundle switches on says so, instead of how to do that."""
    parent = resolution.requirements[key].parent
    bundle = resolution.wanted.get(parent) if parent else None
    if not parent or not bundle or key not in baseline.parse(bundle.baseline, parent).enabled:
        return notes
    return [f"{parent} switches it on", *(note for note in notes if "policy enable" not in note)]


def switches(bundle: Key, stated: Table, own: Source, places: Places) -> tuple[Output, ...]:
    """The entries that `kendex policy enable` would write. As the bundle's outputs, they are locked and verified."""
    others = elsewhere(bundle, stated, own)
    outputs = []
    for policy in baseline.parse(stated, bundle).enabled:
        source = others.get(policy, own)
        users_choice = kind_of(policy).users_choice
        assert users_choice
        choice = users_choice(policy, Record(source.name, source.address), places)
        outputs.append(model.entry(choice.form, choice.path, choice.key, True))
    return tuple(outputs)
