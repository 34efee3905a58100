"""What went wrong in a controller's runs, and how often it was outside what it knows."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Estimate, mean, share
from wakeline.evaluation.closed_loop import CONTROLLER, PERSON, Outcome, Stretch
from wakeline.evaluation.coverage import Coverage
from wakeline.evaluation.fidelity import pooled
from wakeline.evaluation.shared_accidents import SHARED
from wakeline.geometry.kinds import SEA
from wakeline.runtime.limits import Limits
from wakeline.simulation.replay import Drive, Happening

ACCIDENTS = ("contact", "grounding", "ground_strike")
_LIMIT_TOLERANCE = 1.1


@dataclass(frozen=True)
class Safety:
    runs: int
    runs_with: dict[str, int | None]  # by kind of accident; None for groundings at sea with no coast given
    accident_share: Estimate
    over_limits_share: Estimate | None
    uncovered_share: Estimate | None
    person_uncovered_share: Estimate | None  # the floor: the person, held out, against the same demonstrations
    runs_with_shared: int = 0  # an accident that the person's track has too, which is not counted


def accidents(stretch: Stretch, run: Drive, names: tuple[str, ...] = ACCIDENTS) -> list[Happening]:
    return [each for each in run.events if each.event in names and each.time_s >= stretch.demonstration.start_s]


def safety(outcome: Outcome, coverage: Coverage | None, has_coast: bool = False) -> Safety:
    stretches, limits = outcome.stretches, outcome.case.spec.limits
    kinds = [{each.event for each in accidents(stretch, run)} for stretch in stretches for run in stretch.drives]

    def uncovered(who: str) -> Estimate | None:
        if coverage is None:
            return None
        return mean(pooled(stretches, lambda stretch: _above_one(coverage.nearest(stretch.traits[who])[0])))

    counts: dict[str, int | None] = {accident: sum(accident in each for each in kinds) for accident in ACCIDENTS}
    if not has_coast and stretches[0].demonstration.kind == SEA:
        counts["grounding"] = None
    return Safety(
        len(kinds),
        counts,
        share(sum(map(bool, kinds)), len(kinds)),
        mean(pooled(stretches, lambda stretch: _over_limits(stretch, limits))) if limits else None,
        uncovered(CONTROLLER),
        uncovered(PERSON),
        sum(bool(accidents(stretch, run, (SHARED,))) for stretch in stretches for run in stretch.drives),
    )


def _over_limits(stretch: Stretch, limits: Limits) -> Floats:
    own = stretch.traits[CONTROLLER]
    used = np.fmax(own["speed_mps"] / limits.max_speed_mps, own["turn_rate_dps"] / limits.turn_rate_dps)
    return _above_one(used / _LIMIT_TOLERANCE)


def _above_one(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, values > 1)
