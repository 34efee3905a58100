"""What a page asks for in order to draw the exercise."""

import math
from collections import Counter
from contextlib import suppress
from typing import Any

from wakeline.console.dispatch import Name, Visitor, request
from wakeline.console.happenings import concerning, detail_words
from wakeline.console.session import Session
from wakeline.console.takes import controller_name, is_ordered, kind_of, running_behaviors
from wakeline.console.tuning import parameters_of, tunable
from wakeline.console.wording import in_screen_units
from wakeline.errors import WakelineError
from wakeline.formats.ship_codes import type_words
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import controller_key
from wakeline.simulation.live.exercise import Keys
from wakeline.simulation.live.readings import activity, encounter, steered_by, trigger_value
from wakeline.simulation.scenario.staging import Stage
from wakeline.simulation.vehicles.catalogue import SHIPS
from wakeline.simulation.world_coast import IN_SIGHT_M, WORLD, corners_about
from wakeline.study.bookmark import PageView, last_bookmark, remember

_EVENTS_SHOWN = 12


@request
def setting(visitor: Visitor) -> Keys:
    """Return what changes only when the exercise restarts."""
    session = visitor.session
    with session.lock:
        stage, keys, plane, revision = session.exercise.stage, session.exercise.keys, session.plane, session.revision
    land = []
    if "land" in keys:
        from wakeline.simulation.coastlines import read_shapes

        corners = corners_about(plane.lat, plane.lon, IN_SIGHT_M)
        land = plane.coast(stage.coast.shapes if stage and stage.coast else read_shapes(keys["land"], corners))
    return {
        "revision": revision,
        "origin": [plane.lat, plane.lon],
        "land": land,
        "coast": session.workspace.relative(coast) if (coast := keys.get("land", "")) not in ("", WORLD) else coast,
        "vehicles": {"sea": [*keys.get("vehicles", {}), *SHIPS], "air": ["fighter", "warbird"]},
        "ids": stage.world.states.ids if stage else [],
        "entities": _entities(stage) if stage else [],
        "step_s": stage.world.step_s if stage else 1,
    }


def _entities(stage: Stage) -> list[Keys]:
    states, vehicles = stage.world.states, {each.id: each.vehicle for each in stage.scenario.entities}
    return [
        {
            "id": id_,
            "name": stage.names[row],
            "side": stage.sides[row],
            "kind": KINDS[states.kind[row]],
            "type": vehicles[id_] if isinstance(vehicles.get(id_), str) else type_words(states.ship_type[row]),
            "length_m": _finite(states.length_m[row]),
        }
        for row, id_ in enumerate(states.ids)
    ]


@request
def run_events(visitor: Visitor, entity: Name | None = None) -> list[Keys]:
    """Return the exercise's events so far that belong on this entity's timeline."""
    with visitor.session.lock:
        stage = visitor.session.exercise.stage
        events, ids = (stage.world.events[:], [*stage.world.states.ids, ""]) if stage else ([], [])  # row -1 is nobody
    return concerning(
        entity, ((at_s, ids[row], event, ids[other], detail) for at_s, row, event, other, detail in events)
    )


@request
def files(visitor: Visitor) -> Keys:
    workspace = visitor.session.workspace
    demonstrated = {}
    with suppress(WakelineError):  # History and Learn say what is wrong with the table
        rows = workspace.demonstrations()
        uses = rows["use"].str.lower().fillna("train").groupby(rows["controller"].map(controller_key))
        demonstrated = {rows["controller"][each.index[0]]: Counter(each) for _, each in uses}
    return workspace.listing() | {"demonstrated": demonstrated}


@request
def roles_of(visitor: Visitor, file: Name) -> list[str]:
    return list(read_controller(visitor.session.workspace.inside(file)).roles)


@request
def controller_of(visitor: Visitor, entity: Name) -> Keys:
    """Return the graph and the parameters of what drives an entity."""
    session = visitor.session
    with session.lock:
        spec = session.exercise.actor(entity).controller
        numbers = parameters_of(tunable(session, entity)) if spec and not is_ordered(session, entity) else {}
    if spec is None:
        return {"graph": None, "parameters": []}
    graph = spec.graph()
    nodes = {key: in_screen_units(text) for key, text in graph.nodes.items()}
    edges = [(start, end, in_screen_units(words)) for start, end, words in graph.edges]
    return {"graph": {"nodes": nodes, "edges": edges}, "parameters": list(numbers.items())}


