from pathlib import Path

import pandas as pd
import pytest

from wakeline.errors import WakelineError
from wakeline.evaluation.blind import blind_ratings
from wakeline.evaluation.clips import ClipKey
from wakeline.study.answers import add_answer, read_answers, read_key


def key(clip, source, unlikeness=0.0, controller="escort", version="v1"):
    return ClipKey(clip, source, controller, version, "r", "e", "", "", unlikeness)


def rated(tmp_path, rows, keys, shown_before=()):
    (tmp_path / "sheet.csv").write_text("\n".join(["Answers", "", "Clip;Rater;Quality;Realism;Guess", *rows]))
    earlier = pd.DataFrame(map(vars, shown_before)) if shown_before else read_key(tmp_path / "none.csv")
    return blind_ratings(read_answers(tmp_path), earlier, keys)


PAIR = [key("ca", "person"), key("cb", "controller")]
ROWS = ["ca;r1;90;80;Person", "cb;r1;50;40,5;C", "ca;r2;70;80;person", "cb;r2;30;40,5;person"]


def test_a_controller_is_rated_beside_its_person(tmp_path):
    scores = rated(tmp_path, ROWS, PAIR).controllers["escort"].scores
    found = [scores[scale][who].value for scale in ("quality", "realism") for who in ("controller", "person")]
    assert found == [40, 80, 40.5, 80]


def test_right_guesses_are_counted(tmp_path):
    assert rated(tmp_path, ROWS, PAIR).controllers["escort"].told_apart.value == 0.75


def test_alpha_is_one_less_the_disagreement_within_clips_over_that_among_all(tmp_path):
    # Quality: pairs within a clip differ by 20; the six pairs among 90, 70, 50, 30 have a mean square of 8000 / 6.
    alpha = rated(tmp_path, ROWS, PAIR).alpha
    assert (alpha["quality"], alpha["realism"]) == pytest.approx((1 - 400 / (8000 / 6), 1))


def test_an_answer_for_no_clip_is_reported_with_its_line(tmp_path):
    assert rated(tmp_path, [*ROWS, "cz;r1;1;1;c"], PAIR).unmatched == ["sheet.csv, line 8: no clip has the id cz"]


def test_ratings_of_an_earlier_version_predict_but_do_not_rate_the_new_one(tmp_path):
    before = [key(f"c{n}", "controller", n / 10, version="v0") for n in range(10)]
    ratings = rated(tmp_path, [f"c{n};r1;{100 - 10 * n};;" for n in range(10)], [key("cx", "controller", 0.25)], before)
    assert (ratings.outdated, ratings.controllers["escort"].answers) == (10, 0)
    assert ratings.controllers["escort"].predicted_quality.value == pytest.approx(75)


@pytest.mark.parametrize(("row", "cause"), [("ca;r1;120;5;p", "quality is '120"), ("ca;r1;1;5;cat", "guess is 'cat'")])
def test_a_bad_answer_is_refused_with_its_line(tmp_path, row, cause):
    with pytest.raises(WakelineError, match=f"sheet.csv, line 4: {cause}"):
        rated(tmp_path, [row], PAIR)


@pytest.mark.parametrize("rater", ["=1+1", "../../x", 'Łukasz, "L"', "007", "NA"])
def test_any_name_is_stored_in_the_folder_and_read_back(tmp_path, rater):
    for clip in ("ca", "cb"):
        add_answer(tmp_path, {"clip": clip, "rater": rater, "quality": 1, "realism": 2, "guess": "person"})
    assert read_answers(tmp_path)["rater"].tolist() == [rater, rater]


def test_the_persons_clip_alone_rates_no_version_that_nobody_saw(tmp_path):
    edited = [key("ca", "person", version="v2"), key("cx", "controller", version="v2")]
    ratings = rated(tmp_path, ROWS, edited, PAIR)
    assert (ratings.controllers["escort"].answers, ratings.controllers["escort"].told_apart) == (0, None)
    assert (ratings.earlier["escort v1"].answers, ratings.earlier["escort v1"].told_apart.value) == (4, 0.75)


