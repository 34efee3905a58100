"""A recorded group as short stretches, each of which a candidate team has to reproduce from its first moment."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import offset_m
from wakeline.runtime.actions.team.action import LEADER
from wakeline.traces.demonstration import Demonstration

_SAMPLES = 40  # in a stretch
_SHORTEST_REPORTS = 8
_MOST_MEMBER_STRETCHES = 200


class Stretch(NamedTuple):
    step_s: float
    places_m: Floats  # time, member, east and north from the leader
    first_mps: Floats  # member, east and north
    leader_mps: Floats  # time, east and north

    def top_speed_mps(self) -> float:
        """Return the fastest that any member went, even in a short dash to its place."""
        velocity_mps = np.diff(self.places_m, axis=0) / self.step_s + self.leader_mps[1:, None]
        return float(np.linalg.norm(velocity_mps, axis=2).max())


def stretches_of(members: Sequence[Demonstration]) -> list[Stretch]:
    """Return overlapping stretches. Members belong together when they share a recording and a leader."""
    teams: dict[tuple[int, str], list[Demonstration]] = defaultdict(list)
    for shown in members:
        if LEADER not in shown.roles:
            raise NothingToLearnError(f"{shown}: has no leader. Name it with --leader, or as leader=ID under roles.")
        teams[id(shown.recording), shown.roles[LEADER]].append(shown)
    found = [stretch for team in teams.values() for stretch in _stretches(team)]
    if not found:
        raise NothingToLearnError(
            f"No member is recorded together with its leader for {_SHORTEST_REPORTS} reports. Give a longer span."
        )
    return found[:: -(-sum(stretch.places_m.shape[1] for stretch in found) // _MOST_MEMBER_STRETCHES)]


def _stretches(team: Sequence[Demonstration]) -> list[Stretch]:
    recording = team[0].recording
    leader, entities = recording.index(team[0].roles[LEADER]), sorted({shown.entity for shown in team})
    heard = [
        part for shown in team if (part := shown.heard_between(recording.first_s[leader], recording.last_s[leader]))
    ]
    report_s = float(np.fmax.reduce(recording.step_s[[leader, *entities]]))
    if not heard or np.isnan(report_s):
        return []
    usual_s = float(np.median([len(shown.clock_s(report_s)) for shown in heard])) * report_s
    length_s = float(np.clip(usual_s / 6, _SHORTEST_REPORTS * report_s, 120 * max(report_s, 1.0)))
    origin_s = min(shown.start_s for shown in heard)
    halves = np.unique(np.concatenate([(shown.report_times_s() - origin_s) // (length_s / 2) for shown in heard]))
    found = []
    for half in halves[:: 1 + len(halves) // _MOST_MEMBER_STRETCHES]:
        time_s = origin_s + half * length_s / 2 + np.linspace(0, length_s, _SAMPLES)
        there = sorted({each.entity for each in heard if each.start_s <= time_s[0] and time_s[-1] <= each.end_s})
        at = recording.sample(np.array([leader, *there]), time_s[:, None])
        whole = np.asarray(at.valid.all(axis=0))
        if whole[0] and whole[1:].any():
            places_m = np.dstack(offset_m(at.lat[:, :1], at.lon[:, :1], at.lat, at.lon))[:, whole]
            velocity_mps = np.dstack(east_north(at.speed_mps, at.course_deg))[:, whole]
            parts = (places_m[:, 1:], velocity_mps[0, 1:], velocity_mps[:, 0])
            found.append(Stretch(length_s / (_SAMPLES - 1), *(np.ascontiguousarray(part) for part in parts)))
    return found
