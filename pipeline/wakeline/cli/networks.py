"""`wakeline extract-network`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import (
    Demonstrations,
    End,
    Examples,
    Output,
    RecordingName,
    Recordings,
    Roles,
    Start,
    with_reading_options,
)

commands = Typer()

Entities = Annotated[list[str] | None, Option("--entity", metavar="ID", help="The entity's id. With --team, several.")]
Literal = Annotated[bool, Option("--literal", help="Keep to the path as it was shown, swerves and all.")]
Team = Annotated[
    bool,
    Option("--team", help="Learn each entity listed, or the whole group of one. The output is a folder for them."),
]
Log = Annotated[Path | None, Option(metavar="FILE", help="A log of the instructor's starts, stops and triggers.")]


@commands.command()
@with_reading_options
def extract_network(
    recordings: Recordings,
    output: Output,
    entity: Entities = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Demonstrations = None,
    examples: Examples = None,
    roles: Roles = None,
    literal: Literal = False,
    team: Team = False,
    log: Log = None,
    **reading: Any,
) -> None:
    """Recover a behaviour network from tracks: its steps, references and triggers."""
    learned = api.extract_network(
        recordings,
        output,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=roles,
        literal=literal,
        team=team,
        log=log,
        **reading,
    )
    print(api.explain(learned))
