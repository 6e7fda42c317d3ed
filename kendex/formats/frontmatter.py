"""YAML front matter, read as people write it and written as every harness reads it."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from kendex import lazy
from kendex.errors import KendexError

MAX_SIZE = 64 << 10
MAX_DEPTH = 32
MAX_GROWTH = 10  # times its size, through aliases

_AS_WRITTEN = "!as-written"
_FENCED = lazy.pattern(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
_UNCLOSED = lazy.pattern(r"\s*---[ \t]*\r?\n((?=(?:name|description|tools):)(?:[^\r\n]+(?:\r?\n|\Z))+)")
# A line that YAML reads as the plain string that it appears to be.
_PLAIN = lazy.pattern(r"([a-z][\w-]*): +(?!(?i:true|false|null|yes|no|on|off) *$)([A-Za-z][^:#\t\r]*)")
# The same for a string in quotes that holds no escape.
_QUOTED = lazy.pattern(r"""([a-z][\w-]*): +(?:"([^"\\]*)"|'([^']*)') *""")
_FIELD = lazy.pattern(r"^([A-Za-z][\w-]*) *:(?=\s|$)", re.M)
# YAML would end this at the `#`, where its author went on.
_CUT_SHORT = lazy.pattern(r"^description: +(\w.* #\S.*)", re.M)
_WORD = r"(?:\((?:[^()]|\([^()]*\))*\)|[^,])+"  # A comma in brackets ends nothing.
_NAMES = (
    "name description license compatibility metadata allowed-tools disallowed-tools disallowedTools tools model color"
    " argument-hint version dependencies role effort tags skills user-invocable permissionMode maxTurns mcpServers"
    " disable-model-invocation mode hooks memory isolation background context agent allow-tools deny-tools"
    " permission readonly mcp-servers paths globs applyTo alwaysApply"
)
_KNOWN = {name.lower(): name for name in _NAMES.split()}


class AsWritten(str):
    """A bare value that YAML readers disagree on, such as `no`, `1.10` or `12:30`. It is written back as it stands."""


class Document(NamedTuple):
    fields: dict[str, Any]
    body: str
    valid: bool  # whether a strict reader gets the same fields from the text as it stands


def read(data: bytes, where: str) -> Document:
    try:
        text = data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise KendexError(f"{where} is not UTF-8 text. Save the file as UTF-8.") from None
    is_old_mac = text.startswith("---\r") and text[4:5] not in ("", "\r", "\n")
    if is_old_mac:
        text = text.replace("\r", "\n")
    closed = _FENCED.match(text)
    fenced = closed or _UNCLOSED.match(text)
    if not fenced:
        return Document({}, text, valid=False)
    header = fenced[1].replace("\r\n", "\n")
    body = text[fenced.end() :]
    if len(header) > MAX_SIZE:
        raise KendexError(f"{where}: the front matter is larger than the limit of {MAX_SIZE >> 10} KiB")
    strict, is_unusual = _mapping(header, where)
    fields = _by_field(header, where) if strict is None else strict
    named = {_KNOWN.get(str(name).lower(), str(name)): value for name, value in fields.items()}
    whole = _CUT_SHORT.search(header) if "#" in header else None
    if whole and whole[1].startswith(str(named.get("description"))):
        named["description"] = whole[1].rstrip()
    is_tidy = data.startswith(b"---") and bool(closed) and not is_old_mac and not is_unusual
    return Document(named, body, is_tidy and named == strict)


def _nodes(root: Any, room: int, where: str) -> Iterator[Any]:
    """Each YAML node, as often as aliases repeat it."""
    todo = [(root, 0)]
    while todo:
        node, depth = todo.pop()
        room -= 1 + len(node.value)
        if room < 0 or depth > MAX_DEPTH:
            raise KendexError(
                f"{where}: YAML aliases take the front matter past the limit of {MAX_GROWTH} times its size"
                f" or {MAX_DEPTH} levels"
            )
        yield node
        if node.id != "scalar":
            inner = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
            todo += [(child, depth + 1) for child in inner]


def _is_unusual(nodes: list[Any]) -> bool:
    """Whether there is an alias or a repeated key, which PyYAML accepts and other readers may not."""
    keys = [[key.value for key, _ in node.value if key.id == "scalar"] for node in nodes if node.id == "mapping"]
    return len(set(nodes)) < len(nodes) or any(len(set(names)) < len(names) for names in keys)


