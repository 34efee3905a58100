import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, SEA
from wakeline.runtime.roles import Binder
from wakeline.runtime.spec import Role
from wakeline.runtime.states import States


def two_against_two(named=({}, {}), known=()):
    """Both blues are nearest to `near`, and the second is the nearer to `far`."""
    states = States(["blue1", "blue2", "near", "far"])
    states.kind[:], states.side[:], states.speed_mps[:], states.lon[:] = (
        AIR,
        [0, 0, 1, 1],
        200.0,
        [0.0, 0.02, 0.01, 0.1],
    )
    role = {"opponent": Role(kind="air", side="other", entities=list(known))}
    return states, Binder(states, np.arange(2), [role, role], named)


def targets(states, binder, time_s=0.0):
    binder.update(time_s)
    return [states.ids[row] if row >= 0 else None for row in binder.rows[:, 0]]


def test_a_pair_shares_out_its_targets():
    assert targets(*two_against_two()) == ["near", "far"]


def test_two_clones_of_one_pilot_do_not_both_take_the_target_that_they_know():
    assert targets(*two_against_two(known=["far"])) == ["near", "far"]


def test_a_named_target_is_kept_and_the_wingman_takes_the_other():
    assert targets(*two_against_two(named=({}, {"opponent": "near"}))) == ["far", "near"]


def test_both_turn_on_the_survivor_when_one_target_is_wrecked():
    states, binder = two_against_two()
    binder.update(0.0)
    states.speed_mps[2] = 0.0
    assert targets(states, binder, 1.0) == ["far", "far"]


def test_ghosts_and_other_arenas_are_no_targets():
    states, _ = two_against_two()
    states.ghost[2], states.arena[3] = True, 1
    assert targets(states, Binder(states, np.arange(1), [{"opponent": Role(kind="air", side="other")}], [{}])) == [None]


def harbour(role, **ships):
    """We lie stopped on the equator. Each ship is (km east of us, speed, course, length)."""
    states = States(["own", *ships])
    east_km, states.speed_mps[1:], states.course_deg[1:], states.length_m[1:] = np.transpose(list(ships.values()))
    states.lon[1:] = east_km / 111.32
    return states, Binder(states, np.arange(1), [{"ferry": Role(kind="sea", **role)}], [{}])


FERRY = {"speed_mps": (5, 7), "length_m": (90, 100)}


@pytest.mark.parametrize(
    ("near", "chosen"),
    [
        pytest.param((1, 6, 0, 80), "near", id="alike"),
        pytest.param((1, 6, 0, np.nan), "near", id="of unknown length"),
        pytest.param((1, 6, 0, 12), "far", id="a launch"),
        pytest.param((1, 0, 0, 95), "far", id="moored"),
        pytest.param((1, 18, 0, 95), "far", id="much faster"),
        pytest.param((0.2, 18, 0, 95), "near", id="much faster, but close aboard"),
    ],
)
def test_a_stranger_like_those_shown_is_preferred_to_a_nearer_one(near, chosen):
    assert targets(*harbour(FERRY, near=near, far=(2, 6, 0, 95))) == [chosen]


def test_a_role_that_a_distance_brings_in_goes_to_whoever_is_coming_and_stays_once_she_has_come():
    states, binder = harbour({"meets": {"within_m": 900}}, leaving=(1, 6, 90, 95), coming=(3, 6, 270, 95))
    assert targets(states, binder) == ["coming"]
    states.course_deg[1] = 270
    assert targets(states, binder, 10.0) == ["leaving"]
    states.lon[1:] = 0.8 / 111.32, 0.91 / 111.32
    assert targets(states, binder, 20.0) == ["leaving"]


@pytest.mark.parametrize(("unshared", "expected"), [(False, ["ship", "ship"]), (True, [None, "ship"])])
def test_an_unshared_role_leaves_a_stranger_to_whoever_has_met_her(unshared, expected):
    states = States(["far_tug", "near_tug", "ship"])
    states.kind[:], states.length_m[:], states.lon[:] = SEA, [30, 30, 200], [0.0, 0.018, 0.02]
    role = {"ship": Role(least_length_m=100, meets={"within_m": 400}, unshared=unshared)}
    binder = Binder(states, np.arange(2), [role, role], ({}, {}))
    binder.update(0.0)
    assert targets(states, binder, 10.0) == expected


def test_a_known_id_goes_before_whoever_is_coming():
    role = {"meets": {"within_m": 900}, "entities": ["leaving"]}
    states, binder = harbour(role, leaving=(1, 6, 90, 95), coming=(3, 6, 270, 95))
    assert targets(states, binder) == targets(states, binder, 20.0) == ["leaving"]


def test_a_meeting_with_no_such_role_is_refused():
    with pytest.raises(WakelineError, match="meets 'pilot', which is no other role"):
        harbour({"meets": {"within_m": 900, "of": "pilot"}}, ship=(1, 6, 90, 95))
