import json

import numpy as np
import pytest
from pyproj import Geod

from synthetic.escort import escort
from synthetic.voyage import Voyage, at, craft
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.runtime import Controller
from wakeline.runtime.documents import validated
from wakeline.runtime.spec import ControllerSpec

BOAT = {"kind": "sea", "max_speed_mps": 12, "acceleration_mps2": 1, "turn_rate_dps": 10}


def leg(name, course_deg, seconds=None, **keys):
    until = {"until": {"lasted_s": seconds}} if seconds else {}
    return {"id": name, "steer": {"course_deg": course_deg, "speed_mps": 5}} | until | keys


def sail(duration_s, *steps, **keys):
    return Voyage.of(duration_s, craft("boat", "rhib", (0, 0), (0, 5), *steps), **keys)


def test_a_loop_of_branches_goes_round_with_no_tick_lost():
    voyage = sail(100, leg("a", 0, 20, next="b"), leg("b", 90, 10, next="a"))
    assert (voyage.times_s("step", "b"), voyage.times_s("step", "a")) == ([20, 50, 80], [30, 60, 90])


def test_a_chain_of_links_begins_again_when_its_last_step_names_its_first():
    voyage = sail(100, leg("a", 0, 20), leg("b", 90, 10, after="a"), leg("c", 180, 5, after="b", next="a"))
    assert (voyage.times_s("step", "b"), voyage.times_s("step", "c")) == ([20, 55, 90], [30, 65])


def test_a_step_that_a_branch_names_waits_for_it_wherever_it_is_listed():
    voyage = sail(40, leg("loop", 90, 10, next="loop"), leg("first", 0, 15, next="loop"))
    assert voyage.times_s("step", "loop") == [15, 25, 35]
    assert voyage.speed_mps["boat"][:15].max() == pytest.approx(5)


def test_a_named_step_still_waits_for_its_own_conditions_from_when_it_was_named():
    assert sail(60, leg("a", 0, 20, next="b"), leg("b", 90, when={"lasted_s": 7})).times_s("step", "b") == [27]


@pytest.mark.parametrize(("flags", "taken", "time_s"), [({"alarm": 12}, "flee", 12), ({"alarm": 45}, "home", 30)])
def test_a_condition_breaks_a_step_off_and_a_plain_branch_waits_for_its_end(flags, taken, time_s):
    fork = leg("a", 0, 30, next=[{"to": "flee", "when": {"flag": "alarm"}}, "home"])
    voyage = sail(60, fork, leg("flee", 90), leg("home", 270), flags=flags)
    assert voyage.times_s("step") == voyage.times_s("step", taken) == [time_s]


def test_a_passage_in_a_loop_starts_from_its_first_waypoint_each_time():
    out = {"id": "out", "move_to": {**at(500, 500), "via": [at(0, 500)]}, "next": "back"}
    voyage = sail(600, out, {"id": "back", "move_to": at(0, 0), "next": "out"})
    again = int(voyage.times_s("step", "out")[0])
    assert np.abs(voyage.position_m["boat"][again:] - 500j).min() < 60


def test_a_loop_whose_steps_end_at_once_takes_a_tick_for_each():
    assert len(sail(10, leg("a", 0, next="b"), leg("b", 0, next="a")).times_s("step")) == 9


def test_shares_are_kept_over_many_rounds():
    fork = leg("a", 0, next=[{"to": "b", "share": 3}, {"to": "c", "share": 1}, {"to": "never", "share": 0}])
    voyage = sail(2000, fork, leg("b", 0, next="a"), leg("c", 0, next="a"), leg("never", 0))
    assert len(voyage.times_s("step", "b")) == pytest.approx(750, abs=3 * (1000 * 0.75 * 0.25) ** 0.5)
    assert voyage.times_s("step", "never") == []


def forks(*shares):
    """A fork with these shares, and then on every way a second, even one."""
    ways = [
        leg(f"way{n}", 0, 5, next=[{"to": "left", "share": 1}, {"to": "right", "share": 1}]) for n in range(len(shares))
    ]
    first = leg("a", 0, 5, next=[{"to": f"way{n}", "share": share} for n, share in enumerate(shares)])
    return ControllerSpec(limits=BOAT, steps=[first, *ways, leg("left", 270), leg("right", 90)], join=False)


