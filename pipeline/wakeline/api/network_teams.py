"""Whom `extract-network --team` learns, and the scenario that runs them together."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import yaml

from wakeline.api.selection import parse_roles, recordings_in, select_in
from wakeline.errors import WakelineError
from wakeline.files import write_json, write_text
from wakeline.formats.containers import stem as file_stem
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.geometry.kinds import AIR
from wakeline.overwriting import claim
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.simulation.start import start_of
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso

Team: TypeAlias = dict[str, ControllerSpec]
Members: TypeAlias = dict[str, list[Demonstration]]


def team_members(sources: Sources, entities: list[str], options: dict[str, Any], reading: Reading) -> Members:
    recordings, named = recordings_in(sources, **reading), options.pop("roles")
    listed: Sequence[str | None] = entities or (None,)
    shown = [each for entity in listed for each in select_in(recordings, entity, **options)]
    if len(entities) == 1:
        shown += _group_mates(shown)
    shown = [each for each in shown if each.use == "train"]
    by_controller = len({each.controller for each in shown}) > 1
    roles = parse_roles(named, "--role")
    members: Members = {}
    for each in shown:
        for entity in roles.values():
            each.recording.index(entity)  # refuses an unknown id
        others = {name: entity for name, entity in roles.items() if entity != each.entity_id}
        name = each.controller if by_controller else each.entity_id
        members.setdefault(name, []).append(replace(each, roles=each.roles | others))
    if len(members) < 2:
        raise WakelineError(
            "--team found no second member. List them, as in --entity A --entity B, or leave --team out."
        )
    return members


def _group_mates(shown: Sequence[Demonstration]) -> list[Demonstration]:
    """Return the same spans of those who move in one group with the entity."""
    from wakeline.recognition.groups import find_groups

    mates = []
    for each in shown:
        leaders = find_groups(each.recording).leader
        for mate in np.flatnonzero(leaders == leaders[each.entity]).tolist():
            span = Demonstration.whole(each.recording, each.recording.ids[mate]).heard_between(each.start_s, each.end_s)
            mates += [span] if span and mate != each.entity else []
    return mates


def write_team(specs: Team, members: Members, sources: Sources, output: Path) -> None:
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
