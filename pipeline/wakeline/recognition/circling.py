"""The spells in which a recorded entity circles."""

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.geometry.plane import Place, vector_m
from wakeline.runtime.actions.orbit.laps import Spell, Track, find_spells
from wakeline.traces.demonstration import Demonstration

_CHORD_NOISES = 4.0  # a chord shorter than so many times the noise has no course


def spells_over_ground(shown: Demonstration) -> tuple[list[Spell], Place]:
    """Return the spells, and the origin of their tracks."""
    own = shown.sample(time_s := shown.report_times_s())
    origin = (float(own.lat[len(time_s) // 2]), float(own.lon[len(time_s) // 2])) if len(time_s) else (0.0, 0.0)
    return spells_in(shown, time_s, vector_m(origin, (own.lat, own.lon)), own.alt_m), origin


def spells_in(shown: Demonstration, time_s: Floats, place_m: Numbers, alt_m: Floats) -> list[Spell]:
    """Return the spells in a demonstration's places, in whichever frame they are given."""
    track = Track(time_s, place_m, alt_m).known()
    least_m = max(_CHORD_NOISES * shown.recording.noise_m[shown.entity], 1.0)
    run_m = np.cumsum(np.abs(np.diff(track.place_m, prepend=track.place_m[:1])))
    kept = np.unique(run_m // least_m, return_index=True)[1]
    return find_spells(Track(*(part[kept] for part in track)))
