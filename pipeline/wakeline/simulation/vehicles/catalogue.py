"""The built-in vehicles."""

from difflib import get_close_matches
from typing import Any

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, GROUND
from wakeline.runtime.limits import Limits
from wakeline.simulation.vehicles.base import Vehicle
from wakeline.simulation.vehicles.ground import GROUND_VEHICLES, ground_within
from wakeline.simulation.vehicles.ship import Ship

_COLUMNS = (
    *("length_m", "width_m", "max_speed_mps", "acceleration_mps2", "stopping_distance_m", "turning_diameter_m"),
    *("nomoto_gain_per_s", "nomoto_time_s", "turn_speed_loss"),
)
_PARTICULARS = {
    "rhib": (10, 3, 20, 2.0, 70, 90, 1.5, 1.5, 0.15),
    "speedboat": (12, 2.5, 30, 2.5, 150, 160, 1.5, 1.5, 0.15),
    "sailboat": (12, 4, 4, 0.1, 40, 36, 0.7, 5, 0.3),
    "tug": (30, 10, 7.5, 0.25, 75, 75, 0.6, 6, 0.3),
    "patrol_boat": (35, 7, 15, 0.5, 160, 140, 0.7, 5, 0.2),
    "frigate": (100, 13, 15, 0.18, 450, 380, 0.3, 16.2, 0.25),  # K 0.18 /s and T 27 s at 9 m/s
    "ferry": (120, 20, 11, 0.1, 500, 330, 0.2, 22, 0.25),
    "destroyer": (155, 20, 16, 0.16, 650, 560, 0.21, 23, 0.25),
    "cargo_ship": (161, 23, 7.7, 0.025, 1000, 600, 0.185, 107, 0.3),  # the Mariner class
    "container_ship": (300, 40, 12, 0.03, 2000, 960, 0.1, 65, 0.35),
    "tanker": (320, 58, 8, 0.008, 3200, 1000, 0.08, 160, 0.5),  # KVLCC2
    "carrier": (333, 41, 16, 0.06, 2200, 1200, 0.1, 50, 0.3),
}
_AIS_TYPES = {
    **dict.fromkeys(("rhib", "speedboat"), 37),
    **dict.fromkeys(("frigate", "destroyer", "carrier"), 35),
    **dict.fromkeys(("cargo_ship", "container_ship"), 70),
    **{"sailboat": 36, "tug": 52, "patrol_boat": 55, "ferry": 60, "tanker": 80},
}
_KEYS: dict[str, dict[str, Any]] = {name: dict(zip(_COLUMNS, row, strict=True)) for name, row in _PARTICULARS.items()}
SHIPS = {name: Ship.model_construct(None, ship_type=_AIS_TYPES[name], **keys) for name, keys in _KEYS.items()}
_AIRCRAFT = ("fighter", "warbird")
_UNKNOWN_SHIP = Limits(kind="sea", max_speed_mps=40, acceleration_mps2=0.5, turn_rate_dps=6)


def vehicle_named(name: str) -> Vehicle:
    plain = name.strip().lower().replace(" ", "_").replace("-", "_")
    if vehicle := SHIPS.get(plain) or GROUND_VEHICLES.get(plain):
        return vehicle
    if plain in _AIRCRAFT or plain.startswith("jsbsim:"):
        from wakeline.simulation.vehicles.aircraft import aircraft_named

        return aircraft_named(plain if plain in _AIRCRAFT else "jsbsim:" + name.partition(":")[2].strip())
    names = [*SHIPS, *GROUND_VEHICLES, *_AIRCRAFT, "jsbsim:<model>"]
    near = get_close_matches(plain, names, n=1)
    cure = f"Did you mean {near[0]!r}?" if near else f"Use one of: {', '.join(names)}."
    raise WakelineError(f"There is no vehicle {name!r}. {cure}")


def vehicle_for(kind: int, limits: Limits | None) -> Vehicle:
    """Return a vehicle for an entity of this kind that can do what the limits say."""
    if kind == AIR:
        from wakeline.simulation.vehicles.aircraft import aircraft_within

        return aircraft_within(limits)
    return ground_within(limits) if kind == GROUND else Ship.within(limits or _UNKNOWN_SHIP)
