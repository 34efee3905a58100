"""NMEA, IGC and GPX."""

import pandas as pd
import pytest
from pyais import encode_dict

from synthetic.large_recordings import checksummed
from wakeline import api

NOON_S = 1_707_825_600
NOON = pd.Timestamp("2024-02-13 12:00:00", tz="UTC")
RMC = "$" + checksummed("GPRMC,120000,A,5030.0000,S,00315.0000,W,10.0,183.2,130224,3.8,W,A")
IGC = "AXXX001\nHFDTEDATE: 311224,01\nHFGIDGLIDERID:D-1234\n"


def report(**fields):
    return encode_dict({"type": 1, "mmsi": 219000001, "lat": 56, "lon": -11, "speed": 0, **fields}, sentence_type="VDM")


def stamped(sentences, start_s=NOON_S):
    return "".join(f"{start_s + 10 * place} {sentence}\n" for place, sentence in enumerate(sentences))


@pytest.mark.parametrize(
    "layout",
    [
        f"{NOON_S}.000 {{}}",
        f"{{}},{NOON_S}",
        f"{{}},d-106,S1234,r003669945,{NOON_S}",
        "\\" + checksummed(f"s:A,c:{NOON_S}") + "\\{}",
        "\\" + checksummed(f"c:{NOON_S}000") + "\\\n{}",
        "$" + checksummed("PGHP,1,2024,2,13,12,0,0,0,219,,2190067,1,62") + "\r\n{}",
        RMC + "\n{}",
        "2024-02-13T12:00:00Z {}",
        "20240213120000 {}",
        "[20240213T120000.000Z] {}",
        "219000001,2024-02-13T12:00:00Z,{}",
        f"station,{NOON_S},{{}}",
        f"{{}};{NOON_S}",
        f"{{}},{NOON_S},",
        f'"{{}}","{NOON_S}"',
    ],
)
def test_every_convention_gives_a_report_its_time(read, layout):
    ship = read(layout.format(*report())).query("entity == '219000001'")
    assert ship[["time", "lat", "lon"]].to_numpy().tolist() == [[NOON, 56, -11]]


def test_a_log_with_no_times_is_refused(refusal):
    assert "no time: 1" in refusal(report()[0])


def test_interleaved_static_messages_are_joined_on(read):
    one, other = (
        encode_dict({"type": 5, "mmsi": mmsi, "shipname": name, "to_bow": 30, "to_stern": 12}, radio_channel=channel)
        for mmsi, name, channel in ((219000001, "ANNA", "A"), (219000002, "BERTA", "B"))
    )
    traces = read(stamped([*report(), one[0], other[0], one[1], *report(mmsi=219000002), other[1]]))
    assert traces[["name", "length_m"]].to_numpy().tolist() == [["ANNA", 42], ["BERTA", 42]]


def test_bad_checksums_lost_fragments_and_repeats_are_counted(left_out):
    [good], first_half = report(), encode_dict({"type": 5, "mmsi": 219000001})[0]
    log = stamped([good, good.replace(",0*", ",1*"), first_half, *report(lat=91, lon=181)]) + f"{NOON_S + 1} {good}"
    assert left_out(log) == {"broken line": 1, "fragment of a lost message": 1, "no position": 1, "duplicate": 1}


@pytest.mark.parametrize(
    "fields", [{"speed": 102.3, "course": 360, "heading": 511}, {"type": 27, "speed": 63, "course": 511}]
)
def test_ais_codes_for_not_available_become_null(read, fields):
    assert read(stamped(report(**fields)))[["speed_mps", "course_deg", "heading_deg"]].isna().all(axis=None)


@pytest.mark.parametrize("fields", [{"type": 4}, {"type": 21}, {"mmsi": 970010119}])
def test_stations_buoys_and_beacons_are_no_ships(read, fields):
    assert read(stamped(report(**fields))).kind[0] == "other"


def test_a_rescue_aircraft_has_its_height_unless_that_is_not_available(read):
    traces = read(stamped([*report(type=9, alt=303), *report(type=9, alt=4095)]))
    assert (traces.kind[0], traces.alt_m.fillna(-1).tolist()) == ("air", [303, -1])


def test_a_buoys_long_name_is_whole(read):
    assert read(stamped(report(type=21, name="A" * 20, name_ext="NORTH"))).name[0] == "A" * 20 + "NORTH"


def test_the_loggers_own_ship_is_read(read):
    own = read(RMC).iloc[0]
    assert (own.entity, own.kind, own.time, own.lat, own.lon) == ("own", "sea", NOON, -50.5, -3.25)


def log_of(cycle):
    """Return three seconds of a receiver's sentences."""
    sentences = {
        "RMC": "GPRMC,12000{0},A,5030.000{0},S,00315.0000,W,10.0,183.2,130224,3.0,W,A",
        "GGA": "GPGGA,12000{0}.00,5030.000{0},S,00315.0000,W,1,08,0.9,54{0}.5,M,46.9,M,,",
        "GLL": "GPGLL,5030.000{0},S,00315.0000,W,12000{0},A",
        "HDT": "HEHDT,9{0}.0,T",
        "THS": "HETHS,9{0}.0,A",
        "HDG": "HCHDG,10{0}.0,2.0,E,12.0,W",
        "HDM": "HCHDM,9{0}.0,M",
        "VTG": "GPVTG,18{0}.0,T,,M,10.0,N,18.5,K,A",
    }
    return "".join(f"${checksummed(sentences[name].format(second))}\n" for second in range(3) for name in cycle.split())


