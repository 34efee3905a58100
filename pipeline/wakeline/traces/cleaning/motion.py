"""Which rows of sorted tracks cannot be true reports. Track `k` has the rows `offsets[k]:offsets[k + 1]`."""

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, kernel, subkernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import MEAN_RADIUS_M

Verdicts = NDArray[np.uint8]
KEPT, DUPLICATE, STALE, JUMP, NO_FIX = range(5)

# How far a report may lie from the one before. The rows are the kinds, then unknown kind. The columns are: noise (m);
# the speed that is always allowed (m/s), its growth with the silence (m/s²) and its cap (m/s); the top speed (m/s).
REACH = np.array(
    [
        (100.0, 55.0, 50.0, 700.0, 2_500.0),
        (300.0, 55.0, 0.0, 55.0, 150.0),
        (100.0, 55.0, 5.0, 100.0, 350.0),
        (300.0, 3_000.0, 0.0, 3_000.0, 12_000.0),
        (200.0, 55.0, 0.5, 400.0, 12_000.0),
    ]
)
VERTICAL_REACH = np.array([(150.0, 60.0, 10.0, 400.0, 2_500.0)] * len(REACH))
VERTICAL_REACH[3] = REACH[3]

_DEGREE_M = MEAN_RADIUS_M * np.pi / 180
_NEARBY_LEGS = 11
_SPEED_MARGIN = 3.0  # times the speed of the legs nearby
_CLOCK_SLOP_S = 2.0
_LONGEST_EXCURSION = 30  # rows
_LONGEST_STRAY_END = 3
_STRAY_END_M = 1_000.0
_CANNOT_HALT_MPS = 15.0
_CATCHING_UP = 1.3
_NEAR_ZERO_DEG = 2.0
_CACHED_ROWS = 1 << 15  # so many at a time stay in the processor's cache


@kernel
def apart_m(lat: Floats, lon: Floats, one: int, other: int) -> float:
    """Return a rough and quick distance. With no longitudes, `lat` holds heights."""
    if len(lon) == 0:
        return float(abs(lat[other] - lat[one]))
    north = lat[other] - lat[one]
    east = wrap_180(lon[other] - lon[one]) * np.cos(np.radians(lat[one] + north / 2))
    return float(_DEGREE_M * np.sqrt(east * east + north * north))


@subkernel
def between_s(time_us: Ints, one: int, other: int) -> float:
    return float((time_us[other] - time_us[one]) * 1e-6)


def mark_unfixed(lat: Floats, lon: Floats, offsets: Ints, verdicts: Verdicts) -> None:
    """Mark 0°N 0°E, which receivers write before they have a fix, in tracks that are otherwise far from it."""
    zeros = np.flatnonzero(lat == 0)
    zeros = zeros[lon[zeros] == 0]
    for track in np.unique(np.searchsorted(offsets, zeros, side="right") - 1):
        rows = slice(offsets[track], offsets[track + 1])
        off_deg = np.maximum(np.abs(lat[rows]), np.abs(lon[rows]))
        if off_deg.any() and off_deg[off_deg > 0].min() >= _NEAR_ZERO_DEG:
            verdicts[rows][off_deg == 0] = NO_FIX


@kernel
def mark_duplicates(
    time_us: Ints, lat: Floats, lon: Floats, offsets: Ints, tied: Ints, cost: Floats, verdicts: Verdicts
) -> None:
    """Of the `tied` rows that share a track and a time, keep the cheapest, unless it lies far off the track."""
    track = at = 0
    while at < len(tied):
        first = tied[at]
        while offsets[track + 1] <= first:
            track += 1
        end = at + 1
        while end < len(tied) and tied[end] < offsets[track + 1] and time_us[tied[end]] == time_us[first]:
            end += 1
        neighbour = first - 1
        while neighbour >= max(offsets[track], first - _LONGEST_EXCURSION) and verdicts[neighbour] != KEPT:
            neighbour -= 1
        if neighbour < offsets[track]:
            neighbour = min(tied[end - 1] + 1, offsets[track + 1] - 1)
        nearest_m = np.inf
        for place in range(at, end):
            nearest_m = min(nearest_m, apart_m(lat, lon, neighbour, tied[place]))
        best = -1
        for place in range(at, end):
            if verdicts[tied[place]] == KEPT:
                verdicts[tied[place]] = DUPLICATE
                on_track = apart_m(lat, lon, neighbour, tied[place]) <= 2 * nearest_m + _STRAY_END_M
                if on_track and (best < 0 or cost[place] < cost[best]):
                    best = place
        if best >= 0:
            verdicts[tied[best]] = KEPT
        at = end


