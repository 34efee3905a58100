"""Courtesies where ships lie: a goal that is taken, and room for a ship that is boxed in."""

from wakeline.compiled import Floats, inner_kernel
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.filters.sea.encounters import STALLED_S, in_ellipse
from wakeline.runtime.filters.sea.paths import Way
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import STOPPED_MPS

_AT_HAND_M = 700.0  # this near to her goal, a ship can spare the time to make room
_SWINGING_BUFFER = 2.0
_LYING_OFF = 1.7  # of the length of the ellipse of contact


@inner_kernel
def owe_swinging_room(her: Record, helms: Table, watches: Table, place: int, her_place: int) -> None:
    """Widen the buffer of a ship that has long been stalled, if we have nowhere to go, so that we draw off."""
    helm = helms[place]
    if her_place < 0 or helm.escorted >= 0 or helms[her_place].escorted >= 0:
        return
    stalled_s = watches[her_place].stalled_s
    idle = helm.arrive_s == 0.0 or length(helm.goal_east_m, helm.goal_north_m) < _AT_HAND_M
    if idle and stalled_s > max(STALLED_S, watches[place].stalled_s):
        her.buffer = clip(1.0 + stalled_s / 300.0, her.buffer, _SWINGING_BUFFER)


@inner_kernel
def lying_off_m(her: Record, path: Floats, helms: Table, place: int, her_place: int, now: Way) -> float:
    """Return how far short of our goal we must stop because she lies on it, or 0."""
    helm = helms[place]
    if max(helm.escorted, helm.rammed) >= 0 or helm.then_east_mps != 0.0 or helm.then_north_mps != 0.0:
        return 0.0
    east_m, north_m = helm.goal_east_m - her.east_m, helm.goal_north_m - her.north_m
    if not length(east_m, north_m) < her.long_m:
        return 0.0
    if her_place >= 0:
        lying = length(helms[her_place].east_mps, helms[her_place].north_mps) <= STOPPED_MPS
    else:
        lying = path[-1, 0] == path[0, 0] and path[-1, 1] == path[0, 1]
    x, y = in_ellipse(her, east_m, north_m, (path[0, 2], path[0, 3]) if her.along_her else (now[0], now[1]))
    return float(length(east_m, north_m) + _LYING_OFF * her.long_m) if lying and length(x, y) < 1.0 else 0.0


@inner_kernel
def stop_short(helm: Record, watch: Record) -> None:
    """End the suggestion short of a goal that is taken."""
    helm.shortfall_m = watch.taken_m
    if watch.taken_m > 0.0 and 0.0 < helm.arrive_s < 1e9:
        helm.arrive_s *= clip(1.0 - watch.taken_m / length(helm.goal_east_m, helm.goal_north_m), 1e-3, 1.0)
