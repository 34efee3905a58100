from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synthetic.beams import beam_experiment
from synthetic.drawn_tracks import drawn, marked, together
from synthetic.flown_beams import flown_experiment
from synthetic.soaring import soaring
from targets.examples import aerobatics, figures_found
from targets.recognition import beam_agreement
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.formats.recordings import read_traces
from wakeline.formats.shelves import recordings_in
from wakeline.selection.marked_spans import check_example


def beamer(name, east_m, off_deg, seconds=150, **options):
    """Turns away from a threat to the north at 30 s, holds for 30 s, and turns back."""
    course = [
        (0, 0),
        (30, 0),
        (44, off_deg * 0.99),
        (74, off_deg * 0.91),
        (88, -np.sign(off_deg) * 10),
        (150, -np.sign(off_deg) * 10),
    ]
    return drawn(name, 250, course, at=(east_m, 0, 6000), **options).head(seconds)


def threat(name, east_m, seconds=150, north_m=90_000, speed_mps=250, **options):
    return drawn(name, speed_mps, [(0, 180), (seconds, 180)], at=(east_m, north_m, 6000), **options)


def beams(*others, **columns):
    """Return the matches of `other`, given one left-hand example from another recording."""
    shown = together(beamer("own", 0, -90), threat("threat", 0)).assign(recording="shown")
    examples = pd.DataFrame([marked("own", "beam", 24, 94, "shown", target="threat", **columns)])
    return api.recognize(together(shown, *others), examples=examples).query("entity == 'other'")


@pytest.mark.parametrize("noisy", [False, True])
def test_three_left_hand_beams_find_the_rest_and_rank_them(noisy):
    result = beam_agreement(beam_experiment(8, 32, 900, seed=12, noise_m=20 * noisy, dropouts=noisy))
    assert (result["recall"] >= 0.95, result["false_positives"], result["correlation"] >= 0.92) == (True, 0, True)


def test_beams_with_no_target_named_find_their_own():
    experiment = beam_experiment(8, 32, 900, seed=12)
    result = beam_agreement(replace(experiment, examples=experiment.examples.drop(columns="target")))
    assert (result["recall"] >= 0.95, result["false_positives"], result["correlation"] >= 0.92) == (True, 0, True)


def test_a_turn_back_to_the_threat_is_no_beam_of_a_bystander():
    shown = together(beamer("own", 0, -90), threat("threat", 0)).assign(recording="shown")
    examples = pd.DataFrame([marked("own", "beam", 28, 72, "shown", target="threat")])
    bystander = drawn("bystander", 200, [(0, 235), (150, 235)], at=(110_000, 20_000, 6000))
    traces = together(shown, beamer("other", 0, 90), threat("far", 0), bystander)
    matches = api.recognize(traces, examples=examples).query("entity == 'other' and quality >= 60")
    assert matches["target"].tolist() == ["far"]


def test_a_level_turn_through_another_angle_is_no_match():
    def jog(name, angle_deg):
        return drawn(name, 200, [(0, 0), (30, 0), (42, angle_deg), (72, angle_deg), (84, 0), (130, 0)])

    traces = together(jog("own", 90).assign(recording="shown"), jog("like", 85), jog("shallow", 60))
    matches = api.recognize(traces, examples=pd.DataFrame([marked("own", "jog", 30, 84, "shown")]))
    assert set(matches.query("quality >= 60")["entity"]) == {"own", "like"}


@pytest.mark.parametrize("shown", [("turn", "jog"), ("turn", "turn_too", "jog")])
def test_two_ways_of_flying_one_manoeuvre_find_both_and_not_their_blur(shown):
    corners = {"turn": (90, 180), "turn_too": (95, 175), "jog": (90, 0), "blur": (90, 90)}
    tracks = [
        drawn(name + copy, 200, [(0, 0), (30, 0), (42, first), (72, first), (84, last), (130, last)])
        for name, (first, last) in corners.items()
        for copy in ("", "_copy")
    ]
    matches = api.recognize(together(*tracks), examples=pd.DataFrame([marked(name, "x", 25, 90) for name in shown]))
    assert {"turn_copy", "jog_copy"} <= set(matches.query("quality >= 85")["entity"])
    assert "blur" not in set(matches.query("quality >= 60")["entity"])


def test_figures_of_one_shape_are_named_by_what_their_examples_follow():
    def flight(name, opening_deg, closing_deg):
        legs = [(0, 0), (20, 0), (40, opening_deg), (60, opening_deg), (75, opening_deg + closing_deg)]
        return drawn(name, 200, [*legs, (110, opening_deg + closing_deg)], recording=name)

    traces = together(flight("a", 180, 90), flight("b", 45, 93), flight("c", 180, 93))
    spans = [("a", "half", 12, 48), ("a", "after_half", 50, 85), ("b", "bend", 12, 48), ("b", "after_bend", 50, 85)]
    matches = api.recognize(traces, examples=pd.DataFrame([marked(*span, span[0]) for span in spans]))
    assert set(matches.query("entity == 'c' and quality >= 60")["maneuver"]) == {"half", "after_half"}


