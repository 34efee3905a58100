"""Leaving a slip: a ship that has land ahead and no room to swing backs out, and then turns short."""

import math

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.nearby import length, unit
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.turn_short import swing_dps
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.shore import clearance_m, least_offing_m
from wakeline.runtime.land import Land, chart_position
from wakeline.runtime.records import Record, Table, layout

SLIP = layout("heading_deg", flags="backing swinging")

_ASTERN_MPS = 1.5
_FARTHEST_LENGTHS = 10.0  # that she will back
_FAN_DEG = (0.0, 4.0, -4.0, 8.0, -8.0)  # her stern can be steered off a quay by about this much
_ROOM = 1.1  # times the least that she can swing in, since she is still moving as she begins
_CLEAR_DEG = 20.0  # this near to her course, she goes ahead


@lean_kernel
def leave_slips(
    slips: Table, helms: Table, own: Ints, motion: Floats, heading_deg: Floats, land: Land, command: Floats
) -> None:
    for place in range(len(own)):
        slip, helm, row = slips[place], helms[place], own[place]
        if helm.avoid_land < 0 or helm.airborne or not length(helm.east_mps, helm.north_mps) > UNDER_WAY_MPS:
            slip.backing = slip.swinging = False
            continue
        if not (slip.backing or slip.swinging or motion[3, row] < UNDER_WAY_MPS):
            continue
        here, room_m = chart_position(land, motion[0, row], motion[1, row]), _ROOM * least_offing_m(land, helm)
        head_deg = motion[4, row] if math.isnan(heading_deg[row]) else heading_deg[row]
        if clearance_m(land, here[0], here[1]) > room_m:
            slip.backing, slip.swinging = False, slip.backing or slip.swinging
        elif slip.backing:
            slip.backing = math.isfinite(_to_room_m(land, helm, here, slip.heading_deg + 180.0, room_m, False))
        elif not slip.swinging and math.isinf(_to_room_m(land, helm, here, head_deg, room_m, True)):
            _plan_to_back(slip, land, helm, here, head_deg, room_m)
        if slip.backing:
            command[0, place], command[1, place] = slip.heading_deg, -_ASTERN_MPS
        elif slip.swinging:
            off_deg = wrap_180(bearing_deg(helm.east_mps, helm.north_mps) - head_deg)
            slip.swinging = abs(off_deg) > _CLEAR_DEG
            command[0, place], command[1, place], command[3, place] = math.nan, 0.0, swing_dps(helm, off_deg)


@inner_kernel
def _plan_to_back(slip: Record, land: Land, helm: Record, here: Pair, head_deg: float, room_m: float) -> None:
    for off_deg in _FAN_DEG:
        if not slip.backing and math.isfinite(_to_room_m(land, helm, here, head_deg + off_deg + 180.0, room_m, False)):
            slip.backing, slip.heading_deg = True, head_deg + off_deg


@inner_kernel
def _to_room_m(land: Land, helm: Record, here: Pair, course_deg: float, room_m: float, or_open: bool) -> float:
    """Return how far she must go this way for room to swing, or infinity if land comes first.

    With `or_open`, a long run of clear water will do too, as along a quay or a narrow channel.
    """
    (east, north), run_m = unit(course_deg), 0.0
    while run_m < _FARTHEST_LENGTHS * helm.length_m:
        spare_m = clearance_m(land, here[0] + east * run_m / land.cell_m, here[1] + north * run_m / land.cell_m)
        if spare_m > room_m or spare_m < 0.0:
            return run_m if spare_m > room_m else math.inf
        run_m += 0.5 * land.cell_m
    return run_m if or_open else math.inf
