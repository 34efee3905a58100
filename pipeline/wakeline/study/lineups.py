"""The controllers of several members, written with a scenario that runs them together."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from wakeline.files import write_json, write_text
from wakeline.formats.containers import stem as file_stem
from wakeline.formats.recordings import Sources
from wakeline.geometry.kinds import AIR
from wakeline.overwriting import claim
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.selection.members import Members
from wakeline.simulation.start import start_of
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso


def write_lineup(specs: Mapping[str, ControllerSpec], members: Members, sources: Sources, output: Path) -> None:
    """Write each controller, and then a scenario that starts them all as the first demonstration did."""
    named = output.suffix.lower() in (".yaml", ".yml", ".json")
    path, prefix = (output, f"{output.stem}_") if named else (output / "scenario.yaml", "")
    files: dict[str, str] = {}
    for name in specs:
        stem = prefix + re.sub(r"[^\w-]", "_", name)
        while f"{stem}.json".casefold() in map(str.casefold, files.values()):
            stem += "_"
        files[name] = f"{stem}.json"
    for file in (path.name, *files.values()):
        claim(path.with_name(file))
    for name, spec in specs.items():
        write_controller(spec, path.with_name(files[name]))
    first = members[next(iter(specs))][0]
    lineup = {
        name: min(
            members[name], key=lambda each: (each.recording is not first.recording, abs(each.start_s - first.start_s))
        )
        for name in specs
    }
    ids = {shown.entity_id for shown in lineup.values()}
    scenario: dict[str, Any] = {"duration_s": round(max(shown.duration_s for shown in lineup.values()))}
    outsiders = any(ids.isdisjoint(role.entities) for spec in specs.values() for role in spec.roles.values())
    paths = (
        [sources]
        if isinstance(sources, str | os.PathLike)
        else [each for each in sources if isinstance(each, str | os.PathLike)]
    )
    if outsiders and paths:
        source = next((each for each in paths if file_stem(str(each)) == first.recording.name), paths[0])
        scenario["background"] = {
            "file": os.path.relpath(source, path.parent),
            "recording": first.recording.name,
            "start": iso(first.start_s),
        }
    scenario["entities"] = [
        {"id": shown.entity_id, "controller": files[name], "start": _start(shown)} for name, shown in lineup.items()
    ]
    if path.suffix.lower() == ".json":
        write_json(scenario, path)
    else:
        write_text(
            yaml.safe_dump(scenario, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120), path
        )


def _start(shown: Demonstration) -> dict[str, float]:
    start = start_of(shown)
    place = {"lat": round(start.lat, 6), "lon": round(start.lon, 6)} | (
        {"alt_m": round(start.alt_m)} if shown.kind == AIR else {}
    )
    return place | {"heading_deg": round(start.course_deg, 1), "speed_mps": round(start.speed_mps, 1)}
