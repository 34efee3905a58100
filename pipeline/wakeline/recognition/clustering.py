"""Clustering paths with tslearn. It takes a second to import, so that waits until it is needed."""

import warnings
from typing import Any

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.kernel_cache import keep_kernels

_ROUNDS, _AVERAGING_ROUNDS = 5, 3  # of k-means, and of each barycentre within it
_WARP_SHARE = 0.25  # of a path's length: how far a point may be matched from its own place


def warped_clusters(paths: Numbers, count: int, seed: int) -> tuple[Ints, Floats]:
    """Return each path's cluster, and its distance from the cluster's average. `paths` is (path, point, channel).

    This is k-means under dynamic time warping, with DTW barycentres for the averages. So two instances are alike
    although one holds its course for longer between its turns.
    """
    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": int(_WARP_SHARE * np.shape(paths)[1])}
    options = {"metric": "dtw", "metric_params": band, "max_iter": _ROUNDS, "max_iter_barycenter": _AVERAGING_ROUNDS}
    with warnings.catch_warnings(action="ignore"):
        distances = _k_means(paths, count, seed, options).transform(np.asarray(paths, dtype=float))
    return distances.argmin(axis=1), distances.min(axis=1)


def aligned_clusters(paths: Numbers, count: int, seed: int) -> Ints:
    """Return each path's cluster, for paths that have been warped onto each other already."""
    return np.asarray(_k_means(paths, count, seed, {"n_init": 3}).labels_)


def _k_means(paths: Numbers, count: int, seed: int, options: dict[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore"):  # it asks for an HDF5 library, and remarks on small clusters
        import tslearn.metrics
        from tslearn.clustering import TimeSeriesKMeans

        keep_kernels(tslearn.metrics, tslearn.__version__)
        return TimeSeriesKMeans(count, random_state=seed, **options).fit(np.asarray(paths, dtype=float))
