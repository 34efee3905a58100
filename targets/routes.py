"""Routes on the scoreboard's real cases, by the measures that the scoreboard does not take.

`python -m targets.routes [PICTURE]` reports on the test parts, and with `--tuning` on the tuning parts.
"""

import sys
from dataclasses import replace

import numpy as np
import shapely
from matplotlib.figure import Figure

from scoreboard import cases
from targets.tally import Tally
from wakeline import api
from wakeline.evaluation.score import gaps_m
from wakeline.geometry.earth import offset_m
from wakeline.motion.samples import Samples
from wakeline.recognition.frames import Frame
from wakeline.report.pictures import save_picture
from wakeline.runtime.storage import as_text
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

RUNS = 5
SEEN_S, AHEAD_S, WINDOW_STRIDE_S = 11, 120, 40  # TrajAir's protocol, which scores every tenth second
SAILED_S, START_STRIDE_S, STRAY_M = 1200.0, 600.0, 400.0
RAMP_M, DEVIATIONS = 120.0, 2.5
SPARE_S = 60.0  # that a run is given beyond the pilot's own time


def learned(case):
    """Return each controller with its demonstrations to train and to test on. Other traffic is left out."""
    traces = api.ingest(case.recordings).traces
    for _, rows in case.demonstrations.groupby("controller"):
        named = traces[traces.recording.isin(rows.recording) & traces.entity.isin([*rows.entity, "carrier"])]
        shown = select(named, demonstrations=rows)
        parts = ([each for each in shown if each.use == use] for use in ("train", "test"))
        yield api.learn(named, demonstrations=rows), *parts


def runs_from(spans, spec):
    return drive([Trial(span, spec, run=run, runs=RUNS) for span in spans for run in range(RUNS)])


