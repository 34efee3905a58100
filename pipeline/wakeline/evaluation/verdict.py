"""Whether a controller can stand in for the person, why, and what to try if not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from wakeline.evaluation.baselines import BASELINES, GENERAL_PURPOSE, TAUGHT, UNTAUGHT
from wakeline.evaluation.bootstrap import Interval
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.fidelity import FLOOR, STRAY, Figures, trait_pool
from wakeline.evaluation.safety import CONTACT, GROUND_STRIKE, GROUNDING, Safety, greatest
from wakeline.evaluation.settings import Thresholds
from wakeline.evaluation.standing import Standing, is_even, travel_m
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.evaluation.wording import MANEUVERS, MEASURES, in_words, metres, rounded
from wakeline.geometry.kinds import AIR
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

Verdict: TypeAlias = Literal["pass", "fail", "insufficient data"]

_DOUBTFUL_FACTOR = 2.0  # a controller that may be this much worse than the best baseline cannot be passed
_HOPELESS_RATIO = 100  # beyond it, the digits only show how near to nothing the baseline scored
_SOUND_SHARE = 0.999  # of the person's rates of turn. The rest may be jumps in the reports
_GREATEST = {"bearing_deg": 180.0, MANEUVERS: 1.0}
_MORE_DATA = "Add demonstrations marked test, from other days if you can."
_VERBS = {
    "beats": "It beats {}",
    "may beat": "It scores better than {}, but the interval cannot tell them apart",
    "ties": "It ties with {}",
    "may lose": "It scores worse than {}, but the interval cannot tell them apart",
    "loses": "It loses to {}",
}
_ADVICE = {
    STRAY: "Compare its run with the real tracks, and add demonstrations of the ways that it misses.",
    "range_m": "Check that the role names the right entity, and correct the range in the controller.",
    "bearing_deg": "Check that the role names the right entity, and correct the bearing in the controller.",
    "height_m": "Correct the heights in the controller, or add demonstrations that climb and descend as these do.",
    "speed_mps": "Correct the speeds in the controller, and its limits.",
    "turn_rate_dps": "Correct the turn rate in its limits, or add demonstrations that turn as these do.",
    MANEUVERS: "Compare the manoeuvres in its section, and add demonstrations of those that it lacks.",
    CONTACT: "Watch its worst episode. Recorded traffic cannot give way, and may have run into it.",
    GROUNDING: "Add avoid_land to it, or move its path off the shore.",
    GROUND_STRIKE: "Raise its heights or its floor, or learn from flights that stay clear of the ground.",
}
_UNCHECKED = {
    GROUNDING: "Groundings were not checked, because no coast was given.",
    GROUND_STRIKE: "Ground strikes were not checked, because the recording has no heights.",
}


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None  # None where the data cannot tell
    text: str
    advice: str = ""  # what to try, if it did not pass


def judge(
    outcome: Outcome, scored: Standing, figures: Figures, safety: Safety, thresholds: Thresholds
) -> tuple[Verdict, list[Check]]:
    """Return the verdict and its checks, with the one that decided it first."""
    checks = [
        *(_against_untaught(scored, baseline) for baseline in UNTAUGHT if baseline in scored.results),
        *_against_taught(scored),
        *_likeness(outcome, scored, figures, thresholds),
        _accidents(outcome.case.spec, safety, thresholds),
        *_safe(safety, thresholds),
    ]
    checks.sort(key=lambda check: (False, None, True).index(check.passed))
    if lack := _lack(outcome, thresholds):
        return "insufficient data", [lack, *checks]
    return "pass" if checks[0].passed else "insufficient data" if checks[0].passed is None else "fail", checks


def comparison(scored: Standing, baseline: str) -> str:
    ours, theirs = (metres(scored.scores_m[who].value) for who in (CONTROLLER, baseline))
    ratio = scored.ratios[baseline]
    value, low, high = (
        f"{each:.2f}" if each < _HOPELESS_RATIO else f"over {_HOPELESS_RATIO}"
        for each in (ratio.value, ratio.low, ratio.high)
    )
    interval = f" ({low} to {high})" if ratio.low < _HOPELESS_RATIO else ""
    verb = _VERBS[scored.results[baseline]].format(BASELINES[baseline])
    if scored.results[baseline] == "ties" and not is_even(ratio):  # the ratio would seem to say otherwise
        return (
            f"{verb}: {ours} against {theirs}. "
            f"A difference of less than {metres(scored.tolerance_m)} is too small to matter in this behaviour."
        )
    return f"{verb}: {ours} against {theirs}, a ratio of {value}{interval}."


def _lack(outcome: Outcome, thresholds: Thresholds) -> Check | None:
    parts = outcome.case.judged_on
    if not outcome.case.held_out:
        text = "Nothing was held out, so these figures are for what it was shown."
        return Check("held_out", None, text, "Add a demonstration marked test that it was not learned from.")
    seconds, reports = sum(part.duration_s for part in parts), sum(len(part.report_times_s()) for part in parts)
    if seconds < thresholds.min_held_out_s or reports < thresholds.min_held_out_reports:
        text = (
            f"Only {seconds:.0f} s with {reports} reports were held out; a verdict needs "
            f"{thresholds.min_held_out_s:g} s and {thresholds.min_held_out_reports}. "
            "Whatever repeats a track that it was learned from does not count."
        )
        return Check("held_out", None, text, _MORE_DATA)
    shown = outcome.case.shown
    if parts[0].kind == AIR and any(map(_has_heights, shown)) and not any(map(_has_heights, parts)):
        text = "It was shown flights with heights, but the held-out ones have none."
        return Check("held_out", None, text, "Test it on a recording with heights.")
    if outcome.shown and _accompanied_share(outcome.windows) < _accompanied_share(outcome.shown) / 2:
        text = "The entity that it keeps to is hardly heard in the held-out demonstrations."
        return Check("held_out", None, text, "Test it on a time when both are recorded, and name the other in roles.")
    return None


def _has_heights(part: Demonstration) -> bool:
    return bool(np.isfinite(part.recording.column("alt_m")[part.recording.rows(part.entity)]).any())


def _accompanied_share(windows: Sequence[Window]) -> float:
    """Return for what share of the person's reports the reference is heard too."""
    return float(np.isfinite(trait_pool(windows, PERSON, "range_m").values).mean())


