"""What the viewer is sent of a recording."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from synthetic.drawn_tracks import drawn, together
from wakeline.console import review as reviewing
from wakeline.console.happenings import concerning
from wakeline.console.review import Review
from wakeline.simulation.coastlines import clipped, flat_outlines
from wakeline.traces.recording import Recording

STRAIGHT = [(0, 0), (3600, 0)]


def opened(*tracks):
    return Review(Path("none.parquet"), Recording(together(*tracks)))


def test_a_silence_is_a_gap_in_the_track_and_a_lone_report_is_kept():
    ship = drawn("ship", 5, STRAIGHT, step_s=10)
    review = opened(pd.concat([ship[:10], ship[-10:]]), drawn("once", 5, STRAIGHT)[:1])
    once, track = review.tracks(review.span_s, [])["tracks"]
    assert [point is None for point in track["path"]] == [False] * 10 + [True] + [False] * 10
    assert track["speed_mps"][5] == pytest.approx(5, abs=0.05)
    assert len(once["path"]) == 1 and once["path"][0] is not None


def test_a_large_recording_is_thinned_least_in_the_window_and_sparse_tracks_last(monkeypatch):
    monkeypatch.setattr(reviewing, "_MOST_IN_WINDOW", 300)
    monkeypatch.setattr(reviewing, "_MOST_ELSEWHERE", 100)
    review = opened(drawn("chosen", 9, STRAIGHT), drawn("dense", 9, STRAIGHT), drawn("sparse", 9, STRAIGHT, step_s=60))
    start_s = review.span_s[0]
    sent = review.tracks((start_s + 1000, start_s + 1600), ["chosen"])
    chosen, dense, sparse = (np.array(track["time_s"]) - start_s for track in sent["tracks"])
    counts = [int(((time_s >= 1000) & (time_s < 1600)).sum()) for time_s in (chosen, dense, sparse)]
    assert (sent["whole"], counts[0], counts[2]) == (False, 600, 10)
    assert 75 <= counts[1] <= 300
    assert len(dense) <= 402 and (dense[0], dense[-1]) == (0, pytest.approx(3600, abs=1))


def test_the_first_entity_is_the_fighter_and_not_the_hovering_helicopter_or_the_missile():
    circling = [(0, 0), (120, 1440)]
    review = opened(
        drawn("a_helicopter", 3, [(0, 0), (120, 5000)], at=(0, 0, 50)).assign(kind="air"),
        drawn("a_missile", 900, circling, at=(0, 0, 5000)).assign(kind="other"),
        drawn("a_tanker", 200, [(0, 0), (120, 90)], at=(0, 0, 7000)).assign(kind="air"),
        drawn("fighter", 200, circling, at=(0, 0, 5000)).assign(kind="air"),
    )
    assert review.recording.ids[review.liveliest] == "fighter"


def test_an_entitys_timeline_has_its_own_events_shots_at_it_and_everybodys_accidents():
    events = [
        (1.0, "", "flag", "", "go"),
        (2.0, "red", "step", "blue", "chase"),
        (3.0, "red", "shot", "blue", "900 m"),
        (4.0, "red", "shot", "green", "900 m"),
        (5.0, "green", "ground_strike", "", ""),
        (6.0, "blue", "goes_around", "", ""),
    ]
    assert [each["time_s"] for each in concerning("blue", events)] == [1, 3, 5, 6]


def test_a_coast_across_the_date_line_is_drawn_in_one_place_with_few_points():
    island = shapely.Point(-179.95, 0).buffer(0.02, 500)
    far_off = shapely.box(10, 10, 11, 11)
    shapes = clipped(np.array([island, far_off]), np.array([(179.5, -1), (180.5, 1)]))
    ((ring,),) = flat_outlines(shapes, 0, 179.95, 40)
    assert 8 < len(ring) <= 40
    assert shapely.Polygon(ring).centroid.x == pytest.approx(Geod(ellps="WGS84").inv(179.95, 0, -179.95, 0)[2], abs=30)
