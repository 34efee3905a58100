import math

import pandas as pd
import pytest

from synthetic.escort import START, escort
from wakeline.errors import WakelineError
from wakeline.selection.demonstrations import select, training

TWO = pd.concat([escort(0), escort(1)])
START_S = START.timestamp()


def listed(tmp_path, *lines):
    path = tmp_path / "demonstrations.csv"
    path.write_text("\n".join(["controller,recording,entity,start,end,roles,use", *lines]))
    return path


def test_an_id_means_that_entity_in_each_recording():
    assert [each.recording.name for each in select(TWO, entity="boat")] == ["escort_0", "escort_1"]


@pytest.mark.parametrize("start", [100, "100", "2026-05-01T08:01:40Z", "2026-05-01 10:01:40+02:00"])
def test_a_start_is_a_time_or_seconds_into_the_recording(start):
    (shown,) = select(TWO, entity="boat", recording="escort_1", start=start)
    assert (shown.start_s, shown.end_s) == (START_S + 100, START_S + 1200)


def test_a_start_in_a_long_silence_moves_to_the_next_report():
    traces = escort(duration_s=4000)
    seconds = (traces["time"] - START).dt.total_seconds()
    (shown,) = select(traces[(seconds < 500) | (seconds >= 3000)], entity="boat", start=1000)
    assert shown.start_s == START_S + 3000


@pytest.mark.parametrize("column", ["kind", "name"])
def test_different_things_under_one_id_are_refused_with_the_candidates(column):
    traces = pd.concat([escort(0).assign(**{column: "sea"}), escort(1).assign(**{column: "ground"})])
    with pytest.raises(WakelineError, match=r"escort_0 \(sea.*escort_1 \(.*ground"):
        select(traces, entity="boat")


def test_an_id_that_a_spreadsheet_stripped_of_its_zeros_is_found():
    assert select(escort().replace({"entity": {"boat": "040133"}}), entity="40133")[0].entity_id == "040133"


def test_a_table_gives_roles_and_uses(tmp_path):
    table = listed(tmp_path, "a,escort_0.csv,boat,,600,leader = ship; other=bystander_0,", "a,escort_1,boat,,,,TEST")
    (shown,) = training(TWO, demonstrations=table)
    assert (shown.recording.name, shown.duration_s) == ("escort_0", 600)
    assert shown.roles == {"leader": "ship", "other": "bystander_0"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,escort_0,yacht,,,,", "no entity 'yacht' in escort_0.*boat"),
        ("a,escort_9,boat,,,,", "no recording 'escort_9'.*escort_0"),
        ("a,escort_0,boat,500,100,,", "is not after the start"),
        ("a,escort_0,boat,5000,,,", "fewer than two reports"),
        ("a,escort_0,boat,,,ship,", "Write NAME=ID"),
        ("a,escort_0,boat,,,leader=boat,", "no other entity"),
        ("a,escort_0,boat,,,,maybe", "Write train or test"),
        ("../a,escort_0,boat,,,,", "cannot name a file"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(tmp_path, row, cause):
    with pytest.raises(WakelineError, match=f"demonstrations.csv, line 2.*{cause}"):
        select(TWO, demonstrations=listed(tmp_path, row))


def test_a_learner_refuses_a_table_of_several_controllers(tmp_path):
    with pytest.raises(WakelineError, match=r"2 controllers \(a, b\)"):
        training(TWO, demonstrations=listed(tmp_path, "a,escort_0,boat,,,,", "b,escort_1,boat,,,,"))


def test_names_that_differ_in_letter_case_are_one_controller(tmp_path):
    table = listed(tmp_path, "Escort,escort_0,boat,,,,", "escort,escort_1,boat,,,,")
    assert [each.controller for each in training(TWO, demonstrations=table)] == ["Escort", "Escort"]


@pytest.mark.parametrize(
    ("id_", "saved"), [("367639130", "3.67639130E+08"), ("367639130", "3,6763913E+08"), ("58e02", "5.80E+03")]
)
def test_an_id_that_a_spreadsheet_wrote_with_an_exponent_is_found(id_, saved):
    assert select(escort().replace({"entity": {"boat": id_}}), entity=saved)[0].entity_id == id_


def test_a_rounded_id_is_not_taken_for_the_ship_that_happens_to_equal_it():
    traces = escort().replace({"entity": {"boat": "367639130", "ship": "368000000"}})
    with pytest.raises(WakelineError, match="spreadsheet has rounded it"):
        select(traces, entity="3.68E+08")


@pytest.mark.parametrize(("written", "meant"), [("Trial", "trial"), ("trial.csv.gz", "trial"), ("v1.2.acmi", "v1.2")])
def test_a_recording_may_be_written_as_its_files_name(written, meant):
    traces = pd.concat([escort().assign(recording=name) for name in ("trial", "v1", "v1.2")])
    assert select(traces, entity="boat", recording=written)[0].recording.name == meant


def test_a_table_finds_a_recording_whose_file_was_named_on_macos(tmp_path):
    stored, path = "co\u0302te", tmp_path / "demonstrations.csv"
    path.write_text("controller,recording,entity\nescort,c\u00f4te,boat", encoding="utf-8")
    escort().drop(columns="recording").to_csv(tmp_path / f"{stored}.csv", index=False)
    assert select(tmp_path / f"{stored}.csv", demonstrations=path)[0].recording.name == stored


@pytest.mark.parametrize("gone", ["trial.2", "trial.2.csv", "trial.final"])
def test_a_recording_that_has_gone_is_not_taken_for_one_whose_name_it_begins_with(gone):
    with pytest.raises(WakelineError, match="there is no recording"):
        select(escort().assign(recording="trial"), entity="boat", recording=gone)


def test_a_controllers_name_is_one_however_it_is_typed(tmp_path):
    path = listed(tmp_path, *(f"{name},escort_0,boat" for name in ("escort", "ESCORT", "escort.", "ｅｓｃｏｒｔ")))
    assert {each.controller for each in select(TWO, demonstrations=path)} == {"escort"}


def test_infinite_times_mean_no_bound_and_are_refused_the_wrong_way_round():
    assert select(TWO, entity="boat", start=-math.inf, end=math.inf)[0].duration_s == 1200
    with pytest.raises(WakelineError, match="is not after the start"):
        select(TWO, entity="boat", start=math.inf, end=-math.inf)
