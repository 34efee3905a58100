"""The steps that were found, written out with their keys, links, triggers and evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wakeline.learning.network.evidence import odds_in_words
from wakeline.learning.network.fitting import Candidate
from wakeline.learning.network.goals import tolerance_m
from wakeline.learning.network.likelihood import ABSENT, Intervals, References, has_goal
from wakeline.learning.network.literal import medoid, route_of
from wakeline.learning.network.roles import Roles
from wakeline.learning.network.routine import Found
from wakeline.learning.network.timing import StepVisit, visits_of
from wakeline.learning.network.triggers import inferred_trigger
from wakeline.runtime.laws import Fit, Law
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step

_WINDING = 3  # so many places passed in a row are a route, and no errands of their own
_WAYPOINT_KEYS = ("lat", "lon", "alt_m", "speed_mps")


class Writer:
    def __init__(self, intervals: Intervals, actions: Mapping[Law, str], roles: Roles) -> None:
        self.intervals, self.actions, self.roles = intervals, actions, roles
        self.count = len(intervals.everywhere)

    def steps(self, found: Sequence[Found]) -> list[Step]:
        # The one that is followed is the leader, even if another is approached first.
        for step in sorted(found, key=lambda each: each.candidate.law.ends_at_goal):
            if step.candidate.law.refers:
                names = ("target", "other") if step.candidate.law.ends_at_goal else ("leader", "target", "other")
                self.roles.enrol(_seen_references(step), *names)
        visits, written = visits_of(self.intervals, found), []
        for place, step in enumerate(found):
            action = self._action(step.candidate, step, visits[place])
            written.append(action | {"evidence": self._evidence(step, visits[place])})
            if place:
                # A demonstration that ends on the step before shows how long that can last.
                ends = [each for each in visits[place - 1] if step.seen[each.number] or not each.doubt_s]
                concerned = [
                    _seen_references(each) for each in found[place - 1 : place + 1] if each.candidate.law.refers
                ]
                trigger = inferred_trigger(ends, self.roles, concerned, f"begin_step_{place + 1}")
                goal = has_goal(found[place - 1].candidate.law, self.intervals.scale)
                broken_off = goal and any(each.reached_s is None for each in ends if each.doubt_s)
                written[-1] |= {
                    "when": [trigger] if trigger else [],
                    "link": "interrupting" if broken_off else "ordering",
                }
        return _linked(self._with_routes(written, visits) + _staying_with_her(written, self.intervals.limits))

    def words(self, candidate: Candidate, step: Found, visits: Sequence[StepVisit] = ()) -> str:
        """Return what a candidate would be, in the place of a step."""
        return str(Step(**self._action(candidate, step, visits)).chosen.words(self.intervals.scale.airborne))

    def _with_routes(
        self, written: list[dict[str, Any]], visits: Sequence[Sequence[StepVisit]]
    ) -> list[dict[str, Any]]:
        """Join many passages in a row into a route. One demonstration cannot tell any goal from a bend."""
        runs: list[list[int]] = []
        for place, step in enumerate(written):
            passing = place and "move_to" in written[place - 1] and not written[place - 1]["move_to"]["stop"]
            if passing and "move_to" in step and not step["when"]:
                runs[-1].append(place)
            else:
                runs.append([place])
        joined = []
        for run in runs:
            first, last = written[run[0]], written[run[-1]]
            if len(run) > (1 if self.count == 1 else _WINDING) and (
                route := self._route(visits[run[0]], visits[run[-1]])
            ):
                corner = [{key: first["move_to"][key] for key in _WAYPOINT_KEYS}] * (self.count > 1)
                move = last["move_to"] | {"via": corner + route["via"], "speed_mps": route["speed_mps"]}
                joined.append(first | {"move_to": move, "evidence": last["evidence"]})
            else:
                joined += [written[place] for place in run]
        return joined

    def _route(self, firsts: Sequence[StepVisit], lasts: Sequence[StepVisit]) -> dict[str, Any]:
        """Return the most typical path. Of several, it begins at the first corner, where their ways come together."""
        ends_s = {each.number: each.reached_s or each.end_s for each in lasts}
        spans_s = {
            self.intervals.everywhere[each.number]: (
                each.end_s if self.count > 1 else each.start_s,
                ends_s[each.number],
            )
            for each in firsts
            if each.number in ends_s
        }
        if not spans_s:
            return {}
        typical = medoid(list(spans_s))
        return route_of(typical, *spans_s[typical])[1]

    def _action(self, candidate: Candidate, step: Found, visits: Sequence[StepVisit]) -> dict[str, Any]:
        keys = candidate.law.keys(self._fit(candidate, step, visits))
        if candidate.law.refers:
            keys["target"] = self.roles.name_of(_seen_references(step._replace(candidate=candidate)))
        return {self.actions[candidate.law]: keys}

    def _fit(self, candidate: Candidate, step: Found, visits: Sequence[StepVisit]) -> Fit:
        intervals, numbers = self.intervals, np.flatnonzero(step.seen).tolist()
        reached_s = {each.number: each.reached_s for each in visits if each.reached_s is not None}
        spans, at_goal = [], []
        for number in numbers:
            at, shift = np.arange(*step.spans[number]), intervals.row_shift(number, candidate.references[number])
            spans.append(intervals.span(at + shift))
            at_goal.append(intervals.span(at[intervals.start_s[at] >= reached_s.get(number, np.inf)] + shift))
        near_m = tolerance_m(intervals, step.candidate, step.spans)
        ends_there = all(not each.doubt_s for each in visits)
        found = candidate.values, candidate.doubts, candidate.each[numbers]
        return Fit(*found, spans, at_goal, near_m, ends_there, intervals.scale, intervals.origin)

    def _evidence(self, step: Found, visits: Sequence[StepVisit]) -> Evidence:
        spread, note = step.candidate.law.evidence(self._fit(step.candidate, step, visits))
        rival = step.rival and f"“{self.words(step.rival, step, visits)}”, {odds_in_words(step.log_odds)}"
        return Evidence(demonstrations=len(visits), of=self.count, spread=spread, runner_up=rival or "", note=note)


def _seen_references(step: Found) -> References:
    return tuple(np.where(step.seen, step.candidate.references, ABSENT).tolist())


def _staying_with_her(written: Sequence[dict[str, Any]], limits: Limits) -> list[dict[str, Any]]:
    """An aircraft cannot stop where its last approach ends, so it keeps that place."""
    if limits.kind != "air" or not written or "approach" not in written[-1]:
        return []
    kept = ("target", "range_m", "bearing_deg", "relative", "above_m")
    return [{"maintain_station": {key: value for key, value in written[-1]["approach"].items() if key in kept}}]


def _linked(written: Sequence[dict[str, Any]]) -> list[Step]:
    steps: list[Step] = []
    for number, keys in enumerate(written, 1):
        after = {steps[-1].id: keys.get("link", "ordering")} if steps else {}
        step = Step(**{key: value for key, value in keys.items() if key != "link"})
        steps.append(step.model_copy(update={"id": f"{number}_{step.kind}", "after": after}))
    return steps
