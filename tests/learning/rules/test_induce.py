import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.duels.arena import Side, fight
from synthetic.duels.scripts import Circler, Extender, LeftHander, Looper, Skirmisher, TailChaser, Turner, Zoomer
from targets.rules_prior import others_than, the_fight
from targets.rules_real import heights_used_m, left_out_scores_m, prediction_errors_m
from targets.rules_style import BY_RANGE, TEACHERS, TOGETHER, decisions_agreeing, recordings, share_apart, style
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.evaluation.score import energy_score_m
from wakeline.learning.learners import LEARNERS, RULES, Options
from wakeline.learning.rules.choice import pooled_recipe
from wakeline.learning.rules.cycles import cycles_of
from wakeline.learning.rules.envelope import power_shown
from wakeline.learning.rules.habits import is_handed, reaction_delay_s
from wakeline.learning.rules.induce import find_duels, induce_rules, unlearned
from wakeline.learning.rules.prior import POOLED, most_probable
from wakeline.learning.rules.recipes import RecipeFit
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.actions.rules.channels import NAMED
from wakeline.runtime.composing import duelling, rules_of
from wakeline.runtime.flight.tasks import IMMELMANN
from wakeline.runtime.limits import Limits, Power
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive


@cache
def clone(teacher):
    return api.induce_rules(recordings(teacher, 11), entity="pilot")


@cache
def own_style(teacher):
    return style(teacher, teacher, 12, 60)


def shares_apart(teacher):
    flown, styles = style(clone(teacher), teacher, 12, 60), {each: own_style(each) for each in (*TEACHERS, teacher)}
    return [share_apart(flown, teacher, styles, axes) for axes in (TOGETHER, BY_RANGE)]


def duels_in(traces):
    return find_duels(select(traces, entity="pilot"))


def one_duel(duration_s=120):
    return recordings(Extender, 3, count=1, duration_s=duration_s)


def seconds(traces):
    return (traces["time"] - traces["time"].min()).dt.total_seconds()


@pytest.mark.parametrize("teacher", TEACHERS)
def test_a_clone_keeps_its_teachers_range_aspect_and_height_on_new_starts(teacher):
    assert max(shares_apart(teacher)) < 0.10


def test_a_pilot_who_circles_the_other_is_cloned_by_a_bearing_that_follows_the_range():
    main = max((rule for rule in rules_of(clone(Circler)).rules if rule.fly), key=lambda rule: rule.support_s)
    bearing = main.to_side_deg
    assert (bearing.by, np.interp(3000, bearing.at, bearing.values)) == ("range_m", pytest.approx(90, abs=10))
    assert max(shares_apart(Circler)) < 0.10


@pytest.mark.parametrize("teacher", TEACHERS)
def test_a_clone_decides_as_its_teacher_on_recordings_left_out(teacher):
    assert decisions_agreeing(clone(teacher), teacher, 13, count=3) > 0.9


def test_only_the_richest_set_of_features_shows_a_clone_its_own_move():
    _, fitter = unlearned(duels_in(recordings(Skirmisher, 3, count=2, rate_hz=1))[0])
    recipe = pooled_recipe(POOLED)._replace(fits=(RecipeFit(features=2, price=0),) * 3)
    tested = {
        condition.split()[0]
        for rule in fitter.rules(recipe)
        for condition in rule.model_dump(mode="json", by_alias=True)["if"]
    }
    assert "since_pass_s" in tested and not tested & {"speed_mps", "climb_deg", "turn_dps"}


def test_a_pilot_who_turns_at_12_degrees_a_second_is_cloned_at_that_rate():
    main = max((rule for rule in rules_of(clone(Extender)).rules if rule.rate_dps), key=lambda rule: rule.support_s)
    assert main.rate_dps == pytest.approx(12, abs=0.3)


def test_the_rules_are_few_and_each_has_its_evidence():
    rules = rules_of(clone(Zoomer)).rules
    assert 3 <= len(rules) <= 30
    assert all(rule.support_s > 0 and 0 <= rule.accuracy <= 1 for rule in rules if not rule.pooled)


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
        (lambda traces: traces[traces["entity"] == "pilot"], "meets no other aircraft"),
        (lambda traces: traces[seconds(traces) < 20], "at least 30 s"),
        (lambda traces: traces[seconds(traces) % 10 == 0], "less often"),
        (lambda traces: traces.assign(kind="sea"), "no aircraft"),
    ],
)
def test_what_is_no_duel_is_refused_with_what_it_lacks(changed, message):
    with pytest.raises(NothingToLearnError, match=message):
        api.induce_rules(changed(one_duel()), entity="pilot")


def test_the_real_pilots_clone_beats_the_baselines_on_states_left_out(corpus):
    scores_m = left_out_scores_m(the_fight(corpus))
    assert scores_m.pop("controller") < 0.8 * min(scores_m.values())


