"""From scenarios to entries: run, vet and label."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from wakeline.geometry.kinds import KINDS
from wakeline.learning.knowledge.course import TRAITS, Course
from wakeline.learning.knowledge.seeds import OWN, Data
from wakeline.learning.knowledge.story import ENCOUNTERS, LABELS, RELATIVE, names, story
from wakeline.motion.positions import Track
from wakeline.motion.samples import Samples
from wakeline.partitions.code import code_digest
from wakeline.recognition.labels import label_track
from wakeline.recognition.matches import Match
from wakeline.runtime.command import Event
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import as_document
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.world import Actor, Run
from wakeline.simulation.world_coast import WORLD

SEED = "seed"  # the source of every sampled entry
_FAULTS = {"ground_strike": "crash", "grounding": "crash", "contact": "contact"}
_ALIKE = 1.25  # runs of one story whose traits all fall in the same steps of this ratio are near-duplicates


@dataclass(frozen=True)
class Subject:
    """An entity of a scenario that may become an entry."""

    entry: str
    source: str
    scenario: Data
    entity: str
    row: int  # in the run
    target: int  # the same, or -1
    actor: Actor


def digest(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:12]


def entry_id(*content: Any) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    return "k" + digest(*content)[:-1]


def run_together(scenarios: Sequence[Data], source: str, entries: Sequence[str], folder: Path = Path()) -> list[Data]:
    """Return the entry of `own` in each scenario. They lie far apart and share one world, which is far quicker."""
    entities: list[Data] = []
    rows = []
    for number, scenario in enumerate(scenarios):
        rows.append(len(entities))
        for entity in scenario["entities"]:
            roles = {role: f"{number}.{other}" for role, other in entity.get("roles", {}).items()}
            entities.append(entity | {"id": f"{number}.{entity['id']}", "roles": roles})
    joint = scenarios[0] | {"entities": entities, "duration_s": max(each["duration_s"] for each in scenarios)}
    staged = stage(_rooted(joint, folder))
    subjects = [
        Subject(
            entry, source, scenario, OWN, row, row + 1 if scenario["entities"][1:] else -1, staged.world.actors[row]
        )
        for entry, scenario, row in zip(entries, scenarios, rows, strict=True)
    ]
    return _entries(subjects, staged.run())


def run_alone(scenario: Data, source: str, variation: Any, folder: Path) -> list[Data]:
    """Return an entry for each aircraft and ship that the scenario gives a controller, and that is there throughout."""
    staged = stage(_rooted(scenario, folder))
    run, roles, ids = staged.run(), staged.world.roles(), staged.world.states.ids
    subjects = [
        Subject(entry_id(source, ids[row], variation), source, scenario, ids[row], row, int(roles[row, 0]), actor)
        for row, actor in staged.world.actors.items()
        if actor.controller and actor.controller.kind != "team" and not actor.transient
        if run.states.kind[row] in LABELS
    ]
    return _entries(subjects, run)


def _rooted(part: Data, folder: Path) -> Data:
    """Return the scenario with the files that it names found from this folder."""
    rooted = dict(part)
    for key, value in part.items():
        if (
            key in ("land", "background", "traffic", "file", "controller", "controls")
            and value
            and (key, value) != ("land", WORLD)
        ):
            rooted[key] = _rooted(value, folder) if isinstance(value, dict) else str(folder / value)
    return rooted | {key: [_rooted(each, folder) for each in part[key]] for key in ("entities", "flows") if key in part}


def _entries(subjects: Sequence[Subject], run: Run) -> list[Data]:
    events: dict[int, list[Event]] = defaultdict(list)
    for event in run.events:
        for row in {event.row, event.other if event.event == "contact" else event.row}:
            events[row].append(event)
    simulator = f"wakeline {version('wakeline')} ({code_digest()[:12]})"
    return [_entry(subject, run, events[subject.row]) | {"simulator": simulator} for subject in subjects]


def _entry(subject: Subject, run: Run, events: Sequence[Event]) -> Data:
    duration_s, kind, spec = subject.scenario["duration_s"], int(run.states.kind[subject.row]), subject.actor.controller
    assert spec is not None
    time_s = run.time_s[run.time_s <= float(duration_s)]
    events = [event for event in events if event.time_s <= time_s[-1]]
    motions = [run.motion[:, : len(time_s), row] for row in (subject.row, subject.target) if row >= 0]
    tracks: list[Track] = [(time_s, motion[0], motion[1], motion[2]) for motion in motions]
    own, *targets = (Samples(np.isfinite(motion[0]), *motion) for motion in motions)
    course = Course.of(time_s, own, targets[0] if targets else None)
    told = story(label_track(tracks[0], kind, tracks[1] if tracks[1:] else None), kind)
    steps = _steps(spec, kind, events)
    labels = [_label(match, course, steps) for match in told]
    spec = spec.model_copy(update={"limits": spec.limits or subject.actor.vehicle.limits()})
    return {
        "entry": subject.entry,
        "kind": KINDS[kind],
        "source": subject.source,
        "entity": subject.entity,
        "story": " ".join(names(told)),
        "fault": next((_FAULTS[event.event] for event in events if event.event in _FAULTS), ""),
        "likeness": digest(subject.source, subject.entity, [_coarsely(label) for label in labels]),
        "labels": labels,
        "controller": json.dumps(as_document(spec)),
        "scenario": json.dumps(subject.scenario, default=str),
        "tracks": [dict(zip(("time_s", "lat", "lon", "alt_m"), track, strict=True)) for track in tracks],
    }


def _steps(spec: ControllerSpec, kind: int, events: Sequence[Event]) -> list[tuple[float, Data]]:
    """Return when each step began and what it does, for controllers whose steps can be lent to another."""
    if spec.kind == "maneuvers" and not any(step.when or step.after or step.next[1:] for step in spec.steps):
        begun_s = [event.time_s for event in events if event.event == "maneuver"]
        maneuvers = [
            step.maneuver.model_dump(exclude_none=True, exclude={"target", "floor_m"})
            for step in spec.steps
            if step.maneuver
        ]
        return list(zip(begun_s, maneuvers, strict=False))
    if spec.kind != "network" or KINDS[kind] != "sea":
        return []
    begun = {event.detail.partition(":")[0]: event.time_s for event in events if event.event == "step"}
    steps = [
        (at_s, {"name": step.kind, **step.chosen.model_dump(exclude_defaults=True)})
        for step in spec.steps
        if (at_s := begun.get(step.id or step.kind, math.inf if step.after or step.when else 0.0)) < math.inf
    ]
    return sorted(steps, key=lambda step: step[0])


def _label(match: Match, course: Course, steps: Sequence[tuple[float, Data]]) -> Data:
    ends_s = [*(at_s for at_s, _ in steps[1:]), math.inf]
    shared = [
        (min(end_s, match.end_s) - max(at_s, match.start_s), json.dumps(step))
        for (at_s, step), end_s in zip(steps, ends_s, strict=False)
        if _is_meant(match.maneuver, step)
    ]
    shared_s, step = max(shared, default=(0.0, ""))
    traits = course.traits(match.start_s, match.end_s) | ({} if match.maneuver in RELATIVE else {"range_m": math.nan})
    label = {"label": match.maneuver, "start_s": match.start_s, "quality": match.quality}
    return label | traits | {"step": step if shared_s > 0 else ""}


def _is_meant(label: str, step: Data) -> bool:
    """Tell whether this step would show the label anywhere, and did not just happen to."""
    if step["name"] == "steer":
        return label != "station_keeping" and ("turn_rate_dps" in step) != (label in ENCOUNTERS)
    meant = {"orbit": ("turn_left", "turn_right"), "station_keeping": ("maintain_station",)}
    return step["name"] in meant.get(label, (label,))


def _coarsely(label: Data) -> list[Any]:
    steps = np.log([label[trait] + least for trait, least in TRAITS.items()]) / np.log(_ALIKE)
    return [label["label"], bool(label["step"]), *np.nan_to_num(np.floor(steps)).tolist()]
