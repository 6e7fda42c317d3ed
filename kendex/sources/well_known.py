"""Well-known public sources: one file each in `sources/`, whose name is the source's short name."""

import os
from typing import NamedTuple

from kendex.formats import toml
from kendex.model import Source
from kendex.replay import reads
from kendex.sources.fetch.path import bundled
from kendex.state import address


class Known(NamedTuple):
    source: Source
    description: str


def _read(name: str, path: str) -> Known:
    fields = toml.parse(reads.content(path).decode(), path)
    source = address.remote(name, fields["repo"], fields.get("rev", ""), fields.get("subdir", ""))
    return Known(source, fields["description"])


def sources() -> dict[str, Known]:
    folder = bundled("sources")
    names = [file.removesuffix(".toml") for file in sorted(os.listdir(folder)) if file.endswith(".toml")]
    return {name: _read(name, f"{folder}/{name}.toml") for name in names}