def test_the_real_pilots_clones_use_as_much_height_as_the_pilot_in_a_free_fight(corpus):
    shown_m, flown_m = heights_used_m(the_fight(corpus), induce_rules([the_fight(corpus)]), count=5)
    assert shown_m / 2 < flown_m < 2 * shown_m


def test_one_fight_that_sinks_to_the_ground_teaches_no_fixed_height(corpus):
    shown = the_fight(corpus)
    rules = rules_of(induce_rules([shown.between(shown.start_s - 20, shown.start_s + 120)])).rules
    assert rules
    assert [rule for rule in rules if rule.height_m is not None] == []


def test_learn_tries_no_rules_on_a_wingman_whose_leader_is_named():
    assert not LEARNERS[RULES].suits(select(one_duel(), entity="pilot", roles={"leader": "bandit"}), Options())
    assert LEARNERS[RULES].suits(select(one_duel(), entity="pilot"), Options())


def test_prediction_halves_the_error_of_constant_velocity_in_the_real_fight(corpus):
    predicted_m, steady_m = prediction_errors_m(the_fight(corpus))
    assert predicted_m < steady_m / 2


def orbit_beside(east_m, **facts):
    """Six minutes of a standard-rate turn at 66 m/s, while another aircraft does the same that far east."""
    turn = [(0, 0), (360, 1080)]
    return together(drawn("pilot", 66, turn, at=(0, 0, 1000)), drawn("friend", 66, turn, at=(east_m, 0, 1000))).assign(
        kind="air", **facts
    )


@pytest.mark.parametrize("side", [None, "blue", lambda rows: rows["entity"]])
def test_an_aircraft_that_orbits_alone_has_no_duel_with_one_50_km_away(side):
    with pytest.raises(NothingToLearnError, match="meets no other aircraft"):
        api.induce_rules(orbit_beside(50e3, side=side), entity="pilot")


def test_a_pilot_who_only_turned_gently_is_held_to_that_and_flies_it_again():
    (shown,) = select(orbit_beside(50e3), entity="pilot", roles={"opponent": "friend"})
    learned = induce_rules([shown.between(shown.start_s, shown.start_s + 240)])
    assert 3 <= learned.limits.turn_rate_dps <= 3.3
    (run,) = drive([Trial(shown.between(shown.start_s + 250, shown.start_s + 310), learned)])
    assert energy_score_m(run) < 100


def test_speed_that_a_hard_turn_costs_is_learned_as_the_aircrafts_drag():
    power = Power(thrust_mps2=5, drag_mps2=3, turn_drag_mps2=0.12)
    limits = Limits(kind="air", max_speed_mps=330, acceleration_mps2=20, turn_rate_dps=16, load_g=9, power=power)
    rules = Rules(rules=[{"if": "range_m > 2500", "fly": "turn_toward"}, {"speed_mps": 330}])
    traces = fight(Side(duelling(rules, limits=limits)), Side(Turner), 2, 200, 0).traces("full_power")
    found = power_shown(cycles_of(duels_in(traces)[0]), 330)
    assert (found.thrust_mps2, found.turn_drag_mps2) == pytest.approx((5, 0.12), rel=0.2)


def test_a_wingman_who_follows_the_leader_gets_rules_that_steer_by_the_leader():
    traces = recordings(TailChaser, 3, count=2).replace({"entity": {"bandit": "lead"}}).assign(side="blue")
    lead = traces[traces["entity"] == "lead"]
    bandit = lead.assign(entity="bandit", side="red", lat=40.25 + 0.0015 * seconds(lead), lon=-72.5)
    shown = select(pd.concat([traces, bandit]), entity="pilot", roles={"leader": "lead", "opponent": "bandit"})
    learned = induce_rules(shown)
    main = max((rule for rule in rules_of(learned).rules if rule.fly), key=lambda rule: rule.support_s)
    assert (main.steer_by, learned.roles["leader"].entities) == ("leader", ["lead"])


def test_a_short_fight_stays_near_the_prior_and_a_long_one_goes_where_it_must():
    def scores_m(candidates):
        return np.array([100 + 200 * (each.rate_share - 0.6) ** 2 for each in candidates])

    prior = POOLED._replace(rate_share=1.0)
    short, long = (most_probable(prior, scores_m, replays) for replays in (0.5, 100))
    assert (short.rate_share, long.rate_share) == pytest.approx((0.96, 0.62), abs=0.03)
    assert long._replace(rate_share=1.0) == pytest.approx(prior)


def test_the_prior_on_trial_has_seen_none_of_the_jets_that_its_pilot_flew():
    assert others_than("203") == others_than("9903") == ["101", "601", "801", "6da02", "6db02"]


def test_the_note_on_delay_gives_the_clones_own_reaction_time():
    learned = clone(TailChaser)
    (note,) = [note for note in learned.notes if "for its cycle" in note]
    assert re.findall(r"reacts in [\d.]+ s", note) == re.findall(r"reacts in [\d.]+ s", " ".join(learned.sentences()))
