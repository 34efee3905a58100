"""The one score of verdicts, of `learn` and of refinement: the energy score of Gneiting and Raftery (2007).

For runs X and the person's track y, it is mean d(X_i, y) - 1/2 mean d(X_i, X_j) over i != j, where d is the mean
distance at equal times. Too little variety costs, and so does too much. For identical runs it is the track error.
"""

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.places import lengths, offsets_m, places_of
from wakeline.geometry.earth import distance_m
from wakeline.motion.samples import Samples
from wakeline.simulation.replay import Drive


def energy_m(misses_m: Floats) -> Floats:
    """Return the score at each time, from the runs' offsets from the person by axis, run and time."""
    runs = misses_m.shape[1]
    apart_m = sum(lengths(misses_m[:, run + 1 :] - misses_m[:, run, None]).sum(axis=0) for run in range(runs - 1))
    return np.asarray(lengths(misses_m).mean(axis=0) - apart_m / max(runs * (runs - 1), 1))


def gaps_m(track: Samples, truth: Samples) -> Floats:
    """Return the distance between two tracks at each time; NaN where either is unknown."""
    return np.asarray(np.hypot(distance_m(truth.lat, truth.lon, track.lat, track.lon), track.alt_m - truth.alt_m))


def energy_score_m(*runs: Drive) -> float:
    """Return the score of one or more runs through the same demonstration."""
    person = runs[0].trial.demonstration.sample(runs[0].time_s)
    return float(np.nanmean(energy_m(offsets_m(places_of([person]), places_of([run.track for run in runs])))))
