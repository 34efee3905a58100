"""A population as a folder: a scenario laid out for a person to edit, and its controllers."""

from pathlib import Path
from typing import Any

import yaml

from wakeline.files import write_text
from wakeline.learning.traffic.population import Population
from wakeline.overwriting import claim
from wakeline.runtime.storage import write_controller

SCENARIO = "scenario.yaml"
_HEADER = """\
# Traffic learned by `wakeline populate`. Edit start_time, duration_s, seed and record_every_s freely, and add entities
# of your own. Under traffic, `density` scales it, `without` drops classes, and `keep_out` takes {lat, lon, radius_m}.
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def write_population(population: Population, folder: Path) -> Path:
    """Return the scenario's path. Nothing is written if any of the files would replace one that a person made."""
    files = {folder / f"{name}.json": spec for name, spec in population.controllers.items()}
    for path in (folder / SCENARIO, *files):
        claim(path)
    for path, spec in files.items():
        write_controller(spec, path)
    text = yaml.dump(population.scenario, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)
    write_text(_HEADER + text, folder / SCENARIO)
    return folder / SCENARIO
