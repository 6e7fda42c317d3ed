"""A `[bundles.NAME]` table of a catalog's `kendex.toml`."""

from kendex.errors import KendexError, nearest
from kendex.formats import frontmatter
from kendex.kinds.registry import OFFERED_KINDS, TABLES
from kendex.model import Item, Key, Table
from kendex.state import baseline
from kendex.state.scope import MANIFEST


def _own_members(key: Key, table: Table) -> list[Key]:
    members = [Key.parse(member) for member in frontmatter.words(table.get("members"))]
    for member in members:
        if member.kind not in OFFERED_KINDS or not member.name:
            raise KendexError(f"{MANIFEST}: {member.id.rstrip('/')!r} in [bundles.{key.name}] is not KIND/NAME")
    members += [Key(kind, name) for kind in OFFERED_KINDS for name in frontmatter.words(table.get(TABLES[kind]))]
    return members


def _refuse_misspelt_requirements(key: Key, table: Table) -> None:
    """Other keys are passed over, but requirements must not be lost to a slip."""
    for name, value in table.items():
        hint = nearest(name, ["require"], 0.7)
        if hint and name != "require" and isinstance(value, dict):
            raise KendexError(f"{MANIFEST}: unknown table {name!r} in [bundles.{key.name}].{hint}")


def read(key: Key, table: Table) -> Item:
    _refuse_misspelt_requirements(key, table)
    own = _own_members(key, table)
    stated = {name: table[name] for name in baseline.KEYS if name in table}
    parsed = baseline.parse(stated, key, MANIFEST)
    for member in own:
        if member in parsed.elsewhere:
            raise KendexError(f"{MANIFEST}: [bundles.{key.name}] takes {member} from two sources")
    members = tuple(dict.fromkeys((*own, *parsed.elsewhere)))
    for policy in parsed.enabled:
        if policy not in members:
            raise KendexError(f"{MANIFEST}: [bundles.{key.name}] enables {policy}, which is not one of its members")
    return Item(key, description=str(table.get("description", "")), needs=members).with_details(baseline=stated)
