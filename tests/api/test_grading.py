import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, marked, together
from targets.examples import carrier_passes, correlation, graded_passes
from wakeline import api
from wakeline.errors import WakelineError

COUNT = 24


def approach(number, high_m=0.0, right_deg=0.0):
    """A 3.5° approach of 20 s to a ship that steams north. From halfway it eases to `high_m` over the glide path."""
    name, eased_deg = f"pass{number}", np.degrees(high_m / (70 * 6))
    slope = [(0, -3.5), (39.9, -3.5), (40, eased_deg - 3.5), (46, eased_deg - 3.5), (46.1, -3.5), (50, -3.5), (51, 0)]
    start = (3500 * np.radians(right_deg), -3043, 234)
    jet = drawn("jet", 70, [(0, -right_deg), (52, -right_deg)], at=start, climb=slope, step_s=0.5, recording=name)
    return together(jet, drawn("ship", 10, [(0, 0), (52, 0)], step_s=0.5, recording=name))


@pytest.fixture(scope="module")
def passes():
    """The first is flawless, and the example. This grader takes 12 points for each metre low, and none for high."""
    high_m = np.append(0, np.random.default_rng(0).uniform(-6, 6, COUNT - 1))
    ratings = [
        marked("jet", "approach", 30, 50, f"pass{number}", rater="lso", rating=90 + 12 * min(error_m, 0))
        for number, error_m in enumerate(high_m)
    ]
    return together(*map(approach, range(COUNT), high_m)), pd.DataFrame(ratings), high_m


def quality_of(matches):
    return matches.groupby("recording")["quality"].max().reindex([f"pass{n}" for n in range(COUNT)]).to_numpy()


def test_one_example_with_no_target_finds_the_ship_and_says_what_was_wrong():
    traces = together(approach(0), approach(1, high_m=-12), approach(2, right_deg=5))
    matches = api.recognize(traces, examples=pd.DataFrame([marked("jet", "landing", 30, 50, "pass0")]))
    assert matches["target"].tolist() == ["ship"] * 3
    matches = matches.set_index("recording").sort_index()
    assert (matches["quality"] >= 60).tolist() == [True, False, False]
    assert matches["reason"]["pass1"] == "low at the ramp"
    assert matches["reason"]["pass2"].startswith("lined up right")


def test_the_command_learns_what_a_grader_minds_and_what_not(passes, wakeline, tmp_path):
    traces, ratings, high_m = passes
    traces.to_parquet(tmp_path / "passes.parquet")
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    ratings.head(1).drop(columns=["rater", "rating"]).to_csv(tmp_path / "examples.csv", index=False)
    options = [part for name in ("examples", "ratings", "grading") for part in (f"--{name}", tmp_path / f"{name}.csv")]
    wakeline("recognize", tmp_path / "passes.parquet", *options, "-o", tmp_path / "matches.csv")
    matches, minded = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("matches", "grading"))
    assert set(matches["basis"]) == {"ratings"}
    assert quality_of(matches) == pytest.approx(ratings["rating"], abs=12)
    assert matches.set_index("recording")["reason"][f"pass{high_m.argmin()}"].startswith(("low", "sinking fast"))
    assert minded["deviation"][0].startswith(("low", "sinking fast"))
    assert minded["correlation_before"][0] < 0.85 < 0.95 < minded["correlation"][0]


def test_no_event_is_scored_by_a_model_that_saw_its_ratings(passes):
    traces, ratings, _ = passes
    twice = pd.concat([ratings, ratings.assign(rater="second")], ignore_index=True).query("index % 24 < 12")
    changed = twice.assign(rating=twice["rating"].mask(twice["recording"] == "pass5", twice["rating"] - 10))
    first, second = (quality_of(api.recognize(traces, examples=ratings.head(1), ratings=it)) for it in (twice, changed))
    assert first[5] == second[5]
    assert (first != second).sum() > COUNT / 2


