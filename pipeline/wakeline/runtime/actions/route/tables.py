"""Routines as tables for the follower's kernels. A place on a lane is given as the time to get there along it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.runtime.actions.route.curves import level_slopes, slopes
from wakeline.runtime.actions.route.routine import Departure, Lane, LaneBranch, Routine, usual_spreads_m
from wakeline.runtime.records import Table, blank, filled, layout

ROUTINE = layout(
    "lat lon field_m field_spread_m cruising_mps turning_s pace_spread offset_s pace_s height_s longest_lane_s",
    "first_knot end_knot first_lane first_place end_place first_lay_up end_lay_up gate",
    "has_field",
)
KNOT = layout(
    "at_s x_m y_m height_m x_mps y_mps climb_mps right_x right_y width_m height_spread_m trips variety ground_m "
    "closing_s "  # the time in which a gap falls to 1/e here
    "turn_dps",  # on the leg that begins here
    "lane",
    "on_ground",
)
LANE = layout("end_s", "first_knot last_knot first_way end_way came_from", "leads_on ends_at_stop")
# A branch of a lane or a departure from a place. `share` is of those who have taken no earlier way.
WAY = layout("at_s share joins_s every_s first_s spread_s longest_wait_s", "to stop came_from")
PLACE = layout("x_m y_m", "first_wait last_wait first_way end_way")
LAY_UP = layout("from_s to_s")

_PAVED_WIDTH_M = 3.0  # the usual width on the ground, which keeps to a taxiway
_MOST_TOUCHING = 500
_DRIFT_SHARE = 0.002  # of cruising speed: the least at which a gap of one width closes, which is 0.1° of course
_GONE = 3.0  # a gap shrinks with this power of the time that is left to a narrows


class LaneMap(NamedTuple):
    routines: Table
    knots: Table
    lanes: Table
    ways: Table
    places: Table
    lay_ups: Table
    waits_s: Floats


class Path(NamedTuple):
    """One lane's knots, and how far along it each lies."""

    knots: Table
    along_m: Floats

    @classmethod
    def of(cls, lane: Lane, routine: Routine) -> "Path":
        x_m, y_m, speed_mps, height_m, trips, *spreads_m, on_ground = np.array(lane.points, float).T
        usual_m = usual_spreads_m(routine.turning_s, routine.cruising_mps, speed_mps)
        on_ground = (on_ground > 0) | ((height_m == 0) & (routine.field_m is not None))
        width_m, height_spread_m = np.where(np.isnan(spreads_m), usual_m, spreads_m)
        width_m[on_ground & np.isnan(spreads_m[0])], height_spread_m[on_ground] = _PAVED_WIDTH_M, 0.0
        legs_m, knots = np.hypot(np.diff(x_m), np.diff(y_m)), blank(KNOT, len(x_m))
        at_s = np.append(0.0, np.cumsum(legs_m / speed_mps[1:]))
        x_mps, y_mps = slopes(at_s, x_m), slopes(at_s, y_m)
        level_mps = np.maximum(np.hypot(x_mps, y_mps), 1e-9)
        columns = {"at_s": at_s, "x_m": x_m, "y_m": y_m, "height_m": height_m, "x_mps": x_mps, "y_mps": y_mps}
        columns |= {"climb_mps": level_slopes(at_s, height_m), "right_x": y_mps / level_mps}
        columns |= {"right_y": -x_mps / level_mps, "width_m": width_m, "height_spread_m": height_spread_m}
        course_deg = bearing_deg(x_mps, y_mps)
        columns["turn_dps"] = np.append(wrap_180(np.diff(course_deg)) / np.diff(at_s), 0.0)
        # A gap may last where the lane is wide, and must be gone before it is narrow, as on final approach.
        room_m = np.maximum(width_m - _PAVED_WIDTH_M, 0.0) * ~on_ground
        closed_by_s = at_s / _GONE + room_m / (_DRIFT_SHARE * routine.cruising_mps)
        columns["closing_s"] = np.minimum.accumulate(closed_by_s[::-1])[::-1] - at_s / _GONE
        columns["variety"] = np.sqrt(np.maximum(1 - 2 / trips, 0))  # so that few trips' outermost are not passed
        for name, column in (columns | {"trips": trips, "on_ground": on_ground}).items():
            knots[name] = column
        return cls(knots, np.append(0.0, np.cumsum(legs_m)))

    def time_s(self, along_m: float | None) -> float:
        return float(np.interp(np.inf if along_m is None else along_m, self.along_m, self.knots["at_s"]))


def network_of(routines: Sequence[Routine]) -> LaneMap:
    builder = _Builder()
    for routine in routines:
        builder.add(routine)
    lane_map = LaneMap(
        filled(ROUTINE, builder.routines),
        np.concatenate(builder.knots, dtype=KNOT),
        filled(LANE, builder.lanes),
        filled(WAY, builder.ways),
        filled(PLACE, builder.places),
        filled(LAY_UP, builder.lay_ups),
        np.array(builder.waits_s, dtype=np.float64),
    )
    for table in lane_map:  # which also keeps them out of a run's saved state
        table.flags.writeable = False
    return lane_map


