"""Inducing rule controllers from recorded duels."""

from typing import Unpack

from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.learning.rules import induce
from wakeline.learning.tactics.arming import as_a_fighter
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.composing import rules_of, with_rules
from wakeline.runtime.documents import validated
from wakeline.runtime.flight.mapping import read_mapping
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.selection.demonstrations import Roles, training


def induce_rules(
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
    controls: PathLike | None = None,
    reaction_s: float | None = None,
    sensor_noise_m: float = 0.0,
    variety: float = 0.0,
    timeline: PathLike | None = None,
    **reading: Unpack[Reading],
) -> ControllerSpec:
    """Return the rules that a pilot's duels show.

    `controls` is a mapping's file; without one, a mapping is fitted where the recording has stick data. `timeline`
    is a picture to write of the situations in the demonstrations.
    """
    manner = {"sensor_noise_m": sensor_noise_m, "variety": variety}
    manner |= {} if reaction_s is None else {"reaction_s": reaction_s}
    validated(Rules, manner, "The options")
    mapping = None if controls is None else read_mapping(controls)
    shown = training(
        recordings,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=roles,
        **reading,
    )
    spec = induce.induce_rules(shown, mapping)
    spec = spec if mapping else induce.with_own_controls(spec, shown)
    spec = as_a_fighter(with_rules(spec, rules_of(spec).model_copy(update=manner)), shown)
    if timeline is not None:
        from wakeline.report.pictures import save_picture
        from wakeline.report.situations import duel_timelines, timeline_picture

        save_picture(timeline_picture(duel_timelines(induce.find_duels(shown)[0])), timeline)
    if output is not None:
        write_controller(spec, output)
    return spec
