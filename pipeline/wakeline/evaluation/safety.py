"""What went wrong in a controller's runs, and how often it was outside what the person showed."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Interval, mean, share
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.coverage import Coverage
from wakeline.evaluation.fidelity import pooled
from wakeline.evaluation.shared_accidents import SHARED
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.simulation.ground import NO_GROUND_M, ground_height_m
from wakeline.simulation.replay import Drive, Happening

ACCIDENTS = CONTACT, GROUNDING, GROUND_STRIKE = ("contact", "grounding", "ground_strike")
_LIMIT_TOLERANCE = 1.1
# Even a person who only went straight is taken to turn gently: at a standard rate in the air, or 60° a minute.
_GENTLE_AIR_DPS, _GENTLE_SURFACE_DPS = 3.0, 1.0


@dataclass(frozen=True)
class Safety:
    runs: int
    runs_with: dict[str, int | None]  # by each kind of accident that this vehicle can have; None if not checked
    accident_share: Interval
    over_limits_share: Interval | None
    uncovered_share: Interval | None
    person_uncovered_share: Interval | None  # the floor: the person, held out, against the same demonstrations
    runs_with_shared: int = 0  # an accident that the person's track has too, which is not counted


def accidents(run: Drive, names: tuple[str, ...] = ACCIDENTS) -> list[Happening]:
    return [each for each in run.events if each.event in names]


def all_runs(outcome: Outcome) -> list[Drive]:
    return [run for window in (*outcome.long_runs, *outcome.windows) for run in window.drives]


def safety(outcome: Outcome, has_coast: bool) -> Safety:
    runs, compared, part = all_runs(outcome), outcome.compared, outcome.case.judged_on[0]
    kinds = [{each.event for each in accidents(run)} for run in runs]
    coverage = Coverage(outcome.shown, mirrored=outcome.case.duel) if outcome.shown else None

    def uncovered(who: str) -> Interval | None:
        if coverage is None:
            return None
        return mean(pooled(compared, lambda window: _above_one(coverage.distances(window.traits(who)))))

    checked = {CONTACT: True}
    checked |= {GROUNDING: has_coast} if part.kind == SEA else {}
    checked |= {GROUND_STRIKE: ground_height_m(part) != NO_GROUND_M} if part.kind == AIR else {}
    most = greatest(outcome)
    return Safety(
        len(runs),
        {accident: sum(accident in each for each in kinds) if known else None for accident, known in checked.items()},
        share(sum(map(bool, kinds)), len(runs)),
        mean(pooled(compared, lambda window: _over_limits(window, most))),
        uncovered(CONTROLLER),
        uncovered(PERSON),
        sum(bool(accidents(run, (SHARED,))) for run in runs),
    )


def greatest(outcome: Outcome, share: float = 1.0) -> dict[str, float]:
    """Return the top speed and turn rate that the person showed. The controller's own limits would excuse anything.

    With a share below 1, they are those quantiles.
    """
    gentle_dps = _GENTLE_AIR_DPS if outcome.case.judged_on[0].kind == AIR else _GENTLE_SURFACE_DPS
    persons = [window.traits(PERSON) for window in (*outcome.shown, *outcome.compared)]
    found = {}
    for trait, least in (("speed_mps", UNDER_WAY_MPS), ("turn_rate_dps", gentle_dps)):
        values = np.concatenate([[least], *(person[trait][0] for person in persons)])
        found[trait] = max(float(np.nanquantile(values, share, method="higher")), least)
    return found


def _over_limits(window: Window, most: dict[str, float]) -> Floats:
    used = np.fmax(*(window.traits(CONTROLLER)[trait] / limit for trait, limit in most.items()))
    return _above_one(used / _LIMIT_TOLERANCE)


def _above_one(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, values > 1)
