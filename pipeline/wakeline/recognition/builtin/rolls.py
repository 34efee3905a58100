"""Rolls, which leave no mark on the path and so are found only where the attitude was recorded."""

import numpy as np

from wakeline.geometry.angles import wrap_180
from wakeline.recognition.matches import NEAR_MISS, Match, explained, quality_at
from wakeline.recognition.trips import runs_of
from wakeline.traces.recording import Recording

ROLL = "roll"

_ROLLING_DPS = 20.0  # a slow roll takes up to some 15 s
_WHOLE_DEG, _SLACK_DEG = 340.0, 50.0  # the first and last degrees are flown too slowly to count
_MOST_STEP_DEG = 150.0  # between two reports. With more, the hand of the roll is in doubt
_LEAST_REPORTS = 4


def rolls(recording: Recording, entity: int) -> list[Match]:
    """Return each time that an aircraft rolls right round, to either hand."""
    rows = recording.rows(entity)
    roll_deg, pitch_deg, heading_deg = (recording.column(f"{name}_deg")[rows] for name in ("roll", "pitch", "heading"))
    stated = np.isfinite(roll_deg)
    time_s, sin_pitch = recording.time_s[rows][stated], np.sin(np.radians(np.nan_to_num(pitch_deg[stated])))
    # The roll about the aircraft's own axis. Through the vertical, roll and heading both leap by 180° and cancel.
    yaw_deg = np.nan_to_num(wrap_180(np.diff(heading_deg[stated])))
    step_deg = wrap_180(np.diff(roll_deg[stated]) - yaw_deg * sin_pitch[1:])
    step_deg[np.abs(step_deg) > _MOST_STEP_DEG] = 0.0
    matches = []
    for hand in (1, -1):
        for first, last in runs_of(hand * step_deg > _ROLLING_DPS * np.diff(time_s)).tolist():
            rolled_deg = abs(step_deg[first:last].sum())
            quality = float(quality_at(max(_WHOLE_DEG - rolled_deg, 0.0) / _SLACK_DEG))
            if quality >= NEAR_MISS and last - first + 1 >= _LEAST_REPORTS:
                reason = f"rolled only {rolled_deg:.0f}°" if explained(quality) else ""
                matches.append(Match(ROLL, time_s[first], time_s[last], quality, entity, reason=reason, family=ROLL))
    return matches
