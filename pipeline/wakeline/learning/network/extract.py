"""A behaviour network from demonstrations that hold nothing but positions."""

from collections.abc import Collection, Sequence

import numpy as np

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.learning.limits import estimate_limits
from wakeline.learning.network.likelihood import Intervals
from wakeline.learning.network.literal import literal_steps
from wakeline.learning.network.roles import Roles
from wakeline.learning.network.routine import Found, located, shared_routine
from wakeline.learning.network.search import STEP_PENALTY, Search
from wakeline.learning.network.surroundings import GROUND, INTERVAL_S, Surroundings
from wakeline.learning.network.swerves import Swerve, find_swerves, unseen_passes_m
from wakeline.learning.network.writing import Writer
from wakeline.learning.provenance import stamped
from wakeline.progress import progress
from wakeline.runtime.catalogue import ACTIONS
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import MAX_STEPS, Step
from wakeline.traces.demonstration import Demonstration

MOST_DEMONSTRATIONS = 30  # more would add little to a routine, so they are sampled
_LONGEST_S = 25 * 3600.0  # a longer demonstration would be cut too coarsely to show its steps
_SILENCE_S = 900.0  # a longer gap between reports counts towards that as only this
_FEWEST_REPORTS = 5
_NOISIEST_M = 100.0  # on the surface
_HIDDEN_MPS = 5.0  # what a boat does between reports looks like noise, up to this times their interval


def extract_network(
    demonstrations: Sequence[Demonstration],
    *,
    literal: bool = False,
    ignored: Collection[str] = (),
    step_penalty: float = STEP_PENALTY,
) -> ControllerSpec:
    """Return the simplest network that accounts for the demonstrations.

    With `literal` it keeps to the path that was shown. Entities whose ids are `ignored` are never references.
    """
    usable, lacks = suitable(demonstrations)
    picks = np.unique(np.linspace(0, len(usable) - 1, min(len(usable), MOST_DEMONSTRATIONS)).round())
    sample = [usable[int(pick)] for pick in picks]
    everywhere = [Surroundings(shown, ignored) for shown in progress(sample, "Reading demonstrations")]
    limits, roles = estimate_limits(sample), Roles(everywhere)
    steps, notes = (literal_steps(everywhere), []) if literal else _searched(everywhere, roles, limits, step_penalty)
    if all(step.kind in ("wait", "avoid_entities") for step in steps):
        if notes:
            raise NothingToLearnError(
                f"The demonstrations contradict each other: they share no step. {' '.join(notes[:3])} "
                "Learn them as separate controllers, or pass --literal to keep to one path."
            )
        raise NothingToLearnError(
            f"There is nothing to learn from {usable[0]}: it goes nowhere and keeps station on nobody. "
            "Choose another entity, or a time when it is under way."
        )
    if len(sample) < len(usable):
        notes.append(f"Learned from {len(sample)} of the {len(demonstrations)} demonstrations, evenly spread.")
    if lacks:
        notes.append(f"Left out {len(lacks)} of the {len(demonstrations)} demonstrations. {lacks[0]}")
    return network_of(steps, roles, demonstrations, limits, notes)


def _searched(
    everywhere: Sequence[Surroundings], roles: Roles, limits: Limits, step_penalty: float
) -> tuple[list[Step], list[str]]:
    """Return the steps that the demonstrations share, and a note on each that they do not."""
    for around in everywhere:
        if (heard_s := np.diff(around.shown.report_times_s()).clip(max=_SILENCE_S).sum()) > _LONGEST_S:
            raise NothingToLearnError(
                f"{around.shown} holds {heard_s / 3600:.0f} hours of reports, and a routine is found in at most "
                f"{_LONGEST_S / 3600:.0f}. Narrow it with --start and --end, or learn trips with `wakeline learn`."
            )
    intervals = Intervals(everywhere, limits)
    rows = np.split(intervals.rows((GROUND,) * len(everywhere)), intervals.firsts[1:-1])
    tracks = [intervals.span(each) for each in rows]
    listed = [(law, name) for name, action in ACTIONS.items() for law in vars(action).get("LAWS", ())]
    actions = {variant: name for law, name in listed for variant in law.variants(tracks, intervals.scale)}
    search = Search(intervals, actions, step_penalty)
    if swerves := find_swerves(intervals, located(search, search.steps)):
        for swerve in swerves:
            intervals.weight[swerve.intervals] = 0.0
        search.improve()
    found, left_out = shared_routine(search)
    writer = Writer(intervals, actions, roles)
    steps = writer.steps(found)
    notes = [
        f"Left out “{writer.words(each.candidate, each)}”, which is seen only in "
        f"{' and '.join(str(everywhere[number].shown) for number in np.flatnonzero(each.seen)[:2])}"
        f"{f' and {each.seen.sum() - 2} more' * int(each.seen.sum() > 2)}."
        for each in left_out
    ]
    return steps + _keeping_clear(intervals, found, swerves), notes


