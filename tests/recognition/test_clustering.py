import numpy as np

from wakeline.recognition.clustering import warped_clusters


def test_paths_are_clustered_by_their_shape_and_not_by_when_it_comes():
    points = np.arange(32)
    bumps = [height * (np.abs(points - middle) < 2) for height in (1.0, 1.6) for middle in (12, 14, 16, 18, 20)]
    clusters, _ = warped_clusters(np.array(bumps)[:, :, None], 2, seed=0)
    assert (len(set(clusters[:5])), len(set(clusters[5:])), len(set(clusters))) == (1, 1, 2)
