"""Commands on one controller."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli.options import Land, Output, Recordings, Roles, Seed, with_reading_options, with_selection_options

commands = Typer()


@commands.command()
@with_reading_options
@with_selection_options
def learn(
    recordings: Recordings,
    output: Output,
    role: Roles = None,
    literal: Annotated[bool, Option("--literal", help="Keep to the path as it was shown.")] = False,
    team: Annotated[
        bool, Option("--team", help="Learn a network for each of a group, as extract-network does.")
    ] = False,
    land: Land = None,
    **shared: Any,
) -> None:
    """Learn whichever kind of controller reproduces an entity best, and say why."""
    learned = api.learn(recordings, output, roles=role, literal=literal, team=team, land=land, **shared)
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
@with_selection_options
def replay(
    recordings: Recordings,
    controller: Annotated[Path, Option(metavar="FILE", help="The controller that takes the entity over.")],
    output: Output,
    role: Roles = None,
    vehicle: Annotated[str | None, Option(metavar="NAME", help="By default, one with the controller's limits.")] = None,
    land: Land = None,
    seed: Seed = 0,
    runs: Annotated[int, Option(metavar="N", help="Drive each start N times, as the recordings NAME, NAME#2...")] = 1,
    **shared: Any,
) -> None:
    """Let a controller drive a recorded entity while all others follow the recording."""
    api.replay(
        recordings,
        output,
        controller=controller,
        roles=role,
        vehicle=vehicle,
        land=land,
        seed=seed,
        runs=runs,
        **shared,
    )


@commands.command()
def schema(output: Output, name: Annotated[str, Argument(help="controller or controls.")] = "controller") -> None:
    """Write the JSON Schema of a controller file or a control mapping."""
    api.schema(name, output)
