import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, marked, together
from synthetic.fishing import fishing
from synthetic.soaring import soaring
from targets.examples import creel_boats, f1, fix_scores, hauls, real_thermals, spells_found, thermals_found, within
from wakeline import api
from wakeline.errors import WakelineError


def test_examples_of_circling_that_differ_in_their_turns_do_not_let_in_a_weave():
    def circler(name, turns):
        return drawn(name, 25, [(0, 0), (20, 0), (120, 360 * turns), (150, 360 * turns)])

    weave = drawn("weave", 25, [(second, 60 * (-1) ** (second // 15)) for second in range(0, 301, 15)])
    traces = together(circler("few", 2), circler("many", 6), weave)
    examples = pd.DataFrame([marked(name, "thermal", 20, 120) for name in ("few", "many")])
    assert "weave" not in set(api.recognize(traces, examples=examples).query("quality >= 60")["entity"])


def test_one_thermal_finds_those_of_other_craft_and_loggers_and_no_weave_or_spiral():
    thermals, found, false = spells_found(*soaring(4, seed=1), "recording")
    assert (found, false) == (thermals, 0)


@pytest.mark.parametrize("example", [0, -1])
def test_one_real_thermal_finds_the_rest_in_both_flights(corpus, example):
    traces, thermals = real_thermals(corpus)
    found, sinking = thermals_found(traces, thermals, thermals.index[example])
    assert (found >= 0.94 * (len(thermals) - 1), sinking) == (True, 0)


def test_without_mirror_circling_keeps_its_hand():
    traces = together(*(drawn(name, 25, [(0, 0), (120, turned)]) for name, turned in [("a", 1500), ("b", -1500)]))
    matches = api.recognize(traces, examples=pd.DataFrame([marked("a", "circle", 10, 110, mirror=False)]))
    assert set(matches["entity"]) == {"a"}


def test_going_slow_is_found_for_any_length_of_time_but_not_in_a_boat_that_only_drifts():
    def boat(name, slow_s):
        speed = [(0, 5), (1500, 5), (1560, 0.5), (1560 + slow_s, 0.5), (1620 + slow_s, 5)]
        return drawn(name, speed, [(0, 0), (9000, 0)], step_s=30)

    traces = together(boat("a", 1200), boat("b", 5000), drawn("adrift", 0.5, [(0, 0), (9000, 0)], step_s=30))
    matches = api.recognize(traces, examples=pd.DataFrame([marked("a", "haul", 1500, 2820)])).query("quality >= 60")
    lasted_s = dict(zip(matches["entity"], (matches["end"] - matches["start"]).dt.total_seconds(), strict=True))
    assert lasted_s == pytest.approx({"a": 1200, "b": 5000}, abs=90)


def test_one_haul_finds_those_of_other_boats(corpus):
    labelled, found, false = spells_found(*hauls(corpus), "entity")
    assert (found >= 0.95 * labelled, false <= 0.12 * labelled) == (True, True)


def test_a_racetrack_with_long_legs_is_one_spell_and_a_transit_is_none():
    def tanker(name, leg_s, hand):
        legs = np.cumsum([(0, 0), (900, 0), *[(120, 180 * hand), (leg_s, 0)] * 8, (900, 0)], axis=0)
        return drawn(name, 200, legs, at=(0, 0, 8000), step_s=5)

    transit = drawn("transit", 200, [(0, 0), (2000, 0), (2060, 60), (5000, 60)], at=(0, 0, 8000), step_s=5)
    found = lasted_s(together(tanker("a", 330, 1), tanker("b", 400, -1), transit), marked("a", "orbit", 900, 4170))
    assert found == {"a": about(3270, within_s=500), "b": about(3760, within_s=500)}


def boat(name, slow_s, slow_mps=0.5):
    """Steams at 5 m/s, and goes slow from 1,560 s."""
    speed = [(0, 5), (1500, 5), (1560, slow_mps), (1560 + slow_s, slow_mps), (1620 + slow_s, 5)]
    return drawn(name, speed, [(0, 0), (slow_s + 4000, 0)], step_s=30)


def lasted_s(traces, *examples, **options):
    """Return the length of each entity's matches."""
    matches = api.recognize(traces, examples=pd.DataFrame(examples), **options).query("quality >= 60")
    return (matches["end"] - matches["start"]).dt.total_seconds().groupby(matches["entity"]).agg(list).to_dict()


def silent(track, from_s, to_s):
    return track[~(track["time"] - track["time"].min()).dt.total_seconds().between(from_s, to_s)]


def about(*spells_s, within_s=120):
    return pytest.approx(list(spells_s), abs=within_s)


def test_slow_work_is_one_spell_however_long_and_lying_still_is_none():
    traces = together(boat("a", 1200), boat("long", 30_000), boat("brief", 400))
    moored = boat("moored", 5000, 0.0).assign(recording="elsewhere")
    found = lasted_s(together(traces, moored), marked("a", "haul", 1560, 2760))
    assert found == {"a": about(1200), "long": about(30_000), "brief": about(400)}


def test_a_part_of_a_spell_is_example_enough():
    found = lasted_s(together(boat("a", 9000), boat("b", 2000)), marked("a", "haul", 4000, 5000))
    assert found == {"a": about(9000), "b": about(2000)}


def test_an_example_with_a_long_silence_matches_itself_whole():
    traces = together(silent(boat("a", 12_000), 3000, 12_000), boat("b", 5000))
    found = lasted_s(traces, marked("a", "haul", 1560, 13_560))
    assert found == {"a": about(12_000, within_s=400), "b": about(5000, within_s=400)}


def test_a_silence_unlike_any_in_the_examples_ends_a_spell():
    traces = together(boat("a", 1200), silent(boat("b", 12_000), 3560, 11_560))
    assert lasted_s(traces, marked("a", "haul", 1560, 2760))["b"] == about(2000, 2000)


def test_a_near_miss_says_what_differs():
    others = [boat(f"b{tenths}", 1200, tenths / 10).assign(recording="others") for tenths in range(10, 26)]
    examples = pd.DataFrame([marked("a", "haul", 1560, 2760)])
    matches = api.recognize(together(boat("a", 1200), *others), examples=examples).query("quality < 60")
    assert len(matches)
    assert matches["reason"].str.fullmatch(r"made [12](\.\d)? m/s, the examples make 0.5 m/s").all()


@pytest.mark.parametrize(("gear", "step_s", "least"), [("trawl", 3600, 0), ("longline", 600, 0.8), ("seine", 120, 0.8)])
def test_fishing_is_found_better_than_by_any_threshold_of_speed(gear, step_s, least):
    ours, threshold = fix_scores(*fishing(gear, 3, step_s, seed=2), ["fishing"], 3)["fishing"]
    assert ours >= max(threshold, least)


def test_three_spells_of_one_creel_boat_find_the_work_of_the_others(corpus):
    scores = fix_scores(*creel_boats(corpus), ["hauling", "shooting"], 3)
    assert (scores["hauling"][0] >= 0.9, scores["shooting"][0] >= 0.6) == (True, True)


def test_the_form_can_be_given():
    traces = together(boat("a", 1200), boat("long", 9000))
    as_figure = lasted_s(traces, marked("a", "haul", 1400, 2900, form="Figure"))
    assert np.max(as_figure.get("long", 0)) < 3000


def test_a_form_that_is_none_is_refused():
    with pytest.raises(WakelineError, match=r"line 2: form is 'state'\. Write figure or activity"):
        lasted_s(boat("a", 1200), marked("a", "haul", 1560, 2760, form="state"))


def test_a_cache_tells_one_activity_from_another(tmp_path):
    traces = together(boat("a", 1200), boat("b", 3000))
    slow, fast = (lasted_s(traces, marked("a", "x", *span), cache=tmp_path) for span in [(1560, 2760), (3000, 5000)])
    assert (slow["b"], sorted(fast["b"])) == (about(3000), about(1500, 2400))


@pytest.mark.parametrize(("boat", "least_rows"), [("AR003", 0), ("AR002", 25)])
def test_hauls_that_drift_round_or_lie_between_sharp_turns_are_not_taken_for_circling(corpus, boat, least_rows):
    traces, truth = creel_boats(corpus)
    marks = truth.query("entity == @boat and maneuver == 'hauling' and rows >= @least_rows")
    others = traces.query("entity != @boat")
    for row in marks.index:
        matches = api.recognize(traces, examples=marks.loc[[row]]).query("quality >= 60")
        assert f1(within(others, matches, "hauling"), within(others, truth, "hauling")) > 0.85