def _against_untaught(scored: Standing, baseline: str) -> Check:
    """It must be clearly better. But some people do just follow astern, and then there is nothing left to win."""
    result, text = scored.results[baseline], comparison(scored, baseline)
    both_right = baseline == GENERAL_PURPOSE and scored.scores_m[CONTROLLER].value <= scored.tolerance_m
    if result == "beats" or (result == "ties" and both_right):
        return Check(baseline, True, text)
    if result == "loses":
        advice = "Check that the demonstrations all show one behaviour, and narrow them to it with start and end."
        return Check(baseline, False, text, advice)
    advice = f"Test it on a demonstration in which the person does more than {BASELINES[baseline]}."
    return Check(baseline, None, text, advice if result == "ties" else _MORE_DATA)


def _against_taught(scored: Standing) -> list[Check]:
    """It must not be clearly worse than the best of them."""
    if not (known := [baseline for baseline in TAUGHT if baseline in scored.results]):
        text = "It was not compared with replays of other trips, as none was given. Give its training recordings too."
        return [Check("taught", True, text)]
    best = min(known, key=lambda baseline: scored.scores_m[baseline].value)
    result, text = scored.results[best], comparison(scored, best)
    if result == "loses":
        advice = "It misses something that the person does each time. Compare its run with the real track, and edit it."
        return [Check(best, False, text, advice)]
    doubtful = result == "may lose" and scored.ratios[best].high > _DOUBTFUL_FACTOR
    return [Check(best, None, text, _MORE_DATA) if doubtful else Check(best, True, text)]


