"""A network from an instructor's log. The log says what was done, and the tracks say when each goal held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.learning.limits import estimate_limits
from wakeline.learning.network.alignment import align
from wakeline.learning.network.extract import network_of, suitable
from wakeline.learning.network.likelihood import References
from wakeline.learning.network.links import Showing, build_links
from wakeline.learning.network.log import STEERING, Press
from wakeline.learning.network.roles import Roles
from wakeline.learning.network.surroundings import INTERVAL_S, Surroundings
from wakeline.learning.network.timing import StepVisit
from wakeline.learning.network.triggers import Cause, deviation, inferred_trigger
from wakeline.runtime.laws import bearing_key, geometric_median
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.runtime.triggers import Trigger
from wakeline.traces.demonstration import Demonstration

_MOMENTS = 200  # at which a logged behaviour is looked at
_PRESS_S = 3.0  # how far from its moment a button is pressed
_PROMPT_S = 25.0  # a step that is started this soon after the goal needs no trigger
_STAY_S = 30.0  # one that lasts so long at its goal stops there; so near the end of the track, it was never stopped
_NEAR = 0.15  # of a station's range counts as on station
_ALIKE_M, _ALIKE = 150.0, 0.4  # two logs mean the same goal within this distance, and this share of its range


@dataclass(eq=False)
class _Logged:
    """One behaviour of one log, with what the tracks add."""

    number: int  # of the demonstration
    around: Surroundings
    press: Press
    station_m: complex = 0j
    place: Place = (0.0, 0.0)
    goal_s: tuple[float, float] | None = None  # from when and until when it held

    @property
    def relative(self) -> bool:
        return bool(self.press.given.get("relative", True))

    @property
    def times_s(self) -> Floats:
        return np.linspace(self.press.start_s, self.press.end_s, _MOMENTS)


def authored_network(demonstrations: Sequence[Demonstration], logs: Sequence[Sequence[Press]]) -> ControllerSpec:
    """Return the steps that all the logs share, linked by when their goals held."""
    if lacks := suitable(demonstrations)[1]:
        raise NothingToLearnError(lacks[0])
    everywhere = [Surroundings(shown) for shown in demonstrations]
    logged = [
        _achieved([_measured(_Logged(number, everywhere[number], press)) for press in log])
        for number, log in enumerate(logs)
    ]
    columns = [column for column in align(logged, _likeness) if len(column) == len(everywhere)]
    if not any(column[0].press.what in STEERING for column in columns):
        raise NothingToLearnError(
            "The logs share no behaviour that steers. Learn demonstrations that differ as separate controllers."
        )
    roles = Roles(everywhere)
    for column in sorted(columns, key=lambda column: column[0].press.what != "maintain_station"):
        for targets in _targets(column):
            roles.enrol(targets, *["leader"] * (column[0].press.what == "maintain_station"), "target", "other")
    aside = {number for number, column in enumerate(columns) if column[0].press.what not in STEERING}
    showings = [
        {each.number: Showing(each.press.start_s, each.press.end_s, each.goal_s) for each in column}
        for column in columns
    ]
    ids = [f"{number}_{column[0].press.what}" for number, column in enumerate(columns, 1)]
    steps = []
    for number, (column, links) in enumerate(zip(columns, build_links(showings, aside), strict=True)):
        before, flag = columns[max(links)] if links else [], f"begin_step_{number + 1}"
        keys = {
            "id": ids[number],
            "after": {ids[earlier]: link for earlier, link in links.items()},
            "when": list(_marked(column, before, roles, flag)) or _unmarked(column, before, roles, flag),
            column[0].press.what: _keys(column, roles),
            "until": _stopped(column, columns[number + 1 :]),
            "evidence": Evidence(demonstrations=len(column), of=len(everywhere), note="from the instructor's log"),
        }
        steps.append(Step.model_validate(keys))
    left_out = sum(map(len, logs)) - len(columns) * len(everywhere)
    notes = [
        f"Left out {left_out} of the logged behaviours: not in every log, or stopped short of the goal with no trigger."
    ]
    return network_of(steps, roles, demonstrations, estimate_limits(demonstrations), notes if left_out else [])


def _measured(logged: _Logged) -> _Logged:
    """Take what the log leaves blank from where the behaviour ended, and find when its goal held."""
    around, press, given, times_s = logged.around, logged.press, logged.press.given, logged.times_s
    if press.what not in STEERING:
        return logged
    own, to_go_m = around.shown.sample(times_s), np.zeros(len(times_s))
    if press.what == "move_to":
        last = len(times_s) - 1 - int(own.valid[::-1].argmax())
        logged.place = (given["lat"], given["lon"]) if "lat" in given else (own.lat[last], own.lon[last])
        to_go_m = np.abs(vector_m(logged.place, (own.lat, own.lon)))
    elif press.what != "wait":
        her_m, bow = around.reference(given["target"], logged.place, (own.lat, own.lon), times_s)
        seen_m = -her_m * (bow.conj() if logged.relative else 1.0)
        known_m = seen_m[np.isfinite(seen_m)]
        if len(known_m) == 0:
            raise WakelineError(
                f"The log has {press.what} on {around.id_of(given['target'])}, who is not heard at that time of "
                f"{around.shown}. Check the target and the time."
            )
        shown_m = geometric_median(known_m[-(len(known_m) // 4 + 1) if press.what == "maintain_station" else -1 :])
        direction = np.radians(given["bearing_deg"]) if "bearing_deg" in given else np.angle(shown_m)
        logged.station_m = given.get("range_m", abs(shown_m)) * np.exp(1j * direction) * (press.what != "ram")
        to_go_m = np.abs(seen_m - logged.station_m)
    blur_s = np.hypot(_PRESS_S, around.recording.step_s[around.shown.entity] / 2)
    near_m = blur_s * np.abs(around.velocity_mps).max() + 3 * around.recording.noise_m[around.shown.entity]
    if len(held_s := times_s[to_go_m < max(_NEAR * abs(logged.station_m), near_m)]):
        logged.goal_s = held_s[0], held_s[-1]
    return logged


def _achieved(log: list[_Logged]) -> list[_Logged]:
    """Drop each false start: a behaviour that was given up short of its goal, and not for a trigger."""
    false = set()
    for logged, following in pairwise(each for each in log if each.press.what in STEERING):
        if logged.goal_s is None and not following.press.triggers and logged.press.end_s <= following.press.start_s:
            following.press.triggers = logged.press.triggers
            false.add(logged)
    return [each for each in log if each not in false]


def _likeness(one: _Logged, other: _Logged) -> float:
    if (one.press.what, one.relative) != (other.press.what, other.relative):
        return -1.0
    apart_m = abs(one.station_m - other.station_m) + abs(vector_m(one.place, other.place))
    return float(1.0 - apart_m / (_ALIKE_M + _ALIKE * abs(one.station_m)))


def _targets(column: Sequence[_Logged]) -> list[References]:
    """Return the behaviour's target in each log, as a list of one, or nothing if it has none."""
    if not column or any("target" not in each.press.given for each in column):
        return []
    return [tuple(each.press.given["target"] for each in column)]


