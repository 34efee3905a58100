"""A controller from demonstrations that circle."""

from collections.abc import Sequence

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.windows import spread
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.geometry.plane import shifted
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.circling.seen import Seen, find_circling, has_company, is_one_place
from wakeline.learning.circling.ways import with_ways
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.runtime.actions.orbit.action import Orbit
from wakeline.runtime.actions.orbit.fit import Circling, fit_orbit
from wakeline.runtime.actions.orbit.laps import Spell, wind_mps
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Evidence
from wakeline.runtime.phrases import degrees, knots
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

CENTRE = "centre"  # the role of one that is circled, if the user gave it no name

_MOST_DEMONSTRATIONS = 200  # more would add nothing to a dozen figures, so they are sampled
_GLANCED_AT = 12  # demonstrations, to tell whether they circle
_CLEAN_MISSHAPE = 0.15  # with more, a route may describe the laps better
_NEARLY_ALL = 0.75  # of the time; the rest is no more than the way in and out
_IN_HAND = 1.4  # the limits allow this much more than the usual turn and climb, since runs vary


def circles(demonstrations: Sequence[Demonstration]) -> bool:
    """Return whether an orbit could be learned from them."""
    try:
        _orbit(find_circling(spread(demonstrations, _GLANCED_AT)))
    except NothingToLearnError:
        return False
    return True


def only_circles(demonstrations: Sequence[Demonstration]) -> bool:
    """Of demonstrations that circle, return whether an orbit is plainly what they show, so that nothing else could."""
    seen = find_circling(sample := spread(demonstrations, _GLANCED_AT))
    return _share(seen, sample) > 0.5 and _orbit(seen)[1].misshape < _CLEAN_MISSHAPE and not all(map(has_company, seen))


def learn_circling(demonstrations: Sequence[Demonstration]) -> ControllerSpec:
    """Return a controller that circles as the demonstrations do."""
    seen = find_circling(sample := spread(demonstrations, _MOST_DEMONSTRATIONS))
    orbit, fit = _orbit(seen)
    evidence = Evidence(demonstrations=len(seen), of=len(sample), note=f"{fit.laps:.1f} laps in all")
    steps = with_ways({"id": "orbit", "orbit": orbit, "evidence": evidence}, seen, fit.laps / len(seen))
    notes = []
    if len(steps) == 1 and (share := _share(seen, sample)) < _NEARLY_ALL:
        notes.append(f"The demonstrations circle for {100 * share:.0f} % of their time. The rest is left out.")
    if sample[0].kind == AIR and orbit.target is None:
        notes.append(_wind_words([spell for each in seen for spell in each.spells]))
    spec = ControllerSpec(
        limits=_allowing(estimate_limits(sample), orbit),
        roles={orbit.target: _role(seen)} if orbit.target else {},
        steps=[Step.model_validate(step) for step in steps],
        notes=notes,
    )
    return stamped(spec, demonstrations)


def _orbit(seen: Sequence[Seen]) -> tuple[Orbit, Circling]:
    first, spells = seen[0], [(each, spell) for each in seen for spell in each.spells]
    airborne = first.shown.kind == AIR
    if first.circled is not None:
        fit = fit_orbit([spell for _, spell in spells], True, airborne)
        names = (name for name, id_ in first.shown.roles.items() if id_ == first.shown.recording.ids[first.circled])
        # Her frame shows the speed past her, and the key is our own.
        speed_mps = np.mean([np.nanmean(each.shown.sample(spell.track.time_s).speed_mps) for each, spell in spells])
        keys = fit.keys | {"target": next(names, CENTRE), "speed_mps": round(float(speed_mps), 1)}
    elif is_one_place(seen):
        origin = first.middle(first.spells[0])
        fit = fit_orbit([each.about(origin, spell) for each, spell in spells], True, airborne)
        lat, lon = shifted(origin, fit.centre_m)
        keys = fit.keys | {"lat": round(float(lat), 6), "lon": round(float(lon), 6)}
    else:
        fit = fit_orbit([each.about(each.middle(spell), spell) for each, spell in spells], False, airborne)
        keys = fit.keys
    return Orbit(**keys), fit


def _share(seen: Sequence[Seen], demonstrations: Sequence[Demonstration]) -> float:
    return sum(each.circling_s for each in seen) / sum(shown.duration_s for shown in demonstrations)


def _role(seen: Sequence[Seen]) -> Role:
    circled = [(each.shown.recording, each.circled) for each in seen if each.circled is not None]
    kinds = {KINDS[recording.kind[entity]] for recording, entity in circled}
    ids = list(dict.fromkeys(recording.ids[entity] for recording, entity in circled))
    return Role.model_validate({"kind": kinds.pop() if len(kinds) == 1 else "any", "entities": ids})


def _wind_words(spells: Sequence[Spell]) -> str:
    wind = np.average([wind_mps(each.track) for each in spells], weights=[each.duration_s for each in spells])
    return f"The circling shows a wind of {knots(abs(wind))} from {degrees(np.angle(-wind, deg=True))}."


def _allowing(limits: Limits, orbit: Orbit) -> Limits:
    """Return limits within which the orbit can be flown. Those from sparse reports miss what happens within a turn."""
    speed_mps = orbit.speed_mps or limits.max_speed_mps
    rate = _IN_HAND * speed_mps / orbit.radius_m
    least = {
        "max_speed_mps": speed_mps + orbit.drift_mps + 2 * (orbit.spread.speed_mps + orbit.spread.drift_mps),
        "turn_rate_dps": np.degrees(rate) * (1 if limits.kind == "air" else limits.max_speed_mps / speed_mps),
        **dict.fromkeys(("acceleration_mps2", "deceleration_mps2"), rate * (orbit.drift_mps + orbit.spread.drift_mps)),
    }
    if limits.kind == "air":
        least["climb_mps"] = _IN_HAND * (abs(orbit.climb_mps or 0.0) + orbit.spread.climb_mps)
        least["load_g"] = np.hypot(1.0, rate * speed_mps / GRAVITY_MPS2)
    raised = {name: float(f"{value:.3g}") for name, value in least.items() if value > (getattr(limits, name) or 0.0)}
    return limits.model_copy(update=raised)
