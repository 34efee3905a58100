"""The stage that fills a study's busiest port or airfield with traffic."""

import shutil
from collections.abc import Iterator
from typing import Any

from wakeline.errors import NothingToLearnError
from wakeline.files import write_json
from wakeline.learning.traffic.sites import sites_of
from wakeline.stages.study import Study
from wakeline.study import layout


def populate(study: Study) -> Iterator[str]:
    folder = study.root / layout.TRAFFIC
    shutil.rmtree(folder, ignore_errors=True)
    try:
        found = _tried(study)
    except NothingToLearnError as refusal:
        found = {"refusal": str(refusal)}
    write_json(found, study.root / layout.TRAFFIC_FINDINGS)
    yield found.get("refusal") or f"Traffic like the recordings' is in {layout.TRAFFIC / 'scenario.yaml'}."


def _tried(study: Study) -> dict[str, Any]:
    settings, site = study.params.populate, next(iter(sites_of(study.shelf.pieces.values())), [])
    if (count := len({entity for piece in site for entity in piece.ids})) < settings.least_entities:
        raise NothingToLearnError(
            f"No traffic was learned: the busiest site has {count} entities, and populate.least_entities in "
            f"{layout.PARAMS} asks for {settings.least_entities}."
        )
    from wakeline.learning.traffic.trial import try_traffic
    from wakeline.report.pictures import save_picture
    from wakeline.report.traffic import traffic_picture

    with study.work("populate") as work:
        tried = try_traffic(site, work, study.root / layout.TRAFFIC, settings.seed)
    save_picture(traffic_picture(tried.real, tried.simulated), study.root / layout.TRAFFIC_PICTURE)
    return {
        "classes": tried.population.counts,
        "left_out": tried.population.left_out,
        "figures": tried.figures,
        "runway": tried.population.scenario["traffic"]["runway"],
        "other_hours": tried.other_hours,
    }