@pytest.mark.parametrize("seed", range(5))
def test_ten_runs_from_one_start_split_exactly_by_the_shares(seed):
    traces, events = api.replay(escort(), controller=forks(7, 2, 1), entity="boat", end=20, runs=10, seed=seed)
    taken = events.query("event == 'step'")["detail"].str.partition(":")[0].value_counts()
    assert taken[["way0", "way1", "way2"]].tolist() == [7, 2, 1]
    name = traces["recording"].iloc[0]
    assert set(traces["recording"]) == {name, *(f"{name}#{number}" for number in range(2, 11))}
    assert traces.groupby(["recording", "entity"]).size().tolist() == [21] * 10 * escort()["entity"].nunique()


def test_the_runs_of_one_start_draw_stations_from_every_part_of_the_spread():
    station = {"target": "leader", "range_m": 300, "bearing_deg": 180, "spread": {"along_m": 50}}
    spec = ControllerSpec(limits=BOAT, roles={"leader": {}}, variety=1, steps=[{"maintain_station": station}])
    last = (
        api.replay(escort(), controller=spec, entity="boat", end=600, runs=2, seed=4)
        .traces.groupby(["entity", "recording"])
        .last()
    )
    ranges_m = Geod(ellps="WGS84").inv(
        *last.loc["boat", ["lon", "lat"]].T.to_numpy(), *last.loc["ship", ["lon", "lat"]].T.to_numpy()
    )[2]
    assert min(ranges_m) < 300 < max(ranges_m)


def test_a_run_that_is_saved_in_a_loop_takes_the_same_branches():
    fork = leg("a", 0, next=[{"to": "b", "share": 1}, {"to": "c", "share": 1}])
    spec = ControllerSpec(limits=BOAT, steps=[fork, leg("b", 90, next="a"), leg("c", 270, next="a")])
    own = {"lat": 40.0, "lon": -70.0, "speed_mps": 5.0, "course_deg": 0.0}

    def courses(controller, times_s):
        return [round(controller.step({"time_s": time_s, "own": own}).course_deg) for time_s in times_s]

    original, twin = Controller(spec, seed=2), Controller(spec)
    courses(original, range(9))
    twin.restore(json.loads(json.dumps(original.state())))
    expected = courses(original, range(9, 50))
    assert set(expected) == {0, 90, 270}
    assert courses(twin, range(9, 50)) == expected


@pytest.mark.parametrize(
    ("branches", "message"),
    [
        ("nowhere", r"steps\[0\].next\[0\]: no step has the id 'nowhere'"),
        (["a", "b"], r"steps\[0\].next: several branches have no `when`"),
        ([{"to": "b", "share": 0}], "every share is 0"),
        ({"to": "b", "when": {"absent": "ghost"}}, r"next\[0\].when\[0\].absent: unknown role 'ghost'"),
    ],
)
def test_a_branch_that_cannot_be_followed_is_refused_with_its_place(branches, message):
    with pytest.raises(WakelineError, match=message):
        validated(ControllerSpec, {"steps": [leg("a", 0, next=branches), leg("b", 0)]}, "c.json")


def test_branches_are_explained_and_drawn():
    spec = forks(7, 3)
    assert spec.sentences()[0].endswith(
        "Then go on to step 2 (70 % of the time) or go on to step 3 (30 % of the time)."
    )
    assert [edge for edge in spec.graph().edges if edge[0] in ("start", "1")] == [
        ("start", "1", ""),
        ("1", "2", "70 % of the time"),
        ("1", "3", "30 % of the time"),
    ]


def test_replay_of_more_rows_than_fit_in_memory_is_refused_before_it_runs(harbour_hour):
    spec = ControllerSpec.model_validate({"limits": BOAT, "steps": ["wait"]})
    with pytest.raises(WakelineError, match=r"over the limit of 25,000,000.*fewer --runs"):
        api.replay(harbour_hour, entity="367639130", controller=spec, runs=100)
