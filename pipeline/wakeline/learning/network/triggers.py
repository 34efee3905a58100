"""What ended a step: a distance, a speed, a time, or nothing that the tracks show.

Each is a signal that ends the step when it first passes a threshold, which the teacher judges with some error. The
likelihood of the moments of change is that of a first passage time. The threshold is integrated out, so that signals
in different units can be compared.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from wakeline.compiled import Floats, Numbers
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.learning.network.evidence import odds_in_words
from wakeline.learning.network.likelihood import ABSENT, References
from wakeline.learning.network.roles import Roles
from wakeline.learning.network.surroundings import Surroundings
from wakeline.learning.network.timing import StepVisit
from wakeline.runtime.laws import unit
from wakeline.runtime.parts import OWN, Evidence
from wakeline.runtime.triggers import Trigger
from wakeline.runtime.wording import trigger_words

# The error in judging a threshold as a share of it, and how often it is so: by a script, with care, and casually.
_JUDGED = ((0.003, 0.6), (0.03, 0.35), (0.12, 0.05))
_AT_WILL = ((0.45, 1.0),)
# Prior probabilities. Those of a distance are multiplied together: its direction, and each of its two ends.
_CLOCKS = {"on_station_s": 0.6, "lasted_s": 0.3, "elapsed_s": 0.01, "flag": 0.3}
_PAST_THE_GOAL = 0.05  # a time counted from the step's start, where it has a goal to count from
_OPENING, _OTHER_ROLE, _STRANGERS, _SPEED, _PLACE = 0.02, 0.1, 0.05, 0.03, 0.005
_THRESHOLD_SPAN = 4.0  # a threshold's prior is uniform in its logarithm, over a range this wide
_SMALLEST = {"m": 30.0, "s": 30.0, "m/s": 1.0}  # below which the prior is uniform in the threshold itself
_UNEXPLAINED_PER_S = 1e-7  # the density of a change for some other reason
_MOST_STRANGERS = 12
_BEFORE, _AROUND = 60, np.linspace(-4, 4, 17)  # moments watched before a change, and standard errors around it
_THRESHOLDS = np.linspace(-3, 3, 31)
_LOOK_AHEAD_S = 90.0  # a reference is taken to be bound for a place so far ahead
_OWN_PLACE_M = 10.0  # how well the place that we would have had is known


class Cause(NamedTuple):
    kind: str  # a trigger's key
    parties: tuple[References | None, ...] = ()  # None is ourselves
    falls: bool = False  # to the threshold; otherwise it rises to it
    place: Place | None = None
    prior: float = 1.0

    @property
    def unit(self) -> str:
        return {"distance": "m", "speed": "m/s"}.get(self.kind, "s")

    def keys(self, value: float, flag: str, roles: Roles) -> dict[str, Any]:
        """Return it under its trigger's key. `flag` is its name, if it is one."""
        names = [OWN if party is None else roles.name_of(party) for party in self.parties]
        whole = max(round(value), 0)
        if self.kind == "distance":
            to = {"lat": round(self.place[0], 6), "lon": round(self.place[1], 6)} if self.place else {"to": names[1]}
            return {"distance": {"of": names[0], **to, "within_m" if self.falls else "beyond_m": whole}}
        if self.kind == "speed":
            return {"speed": {"of": names[0], "below_mps" if self.falls else "above_mps": max(round(value, 1), 0.0)}}
        if self.kind == "within_range":
            return {"within_range": {"of": names[0], "range_m": whole}}
        if self.kind == "hull":
            return {"hull": {"of": names[0], "below": value}}
        return {"flag": {"name": flag, "default_after_s": whole}} if self.kind == "flag" else {self.kind: whole}


