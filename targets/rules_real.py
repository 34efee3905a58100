"""Recorded dogfights, judged on short replays from states left out of learning."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from targets.tally import CORPUS, Tally
from wakeline.evaluation.baselines import carried_on
from wakeline.evaluation.places import lengths, offsets_m, places_of
from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import norm, velocity_mps
from wakeline.learning.rules.induce import find_duels, induce_rules
from wakeline.runtime.actions.rules.features import CYCLE_S, LOOK_AHEAD_S
from wakeline.runtime.actions.rules.timeline import perceive
from wakeline.runtime.general import general_purpose
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.start import start_of
from wakeline.traces.demonstration import Demonstration

BASELINES = ("holding course", "holding the turn rate", "the general-purpose rules")
_TRAINER, _FOURS = "dcs_air_to_air_trainer.zip.acmi", "dcs_4v4_f18_su27.zip.acmi"
# The file, the opponent and the seconds. 203 is a person, and the first four were used in developing the learner.
_FIGHTS = {
    "203": (_TRAINER, "64902", 251, 444),
    "101": (_FOURS, "601", 792, 1080),
    "601": (_FOURS, "101", 792, 1080),
    "801": (_FOURS, "101", 800, 1080),
    "64902": (_TRAINER, "203", 251, 444),
    "301": (_FOURS, "801", 800, 952),
    "401": (_FOURS, "501", 816, 1040),
    "501": (_FOURS, "401", 816, 1040),
    "701": (_FOURS, "401", 808, 1040),
}


def the_fight(corpus: Path = CORPUS, entity: str = "203") -> Demonstration:
    file, opponent, start, end = _FIGHTS[entity]
    shown = select(corpus / "air/acmi" / file, entity=entity, start=start, end=end, roles={"opponent": opponent})
    return max(find_duels(shown)[0], key=lambda duel: duel.duration_s)


def held_errors_m(window: Demonstration) -> tuple[float, ...]:
    """Return the errors of holding course, and of holding the turn, level and climbing."""
    time_s, start = window.clock_s(1.0), start_of(window)
    truth, elapsed_s = places_of([window.sample(time_s)]), time_s - window.start_s
    ways = (0.0, 0.0), (start.turn_rate_dps, 0.0), (start.turn_rate_dps, start.climb_mps)
    return tuple(np.nanmean(lengths(offsets_m(truth, carried_on(start, elapsed_s, *way)))) for way in ways)


def left_out_errors_m(
    fight: Demonstration, blocks: int, lengths_s: tuple[float, ...] = (10, 15, 20)
) -> dict[str, float]:
    """Leave out each block of the fight in turn, and return the mean track errors of replays within it."""
    errors, edges_s = [], np.linspace(fight.start_s, fight.end_s, blocks + 1)
    for from_s, to_s in pairwise(edges_s):
        parts = (fight.between(fight.start_s, from_s), fight.between(to_s, fight.end_s))
        clone = induce_rules([part for part in parts if part.duration_s > 1.0])
        windows = [
            fight.between(at, at + length) for length in lengths_s for at in np.arange(from_s, to_s - length, 2.0)
        ]
        drives = drive([Trial(window, spec) for spec in (clone, general_purpose(clone.limits)) for window in windows])
        flown = np.reshape([energy_score_m(each) for each in drives], (2, -1)).T
        errors.append(np.column_stack([flown, [held_errors_m(window) for window in windows]]))
    clone_m, general_m, straight_m, *turning_m = np.concatenate(errors).mean(axis=0)
    return dict(zip(("the clone", *BASELINES), (clone_m, straight_m, min(turning_m), general_m), strict=True))


def prediction_errors_m(duel: Demonstration) -> tuple[float, float]:
    """Return the mean error in the opponent's predicted place: the agent's, and that of constant velocity."""
    other, time_s = duel.recording.index(duel.roles["opponent"]), duel.clock_s(CYCLE_S)
    now, later = (duel.recording.sample(other, time_s + lag_s) for lag_s in (0.0, LOOK_AHEAD_S))
    moved_m = np.array([*offset_m(now.lat, now.lon, later.lat, later.lon), later.alt_m - now.alt_m])
    steady_m = LOOK_AHEAD_S * np.array(velocity_mps(now.speed_mps, now.course_deg, now.climb_mps))
    expected_m = perceive(time_s, duel.sample(time_s), now)[1].T
    return np.nanmean(norm(expected_m - moved_m)), np.nanmean(norm(steady_m - moved_m))


def main() -> None:
    board, fight = Tally(), the_fight()
    for blocks in (3, 4, 6):
        errors_m = left_out_errors_m(fight, blocks)
        for name in BASELINES:
            board.at_most(
                f"{blocks} blocks: the clone's error in m, against {name}", errors_m["the clone"], round(errors_m[name])
            )
    for name, error_m in zip(("the agent", "constant velocity"), prediction_errors_m(fight), strict=True):
        board.note(f"error in m of the opponent's place {LOOK_AHEAD_S:g} s on, by {name}", error_m)
    for entity in list(_FIGHTS)[1:]:
        for name, error_m in left_out_errors_m(the_fight(entity=entity), blocks=3).items():
            board.note(f"{entity}, 3 blocks: error in m of {name}", error_m)
    board.finish()


if __name__ == "__main__":
    main()
