"""Motion that goes round in only a few reports, as a thermalling glider's does.

The smoother's polynomial would cut across such a circle, so each chord between two reports is taken for an arc.
A level vector is a complex number, north + i·east, so that its angle is a compass bearing.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Floats, Numbers

_AROUND = 3  # chords on either side, which settle the way round that a turn of about 180° went


class Arcs(NamedTuple):
    """A track at the middle of each arc."""

    course: Floats  # in radians, unwrapped
    time_s: Floats
    place_m: Numbers
    run_m: Floats
    speed_mps: Floats


def arcs_through(time_s: Floats, place_m: Numbers) -> Arcs:
    """Return the arcs between three reports or more. Each turns as much as the chords on either side suggest."""
    chord_m, steps_s = np.diff(place_m), np.diff(time_s)
    course, middle_s = _unwrapped(np.angle(chord_m)), time_s[:-1] + steps_s / 2
    turned = np.clip(np.gradient(course, middle_s) * steps_s, -np.pi, np.pi)
    arc_m = np.abs(chord_m) / np.sinc(turned / (2 * np.pi))
    middle_m = place_m[:-1] + chord_m / 2 * (1 - 1j * np.tan(turned / 4))
    return Arcs(course, middle_s, middle_m, np.cumsum(arc_m) - arc_m / 2, arc_m / steps_s)


def _unwrapped(course: Floats) -> Floats:
    """Take each change of course the way that is nearest to those around it. Into wind, one can exceed 180°."""
    changes = np.diff(np.unwrap(course))
    usual = np.median(sliding_window_view(np.pad(changes, _AROUND, mode="reflect"), 2 * _AROUND + 1), axis=1)
    return np.cumsum([course[0], *(usual + (changes - usual + np.pi) % (2 * np.pi) - np.pi)])
