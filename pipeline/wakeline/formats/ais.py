"""What AIS means by its ids and its codes for "not available", in a table or in a log."""

import re

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.units import KNOT_MPS
from wakeline.traces.cleaning.reports import Labels

_NO_SPEED_KN = 102.3
NO_HEADING = 511
COURSE_FIELD_DEG = 409.6  # twelve bits of tenths, which NOAA read as signed
# A base station or an aid to navigation, with its country's digits, which start with 2 to 7; or a distress beacon.
_NO_SHIP = re.compile("(00|99)[2-7]|97[0-4]")


def kind_of_mmsi(mmsi: str | None) -> str:
    if mmsi is None or not (mmsi.isascii() and mmsi.isdigit()):
        return "sea"
    mmsi = mmsi.zfill(9)
    if _NO_SHIP.match(mmsi):
        return "other"
    return "air" if mmsi.startswith("111") else "sea"


def kinds_of(ids: Labels, stated: Labels, usual: str | None) -> Labels:
    """Return for each id the kind that some row states, or that its MMSI implies. Any other has the `usual` one."""
    kinds = np.array([kind_of_mmsi(mmsi) for mmsi in ids.values.to_pylist()], dtype=object)
    kinds[kinds == "sea"] = usual
    for code, kind in enumerate(stated.values.to_pylist()):
        if kind not in (None, usual):
            kinds[ids.codes[stated.codes == code]] = kind
    return Labels.of(ids.codes, kinds)


def are_no_speed(written: Floats) -> Bools:
    """Return which speeds, in knots or in their tenths, are the code for "not available"."""
    return np.asarray(np.isclose(written, _NO_SPEED_KN) | (written == round(10 * _NO_SPEED_KN)))


def blank_unavailable(numbers: dict[str, Floats]) -> None:
    numbers["lon"][numbers["lon"] == 181] = np.nan
    if (speed_mps := numbers.get("speed_mps")) is not None:
        speed_mps[(speed_mps > (_NO_SPEED_KN - 0.05) * KNOT_MPS) & (speed_mps < (_NO_SPEED_KN + 0.05) * KNOT_MPS)] = (
            np.nan
        )
    if (course_deg := numbers.get("course_deg")) is not None:
        course_deg[course_deg >= 360] = np.nan
    if (heading_deg := numbers.get("heading_deg")) is not None:
        heading_deg[heading_deg > 360] = np.nan
