"""The members that presets have in other sources, for `kendex add` to declare beside them."""

import re
from collections.abc import Mapping

from kendex.errors import KendexError
from kendex.install.resolve.render import not_offered
from kendex.install.run import Run
from kendex.kinds import policy_file
from kendex.kinds.registry import kind_of
from kendex.model import BUILTIN, Changes, Key, Records, Source
from kendex.runtime.policies.entries import SHORTHAND
from kendex.sources import addresses
from kendex.sources.store import Sources
from kendex.state.manifest import Manifest


def _section(source: Source) -> str:
    return policy_file.section(source.name, source.address)


def _refs_elsewhere(key: Key, source: Source, sources: Sources) -> list[str]:
    item = sources.catalog(source).items.get(key)
    if not item or item.problem:
        return []
    refs = policy_file.installed(item, source.name, source.address).get("preset", ())
    return [ref for ref in refs if ref.rpartition("/")[0] not in ("local", _section(source))]


def _source(section: str, manifest: Manifest) -> tuple[Source, Changes]:
    for source in (BUILTIN, *manifest.sources.values()):
        if _section(source) == section:
            return source, {}
    if re.fullmatch(SHORTHAND, section):
        source, declaring = addresses.identify(section, manifest)
        if source.remote:  # A source may not point at a folder on this machine.
            return source, declaring
    raise KendexError(f"{section} is not a repository")


def _require_member(key: Key, source: Source, sources: Sources) -> None:
    catalog = sources.catalog(source)
    item = catalog.items.get(key)
    if not item:
        raise not_offered(key, source, catalog)
    if item.problem or not item.details.policy or "preset" in item.details.policy.fields:
        raise KendexError(item.problem or "it is a preset itself")


def in_other_sources(
    chosen: Mapping[Key, Source], lock: Records, manifest: Manifest, run: Run
) -> tuple[dict[Key, Source], Changes]:
    """Those that are missing, and the edits that declare their sources. One that cannot be had is left dangling."""
    taken = {key: policy_file.section(record.source, record.address) for key, record in lock.items()}
    taken |= {key: _section(source) for key, source in chosen.items()}
    members: dict[Key, Source] = {}
    changes: Changes = {}
    presets = [key for key in chosen if kind_of(key).members_need_sources]
    refs = [ref for key in presets for ref in _refs_elsewhere(key, chosen[key], run.sources)]
    for ref in dict.fromkeys(refs):
        section, _, name = ref.rpartition("/")
        key = Key("policy", name)
        if taken.get(key) == section:
            continue
        try:
            if key in taken:
                raise KendexError(f"{taken[key]} already provides {key}")
            source, declaring = _source(section, manifest)
            _require_member(key, source, run.sources)
        except KendexError as error:
            run.user.warn(f"the member {ref} is not available: {error}")
            continue
        members[key] = source
        taken[key] = section
        changes |= declaring
        manifest = manifest.edited(declaring)
    return members, changes
