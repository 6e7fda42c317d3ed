"""`kendex.lock`, and the receipt, which is the lock as this checkout last applied it."""

import json
import re
from typing import Any, get_args

from kendex import lazy
from kendex.errors import KendexError
from kendex.formats.values import without_empty
from kendex.harnesses.registry import harness_names
from kendex.kinds.registry import KINDS, kind_of
from kendex.model import (
    EMPTY,
    Form,
    Handler,
    Key,
    Output,
    PluginHandler,
    Record,
    Records,
    first_outside,
    inside,
    valid_name,
)
from kendex.state import baseline, derived
from kendex.state.scope import Scope

FORMAT = 1

_TEXT_FIELDS = ("source", "address", "rev", "commit", "origin", "hash", "version", "settings", "remote")
_FORMS: frozenset[Form] = frozenset(get_args(Form))
MARKERS = lazy.pattern(r"^<{7}.*\n((?s:.*?))(?:^\|{7}.*\n(?s:.*?))?^={7}\r?\n((?s:.*?))^>{7}.*\n?", re.M)
_spell = json.JSONEncoder(ensure_ascii=False).encode


def _dump_output(output: Output) -> str:
    row: dict[str, object] = {output.form: output.path}
    if output.key:
        row["key"] = output.key
    if output.member:
        row["member"] = output.member
    row["is"] = output.digest
    return _spell(row)


def _dump_record(key: Key, record: Record) -> str:
    fields = record._asdict() | {
        "origin": "" if record.origin == key.name else record.origin,
        "needs": [need.id for need in record.needs],
        "handlers": [without_empty(handler.stored()) for handler in record.handlers],
        "unsupported": dict(record.unsupported),
        "baseline": dict(record.baseline),
        "outputs": None,
    }
    stated = {name: value for name, value in fields.items() if value or value is False}
    about = _spell(stated)[1:-1]  # without its braces
    outputs = ",".join(f"\n        {_dump_output(output)}" for output in record.outputs)
    return f'    {_spell(key.id)}: {{\n      {about},\n      "outputs": [{outputs}\n      ]\n    }}'


def dump(records: Records) -> str:
    records = derived.left_out(records)
    items = ",\n".join(_dump_record(key, records[key]) for key in sorted(records))
    return f'{{\n  "version": {FORMAT},\n  "items": {{\n{items}\n  }}\n}}\n'


def _require_texts(*values: object) -> None:
    for value in values:
        if type(value) is not str:
            raise TypeError("a field is not text")


def _output(key: Key, row: dict[str, Any], scope: Scope) -> Output:
    (form,) = _FORMS.intersection(row)
    output = Output(form, row[form], row["is"], tuple(row.get("key", ())), row.get("member", ""))
    digests = row["is"].values() if form == "tree" else [row["is"]]
    _require_texts(*output.key, output.member, *digests)
    paths = [output.path]
    if form == "tree":
        paths += row["is"]
    elif form == "link":
        paths.append(row["is"])
    outside = first_outside(paths)
    if outside is not None:
        raise KendexError(f"{key} claims {outside!r}, which cannot be its own")
    if not kind_of(key).owns(key, output, scope.places):
        raise KendexError(f"{key} claims {output.path!r}, which cannot be its own")
    return output


def handler_of(row: dict[str, Any]) -> Handler:
    fields = dict(row)
    native = fields.pop("native", None) or {}
    handler = Handler(**fields)._replace(
        harnesses=harness_names(row["harnesses"], "a handler"),
        mentions=tuple(row.get("mentions", ())),
        agents=None if native.get("agents") is None else tuple(native["agents"]),
        plugin=None,
    )
    if "dialect" in native:
        plugin = PluginHandler(native["dialect"], dict(native["handler"]), native.get("number"))
        handler = handler._replace(plugin=plugin)
    _require_texts(handler.matcher, handler.script, handler.entry, handler.command, *handler.mentions)
    if not isinstance(handler.timeout, int | float):
        raise TypeError("a handler's `timeout` is not a number")
    if (handler.script and not inside(handler.script)) or not handler.event.isalnum():
        raise KendexError(f"the handler {handler.script or handler.event!r} leads outside its hook")
    return handler


def _record(key: Key, row: dict[str, Any], scope: Scope) -> Record:
    needs = tuple(map(Key.parse, row.get("needs", ())))
    for named in (key, *needs):
        if named.kind not in KINDS or not valid_name(named.name):
            raise KendexError(f"{named.id!r} is not a valid item")
    texts = {name: row.get(name, "") for name in _TEXT_FIELDS} | {"origin": row.get("origin", key.name)}
    _require_texts(*texts.values())
    if row.get("baseline"):
        baseline.parse(row["baseline"], key)
    return Record(
        **texts,
        harnesses=harness_names(row.get("harnesses", ()), str(key)),
        outputs=tuple(_output(key, output, scope) for output in row["outputs"]),
        needs=needs,
        handlers=tuple(map(handler_of, row.get("handlers", ()))),
        imports=tuple(map(str, row.get("imports", ()))),
        unsupported=dict(row["unsupported"]) if "unsupported" in row else EMPTY,
        replaced=bool(row["replaced"]) if "replaced" in row else None,
        baseline=row.get("baseline") or EMPTY,
    )


def _damaged(path: str, cause: str, scope: Scope) -> KendexError:
    return KendexError(f"{path}{cause}. Rebuild it with `kendex refresh{scope.flag} --rebuild-lock`.")


def _syntax_error(text: str, error: json.JSONDecodeError, scope: Scope) -> str:
    marker = MARKERS.search(text)
    if marker:
        line = text.count("\n", 0, marker.start()) + 1
        return f", line {line}: merge conflict markers. During the merge, `kendex apply{scope.flag}` settles them"
    return f", line {error.lineno}: not valid JSON ({error.msg})"


def parse(text: str, path: str, scope: Scope) -> dict[Key, Record]:
    text = text.removeprefix("\ufeff")
    if not text.strip():
        return {}
    try:
        document = json.loads(text)
        if document["version"] <= FORMAT:
            rows = {Key.parse(name): row for name, row in document["items"].items()}
            return derived.filled_in({key: _record(key, row, scope) for key, row in rows.items()}, scope.places)
    except json.JSONDecodeError as error:
        raise _damaged(path, _syntax_error(text, error, scope), scope) from None
    except KendexError as error:
        raise _damaged(path, f": {error}", scope) from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise _damaged(path, ": not in the format of a kendex lock", scope) from None
    raise KendexError(f"{path} has format {document['version']}; this kendex reads up to {FORMAT}. Upgrade.")


def salvage(text: str, scope: Scope) -> list[dict[Key, Record]]:
    """The records that can still be read from each side of a damaged or conflicted lock."""
    sides = []
    for side in (1, 2):  # the groups of `MARKERS`: ours, then theirs
        resolved = MARKERS.sub(rf"\{side}", text)
        records = {}
        for found in re.finditer(r'^    "(.+)": (?=\{)', resolved, re.M):
            try:
                key = Key.parse(found[1])
                records[key] = _record(key, json.JSONDecoder().raw_decode(resolved, found.end())[0], scope)
            except (AttributeError, KendexError, KeyError, RecursionError, TypeError, ValueError):
                continue
        sides.append(derived.filled_in(records, scope.places))
    return sides
