"""The cause of a change, written as a trigger with its evidence."""

from collections.abc import Sequence
from typing import Any

from wakeline.learning.network.cast import Cast, Players
from wakeline.learning.network.parameters import odds_in_words
from wakeline.learning.network.triggers import Cause, Change, causes
from wakeline.runtime.parts import OWN, Evidence
from wakeline.runtime.triggers import Trigger
from wakeline.runtime.wording import trigger_words


def inferred_trigger(
    changes: Sequence[Change], cast: Cast, references: tuple[Players, Players], at_a_stop: bool, number: int, count: int
) -> Trigger | None:
    """Return what begins step `number`, or None where it follows as soon as the one before has reached its goal."""
    ended = [change for change in changes if not change.is_cut_short]
    if all(change.end_s == change.reached_s for change in ended):
        return None
    best, second, *_ = causes(changes, cast, *references, at_a_stop)
    for players in filter(None, best.parties):
        cast.enrol(players, "other")
    flag, unit = f"begin_step_{number}", {"distance": "m", "speed": "m/s"}.get(best.kind, "s")
    rival = trigger_words(Trigger(**condition(second, flag, cast)))
    evidence = Evidence(
        demonstrations=len(ended),
        of=count,
        spread=f"±{best.spread:.{int(best.kind == 'speed')}f} {unit}" if len(ended) > 1 else "",
        runner_up=f"“{rival}”, {odds_in_words(best.score - second.score)}",
        note="nothing in the tracks explains the change" if best.kind == "flag" else "",
    )
    return Trigger(**condition(best, flag, cast), spread=round(best.spread, 1), evidence=evidence)


def condition(cause: Cause, flag: str, cast: Cast) -> dict[str, Any]:
    """Return a cause under its trigger's key. `flag` is its name, if it is one."""
    names = [cast.name_for(players) if players else OWN for players in cause.parties]
    value = max(round(float(cause.value)), 0)
    if cause.kind == "distance":
        other = {"lat": round(cause.place[0], 6), "lon": round(cause.place[1], 6)} if cause.place else {"to": names[1]}
        return {"distance": {"of": names[0], **other, "within_m" if cause.closing else "beyond_m": value}}
    if cause.kind == "speed":
        return {"speed": {"of": names[0], "below_mps" if cause.closing else "above_mps": round(float(cause.value), 1)}}
    if cause.kind == "within_range":
        return {"within_range": {"of": names[0], "range_m": value}}
    if cause.kind == "hull":
        return {"hull": {"of": names[0], "below": float(cause.value)}}
    if cause.kind == "flag":
        return {"flag": {"name": flag, "default_after_s": value}}
    return {cause.kind: value}
