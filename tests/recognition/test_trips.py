from dataclasses import replace

import numpy as np
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.routes import ORIGIN, PIERS, ferry_line
from wakeline.errors import NothingToLearnError
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.trips import NOWHERE, find_trips
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


def trips_of(traces):
    return find_trips(tracks_in(Frame(ORIGIN), [Demonstration.whole(Recording(traces), "ferry")]))


def pier_of(found, place):
    return min(PIERS, key=lambda pier: abs(PIERS[pier] - found.places_m[place] @ [1, 1j]))


@pytest.mark.parametrize("every_s", [5, 30, 70])
def test_a_whole_day_is_cut_at_its_three_piers(every_s):
    found = trips_of(ferry_line(6, every_s=every_s))
    assert np.sort_complex(found.places_m @ [1, 1j]) == pytest.approx(list(PIERS.values()), abs=30)
    assert [pier_of(found, trip.destination) for trip in found.trips] == ["middle", "east", "middle", "west"] * 6


def test_a_trip_knows_the_wait_and_the_stop_before_it():
    found = trips_of(ferry_line(2, every_s=5))
    first, _, back = found.trips[:3]
    assert np.isnan(first.waited_s) and first.came_from == NOWHERE
    assert back.waited_s == pytest.approx(300, abs=30) and pier_of(found, back.came_from) == "middle"


def test_a_track_that_begins_under_way_comes_from_nowhere():
    found = trips_of(ferry_line(2).iloc[28:])
    assert found.trips[0].origin == NOWHERE and pier_of(found, found.trips[0].destination) == "middle"


def test_a_moored_vessel_makes_no_trip():
    with pytest.raises(NothingToLearnError, match="never get under way"):
        trips_of(ferry_line(1).iloc[:15])


def test_an_escort_that_keeps_her_place_through_a_turn_stands_still_in_her_leaders_frame():
    turn = [(0, 0), (360, 360)]  # on a radius of 573 m at 10 m/s, and the escort 100 m outside it
    traces = together(drawn("leader", 10, turn), drawn("escort", 11.745, turn, at=(-100, 0, 0)))
    shown = replace(Demonstration.whole(Recording(traces), "escort"), roles={"leader": "leader"})
    (relative,), (over_ground,) = tracks_in(Frame(role="leader"), [shown]), tracks_in(Frame.amid([shown]), [shown])
    assert relative.speed_mps[10:-10].max() < 0.1
    assert over_ground.at(over_ground.time_s[[90]])[0, 3:] == pytest.approx([11.745, 0], abs=0.1)
