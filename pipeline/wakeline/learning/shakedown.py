"""A controller driven through its own demonstrations before it is saved, to find what is plainly wrong with it."""

from collections.abc import Sequence

import numpy as np

from wakeline.evaluation.closed_loop import Case, Effort, Outcome, run_cases
from wakeline.evaluation.fidelity import strays_m
from wakeline.evaluation.holdout import to_drive
from wakeline.evaluation.safety import GROUND_STRIKE, GROUNDING, accidents, all_runs
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.standing import standing
from wakeline.evaluation.verdict import comparison
from wakeline.evaluation.windows import CONTROLLER
from wakeline.evaluation.wording import metres
from wakeline.files import PathLike
from wakeline.geometry.kinds import SEA
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso

_EFFORT = Effort(air_windows=24, surface_windows=8, long_parts=4, contacts=False)
_SETTINGS = Settings(runs=1)
_UNSAILED_M = 400.0  # further than this from the vessel's own tracks, the water is not known to be there
_WRECKS = {GROUNDING: "It went aground", GROUND_STRIKE: "It met the ground"}


def shakedown(spec: ControllerSpec, shown: Sequence[Demonstration], land: PathLike | None = None) -> list[str]:
    """Return a warning for going aground, meeting the ground, and losing to a baseline that learns nothing."""
    (outcome,) = run_cases([Case("", spec, [], to_drive(shown), held_out=False)], _SETTINGS, land, _EFFORT)
    scored = standing(outcome)
    warnings = [*_wrecks(outcome), *(_off_the_water(outcome) if land is None else [])]
    if scored.results[scored.best_baseline] in ("loses", "may lose"):
        warnings.append(f"{comparison(scored, scored.best_baseline)} That is on the very tracks that it learned from.")
    return warnings


def _wrecks(outcome: Outcome) -> list[str]:
    runs, warnings = all_runs(outcome), []
    for name, words in _WRECKS.items():
        if found := [(run.trial.demonstration, events[0]) for run in runs if (events := accidents(run, (name,)))]:
            part, first = found[0]
            warnings.append(
                f"{words} in {len(found)} of {len(runs)} runs through its own demonstrations, "
                f"such as at {iso(first.time_s)} in place of {part.entity_id} in {part.recording.name}."
            )
    return warnings


def _off_the_water(outcome: Outcome) -> list[str]:
    """With no coast to go by, a vessel that keeps to a place must keep to where she was seen."""
    parts = outcome.case.judged_on
    if parts[0].kind != SEA or outcome.case.spec.roles:
        return []
    stray_m = max(np.nanmax(strays_m(each, CONTROLLER, parts).values) for each in (outcome.long_runs, outcome.windows))
    warning = (
        f"It may go aground: it strays up to {metres(stray_m)} from the water that the vessel sailed. "
        "Give a coast with --land to check."
    )
    return [warning] if stray_m > _UNSAILED_M else []
