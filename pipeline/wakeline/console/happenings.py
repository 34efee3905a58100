"""The events of a run that belong on an entity's timeline, in words."""

from collections.abc import Iterable
from typing import Any

from wakeline.console.wording import in_screen_units

# The page puts each name, or the detail, in the place of its braces.
_BETWEEN_TWO = {
    "ram": "{entity} rams {other}",
    "kill": "{entity} kills {other}",
    "contact": "{entity} touches {other}",
    "near_miss": "near miss, {entity} and {other}",
    "shot": "{entity} shoots at {other}",
    "fire": "{entity} hits {other}",
    "miss": "{entity} misses {other}",
    "evades": "{entity} evades {other}",
}
_WORDS = _BETWEEN_TWO | {
    "grounding": "{entity} runs aground",
    "ground_strike": "{entity} hits the ground",
    "flag": "flag {detail}",
    "step": "{detail}",
    "maneuver": "{detail}",
    "trigger": "{detail}",
    "goal": "{detail}: goal reached",
    "bound": "{other} fills a role",
    "unbound": "role {detail} is empty",
}
# These decide how a run ends, so every entity's timeline has them.
_GRAVE = {"ram", "kill", "contact", "near_miss", "grounding", "ground_strike"}
_MINOR = {"bound", "unbound", "goal", "trigger"}  # they give way to others where the timeline is crowded


def detail_words(event: str, detail: str) -> str:
    return detail if event == "flag" else in_screen_units(detail)  # a flag's detail is the user's name for it


def concerning(entity: str | None, events: Iterable[tuple[float, str, str, str, str]]) -> list[dict[str, Any]]:
    """Return those of (time_s, entity, event, other, detail) that are grave, involve the entity, or are nobody's."""
    return [
        {"time_s": time_s, "entity": whose, "other": other, "detail": detail_words(event, detail)}
        | {"words": _WORDS.get(event, event.replace("_", " ")), "grave": event in _GRAVE, "minor": event in _MINOR}
        for time_s, whose, event, other, detail in events
        if event in _GRAVE or whose in ("", entity) or (other == entity and event in _BETWEEN_TWO)
    ]
