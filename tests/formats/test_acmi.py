from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline import api
from wakeline.formats.scanning import as_array, number
from wakeline.traces.recording import Recording

HEADER = "FileType=text/acmi/tacview\nFileVersion=2.2\n0,ReferenceTime=2020-01-01T00:00:00Z\n"
EPISODE = "#0\n1,T=5|50|100,Type=Air+FixedWing\n#1\n1,T=5.001||\n#2\n1,T=5.002||\n"


def seconds(traces):
    return (traces.time - pd.Timestamp("2020-01-01", tz="UTC")).dt.total_seconds().tolist()


@pytest.mark.parametrize(
    ("transform", "attitude"),
    [("", [np.nan] * 3), ("|7|8", [np.nan] * 3), ("|10|20|30", [10, 20, 30]), ("|10|20|30|7|8|33", [10, 20, 30])],
)
def test_the_number_of_fields_sets_their_meaning(read, transform, attitude):
    row = read(f"{HEADER}#0\n1,T=5|50|100{transform}\n")[
        ["lon", "lat", "alt_m", "roll_deg", "pitch_deg", "heading_deg"]
    ]
    np.testing.assert_equal(row.to_numpy()[0], [5, 50, 100, *attitude])


def test_what_a_line_omits_is_unchanged(read):
    traces = read(f"{HEADER}#0\n1,T=5|50|100|1|2|3\n#1\n1,Throttle=0.5\n#2\n1,T=||110\n")
    assert traces[["lon", "alt_m", "heading_deg", "throttle"]].iloc[-1].tolist() == [5, 110, 3, 0.5]
    assert seconds(traces) == [0, 2]


def test_a_later_line_of_the_same_frame_completes_the_row(read):
    assert read(f"{HEADER}#0\n1,T=5|50|100\n2,T=5|51|0\n1,Throttle=0.5\n").throttle.fillna(-1).tolist() == [0.5, -1]


def test_the_reference_position_is_added_even_to_rows_before_it(read):
    traces = read(f"{HEADER}1,T=1|2|0\n0,ReferenceLongitude=179.5,ReferenceLatitude=-40\n#1\n")
    assert (traces.lon[0], traces.lat[0]) == (-179.5, -38)


def test_commas_and_line_breaks_can_be_escaped(read):
    traces = read(f"{HEADER}0,Briefing=one\\\n2,T=9|9|9\n#0\n1,T=5|50|100,Name=A\\, B\\\r\nC,Color=Red\n")
    assert traces[["entity", "name", "side"]].to_numpy().tolist() == [["1", "A, B\nC", "Red"]]


def test_an_id_that_returns_starts_from_empty_state_and_is_no_jump(read):
    traces = read(f"{HEADER}{EPISODE}1,Name=F-16,Throttle=1\n-1\n#3\n1,T=9|55|0,Type=Sea+Watercraft\n")
    assert traces.kind.tolist() == ["air", "air", "air", "sea"]
    assert traces[["name", "throttle"]].iloc[-1].isna().all()


def test_an_id_is_one_object_in_either_letter_case(read):
    assert read(f"{HEADER}#0\nA1,T=5|50|100\n#1\na1,T=||101\n").entity.tolist() == ["A1", "A1"]


def test_a_clock_that_starts_again_begins_a_recording(read):
    assert read(HEADER + EPISODE * 3, "x.acmi").recording.value_counts().to_dict() == {"x": 3, "x#2": 3, "x#3": 3}


def test_an_appended_file_has_its_own_references(read):
    traces = read(f"{HEADER}0,ReferenceLatitude=10\n{EPISODE}\ufeff{HEADER.replace('2020', '2021')}{EPISODE}")
    firsts = traces.groupby("recording").first()
    assert (firsts.lat.tolist(), firsts.time.dt.year.tolist()) == ([60, 50], [2020, 2021])


