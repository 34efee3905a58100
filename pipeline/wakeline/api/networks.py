"""Extracting behaviour networks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, overload

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.learning.network import extract
from wakeline.learning.network.authoring import authored_network
from wakeline.learning.network.log import read_log
from wakeline.learning.network.members import extract_members
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.selection.demonstrations import Roles, training
from wakeline.selection.members import team_members
from wakeline.study.lineups import write_lineup
from wakeline.traces.demonstration import Demonstration


@overload
def extract_network(
    recordings: Sources, output: PathLike | None = None, *, team: Literal[False] = False, **options: Any
) -> ControllerSpec: ...
@overload
def extract_network(
    recordings: Sources, output: PathLike | None = None, *, team: Literal[True], **options: Any
) -> dict[str, ControllerSpec]: ...
@overload
def extract_network(
    recordings: Sources, output: PathLike | None = None, *, team: bool, **options: Any
) -> ControllerSpec | dict[str, ControllerSpec]: ...
def extract_network(  # type: ignore[misc]
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | Sequence[str] | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    roles: Roles = None,
    literal: bool = False,
    team: bool = False,
    log: Table | None = None,
    **reading: Unpack[Reading],
) -> ControllerSpec | dict[str, ControllerSpec]:
    """Return the behaviour network that one or several demonstrations show.

    With `team`, return one for each member, by name. The members are the entities listed, the group of a single one,
    or the controllers of a demonstrations table. `output` is then a folder for them and for a scenario that runs them
    together, or the path of that scenario.
    """
    if literal and log is not None:
        raise WakelineError("--literal keeps to the path, and --log to the instructor's orders. Choose one.")
    entities = [] if entity is None else [entity] if isinstance(entity, str | int) else list(entity)
    options: dict[str, Any] = {
        "recording": recording,
        "start": start,
        "end": end,
        "demonstrations": demonstrations,
        "examples": examples,
        "roles": roles,
    }
    if team:
        members = team_members(
            recordings, [part.strip() for each in entities for part in str(each).split(",")], options, reading
        )
        specs = (
            extract_members(members, literal=literal)
            if log is None
            else {name: _authored(shown, log) for name, shown in members.items()}
        )
        if output is not None:
            write_lineup(specs, members, recordings, Path(output))
        return specs
    if len(entities) > 1:
        raise WakelineError(
            "Several entities are named. Pass --team for a controller each, or --demonstrations for one from all."
        )
    shown = training(recordings, entity=next(iter(entities), None), **options, **reading)
    spec = extract.extract_network(shown, literal=literal) if log is None else _authored(shown, log)
    if output is not None:
        write_controller(spec, output)
    return spec


def _authored(shown: Sequence[Demonstration], log: Table) -> ControllerSpec:
    return authored_network(shown, read_log(log, shown))