def _keeping_clear(intervals: Intervals, found: Sequence[Found], swerves: Sequence[Swerve]) -> list[Step]:
    """Return avoidance if a swerve showed it, or if we passed close traffic between reports that could show none."""
    if swerves:
        passing_m, count = np.median([each.passing_m for each in swerves]), len({each.number for each in swerves})
        note = f"gave way {len(swerves)} time{'s' * (len(swerves) > 1)}"
    elif passes_m := unseen_passes_m(intervals, found):
        passing_m, count = np.min(passes_m), len(passes_m)
        note = "assumed, since it passed close traffic and the reports are too far apart to show how"
    else:
        return []
    evidence = Evidence(demonstrations=count, of=len(intervals.everywhere), note=note)
    keys = {"passing_m": round(float(passing_m), -1)}
    return [Step.model_validate({"id": "keep_clear", "avoid_entities": keys, "evidence": evidence})]


def suitable(demonstrations: Sequence[Demonstration]) -> tuple[list[Demonstration], list[str]]:
    """Return those that can teach, and what the rest lack. Refuse if none can, or if they are of several kinds."""
    if not demonstrations:
        raise NothingToLearnError("There is no demonstration to learn from. Name an entity.")
    if len(kinds := {KINDS[shown.kind] for shown in demonstrations}) > 1:
        raise WakelineError(
            f"The demonstrations are of different kinds of vehicle ({', '.join(sorted(kinds))}). "
            "Learn a controller for each kind."
        )
    lacks = list(map(_lack, demonstrations))
    kept = [shown for shown, lack in zip(demonstrations, lacks, strict=True) if not lack]
    if not kept:
        raise NothingToLearnError(lacks[0])
    return kept, list(filter(None, lacks))


def _lack(shown: Demonstration) -> str:
    """Return why nothing can be learned from a demonstration, if that is so."""
    reports = len(shown.report_times_s())
    if reports < _FEWEST_REPORTS or len(shown.clock_s(INTERVAL_S[shown.kind == AIR] / 3)) < _FEWEST_REPORTS:
        return (
            f"There is nothing to learn from {shown}: its {reports} reports are too few, too brief or too far "
            "apart to show a behaviour. Give a longer demonstration."
        )
    noise_m = shown.recording.noise_m[shown.entity]
    if shown.kind != AIR and noise_m > max(_NOISIEST_M, _HIDDEN_MPS * shown.recording.step_s[shown.entity]):
        return (
            f"There is nothing to learn from {shown}: its positions scatter by {noise_m:.0f} m, which hides what "
            "it did. Smooth them first, and check that two vessels do not share this id."
        )
    return ""


def network_of(
    steps: list[Step], roles: Roles, demonstrations: Sequence[Demonstration], limits: Limits, notes: list[str]
) -> ControllerSpec:
    if len(steps) > MAX_STEPS:
        raise WakelineError(
            f"{demonstrations[0]} has {len(steps)} steps, and a network holds {MAX_STEPS}. "
            "Narrow it with --start and --end."
        )
    used = roles.used_by(steps)
    unused = [f"No step refers to the role {name!r}." for name in roles.filled if name not in used]
    spec = ControllerSpec(limits=limits, roles=used, steps=steps, notes=notes + unused)
    return stamped(spec, demonstrations)
