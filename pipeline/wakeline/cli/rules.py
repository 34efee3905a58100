"""`wakeline induce-rules`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer, echo

from wakeline import api
from wakeline.cli.options import Output, Recordings, Roles, with_reading_options, with_selection_options

commands = Typer()


@commands.command()
@with_reading_options
@with_selection_options
def induce_rules(
    recordings: Recordings,
    output: Output,
    role: Roles = None,
    controls: Annotated[
        Path | None,
        Option(metavar="FILE", help="A control mapping to fly by, in place of one fitted to the stick data."),
    ] = None,
    reaction_s: Annotated[float | None, Option(help="The reaction time, in place of the one estimated.")] = None,
    sensor_noise_m: Annotated[float, Option(help="The error in where the opponent is seen.")] = 0.0,
    variety: Annotated[float, Option(help="From 0 to 1: how far its judgement drifts, by the run's seed.")] = 0.0,
    timeline: Annotated[Path | None, Option(metavar="PICTURE", help="Also draw the situations demonstrated.")] = None,
    **shared: Any,
) -> None:
    """Learn the rules by which a pilot flies a duel."""
    spec = api.induce_rules(
        recordings,
        output,
        roles=role,
        controls=controls,
        reaction_s=reaction_s,
        sensor_noise_m=sensor_noise_m,
        variety=variety,
        timeline=timeline,
        **shared,
    )
    echo(api.explain(spec))
