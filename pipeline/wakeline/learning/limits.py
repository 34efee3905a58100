"""What a vehicle can do, judged by what its tracks show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.identity import IDENTITY
from wakeline.geometry.kinds import AIR, GROUND, KINDS, SEA
from wakeline.geometry.relative import norm, velocity_mps
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.limits import LEAST_FIGURE, MOST_FIGURE, Limits
from wakeline.traces.demonstration import Demonstration

_HEADROOM = 1.08  # nobody keeps station at full power
SPARSE_S = 20.0  # a small craft turns about, or stops, between two such reports
_SPARSE_HEADROOM = 1.25  # and its bursts of speed are averaged away
_ROLLING_IN_S = 1.4  # no track shows when a turn was ordered; this is the lag of the aircraft that replays it
_SIZES_M = (0.01, 2000.0)  # anything else is a fault in the recording
_MOST_SAMPLES = 50_000


class _Seen(NamedTuple):
    """The peaks of one demonstration."""

    speed_mps: float
    slowest_mps: float
    acceleration_mps2: float
    deceleration_mps2: float
    turn_rate_dps: float
    climb_mps: float
    load_g: float
    roll_rate_dps: float


def estimate_limits(demonstrations: Sequence[Demonstration]) -> Limits:
    """Return the most that was seen, but no less than any such vehicle can do: a gentle track shows no limit."""
    usable = [shown for shown in demonstrations if shown.duration_s > 0]
    peaks = [seen for shown in usable if (seen := _seen(shown))]
    if not peaks:
        raise NothingToLearnError("The demonstrations hold too few reports to show any motion. Give longer ones.")
    most = _Seen(*np.max(peaks, axis=0))
    sizes = {name: _size_m(usable, name) for name in ("length_m", "width_m")}
    if usable[0].kind == AIR:
        figures = _aircraft(most, min(seen.slowest_mps for seen in peaks))
    else:
        sparse = min(shown.recording.step_s[shown.entity] for shown in usable) > SPARSE_S
        figures = _surface_craft(most, sizes["length_m"], sparse)
    rounded: dict[str, Any] = {
        name: float(f"{np.clip(value, LEAST_FIGURE, MOST_FIGURE):.3g}")
        for name, value in (figures | sizes).items()
        if value
    }
    kind = usable[0].kind if usable[0].kind in (AIR, GROUND) else SEA
    return Limits.model_validate({"kind": KINDS[kind], **rounded, **(_identity(usable) if kind == SEA else {})})


def _surface_craft(most: _Seen, length_m: float | None, sparse: bool) -> dict[str, float]:
    speed_mps = max(most.speed_mps * (_SPARSE_HEADROOM if sparse else _HEADROOM), 1.0)
    # A ship turns on a radius of about two lengths and gathers way over about eight. Where the reports would have
    # shown that and did not, only a fraction of it is granted.
    handy_mps2 = 0.06 if (length_m or 0.0) < 100.0 else 0.0
    length_m = length_m or (25.0 if sparse else 60.0)
    granted = 1.0 if sparse else 0.3
    least_mps2 = granted * min(max(speed_mps, 5.0) ** 2 / (16.0 * length_m), 1.0)
    least_dps = granted * min(np.degrees(max(speed_mps, 5.0) / (2.0 * length_m)), 12.0)
    acceleration_mps2 = max(most.acceleration_mps2, least_mps2, handy_mps2)
    return {
        "max_speed_mps": speed_mps,
        "acceleration_mps2": max(acceleration_mps2, 0.5 * most.deceleration_mps2),
        "deceleration_mps2": max(most.deceleration_mps2, 0.7 * acceleration_mps2),
        "turn_rate_dps": max(most.turn_rate_dps, least_dps),
    }


def _aircraft(most: _Seen, slowest_mps: float) -> dict[str, float]:
    speed_mps = max(most.speed_mps * _HEADROOM, 5.0)
    load_g = float(np.clip(most.load_g, 2.0, 12.0))
    level_turn_dps = np.degrees(GRAVITY_MPS2 * np.sqrt(3.0) / speed_mps)  # at 2 g
    return {
        "max_speed_mps": speed_mps,
        "min_speed_mps": min(0.85 * slowest_mps, 0.6 * speed_mps),
        "acceleration_mps2": max(most.acceleration_mps2, 0.01 * speed_mps),
        "deceleration_mps2": max(most.deceleration_mps2, 0.01 * speed_mps),
        "turn_rate_dps": max(most.turn_rate_dps, min(level_turn_dps, 20.0)),
        "climb_mps": max(most.climb_mps, 0.1 * speed_mps),
        "turn_lag_s": _ROLLING_IN_S,
        "load_g": load_g,
        "roll_rate_dps": max(most.roll_rate_dps, 15.0 * load_g),
    }


def _identity(demonstrations: Sequence[Demonstration]) -> dict[str, float]:
    """Return the type, the status and the antenna's place that were most often reported under way."""
    times_s = [
        time_s[shown.sample(time_s).under_way] for shown in demonstrations for time_s in [shown.report_times_s()]
    ]
    found = {}
    for name in IDENTITY:
        stated = [
            shown.recording.last_stated(name, shown.entity, at_s)
            for shown, at_s in zip(demonstrations, times_s, strict=True)
        ]
        values, counts = np.unique(np.concatenate(stated), return_counts=True)
        if len(known := np.flatnonzero(values <= MOST_FIGURE)):
            found[name] = float(values[known[counts[known].argmax()]])
    return found


