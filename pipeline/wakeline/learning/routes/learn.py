"""The route learner: from whole tracks to a controller of one `route` step."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.learning.routes.lay_ups import with_lay_ups
from wakeline.learning.routes.references import keeps_station, named_role, role_for, with_reference
from wakeline.learning.routes.routine import Survey
from wakeline.recognition.frames import Frame
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import MEASURED_TRIPS, TAXIING_MPS
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.runtime.steps import Step
from wakeline.runtime.storage import as_text
from wakeline.traces.demonstration import Demonstration

MOST_BYTES = 195_000  # a file that a person can still page through
_LEAST_LANE_SHARE = 0.3  # of the bytes, which the lanes may have however long the list of demonstrations is
_COARSEST, _LOOSEST = 0.8, 5.0
_LEAST_SHARED = 0.25  # of the way, on lanes that another trip took too
_LEAST_ROUND_TRIPS = 3  # with which a vessel has a routine of calls, even if each trip went another way
_CLEARLY_FEWER = 0.7  # nodes to a pass, as a share of those on the ground, for a reference that nobody named
_SETTLING_TRIPS = 12
_MOST_TURNING_M = 1500.0  # a ship may run straight for miles, but her lane must still be as narrow as a channel


def learn_routes(
    shown: Sequence[Demonstration], most_bytes: int = MOST_BYTES, land: PathLike | None = None, must_repeat: bool = True
) -> ControllerSpec:
    """Return a controller that goes the ways that the demonstrations went, or refuse if they repeat none."""
    survey, used = _in_best_frame(shown)
    if must_repeat and not _is_routine(survey):
        raise NothingToLearnError(
            f"The tracks repeat no route: only {100 * survey.shared:.0f} % of the way was gone twice. Give more trips."
        )
    role = survey.frame.role
    roles = {role: role_for(used, role)} if role else {}
    spec = stamped(ControllerSpec(limits=estimate_limits(used), roles=roles, steps=[], notes=[_note(survey)]), shown)
    spec = with_route(spec, survey, most_bytes, land)
    if shown[0].kind == SEA and role is None:
        route = with_lay_ups(spec.steps[0].route, survey.found.trips)
        return spec.model_copy(update={"steps": [spec.steps[0].model_copy(update={"route": route})]})
    return spec


def with_route(spec: ControllerSpec, survey: Survey, most_bytes: int, land: PathLike | None = None) -> ControllerSpec:
    """Return a controller that has its limits and roles, with the surveyed lanes as its one step."""
    assert spec.limits is not None
    roles, limits = spec.roles, spec.limits
    survey, route = _within(max(most_bytes - _bytes(spec), int(_LEAST_LANE_SHARE * most_bytes)), survey, roles, land)
    steps, limits = [Step(id="routine", route=route)], _with_flying_speed(limits, route)
    return spec.model_copy(update={"steps": steps, "limits": limits, "notes": [_note(survey)]})


def _within(most_bytes: int, survey: Survey, roles: dict[str, Role], land: PathLike | None) -> tuple[Survey, Route]:
    """Return the finest routine that fits: first with fewer points on lanes of single trips, then with fewer lanes."""
    looseness = 1.0
    while True:
        route = survey.route(looseness, land)
        excess = _bytes(ControllerSpec(roles=roles, steps=[Step(id="routine", route=route)])) / most_bytes
        if excess <= 1 or survey.coarseness >= _COARSEST:
            return survey, route
        if looseness < _LOOSEST:
            looseness = min(looseness * 2 * excess, _LOOSEST)
        else:
            survey = survey.coarser(min(max(excess**0.7, 1.05) * survey.coarseness, _COARSEST))


def is_settled(shown: Sequence[Demonstration], spec: ControllerSpec) -> bool:
    """Tell whether the lanes rest on so many trips that no learner of single episodes need be tried."""
    route = spec.steps[0].route
    trips = [max(point.trips for point in lane.points) for lane in route.lanes.values()]
    sails_rounds = shown[0].kind != AIR and sum(trips) >= _LEAST_ROUND_TRIPS * len(shown) and _comes_back(route)
    if not sails_rounds and (sum(trips) < _SETTLING_TRIPS or max(trips) < MEASURED_TRIPS):
        return False
    found = None if route.target else with_reference(shown[:: 1 + len(shown) // _SETTLING_TRIPS], None)
    return found is None or not keeps_station(found[1], found[0])


def _comes_back(route: Route) -> bool:
    """Tell whether a lane was gone twice, or there are as many passages between places as make a round."""
    stops = sum(branch.stop is not None for lane in route.lanes.values() for branch in lane.branches)
    repeats = any(point.trips > 1 for lane in route.lanes.values() for point in lane.points)
    return repeats or stops >= max(len(route.places), _LEAST_ROUND_TRIPS)


def _in_best_frame(shown: Sequence[Demonstration]) -> tuple[Survey, Sequence[Demonstration]]:
    """Return the lanes around the named role, or else wherever the tracks agree best, and the demonstrations used."""
    if (named := named_role(shown)) and (found := with_reference(shown, named)):
        if keeps_station(found[1], named):
            raise NothingToLearnError(f"It keeps station on the {named}, which is no route.")
        return Survey.of(Frame(role=named), found[1]), found[1]
    grounded = Survey.of(Frame.amid(shown), shown, np.inf if shown[0].kind == AIR else _MOST_TURNING_M)
    found = with_reference(shown, None) if grounded.flies or grounded.shared < _LEAST_SHARED else None
    if found and not keeps_station(found[1], found[0]):
        with suppress(NothingToLearnError):
            moving = Survey.of(Frame(role=found[0]), found[1])
            # Aircraft that come down to a ship are tied to her even if she never moved. Others must agree much better.
            allowed = 1 / _CLEARLY_FEWER if found[0] == "carrier" else _CLEARLY_FEWER
            if moving.nodes_per_pass < allowed * grounded.nodes_per_pass:
                return moving, found[1]
    return grounded, shown


def _is_routine(survey: Survey) -> bool:
    if survey.flies:  # nothing else can land, so one landing or take-off is enough
        return survey.shared >= _LEAST_SHARED or survey.ground is not None
    makes_calls = survey.frame.role is None and len(survey.found.trips) >= _LEAST_ROUND_TRIPS  # at places on the chart
    return survey.shared >= _LEAST_SHARED or makes_calls


def _bytes(spec: ControllerSpec) -> int:
    return len(as_text(spec).encode())


def _with_flying_speed(limits: Limits, route: Route) -> Limits:
    """Return the limits with the least speed seen in the air, where the tracks also taxi."""
    aloft_mps = [
        each.speed_mps for lane in route.lanes.values() for each in lane.points if each.height_m and not each.on_ground
    ]
    if route.field_m is None or route.target is not None or not aloft_mps:
        return limits
    flying_mps = min(max(0.8 * np.quantile(aloft_mps, 0.02), TAXIING_MPS), 0.6 * limits.max_speed_mps)
    return limits.model_copy(update={"min_speed_mps": round(float(flying_mps), 1)})


def _note(survey: Survey) -> str:
    trips = len(survey.found.trips)
    return (
        f"The lanes come from {trips} trip{'s' * (trips > 1)}, and {100 * survey.shared:.0f} % of the way was gone "
        "more than once. `wakeline explain --evidence` lists each lane."
    )
