import json

import pandas as pd
import pytest
from scipy import stats

from synthetic.beams import beam_experiment
from synthetic.drawn_tracks import drawn, marked
from wakeline import api
from wakeline.api import alignment_figures
from wakeline.errors import WakelineError

COUNTS = ("true_positives", "false_positives", "false_negatives", "unreviewed_matches")


def match(start_s, quality, length_s=50, entity="a", maneuver="beam"):
    return marked(entity, maneuver, start_s, start_s + length_s, quality=quality)


def rating(start_s, value, rater="x", entity="a", maneuver="beam"):
    return marked(entity, maneuver, start_s, start_s + 50, rater=rater, rating=value)


def agree(matches, ratings, **options):
    return api.agree(pd.DataFrame(matches), pd.DataFrame(ratings), **options)


def counts(*arguments, **options):
    result = agree(*arguments, **options)
    return [result[name] for name in COUNTS]


MATCHES = [match(0, 90), match(100, 60), match(200, 70), match(300, 40), match(600, 80), match(700, 30)]
RATINGS = [rating(10, 95), rating(110, 60), rating(210, 30), rating(310, 85), rating(400, 75), rating(500, 20)]


def test_the_match_of_an_example_that_nobody_rated_is_not_false():
    assert counts(MATCHES, RATINGS, examples=pd.DataFrame([marked("a", "Beam", 595, 655)])) == [2, 1, 2, 1]


def test_a_match_is_unreviewed_if_nobody_rated_its_recording_or_its_manoeuvre():
    elsewhere = [marked("a", name, 0, 50, "other", quality=90) for name in ("beam", "thermal")]
    assert counts(MATCHES + elsewhere, RATINGS) == [2, 3, 2, 1]


def test_events_are_counted_at_the_boundary_and_above():
    assert counts(MATCHES, RATINGS) == [2, 2, 2, 0]


def test_correlation_is_over_rated_events_with_a_missing_match_as_zero():
    expected = stats.pearsonr([95, 60, 30, 85, 75, 20], [90, 60, 70, 40, 0, 0])
    result = agree(MATCHES, RATINGS)
    assert [result["correlation"], *result["correlation_interval"]] == pytest.approx(
        [expected.statistic, *expected.confidence_interval()], abs=1e-5
    )


def test_the_papers_correlation_also_counts_matches_that_nobody_rated():
    expected = stats.pearsonr([95, 60, 30, 85, 75, 20, 0, 0], [90, 60, 70, 40, 0, 0, 80, 30]).statistic
    assert agree(MATCHES, RATINGS)["correlation_all_events"] == pytest.approx(expected, abs=1e-5)


def test_the_papers_nineteen_of_twenty_three_has_an_exact_interval():
    result = agree([match(100 * n, 90) for n in range(19)], [rating(100 * n, 90) for n in range(23)])
    assert result["recall_interval"] == pytest.approx(stats.binomtest(19, 23).proportion_ci(), abs=1e-5)


def test_the_curve_moves_only_the_recognisers_boundary():
    assert {"boundary": 40, "precision": 0.6, "recall": 0.75} in agree(MATCHES, RATINGS)["precision_recall"]


def test_a_match_outside_the_reviewed_spans_is_unreviewed_and_not_false():
    assert counts(MATCHES, RATINGS, reviewed=pd.DataFrame([marked(None, None, 0, 560)])) == [2, 1, 2, 2]


def test_another_manoeuvre_is_false_unless_the_raters_looked_only_for_theirs():
    tables = [match(0, 90), match(0, 90, maneuver="loop")], [rating(0, 90)]
    beams_only = pd.DataFrame({"recording": ["drawn"], "maneuver": "beam"})
    assert (counts(*tables), counts(*tables, reviewed=beams_only)) == ([1, 1, 0, 0], [1, 0, 0, 1])


def test_with_no_ratings_nothing_is_false():
    assert counts(MATCHES, pd.DataFrame(RATINGS).head(0)) == [0, 0, 0, 6]


