"""The source paper's mapping, taken literally: cubics from the wanted change of pitch and of bank to the stick.

It has one pair for straight flight and one for turns, no throttle, and no feedback but the choice of the next change.
That choice is made by wakeline's own guidance, so only the mapping differs.
"""

import numpy as np

from synthetic.stick_pilot import G, short_way

_TURNING_DEG = 40.0


def paper_stick(traces, step_s=0.1):
    """Return an override of a world's command that flies by the cubics fitted to this sortie."""
    changes = {
        "elevator": np.diff(traces["pitch_deg"]) / step_s,
        "aileron": short_way(np.diff(traces["roll_deg"])) / step_s,
    }
    turning = np.abs(traces["roll_deg"].to_numpy()[:-1]) > _TURNING_DEG
    fitted = {
        name: [np.polyfit(change[rows], traces[name].to_numpy()[:-1][rows], 3) for rows in (~turning, turning)]
        for name, change in changes.items()
    }
    spans = {name: np.percentile(change, (0.5, 99.5)) for name, change in changes.items()}
    throttle = traces["throttle"].median()

    def move_stick(world):
        command, states = world.command, world.states
        pitch, roll = np.radians(states.attitude[1:])
        per_g_dps = np.degrees(G / np.maximum(states.speed_mps, 20.0))
        wanted = {
            "elevator": (command.load_g * np.cos(roll) - np.cos(pitch)) * per_g_dps,
            "aileron": command.roll_rate_dps,
        }
        for name, change in wanted.items():
            straight, turning = (np.polyval(cubic, change.clip(*spans[name])) for cubic in fitted[name])
            getattr(command, name)[:] = np.where(np.abs(np.degrees(roll)) > _TURNING_DEG, turning, straight).clip(-1, 1)
        command.rudder[:], command.throttle[:] = 0.0, throttle

    return move_stick
