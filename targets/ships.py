"""Collision avoidance and pilotage, in simulation. `python -m targets.ships [FIRST_SEED]`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from synthetic import traffic
from targets.tally import CORPUS, Tally
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.world import Run

FIRST_SEED = 4000  # the avoidance was tuned on seeds below 100, and corrected on those from 1000, 2000 and 3000
ARRIVED_M = 350


def sail(scenario: dict[str, Any], every_s: float) -> Run:
    return stage({**scenario, "record_every_s": every_s}).run()


def mishaps(run: Run) -> Counter[str]:
    return Counter(event.event for event in run.events)


def sighted(run: Run, row: int, other: int) -> tuple[Any, Any]:
    """Return the true bearing and the range of another ship at each time."""
    lat, lon = run.motion[:2]
    bearing_deg, _, range_m = traffic.GEOD.inv(lon[:, row], lat[:, row], lon[:, other], lat[:, other])
    return bearing_deg, range_m


def short_of_goal_m(run: Run, row: int, ship: traffic.Entity) -> float:
    """Return the nearest that she came to her goal."""
    goal, (lat, lon) = ship["behaviors"][0]["move_to"], run.motion[:2, :, row]
    return float(traffic.GEOD.inv(lon, lat, np.full_like(lon, goal["lon"]), np.full_like(lat, goal["lat"]))[2].min())


def imazu(folder: Path, seed: int) -> list[tuple[float, float]]:
    """Return, for each case, the closest passing and how far short of the goal we stayed."""
    cases = traffic.imazu(folder / "imazu_22.csv", seed)
    run = sail({"duration_s": 3 * 3600, "entities": [ship for case in cases for ship in case]}, 4)
    results = []
    for case in cases:
        row = run.states.ids.index(case[0]["id"])
        passing_m = min(sighted(run, row, row + number)[1].min() for number in range(1, len(case)))
        results.append((passing_m, short_of_goal_m(run, row, case[0])))
    return results


def dnv(folder: Path) -> tuple[int, float, list[str]]:
    """Return the contacts of our ships, their closest passing, and the encounters in which they broke a rule."""
    situations = [traffic.dnv(path, 2.0 * number) for number, path in enumerate(sorted(folder.glob("dnv/*.json")))]
    entities = [ship for _, ships, _ in situations for ship in ships]
    vehicles = {name: vehicle for _, _, named in situations for name, vehicle in named.items()}
    run = sail({"duration_s": 3600, "vehicles": vehicles, "entities": entities}, 4)
    ours, closest_m, breaches = set(), np.inf, []
    for kinds, ships, _ in situations:
        ours.add(row := run.states.ids.index(ships[0]["id"]))
        for other, kind in enumerate(kinds, row + 1):
            closest_m = min(closest_m, sighted(run, row, other)[1].min())
            if not _lawful(run, row, other, kind):
                breaches.append(f"{run.states.ids[other]} {kind}")
    contacts = sum(event.event == "contact" and bool(ours & {event.row, event.other}) for event in run.events)
    return contacts, closest_m, breaches


def _lawful(run: Run, row: int, other: int, kind: str) -> bool:
    (bearing_deg, range_m), course_deg = sighted(run, row, other), run.motion[4]
    closest = range_m.argmin()
    if kind == "HO":  # rule 14: she passes down our port side
        return bool(wrap_180(bearing_deg[closest] - course_deg[closest, row]) < 0)
    if kind == "CR-GW":  # rule 15: we never cross ahead of her
        from_her_bow_deg = wrap_180(bearing_deg + 180 - course_deg[:, other])
        return not ((np.diff(np.sign(from_her_bow_deg)) != 0) & (np.abs(from_her_bow_deg[1:]) < 90)).any()
    if kind == "CR-SO":  # rule 17: we do not come to port of our first course while she is closing on that side
        turned_deg, off_bow_deg = (
            wrap_180(each[:closest] - course_deg[0, row]) for each in (course_deg[:, row], bearing_deg)
        )
        return not ((turned_deg < -10) & (off_bow_deg < turned_deg)).any()
    return True  # rule 13 allows either side


def duties(folder: Path, scale: float, reverse: bool) -> tuple[int, list[str]]:
    """Return the number of DNV's encounters, and those in which two ships that both avoid mistook their duties."""
    pairs = [pair for path in sorted(folder.glob("dnv/*.json")) for pair in traffic.dnv_pairs(path, scale)]
    for number, (_, pair, _) in enumerate(pairs):
        for place in (each for ship in pair for each in (ship["start"], ship["behaviors"][0]["move_to"])):
            place["lon"] = float(wrap_180(place["lon"] + 2.5 * number))
    entities = [ship for _, pair, _ in pairs for ship in pair[:: -1 if reverse else 1]]
    vehicles = {name: vehicle for _, _, named in pairs for name, vehicle in named.items()}
    run = sail({"duration_s": 3000, "vehicles": vehicles, "entities": entities}, 4)
    rows = [[run.states.ids.index(ship["id"]) for ship in pair] for _, pair, _ in pairs]
    return len(pairs), [
        f"{pair[1]['id']} {kind}"
        for (kind, pair, _), (row, other) in zip(pairs, rows, strict=True)
        if not dutiful(run, *((other, row) if kind.endswith("SO") else (row, other)), kind[:2])
    ]


