"""Simulated ship traffic, as scenarios: published encounters, an open sea full of ships, and harbours."""

import csv
import json
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import Geod
from scipy import ndimage

from wakeline.geometry.units import KNOT_MPS, NAUTICAL_MILE_M

GEOD = Geod(ellps="WGS84")
# Length and a usual speed.
FLEET = {"rhib": (10, 11.0), "tug": (30, 6.0), "ferry": (120, 9.0), "container_ship": (300, 8.0)}
# West, south, east and north of the water used, and a place in it.
HARBOURS = {
    "san_diego_noaa_enc_land": ((-117.26, 32.63, -117.10, 32.74), (-117.228, 32.68)),
    "new_york_boroughs": ((-74.08, 40.57, -73.95, 40.75), (-74.04, 40.66)),
}
_CELL_M = 25.0

Entity = dict[str, Any]


def place(origin: tuple[float, float], east_m: float, north_m: float) -> dict[str, float]:
    """Return the position at an offset from a latitude and longitude."""
    lon, lat, _ = GEOD.fwd(origin[1], origin[0], np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m))
    return {"lat": round(float(lat), 7), "lon": round(float(lon), 7)}


def bound_for(name: str, vehicle: str, start: dict[str, float], goal: dict[str, float], speed_mps: float) -> Entity:
    """Return a ship under way for a goal, keeping clear of others."""
    heading_deg = GEOD.inv(start["lon"], start["lat"], goal["lon"], goal["lat"])[0]
    return {
        "id": name,
        "vehicle": vehicle,
        "start": {**start, "heading_deg": round(heading_deg, 2), "speed_mps": speed_mps},
        "behaviors": [{"move_to": {**goal, "speed_mps": speed_mps}}, "avoid_entities"],
    }


def imazu(path: Path, seed: int) -> list[list[Entity]]:
    """Return each case, our ferry first, turned, scaled and put somewhere on the Earth. The others hold on."""
    random = np.random.default_rng(seed)
    cases = []
    for case, rows in groupby(csv.DictReader(path.read_text().splitlines()), key=lambda row: row["case"]):
        origin = (random.uniform(-55, 55), 180.0 - 5 * len(cases))
        turn_deg, size, pace = random.uniform(0, 360), random.uniform(0.6, 1.3), random.uniform(0.8, 1.3)
        turned = size * NAUTICAL_MILE_M * np.exp(-1j * np.radians(turn_deg))
        ships = []
        for row in rows:
            start = turned * complex(float(row["east_nm"]), float(row["north_nm"]))
            ends = [place(origin, end.real, end.imag) for end in (start, -start)]
            ships.append(bound_for(f"{case}-{row['ship']}", "ferry", *ends, pace * KNOT_MPS * float(row["speed_kn"])))
        cases.append([ships[0], *({**ship, "behaviors": []} for ship in ships[1:])])
    return cases


def dnv(path: Path, shift_deg: float) -> tuple[list[str], list[Entity], dict[str, Any]]:
    """Return a situation's kinds of encounter, its ships with ours first, and their vehicles, moved east."""
    situation = json.loads(path.read_text())
    ships, vehicles = [], {}
    for number, ship in enumerate([situation["ownShip"], *situation["targetShips"]]):
        name, size, marks = f"{path.stem}-{number}", ship["static"]["dimensions"], ship["waypoints"]
        ends = [{"lat": mark["position"]["lat"], "lon": mark["position"]["lon"] + shift_deg} for mark in marks]
        speed_mps = KNOT_MPS * marks[0]["leg"]["sog"]
        vehicles[name] = {"length_m": size["length"], "width_m": size["width"], "max_speed_mps": max(speed_mps, 9)}
        ships.append(bound_for(name, name, *ends, speed_mps) | ({"behaviors": []} if number else {}))
    return situation["title"].replace(" ", "").split(","), ships, vehicles


def dnv_pairs(path: Path, scale: float) -> list[tuple[str, list[Entity], dict[str, Any]]]:
    """Return each encounter of a situation alone: its kind, the two ships, which both avoid, and their vehicles.

    Lengths are multiplied by `scale`. Under 1 they are boats, which are also given twice the speed.
    """
    kinds, ships, vehicles = dnv(path, 0.0)
    pairs = []
    for kind, target in zip(kinds, ships[1:], strict=True):
        pair, sized = [], {}
        for ship in (ships[0], target):
            name, vehicle, pace = f"{target['id']}-{len(pair)}", vehicles[ship["id"]], 2.0 if scale < 1 else 1.0
            start, speed_mps = {key: ship["start"][key] for key in ("lat", "lon")}, pace * ship["start"]["speed_mps"]
            lon, lat, _ = GEOD.fwd(start["lon"], start["lat"], ship["start"]["heading_deg"], 4_000 * speed_mps)
            pair.append(bound_for(name, name, start, {"lat": lat, "lon": lon}, speed_mps))
            sized[name] = {"length_m": scale * vehicle["length_m"], "max_speed_mps": pace * vehicle["max_speed_mps"]}
        pairs.append((kind, pair, sized))
    return pairs


