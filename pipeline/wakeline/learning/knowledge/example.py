"""The entity that a user points at: its target, its labels and its vehicle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, KINDS, SEA
from wakeline.learning.knowledge.course import Course
from wakeline.learning.knowledge.story import EXTREME, FIGURES, LABELS, RELATIVE, STRAIGHT, label_named, names, story
from wakeline.learning.limits import estimate_limits
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.corrections import corrected
from wakeline.recognition.labels import label_entity
from wakeline.recognition.matches import Match, rivals
from wakeline.runtime.actions.maneuver import TARGET
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import Role
from wakeline.traces.demonstration import Demonstration

USER = "user"  # the source of a label that the track does not show
LONGEST_S = {AIR: 1200.0, SEA: 3 * 3600.0}
_MOST_LABELS = 60
_STEP_S = {AIR: 0.5, SEA: 2.0}
_MOST_TARGETS = 8
_LOOKS = 24
_ADDED_S = {AIR: 30.0, SEA: 300.0}
_HEADROOM = 1.2  # a pilot who is at the limit has nothing left to steer with
_ROOMY = {"turn_rate_dps", "load_g", "climb_mps", "acceleration_mps2", "deceleration_mps2"}
_FIGHTER = {"load_g": 7.5, "roll_rate_dps": 150.0}
_PEAK = 1.5  # of a figure's rate of turn, over its mean


@dataclass(frozen=True)
class Query:
    shown: Demonstration  # with the target, if any, as its role
    target: int
    told: list[Match]
    course: Course
    limits: Limits
    as_shown_until_s: float  # from here on the user asks for something else than the track shows

    @property
    def labels(self) -> list[str]:
        return names(self.told)

    @property
    def roles(self) -> dict[str, Role]:
        if self.target < 0:
            return {}
        recording, flies = self.shown.recording, self.shown.kind == AIR
        opposed = flies and recording.side[self.target] != recording.side[self.shown.entity]
        kind, ids = KINDS[recording.kind[self.target]], [recording.ids[self.target]]
        role = {"kind": kind, "side": "other" if opposed else "any", "under_way": not flies, "entities": ids}
        return {TARGET: Role.model_validate(role)}


def example_of(
    shown: Demonstration,
    add: Sequence[str] = (),
    drop: Sequence[str] = (),
    correct: Mapping[str, str] | None = None,
    corrections: Sequence[Match] = (),
) -> Query:
    """Label a demonstration, or as much of a long one as a search can use, and apply the user's changes.

    `corrections` are those of its recording, as a study's table has them.
    """
    if shown.kind not in LABELS:
        raise NothingToLearnError(f"{shown}: is neither an aircraft nor a ship, and the base holds only those.")
    shown = shown.between(shown.start_s, shown.start_s + LONGEST_S[shown.kind])
    known = LABELS[shown.kind]
    whose = "of an aircraft" if shown.kind == AIR else "of a ship"
    add = [label_named(label, known, whose) for label in add]
    correct = {old: label_named(new, known, whose) for old, new in (correct or {}).items()}
    limits = estimate_limits([shown])
    given = [each for each in corrected([], corrections) if _is_within(each, shown) and each.maneuver in known]
    if not shown.roles and (targets := [each.target for each in given if each.target >= 0]):
        shown = replace(shown, roles={TARGET: shown.recording.ids[targets[0]]})
    asked = [*add, *correct.values(), *names(given)]
    target, told = _labelled(shown, bool(RELATIVE.intersection(asked)), corrections)
    if len(told) > _MOST_LABELS:
        shown, told = shown.between(shown.start_s, told[_MOST_LABELS].start_s), told[:_MOST_LABELS]
    shown = replace(shown, roles={TARGET: shown.recording.ids[target]} if target >= 0 else {})
    edited = _edited(shown, _with_given(shown, told, given, target), add, drop, correct)
    changed_s = min((match.start_s for match in {*told} ^ {*edited} if match.maneuver != STRAIGHT), default=shown.end_s)
    return Query(
        shown, target, edited, _course(shown, target), _with_headroom(limits, edited), min(changed_s, shown.end_s)
    )


def _with_headroom(limits: Limits, told: Sequence[Match]) -> Limits:
    """A figure shows a rate of turn that the course does not, and an extreme turn shows that it is a fighter."""
    pulls_dps = [_PEAK * FIGURES[m.maneuver] / (m.end_s - m.start_s) for m in told if m.maneuver in FIGURES]
    seen = limits.model_dump(include=_ROOMY, exclude_none=True) | {
        "turn_rate_dps": max([limits.turn_rate_dps, *pulls_dps])
    }
    if any(match.maneuver in EXTREME for match in told):
        seen |= {name: max(seen.get(name, 0.0), least) for name, least in _FIGHTER.items()}
    return limits.model_copy(update={name: float(f"{_HEADROOM * value:.3g}") for name, value in seen.items()})


def _is_within(match: Match, shown: Demonstration) -> bool:
    return match.entity == shown.entity and rivals(match, Match("", shown.start_s, shown.end_s, 0.0))


def _with_given(shown: Demonstration, told: list[Match], given: list[Match], target: int) -> list[Match]:
    """Return the story with the labels that the user gave, each in place of any that it overlaps."""
    for match in (each for each in given if each.target in (-1, target)):
        match = match._replace(start_s=max(match.start_s, shown.start_s), end_s=min(match.end_s, shown.end_s))
        if not any(rivals(match, each) and each.maneuver == match.maneuver for each in told):
            told = [each for each in told if not rivals(match, each) and each.maneuver != STRAIGHT]
            told.append(match._replace(source=USER))
    return sorted(told, key=lambda match: match.start_s)


def _labelled(shown: Demonstration, needs_target: bool, corrections: Sequence[Match]) -> tuple[int, list[Match]]:
    """Return the target about which it does most, or -1, and its story, without the labels that were removed."""
    if unknown := set(shown.roles) - {TARGET}:
        raise WakelineError(f"--role: a search knows no role {min(unknown)!r}. Name the other party as {TARGET}=ID.")
    named = [shown.recording.index(entity) for entity in shown.roles.values()]
    stories = {}
    for target in named or _nearest(shown) or [-1]:
        found = label_entity(shown.recording, shown.entity, target, shown.start_s, shown.end_s)
        kept = corrected(found, corrections)
        stories[target] = story([match for match in found if match in kept], shown.kind)

    def done_about(target: int) -> float:
        """A crank or a beam says more than pointing at someone, which happens by chance."""
        about = [each for each in stories[target] if each.target >= 0]
        return sum(m.quality * (m.end_s - m.start_s) * (0.2 if m.maneuver == "pursuit" else 1.0) for m in about)

    target = max(stories, key=done_about)
    if needs_target and target < 0:
        raise WakelineError(f"{shown}: has nobody near to do that about. Name someone with --role {TARGET}=ID.")
    return target if named or needs_target or done_about(target) else -1, stories[target]


def _nearest(shown: Demonstration) -> list[int]:
    """Return those under way that came nearest. An aircraft's own side is left out."""
    recording, time_s = shown.recording, np.linspace(shown.start_s, shown.end_s, _LOOKS)
    fits = (recording.kind == shown.kind) & (recording.first_s < shown.end_s) & (recording.last_s > shown.start_s)
    if shown.kind == AIR and recording.side[shown.entity] >= 0:
        fits &= recording.side != recording.side[shown.entity]
    fits[shown.entity] = False
    others = np.flatnonzero(fits)
    own, theirs = shown.sample(time_s), recording.sample(others[:, None], time_s)
    ranges_m = np.where(own.valid & (theirs.speed_mps > UNDER_WAY_MPS), 0.0, np.nan)
    least_m = np.fmin.reduce(ranges_m + distance_m(own.lat, own.lon, theirs.lat, theirs.lon), axis=1)
    return [int(others[place]) for place in np.argsort(least_m)[:_MOST_TARGETS] if np.isfinite(least_m[place])]


