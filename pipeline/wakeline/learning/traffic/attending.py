"""Tugs and pilot boats that meet ships: who does, on what station, and for how long."""

import numpy as np
import pandas as pd

from wakeline.geometry.angles import bearing_deg, east_north
from wakeline.learning.traffic.classes import SHIP_M
from wakeline.motion.pairs import pair
from wakeline.partitions.pieces import Piece
from wakeline.recognition.episodes import find_episodes
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import as_document, from_document
from wakeline.simulation.vehicles.ship_types import reported_or_usual_length_m

SPELL_DTYPES = {
    **dict.fromkeys(("recording", "entity", "other"), "str"),
    **dict.fromkeys(("duration_s", "right_m", "ahead_m", "other_length_m"), "float64"),
}

_LOOKS = 20
_DOMAIN_LENGTHS = (0.6, 1.25)  # the half axes of the ellipse that a ship keeps clear, abeam and fore and aft
_MEETS_RANGES = 2.0  # times the range of her station, within which she takes a passing ship up
_PARTING_S = 600.0
_BERTHING_MPS = 1.0  # slower than this, the ship is all but alongside


def attendances(piece: Piece) -> pd.DataFrame:
    """Return each spell in which one vessel kept company with another, and where she usually was."""
    recording, rows = piece.recording(), []
    for each in (each for each in find_episodes(recording) if each.maneuver == "escort"):
        time_s = np.linspace(each.start_s, each.end_s, _LOOKS)
        apart = pair(recording.sample(each.entity, time_s), recording.sample(each.target, time_s))
        station_m = np.nanmedian([apart.right_m, apart.ahead_m], axis=1)
        given_m, ship_type = (recording.facts[name].iat[each.target] for name in ("length_m", "ship_type"))
        length_m = reported_or_usual_length_m(given_m, ship_type)
        rows.append(
            (
                recording.name,
                recording.ids[each.entity],
                recording.ids[each.target],
                np.ptp(time_s),
                *station_m,
                length_m,
            )
        )
    return pd.DataFrame(rows, columns=list(SPELL_DTYPES)).astype(SPELL_DTYPES)


def attending(spec: ControllerSpec, spells: pd.DataFrame) -> ControllerSpec:
    """Return the controller breaking off its lanes to attend a ship, on the station of the most typical spell."""
    stations_m = spells[["right_m", "ahead_m"]].to_numpy()
    right_m, ahead_m = stations_m[np.hypot(*(stations_m - np.median(stations_m, axis=0)).T).argmin()]
    # Real tugs make fast alongside. Here there are no lines or fenders, so she stands off on the same bearing.
    domain_m = np.multiply(_DOMAIN_LENGTHS, np.fmax(spells.other_length_m.median(), SHIP_M))
    bearing = round(float(bearing_deg(right_m, ahead_m)))
    least_m = 1 / np.hypot(*(east_north(1.0, bearing) / domain_m))
    range_m, duration_s = round(max(np.hypot(right_m, ahead_m), least_m)), round(spells.duration_s.median())
    within_m = _MEETS_RANGES * max(range_m, SHIP_M)
    meets = [
        {"distance": {"to": "ship", "within_m": within_m}},
        {"speed": {"of": "ship", "above_mps": _BERTHING_MPS}},
        {"lasted_s": _PARTING_S},  # or she would take up again the ship that she has just left
    ]
    station = {"target": "ship", "range_m": range_m, "bearing_deg": bearing}
    parted = [
        {"lasted_s": duration_s},
        {"speed": {"of": "ship", "below_mps": _BERTHING_MPS}},
        {"distance": {"to": "ship", "beyond_m": within_m}},
        {"absent": "ship"},
    ]
    document = as_document(spec)
    routine, *others = document["steps"]
    ship = {"kind": "sea", "least_length_m": SHIP_M, "meets": {"within_m": within_m}, "unshared": True}
    document["roles"] = {"ship": ship}  # unshared, since there is only the one station
    document["steps"] = [
        routine | {"next": [{"to": "attend", "when": meets}]},
        {"id": "attend", "maintain_station": station, "until": parted, "next": routine["id"]},
        *others,
    ]
    return from_document(document, spec.name)
