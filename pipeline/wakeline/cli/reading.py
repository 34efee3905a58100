from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from wakeline import api
from wakeline.cli.options import Output, Recordings, Scheduler, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def ingest(
    recordings: Recordings,
    output: Output,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Also write the summary, as JSON.")] = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Read recordings into one clean traces table, and say what was left out."""
    print(api.ingest(recordings, output, summary=summary, scheduler=scheduler, **reading).summary)
