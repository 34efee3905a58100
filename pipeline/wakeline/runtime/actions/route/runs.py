"""What each run remembers, and how its difference from the lane is carried and fades.

Offset, height and pace are each the sum of two parts. One is carried from where the run joined, and fades. The other is
drawn from the lane's own spread, and grows as the first fades. Offset and height are counted in the lane's standard
deviations, so they narrow where the lane does. What is too far off to count so is a gap, in metres, which closes.
"""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.draws import next_draw
from wakeline.runtime.records import Record, Table, layout

SEEKING, UNDER_WAY, WAITING, OVER = range(4)
MOST_DEVIATIONS = 2.0  # that a run lies from the middle of its lane

_TRAIT = layout("carried phase last next fade_s")
_GAP = layout("size_m rate_mps")
_NUMBERS = layout(
    # Its frame: the entity's offset from the origin, where y points, and how the frame moves at the entity.
    "east_m north_m bow_deg swing_per_s frame_east_mps frame_north_mps frame_alt_m frame_climb_mps datum_m "
    # Its reference, if it has one, as last heard.
    "lat lon speed_mps course_deg heard_s "
    # How far along its lane it is, what decides its forks and how much of that is unspent, how slow it is to
    # come on to a lane as a multiple of the usual, when it next acts, and until when it roams off the lanes.
    "at_s choice choice_width delay next_s roams_until_s epoch_s "
    # What it wishes, in the frame.
    "x_mps y_mps height_m climb_mps surface_m",
    "step owner reference routine mode lane knot way place came_from",
    "on_ground",
)
RUN = np.dtype(
    [
        *((name, _TRAIT) for name in ("offset", "rise", "pace", "veer")),
        *((name, _GAP) for name in ("gap_x", "gap_y", "gap_height")),
        *((name, _NUMBERS[name]) for name in _NUMBERS.names or ()),
    ],
    align=True,
)


class Motion(NamedTuple):
    """An entity, or the middle of a lane, in the routine's frame."""

    x_m: float
    y_m: float
    height_m: float
    x_mps: float
    y_mps: float
    climb_mps: float


def fresh_runs(count: int) -> Table:
    runs = np.zeros(count, RUN)
    runs["datum_m"] = runs["surface_m"] = runs["height_m"] = np.nan
    runs["reference"] = runs["came_from"] = runs["place"] = -1
    return runs


@inner_kernel
def deviation(helm: Record) -> float:
    """Return a draw from the normal distribution, by Tukey's lambda approximation of its quantiles."""
    share = next_draw(helm)
    return clip(4.91 * (share**0.14 - (1.0 - share) ** 0.14), -MOST_DEVIATIONS, MOST_DEVIATIONS)


@inlined_kernel
def wander(trait: Record, helm: Record, step_s: float) -> None:
    """Let the carried part fade, and move the drawn part smoothly on to a new draw in every two fading times."""
    trait.carried -= trait.carried * min(step_s / trait.fade_s, 1.0)
    trait.phase += step_s / (2.0 * trait.fade_s)
    if trait.phase >= 1.0:
        trait.phase, trait.last, trait.next = 0.0, trait.next, deviation(helm)


@inlined_kernel
def drawn(trait: Record, ahead_s: float) -> float:
    """Return the drawn part. Between two draws the weights' squares add up to 1, which keeps its spread the same."""
    phase = min(trait.phase + ahead_s / (2.0 * trait.fade_s), 1.0)
    if trait.last == 0.0:
        return float(phase * (2.0 - phase) * trait.next)
    share = phase * phase * (3.0 - 2.0 * phase)
    mixed = ((1.0 - share) * trait.last + share * trait.next) / length(1.0 - share, share)
    return clip(mixed, -MOST_DEVIATIONS, MOST_DEVIATIONS)


@inlined_kernel
def deviations(trait: Record, variety: float, ahead_s: float) -> float:
    """Return both parts together, a moment from now."""
    both = trait.carried / (1.0 + ahead_s / trait.fade_s) + variety * drawn(trait, ahead_s)
    return clip(both, -MOST_DEVIATIONS, MOST_DEVIATIONS)


@inlined_kernel
def close(gap: Record, closing_s: float, settling_s: float, step_s: float) -> None:
    """Bring a gap's rate, within the settling time, to that at which it closes in the closing time."""
    gap.rate_mps -= min(step_s / settling_s, 1.0) * (gap.rate_mps + gap.size_m / max(closing_s, 2.0 * settling_s))
    gap.size_m += gap.rate_mps * step_s


@inner_kernel
def split(choice: float, share: float) -> tuple[bool, float]:
    """Tell whether a uniform number takes a way of this share, and return a uniform number for the next fork.

    As in arithmetic decoding, one number decides a whole itinerary.
    """
    if choice < share or share >= 1.0:
        return True, choice / share
    return False, (choice - share) / (1.0 - share)


@inner_kernel
def takes(run: Record, helm: Record, share: float) -> bool:
    """Decide whether the run takes a way that this share of runs take."""
    if run.choice_width < 2.0**-24:  # half of the number's bits are spent
        run.choice, run.choice_width = next_draw(helm), 1.0
    taken, run.choice = split(run.choice, share)
    run.choice_width *= share if taken else 1.0 - share
    return taken
