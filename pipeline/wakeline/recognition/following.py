"""Who follows whom, of two entities that keep company for a spell."""

from collections import defaultdict

import numpy as np

from wakeline.compiled import Floats
from wakeline.motion.leading import RUN_IN, Signs, signs_of
from wakeline.recognition.matches import Match
from wakeline.recognition.ticks import ALONG_X, EAST, NORTH, SPEED_MPS, Ticks, X


def signs_in(tracks: Ticks, pair: tuple[int, int], start_s: float, end_s: float, length_m: Floats) -> Signs:
    """Return the signs that the first follows the second in this span."""
    first, last = (round((time_s - tracks.origin_s) / tracks.step_s) for time_s in (start_s, end_s))
    seen = np.arange(first - RUN_IN, last + 1)
    samples = tracks.find(np.array(pair)[:, None], seen)
    motion = np.where(samples[..., None] >= 0, tracks.motion[samples], np.nan)
    sight_m, along = np.diff(motion[..., X : X + 3], axis=0)[0], motion[..., ALONG_X : ALONG_X + 3].sum(axis=0)
    astern = (sight_m * along).sum(axis=1) / (np.linalg.norm(sight_m, axis=1) * np.linalg.norm(along, axis=1) + 1e-9)
    velocities_mps = (motion[..., NORTH] + 1j * motion[..., EAST]) * motion[..., SPEED_MPS]
    return signs_of(velocities_mps, astern, seen >= first, (length_m[pair[0]], length_m[pair[1]]))


def with_free_leaders(followers: list[Match]) -> set[Match]:
    """Return the spells whose target follows nobody. Of several that are followed at once, that is the leader."""
    follows = defaultdict(list)
    for each in followers:
        follows[each.entity].append(each)
    return {
        each
        for each in followers
        if not any(other.start_s <= (each.start_s + each.end_s) / 2 <= other.end_s for other in follows[each.target])
    }


def closeness(spell: Match) -> float:
    """Return what ranks an entity's spells with several others at one time: the longer and the nearer, the higher."""
    return float(np.log((spell.end_s - spell.start_s + 1) / (spell.range_m + 1) ** 0.5))
