"""Fights at long range, which show by their missiles. The aircraft need never come near each other."""

import numpy as np

from wakeline.geometry.kinds import AIR
from wakeline.motion.pairs import pair
from wakeline.recognition.events.losses import alive_until_s
from wakeline.recognition.matches import Match
from wakeline.recognition.trips import runs_of
from wakeline.simulation.shots import Shot, fired
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

ENGAGEMENT = "engagement"

_FAR_M = 5000.0  # a nearer shot is part of a duel
_REACH_M = 100_000.0  # about the range of a fighter's radar
_STEP_S, _LEAST_S = 1.0, 60.0


def find_engagements(recording: Recording) -> list[Match]:
    """Return the spells in which an aircraft has an opponent in reach, and fires a missile from afar or is fired at."""
    shots = [
        shot
        for shot in fired(recording)
        if shot.guided and shot.range_m > _FAR_M and (recording.kind[[shot.entity, shot.target]] == AIR).all()
    ]
    parties = sorted({entity for shot in shots for entity in (shot.entity, shot.target)})
    return [found for entity in parties for found in _spells(recording, entity, shots)]


def _spells(recording: Recording, entity: int, shots: list[Shot]) -> list[Match]:
    """An opponent is whoever it exchanged a shot with, or anyone on the same side as that one."""
    own = [shot for shot in shots if entity in (shot.entity, shot.target)]
    shot_s = np.array([shot.start_s for shot in own])
    others = np.array([shot.target if shot.entity == entity else shot.entity for shot in own])
    sided = (recording.kind == AIR) & (recording.side >= 0) & np.isin(recording.side, recording.side[others])
    opponents = np.union1d(others, np.flatnonzero(sided))[:, None]
    whole, alive_s = Demonstration.whole(recording, recording.ids[entity]), alive_until_s(recording)
    time_s = whole.clock_s(_STEP_S)
    range_m = pair(whole.sample(time_s), recording.sample(opponents, time_s)).range_m
    range_m = np.where(time_s < np.minimum(alive_s[opponents], alive_s[entity]), range_m, np.nan)
    nearest_m, found = np.fmin.reduce(range_m), []
    for first, end in runs_of(nearest_m < _REACH_M):
        start_s, end_s = time_s[first], time_s[end - 1]
        if end_s - start_s >= _LEAST_S and (during := (start_s <= shot_s) & (shot_s <= end_s)).any():
            median_m = float(np.median(nearest_m[first:end]))
            found.append(Match(ENGAGEMENT, start_s, end_s, 0.0, entity, int(others[during][0]), median_m))
    return found
