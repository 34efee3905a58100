"""The estimator on real tracks, beside straight lines between their reports."""

import numpy as np

from targets.tally import CORPUS, Tally
from wakeline.formats.recordings import read_traces
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import distance_m, offset_m
from wakeline.motion.tracks import estimate
from wakeline.traces.recording import split_recordings

DEVELOPED_ON = ("air/tables/opensky_dlr_sample.csv", "air/tables/g1000_sr22.csv", "sea/tables/dma_2022-10-15_ferry.csv")
LEFT_OUT = (
    "air/tables/opensky_a.parquet",
    "air/tables/readsb_trace_full.json.gz",
    "sea/ports/noaa_san_diego_2020-01-01.parquet",
)
_LEAST_REPORTS, _EVERY, _MOVING_MPS = 25, 5, 1.0


def errors(recording, entity):
    """Return the errors of place at every fifth report, which is left out, and of velocity against the reported one."""
    rows, kind = recording.rows(entity), recording.kind[entity]
    time_s, lat, lon, alt_m = (column[rows] for column in recording.positions.columns)
    said_mps, said_deg = (recording.column(name)[rows] for name in ("speed_mps", "course_deg"))
    out = np.arange(len(time_s)) % _EVERY == 2
    at = estimate(time_s[~out], lat[~out], lon[~out], alt_m[~out], kind).sample(0, time_s)
    line = (np.interp(time_s, time_s[~out], each[~out]) for each in (lat, lon))
    places_m = np.array([distance_m(at.lat, at.lon, lat, lon), distance_m(*line, lat, lon)])
    said = np.array(east_north(said_mps, said_deg))[:, 1:-1]
    smooth = np.array(recording.sample(entity, time_s[1:-1]).velocity_mps[:2])
    chord = np.array(offset_m(lat[:-2], lon[:-2], lat[2:], lon[2:])) / (time_s[2:] - time_s[:-2])
    velocities_mps = np.hypot(*np.stack([smooth - said, chord - said], axis=1))
    judged = at.valid & (said_mps > _MOVING_MPS) & np.isfinite(said_deg)
    return places_m[:, out & judged], velocities_mps[:, judged[1:-1]]


def main():
    board = Tally()
    for name in (*DEVELOPED_ON, *LEFT_OUT):
        found = [
            errors(recording, entity)
            for recording in split_recordings(read_traces(CORPUS / name))
            for entity in np.flatnonzero(np.diff(recording.offsets) >= _LEAST_REPORTS)
        ]
        for what, parts in zip(("place left out, m", "velocity, m/s"), zip(*found, strict=True), strict=True):
            ours, plain = np.nanmean(np.concatenate(parts, axis=1), axis=1)
            board.at_most(f"{name}: mean error of {what}, against straight lines'", ours, float(f"{plain:.3g}"))
    board.finish()


if __name__ == "__main__":
    main()