def test_beams_flown_by_stick_are_found():
    result = beam_agreement(flown_experiment(8, seed=3))
    assert (result["recall"], result["false_positives"]) == (1, 0)


def test_figures_that_people_flew_are_found_from_one_example_each(corpus):
    found, false = figures_found(*aerobatics(corpus, "f23"))
    assert (found >= 32, false <= 1) == (True, True)


def test_a_left_hand_example_finds_a_right_hand_beam_anywhere():
    match = beams(beamer("other", 0, 90, origin=(-60, 180)), threat("far", 0, origin=(-60, 180))).iloc[0]
    assert (match["quality"] > 90, match["target"], match["range_category"]) == (True, "far", "far")


def test_without_mirror_it_does_not():
    assert beams(beamer("other", 0, 90), threat("far", 0), mirror=False).empty


def test_a_sloppy_beam_is_a_near_miss_with_its_reason():
    match = beams(beamer("other", 0, 62), threat("far", 0)).iloc[0]
    assert 20 < match["quality"] < 60
    assert pd.Series(match["reason"]).str.fullmatch(r"held 6\d° off, the examples hold (8[5-9]|9[0-5])°").all()


@pytest.mark.parametrize("seconds", [55, 80])
def test_a_match_survives_the_removal_of_its_target(seconds):
    assert beams(beamer("other", 0, 90), threat("far", 0, seconds))["quality"].max() >= 80


def test_a_missile_can_be_the_target():
    missile = threat("missile", 0, 50, north_m=60_000, speed_mps=600, kind="other", from_s=26)
    assert beams(beamer("other", 0, 90), missile).query("quality >= 60")["target"].tolist() == ["missile"]


def test_a_leader_stands_for_its_group():
    pair = threat("wing", 1000, north_m=91_000), threat("lead", 0)
    assert beams(beamer("other", 0, 90), *pair)["target"].tolist() == ["lead"]


@pytest.mark.parametrize("bystander_km", [60, 160])
def test_a_drag_from_the_threat_is_no_beam_of_a_bystander(bystander_km):
    drag = drawn("other", 250, [(0, 0), (130, 0), (160, 178), (190, 178), (220, 0), (300, 0)], at=(0, 0, 6000))
    bystander = drawn("bystander", 250, [(0, 270), (300, 270)], at=(1000 * bystander_km + 45_000, 35_000, 6000))
    assert beams(drag, threat("far", 0, 300, north_m=130_000), bystander).query("quality >= 60").empty


def test_a_turn_by_the_target_alone_is_no_beam():
    assert beams(threat("other", 0), beamer("turner", 0, 90)).empty


def turns(*examples, **options):
    legs = [(0, 0), (60, 0), (75, 90), (140, 90), (170, 270), (240, 270), (255, 180), (300, 180)]
    return api.recognize(drawn("a", 200, legs, at=(0, 0, 3000)), examples=pd.DataFrame(examples), **options)


QUARTER, HALF = marked("a", "quarter", 54, 81), marked("a", "half", 133, 177)


def test_a_manoeuvre_with_no_target_is_found_on_any_heading():
    starts = turns(QUARTER, HALF, maneuver="Quarter").query("quality >= 60")["start"]
    assert sorted((starts - QUARTER["start"]).dt.total_seconds()) == pytest.approx([0, 180], abs=4)


def test_speed_is_picked_as_a_feature_where_only_speed_tells():
    speed = [(0, 5), (3000, 5), (3060, 1), (4000, 1), (4060, 5), (7000, 5), (7060, 1), (8000, 1), (8060, 5), (9000, 5)]
    boat = drawn("a", speed, [(0, 0), (9000, 0)], step_s=30)
    matches = api.recognize(boat, examples=pd.DataFrame([marked("a", "hauling", 3200, 3900)])).query("quality >= 60")
    middles_s = (matches["start"] + (matches["end"] - matches["start"]) / 2 - boat["time"][0]).dt.total_seconds()
    assert set(middles_s // 1000) == {3, 7}


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (marked("a", "Quarter", 55, 80, quality=0), []),
        (marked("a", "none", 50, 90), []),
        (marked("a", "half", 55, 80), [["half", 100, "correction"]]),
        (marked("a", "quarter", 55, 80, quality=45), [["quarter", 45, "correction"]]),
    ],
)
def test_a_correction_overrides_the_recogniser(correction, expected):
    matches = turns(QUARTER, HALF, corrections=pd.DataFrame([correction]))
    assert matches[matches["start"] < QUARTER["end"]][["maneuver", "quality", "source"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (marked("b", "x", 54, 81), "line 3: there is no entity 'b'"),
        (marked("a", "x", 54, 81, "elsewhere"), "line 3: there is no recording 'elsewhere'"),
        (marked("a", "x", 81, 54), "line 3: the end.*is not after the start"),
        (marked("a", "x", 900, 950), "line 3: .*fewer than two reports"),
        (marked("a", "x", 54, 55), "line 3: .*too short"),
        (marked("a", "x", 54, 81, target="c"), "line 3: role 'target' names 'c'"),
    ],
)
def test_a_bad_example_is_refused_with_its_line(example, message):
    with pytest.raises(WakelineError, match=message):
        turns(QUARTER, example)


