from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance

from synthetic.duels.scripts import Circler, Extender, LeftHander, Looper, TailChaser, Zoomer
from targets.rules_real import BASELINES, left_out_errors_m, prediction_errors_m, the_fight
from targets.rules_style import TEACHERS, between_teachers_m, decisions_agreeing, ranges_m, recordings
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.learning.learners import LEARNERS, RULES, Options
from wakeline.learning.rules.cycles import cycles_of
from wakeline.learning.rules.habits import is_handed, reaction_delay_s
from wakeline.learning.rules.induce import find_duels, induce_rules
from wakeline.runtime.actions.rules.channels import NAMED
from wakeline.runtime.composing import rules_of
from wakeline.runtime.flight.tasks import IMMELMANN
from wakeline.selection.demonstrations import select


@cache
def clone(teacher):
    return api.induce_rules(recordings(teacher, 11), entity="pilot")


@cache
def teachers_ranges_m():
    return {teacher: ranges_m(teacher, teacher, 12, 60) for teacher in TEACHERS}


def duels_in(traces):
    return find_duels(select(traces, entity="pilot"))


def one_duel(duration_s=120):
    return recordings(Extender, 3, count=1, duration_s=duration_s)


def seconds(traces):
    return (traces["time"] - traces["time"].min()).dt.total_seconds()


@pytest.mark.parametrize("teacher", TEACHERS)
def test_a_clone_keeps_its_teachers_ranges_on_new_starts(teacher):
    apart_m = wasserstein_distance(teachers_ranges_m()[teacher], ranges_m(clone(teacher), teacher, 12, 60))
    assert apart_m < 0.10 * between_teachers_m(teacher, teachers_ranges_m())


def test_a_pilot_who_circles_the_other_is_cloned_by_a_rule_that_says_so():
    learned = clone(Circler)
    circles = [rule.circle_m for rule in rules_of(learned).rules if rule.fly == "circle"]
    assert circles and circles == pytest.approx([3000] * len(circles), rel=0.1)
    assert "circle the opponent" in api.explain(learned).lower()
    flown_m = teachers_ranges_m() | {Circler: ranges_m(Circler, Circler, 12, 60)}
    apart_m = wasserstein_distance(flown_m[Circler], ranges_m(learned, Circler, 12, 60))
    assert apart_m < 0.10 * between_teachers_m(Circler, flown_m)


@pytest.mark.parametrize("teacher", TEACHERS)
def test_a_clone_decides_as_its_teacher_on_recordings_left_out(teacher):
    assert decisions_agreeing(clone(teacher), teacher, 13, count=3) > 0.9


def test_a_pilot_who_turns_at_12_degrees_a_second_is_cloned_at_that_rate():
    main = max((rule for rule in rules_of(clone(Extender)).rules if rule.rate_dps), key=lambda rule: rule.support_s)
    assert main.rate_dps == pytest.approx(12, abs=0.3)


def test_the_rules_are_few_and_each_has_its_evidence():
    rules = rules_of(clone(Zoomer)).rules
    assert 3 <= len(rules) <= 30
    assert all(rule.support_s > 0 and 0 <= rule.accuracy <= 1 for rule in rules)


def test_the_seconds_per_situation_add_up_to_what_was_shown():
    assert sum(rules_of(clone(TailChaser)).shown_s.values()) == pytest.approx(3000, rel=0.01)


@pytest.mark.parametrize("teacher", [Extender, Zoomer])
def test_the_reaction_delay_is_found(teacher):
    cycles = cycles_of(duels_in(recordings(teacher, 1, count=4))[0])
    assert reaction_delay_s(cycles) == pytest.approx(teacher.reaction_s, abs=0.25)


@pytest.mark.parametrize(("teacher", "handed"), [(Extender, False), (LeftHander, True)])
def test_the_mirror_is_used_unless_the_pilot_is_one_sided(teacher, handed):
    assert is_handed(cycles_of(duels_in(recordings(teacher, 1, count=4))[0]).delayed(teacher.reaction_s)) == handed


