"""What the built-in aircraft share: a flight path that lift and gravity bend, with its frame as a quaternion."""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel
from wakeline.geometry.angles import wrap_360
from wakeline.geometry.attitude import Axes, Quaternion, angles_of, axes_from, quaternion_of, turned, veered
from wakeline.geometry.earth import POLAR_LAT, moved, polar_turn_deg
from wakeline.geometry.relative import Vector
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.command import Event
from wakeline.runtime.flight.memory import record_type
from wakeline.runtime.flight.sensing import SLOWEST_MPS
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import States

ON_THE_GROUND, AIRBORNE, STRIKING, WRECKED = range(4)
_LIFT_OFF_M = 2.0


def start_angles(states: States, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """Return the course, climb angle and bank of the start states, in radians. An unknown bank is that of the turn."""
    rise = np.nan_to_num(states.climb_mps[rows]) / np.fmax(states.speed_mps[rows], SLOWEST_MPS)
    turning = np.arctan(np.radians(states.start_turn_dps[rows]) * np.nan_to_num(states.speed_mps[rows]) / GRAVITY_MPS2)
    course, bank = np.radians(np.nan_to_num(states.course_deg[rows])), np.radians(states.roll_deg[rows])
    bank = np.where(np.isnan(bank), turning, bank)
    return course, np.arcsin(np.clip(rise, -1.0, 1.0)), bank


def launched(fields: str, states: States, rows: Ints, ground_m: Floats) -> Table:
    """Return a record for each aircraft, with its path as the states give it and these further fields."""
    aircraft = np.zeros(len(rows), record_type(f"speed_mps ground_m terrain_m {fields}", "contact rolling", path=4))
    aircraft["path"] = np.transpose(quaternion_of(*start_angles(states, rows)))
    aircraft["speed_mps"] = np.nan_to_num(states.speed_mps[rows])
    aircraft["ground_m"] = aircraft["terrain_m"] = ground_m[states.arena[rows]]
    aircraft["contact"] = states.alt_m[rows] > aircraft["ground_m"]
    return aircraft


def strikes(aircraft: Table, rows: Ints, time_s: float) -> list[Event]:
    return [Event(time_s, row, "ground_strike") for row in rows[aircraft["contact"] == STRIKING].tolist()]


@inner_kernel
def path_of(me: Record) -> Quaternion:
    return me.path[0], me.path[1], me.path[2], me.path[3]


@inner_kernel
def bend(me: Record, roll_rate: float, load_g: float, side_g: float, step_s: float) -> Vector:
    """Turn the path for one step, and return its direction in the middle of the step."""
    path, per_g = path_of(me), GRAVITY_MPS2 * step_s / max(me.speed_mps, SLOWEST_MPS)
    forward, right, up = axes_from(path)
    roll = roll_rate * step_s
    forward, right, up = axes_from(
        turned(path, roll / 2, (load_g - up[2]) * per_g / 2, (side_g - right[2]) * per_g / 2)
    )
    path = turned(path, roll, (load_g - up[2]) * per_g, (side_g - right[2]) * per_g)
    me.path[0], me.path[1], me.path[2], me.path[3] = path
    return forward


@inner_kernel
def travel(me: Record, motion: Floats, row: int, shift_m: Vector) -> Axes:
    """Move the row of the states, and give it the path's velocity. Return the path's axes."""
    lat, lon = moved(motion[0, row], motion[1, row], shift_m[0], shift_m[1])
    if abs(lat) > POLAR_LAT:
        turn = math.radians(polar_turn_deg(motion[0, row], motion[1, row], lat, lon))
        me.path[0], me.path[1], me.path[2], me.path[3] = veered(path_of(me), turn)
    motion[0, row], motion[1, row] = lat, lon
    axes = axes_from(path_of(me))
    forward = axes[0]
    alt_m, climb_mps = motion[2, row] + shift_m[2], me.speed_mps * forward[2]
    if alt_m > me.ground_m + _LIFT_OFF_M:
        me.contact = AIRBORNE
    elif alt_m < me.ground_m:
        alt_m, climb_mps = me.ground_m, 0.0
        if me.contact == AIRBORNE:
            me.contact, me.speed_mps = STRIKING, 0.0
    motion[2, row], motion[3, row], motion[5, row] = alt_m, me.speed_mps, climb_mps
    motion[4, row] = wrap_360(math.degrees(math.atan2(forward[0], forward[1])))
    return axes


@inner_kernel
def show(attitude: Floats, row: int, body: Axes) -> None:
    heading, pitch, roll = angles_of(body)
    attitude[0, row] = wrap_360(math.degrees(heading))
    attitude[1, row], attitude[2, row] = math.degrees(pitch), math.degrees(roll)
