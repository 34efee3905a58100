"""A right controller passes, and for every check there is a wrong one that fails it. All tracks are simulated."""

import json

import numpy as np
import pandas as pd
import pytest

from synthetic.crossings import DOG_LEG_M, crossing, route_keeper, track
from synthetic.escort import escort, station_keeper
from wakeline import api
from wakeline.evaluation.bootstrap import Interval
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.standing import Standing
from wakeline.evaluation.verdict import comparison
from wakeline.evaluation.windows import CONTROLLER

JET = {"kind": "air", "max_speed_mps": 300, "acceleration_mps2": 6, "turn_rate_dps": 15}


def judged(folder, controller, recordings, entity, trained_on=1, **settings):
    """The first recordings are for training, and the rest are held out."""
    uses = ["train" if place < trained_on else "test" for place in range(len(recordings))]
    names = [each["recording"].iloc[0] for each in recordings]
    listed = pd.DataFrame({"controller": "c", "recording": names, "entity": entity, "use": uses})
    (folder / "c.json").write_text(json.dumps(controller))
    params = Settings(runs=2, scored_runs=1, **settings)
    found = api.evaluate(pd.concat(recordings), controllers=folder / "c.json", demonstrations=listed, params=params)
    return found["controllers"][0]


def checks(judgement, passed):
    return {check["name"]: check for check in judgement["checks"] if check["passed"] is passed}


def escorted(folder, controller, **habit):
    return judged(folder, controller, [escort(seed, **habit) for seed in (1, 2, 3)], "boat")


def crossed(folder, controller):
    return judged(folder, controller, [crossing(day) for day in range(8)], "ferry", 4, surface_horizon_s=3600)


def doing(*steps):
    return station_keeper() | {"roles": {}, "steps": list(steps)}


def refuelling(number):
    """Return a receiver 60 m astern of a weaving tanker, and 10 m below."""
    time_s = np.arange(400.0)
    course = number + 0.5 * np.sin(time_s / 60)
    tanker_m = np.cumsum(140 * np.exp(1j * course))
    jet_m = tanker_m - 60 * np.exp(1j * course)
    tracks = (("tanker", tanker_m, 6000.0), ("jet", jet_m, 5990.0))
    return pd.concat(
        track(entity, time_s, at_m.imag, at_m.real, alt_m=alt_m, kind="air", recording=f"sortie_{number}")
        for entity, at_m, alt_m in tracks
    )


def refuelled(folder, above_m):
    station = {"target": "leader", "range_m": 60, "bearing_deg": 180, "above_m": above_m}
    controller = doing({"maintain_station": station}) | {"limits": JET, "roles": {"leader": {"entities": ["tanker"]}}}
    return judged(folder, controller, [refuelling(1), refuelling(2)], "jet")


@pytest.mark.parametrize(
    "trial",
    [
        lambda folder: escorted(folder, station_keeper()),
        lambda folder: judged(folder, station_keeper(), [escort(1), escort(2)], "boat"),
        lambda folder: escorted(folder, station_keeper(), every_s=70),
        lambda folder: escorted(folder, station_keeper(200, 180), range_m=200, bearing_deg=180),
        lambda folder: crossed(folder, route_keeper()),
        lambda folder: refuelled(folder, -10),
    ],
    ids=["escort", "one held out", "sparse reports", "as the general-purpose one", "ferry", "receiver"],
)
def test_a_controller_that_is_plainly_right_passes(tmp_path, trial):
    judgement = trial(tmp_path)
    assert (judgement["verdict"], checks(judgement, False), checks(judgement, None)) == ("pass", {}, {})


def test_a_station_on_the_wrong_side_fails_for_its_place(tmp_path):
    judgement = escorted(tmp_path, station_keeper(500, 270))
    failed = checks(judgement, False)
    assert judgement["verdict"] == "fail"
    assert failed.keys() >= {"general_purpose", "range_m", "bearing_deg", "uncovered"}
    assert all(check["advice"] for check in failed.values())


def test_a_station_a_little_off_loses_to_the_fixed_one(tmp_path):
    (failed,) = checks(escorted(tmp_path, station_keeper(200)), False).values()
    assert failed["text"].startswith(("It loses to the best fixed station", "It loses to nearest replays"))


def test_running_off_loses_to_all_that_learn_nothing(tmp_path):
    away = route_keeper(np.array([(0, 0), (0, -20_000)]), speed_mps=11)
    failed = checks(crossed(tmp_path, away), False)
    assert failed.keys() >= {"lying_still", "hold_course", "hold_turn", "speed_mps", "over_limits"}


