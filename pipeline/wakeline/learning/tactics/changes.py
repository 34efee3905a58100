"""What made a pilot change from one phase to another: a shot, a range or a time.

A phase's triggers are judged together, over every visit to it: the first of them to fire should lead to the phase that
followed, at the time when it did. Forward selection adds triggers while they pay for themselves.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Bools, Floats
from wakeline.learning.tactics.engagements import STEP_S, Engagement
from wakeline.learning.tactics.phases import Phase
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT
from wakeline.runtime.parts import OWN, Evidence
from wakeline.runtime.triggers import Trigger
from wakeline.runtime.wording import trigger_words

_TIMING_S = 3.0  # a pilot's reaction, and the doubt about when a turn began
_REACTION = round(_TIMING_S / STEP_S)
_WORST_S = 15.0  # a trigger that is further out than this had nothing to do with the change
# Some range and some time fit any one change, but a shot at that very moment is no coincidence.
_COSTS = {"shot": 0.5, "distance": 2.0, "lasted_s": 2.5}
_LEADERS_COST = 0.25  # more for watching the leader than for the same thing about oneself
_MOST_THRESHOLDS = 9


class _Candidate(NamedTuple):
    keys: dict[str, Any]
    cost: float
    fires: Floats  # by visit: the samples from its start to the first firing
    values: Floats | None = None  # by visit: what a threshold is compared with, at its end


def branches_for(
    visits: Sequence[Phase], following: Sequence[str], leaders: Mapping[Engagement, int]
) -> list[tuple[str, Trigger]]:
    """Return where one kind of phase leads and when. `following` is by visit, and empty where none is to be learned."""
    lasted, truth = np.array([visit.end - visit.first for visit in visits]), np.array(following)
    options = [
        (to, each) for to in dict.fromkeys(following) if to for each in _candidates(visits, truth == to, leaders)
    ]

    def misfit(fires: Floats, leads_to: NDArray[np.str_]) -> float:
        early_s = STEP_S * (lasted - fires)
        errors_s = np.where(truth == "", np.maximum(early_s, 0.0), np.where(leads_to == truth, np.abs(early_s), np.inf))
        return float(np.minimum(errors_s, _WORST_S).sum() / _TIMING_S)

    def with_another(to: str, added: _Candidate) -> tuple[Floats, NDArray[np.str_]]:
        return np.minimum(fires, added.fires), np.where(added.fires < fires, to, leads_to)

    def total(option: tuple[str, _Candidate]) -> float:
        # A second trigger for one change must account for more than one visit, which some range or time always would.
        again = any(to == option[0] for to, _ in branches)
        return option[1].cost + misfit(*with_another(*option)) + again * _WORST_S / _TIMING_S

    branches: list[tuple[str, Trigger]] = []
    fires, leads_to = np.full(len(visits), np.inf), np.full(len(visits), "")
    while options and total((ranked := sorted(options, key=total))[0]) < misfit(fires, leads_to):
        to, best = ranked[0]
        explained = (truth == to) & (best.fires < fires) & (STEP_S * np.abs(lasted - best.fires) < _WORST_S)
        rival = next((each for other, each in ranked if other == to and each.keys.keys() != best.keys.keys()), None)
        branches.append((to, _trigger(best, rival, explained, visits)))
        fires, leads_to = with_another(to, best)
    return branches


def _trigger(best: _Candidate, rival: _Candidate | None, explained: Bools, visits: Sequence[Phase]) -> Trigger:
    spread = 0.0 if best.values is None or explained.sum() < 2 else round(float(np.std(best.values[explained], ddof=1)))
    evidence = Evidence(
        demonstrations=len({visit.engagement for visit, seen in zip(visits, explained, strict=True) if seen}),
        of=len({visit.engagement for visit in visits}),
        spread=f"±{spread:,.0f} {'s' if 'lasted_s' in best.keys else 'm'}" if spread else "",
        runner_up=f"“{trigger_words(Trigger(**rival.keys))}”" if rival else "",
    )
    return Trigger(**best.keys, spread=spread, evidence=evidence)


def _candidates(visits: Sequence[Phase], taken: Bools, leaders: Mapping[Engagement, int]) -> Iterator[_Candidate]:
    engagements = dict.fromkeys(visit.engagement for visit in visits)
    lasted = np.array([visit.end - visit.first for visit in visits])
    parties = {OWN: {each: each.shown.entity for each in engagements}} | ({LEADER: leaders} if leaders else {})
    for role, entities in (parties | {OPPONENT: {each: each.opponent for each in engagements}}).items():
        for party in ("by", "at"):
            flying = {each: each.in_flight(party, entities[each]) for each in engagements}
            seen = np.array([flying[each.engagement][each.first : each.end + _REACTION].any() for each in visits])
            # Where there was no shot, "no shot in flight" holds at once, and so would explain any brief visit.
            for over in [False] * bool(seen.any()) + [True] * bool(seen[taken].mean() > 0.5):
                fires = _first([flying[visit.engagement][visit.first :] != over for visit in visits])
                late = (lasted - fires)[taken & (np.abs(lasted - fires) <= _REACTION + 1)]
                reaction = max(float(np.mean(late)), 0.0) if len(late) else 0.0
                keys = {"shot": {party: role, "over": over, "reaction_s": round(STEP_S * reaction, 1)}}
                yield _Candidate(keys, _COSTS["shot"] + _LEADERS_COST * (role != OWN), fires + reaction)
    for role, entities in parties.items():
        by_engagement = {each: each.range_from_m(entities[each]) for each in engagements}
        ranges_m = [by_engagement[visit.engagement][visit.first :] for visit in visits]
        ends_m = np.array([each[min(v.end - v.first, len(each) - 1)] for each, v in zip(ranges_m, visits, strict=True)])
        for threshold_m in _thresholds(ends_m[taken], -2):
            for key, sign in (("within_m", -1), ("beyond_m", 1)):
                keys = {"distance": {"of": role, "to": OPPONENT, key: threshold_m}}
                fires = _first([sign * (each - threshold_m) > 0 for each in ranges_m])
                yield _Candidate(keys, _COSTS["distance"] + _LEADERS_COST * (role != OWN), fires, ends_m)
    lasted_s = STEP_S * lasted
    for threshold_s in _thresholds(lasted_s[taken], 0):
        # Nothing is timed from the moment at which a recording happens to begin.
        fires = np.array([threshold_s / STEP_S if visit.first else np.inf for visit in visits])
        yield _Candidate({"lasted_s": threshold_s}, _COSTS["lasted_s"], fires, lasted_s)


def _thresholds(values: Floats, digits: int) -> list[float]:
    """Return the median first, so that it wins a tie."""
    if not len(values := values[np.isfinite(values)]):
        return []
    quantiles = np.quantile(values, [0.5, *np.linspace(0, 1, _MOST_THRESHOLDS)])
    return list(dict.fromkeys(np.round(quantiles, digits).tolist()))


def _first(holds: Sequence[Bools]) -> Floats:
    return np.array([each.argmax() if each.any() else np.inf for each in holds])
