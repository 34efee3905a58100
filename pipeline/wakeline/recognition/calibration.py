"""From examples to a template: their average, the features that mark them out, and a tolerance for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.dtw import Singles
from wakeline.recognition.examples import LEAST_POINTS, Example, SearchField, Shown, excerpt
from wakeline.recognition.scene import AIR_REACH_M
from wakeline.recognition.search import fit_at, likely_ends, situations, turn_onsets
from wakeline.recognition.series import BEND, HEIGHT, RANGE, SEEN, TEMPO, TURN, UPRIGHT, Readings, Series, mirrored
from wakeline.recognition.template import FEATURES, Fits, Template

_SURFACE_REACH_M = 2 * NAUTICAL_MILE_M
# An angle's tolerance is this share of how much it changes in the manoeuvre, kept within these bounds in degrees.
_SHARE_OF_CHANGE = 0.4
_PATH_DEG, _BEARING_DEG = (6.0, 21.0), (12.0, 20.0)
_SHARE_OF_SWING, _LEVEL_DEG = 0.22, 20.0
_SPREADS = 2.0  # and no tolerance is tighter than this many times the examples' own spread
_WIDEST_COURSE_DEG = 60.0  # wider, and examples of circling that differ in their turns would let in straight flight
_TOLERATED_RIVALS, _TIGHTEST = 3, 0.5
_REST_RECORDINGS, _REST_WINDOWS, _REST_SHARE = 6, 480, 0.02


def averaged(examples: Sequence[Example], mirror: bool) -> tuple[SearchField, Fits, list[Singles]]:
    """Return the examples' field, their fits to their average under its usual tolerances, and their channels."""
    duration_s = float(np.mean([example.duration_s for example in examples]))
    field = SearchField.at_most(duration_s / LEAST_POINTS, examples[0].kinds[0])
    points = round(duration_s / field.step_s) + 1
    shown = [resampled(excerpt(field, example).values, points) for example in examples]
    return field, _average(Template("", shown[0], shape_tolerances(shown[0]), mirror), shown), shown


def learn_template(
    name: str, examples: Sequence[Example], others: Sequence[Example], mirror: bool, family: str
) -> Shown:
    """Return the figure that the examples show. `others` are examples of the rest of its family."""
    field, fits, shown = averaged(examples, mirror)
    template = replace(fits.template, name=name, family=family)
    readings = Readings(template.values, field.step_s)
    slowest_mps = readings.speed_mps / np.maximum(readings.pace, 1) if template.relative else readings.speed_mps
    field = replace(field, moving=bool(slowest_mps.mean() > UNDER_WAY_MPS))
    if template.relative:
        field = _with_targets(field, examples, float(np.exp(max(values[RANGE].max() for values in shown))))
    shape, marks, details = (
        {feature: max(usual, _SPREADS * _spread(fits, feature)) for feature, usual in offer(template.values).items()}
        for offer in (_shape_and_swing, _marks, _details)
    )
    if "course" in shape:
        shape["course"] = min(shape["course"], _WIDEST_COURSE_DEG)
    template = replace(template, tolerance=shape)
    if template.relative:
        template = replace(template, opening=tuple(np.mean([_opening(template, field, each) for each in examples], 0)))
    rest, rivals = _rest(template, field, examples, others)
    return Shown(name, family, field, _against_rivals(_against_rest(template, marks, rest), marks | details, rivals))


def _with_targets(field: SearchField, examples: Sequence[Example], range_m: float) -> SearchField:
    opposed = all(each.scene.party[each.entity] != each.scene.party[each.target] for each in examples)
    reach_m = max(2 * range_m, AIR_REACH_M if field.kind == AIR else _SURFACE_REACH_M) if opposed else 4 * range_m
    return replace(field, target_kind=examples[0].kinds[1], opposed=opposed, reach_m=reach_m)


