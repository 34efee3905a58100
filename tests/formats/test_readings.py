"""Tables whose headers leave a unit, a clock or an axis open. Each is written from a simulated track in SI units."""

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from wakeline import api

KNOT_MPS, FOOT_M = 1852 / 3600, 0.3048
WGS84 = Geod(ellps="WGS84")
START_S = 1_700_000_000  # 2023-11-14 22:13:20
ORIGIN = (54.5, 10.3)


def track(speed_mps=8.0, step_s=1.0, turn_dps=2.0, rows=120, course_deg=30.0, at=ORIGIN):
    time_s = step_s * np.arange(rows)
    course = (course_deg + turn_dps * time_s) % 360
    middle = np.radians(course_deg + turn_dps * (time_s - step_s / 2))
    east, north = (np.cumsum(speed_mps * step_s * part(middle) * (time_s > 0)) for part in (np.sin, np.cos))
    lon, lat, _ = WGS84.fwd([at[1]] * rows, [at[0]] * rows, np.degrees(np.arctan2(east, north)), np.hypot(east, north))
    bank = np.degrees(np.arctan(speed_mps * np.radians(turn_dps) / 9.81))
    columns = {"s": time_s, "lat": lat, "lon": lon, "east": east, "north": north, "course": course}
    return pd.DataFrame({**columns, "mps": speed_mps, "kn": speed_mps / KNOT_MPS, "bank": bank})


def table(true, **columns):
    usual = {"id": "a", "time": START_S + true.s, "lat": true.lat, "lon": true.lon}
    return pd.DataFrame({name: each for name, each in (usual | columns).items() if each is not None}).to_csv(
        index=False
    )


def local(true, **columns):
    return table(true, **{"time": true.s, "lat": None, "lon": None, **columns})


def seconds(traces):
    return np.array([time.timestamp() for time in traces.time])


def clock(time_s, form):
    return pd.to_datetime(time_s, unit="s").dt.strftime(form)


def assert_close(values, expected, within=1e-6):
    np.testing.assert_allclose(values, np.broadcast_to(expected, np.shape(values)), atol=within, rtol=0)


def assert_placed(traces, true):
    assert_close(traces[["lat", "lon"]], true[["lat", "lon"]], 1e-5)


@pytest.mark.parametrize("ids", ["id", "mmsi"])
@pytest.mark.parametrize("rows", [1, 120])
def test_a_course_of_minus_90_is_west(read, ids, rows):
    true = track(turn_dps=0, course_deg=270, rows=rows)
    assert_close(read(table(true, **{"id": None, ids: 219000001}, cog=-90)).course_deg, 270)


@pytest.mark.parametrize(("time", "turn"), [("BaseDateTime", 360), ("BaseDateTime", 409.6), ("time", 409.6)])
def test_the_motion_tells_a_signed_course_from_a_twelve_bit_field(read, time, turn):
    true = track(course_deg=210, turn_dps=0.5)
    columns = {"id": None, "time": None, "MMSI": 219000001, time: START_S + true.s, "COG": true.course - turn}
    assert_close(read(table(true, **columns)).course_deg, true.course)


def test_a_course_of_minus_1_is_none(read):
    assert read(table(track(rows=3), course=[200, -1, 210])).course_deg.isna().tolist() == [False, True, False]


@pytest.mark.parametrize("per_knot", [1, 10, KNOT_MPS, 1.852])
@pytest.mark.parametrize("per_degree", [1, 10])
def test_the_motion_tells_the_units_of_sog_and_cog(read, per_knot, per_degree):
    true = track()
    traces = read(table(true, sog=true.kn * per_knot, cog=true.course * per_degree))
    assert_close(traces.speed_mps, 8)
    assert_close(traces.course_deg, true.course)


def test_a_stated_unit_that_the_motion_contradicts_is_refused_until_the_user_insists(read, refusal):
    text = table(track(), speed_kt=8)
    assert "is in m/s" in refusal(text)
    assert_close(read(text, units={"speed_kt": "kn"}).speed_mps, 8 * KNOT_MPS)


