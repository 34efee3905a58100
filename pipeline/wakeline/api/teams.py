"""A team controller from a recorded group."""

from collections.abc import Sequence
from typing import Unpack

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.formats.shelves import recordings_in
from wakeline.learning.team import fit
from wakeline.runtime.actions.team.action import LEADER
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.selection.demonstrations import training
from wakeline.selection.members import followers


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
        named = [members] if isinstance(members, str) else [str(member) for member in members]
        shown = followers(recordings_in(recordings, **reading), str(leader), named, recording, start, end)
    spec = fit.fit_team(shown)
    if output is not None:
        write_controller(spec, output)
    return spec
