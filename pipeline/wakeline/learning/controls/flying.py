"""Recorded stick work and the motion that answered it, on one even clock."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.attitude import angles_of, axes_of, cross, mix, unit
from wakeline.geometry.earth import polar_turn_deg
from wakeline.geometry.relative import dot
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.motion.attitude import rotation_at
from wakeline.runtime.flight.air import density_ratio, pressure_ratio
from wakeline.runtime.flight.inputs import pitch_load_g
from wakeline.runtime.states import ATTITUDE
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import CONTROLS

STEP_S = 0.1
# From a control to its effect; the fit finds out which. Some logs write the stick late.
DELAYS_S = dict.fromkeys(CONTROLS, (0.0, -0.25, -0.1, 0.15, 0.3)) | {"throttle": (0.0, 0.5, 1.0, 2.0, 3.0)}
_WINDOW_S = 0.6  # stick and motion are both means over this long
_WINDOW_STEPS = 5  # a moving mean of no more steps adds nothing to that
_THROTTLE_WINDOW_STEPS = 21
_MOST_ROWS = 10_000  # neighbouring rows say much the same
_SLOWEST_MPS = 12.0
_STALLED, _STALL_MARGIN = np.radians([32.0, 1.0])
_STEEPEST = np.radians(85.0)  # beyond this pitch, the rate of the bank angle grows without bound
_RUNWAY_BAND_M = 10.0


@dataclass(frozen=True)
class Flying:
    """Columns of equal length, in order of time. Angles are radians."""

    time_s: Floats
    alt_m: Floats
    speed_mps: Floats
    climb_mps: Floats
    acceleration_mps2: Floats
    pitch: Floats
    bank: Floats
    pitch_change: Floats  # of the two angles above, per second, as the source paper has them
    bank_change: Floats
    roll_rate: Floats
    pitch_rate: Floats
    yaw_rate: Floats
    roll_acceleration: Floats
    pitch_acceleration: Floats
    yaw_acceleration: Floats
    attack: Floats
    sideslip: Floats
    upright: Floats  # the upward part of the lift's direction
    load_g: Floats  # as the path bends
    side_g: Floats  # to the right
    steady_load_g: Floats  # these two are means over about two seconds
    excess_g: Floats
    stick: Floats  # (control, delay, row)

    def __len__(self) -> int:
        return len(self.time_s)

    def rows(self, chosen: Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[..., chosen] for field in fields(self)))

    @property
    def density(self) -> Floats:
        return np.asarray(density_ratio(self.alt_m))

    @property
    def pressure(self) -> Floats:
        return np.asarray(pressure_ratio(self.density, self.speed_mps))

    @property
    def settled_g(self) -> Floats:
        return np.asarray(pitch_load_g(self.pitch_rate, self.speed_mps, self.upright))


def flying_in(demonstrations: Sequence[Demonstration]) -> Flying | None:
    """Return the moments of these demonstrations that are in the air and densely reported, if there are any."""
    parts = [part for shown in demonstrations if (part := _flying(shown))]
    if not parts:
        return None
    whole = Flying(
        *(np.concatenate([getattr(part, field.name) for part in parts], axis=-1) for field in fields(Flying))
    )
    whole = whole.rows(~_past_the_stall(whole))
    return whole.rows(slice(None, None, 1 + len(whole) // _MOST_ROWS))


def _past_the_stall(flying: Flying) -> Bools:
    """Tell which rows have a higher nose than those of the highest lift, and yet less lift."""
    lift = flying.load_g / flying.pressure
    high = np.percentile(lift, 98.0)
    stall = np.percentile(flying.attack[lift >= high], 75.0)
    return np.asarray((flying.attack > stall + _STALL_MARGIN) & (lift < high))


def reports_of(shown: Demonstration) -> slice:
    """Return the recording's rows that fall in the demonstration."""
    rows = shown.recording.rows(shown.entity)
    first, last = rows.start + np.searchsorted(shown.recording.time_s[rows], [shown.start_s - 1e-6, shown.end_s + 1e-6])
    return slice(first, last)


