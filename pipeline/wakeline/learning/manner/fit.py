"""A vessel's manner of meeting others, as a step of her controller."""

from collections.abc import Sequence

import numpy as np

from wakeline.geometry.kinds import SEA
from wakeline.learning.manner.actions import avoidance_in
from wakeline.learning.manner.meetings import RecordedMeeting, meetings_in
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.manners import (
    CONFINED_ACTING_SHARE,
    MAX_RANGE_M,
    OPEN_ACTING_SHARE,
    OPEN_PASSING_M,
    USUAL_CONFINED,
    USUAL_OPEN,
    Manner,
)
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

ACCEPTED_QUANTILE = 0.1  # of her passing distances: the nearest that she accepts, bar mishaps and errors of position
_USUAL_WEIGHT = 3  # the usual manner counts as so many of her own avoidances, so that one odd case does not decide
_LEAST_SIZED = 20  # meetings of known lengths, from which to tell how the distance grows with size
_LEAST_SIZE_RATIO = 2.0


def with_manner(spec: ControllerSpec, shown: Sequence[Demonstration]) -> ControllerSpec:
    """Return the controller keeping clear of traffic as was shown, or unchanged if no meeting was shown."""
    if shown[0].kind != SEA:
        return spec
    company = {entity for role in spec.roles.values() for entity in role.entities}
    by_row = meetings_in(shown, company)
    meetings = [meeting for row in by_row for meeting in row]
    if not meetings:
        return spec
    manners = {
        f"{water}_water": manner_of(its)
        for water, confined in (("confined", True), ("open", False))
        if (its := [each for each in meetings if each.confined == confined])
    }
    avoided = sum(avoidance_in(each) is not None for each in meetings)
    note = f"{len(meetings)} meeting{'s' * (len(meetings) > 1)}, with avoiding action seen in {avoided}"
    evidence = Evidence(demonstrations=sum(map(bool, by_row)), of=len(shown), note=note)
    steps = [
        step.model_copy(update={"avoid_entities": step.avoid_entities.model_copy(update=manners)})
        if step.avoid_entities
        else step
        for step in spec.steps
    ]
    if not any(step.avoid_entities for step in steps):
        steps.append(Step(avoid_entities=AvoidEntities.model_validate(manners), evidence=evidence))
    return spec.model_copy(update={"steps": steps})


def manner_of(meetings: Sequence[RecordedMeeting]) -> Manner:
    """Return the manner of meetings in one kind of water. What they do not show is left out."""
    confined = meetings[0].confined
    usual, acted = USUAL_CONFINED if confined else USUAL_OPEN, [*filter(None, map(avoidance_in, meetings))]
    figures = _passing(meetings, [each.passing_m for each in acted], usual)
    if acted:
        figures["range_m"] = min(round(_typical([each.range_m for each in acted], usual.range_m), -1), MAX_RANGE_M)
        by_engine = sum(each.by_engine for each in acted) + _USUAL_WEIGHT * (usual.engine_share or 0.0)
        figures["engine_share"] = round(by_engine / (len(acted) + _USUAL_WEIGHT), 2)
    if alterations_deg := [each.alteration_deg for each in acted if not each.by_engine]:
        figures["alteration_deg"] = float(np.clip(round(_typical(alterations_deg, usual.alteration_deg)), 2, 60))
    return Manner(**figures)


def _passing(meetings: Sequence[RecordedMeeting], aimed_m: Sequence[float], usual: Manner) -> dict[str, float]:
    """Return the distance that she made for when she acted, but not so wide that she would refuse her own passes.

    A pass that needed no action shows only that she would accept it, not that she wants so much room.
    """
    share = CONFINED_ACTING_SHARE if meetings[0].confined else OPEN_ACTING_SHARE
    passing_m, length_m = np.array([(each.passing_m, each.length_m) for each in meetings]).T
    accepted_m, usual_m = float(np.quantile(passing_m, ACCEPTED_QUANTILE)), usual.passing_m or OPEN_PASSING_M
    if not aimed_m and accepted_m > share * usual_m:
        return {}
    wanted_m = min(_typical(aimed_m, usual.passing_m) if aimed_m else usual_m, accepted_m / share)
    sized = np.isfinite(length_m)
    if sized.sum() < _LEAST_SIZED or length_m[sized].max() < _LEAST_SIZE_RATIO * length_m[sized].min():
        return {"passing_m": round(wanted_m)}
    from sklearn.linear_model import QuantileRegressor

    line = QuantileRegressor(quantile=ACCEPTED_QUANTILE, alpha=0.0).fit(length_m[sized, None], passing_m[sized])
    middle_m = float(np.median(length_m[sized]))
    lengths = float(np.clip(line.coef_[0] * wanted_m / accepted_m, 0.0, min(wanted_m / middle_m, 50.0)))
    return {"passing_m": round(wanted_m - lengths * middle_m), "passing_lengths": round(lengths, 2)}


def _typical(values: Sequence[float], usual: float | None) -> float:
    """Return the median, drawn towards the usual figure the fewer the values are."""
    weight = 1.0 if usual is None else len(values) / (len(values) + _USUAL_WEIGHT)
    return float(np.median(values) ** weight * (usual or 1.0) ** (1.0 - weight))