def test_a_speed_that_fits_no_unit_is_refused(read, refusal):
    assert "--unit speed_mps=" in refusal(table(track(), speed=800))
    assert_close(read(table(track(), speed=800), units={"speed": "cm/s"}).speed_mps, 8)


@pytest.mark.parametrize(
    ("speed_mps", "columns", "alt_m"),
    [
        (230, {"speed_kt": 230 / KNOT_MPS, "altitude": 35_000}, 10_668),
        (60, {"speed_kt": 60 / KNOT_MPS, "altitude": 3_000}, 914.4),
        (230, {"altitude": 35_000}, 10_668),
        (130, {"ias_kt": 220, "altitude": 15_000}, 4_572),
        (130, {"VS (fpm)": 0, "altitude": 15_000}, 4_572),
        (130, {"wind_kt": 20, "speed_mps": 130, "altitude": 5_000}, 5_000),
        (230, {"flight_level": 350}, 10_668),
        (230, {"speed_mps": 230, "altitude": 11_000}, 11_000),
        (20, {"altitude": 30_000}, 30_000),
        (5, {"speed_kn": 5 / KNOT_MPS, "altitude": 40}, 40),
        (5, {"sog": 5 / KNOT_MPS, "altitude": 40}, 40),
        (60, {"speed_kt": 60 / KNOT_MPS, "altitude": 900 + 3 * np.arange(120), "climb_mps": 3}, 900),
        (60, {"callsign": "A", "timestamp": None, "groundspeed": 60, "altitude": 900}, 900),
    ],
)
def test_a_height_with_no_unit_follows_the_evidence(read, speed_mps, columns, alt_m):
    true = track(speed_mps)
    if "callsign" in columns:  # the names of the traffic library, in metric units
        columns = columns | {"time": None, "timestamp": START_S + true.s, "lat": None, "latitude": true.lat}
    assert read(table(true, **columns)).alt_m[0] == pytest.approx(alt_m)


def test_a_gps_height_beside_knots_in_flight_is_refused(refusal):
    assert "--unit alt_m=ft" in refusal(table(track(60), speed_kt=60 / KNOT_MPS, gps_altitude=3_000))


@pytest.mark.parametrize(
    "names",
    [
        ("psi", "theta", "phi"),
        ("yaw", "pitch", "roll"),
        ("heading", "pitch", "bank"),
        (None, "pitch", "roll"),
        ("psi_rad", "theta", "phi"),
    ],
)
@pytest.mark.parametrize("per_degree", [1, np.pi / 180])
def test_the_motion_tells_radians_from_degrees(read, names, per_degree):
    true = track(100)
    columns = dict(zip(names, (true.course * per_degree, 1.2 * per_degree, true.bank * per_degree), strict=True))
    if "psi_rad" in columns:
        columns["psi_rad"] = np.radians(true.course)
    traces = read(table(true, **{name: each for name, each in columns.items() if name}))
    assert_close(traces[["pitch_deg", "roll_deg"]], [1.2, true.bank[0]])
    assert_close(traces.heading_deg, true.course if names[0] else np.nan)


def test_small_angles_in_degrees_stay_degrees(read):
    traces = read(table(track(100, turn_dps=0, course_deg=4), psi=4, theta=1, phi=0.5))
    assert_close(traces[["heading_deg", "pitch_deg", "roll_deg"]], [4, 1, 0.5])


@pytest.mark.parametrize("position_per_degree", [1, np.pi / 180])
def test_simconnect_writes_radians_under_names_that_say_degrees(read, position_per_degree):
    true = track(100)
    columns = {
        "PLANE LATITUDE": true.lat * position_per_degree,
        "PLANE LONGITUDE": true.lon * position_per_degree,
        "GROUND VELOCITY": true.kn,
        "PLANE HEADING DEGREES TRUE": np.radians(true.course),
        "PLANE PITCH DEGREES": np.radians(-3),
        "PLANE BANK DEGREES": np.radians(-true.bank),
    }
    traces = read(local(true, **columns))
    assert_placed(traces, true)
    assert_close(traces[["heading_deg", "pitch_deg", "roll_deg"]], np.c_[true.course, [3] * 120, true.bank])