def test_a_correction_that_would_remove_nothing_known_is_refused():
    with pytest.raises(WakelineError, match="line 2: there is no manoeuvre 'quater' to remove"):
        turns(QUARTER, corrections=pd.DataFrame([marked("a", "quater", 55, 80, quality=0)]))


def test_an_unknown_manoeuvre_is_refused_with_the_known_ones():
    with pytest.raises(WakelineError, match=r"Name one of .*beam, .*half, .*quarter"):
        turns(QUARTER, HALF, maneuver="eighth")


def test_no_match_still_gives_the_columns(wakeline, tmp_path):
    drawn("a", 0, [(0, 0), (0.1, 0)]).to_parquet(tmp_path / "one.parquet")
    wakeline("recognize", tmp_path / "one.parquet", "-o", tmp_path / "matches.csv")
    assert (tmp_path / "matches.csv").read_text().startswith("recording,entity,target,maneuver,start,end,quality,")


def test_discover_proposes_examples_that_find_the_beams(tmp_path):
    experiment = beam_experiment(4, 32, 600, seed=13)
    examples = api.discover(experiment.traces, picture=tmp_path / "patterns.png")
    matches, good = api.recognize(experiment.traces, examples=examples), experiment.ratings.query("rating >= 80")
    recalls = [api.agree(found.assign(maneuver="beam"), good)["recall"] for _, found in matches.groupby("maneuver")]
    assert max(recalls) >= 0.8
    assert examples["description"][examples["target"].notna()].str.contains(r"its target (?:8[5-9]|9[0-5])°").any()


def test_discover_proposes_thermalling_whatever_its_number_of_turns():
    traces, thermals = soaring(3, seed=5)
    examples = api.discover(traces)
    matches = api.recognize(traces, examples=examples.query("maneuver == 'pattern_1'"))
    assert api.agree(matches, thermals.assign(maneuver="pattern_1", rating=100))["recall"] == 1


def test_discover_proposes_nothing_where_nothing_recurs(tmp_path):
    assert api.discover(threat("a", 0), picture=tmp_path / "patterns.png").empty


@pytest.fixture(scope="module")
def harbour():
    return read_traces(Path(__file__).parents[2] / "data" / "recordings" / "noaa_new_york_2020-06-30_hour.csv.gz")


def test_an_example_named_like_a_built_in_rule_adds_to_it(harbour):
    built_in = api.recognize(harbour, maneuver="turn").query("quality >= 60")
    longest = built_in.loc[[(built_in["end"] - built_in["start"]).idxmax()], ["entity", "start", "end"]]
    found = api.recognize(harbour, examples=longest.assign(maneuver="Turn")).query("quality >= 60")
    assert (set(found["maneuver"]), set(found["basis"])) == ({"Turn"}, {"built-in", "examples"})
    met = built_in.reset_index().merge(found, on="entity").query("start_x < end_y and start_y < end_x")
    assert met["index"].nunique() == len(built_in)


def test_examples_that_take_the_place_of_a_built_in_figure_say_so(capsys):
    beams()
    assert "'beam' is matched against your examples, in place of the built-in one" in capsys.readouterr().err


def test_any_turn_of_a_real_boat_matches_itself_or_is_refused_with_the_reason(harbour):
    track, outcomes = harbour.query("entity == '369990373'"), []
    turns = api.recognize(track, maneuver="turn")
    between_reports = turns[:1].assign(
        start=pd.Timestamp("2020-06-30 00:19:44Z"), end=pd.Timestamp("2020-06-30 00:20:16Z")
    )
    for turn in pd.concat([turns, between_reports]).to_dict("records"):
        row = {name: turn[name] for name in ("recording", "entity", "start", "end")} | {"maneuver": "swerve"}
        try:
            check_example(row, None, recordings_in(track))
        except WakelineError as refusal:
            outcomes.append(str(refusal).split(":")[1].strip())
            continue
        matches = api.recognize(track, examples=pd.DataFrame([row]))
        outcomes.append(api.agree(matches, pd.DataFrame([row]).assign(rating=100))["true_positives"])
    assert set(outcomes) == {1, "the example is too short to show a shape"}


def test_a_figure_is_learned_from_what_a_silence_leaves_unless_that_is_too_little():
    legs = [(0, 0), (60, 0), (75, 90), (300, 90), (315, 180), (400, 180)]
    track = drawn("a", 200, legs, at=(0, 0, 3000)).drop(range(90, 125))
    matches = api.recognize(track, examples=pd.DataFrame([marked("a", "quarter", 45, 128)]))
    assert (matches["quality"] >= 60).sum() == 2
    with pytest.raises(WakelineError, match="line 2: a silence of 36 s hides the figure's shape"):
        api.recognize(track, examples=pd.DataFrame([marked("a", "quarter", 55, 150)]))
