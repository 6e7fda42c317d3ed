"""Keeps a Pi package that is in both scopes from loading twice.

Pi loads two copies of one package, but for one path it takes the project's entry over the global one.
So the project lists the global copy with everything switched off, which counts only when Pi loads the
project's own copy too.
"""

from kendex.harnesses.places import Places
from kendex.kinds.kind import Kind, Rendering, Target
from kendex.kinds.pi_extension import registration
from kendex.model import Files, Item, Key, Output


def render(item: Item, files: Files, target: Target) -> Rendering:
    source = target.options.global_path
    off = {"source": source, "extensions": [], "skills": [], "prompts": [], "themes": []}
    return Rendering((registration(target.places, source, off),))


def owns(key: Key, output: Output, places: Places) -> bool:
    theirs = output.member.endswith((f'/packages/{key.name}"', f'/packages/{key.slug}"'))
    return theirs and output.slot[:2] == registration(places, "").slot[:2]


KIND = Kind("shadow", render, owns, is_implied=True, is_locked=False, keeps_single="pi-extension")


def of(package: Key) -> Key:
    return Key(KIND.name, package.name)
