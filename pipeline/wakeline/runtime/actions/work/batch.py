"""Steering the legs of work in an area.

Each leg is followed by pure pursuit. Random legs are a correlated random walk: exponential lengths and wrapped Cauchy
turns, weighted towards the courses that have room. A place is a complex number, north + i·east.
"""

import cmath
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.plane import shifted, vector_m
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.action import Batch
from wakeline.runtime.actions.work.action import Work
from wakeline.runtime.command import Event
from wakeline.runtime.draws import next_draws
from wakeline.runtime.fitting import AS_GOOD, WORST_FIT, direction, leg_misfit, velocity_of
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, View

if TYPE_CHECKING:
    from wakeline.runtime.actions.work.area import WorkArea

_CRUISING = 0.5  # of full speed, for one that lies stopped and is given no speed
_ROOM_RADII = 2.5  # a turn about takes two radii, and the rest is in hand
_AHEAD_SHARE = 0.6  # of that room: how far ahead on the leg it steers for
_LOOKS = 8  # how often its wish is worked out, at least, while it covers that distance
_PATIENCE = 3.0  # a leg is given up after this many times its due, as when land or traffic bars it
_MOST_SHARE = 0.6  # of the speed, by which that of a leg may differ
_PACE_SHARE = 0.3  # how well anybody keeps to the speed of their work
_TURNS = np.radians(np.arange(-179.5, 180))  # the alterations of course that are drawn among


