"""The ways in which a manoeuvre's examples fly it. Each is searched for by itself, so that two do not blur."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from wakeline.errors import WakelineError
from wakeline.recognition.activities.learning import learn_activity
from wakeline.recognition.activities.model import Activity, find_activities
from wakeline.recognition.activities.telling import share_going_on
from wakeline.recognition.calibration import averaged, learn_template
from wakeline.recognition.clustering import aligned_clusters
from wakeline.recognition.decks import glide_path, with_decks
from wakeline.recognition.examples import LEAST_REPORTS, Example, Shown, comes_after, find_figures
from wakeline.recognition.matches import BOUNDARY, ExampleSpan, Match, best_account, rivals
from wakeline.recognition.scene import Scene
from wakeline.recognition.schedules import held_to_order
from wakeline.recognition.series import BEND
from wakeline.recognition.threats import with_threats

Way: TypeAlias = Shown | Activity
FORMS = ("figure", "activity")

_UNLIKE = 1.3  # tolerances between an example and the average, beyond which that stands for none of them
_MOST_LEFT_OUT, _LITTLE_DEG = 0.25, 30.0  # of an example's turning, where the average fits only its end
_UNLIKE_PACE = 2.5  # the longest example over the shortest


def learn_maneuver(
    name: str, examples: Sequence[Example], others: Mapping[Example, str], mirror: bool, family: str, form: str | None
) -> list[Way]:
    """Return each way of doing it that the examples show. Every example matches itself, or is refused.

    `others` are the examples of the rest of its family, with their names. With no `form`, the examples decide it.
    """
    for example in examples:
        if example.kinds != examples[0].kinds:
            raise WakelineError(
                f"{example.place}this example of {name!r} differs from the first in its kind of entity or of target. "
                "Give every example a target or none, and give what differs in kind a name of its own."
            )
    if form == "activity" and examples[0].target >= 0:
        raise WakelineError(f"{examples[0].place}an activity has no target. Empty the target, or the form.")
    if form != "activity":
        examples = with_decks(with_threats(examples))
    if form == "activity" or (form is None and examples[0].target < 0 and _show_activity(examples, mirror)):
        return [*learn_activity(name, examples, [*others], mirror, family)]
    follows = tuple(its_name for other, its_name in others.items() if any(comes_after(it, other) for it in examples))

    examples = [_heard_part(each) for each in examples]
    path = glide_path(examples, mirror)

    def learned(alike: Sequence[Example]) -> Shown:
        way = learn_template(name, alike, [*others], mirror, family)
        return replace(way, follows=follows, glide_path=path, marked=tuple(each.marked for each in alike))

    ways = [learned(alike) for alike in _clusters(examples, mirror)]
    for example in examples:
        if not _matches_itself(example, ways):  # the average does not stand for it
            ways.append(learned([example]))
            if not _matches_itself(example, ways[-1:]):
                raise WakelineError(
                    f"{example.place}the example does not match itself, since its {example.reports} reports show no "
                    "clear shape. Mark an instance that is reported more often, with a little before it and after."
                )
    return [*ways]


def find_shown(scene: Scene, ways: Sequence[Way]) -> list[Match]:
    """Return the matches in one recording, near misses included. An example's own match gives way to no other."""
    figures, activities = [way for way in ways if isinstance(way, Shown)], [w for w in ways if isinstance(w, Activity)]
    matches = find_figures(scene, figures) + find_activities(scene.recording, activities)
    marks = [(way.name, each) for way in ways for each in way.marked if each.recording == scene.recording.name]
    own = list(dict.fromkeys(match for name, each in marks for match in _own_matches(matches, name, each)[:1]))
    free = [
        match
        for match in matches
        if not any((it.entity, it.family) == (match.entity, match.family) and rivals(it, match) for it in own)
    ]
    follows = {way.name: way.follows for way in figures}
    kept = list(dict.fromkeys(best_account(own + free, follows) + own))
    ordered = zip(kept, held_to_order(kept, follows), strict=True)
    return [(match if match in own else held)._replace(basis="examples") for match, held in ordered]


def _show_activity(examples: Sequence[Example], mirror: bool) -> bool:
    """Where only a few of the examples look like an activity, the rest must share a shape with them to be a figure."""
    if not 0 < (share := share_going_on(examples)) < 0.5:
        return share > 0
    try:
        return bool(averaged([_heard_part(each) for each in examples], mirror)[1].distance.max() > 1)
    except WakelineError:  # one has too few reports to show a shape
        return True


def _own_matches(matches: Sequence[Match], name: str, marked: ExampleSpan) -> list[Match]:
    """Return the matches that an example has of itself, those that cover it best first."""
    itself = Match(name, marked.start_s, marked.end_s, BOUNDARY)

    def merit(match: Match) -> float:
        starts_s, ends_s = sorted([match.start_s, itself.start_s]), sorted([match.end_s, itself.end_s])
        return match.quality * (ends_s[0] - starts_s[1]) / (ends_s[1] - starts_s[0])

    named = (each for each in matches if each.entity == marked.entity and each.maneuver == name)
    return sorted((each for each in named if each.quality >= BOUNDARY and rivals(each, itself)), key=merit)[::-1]


def _matches_itself(example: Example, ways: Sequence[Shown]) -> bool:
    return bool(_own_matches(find_figures(example.scene, ways, example.entity), ways[0].name, example.marked))


def _heard_part(example: Example) -> Example:
    """Return the longest part of a figure that no silence breaks. Silence at its ends is no loss."""
    positions = example.scene.positions
    own = positions.entity == example.entity
    from_s, to_s = np.maximum(positions.first_s[own], example.start_s), np.minimum(positions.last_s[own], example.end_s)
    from_s, to_s = from_s[to_s > from_s], to_s[to_s > from_s]
    if len(from_s):
        longest, whole_s = np.argmax(to_s - from_s), to_s[-1] - from_s[0]
        example = replace(example, start_s=float(from_s[longest]), end_s=float(to_s[longest]))
        if 2 * example.duration_s < whole_s:
            raise WakelineError(
                f"{example.place}a silence of {np.max(from_s[1:] - to_s[:-1]):.0f} s hides the figure's shape. "
                "Mark another instance. If it goes on for any length of time, write activity in the column `form`."
            )
    if example.reports < LEAST_REPORTS:
        raise WakelineError(
            f"{example.place}the example is too short to show a shape: it holds {example.reports} of the entity's "
            f"reports. Mark at least {LEAST_REPORTS}, from a little before the manoeuvre to a little after."
        )
    return example


def _clusters(examples: Sequence[Example], mirror: bool) -> list[Sequence[Example]]:
    """Part the examples in two, and again, until the average of each part stands for all that are in it."""
    if len(examples) < 2:
        return [examples]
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
