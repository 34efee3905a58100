"""`wakeline extract-network`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import Output, Recordings, Roles, with_reading_options, with_selection_options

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
@with_selection_options
def extract_network(
    recordings: Recordings,
    output: Output,
    entity: Entities = None,
    roles: Roles = None,
    literal: Literal = False,
    team: Team = False,
    log: Log = None,
    **shared: Any,
) -> None:
    """Recover a behaviour network from tracks: its steps, references and triggers."""
    learned = api.extract_network(
        recordings, output, entity=entity, roles=roles, literal=literal, team=team, log=log, **shared
    )
    print(api.explain(learned))
