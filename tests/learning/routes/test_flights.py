import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synthetic.routes import FIELD_M, ORIGIN, approaches, circuits, lat_lon, metres
from wakeline import api
from wakeline.learning.routes.learn import learn_routes
from wakeline.runtime.storage import as_text, from_document
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.start import Start
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import split_recordings


def flights(traces, entity, **roles):
    return [replace(Demonstration.whole(each, entity), roles=roles) for each in split_recordings(traces)]


def places_m(run):
    return metres(pd.DataFrame({"lat": run.track.lat, "lon": run.track.lon}))


def strikes(runs):
    return [event for run in runs for event in run.events if event.event == "ground_strike"]


@pytest.fixture(scope="module")
def pattern():
    return api.learn(circuits(8, pressure_m=40), entity="plane")


def test_circuits_are_told_in_a_pilots_words(pattern):
    text = api.explain(pattern)
    # The runway points to 090° true, and the variation in Denmark is about 4° east. Two landings in three go round.
    assert "Left-hand circuit to 09, downwind 1.4 km out at 980 ft above the field" in text
    assert "7 in 10 touch and go round again" in text or "6 in 10 touch and go round again" in text
    assert len(text.splitlines()) <= 40


@pytest.mark.parametrize("pressure_m", [0, 70])
def test_it_taxis_out_takes_off_flies_the_circuit_and_lands_on_the_days_ground(pattern, pressure_m):
    (day,) = flights(circuits(1, seed=5).eval(f"alt_m = alt_m + {pressure_m}"), "plane")
    runs = drive([Trial(replace(day, end_s=day.start_s + 900), pattern, run=run, runs=6) for run in range(6)])
    assert not strikes(runs)
    for run in runs:
        height_m, place_m = run.track.alt_m - FIELD_M - pressure_m, places_m(run)
        rolling = height_m < 0.5
        assert height_m.max() == pytest.approx(300, abs=20) and height_m.min() > -0.5
        assert rolling[np.argmax(height_m > 250) :].any() and rolling[run.track.speed_mps < 10].all()
        assert np.abs(place_m[rolling & (run.track.speed_mps > 20)].imag).max() < 15  # on the runway
        assert np.abs(place_m[rolling].real).max() < 750


def test_from_downwind_two_in_three_go_round_again_and_the_rest_taxi_in(pattern):
    (day,) = flights(circuits(1, seed=5), "plane")
    start = Start(*map(float, lat_lon(1400j)), FIELD_M + 300, 45, 270, 0, *[np.nan] * 3)
    span = replace(day, end_s=day.start_s + 290)
    runs = drive([Trial(span, pattern, start=start, run=run, runs=30) for run in range(30)])
    again = np.array([run.track.alt_m[-1] > FIELD_M + 50 for run in runs])
    assert again.mean() == pytest.approx(2 / 3, abs=0.1) and not strikes(runs)
    assert all(run.track.speed_mps[-1] < 8 for run, aloft in zip(runs, again, strict=True) if not aloft)


def test_a_stick_flown_aircraft_lands_on_a_route_written_by_hand():
    points = [[-9000, 0, 70, 450], [-3000, 0, 65, 150], [0, 0, 62], [900, 0, 30], [1000, 0, 5]]
    origin = {"lat": ORIGIN[0], "lon": ORIGIN[1]}
    route = {"origin": origin, "field_m": 0, "cruising_mps": 65, "lanes": {"in": {"points": points}}}
    lat, lon = map(float, lat_lon(-9000 + 100j))
    start = {"lat": lat, "lon": lon, "alt_m": 450, "heading_deg": 90, "speed_mps": 70}
    entity = {"id": "plane", "vehicle": "warbird", "start": start, "behaviors": [{"route": route}]}
    run = api.simulate({"duration_s": 240, "entities": [entity]})
    assert "ground_strike" not in set(run.events.event)
    assert run.traces.speed_mps.iloc[-1] < 0.1 and metres(run.traces)[-1] == pytest.approx(1000, abs=150)