@pytest.mark.parametrize(("teacher", "figures"), [(Looper, {NAMED + IMMELMANN}), (Zoomer, set())])
def test_a_pull_over_the_top_is_an_immelmann_and_a_zoom_is_none(teacher, figures):
    labels = cycles_of(duels_in(recordings(teacher, 1, count=2))[0]).figure
    assert set(labels[labels >= 0]) == figures


def test_noisy_positions_without_heights_or_sides_still_teach_the_turn():
    traces, random = recordings(Extender, 5, 5, count=2).assign(alt_m=np.nan, side=None), np.random.default_rng(0)
    traces[["lat", "lon"]] += random.normal(0, 5 / 111e3, (len(traces), 2))
    turns = [rule for rule in rules_of(api.induce_rules(traces, entity="pilot")).rules if rule.rate_dps]
    assert max(turns, key=lambda rule: rule.support_s).rate_dps == pytest.approx(12, abs=1.5)


def test_the_opponent_is_the_one_that_is_fought_and_not_a_nearer_wingman():
    traces = one_duel(300)
    wingman = traces[traces["entity"] == "pilot"].assign(entity="wing", lat=lambda rows: rows["lat"] + 0.003)
    duels, _ = duels_in(pd.concat([traces, wingman]).assign(side=None))
    assert [duel.roles for duel in duels] == [{"opponent": "bandit"}]


def test_a_crash_is_noticed_and_its_last_seconds_are_left_out():
    traces = one_duel()
    own, time_s = traces["entity"] == "pilot", seconds(traces)
    traces["alt_m"] -= 4500 + own * np.maximum(time_s - 95, 0) * 100
    (duel,), (note,) = duels_in(traces[~own | (time_s <= 100)])
    assert (round(duel.duration_s), "ends in a crash: pilot hits the ground 100 s" in note) == (90, True)


def test_a_kill_is_noticed_though_the_wreck_is_still_written():
    traces = recordings(TailChaser, 3, count=1, duration_s=120)
    traces.loc[(traces["entity"] == "bandit") & (seconds(traces) > 100), ["lat", "lon"]] = np.nan
    (duel,), (note,) = duels_in(traces.fillna({name: traces[name].ffill() for name in ("lat", "lon")}))
    assert (round(duel.duration_s), "ends in a kill: bandit" in note) == (95, True)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda traces: traces[traces["entity"] == "pilot"], "no other aircraft"),
        (lambda traces: traces[seconds(traces) < 20], "at least 30 s"),
        (lambda traces: traces[seconds(traces) % 10 == 0], "less often"),
        (lambda traces: traces.assign(kind="sea"), "no aircraft"),
    ],
)
def test_what_is_no_duel_is_refused_with_what_it_lacks(changed, message):
    with pytest.raises(NothingToLearnError, match=message):
        api.induce_rules(changed(one_duel()), entity="pilot")


def test_the_real_pilots_clone_beats_the_baselines_on_states_left_out(corpus):
    errors_m = left_out_errors_m(the_fight(corpus), blocks=3, lengths_s=(15,))
    assert errors_m["the clone"] < min(errors_m[name] for name in BASELINES)


def test_one_fight_that_sinks_to_the_ground_teaches_no_fixed_height(corpus):
    fight = the_fight(corpus)
    rules = rules_of(induce_rules([fight.between(fight.start_s - 20, fight.start_s + 120)])).rules
    assert rules
    assert [rule for rule in rules if rule.height_m is not None] == []


def test_learn_tries_no_rules_on_a_wingman_whose_leader_is_named():
    assert not LEARNERS[RULES].suits(select(one_duel(), entity="pilot", roles={"leader": "bandit"}), Options())
    assert LEARNERS[RULES].suits(select(one_duel(), entity="pilot"), Options())


def test_prediction_halves_the_error_of_constant_velocity_in_the_real_fight(corpus):
    predicted_m, steady_m = prediction_errors_m(the_fight(corpus))
    assert predicted_m < steady_m / 2
