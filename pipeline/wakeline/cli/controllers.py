"""Commands on one controller."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli.options import (
    Demonstrations,
    End,
    Entity,
    Examples,
    Land,
    Output,
    RecordingName,
    Recordings,
    Roles,
    Seed,
    Start,
    with_reading_options,
)

commands = Typer()


@commands.command()
@with_reading_options
def learn(
    recordings: Recordings,
    output: Output,
    entity: Entity = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Demonstrations = None,
    examples: Examples = None,
    role: Roles = None,
    literal: Annotated[bool, Option("--literal", help="Keep to the path as it was shown.")] = False,
    team: Annotated[
        bool, Option("--team", help="Learn a network for each of a group, as extract-network does.")
    ] = False,
    land: Land = None,
    **reading: Any,
) -> None:
    """Learn whichever kind of controller reproduces an entity best, and say why."""
    learned = api.learn(
        recordings,
        output,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=role,
        literal=literal,
        team=team,
        land=land,
        **reading,
    )
    print(api.explain(learned))


@commands.command()
def explain(
    controller: Annotated[Path, Argument(help="A controller file.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Also draw it, as .svg, .png or .pdf.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="Also list each lane of a route, with its trips.")] = False,
) -> None:
    """Print a controller in plain sentences, or draw it."""
    print(api.explain(controller, output, evidence=evidence))


@commands.command()
@with_reading_options
def replay(
    recordings: Recordings,
    controller: Annotated[Path, Option(metavar="FILE", help="The controller that takes the entity over.")],
    output: Output,
    entity: Entity = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Demonstrations = None,
    examples: Examples = None,
    role: Roles = None,
    vehicle: Annotated[str | None, Option(metavar="NAME", help="By default, one with the controller's limits.")] = None,
    land: Land = None,
    seed: Seed = 0,
    runs: Annotated[int, Option(metavar="N", help="Drive each start N times, as the recordings NAME, NAME#2...")] = 1,
    **reading: Any,
) -> None:
    """Let a controller drive a recorded entity while all others follow the recording."""
    api.replay(
        recordings,
        output,
        controller=controller,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=role,
        vehicle=vehicle,
        land=land,
        seed=seed,
        runs=runs,
        **reading,
    )


@commands.command()
def schema(output: Output, name: Annotated[str, Argument(help="controller or controls.")] = "controller") -> None:
    """Write the JSON Schema of a controller file or a control mapping."""
    api.schema(name, output)
