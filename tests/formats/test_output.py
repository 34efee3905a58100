import csv
import json

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wakeline.errors import WakelineError
from wakeline.formats.output import TRACES_EXTENSIONS, write_table, write_traces
from wakeline.formats.recordings import read_traces
from wakeline.geometry.kinds import KINDS
from wakeline.traces.schema import DTYPES, KEY, RANGES, conform

awkward = ["007", "1.0", "NA", "nan", "=A1", "'=A1", "-5", " a ", "a,b", 'a"b', "a\nb", "a\\", "50%41", "0", "A1", "a1"]
texts = st.sampled_from(awkward) | st.text(st.characters(codec="utf-8"), min_size=1, max_size=8)
rows = st.fixed_dictionaries(
    {
        **{name: st.none() | st.floats(-1e6, 1e6) for name, dtype in DTYPES.items() if dtype == "float64"},
        **{name: st.none() | st.floats(low, min(high, 1e6)) for name, (low, high) in RANGES.items()},
        "ship_type": st.none() | st.integers(1, 99),
        "nav_status": st.none() | st.integers(0, 14),
        **{name: st.none() | texts for name in ("name", "side")},
        "recording": st.sampled_from(["run", "run 2", "007"]),
        "entity": st.just("ferry") | texts,
        "time": st.integers(-(10**15), 2 * 10**15).map(lambda us: pd.Timestamp(us, unit="us", tz="UTC")),
        "lat": st.floats(-90, 90),
        "lon": st.floats(-180, 180),
        "kind": st.sampled_from([None, *KINDS]),
    }
)


def two_ships(**columns):
    times = pd.to_datetime(["2024-02-13 14:00:00.0", "2024-02-13 14:00:01.5"] * 2, utc=True)
    table = {"recording": "run", "entity": ["a1", "a1", "ferry", "ferry"], "time": times, "lat": 40.5, "lon": -74.25}
    return conform(pd.DataFrame(table | {"kind": "sea", "heading_deg": 90.0} | columns))


@pytest.mark.parametrize("extension", TRACES_EXTENSIONS)
@settings(max_examples=30)
@given(rows=st.lists(rows, max_size=8))
@example(rows=[])
@example(rows=[{"recording": text, "entity": text, "name": text, "time": 0, "lat": 0, "lon": 0} for text in awkward])
def test_our_own_output_reads_back_unchanged(tmp_path_factory, extension, rows):
    traces = conform(pd.DataFrame(rows)).drop_duplicates(KEY, ignore_index=True)
    path = tmp_path_factory.getbasetemp() / f"round_trip{extension}"
    write_traces(traces, path)
    pd.testing.assert_frame_equal(read_traces(path), traces, rtol=1e-15, atol=1e-20)


@pytest.mark.parametrize("extension", TRACES_EXTENSIONS)
def test_real_tracks_read_back_to_the_last_bit(harbour_hour, tmp_path, extension):
    write_traces(traces := read_traces(harbour_hour), path := tmp_path / f"run{extension}")
    pd.testing.assert_frame_equal(read_traces(path), traces, check_exact=True)


@pytest.mark.parametrize("as_file", [True, False])
def test_our_own_table_is_cleaned_once_someone_has_edited_it(tmp_path, as_file):
    edited = two_ships(heading_deg=[511, -10, 90, 90], kind="Ship")
    edited.to_csv(tmp_path / "run.csv", index=False)
    traces = read_traces(tmp_path / "run.csv" if as_file else edited)
    pd.testing.assert_frame_equal(traces, two_ships(heading_deg=[None, 350, 90, 90]))


def test_our_own_table_with_a_height_beyond_measure_loses_it():
    pd.testing.assert_frame_equal(read_traces(two_ships(alt_m=1e300)), two_ships())


def test_our_own_table_shuffled_and_doubled_is_put_right():
    pd.testing.assert_frame_equal(read_traces(pd.concat([two_ships()[::-1], two_ships()])), two_ships())


def test_our_own_table_with_a_latitude_of_95_is_refused():
    with pytest.raises(WakelineError, match="beyond 90"):
        read_traces(two_ships(lat=[40, 95, 40, 40]))


def test_acmi_is_laid_out_as_tacview_expects(tmp_path):
    write_traces(two_ships(side="blue"), tmp_path / "run.acmi")
    lines = (tmp_path / "run.acmi").read_text().splitlines()
    assert lines[:2] == ["FileType=text/acmi/tacview", "FileVersion=2.2"]
    assert lines[3:5] == ["0,ReferenceTime=2024-02-13T14:00:00Z", "#0"]
    assert lines[6].startswith("1,T=-74.25|40.5||||90,Type=Sea+Watercraft,Color=Blue,CallSign=ferry,")
    assert lines[7:9] == ["#1.5", "a1,T=-74.25|40.5||||90"]


def test_in_acmi_an_id_has_no_leading_zero_and_a_track_that_ends_is_not_destroyed(tmp_path):
    write_traces(two_ships(entity=["007", "007", "ferry", "ferry"]).drop(1), tmp_path / "run.acmi")
    assert "\n0,Event=LeftArea|7|\n-7\n" in (tmp_path / "run.acmi").read_text()


def test_geojson_has_a_line_for_each_entity_longitude_first(tmp_path):
    write_traces(two_ships(), tmp_path / "run.geojson")
    features = json.loads((tmp_path / "run.geojson").read_text())["features"]
    assert [feature["properties"]["entity"] for feature in features] == ["a1", "ferry"]
    assert features[0]["geometry"] == {"type": "LineString", "coordinates": [[-74.25, 40.5]] * 2}


def test_csv_has_utc_times_and_no_formulas(tmp_path):
    write_traces(two_ships(name='=HYPERLINK("x")'), tmp_path / "run.csv")
    row = list(csv.DictReader((tmp_path / "run.csv").read_text().splitlines()))[1]
    assert (row["time"], row["name"], row["lon"]) == ("2024-02-13T14:00:01.500Z", '\'=HYPERLINK("x")', "-74.25")


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(WakelineError, match=r"Use \.parquet or \.csv"):
        write_table(two_ships(), tmp_path / "groups.acmi")
