"""Tactics and shots learned from a scripted pair of fighters, and from recorded ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.intercepts import BY_THE_BOOK, REACTIVE, intercept
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.learning.rules.induce import induce_rules
from wakeline.learning.tactics.arming import as_a_fighter, fire_steps
from wakeline.learning.tactics.learn import learn_tactics
from wakeline.runtime.spec import ControllerSpec
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import split_recordings


def flights(doctrine, pilot, seeds, **roles):
    traces = api.ingest(pd.concat([intercept(seed, doctrine)[0] for seed in seeds])).traces
    return [replace(Demonstration.whole(each, pilot), roles=roles) for each in split_recordings(traces)]


def by_id(spec):
    return {step.id: step for step in spec.steps}


@pytest.fixture(scope="module")
def book():
    shown = flights(BY_THE_BOOK, "lead", range(6))
    return as_a_fighter(learn_tactics(shown), shown)


def test_the_teachers_tactics_come_out_with_their_angles_and_hands(book):
    tactics = {name: step.tactic for name, step in by_id(book).items() if step.tactic}
    assert list(tactics) == ["cruise", "commit", "crank", "turn_back", "drag"]
    assert [tactics[name].off_deg for name in ("crank", "drag")] == pytest.approx([58, 150], abs=3)
    assert [tactics[name].turn for name in ("crank", "drag")] == ["left", "right"]


def test_each_change_gets_the_teachers_range_clock_or_shot(book):
    when = {name: step.next[0].when[0] for name, step in by_id(book).items() if step.next}
    assert [when[name].distance.within_m for name in ("cruise", "commit")] == pytest.approx([62e3, 46e3], abs=1000)
    assert when["crank"].lasted_s == pytest.approx(26.5, abs=3)  # 25 s and his reaction
    assert when["turn_back"].shot and not when["turn_back"].shot.over
    assert when["drag"].distance.beyond_m == pytest.approx(33e3, abs=1500)


def test_the_clone_repeats_an_engagement_that_it_never_saw(book):
    (run,) = drive([Trial(flights(BY_THE_BOOK, "lead", [50])[0], book)])
    flown = [(each.time_s - run.time_s[0], each.detail if each.event == "maneuver" else "shot") for each in run.events
             if each.event in ("maneuver", "shot")][:6]  # fmt: skip
    taught = intercept(50, BY_THE_BOOK)[1]["lead"][:6]
    assert [name for _, name in flown] == [name for _, name in taught]
    assert [time_s for time_s, _ in flown] == pytest.approx([time_s for time_s, _ in taught], abs=6)


def test_it_shoots_at_the_teachers_range(book):
    assert by_id(book)["missile"].fire.range_m == pytest.approx(27e3, abs=300)


def test_a_wingman_keeps_station_and_drags_when_the_leader_shoots():
    shown = flights(REACTIVE, "wing", range(3), leader="lead")
    spec = as_a_fighter(learn_tactics(shown), shown)
    station = spec.steps[0].maintain_station
    assert (station.range_m, station.bearing_deg) == pytest.approx((1500, 125), rel=0.05)
    assert {each.when[0].shot.by for step in spec.steps for each in step.next if each.to == "drag"} == {"leader"}
    assert not any(step.fire for step in spec.steps) and "never fires" in spec.notes[-1]


def test_the_end_of_a_shot_is_no_trigger_where_no_shot_was_seen():
    (shown,) = flights(BY_THE_BOOK, "lead", [0])
    triggers = by_id(learn_tactics([shown.between(shown.start_s + 77, shown.end_s)]))["commit"].triggers()
    assert not any(trigger.shot for _, trigger in triggers)


def test_traffic_with_no_sides_and_no_shots_has_no_tactics():
    traces = intercept(0, REACTIVE)[0].query("kind == 'air'").drop(columns="side")
    (recording,) = split_recordings(api.ingest(traces).traces)
    with pytest.raises(NothingToLearnError, match="no pursuit, crank, beam or drag"):
        learn_tactics([Demonstration.whole(recording, "lead")])


def test_learn_explains_a_recorded_drag_as_a_drag(corpus):
    spec = api.learn(corpus / "air/acmi/jsbsim_rl_4v4.txt.acmi.gz", entity="B0200")
    assert [step.tactic.name for step in spec.steps if step.takes_helm] == ["commit", "drag"]
    assert (list(spec.roles), spec.flags()) == (["opponent"], set())
    assert by_id(spec)["missile"].fire.range_m == pytest.approx(11_160, abs=100)  # the range in the first frame


@pytest.mark.parametrize(("abeam_m", "passing_m", "warning_s"), [(300, None, 6), (90, 90, 4.6), (5, 40, 3.1)])
def test_a_clone_keeps_no_wider_berth_than_its_pilot_did_but_never_collides(abeam_m, passing_m, warning_s):
    pilot = drawn("pilot", 200, [(0, 0), (60, 0)], at=(0, 0, 5000))
    bandit = drawn("bandit", 200, [(0, 180), (60, 180)], at=(abeam_m, 12_130, 5000))
    shown = select(together(pilot, bandit).assign(kind="air"), entity="pilot")
    spec = ControllerSpec.model_validate({"roles": {"opponent": {"entities": ["bandit"]}}, "steps": [{"rules": {}}]})
    avoiding = as_a_fighter(spec, shown).steps[-1].avoid_entities
    assert (avoiding.passing_m, avoiding.warning_s) == (passing_m, warning_s)


def test_a_recorded_close_formation_is_flown_no_differently_for_keeping_clear(corpus):
    (recording,) = split_recordings(api.ingest(corpus / "air/acmi/vtolvr_battle.acmi").traces)
    whole = Demonstration.whole(recording, "34")
    shown = whole.between(whole.start_s + 90, whole.start_s + 200)
    spec = api.extract_network(recording.table, entity="34", start=90, end=200, roles={"leader": "33"})
    steps = [step for step in spec.steps if not step.avoid_entities]
    careful = ControllerSpec.model_validate({**dict(spec), "steps": [*steps, {"avoid_entities": {"warning_s": 6}}]})
    plain, avoiding = drive([Trial(shown, spec), Trial(shown, careful)])
    assert np.abs(plain.track.alt_m - avoiding.track.alt_m).max() < 1


def test_missiles_that_burst_beside_their_target_were_not_out_of_reach(corpus):
    """This F-4 fires from 16, 4.7 and 1.8 km. All three come within 40 m, and the last one kills."""
    shown = select(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi", entity="6da02", end=800)
    (missile,) = (step.fire for step in fire_steps(shown, "opponent") if step.id == "missile")
    assert (missile.reach_m, missile.chance) == (None, 0.4)


@pytest.mark.parametrize("apart_m", [80_000, 100_000])  # with a merge, and with none
def test_a_long_run_in_does_not_make_a_pilot_slow_to_turn(apart_m):
    blue = drawn("blue", 250, [(0, 0), (150, 0), (170, 180)], at=(0, 0, 5000), side="Blue")  # 9°/s
    red = drawn("red", 250, [(0, 180), (170, 180)], at=(0, apart_m, 5000), side="Red")
    (rules,) = (step.rules for step in induce_rules(select(together(blue, red), entity="blue")).steps if step.rules)
    assert rules.rules[-1].rate_dps == pytest.approx(9, rel=0.35)
