"""The station to expect next time, from those that the demonstrations kept.

This is the predictive distribution of a normal hierarchical model. Each day's station is drawn about the teacher's
own, and that about a point astern of the leader. So a few short or discordant demonstrations shrink towards following
astern, and long or concordant ones stand as they are.
"""

from typing import Any

import numpy as np

from wakeline.compiled import Numbers
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.laws import Fit, Sight, bearing_key, geometric_median

USUAL_RANGE_M = {False: 400.0, True: 1000.0}  # by whether it flies
# The prior on a ship's station by relative bearing, ahead and to starboard, from the escorts of a harbour
_ASTERN_M, _ASTERN_DEVIATION_M = np.array([-200.0, 0.0]), np.array([120.0, 100.0])
_DAILY = 0.5  # with nothing else to go by, days differ by this share of the scatter within one
_WANDER_S = 900.0  # a station must be watched so long for its mean to be known to within that scatter


def seen_m(sight: Sight, relative: bool) -> Numbers:
    """Return our place from the reference: by her bow, or by the compass."""
    return sight.offset_m * sight.her_bow.conj() if relative else sight.offset_m


def stations_kept_m(fit: Fit, relative: bool) -> tuple[Numbers, float]:
    """Return each demonstration's station, and how far from their own they usually lay."""
    stations_m, strayed_m = fit.each[:, 0] + 1j * fit.each[:, 1], []
    settled = sum(len(span.time_s) for span in fit.at_goal) >= 2 * len(fit.spans) or not fit.last
    for place, span in enumerate(fit.at_goal if settled else fit.spans):
        # Where we lay while she was stopped says little of where we keep while she goes.
        going = np.abs(span.sight.her_velocity_mps) > UNDER_WAY_MPS
        places_m = seen_m(span.sight, relative)[going if going.any() else np.isfinite(span.sight.offset_m)]
        if len(places_m) > 2:
            stations_m[place] = geometric_median(places_m)
        strayed_m += np.abs(places_m - stations_m[place]).tolist()
    return stations_m, float(np.median(strayed_m or [0.0]))


def station_keys(fit: Fit, relative: bool, stations_m: Numbers, scatter_m: float) -> dict[str, Any]:
    """Return the keys of the expected station and of its spread."""
    count, points_m = len(stations_m), np.array([stations_m.real, stations_m.imag])
    watched_s = max(float(np.mean([np.ptp(span.time_s) for span in fit.spans])), _WANDER_S / 4)
    # The prior on the variance between days is worth one demonstration.
    between_m2 = points_m.var(axis=1) + scatter_m**2 * (_DAILY**2 + _WANDER_S / watched_s) / count
    trust = np.ones(2)
    if relative and not fit.scale.airborne:
        trust = _ASTERN_DEVIATION_M**2 / (_ASTERN_DEVIATION_M**2 + between_m2 / count)
    station_m = complex(*(trust * points_m.mean(axis=1) + (1 - trust) * _ASTERN_M))
    along_m, across_m = np.sqrt(between_m2 * (1 + trust / count))
    keys = {"range_m": round(abs(station_m), 1), "bearing_deg": bearing_key(station_m), "relative": relative}
    spread = {"along_m": round(along_m), "across_m": round(across_m)}
    if fit.scale.airborne:
        kept = (
            there.above_m if len(there.time_s) else span.above_m[-1:]
            for there, span in zip(fit.at_goal, fit.spans, strict=True)
        )
        heights_m = [float(np.median(each[np.isfinite(each)])) for each in kept if np.isfinite(each).any()] or [0.0]
        keys["above_m"], spread["above_m"] = round(float(np.mean(heights_m)), 1), round(np.std(heights_m))
    return keys | {"tolerance_m": round(fit.tolerance_m), "spread": spread}
