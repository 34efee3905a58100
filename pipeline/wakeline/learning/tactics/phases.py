"""An engagement cut into phases: an opening, tactics, and the close fight.

The recogniser's matches leave gaps, and begin some seconds before the turn. So the semi-Markov search of `segment`
places the changes. A second counts for a tactic if the pilot holds its angle or turns towards it, and for more if the
recogniser gave it that label.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.learning.segment import Scores, align_steps, select_steps
from wakeline.learning.tactics.engagements import STEP_S, Engagement
from wakeline.recognition.scene import AIR_REACH_M
from wakeline.runtime.actions.rules.action import LEADER
from wakeline.runtime.actions.rules.situations import BANDS_M
from wakeline.runtime.actions.tactic import (
    COMMIT,
    CRUISE,
    HELD_DEG,
    MOST_OFF_DEG,
    TACTICS,
    TURN_BACK,
    TURNING_DPS,
    to_turn_deg,
)

FORMATION, FIGHT = "formation", "fight"
MERGED_M, PARTED_M = 3 * NAUTICAL_MILE_M, 8 * NAUTICAL_MILE_M  # a close fight begins and ends at these ranges

_OFF_DEG = np.tile(np.arange(0.0, MOST_OFF_DEG + 1, 5.0), 2)
_SIDE = np.repeat([1.0, -1.0], len(_OFF_DEG) // 2)
_NEAREST = np.abs(_OFF_DEG[:, None] - list(TACTICS.values()))
_NAMES = np.array(list(TACTICS))[_NEAREST.argmin(axis=1)]
_PHASE_COST = 6.0 + _NEAREST.min(axis=1) / 90.0  # seconds that a phase must explain; a usual angle wins a tie
_LABEL_BONUS = 0.1
_LEAST_OPENING = round(20.0 / STEP_S)
_DASH_SHARE = 0.15  # a change of speed by this share marks the commit of one who was already heading that way
_STATION_SHARE = 0.4  # of its range, within which a wingman counts as on station
_WIDEST_FORMATION_M = 3 * NAUTICAL_MILE_M


@dataclass(frozen=True)
class Phase:
    name: str
    engagement: Engagement
    first: int
    end: int
    side: float = 1.0  # to which it turned away; 1 is right
    off_deg: float = 0.0

    @property
    def span(self) -> slice:
        return slice(self.first, max(self.end, self.first + 1))

    @property
    def to_turn_deg(self) -> Floats:
        return np.asarray(to_turn_deg(self.engagement.lies_deg[self.span], self.off_deg, self.side))


def phases_of(engagement: Engagement, leader: int = -1) -> list[Phase]:
    """Return phases that follow each other without a gap. Time that fits no tactic goes to the phase before."""
    count, close = len(engagement.time_s), _is_close(engagement.range_m)
    found = _tactics(engagement, ~close & (engagement.range_m < AIR_REACH_M))
    merges = np.flatnonzero(np.diff(close, prepend=False) & close).tolist()
    found = sorted([*found, *(Phase(FIGHT, engagement, at, at) for at in merges)], key=lambda phase: phase.first)
    if not found:
        return []
    inbound = next((number for number, phase in enumerate(found) if phase.name in (COMMIT, FIGHT)), 0)
    if found[0].name not in (COMMIT, FIGHT) and abs(engagement.lies_deg[found[0].first]) < HELD_DEG:
        found.insert(0, Phase(COMMIT, engagement, 0, found[0].first))  # however briefly, it was coming in
    elif found[inbound].name == COMMIT:  # until then the opponent only happened to lie at some angle
        del found[:inbound]
    for number in reversed(range(len(found) - 1)):  # a turn just before the merge is the fight's first
        if found[number + 1].name == FIGHT and engagement.range_m[found[number].first] < BANDS_M[1]:
            found[number] = replace(found[number], name=FIGHT, off_deg=0.0)
    found = [_joined(list(alike)) for _, alike in groupby(found, key=lambda phase: phase.name)]
    found = [replace(phase, end=end) for phase, end in zip(found, [*(p.first for p in found[1:]), count], strict=True)]
    opening = _formation(engagement, found, leader) if leader >= 0 else _cruise(engagement, found[0])
    if opening.end < _LEAST_OPENING:
        found[0] = replace(found[0], first=0)
    else:
        found = [
            opening,
            *(replace(each, first=max(each.first, opening.end)) for each in found if each.end > opening.end),
        ]
    return [found[0], *(_named_after(before, phase) for before, phase in pairwise(found))]


def _named_after(before: Phase, phase: Phase) -> Phase:
    """Coming in again after a turn away is a turn back, even if the nose stops short of the opponent."""
    inbound = phase.name in TACTICS and phase.off_deg < min(before.off_deg, TACTICS["crank"] - HELD_DEG)
    return replace(phase, name=TURN_BACK) if inbound and before.name != COMMIT else phase


def leader_of(engagement: Engagement) -> int:
    """Return the leader that was named, else the foremost friend on whom it kept station as it came in, else -1."""
    shown, recording = engagement.shown, engagement.shown.recording
    if LEADER in shown.roles:
        return recording.index(shown.roles[LEADER])
    side, phases = recording.side[shown.entity], phases_of(engagement)
    first = next((phase for phase in phases if phase.name != CRUISE), None)
    if side < 0 or first is None or first.name != COMMIT:
        return -1
    behind_m = {-1: 0.0}
    for friend in np.flatnonzero((recording.kind == AIR) & (recording.side == side)).tolist():
        if (
            friend != shown.entity
            and (kept := _formation(engagement, [first], friend)).end >= first.first + _LEAST_OPENING
        ):
            station_m = np.nanmedian(stations_m(kept, friend)[-_LEAST_OPENING:].real)
            behind_m[friend] = -float(station_m)
    return max(behind_m, key=behind_m.__getitem__)


def stations_m(phase: Phase, leader: int) -> Floats:
    """Return the pilot's place from the leader, as ahead + i·right."""
    seen = phase.engagement.pair_with(leader)
    return (seen.ahead_m + 1j * seen.right_m)[phase.span]


