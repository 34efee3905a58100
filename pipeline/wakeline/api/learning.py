"""Learning whichever kind of controller suits the demonstrations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from wakeline import api
from wakeline.api.selection import Roles, Table, training
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.choice import KNOWLEDGE, NETWORK, RULES, choose
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller
from wakeline.traces.demonstration import Demonstration

Learned = TypeVar("Learned")

_SHORT_S = {AIR: 120.0, SEA: 900.0}  # in all; more than this is enough to learn from


def learn(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    roles: Roles = None,
    literal: bool = False,
    team: bool = False,
    **reading: Unpack[Reading],
) -> ControllerSpec | Mapping[str, ControllerSpec]:
    """Return rules, a behaviour network or a hit of the knowledge base, whichever drives most like the demonstrations.

    Its first note says why.

    With `team`, return a network for each member, as `extract_network` does.
    """
    whom: dict[str, Any] = {"entity": entity, "recording": recording, "start": start, "end": end}
    whom |= {"demonstrations": demonstrations, "roles": roles, **reading}
    if team:
        return api.extract_network(recordings, output, literal=literal, team=True, **whom)
    shown = training(recordings, **whom)
    learned = {NETWORK: try_network(shown, literal), RULES: try_rules(shown, try_controls(shown))}
    spec = choose(learned | {KNOWLEDGE: try_knowledge(shown, literal)}, shown)
    if output is not None:
        write_controller(spec, output)
    return spec


def try_controls(shown: Sequence[Demonstration]) -> ControlMapping | str:
    if shown[0].kind != AIR:
        return "only an aircraft has a stick to map."
    from wakeline.learning.controls.fit import fit_controls

    return _or_refusal(fit_controls, shown)


def try_rules(shown: Sequence[Demonstration], controls: ControlMapping | str) -> ControllerSpec | str:
    if shown[0].kind != AIR:
        return "rules are learned for aircraft only."
    if (named := {role for each in shown for role in each.roles}) and OPPONENT not in named:
        return f"they know only an {OPPONENT}, and the demonstrations name {' and '.join(sorted(named))}."
    from wakeline.learning.rules.induce import induce_rules

    spec = _or_refusal(induce_rules, shown, None if isinstance(controls, str) else controls)
    if isinstance(controls, str) and not isinstance(spec, str):
        return spec.model_copy(update={"notes": [*spec.notes, f"It commands rates, not the stick: {controls}"]})
    return spec


def try_network(shown: Sequence[Demonstration], literal: bool) -> ControllerSpec | str:
    from wakeline.learning.network.extract import extract_network

    return _or_refusal(extract_network, shown, literal=literal)


def try_knowledge(shown: Sequence[Demonstration], literal: bool) -> ControllerSpec | str:
    if sum(each.duration_s for each in shown) > _SHORT_S.get(shown[0].kind, 0.0):
        return "that is for an aircraft or a ship of which too little was shown."
    try:
        return _best_hit(shown, literal)
    except WakelineError as fault:  # such as a cache that cannot be written, which must not stop the other learners
        return str(fault)


def _best_hit(shown: Sequence[Demonstration], literal: bool) -> ControllerSpec | str:
    from wakeline.api.knowledge import open_base
    from wakeline.learning.knowledge.example import example_of
    from wakeline.learning.knowledge.search import USUAL_GENERALITY, search
    from wakeline.learning.provenance import stamped
    from wakeline.runtime.actions.maneuver import TARGET

    longest = max(shown, key=lambda each: each.duration_s)
    example = example_of(replace(longest, roles=dict(zip([TARGET], longest.roles.values(), strict=False))))
    if example.labels in ([], ["straight"]):
        return "the demonstration shows no manoeuvre to search for."
    ((hit,),) = search([example], open_base(None, [longest.kind]), 1, 0.0 if literal else USUAL_GENERALITY)
    if not hit.entries:
        return hit.note
    if set(longest.roles) - set(hit.controller.roles):
        return "it has no place for the roles that were named."
    return stamped(hit.controller, shown)


def _or_refusal(learner: Callable[..., Learned], *arguments: Any, **options: Any) -> Learned | str:
    try:
        return learner(*arguments, **options)
    except NothingToLearnError as refusal:
        return str(refusal)
