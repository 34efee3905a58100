from dataclasses import replace

import pytest

from synthetic.routines.marking import fixed_station_error_m, replay_errors_m
from targets.networks import span
from wakeline.evaluation.baselines import UNTAUGHT, baseline_errors_m
from wakeline.formats.shelves import recordings_in
from wakeline.learning.network.extract import extract_network


def recording_of(path):
    (recording,) = recordings_in(path).values()
    return recording


def assert_follows_well(training, test, leader_id):
    spec = extract_network(training)
    (error_m,) = replay_errors_m([spec], [test])
    assert spec.roles["leader"].entities == [leader_id]
    assert error_m < min(score_m for name, score_m in baseline_errors_m(training, test).items() if name in UNTAUGHT)
    assert error_m < 1.25 * fixed_station_error_m(training, test, leader_id)


@pytest.fixture(scope="module")
def hour(harbour_hour):
    return recording_of(harbour_hour)


@pytest.fixture(scope="module")
def week(corpus):
    return recording_of(corpus / "sea/tables/new_york_2020-12_week.csv.gz")


@pytest.mark.parametrize("minutes", [15, 20, 25, 30, 40])
def test_the_new_york_escort_follows_the_tug_and_not_a_fellow_escort(hour, minutes):
    training, test = span(hour, "367639130", 0, 60 * minutes), span(hour, "367639130", 60 * minutes, 3120)
    assert_follows_well([training], test, "367796040")


def test_the_escorted_tug_learns_a_route(hour):
    assert extract_network([span(hour, "367796040", 0, 3600)]).roles == {}


def test_the_ferrys_boat_is_learned_on_three_days_and_driven_on_the_fourth(week):
    *training, test = (
        span(week, "367707680", f"2020-12-0{day} 13:53", f"2020-12-0{day} 14:04") for day in (1, 2, 3, 4)
    )
    # Her last report before 13:53 is 146 s old, and a run may not look at the next. So it begins at that one.
    assert_follows_well(training, test.between(test.report_times_s()[0], test.end_s), "367000150")


def test_the_boat_changes_from_one_ferry_to_the_other(week):
    spec = extract_network(
        [span(week, "367707680", f"2020-12-0{day} 13:50", f"2020-12-0{day} 14:20") for day in (1, 2, 3, 4)]
    )
    assert [spec.roles[step.maintain_station.target].entities for step in spec.steps[:-1]] == [
        ["367000150"],
        ["366952790"],
    ]
    assert spec.steps[-1].kind == "avoid_entities"


def test_a_wingman_follows_the_flights_leader_round_a_turn(corpus):
    battle = recording_of(corpus / "air/acmi/vtolvr_battle.acmi")
    assert_follows_well([span(battle, "34", 90, 160)], span(battle, "34", 160, 230), "33")


@pytest.mark.parametrize("roles", [{}, {"leader": "338203434"}])
def test_a_boat_that_trails_loosely_keeps_one_station_astern(week, roles):
    times = [("01 11:37", "01 12:18"), ("04 22:30", "04 22:43"), ("05 12:51", "05 13:03"), ("06 12:34", "06 12:46")]
    shown = [
        replace(span(week, "338361433", f"2020-12-{start}", f"2020-12-{end}"), roles=roles) for start, end in times
    ]
    assert_follows_well(shown[:3], shown[3], "338203434")


def test_a_ferry_that_shares_her_route_keeps_no_station(hour):
    assert extract_network([span(hour, "367000150", 0, 3600)]).roles == {}


def test_a_station_joined_across_a_silence_is_left_out(hour):
    assert extract_network([span(hour, "367370920", 0, 3600)]).roles == {}
