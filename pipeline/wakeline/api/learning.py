"""Learning whichever kind of controller suits the demonstrations."""

from collections.abc import Mapping
from typing import Any, Unpack

from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.learning.choice import learn_best
from wakeline.learning.learners import Options
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.selection.demonstrations import Roles, training
from wakeline.study.usual_base import open_usual_base


def learn(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    roles: Roles = None,
    literal: bool = False,
    team: bool = False,
    land: PathLike | None = None,
    **reading: Unpack[Reading],
) -> ControllerSpec | Mapping[str, ControllerSpec]:
    """Return the controller of whichever learner does best on a part of the demonstrations that was left out.

    Its first note says why, and its warnings say what went wrong when it was driven. `land` is a coast, as GeoJSON.
    `examples` shows the manoeuvres that rows of `demonstrations` name.

    With `team`, return a network for each member, as `extract_network` does.
    """
    whom: dict[str, Any] = {"entity": entity, "recording": recording, "start": start, "end": end}
    whom |= {"demonstrations": demonstrations, "examples": examples, "roles": roles, **reading}
    if team:
        from wakeline.api.networks import extract_network

        return extract_network(recordings, output, literal=literal, team=True, **whom)
    spec = learn_best(training(recordings, **whom), Options(literal, open_base=open_usual_base), land)
    if output is not None:
        write_controller(spec, output)
    return spec