@pytest.mark.parametrize("frames", [[0, 2, 1, 3], [100, 101, 40, 102], [0, 1, 9999, 2, 3], [0, 60, 180, 120, 240]])
def test_frames_out_of_order_are_sorted_into_one_recording(read, frames):
    traces = read(HEADER + "".join(f"#{frame}\n1,T={5 + frame * 1e-3}|50|100\n" for frame in frames))
    assert (traces.recording.nunique(), seconds(traces)) == (1, sorted(frames))


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        ("Type=FixedWing+Heavy+Air", "air"),
        ("Type=Air", "air"),
        ("Type=Ground+Light+Human+Air+Parachutist", "other"),
        ("Type=Weapon+Missile,Name=F16", "other"),
        ("Type=Ground+Vehicle,Name=T-72", "ground"),
        ("Shape=Watercraft.Warship.obj", "sea"),
        ("Name=Su-27", "air"),
        ("Name=AIM-9X", "other"),
    ],
)
def test_the_kind_comes_from_tags_shape_or_name(read, properties, kind):
    assert read(f"{HEADER}#0\n1,T=5|50|100,{properties}\n").kind[0] == kind


@pytest.mark.parametrize(("speed_mps", "alt_m", "kind"), [(200, 3000, "air"), (8, 0, "sea"), (8, 400, "ground")])
def test_an_untagged_object_is_known_by_its_motion(read, speed_mps, alt_m, kind):
    frames = "".join(f"#{second}\n1,T=5|{50 + second * speed_mps / 111_200}|{alt_m}\n" for second in range(9))
    assert set(read(HEADER + frames).kind) == {kind}


def test_the_cockpit_stick_is_preferred_to_the_raw_one(read):
    traces = read(f"{HEADER}#0\n1,T=5|50|9,PitchControlPosition=0.2,PitchControlInput=0.4,RollControlInput=-0.3\n")
    assert (traces.elevator[0], traces.aileron[0]) == (0.2, -0.3)


def test_broken_lines_are_counted_and_change_nothing(read, left_out):
    text = f"{HEADER}{EPISODE}#3\n1,T=7|7\n1,T=7|x|7\n%%%\n#4x\n1,T=||\n#5\n1,T=||\n"
    assert left_out(text) == {"broken line": 4, "no time": 1}
    assert read(text).lon.iloc[-1] == 5.002


def test_a_file_with_no_positions_is_refused(refusal):
    assert "no positions" in refusal(HEADER + "#0\n")


@given(st.floats(1e-4, 1e15) | st.floats(-180, -1e-4))
def test_a_number_is_parsed_to_the_float_that_python_gives(value):
    text = repr(value).encode()
    assert number(as_array(text), 0, len(text)) == (value, len(text))


@pytest.mark.parametrize(
    ("name", "step_deg", "kind"),
    [("T-72B", 0.00005, "ground"), ("9M38", 0.007, "other"), ("Gloster Meteor", 0.002, "air")],
)
def test_an_untagged_object_is_not_misled_by_its_name(read, name, step_deg, kind):
    frames = "".join(f"#{second}\n1,T=5|{50 + second * step_deg}|100,Name={name}\n" for second in range(9))
    assert set(read(f"FileType=text/acmi/tacview\nFileVersion=2.2\n{frames}").kind) == {kind}


def test_hdg_gives_the_heading_where_the_transform_has_none(read):
    text = "FileType=text/acmi/tacview\nFileVersion=2.2\n#0\n1,T=5|50|900,HDG=185.5\n2,T=5|50|900|0|0|10,HDG=12\n"
    assert read(text).heading_deg.tolist() == [185.5, 10]


SHIP, JET = "Type=Sea+Watercraft", "Type=Air+FixedWing"


def present(traces, entity, times_s):
    """Return the longitude at which later stages see the entity, or NaN."""
    recording = Recording(traces)
    return recording.sample(recording.index(entity), 1_577_836_800 + np.array(times_s, dtype=float)).lon


@pytest.mark.parametrize("tags", [SHIP, JET, "Type=Ground+Vehicle", "Type=Navaid+Static+Buoy", "Name=x"])
@pytest.mark.parametrize(("ending", "end_s"), [("#20\n", 20), ("#4000\n", 4000), ("#4000\n-1\n#9000\n", 4000)])
def test_an_object_written_once_stays_until_it_is_removed_or_the_file_ends(read, tags, ending, end_s):
    traces = read(f"{HEADER}#0\n1,T=5|50|0|0|0|270,{tags}\n{ending}")
    assert present(traces, "1", np.linspace(0, end_s, 50)) == pytest.approx(5)
    assert (seconds(traces)[-1], set(traces.heading_deg)) == (end_s, {270})


