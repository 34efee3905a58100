"""Knowing a stretch of track by its content: the same positions at the same times, under any name.

A fingerprint holds the positions at evenly spaced times, each in steps of about 3 m and modulo 256 steps. So it
bears another file format's rounding, still matches a part of the stretch, and does not say where that was.
"""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.runtime.spec import Source
from wakeline.traces.demonstration import Demonstration

_PROBES = (np.arange(16) + 0.5) / 16  # as shares of the stretch
_STEP_DEG = 3e-5
_SLACK_STEPS = 2.5


def source_of(shown: Demonstration) -> Source:
    steps = _steps(shown, shown.start_s + _PROBES * shown.duration_s)
    return Source(
        recording=shown.recording.name,
        entity=shown.entity_id,
        start=datetime.fromtimestamp(shown.start_s, UTC),
        end=datetime.fromtimestamp(shown.end_s, UTC),
        fingerprint=base64.b64encode((np.rint(steps) % 256).astype(np.uint8).tobytes()).decode(),
    )


class Sources:
    """Stretches that a controller was shown, to be looked for in other tracks."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.start_s = np.array([source.start.timestamp() for source in sources])
        self.end_s = np.array([source.end.timestamp() for source in sources])
        self._entities = np.array([source.entity for source in sources], dtype=object)
        self._recordings = np.array([source.recording for source in sources], dtype=object)
        self._printed = np.array([bool(source.fingerprint) for source in sources], dtype=bool)
        prints = b"".join(base64.b64decode(source.fingerprint) or bytes(2 * len(_PROBES)) for source in sources)
        self._steps = np.frombuffer(prints, np.uint8).reshape(-1, len(_PROBES), 2)
        self._time_s = self.start_s[:, None] + _PROBES * (self.end_s - self.start_s)[:, None]

    def within(self, track: Demonstration) -> Bools:
        """Return which of them this entity's whole track holds, in full or in part."""
        first_s, last_s = track.recording.first_s[track.entity], track.recording.last_s[track.entity]
        probed = (self._time_s >= first_s) & (self._time_s <= last_s) & self._printed[:, None]
        alike = (np.abs((_steps(track, self._time_s) - self._steps + 128) % 256 - 128) <= _SLACK_STEPS).all(axis=-1)
        same_id = self._entities == track.entity_id
        # With no position to go by, the names decide: the id for a piece between two probes, else the recording too.
        named = same_id & (self._printed | (self._recordings == track.recording.name))
        found = np.where(probed.any(axis=1), 2 * (alike & probed).sum(axis=1) > probed.sum(axis=1), named)
        return np.asarray(found & (self.start_s < last_s) & (first_s < self.end_s))


def _steps(track: Demonstration, time_s: Floats) -> Floats:
    """Interpolate the reports themselves, so that a stored fingerprint outlasts any change to the smoother."""
    recording, rows = track.recording, track.recording.rows(track.entity)
    axes = recording.lat[rows], np.unwrap(recording.lon[rows], period=360)
    lat, lon = (np.interp(time_s, recording.time_s[rows], axis) for axis in axes)
    return np.stack([lat, lon % 360], axis=-1) / _STEP_DEG
