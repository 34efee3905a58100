"""A duel as rows to learn from: at each cycle, what the pilot could see and what the pilot flew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers, formula, kernel
from wakeline.geometry.kinds import OTHER
from wakeline.geometry.relative import elevation_deg
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.rules.figures import label_figures
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT
from wakeline.runtime.actions.rules.features import (
    CYCLE_S,
    LEADER_RANGE,
    MISSILE,
    RISEN,
    missile_impact_s,
    sense_leader,
)
from wakeline.runtime.actions.rules.timeline import motion_of, perceive
from wakeline.simulation.ground import ground_height_m
from wakeline.traces.demonstration import Demonstration

# The columns of `Cycles.flown`. The first three are the channels' own.
RIGHT_DPS, UP_DPS, GAIN_MPS2, CLIMB_DEG, SPEED_MPS = range(5)


@dataclass(frozen=True)
class Cycles:
    duel: Ints  # each row's place among the duels
    time_s: Floats
    percepts: Floats  # of the opponent, and then of the leader: NaN if there is none
    flown: Floats
    figure: Floats  # see `label_figures`

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def has_leader(self) -> bool:
        return bool(np.isfinite(self.percepts[:, LEADER_RANGE]).any())

    def rows(self, chosen: Ints | slice) -> "Cycles":
        return Cycles(*(np.ascontiguousarray(column[chosen]) for column in vars(self).values()))

    def thinned(self, most: int) -> "Cycles":
        return self if len(self) <= most else self.rows(np.linspace(0, len(self) - 1, most).astype(np.int64))

    def delayed(self, delay_s: float) -> "Cycles":
        """Return each percept beside what was flown this much later. Rows inside a figure decide nothing, and go."""
        whole, share = divmod(delay_s / CYCLE_S + 1e-9, 1.0)
        now = np.arange(max(len(self) - int(whole) - 1, 0))
        early, late = now + int(whole), now + int(whole) + 1
        figure = self.figure[late if share > 0.5 else early]
        unbroken = np.abs(self.time_s[late] - self.time_s[now] - (whole + 1) * CYCLE_S) < CYCLE_S / 2
        flown = (1.0 - share) * self.flown[early] + share * self.flown[late]
        moved = Cycles(self.duel[now], self.time_s[now], self.percepts[now], flown, figure)
        return moved.rows(np.flatnonzero(unbroken & (self.duel[late] == self.duel[now]) & ~np.isnan(figure)))


def cycles_of(duels: Sequence[Demonstration]) -> Cycles:
    """Each duel names its opponent in its roles."""
    parts = [_cycles(place, duel) for place, duel in enumerate(duels)]
    return Cycles(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def flown_by(shown: Demonstration, time_s: Floats) -> Floats:
    """Return the columns of `Cycles.flown`, each a mean over one cycle."""
    at = shown.sample(time_s, CYCLE_S)
    climb_deg = elevation_deg(at.velocity_mps)
    return np.column_stack([at.turn_rate_dps, at.pitch_rate_dps, at.acceleration_mps2, climb_deg, at.speed_mps])


@formula
def load_g(flown: Floats) -> Numbers:
    """Return the load that one row of `Cycles.flown` takes, or each column of its transpose."""
    g_per_dps = np.radians(flown[SPEED_MPS]) / GRAVITY_MPS2
    return np.hypot(flown[RIGHT_DPS] * g_per_dps, flown[UP_DPS] * g_per_dps + np.cos(np.radians(flown[CLIMB_DEG])))


def _cycles(place: int, duel: Demonstration) -> Cycles:
    recording, time_s = duel.recording, duel.clock_s(CYCLE_S)
    own, other = duel.sample(time_s), recording.sample(recording.index(duel.roles[OPPONENT]), time_s)
    percepts, _ = perceive(time_s, own, other, ground_height_m(duel))
    _see_missiles(duel, time_s, motion_of(own), percepts)
    percepts[:, RISEN] = own.alt_m - own.alt_m[np.argmax(own.valid)]
    of_leader = np.full_like(percepts, np.nan)
    if LEADER in duel.roles:
        leader = recording.sample(recording.index(duel.roles[LEADER]), time_s)
        of_leader, _ = perceive(time_s, own, leader, ground_height_m(duel))
        _see_leader(motion_of(own), motion_of(leader), motion_of(other), percepts)
    percepts = np.hstack([percepts, of_leader])
    flown = flown_by(duel, time_s)
    figure = label_figures(flown[:, RIGHT_DPS], flown[:, UP_DPS], flown[:, CLIMB_DEG])
    cycles = Cycles(np.full(len(time_s), place), time_s, percepts, flown, figure)
    return cycles.rows(np.flatnonzero(np.isfinite(percepts[:, 0] + flown[:, 0])))


def _see_missiles(duel: Demonstration, time_s: Floats, own: Floats, percepts: Floats) -> None:
    recording = duel.recording
    hostile = (recording.side < 0) | (recording.side != recording.side[duel.entity])
    about = (recording.kind == OTHER) & hostile & (recording.last_s > duel.start_s) & (recording.first_s < duel.end_s)
    missiles = np.flatnonzero(about)
    if len(missiles):
        firsts, ends = np.searchsorted(time_s, [recording.first_s[missiles], recording.last_s[missiles]])
        rows = np.concatenate([np.arange(first, end) for first, end in zip(firsts, ends, strict=True)])
        theirs = motion_of(recording.sample(np.repeat(missiles, ends - firsts), time_s[rows]))
        _note_impacts(rows, own, theirs, percepts)


@kernel
def _see_leader(own: Floats, leader: Floats, opponent: Floats, percepts: Floats) -> None:
    for row in range(len(percepts)):
        if np.isfinite(leader[row, 0]):
            sense_leader(own[row], leader[row], opponent[row], percepts[row])


@kernel
def _note_impacts(rows: Ints, own: Floats, missiles: Floats, percepts: Floats) -> None:
    for place, row in enumerate(rows):
        if np.isfinite(missiles[place, 0] + own[row, 0]):
            percepts[row, MISSILE] = min(percepts[row, MISSILE], missile_impact_s(own[row], missiles[place]))
