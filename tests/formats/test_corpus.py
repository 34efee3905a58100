"""The right answers are those of the corpus's own README, which counts before duplicates are dropped."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import shapely
from pyais.stream import FileReaderStream

from wakeline import api
from wakeline.geometry.kinds import SEA
from wakeline.traces.recording import Recording

KNOT_MPS = 1852 / 3600
ingested = cache(api.ingest)


def utc(text):
    return pd.Timestamp(text, tz="UTC")


@pytest.mark.parametrize(
    ("name", "aircraft", "updates", "span_s", "ships"),
    [
        ("dcs_4v4_f18_su27.zip.acmi", 8, 61_731, 2983.37 - 0.1, 0),
        ("dcs_air_to_air_trainer.zip.acmi", 16, 36_855, 1134.26 - 4.18, 8),
        ("dcs_f14_free_flight.txt.acmi", 5, 5_798, 220.93 - 0.01, 6),
        ("dcs_carrier_wire_3_01_T45.zip.acmi", 1, 291, 166.56 - 126.72, 1),
        ("vtolvr_battle.acmi", 34, 19_329, 231.32 - 1.02, 9),
        ("warthunder_p51.acmi", 1, 808, 135.34 - 0.31, 0),
        ("jsbsim_rl_4v4.txt.acmi.gz", 8, 13_120, 163.9, 0),
        ("haf_shotlog_f4.txt.acmi", 1, 2_757, 45 * 60 + 56, 0),
    ],
)
def test_acmi_has_its_aircraft_and_every_update(corpus, name, aircraft, updates, span_s, ships):
    traces = ingested(corpus / "air/acmi" / name).traces
    air = traces[traces.kind == "air"]
    assert (traces.recording.nunique(), air.entity.nunique()) == (1, aircraft)
    # A row that is added for an aircraft at rest repeats the one before, seconds later.
    earlier = air.groupby("entity")[["time", "lat", "lon"]].shift()
    held = (air.time - earlier.time > pd.Timedelta("5s")) & (air.lat == earlier.lat) & (air.lon == earlier.lon)
    assert len(air) - held.sum() <= updates <= len(air)
    assert traces[traces.kind == "sea"].entity.nunique() == ships
    assert (air.time.max() - air.time.min()).total_seconds() == pytest.approx(span_s, abs=0.01)


def test_the_trainers_carrier_lies_at_rest_to_the_end(corpus):
    recording = Recording(ingested(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi").traces)
    [carrier] = np.flatnonzero(recording.facts["name"] == "CVN_75")
    seen = recording.sample(carrier, np.linspace(recording.first_s[carrier], recording.last_s.max(), 200))
    assert (seen.valid.all(), seen.speed_mps.max()) == (True, pytest.approx(0, abs=1e-3))


def test_the_two_groups_are_on_their_sides(corpus):
    sides = ingested(corpus / "air/acmi/dcs_4v4_f18_su27.zip.acmi").traces.query("kind == 'air'").groupby("side").entity
    assert sides.unique().map(list).to_dict() == {
        "Red": ["101", "201", "301", "401"],
        "Blue": ["501", "601", "701", "801"],
    }


@pytest.mark.parametrize(
    ("name", "entity"), [("warthunder_p51.acmi", "78175BAEBEAB2BBC"), ("dcs_air_to_air_trainer.zip.acmi", "203")]
)
def test_stick_back_and_right_pitch_the_nose_up_and_roll_right(corpus, name, entity):
    flight = ingested(corpus / "air/acmi" / name).traces.query("entity == @entity")
    step_s = flight.time.diff().dt.total_seconds()
    roll, pitch, yaw = (
        ((flight[f"{angle}_deg"].diff() + 180) % 360 - 180) / step_s for angle in ("roll", "pitch", "heading")
    )
    bank, climb = np.radians(flight.roll_deg), np.radians(flight.pitch_deg)
    assert flight.elevator.corr(pitch * np.cos(bank) + yaw * np.cos(climb) * np.sin(bank)) > 0.3
    assert flight.aileron.corr(roll - yaw * np.sin(climb)) > 0.3
    assert flight.throttle.dropna().between(0, 1).all()


@pytest.mark.parametrize(
    ("name", "entities", "rows", "first"),
    [
        ("air/tables/msfs_fslogger.csv", 1, 2_689, None),
        ("air/tables/g1000_sr22.csv", 1, 2_842, "2022-04-17 12:50:02"),
        ("air/tables/fr24_KL1300.csv", 1, 219, "2017-12-14 05:43:43"),
        ("air/tables/opensky_a.parquet", 1, 3_600, None),
        ("air/tables/opensky_dlr_sample.csv", 1, 2_847, None),
        ("air/tables/traffic_inflight_refuelling.json.gz", 1, 10_397, "2020-06-30 20:06:26"),
        ("air/tables/traffic_aircraft_carrier.json.gz", 1, 9_024, "2020-09-14 21:47:52"),
        ("air/tables/traffic_switzerland.json.gz", 842, 139_098, "2018-08-01 05:00:00"),
        ("air/tables/readsb_trace_full.json.gz", 1, 2_500, "2025-02-04 21:13:42.619"),
        ("air/tables/gothenburg_arrivals.parquet", 90, 9_739, None),
        ("air/igc/napret.igc", 1, 5_380, "2016-04-03 12:00:00"),
        ("air/igc/olsztyn.igc", 1, 2_469, "2011-09-02 10:16:43"),
        ("air/igc/no_time_increment.igc", 1, 200, "2003-02-01 10:16:48"),
        ("air/igc/new_date_format.igc", 1, 107, "2018-04-03 12:00:00"),
        ("sea/tables/noaa_new_york_2020-06-30_hour.csv", 295, 8_689, "2020-06-30 00:00:00"),
        ("sea/tables/new_york_2020-12_week.csv.gz", 140, 172_679, "2020-12-01 04:49:45"),
        ("sea/tables/noaa_2023-01-11_head.csv", 1_000, 1_000, "2023-01-11 00:00:00"),
        ("sea/tables/noaa_2026-01-01_excerpt.csv", 15, 15, "2026-01-01 00:00:00"),
        ("sea/tables/dma_2022-10-15_ferry.csv", 1, 735, "2022-10-15 11:16:01"),
        ("sea/tables/creel_scotland.txt", 5, 2_226, "2017-05-19 06:50:28"),
        ("sea/tables/new_york_2020-06-30_hour.traj.gz", 279, 8_633, "2020-06-30 00:00:00"),
        ("sea/fishing", 52, 71_386, None),
    ],
)
def test_every_row_is_kept_or_counted(corpus, name, entities, rows, first):
    traces, summary = ingested(corpus / name)
    assert (traces.entity.nunique(), len(traces) + sum(summary.left_out.values())) == (entities, rows)
    assert "impossible jump" not in summary.left_out
    assert first is None or traces.time.min() == utc(first)


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("air/tables/g1000_sr22.csv", {"no position": 81, "broken line": 1}),
        ("air/tables/traffic_aircraft_carrier.json.gz", {"no position": 9_024 - 7_335, "stale repeat": 4_405}),
        ("air/igc/no_time_increment.igc", {"duplicate": 50}),
        ("sea/tables/noaa_new_york_2020-06-30_hour.csv", {"duplicate": 2}),
        ("sea/tables/new_york_2020-12_week.csv.gz", {}),
        ("sea/tables/dma_2022-10-15_ferry.csv", {"duplicate": 735 - 730}),
        ("sea/nmea/denmark_2013-11-12_pghp.txt.gz", {}),
    ],
)
def test_rows_are_left_out_for_the_right_reason(corpus, name, left_out):
    assert ingested(corpus / name).summary.left_out == left_out


@pytest.mark.parametrize(
    ("name", "recordings", "tracks", "rows"),
    [
        ("air/circuits/trajair_7days1_train.parquet", 233, 591, 253_482),
        ("air/carrier/passes.parquet", 38, 76, None),
        ("sea/tables/oresund_crossings.csv", 10, 20, 664),
        ("sea/fishing", 1, 52, 71_386),
        ("sea/ports/noaa_houston_2020-01-01.parquet", 1, 711, 429_130),
        ("sea/ports/noaa_new_york_2020-01-01.parquet", 1, 267, 148_534),
        ("sea/ports/noaa_los_angeles_2020-01-01.parquet", 1, 239, 104_597),
        ("sea/ports/noaa_san_diego_2020-01-01.parquet", 1, 242, 92_541),
        ("sea/ports/noaa_gulf_offshore_2020-01-01.parquet", 1, 423, 107_539),
    ],
)
def test_a_collection_has_its_recordings_and_tracks(corpus, name, recordings, tracks, rows):
    traces, summary = ingested(corpus / name)
    assert (traces.recording.nunique(), traces.groupby(["recording", "entity"]).ngroups) == (recordings, tracks)
    assert rows in (None, len(traces) + sum(summary.left_out.values()))
    assert summary.left_out.get("impossible jump", 0) < len(traces) / 10_000


def test_the_fishing_vessels_have_their_folders_ids_and_speeds_in_metres_a_second(corpus):
    traces = ingested(corpus / "sea/fishing").traces
    assert set(traces.entity) == {folder.name.removeprefix("MMSI=") for folder in (corpus / "sea/fishing").iterdir()}
    row = traces.query("entity == '219000617'").set_index("time").loc[utc("2025-03-04 02:11:00")]
    assert (row.recording, row.kind, row.lat, row.speed_mps) == (
        "fishing",
        "sea",
        pytest.approx(55.408055),
        pytest.approx(1.74911),
    )


def test_a_readsb_trace_is_in_feet_and_knots_and_has_no_height_on_the_ground(corpus):
    traces = ingested(corpus / "air/tables/readsb_trace_full.json.gz").traces
    first = traces.iloc[0]
    assert (first.entity, first.kind, first.lat, first.lon) == ("ac671b", "air", 16.777359, -88.036868)
    assert (first.alt_m, first.speed_mps, first.course_deg) == pytest.approx((32_000 * 0.3048, 478.6 * KNOT_MPS, 327.8))
    assert traces.alt_m.isna().sum() == 394


def test_tracktables_points_are_those_of_noaas_table(corpus, harbour_hour):
    traces = ingested(corpus / "sea/tables/new_york_2020-06-30_hour.traj.gz").traces
    both = traces.merge(ingested(harbour_hour).traces, on=["entity", "time"])
    assert (len(both), set(Recording(traces).kind)) == (len(traces), {SEA})
    for column in ("lat", "lon", "heading_deg", "name"):
        pd.testing.assert_series_equal(both[f"{column}_x"], both[f"{column}_y"], check_names=False)


def test_noaas_table_is_the_same_as_geoparquet(harbour_hour, tmp_path):
    table = pd.read_csv(harbour_hour, parse_dates=["BaseDateTime"])
    table["geometry"] = shapely.to_wkb(shapely.points(table.pop("LON"), table.pop("LAT")))
    table.to_parquet(tmp_path / "hour.parquet")
    theirs = ingested(harbour_hour).traces.iloc[:, 1:]
    pd.testing.assert_frame_equal(api.ingest(tmp_path / "hour.parquet").traces.iloc[:, 1:], theirs)


def test_aerobatics_at_25_hz_lose_nothing(corpus):
    traces, summary = ingested(corpus / "air/aerobatics")
    assert (len(traces), traces.recording.nunique(), summary.left_out) == (74_149, 6, {})


@pytest.mark.parametrize("name", ["opensky_dlr_sample.csv", "traffic_inflight_refuelling.json.gz"])
def test_altitude_spikes_are_gone(corpus, name):
    assert 7_000 < ingested(corpus / "air/tables" / name).traces.alt_m.max() < 9_000


def test_opensky_positions_are_timed_by_their_last_update(corpus):
    path = corpus / "air/tables/opensky_dlr_sample.csv"
    times = ingested(path).traces.time
    updates = pd.to_datetime((pd.read_csv(path).lastposupdate * 1000).round(), unit="ms", utc=True)
    assert times.isin(updates).all()
    assert len(times) > 0.99 * 2_084


def test_msfs_signs_and_feet_are_converted(corpus):
    first = ingested(corpus / "air/tables/msfs_fslogger.csv").traces.iloc[0]
    assert (first.pitch_deg, first.roll_deg, first.alt_m) == pytest.approx((-8.929, -13.578, 702.566), abs=0.001)


def test_g1000_headings_become_true(corpus):
    row = ingested(corpus / "air/tables/g1000_sr22.csv").traces.set_index("time").loc[utc("2022-04-17 13:13:37")]
    assert (row.heading_deg, row.course_deg) == pytest.approx((306.5 + 1.7, 307.1 + 1.7))


def test_noaa_codes_for_not_available_become_null(corpus):
    traces = ingested(corpus / "sea/tables/noaa_2023-01-11_head.csv").traces
    assert traces[["course_deg", "heading_deg", "speed_mps"]].isna().sum().tolist() == [90, 426, 4]


def test_a_negative_noaa_course_is_a_twelve_bit_field(harbour_hour):
    traces = ingested(harbour_hour).traces
    assert traces.query("entity == '367000140'").course_deg.iloc[0] == pytest.approx(409.6 - 60.6)
    assert 775 <= traces.course_deg.isna().sum() <= 777


def test_ids_that_look_like_numbers_stay_text(corpus):
    assert "040133" in set(ingested(corpus / "air/tables/traffic_switzerland.json.gz").traces.entity)


@pytest.mark.parametrize(
    ("name", "ids", "first", "last"),
    [
        ("socal_2016-01-10_epoch_prefix.ais", 334, "2016-01-10 23:29:12", "2016-01-10 23:36:20"),
        ("denmark_2013-11-12_pghp.txt.gz", 1_438, "2013-11-12 12:00:00", "2013-11-12 12:04:59"),
        ("satellite_2021-11-01_tagblock.nm4", 799, "2021-11-01 01:58:07", "2021-11-01 01:59:06"),
        ("orbcomm_2014_tagblock_groups.nmea", 1, "2014-12-10 00:32:41", "2014-12-10 00:41:53"),
        ("channel_2011-07-26_yacht.txt.gz", 119 + 1, "2011-07-26 03:52:58", "2011-07-26 22:03:52"),
    ],
)
def test_an_nmea_log_is_one_recording_with_its_ships_and_times(corpus, name, ids, first, last):
    traces = ingested(corpus / "sea/nmea" / name).traces
    assert traces.recording.nunique() == 1
    mmsis = traces.query("kind == 'sea'").entity.str.partition("#")[0]  # two ships may share one
    assert ids - 6 <= mmsis.nunique() <= ids  # beacons are no ships
    assert (traces.time.min().floor("s"), traces.time.max().floor("s")) == (utc(first), utc(last))


def test_the_yacht_keeps_every_good_fix(corpus):
    assert (ingested(corpus / "sea/nmea/channel_2011-07-26_yacht.txt.gz").traces.entity == "own").sum() == 30_562


def test_ais_values_are_those_that_pyais_decodes(corpus):
    path = corpus / "sea/nmea/satellite_2021-11-01_tagblock.nm4"
    with FileReaderStream(path) as stream:
        messages = [sentence.decode() for sentence in stream]
    theirs = pd.DataFrame(message.asdict() for message in messages if message.msg_type in (1, 2, 3, 18, 19, 27))
    theirs = theirs.drop_duplicates("mmsi", keep=False).query("lat <= 90 and speed < 60 and course < 360")
    ours = ingested(path).traces.drop_duplicates("entity").set_index("entity").loc[theirs.mmsi.map("{:09}".format)]
    assert len(ours) > 600
    expected = np.column_stack([theirs.lat, theirs.lon, theirs.speed * KNOT_MPS, theirs.course])
    np.testing.assert_allclose(ours[["lat", "lon", "speed_mps", "course_deg"]], expected, atol=1e-6)