def _flying(shown: Demonstration) -> Flying | None:
    recording, rows = shown.recording, reports_of(shown)
    posed = np.array([recording.column(name)[rows] for name in ("lat", "lon", "alt_m", *ATTITUDE)])
    whole = np.isfinite(posed).all(axis=0)
    reported_s, posed = recording.time_s[rows][whole] - shown.start_s, posed[:, whole]
    time_s = shown.clock_s(STEP_S) - shown.start_s
    if min(len(reported_s), len(time_s)) < 2 * _THROTTLE_WINDOW_STEPS:
        return None
    noise_m = float(recording.noise_m[shown.entity])
    path_steps = max(2 * min(int(np.sqrt(noise_m / 0.02)), 15) + 1, _WINDOW_STEPS)
    with np.errstate(invalid="ignore"):
        columns = _motion(shown, reported_s, posed, time_s, path_steps)
    stick = _stick(shown, time_s)
    flying = Flying(time_s=time_s + shown.start_s, stick=stick, **columns)
    usable = np.isfinite(sum(columns.values())) & np.isfinite(stick[:2]).all(axis=(0, 1))
    if not usable.any():
        return None
    flying = flying.rows(usable)
    stalled = (np.abs(flying.attack) > _STALLED) | (np.abs(flying.sideslip) > _STALLED)
    return flying.rows(~stalled & ~_on_the_ground(flying))


def _on_the_ground(flying: Flying) -> Bools:
    """Tell which rows are level at the height of a runway, which shows as level motion far too slow to be flight."""
    level = (np.abs(flying.climb_mps) < 1.5) & (np.abs(flying.bank) < 0.1)
    crawling = flying.speed_mps < max(_SLOWEST_MPS, 0.25 * np.percentile(flying.speed_mps, 95))
    band = np.floor(flying.alt_m / _RUNWAY_BAND_M)
    runways = np.unique(band[level & crawling])[:, None] + (-1, 0, 1)
    return np.asarray((level & np.isin(band, runways)) | (flying.speed_mps < _SLOWEST_MPS))


def _motion(
    shown: Demonstration, reported_s: Floats, posed: Floats, time_s: Floats, path_steps: int
) -> dict[str, Floats]:
    lat, lon, alt_m, heading_deg, pitch_deg, roll_deg = posed
    # Near a pole north swings, and that swing is not the aircraft's.
    swung_deg = np.cumulative_sum(polar_turn_deg(lat[:-1], lon[:-1], lat[1:], lon[1:]), include_initial=True)
    body: Floats = np.array(axes_of(*_with_our_signs(alt_m, heading_deg - swung_deg, pitch_deg, roll_deg)))
    axes, rates, accelerations = rotation_at(reported_s, body, time_s, _WINDOW_S)
    path = shown.sample(shown.start_s + time_s, _WINDOW_S)
    course = np.radians(path.course_deg - np.interp(time_s, reported_s, swung_deg))
    speed_mps = path.speed_mps
    forward, level_right, level_up = axes_of(course, np.arctan2(path.climb_mps, path.level_speed_mps), 0.0 * course)
    right_g, up_g = np.radians([path.turn_rate_dps, path.pitch_rate_dps]) * speed_mps / GRAVITY_MPS2
    force = mix(right_g, level_right, up_g + level_up[2], level_up)  # across the path, gravity aside
    up = unit(cross(axes[1], forward))
    load_g, attack = dot(force, up), np.arctan2(-dot(forward, axes[2]), dot(forward, axes[0]))
    if path_steps > _WINDOW_STEPS:
        load_g = _quietened(load_g, attack * pressure_ratio(density_ratio(path.alt_m), speed_mps), path_steps)
    _, pitch, bank = angles_of(axes)
    turning = rates[1] * np.sin(bank) + rates[2] * np.cos(bank)
    return {
        "alt_m": path.alt_m,
        "speed_mps": speed_mps,
        "climb_mps": path.climb_mps,
        "acceleration_mps2": path.acceleration_mps2,
        "pitch": pitch,
        "bank": bank,
        "pitch_change": rates[1] * np.cos(bank) - rates[2] * np.sin(bank),
        "bank_change": rates[0] + turning * np.tan(pitch.clip(-_STEEPEST, _STEEPEST)),
        **dict(zip(("roll_rate", "pitch_rate", "yaw_rate"), rates, strict=True)),
        **dict(zip(("roll_acceleration", "pitch_acceleration", "yaw_acceleration"), accelerations, strict=True)),
        "attack": attack,
        "sideslip": dot(forward, axes[1]),
        "upright": up[2],
        "load_g": load_g,
        "side_g": dot(force, cross(forward, up)),
        "steady_load_g": _mean(load_g, _THROTTLE_WINDOW_STEPS),
        "excess_g": _mean(path.acceleration_mps2 / GRAVITY_MPS2 + forward[2], _THROTTLE_WINDOW_STEPS),
    }


