"""A team controller from a recorded group."""

from collections.abc import Sequence
from typing import Unpack

from wakeline.api.selection import Table, recordings_in, select_in, training
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.learning.team import fit
from wakeline.recognition.groups import find_groups
from wakeline.runtime.actions.team.action import LEADER
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


def fit_team(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    leader: str | None = None,
    members: Sequence[str] = (),
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    **reading: Unpack[Reading],
) -> ControllerSpec:
    """Fit the forces and weights of the members that follow a leader. By default they are the leader's group."""
    roles = None if leader is None else {LEADER: str(leader)}
    if demonstrations is not None:
        if members:
            raise WakelineError("--demonstrations lists the members itself. Leave out --member.")
        shown = training(
            recordings, demonstrations=demonstrations, roles=roles, recording=recording, start=start, end=end, **reading
        )
    elif leader is None:
        raise WakelineError(
            "No leader is named. Pass --leader ID; `wakeline group` lists the groups and their leaders."
        )
    else:
        read = recordings_in(recordings, **reading)
        led = select_in(read, str(leader), recording, start, end)
        named = [members] if isinstance(members, str) else [str(member) for member in members]
        shown = [
            each
            for span in led
            for member in dict.fromkeys(named or _group_of(span))
            if member != span.entity_id
            for each in select_in(read, member, span.recording.name, start, end, None, roles)
        ]
        if not shown:
            raise NothingToLearnError(f"Nothing keeps company with {leader}. Name those that follow it with --member.")
    spec = fit.fit_team(shown)
    if output is not None:
        write_controller(spec, output)
    return spec


def _group_of(leader: Demonstration) -> list[str]:
    """Return the ids of those that keep with the leader within its span."""
    recording = leader.recording
    within = Recording(recording.table[(recording.time_s >= leader.start_s) & (recording.time_s <= leader.end_s)])
    group = find_groups(within).leader
    return [id_ for id_, its in zip(within.ids, group, strict=True) if its == group[within.index(leader.entity_id)]]
