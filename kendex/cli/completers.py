"""What the shell offers for an argument: names of items, sources and harnesses."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from kendex.cli.verb import Completer, Paths
from kendex.errors import KendexError
from kendex.harnesses.registry import HARNESSES
from kendex.model import BUILTIN, Table
from kendex.sources import store, well_known
from kendex.state import manifest
from kendex.state.scope import Scope, scopes


def _continued(typed: str, names: Iterable[str]) -> list[str]:
    """What has been typed may be a list, with commas."""
    earlier, comma, last = typed.rpartition(",")
    return sorted(earlier + comma + name for name in names if name.startswith(last))


def _completer(names: Callable[[Scope, str | None], Iterable[str]]) -> Callable[[str, Table], list[str]]:
    def complete(typed: str, given: Table) -> list[str]:
        found: set[str] = set()
        with suppress(KendexError, OSError):
            for one in scopes("global" if given.get("is_global") else "all"):
                found.update(names(one, given.get("kind")))
        return _continued(typed, found)

    return complete


def _installed_names(one: Scope, of_kind: str | None) -> list[str]:
    from kendex.actions.naming import installed_names  # `check` and `list` load nothing of that package.

    return installed_names(one, of_kind)


def _declared_sources(one: Scope, of_kind: str | None) -> list[str]:
    return list(manifest.load(one).sources)


def folders(typed: str, given: Table) -> Paths:
    return "dir"


def files(typed: str, given: Table) -> Paths:
    return "file"


def sources(typed: str, given: Table) -> list[str] | Paths:
    """Declared and well-known sources, or folders."""
    if typed.startswith((".", "/", "~")):
        return "dir"
    others = [name for name in ("builtin", *well_known.sources()) if name.startswith(typed)]
    return sorted({*declared_sources(typed, given), *others})


def harnesses(typed: str, given: Table) -> list[str]:
    return _continued(typed, HARNESSES)


def offered(kind: str) -> Completer:
    def names(one: Scope, of_kind: str | None) -> Iterable[str]:
        offline = store.Sources(online=False)
        for source in (BUILTIN, *manifest.load(one).sources.values()):
            with suppress(KendexError):
                listing = offline.latest(source)
                yield from (listing.name(key).name for key in listing.keys if key.kind == kind)

    return _completer(names)


items = _completer(_installed_names)
declared_sources = _completer(_declared_sources)
