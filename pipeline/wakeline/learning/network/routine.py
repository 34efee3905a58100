"""The routine that the demonstrations share, out of all the steps that the search found in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.learning.network.fitting import Candidate
from wakeline.learning.network.goals import NEAR_SCATTERS, distances_to_goal_m, looseness, stays, tolerance_m
from wakeline.learning.network.likelihood import ABSENT, Intervals, has_goal
from wakeline.learning.network.search import Search
from wakeline.learning.segment import align_steps, gains_alone, total_of, totals_with

_DISSENT = 0.2  # the share of the demonstrations that may lack a step
# The log of the prior odds that a loose helm keeps plain company and has no routine. They count for each
# demonstration, and for two more.
_COMPANY_ODDS = 8.0
_NEARLY = 1.5  # runs of an interval: a step that ends further from its goal was broken off
_FEW_INTERVALS = 8  # in each demonstration: so few always lie close to a station that is fitted to them


class Found(NamedTuple):
    """A step, and where the demonstrations show it."""

    candidate: Candidate
    spans: Ints  # by (demonstration, 2); empty where it is not seen
    inside: Floats  # its score in every interval
    arrived: Bools  # by demonstration: whether it ends at its goal
    slack: float
    rival: Candidate | None = None  # the best of another law or reference
    log_odds: float = np.inf  # against that

    @property
    def seen(self) -> Bools:
        return np.asarray(self.spans[:, 1] > self.spans[:, 0])


def located(search: Search, steps: Sequence[int]) -> list[Found]:
    """Return these of the search's candidates, aligned with the demonstrations."""
    found, scores = [], search.scores
    for step, spans in zip(steps, align_steps(scores, steps), strict=True):
        law, last = search.pool[step].law, spans[:, 1] - 1
        arrived = search.intervals.arrived(law, scores.inside[step, last], scores.ending[step, last], last)
        if law.ends_at_goal:  # what ends it is the same in all, unless all give it up well short
            arrived[:] = any(_nearly_there(search, step, *each) for each in enumerate(spans) if each[1][1] > each[1][0])
        found.append(Found(search.pool[step], spans, scores.inside[step], arrived, search.slack))
    return found


def shared_routine(search: Search) -> tuple[list[Found], list[Found]]:
    """Return the steps that enough demonstrations show, with their runners-up, and then the other steps."""
    pairs = zip(search.steps, located(search, search.steps), strict=True)
    steps = _joined(search, [step for step, each in pairs if not _is_idle(search, step, each)] or search.steps)
    found = located(search, steps)
    kept = _shared(search, found)
    steps = _joined(search, [steps[place] for place in kept])
    left_out = [each for place, each in enumerate(found) if place not in kept and each.seen.any()]
    left_out.sort(key=lambda each: int(each.seen.argmax()))
    if (company := _company(search, steps)) is not None:
        steps, left_out = [company], []
    shared = [_with_rival(search, steps, place, each) for place, each in enumerate(located(search, steps))]
    return [each for each in shared if each.seen.any()], left_out


def _is_idle(search: Search, step: int, found: Found) -> bool:
    """Return whether a step only mends the fit of its neighbours: a run that starts at its goal, or a stay so brief
    that it may be the turn between them."""
    intervals, candidate = search.intervals, found.candidate
    if not candidate.law.ends_at_goal:
        return stays(intervals, candidate.law) and step != search.steps[-1] and bool(np.diff(found.spans).max() < 2)
    seen = np.flatnonzero(found.seen).tolist()
    starts_m = [distances_to_goal_m(intervals, candidate, number, found.spans[number])[0] for number in seen]
    return bool(np.max(starts_m, initial=0.0) < NEAR_SCATTERS * tolerance_m(intervals, candidate, found.spans))


def _nearly_there(search: Search, step: int, number: int, span: Ints) -> bool:
    """Return whether a step ends within about an interval's run of its goal."""
    intervals, last = search.intervals, span[1] - 1
    (left_m,) = distances_to_goal_m(intervals, search.pool[step], number, np.array([last, last + 1]))
    return bool(left_m < intervals.scale.cruise_mps * (intervals.duration_s[last] + intervals.shortest_s) * _NEARLY)


def _shared(search: Search, found: Sequence[Found]) -> list[int]:
    """Return the places of the steps that the demonstrations agree on."""
    seen, count = np.array([each.seen for each in found]), search.count
    latest = np.where(seen, np.arange(len(found))[:, None], -1).max(axis=0)
    kept: list[int] = []
    for place, step in enumerate(found):
        # A demonstration that ends on an earlier shared step says nothing against this one. And a step with no goal
        # takes no time where what ends it holds from the start.
        agreeing = (step.seen | _passes_through(search.intervals, step) | np.isin(latest, kept)).sum()
        needed = (
            count - int(_DISSENT * count) if has_goal(step.candidate.law, search.intervals.scale) else count // 2 + 1
        )
        if agreeing >= needed and 2 * step.seen.sum() >= count:
            kept.append(place)
    return kept


