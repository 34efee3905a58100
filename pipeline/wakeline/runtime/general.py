"""The controllers that one would use with nothing learned, which a learned one has to beat."""

from wakeline.runtime.actions.rules.action import OPPONENT, Rules
from wakeline.runtime.actions.rules.general import general_rules
from wakeline.runtime.composing import duelling
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import ControllerSpec

_TRAIL_M = {"air": 1000.0, "sea": 200.0, "ground": 30.0}


def general_purpose(limits: Limits | None = None, target: str = OPPONENT) -> ControllerSpec:
    """Return a duellist that has learned nothing, scaled to an aircraft with these limits."""
    return duelling(Rules(target=target, fallback=general_rules(limits)), name="general-purpose", limits=limits)


def general_purpose_like(spec: ControllerSpec) -> ControllerSpec | None:
    """Return the general-purpose rules for a duellist, and for others a plain follower of their first role."""
    if spec.limits is None or not spec.roles:
        return None
    name, role = next(iter(spec.roles.items()))
    if spec.duels:
        return general_purpose(spec.limits, name).model_copy(update={"roles": {name: role}})
    station = {"target": name, "range_m": _TRAIL_M[spec.limits.kind], "bearing_deg": 180, "above_m": 0}
    return ControllerSpec.model_validate(
        {"limits": spec.limits, "roles": {name: role}, "steps": [{"maintain_station": station}]}
    )
