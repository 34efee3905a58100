"""The class of each vessel: from her AIS type where the recording has one, and otherwise from how she moves."""

import numpy as np
import pandas as pd

from wakeline.geometry.kinds import AIR

FERRIES, MOORED, AIRCRAFT, HARBOUR_TUGS = "ferries", "moored", "aircraft", "harbour_tugs"
SHIPS, TOWS, PILOTS, FISHING, SMALL_CRAFT = "ships", "tugs_and_tows", "pilot_boats", "fishing", "small_craft"
WORKING = "working"

_PASSENGERS = [*range(40, 50), *range(60, 70)]
_BY_TYPE = {
    **dict.fromkeys(range(70, 90), SHIPS),
    **dict.fromkeys((21, 22, 31, 32, 52), TOWS),
    50: PILOTS,
    30: FISHING,
    **dict.fromkeys((36, 37, 51, 55), SMALL_CRAFT),
    **dict.fromkeys(_PASSENGERS, "passenger_boats"),
}
_FERRY_TRIPS = 4  # two round trips
SHIP_M = 100.0
_OUTING_S = 6 * 3600.0  # one who wanders about for less is out for pleasure, and keeps to the lanes of her class
_SHIP_MPS, _FAST_MPS = 4.6, 8.0  # 9 kn, which few tows make, and 16 kn, which few ships make in a port
_SHIP_TURNING_S = 240.0  # a ship holds her course for longer than this before she has turned by 30°


def classes_of(entities: pd.DataFrame) -> pd.Series:
    """Return the class of each row of a census."""
    may_carry = entities.ship_type.isin(_PASSENGERS) | (
        entities.ship_type.isna() & (entities.cruising_mps > _SHIP_MPS / 2)
    )
    shuttles = (entities.trips >= _FERRY_TRIPS) & (entities.repeating >= 0.5) & (entities.passing <= 0.2)
    steady = (entities.cruising_mps > _SHIP_MPS) & (entities.turning_s > _SHIP_TURNING_S) & (entities.passing > 0)
    by_motion = np.select(
        [entities.length_m >= SHIP_M, steady & entities.length_m.isna(), entities.cruising_mps > _FAST_MPS],
        [SHIPS, SHIPS, SMALL_CRAFT],
        TOWS,
    )
    classes = entities.ship_type.map(_BY_TYPE).astype(object).fillna(pd.Series(by_motion, entities.index))
    works = (entities.working > 0.5) & (entities.under_way_s > _OUTING_S)
    classes = classes.mask(works & ~entities.ship_type.isin(_PASSENGERS) & (classes != PILOTS), WORKING)
    classes = classes.mask(may_carry & shuttles, FERRIES).mask(entities.trips == 0, MOORED)
    return classes.mask(entities.kind == AIR, AIRCRAFT)
