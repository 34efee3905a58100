"""Shots as matches."""

from wakeline.recognition.matches import Match
from wakeline.simulation.shots import Shot, fired
from wakeline.traces.recording import Recording

SHOT = "shot"


def shots(recording: Recording) -> list[Match]:
    """Return each shot as a match, in order of time."""
    return [
        Match(SHOT, each.start_s, each.end_s, 100.0, each.entity, each.target, each.range_m, _in_words(each), SHOT)
        for each in fired(recording)
    ]


def _in_words(shot: Shot) -> str:
    weapon = "a missile" if shot.guided else "gunfire"
    return f"{weapon} that came within {shot.miss_m:.0f} m" if shot.target >= 0 else weapon
