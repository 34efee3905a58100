"""Routines among the episodes. The figures for real recordings are those of the corpus's own notes."""

import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.soaring import soaring
from wakeline import api
from wakeline.selection.demonstrations import select


def ferry(name, crossings, **options):
    """Crosses in 10 minutes and waits for 5, with a wait before the first too."""
    starts_s = range(300, 900 * crossings + 300, 900)
    speed = [corner for at in starts_s for corner in ((at, 0), (at + 30, 6), (at + 570, 6), (at + 600, 0))]
    course = [(at + after, 180 * (number % 2)) for number, at in enumerate(starts_s) for after in (0, 600)]
    return drawn(name, speed, [*course, (900 * crossings + 300, 0)], step_s=20, noise_m=2, **options)


def flight(name, climb, course=((0, 0), (600, 0)), at=(0, 0, 1500), speed_mps=50):
    return drawn(name, speed_mps, course, at=at, climb=climb, step_s=5, recording=name)


def test_a_ferry_that_shuttles_is_listed_with_her_trips_and_one_that_goes_there_and_back_is_not():
    harbour = together(ferry("shuttle", 6), ferry("visitor", 2, at=(9000, 0, 0)))
    episodes = api.episodes(harbour)
    assert episodes[["controller", "episode", "repeats"]].values.tolist() == [["trips_shuttle", "trips", 6]]
    (shown,) = select(harbour, demonstrations=episodes)
    assert shown.duration_s == pytest.approx(5 * 900 + 600, abs=60)


def test_flights_of_many_recordings_that_come_down_to_one_place_make_an_airfield():
    arrivals = [flight(f"in{n}", -2, at=(100 * n, -30_000, 1500)) for n in range(4)]
    departure = flight("out", 2, at=(0, 500, 400))
    circuit = flight(
        "round", [(0, 3), (150, 3), (160, 0), (440, 0), (450, -3), (600, -3)], [(0, 0), (600, 360)], (0, 0, 400)
    )
    others = flight("level", 0, at=(0, -15_000, 2000)), flight("elsewhere", -2, at=(60_000, 0, 1500))
    episodes = api.episodes([*arrivals, departure, circuit, *others])
    expected = {f"in{n}": "arrival" for n in range(4)} | {"out": "departure", "round": "circuit"}
    assert dict(episodes[["entity", "episode"]].values) == expected
    assert set(episodes["controller"]) == {"airfield_1"}


@pytest.mark.parametrize(("apart_m", "side", "formations"), [(1500, None, 0), (100, None, 1), (1500, "Blue", 1)])
def test_civil_aircraft_that_follow_each_other_in_to_land_are_no_formation(apart_m, side, formations):
    others = [flight(f"in{n}", -2, at=(100 * n, -30_000, 1500)) for n in range(4)]
    pair = [flight(f"p{n}", -2, at=(0, -30_000 + n * apart_m, 1500)).assign(recording="pair") for n in range(2)]
    episodes = api.episodes([*others, pd.concat(pair).assign(side=side)])["episode"].tolist()
    assert (episodes.count("arrival"), episodes.count("formation")) == (6, formations)


def test_a_boat_that_drifts_about_between_sparse_reports_is_not_circling(corpus):
    reports = pd.read_parquet(corpus / "sea/ports/noaa_los_angeles_2020-01-01.parquet").query("MMSI == 367655460")
    assert "circling" not in api.episodes(reports)["episode"].tolist()


def test_a_flight_between_two_airfields_leaves_one_and_arrives_at_the_other():
    flights = [flight(f"f{n}", [(0, 3), (295, 3), (305, -3), (600, -3)], at=(50 * n, 0, 100)) for n in range(5)]
    episodes = api.episodes(flights)
    assert sorted(episodes.groupby("controller")["episode"].agg(list)) == [5 * ["arrival"], 5 * ["departure"]]
    assert episodes["duration_s"].tolist() == pytest.approx(10 * [300], abs=15)


@pytest.mark.parametrize(("speed_mps", "alt_m"), [(250, 4000), (100, 11_000)])
def test_fast_or_high_descents_to_one_place_are_no_arrivals(speed_mps, alt_m):
    assert api.episodes([flight(f"f{n}", -1, at=(0, 0, alt_m), speed_mps=speed_mps) for n in range(6)]).empty


def test_each_thermal_is_a_spell_of_circling():
    traces, thermals = soaring(1, seed=1)
    spells = api.episodes(traces).query("episode == 'circling'")
    for thermal in thermals.itertuples():
        assert ((spells["start"] < thermal.end) & (spells["end"] > thermal.start)).any()
    assert set(spells["controller"]) == {"circling_flight0"}


def test_houstons_ferries_come_first_among_its_routines(corpus):
    trips = api.episodes(corpus / "sea/ports/noaa_houston_2020-01-01.parquet").query("episode == 'trips'")
    assert trips["entity"].tolist()[:2] == ["367391260", "367151450"]
    assert trips["repeats"].tolist()[:2] == pytest.approx([48, 19], abs=2)


def test_gothenburgs_arrivals_are_one_airfields_though_they_end_short_of_the_runway(corpus):
    episodes = api.episodes(corpus / "air/tables/gothenburg_arrivals.parquet").query("controller == 'airfield_1'")
    assert (set(episodes["episode"]), len(episodes) >= 80) == ({"arrival"}, True)  # of 90


def test_the_tankers_racetrack_is_circling(corpus):
    spells = api.episodes(corpus / "air/tables/traffic_inflight_refuelling.json.gz").query("episode == 'circling'")
    assert (spells["start"] < pd.Timestamp("2020-06-30 21:30Z")).any()
    assert spells["duration_s"].sum() > 3600  # it lasts about 90 minutes
