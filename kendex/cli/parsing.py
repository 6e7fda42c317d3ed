"""From the words after a verb to a call of its function.

optparse takes options and operands in any order, and values that begin with a dash; argparse does neither. Importing
click for this would add a fifth to the time of a short command.
"""

import optparse
import textwrap
from typing import Any, NoReturn

from kendex.cli.verb import Family, Group, Operand, Option, UsageError, Value, Verb
from kendex.errors import nearest

HELP_FLAGS = ("-h", "--help")

_WIDTH = 100
_OPTIONS_COLUMN = 34
_EPILOG = "With -C DIR, it runs as if it had been started in DIR."


class _Parser(optparse.OptionParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)

    def _match_long_opt(self, option: str) -> str:
        """No abbreviations: `--all` must not pass for `--all-projects`."""
        if not self.has_option(option):
            spellings = [str(known).rpartition("/")[2] for known in self.option_list]
            raise UsageError(f"no such option: {option}.{nearest(option, spellings, 0.7)}")
        return option


def _declare(parser: _Parser, option: Option) -> None:
    spellings = option.spellings.split()
    meaning = option.help or optparse.SUPPRESS_HELP
    if option.takes:
        action = "append" if option.is_repeated else "store"
        parser.add_option(*spellings, dest=option.argument, action=action, metavar=option.takes.metavar, help=meaning)
        return
    is_on = bool(option.opposite)
    parser.add_option(*spellings, dest=option.argument, action="store_true", default=is_on, help=meaning)
    if option.opposite:
        parser.add_option(option.opposite, dest=option.argument, action="store_false", help="The opposite.")


def _parser(verb: Verb) -> _Parser:
    formatter = optparse.IndentedHelpFormatter(max_help_position=_OPTIONS_COLUMN, width=_WIDTH)
    formatter.set_long_opt_delimiter(" ")
    parser = _Parser(optparse.SUPPRESS_USAGE, formatter=formatter, add_help_option=False)
    for option in (*verb.options, Option(" ".join(HELP_FLAGS), "Show this help.")):
        _declare(parser, option)
    return parser


def _converted(text: str, takes: Value, label: str) -> object:
    if takes.choices and text.lower() not in takes.choices:
        raise UsageError(f"{label}: '{text}' is not one of {', '.join(takes.choices)}")
    try:
        return takes.convert(text.lower() if takes.choices else text)
    except ValueError as error:
        raise UsageError(f"{label}: {error}") from None


def _option_value(option: Option, given: Any) -> object:
    label = option.spellings.split()[-1]
    if not option.takes:
        return given
    if option.is_repeated:
        return tuple(_converted(text, option.takes, label) for text in given or ())
    return option.default if given is None else _converted(given, option.takes, label)


def _operand_values(operands: list[Operand], words: list[str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for operand in operands:
        takes = operand.takes
        count = len(words) if operand.is_repeated else 1
        given = tuple(_converted(word, takes, takes.metavar) for word in words[:count])
        words = words[count:]
        if operand.is_required and not given:
            choices = f". Choose from {', '.join(takes.choices)}." if takes.choices else ""
            raise UsageError(f"{takes.metavar} is missing{choices}")
        values[operand.argument] = given if operand.is_repeated else next(iter(given), None)
    if words:
        raise UsageError(f"too many arguments: {' '.join(words)}")
    return values


def arguments_for(verb: Verb, words: list[str]) -> dict[str, object] | None:
    """Those of its function. None if help is asked for."""
    given, operands = _parser(verb).parse_args(words)
    if given.help:
        return None
    values = {option.argument: _option_value(option, getattr(given, option.argument)) for option in verb.options}
    values |= _operand_values(verb.operands, operands)
    for group in verb.parameters:
        if isinstance(group, Group):
            own = {member.argument: values.pop(member.argument) for member in group.members}
            values[group.argument] = group.build(**own)
    return values


def _in_usage(operand: Operand) -> str:
    metavar = f"{operand.takes.metavar}..." if operand.is_repeated else operand.takes.metavar
    return metavar if operand.is_required else f"[{metavar}]"


def usage(name: str, verb: Verb | Family) -> str:
    if isinstance(verb, Family):
        return f"Usage: {name} VERB [OPTIONS]"
    return " ".join([f"Usage: {name} [OPTIONS]", *map(_in_usage, verb.operands)])


def _paragraphs(docstring: str | None) -> list[str]:
    """Examples keep their lines."""
    from inspect import cleandoc

    paragraphs = cleandoc(docstring or "").split("\n\n")
    return [one if one.startswith("Example") else textwrap.fill(one, _WIDTH) for one in paragraphs]


def _list_of_verbs(family: Family) -> str:
    lines = ["Verbs:"]
    for name, verb in family.verbs.items():
        if name not in family.hidden:
            first_sentence = " ".join(_paragraphs(verb.function.__doc__)[0].split()).partition(". ")[0]
            lines.append(f"  {name:<10}{first_sentence.removesuffix('.')}")
    return "\n".join(lines)


def help_text(name: str, verb: Verb | Family) -> str:
    if isinstance(verb, Family):
        body = [*_paragraphs(verb.help), _list_of_verbs(verb)]
    else:
        body = [*_paragraphs(verb.function.__doc__), _parser(verb).format_option_help().rstrip()]
    return "\n\n".join([usage(name, verb), *body, _EPILOG])