@request
def last_view(visitor: Visitor) -> Keys:
    """Return what a page showed last, and once whatever there is to say about the scenario that was opened."""
    session = visitor.session
    with session.lock:
        remark, session.remark = session.remark, ""
    return {"view": last_bookmark(session.workspace).view.model_dump(), "remark": remark}


@request
def keep_view(visitor: Visitor, view: PageView) -> None:
    remember(visitor.session.workspace, view=view)


@request
def frame(visitor: Visitor, entity: Name | None = None, target: Name | None = None) -> Keys:
    session = visitor.session
    with session.lock:
        stage, lesson = session.exercise.stage, session.lesson
        found = {key: getattr(session, key) for key in ("revision", "running", "rate", "name", "fault")}
        found |= {"unsaved": session.file.unsaved, "study": session.workspace.history.revision}
        if stage is None:
            return found | {"time_s": 0, "motion": "", "events": [], "triggers": [], "flags": {}}
        world, ids = stage.world, stage.world.states.ids
        return found | {
            "time_s": world.time_s,
            "motion": session.plane.packed(world.seen_motion()),
            "events": [
                [
                    each.time_s,
                    ids[each.row] if each.row >= 0 else "",
                    each.event,
                    ids[each.other] if each.other >= 0 else "",
                    detail_words(each.event, each.detail),
                ]
                for each in world.events[-_EVENTS_SHOWN:]
            ],
            "triggers": [trigger | {"value": _watched(session, trigger)} for trigger in session.triggers],
            "flags": {name: name in world.flags for name in session.exercise.flags},
            "lesson": lesson
            and {
                "entity": lesson.entity_id,
                "controller": lesson.controller,
                "seconds": lesson.duration_s,
                "logged": len(lesson.log),
                "test": lesson.use == "test",
            },
            "panel": _panel(session, entity, target if target in ids else None) if entity in ids else None,
        }


def _watched(session: Session, trigger: Keys) -> float | None:
    states = session.exercise.world.states
    if trigger["what"] == "flag" or not {trigger["of"], trigger.get("target", trigger["of"])} <= set(states.ids):
        return None
    target = session.exercise.row(trigger["target"]) if "target" in trigger else None
    return _finite(trigger_value(states, trigger["what"], session.exercise.row(trigger["of"]), target))


def _panel(session: Session, entity: str, target: str | None) -> Keys:
    exercise = session.exercise
    world, row, states = exercise.world, exercise.row(entity), exercise.world.states
    other = exercise.row(target) if target and target != entity else steered_by(world, row)
    ordered = {name: getattr(world.command, name)[row] for name in ("course_deg", "speed_mps", "alt_m")}
    readings = {name: getattr(states, name)[row] for name in (*ordered, "roll_deg", "hull")}
    readings |= {f"ordered_{name}": value for name, value in (ordered | exercise.helm.orders.get(row, {})).items()}
    readings |= encounter(states, row, other) if other >= 0 and states.present[other] else {}
    panel: dict[str, Any] = {
        "entity": entity,
        "flies": bool(states.kind[row] == AIR),
        "target": states.ids[other] if other >= 0 else None,
        "readings": {name: _finite(value) if states.present[row] else None for name, value in readings.items()},
        "driven": row in world.actors,
    }
    if row in world.actors:
        file, spec = exercise.driving(entity).get("controller"), world.actors[row].controller
        active, waiting = activity(world, row)
        panel |= {
            "manual": row in exercise.helm.orders,
            "file": file and session.workspace.relative(file),
            "routine_file": _routine_file(session, row),
            "controller": controller_name(session, entity),
            "correcting": row in session.corrections,
            "version": f"{session.revision} {id(spec)}",
            "behaviors": list(map(kind_of, running_behaviors(session, entity))),
            "active": active,
            "waiting": list(map(in_screen_units, waiting)),
        }
    return panel


def _routine_file(session: Session, row: int) -> str | None:
    """Return the file whose lanes a row follows. One of the traffic has its flow's."""
    exercise, spec = session.exercise, session.exercise.world.actors[row].controller
    if not (exercise.stage and spec and any(step.route for step in spec.steps)):
        return None
    written = exercise.keys["entities"]
    file = written[row].get("controller") if row < len(written) else exercise.stage.scenario.entities[row].controller
    return session.workspace.relative(file) if file else None


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
