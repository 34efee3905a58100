"""Joining a routine midway: each entity begins at the step that fits its start state."""

from collections.abc import Mapping

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.fitting import WORST_FIT, earliest_that_fits
from wakeline.runtime.flow import Flow
from wakeline.runtime.records import Table
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.tables import ACTIVE, BEGAN, ENDED, JOINED, Tables


def join(tables: Tables, specs: Mapping[int, ControllerSpec], misfit: Floats, time_s: float) -> Ints:
    """Move the entities at these places on to the steps that fit them, and return the rows of those that fit."""
    joining = {id(spec): spec for spec in specs.values()}
    flows = {key: Flow(spec.steps) for key, spec in joining.items()}
    routines = {key: flow.routines() for key, flow in flows.items()}
    fitting = []
    for spec, first in zip(specs.values(), tables.helms["first_step"][list(specs)].tolist(), strict=True):
        end = first + len(spec.steps)
        for routine in routines[id(spec)]:
            number = routine[earliest_that_fits(misfit[first:end][routine])] if routine[1:] else routine[0]
            if number != routine[0]:
                _skip_to(number, flows[id(spec)], tables.steps[first:end], tables.flows, time_s)
            if misfit[first + number] < WORST_FIT:
                fitting.append(first + number)
    return np.array(fitting, dtype=np.int64)


def _skip_to(number: int, flow: Flow, steps: Table, flows: Table, time_s: float) -> None:
    """Leave the steps as if the entity had just come to this one."""
    for earlier in flow.leading_to(number):
        if flow.steps[earlier].takes_helm and not flow.steps[earlier].after:
            flows["dormant"][steps["flow"][earlier]] = True
    # The steps that it is linked after have been done. Those that it needs throughout go on.
    statuses, waiting = {number: ACTIVE}, [number]
    for later in waiting:
        for name, link in flow.steps[later].after.items():
            if (earlier := flow.numbers[name]) not in statuses:
                goes_on = not flow.steps[earlier].takes_helm or (link == "permanent" and statuses[later] == ACTIVE)
                statuses[earlier] = ACTIVE if goes_on else ENDED
                waiting.append(earlier)
    for each, status in statuses.items():
        step, its_flow = steps[each], flows[steps["flow"][each]]
        step["status"], step["began_s"], its_flow["dormant"] = status, time_s, False
        if status == ENDED:
            step["reached_s"], its_flow["left"] = time_s, True
        else:
            step["fresh"] = True
    steps["news"][number] = BEGAN | JOINED
