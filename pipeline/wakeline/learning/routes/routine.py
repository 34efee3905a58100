"""Demonstrations surveyed in one frame: their trips, the lanes that those make, and the routine that is written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from pygeomag import GeoMag

from wakeline.errors import NothingToLearnError
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.routes import calls
from wakeline.learning.routes.airfield import Ground, levelled
from wakeline.learning.routes.averaging import Nodes, Passes, matched
from wakeline.learning.routes.branches import LaneTraffic
from wakeline.learning.routes.shapes import shapes_of, significant
from wakeline.learning.routes.variation import Variation
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.trips import NOWHERE, Trip, Trips, find_trips, scale_of
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import Lane, Origin, Place, usual_spreads_m
from wakeline.traces.demonstration import Demonstration

_COARSENESS = 0.18  # a trip is on a lane if it would reach it in this many turning times
_UNSEEN_WAIT_S = 60.0  # where no whole wait was seen anywhere
_LAST_REPORTS = 3


@dataclass(frozen=True)
class Survey:
    frame: Frame
    flies: bool
    found: Trips
    ground: Ground | None
    coarseness: float

    @classmethod
    def of(cls, frame: Frame, shown: Sequence[Demonstration], most_turning_m: float = np.inf) -> "Survey":
        """`most_turning_m` bounds the scale, for ships that run straight for miles in a narrow channel."""
        tracks, ground, flies = tracks_in(frame, shown), None, shown[0].kind == AIR
        if flies:
            tracks, ground = levelled(tracks, scale_of(tracks))
        else:
            tracks = [replace(track, place_m=track.place_m * [1, 1, 0]) for track in tracks]
        found = find_trips(tracks, most_turning_m)
        if not found.trips:
            raise NothingToLearnError("The demonstrations go nowhere. Give a span in which the entity makes a trip.")
        return cls(frame, flies, found, ground, _COARSENESS)

    def coarser(self, coarseness: float) -> "Survey":
        return replace(self, coarseness=coarseness)

    @cached_property
    def _matched(self) -> tuple[Nodes, Passes]:
        return matched(self.found.trips, self._legs(), self.found.scale, self.coarseness, self.ground)

    def _legs(self) -> list[tuple[int, int]]:
        """A regular passage between two stops has lanes of its own, so that a run ends where it was bound.

        Where an aircraft parks says nothing of where it flies, so aircraft share all lanes.
        """
        ends = [(trip.origin, trip.destination) for trip in self.found.trips]
        counts = Counter(() if self.flies else ends)
        return [leg if counts[leg] > 1 and NOWHERE not in leg else (NOWHERE, NOWHERE) for leg in ends]

    @property
    def shared(self) -> float:
        """The share of a trip's way that was gone more than once, on average."""
        nodes, passes = self._matched
        return float(np.mean(np.bincount(passes.trip, nodes.trips[passes.node] > 1) / np.bincount(passes.trip)))

    @property
    def nodes_per_pass(self) -> float:
        nodes, passes = self._matched
        return len(nodes.lane) / len(passes.node)

    def route(self, looseness: float = 1.0, land: PathLike | None = None) -> Route:
        """Return the routine. Looser lanes of single trips have fewer points."""
        (nodes, passes), scale, ground, origin = self._matched, self.found.scale, self.ground, self.frame.origin
        if land is not None and origin and self.found.trips[0].track.shown.kind == SEA:
            from wakeline.learning.routes.coast import afloat, shallows

            usual_m, _ = usual_spreads_m(scale.turning_s, scale.cruising_mps, np.hypot(*nodes.velocity_mps.T))
            nodes = afloat(nodes, shallows(land, origin, self.found.trips), usual_m)
        keys = [_letters(place) for place in range(len(self.found.places_m))]
        shapes, variation = shapes_of(nodes, scale, ground, looseness), Variation(nodes, passes, scale)
        if not shapes:
            raise NothingToLearnError("The demonstrations go nowhere. Give a span in which the entity makes a trip.")
        traffic = LaneTraffic(nodes, shapes)
        leaving: dict[int, list[tuple[Trip, calls.Start]]] = defaultdict(list)
        unfinished: dict[int, list[tuple[Trip, calls.Start]]] = {}
        for trip, path in zip(self.found.trips, passes.paths(), strict=True):
            cut = _is_cut(trip, self.flies)
            if start := traffic.add(trip, path, cut):
                if cut and (nodes.trips[path] == 1).all():  # a way on only where there is no other
                    unfinished[trip.origin] = [(trip, start)]
                else:
                    leaving[trip.origin].append((trip, start))
        leaving = defaultdict(list, unfinished | leaving)
        lanes = {
            shape.key: Lane(
                came_from=None if nodes.leg[first][0] == NOWHERE else keys[nodes.leg[first][0]],
                points=shape.points,
                branches=traffic.branches(first, keys),
            )
            for first, shape in shapes.items()
        }
        return Route(
            origin=origin and Origin(lat=origin[0], lon=origin[1]),
            target=self.frame.role,
            field_m=ground and round(ground.field_m, 1),
            field_spread_m=round(ground.field_spread_m) if ground else 0,
            variation_deg=variation_deg(*origin, self.found.trips[0].track.time_s[0]) if ground and origin else 0,
            cruising_mps=significant(scale.cruising_mps, 3),
            turning_s=significant(scale.turning_s, 3),
            pace_spread=variation.pace_spread(),
            fade=variation.fade(),
            places=self._places(leaving, keys),
            lanes=lanes,
        )

    def _places(self, leaving: dict[int, list[tuple[Trip, calls.Start]]], keys: Sequence[str]) -> dict[str, Place]:
        seen_s = [trip.waited_s for trip in self.found.trips if np.isfinite(trip.waited_s)]
        visited = {end for trip in self.found.trips for end in (trip.origin, trip.destination)}
        return {
            keys[number]: Place(
                x_m=round(x_m),
                y_m=round(y_m),
                wait_s=calls.waits_s([trip for trip, _ in leaving[number]], float(np.median(seen_s or _UNSEEN_WAIT_S))),
                departures=calls.departures(leaving[number], keys, by_clock=not self.flies),
            )
            for number, (x_m, y_m) in enumerate(self.found.places_m)
            if number in visited
        }


def _is_cut(trip: Trip, flies: bool) -> bool:
    """Tell whether a trip ends only because its demonstration does. A flight often is the whole of its recording.

    A vessel that falls silent and is heard again was not seen to end her trip either.
    """
    shown, recording = trip.track.shown, trip.track.shown.recording
    margin_s = _LAST_REPORTS * recording.step_s[shown.entity]
    goes_on = shown.end_s < recording.last_s[shown.entity] - margin_s
    over = goes_on or (not flies and shown.end_s >= recording.last_s.max() - margin_s)
    at_end = trip.track.time_s[-1] >= shown.end_s - margin_s
    return bool(trip.destination == NOWHERE and (over if at_end else not flies))


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def variation_deg(lat: float, lon: float, time_s: float) -> float:
    """Return the magnetic variation by the World Magnetic Model, as near to that year as the model reaches."""
    model = GeoMag()
    year = np.clip(datetime.fromtimestamp(max(time_s, 0), UTC).year, *model.life_span)
    return round(float(model.calculate(lat, lon, 0, float(year), allow_date_outside_lifespan=True).d))