def _with_our_signs(alt_m: Floats, heading_deg: Floats, pitch_deg: Floats, roll_deg: Floats) -> Floats:
    """Return the attitude in radians, signed so that nose up climbs and right wing down turns right."""
    shallow = np.abs(pitch_deg[1:]) < 60.0
    climbing = np.cov(pitch_deg[1:], np.diff(alt_m))
    turning = np.cov(np.sin(np.radians(roll_deg[1:])) * shallow, wrap_180(np.diff(heading_deg)) * shallow)
    signs = [-1.0 if each[0, 1] < -0.3 * np.sqrt(each[0, 0] * each[1, 1]) else 1.0 for each in (climbing, turning)]
    return np.asarray(np.radians([heading_deg, signs[0] * pitch_deg, signs[1] * roll_deg]))


def _quietened(load_g: Floats, lifting: Floats, steps: int) -> Floats:
    """Return the load, for noisy positions: its slow part from the path, its quick part from the angle of attack."""
    slow_g, slow_lifting = _mean(load_g, steps), _mean(_mean(lifting, steps), steps)
    known = np.isfinite(slow_g + slow_lifting)
    if known.sum() < 3:
        return slow_g
    spread = np.cov(slow_lifting[known], slow_g[known])
    return np.asarray(slow_g + spread[0, 1] / (spread[0, 0] + 1e-12) * (lifting - slow_lifting))


def _stick(shown: Demonstration, time_s: Floats) -> Floats:
    """Return each control's mean around each time less each delay. A control stays where it was last reported."""
    recording, rows = shown.recording, shown.recording.rows(shown.entity)
    stick = np.full((len(CONTROLS), len(DELAYS_S["elevator"]), len(time_s)), np.nan)
    for name, delayed in zip(CONTROLS, stick, strict=True):
        position = recording.column(name)[rows]
        known = np.isfinite(position)
        if not known.any():
            continue
        knots_s = np.append(recording.time_s[rows][known], recording.last_s[shown.entity] + STEP_S) - shown.start_s
        area = np.cumulative_sum(position[known] * np.diff(knots_s), include_initial=True)
        half_s = (_THROTTLE_WINDOW_STEPS * STEP_S if name == "throttle" else _WINDOW_S) / 2
        middle_s = time_s - np.array(DELAYS_S[name])[:, None]
        early, late = (np.interp(middle_s + lag_s, knots_s, area, np.nan, np.nan) for lag_s in (-half_s, half_s))
        delayed[:] = (late - early) / (2 * half_s)
    return stick


def _mean(values: Floats, steps: int) -> Floats:
    """Return the centred moving mean over an odd number of steps; NaN wherever it would take in a gap or an end."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(steps // 2, steps // 2)], constant_values=np.nan)
    count = values.shape[-1]
    return np.asarray(sum(padded[..., shift : shift + count] for shift in range(steps)) / steps)
