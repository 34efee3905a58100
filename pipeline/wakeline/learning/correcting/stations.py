"""Corrections of the steps that close on another entity, or keep a place by her."""

from typing import Any

import numpy as np

from wakeline.compiled import Numbers
from wakeline.errors import NothingToLearnError
from wakeline.learning.correcting.track import TakenTrack
from wakeline.runtime.actions.formation import Formation
from wakeline.runtime.actions.maintain_station import MaintainStation
from wakeline.runtime.actions.ram import Ram
from wakeline.runtime.closing import Closing
from wakeline.runtime.flow import Flow
from wakeline.runtime.laws import bearing_key, geometric_median
from wakeline.runtime.parts import OWN
from wakeline.runtime.phrases import duration, who
from wakeline.runtime.steps import Step

# A person is on station within this share of its range, or within the least distance, by whether he flies.
_ON_STATION, _LEAST_M = 0.15, {False: 15.0, True: 60.0}
_SAME_PLACE = 0.4  # of its range: an approach that ends so near a station is the way to it
_CLOSING = 0.5  # one who makes for a goal closes it by at least this share of the way that he makes past her


def station(action: MaintainStation, track: TakenTrack) -> dict[str, Any]:
    """Return the place that was held or, failing that, the speed at which the old one was made for."""
    place_m, above_m = track.seen_from(action.target, action.relative)
    within_m = np.maximum(_ON_STATION * np.abs(place_m), _LEAST_M[track.airborne])
    if (held := track.held(place_m, within_m, track.hold_s)) is None:
        if pace := _pace(action, track, place_m, _place_m(action, place_m)):
            return pace
        raise NothingToLearnError(
            f"You held no one place by {who(action.target)} for {duration(track.hold_s)}, nor made for the step's own "
            "place at another speed. Stay where it should be for that long before you hand back."
        )
    new_m = geometric_median(place_m[held])
    keys: dict[str, Any] = {"range_m": round(abs(new_m))}
    # A step with no bearing takes whichever it finds. It gets one only if the instructor went round to another.
    if action.bearing_deg is not None or abs(np.angle(new_m / place_m[0])) > _SAME_PLACE:
        keys["bearing_deg"] = round(bearing_key(new_m)) % 360
    moved_m = abs(_place_m(action.model_copy(update=keys), new_m) - _place_m(action, new_m))
    if track.airborne:
        level = track.held(np.where(held, above_m, np.nan), np.full(len(held), _LEAST_M[True] / 2))
        keys["above_m"] = round(float(np.median(above_m[held if level is None else level])))
        moved_m = np.hypot(moved_m, keys["above_m"] - (above_m[0] if action.above_m is None else action.above_m))
    if moved_m <= max(np.median(np.abs(place_m[held] - new_m)), _LEAST_M[track.airborne] / 2):
        raise NothingToLearnError("You held the place that it keeps already.")
    return keys | {"spread": None}  # how the old station varied says nothing of the new one


def formation(action: Formation, track: TakenTrack) -> dict[str, Any]:
    old = action.station()
    keys = station(old, track)
    if "range_m" not in keys:
        return keys
    if abs(np.angle(_place_m(old.model_copy(update=keys)) / _place_m(old))) > _SAME_PLACE:
        raise NothingToLearnError(
            "Its bearing follows from the formation's shape and its number in it, so only the spacing can be "
            "corrected. Use Maintain station for a place of its own."
        )
    return {"spacing_m": round(action.spacing_m * keys["range_m"] / old.range_m), "above_m": keys.get("above_m")}


def ram(action: Ram, track: TakenTrack) -> dict[str, Any]:
    if pace := _pace(action, track, track.seen_from(action.target, False)[0], 0j):
        return pace
    raise NothingToLearnError(
        f"Only the speed of a ram can be corrected, and you did not close on {who(action.target)} at another one."
    )


def _place_m(action: MaintainStation, ours_m: Numbers = 1.0) -> Numbers:
    """Return the station from the target. One with no bearing lies on ours."""
    bearing = np.angle(ours_m) if action.bearing_deg is None else np.radians(action.bearing_deg)
    return action.range_m * np.exp(1j * bearing)


def _pace(action: Closing, track: TakenTrack, place_m: Numbers, goal_m: Numbers) -> dict[str, Any]:
    to_go_m = np.abs(goal_m - place_m)
    closes = to_go_m[0] - np.fmin.reduce(to_go_m) > _CLOSING * np.nansum(np.abs(np.diff(place_m)))
    speed = track.new_speed(action.speed_mps) if closes else {}
    return speed and speed | {"course_deg": None, "time_s": None}


def moved_along(steps: list[Step], number: int, old: MaintainStation) -> list[Step]:
    """Return the steps with whatever a station that has moved would otherwise break.

    An approach and the station that it leads to are one place, so they move together. And a range to the same entity
    that ends or follows them must still be met, or not met, from the new station.
    """
    new, flow, steps = steps[number].chosen, Flow(steps), list(steps)
    if (new.range_m, new.bearing_deg, new.above_m) == (old.range_m, old.bearing_deg, old.above_m):
        return steps
    neighbours = flow.after[number] if steps[number].approach else flow.before[number]
    kind = "maintain_station" if steps[number].approach else "approach"
    moved = [number, *(each for each in neighbours if steps[each].kind == kind and _is_at(steps[each].chosen, old))]
    for each in moved[1:]:
        own = steps[each].chosen
        keys = {"range_m": new.range_m, "above_m": new.above_m, "spread": None}
        if own.bearing_deg is not None and new.bearing_deg is not None:
            keys |= {"bearing_deg": new.bearing_deg, "relative": new.relative}
        steps[each] = steps[each].model_copy(update={kind: own.model_copy(update=keys)})
    following = {later for each in moved for later in flow.after[each]}
    for each in {*moved, *following}:
        document = steps[each].model_dump(by_alias=True, exclude_defaults=True)
        triggers = list(document.get("when", [])) if each in following else []
        if each in moved:
            triggers += document.get("until", [])
            triggers += [trigger for branch in document.get("next", []) for trigger in branch.get("when", [])]
        for trigger in triggers:
            _shift(trigger.get("distance", {}), old, new)
        steps[each] = Step.model_validate(document)
    return steps


def _is_at(other: MaintainStation, old: MaintainStation) -> bool:
    by_range = None in (other.bearing_deg, old.bearing_deg) or other.relative != old.relative
    apart_m = other.range_m - old.range_m if by_range else _place_m(other) - _place_m(old)
    return other.target == old.target and abs(apart_m) <= _SAME_PLACE * old.range_m


def _shift(distance: dict[str, Any], old: MaintainStation, new: MaintainStation) -> None:
    """Keep a threshold on its side of the station, in proportion."""
    if {distance.get("of", OWN), distance.get("to")} == {OWN, old.target} and old.range_m:
        for key in distance.keys() & {"within_m", "beyond_m"}:
            if (old.range_m < distance[key]) != (new.range_m < distance[key]):
                distance[key] = round(distance[key] * new.range_m / old.range_m)
