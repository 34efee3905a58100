"""The learners that `learn` chooses among. Each imports its method only when it is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.provenance import stamped
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

if TYPE_CHECKING:
    from wakeline.learning.knowledge.store import Base

ROUTES, NETWORK, RULES, KNOWLEDGE = "routes", "behaviour network", "rules", "hit from the knowledge base"
ORBIT, WORK, TACTICS, PASSING = "orbit", "work in an area", "tactics", "manner of passing"

_SHORT_S = {AIR: 120.0, SEA: 900.0}  # in all; more than this is enough to learn from without the knowledge base


@dataclass(frozen=True)
class Options:
    literal: bool = False
    controls: ControlMapping | None = None  # by default, one is fitted where the recording has stick data
    open_base: "Callable[[Sequence[int]], Base] | None" = None  # for these kinds of entity
    land: PathLike | None = None
    trial: bool = False  # it is fitted to a part, to be tried on the rest; the whole was already found to suit it


class Learner(NamedTuple):
    suits: Callable[[Sequence[Demonstration], Options], bool]  # at a glance, whether it is for such demonstrations
    fit: Callable[[Sequence[Demonstration], Options], ControllerSpec]  # raises NothingToLearnError
    # Whether what it learned rests on so much that the learners after it need not be tried.
    settles: Callable[[Sequence[Demonstration], ControllerSpec], bool] = lambda shown, spec: False


def _routes(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.routes.learn import learn_routes

    return learn_routes(shown, land=options.land, must_repeat=not options.trial)


def _routes_settle(shown: Sequence[Demonstration], spec: ControllerSpec) -> bool:
    from wakeline.learning.routes.learn import is_settled

    return is_settled(shown, spec)


def _network(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.network.extract import extract_network

    return extract_network(shown, literal=options.literal)


def _only_passes(shown: Sequence[Demonstration], options: Options) -> bool:
    from wakeline.learning.manner.passing import only_passes

    return not options.literal and only_passes(shown)


def _passing(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.manner.passing import learn_passing

    return learn_passing(shown)


def _circles(shown: Sequence[Demonstration], options: Options) -> bool:
    from wakeline.learning.circling.learn import circles

    return not options.literal and circles(shown)


def _orbit(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.circling.learn import learn_circling

    return learn_circling(shown)


def _orbit_settles(shown: Sequence[Demonstration], spec: ControllerSpec) -> bool:
    from wakeline.learning.circling.learn import only_circles

    return only_circles(shown)


def _works(shown: Sequence[Demonstration], options: Options) -> bool:
    from wakeline.learning.work import works

    return not options.literal and works(shown)


def _work(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.work import learn_work

    return learn_work(shown)


def _work_settles(shown: Sequence[Demonstration], spec: ControllerSpec) -> bool:
    from wakeline.learning.work import only_works

    return only_works(shown)


def _may_be_a_duel(shown: Sequence[Demonstration], options: Options) -> bool:
    named = {role for each in shown for role in each.roles}
    return shown[0].kind == AIR and (not named or OPPONENT in named)


def _rules(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    if not _may_be_a_duel(shown, options):
        raise NothingToLearnError(f"Rules are for an aircraft whose role is named {OPPONENT}, or is left empty.")
    from wakeline.learning.rules.induce import induce_rules, with_own_controls

    spec = induce_rules(shown, options.controls)
    return spec if options.controls else with_own_controls(spec, shown)


def _has_an_opponent(shown: Sequence[Demonstration], options: Options) -> bool:
    from wakeline.learning.tactics.engagements import hostiles

    named = {role for each in shown for role in each.roles}
    suits = shown[0].kind == AIR and not options.literal and named <= {OPPONENT, LEADER}
    return suits and any(len(hostiles(each)) for each in shown)


def _tactics(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.rules.induce import with_own_controls
    from wakeline.learning.tactics.learn import learn_tactics

    spec = learn_tactics(shown)
    if options.controls:
        return spec.model_copy(update={"controls": options.controls.without_errors()})
    return with_own_controls(spec, shown)


def _is_short(shown: Sequence[Demonstration], options: Options) -> bool:
    return options.open_base is not None and sum(each.duration_s for each in shown) <= _SHORT_S.get(shown[0].kind, 0.0)


def _best_hit(shown: Sequence[Demonstration], options: Options) -> ControllerSpec:
    from wakeline.learning.knowledge.example import example_of
    from wakeline.learning.knowledge.search import USUAL_GENERALITY, search
    from wakeline.runtime.actions.maneuver import TARGET

    assert options.open_base is not None
    longest = max(shown, key=lambda each: each.duration_s)
    try:
        example = example_of(replace(longest, roles=dict(zip([TARGET], longest.roles.values(), strict=False))))
        if example.labels in ([], ["straight"]):
            raise NothingToLearnError("The demonstration shows no manoeuvre to search for.")
        ((hit,),) = search(
            [example], options.open_base([longest.kind]), 1, 0.0 if options.literal else USUAL_GENERALITY
        )
    except WakelineError as fault:  # such as a cache that cannot be written, which must not stop the other learners
        raise NothingToLearnError(str(fault)) from fault
    if not hit.entries:
        raise NothingToLearnError(hit.note)
    if set(longest.roles) - set(hit.controller.roles):
        raise NothingToLearnError("It has no place for the roles that were named.")
    return stamped(hit.controller, shown)


LEARNERS = {
    ORBIT: Learner(_circles, _orbit, _orbit_settles),
    WORK: Learner(_works, _work, _work_settles),
    ROUTES: Learner(lambda shown, options: not any(OPPONENT in each.roles for each in shown), _routes, _routes_settle),
    NETWORK: Learner(lambda shown, options: True, _network),
    PASSING: Learner(_only_passes, _passing),
    RULES: Learner(_may_be_a_duel, _rules),
    TACTICS: Learner(_has_an_opponent, _tactics),
    KNOWLEDGE: Learner(_is_short, _best_hit),
}