def open_sea(count: int, seed: int, duration_s: float = 3600) -> dict[str, Any]:
    """Return mixed ships 1.5 km apart, bound 6 km in random directions for goals at least 700 m apart."""
    random = np.random.default_rng(seed)
    origin, side = (random.uniform(-50, 50), random.uniform(-170, 170)), int(np.ceil(np.sqrt(count)))
    goals: dict[tuple[int, int], list[complex]] = {}
    entities = []
    for number in range(count):
        start = 1500 * complex(number % side - side / 2, number // side - side / 2)
        while True:
            goal = start + 6000 * np.exp(2j * np.pi * random.random())
            x, y = int(goal.real // 700), int(goal.imag // 700)
            near = (other for dx in (-1, 0, 1) for dy in (-1, 0, 1) for other in goals.get((x + dx, y + dy), ()))
            if all(abs(goal - other) >= 700 for other in near):
                break
        goals.setdefault((x, y), []).append(goal)
        vehicle = list(FLEET)[random.integers(len(FLEET))]
        ends = [place(origin, end.real, end.imag) for end in (start, goal)]
        entities.append(bound_for(f"s{number}", vehicle, *ends, FLEET[vehicle][1]))
    return {"duration_s": duration_s, "entities": entities}


@cache
def _waters(coast: Path) -> tuple[Any, Any, dict[str, Any]]:
    """Return the latitude and longitude of a grid of cells, and the cells in which each vehicle may lie."""
    (west, south, east, north), afloat = HARBOURS[coast.stem]
    lat_step = _CELL_M / 111_000
    lon_step = lat_step / np.cos(np.radians(south))
    lon, lat = np.meshgrid(np.arange(west, east, lon_step), np.arange(south, north, lat_step))
    land = shapely.union_all(shapely.make_valid(shapely.get_parts(shapely.from_geojson(coast.read_text()))))
    shore = shapely.get_coordinates(shapely.segmentize(land, lat_step / 2))  # rocks and piers fall between cells
    edges = (np.append(lat[:, 0], north + lat_step) - lat_step / 2, np.append(lon[0], east + lon_step) - lon_step / 2)
    dry = shapely.contains_xy(land, lon, lat) | (np.histogram2d(shore[:, 1], shore[:, 0], edges)[0] > 0)
    clearance_m = _CELL_M * ndimage.distance_transform_edt(~dry)
    seed_cell = (round((afloat[1] - south) / lat_step), round((afloat[0] - west) / lon_step))
    waters = {}
    for vehicle, (length_m, _) in FLEET.items():
        basins = ndimage.label(clearance_m > 0.7 * length_m + 60)[0]
        # Near the land, where the traffic is, and not spread over the open sea.
        waters[vehicle] = np.argwhere(
            (basins == basins[seed_cell]) & (clearance_m > length_m + 60) & (clearance_m < 900)
        )
    return lat, lon, waters


def harbour(coast: Path, count: int, seed: int, duration_s: float = 3 * 3600) -> dict[str, Any]:
    """Return ships lying on random headings, each bound for a random place in water that is wide enough for her."""
    random, (lat, lon, waters) = np.random.default_rng(seed), _waters(coast)
    taken: list[list[tuple[Any, float]]] = [[], []]
    entities = []
    for number in range(count):
        vehicle = random.choice(list(FLEET), p=(0.35, 0.35, 0.25, 0.05))
        (length_m, speed_mps), ends = FLEET[vehicle], []
        for others in taken:
            while True:
                cell = random.choice(waters[vehicle])
                if all(_CELL_M * np.hypot(*(cell - other)) > 150 + length_m + size_m for other, size_m in others):
                    break
            others.append((cell, length_m))
            ends.append({"lat": round(float(lat[tuple(cell)]), 6), "lon": round(float(lon[tuple(cell)]), 6)})
        ship = bound_for(f"{vehicle}{number}", str(vehicle), *ends, speed_mps)
        ship["start"] |= {"heading_deg": int(random.integers(360)), "speed_mps": 0}
        entities.append(ship | {"behaviors": [*ship["behaviors"], "avoid_land"]})
    return {"duration_s": duration_s, "land": str(coast), "entities": entities}
