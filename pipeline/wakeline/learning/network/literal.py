"""The path as it was shown, swerves and all."""

from collections.abc import Sequence

from wakeline.learning.network.holds import find_waits
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.routes import literal_route, most_typical, route_keys
from wakeline.learning.network.scene import Scene
from wakeline.runtime.actions.move_to import MoveTo, Waypoint
from wakeline.runtime.actions.wait import Wait
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step
from wakeline.runtime.triggers import Trigger


def literal_steps(scenes: Sequence[Scene]) -> list[Step]:
    """Return one route, with its stops, along the most typical demonstration; nothing if that never moves."""
    whole = [_leg(scene, scene.time_s[0], scene.time_s[-1]) for scene in scenes]
    scene = scenes[most_typical(whole)]
    route: list[Waypoint] = []
    opening_s, from_s = 0.0, scene.time_s[0]
    for wait in find_waits(scene):
        if wait.reached_s > from_s:
            route += literal_route(_leg(scene, from_s, wait.reached_s))
        if route:
            route[-1] = route[-1].model_copy(update={"stop_s": float(round(wait.dwell_s))})
        else:
            opening_s = round(wait.end_s - scene.time_s[0])
        from_s = wait.end_s
    if scene.index(from_s) < len(scene.time_s) - 1:
        route += literal_route(_leg(scene, from_s, scene.time_s[-1]))
    if not route:
        return []
    move = MoveTo(**route_keys(route))
    evidence = Evidence(demonstrations=1, of=len(scenes), note=f"the path of {scene.shown}")
    if not opening_s:
        return [Step(id="route", move_to=move, evidence=evidence)]
    when = [Trigger(elapsed_s=opening_s)]
    return [
        Step(id="wait", wait=Wait()),
        Step(id="route", after={"wait": "ordering"}, when=when, move_to=move, evidence=evidence),
    ]


def _leg(scene: Scene, from_s: float, to_s: float) -> Phase:
    return Phase(scene, "leg", from_s, to_s, to_s)
