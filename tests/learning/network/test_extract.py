import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pyproj import Geod

from synthetic.routines import random_routines
from synthetic.routines.exercises import awaited_ferry, close_company, ferry, passage, refuelling, sneak_attack, zig_zag
from synthetic.routines.marking import cued, demonstration, faults, replay_errors_m
from synthetic.routines.random_routines import performance, random_routine
from synthetic.routines.script import ORIGIN, Boat, Order, compass, perform, ship_track
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.learning.network import extract
from wakeline.learning.network.extract import extract_network
from wakeline.traces.recording import Recording

BEAM = Order("maintain_station", ("time", 400), "ferry", 120 + 0j)


def learn(performances, literal=False, **options):
    shown = [demonstration(each.tracks, f"day_{day}", seed=day, **options) for day, each in enumerate(performances)]
    return extract_network(shown, literal=literal)


def escort(orders, day, name="ferry", boat=Boat(), **others):  # noqa: B008
    """The ferry comes from 2 to 3 km off on a course of the day, and alters it once."""
    course_deg = 20 + 110 * day
    ship = ship_track(compass(2000 + 450 * day, course_deg + 172), course_deg, 5 + 0.5 * day, 2400, [(700, 40)])
    shown = perform(orders, {"ferry": ship, **others}, 0j, 0, 2400, boat, seed=day)
    shown.tracks[name] = shown.tracks.pop("ferry")
    return shown


def kinds(spec):
    return [step.kind for step in spec.steps]


def lesson(seed):
    """Return a random routine's orders, what three showings of it teach, and a fourth."""
    routine = random_routine(seed)
    *taught, new = (performance(routine, 10 * seed + number) for number in range(4))
    return routine.orders, learn(taught), new


def test_random_routines_are_recovered_and_replayed_in_a_new_geometry():
    lessons = [lesson(seed) for seed in range(2000, 2010)]
    assert np.mean([not faults(spec, orders) for orders, spec, _ in lessons]) >= 0.9
    specs = [cued(spec, orders, new) for orders, spec, new in lessons]
    assert replay_errors_m(specs, [demonstration(new.tracks) for *_, new in lessons]).mean() < 100


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1009, id="an approach with the way on straight ahead"),
        pytest.param(1018, id="a pursuit that curves hard before its corner"),
        pytest.param(4151, id="a ram whose last report is short of her"),
        pytest.param(4213, id="a station that one track takes for a bystander's"),
        pytest.param(1052, id="two places in a row are no route"),
    ],
)
def test_a_goal_that_one_track_leaves_unclear_is_found_from_all(seed):
    orders, spec, _ = lesson(seed)
    assert faults(spec, orders) == []


def test_a_corner_that_all_share_is_no_swerve_though_a_stranger_was_near():
    orders, spec, _ = lesson(1083)
    assert kinds(spec) == [order.do for order in orders]


def test_a_different_passer_by_each_time_is_no_trigger():
    orders, spec, _ = lesson(1177)
    assert faults(spec, orders) == []


def test_two_stations_that_coincide_in_some_demonstrations_are_both_kept():
    orders, spec, _ = lesson(1014)
    assert kinds(spec) == [order.do for order in orders]


@pytest.mark.parametrize("exercise", [sneak_attack, zig_zag])
def test_the_papers_attacks_are_recovered_from_their_tracks(exercise):
    orders, new = exercise(9)
    spec = learn([exercise(seed)[1] for seed in range(10, 13)])
    assert faults(spec, orders) == []
    assert replay_errors_m([cued(spec, orders, new)], [demonstration(new.tracks)]) < 100


