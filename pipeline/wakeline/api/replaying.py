"""A controller driven inside a recording."""

import math
from dataclasses import replace
from typing import Unpack

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment, resolve_time
from wakeline.formats.options import Reading
from wakeline.formats.output import TRACES_EXTENSIONS, check_extension
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.overwriting import claim
from wakeline.progress import say
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import Roles, check_drivable, parse_roles, select
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.replay_table import check_size, default_span, tables_of
from wakeline.simulation.run_table import RunTables, events_path, write_run
from wakeline.simulation.vehicles.catalogue import vehicle_named
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso

MAX_RUNS = 10_000


def replay(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    controller: PathLike | ControllerSpec,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    roles: Roles = None,
    vehicle: str | None = None,
    land: PathLike | None = None,
    seed: int = 0,
    runs: int = 1,
    **reading: Unpack[Reading],
) -> RunTables:
    """Let the controller drive the entity while all others follow the recording, and return traces and events.

    Of a demonstrations table, the rows under the controller's name are driven, or all if it has none there. Each is
    driven `runs` times, and those runs spread over what the controller may do. A second run in one recording is named
    `RECORDING#2`.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise WakelineError(f"--runs is {runs}. Give a whole number from 1 to {MAX_RUNS:,}.")
    if output is not None:
        check_extension(output, TRACES_EXTENSIONS)
        claim(events_path(output))
    spec = controller if isinstance(controller, ControllerSpec) else read_controller(controller)
    if unknown := parse_roles(roles, "--role").keys() - spec.roles.keys():
        raise WakelineError(f"--role: the controller has no role {min(unknown)!r}. It has: {', '.join(spec.roles)}.")
    shown = select(
        recordings,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=roles,
        **reading,
    )
    if demonstrations is None:
        shown = [_until(each, end, spec) for each in shown]
    shown = [each for each in shown if each.controller == spec.name] or shown
    if not shown:
        raise WakelineError("The demonstrations table has no rows, so there is nothing to drive. Add one.")
    if not vehicle:
        check_drivable("The controller" if spec is controller else str(controller), spec.limits, shown)
    check_size(shown, runs)
    named = vehicle_named(vehicle) if vehicle else None
    trials = [Trial(each, spec, named, run=run, runs=runs) for each in shown for run in range(runs)]
    tables = tables_of(drive(trials, seed, land=land, contacts=True))
    if output is not None:
        write_run(tables, output)
    return tables


def _until(shown: Demonstration, end: Moment, spec: ControllerSpec) -> Demonstration:
    """A replay goes on after the entity's own last report."""
    end_s = resolve_time(end, float(shown.recording.first_s.min()), place="--end")
    if math.isnan(end_s):
        return default_span(shown, spec)
    if end_s > (last_s := float(shown.recording.last_s.max())):
        say(f"{shown.recording.name} ends at {iso(last_s)}, before --end, so the run stops there.")
    return replace(shown, end_s=min(end_s, last_s))
