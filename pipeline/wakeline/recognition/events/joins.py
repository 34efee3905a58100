"""Joining up: closing from well off on another aircraft or ship, and then keeping station there."""

from collections.abc import Iterable

import numpy as np

from wakeline.geometry.kinds import AIR
from wakeline.motion.pairs import pair
from wakeline.recognition.evidence import TrackEvidence, of_target, reported
from wakeline.recognition.matches import Match, compete

JOIN = "join"

_CLOSE_S = {True: 10.0, False: 120.0}  # of travel, in the air and at sea: a wider station may be chance
_HELD_S = {True: 60.0, False: 600.0}
_CLOSING_S = {True: 300.0, False: 1200.0}  # a longer approach is a slow catching up on one route
_IN_STATION, _WELL_OFF = 1.5, 4.0  # times the range that is then kept
_LEAST_OFF_M = 500.0
_LOOKS = 400


def joins(evidence: TrackEvidence, stations: Iterable[Match], kind: int) -> list[Match]:
    """Return the joining that leads to each spell of an entity with its target, where there was one."""
    found = [join for station in stations if (join := _join(evidence, station, kind == AIR))]
    return compete(evidence.borne_out(found, {JOIN: (reported(3), of_target(reported(3)))}), lambda join: -join.range_m)


def _join(evidence: TrackEvidence, station: Match, flies: bool) -> Match | None:
    held_s = np.linspace(station.start_s, station.end_s, _LOOKS)
    time_s = np.concatenate([np.linspace(-_CLOSING_S[flies], 0, _LOOKS, endpoint=False) + station.start_s, held_s])
    both = pair(evidence.smoother.sample(station.entity, time_s), evidence.smoother.sample(station.target, time_s))
    kept_m, speed_mps = (np.nanmedian(each[_LOOKS:]) for each in (both.range_m, both.own.speed_mps))
    in_station = both.range_m < _IN_STATION * kept_m
    if kept_m > _CLOSE_S[flies] * speed_mps or in_station[_LOOKS:].mean() * np.ptp(held_s) < _HELD_S[flies]:
        return None
    arrived = _LOOKS + int(in_station[_LOOKS:].argmax())
    far = np.flatnonzero(~(both.range_m[:arrived] < max(_WELL_OFF * kept_m, _LEAST_OFF_M)))
    if not len(far) or not np.isfinite(both.range_m[far[-1]]):
        return None
    closing = slice(far[-1], far[-1] + int(in_station[far[-1] :].argmax()) + 1)
    start_s, end_s = time_s[closing][[0, -1]].tolist()
    # One that lies still, and falls in as the other comes by, has not closed on her.
    if end_s - start_s > _CLOSING_S[flies] or not np.median(both.own.speed_mps[closing]) > speed_mps / 2:
        return None
    return Match(JOIN, start_s, end_s, 100.0, station.entity, station.target, float(both.range_m[far[-1]]), family=JOIN)