def _opening(template: Template, field: SearchField, example: Example) -> Floats:
    series = excerpt(field, example, template.points * field.step_s)
    first = np.maximum(series.sample_at(0, np.array([example.start_s])), 0)
    return np.asarray(situations(series, turn_onsets(series, template, first))[0])


def resampled(channels: Singles, points: int) -> Singles:
    count = channels.shape[1]
    at = np.linspace(0, count - 1, points)
    values = np.array([np.interp(at, np.arange(count), channel) for channel in channels], dtype=np.float32)
    values[[TURN, BEND]] *= (count - 1) / (points - 1)
    return values


def _change(values: Singles, *features: str) -> float:
    """Return how far these features stray from their mean, over the quarter of the points where they stray most."""
    chosen = values[[channel for feature in features for channel in FEATURES[feature].channels]]
    centre = 0.0 if features == ("turn",) else chosen.mean(axis=1, keepdims=True)
    return float(np.sqrt(np.sort(((chosen - centre) ** 2).sum(axis=0))[-(values.shape[1] // 4) :].mean()))


def shape_tolerances(values: Singles) -> dict[str, float]:
    """Return the features that make a manoeuvre's shape, with tolerances in proportion to its size."""
    turn = max(0.7 * _change(values, "turn"), 1.5)
    if len(values) > SEEN:
        return {"bearing": float(np.clip(_SHARE_OF_CHANGE * _change(values, "bearing"), *_BEARING_DEG)), "turn": turn}
    path_deg = float(np.clip(_SHARE_OF_CHANGE * _change(values, "course", "climb"), *_PATH_DEG))
    return {"course": path_deg, "climb": path_deg, "turn": max(turn, 0.5 * _change(values, "climb"))}


def _shape_and_swing(values: Singles) -> dict[str, float]:
    """A level turn is also judged by its whole angle. Turning a match to lie along the template hides much of that."""
    readings = Readings(values, 1.0)
    level = np.abs(readings.climb_deg).max() < _LEVEL_DEG and readings.speed_mps.min() > readings.speed_mps.max() / 2
    swing = {"swing": max(_SHARE_OF_SWING * float(readings.swing_deg[0]), _BEARING_DEG[1])}
    return shape_tolerances(values) | (swing if level and len(values) <= SEEN else {})


def _marks(values: Singles) -> dict[str, float]:
    """Return the features that may set a manoeuvre apart from the rest of a recording, with their usual tolerances."""
    if len(values) > SEEN:
        return {"climb": 15.0, "speed": 0.35, "range": 0.6, "aspect": 35.0}
    return {"speed": 0.35} | ({"attitude": 1.1} if np.isfinite(values[UPRIGHT]).all() else {})


def _details(values: Singles) -> dict[str, float]:
    """Return the features that tell like figures apart, but would turn away the same figure flown larger or faster."""
    if len(values) > SEEN:
        return {}
    return {
        "bend": 0.55 * float(values[BEND].max()) + 0.5,
        "height": 0.18 * float(np.ptp(values[HEIGHT])) + 8,
        "tempo": 0.42,
    }


def _fit_whole(template: Template, shown: Sequence[Singles]) -> Fits:
    firsts = np.arange(len(shown)) * template.points
    return template.fit(np.concatenate(shown, axis=1), firsts, firsts + template.points, 2)


def _average(template: Template, shown: list[Singles]) -> Fits:
    """Return the fits to the barycentre under our own warping, with each example turned to the hand of the first."""
    if template.mirror:
        flipped = [mirrored(values) for values in shown]
        flips = _fit_whole(template, flipped).distance < _fit_whole(template, shown).distance
        shown = [pair[flip] for *pair, flip in zip(shown, flipped, flips.tolist(), strict=True)]
    for _ in range(3 if len(shown) > 1 else 0):
        mean = _fit_whole(template, shown).warped.mean(axis=1)
        mean[TEMPO] = 1
        template = replace(template, values=mean)
    return _fit_whole(template, shown)


def _spread(fits: Fits, feature: str) -> float:
    return float(np.sqrt((fits.error(feature) ** 2).sum() / max(len(fits.paths) - 1, 1)))


def _rest(
    template: Template, field: SearchField, examples: Sequence[Example], others: Sequence[Example]
) -> tuple[Fits, Fits]:
    """Return windows from all over the examples' recordings, and the likenesses that the user has named otherwise."""
    windows, rivals = [_fit_whole(template, [template.values]).take(slice(0))], []
    scenes = list(dict.fromkeys(example.scene for example in [*examples, *others]))[:_REST_RECORDINGS]
    for scene in scenes:
        for series in islice(field.series(scene), 2):
            stops = np.unique(np.linspace(1, series.offsets[-1], _REST_WINDOWS // len(scenes), dtype=np.int64))
            firsts = np.maximum(stops - 3 * template.points // 2, series.offsets[series.run_of(stops - 1)])
            windows.append(template.fit(series.values, firsts, stops, template.points // 2))
            ours, theirs = ([each for each in some if each.scene is scene] for some in (examples, others))
            for hand in template.hands if theirs else ():
                fits = fit_at(series, hand, likely_ends(series, hand, 1.0))
                fits = fits.take(_inside(series, fits, theirs) & ~_inside(series, fits, ours))
                rivals.append(Fits(template, fits.warped if hand is template else mirrored(fits.warped), fits.paths))
    return _joined(windows), _joined([windows[0], *rivals])


def _inside(series: Series, fits: Fits, examples: Sequence[Example]) -> Bools:
    """Return whether the middle of each fit lies in one of the examples."""
    middles = np.maximum(fits.paths[:, 0, fits.template.points // 2], 0)
    entity, time_s = series.entity[series.run_of(middles)], series.time_s(middles)
    inside = [(entity == each.entity) & (each.start_s <= time_s) & (time_s <= each.end_s) for each in examples]
    return np.asarray(np.any([np.zeros(len(middles), dtype=bool), *inside], axis=0))


def _joined(fits: Sequence[Fits]) -> Fits:
    warped = np.concatenate([each.warped for each in fits], axis=1)
    return Fits(fits[0].template, warped, np.concatenate([each.paths for each in fits]))


def _against_rest(template: Template, offered: Mapping[str, float], rest: Fits) -> Template:
    """Add each feature that turns away a real share of the rest which the shape alone lets in, the best first.

    What the examples merely happen to share, such as their range, is left out. The entity's own climb and speed also
    count where the manoeuvre changes them.
    """
    tolerance, let_in = dict(template.tolerance), rest.distance < 1.0
    refused = {name: rest.error(name) > offered[name] for name in offered}
    for name in sorted(refused, key=lambda name: -(let_in & refused[name]).sum()):
        changes = name in ("climb", "speed") and _change(template.values, name) > offered[name]
        if changes or (let_in & refused[name]).sum() > _REST_SHARE * len(let_in):
            tolerance[name], let_in = offered[name], let_in & ~refused[name]
    return replace(template, tolerance=tolerance)


def _against_rivals(template: Template, offered: Mapping[str, float], rivals: Fits) -> Template:
    """Add each feature in which a likeness that goes by another name differs, and tighten all if several still pass."""
    near = rivals.take(rivals.distance < 1.3)
    telling = {name: tolerance for name, tolerance in offered.items() if (near.error(name) > 0.8 * tolerance).any()}
    template = replace(template, tolerance={**template.tolerance, **telling})
    passing = np.sort(np.append(Fits(template, near.warped, near.paths).distance, np.ones(_TOLERATED_RIVALS + 1)))
    scale = max(passing[_TOLERATED_RIVALS], _TIGHTEST)
    return replace(template, tolerance={name: scale * tolerance for name, tolerance in template.tolerance.items()})