def _passes_through(intervals: Intervals, step: Found) -> Bools:
    """Return the demonstrations that come by a step's goal about where they skip it, on their way to the next."""
    passes = np.zeros(len(step.spans), dtype=np.bool_)
    for number in np.flatnonzero(~step.seen).tolist() if step.candidate.law.ends_at_goal else ():
        reach = int(np.diff(step.spans).max()) + 1
        span = np.clip(step.spans[number] + (-reach, 2 * reach), *intervals.firsts[number : number + 2])
        distances_m = distances_to_goal_m(intervals, step.candidate, number, span)
        near_m = tolerance_m(intervals, step.candidate, step.spans) + np.abs(intervals.moved_m[slice(*span)]) / 2
        passes[number] = (distances_m < near_m).any()
    return passes


def _joined(search: Search, steps: Sequence[int]) -> list[int]:
    """Return the steps with one for any two in a row that share their goal: to get there and to stay is one step."""
    steps, place, scale = list(steps), 0, search.intervals.scale
    staying = {law for law in search.laws if stays(search.intervals, law)}
    may_stay = np.array([each.law in staying for each in search.pool])
    while place < len(steps) - 1:
        first, second = located(search, steps)[place : place + 2]
        if not _same_goal(search.intervals, first, second):
            place += 1
        elif has_goal(first.candidate.law, scale) and may_stay.any():
            totals = totals_with(search.scores, steps[:place] + steps[place + 2 :], place)
            steps[place : place + 2] = [int(np.where(may_stay, totals, -np.inf).argmax())]
        else:
            del steps[place + 1]
    return steps


def _same_goal(intervals: Intervals, first: Found, second: Found) -> bool:
    """Return whether the second step is spent at the first one's goal or, with no goals, is just the same."""
    one, other = first.candidate, second.candidate
    if not has_goal(one.law, intervals.scale):
        return one.law is other.law and bool((np.abs(one.values - other.values) <= one.doubts + other.doubts).all())
    distances_m, varied_m = [], []
    for number in np.flatnonzero(second.seen).tolist():
        begins, ends = second.spans[number]
        later = np.array([(begins + ends) // 2, ends])
        distances_m += distances_to_goal_m(intervals, one, number, later).tolist()
        sight = intervals.span(later[:1] + intervals.row_shift(number, one.references[number])).sight
        own_m, shared_m = (np.asarray(one.law.to_goal_m(values, sight)) for values in (one.each[number], one.values))
        varied_m.append(abs(own_m - shared_m)[0])
    if other.law.ends_at_goal or not distances_m:
        return False
    # A difference within what the goal varies by from day to day is none.
    near_m = max(
        tolerance_m(intervals, each.candidate, each.spans) for each in (first, second)
    ) + NEAR_SCATTERS * np.mean(varied_m)
    return bool(np.median(distances_m) < near_m)


def _company(search: Search, steps: Sequence[int]) -> int | None:
    """Return one step in company with another entity, if that does nearly as well as all the steps that were found.

    A person who follows a ship loosely does something else each day, and only the habit itself is shared.
    """
    named, chosen = search.prior.named, [search.pool[step].law for step in steps]
    keeping = [law for law in search.laws if law.refers and not law.ends_at_goal]
    alone = not any(law.refers for law in chosen) and any(has_goal(law, search.intervals.scale) for law in chosen)
    if not keeping or (alone and not named):
        return None
    usual = max(keeping, key=lambda law: law.share)
    suitable = [each.law is usual and (not named or each.references in named) for each in search.pool]
    totals = np.where(suitable, gains_alone(search.scores), -np.inf)
    (spans,) = align_steps(search.scores, [best := int(totals.argmax())])
    unproven = named and np.diff(spans).sum() < _FEW_INTERVALS * search.count
    loose = 1.0 if unproven else looseness(search.intervals, [(search.pool[best], spans)])
    worst = total_of(search.scores, search.steps) - _COMPANY_ODDS * (search.count + 2) * loose
    # Of those that do, the companion is the one who stays with us longest.
    rivals = np.flatnonzero(totals > worst).tolist()
    return max(rivals, key=lambda at: (_in_company(search, search.pool[at]), totals[at]), default=None)


def _in_company(search: Search, candidate: Candidate) -> int:
    pairs = zip(search.intervals.everywhere, candidate.references, strict=True)
    return sum(int(around.together(who).sum()) for around, who in pairs if who != ABSENT)


def _with_rival(search: Search, steps: list[int], place: int, step: Found) -> Found:
    totals, ours = totals_with(search.scores, steps[:place] + steps[place + 1 :], place), step.candidate
    for at in np.argsort(-totals):
        other = search.pool[at]
        if (other.law, other.references) != (ours.law, ours.references) and ABSENT not in other.references:
            return step._replace(rival=other, log_odds=float(totals[steps[place]] - totals[at]))
    return step