@pytest.mark.parametrize(("tags", "step_deg"), [(SHIP, 1e-4), (JET, 3e-3)])
def test_an_object_rests_through_a_long_pause_and_then_sets_off(read, tags, step_deg):
    moving = "".join(f"#{3600 + step}\n1,T={5 + step * step_deg}||\n" for step in range(1, 60))
    traces = read(f"{HEADER}#0\n1,T=5|50|0,{tags}\n{moving}")
    assert traces.lon[np.array(seconds(traces)) <= 3600].tolist() == [5] * 121
    assert present(traces, "1", np.arange(0, 3500, 7)) == pytest.approx(5, abs=1e-5)


def test_a_ferry_keeps_clear_of_a_ship_that_was_written_once(saved):
    background = saved(f"{HEADER}#0\n1,T=5|50.02|0,{SHIP},Length=100,Width=20\n#600\n", "anchorage.acmi")
    ferry = {
        "id": "ferry",
        "vehicle": "ferry",
        "start": {"lat": 50, "lon": 5, "heading_deg": 0, "speed_mps": 8},
        "behaviors": [{"move_to": {"lat": 50.04, "lon": 5, "speed_mps": 8}}, "avoid_entities"],
    }
    traces = api.simulate({"duration_s": 500, "background": str(background), "entities": [ferry]}).traces
    track = traces.query("entity == 'ferry'")
    assert track.lat.max() > 50.025
    assert np.hypot((track.lat - 50.02) * 111_200, (track.lon - 5) * 71_700).min() > 100


def test_a_ship_that_stops_stays_where_she_stopped(read):
    moving = "".join(f"#{step}\n1,T={5 + step * 1e-4}|50|0,{SHIP}\n" for step in range(11))
    assert present(read(f"{HEADER}{moving}#2000\n"), "1", [500, 1999]) == pytest.approx(5.001)


def test_a_ship_that_is_seldom_written_is_not_made_to_stop_and_go(read):
    frames = "".join(f"#{minute * 60}\n1,T={5 + minute * 0.01}|50|0,{SHIP}\n" for minute in range(4))
    assert seconds(read(f"{HEADER}{frames}#230\n")) == [0, 60, 120, 180]


def test_a_jet_that_the_recorder_loses_does_not_hang_in_the_air(read):
    frames = "".join(f"#{second}\n1,T={5 + second * 3e-3}|50|900,{JET}\n" for second in (0, 1, 2, 100, 101))
    assert seconds(read(f"{HEADER}{frames}#500\n")) == [0, 1, 2, 100, 101]


@pytest.mark.parametrize("tags", ["Type=Misc+Explosion", "Type=Navaid+Static+Bullseye", "Name=AIM-9X"])
def test_debris_and_marks_on_the_map_are_not_held(read, tags):
    assert len(read(f"{HEADER}#0\n1,T=5|50|0,{tags}\n#500\n")) == 1


def test_a_hidden_object_is_held_no_longer(read):
    assert seconds(read(f"{HEADER}#0\n1,T=5|50|0,{SHIP}\n#60\n1,Visible=0\n#500\n")) == [0, 30, 60]


def test_an_object_at_rest_stays_only_to_the_end_of_its_own_recording(read):
    traces = read(f"{HEADER}#0\n1,T=5|50|0,{SHIP}\n#60\n{HEADER}#0\n1,T=6|50|0,{SHIP}\n#90\n")
    assert seconds(traces) == [0, 30, 60, 0, 30, 60, 90]


def test_a_wild_frame_time_adds_no_rows(read):
    assert len(read(f"{HEADER}#0\n1,T=5|50|0,{SHIP}\n#9e9\n")) == 1


@pytest.mark.parametrize("tail", [",", " ,", ",,,", "\t", " // a remark"])
def test_stray_commas_after_a_frame_or_a_removal_change_nothing(read, tail):
    text = f"{HEADER}#0.058000{tail}\n1,T=5|50|0,{SHIP}\n#9{tail}\n-1{tail}\n#99{tail}\n"
    assert seconds(read(text)) == [0.058, 9]


