"""Scripted pairs of fighters that meet one opponent at long range. They share no code with the product.

In `REACTIVE` the leader patrols until the opponent is within 55 km, and commits. He shoots at 32 km and cranks. When he
is shot at he beams and descends, and he drags if the range falls under 20 km meanwhile. Once the missile is gone he
turns back, and may shoot again. The wingman keeps station until the leader shoots, and then drags.

In `BY_THE_BOOK` the leader goes by ranges and the clock. He commits at 62 km, cranks left at 46 km and climbs for 25 s,
and turns back. He shoots at 27 km and drags to the right, until the range is 33 km again. The wingman keeps station
until the leader is within 46 km, beams for 30 s, turns back, and drags when the opponent shoots.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from synthetic.traffic import GEOD

STEP_S, DURATION_S = 0.25, 260.0
_MISSILE_MPS, _MISSILE_S, _RELOAD_S = 750.0, 32.0, 60.0
_START = pd.Timestamp("2026-03-01", tz="UTC")


class Way(NamedTuple):
    off_deg: float
    speed_mps: float
    alt_m: float | None = None
    hand: float | None = None  # 1 is to the right; by default, away from the opponent


@dataclass
class Flyer:
    """Places are north + i·east."""

    name: str
    side: str
    place_m: complex
    alt_m: float
    course: float
    speed_mps: float
    doing: str = "patrol"
    hand: float = 1.0
    turn_rate: float = 0.0
    climb_mps: float = 0.0
    shot_s: float = -np.inf
    due: tuple[float, str] | None = None
    began_s: float = 0.0
    log: list[tuple[float, str]] = field(default_factory=list)

    @property
    def velocity_mps(self) -> complex:
        return complex(self.speed_mps * np.exp(1j * self.course))

    def lies(self, other: "Flyer") -> float:
        return float(np.angle((other.place_m - self.place_m) / self.velocity_mps))

    def decide(self, time_s: float, doing: str, rng: np.random.Generator) -> None:
        self.due = self.due or (time_s + rng.uniform(0.5, 2.5), doing)

    def fly_tactic(self, time_s: float, opponent: "Flyer", ways: dict[str, Way]) -> None:
        if self.due and time_s >= self.due[0]:
            self.doing, self.due, self.hand = self.due[1], None, -np.sign(self.lies(opponent)) or 1.0
            self.began_s = time_s
            self.log.append((time_s, self.doing))
        if self.doing in ways:
            off_deg, speed_mps, alt_m, hand = ways[self.doing]
            self.fly(self.lies(opponent) + (hand or self.hand) * np.radians(off_deg), speed_mps, alt_m or self.alt_m)
        elif self.doing == "patrol":
            self.fly(0.0, self.speed_mps, self.alt_m)

    def fly(self, turn: float, speed_mps: float, alt_m: float) -> None:
        wanted_rate = np.clip(0.4 * np.angle(np.exp(1j * turn)), -np.radians(9.0), np.radians(9.0))
        self.turn_rate += (wanted_rate - self.turn_rate) * STEP_S / 0.8
        self.climb_mps += (np.clip(0.1 * (alt_m - self.alt_m), -60.0, 60.0) - self.climb_mps) * STEP_S / 2.0
        self.speed_mps += np.clip(0.3 * (speed_mps - self.speed_mps), -4.0, 4.0) * STEP_S
        self.course += self.turn_rate * STEP_S
        self.place_m += self.velocity_mps * STEP_S
        self.alt_m += self.climb_mps * STEP_S


Change = tuple[Flyer, tuple[str, ...], str, bool]  # who, during which tactics, to which, and whether it is due


class Doctrine(NamedTuple):
    ways: dict[str, Way]
    changes: Callable[[float, Flyer, Flyer, Flyer, bool], list[Change]]
    shoots_m: float
    station_m: complex  # ahead + i·right


def _reactive(time_s: float, lead: Flyer, wing: Flyer, bandit: Flyer, threatened: bool) -> list[Change]:
    range_m = abs(bandit.place_m - lead.place_m)
    return [
        (lead, ("patrol",), "commit", range_m < 55e3),
        (lead, ("commit", "turn_back"), "crank", time_s == lead.shot_s),
        (lead, ("crank",), "beam", threatened),
        (lead, ("beam",), "drag", threatened and range_m < 20e3),
        (lead, ("beam", "drag"), "turn_back", not threatened),
        (wing, ("formation",), "drag", time_s == lead.shot_s),
    ]


def _by_the_book(time_s: float, lead: Flyer, wing: Flyer, bandit: Flyer, threatened: bool) -> list[Change]:
    range_m = abs(bandit.place_m - lead.place_m)
    return [
        (lead, ("patrol",), "commit", range_m < 62e3),
        (lead, ("commit",), "crank", range_m < 46e3),
        (lead, ("crank",), "turn_back", time_s > lead.began_s + 25.0),
        (lead, ("turn_back",), "drag", time_s == lead.shot_s),
        (lead, ("drag",), "turn_back", range_m > 33e3),
        (wing, ("formation",), "beam", range_m < 46e3),
        (wing, ("beam",), "turn_back", time_s > wing.began_s + 30.0),
        (wing, ("turn_back",), "drag", time_s == bandit.shot_s),
    ]


REACTIVE = Doctrine(
    {
        "commit": Way(0.0, 290.0),
        "crank": Way(42.0, 260.0),
        "beam": Way(95.0, 270.0, 5000.0),
        "drag": Way(165.0, 310.0),
        "turn_back": Way(0.0, 280.0),
    },
    _reactive,
    32e3,
    1500.0 * np.exp(1j * np.radians(125.0)),
)
BY_THE_BOOK = Doctrine(
    {
        "commit": Way(0.0, 240.0),
        "crank": Way(58.0, 230.0, 9500.0, -1.0),
        "beam": Way(85.0, 250.0),
        "drag": Way(150.0, 320.0, 6000.0, 1.0),
        "turn_back": Way(0.0, 260.0),
    },
    _by_the_book,
    27e3,
    900.0 * np.exp(1j * np.radians(-110.0)),
)


def intercept(seed: int, doctrine: Doctrine) -> tuple[pd.DataFrame, dict[str, list[tuple[float, str]]]]:
    """Return one engagement as traces, and when each of the pair began each tactic or shot."""
    rng = np.random.default_rng(seed)
    course = rng.uniform(0.0, 2 * np.pi)
    lead = Flyer("lead", "blue", 0j, rng.uniform(6500, 8500), course, rng.uniform(200, 220))
    wing = Flyer(
        "wing", "blue", doctrine.station_m * np.exp(1j * course), lead.alt_m, course, lead.speed_mps, "formation"
    )
    bearing = course + rng.uniform(-0.6, 0.6)
    place_m = rng.uniform(72e3, 85e3) * np.exp(1j * bearing)
    bandit = Flyer("bandit", "red", place_m, rng.uniform(6000, 9000), bearing + np.pi, 250.0, "commit")
    bandit_shoots_m, missiles, rows = rng.uniform(22e3, 29e3), [], []
    for time_s in np.arange(0.0, DURATION_S, STEP_S).tolist():
        range_m = abs(bandit.place_m - lead.place_m)
        missiles = [each for each in missiles if time_s < each[2] + _MISSILE_S and each[0].doing != "spent"]
        for shooter, target, within_m in ((lead, bandit, doctrine.shoots_m), (bandit, lead, bandit_shoots_m)):
            if range_m < within_m and abs(shooter.lies(target)) < 0.2 and time_s > shooter.shot_s + _RELOAD_S:
                name, shooter.shot_s = f"{shooter.name}_{time_s:.0f}", time_s
                missile = Flyer(name, shooter.side, shooter.place_m, shooter.alt_m, shooter.course, shooter.speed_mps)
                missiles.append((missile, target, time_s))
                shooter.log.append((time_s, "shot"))
        threatened = any(target is lead for _, target, _ in missiles)
        for flyer, during, doing, due in (
            *doctrine.changes(time_s, lead, wing, bandit, threatened),
            (bandit, ("commit", "turn_back"), "drag", time_s == bandit.shot_s + 4.0),
            (bandit, ("drag",), "turn_back", time_s == bandit.shot_s + 45.0),
        ):
            if due and flyer.doing in during:
                flyer.decide(time_s, doing, rng)
        kinds = [*((each, "air") for each in (lead, wing, bandit)), *((each[0], "other") for each in missiles)]
        rows += [(each.name, each.side, kind, time_s, each.place_m, each.alt_m) for each, kind in kinds]
        if wing.doing == "formation":
            wish_mps = lead.velocity_mps + 0.08 * (
                lead.place_m + doctrine.station_m * np.exp(1j * lead.course) - wing.place_m
            )
            wing.fly(float(np.angle(wish_mps / wing.velocity_mps)), abs(wish_mps), lead.alt_m)
        for flyer, opponent in ((lead, bandit), (wing, bandit), (bandit, lead)):
            flyer.fly_tactic(time_s, opponent, (REACTIVE if flyer is bandit else doctrine).ways)
        for missile, target, _ in missiles:
            _home(missile, target)
    return _traces(f"intercept_{seed}", rows, rng), {"lead": lead.log, "wing": wing.log}


def _home(missile: Flyer, target: Flyer) -> None:
    """Fly straight at the target. It is a training round, and is spent before it gets there."""
    sight_m = target.place_m - missile.place_m
    missile.speed_mps, missile.course = min(missile.speed_mps + 150 * STEP_S, _MISSILE_MPS), float(np.angle(sight_m))
    missile.alt_m += (target.alt_m - missile.alt_m) * missile.speed_mps * STEP_S / abs(sight_m)
    missile.place_m += missile.velocity_mps * STEP_S
    missile.doing = "spent" if abs(sight_m) < 1000.0 else missile.doing


def _traces(name: str, rows: list[tuple[object, ...]], rng: np.random.Generator) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["entity", "side", "kind", "time", "place_m", "alt_m"])
    table = table[(table["time"] % 0.5 == 0)]
    place_m = table.pop("place_m").to_numpy(complex) + rng.normal(size=(len(table), 2)) @ [1, 1j]
    origin = np.ones(len(table))
    lon, lat, _ = GEOD.fwd(-30.0 * origin, 35.0 * origin, np.angle(place_m, deg=True), np.abs(place_m))
    return table.assign(recording=name, lat=lat, lon=lon, time=_START + pd.to_timedelta(table["time"], unit="s"))
