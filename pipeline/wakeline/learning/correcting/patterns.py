"""Corrections of the steps that steer by a pattern or by rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.learning.correcting.track import TakenTrack
from wakeline.runtime.action import Action
from wakeline.runtime.actions.orbit.action import Orbit
from wakeline.runtime.actions.rules.action import OPPONENT, Rules
from wakeline.runtime.actions.rules.situations import SITUATIONS
from wakeline.runtime.actions.rules.wording import situations_of
from wakeline.runtime.actions.steer import Steer
from wakeline.runtime.actions.tactic import Tactic
from wakeline.runtime.laws import bearing_key, geometric_median

_STEADY_RAD = np.radians(2.0)  # less than one press of a key turns by
_HELD_OFF_DEG = 5.0  # a pilot holds an angle to a target about this well
_SHOWN_S = 5.0  # a situation that was left sooner was only passed through
_PATTERN = {"radius_m", "hand", "leg_m", "leg_deg", "speed_mps", "alt_m", "climb_mps"}


def pace(action: Action, track: TakenTrack) -> dict[str, Any]:
    """Return the speed and the height that were held, for any action that has those keys."""
    asked, said = vars(action), {"speed_mps": "speed", **({"alt_m": "height"} if track.airborne else {})}
    if not (names := [word for key, word in said.items() if key in asked]):
        raise NothingToLearnError(
            "It has no place, course or speed that steering could correct. Change its numbers under Parameters, or "
            "record a new demonstration."
        )
    held = track.new_speed(asked.get("speed_mps")) | track.new_height(asked.get("alt_m"))
    if keys := {key: value for key, value in held.items() if key in asked}:
        return keys
    raise NothingToLearnError(f"Only its {' and '.join(names)} can be corrected by steering, and you held no other.")


def course(action: Steer, track: TakenTrack) -> dict[str, Any]:
    keys: dict[str, Any] = track.new_speed(action.speed_mps) | track.new_height(action.alt_m)
    heading = np.exp(1j * np.radians(track.own.course_deg))
    held = track.held(heading, np.full(len(heading), _STEADY_RAD))
    if held is not None and not held[0]:
        keys |= {"course_deg": round(bearing_key(geometric_median(heading[held]))) % 360, "turn_rate_dps": 0.0}
    if not keys:
        raise NothingToLearnError("You settled on no other course, speed or height. Hold one before you hand back.")
    return keys


def tactic(action: Tactic, track: TakenTrack) -> dict[str, Any]:
    """Return the angle at which the target was held off the nose, and any other speed and height."""
    keys: dict[str, Any] = track.new_speed(action.speed_mps) | track.new_height(action.alt_m)
    off_deg = np.angle(-track.velocity_mps * track.seen_from(action.target, False)[0].conj(), deg=True)
    held = track.held(np.abs(off_deg), np.full(len(off_deg), _HELD_OFF_DEG))
    if held is not None and abs((kept_deg := np.median(np.abs(off_deg[held]))) - action.held_deg) > _HELD_OFF_DEG:
        keys["off_deg"] = round(kept_deg)
        keys["turn"] = action.turn and ("right" if np.median(off_deg[held]) > 0 else "left")
    if not keys:
        raise NothingToLearnError("You held no other angle to the target, speed or height. Hold one, then hand back.")
    return keys


def orbit(action: Orbit, track: TakenTrack) -> dict[str, Any]:
    """Return the pattern that was gone round. Its centre stays what it was: a place, a role, or wherever it begins."""
    from wakeline.learning.circling.learn import learn_circling

    roles = {action.target: track.filling(action.target)} if action.target else {}
    try:
        shown = next(step.orbit for step in learn_circling([replace(track.shown, roles=roles)]).steps if step.orbit)
    except NothingToLearnError:
        if keys := track.new_speed(action.speed_mps) | track.new_height(action.alt_m):
            return keys
        raise NothingToLearnError(
            "You went round no steady laps, and held no other speed or height. Go round twice to show another pattern."
        ) from None
    centre = {"lat", "lon"} if action.lat is not None and shown.lat is not None else set()
    return dict(shown.model_dump(include=_PATTERN | centre))


def rules(action: Rules, track: TakenTrack) -> dict[str, Any]:
    """Put the instructor's rules first, in the situations that he flew. Elsewhere the old ones still apply."""
    from wakeline.learning.rules.induce import induce_rules

    duel = replace(track.shown, roles={OPPONENT: track.filling(action.target)})
    shown: Rules = next(step.rules for step in induce_rules([duel]).steps if step.rules)
    flown = {SITUATIONS.index(name) for name, shown_s in shown.shown_s.items() if shown_s >= _SHOWN_S}
    note = f"corrected in {track.shown.recording.name}"
    first = [
        rule.model_copy(update={"situations": names, "support_s": None, "accuracy": None, "note": note})
        for rule in (*shown.rules, *shown.fallback)  # its fall-backs stand where they flew as the instructor did
        if (names := [SITUATIONS[code] for code in sorted(situations_of(shown, rule) & flown)])
    ]
    return {"rules": [*first, *(rule for rule in action.rules if rule.note != note)]}
