"""Who was lost, when, and to whom.

A track ends for many reasons: the receiver loses it, or the exercise is reset. So an end is a loss only with a cause
to show for it: a hit, a collision, the ground, or a simulator that freezes the wreck.
"""

from weakref import WeakKeyDictionary

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.recognition.matches import Match
from wakeline.simulation.ground import crash_time_s, last_moved_s
from wakeline.simulation.shots import BLAST_M, Shot, fired
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

LOSS = "loss"

_FALLING_S = 60.0  # what was hit is gone within this long
_AT_ONCE_S = 1.0
_SHELL_M = 30.0  # an aircraft's size, and the spread of the shells that were not recorded
_KILL_RADIUS_M = 500.0  # simple simulators end both tracks as soon as a missile is some hundreds of metres off
_COLLISION_M = 60.0
_FLYING_MPS = 40.0  # no aircraft stops from this speed between two reports
_STEEP_DEG = 10.0  # an approach, or a descent out of a receiver's sight, is shallower
_LOOK_S = 2.0  # the motion at a track's end is taken over this long

_FOUND: WeakKeyDictionary[Recording, list[Match]] = WeakKeyDictionary()


def losses(recording: Recording) -> list[Match]:
    """Return each loss in order of time. It lasts from the hit to the end of the fall, and its target is the cause."""
    if recording not in _FOUND:
        _FOUND[recording] = sorted(_losses(recording), key=lambda match: match.start_s)
    return _FOUND[recording]


def alive_until_s(recording: Recording) -> Floats:
    """Return when each entity was lost, and infinity for those that never were."""
    until_s = np.full(len(recording.ids), np.inf)
    for loss in losses(recording):
        until_s[loss.entity] = loss.start_s
    return until_s


def before_its_loss(shown: Demonstration) -> Demonstration:
    """Return a flight without the fall or the wreck that follows its loss, which are no example."""
    lost_s = alive_until_s(shown.recording)[shown.entity] if shown.kind == AIR else np.inf
    return shown if lost_s >= shown.end_s else shown.heard_between(shown.start_s, lost_s) or shown


def _losses(recording: Recording) -> list[Match]:
    shots, aircraft = fired(recording), recording.kind == AIR
    # Surveillance tracks, which have neither sides nor attitude, freeze and dive through faults of their own.
    trusted = aircraft & ((recording.side >= 0) | recording.fact("roll_deg").notna().to_numpy())
    if not shots and not trusted.any():
        return []
    end_s = np.where(aircraft, last_moved_s(recording), recording.last_s)
    end_s = np.where(end_s > recording.first_s, end_s, recording.last_s)
    early = end_s < recording.last_s.max() - _AT_ONCE_S
    found: dict[int, tuple[float, int, str]] = {}
    for shot in _kills(shots, end_s, early):
        weapon = "a missile" if shot.guided else "gunfire"
        found[shot.target] = min(shot.closest_s, end_s[shot.target]), shot.entity, f"hit by {weapon}"
    ended = np.flatnonzero(trusted & early)
    last = recording.sample(ended, end_s[ended])
    before = recording.sample(ended, np.maximum(end_s[ended] - _LOOK_S / 2, recording.first_s[ended]), _LOOK_S)
    for place, entity in enumerate(ended.tolist()):
        if not before.speed_mps[place] > _FLYING_MPS:
            continue
        apart_m = distance_m(last.lat[place], last.lon[place], last.lat, last.lon)
        near = np.hypot(apart_m, last.alt_m - last.alt_m[place]) < _COLLISION_M
        crossing = np.linalg.norm(np.array(before.velocity_mps).T - np.array(before.velocity_mps)[:, place], axis=1)
        met = ended[near & (np.abs(end_s[ended] - end_s[entity]) < _AT_ONCE_S) & (crossing > _FLYING_MPS)]
        steep = -before.climb_mps[place] > before.speed_mps[place] * np.sin(np.radians(_STEEP_DEG))
        if len(met):
            found[entity] = end_s[entity], int(met[0]), "collided"
        elif entity in found:
            continue
        elif steep and crash_time_s(recording, entity) is not None:
            found[entity] = end_s[entity], -1, "hit the ground"
        elif recording.last_s[entity] > end_s[entity] + _LOOK_S:
            found[entity] = end_s[entity], -1, "stopped dead in flight"
    return [
        Match(LOSS, float(at_s), float(max(end_s[victim], at_s + _AT_ONCE_S)), 100.0, victim, by, np.nan, why, LOSS)
        for victim, (at_s, by, why) in found.items()
    ]


def _kills(shots: list[Shot], end_s: Floats, early: Bools) -> list[Shot]:
    """Return the hit that ended each victim's track: the latest, or the nearest of those that came together."""
    fought_until_s = {shot.entity: shot.start_s for shot in shots}
    hits = []
    for shot in (shot for shot in shots if shot.target >= 0):
        survived_s = end_s[shot.target] - shot.closest_s
        if not shot.guided:
            hit = shot.miss_m < _SHELL_M
        else:  # a missile that flies on has missed
            reach_m = _KILL_RADIUS_M if abs(survived_s) < _AT_ONCE_S else BLAST_M
            hit = shot.miss_m < reach_m and shot.end_s - shot.closest_s < _AT_ONCE_S
        fatal = survived_s < (_FALLING_S if early[shot.target] else _AT_ONCE_S)
        if hit and fatal and fought_until_s.get(shot.target, -np.inf) < shot.closest_s + _AT_ONCE_S:
            hits.append(shot)
    hits.sort(key=lambda shot: (max(end_s[shot.target] - shot.closest_s, _AT_ONCE_S), shot.miss_m), reverse=True)
    return list({shot.target: shot for shot in hits}.values())
