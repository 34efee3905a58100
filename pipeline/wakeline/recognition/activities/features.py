"""What an activity is told by: speed, turning and climb at each report, and around it.

These come from the legs between reports, not from the smoother, which masks silences of over half an hour. A fishing
vessel may report once an hour and still show plainly what she is doing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.motion.positions import ROUNDING_S, spread
from wakeline.traces.recording import Recording

NEAR_STEPS, WIDE_STEPS = 3, 12  # the two windows reach so many steps either way
APART = 2.5  # speeds that differ by this ratio belong to different work
_BRIDGED_STEPS = 5  # of an entity's own, however long those are
_WANDER_MPS = 0.2  # a receiver's wander can make this speed, so ratios between lower ones mean nothing
_STILL_MPS = 0.05  # made good by a vessel that swings at her mooring
_STRAIGHT_DEG = 180.0  # within a window, a turn counts in proportion below this, and by ratio above it
_LEVEL_MPS = 0.5  # likewise for a climb


class ActivityFeature(NamedTuple):
    tolerance: float  # how far two vehicles at the same work may differ. For a logarithm, 0.45 is a ratio of 1.6
    reason: str  # given the spell's reading and the examples'


FEATURES = {
    "speed": ActivityFeature(0.45, "made {:.2g} m/s, the examples make {:.2g} m/s"),
    "speed_in": ActivityFeature(0.6, "made {:.2g} m/s, the examples make {:.2g} m/s"),
    "speed_out": ActivityFeature(0.6, "made {:.2g} m/s, the examples make {:.2g} m/s"),
    "speed_before": ActivityFeature(0.8, "made {:.2g} m/s beforehand, the examples make {:.2g} m/s"),
    "speed_after": ActivityFeature(0.8, "made {:.2g} m/s afterwards, the examples make {:.2g} m/s"),
    "turn": ActivityFeature(0.8, "turned at {:.2g}°/s, the examples turn at {:.2g}°/s"),
    "lasting_turn": ActivityFeature(0.5, "kept turning at {:.2g}°/s, the examples keep turning at {:.2g}°/s"),
    "stillness": ActivityFeature(0.25, "lay still for {:.0%} of the time, the examples for {:.0%}"),
    "climb": ActivityFeature(0.9, "climbed at {:+z.1f} m/s, the examples climb at {:+z.1f} m/s"),
}
TOLERANCES = np.array([feature.tolerance for feature in FEATURES.values()])


def columns(*names: str) -> Bools:
    """Return which of the features have one of these names."""
    return np.isin(list(FEATURES), names)


class Sampling(NamedTuple):
    """How tracks are read for one activity."""

    kind: int
    step_s: float  # the unit of the windows
    thinned_s: float  # denser reports are thinned to this, so that all tracks are blurred like the examples'
    bridged_s: float  # a silence up to this long does not end a spell
    stated_speed: bool = False  # the examples report their speed, which says more than a long leg does
    hand: int = 0  # 1 or -1 if only turns to the right or to the left count
    circles: bool = False  # then both turns go by the near window, since the wide one would hide a gap between spells


@dataclass(frozen=True, eq=False)
class Fixes:
    """Thinned reports, by entity and time, in unbroken runs. Run r has fixes `offsets[r]:offsets[r + 1]`."""

    entity: Ints
    time_s: Floats
    offsets: Ints
    readings: Floats  # (fix, feature), in the units that people use
    values: Floats  # the same, on the scales that the tolerances apply to
    course_deg: Floats  # of the leg that leaves each fix, unwrapped
    steep: Bools  # that leg climbs or descends at over 45°
    alt_m: Floats

    def between(self, entity: int, start_s: float, end_s: float) -> Ints:
        first, stop = np.searchsorted(self.entity, [entity, entity + 1])
        return np.arange(*first + np.searchsorted(self.time_s[first:stop], [start_s - ROUNDING_S, end_s + ROUNDING_S]))

    def climb_mps(self, first: int, last: int) -> float:
        """Return the mean rate of climb from one fix to another."""
        return float((self.alt_m[last] - self.alt_m[first]) / max(self.time_s[last] - self.time_s[first], ROUNDING_S))

    @cached_property
    def _top_mps(self) -> Floats:
        """The highest speed of each entity, by its number."""
        top_mps = np.zeros(self.entity.max(initial=-1) + 1)
        np.maximum.at(top_mps, self.entity, self.readings[:, columns("speed")].ravel())
        return top_mps

    def speed_and_top_mps(self, spell: Ints | slice) -> tuple[float, float]:
        """Return the median speed in a spell, and the highest that its entity ever makes."""
        return float(np.median(self.readings[spell][:, columns("speed")])), self._top_mps[self.entity[spell][0]]

    def slowed_for(self, spell: Ints) -> bool:
        """Return whether the entity goes much faster both before a spell and after it, as far as it is recorded."""
        speed = self.values[:, columns("speed")]
        sides = [speed[side].max() for side in self.beside(spell, WIDE_STEPS) if len(side)]
        return bool(sides and min(sides) - np.median(speed[spell]) > np.log(APART))

    def beside(self, spell: Ints, count: int) -> list[Ints]:
        """Return up to so many fixes before a spell and after it, each side outwards."""
        outwards = np.arange(1, count + 1)
        first, stop = np.searchsorted(self.entity, self.entity[spell[0]] + np.arange(2))
        return [side[(first <= side) & (side < stop)] for side in (spell[0] - outwards, spell[-1] + outwards)]


def fixes_of(recording: Recording, entities: Ints, sampling: Sampling) -> Fixes:
    """Return the fixes of these entities, which are in order. A report with no other near it in time is left out."""
    rows, offsets = _runs(recording, entities, sampling)
    time_s, lat, lon, alt_m = (column[rows] for column in recording.positions.columns)
    if not len(rows):
        nothing = np.empty((0, len(FEATURES)))
        return Fixes(rows, time_s, offsets, nothing, nothing, time_s, time_s > 0, alt_m)
    run = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    fixes, firsts, lasts = np.arange(len(rows)), offsets[run], offsets[run + 1] - 1
    # Leg i ends at fix i. A run's first fix takes the leg that follows it, and its last fix the leg before.
    into, out_of = np.maximum(fixes, firsts + 1), np.minimum(fixes + 1, lasts)
    east_m, north_m = offset_m(lat[into - 1], lon[into - 1], lat[into], lon[into])
    leg_m, leg_s = north_m + 1j * east_m, time_s[into] - time_s[into - 1]
    clock_s, sailed_m, in_mps = np.cumsum(leg_s), np.cumsum(np.abs(leg_m)), np.abs(leg_m) / leg_s
    corners_deg = np.angle(leg_m[out_of] * leg_m.conj(), deg=True)
    course_deg = np.cumsum(corners_deg)

    def rate(total: Numbers, steps_before: float, steps_after: float) -> Floats:
        """Return the mean rate of a running sum over a window, which is moved to lie within the run."""
        width_s = (steps_before + steps_after) * sampling.step_s
        from_s = np.minimum(clock_s - steps_before * sampling.step_s, clock_s[lasts] - width_s)
        from_s = np.maximum(from_s, clock_s[firsts])
        to_s = np.minimum(from_s + width_s, clock_s[lasts])
        return np.asarray((np.interp(to_s, clock_s, total) - np.interp(from_s, clock_s, total)) / (to_s - from_s))

    speed_mps = (in_mps + in_mps[out_of]) / 2
    if sampling.stated_speed:
        stated_mps = recording.column("speed_mps")[rows]
        speed_mps = np.where(stated_mps >= 0, stated_mps, speed_mps)
    around_mps = rate(sailed_m, WIDE_STEPS, 0), rate(sailed_m, 0, WIDE_STEPS)
    speeds_mps = np.array([speed_mps, in_mps, in_mps[out_of], *around_mps])
    speeds = np.log(speeds_mps + _WANDER_MPS)
    if sampling.kind == AIR:  # a paraglider thermals at 10 m/s and a sailplane at 30, so each goes by its own mean
        speeds -= np.log((sailed_m[lasts] - sailed_m[firsts]) / (clock_s[lasts] - clock_s[firsts]) + _WANDER_MPS)
    reaches = np.array([NEAR_STEPS, WIDE_STEPS])
    windows = np.minimum(reaches, NEAR_STEPS) if sampling.circles else reaches
    turns_dps = np.array([rate(course_deg - corners_deg / 2, reach, reach) for reach in windows])
    turns_dps = np.maximum(sampling.hand * turns_dps, 0) if sampling.hand else np.abs(turns_dps)
    turns = np.log1p(turns_dps * 2 * reaches[:, None] * sampling.step_s / _STRAIGHT_DEG)
    stillness = np.exp(-np.abs(rate(np.cumsum(leg_m), NEAR_STEPS, NEAR_STEPS)) / _STILL_MPS)
    alt_m = alt_m * (sampling.kind == AIR)
    climb_mps = rate(alt_m, WIDE_STEPS / 2, WIDE_STEPS / 2)
    readings = np.vstack([speeds_mps, turns_dps, stillness, climb_mps]).T
    values = np.vstack([speeds, turns, stillness, np.arcsinh(climb_mps / _LEVEL_MPS)]).T
    steep = (np.abs(alt_m[into] - alt_m[into - 1]) > np.abs(leg_m))[out_of]
    return Fixes(recording.owner[rows], time_s, offsets, readings, values, course_deg, steep, alt_m)


def _runs(recording: Recording, entities: Ints, sampling: Sampling) -> tuple[Ints, Ints]:
    """Return the first row in each step of thinning, and where each run of those begins."""
    rows = spread(recording.offsets[entities], recording.offsets[entities + 1])[0]
    owner, time_s = recording.owner, recording.time_s
    slot = np.rint((time_s[rows] - recording.first_s[owner[rows]]) / sampling.thinned_s)
    rows = rows[(np.diff(slot, prepend=-1) != 0) | (np.diff(owner[rows], prepend=-1) != 0)]
    bridged_s = np.fmax(np.fmax(recording.bridged_s, _BRIDGED_STEPS * recording.step_s), sampling.bridged_s)
    begins = np.diff(time_s[rows], prepend=-np.inf) > bridged_s[owner[rows]] + sampling.thinned_s
    begins |= np.diff(owner[rows], prepend=-1) != 0
    joined = ~(begins & np.append(begins[1:], True))
    return rows[joined], np.append(np.flatnonzero(begins[joined]), joined.sum())
