"""A routine written out as the steps of a network, each with its evidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.learning.network.conditions import inferred_trigger
from wakeline.learning.network.links import Showing, build_links
from wakeline.learning.network.merging import Routine
from wakeline.learning.network.parameters import behavior_of, evidence_for
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.rehearsal import rehearsed
from wakeline.learning.network.scene import Place, Scene, middle, shifted, vector_m
from wakeline.learning.network.stage import Stage
from wakeline.learning.network.swerves import unseen_pass_m
from wakeline.learning.network.triggers import Change
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step


def write_steps(routine: Routine, scenes: Sequence[Scene], limits: Limits) -> list[Step]:
    stages, cast = _with_stops_joined(routine.stages), routine.cast
    changes = _changes(stages)
    links = build_links(
        [{each.scene: _showing(stage, each) for each in ends} for stage, ends in zip(stages, changes, strict=True)]
    )
    ids = [f"{number}_{stage.account.kind}" for number, stage in enumerate(stages, 1)]
    steps = []
    for number, stage in enumerate(stages):
        when = None
        if number:
            before = stages[number - 1]
            references = before.account.players, stage.account.players
            # One that ended on this step shows how long it can last.
            both = [each for each in changes[number - 1] if stage.phase_in(each.scene) or each.is_cut_short]
            both = changes[number - 1] if all(each.is_cut_short for each in both) else both
            when = inferred_trigger(both, cast, references, before.stops, number + 1, len(scenes))
        steps.append(
            Step(
                id=ids[number],
                after={ids[before]: link for before, link in links[number].items()},
                when=[when] if when else [],
                evidence=evidence_for(stage, cast, len(scenes)),
                **behavior_of(stage, stage.account, cast),
            )
        )
    return rehearsed(steps, stages, limits) + _staying_with_her(steps, limits) + _keeping_clear(routine, scenes)


def _staying_with_her(steps: Sequence[Step], limits: Limits) -> list[Step]:
    """An aircraft cannot stop where its last approach ends, so it keeps that place."""
    if limits.kind != "air" or not steps or steps[-1].approach is None:
        return []
    place = steps[-1].approach.model_dump(include={"target", "range_m", "bearing_deg", "relative", "above_m"})
    return [Step.model_validate({"id": "stay", "after": {steps[-1].id: "ordering"}, "maintain_station": place})]


def _keeping_clear(routine: Routine, scenes: Sequence[Scene]) -> list[Step]:
    """Return avoidance if a swerve showed it, or if we passed close traffic between reports that could show none."""
    if routine.swerves:
        passing_m = float(np.median([swerve.passing_m for swerve in routine.swerves]))
        count = len({swerve.scene for swerve in routine.swerves})
        note = f"gave way {len(routine.swerves)} time{'s' * (len(routine.swerves) > 1)}"
    elif passes_m := [each for scene in scenes if (each := unseen_pass_m(scene, routine.cast.known(scene)))]:
        passing_m, count = min(passes_m), len(passes_m)
        note = "assumed, since it passed close traffic and the reports are too far apart to show how"
    else:
        return []
    evidence = Evidence(demonstrations=count, of=len(scenes), note=note)
    return [Step(id="keep_clear", avoid_entities=AvoidEntities(passing_m=round(passing_m, -1)), evidence=evidence)]


def _with_stops_joined(stages: list[Stage]) -> list[Stage]:
    """To move to a place and lie there is one step."""
    joined: list[Stage] = []
    for stage in stages:
        move = joined[-1] if joined and joined[-1].account.kind == "move_to" and not joined[-1].stops else None
        if move and stage.account.kind == "wait" and move.account.reached:
            waits = [stage.phase_in(leg.scene) or leg for leg in move.column]
            column = [
                replace(leg, end_s=max(wait.end_s, leg.end_s)) for leg, wait in zip(move.column, waits, strict=True)
            ]
            # One who was all but there already shows the stop and no leg.
            column += [replace(wait) for wait in stage.column if not move.phase_in(wait.scene)]
            berths_m = np.array([_berth_m(wait, move.account.place) for wait in stage.column])
            berth = replace(move.account, place=shifted(move.account.place, berths_m.mean()), points_m=berths_m)
            joined[-1] = replace(move, column=column, accounts=[berth, *move.accounts[1:]], stops=True)
        elif joined and stage.account.kind == "wait" and (joined[-1].stops or joined[-1].account.kind == "wait"):
            for phase in joined[-1].column:  # two stops with nothing shared between them
                phase.end_s = (stage.phase_in(phase.scene) or phase).end_s
        else:
            joined.append(stage)
    return joined


def _berth_m(wait: Phase, origin: Place) -> complex:
    return middle(vector_m(*origin, wait.scene.own.lat[wait.held], wait.scene.own.lon[wait.held]))


def _changes(stages: list[Stage]) -> list[list[Change]]:
    """Return when each step began, reached its goal and ended. It begins where the last one kept has ended."""
    ended_s: dict[Scene, float] = {}
    changes = []
    for stage in stages:
        for phase in stage.column:
            phase.start_s = ended_s.get(phase.scene, phase.scene.time_s[0])
            phase.reached_s = max(phase.reached_s, phase.start_s)
            phase.end_s = ended_s[phase.scene] = max(phase.end_s, phase.reached_s)
        has_goal = stage.account.reached and stage.account.kind != "wait"
        changes.append(
            [
                Change(each.scene, each.start_s, each.reached_s if has_goal else None, each.end_s, each.arriving_s)
                for each in stage.column
            ]
        )
    return changes


def _showing(stage: Stage, change: Change) -> Showing:
    at_once = stage.account.kind in ("wait", "steer")
    held = at_once or (stage.account.reached and not stage.broken_off)
    return Showing(change.start_s, change.end_s, (change.watched_s, change.end_s) if held else None)
