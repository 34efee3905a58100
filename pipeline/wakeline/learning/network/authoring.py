"""A network from an instructor's log. The log says what was done, and the tracks say when each goal held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.learning.limits import estimate_limits
from wakeline.learning.network.accounts import Account
from wakeline.learning.network.alignment import align
from wakeline.learning.network.cast import Cast, Players
from wakeline.learning.network.conditions import condition, inferred_trigger
from wakeline.learning.network.extract import check_suitable, network_of
from wakeline.learning.network.links import Showing, build_links
from wakeline.learning.network.log import STEERING, Press
from wakeline.learning.network.parameters import behavior_of
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.scene import NOBODY, Place, Scene, middle, shifted, vector_m
from wakeline.learning.network.stage import Stage
from wakeline.learning.network.triggers import Cause, Change
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.runtime.triggers import Trigger
from wakeline.traces.demonstration import Demonstration


@dataclass(eq=False)
class _Deed:
    """One behaviour of one log, with what the tracks add."""

    scene: Scene
    press: Press
    point_m: complex = 0j  # of a station
    place: Place = (0.0, 0.0)
    goal_s: tuple[float, float] | None = None

    @property
    def target(self) -> int:
        return int(self.press.given.get("target", NOBODY))

    @property
    def relative(self) -> bool:
        return bool(self.press.given.get("relative", True))


def authored_network(demonstrations: Sequence[Demonstration], logs: Sequence[Sequence[Press]]) -> ControllerSpec:
    """Return the steps that all the logs share, linked by when their goals held."""
    check_suitable(demonstrations)
    scenes = [
        Scene(shown, wanted=_mentioned(log) - {shown.entity}) for shown, log in zip(demonstrations, logs, strict=True)
    ]
    deeds = [_achieved([_deed(scene, press) for press in log]) for scene, log in zip(scenes, logs, strict=True)]
    aligned = align(deeds, _likeness)
    columns = [column for column in aligned if len(column) == len(scenes)]
    if not any(column[0].press.what in STEERING for column in columns):
        raise NothingToLearnError(
            "The logs share no behaviour that steers. Learn demonstrations that differ as separate controllers."
        )
    cast = Cast(scenes)
    for column in sorted(columns, key=lambda column: column[0].press.what != "maintain_station"):
        if players := _players(column):
            cast.enrol(players, *["leader"] * (column[0].press.what == "maintain_station"), "target", "other")
    aside = {number for number, column in enumerate(columns) if column[0].press.what not in STEERING}
    showings = [
        {each.scene: Showing(each.press.start_s, each.press.end_s, each.goal_s) for each in column}
        for column in columns
    ]
    ids = [f"{number}_{column[0].press.what}" for number, column in enumerate(columns, 1)]
    steps = []
    for number, (column, links) in enumerate(zip(columns, build_links(showings, aside), strict=True)):
        before = columns[max(links)] if links else None
        steps.append(
            Step(
                id=ids[number],
                after={ids[earlier]: link for earlier, link in links.items()},
                when=list(_marked(column, before, cast, number + 1)) or _unmarked(column, before, cast, number + 1),
                until=_stopped(column, columns[number + 1 :]),
                evidence=Evidence(demonstrations=len(column), of=len(scenes), note="from the instructor's log"),
                **_behavior(column, cast),
            )
        )
    left_out = sum(map(len, logs)) - len(columns) * len(scenes)
    notes = [
        f"Left out {left_out} of the logged behaviours: not in every log, or stopped short of the goal with no trigger."
    ]
    return network_of(steps, cast, demonstrations, estimate_limits(demonstrations), notes if left_out else [])


def _mentioned(log: Sequence[Press]) -> set[int]:
    presses = [*log, *(mark for press in log for mark in press.triggers)]
    return {press.given[key] for press in presses for key in ("target", "of") if key in press.given}


def _deed(scene: Scene, press: Press) -> _Deed:
    """Take what the log leaves blank from where the behaviour ended, and find when its goal held."""
    deed, given, span = _Deed(scene, press), press.given, scene.span(press.start_s, press.end_s)
    if press.what not in STEERING:
        return deed
    to_go_m: Floats = np.zeros(len(scene.time_s))
    if press.what == "move_to":
        deed.place = (given["lat"], given["lon"]) if "lat" in given else scene.place(press.end_s)
        to_go_m = np.abs(vector_m(*deed.place, scene.own.lat, scene.own.lon))
    elif press.what != "wait":
        seen_m = scene.seen_from(deed.target, deed.relative)
        known_m = seen_m[span][np.isfinite(seen_m[span])]
        if len(known_m) == 0:
            raise WakelineError(
                f"The log has {press.what} on {scene.id_of(deed.target)}, who is not heard at that time of "
                f"{scene.shown}. Check the target and the time."
            )
        shown_m = middle(known_m[-(len(known_m) // 4 + 1) if press.what == "maintain_station" else -1 :])
        direction = np.radians(given["bearing_deg"]) if "bearing_deg" in given else np.angle(shown_m)
        deed.point_m = given.get("range_m", abs(shown_m)) * np.exp(1j * direction) * (press.what != "ram")
        to_go_m = np.abs(seen_m - deed.point_m)
    near_m = max(0.15 * abs(deed.point_m), 1.5 * scene.timing_s * scene.top_mps + 3 * scene.noise_m)
    held_s = scene.time_s[span][to_go_m[span] < near_m]
    if len(held_s):
        until_s = press.end_s if held_s[-1] > press.end_s - scene.step_s else held_s[-1]
        deed.goal_s = (min(held_s[0], press.end_s), until_s)
    return deed


def _achieved(deeds: list[_Deed]) -> list[_Deed]:
    """Drop each false start: a behaviour that was given up short of its goal, and not for a trigger."""
    steering = [deed for deed in deeds if deed.press.what in STEERING]
    false = set()
    for deed, following in pairwise(steering):
        if deed.goal_s is None and not following.press.triggers and deed.press.end_s <= following.press.start_s:
            following.press.triggers = deed.press.triggers
            false.add(deed)
    return [deed for deed in deeds if deed not in false]


def _likeness(one: _Deed, other: _Deed) -> float:
    if (one.press.what, one.relative) != (other.press.what, other.relative):
        return -1.0
    apart_m = abs(one.point_m - other.point_m) + abs(vector_m(*one.place, *other.place))
    return float(1.0 - apart_m / (150.0 + 0.4 * abs(one.point_m)))


def _players(column: Sequence[_Deed]) -> Players:
    return {deed.scene: deed.target for deed in column if deed.target != NOBODY}


def _behavior(column: Sequence[_Deed], cast: Cast) -> dict[str, Any]:
    first, players = column[0], _players(column)
    if first.press.what not in STEERING:
        ranges_m = [deed.press.given["range_m"] for deed in column if "range_m" in deed.press.given]
        keys = (
            {"target": cast.name_for(players)} | ({"range_m": np.mean(ranges_m)} if ranges_m else {})
            if first.press.what == "fire"
            else {}
        )
        return {first.press.what: keys}
    phases = [
        Phase(
            deed.scene,
            "station",
            deed.press.start_s,
            deed.goal_s[0] if deed.goal_s else deed.press.end_s,
            deed.press.end_s,
            deed.target,
        )
        for deed in column
    ]
    place = shifted(first.place, np.mean([vector_m(*first.place, *deed.place) for deed in column]))
    points_m = np.array([deed.point_m for deed in column], dtype=np.complex128)
    bearing: Any = "any" if first.press.what == "ram" else "relative" if first.relative else "true"
    kind: Any = first.press.what
    account = Account(kind, 0.0, players, points_m, bearing, place)
    stops = all(phase.dwell_s > 30.0 for phase in phases)
    behavior = behavior_of(Stage(phases, [account], stops=stops), account, cast)
    if (
        speeds_mps := [deed.press.given["speed_mps"] for deed in column if "speed_mps" in deed.press.given]
    ) and account.kind != "wait":
        behavior[account.kind]["speed_mps"] = float(np.mean(speeds_mps))
    return behavior


def _marked(column: Sequence[_Deed], before: Sequence[_Deed] | None, cast: Cast, number: int) -> Iterator[Trigger]:
    """Yield the triggers that every log marks, each with the value that the tracks had at that moment."""
    since_s = [deed.press.start_s for deed in before] if before else [deed.scene.time_s[0] for deed in column]
    marks = [
        [(deed.scene, mark, began_s) for mark in deed.press.triggers]
        for deed, began_s in zip(column, since_s, strict=True)
    ]
    for same in align(marks, lambda one, other: 1.0 if one[1].what == other[1].what else -1.0):
        if len(same) < len(column):
            continue
        kind, parties = same[0][1].what, []
        for key in ("of", "target"):
            players = {scene: mark.given.get(key, scene.shown.entity) for scene, mark, _ in same}
            parties.append(None if any(entity == scene.shown.entity for scene, entity in players.items()) else players)
        for players in filter(None, parties):
            cast.enrol(players, "other")
        values, changes = np.array([_reading(*each) for each in same]).T
        spread = float(np.std(values, ddof=1)) if len(same) > 1 else 0.0
        cause = Cause(0.0, kind, float(values.mean()), spread, tuple(parties), closing=bool(changes.sum() <= 0))
        flag = same[0][1].given.get("name", f"begin_step_{number}")
        evidence = Evidence(demonstrations=len(same), of=len(column), note="marked by the instructor")
        yield Trigger(**condition(cause, flag, cast), spread=round(spread, 1), evidence=evidence)


def _reading(scene: Scene, mark: Press, began_s: float) -> tuple[float, float]:
    """Return a trigger's value at its mark, and how much a distance had just changed."""
    if mark.what in ("flag", "hull"):
        return mark.given["hull"] if mark.what == "hull" else max(mark.start_s - began_s, 0.0), 0.0
    of = mark.given.get("of", scene.shown.entity)
    others = (
        [mark.given["target"]]
        if "target" in mark.given
        else np.setdiff1d(np.append(scene.everyone, scene.shown.entity), of)
    )
    times_s = np.array([max(mark.start_s - 2 * scene.baseline_s, scene.time_s[0]), mark.start_s])
    offsets_m = scene.offsets_at(np.array([of, *others]), times_s)
    earlier_m, now_m = np.fmin.reduce(np.abs(offsets_m[1:] - offsets_m[0]), initial=np.inf)
    if not np.isfinite(value_m := mark.given.get("range_m", now_m)):
        raise WakelineError(
            f"The log marks a {mark.what} when its entities are not heard in {scene.shown}. Give its range_m."
        )
    return value_m, float(np.nan_to_num(now_m - earlier_m, posinf=0.0, neginf=0.0))


