from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli.options import Output, RecordingName, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def overlay(
    video: Annotated[Path, Argument(metavar="VIDEO", help="A video, a still, or a folder of stills.")],
    output: Output,
    run: Annotated[Path, Option(metavar="FILE", help="The tracks to draw: a run, or any recording.")],
    poses: Annotated[Path, Option(metavar="FILE", help="A table of the camera's place, attitude and fov_deg.")],
    terrain: Annotated[Path | None, Option(metavar="FILE", help="GeoJSON footprints with height_m.")] = None,
    regions: Annotated[Path | None, Option(help="In place of --terrain: a region image, or a folder of them.")] = None,
    depths: Annotated[Path | None, Option(help="With --regions: a depth image, or a folder of them.")] = None,
    colours: Annotated[Path | None, Option(help="With --regions: the model in colour, which registers best.")] = None,
    depth_unit_m: Annotated[float | None, Option(help="The metres in one unit of the depth images.")] = None,
    ground_m: Annotated[float, Option(help="The ground's height, for footprints and tracks that give none.")] = 0.0,
    recording: RecordingName = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="When the first frame was taken: UTC, or seconds into the run.")
    ] = None,
    fps: Annotated[float | None, Option(help="Frames a second. By default the video's own, or 30 for stills.")] = None,
    **reading: Any,
) -> None:
    """Draw a run's entities into real video, hidden where real things are nearer."""
    result = api.overlay(
        video, output, run=run, poses=poses, terrain=terrain, regions=regions, depths=depths, colours=colours,
        depth_unit_m=depth_unit_m, ground_m=ground_m, recording=recording, start=start, fps=fps, **reading,
    )  # fmt: skip
    print(result)
