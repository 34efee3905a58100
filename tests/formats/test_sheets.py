import pandas as pd
import pytest

from wakeline.errors import WakelineError
from wakeline.formats.moments import resolve_time
from wakeline.formats.sheets import append_rows, read_sheet
from wakeline.selection.demonstrations import DEMONSTRATION_COLUMNS

REQUIRED = {"entity": "text", "maneuver": "text"}
OPTIONAL = {"start": "time", "end": "time", "mirror": "bool", "rating": "number", "target": "text"}
NOON_S = 1_707_825_600


def test_a_sheet_as_typed_is_read_with_its_line_numbers(saved):
    text = "My ratings\n\nEntity;Manoeuvre;Start;Mirror;Rating\n007; beam ;12,5;YES;72,5\n;;;;\n219000001.0;'=loop\n"
    sheet = read_sheet(saved(text.encode("utf-16")), REQUIRED, OPTIONAL)
    assert sheet.index.tolist() == [4, 6]
    assert sheet.loc[4, ["entity", "maneuver", "start", "mirror", "rating"]].tolist() == [
        "007",
        "beam",
        12.5,
        True,
        72.5,
    ]
    assert sheet.loc[6].dropna().tolist() == ["219000001", "=loop"]


def test_appending_keeps_the_users_columns_and_the_meaning_of_their_cells(saved):
    path = saved("Entity;Manoeuvre;Start;Remark\n007;'=beam;12,345;mine\n")
    append_rows(path, [{"entity": "a", "maneuver": "loop", "start": 1.125, "rating": 7}])
    assert path.read_text().startswith('Entity,Manoeuvre,Start,Remark,rating\n007,\'=beam,"12,345",mine,\n')
    assert read_sheet(path, REQUIRED, OPTIONAL).start.tolist() == [12.345, 1.125]


@pytest.mark.parametrize("before", [None, "", "entity,maneuver\n"])
def test_appending_starts_a_table(saved, tmp_path, before):
    path = tmp_path / "new.csv" if before is None else saved(before)
    append_rows(path, [{"entity": "007", "maneuver": "loop", "start": None}])
    assert path.read_text() == "entity,maneuver,start\n007,loop,\n"


def test_a_header_alone_gives_every_column_and_no_rows(saved):
    sheet = read_sheet(saved("entity,maneuver"), REQUIRED, OPTIONAL)
    assert (list(sheet), len(sheet)) == ([*REQUIRED, *OPTIONAL], 0)


def test_a_dataframe_may_mix_times_and_seconds():
    noon = pd.Timestamp(NOON_S, unit="s", tz="UTC")
    sheet = read_sheet(pd.DataFrame({"entity": [1, 2], "maneuver": "beam", "start": [3.5, noon]}), REQUIRED, OPTIONAL)
    assert (sheet.entity.tolist(), sheet.start.tolist()) == (["1", "2"], [3.5, noon])


def test_one_time_column_settles_the_date_order_of_another(saved):
    sheet = read_sheet(saved("entity,maneuver,start,end\n1,a,12/02/2024 23:00,13/02/2024 01:00\n"), REQUIRED, OPTIONAL)
    assert sheet.start[2].month == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("entity\n1\n", "no column 'maneuver'"),
        ("entity,maneuver\n1,a\n2,\n", "line 3: maneuver is empty"),
        ("entity,maneuver\n1,a,b\n2,c\n3,d\n", "line 2: has more cells"),
        ("entity,maneuver,rating\n1,a,72,5\n2,a,60,5\n", "line 2: has more cells"),
        ("entity,maneuver,rating\n1,a,good\n", "line 2: rating is 'good'"),
        ("entity,maneuver,mirror\n1,a,maybe\n", "line 2: mirror is 'maybe'"),
        ("entity,maneuver,end\n\n1,a,noon\n", "line 3, end: 'noon' is not a time"),
        ("entity,maneuver,end\n1,a,01/02/2024 10:00\n", "line 2, end: .* day first or month first"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_place_and_the_cause(saved, text, message):
    with pytest.raises(WakelineError, match=f"day.csv.*{message}"):
        read_sheet(saved(text), REQUIRED, OPTIONAL)


@pytest.mark.parametrize(
    "moment",
    [90, "90.0", "2024-02-13T13:00:00+01:00", "13 Feb 2024 12:00", str(NOON_S), pd.Timestamp("2024-02-13 12:00")],
)
def test_a_moment_is_a_utc_time_or_seconds_into_the_recording(moment):
    assert resolve_time(moment, NOON_S - 90) == NOON_S


@pytest.mark.parametrize("moment", [None, "", float("nan"), pd.NaT])
def test_no_moment_gives_the_default(moment):
    assert resolve_time(moment, 0, default_s=7) == 7


@pytest.mark.parametrize("moment", ["nan", "NaT", "null", "inf", "-inf", "1e999"])
def test_an_option_that_is_no_time_is_refused(moment):
    with pytest.raises(WakelineError, match=f"--end: '{moment}' is not a time"):
        resolve_time(moment, 0, place="--end")


@pytest.mark.parametrize(
    "header",
    [
        "controller,file,id,from,to,role,split",
        "Controller name,Recording ID,MMSI,Start time (UTC),End [s],Roles,Usage",
        "controller,recordingName,entity_id,t_start,stop_s,roles,train/test",
    ],
)
def test_a_header_in_other_words_means_the_same(saved, header):
    sheet = read_sheet(saved(f"{header},remark\nc,day,a,1,2,leader=b,test,mine\n"), *DEMONSTRATION_COLUMNS)
    expected = {"controller": "c", "recording": "day", "entity": "a", "start": 1, "end": 2}
    assert sheet.loc[2].dropna().to_dict() == expected | {"roles": "leader=b", "use": "test"}


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("strat", "5", "'strat' .* meant as 'start'"),
        ("start_min", "5", "meant as 'start'"),
        ("start (min)", "5", "is in min"),
        ("To [ms]", "5", "is in ms"),
        ("from_frame", "5", "meant as 'start'"),
        ("recordng", "day", "meant as 'recording'"),
        ("leader", "b", "meant as 'roles'"),
        ("is_test", "1", "meant as 'use'"),
        ("Verwendung", "Test", "meant as 'use'"),
        ("from,begin", "1,2", "two columns for start"),
    ],
)
def test_a_header_that_nearly_names_a_missing_column_is_refused(saved, header, cell, message):
    with pytest.raises(WakelineError, match=message):
        read_sheet(saved(f"controller,entity,{header}\nc,a,{cell}\n"), *DEMONSTRATION_COLUMNS)


def test_columns_of_the_users_own_are_left_alone(saved):
    text = "controller,entity,start,from,start_lat,state,weather\nc,a,5,St George,40.6,NY,fog\n"
    assert read_sheet(saved(text), *DEMONSTRATION_COLUMNS).loc[2].dropna().tolist() == ["c", "a", 5]


def test_appending_fills_the_users_own_word_for_a_column(saved):
    append_rows(path := saved("controller,entity,split\nc,a,test\n"), [{"entity": "b", "use": "train"}])
    assert path.read_text() == "controller,entity,split\nc,a,test\n,b,train\n"