@pytest.mark.parametrize(("every_s", "noise_m", "days"), [(2, 3, 1), (5, 10, 3), (60, 10, 3)])
def test_a_wait_and_a_station_are_found_at_any_reporting_rate(every_s, noise_m, days):
    orders = [
        Order("wait", ("near", "boat", "ferry", 900)),
        Order("maintain_station", ("time", 900), "ferry", 120 + 0j),
    ]
    spec = learn([escort(orders, day) for day in range(days)], every_s=every_s, noise_m=noise_m)
    assert kinds(spec) == ["wait", "maintain_station"]
    assert spec.steps[1].when[0].distance.within_m == pytest.approx(900, rel=0.15)
    station = spec.steps[1].maintain_station
    assert (station.range_m, station.bearing_deg, station.relative) == (
        pytest.approx(120, abs=20),
        pytest.approx(90, abs=10),
        True,
    )


def test_the_way_to_a_station_is_no_step_of_its_own():
    assert kinds(learn([escort([BEAM], 0, boat=Boat(leads=False))])) == ["maintain_station"]


def test_references_with_different_ids_fill_one_role():
    spec = learn([escort([BEAM], day, name) for day, name in enumerate(("out", "back"))])
    assert {name: role.entities for name, role in spec.roles.items()} == {"leader": ["out", "back"]}


def test_a_bystander_who_keeps_pace_nearer_than_the_leader_is_no_reference():
    days = [escort([BEAM], day) for day in range(3)]
    arrived_s, boat = days[0].reached_s[0], days[0].tracks["boat"]
    pace = (boat[arrived_s + 150] - boat[arrived_s + 50]) / 100
    days[0].tracks["stranger"] = boat[arrived_s + 50] + 60 + pace * (np.arange(len(boat)) - arrived_s - 50)
    assert [role.entities for role in learn(days).roles.values()] == [["ferry"]]


def test_a_ferry_does_not_keep_station_on_her_own_escort():
    spec = extract_network(
        [demonstration(escort([Order("maintain_station", ("time", 900), "ferry", -200j)], 0).tracks, entity="ferry")]
    )
    assert (kinds(spec), spec.roles) == (["move_to"], {})


@pytest.mark.parametrize("day", range(3))
def test_a_follower_is_no_reference_however_tightly_it_follows(day):
    shown = escort([Order("maintain_station", ("time", 900), "ferry", 90 - 60j)], day, boat=Boat(gain_per_s=0.25))
    assert extract_network([demonstration(shown.tracks, entity="ferry", every_s=10)]).roles == {}


@pytest.mark.parametrize("seed", [6, 13, 28])
def test_of_two_in_close_company_from_the_start_only_the_follower_has_a_reference(seed):
    tracks = close_company(seed)[1].tracks
    ship, boat = (extract_network([demonstration(tracks, entity=each)]) for each in ("ship", "boat"))
    assert (ship.roles, boat.roles["leader"].entities) == ({}, ["ship"])


def test_with_new_ids_the_trigger_waits_for_the_ship_that_is_coming_and_not_the_nearest():
    orders = [Order("wait", ("near", "boat", "ferry", 900)), BEAM]
    spec = learn([escort(orders, day) for day in range(3)])
    new = escort(orders, 3, "stranger", bystander=ship_track(1200j, 20, 5.5, 2400))
    assert replay_errors_m([spec], [demonstration(new.tracks)]) < 50


def test_a_long_wait_before_a_short_station_is_not_taken_for_loose_company():
    lessons = [awaited_ferry(seed) for seed in range(3000, 3003)]
    assert faults(learn([shown for _, shown in lessons]), lessons[0][0]) == []


def test_opposite_stations_after_a_long_wait_are_still_a_contradiction():
    sides = [[Order("wait", ("time", 450)), replace(BEAM, point=side_m + 0j)] for side_m in (120, -120)]
    with pytest.raises(NothingToLearnError, match="contradict"):
        learn([escort(orders, day) for day, orders in enumerate(sides)])


def test_a_leader_who_falls_silent_still_teaches_the_station_that_was_seen():
    tracks = escort([Order("maintain_station", ("time", 900), "ferry", 120 + 0j)], 0).tracks
    shown = demonstration(tracks | {"ferry": tracks["ferry"][:600]})
    shown.roles["leader"] = "ferry"
    assert extract_network([shown]).steps[0].maintain_station.range_m == pytest.approx(120, abs=10)


