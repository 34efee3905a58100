"""Circling, learned from real thermals and from a tanker's racetrack, and the wind that it shows.

`python -m targets.routes_circling --tuning` uses only the scoreboard's tuning parts. Otherwise each thermal of its test
part is the fourth, and the racetrack is flown from the start of its test part.
"""

import sys

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from scoreboard import cases
from targets.tally import Tally
from wakeline import api
from wakeline.geometry.earth import offset_m
from wakeline.learning.circling.seen import find_circling
from wakeline.runtime.actions.orbit.laps import wind_mps
from wakeline.selection.demonstrations import select

TRIPLES = 40  # for each pilot
FLOWN_S = 100
HOURS = 6
_STRAIGHT_DPS = 3.0  # at most, over the 16 s before a start


def plane_m(rows, origin):
    return np.column_stack(offset_m(origin.lat, origin.lon, rows.lat.to_numpy(), rows.lon.to_numpy()))


def seconds(rows, since):
    return (rows.time - pd.Timestamp(since)).dt.total_seconds().to_numpy()


def course_deg(rows, since):
    """Return the times between fixes, and the unwrapped course from each fix to the next."""
    time_s, (east_m, north_m) = seconds(rows, since), np.diff(plane_m(rows, rows.iloc[0]), axis=0).T
    return (time_s[:-1] + time_s[1:]) / 2, np.degrees(np.unwrap(np.arctan2(east_m, north_m)))


def turns_and_gain(rows, start, span_s):
    """Return the turns made either way, and the height gained, for each 100 s of the span."""
    time_s, courses_deg = course_deg(rows, start)
    turned_deg = np.ptp(np.interp([0, span_s], time_s, courses_deg))
    gain_m = np.diff(np.interp([0, span_s], seconds(rows, start), rows.alt_m))[0]
    return np.array([turned_deg / 360, gain_m]) * FLOWN_S / span_s


def last_straight(fixes, before):
    """Return the time of the last fix in straight flight before a thermal."""
    time_s, courses_deg = course_deg(fixes, before)
    swing_deg = np.ptp([np.interp(time_s - lag_s, time_s, courses_deg) for lag_s in (0, 4, 8, 12, 16)], axis=0)
    return fixes.time.iloc[1 + np.flatnonzero((time_s < 0) & (swing_deg < 16 * _STRAIGHT_DPS))[-1]]


def thermals(board, part):
    case, random = cases.thermals(part), np.random.default_rng(0)
    for file in case.recordings:
        fixes, rows = api.ingest(file).traces, case.demonstrations.query("recording == @file.stem")
        fourths, results = rows if part == "tuning" else rows.query("use == 'test'"), []
        for number in range(TRIPLES):
            fourth = fourths.iloc[number % len(fourths)]
            three = rows.drop(fourth.name).sample(3, random_state=random).assign(use="train")
            controller, start = api.learn(fixes, demonstrations=three), last_straight(fixes, fourth.start)
            until = start + pd.Timedelta(seconds=FLOWN_S)
            run = api.replay(fixes, controller=controller, entity=fourth.entity, start=start, end=until, seed=number)
            lasted_s = (pd.Timestamp(fourth.end) - pd.Timestamp(fourth.start)).total_seconds()
            real = turns_and_gain(fixes, fourth.start, min(lasted_s, FLOWN_S))
            flown = turns_and_gain(run.traces, start, FLOWN_S)
            results.append((abs(flown[0] - real[0]), flown[1] / real[1]))
        missed_turns, gains = np.transpose(results)
        name = f"{file.stem}, {TRIPLES} triples for {len(fourths)} fourth thermals"
        board.at_most(f"{name}: turns missed in {FLOWN_S} s, median", np.median(missed_turns), 1.5)
        board.at_least(f"{name}: height gained over the pilot's, median", np.median(gains), 0.5)
        board.note(f"{name}: share within a turn and a half", np.mean(missed_turns <= 1.5))
        board.note(f"{name}: share that gains half as much", np.mean(gains >= 0.5))


def wind(board, part):
    """The glider's own computer logs a wind in K records: the time, where it blows from, and hundredths of a km/h."""
    case = cases.thermals(part)
    file = case.recordings[1]
    logged = [line for line in file.read_text(errors="replace").splitlines() if line.startswith("K")]
    logged_s = np.array([3600 * int(line[1:3]) + 60 * int(line[3:5]) + int(line[5:7]) for line in logged])
    logged_mps = np.array([-np.exp(1j * np.radians(int(line[7:10]))) * int(line[10:15]) / 360 for line in logged])
    misses_mps = []
    for seen in find_circling(select(file, demonstrations=case.demonstrations.query("recording == @file.stem"))):
        after = np.searchsorted(logged_s, seen.shown.end_s % 86_400)  # it works the wind out from the circling too
        misses_mps.append(abs(wind_mps(seen.spells[0].track) - logged_mps[min(after, len(logged) - 1)]))
    board.note(f"wind in {len(misses_mps)} thermals, median miss of the logger's, m/s", np.median(misses_mps))
    board.note("the logger's wind, median, m/s", np.median(np.abs(logged_mps)))


def racetrack(board, part):
    case = cases.racetrack(part)
    traces, (shown, held_out) = api.ingest(case.recordings).traces, case.demonstrations.itertuples()
    laps = traces[(traces.time >= shown.start) & (traces.time <= held_out.end)]
    real = KDTree(plane_m(laps, laps.iloc[0]))
    controller = api.learn(traces, entity=shown.entity, start=shown.start, end=shown.end)
    # A replay ends with its recording, so that is drawn out by a copy of her first report.
    until = pd.Timestamp(held_out.start) + pd.Timedelta(hours=HOURS)
    traces = pd.concat([traces, traces.iloc[:1].assign(entity="clock", time=until)])
    run = api.replay(traces, controller=controller, entity=shown.entity, start=held_out.start, end=until).traces
    run = run[run.entity == shown.entity]
    lasted_s = seconds(laps, shown.start)[-1]
    real_deg, flown_deg = (np.diff(course_deg(rows, shown.start)[1][[0, -1]])[0] for rows in (laps.iloc[::10], run))
    board.at_least("racetrack: hours flown", seconds(run, held_out.start)[-1] / 3600, HOURS)
    board.note("racetrack: laps an hour, to the left", -flown_deg / 360 / HOURS)
    board.note("racetrack: the tanker's", -real_deg / 360 / lasted_s * 3600)
    board.note("racetrack: furthest from her laps, m", real.query(plane_m(run, laps.iloc[0]))[0].max())
    board.note("racetrack: furthest from her height, m", np.abs(run.alt_m - laps.alt_m.median()).max())


if __name__ == "__main__":
    tally = Tally()
    for measure in (thermals, wind, racetrack):
        measure(tally, "tuning" if "--tuning" in sys.argv else "test")
    tally.finish()
