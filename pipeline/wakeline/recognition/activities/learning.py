"""Learning an activity from a few marked spells, with nothing marked as its opposite.

This is learning from positive and unlabelled data, in two steps. The first picks fixes that can be relied on to be
something else: those beside the spells, and those far from them in kind. The second fits a logistic regression.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, SEA
from wakeline.recognition.activities.features import (
    APART,
    NEAR_STEPS,
    TOLERANCES,
    WIDE_STEPS,
    Fixes,
    Sampling,
    columns,
    fixes_of,
)
from wakeline.recognition.activities.model import DEFINING, FAR, HOLDING_MPS, Activity, Usual
from wakeline.recognition.examples import Example
from wakeline.recognition.scene import Scene

_STEPS_S = {AIR: (4.0, 30.0), SEA: (60.0, 300.0)}  # the finest and the coarsest
_OTHER_STEPS_S = (10.0, 60.0)
_STEPS_A_SPELL = 32
ROUND_AND_ROUND_DEG = 540.0  # no figure turns so far to one hand, unless it is a spin
_ONE_HAND_SHARE = 0.7  # of all its turning
_CIRCLING_STEP_DEG = 30.0  # what circles gets a step in which it turns no further than this
_MOST_FIXES, _MOST_ENTITIES = 400, 200  # of each sort that is learned from, and of a recording
_SURROUNDINGS = np.tile(columns("speed_before", "speed_after"), 2)
_SPEEDS = columns("speed", "speed_in", "speed_out", "speed_before", "speed_after")
_TURNS = columns("turn", "lasting_turn")
_ALIKE = 0.5  # tolerances
# These were chosen on three of the five creel boats, the IGC flights and simulated fisheries.
_RANGE_SHARE = 0.25  # of the examples' interquartile range, which widens a tolerance
_WANDERING = 1.6  # times the tolerance of a lasting turn: so much it differs by chance, or between craft that circle
_JITTER = 0.8  # tolerances by which copies of the examples are moved, to stand for other vehicles
_FAR_SURROUNDINGS = 0.8  # tolerances
_UNEXPLAINED_SHARE = 0.2  # of the fixes just outside the spells. If more look like the spells, surroundings count
_NEGATIVE_WEIGHT, _MOST_RARITY, _INVERSE_PENALTY = 0.7, 8.0, 300.0


class _MarkedSpell(NamedTuple):
    fixes: Fixes
    marked: Ints

    @property
    def turned_deg(self) -> float:
        """To the right."""
        return float(np.diff(self.fixes.course_deg[self.marked]).sum())


def sampling_for(examples: Sequence[Example]) -> Sampling:
    """Return the time scales that suit these examples. A silence like one of theirs does not end a spell."""
    kind, duration_s = examples[0].kinds[0], float(np.median([each.duration_s for each in examples]))
    reported_s = np.nan_to_num(np.median([each.scene.recording.step_s[each.entity] for each in examples]))
    step_s = np.clip(duration_s / _STEPS_A_SPELL, *_STEPS_S.get(kind, _OTHER_STEPS_S))
    step_s = min(step_s, np.median([_circling_step_s(each) for each in examples]))
    silence_s = max(np.diff(each.scene.recording.time_s[each.rows]).max(initial=0) for each in examples)
    speeds_mps = np.concatenate([each.scene.recording.column("speed_mps")[each.rows] for each in examples])
    stated = 2 * np.isfinite(speeds_mps).sum() > len(speeds_mps)
    return Sampling(kind, float(step_s), float(max(step_s, reported_s)), max(silence_s, duration_s / 2), bool(stated))


def _circling_step_s(example: Example) -> float:
    each_second = Sampling(example.kinds[0], 1.0, 1.0, example.duration_s)
    fixes = fixes_of(example.scene.recording, np.array([example.entity]), each_second)
    course_deg = fixes.course_deg[fixes.between(example.entity, example.start_s, example.end_s)]
    if not len(course_deg) or np.ptp(course_deg) < ROUND_AND_ROUND_DEG:
        return np.inf
    return float(example.duration_s * _CIRCLING_STEP_DEG / np.ptp(course_deg))


def learn_activity(
    name: str, examples: Sequence[Example], others: Sequence[Example], mirror: bool, family: str
) -> list[Activity]:
    """Return the activity that the examples show, once for each hand if it circles.

    `others` are examples of the rest of its family.
    """
    sampling = sampling_for(examples)
    others = [each for each in others if each.kinds[0] == sampling.kind]
    read = _read([*examples, *others], sampling)
    if circles := 2 * sum(map(_circles, _spells(examples, read))) > len(examples):
        # The near window spans half a lap, however long. Thinning like a sparse example's would hide tighter circles.
        step_s = float(np.median([_step_of_lap_s(spell) for spell in _spells(examples, read) if _circles(spell)]))
        sampling = sampling._replace(step_s=step_s, thinned_s=min(step_s / 2, sampling.thinned_s), circles=True)
    if not mirror:
        turned_deg = sum(spell.turned_deg for spell in _spells(examples, read))
        sampling = sampling._replace(hand=int(np.sign(turned_deg)))
    if circles or not mirror:
        read = _read([*examples, *others], sampling)
    spells = _spells(examples, read)
    for example, spell in zip(examples, spells, strict=True):
        if not len(spell.marked):
            raise WakelineError(
                f"{example.place}the example holds too few reports to show how the entity moved. Mark a longer spell."
            )
    # As many fixes of each spell, so that one long spell does not drown the rest.
    evenly = np.linspace(0, 1, _MOST_FIXES // len(spells) + 2, endpoint=False)
    drawn = [(fixes, marked[(evenly * len(marked)).astype(int)]) for fixes, marked in spells]
    positives = np.concatenate([fixes.values[some] for fixes, some in drawn])
    readings = np.concatenate([fixes.readings[some] for fixes, some in drawn])
    low, high = np.quantile(positives, [0.25, 0.75], axis=0)
    rises = _rises(spells) * circles
    tolerances = TOLERANCES * np.where(columns("lasting_turn") & (not circles), _WANDERING, 1)
    # Lift comes and goes within a thermal, so there the climb is judged over a whole spell and not at each fix.
    usual = Usual(low, high, np.where(columns("climb") & bool(rises), np.inf, tolerances + _RANGE_SHARE * (high - low)))
    spell_s = float(np.median([each.duration_s for each in examples])) + sampling.thinned_s
    brief = spell_s < 2 * WIDE_STEPS * _STEPS_S.get(sampling.kind, _OTHER_STEPS_S)[0]
    in_context = brief and _edges_unexplained(spells, usual)
    negatives = _negatives(spells, _spells(others, read), usual, in_context)
    if circles:
        negatives.append((usual.deviations(np.where(_TURNS, 0, positives)), _NEGATIVE_WEIGHT / 2))
        spell_s = NEAR_STEPS * sampling.step_s  # a circle must be completed anyway, so little smoothing is needed
    copies = _jittered(positives, TOLERANCES * np.where(columns("lasting_turn"), _WANDERING, 1))
    log_odds, weights = _fit(usual.deviations(copies), negatives, ~_SURROUNDINGS | in_context)
    typical = np.median(readings, axis=0)
    activity = Activity(name, family, sampling, usual, typical, log_odds, weights, spell_s, (), rises, _slowing(spells))
    if not (circles and mirror):
        return [replace(activity, marked=tuple(each.marked for each in examples))]
    own_hands = {each.marked: 1 if it.turned_deg >= 0 else -1 for each, it in zip(examples, spells, strict=True)}
    marked = {hand: tuple(each for each, own in own_hands.items() if own == hand) for hand in (1, -1)}
    return [replace(activity, sampling=sampling._replace(hand=hand), marked=marked[hand]) for hand in marked]


def _read(examples: Sequence[Example], sampling: Sampling) -> dict[Scene, Fixes]:
    """Return the fixes of the examples' entities, and of some others in their recordings."""
    read = {}
    for scene in dict.fromkeys(each.scene for each in examples):
        some = _some(np.flatnonzero(scene.recording.kind == sampling.kind), _MOST_ENTITIES)
        entities = np.union1d(some, [each.entity for each in examples if each.scene is scene])
        read[scene] = fixes_of(scene.recording, entities, sampling)
    return read


