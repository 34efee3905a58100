"""What was done after taking over, and which values were held on purpose."""

from functools import cached_property

import numpy as np

from wakeline.compiled import Bools, Numbers
from wakeline.errors import NothingToLearnError
from wakeline.geometry.kinds import AIR
from wakeline.geometry.plane import Place, vector_m
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.laws import geometric_median
from wakeline.runtime.phrases import who
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

_MOST_SAMPLES = 600
# By whether it flies. A place is meant once it is kept for longer than it takes to pass through it.
_HOLD_S = {False: 60.0, True: 20.0}
_SETTING_S = 10.0  # a speed, course or height is meant once it is kept so long
_STEADY_SHARE = 0.03  # of a speed: less than one press of a key changes it by
_STEADY_M = 30.0  # of height: the 100 ft within which a pilot is held to fly level


class TakenTrack:
    """The entity's motion at even times, and how it stood to the entities in the controller's roles."""

    def __init__(self, shown: Demonstration, spec: ControllerSpec) -> None:
        self.shown, self._roles, self.airborne = shown, spec.roles, shown.kind == AIR
        self.step_s = max(shown.duration_s / _MOST_SAMPLES, 0.5)
        self.time_s = shown.clock_s(self.step_s)
        self.own = shown.sample(self.time_s)
        self.hold_s = _HOLD_S[self.airborne]

    @property
    def places(self) -> Place:
        return self.own.lat, self.own.lon

    @cached_property
    def velocity_mps(self) -> Numbers:
        return self.own.speed_mps * np.exp(1j * np.radians(self.own.course_deg))

    def filling(self, role: str) -> str:
        """Return the id that was in a role."""
        ids = [self.shown.roles[role]] if role in self.shown.roles else self._roles[role].entities
        if found := [id_ for id_ in ids if id_ in self.shown.recording.places]:
            return found[0]
        raise NothingToLearnError(f"Nobody was {who(role)} at that moment. Take over once the step has begun.")

    def seen_from(self, role: str, by_her_bow: bool) -> tuple[Numbers, Numbers]:
        """Return our place from the one in a role, as ahead + i·starboard or north + i·east, and our height above."""
        recording = self.shown.recording
        her = recording.sample(entity := recording.index(self.filling(role)), self.time_s)
        turn = np.exp(-1j * np.radians(recording.bow_deg(entity, self.time_s))) if by_her_bow else 1.0
        return vector_m((her.lat, her.lon), self.places) * turn, self.own.alt_m - her.alt_m

    def held(self, values: Numbers, within: Numbers, least_s: float = _SETTING_S) -> Bools | None:
        """Return the samples at the value that was held last, or None if none was held for `least_s`.

        A value is kept for as long as the values before and after it stay `within` so much of it. One that was kept
        less than half as long as another was only passed through. The value at the start is the controller's, so
        however long that was kept, it outweighs no other.
        """
        apart = ~(np.abs(values[:, None] - values) <= np.reshape(within, (-1, 1)))
        breaks = np.cumsum(apart, axis=1)
        near = ~apart & (breaks == breaks.diagonal()[:, None])
        kept_s, moved = near.sum(axis=1) * self.step_s, ~(near & near[0]).any(axis=1)
        meant = np.flatnonzero(kept_s >= max(least_s, kept_s[moved].max(initial=0.0) / 2))
        if not len(meant):
            return None
        around = near[meant[-1]]
        for _ in range(3):  # mean shift, from the mode's edge to its middle
            around = near[np.argmin(np.where(around, np.abs(values - geometric_median(values[around])), np.inf))]
        return np.asarray(around)

    def new_speed(self, asked_mps: float | None) -> dict[str, float]:
        """Return the key of a speed that was held, if it is neither the step's own nor the one at the start."""
        speed_mps = self.own.speed_mps
        within_mps = np.maximum(_STEADY_SHARE * speed_mps, UNDER_WAY_MPS / 2)
        kept_mps = self._new(speed_mps, within_mps, asked_mps)
        return {"speed_mps": round(kept_mps, 1)} if kept_mps and kept_mps > UNDER_WAY_MPS else {}

    def new_height(self, asked_m: float | None) -> dict[str, float]:
        kept_m = self._new(self.own.alt_m, np.full(len(self.time_s), _STEADY_M), asked_m) if self.airborne else None
        return {} if kept_m is None else {"alt_m": round(kept_m, -1)}

    def _new(self, values: Numbers, within: Numbers, asked: float | None) -> float | None:
        if (held := self.held(values, within)) is None:
            return None
        kept = float(np.median(values[held]))
        unchanged = (values[0], *([] if asked is None else [asked]))
        return None if any(abs(kept - each) <= np.median(within[held]) for each in unchanged) else kept
