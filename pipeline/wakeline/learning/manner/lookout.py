"""A lookout for a vessel's controller that has none, which leaves alone what was shown."""

from collections.abc import Sequence

import numpy as np

from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import SEA
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.avoid_land import AvoidLand
from wakeline.runtime.manners import OPEN_PASSING_M
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

_PASSING_SHARE = 0.25  # of the closest pass. She plans on more, and with half she would still give way in such a pass
_STEP_S = 5.0


def with_lookout(spec: ControllerSpec, shown: Sequence[Demonstration]) -> ControllerSpec:
    """Return a vessel's controller keeping clear of traffic and of land, and any other as it is."""
    if shown[0].kind != SEA:
        return spec
    steps = [*spec.steps]
    if not any(step.avoid_entities for step in steps):
        closest_m = min(map(_closest_m, shown))
        passing_m = round(_PASSING_SHARE * closest_m) if closest_m < OPEN_PASSING_M else None
        steps.append(Step(avoid_entities=AvoidEntities(passing_m=passing_m)))
    if not any(step.avoid_land for step in steps):
        steps.append(Step(avoid_land=AvoidLand()))
    return spec.model_copy(update={"steps": steps})


def _closest_m(shown: Demonstration) -> float:
    """Return how near she came to another vessel. Only those that reported from around her track are looked at."""
    recording, own = shown.recording, shown.sample(time_s := shown.clock_s(_STEP_S))
    if not own.valid.any():
        return np.inf
    lat, lon = own.lat[own.valid], own.lon[own.valid]
    reach_m = distance_m(lat[0], lon[0], lat, lon).max() + OPEN_PASSING_M
    rows = np.flatnonzero((recording.time_s >= shown.start_s) & (recording.time_s <= shown.end_s))
    rows = rows[distance_m(lat[0], lon[0], recording.lat[rows], recording.lon[rows]) < reach_m]
    others = np.setdiff1d(recording.owner[rows], [shown.entity])
    theirs = recording.sample(others[recording.kind[others] == SEA][:, None], time_s)
    apart_m = distance_m(own.lat, own.lon, theirs.lat, theirs.lon)
    return float(apart_m[theirs.valid & own.valid].min(initial=np.inf))
