"""Departures from a step that other traffic explains."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import SEA
from wakeline.geometry.plane import vector_m
from wakeline.learning.network.likelihood import Intervals, has_goal
from wakeline.learning.network.routine import Found
from wakeline.learning.network.surroundings import Surroundings, closest_m
from wakeline.motion.under_way import UNDER_WAY_MPS

_CLOSE_QUARTERS_M = 500.0
_CLEARED = 1.4  # a swerve multiplies the passing distance by at least this,
_CLEARED_M = 50.0  # and adds this; it is also the closest pass that is believed between two reports
_SWERVE_S = (20.0, 600.0)  # the briefest and the longest
_STRAIGHT_DEG = 10.0
_RESUMED = 8.0  # the score that a step must have on both sides of a swerve


class Swerve(NamedTuple):
    number: int  # of the demonstration
    intervals: slice
    passing_m: float


def find_swerves(intervals: Intervals, steps: Sequence[Found]) -> list[Swerve]:
    """Return the times that a step was left and resumed, where to stand on would have brought a stranger close."""
    found: dict[tuple[int, int], Swerve] = {}
    # To turn aside for the same goal every time is no swerve, whoever was near.
    shared = [
        each
        for each in steps
        if each.seen.sum() > 1 and each.seen.all() and has_goal(each.candidate.law, intervals.scale)
    ]
    for number, around in enumerate(intervals.everywhere):
        first, stop = intervals.firsts[number : number + 2]
        for step in steps if around.shown.kind == SEA else ():
            begins, ends = step.spans[number] - first
            for left, resumed in _absences(step.inside[first:stop], around):
                own = begins < ends and begins <= resumed and left <= ends
                own = own and not any(
                    left <= each.spans[number].mean() - first < resumed for each in shared if each is not step
                )
                steady = own and _ran_straight(around, step.candidate.references[number], left, resumed)
                if steady and (passing_m := _cleared_m(around, left, resumed, _references(steps, number))):
                    found[number, left] = Swerve(number, slice(first + left, first + resumed), passing_m)
    return list(found.values())


def unseen_passes_m(intervals: Intervals, steps: Sequence[Found]) -> list[float]:
    """Return each demonstration's closest pass to a stranger between reports so far apart that they hide a swerve."""
    passes_m = []
    for number, around in enumerate(intervals.everywhere):
        strangers = np.setdiff1d(around.neighbours, _references(steps, number)).astype(np.int64)
        strangers = strangers[around.recording.kind[strangers] == SEA]
        blind = around.heard & (np.diff(around.time_s) > _SWERVE_S[0]) & (np.abs(around.velocity_mps) > UNDER_WAY_MPS)
        offsets_m = around.offsets_m(strangers[:, None], around.time_s)
        least_m = closest_m(np.stack([offsets_m[:, :-1], offsets_m[:, 1:]], axis=-1))[:, blind].min(initial=np.inf)
        if around.shown.kind == SEA and least_m < _CLOSE_QUARTERS_M / 2:
            passes_m.append(max(float(least_m), _CLEARED_M))
    return passes_m


def _references(steps: Sequence[Found], number: int) -> list[int]:
    return [step.candidate.references[number] for step in steps]


def _absences(inside: Floats, around: Surroundings) -> Iterator[tuple[int, int]]:
    """Yield the reports between which a step explains nothing, if it explains much both before and after."""
    well = inside > inside.max(initial=0.0) / 2
    runs = np.flatnonzero(np.diff(well, prepend=False, append=False)).reshape(-1, 2)
    for (_, left), (resumed, _) in pairwise(run for run in runs if inside[slice(*run)].sum() > _RESUMED):
        lasted_s = around.time_s[resumed] - around.time_s[left]
        if _SWERVE_S[0] <= lasted_s <= _SWERVE_S[1] and np.median(inside[left:resumed]) < 0:
            yield left, resumed


def _ran_straight(around: Surroundings, entity: int, left: int, resumed: int) -> bool:
    """Return whether a reference kept her course. If she turned, that is why we did."""
    if entity < 0:
        return True
    before_deg, after_deg = around.recording.bow_deg(entity, around.time_s[[left - 1, resumed]])
    return bool(abs(wrap_180(after_deg - before_deg)) < _STRAIGHT_DEG)


def _cleared_m(around: Surroundings, left: int, resumed: int, known: Collection[int]) -> float:
    """Return how far off the stranger passed whom we avoided between these reports, or 0 if there was none."""
    velocity_mps, times_s = (
        around.velocity_mps[left - 1],
        np.linspace(around.time_s[left], around.time_s[resumed + 1], 30),
    )
    own = around.shown.sample(times_s)
    aside_m = vector_m((own.lat[0], own.lon[0]), (own.lat, own.lon)) - velocity_mps * (times_s - times_s[0])
    offsets_m = around.offsets_m(np.setdiff1d(around.about(times_s[0], times_s[-1]), list(known))[:, None], times_s)
    passed_m, would_m = closest_m(offsets_m), closest_m(offsets_m - aside_m)
    avoided = (would_m < _CLOSE_QUARTERS_M) & (passed_m > _CLEARED * would_m + _CLEARED_M)
    avoided &= passed_m < 2 * _CLOSE_QUARTERS_M  # nobody goes further round
    return (
        float(passed_m[avoided].min())
        if avoided.any() and np.abs(around.velocity_mps[[left - 1, resumed]]).min() > UNDER_WAY_MPS
        else 0.0
    )
