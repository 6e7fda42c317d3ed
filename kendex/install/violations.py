"""Where a scope's items are not as `[require]` asks, as far as their records show."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kendex import __version__
from kendex.errors import KendexError
from kendex.formats.values import as_list, list_at, table_at
from kendex.install.resolve.resolution import Resolution
from kendex.kinds import claude_plugin
from kendex.kinds.registry import kind_of
from kendex.model import POLICY_EXTENSION, POLICY_HOOK, Key, Record, Source, same_record, with_needs
from kendex.sources.fetch import versions
from kendex.state import approvals
from kendex.state.constraints import Constraints, Denial
from kendex.state.disk import Disk

_HASH_LENGTH = 32
_REPLACED = "is replaced by a fork, or by another item under its name"


class Violation(NamedTuple):
    rule: str  # the key of `[require]`
    item: Key | None
    text: str  # our own words and validated names only
    path: str = ""  # the file that shows it, unless that is the manifest


class _Provenance(NamedTuple):
    """What an item was taken from, whatever it is called here."""

    source: Source
    name: str
    commit: str
    hash: str


def _is_called(name: str, wanted: str) -> bool:
    """A plugin's item goes by its short name too."""
    return name == wanted or (not name.startswith("@") and name.partition("/")[2] == wanted)


def _is_replaced(key: Key, constraints: Constraints, resolution: Resolution) -> bool:
    """Only the scope itself can mean one of its own items, or one that it has renamed."""
    if constraints.is_scopes_own or key not in resolution.wanted:
        return False
    is_renamed = not _is_called(resolution.wanted[key].origin, key.name)
    return is_renamed or approvals.is_projects_own(resolution.requirements[key].source)


def _shortfall(key: Key, constraints: Constraints, resolution: Resolution) -> str:
    """Empty if a required item is as it should be."""
    record = resolution.wanted.get(key)
    requirement = resolution.requirements.get(key)
    if not record or not requirement:
        return "is not installed"
    if not requirement.enabled:
        return "is disabled"
    if _is_replaced(key, constraints, resolution):
        return _REPLACED
    lacking = {*constraints.harnesses, *(resolution.manifest.harnesses or ())}.difference(record.harnesses)
    if lacking and not kind_of(key).only_harness:
        return f"is not installed for {', '.join(sorted(lacking))}"
    if not kind_of(key).is_group and not record.is_installed:
        return "works in none of its harnesses"
    return ""


def required_but(key: Key, constraints: Constraints, shortfall: str, path: str = "") -> Violation:
    return Violation("items", key, f"{key} is required by {constraints.origin}, but {shortfall}", path)


def _without_runner(policy: Key, constraints: Constraints, resolution: Resolution) -> Iterator[Violation]:
    """A policy does nothing without hookit, so that is required with it."""
    hook = resolution.wanted.get(POLICY_HOOK, Record())
    served = set(hook.harnesses if hook.is_installed else ())
    if resolution.wanted.get(POLICY_EXTENSION, Record()).is_installed:
        served.add("pi")
    record = resolution.wanted[policy]
    unserved = sorted(set(record.harnesses).difference(served, record.unsupported))
    runner = POLICY_EXTENSION if unserved == ["pi"] and POLICY_EXTENSION in resolution.lock else POLICY_HOOK
    needed = f"{runner} runs {policy}, which is required by {constraints.origin}"
    if unserved:
        yield Violation("items", runner, f"{needed}, but is not installed for {', '.join(unserved)}")
    for key in (POLICY_HOOK, POLICY_EXTENSION):
        requirement = resolution.requirements.get(key)
        if requirement and requirement.enabled and _is_replaced(key, constraints, resolution):
            yield required_but(key, constraints, _REPLACED)


def _provenance(key: Key, record: Record, resolution: Resolution) -> _Provenance:
    fork = resolution.manifest.forks.get(key)
    if fork:
        return _Provenance(fork.source, fork.origin, fork.commit, fork.hash)
    return _Provenance(resolution.requirements[key].source, record.origin, record.commit, record.hash)


def _version_is_denied(denial: Denial, taken: _Provenance, record: Record, resolution: Resolution) -> bool | None:
    """None if its version cannot be told."""
    if denial.is_by_id:
        return taken.commit.startswith(denial.versions) or taken.hash.startswith(denial.versions)
    source = taken.source
    if source.via == "git":
        tags = resolution.sources.tags(source)
        names = [name for name, commit in (tags or {}).items() if commit == taken.commit]
        found = versions.releases([*names, source.rev], source)
        if tags is None and not found:
            return None
    else:
        found = versions.releases([record.version if source.via == "builtin" else taken.commit], source)
    return any(versions.covers(denial.versions, version) for version in found.values())


def _denied(
    key: Key, taken: _Provenance, record: Record, constraints: Constraints, resolution: Resolution
) -> Iterator[Violation]:
    for denial in constraints.deny:
        is_meant = _is_called(key.name, denial.key.name) or _is_called(taken.name, denial.key.name)
        if denial.key.kind != key.kind or not is_meant:
            continue
        if not denial.versions:
            yield Violation("deny", key, f"{key} is denied by {constraints.origin}")
            continue
        verdict = _version_is_denied(denial, taken, record, resolution)
        if verdict is None:
            unknown = "its tags are not known here; `kendex verify --sources` fetches them"
            yield Violation("deny", key, f"{key} may be at a version that {constraints.origin} denies: {unknown}")
        elif verdict:
            yield Violation("deny", key, f"{key} is at a version that {constraints.origin} denies")


