"""Running scenarios."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer, echo

from wakeline import api
from wakeline.cli.options import Output, with_reading_options

commands = Typer()

_LOCAL = "[HOST:]PORT"


@commands.command()
@with_reading_options
def simulate(
    scenario: Annotated[Path, Argument(help="A scenario, in YAML.")],
    output: Output,
    seed: Annotated[int | None, Option(min=0, help="Replaces the scenario's seed.")] = None,
    dis: Annotated[str | None, Option(metavar="HOST:PORT", help="Send DIS Entity State PDUs there.")] = None,
    dis_listen: Annotated[str | None, Option(metavar=_LOCAL, help="Bring in the DIS entities heard there.")] = None,
    dis_exercise: Annotated[int, Option(help="The DIS exercise's number.")] = 1,
    dis_application: Annotated[str, Option(metavar="SITE:APPLICATION", help="Our part of a DIS id.")] = "1:3100",
    dis_types: Annotated[
        list[str] | None, Option("--dis-type", metavar="ID=TYPE", help="A DIS type, as in ferry=1.3.0.61.0.0.0.")
    ] = None,
    tacview: Annotated[str | None, Option(metavar=_LOCAL, help="Serve Tacview's telemetry, usually on 42674.")] = None,
    ais: Annotated[str | None, Option(metavar=_LOCAL, help="Serve NMEA AIS over TCP, usually on 10110.")] = None,
    speed: Annotated[float, Option(help="How many times faster than real time a run with links goes.")] = 1.0,
    **reading: Any,
) -> None:
    """Run a scenario, and write its tracks with its events beside them.

    With DIS or a feed it runs in real time, and Ctrl-C keeps the run so far. A port with no host means loopback.
    """
    traces, events = api.simulate(
        scenario,
        output,
        seed=seed,
        dis=dis,
        dis_listen=dis_listen,
        dis_exercise=dis_exercise,
        dis_application=dis_application,
        dis_types=dict(each.rpartition("=")[::2] for each in dis_types or ()),
        tacview=tacview,
        ais=ais,
        speed=speed,
        say=partial(echo, err=True),
        **reading,
    )
    counts = events["event"].value_counts()
    kinds = ["contact", "grounding", *(kind for kind in ("ground_strike", "shot", "kill") if kind in counts)]
    mishaps = ", ".join(f"{kind.replace('_', ' ')}s: {counts.get(kind, 0)}" for kind in kinds)
    echo(f"Wrote {len(traces):,} rows to {output}, and {len(events):,} events beside it ({mishaps}).")
