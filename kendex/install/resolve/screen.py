"""The gate for content: what the audit stops, and characters that read differently to a model than to a reviewer."""

import re
from collections.abc import Iterator

from kendex import lazy
from kendex.install.audit import rules, scan, texts
from kendex.kinds.registry import kind_of
from kendex.model import Files, Item

# In UTF-8: U+202A-202E and U+2066-2069 (direction overrides, embeddings and isolates), U+E0000-E007F (tags).
# Each pattern begins with a literal, which makes searching quick.
_DIRECTION = lazy.pattern(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])")
_TAG = rb"\xf3\xa0[\x80\x81][\x80-\xbf]"
# A subdivision flag is the one use of tags in emoji: a black flag, a short lower-case code, a cancel tag.
_FLAG = rb"\xf0\x9f\x8f\xb4(?:\xf3\xa0\x81[\xa1-\xba]|\xf3\xa0\x80[\xb0-\xb9]){3,7}\xf3\xa0\x81\xbf"
_TAG_OR_FLAG = lazy.pattern(_FLAG + b"|(" + _TAG + b")")
# The same, as the escapes that a harness decodes when it reads front matter.
_ESCAPED = lazy.pattern(rb"\\(?:u|U0000)(202[A-Ea-e]|206[6-9])|\\U000([Ee]00[0-7][0-9A-Fa-f])")
_MAX_SAID = 5


def _written_out(data: bytes) -> list[re.Match[bytes]]:
    """The first of each sort."""
    found = [_DIRECTION.search(data)] if b"\xe2" in data else []
    if b"\xf3" in data:
        found.append(next((match for match in _TAG_OR_FLAG.finditer(data) if match[1]), None))
    return [match for match in found if match]


def _first(name: str, data: bytes, whole_text: bool) -> tuple[int, int] | None:
    """The offset and the code point of the first hidden character."""
    is_prose = name.lower().endswith(texts.PROSE)
    found = _written_out(data) if is_prose or (whole_text and texts.is_text(data)) else []
    if found:
        return min((match.start(), ord(match[0].decode())) for match in found)
    if is_prose and b"---" in data[:16] and (escape := _ESCAPED.search(data, 0, data.find(b"\n---", 8))):
        return escape.start(), int(escape[1] or escape[2], 16)
    return None


def hidden_in(files: Files, is_all_prose: bool) -> Iterator[tuple[str, int, int]]:
    """The name, line and code point of each file's first hidden character. Beside code, only prose is looked at."""
    for name, (data, _) in files.items():
        found = _first(name, data, is_all_prose)
        if found:
            offset, code_point = found
            yield name, data.count(b"\n", 0, offset) + 1, code_point


def objection(item: Item, files: Files, is_new: bool) -> str:
    """Why the item is refused, or nothing. The audit's rules hold only for content that `is_new` to the lock."""
    for name, line, code_point in hidden_in(files, kind_of(item.key).is_all_prose):
        what = "tag" if code_point > 0xFFFF else "direction"
        return f"{item.files[name]}, line {line}, holds a hidden {what} character (U+{code_point:04X})"
    if not is_new:
        return ""
    hits = scan.in_files({**files, **scan.definition_of(item)}, rules.STOPPING)
    stops = [hit for hit in hits if hit.stops]
    # Accepting the content accepts all of them, so the user is told of more than the first.
    said = [f"{_place(item, hit)} may {hit.risk.does}" for hit in stops[:_MAX_SAID]]
    if len(stops) > _MAX_SAID:
        said.append(f"and {len(stops) - _MAX_SAID} more")
    return "; ".join(said)


def _place(item: Item, hit: "scan.Hit") -> str:
    return f"{item.files[hit.path]}, line {hit.line}," if hit.path in item.files else hit.path
