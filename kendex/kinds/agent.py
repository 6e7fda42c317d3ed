"""An agent is one file in each harness, in that harness's format."""

import re
from collections.abc import Mapping
from typing import Any

from kendex.errors import KendexError
from kendex.formats import frontmatter
from kendex.formats.frontmatter import Document
from kendex.harnesses.agents import Agent
from kendex.harnesses.content import ROLES, Unsupported, Written
from kendex.harnesses.places import SKILL, Places
from kendex.harnesses.record import Harness
from kendex.harnesses.registry import HARNESSES, harness_names
from kendex.kinds import plugin_files, references, relocation, tools, translation
from kendex.kinds.kind import Kind, Options, Rendering, Target
from kendex.model import Files, Item, Key, Output, Table

MAIN = "agent.md"

_TEXTS = ("color", "model", "effort", "isolation", "memory", "mode", "sandbox-mode", "model-reasoning-effort")
_OVERRIDES = {
    **dict.fromkeys(_TEXTS, (str, "text")),
    **dict.fromkeys(("pane", "background"), (bool, "true or false")),
    **dict.fromkeys(("allow-tools", "deny-tools", "allowed-subagents", "nickname-candidates"), (list, "a list")),
}
# Fields that are carried in other ways, or that only describe the agent in its catalog.
_NOT_SETTINGS = {"name", "description", "skills", "role", "tags", "tools", "allowed-tools", "allow-tools", "readonly"}
_NOT_SETTINGS.update(tools.DENY_FIELDS)
_SYNONYMS = {"thinking": "effort", "is_background": "background"}  # Pi's and Cursor's
_PI_TOOLS = {"read", "bash", "edit", "write", "grep", "find", "ls"}
_NO_EFFORT = ("none", "off", "false", "no")
_SCAFFOLD = """\
---
name: "NAME"
description: Say which tasks should be handed to this agent.
tools: Read, Grep, Glob
---

Write the agent's instructions here. It may use only the tools that are listed above.
"""


def _role_defaults(name: str, role: object) -> dict[str, Table]:
    if not isinstance(role, str) or role not in ROLES:
        return {}
    return {
        harness.name: harness.agents.role_defaults(name, role)
        for harness in HARNESSES.values()
        if harness.agents and harness.agents.role_defaults
    }


def _checked_override(name: str, value: Any, where: str) -> Any:
    wanted, words = _OVERRIDES.get(name, (object, ""))
    if wanted is list and isinstance(value, str | list):
        return frontmatter.words(value)
    if not isinstance(value, wanted):
        raise KendexError(f"{where}: `{name}` must be {words}")
    return value


def _overrides(layers: Mapping[str, Mapping[str, Table]], key: Key) -> dict[str, dict[str, Any]]:
    """Per harness, what the later layers make of the earlier ones. Denied tools add up."""
    merged: dict[str, dict[str, Any]] = {name: {} for name in HARNESSES}
    for layer, tables in layers.items():
        for word, table in tables.items():
            where = f"{layer}: [agent-frontmatter.{word}] for {key}"
            (harness,) = harness_names([word], where)
            for name, stated in table.items():
                value = _checked_override(name, stated, where)
                if name == "deny-tools":
                    value = merged[harness].get(name, []) + value
                merged[harness][name] = value
    return merged


def _settings(fields: Table, overrides: Table) -> dict[str, Any]:
    settings = {}
    stated = {_SYNONYMS.get(name, name): value for name, value in fields.items()}
    for name, value in {**stated, **overrides}.items():
        if name in _NOT_SETTINGS or value in (None, "", []):
            continue
        if name in _TEXTS:  # Copilot's `model` may list several, the preferred one first.
            value = str(value[0] if isinstance(value, list) else value)
        if name not in ("effort", "model-reasoning-effort") or value.lower() not in _NO_EFFORT:
            settings[name] = value
    return settings


def _as_in_its_plugin(document: Document) -> tuple[Document, list[str]]:
    """Claude Code ignores these in a plugin's agent, and would obey them in a file of the user's."""
    fields = document.fields
    ignored = [name for name in ("hooks", "mcpServers", "permissionMode") if fields.get(name) not in (None, "plan")]
    kept = {name: value for name, value in fields.items() if name not in ignored}
    return Document(kept, document.body, document.valid and not ignored), ignored


def _instructed(body: str, options: Options) -> str:
    if options.launch_instructions:
        body = f"\n## Launch Instructions\n\n{options.launch_instructions}\n\n{body}"
    if options.additional_instructions:
        body = f"{body}\n\n## Additional Instructions\n\n{options.additional_instructions}\n"
    return body


