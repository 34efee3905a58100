"""Marks a learned network against the orders that its teacher was given."""

import numpy as np
from pyproj import Geod
from scipy.optimize import minimize

from synthetic.routines.script import as_traces
from wakeline.evaluation.score import energy_score_m
from wakeline.formats.recordings import read_traces
from wakeline.runtime.wording import trigger_words
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


def demonstration(tracks, name="shown", entity="boat", **options):
    return Demonstration.whole(Recording(read_traces(as_traces(tracks, name, **options))), entity)


def faults(spec, orders):
    """Return how the steps, references and triggers differ from the orders. Thresholds may be 10 % out, or 20 s."""
    steps = [step for step in spec.steps if step.kind != "avoid_entities"]
    if [step.kind for step in steps] != [order.do for order in orders]:
        return [f"steps {[step.kind for step in steps]}, not {[order.do for order in orders]}"]
    players = {name: role.entities for name, role in spec.roles.items()} | {"own": ["boat"]}
    found = []
    for number, (step, order) in enumerate(zip(steps, orders, strict=True), 1):
        if order.target and players[step.chosen.target] != [order.target]:
            found.append(f"step {number} refers to {players[step.chosen.target]}, not {order.target}")
        if order.do == "maintain_station" and step.chosen.relative != order.relative:
            found.append(f"step {number} has the wrong sort of bearing")
    for number, (step, before) in enumerate(zip(steps[1:], orders, strict=False), 2):
        if not _is_trigger(step.when, before.until, players):
            found.append(f"step {number} begins on {[trigger_words(each) for each in step.when]}, not {before.until}")
    return found


def _is_trigger(when, until, players):
    if until[0] == "goal" or not when:
        return until[0] == "goal" and not when
    (trigger,) = when
    if until[0] == "near":
        distance = trigger.distance
        if not (distance and distance.to and distance.within_m):
            return False
        return (
            sorted(players[distance.of] + players[distance.to]) == sorted(until[1:3])
            and abs(distance.within_m / until[3] - 1) < 0.1
        )
    if until[0] == "time":
        return trigger.kind in ("on_station_s", "lasted_s") and abs(trigger.chosen - until[1]) < max(20, 0.1 * until[1])
    return trigger.kind == "flag"


def cued(spec, orders, shown):
    """Return the controller with its flags raised when this performance's instructor raised them."""
    content = spec.model_dump(exclude_defaults=True)
    flags = [
        (number, each["flag"])
        for number, step in enumerate(content["steps"])
        for each in step.get("when", ())
        if "flag" in each
    ]
    cues = [number for number, order in enumerate(orders[:-1], 1) if order.until[0] == "flag"]
    for place, (number, flag) in enumerate(flags):
        if (cue := cues[place] if len(flags) == len(cues) else number) in cues:
            flag.update(default_s=shown.began_s[cue], default_after_s=None)
    return type(spec).model_validate(content)


def fixed_station_error_m(trained_on, judged_on, leader_id):
    """Return the error of a point pinned to the leader's bow, at the offset that best fits the training part."""

    def offsets_m(shown):
        time_s = shown.clock_s(1.0)
        own, leader = shown.sample(time_s), shown.recording.sample(shown.recording.index(leader_id), time_s)
        bearing_deg, _, range_m = Geod(ellps="WGS84").inv(leader.lon, leader.lat, own.lon, own.lat)
        angle = np.radians(bearing_deg - leader.course_deg)
        points_m = np.column_stack([range_m * np.sin(angle), range_m * np.cos(angle), own.alt_m - leader.alt_m])
        return points_m[np.isfinite(points_m).all(axis=1)]

    training_m = np.concatenate([offsets_m(shown) for shown in trained_on])
    best = minimize(lambda point: np.linalg.norm(training_m - point, axis=1).mean(), training_m.mean(axis=0))
    return np.linalg.norm(offsets_m(judged_on) - best.x, axis=1).mean()


def replay_errors_m(specs, demonstrations):
    drives = drive([Trial(shown, spec) for spec, shown in zip(specs, demonstrations, strict=True)])
    return np.array([energy_score_m(each) for each in drives])