def test_a_yaw_from_east_becomes_a_compass_heading(read):
    true = track()
    traces = read(table(true, yaw=np.radians((270 - true.course) % 360 - 180)))
    assert_placed(traces, true)
    assert_close(traces.heading_deg, true.course)


def test_swapped_latitudes_and_longitudes_are_put_right_and_said_to_be(saved, harbour_hour):
    frame = pd.read_csv(harbour_hour).rename(columns={"LAT": "LON", "LON": "LAT"})
    traces, summary = api.ingest(saved(frame.to_csv(index=False)))
    pd.testing.assert_frame_equal(traces.iloc[:, 1:], api.ingest(harbour_hour).traces.iloc[:, 1:])
    assert "'LAT' and 'LON' are swapped" in str(summary)


def test_a_swap_that_one_straight_course_only_suggests_is_refused_with_both_cures(read, refusal):
    true = track(turn_dps=0, course_deg=0)
    text = table(true, lat=true.lon, lon=true.lat, cog=0.1)
    assert "If so, pass --column lat=lon --column lon=lat" in refusal(text)
    assert_placed(read(text, columns={"lat": "lon", "lon": "lat"}), true)


@pytest.mark.parametrize("sog", [0, 3, 102.3])
def test_a_dead_speed_sensor_does_not_hide_a_swap(read, sog):
    true = track()
    assert_placed(read(table(true, sog=sog, cog=true.course)), true)
    assert_placed(read(table(true, lat=true.lon, lon=true.lat, sog=sog, cog=true.course)), true)


@pytest.mark.parametrize("dead", [{"cog": 77}, {"cog": 360}, {"heading": 511}])
@pytest.mark.parametrize("speed", ["sog", "speed"])
def test_a_dead_compass_does_not_hide_a_swap(read, refusal, dead, speed):
    true = track()
    assert_placed(read(table(true, **{speed: true.kn}, **dead)), true)
    assert "are swapped" in refusal(table(true, lat=true.lon, lon=true.lat, **{speed: true.kn}, **dead))


def test_a_pair_with_the_longitude_first_is_put_right(read):
    true = track()
    pairs = true.lon.astype(str) + "," + true.lat.astype(str)
    assert_placed(read(table(true, lat=None, lon=None, position=pairs, sog=true.kn, cog=true.course)), true)


def test_simconnects_positions_are_radians_with_no_speed_to_show_it(read):
    true = track(100)
    radians = {"PLANE LATITUDE": np.radians(true.lat), "PLANE LONGITUDE": np.radians(true.lon)}
    assert_placed(read(local(true, **radians)), true)


def test_a_supersonic_jet_timed_in_milliseconds_is_no_boat_on_a_lake(refusal):
    true = track(450, turn_dps=0)
    assert "--unit time=ms" in refusal(table(true, time=1000 * true.s, alt_m=9000))


def test_seconds_of_the_gps_week_run_on_past_its_end(read):
    true = track()
    assert_close(seconds(read(table(true, time=(604_780 + true.s) % 604_800))), 604_780 + true.s)


def test_an_entity_that_enters_a_long_simulation_late_has_passed_no_midnight(read):
    true = track()
    text = table(true, time=true.s) + table(true, id="b", time=85_000 + true.s).partition("\n")[2]
    assert_close(seconds(read(text)), [*true.s, *(85_000 + true.s)])


def test_an_airspeed_in_a_wind_is_no_sign_of_a_swap(read):
    true = track(100, turn_dps=0, course_deg=25, at=(48, 11))
    assert_placed(read(table(true, speed_kt=1.1 * true.kn)), true)


