"""The command line: one module per verb, imported only when that verb runs."""

import io
import os
import signal
import sys
from importlib import import_module

from kendex.cli import completion, elsewhere, parsing
from kendex.cli.verb import Family, UsageError, Verb
from kendex.cli.verbs import COMPLETION_VARIABLE, load
from kendex.errors import KendexError, explain, harmless, nearest
from kendex.replay import saved
from kendex.replay.usage import ANSWERS, HELP, VERBS

# Verbs that people know from other tools, and what to use here.
_HABITS = {
    **dict.fromkeys(("install", "i", "get"), "`kendex add` (something new) or `kendex apply` (what the lock says)"),
    **dict.fromkeys(("update", "upgrade", "up", "update-pi", "pull"), "`kendex refresh`"),
    **dict.fromkeys(("uninstall", "rm", "delete"), "`kendex remove`"),
    **dict.fromkeys(("outdated", "updates"), "`kendex check`"),
    **dict.fromkeys(("sync", "ci"), "`kendex apply`"),
    **dict.fromkeys(("marketplace", "sources"), "`kendex source`"),
    **dict.fromkeys(("info", "view", "inspect"), "`kendex show`"),
    **dict.fromkeys(("revert", "rollback"), "`kendex undo`"),
    "lock": "`kendex apply`",
    "unfork": "`kendex remove`, then `kendex add`",
    "find": "`kendex search`",
    "new": "`kendex init`",
    "unpin": "`kendex pin --follow`",
    "drift-hook": "`kendex add --hook session-drift-check`",
    "help": "`kendex --help`",
    "version": "`kendex --version`",
}
_COMMON = ("-g", "-y", "-q", "--quiet", "--json", "--help")


def _verb_meant(arguments: list[str]) -> str:
    """What to use, if the first argument is a mistaken verb. Empty if it is meant for `add`."""
    word = arguments[0]
    if not word.replace("-", "").isalpha() or word.startswith("-") or os.path.isdir(word):
        return ""
    if word in _HABITS:
        return _HABITS[word]
    if any(argument.startswith("-") and argument not in _COMMON for argument in arguments):
        return ""  # With flags that choose items, a word that merely resembles a verb is a source.
    from difflib import get_close_matches

    close = get_close_matches(word, [*VERBS, *_HABITS], n=1, cutoff=0.7)
    return _HABITS.get(close[0], f"`kendex {close[0]}`") if close else ""


def _refuse(usage: str, name: str, error: object) -> int:
    print(harmless(f"{usage}\nTry '{name} --help' for help.\n\nError: {error}"), file=sys.stderr)
    return 2


def _call(name: str, verb: Verb | Family, words: list[str]) -> int:
    """`name` is the command line so far."""
    try:
        if isinstance(verb, Family):
            return _call_member(name, verb, words)
        arguments = parsing.arguments_for(verb, words)
        if arguments is None:
            print(parsing.help_text(name, verb))
            return 0
        return verb.function(**arguments) or 0
    except UsageError as error:
        return _refuse(parsing.usage(name, verb), name, error)


def _call_member(name: str, family: Family, words: list[str]) -> int:
    if not words:
        print(parsing.help_text(name, family), file=sys.stderr)
        return 2
    first, *rest = words
    if first in parsing.HELP_FLAGS:
        print(parsing.help_text(name, family))
        return 0
    if first not in family.verbs:
        raise UsageError(f"there is no verb '{first}'.{nearest(first, family.verbs)}")
    return _call(f"{name} {first}", family.verbs[first], rest)


def _enter_folder(arguments: list[str]) -> list[str]:
    """Carries out `-C DIR`. Gives the other arguments."""
    if not any(argument.startswith("-C") for argument in arguments):
        return arguments
    folders, others = elsewhere.split_folders(arguments)
    if folders:
        # Answers are saved under the command line, which must mean the same from the new folder.
        sys.argv[1:] = [*others, "-C", elsewhere.enter(folders)]
        saved.replay(sys.argv[1:])
    return others


def _dispatch(arguments: list[str]) -> int:
    if os.environ.get(COMPLETION_VARIABLE):
        return completion.answer(os.environ[COMPLETION_VARIABLE], COMPLETION_VARIABLE)
    if not arguments:
        print(HELP, file=sys.stderr)
        return 2
    first, *rest = arguments
    if first in ANSWERS:
        print(ANSWERS[first])
        return 0
    verb = load(first)
    if verb:
        return _call(f"kendex {first}", verb, rest)
    advice = _verb_meant(arguments)
    if advice:
        raise UsageError(f"there is no verb '{first}'. Use {advice}.")
    return _dispatch(["add", *arguments])


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGTERM, signal.SIGHUP):  # So that children are ended, and a write is taken back.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        try:
            arguments = _enter_folder(arguments)
            return _dispatch(arguments)
        finally:
            sys.stdout.flush()
    except UsageError as error:
        return _refuse(HELP.partition("\n")[0], "kendex", error)
    except KeyboardInterrupt:
        import_module("kendex.runtime.system.processes").stop_all()
        print("kendex: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (KendexError, OSError) as error:
        print(f"kendex: {harmless(explain(error))}", file=sys.stderr)
        return 2 if arguments[:1] == ["check"] else 1
