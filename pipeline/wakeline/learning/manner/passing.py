"""A controller for a vessel that was shown only meeting others: she goes on her way, and keeps clear of them."""

from collections.abc import Sequence

import numpy as np

from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import SEA
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.steer import Steer
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

_FEWEST = 3  # demonstrations, so that one can be left out to try it on
_FARTHER = 2.0  # times the passing distance, at which the other is at both ends of a meeting
_LOOKS = 50


def only_passes(shown: Sequence[Demonstration]) -> bool:
    """Tell whether in most demonstrations a vessel that was named for a role comes near and goes away again."""
    return shown[0].kind == SEA and len(shown) >= _FEWEST and 2 * sum(map(_passes, shown)) > len(shown)


def learn_passing(shown: Sequence[Demonstration]) -> ControllerSpec:
    """Return the steps. Her manner of keeping clear is fitted afterwards, as for any vessel."""
    steps = [Step(id="on_her_way", steer=Steer()), Step(avoid_entities=AvoidEntities())]
    return stamped(ControllerSpec(limits=estimate_limits(shown), steps=steps), shown)


def _passes(shown: Demonstration) -> bool:
    if len(shown.roles) != 1:
        return False
    time_s, (other,) = np.linspace(shown.start_s, shown.end_s, _LOOKS), shown.roles.values()
    own, hers = shown.sample(time_s), shown.recording.sample(shown.recording.index(other), time_s)
    range_m = distance_m(own.lat, own.lon, hers.lat, hers.lon)
    range_m = range_m[np.isfinite(range_m)]
    return bool(len(range_m) and min(range_m[0], range_m[-1]) > _FARTHER * range_m.min())
