"""From demonstrations to a controller of tactics: one step for each kind of phase, and a branch for each change."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.learning.rules.induce import induce_rules
from wakeline.learning.tactics.changes import triggers_for
from wakeline.learning.tactics.engagements import STEP_S, Engagement, engagements_in
from wakeline.learning.tactics.phases import (
    CRUISE,
    FIGHT,
    FORMATION,
    MERGED_M,
    PARTED_M,
    Phase,
    leader_of,
    middle_m,
    phases_of,
    stations_m,
)
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.runtime.actions.rules.situations import BANDS_M
from wakeline.runtime.actions.tactic import (
    COMMIT,
    HELD_DEG,
    MOST_OFF_DEG,
    SIDES,
    TACTICS,
    TURN_BACK,
    TURNING_DPS,
    away_from,
)
from wakeline.runtime.actions.team.action import LEADER
from wakeline.runtime.composing import rules_of
from wakeline.runtime.general import general_purpose
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.traces.demonstration import Demonstration

_LEAST_S = 15.0  # of labels at long range, which is about one turn away
_LEVEL_M = 150.0  # a smaller change of height is no part of a tactic

Keys = dict[str, Any]


def learn_tactics(demonstrations: Sequence[Demonstration]) -> ControllerSpec:
    """Return steps that fly the pilot's tactics at long range, and rules for the close fight if one was shown."""
    engagements = [each for each in engagements_in(demonstrations) if _labelled_far_off_s(each) >= _LEAST_S]
    leaders = {each: leader_of(each) for each in engagements}
    leaders = leaders if min(leaders.values(), default=-1) >= 0 else {}
    stories = [phases for each in engagements if (phases := phases_of(each, leaders.get(each, -1)))]
    if not any(phase.name in (*TACTICS, FORMATION) for phases in stories for phase in phases):
        raise NothingToLearnError(
            f"The recogniser finds no pursuit, crank, beam or drag against an opponent over {BANDS_M[1]:,.0f} m away."
        )
    visits: dict[str, list[tuple[Phase, str | None]]] = defaultdict(list)  # by name, each with the name of the next
    for phases in stories:
        for phase, following in pairwise([*phases, None]):
            assert phase is not None
            visits[phase.name].append((phase, following and following.name))
    limits, steps, notes = estimate_limits([each.shown for each in engagements]), {}, []
    for name, seen in visits.items():
        phases = [phase for phase, _ in seen]
        if name == FIGHT:
            action, limits, notes = _fight(phases, limits)
        elif name == FORMATION:
            action = _station(phases, leaders)
        else:
            action = {"steer": {}} if name == CRUISE else _tactic(phases)
        evidence = Evidence(demonstrations=len({phase.engagement for phase in phases}), of=len(stories))
        steps[name] = {"id": name, **action, "next": _branches(name, visits, leaders), "evidence": evidence}
    order = _reached(_opening(stories, steps), steps)
    roles = {OPPONENT: _role([(each, each.opponent) for each in engagements], "other")}
    roles |= {LEADER: _role(list(leaders.items()), "same")} if leaders else {}
    seconds = STEP_S * sum(len(each.time_s) for each in engagements)
    notes = [f"Learned from {seconds:,.0f} s in {len(stories)} engagement{'s' * (len(stories) > 1)}.", *notes]
    content = {"limits": limits, "roles": roles, "notes": notes, "steps": [*map(steps.get, order), "avoid_ground"]}
    return stamped(ControllerSpec.model_validate(content), demonstrations)


def _labelled_far_off_s(engagement: Engagement) -> float:
    labelled = np.any([engagement.during(match) for match in engagement.labels], axis=0)
    return STEP_S * float((labelled & (engagement.range_m > BANDS_M[1])).sum())


def _role(parties: Sequence[tuple[Engagement, Any]], side: str) -> Role:
    ids = [each.shown.recording.ids[entity] for each, entities in parties for entity in np.unique(entities)]
    return Role.model_validate({"kind": "air", "side": side, "entities": list(dict.fromkeys(ids))})


def _opening(stories: Sequence[Sequence[Phase]], steps: Mapping[str, Keys]) -> str:
    """Return the first phase that leads to most steps, and of those the commonest."""
    firsts = Counter(phases[0].name for phases in stories)
    return max(firsts, key=lambda name: (len(_reached(name, steps)), firsts[name]))


def _reached(first: str, steps: Mapping[str, Keys]) -> list[str]:
    order = [first]
    for name in order:
        order += [to for to in dict.fromkeys(branch["to"] for branch in steps[name]["next"]) if to not in order]
    return sorted(order, key=lambda name: name == FIGHT != first)


def _branches(
    name: str, visits: Mapping[str, Sequence[tuple[Phase, str | None]]], leaders: Mapping[Engagement, int]
) -> list[Keys]:
    phases, following = zip(*visits[name], strict=True)
    seen = [to for to, _ in Counter(following).most_common() if to not in (None, FIGHT)]
    inbound = [each for each in (COMMIT, TURN_BACK) if each in visits]
    if name == FIGHT:
        parted = {"distance": {"to": OPPONENT, "beyond_m": round(PARTED_M)}}
        return [{"to": to, "when": parted} for to in [*seen, *inbound][:1]]
    merged = {"distance": {"to": OPPONENT, "within_m": round(MERGED_M)}}
    branches: list[Keys] = [{"to": FIGHT, "when": merged}] if FIGHT in visits else []
    for to in seen:
        branches += [{"to": to, "when": each} for each in triggers_for(phases, np.array(following) == to, leaders)]
    if name == FORMATION:
        branches += [{"to": to, "when": {"absent": LEADER}} for to in [*inbound, *seen][:1]]
    if name == TURN_BACK and not seen and COMMIT in visits:  # it goes round again as it did the first time
        branches.append({"to": COMMIT})
    return branches


