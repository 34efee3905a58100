"""From an example to controllers: retrieve or compose, refine, and rank by a replay of each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.kinds import AIR, KINDS, SEA
from wakeline.learning.knowledge.course import Course
from wakeline.learning.knowledge.drafts import Draft, finished, from_controller, from_legs
from wakeline.learning.knowledge.entries import SEED
from wakeline.learning.knowledge.example import USER, Query
from wakeline.learning.knowledge.legs import legs_of
from wakeline.learning.knowledge.refinement import drive_each, refine
from wakeline.learning.knowledge.retrieval import Retrieved, Wanted, best_showing, retrieve
from wakeline.learning.knowledge.seeds import Data
from wakeline.learning.knowledge.store import Base
from wakeline.learning.knowledge.story import agreement, more_general, names, story
from wakeline.learning.manner.lookout import with_lookout
from wakeline.learning.provenance import stamped
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.labels import label_track
from wakeline.recognition.matches import Match
from wakeline.runtime.actions.maneuver import TARGET
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import from_document
from wakeline.simulation.replay import Drive, Trial

USUAL_GENERALITY, _FINER = 0.5, 0.1
_NEAR_SHARE = 0.03  # of the distance travelled: a track error that costs half of the points for closeness
_LABEL_POINTS = 0.25  # the share of the quality that is the recogniser's; the rest is for closeness


@dataclass(frozen=True)
class Hit:
    controller: ControllerSpec
    entries: list[str]  # none for the general-purpose controller
    note: str
    draft: Draft | None = None
    # From its replay:
    flown: tuple[str, ...] = ()
    quality: float = 0.0
    track_error_m: float = np.nan
    crashed: bool = False


def search(
    examples: Sequence[Query], base: Base, count: int = 5, generality: float = USUAL_GENERALITY
) -> list[list[Hit]]:
    """Return the hits of each example, the best first. Many examples at once cost far less than one at a time."""
    hits = _judged([_retrieved(example, base, count, generality) for example in examples], examples)
    if generality < 1:
        refined = _refined(hits, examples, generality)
        hits = [_ranked([*new, *old]) for new, old in zip(refined, hits, strict=True)]
    if _FINER < generality <= USUAL_GENERALITY:  # few legs may miss a label that more legs keep
        places = [place for place, some in enumerate(hits) if list(some[0].flown) != _expected(examples[place])]
        again = [examples[place] for place in places]
        finer = _refined([_retrieved(example, base, 1, _FINER)[-1:] for example in again], again, _FINER)
        for place, found in zip(places, finer, strict=True):
            hits[place] = _ranked([*hits[place], *found])
    for place, example in enumerate(examples):
        hits[place] = [hit for hit in hits[place] if not (hit.crashed and hit.entries)][:count]
        if not hits[place]:
            hits[place] = _judged(
                [[_general_purpose(example, "Every hit met the ground in this recording")]], [example]
            )[0]
    ships = [place for place, example in enumerate(examples) if example.shown.kind == SEA]
    watchful = [[_watchful(hit, examples[place]) for hit in hits[place]] for place in ships]
    for place, some in zip(ships, _judged(watchful, [examples[place] for place in ships]), strict=True):
        hits[place] = some
    return [[_signed(hit, example) for hit in some] for some, example in zip(hits, examples, strict=True)]


def _watchful(hit: Hit, example: Query) -> Hit:
    """The lookout comes last, so that the numbers are fitted to the track and not to its swerves."""
    return replace(hit, controller=with_lookout(hit.controller, [example.shown])) if hit.entries else hit


def _retrieved(example: Query, base: Base, count: int, generality: float) -> list[Hit]:
    index = base.index[base.index["kind"] == KINDS[example.shown.kind]]
    own = retrieve(index[index["source"] != SEED], [_wanted(match, example) for match in example.told], count)
    hits = [_whole(found, base, example) for found in own]
    told, lacking = _showable(example, index)
    wanted = [_wanted(match, example) for match in told]
    found = retrieve(index, wanted, count)
    lent = [best_showing(index, each) for each in wanted]
    choices = [
        [row if row["step"] else other for row, other in zip(each.showings, lent, strict=True)] for each in found
    ]
    in_order = [_in_order(names(told), each.story) for each in found]
    if told and not any(in_order):
        choices, in_order = [lent, *choices], [False, *in_order]
    for rows, whole in zip(choices[:count], in_order, strict=False):
        hits.append(_joined(rows, whole, told, example, generality, lacking))
    reason = f"No entry shows {', '.join(example.labels)}" if example.told else "The entity shows no manoeuvre"
    return hits or [_general_purpose(example, reason)]


def _wanted(match: Match, example: Query) -> Wanted:
    traits = example.course.traits(match.start_s, match.end_s)
    return Wanted(match.maneuver, {"speed_mps": traits["speed_mps"]} if match.source == USER else traits)


def _showable(example: Query, index: pd.DataFrame) -> tuple[list[Match], str]:
    """Return the story in labels for which the base has a step, and a sentence on each that had to give way."""
    known, course = set(index["label"][index["step"] != ""].unique()), example.course
    told, notes = [], []
    for match in example.told:
        label: str | None = match.maneuver
        while label and label not in known:
            label = more_general(label, course.rate(course.course_deg, match.start_s, match.end_s))
        if label != match.maneuver:
            instead = f"fell back to the more general {label}" if label else "fell back to the other labels"
            notes.append(f"No entry shows {match.maneuver}, so it {instead}. ")
        told += [match._replace(maneuver=label)] if label else []
    return told, "".join(dict.fromkeys(notes))


def _in_order(wanted: Sequence[str], shown: Sequence[str]) -> bool:
    left = iter(shown)
    return all(label in left for label in wanted)


def _whole(found: Retrieved, base: Base, example: Query) -> Hit:
    draft = from_controller(base.entry(found.entry)["controller"], example)
    return Hit(from_document(draft.document), [found.entry], f"Entry {found.entry}, from {found.source}.", draft)


def _joined(
    rows: Sequence[pd.Series], whole: bool, told: Sequence[Match], example: Query, generality: float, lacking: str
) -> Hit:
    legs = legs_of(example, told, [(json.loads(row["step"]), row["seconds"]) for row in rows], generality)
    draft, entries = from_legs(legs, example), list(dict.fromkeys(row["entry"] for row in rows))
    spec = finished(draft.document, legs, example.course if generality else None, [leg.start_s for leg in legs])
    listed = ", ".join(entries[:5]) + (f" and {len(entries) - 5} more" if entries[5:] else "")
    note = f"Entry {listed}." if whole and len(entries) == 1 else f"Composed from the steps of {listed}."
    return Hit(spec, entries, lacking + note, draft)


def _general_purpose(example: Query, reason: str) -> Hit:
    if example.shown.kind != AIR:
        under_way = np.median(example.course.speed_mps) > UNDER_WAY_MPS
        steps = ["steer", "avoid_entities", "avoid_land"] if under_way else ["wait"]
        spec = ControllerSpec.model_validate({"name": "general-purpose", "steps": steps, "limits": example.limits})
    else:
        from wakeline.runtime.general import general_purpose

        spec = general_purpose(example.limits)
        if example.roles:
            spec = spec.model_copy(update={"roles": dict.fromkeys(spec.roles, example.roles[TARGET])})
    return Hit(spec, [], f"{reason}, so it fell back to the general-purpose controller.")


def _refined(hits: Sequence[Sequence[Hit]], examples: Sequence[Query], generality: float) -> list[list[Hit]]:
    """Refine the best hit that was put together from steps, and the best of all if that is another."""
    chosen = [
        (place, hit, hit.draft)
        for place, some in enumerate(hits)
        for joined in [next((hit for hit in some if hit.draft and hit.draft.legs), None)]
        for hit in some
        if hit.draft and (hit is joined or hit is some[0])
    ]
    fitted = refine([(draft, examples[place]) for place, _, draft in chosen], generality)
    trials = [
        [_trial(from_document(each), examples[job[0]]) for each in some]
        for job, some in zip(chosen, fitted, strict=True)
    ]
    stages = [
        [_fitted(hit, draft, *pair, examples[place], generality) for pair in zip(documents, runs, strict=True)]
        for (place, hit, draft), documents, runs in zip(chosen, fitted, drive_each(trials), strict=True)
    ]
    refined: list[list[Hit]] = [[] for _ in hits]
    for (place, *_), ranked in zip(chosen, _judged(stages, [examples[job[0]] for job in chosen]), strict=True):
        refined[place].append(ranked[0])
    return refined


def _fitted(hit: Hit, draft: Draft, document: Data, run: Drive, example: Query, generality: float) -> Hit:
    """Return the hit with its fitted numbers, and the ranges at which its manoeuvres began in this run."""
    target = example.shown.recording.sample(example.target, run.time_s) if example.target >= 0 else None
    course = Course.of(run.time_s, run.track, target) if generality else None
    spec = finished(document, draft.legs, course, _begun_s(run))
    return Hit(spec, hit.entries, f"{hit.note} Refined against the recording.", draft)


def _begun_s(run: Drive) -> list[float]:
    """Return when each step began. A network's first has no event."""
    begun_s = [event.time_s for event in run.events if event.event in ("maneuver", "step")]
    return [run.time_s[0], *(time_s for time_s in begun_s if time_s > run.time_s[0])]


