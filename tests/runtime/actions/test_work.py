import numpy as np
import pytest
import shapely
from pydantic import ValidationError

from synthetic.drawn_tracks import drawn
from synthetic.voyage import Voyage, at, craft
from wakeline import api
from wakeline.geometry.earth import offset_m
from wakeline.runtime.actions.work.action import Work
from wakeline.runtime.spec import ControllerSpec

ELL_M = [(0, 0), (2400, 0), (2400, 900), (900, 900), (900, 2400), (0, 2400)]
BOX = at(0, 0) | {"length_m": 2000, "width_m": 1400, "speed_mps": 5}


def worked(keys, start_m=(0, 0), heading_deg=0, duration_s=3600, vehicle="rhib"):
    """Return the places as east + i·north, and the speeds."""
    voyage = Voyage.of(duration_s, craft("boat", vehicle, start_m, (heading_deg, 5), {"work": keys}))
    return voyage.position_m["boat"], voyage.speed_mps["boat"]


@pytest.mark.parametrize("legs", [{}, {"leg_m": 400, "turn_deg": 40}, {"spacing_m": 300, "axis_deg": 135}])
def test_boat_goes_to_a_concave_area_and_stays_in_it(legs):
    place_m, _ = worked({"area": [at(*corner) for corner in ELL_M], "speed_mps": 8} | legs, (-800, 500), 270)
    inside = shapely.contains_xy(shapely.Polygon(ELL_M), place_m.real, place_m.imag)
    assert 0 < inside.argmax() < 200
    assert inside[inside.argmax() :].all()
    assert min(np.ptp(place_m[inside].real), np.ptp(place_m[inside].imag)) > 600


def test_default_area_lies_round_the_start():
    place_m, speed_mps = worked({}, (5000, 0), vehicle="tug")
    assert 500 < np.abs([place_m.real - 5000, place_m.imag]).max() < 1000
    assert np.median(speed_mps) == pytest.approx(5, abs=0.2)


def test_lines_are_evenly_spaced_and_run_in_turn():
    place_m, _ = worked(BOX | {"spacing_m": 250}, (-700, -1000), duration_s=4000)
    crossings_m = place_m.real[1:][np.diff(np.sign(place_m.imag)) != 0]
    assert crossings_m[:8] == pytest.approx([-500, -250, 0, 250, 500, 500, 250, 0], abs=5)


def test_boat_on_a_line_carries_on_along_it():
    place_m, _ = worked(BOX | {"width_m": 1200, "spacing_m": 400}, (400, 300), 180, duration_s=150)
    assert place_m[-1] == pytest.approx(400 - 450j, abs=20)


@pytest.mark.parametrize(("speed_mps", "centre_m"), [(5, 2000), (2.5, 0)], ids=["at work", "on passage"])
def test_area_shifts_only_for_one_who_is_at_work_near_it(speed_mps, centre_m):
    place_m, _ = worked(BOX | {"speed_mps": speed_mps, "shifts_within_m": 3000}, (2000, 0), duration_s=1200)
    assert np.abs(place_m.real[-300:] - centre_m).max() < 700


def test_she_stops_to_haul_for_her_share_of_the_time():
    _, speed_mps = worked(BOX | {"haul": {"every_s": 600, "for_s": 300}})
    assert np.mean(speed_mps < 2.5) == pytest.approx(1 / 3, abs=0.02)


def test_boats_that_share_an_area_keep_clear():
    steps = {"work": BOX | {"length_m": 900, "width_m": 900}}, "avoid_entities"
    starts = {"a": ((-300, 0), (90, 5)), "b": ((300, 0), (270, 5))}
    voyage = Voyage.of(1800, *(craft(name, "tug", *start, *steps) for name, start in starts.items()))
    assert np.abs(voyage.seen_from("a", "b")).min() > 40
    assert np.mean(voyage.speed_mps["a"]) > 2.5


def test_aircraft_patrols_its_box_at_its_height_and_runs_differ():
    limits = {"kind": "air", "max_speed_mps": 150, "acceleration_mps2": 4, "turn_rate_dps": 6, "load_g": 3}
    spec = ControllerSpec.model_validate({"limits": limits, "steps": [{"work": {"length_m": 20000, "alt_m": 2500}}]})
    track = drawn("jet", 100, [(0, 0), (1200, 0)], at=(0, 0, 3000))
    rows = api.replay(track, controller=spec, entity="jet", runs=3).traces
    place_m = offset_m(rows.lat.iloc[0], rows.lon.iloc[0], rows.lat.to_numpy(), rows.lon.to_numpy())
    assert 5000 < np.abs(place_m).max() < 10000
    ends = rows.groupby("recording").last()
    assert ends.alt_m.to_numpy() == pytest.approx(2500, abs=20)
    assert ends.lat.round(3).nunique() == 3


def test_words_are_a_mariners():
    work = Work(length_m=3000, width_m=1000, spacing_m=200, speed_mps=1.543, haul={"every_s": 3600, "for_s": 900})
    assert work.words(False) == (
        "run lines 200 m apart on 000° and 180° over a box of 3,000 m by 1,000 m round here, at 3 knots, "
        "stopping to haul for 15 minutes after every 60 minutes"
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"area": [at(0, 0), at(900, 900), at(900, 0), at(0, 900)]}, "in order round it"),
        ({"area": [at(0, 0), at(900, 900)]}, "three or more"),
        ({"area": [at(*corner) for corner in ELL_M], "length_m": 5}, "is for a rectangle"),
        ({"lat": 3}, "both lat and lon"),
        ({"speed_mps": 0}, "never move"),
        ({"length_m": 400_000, "spacing_m": 2}, "wider spacing"),
    ],
)
def test_faults_are_named(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        Work.model_validate(keys)