def _pooled(phases: Sequence[Phase], name: str) -> Floats:
    return np.concatenate([getattr(phase.engagement.own, name)[phase.span] for phase in phases])


def _speed_mps(phases: Sequence[Phase]) -> float:
    return max(round(float(np.median(_pooled(phases, "speed_mps")))), 1)


def _station(phases: Sequence[Phase], leaders: Mapping[Engagement, int]) -> Keys:
    later = [replace(phase, first=(phase.first + phase.end) // 2) for phase in phases]  # it may have had to join
    station_m = middle_m(np.concatenate([stations_m(phase, leaders[phase.engagement]) for phase in later]))
    below_m = np.concatenate([each.engagement.pair_with(leaders[each.engagement]).up_m[each.span] for each in later])
    keys = {"range_m": abs(station_m), "bearing_deg": np.angle(station_m, deg=True), "above_m": -np.nanmedian(below_m)}
    return {"maintain_station": {"target": LEADER} | {key: round(float(value)) for key, value in keys.items()}}


def _tactic(phases: Sequence[Phase]) -> Keys:
    name = phases[0].name
    ranges_m = np.concatenate([phase.engagement.range_m[phase.span] for phase in phases])
    keys: Keys = {"name": name, "speed_mps": _speed_mps(phases)} | _height(phases)
    keys["shown_m"] = round(ranges_m.min(), -2), round(ranges_m.max(), -2)
    turn_deg = np.concatenate([phase.to_turn_deg for phase in phases])
    towards_dps = np.sign(turn_deg) * np.concatenate([phase.engagement.turn_dps[phase.span] for phase in phases])
    if (turning := (np.abs(turn_deg) > HELD_DEG) & (towards_dps > TURNING_DPS)).any():
        keys["turn_rate_dps"] = round(min(float(np.median(towards_dps[turning])), 90.0), 1)
    return {"tactic": keys | (_angle(phases) if np.median([phase.off_deg for phase in phases]) > HELD_DEG else {})}


def _angle(phases: Sequence[Phase]) -> Keys:
    """Return the angle held, and the way of turning if the pilot kept to one whichever side the opponent lay on."""
    held_deg = []
    for phase in phases:
        holding = np.abs(phase.to_turn_deg) < HELD_DEG
        held_deg.append(phase.off_deg - phase.side * (np.median(phase.to_turn_deg[holding]) if holding.any() else 0.0))
    off_deg, sides = round(float(np.median(held_deg))), np.array([phase.side for phase in phases])
    lay_deg = np.array([phase.engagement.lies_deg[phase.first] for phase in phases])
    # With the opponent on the nose, either way is as near, so such a turn is only half a vote for the nearer side.
    votes = {None: np.where(np.abs(lay_deg) < HELD_DEG, 0.6, away_from(lay_deg) == sides).sum()}
    votes |= {turn: (sides == side).sum() - 0.1 for turn, side in SIDES.items()}
    turn = max(votes, key=votes.__getitem__)
    return {"off_deg": min(off_deg, MOST_OFF_DEG) if turn else min(off_deg, 360 - off_deg), "turn": turn}


def _height(phases: Sequence[Phase]) -> Keys:
    """Return the height that it made for, if that accounts for where it ended better than staying level does."""
    heights_m = [phase.engagement.own.alt_m[phase.span] for phase in phases]
    first_m, later_m = np.array([(each[0], np.median(each[len(each) // 2 :])) for each in heights_m]).T
    alt_m = float(np.median(later_m))
    if np.abs(later_m - first_m).mean() < np.abs(later_m - alt_m).mean() + _LEVEL_M:
        return {}
    fastest_mps = np.quantile(np.abs(_pooled(phases, "climb_mps")), 0.9)
    return {"alt_m": round(alt_m, -1), "climb_mps": max(round(float(fastest_mps)), 1)}


def _fight(phases: Sequence[Phase], limits: Limits) -> tuple[Keys, Limits, list[str]]:
    """Return rules for the close fight, limits wide enough for it too, and a note."""
    spans = [each.engagement.shown.between(*each.engagement.time_s[each.span][[0, -1]]) for each in phases]
    try:
        duellist = induce_rules([replace(span, roles={}) if LEADER in span.roles else span for span in spans])
    except NothingToLearnError:
        note = "Too little of a close fight was shown, so it flies one by the general-purpose rules."
        return {"rules": rules_of(general_purpose(limits))}, limits, [note]
    assert duellist.limits is not None
    widest = {"max_speed_mps": max(limits.max_speed_mps, duellist.limits.max_speed_mps)}
    widest["min_speed_mps"] = min(limits.min_speed_mps, duellist.limits.min_speed_mps)
    notes = [f"The close fight: {note[0].lower()}{note[1:]}" for note in duellist.notes[:1]] + duellist.notes[1:]
    return {"rules": rules_of(duellist)}, duellist.limits.model_copy(update=widest), notes
