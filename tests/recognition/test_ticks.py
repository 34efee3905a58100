import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from synthetic.drawn_tracks import drawn, together
from wakeline.geometry.kinds import SEA
from wakeline.motion.positions import Positions
from wakeline.recognition.neighbours import nearest
from wakeline.recognition.ticks import BANK_DEG, SPEED_MPS, TURN_DPS, X, on_ticks
from wakeline.traces.recording import Recording


def sampled(traces, step_s=1.0):
    positions = Recording(traces).positions
    return on_ticks(positions, np.ones(len(positions.entity), dtype=bool), step_s, 1.5, quiet_dps=0.5)


@pytest.mark.parametrize("origin", [(36, -125), (0, 179.99), (-70, 10), (89.99, 0)])
def test_a_standard_turn_has_its_textbook_bank_anywhere_on_earth(origin):
    motion = sampled(drawn("a", 100, [(0, 0), (120, 360)], at=(0, 0, 1000), origin=origin)).motion[10:-10]
    assert motion[:, [SPEED_MPS, TURN_DPS, BANK_DEG]] == pytest.approx(np.tile([100, 3, 28.1], (101, 1)), rel=0.02)


def test_noisy_positions_are_smoothed_until_the_turn_rate_is_quiet():
    motion = sampled(drawn("a", 250, [(0, 0), (600, 0)], at=(0, 0, 5000), noise_m=20)).motion
    assert motion[:, TURN_DPS].std() < 0.7


def test_a_stray_1970_costs_no_samples():
    traces = together(drawn("a", 5, [(0, 0), (0.1, 0)], from_s=-1_740_000_000), drawn("a", 5, [(0, 0), (100, 0)]))
    assert len(sampled(traces).motion) == 102


@given(st.integers(0, 1000))
def test_nearest_finds_what_comparing_every_pair_finds(seed):
    places_m = np.random.default_rng(seed).uniform(-3000, 3000, (2, 30))
    lat, lon = places_m / 111_000
    rows = np.arange(30)
    positions = Positions.of([([0.0], *place, 0.0) for place in zip(lat, lon, strict=True)], SEA)
    everyone = np.ones(30, dtype=bool)
    tracks = on_ticks(positions, everyone, 1.0, 1.0, 1.0)
    ours, theirs, _ = nearest(tracks, np.full(30, 1500.0), everyone, everyone, rows, 3)
    apart_m = cdist(tracks.motion[:, X : X + 3], tracks.motion[:, X : X + 3])
    expected = {(a, b) for a in range(30) for b in np.argsort(apart_m[a])[1:4] if apart_m[a, b] <= 1500}
    assert set(zip(ours, theirs, strict=True)) == expected