def test_a_file_that_loses_most_of_its_rows_is_refused_with_the_line(refusal):
    frames = "".join(f"#{second},5\n1,T=5|50|100\n" for second in range(9))
    assert "line 6: cannot be read" in refusal(f"{HEADER}#0\n1,T=5|50|100\n{frames}")


def flight(id_, first_s=0, last_s=60):
    return "".join(f"#{second}\n{id_},T={5 + second * 3e-3}|50|900,{JET}\n" for second in range(first_s, last_s))


@pytest.mark.parametrize(
    ("blocks", "rows"),
    [
        (flight(1) + flight(2), {"x": 120}),
        (flight(1) + "-1\n" + flight(2, 5, 20) + "-2\n" + flight(3), {"x": 135}),
        (flight(1) + flight(2) + flight(1, 60, 120) + flight(2, 60, 120), {"x": 240}),
        ((flight(1) + flight(2)) * 2, {"x": 120, "x#2": 120}),
    ],
    ids=["two", "three", "by turns", "twice"],
)
def test_wingmen_written_one_after_the_other_fly_together(read, blocks, rows):
    assert read(HEADER + blocks, "x.acmi").recording.value_counts().to_dict() == rows


@pytest.mark.parametrize("properties", ["", ",WakelineEntity=jet"])
def test_what_a_line_omits_is_unchanged_under_our_own_mark_too(read, properties):
    text = f"{HEADER}0,DataRecorder=wakeline\n#0\n1,T=5|50|100|1|2|3,Throttle=0.5{properties}\n#1\n1,T=5.001||\n"
    assert read(text)[["lat", "alt_m", "heading_deg", "throttle"]].iloc[1].tolist() == [50, 100, 3, 0.5]


def test_a_line_added_to_our_own_file_keeps_the_height(read, saved):
    api.ingest(saved(HEADER + EPISODE, "in.acmi"), path := saved("", "out.acmi"))
    assert read(path.read_text() + "#3\n1,T=5.003|50|\n").alt_m.tolist() == [100] * 4


def test_a_file_written_by_the_first_release_keeps_its_nulls():
    traces = api.ingest(Path(__file__).with_name("written_by_0.1.acmi")).traces
    assert traces[["alt_m", "heading_deg", "speed_mps"]].fillna(-1).to_numpy().tolist() == [[9, 90, 4], [-1, -1, -1]]


@pytest.mark.parametrize(
    ("again", "entity"),
    [
        (f"5.003|50|0,{SHIP}", "1#2"),
        (f"5.003|50|100,{JET},Name=Su-27", "1#2"),
        (f"6|50|100,{JET},Name=F-16", "1#2"),
        (f"5.009|50|100,{JET},Name=F-16", "1"),
        ("||100\n#10\n1,T=6|50|", "1#2"),
    ],
    ids=["another type", "another name", "out of reach", "back in range", "placed late"],
)
def test_a_removed_id_returns_as_itself_only_if_it_can_be_the_same_object(read, again, entity):
    assert read(f"{HEADER}{EPISODE}1,Name=F-16\n-1\n#9\n1,T={again}\n").entity.tolist() == ["1", "1", "1", entity]


def test_a_position_under_id_0_is_counted(left_out):
    [(reason, count)] = left_out(f"{HEADER}{EPISODE}0,T=5|50|100,Name=F-16\n").items()
    assert ("id 0" in reason, count) == (True, 1)


@pytest.mark.parametrize("lines_lost", [1, 2])
def test_a_file_that_has_lost_its_first_lines_is_still_acmi(read, lines_lost):
    text = f"{HEADER}0,ReferenceLatitude=10\n{EPISODE * 2}"
    pd.testing.assert_frame_equal(read(text.split("\n", lines_lost)[-1]), read(text))


def test_such_a_file_is_known_wherever_its_lines_have_their_position(read):
    assert read("FileVersion=2.2\n#0\n1,Name=F-16,T=5|50|100\n").lat.tolist() == [50]


def test_a_file_that_has_lost_its_whole_header_is_told_so(refusal):
    assert "FileType=text/acmi/tacview" in refusal(EPISODE)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_summary_names_the_broken_lines(saved, line_end):
    text = f"{HEADER}{EPISODE}1,T=7|7\n#3\n%%%\n".replace("\n", line_end)
    assert "10, 12" in str(api.ingest(saved(text)).summary)