def inferred_trigger(
    visits: Sequence[StepVisit], roles: Roles, concerned: Sequence[References], flag: str
) -> Trigger | None:
    """Return what ends these visits, or None if they end as soon as they reach their goal.

    `concerned` are the references of the steps on either side. A visit that lasts until its demonstration ends shows
    only that the trigger had not fired.
    """
    ended = np.array([each.end_s < roles.everywhere[each.number].shown.end_s for each in visits])
    stays = [(each.end_s - each.watched_s) / each.doubt_s for each, end in zip(visits, ended, strict=True) if end]
    if not stays or (all(each.reached_s is not None for each in visits) and np.median(stays) < _AROUND[-1] / 2):
        return None
    watches = [_Watch(roles.everywhere[each.number], each) for each in visits]
    found = []
    for cause in _causes(watches, roles, concerned):
        signals, noises = (np.array(part) for part in zip(*(watch.signal(cause) for watch in watches), strict=True))
        at_change, swing = (
            signals[ended, -len(_AROUND) // 2],
            (signals[ended, -1] - signals[ended, -len(_AROUND)]).sum(),
        )
        if np.isfinite(at_change).all() and (not cause.parties or (swing < 0) == cause.falls):
            found.append((cause, *_first_passage(cause, signals, noises, watches, ended)))
    (best, score, value, spread), (second, second_score, second_value, _) = sorted(found, key=lambda each: -each[1])[:2]
    for party in filter(None, best.parties):
        roles.enrol(party, "other")
    if best.kind == "flag":  # its default counts from the start of the step
        lasted_s = [each.end_s - each.start_s for each, end in zip(visits, ended, strict=True) if end]
        value, spread = float(np.median(lasted_s)), deviation(lasted_s)
    rival = trigger_words(Trigger(**second.keys(second_value, flag, roles)))
    evidence = Evidence(
        demonstrations=len(stays),
        of=len(roles.everywhere),
        spread=f"±{spread:.{int(best.kind == 'speed')}f} {best.unit}" if len(stays) > 1 else "",
        runner_up=f"“{rival}”, {odds_in_words(score - second_score)}",
        note="nothing in the tracks explains the change" if best.kind == "flag" else "",
    )
    return Trigger(**best.keys(value, flag, roles), spread=round(spread, 1), evidence=evidence)


def deviation(values: Numbers) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else 0.0


class _Watch:
    """One visit's signals, from when a trigger could fire until a little after the change."""

    def __init__(self, around: Surroundings, visit: StepVisit) -> None:
        self.around, self.visit = around, visit
        self.moments_s = visit.end_s + _AROUND * max(visit.doubt_s, 1e-3)
        before_s = np.linspace(visit.watched_s, max(self.moments_s[0], visit.watched_s), _BEFORE)
        self.times_s = np.append(before_s, np.maximum(self.moments_s, visit.watched_s))
        self._heard_s = np.clip(self.times_s, around.shown.start_s, around.shown.end_s)
        own = around.shown.sample(self._heard_s)
        self.origin = around.own.lat[0], around.own.lon[0]
        own_m = vector_m(self.origin, (own.lat, own.lon))
        if visit.staying:
            ticks_s, place = visit.staying
            own_m = np.where(
                self.times_s < ticks_s[0], own_m, np.interp(self.times_s, ticks_s, vector_m(self.origin, place))
            )
        self._tracks: dict[int | None, tuple[Numbers, Floats, float, float]] = {
            None: (own_m, own.speed_mps, _OWN_PLACE_M, 0.0)
        }

    def track(self, party: References | None) -> tuple[Numbers, Floats, float, float]:
        """Return a party's places and speeds, and the uncertainty of each at the change."""
        entity = None if party is None else party[self.visit.number]
        if entity is not None and entity not in self._tracks:
            recording, known = self.around.recording, entity != ABSENT or np.nan
            seen, doubt = (
                recording.sample(max(entity, 0), self._heard_s),
                recording.uncertainty(max(entity, 0), self.visit.end_s),
            )
            places_m = vector_m(self.origin, (seen.lat, seen.lon))
            self._tracks[entity] = (
                places_m * known,
                seen.speed_mps * known,
                float(doubt.position_m),
                float(doubt.velocity_mps),
            )
        return self._tracks[entity]

    def signal(self, cause: Cause) -> tuple[Floats, float]:
        """Return a cause's signal and its noise."""
        visit, tracks = self.visit, [self.track(party) for party in cause.parties]
        if cause.kind == "speed":
            return tracks[0][1], tracks[0][3]
        if cause.kind == "distance":
            other_m = vector_m(self.origin, cause.place) if cause.place else tracks[1][0]
            return np.abs(tracks[0][0] - other_m), float(np.linalg.norm([track[2] for track in tracks]))
        since_s = {"lasted_s": visit.start_s, "elapsed_s": self.around.shown.start_s}.get(cause.kind, visit.watched_s)
        # An arrival is gradual, and so it is known less well than a departure.
        return self.times_s - since_s, float(np.hypot(visit.doubt_s, visit.arriving_s * (since_s > visit.start_s))) * (
            since_s > self.around.shown.start_s
        )


def _causes(watches: Sequence[_Watch], roles: Roles, concerned: Sequence[References]) -> Iterator[Cause]:
    has_goal = any(each.visit.watched_s > each.visit.start_s for each in watches)
    clocks = _CLOCKS | ({"lasted_s": _CLOCKS["lasted_s"] * _PAST_THE_GOAL} if has_goal else {"on_station_s": 0.0})
    yield from (Cause(kind, prior=prior) for kind, prior in clocks.items() if prior)

    names = {roles.name_of(each) for each in concerned}
    parties: dict[References | None, float] = {None: 1.0}
    parties |= {each: 1.0 if name in names else _OTHER_ROLE for name, each in roles.filled.items()}
    # Of one demonstration, some stranger's distance always fits.
    strangers = _strangers(watches, roles) if len(watches) > 1 else []
    parties |= {each: _STRANGERS / len(strangers) for each in strangers}
    for (one, first), (other, second) in combinations(parties.items(), 2):
        for falls in (True, False):
            yield Cause("distance", (one, other), falls, prior=first * second * (1.0 if falls else _OPENING))
    for party in roles.filled.values():
        yield from (Cause("speed", (party,), falls, prior=_SPEED * parties[party]) for falls in (True, False))
        if len(watches) > 1 and (place := _place_ahead(watches, party)):
            yield Cause("distance", (party,), True, place, _PLACE * parties[party])


def _strangers(watches: Sequence[_Watch], roles: Roles) -> list[References]:
    """Return the others who can be told again in each demonstration: by their id, or else as the nearest to us."""
    nearest = {}
    for watch in watches:
        around, visit = watch.around, watch.visit
        others = np.setdiff1d(
            around.about(visit.end_s, visit.end_s), [each[visit.number] for each in roles.filled.values()]
        )
        ranges_m = np.abs(around.offsets_m(others, np.array([visit.end_s])))
        nearest[visit.number] = [around.id_of(each) for each in others[np.argsort(ranges_m)]]
    first, *rest = nearest.values()
    everywhere = set(first).intersection(*rest)
    lists = [dict.fromkeys(nearest, each) for each in first if each in everywhere][:_MOST_STRANGERS]
    if all(ids and ids[0] not in everywhere for ids in nearest.values()):
        lists.append({number: ids[0] for number, ids in nearest.items()})
    return [
        tuple(each.recording.places.get(ids.get(number, ""), ABSENT) for number, each in enumerate(roles.everywhere))
        for ids in lists
    ]


def _place_ahead(watches: Sequence[_Watch], party: References) -> Place | None:
    """Return where a reference was bound, if she was at about the same place at every change."""
    origin, places_m, ahead_m = watches[0].origin, [], []
    for watch in watches:
        track_m, speeds_mps, _, _ = watch.track(party)
        places_m.append(vector_m(origin, shifted(watch.origin, track_m[-1])))
        ahead_m.append(_LOOK_AHEAD_S * speeds_mps[-1] * unit(track_m[-1] - track_m[-len(_AROUND)]))
    if not np.abs(np.array(places_m) - np.mean(places_m)).max() < abs(np.mean(ahead_m)) / 2:
        return None
    return shifted(origin, np.mean(places_m) + np.mean(ahead_m))


def _first_passage(
    cause: Cause, signals: Floats, noises: Floats, watches: Sequence[_Watch], ended: Numbers
) -> tuple[float, float, float]:
    """Return a cause's log posterior, its threshold and the spread. Axes are (judgement, threshold, visit, moment)."""
    shares, chances = np.transpose(_AT_WILL if cause.kind == "flag" else _JUDGED)[:, :, None]
    at_change = signals[ended, -len(_AROUND) // 2]
    prompt = np.array([each.moments_s[0] < each.visit.watched_s for each in watches])
    # Where it fired at once, the signal may have been far past the threshold.
    telling = at_change[~prompt[ended]] if (~prompt[ended]).any() else at_change
    centre, spread, smallest = float(np.median(telling)), deviation(telling), _SMALLEST[cause.unit]
    noises = np.fmax(noises, 0.01 * smallest)
    swing = np.nan_to_num(np.abs(signals[:, -1] - signals[:, -len(_AROUND)])).max() / np.ptp(_AROUND)
    widths = np.sqrt((shares * centre) ** 2 + noises.max() ** 2 + swing**2 + spread**2)
    thresholds = np.maximum(centre + widths * _THRESHOLDS, 0.0)[..., None, None]
    sign = 1.0 if cause.falls else -1.0
    furthest = np.fmin.accumulate(sign * signals, axis=1)[:, _BEFORE - 1 :]
    passed = np.nan_to_num(
        ndtr((sign * thresholds - furthest) / np.hypot(shares[..., None, None] * thresholds, noises[:, None]))
    )
    passed[..., 0] *= ~prompt
    doubts_s = np.array([max(each.visit.doubt_s, 1e-3) for each in watches])[:, None]
    middles_s = np.array(
        [(each.times_s[_BEFORE:] + each.times_s[_BEFORE - 1 : -1]) / 2 - each.visit.end_s for each in watches]
    )
    densities = (np.diff(passed) * np.exp(-0.5 * (middles_s / doubts_s) ** 2) / (np.sqrt(2 * np.pi) * doubts_s)).sum(
        axis=-1
    )
    likelihoods = np.where(
        ended, densities + _UNEXPLAINED_PER_S, 1 - passed[..., -1] + _UNEXPLAINED_PER_S * _SMALLEST["s"]
    )
    thresholds = thresholds[..., 0, 0]
    priors = chances * widths * (_THRESHOLDS[1] - _THRESHOLDS[0]) / (_THRESHOLD_SPAN * (thresholds + smallest))
    scores = np.log(likelihoods).sum(axis=-1) + np.log(priors * cause.prior)
    total = float(logsumexp(scores))
    return total, float((np.exp(scores - total) * thresholds).sum()), spread
