"""Each arrival driven in closed loop, so that the time on station ends when the teacher's did.

Our helmsman does not slow down just as the teacher does. Ten seconds lost at each station would put every later leg a
hundred metres further out.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wakeline.learning.limits import SPARSE_S
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.stage import Stage
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.runtime.steps import Step
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

_RUN_IN_S = 150.0  # of the way there, which is enough to hold all the slowing down
_TRIAL_S = 250.0
_MOST_TRIALS = 5  # of each manner of arriving
_FREE_TRIM = 0.03  # of a time on station; beyond that it would no longer read as it was shown
_BORNE_S = 12.0  # but to arrive sooner by more than this does the greater harm
_MOST_TRIM = 0.2


def rehearsed(steps: Sequence[Step], stages: Sequence[Stage], limits: Limits) -> list[Step]:
    """Return the steps, each arriving in the manner nearest to the teacher's, and with its time there trimmed."""
    steps, trials, keys = list(steps), [], []
    for number, stage in enumerate(stages):
        shown = [phase for phase in stage.column if _shows_arrival(phase)][:_MOST_TRIALS]
        manners = _manners(steps[number]) if stage.stops or stage.account.kind == "maintain_station" else []
        for phase in shown if manners and not stage.route else ():
            run_in = _run_in(phase, stage.account.players.get(phase.scene), getattr(steps[number].chosen, "target", ""))
            for manner, step in enumerate(manners):
                alone = step.model_copy(update={"after": {}, "when": []})
                spec = ControllerSpec(limits=limits, roles=dict.fromkeys(run_in.roles, Role()), steps=[alone])
                trials.append(Trial(run_in, spec))
                keys.append((number, manner, phase.reached_s))
    late_s: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (number, manner, reached_s), driven in zip(keys, drive(trials), strict=True):
        arrived_s = next((each.time_s for each in driven.events if each.event == "goal"), driven.time_s[-1])
        late_s[number][manner].append(arrived_s - reached_s)
    for number, by_manner in late_s.items():
        best = min(by_manner, key=lambda manner: np.abs(by_manner[manner]).mean())
        steps[number] = _manners(steps[number])[best]
        if number + 1 < len(stages):
            steps[number + 1] = _trimmed(steps[number + 1], float(np.median(by_manner[best])))
    return steps


def _shows_arrival(phase: Phase) -> bool:
    scene = phase.scene
    return not scene.flies and scene.fix_s <= SPARSE_S and phase.reached_s - phase.start_s > 4 * scene.step_s


def _manners(step: Step) -> list[Step]:
    if step.maintain_station is None:
        return [step]
    stations = (step.maintain_station.model_copy(update={"brisk": brisk}) for brisk in (False, True))
    return [step.model_copy(update={"maintain_station": station}) for station in stations]


def _run_in(phase: Phase, reference: int | None, role: str) -> Demonstration:
    """Return the last of the way to a goal, in a recording without the bystanders."""
    shown = phase.scene.shown
    entities = sorted({shown.entity, shown.entity if reference is None else reference})
    recording = Recording(pd.concat([shown.recording.table.iloc[shown.recording.rows(each)] for each in entities]))
    start_s = max(phase.start_s, phase.reached_s - _RUN_IN_S)
    roles = {} if reference is None else {role: shown.recording.ids[reference]}
    return Demonstration(recording, entities.index(shown.entity), start_s, start_s + _TRIAL_S, roles)


def _trimmed(step: Step, late_s: float) -> Step:
    """A time is measured from the edge of the tolerance and so runs long, which leaves more room to shorten it."""
    if not step.when or not (shown_s := step.when[0].on_station_s) or abs(late_s) < 2.0:
        return step
    longer_s = min(max(_FREE_TRIM * shown_s, -late_s - _BORNE_S), _MOST_TRIM * shown_s)
    trigger, trim_s = step.when[0], round(float(np.clip(late_s, -longer_s, _MOST_TRIM * shown_s / 2)))
    note = f"shown as {shown_s:.0f} s, but we arrive {abs(late_s):.0f} s {'later' if late_s > 0 else 'sooner'}"
    evidence = trigger.evidence and trigger.evidence.model_copy(update={"note": note})
    return step.model_copy(
        update={"when": [trigger.model_copy(update={"on_station_s": shown_s - trim_s, "evidence": evidence})]}
    )