def dutiful(run: Run, giving_way: int, standing_on: int, kind: str) -> bool:
    """Return whether they pass clear, each having done her part: head-on (HO), crossing (CR) or overtaking (OT)."""
    range_m, (speed_mps, course_deg) = sighted(run, giving_way, standing_on)[1], run.motion[3:5]
    if range_m.min() < run.states.length_m[[giving_way, standing_on]].sum():
        return False
    until = slice(range_m.argmin() + 1)
    turned_deg = wrap_180(course_deg[until] - course_deg[0])
    if kind == "HO":  # rule 14: both alter to starboard
        return _lawful(run, giving_way, standing_on, kind) and turned_deg[:, [giving_way, standing_on]].max(0).min() > 5
    # Rule 17(a): she keeps her course and speed. A great circle's course changes by a degree or so.
    changed = np.abs(speed_mps[until, standing_on] / speed_mps[0, standing_on] - 1)
    holds = np.abs(turned_deg[:, standing_on]).max() < 3 and changed.max() < 0.05
    return bool(holds and (kind == "OT" or _lawful(run, giving_way, standing_on, "CR-GW")))


def crowded(scenario: dict[str, Any]) -> tuple[Counter[str], float]:
    """Return the events of a scenario in which every ship has a goal, and the share that reach it."""
    run = sail(scenario, 10)
    arrived = [short_of_goal_m(run, row, ship) < ARRIVED_M for row, ship in enumerate(scenario["entities"])]
    return mishaps(run), float(np.mean(arrived))


def main(first_seed: int) -> None:
    board, sea = Tally(), CORPUS / "sea"
    passing_m, short_m = np.transpose(
        [case for seed in range(5) for case in imazu(sea / "benchmarks", first_seed + seed)]
    )
    board.at_least("Imazu, 22 cases in 5 geometries: closest passing, NM", passing_m.min() / NAUTICAL_MILE_M, 0.5)
    board.at_most("Imazu: cases that do not arrive", (short_m > ARRIVED_M).sum(), 0)
    contacts, closest_m, breaches = dnv(sea / "benchmarks")
    board.at_most("DNV, 55 situations: contacts", contacts, 0)
    board.at_most(f"DNV: encounters on the wrong side {' '.join(breaches)}".strip(), len(breaches), 0)
    board.note("DNV: closest passing, NM", closest_m / NAUTICAL_MILE_M)
    for ships, scale in (("ships", 1.0), ("boats", 0.1)):
        counts, mistaken = zip(*(duties(sea / "benchmarks", scale, reverse) for reverse in (False, True)), strict=True)
        what = f"DNV, {sum(counts)} pairs of {ships} that both avoid, in either order: duties mistaken"
        board.at_most(
            f"{what} {' '.join(name for each in mistaken for name in each)}".strip(), sum(map(len, mistaken)), 0
        )
    events, arrived = zip(*(crowded(traffic.open_sea(200, first_seed + seed)) for seed in range(20)), strict=True)
    board.at_most("200 ships, 20 seeds: contacts", sum(each["contact"] for each in events), 0)
    board.at_least("200 ships: arrived within the hour in the worst seed, %", 100 * min(arrived), 98)
    for name in traffic.HARBOURS:
        coast = sea / "coast" / f"{name}.geojson"
        events, arrived = zip(
            *(crowded(traffic.harbour(coast, 80, first_seed + seed)) for seed in range(20)), strict=True
        )
        for mishap in ("contact", "grounding"):
            board.at_most(f"{name}, 80 ships, 20 seeds: {mishap}s", sum(each[mishap] for each in events), 0)
        board.at_most(f"{name}: ships that have not arrived after 3 hours", round(80 * sum(1 - np.array(arrived))), 0)
    board.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FIRST_SEED)