def test_with_no_matches_every_true_instance_is_missed():
    assert counts(pd.DataFrame(MATCHES).head(0), RATINGS) == [0, 0, 4, 0]


def test_another_entitys_match_is_another_event():
    assert counts([match(0, 90, entity="b")], [rating(0, 90)]) == [0, 1, 1, 0]


def test_names_match_as_people_and_spreadsheets_write_them():
    assert counts([match(0, 90, 50, "040a33", "split_s")], [rating(0, 90, "x", "40A33", "Split-S")]) == [1, 0, 0, 0]


def test_two_raters_of_one_event_count_once_by_their_mean():
    result = agree([match(0, 90)], [rating(0, 90), rating(5, 50, "y"), rating(200, 10), rating(205, 20, "y")])
    assert (result["true_positives"], result["rated_events"], result["among_raters"]["events"]) == (1, 2, 2)


def test_one_long_match_finds_only_one_of_two_events():
    assert counts([match(0, 90, length_s=200)], [rating(0, 90), rating(100, 90)]) == [1, 0, 1, 0]


def test_ratings_that_meet_no_match_are_listed_by_line():
    assert [each["line"] for each in agree(MATCHES, RATINGS)["unmatched_ratings"]] == [6, 7]


def test_seconds_into_a_recording_need_the_recording():
    ratings = [rating(0, 90) | {"start": 10, "end": 60}]
    assert counts([match(0, 90)], ratings, recordings=drawn("a", 5, [(0, 0), (9, 0)])) == [1, 0, 0, 0]
    with pytest.raises(WakelineError, match="line 2: the time is in seconds"):
        agree([match(0, 90)], ratings)


def test_ratings_in_seconds_find_a_recording_whose_file_was_named_on_macos(tmp_path):
    file = tmp_path / "co\u0302te.csv"
    drawn("a", 5, [(0, 0), (9, 0)]).drop(columns="recording").to_csv(file, index=False)
    ratings = [rating(0, 90) | {"recording": "c\u00f4te", "start": 10, "end": 60}]
    assert counts([match(0, 90) | {"recording": file.stem}], ratings, recordings=file) == [1, 0, 0, 0]


def test_a_rating_past_100_is_refused_with_its_line():
    with pytest.raises(WakelineError, match="line 3: rating is 120"):
        agree(MATCHES, [rating(0, 90), rating(100, 120)])


def test_the_command_writes_the_table_the_events_and_the_picture(wakeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(MATCHES).to_csv("m.csv", index=False)
    pd.DataFrame(RATINGS).to_csv("r.csv", index=False)
    wakeline("agree", "m.csv", "--ratings", "r.csv", "-o", "a.json", "--events", "e.csv", "--picture", "p.svg")
    written = json.loads((tmp_path / "a.json").read_text())
    assert (written["true_positives"], len(pd.read_csv("e.csv")), (tmp_path / "p.svg").exists()) == (2, 8, True)


def test_a_miss_is_drawn_with_its_alignment_and_its_reason():
    experiment = beam_experiment(2, 16, 500, seed=1)
    ratings = experiment.ratings.nsmallest(1, "rating").assign(rating=100)
    events = api.agreement_events(pd.DataFrame(MATCHES).head(0), ratings)
    (figure,) = alignment_figures(experiment.traces, experiment.examples, events)
    assert "° off, the examples hold" in figure.get_suptitle()


def test_a_rater_in_other_letter_case_is_the_same_rater():
    assert agree(MATCHES, [rating(10, 95, "Rater A"), rating(110, 60, "rater a")])["raters"] == ["Rater A"]


def test_ratings_of_1_to_5_are_not_read_as_out_of_100():
    with pytest.raises(WakelineError, match="none of these scores is above 5, so they do not seem to be out of 100"):
        agree(MATCHES, [rating(10, 5), rating(110, 4), rating(210, 1)])
