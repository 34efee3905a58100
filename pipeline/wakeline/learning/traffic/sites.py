"""Which recordings are of one port or airfield."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse.csgraph import connected_components

from wakeline.geometry.earth import distance_m
from wakeline.partitions.pieces import Piece

_SITE_M = 100_000.0  # between the middles of two recordings


def sites_of(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Return the recordings by site, the one with the most entities first."""
    listed = list(pieces)
    middles = np.array([piece.columns("lat", "lon").median().to_numpy() for piece in listed]).reshape(-1, 2)
    distinct, which = np.unique(middles.round(1), axis=0, return_inverse=True)
    lat, lon = distinct.T
    site = connected_components(distance_m(lat[:, None], lon[:, None], lat, lon) < _SITE_M, directed=False)[1][which]
    sites = [[piece for piece, its in zip(listed, site, strict=True) if its == number] for number in np.unique(site)]
    return sorted(sites, key=lambda some: -sum(len(piece.ids) for piece in some))