def _is_read_differently(node: Any, reader: Any) -> bool:
    """PyYAML follows YAML 1.1, and the harnesses 1.2. It would write `no` back as `false`, and `1.10` as `1.1`."""
    kind = node.tag.rpartition(":")[2]
    if kind == "bool":
        return node.value.lower() in ("yes", "no", "on", "off")
    if kind in ("int", "float", "timestamp"):
        return bool(str(reader.yaml_constructors[node.tag](reader, node)) != node.value)
    return kind == "str" and re.fullmatch(r"[-+.]?\d[\d.]*[eE][-+]?\d+|0o[0-7]+", node.value) is not None


def _simple_field(line: str) -> tuple[str, str] | None:
    """A name and a string, if it takes no YAML parser to read them."""
    if not line.isprintable():
        return None
    if plain := _PLAIN.fullmatch(line):
        return plain[1], plain[2].rstrip()
    quoted = _QUOTED.fullmatch(line)
    return (quoted[1], quoted[2] or quoted[3] or "") if quoted else None


def _mapping(header: str, where: str) -> tuple[dict[str, Any] | None, bool]:
    """The fields, if they are a YAML mapping, and whether it is an unusual one."""
    lines = [_simple_field(line) for line in header.split("\n") if line]
    plain = dict(filter(None, lines))
    if len(plain) == len(lines):
        return plain, False
    return _yaml_mapping(header, where)


def _check_depth(header: str, loader: Any, where: str) -> None:
    import yaml

    depth = 0
    for event in yaml.parse(header, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise KendexError(f"{where}: the front matter nests deeper than the limit of {MAX_DEPTH}")


def _yaml_mapping(header: str, where: str) -> tuple[dict[str, Any] | None, bool]:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        _check_depth(header, loader, where)
        root = yaml.compose(header, loader)
        if not root:
            return None, False
        nodes = list(_nodes(root, MAX_GROWTH * len(header), where))
        is_unusual = _is_unusual(nodes)
        reader: Any = yaml.constructor.SafeConstructor()
        reader.yaml_constructors = {**reader.yaml_constructors, _AS_WRITTEN: lambda _, node: AsWritten(node.value)}
        for node in nodes:
            if node.id == "scalar" and not node.style and _is_read_differently(node, reader):
                node.tag = _AS_WRITTEN
        fields = reader.construct_document(root)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # The others are from the likes of `!!int x`.
        return None, False
    if not isinstance(fields, dict):
        return None, is_unusual
    return fields, is_unusual


def _by_field(header: str, where: str) -> dict[str, Any]:
    """Read each field alone; one that is not YAML is its text. Prose may look like further keys."""
    starts: dict[str, re.Match[str]] = {}
    for found in _FIELD.finditer(header):
        name = found[1]
        is_within_description = list(starts)[-1:] == ["description"]
        if name.lower() in _KNOWN or (name[0].islower() and not is_within_description):
            starts.setdefault(name.lower(), found)
    bounds = [*(found.start() for found in starts.values()), len(header)]
    fields = {}
    for found, end in zip(starts.values(), bounds[1:], strict=True):
        name = found[1]
        alone, _ = _mapping(header[found.start() : end], where)
        if alone and list(alone) == [name]:
            fields[name] = alone[name]
        else:
            fields[name] = header[found.end() : end].strip()
    return fields


def write(fields: Mapping[str, Any], body: str) -> bytes:
    lines = [_line(name, value) for name, value in fields.items()]
    return "".join(("---\n", *lines, "---\n", body)).encode()


@cache
def _dumper() -> Any:
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    def bare(dumper: Any, value: AsWritten) -> Any:
        return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, value, (True, False)), str(value))

    Dumper.add_representer(AsWritten, bare)
    return Dumper


def _line(name: str, value: object) -> str:
    if isinstance(value, AsWritten):
        return f"{name}: {value}\n"
    if isinstance(value, str) and value == value.strip() and value.isprintable():
        if _PLAIN.fullmatch(f"{name}: {value}"):
            return f"{name}: {value}\n"
        if _FIELD.fullmatch(f"{name}:"):
            return f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
    import yaml

    as_is = not re.search("[\x85\u2028\u2029]", str(value))  # Readers disagree on whether these end a line.
    return str(yaml.dump({name: value}, Dumper=_dumper(), allow_unicode=as_is, sort_keys=False, width=2**30))


def words(value: object) -> list[str]:
    """A field that may be a list or a comma-separated string."""
    parts = value if isinstance(value, list) else re.findall(_WORD, str(value or ""))
    return [str(part).strip() for part in parts if str(part).strip()]