def test_a_ferry_that_cuts_her_corners_fails_for_her_path_and_loses_to_replays(tmp_path):
    assert checks(crossed(tmp_path, route_keeper(DOG_LEG_M[[0, -1]])), False).keys() >= {"stray_m", "nearest_replays"}


def test_going_round_in_circles_fails_for_its_manner(tmp_path):
    circling = doing({"steer": {"speed_mps": 6, "turn_rate_dps": 1.5}})
    assert checks(crossed(tmp_path, circling), False).keys() >= {"turn_rate_dps", "maneuver_mismatch"}


def test_a_jet_150_m_above_its_tanker_fails_for_its_height(tmp_path):
    assert "height_m" in checks(refuelled(tmp_path, 150), False)


def test_the_general_purpose_controller_itself_ties_and_does_not_pass(tmp_path):
    judgement = judged(tmp_path, station_keeper(200, 180), [escort(2, bearing_deg=150)], "boat", trained_on=0)
    assert judgement["verdict"] == "insufficient data"
    assert checks(judgement, None)["general_purpose"]["text"].startswith("It ties with the general-purpose controller")


def test_a_straight_track_cannot_tell_a_controller_from_holding_course(tmp_path):
    straight_m = np.array([(0, 0), (0, 7000)])
    judgement = judged(tmp_path, doing({"steer": {}}), [crossing(day, straight_m) for day in range(3)], "ferry")
    assert (judgement["verdict"], checks(judgement, False)) == ("insufficient data", {})
    assert "more than holding course" in checks(judgement, None)["hold_course"]["advice"]


def test_a_tie_between_scores_far_apart_in_ratio_says_that_the_difference_is_too_small_to_matter():
    def told(ours_m, theirs_m):
        scores_m = {CONTROLLER: Interval(*[ours_m] * 3), "hold_turn": Interval(*[theirs_m] * 3)}
        ratios = {"hold_turn": Interval(*[ours_m / theirs_m] * 3)}
        return comparison(Standing(scores_m, ratios, {"hold_turn": "ties"}, "hold_turn", 10.0), "hold_turn")

    assert told(0.11, 4.3) == (
        "It ties with holding the turn: 0.11 m against 4.3 m. "
        "A difference of less than 10 m is too small to matter in this behaviour."
    )
    assert told(500, 520).endswith("500 m against 520 m, a ratio of 0.96 (0.96 to 0.96).")


def test_a_person_who_changes_sides_does_not_make_every_bearing_right(tmp_path):
    judgement = judged(tmp_path, station_keeper(), [escort(1), escort(2, bearing_deg=270)], "boat")
    assert judgement["verdict"] != "pass"
    assert (
        "90° is allowed. But the person's own demonstrations differ by 1"
        in checks(judgement, None)["bearing_deg"]["text"]
    )


def test_it_does_not_claim_that_there_was_no_grounding_without_a_coast(tmp_path):
    text = checks(escorted(tmp_path, station_keeper()), True)["accidents"]["text"]
    assert text == "It had no contact in any of 8 runs. Groundings were not checked, because no coast was given."


def test_a_wrong_station_does_not_pass_for_want_of_its_training_tracks(tmp_path):
    days = [escort(seed) for seed in (1, 2, 3)]
    right = station_keeper()
    wrong = json.loads(json.dumps(right))
    wrong["steps"][0]["maintain_station"]["bearing_deg"] += 30
    assert [judged(tmp_path, each, days, "boat", 0)["verdict"] for each in (right, wrong)] == ["pass", "fail"]


def test_a_controller_is_not_failed_where_its_leader_was_never_heard(tmp_path):
    alone = escort(2).query("entity == 'boat'")
    judgement = judged(tmp_path, station_keeper(), [escort(1), alone], "boat")
    assert (judgement["verdict"], "hardly heard" in judgement["checks"][0]["text"]) == ("insufficient data", True)


def test_a_flight_is_not_judged_against_heights_that_were_never_recorded(tmp_path):
    station = {"target": "leader", "range_m": 60, "bearing_deg": 180, "above_m": -10}
    controller = doing({"maintain_station": station}) | {"limits": JET, "roles": {"leader": {"entities": ["tanker"]}}}
    blind = refuelling(2).assign(alt_m=lambda traces: traces.alt_m.where(traces.entity == "tanker"))
    judgement = judged(tmp_path, controller, [refuelling(1), blind], "jet")
    assert (judgement["verdict"], "have none" in judgement["checks"][0]["text"]) == ("insufficient data", True)
    assert "height_m" not in [check["name"] for check in judgement["checks"]]
