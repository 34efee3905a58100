"""The target that examples plainly have, though the user named none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.recognition.examples import Example
from wakeline.recognition.scene import AIR_REACH_M

_LOOKS = 40
_NOSE_ON_DEG, _HOT_DEG = 20.0, 30.0
_HELD_OFF_DEG = (30.0, 135.0)  # further aft, it might only have been passed
_STEADY_DEG, _STEADY_SHARE, AGREEMENT_DEG = 10.0, 0.2, 25.0


def with_threats(examples: Sequence[Example]) -> Sequence[Example]:
    """Return the examples with targets, if each opens nose to nose with an opponent and holds it at one angle off.

    One such example might be chance, so it takes two.
    """
    if len(examples) < 2 or any(each.target >= 0 or each.scene.recording.kind[each.entity] != AIR for each in examples):
        return examples
    threats, held_deg = zip(*map(threat_of, examples), strict=True)
    if not np.ptp(held_deg) <= AGREEMENT_DEG:
        return examples
    return [replace(example, target=threat) for example, threat in zip(examples, threats, strict=True)]


def threat_of(example: Example) -> tuple[int, float]:
    """Return the opponent that it faces most squarely at the start, and the angle at which it holds that; else NaN."""
    scene, time_s = example.scene, np.linspace(example.start_s, example.end_s, _LOOKS)
    others = np.unique(scene.positions.entity[scene.targets_of(AIR)])
    others = others[scene.party[others] != scene.party[example.entity]]
    own, theirs = scene.recording.sample(example.entity, time_s), scene.recording.sample(others[:, None], time_s)
    east_m, north_m = offset_m(own.lat, own.lon, theirs.lat, theirs.lon)
    sight_deg, range_m = bearing_deg(east_m, north_m), np.hypot(east_m, north_m)[:, 0]
    off_deg = np.abs(wrap_180(sight_deg - own.course_deg))
    aspect_deg = np.abs(wrap_180(sight_deg + 180 - theirs.course_deg))[:, 0]
    facing = np.flatnonzero((off_deg[:, 0] < _NOSE_ON_DEG) & (aspect_deg < _HOT_DEG) & (range_m < AIR_REACH_M))
    if not len(facing):
        return -1, np.nan
    askew = off_deg[:, 0] / _NOSE_ON_DEG + aspect_deg / _HOT_DEG + range_m / AIR_REACH_M
    best = facing[askew[facing].argmin()]
    away_deg = off_deg[best][off_deg[best] > _HELD_OFF_DEG[0]]
    held_deg = float(np.median(away_deg)) if len(away_deg) else np.nan
    steady = np.mean(np.abs(off_deg[best] - held_deg) < _STEADY_DEG) >= _STEADY_SHARE
    turns = np.abs(wrap_180(own.course_deg - own.course_deg[0])).max() > _HELD_OFF_DEG[0]
    return int(others[best]), held_deg if steady and turns and held_deg < _HELD_OFF_DEG[1] else np.nan
