"""Finding the meetings in a vessel's track, and the room that she had for each."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wakeline.compiled import Floats, Ints
from wakeline.geometry.earth import distance_m, ecef_m, offset_m
from wakeline.geometry.kinds import SEA
from wakeline.geometry.units import KNOT_MPS, NAUTICAL_MILE_M
from wakeline.runtime.manners import CROWD, OPEN_CROWD_M, OPEN_HALF_WIDTH_M
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

Vectors = NDArray[np.complex128]  # north + 1j * east, so that an angle is a course

MAKING_WAY_MPS = 3 * KNOT_MPS  # slower vessels are berthing, drifting or at work
STEP_S = 10.0
_LEAST_CLOSING_MPS = 2 * KNOT_MPS  # at less, the two are keeping company
_ALONGSIDE_M = 25.0  # a nearer pass is a boarding, or an error of the positions
_REPORTS_APART_S = 120.0  # two ships' reports this close in time can show that they met
_ONE_MEETING_S = 600.0
_LOCAL_M = 1_500.0  # the traffic this near shows how wide the water is


class Water(NamedTuple):
    passing_m: float  # a wider pass is no meeting
    watched_s: float  # on either side of the closest point


CONFINED, OPEN = Water(500.0, 420.0), Water(2 * NAUTICAL_MILE_M, 1_200.0)


class RecordedMeeting(NamedTuple):
    """Two tracks, `STEP_S` apart, about their closest point of approach."""

    ours_m: Vectors
    hers_m: Vectors
    closest: int
    confined: bool
    length_m: float  # the mean of the two vessels' lengths, or NaN unless both are known

    @property
    def passing_m(self) -> float:
        return float(closest_m(self.hers_m - self.ours_m))


def closest_m(offset_m: Vectors) -> Floats:
    """Return the least range along the last axis, between the samples as well as at them."""
    from_m, by_m = offset_m[..., :-1], np.diff(offset_m)
    share = np.clip(-(from_m * by_m.conj()).real / (np.abs(by_m) ** 2 + 1e-9), 0.0, 1.0)
    return np.asarray(np.abs(from_m + share * by_m).min(axis=-1))


def meetings_in(shown: Sequence[Demonstration], company: Collection[str] = ()) -> list[list[RecordedMeeting]]:
    """Return each demonstration's meetings with vessels that are not of its `company`, from its own span alone."""
    traffic = {recording: _Traffic(recording) for recording in {each.recording for each in shown}}
    return [list(traffic[each.recording].meetings(each, company)) for each in shown]


