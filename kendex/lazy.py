"""Modules that load, and regular expressions that compile, when they are first used.

Most of a short command's time goes to these two, and a command needs only a fraction of them. Python has lazy imports
of its own from 3.15 on. `importlib.util.LazyLoader` will not do before 3.12.3, since two threads can break it.
"""

import re
import sys
from importlib import import_module
from typing import AnyStr, cast


class _Module:
    __name__: str

    def __init__(self, name: str) -> None:
        vars(self)["__name__"] = name

    def __getattr__(self, attribute: str) -> object:
        module = import_module(self.__name__)
        super().__setattr__("__dict__", vars(module))  # From now on, what the module has is found at once.
        return getattr(module, attribute)

    def __setattr__(self, attribute: str, value: object) -> None:
        setattr(import_module(self.__name__), attribute, value)


def defer_modules(package: str) -> None:
    """Make `from PACKAGE import module` lazy. `from PACKAGE.module import name` still loads the module at once."""

    def deferred(name: str) -> _Module:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Module(f"{package}.{name}")

    vars(sys.modules[package])["__getattr__"] = deferred


class _Pattern:
    def __init__(self, text: str | bytes, flags: int) -> None:
        self._text = text
        self._flags = flags

    def __getattr__(self, attribute: str) -> object:
        value = getattr(re.compile(self._text, self._flags), attribute)
        setattr(self, attribute, value)
        return value


def pattern(text: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile`, for the top of a module. Use the result's methods; the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Pattern(text, flags))


_upcoming: list[object] = []


def load_meanwhile(*modules: object) -> None:
    """The command will need these, and is about to wait for a child process. They are loaded during that."""
    _upcoming.extend(modules)


def load_next() -> bool:
    """False if nothing is left to load."""
    try:
        module = _upcoming.pop(0)
    except IndexError:
        return False
    getattr(module, "__file__", None)
    return True
