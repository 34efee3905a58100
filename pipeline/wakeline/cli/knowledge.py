"""Commands on the knowledge base."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wakeline import api
from wakeline.cli.options import (
    End,
    Entity,
    Output,
    RecordingName,
    Recordings,
    Roles,
    Scheduler,
    Start,
    with_reading_options,
)

commands = Typer()
kb = Typer(help="Build and audit the knowledge base that search draws on.", no_args_is_help=True)
commands.add_typer(kb, name="kb")

Base = Annotated[Path | None, Option(metavar="FOLDER", help="Your own base. By default build/knowledge.")]
Entry = Annotated[str, Argument(help="An entry's id, or enough of its beginning.")]


@commands.command()
@with_reading_options
def search(
    recordings: Recordings,
    output: Output,
    entity: Entity = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    role: Roles = None,
    add: Annotated[list[str] | None, Option(metavar="LABEL", help="Also do this, after the rest.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="LABEL", help="Leave this out.")] = None,
    correct: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Do this in place of that.")] = None,
    generality: Annotated[float, Option(help="From 0, the example's own path, to 1, the entry as it is.")] = 0.5,
    hits: Annotated[int, Option(help="The most to return.")] = 5,
    base: Base = None,
    **reading: Any,
) -> None:
    """Find vetted controllers that behave like an entity."""
    table = api.search(
        recordings,
        output,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        roles=role,
        add=add or (),
        drop=drop or (),
        correct=correct or (),
        generality=generality,
        hits=hits,
        base=base,
        **reading,
    )
    print(f"Searched for: {', '.join(table.attrs['labels']) or 'no label'}")
    for hit in table.itertuples():
        figures = f"quality {hit.quality:.0f}, track error {hit.track_error_m:,.0f} m"
        print(f"{hit.rank}. {output.with_name(hit.controller)}: {figures}. {hit.note}")


@kb.command()
def build(
    add: Annotated[
        list[Path] | None, Argument(metavar="[SOURCE]...", help="Scenarios, controllers or folders of them to add.")
    ] = None,
    base: Annotated[
        Path | None, Option("--base", "--output", "-o", metavar="FOLDER", help="By default build/knowledge.")
    ] = None,
    entries: Annotated[int | None, Option(help="Sampled entries. At first 1,000, or 0 with a SOURCE.")] = None,
    variations: Annotated[int | None, Option(help="Of each of your scenarios. At first 4.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same base. At first 0.")] = None,
    remove: Annotated[list[Path] | None, Option(metavar="SOURCE", help="Forget this source.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run, label and store what the base lacks. It remembers its sources and settings."""
    tally = api.kb_build(
        base, add=add or (), remove=remove or (), entries=entries, variations=variations, seed=seed, scheduler=scheduler
    )
    print(
        "{entries:,} entries, besides the built-in ones. {runs:,} runs were new and {reused:,} up to date. "
        "Dropped: {crash:,} for a crash, {contact:,} for a contact, {near_duplicate:,} as near-duplicates.".format(
            **tally
        )
    )


@kb.command("list")
def list_entries(
    label: Annotated[list[str] | None, Option(help="Only entries that have it.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the list as a table instead.")] = None,
    base: Base = None,
) -> None:
    """List the entries, built-in and your own."""
    table = api.kb_list(base, output, labels=label or ())
    for entry in table.itertuples() if output is None else ():
        print(f"{entry.entry}  {entry.kind}  {entry.source}  {entry.labels}{'  (excluded)' * entry.excluded}")
    print(f"{len(table):,} entries")


@kb.command()
def show(
    entry: Entry,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Its picture (.png, .svg, .pdf), controller (.json) or scenario (.yaml)."),
    ] = None,
    base: Base = None,
) -> None:
    """Describe an entry, and draw it."""
    stored = api.kb_show(entry, output, base=base)
    print("Entry {entry}: {entity} of {source}, run by {simulator}.".format(**stored), "Excluded." * stored["excluded"])
    for label in stored["labels"]:
        print("At {start_s:.0f} s, {label} for {seconds:.0f} s, of quality {quality:.0f}.".format(**label))
    print("", *stored["controller"].sentences(), sep="\n")


@kb.command()
def exclude(entry: Entry, reason: Annotated[str, Option(help="Kept beside it.")] = "", base: Base = None) -> None:
    """Keep an entry out of every search, through any rebuild."""
    print(f"Excluded. To take that back, delete its row in {api.kb_exclude(entry, reason=reason, base=base)}.")
