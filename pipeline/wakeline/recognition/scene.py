"""One recording as the recogniser sees it: who is searched, and against which targets."""

from functools import cached_property

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.kinds import AIR
from wakeline.recognition.groups import Groups, find_groups
from wakeline.recognition.neighbours import nearest
from wakeline.recognition.series import UPRIGHT, Series, Spans
from wakeline.recognition.ticks import ALONG_X, Ticks, X, unbroken
from wakeline.simulation.shots import missiles
from wakeline.traces.recording import Recording

AIR_REACH_M = 150_000.0
_MOST_TARGETS = 10
_LOOK_EVERY_TICKS = 4
_AIMED_COSINE = np.cos(np.radians(35.0))


class Scene:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.positions = recording, recording.positions
        self.kind: Ints = self.positions.kind  # of each stretch

    @cached_property
    def groups(self) -> Groups:
        return find_groups(self.recording)

    @cached_property
    def party(self) -> Ints:
        """For each entity, its side if it has one, else its group."""
        return np.where(self.recording.side >= 0, -1 - self.recording.side, self.groups.leader)

    @cached_property
    def missiles(self) -> Bools:
        """For each stretch."""
        return missiles(self.recording)[self.positions.entity]

    @cached_property
    def has_attitude(self) -> Bools:
        """For each stretch."""
        stated = self.recording.fact("roll_deg").notna() & self.recording.fact("pitch_deg").notna()
        return np.asarray(stated.to_numpy()[self.positions.entity] & (self.kind == AIR))

    def with_attitude(self, series: Series) -> Series:
        """Fill in which way up each sample is, as the mean over a step either way."""
        recording, counts = self.recording, np.diff(series.offsets)
        for run, entity in enumerate(series.entity.tolist()):
            rows, times_s = recording.rows(entity), series.start_s[run] + np.arange(counts[run]) * series.step_s
            ends_s = times_s + np.array([[-1.0], [1.0]]) * series.step_s
            sums = (np.diff(np.interp(ends_s, recording.time_s[rows], each[rows]), axis=0) for each in self._upright_s)
            series.values[UPRIGHT, series.offsets[run] : series.offsets[run + 1]] = next(sums) / (next(sums) + 1e-6)
        return series

    @cached_property
    def _upright_s(self) -> Floats:
        """Running sums over the rows, of uprightness times time and of the time for which it is known."""
        upright = np.cos(np.radians([self.recording.column("roll_deg"), self.recording.column("pitch_deg")])).prod(
            axis=0
        )
        steps_s = np.maximum(np.diff(self.recording.time_s, prepend=np.inf), 0) * np.isfinite(upright)
        return np.cumsum([np.nan_to_num(upright) * steps_s, steps_s], axis=1)

    def targets_of(self, kind: int) -> Bools:
        """Return the stretches that can stand where an example's target of this kind stood."""
        return np.asarray((self.kind == AIR) | self.missiles if kind == AIR else self.kind == kind)

    def pairs(
        self, tracks: Ticks, seeks: Bools, sought: Bools, reach_m: float, margin_ticks: int, opposed: bool = True
    ) -> Spans:
        """Return the spans in which a sample that `seeks` has one that is `sought` among its nearest.

        An opposed target is of another party. A leader stands for its group while it is there, and a missile counts
        for those that it flies at.
        """
        looks = tracks.tick % _LOOK_EVERY_TICKS == 0
        seeks, sought, reaches_m = seeks & looks, sought & looks, np.full(len(looks), reach_m)
        missile, party = self.missiles[tracks.stretch], self.party[tracks.entity] if opposed else tracks.entity
        if opposed:
            members = np.flatnonzero(sought & (self.groups.leader[tracks.entity] != tracks.entity))
            sought[members] = tracks.find(self.groups.leader[tracks.entity[members]], tracks.tick[members]) < 0
        ours, theirs, _ = nearest(tracks, reaches_m, seeks, sought & ~missile, party, _MOST_TARGETS)
        if (sought & missile).any():
            prey, hunter, range_m = nearest(tracks, reaches_m, seeks, sought & missile, party, _MOST_TARGETS)
            sight = tracks.motion[prey, X : X + 3] - tracks.motion[hunter, X : X + 3]
            aimed = (sight * tracks.motion[hunter, ALONG_X : ALONG_X + 3]).sum(axis=1) > _AIMED_COSINE * range_m
            ours, theirs = np.append(ours, prey[aimed]), np.append(theirs, hunter[aimed])
        own, other, ticks = tracks.stretch[ours], tracks.stretch[theirs], tracks.tick[ours]
        order, bounds = unbroken(own * len(self.kind) + other, ticks, 2 * margin_ticks + _LOOK_EVERY_TICKS)
        firsts, lasts = order[bounds[:-1]], order[bounds[1:] - 1]
        return clipped(tracks, own[firsts], other[firsts], ticks[firsts] - margin_ticks, ticks[lasts] + margin_ticks)


def clipped(tracks: Ticks, stretches: Ints, target_stretches: Ints, first_ticks: Ints, last_ticks: Ints) -> Spans:
    """Return the parts of these spans that their own stretches cover."""
    first_ticks = np.maximum(first_ticks, tracks.first_tick[stretches])
    counts = np.minimum(last_ticks + 1, (tracks.first_tick + tracks.counts)[stretches]) - first_ticks
    return Spans(stretches, target_stretches, first_ticks, counts).take(counts > 0)