def circuits(board, part, axes):
    ((spec, _, flights),) = learned(cases.circuits(part))
    spans, truths = [], []
    for flight in flights:
        recording, rows = flight.recording, flight.recording.rows(flight.entity)
        for first in range(rows.start, rows.stop - SEEN_S - AHEAD_S + 1, WINDOW_STRIDE_S):
            now, last = first + SEEN_S - 1, first + SEEN_S - 1 + AHEAD_S
            if recording.time_s[last] - recording.time_s[first] < SEEN_S + AHEAD_S:  # no silence
                seen = Recording(recording.table.iloc[first : now + 1])  # so that nothing else can be known
                spans.append(Demonstration(seen, 0, recording.time_s[now], recording.time_s[last]))
                truths.append(recording.table.iloc[now + 10 : last + 1 : 10][["lat", "lon", "alt_m"]].to_numpy().T)
    runs = runs_from(spans, spec)
    errors_m = np.array(
        [
            gaps_m(_at(run.track, slice(10, None, 10)), Samples(True, *truths[number // RUNS], 0, 0, 0))
            for number, run in enumerate(runs)
        ]
    ).reshape(len(spans), RUNS, -1)
    best = errors_m[np.arange(len(spans)), errors_m.mean(axis=2).argmin(axis=1)]
    board.note("circuits: windows", len(spans))
    board.at_most("circuits: mean error of the best of five, m", best.mean(), 420)
    board.note("circuits: its final error, m", best[:, -1].mean())
    board.at_most("circuits: controller, kB", len(as_text(spec).encode()) / 1000, 200)
    board.note("circuits: runs that strike the ground", _count(runs, "ground_strike"))
    board.at_most("circuits: lines of `explain`", len(api.explain(spec).splitlines()), 40)
    for run in runs[:: 4 * RUNS + 1]:
        axes.plot(run.track.lon, run.track.lat, color="#c00000", linewidth=0.4, zorder=2)
    for lat, lon, _ in truths:
        axes.plot(lon, lat, color="#999999", linewidth=0.3, zorder=1)


def _at(track, rows):
    return Samples(True, track.lat[rows], track.lon[rows], track.alt_m[rows], 0, 0, 0)


def _count(runs, event):
    return sum(any(each.event == event for each in run.events) for run in runs)


def ferries(board, part, panels):
    strays, known, longest = [], [], 0
    for spec, (early,), (late,) in learned(cases.ferries(part)):
        recording, rows = late.recording, late.recording.rows(late.entity)
        origin = recording.lat[rows.start], recording.lon[rows.start]
        sailed_m = np.transpose(offset_m(*origin, recording.lat[rows], recording.lon[rows]))
        sailed, taught = (shapely.LineString(each) for each in (sailed_m, sailed_m[: len(early.report_times_s())]))
        time_s = late.report_times_s()
        time_s = time_s[late.sample(time_s).under_way]
        starts_s = time_s[np.unique((time_s - time_s[0]) // START_STRIDE_S, return_index=True)[1]]
        axes, longest = next(panels), max(longest, len(api.explain(spec).splitlines()))
        axes.plot(*sailed_m.T, color="#999999", linewidth=1)
        for run in runs_from([replace(late, start_s=each, end_s=each + SAILED_S) for each in starts_s], spec):
            places_m = np.transpose(offset_m(*origin, run.track.lat[::20], run.track.lon[::20]))
            strays.append(shapely.distance(sailed, shapely.points(places_m)).max() > STRAY_M)
            known.append(shapely.distance(taught, shapely.Point(places_m[0])) <= STRAY_M)
            axes.plot(*places_m.T, color="#c00000", linewidth=0.2)
    strays, known = np.array(strays), np.array(known)
    board.note("ferries: runs of 20 minutes", len(strays))
    board.at_most("ferries: runs that stray 400 m from all her tracks, %", 100 * strays.mean(), 2)
    board.note("ferries: runs that begin over 400 m from all that she was shown, %", 100 * (~known).mean())
    board.note("ferries: strays among the other runs, %", 100 * strays[known].mean())
    board.at_most("ferries: most lines of `explain`", longest, 40)


def carrier(board, part, axes):
    ((spec, taught, unseen),) = learned(cases.carrier_approaches(part))
    frame = Frame(role="carrier")
    pilots_m = [frame.places_m(each, each.clock_s(0.5)) for each in (*taught, *unseen)]
    runs_m = [_beside_the_ship(run) for run in runs_from([replace(e, end_s=e.end_s + SPARE_S) for e in unseen], spec)]
    pilots, runs = (np.array([_at_the_ramp_m(each) for each in tracks_m]) for tracks_m in (pilots_m, runs_m))
    within = np.abs(runs - np.nanmean(pilots, axis=0)) <= DEVIATIONS * np.nanstd(pilots, axis=0, ddof=1)
    board.note("carrier: runs", len(runs))
    board.at_least("carrier: runs that cross the ramp as the pilots do, %", 100 * within.all(axis=1).mean(), 90)
    for tracks_m, colour in ((pilots_m, "#999999"), (runs_m, "#c00000")):
        for each in tracks_m:
            axes.plot(each[:, 1], each[:, 2], color=colour, linewidth=0.5)
    axes.set(xlim=(-1500, 0), ylim=(0, 140), aspect="auto")


def _beside_the_ship(run):
    """Return starboard, ahead and height by time. The ship steams on after her recording ends."""
    recording = run.trial.demonstration.recording
    heard_s = np.minimum(run.time_s, recording.last_s[ship := recording.index("carrier")])
    hers = recording.sample(ship, heard_s)
    east_m, north_m = offset_m(hers.lat, hers.lon, run.track.lat, run.track.lon)
    near_m = (east_m + 1j * north_m) * np.exp(1j * np.radians(hers.course_deg))
    return np.column_stack([near_m.real, near_m.imag - hers.speed_mps * (run.time_s - heard_s), run.track.alt_m])


def _at_the_ramp_m(track_m):
    """Return the line-up and the height of the last crossing of the ramp from astern; NaN if there is none."""
    crossings = np.flatnonzero((track_m[:-1, 1] < -RAMP_M) & (track_m[1:, 1] >= -RAMP_M))
    if not len(crossings):
        return [np.nan, np.nan]
    pair_m = track_m[crossings[-1] :][:2]
    return [np.interp(-RAMP_M, pair_m[:, 1], pair_m[:, axis]) for axis in (0, 2)]


def main():
    board, part = Tally(), "tuning" if "--tuning" in sys.argv else "test"
    figure = Figure(figsize=(18, 15), layout="constrained")
    figure.suptitle("Real tracks in grey, runs in red")
    panels = iter(figure.subplots(4, 5, subplot_kw={"aspect": "equal", "adjustable": "datalim"}).ravel())
    circuits(board, part, next(panels))
    carrier(board, part, next(panels))
    ferries(board, part, panels)
    for picture in set(sys.argv[1:]) - {"--tuning"}:
        save_picture(figure, picture)
    board.finish()


if __name__ == "__main__":
    main()
