"""Units of a build: a batch of sampled seeds, a user's scenario, or a controller."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from wakeline.errors import WakelineError
from wakeline.learning.knowledge.entries import SEED, digest, entry_id, run_alone, run_together
from wakeline.learning.knowledge.knobs import knobs_of, turned
from wakeline.learning.knowledge.seeds import LATITUDE, OWN, Data, draw_labels, seed_scenario, start_at, successions
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.scenario.text import read_yaml
from wakeline.simulation.world_coast import WORLD

BATCH = 64
_SCENARIOS, _CONTROLLERS = (".yaml", ".yml"), (".json",)
_SPREAD_STEPS = 6.0  # the standard deviation of a varied number, in steps of its knob
_SITUATIONS = ((0.0, 180.0, 90.0), (0.0, 0.0, 12.0), (60.0, 300.0, 45.0))  # the other's bearing, heading, seconds away
_TRIAL_S = {"air": 120, "sea": 1200}


class BuildUnit(Protocol):
    def key(self) -> str:
        """Return what changes whenever its entries would, the code apart."""

    def run(self) -> list[Data]: ...


def _far_apart_lon(number: int) -> float:
    return -160.0 + 320.0 * number / BATCH


@dataclass(frozen=True)
class Sampled:
    kind: int
    seed: tuple[int, ...]
    seen: Mapping[str, int]  # how often each label follows each other in the base so far

    def key(self) -> str:
        return digest(self.kind, self.seed, self.seen)

    def run(self) -> list[Data]:
        random, seen, scenarios = np.random.default_rng(self.seed), dict(self.seen), []
        for number in range(BATCH):
            labels = draw_labels(self.kind, seen, random)
            seen |= {pair: seen.get(pair, 0) + 1 for pair in successions(labels)}
            scenarios.append(seed_scenario(self.kind, labels, _far_apart_lon(number), random))
        return run_together(scenarios, SEED, [entry_id(scenario) for scenario in scenarios])


@dataclass(frozen=True)
class OwnScenario:
    path: Path
    name: str
    variation: tuple[int, ...]  # the seed and a number, or nothing for the scenario as it is written

    def key(self) -> str:
        files = [self.path, *(self.path.parent / name for name in _files_named(read_yaml(self.path)))]
        return digest(self.name, self.variation, [file.read_bytes().hex() for file in files if file.is_file()])

    def run(self) -> list[Data]:
        stage(self.path)  # so that a fault is reported with its line
        scenario = read_yaml(self.path)
        if self.variation:
            knobs, random = list(knobs_of(scenario)), np.random.default_rng(self.variation)
            values = [knob.value and knob.value + knob.step * _SPREAD_STEPS * random.normal() for knob in knobs]
            scenario = turned(scenario, knobs, values)
        return run_alone(scenario, self.name, self.variation, self.path.parent)


def _files_named(part: object) -> Iterator[str]:
    for key, value in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        if key in ("land", "background", "file", "controller", "controls") and isinstance(value, str):
            yield from [value] * ((key, value) != ("land", WORLD))
        yield from _files_named(value)


@dataclass(frozen=True)
class OwnController:
    """It is met head on, from ahead and from the side by whoever fills its roles."""

    path: Path
    name: str

    def key(self) -> str:
        return digest(self.name, self.path.read_bytes().hex())

    def run(self) -> list[Data]:
        spec = read_controller(self.path)
        if spec.kind == "team" or (spec.limits and spec.limits.kind not in _TRIAL_S):
            return []
        scenarios = [self._scenario(spec, number) for number in range(1 if _first_place(spec) or not spec.roles else 3)]
        entries = [entry_id(self.name, number) for number in range(len(scenarios))]
        return run_together(scenarios, self.name, entries, self.path.parent)

    def _scenario(self, spec: ControllerSpec, number: int) -> Data:
        kind = spec.limits.kind if spec.limits else "air" if spec.piloted else "sea"
        vehicle = "fighter" if kind == "air" else "patrol_boat"
        speed_mps = round(0.7 * spec.limits.max_speed_mps, 1) if spec.limits else 230.0 if kind == "air" else 8.0
        motion = {"speed_mps": speed_mps} | ({"alt_m": 5000.0} if kind == "air" else {})
        lat, lon = _first_place(spec) or (LATITUDE, _far_apart_lon(number))
        own = {"id": OWN, "controller": self.path.name, "start": start_at(lat, lon, 0.0, 0.0, **motion)}
        entities = [own | {"roles": {role: f"the {role}" for role in spec.roles}}]
        entities[0] |= {} if spec.limits else {"vehicle": vehicle}
        bearing_deg, heading_deg, away_s = _SITUATIONS[number]
        for place, role in enumerate(spec.roles):
            start = start_at(lat, lon, speed_mps * away_s + 300, bearing_deg + 5 + 40 * place, **motion)
            start |= {"heading_deg": heading_deg, "speed_mps": round(0.8 * speed_mps, 1)}
            entities.append({"id": f"the {role}", "vehicle": vehicle, "start": start})
        return {"duration_s": _TRIAL_S[kind], "entities": entities}


def _first_place(spec: ControllerSpec) -> tuple[float, float] | None:
    moves = [step.move_to for step in spec.steps if step.move_to]
    place = (moves[0].via or moves)[0] if moves else None
    return (place.lat, place.lon) if place else None


def own_units(paths: Sequence[Path], variations: int, seed: int) -> list[BuildUnit]:
    """Return the units for these files, and for those in these folders."""
    units: list[BuildUnit] = []
    for path in dict.fromkeys(file for each in paths for file in _files(each)):
        name = f"{path.parent.name}/{path.name}"
        if path.suffix.lower() in _CONTROLLERS:
            units.append(OwnController(path, name))
        else:
            units += [OwnScenario(path, name, (seed, number) if number else ()) for number in range(variations + 1)]
    return units


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        files = [file for file in path.iterdir() if file.is_file() and not file.name.startswith(".")]
        return sorted(file for file in files if file.suffix.lower() in _SCENARIOS + _CONTROLLERS)
    if path.suffix.lower() not in _SCENARIOS + _CONTROLLERS:
        raise WakelineError(f"{path}: is neither a scenario (.yaml) nor a controller (.json). Add one of those.")
    return [path]
