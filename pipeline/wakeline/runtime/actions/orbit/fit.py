"""The keys of the one orbit that several spells of circling show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Numbers
from wakeline.errors import NothingToLearnError
from wakeline.runtime.actions.orbit.laps import Pattern, Spell, fit_pattern, has_legs, median_point

LEAST_RADIUS_M = 1.0
MOST_SIZE_M = 500_000.0  # the pattern is laid out on a plane

_MOST_MISSHAPE = 0.3  # a patrol between waypoints has more
_LEVEL = 0.01  # a gradient below which height is being held, and not gained or lost
_SAME_HEIGHT_M = 150.0  # half of the separation between flight levels
_SAME_DIRECTION = np.radians(20.0)


class Circling(NamedTuple):
    keys: dict[str, Any]  # all but those that say where the centre is
    centre_m: complex  # in the tracks' frame, if the pattern is anchored there
    laps: float  # that show it
    misshape: float  # of the usual spell's `Pattern`


def climbs(spells: Sequence[Spell]) -> bool:
    gained_m = sum(each.track.alt_m[-1] - each.track.alt_m[0] for each in spells)
    return bool(abs(gained_m) > _LEVEL * sum(np.abs(np.diff(each.track.place_m)).sum() for each in spells))


def fit_orbit(spells: Sequence[Spell], anchored: bool, airborne: bool) -> Circling:
    """Return the orbit. If it is `anchored`, the tracks share a frame in which it stays put; otherwise each drifts."""
    tracks = [each.track.seen_from(0j if anchored else each.drift_mps) for each in spells]
    legs = has_legs(tracks, [each.hand for each in spells])
    patterns = [fit_pattern(track, each.hand, legs) for track, each in zip(tracks, spells, strict=True)]
    speeds_mps, radii_m = (np.array([getattr(each, name) for each in patterns]) for name in ("speed_mps", "radius_m"))
    # The mean rate of turn is kept, since a mean of radii would count the wide and slow turns for too much.
    keys = {"radius_m": speeds_mps.mean() / (speeds_mps / radii_m).mean(), "speed_mps": speeds_mps.mean()}
    spread = {"speed_mps": _deviation(speeds_mps), "radius_m": _deviation(radii_m)}
    spread["turn_radius_m"] = _pooled([each.radii_m - each.radii_m.mean() for each in patterns])
    layout, scatter, centre_m = _layout(patterns, anchored)
    heights, spread["climb_mps"] = _heights(spells) if airborne else ({}, 0.0)
    # One that climbs goes where the lift is, whatever shape that makes.
    misshape = 0.0 if "climb_mps" in heights else float(np.median([each.misshape for each in patterns]))
    if not anchored:
        drifts_mps = np.array([each.drift_mps for each in spells])
        drift_mps = np.average(drifts_mps, weights=[each.duration_s for each in spells])
        keys |= {"drift_mps": abs(drift_mps), "drift_deg": _degrees(drift_mps)}
        spread["drift_mps"] = _deviation(drifts_mps) / np.sqrt(2)
    keys = _rounded(keys | layout | heights) | _hands(spells, anchored)
    if misshape > _MOST_MISSHAPE:
        raise NothingToLearnError("The laps have corners or bends, so they are neither a circle nor a racetrack.")
    if max(each.lap_m for each in spells) > 2 * MOST_SIZE_M or keys["radius_m"] < LEAST_RADIUS_M:
        raise NothingToLearnError("The laps are too long or too small for an orbit.")
    if keys.get("drift_mps", 0.0) >= keys["speed_mps"]:
        raise NothingToLearnError("The laps drift faster than they are run.")
    laps = float(
        sum(each.laps * spell.recorded_s / spell.duration_s for each, spell in zip(patterns, spells, strict=True))
    )
    return Circling(keys | {"spread": _rounded(spread | scatter, 2)}, centre_m, laps, misshape)


def _hands(spells: Sequence[Spell], anchored: bool) -> dict[str, Any]:
    """A pattern that can be anywhere is joined in either hand, even if only one was shown."""
    left_share = round(float(np.mean([each.hand < 0 for each in spells])), 2)
    if anchored and left_share in (0.0, 1.0):
        return {"hand": "left" if left_share else "right"}
    return {"hand": "either", "left_share": left_share}


def _layout(patterns: Sequence[Pattern], anchored: bool) -> tuple[dict[str, float], dict[str, float], complex]:
    """Return the keys of the legs, the spread of the turns' centres, and the centre of an anchored pattern."""
    doubled_m = np.mean([each.leg_m**2 for each in patterns])
    axis = np.exp(0.5j * np.angle(doubled_m))
    groups = [np.concatenate([each.centres_m for each in patterns])] if anchored else [p.centres_m for p in patterns]
    keys: dict[str, float] = {}
    if not patterns[0].leg_m:
        centre_m = median_point(groups[0])
        # A thermal wanders, so there only the change from one turn to the next counts.
        misses_m = [each - centre_m if anchored else np.diff(each) / np.sqrt(2) for each in groups]
    else:
        axes = [axis] if anchored else [each.leg_m / abs(each.leg_m) for each in patterns]
        misses_m, legs_m = [], []
        for centres_m, own_axis in zip(groups, axes, strict=True):
            along_m = (centres_m / own_axis).real
            ahead = along_m >= (along_m.min() + along_m.max()) / 2
            ends_m = median_point(centres_m[ahead]), median_point(centres_m[~ahead])
            misses_m += [(centres_m[ahead] - ends_m[0]) / own_axis, (centres_m[~ahead] - ends_m[1]) / own_axis]
            legs_m.append(ends_m[0] - ends_m[1])
            centre_m = sum(ends_m) / 2
        keys["leg_m"] = float(np.mean(np.abs(legs_m)))
        if anchored or np.abs(np.angle((np.array(legs_m) / axis) ** 2)).max() < 2 * _SAME_DIRECTION:
            keys["leg_deg"] = _degrees(np.mean(np.square(legs_m))) / 2
    scatter = {"along_m": _pooled([m.real for m in misses_m]), "across_m": _pooled([m.imag for m in misses_m])}
    return keys, scatter, centre_m


