"""What a controller sees: every entity as a row of columns."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.identity import IDENTITY, centre_from_antenna_m, hull_centre
from wakeline.geometry.kinds import AIR, SEA

if TYPE_CHECKING:
    from wakeline.runtime.land import Land

MOTION = ("lat", "lon", "alt_m", "speed_mps", "course_deg", "climb_mps")
ATTITUDE = ("heading_deg", "pitch_deg", "roll_deg")
SHOT_BY, SHOT_AT = range(2)
SHOT_SEEN_S = 1.0  # a shot that lands at once still counts as in flight for this long, so that a trigger sees it


class States:
    """The present state of all entities, in the units and signs of the traces table.

    Many independent runs can share one table: an entity sees only those that are present, in its arena and no ghost.
    """

    def __init__(self, ids: Sequence[str]) -> None:
        count = len(ids)
        self.ids = list(ids)  # unique among an arena's entities, ghosts apart
        self.kind: Ints = np.full(count, SEA)
        self.side: Ints = np.full(count, -1)  # -1 for none
        self.arena: Ints = np.zeros(count, dtype=np.int64)
        self.ghost: Bools = np.zeros(count, dtype=np.bool_)
        self.present: Bools = np.ones(count, dtype=np.bool_)
        self.motion: Floats = np.zeros((len(MOTION), count))
        self.lat, self.lon, self.alt_m, self.speed_mps, self.course_deg, self.climb_mps = self.motion
        self.attitude: Floats = np.full((len(ATTITUDE), count), np.nan)  # NaN where unknown
        self.heading_deg, self.pitch_deg, self.roll_deg = self.attitude
        self.start_turn_dps: Floats = np.zeros(count)  # how fast each velocity swung to the right as the run began
        self.start_pitch_dps: Floats = np.zeros(count)  # and upwards
        self.controls: Floats = np.full((4, count), np.nan)  # elevator, aileron, rudder and throttle as applied
        self.length_m: Floats = np.full(count, np.nan)
        self.width_m: Floats = np.full(count, np.nan)
        self.identity: Floats = np.full((len(IDENTITY), count), np.nan)
        self.ship_type, self.nav_status, self.to_bow_m, self.to_port_m = self.identity
        self.length_assumed: Bools = np.zeros(count, dtype=np.bool_)  # from the type, and so left out of the traces
        self.hull: Floats = np.full(count, 100.0)  # strength left, in per cent
        # Until when each has a shot of its own in flight, and until when one is flying at it.
        self.shot_until_s: Floats = np.full((2, count), -np.inf)
        self._centred: States | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def shot_down(self, rows: Ints | slice = slice(None)) -> Bools:
        """Return which of these are aircraft with no hull strength left."""
        return np.asarray((self.hull[rows] <= 0.0) & (self.kind[rows] == AIR))

    def rows_kept_from(self, earlier: "States") -> Ints:
        """Return the rows that hold the same entity as they did in earlier states."""
        return np.flatnonzero([old == new for old, new in zip(earlier.ids, self.ids, strict=False)])

    def at_hull_centres(self) -> "States":
        """Return these states with each position moved from the ship's antenna to the centre of her hull."""
        if not len(rows := np.flatnonzero(self.to_bow_m >= 0.0)):
            return self
        if self._centred is None:  # always the same object, since kernels hold on to its arrays
            self._centred = copy(self)
            self._centred.motion = np.empty_like(self.motion)
            self._centred.lat, self._centred.lon = self._centred.motion[:2]
        centred = self._centred
        centred.motion[:] = self.motion
        heading_deg = np.where(np.isnan(self.heading_deg[rows]), self.course_deg[rows], self.heading_deg[rows])
        centre_m = centre_from_antenna_m(
            self.to_bow_m[rows], self.to_port_m[rows], self.length_m[rows], self.width_m[rows]
        )
        centred.motion[:2, rows] = hull_centre(self.lat[rows], self.lon[rows], heading_deg, centre_m)
        return centred


@dataclass
class Observation:
    """One moment, as given to a runner that drives the rows in `own`."""

    time_s: float  # since the run began
    states: States
    own: Ints
    roles: Ints  # (driven entity, role in the order of its controller): the row that fills it, or -1
    flags: set[str] = field(default_factory=set)  # raised by the instructor
    ground_m: Floats = field(default_factory=lambda: np.zeros(1))  # the ground's height in each arena
    land: "Land | None" = None
    scheduled_flags: set[str] = field(default_factory=set)  # the instructor will raise these, so no default applies
