"""The vessels that lie at anchor or alongside throughout, as flows of one each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from wakeline.compiled import Floats
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import ecef_m, moved
from wakeline.learning.traffic.classes import MOORED
from wakeline.learning.traffic.flows import Keys
from wakeline.runtime.hulls import size_m
from wakeline.simulation.vehicles.ship_types import reported_or_usual_length_m
from wakeline.traces.demonstration import Demonstration

_STEP_S = 10.0
_BERTH_M = 40.0  # of clear water between a moored hull and any track
_ALONG_THE_KEEL = np.linspace(-0.5, 0.5, 9)
_LENGTH_STEP_M = 5  # an exact length would help to name her
_SOME_MPS = 5.0  # a vehicle needs a full speed, which she never uses


def moored_flows(lying: pd.DataFrame, moving: Sequence[Demonstration], span_s: float) -> tuple[list[Keys], Keys]:
    """Return a flow for each row of a census, and their vehicles by name.

    One that lies where others sailed is left out, since the lanes lead through her.
    """
    sailed = KDTree(np.vstack([np.empty((0, 3)), *map(_under_way_m, moving)]))
    flows, vehicles = [], {}
    for ship in lying.itertuples():
        length_m, width_m = size_m(reported_or_usual_length_m(ship.length_m, ship.ship_type), ship.width_m)
        heading_deg = float(np.nan_to_num(ship.heading_deg))
        keel = moved(ship.lat, ship.lon, *east_north(_ALONG_THE_KEEL * length_m, heading_deg))
        if sailed.query(np.column_stack(ecef_m(keel[0], keel[1], 0.0)))[0].min() < width_m / 2 + _BERTH_M:
            continue
        vehicle = {"length_m": max(round(length_m / _LENGTH_STEP_M), 1) * _LENGTH_STEP_M, "max_speed_mps": _SOME_MPS}
        vehicle |= {"nav_status": 5} | ({"ship_type": int(ship.ship_type)} if ship.ship_type > 0 else {})
        name = f"type_{vehicle.get('ship_type', 0)}_{vehicle['length_m']}_m"
        vehicles[name] = vehicle
        entry = {"lat": round(ship.lat, 5), "lon": round(ship.lon, 5), "heading_deg": round(heading_deg) % 360}
        present = round(min((ship.last_s - ship.first_s) / span_s, 1.0), 2)
        flows.append({"class": MOORED, "vehicle": name, "behaviors": "wait", "present": present, "entries": [entry]})
    return [flow for flow in flows if flow["present"]], dict(sorted(vehicles.items()))


def _under_way_m(shown: Demonstration) -> Floats:
    track = shown.sample(shown.clock_s(_STEP_S))
    return np.column_stack(ecef_m(track.lat[track.under_way], track.lon[track.under_way], 0.0))
