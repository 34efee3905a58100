"""What a take-over does to each kind of step. The instructor steers by the helm's own actions, with no browser."""

import json

import numpy as np
import pytest

from synthetic.escort import station_keeper
from tests.console.bridge import ATTACK, EARTH, ESCORT, Bridge, at, vessel, within
from wakeline.console import correcting, running, takes, undoing
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.study.workspace import Workspace


def place_of(step):
    keys = step.get("maintain_station") or step["approach"]
    return keys["range_m"], keys["bearing_deg"]


@pytest.fixture
def escort(tmp_path):
    bridge = Bridge(tmp_path, ESCORT)
    bridge.run(30)
    return bridge


@pytest.mark.parametrize(("place_m", "expected"), [(350j, (350, 90)), (-185j, (185, 270)), (-300, (300, 180))])
def test_a_held_place_replaces_the_station_and_the_escort_keeps_it_from_then_on(escort, place_m, expected):
    escort.helm(30, 3)  # astern of her, so as to cross
    escort.hold(300, place_m)
    steps = escort.keep()
    assert [step["id"] for step in steps] == ["close", "keep"]
    assert [place_of(step) for step in steps] == [pytest.approx(expected, abs=4)] * 2
    assert (steps[0]["when"], steps[1]["after"]) == ([within(2000)], {"close": "ordering"})
    running.restart(escort.session)
    escort.run(400)
    assert abs(escort.place_m() - escort.place_m(1) - place_m) < 25
    assert escort.active() == ["2"]


def test_within_one_take_the_last_place_held_counts_and_not_the_way_back(escort):
    escort.hold(400, 185j)
    escort.hold(240, 280j)
    escort.hold(200, 420j)
    escort.hold(50, 185j)
    assert place_of(escort.keep()[1]) == pytest.approx((420, 90), abs=8)


def test_a_later_correction_outranks_an_earlier_one_and_deleting_it_goes_back(escort):
    for range_m in (350, 250):
        escort.hold(200, range_m * 1j)
        assert place_of(escort.keep()[1]) == pytest.approx((range_m, 90), abs=4)
    with pytest.raises(WakelineError, match="holds its corrections already"):
        escort.learn()
    for line, range_m in ((3, 350), (2, 185)):
        escort.session.workspace.edit_rows("data/demonstrations.csv", {line: None})
        assert "is taken back" in escort.learn()["said"][0]
        assert place_of(escort.keep()[1]) == pytest.approx((range_m, 90), abs=4)


def test_nothing_is_written_until_it_is_kept_and_undo_takes_it_back(escort):
    escort.hold(200, 350j)
    marks = [mark for mark, _ in escort.learn()["lines"]]
    assert (marks, escort.file.exists(), escort.listed()["use"].tolist()) == (
        ["old"] * 2 + ["new"] * 2,
        False,
        ["draft"],
    )
    escort.keep()
    assert (escort.session.exercise.world.time_s, escort.active()) == (230, ["2"])
    undoing.undo(escort.visitor)
    assert (escort.file.exists(), escort.listed()["use"].tolist()) == (False, ["draft"])
    assert escort.session.exercise.actor("boat").controller.steps[1].maintain_station.range_m == 185


def test_the_preview_drives_the_old_and_the_new_step_from_the_takes_start(escort):
    escort.hold(200, 350j)
    ends_m = {each["id"]: complex(*each["path"][-1][:2]) for each in escort.learn()["scene"]["entities"]}
    ranges_m = [abs(ends_m[who] - ends_m["other"]) for who in ("before", "after", "you")]
    assert ranges_m == pytest.approx([185, 350, 350], abs=10)


def test_a_change_that_was_shown_before_the_study_changed_is_not_kept(escort):
    escort.hold(200, 350j)
    escort.learn()
    escort.session.workspace.edit_rows("data/demonstrations.csv", {2: None})
    with pytest.raises(WakelineError, match="has changed since this was shown"):
        correcting.keep_correction(escort.visitor, "boat")
    assert not escort.file.exists()


def test_holding_the_station_that_it_has_changes_nothing(escort):
    escort.hold(120, 185j)
    assert "the place that it keeps already" in escort.refusal()


def test_only_the_interrupted_step_of_an_attack_changes_though_the_next_begins_meanwhile(tmp_path):
    bridge = Bridge(tmp_path, ATTACK, vessel("boat", "rhib", -300, 0))
    bridge.run(200)
    bridge.hold(240, -500)
    steps = bridge.keep()
    assert place_of(steps[1]) == pytest.approx((500, 180), abs=5)
    assert (place_of(steps[2]), steps[1]["until"], steps[3]["ram"]) == (
        (150, 90),
        [{"lasted_s": 300}],
        ATTACK[3]["ram"],
    )


@pytest.mark.parametrize(("after_s", "reason"), [(2, "Step 1, “lie stopped”"), (200, "held no one place")])
def test_a_touch_of_20_s_changes_nothing_and_says_why(tmp_path, after_s, reason):
    bridge = Bridge(tmp_path, ATTACK, vessel("boat", "rhib", -300, 0), join=False)
    bridge.run(after_s)
    bridge.helm(20, 6 + 3j)
    assert reason in bridge.refusal()


