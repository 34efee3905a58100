"""Roles, measures and places as a mariner says them."""

from wakeline.geometry.angles import wrap_360
from wakeline.geometry.units import KNOT_MPS, NAUTICAL_MILE_M
from wakeline.runtime.parts import OWN


def who(role: str) -> str:
    name = role.replace("_", " ")
    return "us" if role == OWN else name if name[-1:].isdigit() and " " in name else f"the {name}"


def length_words(length_m: float) -> str:
    return f"{length_m:,.0f} m" if length_m < 2 * NAUTICAL_MILE_M else f"{length_m / NAUTICAL_MILE_M:,.1f} NM"


def duration(time_s: float) -> str:
    return f"{time_s:.0f} s" if time_s < 120 else f"{round(time_s / 60, 1):g} minutes"


def knots(speed_mps: float) -> str:
    speed_kn = round(speed_mps / KNOT_MPS, 1)
    return "1 knot" if speed_kn == 1 else f"{speed_kn:g} knots"


def degrees(angle_deg: float) -> str:
    return f"{wrap_360(round(angle_deg)):03.0f}°"


def position(lat: float, lon: float) -> str:
    return f"{abs(lat):.4f}°{'NS'[int(lat < 0)]} {abs(lon):.4f}°{'EW'[int(lon < 0)]}"
