"""Controllers of earlier format versions, rewritten as the present one."""

from typing import Any

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.maneuver import TARGET
from wakeline.runtime.actions.rules.action import OPPONENT, Rules
from wakeline.runtime.actions.team.action import LEADER, Team
from wakeline.runtime.composing import ManeuverList, enemy_aircraft, in_turn
from wakeline.runtime.documents import validated
from wakeline.runtime.flight.pilot import FLOOR_M
from wakeline.runtime.parts import Height
from wakeline.runtime.spec import ControllerSpec

Data = dict[str, Any]
_COMMON = ("name", "notes", "warnings", "learned_from", "limits", "roles", "controls")


def from_version_1(content: Data, source: PathLike) -> ControllerSpec:
    """Return the same controller in version 2. A fault is refused with its place in the file as it was written.

    Version 1 had four kinds of controller. A network keeps its steps, and each other kind becomes steps of its action.
    All of them always began at the beginning.
    """
    kind = str(content.get("kind"))
    if kind not in _STEPS_OF:
        raise WakelineError(
            f"{source}, at kind: {kind!r:.40} is no kind of controller. Use one of: {', '.join(_STEPS_OF)}."
        )
    common = {key: value for key, value in content.items() if key in _COMMON}
    own = {key: value for key, value in content.items() if key not in (*_COMMON, "format_version", "kind")}
    roles = list(common["roles"]) if isinstance(common.get("roles"), dict) else []
    content = {"format_version": 2, "join": False} | common | _STEPS_OF[kind](own, roles, source)
    spec = validated(ControllerSpec, content, source)
    return _without_air_avoidance(spec) if spec.limits and spec.limits.kind == "air" else spec


def _without_air_avoidance(spec: ControllerSpec) -> ControllerSpec:
    """In version 1 `avoid_entities` did nothing for an aircraft. The step stays, since others may be linked to it."""
    idle = {"avoid_entities": AvoidEntities(passing_m=0)}
    return spec.model_copy(
        update={"steps": [each.model_copy(update=idle) if each.avoid_entities else each for each in spec.steps]}
    )


def _network(own: Data, roles: list[str], source: PathLike) -> Data:
    return own


def _rules(own: Data, roles: list[str], source: PathLike) -> Data:
    steps = {"steps": [{"rules": validated(Rules, own, source)}]}
    return steps if roles else steps | {"roles": {OPPONENT: enemy_aircraft()}}


def _team(own: Data, roles: list[str], source: PathLike) -> Data:
    return {"steps": [{"team": validated(Team, own | ({"leader": LEADER} if roles else {}), source)}]}


class _Maneuvers(ManeuverList):
    floor_m: Height = FLOOR_M


def _maneuvers(own: Data, roles: list[str], source: PathLike) -> Data:
    """Its target was its first role, by whatever name."""
    written, target = validated(_Maneuvers, own, source), next(iter(roles), TARGET)
    maneuvers = [
        each.model_copy(update={"floor_m": written.floor_m} | ({"target": target} if each.roles() else {}))
        for each in written.maneuvers
    ]
    needs_role = not roles and any(each.roles() for each in maneuvers)
    return {"steps": in_turn(maneuvers)} | ({"roles": {TARGET: enemy_aircraft()}} if needs_role else {})


_STEPS_OF = {"network": _network, "rules": _rules, "team": _team, "maneuvers": _maneuvers}
