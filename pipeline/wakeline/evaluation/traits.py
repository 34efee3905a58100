"""What a track looks like from outside. A run and a recording are measured alike: from positions, on one clock."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.kinds import AIR
from wakeline.motion.pairs import pair
from wakeline.motion.positions import Positions
from wakeline.motion.samples import Samples
from wakeline.motion.tracks import Smoother

TRAITS = ("range_m", "bearing_deg", "height_m", "speed_mps", "turn_rate_dps")


def traits(
    time_s: Floats, places: Floats, kind: int, reference: Samples | None = None, bow_deg: Floats | None = None
) -> dict[str, Floats]:
    """Return each trait by run and time; NaN where it does not apply.

    The turn rate is that of the path in any plane. The bearing is ours from the reference, clockwise from her bow, and
    `off_nose_deg` is hers from our course. The height is above the reference, if there is one.
    """
    tracks = Smoother(Positions.of([(time_s, lat, lon, alt_m) for lat, lon, alt_m in places.swapaxes(0, 1)], kind))
    own = tracks.sample(np.arange(places.shape[1])[:, None], time_s)
    found = {name: np.full(places.shape[1:], np.nan) for name in (*TRAITS, "off_nose_deg")}
    found["speed_mps"] = own.speed_mps
    found["turn_rate_dps"] = np.where(own.under_way, np.hypot(own.turn_rate_dps, own.pitch_rate_dps), np.nan)
    if kind == AIR:
        found["height_m"] = own.alt_m - (0.0 if reference is None else reference.alt_m)
    if reference is not None:
        apart = pair(own, reference, bow_deg)
        found["range_m"], found["off_nose_deg"] = apart.range_m, apart.off_nose_deg
        found["bearing_deg"] = wrap_180(bearing_deg(apart.right_m, apart.ahead_m))
    return found
