"""The manoeuvres that the recogniser finds in the runs, against those that it finds in the demonstration."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Interval, Pool, mismatch
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.fidelity import FLOOR, pooled
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window, spread
from wakeline.recognition.labels import BUILT_IN, label_track

_LABELS = ["none", *BUILT_IN]
_MOST_RUNS, _MOST_WINDOWS = 3, 20  # recognition costs more than driving


def maneuver_mix(outcome: Outcome) -> tuple[dict[str, Interval], dict[str, dict[str, float]]]:
    """Return the controller's mismatch and its floor, and each one's share of time by manoeuvre."""

    def pool(windows: list[Window], who: str) -> Pool:
        return pooled(spread(windows, _MOST_WINDOWS), lambda window: _labels(window, who))

    person = pool(outcome.compared, PERSON)
    pools = {CONTROLLER: pool(outcome.compared, CONTROLLER)}
    pools |= {FLOOR: pool(outcome.shown, PERSON)} if outcome.case.held_out and outcome.shown else {}
    mismatches = {who: found for who, each in pools.items() if (found := mismatch(each, person, len(_LABELS)))}
    labels = {PERSON: person.values, CONTROLLER: pools[CONTROLLER].values}
    shares = {
        _LABELS[int(label)]: {who: round(float((values == label).mean()), 3) for who, values in labels.items()}
        for label in np.union1d(*labels.values())
    }
    return mismatches, shares


def _labels(window: Window, who: str) -> Floats:
    """Return a label's number by (run, time). Of several, one relative to the reference stands, then the best."""
    time_s, other = window.time_s, window.reference_track
    target = None if other is None else (time_s, other.lat, other.lon, other.alt_m)
    runs = window.places[who][:, :_MOST_RUNS].swapaxes(0, 1)
    labels = np.zeros((len(runs), len(time_s)))
    for row, (lat, lon, alt_m) in zip(labels, runs, strict=True):
        matches = label_track((time_s, lat, lon, alt_m), window.demonstration.kind, target)
        for match in sorted(matches, key=lambda match: (match.target, match.quality)):
            row[(time_s >= match.start_s) & (time_s <= match.end_s)] = _LABELS.index(match.maneuver)
    return labels