def test_a_magnetic_heading_is_made_true_or_left_out(read, saved):
    true = track(200)
    assert_close(read(table(true, magnetic_heading=true.course + 7, magvar=-7)).heading_deg, true.course)
    names = {"timestamp": START_S + true.s, "latitude": true.lat, "longitude": true.lon, "altitude": 30_000}
    text = pd.DataFrame({"icao24": "3c6444", **names, "track": true.course, "heading": true.course + 7})
    traces, summary = api.ingest(saved(text.to_csv(index=False)))
    assert (traces.heading_deg.isna().all(), "'heading' is magnetic" in str(summary)) == (True, True)


@pytest.mark.parametrize("speed_mps", [0, 8])
@pytest.mark.parametrize(
    ("first_s", "step_s", "rows"), [(43_258, 1, 3), (3_658, 1, 3), (30_000, 10, 120), (86_398, 1, 4), (86_000, 7, 120)]
)
def test_hhmmss_is_a_time_of_day(read, first_s, step_s, rows, speed_mps):
    true = track(speed_mps, step_s, 0, rows)
    assert_close(seconds(read(table(true, time=clock(first_s + true.s, "%H%M%S")))), first_s + true.s)


@pytest.mark.parametrize(("form", "step_s"), [("%H%M", 60), ("%H%M%S000", 1), ("%y%m%d%H%M", 60)])
def test_other_runs_of_digits_are_times(read, form, step_s):
    true = track(step_s=step_s, turn_dps=0)
    traces = read(table(true, time=clock(START_S - 10 * 3600 - 20 + true.s, form), sog=true.kn))
    assert_close(np.diff(seconds(traces)), step_s)


def test_four_digits_with_no_speed_column_are_refused(refusal):
    true = track(step_s=60, turn_dps=0)
    assert "HHMMSS or HHMM" in refusal(table(true, time=clock(43_200 + true.s, "%H%M")))


def test_three_rows_show_milliseconds(read):
    assert_close(seconds(read(table(track(rows=3), time=[0, 1000, 2000], speed_mps=8))), [0, 1, 2])


def test_a_clock_that_its_header_misnames_is_refused(refusal):
    true = track()
    assert "times the speed" in refusal(table(true, time=None, time_s=1000 * true.s, speed_mps=8))


def test_seconds_that_look_like_hhmmss_stay_seconds(read):
    true = track(rows=130).drop(range(60, 100))
    assert_close(seconds(read(table(true, time=12_000 + true.s))), 12_000 + true.s)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_seconds_of_the_day_pass_midnight(read, order):
    true = track(rows=4)
    assert_close(seconds(read(table(true[order], time=(86_398 + true.s[order]) % 86_400))), 86_398 + true.s)


def test_a_log_of_several_days_passes_each_midnight(read):
    true = track(step_s=600, turn_dps=0, rows=300)
    assert_close(seconds(read(table(true, time=clock(40_000 + true.s, "%H:%M:%S")))), 40_000 + true.s)


def test_a_stopwatch_with_a_long_silence_passes_no_midnight(read):
    assert seconds(read(table(track(0, rows=4), time=[0, 1, 60_070, 60_071]))).tolist() == [0, 1, 60_070, 60_071]


@pytest.mark.parametrize("form", ["seconds", "%H%M%S"])
def test_a_date_column_dates_a_bare_time_of_day(read, form):
    true = track(step_s=100, turn_dps=0)
    time = (START_S + true.s) % 86_400 if form == "seconds" else clock(START_S + true.s, form)
    assert_close(seconds(read(table(true, time=time, date=clock(START_S + true.s, "%Y-%m-%d")))), START_S + true.s)


@pytest.mark.parametrize(("form", "order"), [("%y%m%d%H%M%S", None), ("%d%m%y%H%M%S", "dmy")])
def test_twelve_digits_are_a_date_with_a_short_year(read, form, order):
    true = track(rows=3)
    assert_close(seconds(read(table(true, time=clock(START_S + true.s, form)), date_order=order)), START_S + true.s)


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1 / 60, 1 / 3600])
@pytest.mark.parametrize(("step_s", "speed"), [(0.1, "speed_mps"), (1, "speed")])
def test_the_speed_column_tells_the_unit_of_the_clock(read, per_second, step_s, speed):
    true = track(step_s=step_s)
    assert_close(seconds(read(table(true, time=np.round(true.s * per_second, 12), **{speed: 8}))), true.s, 1e-5)


