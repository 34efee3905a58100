"""Ships under an autopilot, by Nomoto's steering equation with Norrbin's cubic term: T·dr/dt + r + a·r³ = K·δ."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import wrap_180, wrap_360
from wakeline.geometry.earth import polar_turn_deg
from wakeline.geometry.nearby import clip, stepped, unit
from wakeline.runtime.command import Command, Event
from wakeline.runtime.records import Record, Table, filled, layout
from wakeline.runtime.states import States

HARD_OVER_DEG = 35.0
_ASTERN_SHARE = 0.35  # of her full speed; a screw and a hull are both poor backwards
_DESIGN = layout(
    "length_m width_m max_speed_mps acceleration_mps2 deceleration_mps2 turn_rate_dps gain_per_s time_s rudder_time_s "
    "turn_speed_loss steerage"
)


class ShipFleet:
    def __init__(self, ships: Sequence[Mapping[str, float]], states: States, rows: Ints) -> None:
        """Each ship is given by her `Ship.handling`."""
        distinct = {id(ship): ship for ship in ships}
        numbers = {key: number for number, key in enumerate(distinct)}
        self._designs = filled(_DESIGN, list(distinct.values()))
        self._design_of = np.array([numbers[id(ship)] for ship in ships])
        self._states, self._rows = states, rows
        most_dps = self._designs["turn_rate_dps"][self._design_of]
        self.turn_rate_dps = np.clip(states.start_turn_dps[rows], -most_dps, most_dps)
        for sizes_m, name in ((states.length_m, "length_m"), (states.width_m, "width_m")):
            sizes_m[rows] = np.where(sizes_m[rows] > 0, sizes_m[rows], self._designs[name][self._design_of])
        states.heading_deg[rows], states.climb_mps[rows] = states.course_deg[rows], 0.0
        states.controls[2, rows] = 0.0
        states.controls[3, rows] = np.minimum(
            states.speed_mps[rows] / self._designs["max_speed_mps"][self._design_of], 1
        )

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        states = self._states
        orders = (command.course_deg, command.speed_mps, command.turn_rate_dps, command.rudder, command.throttle)
        moving = (states.motion, states.heading_deg, states.controls, states.hull, self.turn_rate_dps)
        _sail(self._designs, self._design_of, self._rows, orders, *moving, step_s)
        return []


@lean_kernel
def _sail(
    designs: Table,
    design_of: Ints,
    rows: Ints,
    orders: tuple[Floats, Floats, Floats, Floats, Floats],
    motion: Floats,
    heading_deg: Floats,
    controls: Floats,
    hull: Floats,
    turn_rate_dps: Floats,
    step_s: float,
) -> None:
    to_course_deg, to_speed_mps, to_rate_dps, to_rudder, to_throttle = orders
    for place in range(len(rows)):
        row, ship = rows[place], designs[design_of[place]]
        speed_mps, course_deg, rate_dps = motion[3, row], heading_deg[row], turn_rate_dps[place]
        speed_mps = -speed_mps if abs(wrap_180(motion[4, row] - course_deg)) > 90.0 else speed_mps
        flow = max(abs(speed_mps) / ship.max_speed_mps, ship.steerage)
        wanted_dps = to_rate_dps[row]
        # Told to stop while she has sternway, she keeps her head and does not turn to the way that she is moving.
        if not (math.isnan(to_course_deg[row]) or (speed_mps < 0.0 and to_speed_mps[row] == 0.0)):
            wanted_dps = _rate_for_course(ship, flow, wrap_180(to_course_deg[row] - course_deg), rate_dps, step_s)
        if math.isnan(wanted_dps) or hull[row] <= 0.0:
            wanted_dps = 0.0
        rudder, new_rate_dps = _swing(ship, flow, rate_dps, wanted_dps, controls[2, row], to_rudder[row], step_s)
        wanted_mps = to_speed_mps[row] if math.isnan(to_throttle[row]) else to_throttle[row] * ship.max_speed_mps
        least_mps = -_ASTERN_SHARE * ship.max_speed_mps
        wanted_mps = speed_mps if math.isnan(wanted_mps) else clip(wanted_mps, least_mps, ship.max_speed_mps)
        wanted_mps *= hull[row] > 0.0
        kept = 1.0 - ship.turn_speed_loss * (new_rate_dps / (ship.turn_rate_dps * flow)) ** 2
        change_mps = wanted_mps * max(kept, 1.0 - ship.turn_speed_loss) - speed_mps
        change_mps = clip(change_mps, -ship.deceleration_mps2 * step_s, ship.acceleration_mps2 * step_s)
        turn_deg = 0.5 * (rate_dps + new_rate_dps) * step_s
        (east, north), run_m = unit(course_deg + 0.5 * turn_deg), (speed_mps + 0.5 * change_mps) * step_s
        lat, lon = motion[0, row], motion[1, row]
        motion[0, row], motion[1, row] = stepped(lat, lon, run_m * east, run_m * north)
        turn_deg += polar_turn_deg(lat, lon, motion[0, row], motion[1, row])
        speed_mps, heading_deg[row] = speed_mps + change_mps, wrap_360(course_deg + turn_deg)
        motion[3, row], motion[4, row] = abs(speed_mps), wrap_360(heading_deg[row] + 180.0 * (speed_mps < 0.0))
        turn_rate_dps[place] = new_rate_dps
        controls[2, row], controls[3, row] = rudder, min(abs(wanted_mps) / ship.max_speed_mps, 1.0)


@inner_kernel
def _rate_for_course(ship: Record, flow: float, error_deg: float, rate_dps: float, step_s: float) -> float:
    """Return the fastest turn that can still be checked in time to settle on the course."""
    lag_s = 0.5 * (step_s + ship.rudder_time_s)
    error_deg -= rate_dps * lag_s
    checking_dps2 = 0.5 * ship.gain_per_s * HARD_OVER_DEG * flow * flow / ship.time_s
    return math.copysign(
        min(abs(error_deg) / (1.5 * lag_s), math.sqrt(2.0 * checking_dps2 * abs(error_deg))), error_deg
    )


@inner_kernel
def _swing(
    ship: Record, flow: float, rate_dps: float, wanted_dps: float, rudder: float, to_rudder: float, step_s: float
) -> tuple[float, float]:
    """Return the rudder, from -1 to 1, and the rate of turn a step later."""
    most_dps, push_dps = ship.turn_rate_dps * flow, ship.gain_per_s * HARD_OVER_DEG * flow
    cubic = (push_dps - most_dps) / (most_dps * most_dps * most_dps)
    time_s = ship.time_s / flow
    if math.isnan(to_rudder):
        wanted_dps = clip(wanted_dps, -most_dps, most_dps)
        urge_dps = (wanted_dps - rate_dps) * time_s / max(step_s, 0.5 * ship.rudder_time_s)
        to_rudder = (wanted_dps * (1.0 + cubic * wanted_dps * wanted_dps) + urge_dps) / push_dps
    travel = step_s / ship.rudder_time_s
    rudder += clip(clip(to_rudder, -1.0, 1.0) - rudder, -travel, travel)
    # Implicit, since a boat's T is shorter than a step.
    damping = cubic * rate_dps * rate_dps
    change_dps = (push_dps * rudder - rate_dps * (1.0 + damping)) / (time_s / step_s + 1.0 + 3.0 * damping)
    bound_dps = max(most_dps, abs(rate_dps))
    return rudder, clip(rate_dps + change_dps, -bound_dps, bound_dps)
