"""The command that learns an aircraft's controls."""

from typing import Any

from typer import Typer

from wakeline import api
from wakeline.cli.options import Output, Recordings, with_reading_options, with_selection_options

commands = Typer()


@commands.command()
@with_reading_options
@with_selection_options
def map_controls(recordings: Recordings, output: Output, **shared: Any) -> None:
    """Learn how an aircraft answers its stick and throttle, from someone's flying."""
    mapping = api.map_controls(recordings, output, **shared)
    print("\n".join(mapping.sentences()))