@pytest.mark.parametrize("cycle", ["RMC GGA HDT", "HDT GGA RMC", "GGA HDT RMC", "GGA HDT", "RMC GGA THS", "HDG GGA"])
def test_each_fix_has_the_height_and_true_heading_of_its_moment(read, cycle):
    assert read(log_of(cycle))[["alt_m", "heading_deg"]].to_numpy().tolist() == [[540.5, 90], [541.5, 91], [542.5, 92]]


@pytest.mark.parametrize(("cycle", "headings_deg"), [("RMC HDM", [87, 88, 89]), ("GLL HDM", [-1] * 3)])
def test_a_magnetic_heading_counts_only_with_a_variation(read, cycle, headings_deg):
    assert read(log_of(cycle)).heading_deg.fillna(-1).tolist() == headings_deg


def test_a_fix_does_not_borrow_from_a_sensor_that_has_fallen_silent(read):
    late = checksummed("GPRMC,120030,A,5030.0100,S,00315.0000,W,10.0,183.2,130224,,,A")
    assert read(f"{log_of('GGA HDT RMC')}${late}\n")[["alt_m", "heading_deg"]].iloc[-1].isna().all()


def test_a_slow_logger_high_above_the_sea_is_not_called_a_ship(read):
    assert read(log_of("RMC GGA")).kind.isna().all()


def test_the_user_may_say_what_carried_the_logger(read):
    assert set(read(log_of("RMC"), kind="ground").kind) == {"ground"}


def test_vtg_gives_speed_and_course_where_there_is_no_rmc(read):
    last = read(log_of("GGA VTG")).iloc[-1]
    assert (last.course_deg, last.speed_mps) == pytest.approx((182, 10 * 1852 / 3600))


@pytest.mark.parametrize(
    "log", [log_of("RMC") + "$GPRMC,12*00\r\n\njunk\n", f"{IGC}B12005\nB1200004630000N01215000EA0098801046\nB1\n"]
)
def test_the_summary_names_the_broken_lines(saved, log):
    assert "4, 6" in str(api.ingest(saved(log)).summary)


def test_a_void_rmc_does_not_hide_the_other_fixes(read):
    lines = ("GPRMC,120000,V,,,,,,,130224,,", "GPGLL,5030.0000,S,00315.0000,W,120000,A")
    assert read("".join(f"${checksummed(line)}\n" for line in lines)).lat.tolist() == [-50.5]


def test_an_nmea_clock_that_starts_again_begins_a_recording(read):
    assert read(stamped(report() * 30) * 2, "log.txt").recording.value_counts().to_dict() == {"log": 30, "log#2": 30}


def test_igc_passes_midnight_and_both_hemispheres(read):
    traces = read(f"{IGC}B2359594630000S01215000WA00988-0012\nB0000014630001S01215000WA0098801046\n")
    assert traces.time.dt.strftime("%F %X").tolist() == ["2024-12-31 23:59:59", "2025-01-01 00:00:01"]
    assert traces[["entity", "lat", "lon", "alt_m"]].iloc[0].tolist() == ["D-1234", -46.5, -12.25, -12]


def test_a_small_step_back_in_igc_is_a_bad_fix_not_midnight(left_out):
    fixes = "".join(f"B1200{second:02}46300{second:02}N01215000EA0098801046\n" for second in (10, 20, 15, 30, 40))
    assert left_out(f"{IGC}{fixes}B12005\n") == {"broken line": 1, "time out of step": 1}


def test_an_igc_fix_marked_v_has_no_gps_height(read):
    traces = read(f"{IGC}B1200004630000N01215000EA0098801046\nB1200014630001N01215000EV0098800000\n")
    assert traces.alt_m.isna().tolist() == [False, True]


def test_igc_additions_give_further_decimals_of_position_and_time(read):
    fixes = "".join(f"B1200004630000N01215000WA0098801046012{tenths}25{tenths}\n" for tenths in (0, 5))
    row = read(f"{IGC}I043638FXA3939LAD4041LOD4242TDS\n{fixes}").iloc[1]
    assert row.time == pd.Timestamp("2024-12-31 12:00:00.5Z")
    assert (row.lat, row.lon) == pytest.approx((46 + 30.0005 / 60, -12 - 15.00025 / 60), abs=1e-10)


def test_igc_without_a_date_is_refused(refusal):
    assert "HFDTE" in refusal("AXXX001\nB1200004630000N01215000EA0098801046\n")


def gpx(*names):
    point = '<trkpt lat="50.5" lon="-3"><ele>12</ele><time>2024-02-13T13:00:00+01:00</time><name>x</name></trkpt>'
    tracks = "".join(f"<trk><name>{name}</name><trkseg>{point}</trkseg></trk>" for name in names)
    return f'<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="2"/>{tracks}</gpx>'


def test_each_gpx_track_is_an_entity(read):
    rows = read(gpx("Anna", "", "Anna"))[["entity", "time", "lat", "alt_m"]].to_numpy().tolist()
    assert rows == [[entity, NOON, 50.5, 12] for entity in ("Anna", "Anna (3)", "track 2")]


def test_a_gpx_point_with_no_fix_is_no_position(left_out):
    assert left_out(gpx("Anna", "Berta").replace("<ele>", "<fix>none</fix><ele>", 1)) == {"no position": 1}


def test_cut_gpx_is_refused(refusal):
    assert "cut short" in refusal(gpx("Anna")[:-30])


def test_gpx_that_declares_entities_is_refused(refusal):
    assert "entities" in refusal(gpx("&a;").replace("<gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx'))