def test_a_version_keeps_its_answers_under_another_name_and_with_other_clips(tmp_path):
    again = [
        key(clip, source, controller="escort.learned") for clip, source in (("cy", "person"), ("cz", "controller"))
    ]
    ratings = rated(tmp_path, ROWS, again, PAIR)
    assert (ratings.controllers["escort.learned"].answers, ratings.outdated, ratings.earlier) == (4, 0, {})


def qualities(folder, **files):
    for name, rows in files.items():
        (folder / f"{name}.csv").write_text("\n".join(["clip,rater,quality,realism,guess,saved_at", *rows]))
    return {(row.clip, row.rater): row.quality for row in read_answers(folder).itertuples(index=False)}


@pytest.mark.parametrize(("earlier", "later"), [("a", "a (1)"), ("a", "a(1)"), ("a", "a-2"), ("a (9)", "a (10)")])
def test_a_later_download_outranks_an_earlier_one(tmp_path, earlier, later):
    assert qualities(tmp_path, **{later: ["ca,r1,75,,,"], earlier: ["ca,r1,25,,,"]}) == {("ca", "r1"): 75}


def test_the_time_of_saving_outranks_the_files_name(tmp_path):
    files = {"a": ["ca,r1,75,,,2026-05-02T08:00:00Z"], "b": ["ca,r1,25,,,2026-05-01T08:00:00Z"]}
    assert qualities(tmp_path, **files) == {("ca", "r1"): 75}


def test_a_row_typed_below_a_saved_one_outranks_it(tmp_path):
    assert qualities(tmp_path, a=["ca,r1,75,,,2026-05-02T08:00:00Z", "ca,r1,2,,,"]) == {("ca", "r1"): 25}


def test_letter_case_and_spacing_make_no_new_rater(tmp_path):
    rows = ["ca,Rater É,25,,,", "ca,RATER  é,75,,,", "cb,rater e\u0301,50,,,"]
    assert qualities(tmp_path, a=rows) == {("ca", "Rater É"): 75, ("cb", "Rater É"): 50}


def test_scores_of_1_to_5_count_as_the_pages_keys_do(tmp_path):
    assert list(qualities(tmp_path, a=[f"c{n},r1,{n},3,p," for n in range(1, 6)]).values()) == [0, 25, 50, 75, 100]


def test_one_rater_in_a_sheet_may_use_1_to_5_while_another_gives_a_low_score_out_of_100(tmp_path):
    found = qualities(tmp_path, a=[*(f"c{n},r1,4,3,p," for n in range(4)), "c0,r2,4,3,p,", "c0,r3,90,80,p,"])
    assert [found["c0", rater] for rater in ("r1", "r2", "r3")] == [75, 4, 90]


def test_two_clips_scored_1_to_5_show_a_raters_scale_in_a_shared_sheet(tmp_path):
    found = qualities(tmp_path, a=["c0,r1,2,3,p,", "c1,r1,5,4,c,", "c0,r2,90,80,p,"])
    assert list(found.values()) == [25, 100, 90]


def test_scores_of_1_to_5_may_be_typed_over_those_that_the_page_saved(tmp_path):
    rows = ["c0,r1,4,5,p,2026-01-01T10:00:00Z", "c1,r1,25,0,p,2026-01-01T10:01:00Z"]
    assert list(qualities(tmp_path, a=rows).values()) == [75, 25]


@pytest.mark.parametrize("scores", [("7,9", "2,10"), ("0,5", "3,4"), ("0.2,0.9", "1,0.5")])
def test_scores_on_any_other_scale_are_refused(tmp_path, scores):
    with pytest.raises(WakelineError, match=r"a\.csv, line 2: .* do not seem to be out of 100\. Write 1 to 5"):
        qualities(tmp_path, a=[f"c{n},r1,{pair},p," for n, pair in enumerate(scores)])


def test_answers_that_the_first_release_stored_are_all_counted():
    folder = Path(__file__).parents[1] / "fixtures" / "format_1" / "ratings"
    ratings = blind_ratings(read_answers(folder / "answers"), read_key(folder / "clips.csv"), PAIR)
    (keeper,) = ratings.earlier.values()
    assert (ratings.raters, keeper.answers, ratings.unmatched) == (["Rater A", "r2"], 8, [])
    assert [keeper.scores["quality"][who].value for who in ("controller", "person")] == [37.5, 87.5]
    assert keeper.told_apart.value == 0.75
