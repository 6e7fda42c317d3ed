"""A three-way merge of one file, by git."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from kendex.system import programs


class Merged(NamedTuple):
    data: bytes
    clean: bool  # if not, `data` has conflict markers


def merged(base: bytes, ours: bytes, theirs: bytes) -> Merged:
    if b"\r\n" in ours and b"\r\n" not in base:
        ours = ours.replace(b"\r\n", b"\n")
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("yours", ours), ("base", base), ("upstream", theirs)):
            Path(folder, name).write_bytes(data)
        result = programs.run(["git", "merge-file", "--stdout", "yours", "base", "upstream"], cwd=folder)
    if result.code is None or not 0 <= result.code < 128:
        return Merged(b"<<<<<<< yours\n(binary)\n=======\n(binary)\n>>>>>>> upstream\n", clean=False)
    return Merged(result.out, clean=result.code == 0)