@pytest.mark.parametrize("speed_mps", [4, 250])
def test_milliseconds_with_no_speed_column_are_refused_until_the_user_says(read, refusal, speed_mps):
    true = track(speed_mps)
    text = table(true, time=true.s * 1000)
    assert "--unit time=ms" in refusal(text)
    assert_close(seconds(read(text, units={"time": "ms"})), true.s)


@pytest.mark.parametrize("written", ["########", "Dienstag", "01/02/2024 10:00", "2023-11-14 22:13", None])
@pytest.mark.parametrize(("bad", "good"), [("datetime", "epoch"), ("time", "unix_time"), ("date", "timestamp")])
def test_an_epoch_column_stands_in_for_dates_that_cannot_be_read(read, written, bad, good):
    true = track(rows=20)
    assert_close(
        seconds(read(table(true, **{"time": None, bad: written or "", good: START_S + true.s}))), START_S + true.s
    )


@pytest.mark.parametrize(
    "axes",
    [
        lambda true: {"x_m": true.east, "y_m": true.north, "z_m": 900},
        lambda true: {"x": true.east, "y": true.north, "z": 900, "yaw": np.radians(90 - true.course) % (2 * np.pi)},
        lambda true: {"north_ft": true.north / FOOT_M, "east_ft": true.east / FOOT_M, "alt": 900 / FOOT_M},
        lambda true: {"North (m)": true.north, "East (m)": true.east, "Down (m)": -900},
        lambda true: {
            "pos_x": true.east / FOOT_M,
            "pos_y": true.north / FOOT_M,
            "pos_z": 900 / FOOT_M,
            "gs_kt": true.kn,
        },
        lambda true: {"x": true.north, "y": true.east, "z": -900, "psi": np.radians(true.course)},
        lambda true: {"x_km": true.east / 1000, "y_km": true.north / 1000, "altitude_ft": 900 / FOOT_M},
    ],
)
def test_an_origin_places_local_positions(read, axes):
    true = track(100)
    traces = read(local(true, **axes(true)), origin=ORIGIN)
    assert_placed(traces, true)
    assert_close(traces.alt_m, 900)


def test_an_origin_may_have_a_height(read):
    assert read("t,x,y,z\n0,0,0,10\n", origin="-33.9,18.4,42")[["lon", "alt_m"]].iloc[0].tolist() == pytest.approx(
        [18.4, 52]
    )


@pytest.mark.parametrize(
    ("axes", "origin", "cure"),
    [
        (lambda true: {"x_m": true.east, "y_m": true.north}, None, "--origin LAT,LON"),
        (lambda true: {"x": true.north, "y": true.east, "z": -900}, ORIGIN, "--column down=z"),
        (lambda true: {"x": true.north, "y": true.east, "heading": true.course}, ORIGIN, "--column north=x"),
        (lambda true: {"easting": 5e5 + true.east, "northing": 6e6 + true.north}, ORIGIN, "map projection"),
        (lambda true: {"x": true.east, "y": true.north}, "54,5;10,3", "is no position"),
    ],
)
def test_local_positions_that_cannot_be_placed_are_refused_with_the_cure(refusal, axes, origin, cure):
    true = track(100)
    assert cure in refusal(local(true, **axes(true)), origin=origin)


def test_each_crossing_of_the_sound_is_a_recording(corpus):
    traces = api.ingest(corpus / "sea/tables/oresund_crossings.csv").traces
    assert (len(traces), traces.groupby("recording").entity.nunique().tolist()) == (664, [2] * 10)


def runs(name, first_s, later_s):
    parts = [track(course_deg=100 * run, rows=20).assign(run=run) for run in range(3)]
    true = pd.concat(parts, ignore_index=True)
    return table(true, time=first_s + true.s + later_s * true.run, **{name: true.run})


