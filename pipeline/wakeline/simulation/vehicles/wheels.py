"""An aircraft on a runway or a deck that its command has cleared it to use: it lands, taxis and takes off."""

import math

from wakeline.compiled import Floats, Ints, lean_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.attitude import quaternion_of
from wakeline.runtime.flight.memory import clipped
from wakeline.runtime.flight.pilot import ALT, COURSE, SPEED
from wakeline.runtime.flight.steering import given
from wakeline.runtime.records import Table
from wakeline.simulation.vehicles.flight_path import AIRBORNE, ON_THE_GROUND, show, travel

_HARDEST_LANDING_MPS = 7.5  # of sink: what a carrier aircraft's gear is built for. Harder is a ground strike
_STEERING_DPS = 30.0
_SIDE_GRIP_MPS2 = 4.0  # which limits the rate of turn at speed
_STEERING_S, _SPEED_LAG_S = 1.0, 1.0
_ROTATING_M = 1.0  # an ordered height that is this far over the surface asks for a take-off


@lean_kernel
def roll(
    aircraft: Table, rows: Ints, orders: Floats, surface_m: Floats, step_s: float, motion: Floats, attitude: Floats
) -> None:
    """Move the aircraft that are on their wheels, and mark them as `rolling`. Orders and surfaces go by row."""
    for place in range(len(rows)):
        me, row = aircraft[place], rows[place]
        me.rolling, me.ground_m = False, given(surface_m[row], me.terrain_m)
        if math.isnan(surface_m[row]) or me.contact > AIRBORNE:
            continue
        sink_mps = -motion[5, row]
        if motion[2, row] - 2.0 * max(sink_mps, 0.1) * step_s > me.ground_m or sink_mps > _HARDEST_LANDING_MPS:
            continue
        me.contact = ON_THE_GROUND
        if orders[ALT, row] > me.ground_m + _ROTATING_M and me.speed_mps >= me.min_mps and sink_mps <= 0.0:
            continue
        most_dps = min(_STEERING_DPS, math.degrees(_SIDE_GRIP_MPS2 / max(me.speed_mps, 1e-6)))
        off_deg = wrap_180(given(orders[COURSE, row], motion[4, row]) - motion[4, row])
        course = math.radians(motion[4, row] + clipped(off_deg / _STEERING_S, -most_dps, most_dps) * step_s)
        wanted_mps2 = (given(orders[SPEED, row], me.speed_mps) - me.speed_mps) / _SPEED_LAG_S
        me.speed_mps += clipped(wanted_mps2, -max(me.deceleration, _SIDE_GRIP_MPS2), me.acceleration) * step_s
        me.path[0], me.path[1], me.path[2], me.path[3] = quaternion_of(course, 0.0, 0.0)
        run_m, me.rolling, motion[2, row] = me.speed_mps * step_s, True, me.ground_m
        show(attitude, row, travel(me, motion, row, (run_m * math.sin(course), run_m * math.cos(course), 0.0)))
