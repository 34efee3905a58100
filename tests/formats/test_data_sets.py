"""Tables that are stored as many files, GeoParquet, and folders in which a file has no rows."""

import json
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.formats import store

TABLE = pd.DataFrame(
    {
        "id": ["007", "007", "a/b", "a/b"],
        "day": [13, 14, 13, 14],
        "time": pd.to_datetime(["2024-02-13 23:59:30", "2024-02-14 00:00:30"] * 2),
        "lat": [50, 50.001, 51, 51.001],
        "lon": 5.0,
    }
)
COLUMNS = ["recording", "entity", "lat"]
ROWS = [["fleet", "007", 50], ["fleet", "007", 50.001], ["fleet", "a/b", 51], ["fleet", "a/b", 51.001]]


def rows_of(source, **options):
    return api.ingest(source, **options).traces[COLUMNS].to_numpy().tolist()


@pytest.mark.parametrize("keys", [["id"], ["day"], ["day", "id"], ["id", "day"]])
def test_a_partitioned_table_is_one_recording_with_its_ids(tmp_path, keys):
    TABLE.to_parquet(tmp_path / "fleet", partition_cols=keys)
    (tmp_path / "fleet/_SUCCESS").touch()
    pq.write_metadata(pa.Schema.from_pandas(TABLE), tmp_path / "fleet/_common_metadata")
    assert rows_of(tmp_path / "fleet") == rows_of(tmp_path) == ROWS


def test_a_part_that_is_named_alone_keeps_its_id(tmp_path):
    TABLE.to_parquet(tmp_path / "fleet", partition_cols=["id"])
    assert rows_of(next(tmp_path.glob("fleet/id=007/*"))) == ROWS[:2]


def test_a_data_set_is_read_from_an_archive(tmp_path):
    TABLE.to_parquet(tmp_path / "fleet", partition_cols=["id"])
    assert rows_of(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "fleet")) == ROWS


def test_a_data_set_too_large_to_read_at_once_is_the_same(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "fleet", partition_cols=["id"])
    monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 0)
    monkeypatch.chdir(tmp_path)
    summary = api.ingest("fleet", "traces.parquet").summary
    assert ([file.file for file in summary.files], rows_of("traces.parquet")) == (["fleet"], ROWS)


def test_parts_with_no_keys_are_one_table_whatever_their_types(tmp_path):
    (folder := tmp_path / "fleet.parquet").mkdir()
    TABLE[:1].astype({"lat": int}).to_parquet(folder / "part-0.parquet")
    TABLE[1:].iloc[:, ::-1].to_parquet(folder / "part-1.parquet")
    TABLE[:0].to_parquet(folder / "part-2.parquet")
    assert rows_of(folder) == ROWS


def test_csv_parts_take_an_id_that_the_user_names_from_their_folders(saved, tmp_path):
    for hull in ("007", "008"):
        saved("time,lat,lon\n2024-02-13 12:00:00,50,5\n", f"fleet/hull={hull}/data.csv")
    assert rows_of(tmp_path, columns={"entity": "hull"}) == [["fleet", "007", 50], ["fleet", "008", 50]]


def test_runs_of_a_sweep_stay_apart(tmp_path):
    pd.concat([TABLE.assign(seed=1), TABLE.assign(seed=2)]).to_parquet(tmp_path / "s", partition_cols=["seed", "id"])
    assert api.ingest(tmp_path).traces.recording.value_counts().to_dict() == {"s/seed=1": 4, "s/seed=2": 4}


def geoparquet(path, geometry, **about):
    geo = {"primary_column": "where", "columns": {"where": {"encoding": "WKB", **about}}}
    table = pa.table({"mmsi": [367000140] * len(geometry), "time": TABLE.time[: len(geometry)], "where": geometry})
    pq.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), path)
    return path


@pytest.mark.parametrize(
    ("geometry", "about"),
    [
        (shapely.to_wkb([shapely.Point(9, 0.0), None]), {}),
        (shapely.to_wkb([shapely.Point(9, 0.0), shapely.Point()], byte_order=0), {"crs": "EPSG:4326"}),
        (shapely.to_wkb([shapely.Point(500_000, 0), None]), {"crs": "EPSG:32632"}),  # on the meridian of UTM zone 32
        ([{"x": 9.0, "y": 0.0}, None], {"encoding": "point"}),
    ],
)
def test_geoparquet_points_become_longitude_and_latitude(tmp_path, geometry, about):
    traces, summary = api.ingest(geoparquet(tmp_path / "day.parquet", geometry, **about))
    assert (traces.lon[0], traces.lat[0], traces.alt_m.count()) == pytest.approx((9, 0, 0))
    assert summary.left_out == {"no position": 1}


def test_a_points_third_coordinate_is_its_height(tmp_path):
    assert api.ingest(geoparquet(tmp_path / "a.parquet", [shapely.Point(9, 50, 12).wkb])).traces.alt_m[0] == 12


def test_geoparquet_of_lines_is_refused_with_the_cause(tmp_path):
    with pytest.raises(WakelineError, match="row 1: is a LineString"):
        api.ingest(geoparquet(tmp_path / "day.parquet", [shapely.LineString([(9, 50), (9, 51)]).wkb]))


NO_ROWS = {
    "b.csv": "id,time,lat,lon,speed,alt\n",
    "unended.csv": "MMSI,BaseDateTime,LAT,LON,SOG,COG",
    "nothing.csv": "",
    "b.parquet": TABLE[:0].to_parquet(),
    "b.acmi": "FileType=text/acmi/tacview\nFileVersion=2.2\n",
    "b.gpx": "<gpx></gpx>",
    "b.igc": "AXXX001\nHFDTE311224\n",
}


@pytest.mark.parametrize("name", NO_ROWS)
def test_a_file_with_no_rows_is_skipped_beside_others_and_refused_alone(saved, tmp_path, name):
    files = [saved(TABLE.to_csv(index=False), "in/fleet.csv"), saved(NO_ROWS[name], f"in/{name}")]
    for source in (tmp_path / "in", files, shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "in")):
        traces, summary = api.ingest(source)
        assert (len(traces), name in str(summary), "has no rows" in str(summary)) == (4, True, True)
    with pytest.raises(WakelineError, match="only a header"):
        api.ingest(files[1])