def _heights(spells: Sequence[Spell]) -> tuple[dict[str, float], float]:
    """Return the keys of the height, and the deviation of the climb. Without any, an aircraft keeps its own height."""
    if not climbs(spells):
        heights_m = [float(np.median(each.track.alt_m)) for each in spells]
        return {"alt_m": float(np.median(heights_m))} if np.ptp(heights_m) < _SAME_HEIGHT_M else {}, 0.0
    gains_m = np.array([each.track.alt_m[-1] - each.track.alt_m[0] for each in spells])
    climbs_mps = gains_m / [each.duration_s for each in spells]
    keys = {"climb_mps": float(np.average(climbs_mps, weights=[each.duration_s for each in spells]))}
    if keys["climb_mps"] < 0:  # the ground may lie just below the lowest that was shown
        keys["alt_m"] = min(each.track.alt_m.min() for each in spells)
    else:  # the unbiased estimate of a uniform distribution's upper end, since a few climbs seldom show the longest
        keys["gain_m"] = gains_m.max() * (1 + 1 / len(spells))
    return keys, _deviation(climbs_mps)


def _deviation(values: Numbers) -> float:
    return _pooled([values - values.mean()])


def _pooled(misses: Sequence[Numbers]) -> float:
    """Return the standard deviation of groups of misses, each from the middle of its own group."""
    freedom = sum(len(each) - 1 for each in misses if len(each))
    return float(np.sqrt(sum((np.abs(each) ** 2).sum() for each in misses) / freedom)) if freedom else 0.0


def _degrees(vector: Numbers) -> float:
    return float(np.angle(vector, deg=True) % 360)


def _rounded(keys: dict[str, Any], figures: int = 3) -> dict[str, Any]:
    """Return the figures as a person would write them. Heights keep their metres."""
    return {
        name: float(round(value) if name == "alt_m" else f"{round(value, 2):.{figures}g}")
        for name, value in keys.items()
    }