def test_ratings_given_at_random_agree_no_better_for_being_learned_from(passes):
    traces, ratings, _ = passes
    noise = ratings.assign(rating=np.random.default_rng(1).uniform(0, 100, COUNT))
    assert api.agree(api.recognize(traces, examples=ratings.head(1), ratings=noise), noise)["correlation"] < 0.35


def test_a_quality_that_the_ratings_would_make_worse_is_kept(passes, capsys):
    traces, ratings, _ = passes
    before = api.recognize(traces, examples=ratings.head(1))
    content = ratings.assign(rating=quality_of(before))  # a rater who agrees with the examples in everything
    pd.testing.assert_frame_equal(api.recognize(traces, examples=ratings.head(1), ratings=content), before)
    assert "left as it was" in capsys.readouterr().err


def test_ratings_that_are_all_the_same_change_nothing_and_say_so(passes, capsys):
    traces, ratings, _ = passes
    matches = api.recognize(traces, examples=ratings.head(1), ratings=ratings.assign(rating=80))
    pd.testing.assert_frame_equal(matches, api.recognize(traces, examples=ratings.head(1)))
    assert "all 24 rated events have the same rating" in capsys.readouterr().err


def test_too_few_ratings_change_nothing_and_say_so(passes, capsys):
    traces, ratings, _ = passes
    matches = api.recognize(traces, examples=ratings.head(1), ratings=ratings.head(7))
    pd.testing.assert_frame_equal(matches, api.recognize(traces, examples=ratings.head(1)))
    assert "approach: 7 rated events have a match. It takes 8" in capsys.readouterr().err


def test_a_built_in_manoeuvre_is_graded_too():
    speeds_mps = np.linspace(4, 10, 12)
    boats = [
        drawn(f"b{n}", mps, [(0, 0), (600, 0), (720, 90), (1400, 90)], step_s=10) for n, mps in enumerate(speeds_mps)
    ]
    ratings = pd.DataFrame(marked(f"b{n}", "turn", 600, 720, rating=100 - 8 * n) for n in range(0, 11))
    matches = api.recognize(together(*boats), maneuver="turn", ratings=ratings).set_index("entity")
    assert matches["quality"]["b11"] < 40 < 70 < matches["quality"]["b1"]
    assert matches["reason"]["b11"].startswith("fast")


def test_a_table_of_what_raters_mind_needs_ratings(passes, tmp_path):
    with pytest.raises(WakelineError, match="Pass --ratings"):
        api.recognize(passes[0], grading=tmp_path / "grading.csv")


def test_three_real_approaches_follow_the_grading_script(corpus):
    assert correlation(graded_passes(*carrier_passes(corpus), draws=2, learned=False)) >= 0.63


def test_good_passes_that_roll_out_on_either_side_follow_the_grading_script(corpus):
    traces, grades = carrier_passes(corpus)
    is_example = grades["recording"].isin(["pass_04", "pass_06", "pass_07"])
    matches = api.recognize(traces, examples=grades[is_example])
    assert api.agree(matches, grades[~is_example])["correlation"] >= 0.63


def test_passes_marked_from_the_turn_are_still_judged_by_their_glide_path(corpus):
    traces, grades = carrier_passes(corpus)
    examples = grades[grades["recording"].isin(["pass_07", "pass_09", "pass_12"])]
    matches = api.recognize(traces, examples=examples.assign(start=examples["start"] - pd.Timedelta(seconds=10)))
    assert matches["reason"].str.contains("in close|at the ramp").any()


def test_a_study_learns_the_quality_from_its_ratings(passes, wakeline, tmp_path, monkeypatch):
    traces, ratings, _ = passes
    wakeline("init", tmp_path)
    monkeypatch.chdir(tmp_path)
    traces.to_parquet("data/recordings/passes.parquet")
    ratings.to_csv("data/ratings.csv", index=False)
    ratings.head(1).drop(columns=["rater", "rating"]).to_csv("data/examples.csv", index=False)
    for stage in ("ingest", "recognize"):
        wakeline("stage", stage)
    assert set(pd.read_csv("build/matches.csv")["basis"]) == {"ratings"}
    assert pd.read_csv("build/grading.csv")["raters"][0] == "lso"
