"""The events of a run that belong on an entity's timeline."""

from collections.abc import Iterable
from typing import Any

# These decide how a run ends, so every entity's timeline has them.
_GRAVE = {"ram", "kill", "killed", "contact", "near_miss", "grounding", "ground_strike"}
_MINOR = {"bound", "unbound", "goal", "trigger"}  # they give way to others where the timeline is crowded


def concerning(entity: str | None, events: Iterable[tuple[float, str, str, str, str]]) -> list[dict[str, Any]]:
    """Return those of (time_s, entity, event, other, detail) that are grave, involve the entity, or are nobody's."""
    return [
        {"time_s": time_s, "entity": whose, "event": event, "other": other, "detail": detail}
        | {"grave": event in _GRAVE, "minor": event in _MINOR}
        for time_s, whose, event, other, detail in events
        if event in _GRAVE or not whose or entity in (whose, other)
    ]
