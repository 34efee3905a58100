"""What every learned fighter gets beside its flying: shooting as its pilot did, and keeping clear."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.kinds import AIR
from wakeline.learning.tactics.clearance import keeping_clear
from wakeline.motion.pairs import Pair, pair
from wakeline.recognition.events.losses import losses
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.simulation.shots import BLAST_M, Shot, fired
from wakeline.traces.demonstration import Demonstration

_ENVELOPE_QUANTILE = 0.9  # one shot in ten may have been wild
_LEAST_OFF_NOSE_DEG = 5.0  # no clone tracks more finely
_BEFORE_S = np.arange(0.0, 30.0, 0.25)  # how far back from a shot its range and angle are followed
_SAME_HIT_S = 2.0

Taken = tuple[Demonstration, Shot]


def as_a_fighter(spec: ControllerSpec, shown: Sequence[Demonstration]) -> ControllerSpec:
    """Return a duellist with `fire` steps and `avoid_entities`, and any other aircraft that has a side with the latter.

    One that follows a route is left as it is, since it lands among others.
    """
    sided = all(each.kind == AIR and each.recording.side[each.entity] >= 0 for each in shown)
    if not (spec.duels or sided) or any(step.route or step.avoid_entities for step in spec.steps):
        return spec
    guns = fire_steps(shown, next(iter(spec.roles))) if spec.duels else []
    unarmed = ["No shot by this pilot was recorded, so it never fires. To arm it, add a `fire` step."]
    opponents = next(iter(spec.roles.values())).entities if spec.duels else []
    steps = [*spec.steps, *guns, keeping_clear(shown, opponents)]
    return spec.model_copy(update={"steps": steps, "notes": spec.notes + unarmed * (spec.duels and not guns)})


def fire_steps(shown: Sequence[Demonstration], target: str) -> list[Step]:
    """Return a step for the pilot's missiles and one for the gun, as far as each was used against aircraft."""
    taken = [(each, shot) for each in shown for shot in shots_in(each)]
    steps = []
    for name, guided in (("missile", True), ("gun", False)):
        if some := [(each, shot) for each, shot in taken if shot.guided == guided]:
            keys = _envelope(some)
            keys |= _effect(some, keys["range_m"])
            note = f"{len(some)} shot{'s' * (len(some) > 1)}, of which {sum(_hit(*each) for each in some)} hit"
            note += " (the chance counts one more hit and one more miss, so that a few shots never make it certain)"
            evidence = Evidence(demonstrations=len({each for each, _ in some}), of=len(shown), note=note)
            steps.append(Step.model_validate({"id": name, "fire": {"target": target, **keys}, "evidence": evidence}))
    return steps


def shots_in(shown: Demonstration) -> list[Shot]:
    """Return the pilot's shots at aircraft."""
    own = [shot for shot in fired(shown.recording) if shot.entity == shown.entity and shot.target >= 0]
    return [
        shot
        for shot in own
        if shown.start_s <= shot.start_s <= shown.end_s
        and shown.recording.kind[shot.target] == AIR
        and np.isfinite(_sight(shown, shot, shot.start_s).range_m)
    ]


def _sight(shown: Demonstration, shot: Shot, when_s: Floats | float, from_s: float | None = None) -> Pair:
    own = shown.recording.sample(shot.entity, when_s if from_s is None else from_s)
    return pair(own, shown.recording.sample(shot.target, when_s))


def _envelope(taken: Sequence[Taken]) -> dict[str, Any]:
    """Return the least range and angle that hold nearly all the shots, and how long the pilot waited within them."""
    sights = [_sight(shown, shot, shot.start_s - _BEFORE_S) for shown, shot in taken]
    at_launch = np.array([(sight.range_m[0], sight.off_nose_deg[0]) for sight in sights])
    range_m, off_nose_deg = np.quantile(at_launch, _ENVELOPE_QUANTILE, axis=0, method="higher")
    range_m, off_nose_deg = 50 * math.ceil(range_m / 50), min(math.ceil(off_nose_deg + _LEAST_OFF_NOSE_DEG), 180)
    since_s = [np.inf] + [
        shot.start_s - last.start_s if shown is before else np.inf for (before, last), (shown, shot) in pairwise(taken)
    ]
    inside = [(sight.range_m <= range_m) & (sight.off_nose_deg <= off_nose_deg) for sight in sights]
    held_s = np.array([_BEFORE_S[max(int(np.append(each, False).argmin()) - 1, 0)] for each in inside])
    keys = {
        "range_m": range_m,
        "off_nose_deg": off_nose_deg,
        "hold_s": round(float(np.median(held_s[held_s < since_s])), 1),
    }
    gaps_s = [gap_s for gap_s in since_s if gap_s < np.inf]
    return keys | ({"every_s": max(round(float(np.median(gaps_s))), 1)} if gaps_s else {})


def _hit(shown: Demonstration, shot: Shot) -> bool:
    """Tell whether its target was lost as it arrived. Two shots may both have hit."""
    return any(
        loss.entity == shot.target and loss.target >= 0 and abs(loss.start_s - shot.closest_s) < _SAME_HIT_S
        for loss in losses(shown.recording)
    )


def _effect(taken: Sequence[Taken], range_m: float) -> dict[str, Any]:
    """Return the time of flight, the reach if no shot arrived beyond some distance, and the chance of a hit."""
    hit = np.array([_hit(*each) for each in taken])
    arrived = hit | [shot.miss_m < BLAST_M for _, shot in taken]  # such a miss was not for want of reach
    pace = np.array([(shot.closest_s - shot.start_s) / max(shot.range_m, 1.0) for _, shot in taken])  # s per m
    pace_s_per_m = float(np.median(pace[arrived] if arrived.any() else pace))
    flown_m = np.array(
        [
            _sight(
                shown, shot, shot.closest_s if came else shot.start_s + pace_s_per_m * shot.range_m, shot.start_s
            ).range_m
            for (shown, shot), came in zip(taken, arrived, strict=True)
        ]
    )
    keys: dict[str, Any] = {"flight_s": round(pace_s_per_m * range_m, 1), "damage": 100}
    furthest_m = np.fmax.reduce(flown_m[arrived], initial=0.0)
    outrun = arrived.any() & (flown_m > furthest_m)
    if outrun.sum() > 1:  # one miss may as well be chance
        keys["reach_m"], hit = round(float(furthest_m + flown_m[outrun].min()) / 2, -1), hit[~outrun]
    return keys | {"chance": round((hit.sum() + 1) / (len(hit) + 2), 2)}  # Laplace's rule of succession