def _likeness(outcome: Outcome, scored: Standing, figures: Figures, thresholds: Thresholds) -> list[Check]:
    def persons(trait: str) -> np.ndarray:
        values = trait_pool(outcome.compared, PERSON, trait).values
        return values[np.isfinite(values)] if trait in figures else np.zeros(1)

    least_m, heights_m = scored.tolerance_m, np.quantile(persons("height_m"), [0.25, 0.75])
    limits = {
        STRAY: max(thresholds.max_stray_share * travel_m(outcome.windows), least_m),
        "range_m": thresholds.max_range_share * persons("range_m").mean(),
        "bearing_deg": thresholds.max_bearing_deg,
        "height_m": max(thresholds.max_height_share * np.ptp(heights_m), least_m),
        "speed_mps": thresholds.max_speed_share * persons("speed_mps").mean(),
        "turn_rate_dps": thresholds.max_turn_rate_share * greatest(outcome, _SOUND_SHARE)["turn_rate_dps"],
        MANEUVERS: thresholds.max_maneuver_mismatch,
    }
    if not any(map(_has_heights, outcome.case.judged_on)):
        del limits["height_m"]
    checks = []
    for measure in (each for each in limits if each in figures):
        ours, floor = figures[measure][CONTROLLER], figures[measure].get(FLOOR)
        passed, allowed = _within(ours, float(limits[measure]), floor, thresholds, _GREATEST.get(measure, np.inf))
        text = (
            f"Its {MEASURES[measure][0]} is {in_words(measure, ours.value)} from the person's; "
            f"{in_words(measure, allowed)} is allowed."
        )
        if passed is None and floor and floor.value > allowed:
            text += f" But the person's own demonstrations differ by {in_words(measure, floor.value)}."
            checks.append(Check(measure, None, text, "Keep only the demonstrations that show the same habit."))
        else:
            checks.append(_check(measure, passed, text, _ADVICE[measure]))
    return checks


def _within(
    ours: Interval, threshold: float, floor: Interval | None, thresholds: Thresholds, greatest_possible: float
) -> tuple[bool | None, float]:
    """Return whether a figure is allowed, and what is. The person's spread never widens that until nothing can fail."""
    spread = thresholds.floor_factor * floor.value if floor else 0.0
    allowed = max(threshold, min(spread, 2 * threshold, (threshold + greatest_possible) / 2))
    return True if ours.value <= allowed else False if ours.low > max(allowed, spread) else None, allowed


def _check(name: str, passed: bool | None, text: str, advice: str) -> Check:
    if passed is None:
        return Check(name, None, f"{text} The data cannot tell whether it is really over.", _MORE_DATA)
    return Check(name, passed, text, "" if passed else advice)


def _safe(safety: Safety, thresholds: Thresholds) -> list[Check]:
    checks = []
    for name, ours, threshold, floor, where, advice in (
        (
            "over_limits",
            safety.over_limits_share,
            thresholds.max_over_limits_share,
            None,
            "faster, or turning harder, than the person ever was",
            "Lower the speeds or the turn rate in the controller and in its limits.",
        ),
        (
            "uncovered",
            safety.uncovered_share,
            thresholds.max_uncovered_share,
            safety.person_uncovered_share,
            "in states that no demonstration covered",
            "Train it on demonstrations that are like the ones that it is tested on.",
        ),
    ):
        if ours:
            passed, allowed = _within(ours, threshold, floor, thresholds, 1.0)
            text = f"It spent {ours.value * 100:.0f} % of the time {where}; {rounded(allowed * 100)} % is allowed."
            checks.append(_check(name, passed, text, advice))
    return checks


def _accidents(spec: ControllerSpec, safety: Safety, thresholds: Thresholds) -> Check:
    checked = {name: count for name, count in safety.runs_with.items() if count is not None}
    happened = [f"a {name.replace('_', ' ')} in {count}" for name, count in checked.items() if count]
    none = f"no {' or '.join(checked).replace('_', ' ')} in any"
    sentences = [f"It had {' and '.join(happened) or none} of {safety.runs:,} runs."]
    if safety.runs_with_shared:
        sentences.append(
            f"Accidents that the person's track has too are not counted; it had those in {safety.runs_with_shared}."
        )
    sentences += [_UNCHECKED[name] for name in safety.runs_with if name not in checked]
    advice = " ".join(_ADVICE[name] for name, count in checked.items() if count)
    if checked[CONTACT] and not any(step.avoid_entities for step in spec.steps):
        advice = f"Add avoid_entities to it. {advice}"
    return _check(
        "accidents", safety.accident_share.value <= thresholds.max_accident_share, " ".join(sentences), advice
    )
