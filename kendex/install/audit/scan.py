"""Reading an item's text against the rules."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from stringzilla import find  # `bytes.find`, ten times as fast

from kendex.formats.values import as_list
from kendex.install.audit import discussion
from kendex.install.audit.rules import RULES, Risk, Rule
from kendex.install.audit.texts import PROSE, is_text
from kendex.model import LINK, Blob, Files, Handler, Item

DEFINITION = "its definition"  # in place of a file, for what a server, a hook or a policy is said to run
REACH = 400  # how far a pattern sees, to each side of its word
MAX_HITS = 20  # of one rule in one file

# Neither a harness nor a model is led to these, so what would stop an item is a note there.
_ASIDE = r"(?i)(?:^|/)(?:(?:tests?|__tests__|fixtures|evals?)/|(?:readme|changelog)[^/]*$)|\.(?:test|spec)\.\w+$"


class Hit(NamedTuple):
    path: str
    line: int
    risk: Risk
    stops: bool

    @property
    def sentence(self) -> str:
        return f"{self.path}:{self.line}: may {self.risk.does}"


def _windows(text: bytes, word: bytes) -> Iterator[tuple[int, int]]:
    """The line around each place where `word` is. Those in a long line overlap, but each moves on by half the reach."""
    place = find(text, word)
    while place >= 0:
        floor = max(place - REACH, 0)
        start = text.rfind(b"\n", floor, place) + 1 or floor
        end = text.find(b"\n", place, place + REACH)
        if end < 0:
            end = place + REACH
        yield start, end
        place = find(text, word, min(end, place + REACH // 2))


def _is_discussed(rule: Rule, path: str, text: bytes, start: int, found: re.Match[bytes]) -> bool:
    lead = found.string[: found.start()]
    if path == DEFINITION:
        return False
    if not path.lower().endswith(PROSE):
        return discussion.in_code(lead)
    earlier = text[max(start - discussion.LOOK_BACK, 0) : start]
    return discussion.in_prose(lead, found.string[found.end() :], earlier, rule.is_instruction)


def _places(rule: Rule, path: str, text: bytes, word: bytes) -> Iterator[int]:
    for start, end in _windows(text, word):
        window = b" ".join(text[start:end].split())
        found = re.search(rule.hint, window) and re.search(rule.pattern, window)
        if not found or (rule.unless and re.search(rule.unless, window)):
            continue
        if not _is_discussed(rule, path, text, start, found):
            yield start


def _plain(data: bytes) -> bytes:
    """In lower case, with continued lines joined."""
    text = data.lower()
    if b"\\" in text:
        text = text.replace(b"\\\r\n", b"\v").replace(b"\\\n", b"\v")  # White space that still counts as a line.
    return text if text.isascii() else text.replace("’".encode(), b"'").removeprefix(b"\xef\xbb\xbf")


def _is_aside(path: str, files: Files) -> bool:
    """A skill may well lead to its own `docs`. A plugin's are for people."""
    is_manual = path.startswith("docs/") and path.endswith(PROSE) and "SKILL.md" not in files
    return is_manual or bool(re.search(_ASIDE, path))


def _lines(rule: Rule, path: str, text: bytes, words: Iterable[bytes]) -> Iterator[int]:
    places = {place for word in words for place in islice(_places(rule, path, text, word), MAX_HITS)}
    for place in sorted(places)[:MAX_HITS]:
        yield text.count(b"\n", 0, place) + text.count(b"\v", 0, place) + 1


def in_files(files: Files, rules: Sequence[Rule] = RULES) -> list[Hit]:
    """What the rules find in one item's files."""
    texts = {path: _plain(blob.data) for path, blob in files.items() if blob.mode != LINK and is_text(blob.data)}
    whole = b"\n".join(texts.values())  # Most items hold none of the words, which one search each will tell.
    all_words = {word for rule in rules for word in rule.words}
    present = {word for word in all_words if find(whole, word) >= 0}
    hits: set[Hit] = set()
    if not present:
        return []
    for rule in rules:
        words = present.intersection(rule.words)
        if not words:
            continue
        for path, text in texts.items():
            if path == DEFINITION or not rule.only_definitions:
                for line in _lines(rule, path, text, words):
                    hits.add(Hit(path, line, rule.risk, rule.risk.stops and not _is_aside(path, files)))
    return sorted(hits)


def commands_in(value: object) -> Iterator[str]:
    """Each text in a server's, hook's or policy's settings; a program and its arguments as one."""
    if isinstance(value, Mapping):
        if "command" in value:
            yield " ".join(map(str, [*as_list(value["command"]), *as_list(value.get("args") or [])]))
        value = [inner for name, inner in value.items() if name not in ("command", "args", "description", "filter")]
    if isinstance(value, list):
        for inner in value:
            yield from commands_in(inner)
    elif isinstance(value, str):
        yield value


def definition(handlers: Iterable[Handler], *settings: object) -> Files:
    """The commands in these handlers and settings, as one file that can be scanned with the item's own."""
    stated = [handler.plugin.stated if handler.plugin else handler.command for handler in handlers]
    text = "\n".join(commands_in([*stated, *settings]))
    return {DEFINITION: Blob(text.encode(errors="replace"))} if text.strip() else {}


def definition_of(item: Item) -> Files:
    policy = item.details.policy
    if not (item.handlers or item.details.server or policy):
        return {}
    return definition(item.handlers, item.details.server, policy.fields if policy else None)
