"""The ways in which a manoeuvre's examples fly it. Each is searched for by itself, so that two do not blur."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.errors import WakelineError
from wakeline.recognition.calibration import averaged, learn_template
from wakeline.recognition.clustering import aligned_clusters
from wakeline.recognition.examples import LEAST_REPORTS, Example, SearchField, Shown, excerpt
from wakeline.recognition.series import BEND
from wakeline.recognition.spells import CIRCLES_DEG, Spells, circles_in, circling, going_slow, slowing_in
from wakeline.recognition.threats import with_threats

_MOST_SAMPLES = 2000  # of an example, when its turns are counted
_UNLIKE = 1.3  # tolerances between an example and the average, beyond which that stands for none of them
_MOST_LEFT_OUT, _LITTLE_DEG = 0.25, 30.0  # of an example's turning, where the average fits only its end
_UNLIKE_PACE = 2.5  # the longest example over the shortest


def learn_maneuver(
    name: str, examples: Sequence[Example], others: Sequence[Example] = (), mirror: bool = True, family: str = ""
) -> list[Shown]:
    """Return each way of flying it that the examples show. `others` are examples of the rest of its family."""
    for example in examples:
        _check(name, example, examples[0])
    examples = with_threats(examples)
    spells, figures = _spells(name, examples, mirror, family) if examples[0].target < 0 else (None, examples)
    ways = [learn_template(name, alike, others, mirror, family) for alike in _clusters(figures, mirror)]
    if spells:
        ways.append(Shown(name, family, _field(spells.step_s, examples[0]), spells))
    return ways


def _check(name: str, example: Example, first: Example) -> None:
    if example.reports < LEAST_REPORTS:
        raise WakelineError(
            f"{example.place}the example is too short to show a shape: it holds {example.reports} reports. "
            f"Mark at least {LEAST_REPORTS}, from a little before the manoeuvre to a little after."
        )
    if example.kinds != first.kinds:
        raise WakelineError(
            f"{example.place}this example of {name!r} differs from the first in its kind of entity or of target. "
            "Give every example a target or none, and give what differs in kind a name of its own."
        )


def _field(step_s: float, example: Example) -> SearchField:
    """A spell is judged by means, so it needs little smoothing, which would erase a circle of three fixes."""
    return replace(SearchField.at_most(step_s, example.kinds[0]), quiet_deg=30.0)


def _spells(name: str, examples: Sequence[Example], mirror: bool, family: str) -> tuple[Spells | None, list[Example]]:
    """Return the state that the examples hold, if they do, and those that show a figure instead."""
    circles, slowings = [], []
    for each in examples:
        step_s = each.duration_s / min(2 * each.reports, _MOST_SAMPLES, max(2 * each.duration_s, 24))
        series = excerpt(_field(step_s, each), each, each.duration_s)
        marked = series.during(each.entity, each.start_s, each.end_s)
        circles.append(circles_in(series, marked))
        slowings.append(slowing_in(series, marked))
    if 2 * sum(map(bool, slowings)) >= len(examples):  # a boat that drifts may also go round, by chance
        return going_slow(name, family, [each for each in slowings if each]), []
    if any(each and each.turned_deg >= CIRCLES_DEG for each in circles):
        figures = [example for example, each in zip(examples, circles, strict=True) if not each]
        return circling(name, family, [each for each in circles if each], mirror), figures
    return None, list(examples)


def _clusters(examples: Sequence[Example], mirror: bool) -> list[Sequence[Example]]:
    """Part the examples in two, and again, until the average of each part stands for all that are in it."""
    if len(examples) < 2:
        return [examples] if examples else []
    _, fits, shown = averaged(examples, mirror)
    paces = np.log([each.duration_s for each in examples]) / np.log(_UNLIKE_PACE)
    bent_deg = np.cumsum([values[BEND] for values in shown], axis=1)
    before_deg = bent_deg[np.arange(len(shown)), fits.paths[:, 0, 0] % fits.template.points] - bent_deg[:, 0]
    left_out = before_deg / (bent_deg[:, -1] + _LITTLE_DEG) / _MOST_LEFT_OUT
    if fits.distance.max() <= _UNLIKE and np.ptp(paces) <= 1 and left_out.max() <= 1:
        return [examples]
    counted = fits.template.weights > 0
    paths = fits.warped[counted] * np.sqrt(fits.template.weights[counted, None, None])
    wholes = np.repeat(2 * np.array([paces, left_out])[:, :, None], fits.template.points, axis=2)
    paths = np.concatenate([paths, wholes]).transpose(1, 2, 0)
    second = np.array([False, True]) if len(examples) == 2 else aligned_clusters(paths, 2, seed=0) == 1
    if second.all() or not second.any():
        return [examples]
    parts = ([each for each, there in zip(examples, second, strict=True) if there == side] for side in (False, True))
    return [cluster for part in parts for cluster in _clusters(part, mirror)]