def _spells(examples: Sequence[Example], read: dict[Scene, Fixes]) -> list[_MarkedSpell]:
    return [_MarkedSpell(read[it.scene], read[it.scene].between(it.entity, it.start_s, it.end_s)) for it in examples]


def _some(places: Ints, most: int) -> Ints:
    return np.asarray(places[np.linspace(0, len(places) - 1, min(most, len(places))).astype(int)])


def _distance(usual: Usual, values: Floats) -> Floats:
    return np.asarray(usual.deviations(values)[:, DEFINING].max(axis=1, initial=0))


def _circles(spell: _MarkedSpell) -> bool:
    """Return whether it goes round and round to one hand.

    A boat that has all but stopped may go round too, as she drifts. It is then the slowing that marks the spell.
    """
    turns_deg = np.diff(spell.fixes.course_deg[spell.marked])
    goes_round = abs(turns_deg.sum()) >= max(ROUND_AND_ROUND_DEG, _ONE_HAND_SHARE * np.abs(turns_deg).sum())
    return bool(goes_round and not spell.fixes.slowed_for(spell.marked))


def _step_of_lap_s(spell: _MarkedSpell) -> float:
    time_s, course_deg = spell.fixes.time_s[spell.marked], spell.fixes.course_deg[spell.marked]
    return float(np.ptp(time_s) * _CIRCLING_STEP_DEG / np.ptp(course_deg))