def _size_m(demonstrations: Sequence[Demonstration], name: str) -> float | None:
    sizes_m = [float(shown.recording.facts[name].iloc[shown.entity]) for shown in demonstrations]
    known_m = [size_m for size_m in sizes_m if _SIZES_M[0] <= size_m <= _SIZES_M[1]]
    return float(np.median(known_m)) if known_m else None


def _seen(shown: Demonstration) -> _Seen | None:
    """Return the peaks over the shortest window that lets them stand clear of the noise."""
    recording, flies = shown.recording, shown.kind == AIR
    step_s = float(np.fmax(recording.step_s[shown.entity], 0.5 if flies else 1.0))
    noise_m = float(recording.noise_m[shown.entity])
    # Over a window w, noise adds about 2.4 noise / w² to an acceleration.
    window_s = max(step_s, 1.0 if flies else 3.0, np.sqrt(2.4 * noise_m / (0.7 if flies else 0.07)))
    seen = _seen_over(shown, window_s, step_s, noise_m)
    for _ in range(0 if step_s > SPARSE_S else 3):
        if seen and max(seen.acceleration_mps2, seen.deceleration_mps2) < 7.5 * 2.4 * noise_m / window_s**2:
            window_s *= 1.4
            seen = _seen_over(shown, window_s, step_s, noise_m) or seen
    return seen


def _seen_over(shown: Demonstration, window_s: float, step_s: float, noise_m: float) -> _Seen | None:
    time_s = shown.clock_s(window_s / 2)
    time_s = time_s[:: 1 + len(time_s) // _MOST_SAMPLES]
    before, after = (shown.sample(time_s + lag_s, window_s) for lag_s in (-window_s / 2, window_s / 2))
    valid = before.valid & after.valid
    if not valid.any():
        return None
    # The mean of the speed, not of the velocity: a glider may turn half a circle in the window.
    lags_s = np.linspace(-0.4, 0.4, 5)[:, None] * window_s * (1 if step_s > SPARSE_S else 2)
    steady_mps = np.nanmean(shown.sample(time_s[valid] + lags_s).speed_mps, axis=0)
    speed_mps = _peak(steady_mps)
    jitter_mps = np.sqrt(2.0) * noise_m / window_s
    under_way = np.minimum(before.speed_mps, after.speed_mps)[valid] > max(0.15 * speed_mps, 5 * jitter_mps, 0.5)
    gain_mps2 = (after.speed_mps - before.speed_mps)[valid] / window_s
    level = np.abs(after.climb_mps[valid]) < 0.7 * after.speed_mps[valid]  # course means little near the vertical
    turn_dps = wrap_180(after.course_deg - before.course_deg)[valid] / window_s * (under_way & level)
    spacing = float(np.median(np.diff(time_s))) / window_s if len(time_s) > 1 else 1.0
    early, late = (
        np.array(velocity_mps(at.speed_mps, at.course_deg, at.climb_mps))[:, valid] for at in (before, after)
    )
    east, north, up = (late - early) / window_s
    return _Seen(
        speed_mps,
        -_peak(-steady_mps),
        _sharpest(gain_mps2, spacing),
        _sharpest(-gain_mps2, spacing),
        max(_sharpest(turn_dps, spacing), _sharpest(-turn_dps, spacing)),
        _peak(np.abs(after.climb_mps[valid])),
        _peak(norm((east, north, up + GRAVITY_MPS2))) / GRAVITY_MPS2,
        _roll_rate_dps(shown, time_s) if shown.kind == AIR else 0.0,
    )


def _roll_rate_dps(shown: Demonstration, time_s: Floats) -> float:
    early, late = (shown.recording.sample_column("roll_deg", shown.entity, time_s + lag_s) for lag_s in (-0.25, 0.25))
    rolled_deg = np.abs(wrap_180(late - early))
    return _peak(rolled_deg[rolled_deg < 135.0]) / 0.5  # bank flips by 180° through the vertical


def _sharpest(rates: Floats, spacing: float) -> float:
    """Return the highest rate, undoing the blur of the window that it was measured over. `spacing` is in windows.

    A burst of T windows that changes a value by D shows a peak of D (1 - T/4), if T < 2. Solve that for T.
    """
    if len(rates) < 12:
        return max(_peak(rates), 0.0)
    around = sliding_window_view(np.pad(rates, round(2 / spacing) or 1), 2 * (round(2 / spacing) or 1) + 1)
    tops = (rates > 0) & (rates >= around.max(axis=1))
    peaks, changes = rates[tops], around[tops].sum(axis=1) * spacing
    lasted = np.clip(4 * (1 - peaks / np.maximum(changes, 1e-9)), 0.9, 2.0)
    # One bad fix gives a high peak too, but takes it back at once.
    sharpened = np.where(lasted < 2.0, np.minimum(changes / lasted, 1.6 * peaks), peaks)
    return max(float(np.percentile(sharpened, 99.5, method="higher")), 0.0) if tops.any() else 0.0


def _peak(values: Floats) -> float:
    """Return the highest value, bar the few that one bad fix would give."""
    if len(values) == 0:
        return 0.0
    spared = min(2 + len(values) // 500, len(values) // 15)
    return float(np.sort(values)[-1 - spared])
