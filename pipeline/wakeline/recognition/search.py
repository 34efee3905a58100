"""Finding a template in a series: a quick scan for likely ends, then a full alignment and a quality for each."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.motion.positions import spread
from wakeline.recognition.dtw import Singles, best_ends, end_costs
from wakeline.recognition.matches import BOUNDARY, Match, compete, distance_at, quality_at
from wakeline.recognition.series import AHEAD, RANGE, RIGHT, SEEN, TURN, Readings, Series
from wakeline.recognition.template import Fits, Template

_FITS_AT_ONCE = 4096
# How far an opening may differ from the examples' before that weighs as much as an error at the boundary.
_OPENING_TOLERANCES = np.array([10.0, 25.0, 0.8])  # degrees off the nose, degrees of aspect, logarithm of range
_MOST_MISFIT = 3.0  # a manoeuvre may be something else altogether, and still be flown against that target
_CLEARLY = 0.5  # by how much another target must stand more like the examples' to be taken for the threat
_NOSE_ON_DEG, _THREATENING_DEG, _AWAY_DEG = 50.0, 65.0, 30.0


class _Claim(NamedTuple):
    """A match's claim to be the right account of what the entity did."""

    unlikeness: float
    opening_s: float
    askew: float  # how unlike the examples' its target stood at the opening, by the two angles alone


def search(series: Series, template: Template, least: float) -> list[Match]:
    """Return the template's matches of at least this quality, no two of them rivals."""
    most, template = distance_at(least), template.for_series(series)
    claims: dict[Match, _Claim] = {}
    for hand in template.hands:
        claims |= _matches(series, hand, likely_ends(series, hand, most), most)
    found = compete(claims, lambda match: -claims[match].unlikeness)
    if template.relative:
        # A poor beam of the true threat must not pass for a good one of a bystander, so each other target has its say.
        _, openings, ends = _against_others(series, found, claims)
        openings = turn_onsets(series, template, openings)  # a bystander may have come into reach in mid-turn
        for hand in template.hands:
            claims = _matches(series, hand, ends, np.inf, openings) | claims
        found = compete(claims, lambda match: -claims[match].unlikeness)
    if _turns_from_threat(template):
        found = _without_turns_back(series, template, found, claims)
    return [match for match in found if match.quality >= least]


