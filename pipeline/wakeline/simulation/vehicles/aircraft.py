"""The aircraft, by name or by their limits."""

from wakeline.errors import WakelineError
from wakeline.runtime.limits import Limits
from wakeline.simulation.vehicles.base import Vehicle
from wakeline.simulation.vehicles.point_mass import PointMass
from wakeline.simulation.vehicles.stick_aircraft import FIGHTER, WARBIRD

AIRCRAFT = {"fighter": FIGHTER, "warbird": WARBIRD}
JSBSIM_PREFIX = "jsbsim:"
# For an entity of which nothing is known: it keeps whatever speed it has, and manoeuvres like a fighter.
_ANY_AIRCRAFT = Limits(
    kind="air",
    max_speed_mps=1000.0,
    acceleration_mps2=6.0,
    deceleration_mps2=8.0,
    turn_rate_dps=20.0,
    load_g=9.0,
    roll_rate_dps=180.0,
)


def aircraft_named(name: str) -> Vehicle:
    """Return `fighter`, `warbird` or `jsbsim:<model>`."""
    if name.lower().startswith(JSBSIM_PREFIX):
        from wakeline.simulation.vehicles.jsbsim_aircraft import jsbsim_aircraft

        return jsbsim_aircraft(name[len(JSBSIM_PREFIX) :].strip())
    if name.lower() not in AIRCRAFT:
        raise WakelineError(f"There is no aircraft {name!r}. Use {', '.join(AIRCRAFT)} or {JSBSIM_PREFIX}<model>.")
    return AIRCRAFT[name.lower()]


def aircraft_within(limits: Limits | None) -> Vehicle:
    """Return a point mass that follows orders or rates as closely as these limits allow."""
    return PointMass(within=limits or _ANY_AIRCRAFT)
