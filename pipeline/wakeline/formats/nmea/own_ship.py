"""The logger's own fixes, each with what the other sentences of its moment say: height, heading, speed and course."""

from typing import Any

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.formats.clocks import DAY_S, days_since_1970, past_midnights, seconds_of_day
from wakeline.formats.nmea.scan import GGA, GLL, HDG, HDM, HDT, RMC, THS, VTG, Sentences, letter, of_kind
from wakeline.geometry.units import FOOT_M, KNOT_MPS

_SAME_FIX_S = 1.0  # some receivers stamp each sentence of a fix with the time at which it is sent


def rmc_times_s(fields: Floats) -> Floats:
    day, month, year = fields[8] // 10_000, fields[8] // 100 % 100, fields[8] % 100
    days = days_since_1970(year + np.where(year < 80, 2000, 1900), month, day)
    return np.where(fields[1] == letter("A"), days * DAY_S + seconds_of_day(fields[0]), np.nan)


def own_fixes(sentences: Sentences, time_s: Floats) -> dict[str, Any]:
    """Return the fixes of `RMC`. `GGA` and `GLL` repeat their positions, so those count only in its absence."""
    rows, fields = of_kind(sentences, RMC)
    if (valid := fields[1] == letter("A")).any() or not np.isin(sentences.kind, (GGA, GLL)).any():
        place = fields[2:6]
        fixes = {"time_s": rmc_times_s(fields), "speed_mps": fields[6] * KNOT_MPS, "course_deg": _angle(fields[7])}
    else:
        rows, fields = of_kind(sentences, GGA)
        valid, place, clock = fields[5] > 0, fields[1:5], fields[0]
        if not valid.any() and GLL in sentences.kind:
            rows, fields = of_kind(sentences, GLL)
            valid, place, clock = fields[5] != letter("V"), fields[0:4], fields[4]
        clock_s, near_s = seconds_of_day(clock), pd.Series(time_s).ffill().bfill().to_numpy()[rows]
        dated_s = clock_s + np.round((near_s - clock_s) / DAY_S) * DAY_S
        fixes = {"time_s": np.where(np.isnan(near_s), past_midnights(clock_s), dated_s), **_velocities(sentences, rows)}
    fixes["heading_deg"] = _headings_deg(sentences, rows)
    if np.isfinite(alt_m := _heights_m(sentences, rows, fixes["time_s"])).any():
        fixes["alt_m"] = alt_m
    lat = np.where(valid, _signed(_degrees(place[0]), place[1], "N", "S"), np.nan)
    return {"sentence": rows, "lat": lat, "lon": _signed(_degrees(place[2]), place[3], "E", "W"), **fixes}


def _degrees(minutes: Floats) -> Floats:
    return np.where((minutes >= 0) & (minutes % 100 < 60), minutes // 100 + minutes % 100 / 60, np.nan)


def _signed(values: Floats, letters: Floats, positive: str, negative: str) -> Floats:
    signs = np.select([letters == letter(positive), letters == letter(negative)], [1, -1], np.nan)
    return np.asarray(values * signs)


def _angle(degrees: Floats) -> Floats:
    return np.where((degrees >= 0) & (degrees <= 360), degrees, np.nan)


def _heights_m(sentences: Sentences, fixes: Ints, time_s: Floats) -> Floats:
    """Return the height above sea level that the `GGA` just before or after each fix gives for the same time."""
    rows, fields = of_kind(sentences, GGA)
    if not len(rows):
        return np.full(len(fixes), np.nan)
    heights_m = np.where(fields[5] > 0, fields[8] * np.where(fields[9] == letter("F"), FOOT_M, 1.0), np.nan)
    around = np.clip(np.searchsorted(rows, fixes) + np.array([[0], [-1]]), 0, len(rows) - 1)
    apart_s = np.abs((seconds_of_day(fields[0][around]) - time_s + DAY_S / 2) % DAY_S - DAY_S / 2)
    nearest = np.where(apart_s[1] < np.nan_to_num(apart_s[0], nan=np.inf), around[1], around[0])
    return np.where(np.fmin(*apart_s) <= _SAME_FIX_S, heights_m[nearest], np.nan)


def _at_fixes(fixes: Ints, rows: Ints, values: Floats) -> Floats:
    """Return for each fix the value of a sentence that has no time: the one next to it in the same cycle.

    That is the one before the fix if the log begins with such a sentence, and otherwise the one after.
    """
    if not len(rows) or not len(fixes):
        return np.full(len(fixes), np.nan)
    places = np.clip(np.searchsorted(rows, fixes) - (before := int(rows[0] < fixes[0])), 0, len(rows) - 1)
    cycles = np.searchsorted(fixes, rows) - 1 + before
    return np.where(cycles[places] == np.arange(len(fixes)), values[places], np.nan)


def _velocities(sentences: Sentences, fixes: Ints) -> dict[str, Floats]:
    rows, fields = of_kind(sentences, VTG)
    valid = (fields[8] != letter("N")) & (fields[5] == letter("N"))  # the mode, and the unit of knots
    found = {"course_deg": _angle(fields[0]), "speed_mps": fields[4] * KNOT_MPS}
    return {name: _at_fixes(fixes, rows, np.where(valid, values, np.nan)) for name, values in found.items()}


def _headings_deg(sentences: Sentences, fixes: Ints) -> Floats:
    """Return true headings. A magnetic one counts only where the log also gives the variation."""
    headings_deg = np.full(len(fixes), np.nan)
    rmc_rows, rmc = of_kind(sentences, RMC)
    variations_deg = np.append(np.nan, pd.Series(_signed(rmc[9], rmc[10], "E", "W")).ffill().bfill())
    for kind in (HDT, THS, HDG, HDM):
        rows, fields = of_kind(sentences, kind)
        degrees = _angle(fields[0])
        if kind == THS:
            degrees[fields[1] == letter("V")] = np.nan
        elif kind != HDT:
            latest_deg = variations_deg[np.maximum(np.searchsorted(rmc_rows, rows), min(len(rmc_rows), 1))]
            deviation_deg, variation_deg = (_signed(fields[at], fields[at + 1], "E", "W") for at in (1, 3))
            degrees += np.nan_to_num(deviation_deg) + np.where(np.isnan(variation_deg), latest_deg, variation_deg)
        headings_deg = np.where(np.isnan(headings_deg), _at_fixes(fixes, rows, degrees % 360), headings_deg)
    return headings_deg
