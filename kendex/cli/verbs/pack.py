"""`kendex pack`."""

import shlex
from pathlib import Path

from kendex.actions.pack import pack
from kendex.cli import completers, options, terminal
from kendex.cli.verb import Operand, Option, Value, verb


def _folder(text: str) -> Path:
    """It need not exist yet."""
    if Path(text).is_file():
        raise ValueError(f"'{text}' is not a folder")
    return Path(text)


@verb(
    Operand("name", options.NAME),
    Option(
        "-o --out",
        "The folder to write it to, instead of this one.",
        Value("FOLDER", convert=_folder, complete=completers.folders),
        default=Path(),
    ),
)
def command(name: str, out: Path) -> None:
    """Write a built-in Pi extension as an npm tarball that needs only Pi and python3, and print its path.

    Examples:
      kendex pack pi-hooks
      pi install "npm:pi-hooks@file:$(kendex pack pi-hooks --out dist)"
    """
    path, package_name = pack(name, out)
    terminal.result(str(path))
    terminal.message("install it with: " + shlex.join(["pi", "install", f"npm:{package_name}@file:{path}"]))