def _edited(
    shown: Demonstration, told: list[Match], add: Sequence[str], drop: Sequence[str], correct: Mapping[str, str]
) -> list[Match]:
    whose = f"that {shown.entity_id!r} shows"
    dropped = {label_named(label, names(told), whose) for label in drop}
    correct = {label_named(old, names(told), whose): new for old, new in correct.items()}
    told = [
        match._replace(maneuver=correct[match.maneuver], source=USER) if match.maneuver in correct else match
        for match in told
        if match.maneuver not in dropped and not (add and match.maneuver == STRAIGHT and STRAIGHT not in correct)
    ]
    for label in add:  # after the last of the others, or a quarter of the way in
        last_s = max((match.end_s for match in told), default=shown.start_s + shown.duration_s / 4)
        start_s = last_s + _ADDED_S[shown.kind] / 5
        told.append(Match(label, start_s, start_s + _ADDED_S[shown.kind], 100.0, source=USER))
    return told


def _course(shown: Demonstration, target: int) -> Course:
    recording, step_s = shown.recording, _STEP_S[shown.kind]
    time_s = shown.clock_s(step_s)
    own, error = shown.sample(time_s, step_s), recording.uncertainty(shown.entity, time_s)
    # The variance of the course, times how long its error lasts.
    strays_m = np.maximum(error.position_m, error.velocity_mps * step_s)
    doubt = np.degrees(1 / np.maximum(own.speed_mps, 1e-3)) ** 2 * error.velocity_mps * strays_m
    return Course.of(time_s, own, recording.sample(target, time_s, step_s) if target >= 0 else None, doubt)
