"""Commands on a study."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli import options
from wakeline.cli.options import Land, Recordings, Roles, Seed, Study, with_reading_options, with_selection_options
from wakeline.study import layout

commands = Typer()

_MARKS = {True: "ok ", False: "NOT", None: " ? "}


@commands.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The study's folder.")],
    example: Annotated[bool, Option("--example", help="With the example's recordings and tables.")] = False,
) -> None:
    """Make a study folder in which `dvc repro` runs the whole pipeline, or bring one up to date."""
    study = api.init(folder, example=example)
    if sys.stderr.isatty():  # a script is not kept waiting
        api.compile_ahead()
    first = ""
    if not layout.visible_files(study / layout.RECORDINGS, "**/*"):
        first = "Put recordings in data/recordings. "
    print(f"The study is in {study}. {first}Run `dvc repro` there, then open reports/index.html.")


@commands.command("compile")
def compile_ahead() -> None:
    """Compile now, on two cores, what the other commands would compile at their first run."""
    api.compile_ahead()


@commands.command()
def stage(name: Annotated[str, Argument(help="A stage of dvc.yaml.")], study: Study = Path()) -> None:
    """Run one stage of a study, as `dvc repro` does."""
    for line in api.stage(name, study):
        print(line)


@commands.command()
@with_reading_options
@with_selection_options
def evaluate(
    recordings: Recordings,
    controller: Annotated[list[Path], Option(metavar="PATH", help="A controller file, or a folder of them.")],
    output: Annotated[Path | None, Option("--output", "-o", help="All findings, as JSON.")] = None,
    role: Roles = None,
    params: Annotated[Path | None, Option(metavar="FILE", help="A params.yaml with the thresholds.")] = None,
    land: Land = None,
    scheduler: options.Scheduler = None,
    **shared: Any,
) -> None:
    """Drive controllers on what they were not fitted to, and give each a verdict."""
    evaluation = api.evaluate(
        recordings, output, controllers=controller, roles=role, params=params, land=land, scheduler=scheduler, **shared
    )
    for each in evaluation["controllers"]:
        print(f"{each['name']}: {each['verdict']}", *(f"  Held out: {span}" for span in each["held_out"]), sep="\n")
        for check in each["checks"]:
            print(f"  {_MARKS[check['passed']]} {check['text']} {check['advice']}".rstrip())


@commands.command()
def report(
    study: Annotated[Path, Argument(metavar="[STUDY]", help="A study, or the JSON that evaluate wrote.")] = Path(),
    output: Annotated[Path | None, Option("--output", "-o", help="By default reports/index.html.")] = None,
) -> None:
    """Write the report, as one offline page."""
    print(f"The report is at {api.report(study, output)}")


@commands.command()
def rate(
    study: Study = Path(),
    output: Annotated[Path | None, Option("--output", "-o", help="Write the page as one HTML file to send.")] = None,
    seed: Seed = 0,
    host: options.Host = "127.0.0.1",
    port: options.Port = 0,
) -> None:
    """Open a blind page on which people rate recorded and simulated runs."""
    api.rate(study, output, seed=seed, host=host, port=port)
    if output:
        print(f"Send {output} to the rater, and put the CSV that comes back in data/answers.")


@commands.command()
@with_reading_options
def console(
    scenario: Annotated[Path | None, Argument(metavar="[SCENARIO]", help="A scenario to open.")] = None,
    study: Annotated[Path | None, Option(metavar="DIR", help="The only folder that it reads and writes.")] = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = 0,
    **reading: Any,
) -> None:
    """Demonstrate, correct and run an exercise live, in a browser."""
    api.console(scenario, study=study, host=host, port=port, **reading)
