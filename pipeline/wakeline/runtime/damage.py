"""What a hit does to its target, and the events that say so."""

from wakeline.runtime.command import Event
from wakeline.runtime.states import States


def strike(states: States, time_s: float, row: int, target: int, kind: str, damage: float) -> list[Event]:
    """Take the damage off the target's hull. A ghost's hit does none, since its target follows a recording."""
    before = states.hull[target]
    if not states.ghost[row]:
        states.hull[target] = max(before - damage, 0.0)
    events = [Event(time_s, row, kind, target, f"hull {states.hull[target]:g}")]
    if before > 0.0 >= states.hull[target]:
        events += [Event(time_s, row, "kill", target), Event(time_s, target, "killed", row)]
    return events
