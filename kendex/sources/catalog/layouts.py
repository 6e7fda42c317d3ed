"""Every layout, tried on one snapshot."""

from kendex import lazy
from kendex.sources.catalog import copilot, flat, marketplace, pi, pi_singles, policies, rules, skills
from kendex.sources.catalog.survey import Survey
from kendex.sources.fetch.snapshot import Snapshot


def load_meanwhile() -> None:
    lazy.load_meanwhile(marketplace, flat, copilot, pi, skills, policies, rules, pi_singles)


def scan(snapshot: Snapshot) -> Survey:
    survey = Survey(snapshot)
    layouts = (marketplace, flat, copilot, pi, skills)  # What one has offered, the later ones leave alone.
    controls = [path for layout in layouts for path in layout.controls(survey)]
    survey.load([*survey.links, *controls, *policies.controls(snapshot), *rules.controls(survey)])
    for layout in layouts:
        layout.scan(survey)
    for item in policies.scan(snapshot):
        survey.add(item)
    if not survey.items:
        skills.last_resort(survey)
        flat.last_resort(survey)
    rules.scan(survey)
    pi_singles.scan(survey)
    flat.relate(survey)
    return survey
