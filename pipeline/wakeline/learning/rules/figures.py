"""Loops, split-Ss and Immelmanns in a flown track. One decision begins each, and none is taken until it ends."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.runtime.actions.rules.channels import NAMED
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.flight.tasks import IMMELMANN, LOOP, SPLIT_S

NO_FIGURE = -1.0
_UPRIGHT_DEG = 78.0
_PULLING_DPS = 3.0
_DECIDING_CYCLES = round(2.0 / CYCLE_S)


def label_figures(right_dps: Floats, up_dps: Floats, climb_deg: Floats) -> Floats:
    """Return a figure's action mode for its first moments, NaN for the rest of it, and `NO_FIGURE` elsewhere."""
    labels, end = np.full(len(climb_deg), NO_FIGURE), 0
    upright = np.abs(climb_deg) > _UPRIGHT_DEG
    pulling = (np.abs(up_dps) > np.maximum(_PULLING_DPS, np.abs(right_dps))) | upright
    swept_deg = np.nancumsum(np.hypot(right_dps, up_dps)) * CYCLE_S
    for row in np.flatnonzero(upright).tolist():
        if row < end:
            continue
        sign, first = np.sign(climb_deg[row]), row
        while first > end and pulling[first - 1] and (upright[first - 1] or sign * up_dps[first - 1] > 0):
            first -= 1
        last = row + int(np.argmin(np.append(pulling[row:], False))) - 1
        beyond_deg = swept_deg[last] - swept_deg[row]
        if not upright[last] and beyond_deg > 70.0:
            whole = sign > 0 and beyond_deg > 240.0
            if not whole:  # it ends at the horizon, whatever follows
                last = row + int(np.argmax(np.append(sign * climb_deg[row:last] < 5.0, True)))
            labels[first : last + 1] = np.nan
            labels[first : first + _DECIDING_CYCLES] = NAMED + (LOOP if whole else IMMELMANN if sign > 0 else SPLIT_S)
        end = last + 1
    return labels