def launches_in(entry: object) -> list[tuple[str, ...]]:
    """The URL or the command of an MCP server's entry, as any harness spells it."""
    stated = table_at(entry)
    found: list[tuple[str, ...]] = [(str(stated[name]),) for name in ("url", "httpUrl") if name in stated]
    if "command" in stated:
        found.append(tuple(map(str, [*as_list(stated["command"]), *list_at(stated, "args")])))
    return found


def _launches(record: Record, resolution: Resolution) -> Iterator[tuple[str, ...]]:
    """The lock has only digests, so an entry that is not being written is read from the disk."""
    for output in record.outputs:
        if output.key:
            with suppress(KendexError):
                yield from launches_in(output.content or Disk(resolution.scope).entry(output))


def _unlisted_server(key: Key, record: Record, constraints: Constraints, resolution: Resolution) -> str:
    """Empty if it is allowed."""
    if constraints.allows_server(key.name, ()):
        return ""
    if not any(server.name == key.name for server in constraints.servers or ()):
        return f"{key} is not among the servers that {constraints.origin} allows"
    launches = list(_launches(record, resolution))
    is_missing = not launches and any(output.key for output in record.outputs)  # `apply` must be able to write it.
    if is_missing or constraints.allows_server(key.name, launches):
        return ""
    return f"{key} does not have the URL or command that {constraints.origin} allows for it"


def _member_objection(
    member: Key, taken: _Provenance, constraints: Constraints, resolution: Resolution
) -> Violation | None:
    """The lock has neither the hash nor the command of an item that is installed only inside its plugin."""
    untold = "cannot be told inside a whole plugin; add the plugin again with --unpack"
    if kind_of(member).is_launched and not constraints.allows_server(member.name, ()):
        is_listed = any(server.name == member.name for server in constraints.servers or ())
        text = f"whose URL or command {untold}" if is_listed else f"which {constraints.origin} does not allow"
        return Violation("mcp-servers", member, text)
    if any(_denied(member, taken, Record(), constraints, resolution)):
        return Violation("deny", member, f"which {constraints.origin} denies")
    for denial in constraints.deny:
        is_by_hash = denial.is_by_id and len(denial.versions) == _HASH_LENGTH
        if is_by_hash and denial.key.kind == member.kind and _is_called(member.name, denial.key.name):
            return Violation("deny", member, f"of which {constraints.origin} denies one version. Its version {untold}")
    return None


def _inside_plugin(bundle: Key, constraints: Constraints, resolution: Resolution) -> Iterator[Violation]:
    """Claude Code loads all of a whole plugin. A member that other harnesses get too answers for itself."""
    needs = resolution.wanted[bundle].needs
    plugin = next((need for need in needs if kind_of(need).is_whole_plugin), None)
    if not plugin or plugin not in resolution.wanted or plugin not in resolution.requirements:
        return
    for member in needs:
        requirement = resolution.requirements.get(member)
        if member.kind not in claude_plugin.LOADED_KINDS or (requirement and requirement.enabled):
            continue
        taken = _provenance(plugin, resolution.wanted[plugin], resolution)._replace(name=member.name)
        objection = _member_objection(member, taken, constraints, resolution)
        if objection:
            yield Violation(objection.rule, bundle, f"{bundle} holds {member}, {objection.text}")


def _forbidden(constraints: Constraints, resolution: Resolution) -> Iterator[Violation]:
    allowed: dict[Source, bool] = {}
    for key, requirement in resolution.requirements.items():
        record = resolution.wanted.get(key)
        if not record or not requirement.enabled or kind_of(key).is_implied:
            continue
        source = requirement.source
        if source not in allowed:
            allowed[source] = constraints.allows(source)
        if not allowed[source]:
            text = f"{key} comes from source '{source.name}', which {constraints.origin} does not allow"
            yield Violation("sources", key, text)
        if kind_of(key).is_launched and (text := _unlisted_server(key, record, constraints, resolution)):
            yield Violation("mcp-servers", key, text)
        yield from _denied(key, _provenance(key, record, resolution), record, constraints, resolution)
        if kind_of(key).is_group:
            yield from _inside_plugin(key, constraints, resolution)


def in_records(resolution: Resolution, in_force: Iterable[Constraints]) -> list[Violation]:
    found = []
    for constraints in in_force:
        if constraints.needs_newer_kendex:
            text = f"{constraints.origin} requires kendex {constraints.least_version}; this is {__version__}. Upgrade."
            found.append(Violation("kendex", None, text))
        for key in constraints.items:
            shortfall = _shortfall(key, constraints, resolution)
            if shortfall:
                found.append(required_but(key, constraints, shortfall))
            elif kind_of(key).runners:
                found += _without_runner(key, constraints, resolution)
        found += _forbidden(constraints, resolution)
    return list(dict.fromkeys(found))


def _whole_plugin_of(key: Key, resolution: Resolution) -> list[Key]:
    """The records that hold a bundle's files. They must stay as they are with it."""
    needs = resolution.wanted.get(key, Record()).needs
    plugins = [need for need in needs if kind_of(need).is_whole_plugin and kind_of(key).is_group]
    return sorted(with_needs(plugins, resolution.wanted))


def refusals(
    resolution: Resolution, in_force: Iterable[Constraints], writing: Collection[Key]
) -> dict[Key, KendexError]:
    """The items that would be changed or written into a violation.

    One that only stays as it is stops nothing, or a baseline that recalls it could never arrive.
    """
    refused: dict[Key, KendexError] = {}
    for violation in in_records(resolution, in_force):
        key = violation.item
        if not key:
            continue
        is_changing = not same_record(resolution.lock.get(key), resolution.wanted.get(key))
        together = [key, *_whole_plugin_of(key, resolution)]
        if is_changing or (violation.rule != "items" and any(one in writing for one in together)):
            error = KendexError(f"refused, because with this change {violation.text}")
            for one in together:
                refused.setdefault(one, error)
    return refused