def _slowing(spells: Sequence[_MarkedSpell]) -> float:
    """Return how many times faster than in a spell an entity must go at some time: far less than the examples do."""
    speeds_mps, tops_mps = np.transpose([fixes.speed_and_top_mps(marked) for fixes, marked in spells])
    ratios = np.divide(tops_mps, speeds_mps, out=np.full(len(spells), np.inf), where=speeds_mps > 0)
    return float(min(APART, ratios.min() / APART))


def _rises(spells: Sequence[_MarkedSpell]) -> int:
    """Return 1 if every spell gains height, -1 if every one loses it, and else 0."""
    climbs_mps = np.array([fixes.climb_mps(marked[0], marked[-1]) for fixes, marked in spells])
    return int((climbs_mps > HOLDING_MPS).all()) - int((climbs_mps < -HOLDING_MPS).all())


def _edges_unexplained(spells: Sequence[_MarkedSpell], usual: Usual) -> bool:
    """Return whether the spells begin or end where the motion hardly changes.

    Shooting creels is much like steaming, and what marks it out is that a haul comes just before.
    """
    sides = [_distance(usual, fixes.values[side]) for fixes, it in spells for side in fixes.beside(it, WIDE_STEPS)]
    # Where the likeness goes on and on, the spell was marked only in part.
    alike = sum((side[:NEAR_STEPS] < 1).sum() for side in sides if (side > 1).any())
    return bool(alike > _UNEXPLAINED_SHARE * NEAR_STEPS * len(sides))


def _negatives(
    spells: Sequence[_MarkedSpell], others: Sequence[_MarkedSpell], usual: Usual, in_context: bool
) -> list[tuple[Floats, float]]:
    """Return the deviations of the fixes beside the spells, and of those far from them, each with its total weight."""
    beside, far, count = [], [], 0
    for fixes in dict.fromkeys(spell.fixes for spell in [*spells, *others]):
        deviations, distance = usual.deviations(fixes.values), _distance(usual, fixes.values)
        is_beside, is_far = np.zeros(len(distance), dtype=bool), distance > FAR
        own = [spell.marked for spell in spells if spell.fixes is fixes]
        for side in (side for marked in own for side in fixes.beside(marked, WIDE_STEPS)):
            # A spell may have been marked only in part, and the next one may come soon. What lies between is neither.
            left = np.logical_or.accumulate(distance[side] > _ALIKE)
            is_beside[side[left & ~np.logical_or.accumulate(left & (distance[side] <= _ALIKE))]] = True
            is_beside[side[:NEAR_STEPS]] |= in_context
        for spell in others:
            if spell.fixes is fixes:
                is_beside[_some(spell.marked, WIDE_STEPS)] = True
        is_far |= in_context & (deviations[:, _SURROUNDINGS].max(axis=1, initial=0) > _FAR_SURROUNDINGS)
        for marked in own:
            is_beside[marked] = is_far[marked] = False
        beside.append(deviations[is_beside])
        far.append(deviations[is_far])
        count += len(distance)
    sorts = np.concatenate(beside), np.concatenate(far)
    # Where the activity overlaps its opposite, the boundary depends on how rare it is. These odds are rough, so they
    # count by their square root.
    odds = len(sorts[0]) / sum(len(spell.marked) for spell in spells), len(sorts[1]) / (count - len(sorts[1]))
    weights = _NEGATIVE_WEIGHT * np.clip(odds, 1 / _MOST_RARITY, _MOST_RARITY) ** (0.5 * in_context)
    return [
        (sort[_some(np.arange(len(sort)), _MOST_FIXES)], weight)
        for sort, weight in zip(sorts, weights.tolist(), strict=True)
        if len(sort)
    ]


def _jittered(values: Floats, tolerances: Floats) -> Floats:
    """Return copies of the fixes as other vehicles might make them. A faster vehicle is faster throughout."""
    moves = _JITTER * tolerances * np.random.default_rng(0).standard_normal((_MOST_FIXES, len(tolerances)))
    moves[:, _SPEEDS] = moves[:, :1]
    return np.asarray(values[np.arange(_MOST_FIXES) * len(values) // _MOST_FIXES] + moves)


def _fit(positives: Floats, negatives: list[tuple[Floats, float]], allowed: Bools) -> tuple[float, Floats]:
    """Return the log odds with no deviation, and the cost of each. One that would raise the odds is left out."""
    if not negatives:  # the recordings show nothing else, so only `FAR` can turn a fix away
        return np.inf, np.zeros(positives.shape[1])
    from sklearn.linear_model import LogisticRegression

    sorts = [(positives, 1.0), *negatives]
    deviations = np.concatenate([sort for sort, _ in sorts])
    weights = np.concatenate([np.full(len(sort), weight / len(sort)) for sort, weight in sorts])
    while True:
        model = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cholesky")
        model.fit(deviations * allowed, np.arange(len(deviations)) < len(positives), weights)
        if not (raising := allowed & (model.coef_[0] > 0)).any():
            return float(model.intercept_[0]), -model.coef_[0] * allowed
        allowed = allowed & ~raising