def _trial(spec: ControllerSpec, example: Query) -> Trial:
    return Trial(example.shown, spec)


def flown_story(run: Drive, target: int) -> list[Match]:
    """Return the manoeuvres of a replay, about this entity of its recording."""
    shown = run.trial.demonstration
    other = shown.recording.sample(target, run.time_s) if target >= 0 else None
    own = run.time_s, run.track.lat, run.track.lon, run.track.alt_m
    theirs = (run.time_s, other.lat, other.lon, other.alt_m) if other else None
    return story(label_track(own, shown.kind, theirs), shown.kind)


def _judged(hits: Sequence[Sequence[Hit]], examples: Sequence[Query]) -> list[list[Hit]]:
    trials = [[_trial(hit.controller, example) for hit in some] for some, example in zip(hits, examples, strict=True)]
    return [
        _ranked([_scored(hit, run, example) for hit, run in zip(some, runs, strict=True)])
        for some, runs, example in zip(hits, drive_each(trials), examples, strict=True)
    ]


def _expected(example: Query) -> list[str]:
    """Return the labels that a replay should show. One that was added after the recording's end cannot."""
    return names([match for match in example.told if match.source != USER or match.end_s <= example.shown.end_s])


def _scored(hit: Hit, run: Drive, example: Query) -> Hit:
    flown, error_m = flown_story(run, example.target), energy_score_m(run)
    travelled_m = max(float(example.course.speed_mps.mean()) * example.shown.duration_s, 1.0)
    closeness = 100 / (1 + error_m / (_NEAR_SHARE * travelled_m))
    recognised = np.mean([match.quality for match in flown]) if flown else closeness
    quality = agreement(_expected(example), names(flown)) * (
        _LABEL_POINTS * recognised + (1 - _LABEL_POINTS) * closeness
    )
    crashed = any(event.event == "ground_strike" for event in run.events)
    return replace(hit, flown=tuple(names(flown)), quality=float(quality), track_error_m=error_m, crashed=crashed)


def _ranked(hits: Sequence[Hit]) -> list[Hit]:
    """Return the best first, and of those that came out the same only one."""
    ranked = sorted(hits, key=lambda hit: (hit.crashed, -hit.quality, hit.track_error_m))
    return [
        hit for place, hit in enumerate(ranked) if all(hit.controller != other.controller for other in ranked[:place])
    ]


def _signed(hit: Hit, example: Query) -> Hit:
    notes = [f"Found for: {', '.join(example.labels) or 'no label'}. {hit.note}"]
    signed = stamped(hit.controller.model_copy(update={"notes": notes}), [example.shown])
    return replace(
        hit, controller=signed.model_copy(update={"learned_from": [*hit.controller.learned_from, *signed.learned_from]})
    )
