"""How trips differ from their lanes, and how long such a difference lasts."""

import numpy as np

from wakeline.learning.routes.averaging import STEPS_PER_TURN, Nodes, Passes, residuals
from wakeline.learning.routes.shapes import significant
from wakeline.recognition.trips import TripScale
from wakeline.runtime.actions.route.routine import MEASURED_TRIPS, Fade

_LAG_TURNS = 2  # over which correlations are measured
_CORRELATIONS = (0.1, 0.9)  # beyond which a time constant is not resolved
_USUAL_PACE, _WIDEST_PACE = 0.1, 0.5
_PRIOR_PASSES = 20 * STEPS_PER_TURN  # the weight of the usual spread of pace, which holds until the trips show another


class Variation:
    def __init__(self, nodes: Nodes, passes: Passes, scale: TripScale) -> None:
        self._nodes, self._passes, self._scale = nodes, passes, scale
        self._residuals = residuals(passes, nodes.place_m, nodes.velocity_mps)
        speed_mps = np.hypot(*nodes.velocity_mps[passes.node].T)
        self._telling = (speed_mps > scale.cruising_mps / 2) & (nodes.trips[passes.node] >= MEASURED_TRIPS)
        faster = np.where(self._telling, self._residuals[:, 2] / np.maximum(speed_mps, 1e-9), 0.0)
        sums, counts = (np.convolve(each, np.ones(STEPS_PER_TURN)) for each in (faster, self._telling))
        self._paces = (sums / np.maximum(counts, 1))[STEPS_PER_TURN // 2 :][: len(faster)]  # over a turning time

    def pace_spread(self) -> float:
        trips = self._nodes.trips[self._passes.node][self._telling]
        squares = self._paces[self._telling] ** 2 * trips / (trips - 1)
        square = (squares.sum() + _PRIOR_PASSES * _USUAL_PACE**2) / (len(squares) + _PRIOR_PASSES)
        return round(min(float(np.sqrt(square)), _WIDEST_PACE), 3)

    def fade(self) -> Fade:
        """Return the time constants of Ornstein-Uhlenbeck processes with the correlations that the trips show."""
        node, trip, lag = self._passes.node, self._passes.trip, _LAG_TURNS * STEPS_PER_TURN
        pairs = self._telling[lag:] & self._telling[:-lag] & (trip[lag:] == trip[:-lag])
        spreads_m = np.fmax([self._nodes.width_m[node], self._nodes.height_spread_m[node]], 1e-6)
        times_s = []
        for values in (*(self._residuals[:, :2].T / spreads_m), self._paces):
            early, late = values[:-lag][pairs], values[lag:][pairs]
            size = np.sqrt(early @ early * (late @ late))
            correlation = np.clip(early @ late / size, *_CORRELATIONS) if size > 0 else np.exp(-1)
            times_s.append(significant(-_LAG_TURNS * self._scale.turning_s / np.log(correlation), 2))
        return Fade(offset_s=times_s[0], height_s=times_s[1], pace_s=times_s[2])
