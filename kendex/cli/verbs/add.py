"""`kendex add`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from kendex.actions import define_server
from kendex.actions.add import Asked, add
from kendex.actions.declaring import Settings
from kendex.cli import completers, options, picker, run_options, summary, terminal
from kendex.cli.options import Where
from kendex.cli.verb import Group, Operand, Option, UsageError, Value, verb
from kendex.harnesses.registry import HARNESSES
from kendex.install.run import Run
from kendex.kinds.registry import OFFERED_KINDS, kind_of
from kendex.model import Key

if TYPE_CHECKING:
    from kendex.sources.catalog.catalog import Catalog

_OTHER_SPELLINGS = {"skill": "-s", "agent": "-a", "bundle": "-b", "pi-extension": "--pi-package"}
_PARAMETERS = {kind.replace("-", "_"): kind for kind in OFFERED_KINDS}


def _items(**names: tuple[str, ...]) -> list[Key]:
    if any(not value.strip(", ") for values in names.values() for value in values):
        raise UsageError("an item's name is empty")
    return [Key(kind, name) for parameter, kind in _PARAMETERS.items() for name in options.split(names[parameter])]


def _definition(
    program: str | None, url: str | None, env: tuple[str, ...], header: tuple[str, ...]
) -> define_server.Definition | None:
    if program is not None and url is not None:
        raise UsageError("give either --run or --url")
    if (env and program is None) or (header and url is None):
        raise UsageError("--env goes with --run, and --header with --url")
    return None if program is None and url is None else define_server.Definition(program or "", url or "", env, header)


def _item_option(kind: str) -> Option:
    spellings = f"{_OTHER_SPELLINGS.get(kind, '')} --{kind}"
    return Option(spellings, f"Take this {kind}.", Value("NAME", complete=completers.offered(kind)), is_repeated=True)


_ITEM_FLAGS = Group("items", _items, [_item_option(kind) for kind in OFFERED_KINDS])
_SERVER_FLAGS = Group(
    "definition",
    _definition,
    (
        Option("--run", "Define the --mcp-server by what starts it.", Value("LINE"), name="program"),
        Option("--url", "Define the --mcp-server by its address.", Value("URL")),
        Option("--env", "A variable for that command.", Value("NAME[=VALUE]"), is_repeated=True),
        Option("--header", "A header for that address.", Value("'NAME: VALUE'"), is_repeated=True),
    ),
)


def _pick(catalog: Catalog, title: str, installed: Collection[Key]) -> list[Key]:
    return picker.pick(catalog, title, installed)


@verb(
    Operand("address", options.SOURCE, is_required=False),
    _ITEM_FLAGS,
    _SERVER_FLAGS,
    Option("--all", "Take every item of the source.", name="everything"),
    Option("--as", "Install the one chosen item under this name.", options.NAME, name="rename"),
    options.harness(f"Only for these: {', '.join(HARNESSES)}."),
    Option("--copy", "Copy skills instead of linking them."),
    Option("--unpack", "Install a plugin as separate items in Claude Code too."),
    Option("--hold", "Pin the items at today's commit."),
    Option("--with", "Also take this optional dependency.", Value("SKILL"), name="optional", is_repeated=True),
    Option("--no-auto-skills", "Leave out the skills that agents ask for."),
    Option("--clobber", "Allow -g --all where global items are already installed."),
    run_options.VERBOSE,
    options.single_scope(),
    run_options.installing(run_options.DRY_RUN, run_options.ALLOW_SCRIPTS),
)
def command(
    address: str | None,
    items: list[Key],
    definition: define_server.Definition | None,
    everything: bool,
    rename: str | None,
    harnesses: tuple[str, ...],
    copy: bool,
    unpack: bool,
    hold: bool,
    optional: tuple[str, ...],
    no_auto_skills: bool,
    clobber: bool,
    verbose: bool,
    where: Where,
    run: Run,
) -> int:
    """Install items from SOURCE: owner/repo[@REV], a git URL, npm:NAME, a folder or a declared source.

    Without SOURCE, items come from the built-in source, else from the one declared source that has them.

    Examples:
      kendex add --pi-extension pi-hooks
      kendex add anthropics/skills --skill pdf,xlsx --harness claude
      kendex add ../our-catalog --all
      kendex add --mcp-server db --run "npx -y db-mcp" --env DB_TOKEN
    """
    scope = where.one()
    settings = Settings(harnesses, copy, hold, options.split(optional), no_auto_skills, unpack)
    if definition:
        if address or everything or rename or len(items) != 1 or not kind_of(items[0]).is_launched:
            raise UsageError("--run and --url need exactly one --mcp-server NAME, and no SOURCE")
        return summary.show(define_server.define(scope, items[0], definition, settings, run), run, "already installed")
    if not (address or items or everything):
        raise UsageError("name a SOURCE or an item, as in `kendex add --pi-extension pi-hooks`")
    if rename and (len(items) != 1 or everything):
        raise UsageError("--as needs exactly one item")
    asked = Asked(address, items, everything, rename, clobber, _pick if terminal.interactive() else None)
    added = add(scope, asked, settings, run)
    idle = "already installed"
    if added.source and not added.items:
        idle = f"source '{added.source.name}' is declared; see `kendex browse {added.source.name}`"
    return summary.show(added.outcome, run, idle, verbose)
