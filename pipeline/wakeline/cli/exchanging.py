"""Demonstrations for other libraries."""

from typing import Annotated, Any

from typer import Option, Typer, echo

from wakeline import api
from wakeline.cli.options import Output, Recordings, Roles, with_reading_options, with_selection_options

commands = Typer()


@commands.command()
@with_reading_options
@with_selection_options
def export_demonstrations(
    recordings: Recordings,
    output: Output,
    roles: Roles = None,
    vehicle: Annotated[str | None, Option(help="Actions are shares of its limits; by default of those seen.")] = None,
    step_s: Annotated[float, Option("--step", help="Seconds between actions.")] = 1.0,
    others: Annotated[int, Option(help="How many other entities are observed.")] = 4,
    **shared: Any,
) -> None:
    """Write demonstrations as observation and action arrays (.npz), for imitation learning."""
    arrays = api.export_demonstrations(
        recordings, output, roles=roles, vehicle=vehicle, step_s=step_s, others=others, **shared
    )
    echo(f"Wrote {len(arrays.acts):,} steps to {output} (episodes: {arrays.dones.sum():,}).")
