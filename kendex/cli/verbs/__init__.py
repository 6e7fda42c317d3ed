"""One module per verb, each with a `command`."""

from importlib import import_module

from kendex.cli.verb import Family, Verb
from kendex.replay.usage import VERBS

COMPLETION_VARIABLE = "_KENDEX_COMPLETE"  # A completion script sets it.


def load(word: str) -> Verb | Family | None:
    name = "list" if word == "ls" else word
    if name not in VERBS:
        return None
    command: Verb | Family = import_module(f"kendex.cli.verbs.{name}").command
    return command
