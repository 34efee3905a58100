"""The members of a team: those named, or else the group of the one who is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.shelves import recordings_in
from wakeline.partitions.pieces import Shelf
from wakeline.runtime.actions.team.action import LEADER
from wakeline.selection.demonstrations import parse_roles, select_in
from wakeline.selection.maneuvers import Maneuvers
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

Members: TypeAlias = dict[str, list[Demonstration]]


def team_members(sources: Sources, entities: list[str], options: dict[str, Any], reading: Reading) -> Members:
    recordings, named = recordings_in(sources, **reading), options.pop("roles")
    maneuvers = Maneuvers(options.pop("examples"))
    listed: Sequence[str | None] = entities or (None,)
    shown = [each for entity in listed for each in select_in(recordings, entity, maneuvers=maneuvers, **options)]
    if len(entities) == 1:
        shown += [
            span
            for each in shown
            for mate in _group_mates(each)
            if (span := Demonstration.whole(each.recording, mate).heard_between(each.start_s, each.end_s))
        ]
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


def followers(
    recordings: Shelf,
    leader: str,
    named: Sequence[str],
    recording: str | None,
    start: Moment,
    end: Moment,
) -> list[Demonstration]:
    """Return the demonstrations of the members that follow a leader. If none is named, they are the leader's group."""
    shown = [
        each
        for span in select_in(recordings, leader, recording, start, end)
        for member in dict.fromkeys(named or _group_mates(span))
        if member != span.entity_id
        for each in select_in(recordings, member, span.recording.name, start, end, None, {LEADER: leader})
    ]
    if not shown:
        raise NothingToLearnError(f"Nothing keeps company with {leader}. Name those that follow it with --member.")
    return shown


def _group_mates(shown: Demonstration) -> list[str]:
    """Return the ids of those that keep with the entity within its span."""
    from wakeline.recognition.groups import find_groups

    recording = shown.recording
    within = Recording(recording.table[(recording.time_s >= shown.start_s) & (recording.time_s <= shown.end_s)])
    group = dict(zip(within.ids, find_groups(within).leader, strict=True))
    return [id_ for id_, its in group.items() if its == group.get(shown.entity_id) and id_ != shown.entity_id]
