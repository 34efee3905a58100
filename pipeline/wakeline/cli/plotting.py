"""Drawing tracks."""

from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import End, Land, Output, RecordingName, Recordings, Start, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def plot(
    recordings: Recordings,
    output: Output,
    entity: Annotated[list[str] | None, Option(metavar="ID", help="Only this entity.")] = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    land: Land = None,
    **reading: Any,
) -> None:
    """Draw a run or a recording as a picture (.png, .svg, .pdf) or an animation (.gif)."""
    api.plot(recordings, output, entities=entity, recording=recording, start=start, end=end, land=land, **reading)