def test_one_demonstration_with_too_few_reports_is_left_out_and_the_rest_teach():
    good, brief = (demonstration(escort([BEAM], day).tracks, f"day_{day}") for day in range(2))
    spec = extract_network([brief.between(brief.start_s, brief.start_s + 10), good])
    assert spec.steps[0].maintain_station.range_m == pytest.approx(120, abs=10)
    assert any(note.startswith("Left out 1 of the 2 demonstrations") and "day_1" in note for note in spec.notes)


def test_positions_that_are_mostly_noise_are_refused():
    with pytest.raises(NothingToLearnError, match="positions scatter by"):
        learn([escort([BEAM], 0)], noise_m=300)


@pytest.mark.parametrize("length_m", [1e-300, 1e300])
def test_an_absurd_length_is_no_limit(length_m):
    shown = demonstration(escort([BEAM], 0).tracks)
    absurd = replace(shown, recording=Recording(shown.recording.table.assign(length_m=length_m)))
    assert extract_network([absurd]).limits.length_m is None


def test_no_role_can_be_called_own():
    shown = demonstration(escort([BEAM], 0).tracks)
    shown.roles["own"] = "ferry"
    with pytest.raises(WakelineError, match="No role can be called 'own'"):
        extract_network([shown])


def test_an_aircraft_stays_with_the_one_that_it_last_approached():
    orders = [Order("approach", ("goal",), "tanker", -400j, speed_mps=210)]
    jet = Boat(top_mps=220, acceleration_mps2=3, turn_dps=4)
    shown = [
        perform(orders, {"tanker": ship_track(0j, course_deg, 150, 600)}, -6000j, 0, 600, jet, 210)
        for course_deg in (40, 300, 100)
    ]
    spec = learn(shown, every_s=1, noise_m=1, heights_m={"tanker": 7000, "boat": 6990})
    assert kinds(spec) == ["approach", "maintain_station"]


def test_a_role_that_the_user_names_keeps_its_name():
    shown = demonstration(escort([BEAM], 0).tracks)
    shown.roles["charge"] = "ferry"
    assert extract_network([shown]).steps[0].maintain_station.target == "charge"


def test_the_spread_between_demonstrations_is_kept():
    days = [
        escort([Order("maintain_station", ("time", 400), "ferry", -1j * astern_m)], day)
        for day, astern_m in enumerate((100, 200, 300))
    ]
    station = learn(days).steps[0].maintain_station
    assert (station.range_m, station.spread.along_m) == pytest.approx((200, 100), rel=0.1)


def test_a_change_that_nothing_explains_is_a_flag_at_the_observed_time():
    days = [escort([Order("wait", ("flag", wait_s)), BEAM], day) for day, wait_s in enumerate((300, 60, 170))]
    assert learn(days).steps[1].when[0].flag.default_after_s == pytest.approx(170, abs=10)


def test_a_distance_between_two_others_can_be_the_trigger():
    orders, days = [Order("wait", ("near", "ferry", "pilot", 700)), BEAM], []
    for day in range(3):
        pilot = ship_track(compass(1500 - 500 * day, 205 + 110 * day), 0, 0, 2400)
        days.append(escort(orders, day, pilot=pilot))
    assert faults(learn(days), orders) == []


def test_an_errand_that_one_demonstration_runs_is_left_out_and_noted():
    errand = Order("move_to", ("time", 150), point=600 - 600j)
    spec = learn([escort([errand, BEAM], 0), escort([BEAM], 1), escort([BEAM], 2)])
    assert kinds(spec) == ["maintain_station"]
    assert re.match("Left out “(proceed to|lie stopped).* only in boat in day_0", spec.notes[0])


