"""Compiling the kernels ahead of need, by doing a little of each kind of work on the example's recordings."""

import io
from collections.abc import Callable
from contextlib import redirect_stderr

from wakeline.api.learning import learn
from wakeline.api.recognizing import recognize
from wakeline.caches import cache_folder
from wakeline.partitions.code import code_digest
from wakeline.partitions.executors import on_processes
from wakeline.progress import say
from wakeline.study import layout
from wakeline.study.templates import PACKAGE, example_files

# Each list is one process's work. They take about equally long, and share few kernels.
_HOUR, _DAY = "noaa_new_york_2020-06-30_hour.csv.gz", "noaa_new_york_2020-01-01.parquet"
_REHEARSALS: tuple[list[tuple[Callable[..., object], str, dict[str, object]]], ...] = (
    [
        (learn, _HOUR, {"entity": "367639130", "end": 600}),
        (learn, _DAY, {"entity": "367000150", "end": "2020-01-01T05:00Z"}),
    ],
    [
        (learn, "simulated_duels.parquet", {"entity": "pilot", "recording": "simulated_turner_01", "end": 40}),
        (recognize, _HOUR, {}),
    ],
)


def compile_ahead() -> None:
    """Compile now, in two processes, what the commands would otherwise compile at their first run.

    It returns at once if that has been done for this installation.
    """
    done = cache_folder() / "compiled"
    installed = f"{PACKAGE} {code_digest()}"
    if not (done.is_file() and done.read_text(encoding="utf-8") == installed):
        say("Compiling wakeline's numerical code. This is done once after an install, and takes about a minute.")
        if len(list(on_processes(_rehearse, range(len(_REHEARSALS))))) < len(_REHEARSALS):
            for number in range(len(_REHEARSALS)):  # the machine has no room for two
                _rehearse(number)
        done.parent.mkdir(parents=True, exist_ok=True)
        done.write_text(installed, encoding="utf-8")


def _rehearse(number: int) -> None:
    with redirect_stderr(io.StringIO()):
        for command, name, options in _REHEARSALS[number]:
            command(example_files()[layout.RECORDINGS / name], **options)