def test_meeting_the_ground_away_from_a_runway_is_still_an_accident():
    lanes = {"down": {"points": [[-4000, 0, 70, 200], [4000, 0, 70, -200]]}}
    route = {"origin": {"lat": ORIGIN[0], "lon": ORIGIN[1]}, "cruising_mps": 70, "lanes": lanes}
    lat, lon = map(float, lat_lon(-4000))
    start = {"lat": lat, "lon": lon, "alt_m": 200, "heading_deg": 90, "speed_mps": 70}
    entity = {"id": "plane", "vehicle": "warbird", "start": start, "behaviors": [{"route": route}]}
    assert "ground_strike" in set(api.simulate({"duration_s": 100, "entities": [entity]}).events.event)


def ramp_crossings_m(runs):
    """Return how far to starboard and how high each run is, 120 m astern of the ship."""
    crossings = []
    for run in runs:
        ship = run.trial.demonstration.recording.table.query("entity == 'ship'")
        ship_m, turn = metres(ship), np.exp(1j * np.radians(ship.heading_deg.iloc[0]))
        near_m = (places_m(run) - ship_m[0] - (ship_m[1] - ship_m[0]) * (run.time_s - run.time_s[0])) * turn
        last = np.flatnonzero((near_m.imag[:-1] < -120) & (near_m.imag[1:] >= -120))[-1]
        pair = slice(last, last + 2)
        crossings.append([np.interp(-120, near_m.imag[pair], each[pair]) for each in (near_m.real, run.track.alt_m)])
    return np.array(crossings)


@pytest.mark.parametrize(
    ("taught_mps", "flown_mps", "roles"), [(10, 10, {"carrier": "ship"}), (10, 0, {}), (0, 0, {}), (0, 12, {})]
)
def test_an_approach_ends_over_the_ramp_whichever_way_the_ship_heads_or_lies(taught_mps, flown_mps, roles):
    spec = learn_routes(flights(approaches(ship_mps=taught_mps), "jet", **roles))
    assert spec.steps[0].route.target == "carrier"
    unseen = flights(approaches(3, seed=9, ship_mps=flown_mps), "jet")
    runs = drive(
        [Trial(replace(each, end_s=each.end_s + 25), spec, run=run, runs=3) for each in unseen for run in range(3)]
    )
    assert ramp_crossings_m(runs) == pytest.approx(np.tile([0, 22], (9, 1)), abs=4)
    assert "descending at 3.5°" in api.explain(spec)


@pytest.mark.parametrize("bearing_deg", [0, 120, 240])
def test_from_afar_it_makes_for_the_pattern_around_a_ship(bearing_deg):
    spec = learn_routes(flights(approaches(), "jet", carrier="ship"))
    (unseen,) = flights(approaches(1, seed=9), "jet")
    ship_m = metres(unseen.recording.table.query("entity == 'ship'"))[0]
    steady = approaches(1, seed=9).query("entity == 'ship'")
    longer = pd.concat([steady.iloc[:1]] * 700, ignore_index=True)
    longer["time"] += pd.to_timedelta(np.arange(700), "s")
    longer["lat"], longer["lon"] = lat_lon(ship_m + (metres(steady)[1] - ship_m) * np.arange(700))
    (unseen,) = flights(pd.concat([unseen.recording.table.query("entity == 'jet'"), longer], ignore_index=True), "jet")
    start = Start(
        *map(float, lat_lon(ship_m + 12_000 * np.exp(1j * np.radians(bearing_deg)))), 900, 75, 0, 0, *[np.nan] * 3
    )
    runs = drive([Trial(replace(unseen, end_s=unseen.start_s + 600), spec, start=start)])
    assert ramp_crossings_m(runs)[0] == pytest.approx([0, 22], abs=4)


def test_a_learned_routine_reads_back_from_its_file(pattern):
    assert from_document(json.loads(as_text(pattern))) == pattern