def likely_ends(series: Series, template: Template, most: float) -> Ints:
    """Return the samples at which a match within this distance may end."""
    costs = end_costs(series.values, series.offsets, template.values, template.scan_weights)
    # The worst quarter sets the distance, so the mean over the whole lies well below its square.
    return best_ends(costs, series.offsets, template.points // 3, (0.6 * most**2 + 0.5) * template.points)


def fit_at(series: Series, template: Template, ends: Ints) -> Fits:
    """Align the template so that it ends near each of these samples."""
    runs, slack = series.run_of(ends), template.points // 5
    firsts = np.maximum(ends - 2 * template.points, series.offsets[runs])
    return template.fit(series.values, firsts, np.minimum(ends + slack + 1, series.offsets[runs + 1]), 2 * slack + 1)


def turn_onsets(series: Series, template: Template, firsts: Ints) -> Ints:
    """Return where a turn that is under way at each sample began.

    That is where a manoeuvre opens: a drag swings the nose past a bystander, and only then holds that one abeam.
    """
    earlier = np.maximum(firsts[:, None] - np.arange(template.points), series.offsets[series.run_of(firsts), None])
    turning = np.abs(series.values[TURN, earlier]) > template.tolerance["turn"] / 3
    turning[:, :-2] |= turning[:, 1:-1] | turning[:, 2:]  # a drop-out makes a short lull in a turn
    turning[:, -1] = False
    return np.take_along_axis(earlier, np.argmin(turning, axis=1, keepdims=True), axis=1)[:, 0]


def situations(series: Series, samples: Ints) -> Floats:
    """Return, for each sample, the target's angle off the nose, the aspect and the logarithm of the range."""
    readings = Readings(series.values[:, samples], series.step_s)
    return np.stack([readings.off_deg, readings.aspect_deg, readings.values[RANGE]], axis=1, dtype=np.float64)


def unlikeness(series: Series, fits: Fits, openings: Ints) -> Floats:
    """Return what decides between targets. Range and aspect need not cost points, but they do say who is the threat."""
    if not fits.template.relative:
        return fits.distance**2
    opened = (((situations(series, openings) - fits.template.opening) / _OPENING_TOLERANCES) ** 2).sum(axis=1)
    misfit = np.minimum(fits.distance**2, _MOST_MISFIT) + 1e-3 * fits.distance
    return np.asarray(opened + misfit + 1.0 - fits.warped[SEEN].mean(axis=1))


def _matches(
    series: Series, template: Template, ends: Ints, most: float, given_openings: Ints | None = None
) -> dict[Match, _Claim]:
    """Return the matches that end near these samples and lie within this distance."""
    found: dict[Match, _Claim] = {}
    for first in range(0, len(ends), _FITS_AT_ONCE):
        some = slice(first, first + _FITS_AT_ONCE)
        fits = fit_at(series, template, ends[some])
        near = np.flatnonzero(fits.distance < most)
        openings = turn_onsets(series, template, fits.paths[near, 0, 0]) if template.relative else near * 0
        if given_openings is not None:
            openings = given_openings[some][near]
        if _turns_from_threat(template):  # with no turn back to go by, the way in must be right
            facing = (situations(series, openings)[:, :2] < (_NOSE_ON_DEG, _THREATENING_DEG)).all(axis=1)
            near, openings = near[facing], openings[facing]
        if len(near):
            fits = fits.take(near)
            askew = _askew(series, template, openings) if template.relative else openings * 0.0
            numbers = unlikeness(series, fits, openings), series.time_s(openings), askew
            claims = map(_Claim, *(part.tolist() for part in numbers))
            found |= dict(zip(_described(series, fits), claims, strict=True))
    return found


def _turns_from_threat(template: Template) -> bool:
    """Return whether the manoeuvre opens nose to nose with its target, and ends with that well off the nose."""
    if not template.opening:
        return False
    off_deg, aspect_deg, _ = template.opening
    ends_deg = Readings(template.values[:, -1], 1.0).off_deg
    return bool(off_deg < _NOSE_ON_DEG / 2 and aspect_deg < _THREATENING_DEG / 2 and ends_deg > off_deg + _AWAY_DEG)


def _askew(series: Series, template: Template, samples: Ints) -> Floats:
    return np.asarray(
        (((situations(series, samples) - template.opening) / _OPENING_TOLERANCES)[:, :2] ** 2).sum(axis=1)
    )


def _without_turns_back(
    series: Series, template: Template, found: list[Match], claims: dict[Match, _Claim]
) -> list[Match]:
    """A turn back to face the true threat swings the nose past a bystander, and leaves that one abeam."""
    places, _, ends = _against_others(series, found, claims)
    own = np.array([claims[match].askew for match in found])[places]
    facing_another = (_askew(series, template, ends) + _CLEARLY < own) & (series.values[SEEN, ends] > 0)
    turned_back = set(places[facing_another].tolist())
    return [match for place, match in enumerate(found) if place not in turned_back]


def _described(series: Series, fits: Fits) -> list[Match]:
    template, firsts, lasts = fits.template, fits.paths[:, 0, 0], fits.paths[:, 1, -1]
    if template.open_ended:
        stops, last_point = series.offsets[series.run_of(firsts) + 1], template.values[:, -1].copy()
        lasts = _held_until(series.values, lasts.copy(), stops, last_point, template.tolerance["bearing"])
    quality, reasons = quality_at(fits.distance), fits.reasons(series.step_s)
    return series.matches(template.name, template.family, firsts, lasts, quality, reasons)


@kernel
def _held_until(values: Singles, lasts: Ints, stops: Ints, point: Singles, tolerance: float) -> Ints:
    for match in range(len(lasts)):
        for sample in range(lasts[match] + 1, stops[match]):
            gap = np.hypot(values[AHEAD, sample] - point[AHEAD], values[RIGHT, sample] - point[RIGHT])
            if gap > tolerance or not values[SEEN, sample]:
                break
            lasts[match] = sample
    return lasts


def _against_others(series: Series, found: list[Match], claims: dict[Match, _Claim]) -> tuple[Ints, Ints, Ints]:
    """Return each good match's place, and where it opens and ends in its entity's runs against other targets."""
    good = [
        (place, match.entity, match.target, claims[match].opening_s, match.end_s)
        for place, match in enumerate(found)
        if match.quality >= BOUNDARY - 15
    ]
    place, entity, target, *times_s = np.array(good).reshape(-1, 5).T
    runs, match = spread(*np.searchsorted(series.entity, [entity, entity + 1]))
    openings, ends = (series.sample_at(runs, time_s[match]) for time_s in times_s)
    other = (
        (series.target[runs] != target[match]) & (series.offsets[runs] <= openings) & (ends < series.offsets[runs + 1])
    )
    return place[match[other]].astype(np.int64), openings[other], ends[other]
