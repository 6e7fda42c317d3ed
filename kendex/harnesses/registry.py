"""Every harness, by name."""

import os
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from kendex.errors import KendexError, nearest
from kendex.harnesses.record import Harness


def _records() -> dict[str, Harness]:
    files = sorted(os.listdir(os.path.join(os.path.dirname(__file__), "records")))
    names = [file.removesuffix(".py") for file in files if file.endswith(".py") and file != "__init__.py"]
    return {name: import_module(f"kendex.harnesses.records.{name}").HARNESS for name in names}


HARNESSES = _records()
_SPELLINGS = {word: harness.name for harness in HARNESSES.values() for word in (harness.name, *harness.aliases)}


def harness_names(words: Iterable[str], where: str) -> tuple[str, ...]:
    """Without aliases or repeats, sorted."""
    given = tuple(words)
    try:
        return _canonical(given)
    except KeyError:
        word = next(word for word in given if word.strip().lower() not in _SPELLINGS)
        hint = nearest(word, _SPELLINGS) or f" Choose from {', '.join(HARNESSES)}."
        raise KendexError(f"{where}: unknown harness {word!r}.{hint}") from None


@cache
def _canonical(words: tuple[str, ...]) -> tuple[str, ...]:
    """Most items of a scope have the same."""
    return tuple(sorted({_SPELLINGS[word.strip().lower()] for word in words}))


def none_detected() -> KendexError:
    return KendexError(f"no harness was detected. Name one with --harness: {', '.join(HARNESSES)}.")