def test_a_ram_takes_the_speed_at_which_the_instructor_closed(tmp_path):
    bridge = Bridge(tmp_path, [{"ram": {"target": "leader", "speed_mps": 11}}], vessel("boat", "rhib", -900, 0, 11))
    bridge.helm(30, 8)
    assert bridge.keep()[0]["ram"]["speed_mps"] == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize("place_m", [320j, -320j])
def test_a_formation_takes_a_spacing_but_not_another_side(tmp_path, place_m):
    bridge = Bridge(tmp_path, [{"formation": {"target": "leader", "shape": "row", "spacing_m": 185}}])
    bridge.helm(40, 3)
    bridge.hold(300, place_m)
    if place_m.imag > 0:
        assert bridge.keep()[0]["formation"]["spacing_m"] == pytest.approx(320, abs=4)
    else:
        assert "only the spacing" in bridge.refusal()


def alone(tmp_path, step, **start):
    return Bridge(tmp_path, [step], vessel("boat", "rhib", 0, 0, **start), [], roles={})


def track_m(bridge, seconds):
    running.restart(bridge.session)
    return np.array([bridge.run(5) or bridge.place_m() for _ in range(seconds // 5)])


def test_a_course_and_a_speed_are_replaced(tmp_path):
    bridge = alone(tmp_path, {"steer": {"course_deg": 0, "speed_mps": 6}})
    bridge.helm(60, 9 * np.exp(1j * np.radians(340)))
    assert bridge.keep()[0]["steer"] == pytest.approx({"course_deg": 340, "speed_mps": 9}, abs=0.2)


def dog_leg(bridge):
    """Go 300 m to the east of a way that leads north, and back to it."""
    bridge.run(60)
    for seconds, east_mps in ((70, 1), (60, 0), (70, -1)):
        bridge.helm(seconds, 6 * np.exp(1j * np.pi / 4 * east_mps))


def test_a_passage_goes_round_as_the_instructor_did_and_keeps_its_later_waypoints(tmp_path):
    bridge = alone(tmp_path, {"move_to": at(3000, 0) | {"via": [at(900, 0), at(2400, 0)], "speed_mps": 6}})
    dog_leg(bridge)
    via = bridge.keep()[0]["move_to"]["via"]
    assert (at(900, 0) in via, via[-1]) == (False, at(2400, 0))
    sailed_m = track_m(bridge, 700)
    assert (sailed_m.imag.max(), abs(sailed_m[-1] - 3000)) == pytest.approx((300, 0), abs=45)


def test_a_passage_ends_where_the_instructor_lay_stopped(tmp_path):
    bridge = alone(tmp_path, {"move_to": at(1000, 0) | {"speed_mps": 6}})
    bridge.helm(100, 6 * np.exp(0.5j))
    bridge.helm(150, 0)
    lying_m = bridge.place_m()
    bridge.keep()
    assert abs(track_m(bridge, 250)[-1] - lying_m) < 30


def test_a_routes_lane_is_laid_where_the_instructor_went_and_its_fork_stays_in_its_place(tmp_path):
    lanes = {
        "out": {"points": [[0, y, 6] for y in range(0, 3001, 300)], "branches": [{"at_m": 2400, "to": "side"}]},
        "side": {"points": [[0, 2400, 6], [-300, 2800, 6], [-1500, 3200, 6]]},
        "back": {"points": [[-20, y, 6] for y in range(3000, -1, -600)]},
    }
    bridge = alone(tmp_path, {"route": {"origin": at(0, 0), "cruising_mps": 6, "lanes": lanes}})
    dog_leg(bridge)
    new = bridge.keep()[0]["route"]["lanes"]
    assert (new["side"], new["back"]) == (lanes["side"], lanes["back"])
    assert new["out"]["branches"][0]["at_m"] == pytest.approx(2400 + 2 * 300 * (2**0.5 - 1), abs=50)
    sailed_m = track_m(bridge, 600)
    assert sailed_m.imag.max() == pytest.approx(300, abs=45)
    assert np.abs(sailed_m - (2800 - 300j)).min() < 60


def test_every_way_that_a_routine_could_draw_through_the_corrected_stretch_follows_the_take(tmp_path):
    def lane(x_m, from_m, to_m, *branches):
        return {"points": [[x_m, y, 6] for y in range(from_m, to_m + 1, 300)], "branches": list(branches)}

    lanes = {
        "first": lane(0, 0, 900, {"to": "on"}, {"to": "aside"}),
        "beside": lane(-30, 0, 3000),
        "on": lane(0, 900, 3000),
        "aside": {"points": [[0, 900, 6], [-150, 1200, 6], [-150, 3000, 6]]},
        "far": lane(-900, 0, 3000),
    }
    bridge = alone(tmp_path, {"route": {"origin": at(0, 0), "cruising_mps": 6, "lanes": lanes}})
    dog_leg(bridge)
    new = {key: each["points"] for key, each in bridge.keep()[0]["route"]["lanes"].items()}
    assert new.pop("far") == lanes["far"]["points"]
    assert new["first"][-1][:2] == new["on"][0][:2] == new["aside"][0][:2]
    assert [max(x_m for x_m, *_ in points) for points in new.values()] == pytest.approx([290] * 4, abs=25)
    assert [new[key][-1] for key in ("beside", "on", "aside")] == [[-30, 3000, 6], [0, 3000, 6], [-150, 3000, 6]]


@pytest.mark.parametrize("seconds", [30, 500])
def test_an_orbit_takes_the_radius_and_the_hand_of_whole_laps(tmp_path, seconds):
    bridge = alone(tmp_path, {"orbit": at(0, -300) | {"radius_m": 300, "hand": "left", "speed_mps": 6}})
    bridge.run(5)
    bridge.helm(seconds, lambda: 6 * np.exp(1j * bridge.session.exercise.world.time_s * 6 / 150))
    if seconds == 30:
        assert "no steady laps" in bridge.refusal()
        return
    orbit = bridge.keep()[0]["orbit"]
    assert (orbit["hand"], orbit["radius_m"]) == ("right", pytest.approx(150, abs=8))
    assert EARTH.inv(11, 55, orbit["lon"], orbit["lat"])[2] < 200


def test_work_in_an_area_takes_another_speed(tmp_path):
    bridge = alone(tmp_path, {"work": {"length_m": 3000, "speed_mps": 6}})
    bridge.helm(60, 3)
    assert bridge.keep()[0]["work"] == pytest.approx({"length_m": 3000, "speed_mps": 3})


@pytest.mark.parametrize("seconds", [12, 60])
def test_rules_from_a_take_come_first_in_its_situations_alone(tmp_path, seconds):
    def jet(id_, north_m, side):
        return {
            "id": id_,
            "vehicle": "fighter",
            "side": side,
            "start": at(north_m, 0) | {"alt_m": 5000, "speed_mps": 200},
        }

    rule, roles = {"fly": "turn_left"}, {"opponent": {"kind": "air", "side": "other"}}
    fighters = jet("boat", 0, "blue"), [jet("bandit", 1800, "red")]
    bridge = Bridge(tmp_path, [{"rules": {"rules": [rule]}}], *fighters, roles=roles, limits=None)
    takes.take_over(bridge.session, "boat")
    bridge.run(seconds)
    if seconds == 12:
        assert "rules need at least" in bridge.refusal()
        return
    *first, last = bridge.keep()[0]["rules"]["rules"]
    assert (last, {tuple(each["in"]) for each in first}) == (rule, {("short attack",)})
    assert np.abs(track_m(bridge, 30).imag).max() < 300  # under the old rule it would be kilometres to the west


def test_a_behaviour_takes_over_from_a_controller_and_stopping_it_gives_the_same_step_back(tmp_path):
    bridge = Bridge(tmp_path, ATTACK, vessel("boat", "rhib", -300, 0))
    bridge.run(60)
    keys = bridge.session.exercise.keys
    takes.start_behavior(bridge.session, "boat", "wait", {})
    bridge.run(100)
    assert bridge.session.exercise.world.states.speed_mps[0] < 0.3
    takes.stop_behavior(bridge.session, "boat", "wait")
    bridge.run(30)
    assert (bridge.active(), bridge.session.exercise.keys) == (["2"], keys)
    assert bridge.session.exercise.world.states.speed_mps[0] > 6


def test_a_refused_behaviour_leaves_the_controller_driving(escort):
    with pytest.raises(WakelineError, match="nobody"):
        takes.start_behavior(escort.session, "boat", "ram", {"target": "nobody"})
    escort.run(10)
    assert (escort.active(), escort.session.corrections) == (["2"], {})


def test_a_script_that_is_interrupted_keeps_its_scheduled_flag(tmp_path):
    script = [{"when": {"flag": "go"}, "steer": {"speed_mps": 9}}]
    entities = [vessel("boat", "rhib", 0, 0, behaviors=script), vessel("ship", "ferry", 0, 900)]
    (tmp_path / "day.yaml").write_text(json.dumps({"duration_s": 99, "flags": {"go": 5}, "entities": entities}))
    session = Session(Workspace(tmp_path), tmp_path / "day.yaml")
    for entity in ("boat", "ship"):
        takes.start_behavior(session, entity, "wait", {})
    assert (session.exercise.keys["flags"], session.exercise.flags) == ({"go": 5}, ["go"])


@pytest.mark.parametrize(("north_m", "roles"), [(4000, "leader=ship"), (600, "leader=ship;prey=other")])
def test_a_role_that_still_awaits_a_meeting_is_not_recorded(tmp_path, north_m, roles):
    others = [vessel("ship", "ferry", 0, 0), vessel("other", "ferry", north_m, 500, heading_deg=180)]
    cast = station_keeper()["roles"] | {"prey": {"kind": "sea", "meets": {"within_m": 1000}}}
    bridge = Bridge(tmp_path, ESCORT, others=others, roles=cast)
    bridge.run(5)
    bridge.helm(10, 6)
    assert bridge.listed().loc[0, ["roles", "step"]].tolist() == [roles, "2 maintain_station"]
