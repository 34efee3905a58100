"""Style, not just skill: clones of scripted teachers, from ten 5-minute recordings of positions alone."""

from functools import cache

from scipy.stats import wasserstein_distance

from synthetic.duels.arena import PILOT, Side, fight
from synthetic.duels.scripts import Circler, Extender, Looper, Script, Skirmisher, TailChaser, Turner, YoYo, Zoomer
from targets.tally import Tally
from wakeline import api
from wakeline.compiled import Floats
from wakeline.learning.rules.agreement import agreement
from wakeline.learning.rules.cycles import Cycles, cycles_of
from wakeline.learning.rules.induce import find_duels
from wakeline.runtime.composing import rules_of
from wakeline.runtime.spec import ControllerSpec
from wakeline.selection.demonstrations import select

TEACHERS = (TailChaser, Extender, Zoomer)
UNTUNED = (Skirmisher, YoYo)  # written after the learner, which was not changed for them
_SEEDS = (501, 502, 503, 504)  # not used in development either
_SPREAD_M = 600.0


def recordings(teacher: type[Script], seed: int, rate_hz: float = 2, count: int = 10, duration_s: float = 300):
    duels = fight(Side(teacher), Side(Turner), count, duration_s, seed, every_s=1 / rate_hz, spread_m=_SPREAD_M)
    return duels.traces(teacher.__name__)


def ranges_m(pilot: type[Script] | ControllerSpec, teacher: type[Script], seed: int, count: int = 200) -> Floats:
    side = Side(pilot, start_mps=teacher.start_mps)
    return fight(side, Side(Turner), count, 300, seed, spread_m=_SPREAD_M).range_m().ravel()


def between_teachers_m(teacher: type[Script], flown_m: dict[type[Script], Floats]) -> float:
    """Return the distance to the most similar of the other teachers."""
    return min(wasserstein_distance(flown_m[teacher], flown_m[other]) for other in TEACHERS if other is not teacher)


@cache
def _decisions(teacher: type[Script], seed: int, count: int) -> Cycles:
    duels, _ = find_duels(select(recordings(teacher, seed, 10, count), entity=PILOT))
    return cycles_of(duels).delayed(teacher.reaction_s)


def decisions_agreeing(clone: ControllerSpec, teacher: type[Script], seed: int, count: int = 10) -> float:
    return agreement(rules_of(clone), _decisions(teacher, seed, count), clone.limits).maneuvers


def main() -> None:
    board, (shown, new, other, left_out) = Tally(), _SEEDS
    flown_m = {teacher: ranges_m(teacher, teacher, new) for teacher in (*TEACHERS, Looper, Circler, *UNTUNED)}
    for teacher, own_m in flown_m.items():
        name, between_m = teacher.__name__, between_teachers_m(teacher, flown_m)
        board.note(f"{name}: m to the nearest other teacher", between_m)
        board.note(
            f"{name}: floor, itself on other starts",
            wasserstein_distance(own_m, ranges_m(teacher, teacher, other)) / between_m,
        )
        for rate_hz in (1, 10):
            clone = api.induce_rules(recordings(teacher, shown, rate_hz), entity=PILOT)
            apart_m = wasserstein_distance(own_m, ranges_m(clone, teacher, new))
            board.at_most(
                f"{name}, {rate_hz} Hz: the clone's share ({apart_m:.0f} m, {len(rules_of(clone).rules)} rules)",
                apart_m / between_m,
                0.10,
            )
            board.at_least(
                f"{name}, {rate_hz} Hz: decisions that agree", decisions_agreeing(clone, teacher, left_out), 0.90
            )
    board.finish()


if __name__ == "__main__":
    main()