def _given(column: Sequence[_Logged], key: str) -> float | None:
    values = [each.press.given[key] for each in column if key in each.press.given]
    return float(np.mean(values)) if values else None


def _keys(column: Sequence[_Logged], roles: Roles) -> dict[str, Any]:
    first, what = column[0], column[0].press.what
    keys: dict[str, Any] = {}
    if what in ("approach", "maintain_station", "ram", "fire"):
        keys["target"] = roles.name_of(_targets(column)[0])
    if what == "fire" and (range_m := _given(column, "range_m")) is not None:
        keys["range_m"] = range_m
    if what in STEERING and what != "wait":
        keys["speed_mps"] = _given(column, "speed_mps") or _running_speed_mps(column)
    stops = all(each.goal_s and each.press.end_s - each.goal_s[0] > _STAY_S for each in column)
    stops = stops or all(each.press.end_s >= each.around.shown.end_s for each in column)
    if what == "move_to":
        lat, lon = shifted(first.place, np.mean([vector_m(first.place, each.place) for each in column]))
        keys |= {"lat": round(float(lat), 6), "lon": round(float(lon), 6), "stop": stops}
        keys["alt_m"] = round(float(np.mean(_heights_m(column)))) if first.around.airborne else None
    elif what in ("approach", "maintain_station"):
        stations_m = np.array([each.station_m for each in column])
        keys |= {"range_m": round(abs(stations_m.mean()), 1), "bearing_deg": bearing_key(stations_m.mean())}
        keys |= {"relative": first.relative, "stop": stops or what == "maintain_station"}
        keys["spread"] = {"along_m": round(deviation(stations_m.real)), "across_m": round(deviation(stations_m.imag))}
        keys["above_m"] = round(float(np.mean(_heights_m(column))), 1) if first.around.airborne else None
    return keys


def _heights_m(column: Sequence[_Logged]) -> list[float]:
    """Return our last known height in each log, above the target if there is one."""
    heights_m = []
    for each in column:
        alt_m = each.around.shown.sample(each.times_s).alt_m
        if "target" in each.press.given:
            alt_m = alt_m - each.around.recording.sample(each.press.given["target"], each.times_s).alt_m
        heights_m += alt_m[np.isfinite(alt_m)][-1:].tolist()
    return heights_m or [0.0]


