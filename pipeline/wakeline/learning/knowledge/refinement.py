"""Fitting a controller's numbers to a recording in closed loop, by Levenberg and Marquardt's method.

Every run of a round shares one world, so a round costs little more than one replay.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.score import energy_m
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge.drafts import Draft
from wakeline.learning.knowledge.example import Query
from wakeline.learning.knowledge.knobs import knobs_of, turned
from wakeline.learning.knowledge.seeds import Data
from wakeline.runtime.storage import from_document
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.vehicles.catalogue import vehicle_for
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

HORIZON_S = {AIR: 240.0, SEA: 3600.0}
_MOST_KNOBS = 120
_ROUNDS, _KEPT = 8, 5
_DAMPINGS = 10.0 ** np.arange(-4.5, 0.6, 0.7)
_WORTH_GOING_ON = 0.94  # of the error, after a round
_STRIDE = 60.0  # the most that one round moves a knob, in its steps
_FAR_STEPS = 200.0  # so far from its first guess, a knob costs as much as the error. It keeps an idle knob in place
_RATE_S = 3.0  # a velocity's error counts as the distance that it makes in so many records


class _Fit:
    def __init__(self, draft: Draft, example: Query) -> None:
        shown = example.shown
        until_s = min(example.as_shown_until_s, shown.start_s + HORIZON_S[shown.kind])
        self.draft, self.knobs = draft, draft.knobs(until_s)[:_MOST_KNOBS]
        self.shown = (_with_target_alone(example) if draft.legs else replace(shown, roles={})).between(0, until_s)
        self.vehicle = vehicle_for(shown.kind, example.limits)
        self.steps = np.array([knob.step for knob in self.knobs])
        self.values = np.array([knob.value for knob in self.knobs])
        self.passed, self.error_m = [self.values], np.inf

    @cached_property
    def entry_values(self) -> Floats:
        values = {knob.keys: knob.value for knob in knobs_of(self.draft.document)}
        return np.array([values[knob.keys] for knob in self.knobs])

    def document(self, values: Floats) -> Data:
        return dict(turned(self.draft.measured, self.knobs, values.tolist()))

    def trial(self, document: Data) -> Trial:
        return Trial(self.shown, from_document(document), self.vehicle)

    def probes(self) -> list[Trial]:
        """Return a run as it stands, and one for a step of each knob."""
        document = self.document(self.values)
        stepped = self.values + self.nudges * self.steps
        moved = [
            turned(document, [knob._replace(value=np.nan)], [to]) for knob, to in zip(self.knobs, stepped, strict=True)
        ]
        return [self.trial(each) for each in (document, *moved)]

    @property
    def nudges(self) -> Floats:
        return np.where(self.values + self.steps > [knob.high for knob in self.knobs], -1.0, 1.0)

    def misses_m(self, drives: Sequence[Drive]) -> Floats:
        """Return east, north and up from the recorded track, by run, axis and time."""
        truth = self.shown.sample(drives[0].time_s)
        lat, lon, alt_m = (np.array([getattr(each.track, name) for each in drives]) for name in ("lat", "lon", "alt_m"))
        misses_m = np.stack([*offset_m(truth.lat, truth.lon, lat, lon), alt_m - truth.alt_m], axis=1)
        return np.asarray(misses_m[:, :, truth.valid])

    def proposals(self, misses_m: Floats) -> list[Floats]:
        """Return a step at each damping. The weights make a sum of squares stand for the energy score."""
        gaps_m = np.linalg.norm(misses_m[0], axis=0)
        self.error_m = float(gaps_m.mean())
        drift_m = _RATE_S * np.diff(misses_m, axis=2, prepend=misses_m[:, :, :1])
        weighted = np.concatenate([misses_m, drift_m], axis=1) / np.sqrt(gaps_m + 0.3 * self.error_m + 1e-3)
        residuals = weighted.reshape(len(weighted), -1)
        slopes = (residuals[1:] - residuals[0]) * self.nudges[:, None]
        pull = gaps_m.sum() / _FAR_STEPS**2
        curvature = slopes @ slopes.T + pull * np.eye(len(slopes))
        gradient = slopes @ residuals[0] + pull * (self.values - self.passed[0]) / self.steps
        scale = np.diag(np.diag(curvature) + np.median(np.diag(curvature)) + 1e-9)
        strides = [-np.linalg.solve(curvature + damping * scale, gradient) for damping in _DAMPINGS]
        bounds = np.array([(knob.low, knob.high) for knob in self.knobs]).T
        return [np.clip(self.values + self.steps * np.clip(each, -_STRIDE, _STRIDE), *bounds) for each in strides]

    def take_best(self, proposals: Sequence[Floats], misses_m: Floats) -> bool:
        """Keep the best, if it is better, and return whether another round is worth its time."""
        errors_m = np.array([energy_m(run_m[:, None]).mean() for run_m in misses_m])
        best, before_m = int(errors_m.argmin()), self.error_m
        if errors_m[best] < before_m:
            self.values, self.error_m = proposals[best], float(errors_m[best])
            self.passed.append(self.values)
        return self.error_m < _WORTH_GOING_ON * before_m


def _with_target_alone(example: Query) -> Demonstration:
    shown, recording = example.shown, example.shown.recording
    rows = [recording.rows(entity) for entity in sorted({shown.entity, example.target} - {-1})]
    pair = Recording(recording.table.iloc[np.r_[tuple(rows)]])
    return replace(shown, recording=pair, entity=pair.index(shown.entity_id))


def refine(jobs: Sequence[tuple[Draft, Query]], generality: float) -> list[list[Data]]:
    """Return each draft fitted to its example, and as it was a few rounds earlier, which may keep a label better.

    Above a generality of a half, it goes back towards its entry.
    """
    fits = [_Fit(*job) for job in jobs]
    going = [fit for fit in fits if fit.knobs and fit.shown.duration_s > 2 * record_every_s(fit.shown.kind)]
    for _ in range(_ROUNDS):
        probed = _misses_m(going, [fit.probes() for fit in going])
        proposals = [fit.proposals(misses_m) for fit, misses_m in zip(going, probed, strict=True)]
        trials = [[fit.trial(fit.document(each)) for each in some] for fit, some in zip(going, proposals, strict=True)]
        tried = zip(going, proposals, _misses_m(going, trials), strict=True)
        going = [fit for fit, some, misses_m in tried if fit.take_best(some, misses_m)]
    back = max(2 * generality - 1, 0.0)
    return [[fit.document(each + back * (fit.entry_values - each)) for each in fit.passed[-_KEPT:]] for fit in fits]


def record_every_s(kind: int) -> float:
    return 1.0 if kind == AIR else 2.0


def drive_each(trials: Sequence[Sequence[Trial]]) -> list[list[Drive]]:
    """Run several lists of trials in as few worlds as may be."""
    flat = [trial for some in trials for trial in some]
    drives: dict[int, Drive] = {}
    for kind in {trial.demonstration.kind for trial in flat}:
        alike = [trial for trial in flat if trial.demonstration.kind == kind]
        drives |= zip(map(id, alike), drive(alike, record_every_s=record_every_s(kind)), strict=True)
    return [[drives[id(trial)] for trial in some] for some in trials]


def _misses_m(fits: Sequence[_Fit], trials: Sequence[Sequence[Trial]]) -> list[Floats]:
    return [fit.misses_m(drives) for fit, drives in zip(fits, drive_each(trials), strict=True)]