class WorkBatch(Batch[Work]):
    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        orders, steps, helms = self.orders, view.steps, view.helms
        active = np.flatnonzero(steps["status"][orders["step"]] == ACTIVE)
        if len(due := active[~(orders["due_s"][active] > view.time_s)]):
            self._steer(view, due)
        acting = orders[active]
        rows, owners = acting["step"], steps["owner"][acting["step"]]
        steps["holds"][rows], steps["alt_m"][rows] = acting["arrived"], acting["alt_m"]
        for name in ("north_mps", "east_mps"):
            steps[name][rows] = helms[f"then_{name}"][owners] = acting[name]
        for name in ("goal_north_m", "goal_east_m"):
            helms[name][owners] = acting[name]
        helms["arrive_s"][owners] = np.inf  # she carries on from the leg's end, so avoidance must not count on a stop
        return ()

    def misfit(self, view: View) -> Floats:
        """An area that can be anywhere tells nothing. Being in one is weak evidence, so it is never a perfect fit."""
        misfit = np.full(len(self.orders), np.nan)
        for number in np.flatnonzero(np.isfinite(self.orders["lat"])).tolist():
            work, (place_m, velocity_mps) = self.actions[number], self._state(view, number)
            paces_mps = [work.speed_mps or abs(velocity_mps), *([work.haul.speed_mps] if work.haul else [])]
            pace = np.abs(abs(velocity_mps) - np.array(paces_mps)).min() / max(paces_mps[0], UNDER_WAY_MPS)
            inside = self._ground(number, 0.0).holds(complex(place_m))
            misfit[number] = math.hypot(AS_GOOD, pace / _PACE_SHARE) if inside else WORST_FIT
        return misfit

    def carry_on(self, number: int, old: Batch[Work], old_number: int) -> None:
        """Keep an area that was laid round the start. The legs are laid out anew from the changed keys."""
        if np.isnan(self.orders["lat"][number]):
            for name in ("lat", "lon"):
                self.orders[name][number] = old.orders[name][old_number]

    def doing(self, number: int) -> tuple[list[str], list[str]]:
        order = self.orders[number]
        return [], ["hauling" if order["hauling"] else "working" if order["arrived"] else "making for the area"]

    def _steer(self, view: View, due: Ints) -> None:
        orders = self.orders
        for number in due[~orders["laid_out"][due]].tolist():
            self._lay_out(view, number)
        place_m, _ = self._state(view, due)
        from_m, to_m = _leg_m(orders[due])
        past = ((to_m - place_m) * np.conj(to_m - from_m)).real <= 0
        for number in due[past | (view.time_s > orders["give_up_s"][due])].tolist():
            self._next_leg(view, number)
        for number in due[view.time_s >= orders["change_s"][due]].tolist():
            self._haul(view.time_s, number, not orders["hauling"][number])
        now = orders[due]
        (from_m, to_m), ahead_m = _leg_m(now), _AHEAD_SHARE * now["room_m"]
        along = np.exp(1j * np.angle(to_m - from_m))
        aim_m = from_m + along * (np.maximum(((place_m - from_m) / along).real, -ahead_m) + ahead_m)
        speed_mps = now["leg_mps"].copy()
        for place in np.flatnonzero(now["hauling"]).tolist():
            haul = self.actions[due[place]].haul
            speed_mps[place] = haul.speed_mps if haul else speed_mps[place]
        slowest_mps = view.helms["min_speed_mps"][view.steps["owner"][now["step"]]]
        wish_mps = np.maximum(speed_mps, slowest_mps) * np.exp(1j * np.angle(aim_m - place_m))
        orders["north_mps"][due], orders["east_mps"][due] = wish_mps.real, wish_mps.imag
        orders["goal_north_m"][due], orders["goal_east_m"][due] = (to_m - place_m).real, (to_m - place_m).imag
        # Powers of two, so that many entities fall due in the same tick.
        look_s = 2.0 ** np.floor(np.log2(ahead_m / now["leg_mps"] / _LOOKS))
        orders["due_s"][due] = (view.time_s // look_s + 1) * look_s

    def _lay_out(self, view: View, number: int) -> None:
        """Fix the area and the speed, and take up the work from the entity's state."""
        order, work, owner = self.orders[number], self.actions[number], self._owner(view, number)
        helm, row = view.helms[owner], view.own[owner]
        if np.isnan(order["lat"]):
            order["lat"], order["lon"] = view.motion[:2, row]
        place_m, velocity_mps = map(complex, self._state(view, number))
        present_mps, full_mps = abs(velocity_mps), helm["max_speed_mps"]
        speed_mps = work.speed_mps or (present_mps if present_mps > UNDER_WAY_MPS else _CRUISING * full_mps)
        order["speed_mps"] = speed_mps = min(max(speed_mps, helm["min_speed_mps"]), full_mps)
        radius_m = (speed_mps if helm["airborne"] else full_mps) / helm["turn_rate"]
        order["room_m"] = np.ceil(_ROOM_RADII * (radius_m + speed_mps * helm["lag_s"]))
        order["laid_out"], ground = True, self._ground(number)
        inner_m = ground.nearest_m(place_m)
        slowest_mps = work.haul.speed_mps if work.haul else speed_mps
        at_work = (1 - _MOST_SHARE) * slowest_mps <= present_mps <= (1 + _MOST_SHARE) * speed_mps
        if at_work and not ground.holds(place_m) and abs(inner_m - place_m) < work.shifts_within_m:
            order["lat"], order["lon"] = shifted((view.motion[0, row], view.motion[1, row]), -ground.middle_m)
            place_m = inner_m = ground.middle_m
        if not ground.holds(place_m):
            self._begin_leg(view, number, place_m, inner_m, work.transit_mps or speed_mps)
            return
        self._arrive(view, number, present_mps)
        heading = direction(view.motion[4, row])
        run_m = ground.runs_m(inner_m, np.array([heading]))[0]
        if work.spacing_m:
            marks_m = self._marks_m(number) - place_m
            misfits = leg_misfit(heading, np.roll(marks_m, 1), marks_m, work.spacing_m / 2)
            order["mark"] = np.nan_to_num(misfits, nan=np.inf).argmin()
            order["at_mark"] = misfits[order["mark"]] < WORST_FIT
            if order["at_mark"]:
                ends_m = marks_m[[order["mark"] - 1, order["mark"]]] + place_m
                self._begin_leg(view, number, ends_m[0], ends_m[1], speed_mps)
                return
            order["mark"] = -1
        if run_m > order["room_m"]:
            # She carries on as she is. What is left of an exponential leg is as long as a whole one.
            keeps_pace = work.spread_mps and present_mps > (1 - _MOST_SHARE) * speed_mps
            to_m = inner_m + heading * self._drawn_length_m(view, number, run_m)
            self._begin_leg(view, number, inner_m, to_m, present_mps if keeps_pace else speed_mps)
            return
        order["to_north_m"], order["to_east_m"] = inner_m.real, inner_m.imag
        self._next_leg(view, number)

    def _arrive(self, view: View, number: int, present_mps: float) -> None:
        """Begin the work at a random stage between hauls, or of a haul if she is slow enough to be in one."""
        order, haul = self.orders[number], self.actions[number].haul
        order["arrived"] = True
        if haul:
            hauling = abs(present_mps - haul.speed_mps) < abs(present_mps - order["speed_mps"])
            self._haul(view.time_s, number, hauling, self._draw(view, number))

    def _haul(self, time_s: float, number: int, hauling: bool, share: float = 1.0) -> None:
        order, haul = self.orders[number], self.actions[number].haul
        assert haul is not None
        order["hauling"], order["change_s"] = hauling, time_s + share * (haul.for_s if hauling else haul.every_s)
        order["give_up_s"] += hauling * share * haul.for_s

    def _next_leg(self, view: View, number: int) -> None:
        order, work, ground = self.orders[number], self.actions[number], self._ground(number)
        place_m, velocity_mps = map(complex, self._state(view, number))
        if not order["arrived"]:
            if not ground.holds(place_m):
                self._begin_leg(view, number, place_m, ground.nearest_m(place_m), order["leg_mps"])
                return
            self._arrive(view, number, order["speed_mps"])
        if work.spacing_m:
            from_m, marks_m = ground.nearest_m(complex(_leg_m(order)[1])), self._marks_m(number)
            if order["mark"] < 0:
                order["mark"] = np.abs(marks_m - from_m).argmin()
            order["mark"] = (order["mark"] + order["at_mark"]) % len(marks_m)
            to_m = ground.towards_m(from_m, marks_m[order["mark"]])
            order["at_mark"] = to_m == marks_m[order["mark"]]
        else:
            from_m = ground.nearest_m(place_m)
            directions = np.exp(1j * (cmath.phase(velocity_mps) + _TURNS))
            runs_m, scale = ground.runs_m(from_m, directions), math.tan(math.radians(work.turn_deg) / 2)
            density = 1 / (scale**2 * np.cos(_TURNS / 2) ** 2 + np.sin(_TURNS / 2) ** 2)
            weights = np.cumsum(density * np.minimum(runs_m, work.leg_m or np.inf) ** 2)
            chosen = np.searchsorted(weights, self._draw(view, number) * weights[-1])
            to_m = from_m + directions[chosen] * self._drawn_length_m(view, number, runs_m[chosen])
        change = work.spread_mps / order["speed_mps"] * NormalDist().inv_cdf(self._draw(view, number))
        self._begin_leg(
            view, number, from_m, to_m, order["speed_mps"] * (1 + np.clip(change, -_MOST_SHARE, _MOST_SHARE))
        )

    def _begin_leg(self, view: View, number: int, from_m: complex, to_m: complex, speed_mps: float) -> None:
        order = self.orders[number]
        order["from_north_m"], order["from_east_m"] = from_m.real, from_m.imag
        order["to_north_m"], order["to_east_m"] = to_m.real, to_m.imag
        order["leg_mps"] = min(speed_mps, view.helms["max_speed_mps"][self._owner(view, number)])
        from_s = order["change_s"] if order["hauling"] else view.time_s
        order["give_up_s"] = from_s + _PATIENCE * (abs(to_m - from_m) + order["room_m"]) / order["leg_mps"]

    def _drawn_length_m(self, view: View, number: int, run_m: float) -> float:
        leg_m = self.actions[number].leg_m
        return min(-leg_m * math.log(self._draw(view, number)), run_m) if leg_m else run_m

    def _draw(self, view: View, number: int) -> float:
        return float(next_draws(view.helms, np.array([self._owner(view, number)]))[0])

    def _owner(self, view: View, numbers: Ints | int) -> Any:
        return view.steps["owner"][self.orders["step"][numbers]]

    def _state(self, view: View, numbers: Ints | int) -> tuple[Any, Any]:
        """Return the place on the area's plane, and the velocity."""
        rows = view.own[self._owner(view, numbers)]
        origin = self.orders["lat"][numbers], self.orders["lon"][numbers]
        return vector_m(origin, (view.motion[0, rows], view.motion[1, rows])), velocity_of(view.motion, rows)

    def _ground(self, number: int, room_m: float | None = None) -> "WorkArea":
        from wakeline.runtime.actions.work.area import area_of

        return area_of(self.actions[number].corners_m(), self.orders["room_m"][number] if room_m is None else room_m)

    def _marks_m(self, number: int) -> Any:
        from wakeline.runtime.actions.work.area import marks_of

        work = self.actions[number]
        return marks_of(self._ground(number), complex(direction(work.axis_deg)), work.spacing_m)


def _leg_m(orders: Any) -> tuple[Any, Any]:
    return orders["from_north_m"] + 1j * orders["from_east_m"], orders["to_north_m"] + 1j * orders["to_east_m"]
