"""A run's entities drawn into video."""

from typing import Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources, read_traces
from wakeline.overlay.camera import Poses
from wakeline.overlay.compositing import Overlaid, composite
from wakeline.overlay.entities import DrawnEntities
from wakeline.overlay.footage import Footage, writing
from wakeline.overlay.terrain import Footprints, Renderings, TerrainModel
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso


def overlay(
    video: PathLike,
    output: PathLike,
    *,
    run: Sources,
    poses: PathLike | pd.DataFrame,
    terrain: PathLike | None = None,
    regions: PathLike | None = None,
    depths: PathLike | None = None,
    colours: PathLike | None = None,
    depth_unit_m: float | None = None,
    ground_m: float = 0.0,
    recording: str | None = None,
    start: Moment = None,
    fps: float | None = None,
    **reading: Unpack[Reading],
) -> Overlaid:
    """Draw the run into a video, a still or a folder of stills. The model is `terrain`, or `regions` and `depths`."""
    for name, value, least, most in (
        ("--fps", fps, 0.01, 1000.0),
        ("--depth-unit-m", depth_unit_m, 1e-9, 1e4),
        ("--ground-m", ground_m, -1e4, 1e4),
    ):
        if value is not None and not least <= value <= most:
            raise WakelineError(f"{name} is {value:g}. Give a number from {least:g} to {most:g}.")
    footage, tracks = Footage(video, fps), _one_recording(read_traces(run, **reading), recording)
    first_s, last_s = float(tracks.first_s.min()), float(tracks.last_s.max())
    camera = Poses(poses, first_s, start, footage.fps)
    model: TerrainModel
    if terrain is not None and regions is None and depths is None and colours is None:
        model = Footprints(terrain, ground_m)
    elif terrain is None and regions is not None and depths is not None:
        model = Renderings(regions, depths, colours, depth_unit_m, camera.moving)
    else:
        raise WakelineError("Give one terrain model: either --terrain, or both --regions and --depths.")
    # A spot check, to refuse early. It leaves the last frames to the loop, since a video's own count may be out.
    frames = range(0, max(1, int(0.9 * footage.count)), 1 + footage.count // 5000)
    times_s = [camera.of_frame(frame)[0] for frame in frames]
    if min(times_s) > last_s or max(times_s) + 0.1 * footage.count / footage.fps < first_s:
        raise WakelineError(
            f"{video}: starts at {iso(times_s[0])}, and shows no part of the run, which lasts from {iso(first_s)} to "
            f"{iso(last_s)}. Give the poses' times, or --start, on the run's clock or as seconds into it."
        )
    with writing(output, footage) as write:
        return composite(footage, camera, model, DrawnEntities(tracks, ground_m), write)


def _one_recording(traces: pd.DataFrame, name: str | None) -> Recording:
    names = traces["recording"].unique().tolist()
    chosen = [each for each in names if name in (None, each)]
    if len(chosen) != 1:
        raise WakelineError(f"The run holds the recordings {names[:8]}. Name one of them with --recording.")
    return Recording(traces[traces["recording"] == chosen[0]])
