"""A duel that ends in a crash or a kill. Its last seconds are no example to follow."""

import numpy as np

from wakeline.evaluation.holdout import FATAL_S
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.recognition.events.losses import losses
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.simulation.ground import crash_time_s, flight_end_s
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

_KILL_S = 5.0
_SOON_S, _TOGETHER_S = 4.0, 0.3
_FIGHTING_M = 5000.0


def before_the_end(duel: Demonstration) -> tuple[Demonstration, str]:
    """Return the duel without its fatal last seconds, and a sentence that says so, or none."""
    recording, other = duel.recording, duel.recording.index(duel.roles[OPPONENT])
    endings = [
        (when_s - spared_s, when_s, f"{recording.ids[entity]} {what}")
        for entity, rival in ((duel.entity, other), (other, duel.entity))
        for when_s, spared_s, what in _fates(recording, entity, rival)
        if duel.start_s < when_s < duel.end_s + _SOON_S
    ]
    if not endings:
        return duel, ""
    end_s, when_s, what = min(endings)
    kept = duel.between(duel.start_s, max(end_s, duel.start_s))
    into_s = when_s - recording.first_s.min()
    return kept, (
        f"The fight in {recording.name} ends in {'a crash' if 'ground' in what else 'a kill'}: {what} {into_s:.0f} s "
        f"into the recording. Its last {duel.end_s - kept.end_s:.0f} s are left out."
    )


def _fates(recording: Recording, entity: int, rival: int) -> list[tuple[float, float, str]]:
    end_s, fates = flight_end_s(recording, entity), []
    if (crash_s := crash_time_s(recording, entity)) is not None:
        fates.append((crash_s, FATAL_S, "hits the ground"))
    # Aircraft that vanish together were taken out of the exercise.
    alone = np.count_nonzero((recording.kind == AIR) & (np.abs(recording.last_s - end_s) < _TOGETHER_S)) < 2
    if alone and flight_end_s(recording, rival) > end_s + max(_SOON_S, 3 * recording.step_s[entity]):
        both = recording.sample([entity, rival], end_s)
        if distance_m(both.lat[0], both.lon[0], both.lat[1], both.lon[1]) < _FIGHTING_M:
            fates.append((end_s, _KILL_S, "is lost while the other flies on"))
    hits_s = [loss.start_s for loss in losses(recording) if loss.entity == entity and loss.target >= 0]
    return fates + [(hit_s, _KILL_S, "is hit") for hit_s in hits_s]
