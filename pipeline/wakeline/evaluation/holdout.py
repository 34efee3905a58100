"""Which stretches a controller learns from, and which it is judged on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wakeline.evaluation.fingerprint import Sources, source_of
from wakeline.geometry.kinds import AIR
from wakeline.runtime.spec import ControllerSpec, Source
from wakeline.simulation.ground import crash_time_s, flight_end_s
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

HELD_OUT_SHARE = 1 / 3
FATAL_S = 10.0  # the last seconds before a crash are no example to follow
_APART_S = 3600.0  # after so long a silence, it is another outing
_SLIVER_S = 2.0  # what rounding leaves between two spans is no demonstration


def to_train_on(listed: Sequence[Demonstration]) -> list[Demonstration]:
    """Return one controller's training part: as the user said, or else all but the last third or so."""
    if any(each.use_given for each in listed):
        return [each for each in listed if each.use == "train"]
    if len(listed) > 1:
        return list(listed[: -max(1, round(len(listed) * HELD_OUT_SHARE))])
    only = listed[0]
    return [only.heard_between(only.start_s, only.end_s - HELD_OUT_SHARE * only.duration_s) or only]


def trained_on(
    spec: ControllerSpec, recordings: Mapping[str, Recording], listed: Sequence[Demonstration]
) -> list[Demonstration]:
    """Return what the controller says that it learned from, as far as these recordings hold it under any name."""
    if not spec.learned_from:
        return [each for each in listed if each.use_given and each.use == "train"]
    names = dict.fromkeys((source.recording, source.entity) for source in spec.learned_from)
    named = [(recordings[name], entity) for name, entity in names if name in recordings]
    tracks = dict.fromkeys([*named, *((each.recording, each.entity_id) for each in listed)])
    sources, shown = Sources(spec.learned_from), {}
    for whole in (Demonstration.whole(recording, entity) for recording, entity in tracks if entity in recording.places):
        for number in np.flatnonzero(sources.within(whole)).tolist():
            if number not in shown and (part := whole.heard_between(sources.start_s[number], sources.end_s[number])):
                shown[number] = replace(part, roles=_roles_listed(part, listed))
    return [shown[number] for number in sorted(shown)]


def _roles_listed(part: Demonstration, listed: Sequence[Demonstration]) -> dict[str, str]:
    """Return the roles of the row most like the part. Rows overlap where an escort passes from one ship to the next."""
    rows = [each for each in listed if overlap(each, part)]
    return min(rows, key=lambda row: abs(row.start_s - part.start_s) + abs(row.end_s - part.end_s), default=part).roles


def unseen(
    listed: Sequence[Demonstration], shown: Sequence[Demonstration], learned_from: Sequence[Source] = ()
) -> list[Demonstration]:
    """Return the rows marked test, or all if none is, less whatever the controller was shown, and each only once."""
    rows = [each for each in listed if each.use == "test"] or list(listed)
    seen, own = Sources([*learned_from, *map(source_of, shown)]), Sources([source_of(row) for row in rows])
    found = []
    for number, row in enumerate(rows):
        copies = own.within(row) & (np.arange(len(rows)) < number) & [not _same_track(row, other) for other in rows]
        parts = [row]
        for sources, held in ((seen, seen.within(row)), (own, copies)):
            for start_s, end_s in zip(sources.start_s[held], sources.end_s[held], strict=True):
                parts = [rest for part in parts for rest in _without(part, start_s, end_s)]
        found += parts
    return found


def _without(part: Demonstration, start_s: float, end_s: float) -> list[Demonstration]:
    if end_s <= part.start_s or part.end_s <= start_s:
        return [part]
    rests = part.heard_between(part.start_s, start_s), part.heard_between(end_s, part.end_s)
    return [rest for rest in rests if rest and rest.duration_s > _SLIVER_S]


def outings(parts: Sequence[Demonstration]) -> list[Demonstration]:
    """Return the parts cut at each long silence, through which nothing should be driven."""
    found: list[Demonstration] = []
    for part in parts:
        time_s = part.report_times_s()
        silences = np.flatnonzero(np.diff(time_s) > _APART_S)
        spans_s = zip([part.start_s, *time_s[silences + 1]], [*time_s[silences], part.end_s], strict=True)
        found += [each for span_s in spans_s if (each := part.heard_between(*span_s))] if len(silences) else [part]
    return found or list(parts)


def to_drive(parts: Sequence[Demonstration]) -> list[Demonstration]:
    """Return what a controller can fairly be asked to repeat."""
    return [_before_any_crash(part) for part in outings(parts)]


def _before_any_crash(part: Demonstration) -> Demonstration:
    """Return a flight without its dive into the ground, and without the wreck that some simulators go on writing."""
    if part.kind != AIR:
        return part
    crash_s = crash_time_s(part.recording, part.entity)
    end_s = flight_end_s(part.recording, part.entity) if crash_s is None else crash_s - FATAL_S
    return part.heard_between(part.start_s, end_s) or part


def runs_into(first: Demonstration, second: Demonstration) -> bool:
    return _same_track(first, second) and abs(second.start_s - first.end_s) <= _SLIVER_S


def _same_track(first: Demonstration, second: Demonstration) -> bool:
    return first.recording is second.recording and first.entity == second.entity


def overlap(first: Demonstration, second: Demonstration) -> bool:
    return _same_track(first, second) and first.start_s < second.end_s and second.start_s < first.end_s
