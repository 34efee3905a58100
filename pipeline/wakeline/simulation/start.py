"""The state in which a replay takes an entity over: the Kalman filter's estimate, from its reports up to then."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_360
from wakeline.geometry.attitude import axes_of
from wakeline.geometry.earth import moved
from wakeline.geometry.kinds import AIR, SEA
from wakeline.geometry.plane import vector_m
from wakeline.geometry.relative import elevation_deg, norm, velocity_mps
from wakeline.motion.arcs import arcs_through
from wakeline.motion.kalman import predicted, singer
from wakeline.motion.positions import ROUNDING_S, filled, read_only
from wakeline.motion.samples import Estimate, Uncertainty
from wakeline.motion.tracks import BRISK_MPS2, Smoother, estimate
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.states import ATTITUDE
from wakeline.traces.demonstration import Demonstration

_MOST_REPORTS = 256  # older ones no longer bear on the filter or on its noises
_FIRST_REPORTS, _FIRST_S = 8, 10.0  # with none before the start, the first two are used, and up to this many this soon
_SHIPS_FIRST = 64, 60.0  # in a few seconds a ship goes little further than her positions scatter
_SAID_MPS, _SAID_SHARE = 0.1, 0.02  # the error of a reported velocity: AIS's rounding, and about a degree of course
_CIRCLING_DEG = 30.0  # between reports, twice running; beyond this the filter overstates the speed by a tenth
_GATE = 3.0  # standard deviations


@dataclass(frozen=True)
class Start:
    lat: float
    lon: float
    alt_m: float
    speed_mps: float
    course_deg: float
    climb_mps: float
    heading_deg: float  # these three are NaN where the recording lacks them
    pitch_deg: float
    roll_deg: float
    turn_rate_dps: float = 0.0  # how fast the velocity swings to the right
    pitch_rate_dps: float = 0.0  # and upwards


def start_of(demonstration: Demonstration) -> Start:
    """Return the state at the demonstration's start. Only if no report comes before it are the first ones used."""
    recording, (rows, latest) = demonstration.recording, _reports(demonstration)
    time_s, since_s = read_only(recording.time_s[rows]), max(demonstration.start_s - recording.time_s[latest], 0.0)
    alt_m = filled(time_s, recording.column("alt_m")[rows], np.array([0, len(time_s)]))
    track = estimate(time_s, recording.lat[rows], recording.lon[rows], alt_m, demonstration.kind)
    then, doubt = track.sample(0, recording.time_s[latest]), track.uncertainty(0, recording.time_s[latest])
    last_s = time_s[time_s <= recording.time_s[latest]][-4:]
    if demonstration.kind == AIR and (circling := _on_a_circle(track, last_s)):  # a ship's turns do not last so
        then, doubt = replace(then, **circling), doubt._replace(acceleration_mps2=np.zeros(()))
    said_mps, said_deg, heading_deg, *tilts_deg = (
        float(recording.column(name)[latest]) for name in ("speed_mps", "course_deg", *ATTITUDE)
    )
    step_s = np.diff(time_s[-2:]).max(initial=0.0)
    velocity = _with_reported(then, doubt, said_mps, said_deg, BRISK_MPS2[demonstration.kind] * step_s)
    right_dps, up_dps = _credible_rates_dps(then, doubt)

    # From the last report to the start it keeps its speed, while its turn fades as the filter's model has it.
    _, right, up = np.array(axes_of(*np.radians([bearing_deg(*velocity[:2]), elevation_deg(tuple(velocity)), 0.0])))
    speed_mps, transition = float(norm(tuple(velocity))), singer(since_s)[0]
    acceleration = speed_mps * (np.radians(right_dps) * right + np.radians(up_dps) * up)
    run_m, later, _ = np.transpose(
        [predicted((0.0, *axis), transition) for axis in zip(velocity, acceleration, strict=True)]
    )
    shrink = speed_mps / max(float(norm(tuple(later))), 1e-9)
    east_m, north_m, up_m = run_m * shrink
    place = (*moved(then.lat, then.lon, east_m, north_m), then.alt_m + up_m)
    course_deg = bearing_deg(*later[:2])
    heading_deg = wrap_360(heading_deg + course_deg - bearing_deg(*velocity[:2]))
    state = (*place, speed_mps, course_deg, later[2] * shrink, heading_deg, *tilts_deg)
    return Start(*map(float, (*state, right_dps * transition[3], up_dps * transition[3])))