def test_stations_on_opposite_sides_are_a_contradiction():
    port = Order("maintain_station", ("time", 400), "ferry", -120 + 0j)
    with pytest.raises(NothingToLearnError, match=r"contradict.*day_0.*day_1"):
        learn([escort([BEAM], 0), escort([port], 1)])


def test_runs_to_different_places_are_a_contradiction():
    runs = [perform([Order("move_to", ("time", 90), point=place)], {}, 0j, 0, 900) for place in (3000j, 2500 - 1500j)]
    with pytest.raises(NothingToLearnError, match="contradict"):
        learn(runs)


@pytest.mark.parametrize("seconds", [10, 900])
def test_a_boat_that_never_moves_has_nothing_to_teach(seconds):
    with pytest.raises(NothingToLearnError, match="nothing to learn"):
        extract_network([demonstration({"boat": np.zeros(seconds, dtype=complex)})])


@pytest.mark.parametrize("count", [1, 3])
def test_a_swerve_around_traffic_becomes_avoidance_and_no_waypoint(count):
    spec = learn([passage(seed)[1] for seed in range(count)])
    assert kinds(spec) == ["move_to", "avoid_entities"]
    assert spec.steps[0].move_to.via == []


def test_a_passage_without_traffic_learns_no_avoidance():
    assert kinds(learn([passage(0, traffic=False)[1]])) == ["move_to"]


def test_literal_keeps_to_the_swerve_when_the_traffic_is_gone():
    shown = passage(0)[1]
    spec, alone = learn([shown], literal=True), demonstration({"boat": shown.tracks["boat"]})
    assert np.abs(shown.tracks["boat"].real).max() > 150
    assert replay_errors_m([spec], [alone]) < 40


def test_a_ferry_learns_her_route_and_her_stop():
    spec = learn([ferry(seed)[1] for seed in range(3)])
    pier, onward = next(pair for pair in zip(spec.steps, spec.steps[1:], strict=False) if pair[1].when)
    lon, lat, _ = Geod(ellps="WGS84").fwd(
        ORIGIN[1], ORIGIN[0], np.degrees(np.arctan2(2500, 1800)), np.hypot(2500, 1800)
    )
    assert (pier.move_to.lat, pier.move_to.lon) == pytest.approx((lat, lon), abs=3e-4)
    assert onward.when[0].on_station_s == pytest.approx(180, rel=0.3)
    assert replay_errors_m([spec], [demonstration(ferry(9)[1].tracks, noise_m=0)]) < 100


def test_a_route_shown_from_different_starts_has_no_waypoint_on_the_way_from_one_of_them():
    goals_m = [2000j, 1500 + 2000j, 1500 + 0j, 3000 + 0j]
    orders = [Order("move_to", point=goal_m, speed_mps=8.0) for goal_m in goals_m]
    starts_m = (600 - 70j, -190 + 570j, 570 - 180j)
    spec = learn([perform(orders, {}, start_m, 0, 1500, Boat(), seed=day) for day, start_m in enumerate(starts_m)])
    first = (spec.steps[0].move_to.via or [spec.steps[0].move_to])[0]
    lon, lat, _ = Geod(ellps="WGS84").fwd(ORIGIN[1], ORIGIN[0], 0, 2000)
    assert Geod(ellps="WGS84").inv(first.lon, first.lat, lon, lat)[2] < 250  # the turn begins short of the goal


def test_the_three_stations_of_a_refuelling_are_told_apart():
    orders, shown = refuelling(0)
    spec = learn([shown], every_s=1, noise_m=1, heights_m={"tanker": 7000, "boat": 6990})
    assert faults(spec, orders) == []
    assert spec.steps[1].maintain_station.above_m == pytest.approx(-10, abs=1)


@pytest.mark.parametrize("origin", [(-60.0, 179.995), (89.995, 0.0), (-90.0, 0.0)])
def test_a_station_is_learned_across_the_180th_meridian_and_at_the_poles(origin):
    station = learn([escort([BEAM], 1)], origin=origin).steps[0].maintain_station
    assert (station.range_m, station.bearing_deg) == pytest.approx((120, 90), abs=8)