def branches_in_order(lane: Lane, path: Path) -> list[tuple[float, LaneBranch, float]]:
    """Return when each branch comes, and the share that it takes of those who are still on the lane."""
    end_s, ordered = path.time_s(None), []
    left = sum(branch.share for branch in lane.branches if branch.at_m is None)
    by_place = sorted(lane.branches, key=lambda branch: np.inf if branch.at_m is None else branch.at_m)
    for at_m, group in groupby(by_place, key=lambda branch: branch.at_m):
        together = [branch for branch in group if branch.share > 0]
        total = sum(branch.share for branch in together)
        left = total if at_m is None else max(total, 1.0)
        for branch in together:
            ordered.append((min(path.time_s(at_m), end_s), branch, min(branch.share / max(left, 1e-12) + 1e-9, 1.0)))
            left -= branch.share
    return ordered


def _find_runways(routine: Routine, lanes: Sequence[Table]) -> None:
    """Give each knot the height of the nearest one on the ground, if that is within the run of a turning time."""
    touching = np.concatenate([knots[knots["on_ground"]] for knots in lanes])
    touching = touching[:: 1 + len(touching) // _MOST_TOUCHING]
    for knots in lanes if len(touching) else ():
        apart_m = np.hypot(*(knots[axis][:, None] - touching[axis] for axis in ("x_m", "y_m")))
        near = apart_m.min(axis=1) < routine.turning_s * routine.cruising_mps
        near_m = np.where(near, touching["height_m"][apart_m.argmin(axis=1)], np.nan)
        knots["ground_m"] = np.where(knots["on_ground"], knots["height_m"], near_m)


class _Builder:
    def __init__(self) -> None:
        self.routines: list[dict[str, Any]] = []
        self.lanes: list[dict[str, Any]] = []
        self.ways: list[dict[str, Any]] = []
        self.places: list[dict[str, Any]] = []
        self.lay_ups: list[dict[str, Any]] = []
        self.knots: list[Table] = []
        self.waits_s: list[float] = []
        self._knot_count = 0

    def add(self, routine: Routine) -> None:
        self._paths = {key: Path.of(lane, routine) for key, lane in routine.lanes.items()}
        self._lane_numbers = {key: number for number, key in enumerate(routine.lanes, len(self.lanes))}
        self._place_numbers: dict[str | None, int] = {
            key: number for number, key in enumerate(routine.places, len(self.places))
        }
        firsts = {"first_knot": self._knot_count, "first_lane": len(self.lanes), "first_place": len(self.places)}
        busiest = max(self._paths, key=lambda key: self._paths[key].knots["trips"].max())
        _find_runways(routine, [path.knots for path in self._paths.values()])
        for key, lane in routine.lanes.items():
            self._add_lane(lane, self._paths[key])
        for place in routine.places.values():
            row = {"x_m": place.x_m, "y_m": place.y_m, "first_wait": len(self.waits_s), "first_way": len(self.ways)}
            self.waits_s += place.waits_s
            self.ways += [self._departure(departure) for departure in place.departures if departure.share > 0]
            self.places.append(row | {"last_wait": len(self.waits_s) - 1, "end_way": len(self.ways)})
        firsts["first_lay_up"] = len(self.lay_ups)
        self.lay_ups += map(vars, routine.lay_ups)
        ends = {"end_knot": self._knot_count, "end_place": len(self.places), "end_lay_up": len(self.lay_ups)}
        ends["gate"] = self.lanes[self._lane_numbers[busiest]]["first_knot"]  # where one that comes from afar joins
        longest = {"longest_lane_s": max(path.time_s(None) for path in self._paths.values())}
        origin = vars(routine.origin) if routine.origin else {}
        field = {"field_m": routine.field_m or 0.0, "has_field": routine.field_m is not None}
        self.routines.append(vars(routine) | vars(routine.fade) | origin | field | firsts | ends | longest)

    def _add_lane(self, lane: Lane, path: Path) -> None:
        path.knots["lane"] = len(self.lanes)
        row = {"end_s": path.time_s(None), "first_knot": self._knot_count}
        row |= {"came_from": self._place_numbers.get(lane.came_from, -1), "first_way": len(self.ways)}
        ends = [branch for branch in lane.branches if branch.at_m is None and branch.share > 0]
        row["leads_on"] = any(branch.to is not None or branch.stop is not None for branch in ends)
        row["ends_at_stop"] = bool(ends) and all(branch.stop is not None for branch in ends)
        self.knots.append(path.knots)
        self._knot_count += len(path.knots)
        for at_s, branch, share in branches_in_order(lane, path):
            stop = self._place_numbers.get(branch.stop)
            self.ways.append(self._leading(branch) | {"at_s": at_s, "share": share, "stop": stop})
        self.lanes.append(row | {"last_knot": self._knot_count - 1, "end_way": len(self.ways)})

    def _departure(self, departure: Departure) -> dict[str, Any]:
        row = {"share": departure.share, "came_from": self._place_numbers.get(departure.came_from)}
        return self._leading(departure) | row | (vars(departure.timetable) if departure.timetable else {})

    def _leading(self, way: LaneBranch | Departure) -> dict[str, Any]:
        if way.to is None:
            return {}
        return {"to": self._lane_numbers[way.to], "joins_s": self._paths[way.to].time_s(way.joins_at_m)}
