"""Learning a whole port's or airfield's traffic."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import Recordings, Scheduler, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def populate(
    recordings: Recordings,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="For the scenario and its controllers.")],
    identify: Annotated[bool, Option("--identify", help="Keep the real ids and the date.")] = False,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Fill a port or an airfield with traffic like the recordings'."""
    found = api.populate(recordings, output, identify=identify, scheduler=scheduler, **reading)
    print("Found", ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in found.counts.items()) + ".")
    for line in found.left_out:
        print(f"Left out {line}")
    print(f"Run it with: wakeline simulate {output / 'scenario.yaml'} -o run.parquet")
