from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import End, Output, RecordingName, Recordings, Start, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def fit_team(
    recordings: Recordings,
    output: Output,
    leader: Annotated[str | None, Option(metavar="ID", help="The entity that the others follow.")] = None,
    member: Annotated[
        list[str] | None, Option(metavar="ID", help="One that follows. By default, the leader's group.")
    ] = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Annotated[
        Path | None, Option(metavar="FILE", help="A demonstrations table: a row a member, with leader=ID under roles.")
    ] = None,
    **reading: Any,
) -> None:
    """Fit a team's forces and weights to a recorded group."""
    spec = api.fit_team(
        recordings, output, leader=leader, members=member or (), recording=recording, start=start, end=end,
        demonstrations=demonstrations, **reading,
    )  # fmt: skip
    print(api.explain(spec))
