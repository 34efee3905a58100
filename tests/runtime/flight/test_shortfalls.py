"""A poor mapping flies a manoeuvre within its limits, or the pilot says that it cannot."""

import numpy as np
import pytest

from synthetic.checkride import figure, fly, rides
from synthetic.rigging import Rigged
from synthetic.sortie import Briefing, mapping_for, mapping_from, sortie
from wakeline import api
from wakeline.runtime.flight.mapping import write_mapping
from wakeline.simulation.vehicles.aircraft import aircraft_named

FIGHTER = aircraft_named("fighter")
TRAINER = "air/acmi/dcs_air_to_air_trainer.zip.acmi"


def changed(part, **keys):
    mapping = mapping_for("fighter")
    return mapping.model_copy(update={part: getattr(mapping, part).model_copy(update=keys)})


def flown(maneuvers, mapping=None, speed_mps=230, vehicle=FIGHTER, duration_s=60):
    return fly(vehicle, mapping or mapping_for("fighter"), [maneuvers], 5000, speed_mps, duration_s)[0]


def told(flight, name="maneuver_limited"):
    return [event.detail for event in flight.events if event.event == name]


def test_a_good_mapping_reports_no_shortfall():
    assert [told(flight) for flight, _ in rides(FIGHTER, mapping_for("fighter"), 5000, 250)] == [[]] * 6


def test_a_pull_only_mapping_holds_its_height_where_that_takes_a_push():
    flight = flown([], changed("elevator", travel=(0.0, 1.0)), speed_mps=280, duration_s=120)
    assert np.abs(flight.alt_m - 5000).max() < 25
    (detail,) = told(flight)
    assert "a side of neutral that the recording never used" in detail


def test_a_mapping_that_only_rolled_right_rolls_out_of_a_turn():
    flight = flown([{"turn_right": 15}], changed("aileron", travel=(0.0, 1.0)))
    assert flight.roll_deg[flight.at(14)] == pytest.approx(78, abs=2)
    assert flight.roll_deg[-1] == pytest.approx(0, abs=1)


def test_a_throttle_that_was_recorded_near_full_can_still_be_closed():
    traces = sortie("fighter")
    assert mapping_from(traces.assign(throttle=0.9 + 0.1 * traces["throttle"])).throttle.travel == (0, 1)


@pytest.mark.parametrize(
    ("maneuver", "words"),
    [
        ({"fly": {"seconds": 50, "speed_mps": 390}}, "will not keep 390 m/s"),
        ({"fly": {"seconds": 50, "speed_mps": 90}}, "will not keep 90 m/s"),
        ({"loop": {"load_g": 9}}, "will not fly 9.0 g"),
        ({"fly": {"seconds": 5, "roll_rate_dps": 0, "load_g": -2}}, "will not fly -2.0 g"),
        ({"fly": {"seconds": 5, "roll_rate_dps": -200}}, "will not roll at 200°/s"),
    ],
)
def test_an_order_beyond_the_envelope_is_told_once(maneuver, words):
    assert sum(words in detail for detail in told(flown([maneuver]))) == 1


def test_a_dive_that_the_mapping_flattens_is_told():
    flight = flown([{"going_down": 40}], changed("envelope", speed_mps=(150, 220)), duration_s=40)
    assert any("dives less steeply" in detail for detail in told(flight))


@pytest.mark.parametrize(
    ("rigging", "words"),
    [
        ({"gain": (0, 1, 1, 1), "offset": (0.15, 0, 0, 0)}, "cannot hold 5,000 m, and is climbing"),
        ({"gain": (0, 1, 1, 1), "offset": (0.15, 0, 0, 0)}, "the elevator does not give the load"),
        ({"gain": (1, -1, 1, 1), "offset": (0, 0.05, 0, 0)}, "the ailerons do not give the roll"),
    ],
)
def test_a_control_that_does_not_answer_is_told(rigging, words):
    assert any(words in detail for detail in told(flown([], vehicle=Rigged(aircraft=FIGHTER, **rigging))))


def test_a_split_s_that_would_end_far_too_fast_is_declined():
    flight = flown(["split_s"], changed("envelope", speed_mps=(150, 180), load_g=(0, 3)), speed_mps=180, duration_s=5)
    assert "and the mapping knows 180 m/s" in told(flight, "maneuver_declined")[0]


def test_a_figure_after_a_dive_for_speed_begins_level():
    flight = fly(aircraft_named("warbird"), mapping_for("warbird"), [["loop"]], 5000, 90, 150)[0]
    entry = flight.at(flight.when("maneuver_begun"))
    assert flight.climb_mps[:entry].min() < -15
    assert abs(flight.climb_mps[entry]) < 5


def test_a_triplane_gains_speed_before_a_loop_that_would_use_up_its_elevator():
    pytest.importorskip("jsbsim")
    (flight,) = fly(aircraft_named("jsbsim:dr1"), mapping_for("jsbsim:dr1", 7), [["loop"]], 1500, 49, 90)
    assert flight.speed_mps[flight.at(flight.when("maneuver_begun"))] > 52
    assert figure("loop", flight)[0].met


@pytest.mark.parametrize(
    ("file", "entity"), [(TRAINER, "203"), (TRAINER, "9903"), ("air/acmi/warthunder_p51.acmi", None)]
)
def test_a_real_logs_mapping_holds_its_height_and_misses_no_limit_in_silence(corpus, file, entity):
    mapping = api.map_controls(corpus / file, entity=entity)
    for flight, measures in rides(FIGHTER, mapping, 3000, 280):
        assert flight.owned_up or all(measure.met for measure in measures)
    assert np.abs(flown([], mapping, speed_mps=280).alt_m - 5000).max() < 25


def test_a_gentle_recording_says_what_its_mapping_cannot_fly():
    words = " ".join(mapping_from(sortie("fighter", briefing=Briefing(load_g=1.8), duration_s=300)).sentences())
    assert "declines any loop" in words
    assert "A level turn can have no more than" in words
    assert mapping_for("fighter").shortcomings() == []


def test_a_scenario_says_once_what_a_mapping_lacks(tmp_path, capsys):
    write_mapping(changed("elevator", travel=(0.0, 1.0)), tmp_path / "controls.json")
    start = {"lat": 40, "lon": -73, "alt_m": 5000, "heading_deg": 90, "speed_mps": 230}
    jet = {"vehicle": "fighter", "start": start, "controls": str(tmp_path / "controls.json")}
    api.simulate({"duration_s": 1, "entities": [{"id": "one", **jet}, {"id": "two", **jet}]})
    assert capsys.readouterr().err.count("only ever moved the elevator one way") == 1
