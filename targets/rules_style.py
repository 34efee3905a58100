"""Style, not just skill: clones of scripted teachers, from ten 5-minute recordings of positions alone.

python -m targets.rules_style [TEACHER...]
"""

import sys
from functools import cache
from itertools import product

import numpy as np

from synthetic.duels.arena import PILOT, Side, fight
from synthetic.duels.scripts import (
    Circler,
    Corkscrew,
    Extender,
    Flanker,
    Looper,
    Percher,
    Script,
    Skirmisher,
    TailChaser,
    Turner,
    YoYo,
    Zoomer,
)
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
EARLIER = (Looper, Circler, Skirmisher, YoYo)
UNTUNED = (Corkscrew, Percher, Flanker)  # written after the learner, which was not changed for them
_SEEDS = (501, 502, 503, 504)  # not used in development either
_SPREAD_M = 600.0
# Directions in range, aspect and height: the 13 axes through a cube's faces, edges and corners; and range alone.
TOGETHER = np.array([axis / np.linalg.norm(axis) for axis in product((-1, 0, 1), repeat=3) if axis > (0, 0, 0)])
BY_RANGE = np.array([[1.0, 0.0, 0.0]])


def recordings(teacher: type[Script], seed: int, rate_hz: float = 2, count: int = 10, duration_s: float = 300):
    duels = fight(Side(teacher), Side(Turner), count, duration_s, seed, every_s=1 / rate_hz, spread_m=_SPREAD_M)
    return duels.traces(teacher.__name__)


def style(pilot: type[Script] | ControllerSpec, teacher: type[Script], seed: int, count: int = 200) -> Floats:
    """Return the range, the aspect and the height over the opponent, with a column for each moment of some duels."""
    duels = fight(Side(pilot, start_mps=teacher.start_mps), Side(Turner), count, 300, seed, spread_m=_SPREAD_M)
    offset_m, range_m = duels.offset_m(), duels.range_m()
    course = np.radians(duels.motion[4, :, 1])  # the opponent flies level
    ahead_m = offset_m[0] * np.sin(course) + offset_m[1] * np.cos(course)
    return np.reshape([range_m, np.degrees(np.arccos(np.clip(ahead_m / range_m, -1, 1))), -offset_m[2]], (3, -1))


def share_apart(
    flown: Floats, teacher: type[Script], styles: dict[type[Script], Floats], axes: Floats = TOGETHER
) -> float:
    """Return the distance from the teacher's style, as a share of that teacher's from the nearest of the first three.

    It is the sliced Wasserstein distance along these axes, with each quantity in standard deviations of those three.
    """
    axes = axes / np.hstack([styles[each] for each in TEACHERS]).std(axis=1)
    own = np.sort(axes @ styles[teacher])
    others = [styles[other] for other in TEACHERS if other is not teacher]
    apart, *between = (np.abs(np.sort(axes @ each) - own).mean() for each in (flown, *others))
    return apart / min(between)


@cache
def _decisions(teacher: type[Script], seed: int, count: int) -> Cycles:
    duels, _ = find_duels(select(recordings(teacher, seed, 10, count), entity=PILOT))
    return cycles_of(duels).delayed(teacher.reaction_s)


def decisions_agreeing(clone: ControllerSpec, teacher: type[Script], seed: int, count: int = 10) -> float:
    return agreement(rules_of(clone), _decisions(teacher, seed, count), clone.limits).maneuvers


def main() -> None:
    board, (shown, new, other, left_out) = Tally(), _SEEDS
    asked = [each for each in (*TEACHERS, *EARLIER, *UNTUNED) if each.__name__ in sys.argv[1:] or not sys.argv[1:]]
    styles = {teacher: style(teacher, teacher, new) for teacher in dict.fromkeys((*TEACHERS, *asked))}
    for teacher in asked:
        name, again = teacher.__name__, style(teacher, teacher, other)
        board.note(f"{name}: floor, itself on other starts", share_apart(again, teacher, styles))
        for rate_hz in (1, 10):
            clone = api.induce_rules(recordings(teacher, shown, rate_hz), entity=PILOT)
            flown, what = style(clone, teacher, new), f"{name}, {rate_hz} Hz"
            count = len(rules_of(clone).rules)
            board.at_most(f"{what}: the clone's share ({count} rules)", share_apart(flown, teacher, styles), 0.10)
            board.note(f"{what}: the same by range alone", share_apart(flown, teacher, styles, BY_RANGE))
            board.at_least(f"{what}: decisions that agree", decisions_agreeing(clone, teacher, left_out), 0.90)
    board.finish()


if __name__ == "__main__":
    main()