def middle_m(places_m: Floats) -> complex:
    return complex(np.nanmedian(places_m.real), np.nanmedian(places_m.imag))


def _is_close(range_m: Floats) -> Bools:
    decided = np.flatnonzero((range_m < MERGED_M) | (range_m > PARTED_M))
    latest = np.searchsorted(decided, np.arange(len(range_m)), side="right")
    return np.asarray(np.append(False, range_m[decided] < MERGED_M)[latest])


def _tactics(engagement: Engagement, open_to: Bools) -> list[Phase]:
    turn_deg = to_turn_deg(engagement.lies_deg, _OFF_DEG[:, None], _SIDE[:, None])
    scores = np.maximum(1.0 - (turn_deg / HELD_DEG) ** 2, -1.0)
    scores[np.sign(turn_deg) * engagement.turn_dps > TURNING_DPS] = 1.0
    for match in engagement.labels:
        scores[np.ix_(match.maneuver.replace("pursuit", COMMIT) == _NAMES, engagement.during(match))] += _LABEL_BONUS
    found = []
    for first, end in np.flatnonzero(np.diff(open_to, prepend=False, append=False)).reshape(-1, 2).tolist():
        inside = np.ascontiguousarray(STEP_S * scores[:, first:end])
        table = Scores(inside, inside, _PHASE_COST, np.array([0, end - first]))
        steps = select_steps(table)
        for step, ((start, stop),) in zip(steps, first + align_steps(table, steps), strict=True):
            if stop > start:
                found.append(Phase(str(_NAMES[step]), engagement, int(start), int(stop), _SIDE[step], _OFF_DEG[step]))
    return found


def _joined(alike: list[Phase]) -> Phase:
    return replace(max(alike, key=lambda phase: phase.end - phase.first), first=alike[0].first, end=alike[-1].end)


def _cruise(engagement: Engagement, first: Phase) -> Phase:
    """Return the time before the pilot turned in, or before a marked change of speed in the first commit."""
    speed_mps, end = engagement.own.speed_mps[first.span], first.first
    if first.name == COMMIT and len(speed_mps) > _LEAST_OPENING:
        changed = np.abs(speed_mps / np.median(speed_mps[:_LEAST_OPENING]) - 1.0)
        if (marked := int((changed > _DASH_SHARE).argmax())) > _LEAST_OPENING:
            end += int(np.flatnonzero(changed[:marked] <= max(_DASH_SHARE / 10, changed[:marked].min()))[-1])
    return Phase(CRUISE, engagement, 0, end)


def _formation(engagement: Engagement, phases: Sequence[Phase], leader: int) -> Phase:
    """Return the time until it left the station that it had as it came in.

    Friends who turn away together each fly their own tactic, unless the leader was named.
    """
    first, changes = phases[0], [phase.first for phase in phases[:0:-1]]
    end = len(engagement.time_s) if LEADER in engagement.shown.roles else first.end
    start = max(first.first - 2 * _LEAST_OPENING, 0)
    places_m = stations_m(replace(first, first=start, end=end), leader)
    early_m = places_m[: first.first - start + _LEAST_OPENING]
    if np.isnan(early_m).any() or abs(station_m := middle_m(early_m)) > _WIDEST_FORMATION_M:
        return Phase(FORMATION, engagement, 0, 0)
    on_station = np.abs(places_m - station_m) < _STATION_SHARE * abs(station_m)
    on_station[: on_station.argmax()] = True  # it was still joining
    kept = start + int(np.append(on_station, False).argmin())
    # It leaves its station some seconds after it begins the turn that takes it away.
    return Phase(FORMATION, engagement, 0, next((at for at in changes if kept - _LEAST_OPENING < at < kept), kept))