def test_each_step_says_how_many_showed_it_and_what_came_second():
    step = learn([escort([Order("wait", ("time", 100)), BEAM], day) for day in range(3)]).steps[1]
    for evidence in (step.evidence, step.when[0].evidence):
        assert (evidence.demonstrations, evidence.spread[0], bool(evidence.runner_up)) == (3, "±", True)


def test_a_run_to_a_berth_is_kept_though_few_reports_show_it():
    orders = [Order("wait", ("time", 400)), Order("move_to", point=900 + 600j), Order("wait", ("time", 600))]
    days = [perform(orders, {}, 0j, 0, 1500, seed=day) for day in range(3)]
    spec, berth = learn(days, every_s=60), days[0].tracks["boat"][-1]
    (goal,) = (step.move_to for step in spec.steps if step.kind == "move_to")
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(ORIGIN[1], ORIGIN[0], goal.lon, goal.lat)
    assert abs(compass(range_m, bearing_deg) - berth) < 20


def test_routines_are_recovered_from_a_report_every_70_s():
    routines = {seed: random_routine(seed) for seed in range(1000, 1005)}
    for seed, routine in routines.items():
        shown = [performance(routine, 10 * seed + number) for number in range(3)]
        assert faults(learn(shown, every_s=70), routine.orders) == []


def test_every_performance_that_the_generator_throws_back_is_counted(monkeypatch):
    drawn, tally, routine = [], Counter(), random_routine(1000)
    monkeypatch.setattr(random_routines, "perform", lambda *given, **named: drawn.append(1) or perform(*given, **named))
    for seed in range(5):
        performance(routine, seed, tally=tally)
    assert tally.total() == len(drawn) > tally[random_routines.KEPT] == 5


def test_a_run_on_one_course_from_different_places_is_steered():
    orders = [Order("steer", ("time", 300), point=compass(1, 70), speed_mps=8)]
    days = [perform(orders, {}, start_m, 70, 900, speed_mps=8) for start_m in (0j, 1500j, 900 - 2000j)]
    (step,) = learn(days).steps
    assert (step.steer.course_deg, step.steer.speed_mps) == pytest.approx((70, 8), abs=0.5)


def test_one_short_and_ragged_demonstration_shrinks_towards_following_astern():
    ferry_m, time_s = ship_track(0j, 0, 6, 400)[:400], np.arange(400)
    ragged_m = 300 + 250 * np.exp(2j * np.pi * time_s / 400)
    stations = []
    for offset_m in (300, ragged_m):
        shown = demonstration({"boat": ferry_m + offset_m, "ferry": ferry_m}, every_s=60)
        stations.append(extract_network([replace(shown, roles={"leader": "ferry"})]).steps[0].maintain_station)
    steady, ragged = stations
    assert (steady.range_m, steady.bearing_deg) == pytest.approx((300, 90), abs=10)
    assert ragged.bearing_deg == pytest.approx(180, abs=30)
    assert ragged.spread.across_m > 100 > 30 > steady.spread.across_m


def test_very_many_demonstrations_are_sampled_and_the_notes_say_so(monkeypatch):
    monkeypatch.setattr(extract, "MOST_DEMONSTRATIONS", 3)
    spec = learn([escort([BEAM], day % 3) for day in range(7)])
    assert (spec.steps[0].evidence.of, len(spec.learned_from)) == (3, 7)
    assert spec.notes == ["Learned from 3 of the 7 demonstrations, evenly spread."]


def test_days_of_reports_in_one_demonstration_are_refused():
    shown = demonstration({"boat": ship_track(0j, 0, 1, 30 * 3600)}, every_s=300)
    with pytest.raises(NothingToLearnError, match="holds 30 hours of reports"):
        extract_network([shown])