def _running_speed_mps(column: Sequence[_Logged]) -> float | None:
    """Return the speed on the way to the goal, or None where the way was too short to show one."""
    speeds_mps = []
    for each in column:
        way_s = each.times_s[each.times_s < (each.goal_s[0] if each.goal_s else np.inf)]
        if len(way_s) and np.ptp(way_s) > 3 * INTERVAL_S[each.around.airborne]:
            speeds_mps.append(np.nanpercentile(each.around.shown.sample(way_s).speed_mps, 80))
    return round(float(np.max(speeds_mps)), 1) if speeds_mps and np.isfinite(speeds_mps).all() else None


def _marked(column: Sequence[_Logged], before: Sequence[_Logged], roles: Roles, flag: str) -> Iterator[Trigger]:
    """Yield the triggers that every log marks, each with the value that the tracks had at that moment."""
    since_s = [each.press.start_s for each in before] or [each.around.shown.start_s for each in column]
    marks = [
        [(each.around, mark, began_s) for mark in each.press.triggers]
        for each, began_s in zip(column, since_s, strict=True)
    ]
    for same in align(marks, lambda one, other: 1.0 if one[1].what == other[1].what else -1.0):
        if len(same) < len(column):
            continue
        parties: list[References | None] = []
        for key in ("of", "target"):
            party = tuple(mark.given.get(key, around.shown.entity) for around, mark, _ in same)
            ours = any(who == around.shown.entity for who, (around, _, _) in zip(party, same, strict=True))
            parties.append(None if ours else party)
        for party in filter(None, parties):
            roles.enrol(party, "other")
        values, changes = np.array([_reading(*each) for each in same]).T
        cause = Cause(same[0][1].what, tuple(parties), falls=bool(changes.sum() <= 0))
        keys = cause.keys(float(values.mean()), same[0][1].given.get("name", flag), roles)
        evidence = Evidence(demonstrations=len(same), of=len(column), note="marked by the instructor")
        yield Trigger(**keys, spread=round(deviation(values), 1), evidence=evidence)


def _reading(around: Surroundings, mark: Press, began_s: float) -> tuple[float, float]:
    """Return a trigger's value at its mark, and how much a distance had just changed."""
    if mark.what in ("flag", "hull"):
        return mark.given["hull"] if mark.what == "hull" else max(mark.start_s - began_s, 0.0), 0.0
    of = mark.given.get("of", around.shown.entity)
    everyone = np.setdiff1d(np.append(around.about(mark.start_s, mark.start_s), around.shown.entity), of)
    others: Numbers = [mark.given["target"]] if "target" in mark.given else everyone
    times_s = np.array([max(mark.start_s - 2 * INTERVAL_S[around.airborne], around.shown.start_s), mark.start_s])
    offsets_m = around.offsets_m(np.array([of, *others])[:, None], times_s)
    earlier_m, now_m = np.fmin.reduce(np.abs(offsets_m[1:] - offsets_m[0]), initial=np.inf)
    if not np.isfinite(value_m := mark.given.get("range_m", now_m)):
        raise WakelineError(
            f"The log marks a {mark.what} when its entities are not heard in {around.shown}. Give its range_m."
        )
    return value_m, float(np.nan_to_num(now_m - earlier_m, posinf=0.0, neginf=0.0))


def _unmarked(column: Sequence[_Logged], before: Sequence[_Logged], roles: Roles, flag: str) -> list[Trigger]:
    """Return what the tracks suggest, where the instructor let time pass and marked no trigger."""
    visits = []
    for each in column:
        earlier = before[each.number] if before else None
        start_s = earlier.press.start_s if earlier else each.around.shown.start_s
        reached_s = min(earlier.goal_s[0], each.press.start_s) if earlier and earlier.goal_s else None
        visits.append(StepVisit(each.number, start_s, reached_s, each.press.start_s, _PRESS_S))
    if all(each.end_s - each.watched_s < _PROMPT_S for each in visits):
        return []
    trigger = inferred_trigger(visits, roles, _targets(before) + _targets(column), flag)
    return [trigger] if trigger else []


def _stopped(column: Sequence[_Logged], later: Sequence[Sequence[_Logged]]) -> list[Trigger]:
    """Return the end of a behaviour that was stopped, where no later step takes over from it."""
    relieved = column[0].press.what in STEERING and any(each[0].press.what in STEERING for each in later)
    if relieved or any(each.press.end_s > each.around.shown.end_s - _STAY_S for each in column):
        return []
    return [Trigger(lasted_s=round(np.mean([each.press.end_s - each.press.start_s for each in column])))]