@subkernel
def _longest(offsets: Ints) -> int:
    rows = 1
    for track in range(len(offsets) - 1):
        rows = max(rows, offsets[track + 1] - offsets[track])
    return rows


@subkernel
def _kept_rows(verdicts: Verdicts, first: int, end: int, rows: Ints) -> int:
    count = 0
    for row in range(first, end):
        if verdicts[row] == KEPT:
            rows[count] = row
            count += 1
    return count


@kernel
def mark_stale(
    time_us: Ints,
    lat: Floats,
    lon: Floats,
    alt_m: Floats,
    speed_mps: Floats,
    above_mps: float,
    offsets: Ints,
    verdicts: Verdicts,
) -> None:
    """Mark positions that repeat while the entity moves faster than `above_mps`. Heights and speeds may be empty."""
    rows = np.zeros(_longest(offsets), dtype=np.int64)
    for track in range(len(offsets) - 1):
        count = _kept_rows(verdicts, offsets[track], offsets[track + 1], rows)
        at = 0
        while at < count:
            first, end = rows[at], at + 1
            while end < count and lat[rows[end]] == lat[first] and lon[rows[end]] == lon[first]:
                end += 1
            flew_on = False  # it came in fast, and afterwards made up for the time that it seemed to stand
            if at > 0 and at + 1 < end < count:
                before, after, frozen_s = rows[at - 1], rows[end], between_s(time_us, first, rows[end])
                flew_on = (
                    apart_m(lat, lon, before, first) > _CANNOT_HALT_MPS / 2 * between_s(time_us, before, first)
                    and apart_m(lat, lon, first, after) > max(_CANNOT_HALT_MPS, above_mps) * frozen_s
                    and frozen_s > _CATCHING_UP * between_s(time_us, rows[end - 1], after)
                )
            for place in range(at + 1, end):
                row, stale = rows[place], flew_on
                if len(speed_mps) and not np.isnan(speed_mps[row]):
                    climbed_m = abs(alt_m[row] - alt_m[first]) if len(alt_m) else 0.0
                    vertical = climbed_m > 0.7 * speed_mps[row] * between_s(time_us, first, row)
                    stale = speed_mps[row] > above_mps and not vertical
                if stale:
                    verdicts[row] = STALE
            at = end


@subkernel
def _middle_speed(speeds: Floats, first: int, end: int) -> float:
    """Return the lower median of a few legs; 0 for a single one, which may be the way back from a jump."""
    if end - first >= 2:
        for leg in range(first, end):
            slower = same = 0
            for other in range(first, end):
                slower += speeds[other] < speeds[leg]
                same += speeds[other] == speeds[leg]
            if slower <= (end - first - 1) // 2 < slower + same:
                return float(speeds[leg])
    return 0.0


@subkernel
def _nearby_speed(speeds: Floats, leg: int, count: int) -> float:
    before = _middle_speed(speeds, max(leg - _NEARBY_LEGS, 1), leg)
    return max(before, _middle_speed(speeds, leg + 1, min(leg + 1 + _NEARBY_LEGS, count)))


@kernel
def _reach_m(reach: Floats, kind: int, elapsed_s: float, nearby_mps: float) -> float:
    allowed_mps = min(reach[kind, 1] + reach[kind, 2] * elapsed_s, reach[kind, 3])
    speed_mps = min(max(allowed_mps, _SPEED_MARGIN * nearby_mps), reach[kind, 4])
    return float(reach[kind, 0] + speed_mps * elapsed_s + min(nearby_mps, reach[kind, 4]) * _CLOCK_SLOP_S)


def long_legs(time_us: Ints, lat: Floats, lon: Floats, offsets: Ints, kinds: Ints, reach: Floats) -> Ints:
    """Return how many legs of each track may be out of reach, by a bound that needs no trigonometry. Most have none."""
    counts = np.zeros(len(kinds), dtype=np.int64)
    for first in range(0, len(lat) - 1, _CACHED_ROWS):
        rows = slice(first, first + _CACHED_ROWS + 1)
        leg_m = np.abs(np.diff(lat[rows]))
        if len(lon):
            leg_m = _DEGREE_M * (leg_m + np.abs(np.diff(lon[rows])))
        legs = np.flatnonzero(~(leg_m <= reach[:, 0].min()))
        ends = first + legs + 1
        track = np.searchsorted(offsets, ends, side="right") - 1
        noise_m, speed_mps = reach[kinds[track], :2].T
        too_long = ~(leg_m[legs] <= noise_m + speed_mps * (time_us[ends] - time_us[ends - 1]) * 1e-6)
        np.add.at(counts, track[too_long & (ends != offsets[track])], 1)
    return counts


