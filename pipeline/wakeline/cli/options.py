"""The arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

from wakeline.errors import WakelineError

Command: TypeAlias = Callable[..., None]

Recordings = Annotated[list[Path], Argument(metavar="RECORDING...", help="Recorded tracks: files or folders of them.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write; its extension sets the format.")]
Entity = Annotated[str | None, Option(metavar="ID", help="The entity's id, as the recording writes it.")]
RecordingName = Annotated[str | None, Option("--recording", metavar="NAME", help="Only this recording.")]
Start = Annotated[str | None, Option(metavar="TIME", help="From this UTC time, or seconds into the recording.")]
End = Annotated[str | None, Option(metavar="TIME", help="Until this UTC time, or seconds into the recording.")]
Demonstrations = Annotated[
    Path | None, Option(metavar="FILE", help="A table, in place of --entity, --recording, --start and --end.")
]
Examples = Annotated[
    Path | None, Option(metavar="FILE", help="Examples of the manoeuvres that the demonstrations table names.")
]
Roles = Annotated[list[str] | None, Option("--role", metavar="NAME=ID", help="The entity that fills a role.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Land = Annotated[Path | None, Option(metavar="FILE", help="The coast, as GeoJSON, or 'world' for the built-in one.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:8786.")]
Study = Annotated[Path, Argument(metavar="[STUDY]", help="The study's folder.")]
Host = Annotated[str, Option(help="Beyond loopback, the printed address carries a token that every visitor needs.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")]


def reading_options(
    column: Annotated[list[str] | None, Option(metavar="OURS=THEIRS", help="A table's column: lat=Breite.")] = None,
    unit: Annotated[list[str] | None, Option(metavar="COLUMN=UNIT", help="A column's unit: alt_m=ft.")] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read 01/02/2024.")] = None,
    origin: Annotated[
        str | None, Option(metavar="LAT,LON[,HEIGHT_M]", help="Places a table of local east, north and up.")
    ] = None,
    kind: Annotated[
        str | None, Option(metavar="air|sea|ground|other", help="For entities whose file does not say.")
    ] = None,
) -> dict[str, Any]:
    columns, units = _pairs(column, "--column", "lat=Breite"), _pairs(unit, "--unit", "alt_m=ft")
    date_order, kind = date_order and date_order.lower(), kind and kind.lower()
    return {"columns": columns, "units": units, "date_order": date_order, "origin": origin, "kind": kind}


def _pairs(given: list[str] | None, option: str, example: str) -> dict[str, str]:
    for pair in given or []:
        if "=" not in pair:
            raise WakelineError(f"{option} {pair}: has no '='. Write it like {option} {example}.")
    return dict(pair.split("=", 1) for pair in given or [])


def selection_options(
    entity: Entity = None,
    recording: RecordingName = None,
    start: Start = None,
    end: End = None,
    demonstrations: Demonstrations = None,
    examples: Examples = None,
) -> dict[str, Any]:
    return locals()


def with_reading_options(command: Command) -> Command:
    """Give a command the options for reading recordings. They arrive in its `**` keywords, as the API takes them."""
    return _with_options(command, reading_options, len(signature(command).parameters))


def with_selection_options(command: Command) -> Command:
    """Give a command the options that name demonstrations, in the same way. Its help lists them after the output."""
    return _with_options(command, selection_options, list(signature(command).parameters).index("output") + 1)


def _with_options(command: Command, options: Callable[..., dict[str, Any]], place: int) -> Command:
    """A command may declare one of the shared options itself, to give it another type or help."""
    declared = signature(command).parameters
    added = {name: declared.get(name, each) for name, each in signature(options).parameters.items()}
    own = [each for each in declared.values() if each.kind != Parameter.VAR_KEYWORD and each.name not in added]

    @wraps(command)
    def run(**given: Any) -> None:
        shared = options(**{name: given.pop(name) for name in added})
        command(**given, **shared)

    every = [*own[:place], *added.values(), *own[place:]]
    run.__signature__ = signature(command).replace(parameters=every)  # type: ignore[attr-defined]
    return run
