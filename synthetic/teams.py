"""Generated missions for teams: the experiment of eight agents, random grids, and a scripted team to learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from wakeline import api
from wakeline.geometry.earth import moved, offset_m
from wakeline.geometry.kinds import KINDS
from wakeline.runtime.actions.team.navigation import MOVES, CognitiveMap
from wakeline.runtime.actions.team.neurons import untrained
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.ground import GROUND_VEHICLES
from wakeline.simulation.world import Actor, Run, World

ORIGIN = (47.0, 8.0)
UNIT_M, SPEED_MPS = 10.0, 2.0
CONFIGURATIONS = {
    "a": ("all navigate, with fields", {"navigation": 1, "grouping": 1, "imitation": 0}),
    "b": ("members imitate", {"navigation": 0, "grouping": 0, "imitation": 1}),
    "c": ("members use fields", {"navigation": 0, "grouping": 1, "imitation": 0}),
    "d": ("members use fields and imitate", {"navigation": 0, "grouping": 1, "imitation": 1}),
}


def place(east_m: float, north_m: float) -> dict[str, float]:
    lat, lon = moved(*ORIGIN, east_m, north_m)
    return {"lat": float(lat), "lon": float(lon)}


def team(goal_m=(0, 400), mission=None, **keys) -> ControllerSpec:
    mission = {"goal": place(*goal_m), **(mission or {})}
    common = {key: keys.pop(key) for key in ("limits", "roles") if key in keys}
    keys |= {"leader": "leader"} if "roles" in common else {}
    return ControllerSpec(
        steps=[{"team": {"unit_m": UNIT_M, "speed_mps": SPEED_MPS, "mission": mission, **keys}}], **common
    )


def world_of(spec: ControllerSpec, starts_m, vehicle=GROUND_VEHICLES["rover"], **options) -> World:
    states = States([str(n) for n in range(len(starts_m))])
    states.lat[:], states.lon[:] = moved(*ORIGIN, *np.transpose(starts_m).astype(float))
    states.kind[:] = KINDS.index(vehicle.limits().kind)
    return World(states, [Actor(row, vehicle, spec) for row in range(len(states))], **options)


def paths_m(run: Run) -> np.ndarray:
    """Return east and north from the origin, by time and agent."""
    return np.dstack(offset_m(*ORIGIN, run.motion[0], run.motion[1]))


def scattered(random: np.random.Generator, count: int, spread_m: float) -> np.ndarray:
    """Return starts around a leader at the origin, none too near another."""
    starts_m = np.zeros((1, 2))
    while len(starts_m) < count:
        start_m = random.uniform(-spread_m, spread_m, 2)
        if np.linalg.norm(starts_m - start_m, axis=1).min() > 0.3 * spread_m:
            starts_m = np.vstack([starts_m, start_m])
    return starts_m


@dataclass(frozen=True)
class Outcome:
    spec: ControllerSpec
    paths_m: np.ndarray
    energy: np.ndarray  # by second
    mission_s: float  # until the last survivor has arrived; infinite if one never does
    settled_s: float  # until all stand still
    survival: float

    @property
    def mean_energy(self) -> float:
        return self.energy[np.arange(len(self.energy)) <= self.mission_s].mean()


def eight_agents(configuration: str, seed: int, duration_s: float = 650.0) -> Outcome:
    """Run a leader and seven members past trees, a building, a hidden threat and an ambush."""
    random = np.random.default_rng(seed)
    starts_m, centre_m = scattered(random, 8, 45.0), np.array([200, 200]) + random.uniform(-30, 30, 2)
    building = {"points": [place(*centre_m + corner) for corner in ((-40, -20), (40, -20), (40, 20), (-40, 20))]}
    trees = [{"points": [place(*at_m)], "radius_m": 8} for at_m in random.uniform(80, 480, (10, 2))]
    threat = {**place(*random.uniform(370, 420, 2)), "range_m": 50, "risk_per_s": 0.02, "known": False}
    ambush = {**place(*random.uniform(50, 110, 2)), "range_m": 40, "known": False, "appears_s": 55}
    spec = team(
        (560, 560),
        {"obstacles": [building, *trees], "threats": [threat, ambush]},
        weights=CONFIGURATIONS[configuration][1],
    )
    run = world_of(spec, starts_m, seed=seed).run(duration_s)
    hit_s, arrived_s = np.full((2, 8), np.inf)
    for event in run.events:
        if event.event in ("hit", "arrived"):
            (hit_s if event.event == "hit" else arrived_s)[event.row] = event.time_s
    alive, paths = run.time_s[:, None] < hit_s, paths_m(run)
    mission_s = arrived_s[alive[-1]].max() if alive[-1].any() else np.inf
    settled_s = run.time_s[run.motion[3].max(axis=1) > 0.05 * SPEED_MPS].max()
    return Outcome(spec, paths, group_energy(paths / UNIT_M, alive), mission_s, settled_s, alive[-1].mean())


def forces(places: np.ndarray, felt: np.ndarray, between=(1, 1.6, 16, 3.6), from_leader=(1, 1.6, 4, 3.6)) -> np.ndarray:
    """Return the total force on each agent, by time. The first agent that is felt leads."""
    towards = places[:, None, :] - places[:, :, None]
    apart = np.maximum(np.linalg.norm(towards, axis=-1), 0.3)  # a rover is 0.3 units long
    leads = np.arange(felt.shape[1]) == felt.argmax(axis=1)[:, None]
    of_mate, of_leader = (a / apart**alpha - b / apart**beta for a, alpha, b, beta in (between, from_leader))
    pull = np.where(leads[:, None], of_leader, of_mate) * felt[:, None] * (felt & ~leads)[:, :, None]
    return ((pull / apart)[..., None] * towards).sum(axis=2)


def group_energy(places: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """Return the sum of the sizes of the total forces, which is 0 for a group at rest in its fields."""
    return np.linalg.norm(forces(places, alive), axis=-1).sum(axis=1)


def scripted_team(seed: int) -> tuple[pd.DataFrame, float, float]:
    """Return a noisy recording of a team that a few lines of NumPy drive, and its two spacings in metres.

    Its size, scale, exponents, gains and lag are drawn by the seed. Gusts keep pushing the members about.
    """
    random = np.random.default_rng(seed)
    count, unit_m, step_s = int(random.integers(4, 10)), random.uniform(5, 40), 0.1
    mates, leader, alpha, steepness = random.uniform((3, 2, 1.2, 1.5), (5, 3.5, 2.0, 2.5))
    speed_mps, gain, imitation, lag_s = random.uniform((0.08 * unit_m, 3, 0.85, 0.5), (0.2 * unit_m, 8, 1.0, 1.5))
    fields = [(1, alpha, spacing**steepness, alpha + steepness) for spacing in (mates, leader)]
    places_m, velocity_mps, gust_mps = scattered(random, count, 5 * unit_m), np.zeros((count, 2)), np.zeros((count, 2))
    recorded = []
    for tick in range(6000):
        course = 1.2 * np.sin(tick * step_s / 70) + seed
        gust_mps += step_s * -gust_mps / 10 + random.normal(0, 0.03 * speed_mps * step_s**0.5, (count, 2))
        wish_mps = gain * speed_mps * forces(places_m[None] / unit_m, np.ones((1, count), bool), *fields)[0]
        wish_mps += imitation * velocity_mps[0] + gust_mps
        wish_mps /= np.maximum(np.linalg.norm(wish_mps, axis=1, keepdims=True) / (2.5 * speed_mps), 1)
        wish_mps[0] = speed_mps * np.array([np.sin(course), np.cos(course)])
        velocity_mps += (wish_mps - velocity_mps) * step_s / lag_s
        places_m = places_m + velocity_mps * step_s
        if tick % 10 == 0:
            recorded.append(places_m + random.normal(0, 0.02 * unit_m, (count, 2)))
    lat, lon = moved(*ORIGIN, *np.reshape(recorded, (-1, 2)).T)
    time = pd.Timestamp("2026-01-01", tz="UTC") + pd.to_timedelta(np.arange(len(recorded)).repeat(count), unit="s")
    entity = np.tile([str(n) for n in range(count)], len(recorded))
    return (
        pd.DataFrame({"entity": entity, "time": time, "lat": lat, "lon": lon, "kind": "ground"}),
        mates * unit_m,
        leader * unit_m,
    )


def spacing_errors(seed: int) -> list[float]:
    """Return the relative errors of the spacings fitted to a scripted team: between members, and from the leader."""
    table, *true_m = scripted_team(seed)
    spec = api.fit_team(table, leader="0", members=table["entity"].unique().tolist()).steps[0].team
    fitted = (spec.grouping.between_members, spec.grouping.from_leader)
    return [abs(force.spacing * spec.unit_m / spacing_m - 1) for force, spacing_m in zip(fitted, true_m, strict=True)]


def routes_over_best(seed: int, trips: int, side: int = 60, sight: int = 5) -> list[float]:
    """Return the cost of each of an agent's trips across a random grid, over that of Dijkstra's route.

    Half of the walls and threats are unknown until the agent sees them. It keeps its map and network between trips.
    """
    random = np.random.default_rng(seed)
    (x, y), start, goal = np.indices((side, side)), (2, 2), (side - 3, side - 3)
    true, believed = np.ones((2, side, side))
    for index in range(20):
        east, north = random.integers(10, side - 10, 2)
        width, height = random.permutation([1, random.integers(3, 9)])
        wall = np.where((abs(x - east) < width) & (abs(y - north) < height), np.inf, 0)
        extra = wall if index < 14 else random.uniform(1, 20) * (np.hypot(x - east, y - north) < random.uniform(3, 7))
        true, believed = true + extra, believed + extra if index % 2 else believed
    best = _dijkstra(true, start, goal)
    chart, network, ratios = CognitiveMap(believed, goal), untrained(1)[0], []
    for _ in range(trips):
        at, spent = start, 0.0
        while at != goal:
            near = np.hypot(x - at[0], y - at[1]) <= sight
            if (chart.cost != true)[near].any():
                chart.revise(np.where(near, true, chart.cost))
            move = chart.decide(network, *at)
            assert move >= 0, "the network found no move"
            to = (at[0] + MOVES[move][0], at[1] + MOVES[move][1])
            at, spent = to, spent + np.hypot(*MOVES[move]) * (true[at] + true[to]) / 2
        ratios.append(spent / best)
    return ratios


def _dijkstra(cost: np.ndarray, start, goal) -> float:
    walled, numbers = (
        np.pad(cost, 1, constant_values=np.inf),
        np.arange((len(cost) + 2) ** 2).reshape(len(cost) + 2, -1),
    )
    x, y = np.indices(cost.shape).reshape(2, -1, 1) + 1
    east, north = np.array([(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]).T
    spent = np.hypot(east, north) * (walled[x, y] + walled[x + east, y + north]) / 2
    open_ = np.isfinite(spent + walled[x + east, y] + walled[x, y + north])
    ends = numbers[x + 0 * east, y][open_], numbers[x + east, y + north][open_]
    graph = sparse.csr_array((spent[open_], ends), shape=(numbers.size,) * 2)
    return dijkstra(graph, indices=numbers[1:, 1:][start])[numbers[1:, 1:][goal]]
