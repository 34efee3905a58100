"""Seed scenarios: a few manoeuvres in a row, with their parameters drawn at random."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import moved
from wakeline.geometry.kinds import AIR
from wakeline.learning.knowledge.story import EXTREME, FIGURES, LABELS, RELATIVE, STRAIGHT, TACTICS
from wakeline.runtime.actions.maneuver import OFF_DEG, TARGET
from wakeline.simulation.vehicles.catalogue import SHIPS

Data: TypeAlias = dict[str, Any]

OWN = "own"
LATITUDE = 30.0
_LENGTHS, _LENGTH_SHARES = (1, 2, 3), (0.25, 0.45, 0.3)
_FIGURE_S = 50.0  # allowed for one, which ends by itself
_SHIPS = ("rhib", "patrol_boat", "tug", "frigate", "ferry")


def successions(labels: Sequence[str]) -> list[str]:
    """Return each label with the one before it. These are what a base counts, to know what it lacks."""
    return [f"{before}>{label}" for before, label in zip(["", *labels], labels, strict=False)]


def draw_labels(kind: int, seen: Mapping[str, int], random: np.random.Generator) -> list[str]:
    """Return the manoeuvres of one run. The less often one has followed another, the likelier it is to."""
    labels: list[str] = []
    for _ in range(random.choice(_LENGTHS, p=_LENGTH_SHARES)):
        before = labels[-1] if labels else ""
        # Another ship is placed for the start of the run, and flying straight is a manoeuvre only by itself.
        choices = [each for each in LABELS[kind] if not labels or each in _may_follow(kind)]
        weights = np.array([1.0 / (1 + seen.get(f"{before}>{label}", 0)) ** 2 for label in choices])
        labels.append(choices[random.choice(len(choices), p=weights / weights.sum())])
        if labels == [STRAIGHT]:
            break
    return labels


def _may_follow(kind: int) -> set[str]:
    return set(LABELS[kind]) - ({STRAIGHT} if kind == AIR else RELATIVE)


def seed_scenario(kind: int, labels: Sequence[str], lon: float, random: np.random.Generator) -> Data:
    """Return a scenario in which the entity `own` should show these labels."""
    return (_flight if kind == AIR else _voyage)(labels, lon, _Dice(random))


class _Dice:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random

    def __call__(self, low: float, high: float) -> float:
        return float(f"{self._random.uniform(low, high):.3g}")

    def hand(self) -> int:
        return int(self._random.choice([-1, 1]))

    def one_of(self, choices: Sequence[str]) -> str:
        return choices[int(self._random.integers(len(choices)))]


def start_at(lat: float, lon: float, range_m: float, bearing_deg: float, **motion: float) -> Data:
    place = moved(lat, lon, *east_north(range_m, bearing_deg))
    return {"lat": round(float(place[0]), 6), "lon": round(float(place[1]), 6), **motion}


def _flight(labels: Sequence[str], lon: float, dice: _Dice) -> Data:
    slow = dice(0, 1) < 0.2 and not {*FIGURES, *EXTREME}.intersection(labels)
    speed_mps, alt_m = dice(110, 150) if slow else dice(200, 290), dice(3000, 4500) if slow else dice(3500, 6500)
    maneuvers: list[Data] = [] if labels[0] in RELATIVE else [{"name": STRAIGHT, "seconds": dice(8, 15)}]
    for label in labels:
        if label in TACTICS:  # it is flown from pointing at the threat
            maneuvers.append({"name": "pursuit", "seconds": dice(32, 40) if maneuvers else dice(18, 28)})
        maneuvers += [_maneuver(label, speed_mps, dice), {"name": STRAIGHT, "seconds": dice(8, 14)}]
    duration_s = round(sum(each.get("seconds", _FIGURE_S) for each in maneuvers))
    start = {"lat": LATITUDE, "lon": lon, "alt_m": alt_m, "speed_mps": speed_mps}
    own: Data = {"id": OWN, "vehicle": "warbird" if slow else "fighter", "side": "blue", "start": start}
    entities = [own | {"maneuvers": maneuvers}]
    if RELATIVE.intersection(labels):
        range_m, bearing_deg = 2 * speed_mps * duration_s + dice(3000, 25_000), dice(-8, 8)
        motion = {"alt_m": alt_m + dice(-500, 500), "speed_mps": speed_mps, "heading_deg": 180 + bearing_deg}
        start = start_at(LATITUDE, lon, range_m, bearing_deg, **motion)
        entities[0]["roles"] = {TARGET: TARGET}
        entities.append(own | {"id": TARGET, "side": "red", "start": start})
    return {"duration_s": duration_s, "entities": entities}


def _maneuver(label: str, speed_mps: float, dice: _Dice) -> Data:
    if label in FIGURES:
        return {"name": label, "load_g": dice(4.5, 7)}
    if label in TACTICS:
        off_deg = dice.hand() * round(OFF_DEG[label] + dice(-7, 7))
        rate_dps = dice(5, 11)
        seconds = round(abs(off_deg) / rate_dps + dice(25, 35))
        return {"name": label, "seconds": seconds, "off_deg": off_deg, "turn_rate_dps": rate_dps}
    if label == "orbit":
        name, rate_dps = dice.one_of(("turn_left", "turn_right")), dice(6, 10)
        return {"name": name, "seconds": round(dice(400, 480) / rate_dps), "turn_rate_dps": rate_dps}
    if label.startswith("turn"):
        rate_dps = dice(3, 12)
        return {"name": label, "seconds": round(dice(60, 200) / rate_dps), "turn_rate_dps": rate_dps}
    if label in EXTREME:
        return {"name": label, "seconds": dice(7, 12), "speed_mps": dice(280, 320)}
    if slopes_deg := {"straight_up": (12, 25), "straight_down": (12, 18), "going_down": (35, 50)}.get(label):
        climb_mps = round(speed_mps * np.sin(np.radians(dice(*slopes_deg))))
        return {
            "name": label,
            "seconds": dice(8, 12) if label == "going_down" else dice(12, 22),
            "climb_mps": climb_mps,
        }
    return {"name": label, "seconds": dice(20, 45)}


def _voyage(labels: Sequence[str], lon: float, dice: _Dice) -> Data:
    vehicle = dice.one_of(_SHIPS[:3] if "loitering" in labels else _SHIPS)
    limits = SHIPS[vehicle].limits()
    speed_mps = round(dice(0.5, 0.75) * limits.max_speed_mps, 1)
    rate_dps = round(min(dice(0.25, 0.5) * limits.turn_rate_dps, dice(1.5, 3)), 2)
    target, legs = _other_ship(labels[0], speed_mps, lon, dice)
    for label in labels[bool(target) :]:
        legs += [({"steer": {"speed_mps": speed_mps}}, dice(70, 140)), *_legs(label, speed_mps, rate_dps, dice)]
    legs.append(({"steer": {"speed_mps": speed_mps}}, dice(70, 140)))
    steps = [
        {"id": str(number), **({"after": str(number - 1)} if number > 1 else {}), **leg, "until": {"lasted_s": seconds}}
        for number, (leg, seconds) in enumerate(legs, 1)
    ]
    own = {"id": OWN, "vehicle": vehicle, "start": {"lat": LATITUDE, "lon": lon, "speed_mps": speed_mps}}
    roles = {"roles": {TARGET: TARGET}} if labels[0] == "station_keeping" else {}
    others = [{"id": TARGET, "vehicle": "patrol_boat", "start": target}] if target else []
    entities = [own | {"behaviors": steps} | roles, *others]
    return {"duration_s": round(sum(seconds for _, seconds in legs)), "record_every_s": 2, "entities": entities}


def _other_ship(label: str, speed_mps: float, lon: float, dice: _Dice) -> tuple[Data, list[tuple[Data, float]]]:
    """Return the start of the ship that this label is about, if any, and our leg past or beside her."""
    seconds, off_m, hold = dice(360, 600), dice.hand() * dice(120, 300), {"steer": {"speed_mps": speed_mps}}
    if label == "station_keeping":
        station = {"target": TARGET, "range_m": dice(150, 700), "bearing_deg": dice.hand() * dice(60, 180)}
        range_m, bearing_deg = station["range_m"] * dice(1, 1.2), station["bearing_deg"] + 180  # type: ignore[operator]
        start = start_at(LATITUDE, lon, range_m, bearing_deg, speed_mps=min(speed_mps, 11.0))
        return start, [({"maintain_station": station}, seconds)]
    if label not in RELATIVE:
        return {}, []
    her_mps = round(min(speed_mps * dice(0.4, 0.65), 12.0), 1)
    heading_deg = 0.0 if label == "overtaking" else dice.hand() * dice(60, 120)
    # Halfway through the leg she is `off_m` from us, square to our motion relative to her.
    closing_mps = np.array([0.0, speed_mps]) - east_north(her_mps, heading_deg)
    east_m, north_m = closing_mps * seconds / 2 + off_m * closing_mps[::-1] * [1, -1] / np.hypot(*closing_mps)
    range_m, bearing_deg = np.hypot(east_m, north_m), np.degrees(np.arctan2(east_m, north_m))
    return start_at(LATITUDE, lon, range_m, bearing_deg, speed_mps=her_mps, heading_deg=heading_deg), [(hold, seconds)]


def _legs(label: str, speed_mps: float, rate_dps: float, dice: _Dice) -> list[tuple[Data, float]]:
    def steer(turn_dps: float, at_mps: float = speed_mps) -> Data:
        return {"steer": {"speed_mps": at_mps} | ({"turn_rate_dps": turn_dps} if turn_dps else {})}

    hand = dice.hand()
    if label == "loitering":
        return [(steer(hand * dice(0.8, 1.4), dice(1.5, 2.8)), dice(900, 1200))]
    if label == "turn":
        return [(steer(hand * rate_dps), round(dice(60, 150) / rate_dps))]
    turning_s = round(dice(45, 90) / rate_dps)
    holding_s = round(turning_s * dice(0.8, 1.4))
    swings = [(steer(hand * (-1) ** number * rate_dps), turning_s) for number in range(int(dice(4, 6.9)))]
    return [leg for swing in swings for leg in (swing, (steer(0.0), holding_s))]
