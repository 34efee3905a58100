"""Recorded dogfights: 20 s replays of stretches left out of learning, and the height that clones use in a free fight.

python -m targets.rules_real [AIRCRAFT...]
"""

import sys
from itertools import pairwise

import numpy as np

from scoreboard.cases import FIGHTS
from synthetic.duels.arena import random_starts
from targets.rules_prior import POOL, pooled_without, the_fight
from targets.tally import CORPUS, Tally
from wakeline.evaluation.baselines import BASELINES, HOLD_TURN, NEAREST_REPLAYS, mean_score_m
from wakeline.evaluation.closed_loop import Case, Effort, run_cases
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.windows import CONTROLLER
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import norm, velocity_mps
from wakeline.learning.rules.induce import induce_rules
from wakeline.learning.rules.prior import POOLED, Figures
from wakeline.runtime.actions.rules.features import CYCLE_S, LOOK_AHEAD_S
from wakeline.runtime.actions.rules.timeline import perceive
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.ground import ground_height_m
from wakeline.simulation.vehicles.aircraft import aircraft_within
from wakeline.simulation.world import Actor, World
from wakeline.traces.demonstration import Demonstration

_BLOCKS = 3
_ABREAST_DEG = 0.012  # of longitude: about a kilometre


def left_out_scores_m(fight: Demonstration, prior: Figures = POOLED) -> dict[str, float]:
    """Leave out each third of the fight in turn, and return the energy scores there, as `evaluate` finds them."""
    cases = []
    for from_s, to_s in pairwise(np.linspace(fight.start_s, fight.end_s, _BLOCKS + 1)):
        parts = (fight.between(fight.start_s, from_s), fight.between(to_s, fight.end_s))
        shown = [part for part in parts if part.duration_s > 1.0]
        cases.append(Case(fight.entity_id, induce_rules(shown, prior=prior), shown, [fight.between(from_s, to_s)]))
    outcomes = run_cases(cases, Settings(), effort=Effort(long_parts=0, contacts=False))
    windows = [window for outcome in outcomes for window in outcome.windows]
    return {who: mean_score_m(windows, who) for who in windows[0].contenders}


def heights_used_m(fight: Demonstration, clone: ControllerSpec, count: int = 20) -> tuple[float, float]:
    """Return the pilot's span of height, and the median of its clones' in 300 s of two against two.

    All four start level, at the pilot's first height above the ground and at its mean speed.
    """
    track = fight.sample(fight.clock_s(1.0))
    speed_mps, height_m = np.nanmean(track.speed_mps), track.alt_m[0] - ground_height_m(fight)
    states = random_starts(2 * count, 0, (speed_mps, speed_mps), height_m, 0.0)
    states.lon += _ABREAST_DEG * (states.arena % 2)
    states.ids = [f"{name}_{pair % 2}" for name, pair in zip(states.ids, states.arena, strict=True)]
    states.arena //= 2
    vehicle = aircraft_within(clone.limits)
    run = World(states, [Actor(row, vehicle, clone) for row in range(len(states))]).run(300.0)
    return np.nanmax(track.alt_m) - np.nanmin(track.alt_m), np.median(np.ptp(run.motion[2], axis=0))


def prediction_errors_m(duel: Demonstration) -> tuple[float, float]:
    """Return the mean error in the opponent's predicted place: the agent's, and that of constant velocity."""
    other, time_s = duel.recording.index(duel.roles["opponent"]), duel.clock_s(CYCLE_S)
    now, later = (duel.recording.sample(other, time_s + lag_s) for lag_s in (0.0, LOOK_AHEAD_S))
    moved_m = np.array([*offset_m(now.lat, now.lon, later.lat, later.lon), later.alt_m - now.alt_m])
    steady_m = LOOK_AHEAD_S * np.array(velocity_mps(now.speed_mps, now.course_deg, now.climb_mps))
    expected_m = perceive(time_s, duel.sample(time_s), now)[1].T
    return np.nanmean(norm(expected_m - moved_m)), np.nanmean(norm(steady_m - moved_m))


def main() -> None:
    board, scores_m = Tally(), []
    for entity in sys.argv[1:] or FIGHTS["tuning"] | FIGHTS["test"]:
        fight, prior = the_fight(CORPUS, entity), pooled_without(entity) if entity in POOL else POOLED
        found_m = left_out_scores_m(fight, prior)
        for who, score_m in found_m.items():
            board.note(f"{entity}: energy score in m of {BASELINES.get(who, 'the clone')}", score_m)
        scores_m.append([found_m[who] for who in (CONTROLLER, HOLD_TURN, NEAREST_REPLAYS)])
        shown_m, flown_m = heights_used_m(fight, induce_rules([fight], prior=prior))
        what = f"{entity}: factor between the heights used by the pilot ({shown_m:.0f} m) and clones ({flown_m:.0f} m)"
        board.at_most(what, max(shown_m / flown_m, flown_m / shown_m), 2)
    clone_m, held_m, nearest_m = np.transpose(scores_m)
    board.at_most("aircraft whose clone loses to either baseline", np.sum(clone_m > np.minimum(held_m, nearest_m)), 1)
    board.at_most("all clones, as a share of holding the turn", clone_m.sum() / held_m.sum(), 0.8)
    board.note("all clones, as a share of nearest replays", clone_m.sum() / nearest_m.sum())
    for name, error_m in zip(("the agent", "constant velocity"), prediction_errors_m(the_fight()), strict=True):
        board.note(f"error in m of the opponent's place {LOOK_AHEAD_S:g} s on, by {name}", error_m)
    board.finish()


if __name__ == "__main__":
    main()
