"""Running a scenario."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

from wakeline.bridges.dis.exercise import DisExercise, check_outside
from wakeline.bridges.sockets import Address
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.output import TRACES_EXTENSIONS, check_extension
from wakeline.overwriting import claim
from wakeline.simulation.run_table import RunTables, events_of, events_path, traces_of, write_run
from wakeline.simulation.scenario.staging import stage


def simulate(
    scenario: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    dis: Address | None = None,
    dis_listen: Address | None = None,
    dis_exercise: int = DisExercise.number,
    dis_application: str = DisExercise.application,
    dis_types: Mapping[str, str] | None = None,
    tacview: Address | None = None,
    ais: Address | None = None,
    speed: float = 1.0,
    say: Callable[[str], None] = lambda message: None,
    **reading: Unpack[Reading],
) -> RunTables:
    """Run a scenario, given as a YAML file or as the same keys, and return its traces and its events.

    The events are written beside the output, as `run.events.csv` for `run.parquet`. With any of the four addresses,
    the run keeps to `speed` times real time, and `say` is told when each link is open and what passed over it.
    The reading options are for the scenario's background.
    """
    hints_of(reading)  # refuses a wrong option, even if there is no background
    if output is not None:
        _check_writable(Path(output))
    if all(address is None for address in (dis, dis_listen, tacview, ais)):
        staged = stage(scenario, seed, reading=reading)
        check_outside(staged, dis_listen)
        run = staged.run()
    else:
        from wakeline.bridges.live import Links, run_live

        links = Links(dis, dis_listen, tacview, ais, DisExercise(dis_exercise, dis_application, dis_types or {}))
        staged, run = run_live(scenario, seed, links, speed, say, reading)
    tables = RunTables(
        traces_of(run, staged.name, staged.start_s, staged.names, staged.sides),
        events_of(run, staged.name, staged.start_s),
    )
    if output is not None:
        write_run(tables, output)
    return tables


def _check_writable(output: Path) -> None:
    """Fail before the run and not after it, since a live one cannot be made again."""
    check_extension(output, TRACES_EXTENSIONS)
    claim(events_path(output))
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if output.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise WakelineError(f"{output}: cannot be written. Choose another path.")