def mark_jumps(
    time_us: Ints, lat: Floats, lon: Floats, offsets: Ints, kinds: Ints, reach: Floats, verdicts: Verdicts
) -> None:
    """Mark the rows that a track leaps to and returns from, and a few far strays at either end.

    A track that leaps and carries on from there, as after a respawn, is left alone, and so is one that is fast
    throughout.
    """
    if (suspect := long_legs(time_us, lat, lon, offsets, kinds, reach)).any():
        _mark_jumps(time_us, lat, lon, offsets, kinds, reach, suspect, verdicts)


@kernel
def _mark_jumps(
    time_us: Ints,
    lat: Floats,
    lon: Floats,
    offsets: Ints,
    kinds: Ints,
    reach: Floats,
    suspect: Ints,
    verdicts: Verdicts,
) -> None:
    room = _longest(offsets) + 1
    rows, starts, speeds = np.zeros(room, dtype=np.int64), np.zeros(room, dtype=np.int64), np.zeros(room)
    for track in range(len(offsets) - 1):
        kind = kinds[track]
        if not suspect[track]:
            continue
        count = _kept_rows(verdicts, offsets[track], offsets[track + 1], rows)
        for leg in range(1, count):
            speeds[leg] = apart_m(lat, lon, rows[leg - 1], rows[leg]) / between_s(time_us, rows[leg - 1], rows[leg])
        pieces = 1  # runs of rows with no leap inside
        for leg in range(1, count):
            steady = starts[pieces - 1] < leg - 1 and speeds[leg] <= min(1.2 * speeds[leg - 1], reach[kind, 4])
            elapsed_s = between_s(time_us, rows[leg - 1], rows[leg])
            leg_m = speeds[leg] * elapsed_s
            plausible = steady or leg_m <= _reach_m(reach, kind, elapsed_s, 0.0)
            if not plausible and leg_m > _reach_m(reach, kind, elapsed_s, _nearby_speed(speeds, leg, count)):
                starts[pieces] = leg
                pieces += 1
        starts[pieces] = count
        if pieces > 1:
            _mark_pieces(time_us, lat, lon, rows, speeds, starts[: pieces + 1], reach, kind, verdicts)


@subkernel
def _mark_pieces(
    time_us: Ints,
    lat: Floats,
    lon: Floats,
    rows: Ints,
    speeds: Floats,
    starts: Ints,
    reach: Floats,
    kind: int,
    verdicts: Verdicts,
) -> None:
    pieces, count = len(starts) - 1, starts[-1]
    piece, run, run_start, run_before = 1, starts[1], 0, 0  # a run is pieces that join up once excursions are gone
    while piece <= pieces:
        back = piece + 1
        while back < pieces and starts[back] - starts[piece] <= _LONGEST_EXCURSION:
            left, returned = rows[starts[piece] - 1], rows[starts[back]]
            through_m = apart_m(lat, lon, left, returned)
            nearby_mps = _nearby_speed(speeds, starts[piece], count)
            if (
                starts[back] - starts[piece] <= run + starts[back + 1] - starts[back]
                and through_m < 0.75 * apart_m(lat, lon, left, rows[starts[piece]])
                and through_m <= _reach_m(reach, kind, between_s(time_us, left, returned), nearby_mps)
            ):
                break
            back += 1
        if back < pieces and starts[back] - starts[piece] <= _LONGEST_EXCURSION:
            for place in range(starts[piece], starts[back]):
                verdicts[rows[place]] = JUMP
            piece, run = back + 1, run + starts[back + 1] - starts[back]
            continue
        first, end = 0, 0
        if run_before == run_start and 0 < run_before <= _LONGEST_STRAY_END and run > run_before:
            first, end = 0, run_start
        elif piece == pieces and run <= _LONGEST_STRAY_END and run_before > run:
            first, end = run_start, count
        if end and apart_m(lat, lon, rows[run_start - 1], rows[run_start]) > _STRAY_END_M:
            for place in range(first, end):
                verdicts[rows[place]] = JUMP
        run_start, run_before = starts[piece], run
        run = starts[min(piece + 1, pieces)] - run_start
        piece += 1
