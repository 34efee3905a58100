import pytest

from synthetic.checkride import fly
from synthetic.sortie import mapping_for
from wakeline.errors import WakelineError
from wakeline.runtime.composing import ManeuverList, flying
from wakeline.runtime.documents import validated
from wakeline.runtime.storage import read_controller, write_controller
from wakeline.simulation.vehicles.aircraft import aircraft_within


def test_manoeuvres_follow_each_other_and_straight_flight_follows_the_list():
    (flight,) = fly(aircraft_within(None), None, [[{"straight": 10}, "Split-S", {"turn_left": 20}]], 5000, 230, 90)
    starts = {event.time_s: event.detail for event in flight.events if event.event == "maneuver"}
    ended_s = flight.when("maneuver_finished") + 0.1
    assert list(starts.values()) == ["straight", "split_s", "turn_left", "straight"]
    assert list(starts) == pytest.approx([0, 10, ended_s, ended_s + 20])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("lopp", "Did you mean 'loop'"),
        ({"turn_left": -3}, r"maneuvers\[0\]\.seconds: Input should be greater than 0"),
        ({"turn_left": 3, "loop": 4}, "names one manoeuvre"),
        ({"loop": {"alt_m": 3000}}, "loop takes no alt_m"),
        ({"fly": {"heading": 90}}, "Did you mean 'heading_deg'"),
    ],
)
def test_a_bad_item_is_refused_with_its_cure(item, message):
    with pytest.raises(WakelineError, match=message):
        validated(ManeuverList, {"maneuvers": [item]}, "show.json")


def test_a_sequence_with_its_mapping_is_read_back_unchanged(tmp_path):
    spec = flying(["loop", {"turn_left": 20}], controls=mapping_for("fighter").without_errors())
    write_controller(spec, tmp_path / "show.json")
    assert read_controller(tmp_path / "show.json") == spec


def test_it_explains_itself_in_order():
    assert flying(["loop", {"turn_left": {"seconds": 20, "load_g": 3}}]).sentences() == [
        "1. Fly loop. Then go on to step 2.",
        "2. Fly turn_left (load_g 3) for 20 s.",
    ]
