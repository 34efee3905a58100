"""What came of a batch of duels."""

import numpy as np

from synthetic.duels.arena import Duels
from wakeline.compiled import Floats
from wakeline.runtime.actions.rules.timeline import SituationSpell, seconds_in, situation_timeline


def settled_share(duels: Duels) -> float:
    """Return the share of duels whose last 30 s the pilot spent within 1,500 m and 30° of the tail, nose on."""
    offset_m = duels.offset_m()
    speed_mps, course, climb_mps = duels.motion[3], np.radians(duels.motion[4]), duels.motion[5]
    level_mps = np.sqrt(np.maximum(speed_mps**2 - climb_mps**2, 0.0))
    heading = np.array([level_mps * np.sin(course), level_mps * np.cos(course), climb_mps]) / np.maximum(speed_mps, 1)
    along_m = (heading * offset_m[:, :, None]).sum(axis=0).min(axis=1)
    behind = (duels.range_m() < 1500.0) & (along_m > np.cos(np.radians(30.0)) * duels.range_m())
    return float(behind[duels.time_s >= duels.time_s[-1] - 30.0].all(axis=0).mean())


def timelines(duels: Duels) -> list[list[SituationSpell]]:
    return [situation_timeline(duels.time_s, both[:, :, 0], both[:, :, 1]) for both in np.moveaxis(duels.motion, 3, 0)]


def attack_and_defence_s(duels: Duels) -> Floats:
    """Return the pilot's seconds in attack and in defence, by duel."""
    return np.array([(seconds_in(spells, "attack"), seconds_in(spells, "defend")) for spells in timelines(duels)]).T


def ground_strikes(duels: Duels, sides: int = 1) -> int:
    """Return how many of the pilots, or with two sides how many aircraft, met the ground."""
    return sum(event.event == "ground_strike" and event.row < sides * duels.motion.shape[-1] for event in duels.events)