class _Traffic:
    """The reports of a recording's vessels that are making way, indexed by place and by place and time."""

    def __init__(self, recording: Recording) -> None:
        self._recording, lat, lon = recording, recording.lat, recording.lon
        making_way = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]) > MAKING_WAY_MPS * np.diff(recording.time_s)
        self._afloat = recording.kind == SEA
        rows = np.flatnonzero(making_way & (np.diff(recording.owner) == 0) & self._afloat[recording.owner[1:]])
        # One report a minute is enough to find a meeting by.
        minute = recording.time_s[rows] // 60
        self._rows = rows = rows[(np.diff(minute, prepend=-1) != 0) | (np.diff(recording.owner[rows], prepend=-1) != 0)]
        self._owner, self._time_s = recording.owner[rows], recording.time_s[rows]
        place_m = np.column_stack(ecef_m(lat[rows], lon[rows], np.zeros(len(rows))))
        self._by_place = KDTree(place_m)
        self._by_moment = KDTree(np.column_stack([place_m, self._time_s * OPEN.passing_m / _REPORTS_APART_S]))
        self._length_m = recording.facts["length_m"].to_numpy(float)

    def meetings(self, shown: Demonstration, company: Collection[str]) -> Iterator[RecordedMeeting]:
        confined_at = cache(self._is_confined)
        for other, report, range_m in self._approaches(shown):
            confined = confined_at(report)
            if self._recording.ids[other] in company or (confined and range_m > CONFINED.passing_m + _LOCAL_M):
                continue
            if meeting := self._meeting(shown, other, self._time_s[report], confined):
                yield meeting

    def _approaches(self, shown: Demonstration) -> Iterator[tuple[int, int, float]]:
        """Yield, for each time that another vessel came near, who she was, our nearest report and its range."""
        during = (self._time_s >= shown.start_s) & (self._time_s <= shown.end_s)
        own = np.flatnonzero((self._owner == shown.entity) & during)
        if not len(own):
            return
        found = self._by_moment.query_ball_point(self._by_moment.data[own], OPEN.passing_m, p=np.inf)
        ours, theirs = np.repeat(own, [len(each) for each in found]), np.concatenate(found).astype(np.int64)
        order = np.lexsort((self._time_s[ours], self._owner[theirs]))
        order = order[self._owner[theirs[order]] != shown.entity]
        ours, theirs = ours[order], theirs[order]
        range_m = np.linalg.norm(self._by_place.data[ours] - self._by_place.data[theirs], axis=1)
        # A ferry meets her sister again and again without ever losing sight of her, so each least range counts.
        for places in np.split(np.arange(len(ours)), np.flatnonzero(np.diff(self._owner[theirs])) + 1):
            while len(places):
                nearest = places[range_m[places].argmin()]
                yield int(self._owner[theirs[nearest]]), int(ours[nearest]), float(range_m[nearest])
                places = places[np.abs(self._time_s[ours[places]] - self._time_s[ours[nearest]]) > _ONE_MEETING_S]

    def _is_confined(self, report: int) -> bool:
        """Return whether other vessels lay close about, or those who passed here kept within a narrow band."""
        recording, row = self._recording, self._rows[report]
        lat, lon, time_s = recording.lat[row], recording.lon[row], recording.time_s[row]
        about = np.flatnonzero(self._afloat & (recording.first_s <= time_s) & (recording.last_s >= time_s))
        others = recording.sample(about, time_s)
        if np.count_nonzero(distance_m(lat, lon, others.lat, others.lon) < OPEN_CROWD_M) > CROWD:
            return True
        local: Ints = np.array(self._by_place.query_ball_point(self._by_place.data[report], _LOCAL_M))
        if len(np.unique(self._owner[local])) <= CROWD:
            return False
        place_m = self._by_place.data[local] - self._by_place.data[local].mean(axis=0)
        across_m = place_m @ np.linalg.eigh(place_m.T @ place_m)[1][:, 1]  # the least spread is in height
        return bool(np.ptp(np.percentile(across_m, [10, 90])) < 2 * OPEN_HALF_WIDTH_M)

    def _meeting(self, shown: Demonstration, other: int, about_s: float, confined: bool) -> RecordedMeeting | None:
        water = CONFINED if confined else OPEN
        time_s = np.arange(
            max(about_s - water.watched_s, shown.start_s), min(about_s + water.watched_s, shown.end_s), STEP_S
        )
        both = self._recording.sample(np.array([[shown.entity], [other]]), time_s)
        heard = np.flatnonzero(both.valid.all(axis=0))
        if len(heard) < 3 or np.ptp(heard) >= len(heard):
            return None
        lat, lon = both.lat[:, heard], both.lon[:, heard]
        east_m, north_m = offset_m(lat[0, 0], lon[0, 0], lat, lon)
        ours_m, hers_m = north_m + 1j * east_m
        closest = int(np.abs(hers_m - ours_m).argmin())
        if not 0 < closest < len(heard) - 1 or abs(time_s[heard[closest]] - about_s) > _ONE_MEETING_S / 2:
            return None
        our_mps, her_mps = (
            (track_m[closest + 1] - track_m[closest - 1]) / (2 * STEP_S) for track_m in (ours_m, hers_m)
        )
        meeting = RecordedMeeting(
            ours_m, hers_m, closest, confined, float(self._length_m[[shown.entity, other]].mean())
        )
        passes = min(abs(our_mps), abs(her_mps)) > MAKING_WAY_MPS and abs(our_mps - her_mps) > _LEAST_CLOSING_MPS
        return meeting if passes and _ALONGSIDE_M < meeting.passing_m < water.passing_m else None
