"""The frames of an ACMI file as times, and as the episodes that become its recordings."""

from itertools import pairwise

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.formats.acmi import scan as scanned
from wakeline.formats.acmi.scan import GLOBALS, ID, Scan
from wakeline.formats.clocks import DAY_S, clock_restarts

_LEAST_RESTART_S, _LONG_RESTART_S = 1.0, 30.0


def frame_clock(found: Scan) -> tuple[Floats, Ints]:
    """Return each frame's time and episode. A further header begins an episode, and so does a restarted clock."""
    frames_s = found.frames_s[: found.counts[scanned.FRAMES] + 1]
    events = found.events[: found.counts[scanned.EVENTS]]
    headers = events[events[:, 0] == GLOBALS.index("FileType"), 3]
    begins = np.zeros(len(frames_s), dtype=bool)
    for header, end in pairwise([*headers, len(frames_s)]):
        timed = header + 1 + np.flatnonzero(np.isfinite(frames_s[header + 1 : end]))
        begins[timed] = clock_restarts(frames_s[timed], _LEAST_RESTART_S, _LONG_RESTART_S, 0, 0)
        if len(timed) and frames_s[timed[0]] > DAY_S:  # objects declared up front were not there for years
            frames_s[header] = frames_s[timed[0]]
    if begins.any():
        _keep_true_restarts(begins, headers, frames_s, found)
    begins[headers] = True
    used = np.zeros(len(frames_s), dtype=bool)
    used[found.row_frames[: found.counts[scanned.ROWS]]] = True
    episodes = np.cumsum(begins)
    return frames_s, np.searchsorted(np.unique(episodes[used])[:-1], episodes)


def _keep_true_restarts(begins: Bools, headers: Ints, frames_s: Floats, found: Scan) -> None:
    """Clear the steps back after which no object is written for a time that it has already passed.

    Frames need not be in order, so a recorder may write one object's whole flight, and then the next one's.
    """
    rows = found.counts[scanned.ROWS]
    frames, ids = found.row_frames[:rows], found.descriptions[:, ID][found.row_descriptions[:rows]]
    starts = np.union1d(np.flatnonzero(begins), headers)
    first_rows = np.append(np.searchsorted(frames, starts), rows)
    latest_s, episode_row = np.full(found.counts[scanned.WORDS], -np.inf), 0
    for start, (first, end) in zip(starts, pairwise(first_rows), strict=True):
        who, time_s = ids[first:end], frames_s[frames[first:end]]
        if begins[start] and not (time_s < latest_s[who]).any():
            begins[start] = False
        else:
            latest_s[ids[episode_row:first]], episode_row = -np.inf, first
        np.fmax.at(latest_s, who, time_s)
