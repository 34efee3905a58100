"""From demonstrations to a controller of tactics: one step for each kind of phase, and a branch for each change."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.learning.rules.induce import induce_rules
from wakeline.learning.tactics.changes import branches_for
from wakeline.learning.tactics.engagements import STEP_S, Engagement, engagements_in
from wakeline.learning.tactics.phases import (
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
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT
from wakeline.runtime.actions.rules.situations import BANDS_M
from wakeline.runtime.actions.tactic import (
    COMMIT,
    CRUISE,
    HELD_DEG,
    MOST_OFF_DEG,
    SIDES,
    TACTICS,
    TURN_BACK,
    TURNING_DPS,
    away_from,
    settling_mps,
)
from wakeline.runtime.composing import rules_of
from wakeline.runtime.general import general_purpose
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec, Meeting, Role
from wakeline.traces.demonstration import Demonstration

_LEAST_S = 15.0  # of labels at long range, which is about one turn away
_SETTLE_S = np.array([1.0, 3, 5, 8, 12, 20, 30, 50, 80, 120])
_HANDED_SHARE = 0.8  # of its turns to one side, from which a pilot is taken always to turn that way
_ENGAGED_M = 50_000.0  # within this range it keeps its opponent, and a pair share theirs out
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
        for phase, following in zip_longest(phases, [each.name for each in phases[1:]]):
            visits[phase.name].append((phase, following))
    roles = {OPPONENT: _role([(each, each.opponent) for each in engagements], "other")}
    # Among strangers, it attends to whoever will come near first, and not for good to one that is far off.
    roles[OPPONENT] = roles[OPPONENT].model_copy(update={"meets": Meeting(within_m=_ENGAGED_M)})
    roles |= {LEADER: _role(list(leaders.items()), "same")} if leaders else {}
    limits, steps, notes = estimate_limits([each.shown for each in engagements]), {}, list[str]()
    for name, seen in visits.items():
        phases = [phase for phase, _ in seen]
        if name == FIGHT:
            action, limits, notes = _fight(phases, limits, roles)
        elif name == FORMATION:
            action = _station(phases, leaders)
        else:
            action = _tactic(phases)
        evidence = Evidence(demonstrations=len({phase.engagement for phase in phases}), of=len(stories))
        steps[name] = {"id": name, **action, "next": _branches(name, visits, leaders), "evidence": evidence}
    tactics = [step["tactic"] for step in steps.values() if "speed_mps" in step.get("tactic", ())]
    if rates_dps := [each["turn_rate_dps"] for each in tactics if "turn_rate_dps" in each]:
        for each in tactics:  # one in which it never had to turn
            each.setdefault("turn_rate_dps", min(rates_dps))
    order = _reached(_opening(stories, steps), steps)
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
    branches: list[Keys] = []
    if FIGHT in visits:
        merged_m = max(np.median([phase.engagement.range_m[phase.first] for phase, _ in visits[FIGHT]]), MERGED_M)
        branches.append({"to": FIGHT, "when": {"distance": {"to": OPPONENT, "within_m": round(merged_m, -2)}}})
    learned = branches_for(phases, [to if to in seen else "" for to in following], leaders)
    branches += [{"to": to, "when": trigger} for to, trigger in learned]
    if name == FORMATION:
        branches += [{"to": to, "when": {"absent": LEADER}} for to in [*inbound, *seen][:1]]
    if name == TURN_BACK and not learned and COMMIT in visits:  # it goes round again as it did the first time
        branches.append({"to": COMMIT})
    return branches


def _speed(phases: Sequence[Phase]) -> Keys:
    """Return the speed that it settles on and the time constant, by least squares. It is one that was flown."""
    flown_mps = [phase.engagement.own.speed_mps[phase.span] for phase in phases]
    first_mps = np.concatenate([np.full(len(each), each[0]) for each in flown_mps])
    lasted_s, seen_mps = (
        STEP_S * np.concatenate([np.arange(len(each)) for each in flown_mps]),
        np.concatenate(flown_mps),
    )
    speeds_mps = np.unique(np.maximum(np.quantile(seen_mps, np.linspace(0, 1, 21)).round(), 1.0))
    errors = [
        ((settling_mps(first_mps, speed_mps, _SETTLE_S[:, None], lasted_s) - seen_mps) ** 2).sum(axis=1)
        for speed_mps in speeds_mps
    ]
    speed, settle = np.unravel_index(np.argmin(errors), np.shape(errors))
    return {"speed_mps": speeds_mps[speed], "settle_s": _SETTLE_S[settle]}


def _station(phases: Sequence[Phase], leaders: Mapping[Engagement, int]) -> Keys:
    station_m = middle_m(np.concatenate([stations_m(phase, leaders[phase.engagement]) for phase in phases]))
    below_m = np.concatenate([each.engagement.pair_with(leaders[each.engagement]).up_m[each.span] for each in phases])
    keys = {"range_m": abs(station_m), "bearing_deg": np.angle(station_m, deg=True), "above_m": -np.nanmedian(below_m)}
    return {"maintain_station": {"target": LEADER} | {key: round(float(value)) for key, value in keys.items()}}


def _tactic(phases: Sequence[Phase]) -> Keys:
    name = phases[0].name
    ranges_m = np.concatenate([phase.engagement.range_m[phase.span] for phase in phases])
    keys: Keys = {"name": name, "shown_m": (round(ranges_m.min(), -2), round(ranges_m.max(), -2))}
    if name == CRUISE:
        return {"tactic": keys}
    keys |= _speed(phases) | _height(phases)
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
    nearer = np.mean((np.abs(lay_deg) > HELD_DEG) & (away_from(lay_deg) == sides))  # on the nose, neither is nearer
    shares = {turn: float(np.mean(sides == side)) for turn, side in SIDES.items()}
    turn = next((turn for turn, share in shares.items() if share >= _HANDED_SHARE and share > nearer), None)
    return {"off_deg": min(off_deg, MOST_OFF_DEG) if turn else min(off_deg, 360 - off_deg), "turn": turn}


def _height(phases: Sequence[Phase]) -> Keys:
    """Return the height that it made for, if that accounts for where it ended better than staying level does."""
    heights_m = [phase.engagement.own.alt_m[phase.span] for phase in phases]
    first_m, later_m = np.array([(each[0], np.median(each[len(each) // 2 :])) for each in heights_m]).T
    alt_m = float(np.median(later_m))
    if np.abs(later_m - first_m).mean() < np.abs(later_m - alt_m).mean() + _LEVEL_M:
        return {}
    fastest_mps = np.quantile(
        np.abs(np.concatenate([each.engagement.own.climb_mps[each.span] for each in phases])), 0.9
    )
    return {"alt_m": round(alt_m, -1), "climb_mps": max(round(float(fastest_mps)), 1)}


def _fight(phases: Sequence[Phase], limits: Limits, roles: Collection[str]) -> tuple[Keys, Limits, list[str]]:
    """Return rules for the close fight, limits wide enough for it too, and a note."""
    spans = [each.engagement.shown.between(*each.engagement.time_s[each.span][[0, -1]]) for each in phases]
    try:
        duellist = induce_rules(
            [replace(span, roles={k: v for k, v in span.roles.items() if k in roles}) for span in spans]
        )
    except NothingToLearnError:
        note = "Too little of a close fight was shown, so it flies one by the general-purpose rules."
        return {"rules": rules_of(general_purpose(limits))}, limits, [note]
    assert duellist.limits is not None
    widest = {"max_speed_mps": max(limits.max_speed_mps, duellist.limits.max_speed_mps)}
    widest["min_speed_mps"] = min(limits.min_speed_mps, duellist.limits.min_speed_mps)
    notes = [f"The close fight: {note[0].lower()}{note[1:]}" for note in duellist.notes[:1]] + duellist.notes[1:]
    return {"rules": rules_of(duellist)}, duellist.limits.model_copy(update=widest), notes