def _unmarked(column: Sequence[_Deed], before: Sequence[_Deed] | None, cast: Cast, number: int) -> list[Trigger]:
    """Return what the tracks suggest, where the instructor let time pass and marked no trigger."""
    changes = []
    for place, deed in enumerate(column):
        start_s, goal_s = (
            (before[place].press.start_s, before[place].goal_s) if before else (deed.scene.time_s[0], None)
        )
        changes.append(Change(deed.scene, start_s, goal_s and min(goal_s[0], deed.press.start_s), deed.press.start_s))
    if all(change.end_s - change.watched_s < 20.0 + change.scene.step_s for change in changes):
        return []
    trigger = inferred_trigger(changes, cast, (_players(before or ()), _players(column)), False, number, len(column))
    return [trigger] if trigger else []


def _stopped(column: Sequence[_Deed], later: Sequence[Sequence[_Deed]]) -> list[Trigger]:
    """Return the end of a behaviour that was stopped, where no later step takes over from it."""
    steers = column[0].press.what in STEERING
    relieved = steers and any(each[0].press.what in STEERING for each in later)
    if relieved or any(deed.press.end_s > deed.scene.time_s[-1] - 30.0 for deed in column):
        return []
    return [Trigger(lasted_s=round(np.mean([deed.press.end_s - deed.press.start_s for deed in column])))]