def _reports(demonstration: Demonstration) -> tuple[slice, int]:
    """Return the rows that the start may be taken from, and the one at which it is."""
    recording, entity, start_s = demonstration.recording, demonstration.entity, demonstration.start_s
    own = recording.rows(entity)
    latest = max(own.start + int(np.searchsorted(recording.time_s[own], start_s + ROUNDING_S)) - 1, own.start)
    if start_s - recording.time_s[latest] > recording.bridged_s[entity]:
        latest = min(latest + 1, own.stop - 1)
    stretch = np.searchsorted(recording.stretch_offsets, latest, side="right")
    first, stop = recording.stretch_offsets[stretch - 1 : stretch + 1].tolist()
    if latest > first:
        return slice(max(first, latest + 1 - _MOST_REPORTS), latest + 1), latest
    most, within_s = _SHIPS_FIRST if demonstration.kind == SEA else (_FIRST_REPORTS, _FIRST_S)
    soon = int(np.searchsorted(recording.time_s[first:stop], recording.time_s[first] + within_s, side="right"))
    return slice(first, min(first + min(max(soon, 2), most), stop)), first


def _on_a_circle(track: Smoother, time_s: Floats) -> dict[str, Any]:
    """Return the motion on the circle through the last reports, if it is going round in only a few. Else nothing.

    The filter's polynomial would run off such a circle: a thermalling glider would start at twice its speed.
    """
    if len(time_s) < 4:
        return {}
    at = track.sample(0, time_s)
    arcs = arcs_through(time_s, vector_m((at.lat[-1], at.lon[-1]), (at.lat, at.lon)))
    turns_deg = np.degrees(np.diff(arcs.course))
    if not (np.abs(turns_deg).min() > _CIRCLING_DEG and turns_deg.prod() > 0 and arcs.speed_mps.min() > UNDER_WAY_MPS):
        return {}
    rate_dps, climb_mps = turns_deg.sum() / np.ptp(arcs.time_s), (at.alt_m[-1] - at.alt_m[0]) / np.ptp(time_s)
    return {
        "speed_mps": np.hypot(arcs.speed_mps[-1], climb_mps),
        "course_deg": wrap_360(np.degrees(arcs.course[-1]) + rate_dps * (time_s[-1] - arcs.time_s[-1])),
        "climb_mps": climb_mps,
        "turn_rate_dps": rate_dps,
        "pitch_rate_dps": np.zeros(()),
    }


def _with_reported(
    then: Estimate, doubt: Uncertainty, speed_mps: float, course_deg: float, leeway_mps: float
) -> Floats:
    """Return the velocity, with the one that the entity reported as one more measurement. AIS's is much the fresher.

    `leeway_mps` is what a manoeuvre since the report before could have changed.
    """
    velocity = np.array(then.velocity_mps)
    innovation = np.array(velocity_mps(speed_mps, course_deg, then.climb_mps)) - velocity
    variance = doubt.velocity_mps**2 + (_SAID_MPS + _SAID_SHARE * speed_mps) ** 2
    if norm(tuple(innovation)) < _GATE * np.sqrt(variance) + leeway_mps:  # or it is missing, stale or an airspeed
        velocity += innovation * doubt.velocity_mps**2 / variance
    return velocity


def _credible_rates_dps(then: Estimate, doubt: Uncertainty) -> Floats:
    """Return the rates of turn and pitch, shrunk towards straight flight by as much as they may be noise."""
    rates_dps = np.array([then.turn_rate_dps, then.pitch_rate_dps])
    squared = (np.radians(np.hypot(*rates_dps)) * then.speed_mps) ** 2
    return np.asarray(rates_dps * squared / (squared + doubt.acceleration_mps2**2 + 1e-12))
