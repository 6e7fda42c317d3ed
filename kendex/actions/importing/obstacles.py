"""What a proposal shows to stand in the way of taking an item over."""

from collections.abc import Iterator, Sequence

from kendex.actions import adopt
from kendex.actions.importing import from_toml
from kendex.actions.importing.taking import Stays, Taking
from kendex.errors import KendexError
from kendex.install.apply.npm import NpmFailed
from kendex.install.propose import Proposal
from kendex.kinds.registry import kind_of
from kendex.managers import hashes
from kendex.managers.registry import shares_manifest
from kendex.model import Key, with_needs
from kendex.state.disk import Disk


class WouldChange(KendexError):
    """Installing a skill would not give the bytes that it has now."""


class HeldUp(KendexError):
    """Nothing is wrong with the item itself."""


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
            raise WouldChange(f"kendex would change its {name}{notes}")


def _require_nothing_lost(taking: Taking, parts: Sequence[Key], proposal: Proposal) -> None:
    if taking.is_whole_plugin and not any(kind_of(part).is_whole_plugin for part in parts):
        raise KendexError("kendex cannot install it whole here")
    for part in parts:
        for reason in proposal.resolution.wanted[part].unsupported.values():
            what = "it" if part == taking.key else part
            raise Stays(f"kendex could not install {what}: {reason}")
    _require_same_bytes(taking, proposal)


def found_in(takings: Sequence[Taking], proposal: Proposal) -> Iterator[tuple[Key, KendexError]]:
    conflicts = {conflict.item: conflict for conflict in proposal.conflicts}
    for taking in takings:
        key = taking.key
        is_declared_for_us = shares_manifest(taking.manager)  # Its manifest says what is wanted.
        parts = (
            sorted(with_needs([key], proposal.resolution.wanted)) if taking.is_plugin or is_declared_for_us else [key]
        )
        failures = [proposal.failed[part] for part in parts if part in proposal.failed]
        in_the_way = [conflicts[part].paths[0] for part in parts if part in conflicts]
        if failures:
            yield key, failures[0]
        elif in_the_way:
            yield key, KendexError(f"{proposal.scope.show(in_the_way[0])} is in the way")
        elif key in proposal.blocked:
            yield key, HeldUp("it can be taken only together with an item that cannot")
        elif not is_declared_for_us:
            try:
                _require_nothing_lost(taking, [part for part in parts if part in proposal.resolution.wanted], proposal)
            except KendexError as error:
                yield key, error


def lacking_npm(error: NpmFailed, proposal: Proposal, takings: Sequence[Taking]) -> dict[Key, KendexError]:
    disk = Disk(proposal.scope)
    wanted = proposal.resolution.wanted
    failed = {key for key, record in wanted.items() if record.folder and disk.place(record.folder.path) == error.folder}
    keys = [taking.key for taking in takings if failed & with_needs([taking.key], wanted)]
    if not keys:
        raise error
    return dict.fromkeys(keys, error)
