"""A mission's ground: its obstacles and threats as they are, and the map of those that the team knows."""

from typing import Any

import numpy as np
import shapely
from scipy.ndimage import map_coordinates

from wakeline.compiled import Bools, Floats
from wakeline.errors import WakelineError
from wakeline.geometry.earth import moved, offset_m
from wakeline.runtime.actions.team.action import Mission, Obstacle, Threat
from wakeline.runtime.actions.team.navigation import CognitiveMap
from wakeline.runtime.land import OPEN_SEA_M, Land, chart_position

MAX_CELLS = 1_000_000
_USUAL_CELLS = 100_000
_SIGHT_CELLS = 5
_MARGIN_CELLS = 8
_DEGREE_M = 111_700.0  # of latitude, at a pole
_POLAR_M = 1e6


class Terrain:
    """Places are metres east and north of the goal."""

    def __init__(
        self,
        mission: Mission,
        lat: Floats,
        lon: Floats,
        least_cell_m: float,
        speed_mps: float,
        width_m: float,
        land: Land | None,
    ) -> None:
        land = land if land is not None and land.clearance_m.size else None
        self._mission, self._width_m = mission, width_m
        self.features: list[Obstacle | Threat] = [*mission.obstacles, *mission.threats]
        self._shapes = np.array([self._shape(feature) for feature in self.features], dtype=object)
        self._lay_grid(self.places_m(lat, lon), least_cell_m, land is not None)
        self._crossing_s = self.cell_m / speed_mps
        self._in_sight = shapely.buffer(self._shapes, mission.sight_m or _SIGHT_CELLS * self.cell_m)
        shapely.prepare(self._in_sight)
        self._appears_s = np.array([feature.appears_s for feature in self.features])
        self.known: Bools = np.array([each.known and not each.appears_s for each in self.features], dtype=np.bool_)
        cost = np.full(self._shape_cells, self._crossing_s)
        if land is not None:
            cost[self._ashore(land)] = np.inf
        self._mark(cost, self.known)
        # A goal that cannot be stood on gives way to the nearest cell that can.
        away_m = np.where(np.isinf(cost), np.inf, np.hypot(*self._centres_m(*np.indices(cost.shape))))
        x, y = np.unravel_index(np.argmin(away_m), cost.shape)
        self.map = CognitiveMap(cost, (int(x), int(y)))

    def places_m(self, lat: Floats, lon: Floats) -> Floats:
        return np.column_stack(offset_m(self._mission.goal.lat, self._mission.goal.lon, lat, lon))

    def in_cells(self, places_m: Floats) -> Floats:
        """Return places so that their whole parts are their cells."""
        return np.asarray((places_m - self._corner_m) / self.cell_m)

    def look(self, time_s: float, places_m: Floats) -> list[tuple[int, Obstacle | Threat]]:
        """Add to the map what is now reported or in sight. Return the nearest member to each, and the feature."""
        found = np.zeros_like(self.known)
        for index in np.flatnonzero(~self.known & (self._appears_s <= time_s)):
            found[index] = self.features[index].known or shapely.intersects_xy(self._in_sight[index], places_m).any()
        if not found.any():
            return []
        self.known |= found
        self.map.revise(self._mark(self.map.cost.copy(), found))
        points = shapely.points(places_m)
        return [
            (int(shapely.distance(self._shapes[n], points).argmin()), self.features[n]) for n in np.flatnonzero(found)
        ]

    def chance_of_hit(self, time_s: float, places_m: Floats, step_s: float) -> Floats:
        spared = np.ones(len(places_m))
        for threat, shape in zip(self._mission.threats, self._shapes[len(self._mission.obstacles) :], strict=True):
            if threat.appears_s <= time_s:
                spared[shapely.intersects_xy(shape, places_m)] *= (1 - threat.risk_per_s) ** step_s
        return 1 - spared

    def _shape(self, feature: Obstacle | Threat) -> Any:
        points, reach_m = (
            ([feature], feature.range_m) if isinstance(feature, Threat) else (feature.points, feature.radius_m)
        )
        corners_m = self.places_m(np.array([point.lat for point in points]), np.array([point.lon for point in points]))
        core = (shapely.Point, shapely.LineString, shapely.Polygon)[min(len(points), 3) - 1](corners_m)
        shape = shapely.make_valid(core).buffer(max(reach_m, 0.01))
        shapely.prepare(shape)
        return shape

    def _lay_grid(self, starts_m: Floats, least_cell_m: float, coastal: bool) -> None:
        spanned_m = np.vstack([starts_m, [(0, 0)], shapely.bounds(self._shapes).reshape(-1, 2)])
        low_m, high_m = spanned_m.min(axis=0), spanned_m.max(axis=0)
        room_m = (0.75 if coastal else 0.25) * (high_m - low_m).max()  # for a way round
        if (90 - abs(self._mission.goal.lat)) * _DEGREE_M < min(2 * np.abs(spanned_m).max(), _POLAR_M):
            raise WakelineError(
                "mission.goal is so near a pole that north swings across the team's map. "
                "Put it twice as far from the pole as from the members, obstacles and threats."
            )
        area_m2 = np.prod(high_m - low_m + 2 * room_m)
        self.cell_m: float = self._mission.cell_m or max(least_cell_m, float(np.sqrt(area_m2 / _USUAL_CELLS)))
        if area_m2 / self.cell_m**2 > MAX_CELLS:
            raise WakelineError(
                f"mission.cell_m is {self.cell_m:g}, which needs over {MAX_CELLS:,} cells to cover the mission. "
                f"Raise it to {np.ceil(np.sqrt(area_m2 / MAX_CELLS)):g} or leave it out."
            )
        first = np.floor((low_m - room_m) / self.cell_m) - _MARGIN_CELLS
        self._corner_m = (first - 0.5) * self.cell_m  # the goal is a cell's centre
        columns, rows = np.ceil((high_m + room_m) / self.cell_m) + _MARGIN_CELLS - first
        self._shape_cells = int(columns), int(rows)

    def _centres_m(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        return self._corner_m[0] + (x + 0.5) * self.cell_m, self._corner_m[1] + (y + 0.5) * self.cell_m

    @property
    def _reach_m(self) -> float:
        """How near a cell's centre something must be for a vehicle in that cell to touch it."""
        return 0.71 * self.cell_m + self._width_m

    def _ashore(self, land: Land) -> Bools:
        lat, lon = moved(
            self._mission.goal.lat, self._mission.goal.lon, *self._centres_m(*np.indices(self._shape_cells))
        )
        column, row = chart_position(land, lat, lon)
        clearance_m = map_coordinates(land.clearance_m, [row, column], order=1, cval=OPEN_SEA_M)
        return np.asarray(clearance_m < self._reach_m + land.cell_m / 2)

    def _mark(self, cost: Floats, chosen: Bools) -> Floats:
        for index in np.flatnonzero(chosen):
            feature, touched = self.features[index], self._shapes[index].buffer(self._reach_m)
            low, high = self.in_cells(np.reshape(touched.bounds, (2, 2))).astype(int).clip(0, np.array(cost.shape) - 1)
            x, y = np.mgrid[low[0] : high[0] + 1, low[1] : high[1] + 1]
            inside = shapely.intersects_xy(touched, *self._centres_m(x, y))
            delay = feature.risk_per_s * self._mission.loss_s if isinstance(feature, Threat) else np.inf
            cost[x[inside], y[inside]] += delay * self._crossing_s
        return cost
