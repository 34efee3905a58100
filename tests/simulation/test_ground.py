import numpy as np
import pandas as pd
import pytest

from wakeline.selection.demonstrations import select
from wakeline.simulation.ground import crash_time_s, ground_height_m
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.schema import conform, to_times


def track(entity, kind, alts_m, lat=40.0, seconds=60):
    time_s = np.arange(seconds + 1.0)
    alt_m, lon = np.linspace(*alts_m, len(time_s)), 5 + time_s * (0.002 if kind == "air" else 1e-5)
    return pd.DataFrame(
        {
            "recording": "r",
            "entity": entity,
            "kind": kind,
            "time": to_times(time_s),
            "lat": lat,
            "lon": lon,
            "alt_m": alt_m,
        }
    )


def jet(*tracks):
    return select(conform(pd.concat(tracks)), entity="jet")[0]


def test_a_recording_that_merely_stops_in_a_dive_says_nothing_of_the_ground():
    assert ground_height_m(jet(track("jet", "air", (6000, 3000)), track("b", "air", (6000, 6000)))) == 0


def test_the_ground_is_where_a_dive_ended_while_the_recording_went_on():
    assert ground_height_m(jet(track("jet", "air", (4000, 1500)), track("b", "air", (4000, 4000), seconds=90))) == 1500


def test_a_track_that_ends_far_above_another_aircraft_did_not_crash():
    shown = jet(track("jet", "air", (6000, 4000)), track("b", "air", (2000, 2000), seconds=90))
    assert crash_time_s(shown.recording, shown.entity) is None


def test_a_lorry_nearby_counts_and_a_distant_ship_does_not():
    others = track("lorry", "ground", (900, 900), lat=40.05), track("ship", "sea", (0, 0), lat=40.6)
    assert ground_height_m(jet(track("jet", "air", (4000, 4000)), *others)) == 900


def test_a_hill_that_is_higher_than_the_flight_is_not_its_ground():
    assert ground_height_m(jet(track("jet", "air", (500, 500)), track("lorry", "ground", (900, 900), lat=40.1))) == 0


def test_a_flight_without_heights_is_clear_of_the_ground():
    assert ground_height_m(jet(track("jet", "air", (np.nan, np.nan)))) < -500


def test_the_trainers_fight_lies_over_ground_near_2000_m(corpus):
    fight = select(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi", entity="203", start=251, end=271)[0]
    assert ground_height_m(fight) == pytest.approx(2000, abs=100)


def test_a_replay_that_begins_at_the_bottom_of_a_low_pass_is_not_wrecked(corpus):
    low_pass = select(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi", entity="203", start=410, end=430)[0]
    (run,) = drive([Trial(low_pass, None)])
    assert [each for each in run.events if each.event == "ground_strike"] == []


def test_a_few_false_heights_of_0_do_not_take_the_ground_from_under_a_field_in_the_hills():
    parked = track("parked", "air", (900, 900), seconds=600).assign(lon=5.0)
    false = track("false", "air", (900, 1200))
    false.loc[:2, "alt_m"] = 0.0
    assert ground_height_m(jet(track("jet", "air", (1500, 1500)), parked, false)) == 900


def test_the_ground_lies_where_something_stood_and_not_halfway_to_a_false_height():
    parked = (track(f"p{alt_m}", "air", (alt_m, alt_m)).assign(lon=5.0) for alt_m in (780, 900))
    assert ground_height_m(jet(track("jet", "air", (1500, 1500)), *parked)) == 900
