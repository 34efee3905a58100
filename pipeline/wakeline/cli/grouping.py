from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import Output, Recordings, Scheduler, with_reading_options

commands = Typer()

Picture = Annotated[
    Path | None, Option(metavar="FILE", help="Where to draw them. By default, a PNG beside the output.")
]


@commands.command()
@with_reading_options
def group(
    recordings: Recordings,
    output: Output,
    timeline: Annotated[
        Path | None, Option(metavar="FILE", help="Also write joins, splits and changes of lead.")
    ] = None,
    near_m: Annotated[float | None, Option(help="What counts as near. By default it follows kind and size.")] = None,
    share: Annotated[float, Option(help="The share of their common time that two must spend near.")] = 0.8,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Find who goes with whom, and who leads."""
    table = api.group(recordings, output, timeline=timeline, near_m=near_m, share=share, scheduler=scheduler, **reading)
    sizes = table.groupby(["recording", "group"]).size()
    print(f"Entities: {len(table)}. Groups of two or more: {(sizes > 1).sum()}.")


@commands.command()
@with_reading_options
def episodes(
    recordings: Recordings, output: Output, picture: Picture = None, scheduler: Scheduler = None, **reading: Any
) -> None:
    """List whom there is to learn from: escorts, formations, fights and routines."""
    table = api.episodes(recordings, output, picture=picture or True, scheduler=scheduler, **reading)
    if len(table):
        shown = table[["episode", "entity", "name", "roles", "other_name", "start", "duration_s"]].head(20)
        print(shown.assign(start=shown["start"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")).to_string(index=False, na_rep=""))
    print(f"Episodes: {len(table)}, listed in {output} and drawn in {picture or output.with_suffix('.png')}.")