@pytest.mark.parametrize("name", ["run", "Episode #", "wind_kt"])
@pytest.mark.parametrize("first_s", [0, START_S])
def test_a_column_that_starts_the_clock_again_parts_the_recordings(read, name, first_s):
    assert read(runs(name, first_s, 0)).groupby("recording").size().to_dict() == {f"day#{run}": 20 for run in range(3)}


def test_runs_need_not_share_their_ticks(read):
    assert read(runs("leg", 0, 0.3)).recording.nunique() == 3


def test_runs_on_one_clock_are_one_recording(read):
    assert set(read(runs("run", 0, 100)).recording) == {"day"}


def test_runs_that_no_column_tells_apart_are_refused(refusal):
    assert "--column recording=NAME" in refusal(runs("", 0, 0))


def test_the_summary_says_which_kind_was_chosen_and_why(saved):
    traces, summary = api.ingest(saved(table(track(35), alt_m=1500)))
    assert "kind is taken to be air for 'a': moving at over 100 m above sea level" in str(summary)
    assert traces.kind.isna().all()


def test_a_kind_in_doubt_is_refused_until_the_user_says(read, refusal):
    text = table(track(35))
    assert "--kind" in refusal(text)
    assert set(read(text, kind="ground").kind) == {"ground"}


def test_the_users_kind_does_not_replace_one_that_the_file_states(read):
    text = "id,t,lat,lon,kind\na,0,1,2,\na,1,1,2,buoy\nb,0,1,2,\n"
    assert read(text, kind="air").groupby("entity").kind.first().to_dict() == {"a": "other", "b": "air"}


def test_the_users_kind_reaches_other_formats(read):
    point = '<trkpt lat="50.5" lon="-3"><time>2024-02-13T13:00:00Z</time></trkpt>'
    assert read(f"<gpx><trk><trkseg>{point}</trkseg></trk></gpx>", "day.gpx", kind="air").kind.tolist() == ["air"]


@pytest.mark.parametrize(("speed_mps", "alt_m", "kind"), [(35, 1500, "air"), (12, 1500, "ground"), (12, 0, "sea")])
def test_the_motion_tells_the_kind_of_an_untyped_acmi_object(read, speed_mps, alt_m, kind):
    frames = "".join(f"#{row.s}\n1,T={row.lon}|{row.lat}|{alt_m}\n" for row in track(speed_mps).itertuples())
    assert set(read(f"FileType=text/acmi/tacview\nFileVersion=2.2\n{frames}", "day.acmi").kind) == {kind}


def test_a_made_up_mmsi_is_a_ship_and_a_base_station_is_not(read):
    traces = read("mmsi,t,lat,lon\n1,0,50,5\n2,0,50,5\n2190064,0,50,5\n992191001,0,50,5\n")
    assert traces.kind.tolist() == ["sea", "sea", "other", "other"]


def test_the_summary_names_the_first_broken_lines(saved):
    lines = table(track(rows=600)).splitlines()
    for number in (3, 10, 11, 40, 50, 60, 70):
        lines[number - 1] += ",x"
    assert "broken lines: 3, 10, 11, 40, 50 and 2 more" in str(api.ingest(saved("\n".join(lines))).summary)


def test_a_row_of_totals_is_no_report(read):
    true = track(rows=20)
    text = local(true, x_m=true.east, y_m=true.north) + f"Total,190,{true.east.sum()},{true.north.sum()}\n"
    assert_placed(read(text, origin=ORIGIN), true)


def test_points_group_the_thousands_of_a_clock_beside_decimal_commas(read):
    assert seconds(read("time;lat;lon\n120.058;50,5;5,5\n120.059;50,5;5,5\n120.100;50,5;5,5\n"))[2] == 43_260


def test_rough_times_do_not_hide_the_unit_of_a_speed(read, corpus):
    flight = api.ingest(corpus / "air/tables/fr24_KL1300.csv").traces[132:]
    text = flight[["time", "lat", "lon"]].assign(speed=3.6 * flight.speed_mps).to_csv(index=False)
    assert_close(read(text).speed_mps, flight.speed_mps)
