from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli.grouping import Picture
from wakeline.cli.options import Output, Recordings, Scheduler, Seed, with_reading_options

commands = Typer()


@commands.command()
@with_reading_options
def recognize(
    recordings: Recordings,
    output: Output,
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="Your examples. By default, the built-in ones.")
    ] = None,
    maneuver: Annotated[list[str] | None, Option(metavar="NAME", help="Only this manoeuvre.")] = None,
    corrections: Annotated[Path | None, Option(metavar="FILE", help="Labels that override the recogniser.")] = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="Learn the quality from these ratings.")] = None,
    grading: Annotated[Path | None, Option(metavar="FILE", help="Also list the faults that raters penalise.")] = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Find manoeuvres, and give each a quality from 0 to 100."""
    table = api.recognize(
        recordings,
        output,
        examples=examples,
        maneuver=maneuver,
        corrections=corrections,
        ratings=ratings,
        grading=grading,
        scheduler=scheduler,
        **reading,
    )
    found = table["maneuver"][table["quality"] >= 60].value_counts().sort_index()
    listed = ", ".join(f"{name} {count}" for name, count in found.items())
    print(f"Matches of quality 60 or more: {listed or 'none'}. Near misses: {len(table) - found.sum()}.")


@commands.command()
@with_reading_options
def discover(
    recordings: Recordings,
    output: Output,
    picture: Picture = None,
    most: Annotated[int, Option(min=1, max=24, help="The most patterns to propose for each kind of entity.")] = 6,
    seed: Seed = 0,
    **reading: Any,
) -> None:
    """Propose examples of what recurs in recordings that nobody has labelled."""
    table = api.discover(recordings, output, picture=picture or True, most=most, seed=seed, **reading)
    for row in table.drop_duplicates("maneuver").itertuples():
        print(f"{row.maneuver}: {row.instances} instances; {row.description}")
    drawn = picture or output.with_suffix(".png")
    print(f"Patterns: {table['maneuver'].nunique()}, listed in {output} and drawn in {drawn}.")


@commands.command()
@with_reading_options
def agree(
    matches: Annotated[Path, Argument(metavar="MATCHES", help="What `wakeline recognize` wrote.")],
    ratings: Annotated[Path, Option(metavar="FILE", help="The raters' table.")],
    output: Output,
    boundary: Annotated[float, Option(help="The least rating or quality that counts as an instance.")] = 60.0,
    reviewed: Annotated[Path | None, Option(metavar="FILE", help="The spans that the raters looked through.")] = None,
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="The examples, whose own matches are not false.")
    ] = None,
    recordings: Annotated[list[Path] | None, Option(metavar="RECORDING", help="For times given in seconds.")] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="Also write each event with its outcome.")] = None,
    picture: Annotated[Path | None, Option(metavar="FILE", help="Also draw the scatter and the curve.")] = None,
    **reading: Any,
) -> None:
    """Compare matches with ratings."""
    result = api.agree(
        matches,
        ratings,
        output,
        boundary=boundary,
        reviewed=reviewed,
        examples=examples,
        recordings=recordings or None,
        events=events,
        picture=picture,
        **reading,
    )
    for name in ("true_positives", "false_positives", "false_negatives", "unreviewed_matches"):
        print(f"{name.replace('_', ' '):24}{result[name]}")
    for name in ("precision", "recall", "correlation", "correlation_all_events"):
        print(f"{name.replace('_', ' '):24}{_with_interval(result, name)}")
    if (alpha := result["among_raters"]["alpha"]) is not None:
        print(f"{'alpha among raters':24}{alpha:.2f}")
    for unrated in filter(None, (result["unrated_maneuvers"], result["unrated_recordings"])):
        print(f"Nobody rated {_first_few(unrated)}, so those matches count as false. Say what was --reviewed.")
    if unmatched := result["unmatched_ratings"]:
        print(
            f"Ratings that meet no match: {len(unmatched)} (line {_first_few([each['line'] for each in unmatched])})."
        )


def _first_few(names: list[Any]) -> str:
    return ", ".join(map(str, names[:10])) + ", …" * (len(names) > 10)


def _with_interval(result: dict[str, Any], name: str) -> str:
    if result[name] is None:
        return "undefined"
    interval = result[f"{name}_interval"]
    return f"{result[name]:.2f}" + (f" ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
