from dataclasses import astuple

import numpy as np
import pytest

from synthetic.drawn_tracks import drawn
from synthetic.duels.arena import Side, fight
from synthetic.duels.scripts import Straight, Zoomer
from wakeline.formats.recordings import read_traces
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import distance_m, moved, offset_m
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.start import start_of
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


@pytest.fixture(scope="module")
def duel():
    return fight(Side(Zoomer), Side(Straight), 1, 60, 0, every_s=0.1)


def test_the_start_is_the_state_that_the_aircraft_was_in(duel):
    start = start_of(select(duel.traces("d"), entity="pilot", start=40)[0])
    assert astuple(start)[2:6] == pytest.approx(duel.motion[2:, 400, 0, 0], abs=3.0)


@pytest.mark.parametrize("start_s", [40, 40.05])
def test_the_start_owes_nothing_to_later_reports(duel, start_s):
    traces = duel.traces("d")
    later = traces["time"] > traces["time"][400]
    changed = traces.assign(alt_m=traces["alt_m"] + 50 * later, lat=traces["lat"] + 0.001 * later, roll_deg=9.0 * later)
    np.testing.assert_equal(
        *(
            astuple(start_of(select(each, entity="pilot", start=start_s)[0]))
            for each in (traces.assign(roll_deg=0.0), changed)
        )
    )


def test_between_sparse_reports_the_start_is_reckoned_from_the_last():
    course = [(0, 45), (1400, 45)]
    start, truth = start_of(select(drawn("a", 6, course, step_s=70), entity="a", start=750)[0]), drawn("a", 6, course)
    assert distance_m(start.lat, start.lon, truth["lat"][750], truth["lon"][750]) < 2


def test_a_ship_whose_positions_scatter_starts_on_her_course_even_at_her_first_report():
    random = np.random.default_rng(0)
    for course_deg in range(0, 360, 20):
        track = drawn("a", 5, [(0, course_deg), (300, course_deg)])
        track["lat"], track["lon"] = moved(
            track["lat"].to_numpy(), track["lon"].to_numpy(), *random.normal(0, 3, (2, len(track)))
        )
        start = start_of(select(track, entity="a")[0])
        assert abs(wrap_180(start.course_deg - course_deg)) < 8 and start.speed_mps == pytest.approx(5, abs=0.7)


def test_the_start_is_steady_along_a_real_racetrack(corpus):
    """Its clock is good to a second, so the speed between two reports is anything from 50 to 400 m/s."""
    tanker = select(corpus / "air" / "tables" / "traffic_inflight_refuelling.json.gz", entity="3b7777")[0]
    recording, times_s = tanker.recording, tanker.start_s + np.arange(2500, 7500, 20)
    starts = [start_of(tanker.between(time_s, np.inf)) for time_s in times_s]
    early, late = (np.searchsorted(recording.time_s, times_s + lag_s) for lag_s in (-15, 15))
    east_m, north_m = offset_m(recording.lat[early], recording.lon[early], recording.lat[late], recording.lon[late])
    speeds_mps = np.hypot(east_m, north_m) / (recording.time_s[late] - recording.time_s[early])
    assert [start.speed_mps for start in starts] == pytest.approx(speeds_mps, rel=0.1)
    assert np.abs(wrap_180([start.course_deg for start in starts] - bearing_deg(east_m, north_m))).max() < 8
    assert max(abs(start.climb_mps) for start in starts) < 5


def test_a_real_ships_start_is_steady_at_her_mooring(harbour_hour):
    recording = Recording(read_traces(harbour_hour))
    fastest_mps = recording.table.groupby("entity")["speed_mps"].max()
    moored = [Demonstration.whole(recording, ship) for ship in fastest_mps.index[fastest_mps == 0]]
    speeds_mps = [start_of(ship.between(ship.start_s + ship.duration_s / 2, np.inf)).speed_mps for ship in moored]
    assert (len(moored) > 50, max(speeds_mps) < 0.25) == (True, True)


def turning(speed_mps, alt_m):
    shown = select(drawn("a", speed_mps, [(0, 0), (100, -300)], at=(0, 0, alt_m)), entity="a", start=50, end=52)[0]
    return drive([Trial(shown, None)], record_every_s=0.1)[0]


def test_a_ship_begins_in_the_turn_that_she_was_in():
    assert np.diff(turning(8, 0).track.course_deg)[0] / 0.1 == pytest.approx(-3, rel=0.1)


def test_an_aircraft_begins_at_the_bank_of_its_turn():
    assert turning(100, 3000).attitude[2, 0] == pytest.approx(-28.1, rel=0.05)  # a standard turn at 100 m/s


@pytest.mark.parametrize("step_s", [4, 8])
def test_the_start_stays_on_a_circle_that_takes_only_a_few_reports(step_s):
    glider = drawn("a", 30, [(0, 0), (360, -13 * 360)], climb=3, at=(0, 0, 900), step_s=step_s, noise_m=0.5)
    start = start_of(select(glider, entity="a", start=200)[0])
    assert (start.speed_mps, start.turn_rate_dps) == pytest.approx((30, -13), rel=0.2)
    assert abs(wrap_180(start.course_deg + 13 * 200)) < 10
