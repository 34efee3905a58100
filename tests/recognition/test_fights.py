import numpy as np
import pytest

from synthetic.drawn_tracks import drawn, together
from wakeline import api
from wakeline.formats.recordings import read_traces
from wakeline.recognition.engagements import find_engagements
from wakeline.recognition.events.losses import alive_until_s, losses
from wakeline.simulation.shots import fired, missiles
from wakeline.traces.recording import Recording

NORTH = [(0, 0), (90, 0)]


@pytest.fixture(scope="module")
def acmi(corpus):
    return lambda name: Recording(read_traces(next((corpus / "air/acmi").glob(f"{name}*"))))


def told(recording, events):
    ids, zero_s = [*recording.ids, None], recording.first_s.min()
    return [(ids[each.entity], ids[each.target], round(each.start_s - zero_s)) for each in events]


def head_on(*others, red_until_s=90):
    """Blue and red close at 500 m/s from 20 km. At 10 s blue is 2,500 m north of where it began."""
    blue = drawn("blue", 250, NORTH, at=(0, 0, 5000), side="Blue")
    red = drawn("red", 250, [(0, 180), (red_until_s, 180)], at=(0, 20_000, 5000), side="Red")
    return Recording(together(blue, red, *others))


def released(name, speed_mps, lasts_s, from_s=10.0):
    at = (0, 250 * from_s, 5000)
    return drawn(name, speed_mps, [(0, 0), (lasts_s, 0)], at=at, from_s=from_s, step_s=0.5, kind="other")


def test_a_missile_that_ends_at_an_aircraft_which_vanishes_is_a_shot_and_a_loss():
    recording = head_on(released("missile", 750, 15), red_until_s=25)
    assert told(recording, fired(recording)) == [("blue", "red", 10)]
    assert fired(recording)[0].range_m == pytest.approx(15_000, rel=0.01)
    assert told(recording, losses(recording)) == [("red", "blue", 25)]


def test_a_missile_from_afar_makes_an_engagement_of_both_aircraft():
    found = find_engagements(recording := head_on(released("missile", 750, 15)))
    assert told(recording, found) == [("blue", "red", 0), ("red", "blue", 0)]
    assert [each.end_s - each.start_s for each in found] == pytest.approx([90, 90], abs=1)
    assert find_engagements(head_on()) == []


def test_the_survivors_of_a_fight_at_long_range_are_listed_with_no_fixed_opponent(corpus):
    episodes = api.episodes(corpus / "air/acmi/jsbsim_rl_4v4.txt.acmi.gz").query("episode == 'engagement'")
    assert sorted(episodes["entity"]) == ["A0200", "A0300", "B0200", "B0300"]  # the others are lost by 32 s
    assert episodes["roles"].isna().all()


def test_an_aircraft_that_flies_on_was_not_lost():
    recording = head_on(released("missile", 750, 15))
    assert (len(fired(recording)), losses(recording)) == (1, [])


def test_a_track_that_only_ends_is_no_loss():
    assert losses(head_on(red_until_s=25)) == []


def test_a_drop_tank_is_no_shot_and_no_missile():
    recording = head_on(released("tank", [(0, 250), (20, 90)], 20))
    assert (fired(recording), missiles(recording).any()) == ([], False)


@pytest.mark.parametrize("speed_mps", [[(0, 1200), (10, 400)], 1200], ids=["with drag", "without"])
def test_a_burst_of_shells_is_one_shot(speed_mps):
    recording = head_on(*(released(f"shell{n}", speed_mps, 5, from_s=38 + n / 10) for n in range(6)))
    assert told(recording, fired(recording)) == [("blue", "red", 38)]
    assert not fired(recording)[0].guided
    assert not missiles(recording).any()


def test_the_first_missile_of_the_four_against_four_flies_at_791_s_and_three_survive(acmi):
    recording = acmi("dcs_4v4")
    assert told(recording, fired(recording))[0][2] == 791
    survivors = (recording.kind == 0) & np.isinf(alive_until_s(recording))
    assert np.array(recording.ids)[survivors].tolist() == ["601", "701", "801"]
    assert set(recording.fact("name")[missiles(recording)]) == {"AIM_7", "AIM_9"}


def test_frozen_wrecks_were_lost_when_they_froze(acmi):
    recording = acmi("jsbsim_rl")
    lost = told(recording, losses(recording))
    assert sorted(victim for victim, _, _ in lost) == ["A0100", "A0400", "B0100", "B0400"]
    assert all(27 <= at_s <= 32 and by[0] != victim[0] for victim, by, at_s in lost)


def test_203_hits_the_ground_and_those_taken_out_of_the_exercise_are_not_lost(acmi):
    recording = acmi("dcs_air_to_air")
    why = {recording.ids[loss.entity]: loss.reason for loss in losses(recording)}
    assert why["203"] == "hit the ground"
    assert not {"58e02", "5e202", "5e302"} & set(why)
