"""What an ACMI object does between its lines: it stays where it was put until it is removed, and its id may return."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Bools, Floats, Ints
from wakeline.formats.clocks import DAY_S
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import KINDS
from wakeline.traces.cleaning.motion import REACH
from wakeline.traces.cleaning.reports import NO_TIME, Reports
from wakeline.traces.cleaning.steps import rows_by_track

HELD_EVERY_S = 30.0  # sampling bridges a silence this long for every kind
_LONGEST_HOLD_S = 30.0 * DAY_S  # beyond this, a frame's time is taken to be wrong
_MOST_HELD_ROWS = 4_000_000  # beyond this, they are spaced more widely
_DRIFT_MPS = 0.25  # half a knot: a ship that swings at anchor
_CANNOT_HALT_MPS = 40.0  # faster than this, an object that falls silent has been lost by the recorder
_SHORT_SHARE = 0.2  # of a pause: steps this much shorter are motion again
_MISSED_STEPS = 2.0  # an object's own steps, after which a silence is no longer its rate of reporting


@dataclass(frozen=True)
class Lives:
    """The usable rows of each life in each episode. Life `k` has `rows[offsets[k]:offsets[k + 1]]`, by time."""

    rows: Ints
    offsets: Ints
    time_s: Floats  # of `rows`
    lat: Floats  # by the reports' own rows
    lon: Floats

    @classmethod
    def of(cls, reports: Reports, life: NDArray[np.integer]) -> "Lives":
        """This uses up `life`, which numbers the life of each row."""
        lat, lon = reports.numbers["lat"], reports.numbers["lon"]
        life[(reports.time_us == NO_TIME) | np.isnan(lat) | np.isnan(lon)] = -1
        rows, offsets = rows_by_track(life)
        time_s = reports.time_us.take(rows) / 1e6
        back = np.flatnonzero(time_s[1:] < time_s[:-1]) + 1
        if not np.isin(back, offsets).all():
            order = np.lexsort((time_s, life[rows]))
            rows, time_s = rows[order], time_s[order]
        return cls(rows, offsets, time_s, lat, lon)

    @property
    def first_rows(self) -> Ints:
        return self.rows[self.offsets[:-1]]

    @property
    def last_rows(self) -> Ints:
        return self.rows[self.offsets[1:] - 1]

    def leg(self, start: Ints, end: Ints) -> tuple[Floats, Floats]:
        """Return the metres and the seconds between places in `rows`."""
        one, other = self.rows[start], self.rows[end]
        apart_m = distance_m(self.lat[one], self.lon[one], self.lat[other], self.lon[other])
        return apart_m, self.time_s[end] - self.time_s[start]


def successors(lives: Lives, ids: Ints, kinds: Sequence[str | None], likeness: Ints) -> Ints:
    """Return how many other objects had each life's id before it. Lives of one id come in the order of the file.

    An id that returns is the same object, back in range, if it is described alike and could have got there.
    """
    order = np.argsort(ids, kind="stable")
    returns = np.flatnonzero(ids[order[1:]] == ids[order[:-1]])
    before, after = order[returns], order[returns + 1]
    apart_m, away_s = lives.leg(lives.offsets[before + 1] - 1, lives.offsets[after])
    reach = REACH[[KINDS.index(kind) if (kind := kinds[life]) else -1 for life in after.tolist()]]
    changed = (likeness[before] != likeness[after]) & (likeness[before] >= 0) & (likeness[after] >= 0)
    another = changed.any(axis=1) | (apart_m > reach[:, 0] + reach[:, 3] * np.abs(away_s))
    counts, numbers = Counter[int](), np.zeros(len(ids), dtype=np.int64)
    for life, is_another in zip(after.tolist(), another.tolist(), strict=True):
        counts[int(ids[life])] += is_another
        numbers[life] = counts[int(ids[life])]
    return numbers


def held_rows(lives: Lives, stays_s: Floats) -> tuple[Ints, Floats]:
    """Return which rows to repeat for objects at rest, and how much later.

    `stays_s` is how long each life goes on after its last row; NaN for one that is never held.
    """
    places, lasts_s = (
        np.concatenate(parts) for parts in zip(_pauses(lives, stays_s), _last_rests(lives, stays_s), strict=True)
    )
    held = (lasts_s > 0) & (lasts_s < _LONGEST_HOLD_S)
    places, lasts_s = places[held], lasts_s[held]
    counts = np.ceil(lasts_s / max(HELD_EVERY_S, lasts_s.sum() / _MOST_HELD_ROWS)).astype(np.int64)
    rest = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(rest)) - (np.cumsum(counts) - counts)[rest] + 1
    return lives.rows[places[rest]], lasts_s[rest] * step / counts[rest]


def _pauses(lives: Lives, stays_s: Floats) -> tuple[Ints, Floats]:
    """Return the places in `rows` after which an object rests and is then written again, and for how long it rests.

    It has rested if it has only drifted, or has gone no farther than in a step or two of the motion that follows.
    Otherwise it moved while nobody recorded it, and the gap stays a gap.
    """
    places = np.flatnonzero(np.diff(lives.time_s) > HELD_EVERY_S)
    life = np.searchsorted(lives.offsets, places, side="right") - 1
    last = lives.offsets[life + 1] - 1
    inside: Bools = (places < last) & ~np.isnan(stays_s[life])
    places, last = places[inside], last[inside]
    pause_m, pause_s = lives.leg(places, places + 1)
    next_m, next_s = lives.leg(places + 1, np.minimum(places + 2, last))
    sets_off = (next_s > 0) & (next_s < _SHORT_SHARE * pause_s)
    rested = (pause_m <= _DRIFT_MPS * pause_s) | (sets_off & (pause_m <= _MISSED_STEPS * next_m))
    step_s = np.where(sets_off, next_s, pause_s / np.ceil(pause_s / HELD_EVERY_S))
    return places[rested], (pause_s - step_s)[rested]


def _last_rests(lives: Lives, stays_s: Floats) -> tuple[Ints, Floats]:
    """Return the last places in `rows` of the objects that then stay, and for how long."""
    last = lives.offsets[1:] - 1
    leg_m, leg_s = lives.leg(np.maximum(last - 1, lives.offsets[:-1]), last)
    still = leg_m <= _DRIFT_MPS * leg_s
    stays = (stays_s > _MISSED_STEPS * leg_s) & (leg_m <= _CANNOT_HALT_MPS * leg_s) | still & (stays_s > HELD_EVERY_S)
    return last[stays], stays_s[stays]