def _skills(item: Item, document: Document, options: Options) -> list[Key]:
    names = options.skills
    if names is None:
        names = [*frontmatter.words(document.fields.get("skills")), *item.details.skills]
    return [Key("skill", name.rpartition(":")[2]) for name in names]


def _has_late_front_matter(document: Document) -> bool:
    if document.fields:
        return False
    return bool(re.search(r"^---\s*$", document.body, re.M) and re.search(r"^\w*[Tt]ools:", document.body, re.M))


def _dialect(item: Item, fields: Table, target: Target) -> str:
    """The harness whose format it is in. Pi's agents show only by their fields."""
    plugin = plugin_files.plugin_of(item, target)
    if item.details.dialect:
        return item.details.dialect
    if plugin and plugin.dialect in ("cursor", "gemini"):
        return plugin.dialect
    listed = [] if isinstance(fields.get("tools"), dict) else frontmatter.words(fields.get("tools"))
    has_pis_tools = not _PI_TOOLS.isdisjoint(listed) and all(tool.islower() for tool in listed)
    return "pi" if has_pis_tools or (isinstance(fields.get("thinking"), str) and not listed) else "claude"


def _overrides_of(item: Item, fields: Table, target: Target) -> dict[str, dict[str, Any]]:
    """By harness. A later layer wins."""
    layers = {
        "its role": _role_defaults(target.key.name, fields.get("role")),
        "the catalog's kendex.toml": item.details.overrides,
        "the manifest": target.options.overrides,
    }
    return _overrides(layers, target.key)


def render(item: Item, files: Files, target: Target) -> Rendering:
    key = target.key
    places = target.places
    document = frontmatter.read(files[MAIN].data, item.files[MAIN])
    ignored: list[str] = []
    if item.details.plugin:
        document, ignored = _as_in_its_plugin(document)
    document, referred = references.from_file(document, target)
    document, plugin_needs, plugin_notes = relocation.relocated(item, document, target)
    fields = document.fields
    dialect = _dialect(item, fields, target)
    skills = _skills(item, document, target.options)
    overridden = _overrides_of(item, fields, target)
    description = translation.description(document, key.slug)
    allowed = tools.allowed(fields, dialect)
    denied = tools.denied(fields)

    def write(harness: Harness) -> tuple[Output, Written]:
        if not harness.agents:
            raise Unsupported(f"{harness.title} has no agents")
        overrides = overridden[harness.name]
        folder = places.spelled(harness.skills_folder(places))
        agent = Agent(
            name=key.slug,
            description=description,
            body=_instructed(relocation.with_project_folder(document.body, harness.name), target.options),
            dialect=dialect,
            source=fields,
            overrides=overrides,
            settings=_settings(fields, overrides),
            allowed=tools.allowed(overrides, harness.name) if "allow-tools" in overrides else allowed,
            denied=tools.rules([*denied, *overrides.get("deny-tools", ())]),
            skills={need.slug: f"{folder}/{need.slug}{SKILL}" for need in skills},
            tool_names=harness.dialect.listed_tools,
        )
        written = harness.agents.write(agent)
        path = f"{harness.root(places)}/{harness.agents.pattern.format(key.slug)}"
        output = translation.output(path, written, document, files[MAIN].data)
        return output, written._replace(dropped=[*ignored, *written.dropped])

    rendering = translation.translate(target.harnesses, write)
    notes = (*plugin_notes, *rendering.notes)
    if _has_late_front_matter(document):
        notes = ("its front matter is not at the top of the file, so its tool limits do not apply", *notes)
    runs_code = any(fields.get(name) for name in ("hooks", "mcpServers", "mcp-servers", "mcp_servers"))
    return rendering._replace(needs=(*skills, *referred, *plugin_needs), notes=notes, runs_code=runs_code)


def owns(key: Key, output: Output, places: Places) -> bool:
    harness, path = translation.holder(output, places)
    if harness is None or harness.agents is None:
        return False
    return output.form == "file" and path == harness.agents.pattern.format(key.slug)


KIND = Kind(
    "agent",
    render,
    owns,
    option_tables=("agent-launch-instructions", "agent-additional-instructions", "agent-skills", "agent-frontmatter"),
    scaffold={"agents/NAME.md": _SCAFFOLD},
    main_file=MAIN,
    can_copy=True,
    local_path="agents/{name}.md",
    can_fork=True,
    can_adopt=True,
    needs_description=True,
    refers_to_source=True,
    tools_are_limit=True,
)
