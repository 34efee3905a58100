"""The command that learns an aircraft's controls."""

from typing import Any

from typer import Typer

from wakeline import api
from wakeline.cli.options import (
    Demonstrations,
    End,
    Entity,
    Examples,
    Output,
    RecordingName,
    Recordings,
    Start,
    with_reading_options,
)

commands = Typer()


@commands.command()
@with_reading_options
def map_controls(
    recordings: Recordings,
    output: Output,
    entity: Entity = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Demonstrations = None,
    examples: Examples = None,
    **reading: Any,
) -> None:
    """Learn how an aircraft answers its stick and throttle, from someone's flying."""
    mapping = api.map_controls(
        recordings,
        output,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        **reading,
    )
    print("\n".join(mapping.sentences()))
