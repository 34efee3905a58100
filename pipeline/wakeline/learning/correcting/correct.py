"""Each correction changes the step that it interrupted, and a later one outranks an earlier one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.fingerprint import source_of
from wakeline.learning.correcting import lanes, passages, patterns, stations
from wakeline.learning.correcting.track import TakenTrack
from wakeline.learning.limits import estimate_limits
from wakeline.runtime.actions.maintain_station import MaintainStation
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec, Source
from wakeline.selection.takeovers import Takeover

_CORRECTORS: dict[str, Callable[[Any, TakenTrack], dict[str, Any]]] = {
    "approach": stations.station,
    "maintain_station": stations.station,
    "formation": stations.formation,
    "ram": stations.ram,
    "move_to": passages.passage,
    "route": lanes.routine,
    "steer": patterns.course,
    "orbit": patterns.orbit,
    "tactic": patterns.tactic,
    "rules": patterns.rules,
}
_RAISED_LIMITS = ("max_speed_mps", "turn_rate_dps", "climb_mps", "load_g")


class Effect(NamedTuple):
    """What one take-over did to the controller."""

    takeover: Takeover
    number: int | None  # the place of the step that it changed
    refusal: str = ""  # or why it changed none


def corrected(spec: ControllerSpec, takeovers: Sequence[Takeover]) -> tuple[ControllerSpec, list[Effect]]:
    """Return the controller with these corrections, in their order. Any that it holds already are not made again."""
    effects: list[Effect] = []
    for takeover in takeovers:
        if any(effect.number is not None for effect in effects) or not holds(spec, takeover):
            try:
                spec, number = _with(spec, takeover)
                effects.append(Effect(takeover, number))
            except NothingToLearnError as refusal:
                effects.append(Effect(takeover, None, str(refusal)))
    return spec, effects


def corrections_of(spec: ControllerSpec) -> list[Source]:
    return [source for source in spec.learned_from if source.corrected_step]


def is_source(source: Source, takeover: Takeover) -> bool:
    shown = takeover.shown
    same_track = (source.recording, source.entity) == (shown.recording.name, shown.entity_id)
    return same_track and abs(source.start.timestamp() - shown.start_s) + abs(source.end.timestamp() - shown.end_s) < 1


def holds(spec: ControllerSpec, takeover: Takeover) -> bool:
    return any(is_source(source, takeover) for source in corrections_of(spec))


def _with(spec: ControllerSpec, takeover: Takeover) -> tuple[ControllerSpec, int]:
    number, shown = _interrupted(spec, takeover), takeover.shown
    step, steps, track = spec.steps[number], list(spec.steps), TakenTrack(shown, spec)
    old = step.chosen
    try:
        keys = _CORRECTORS[step.kind](old, track) if step.kind in _CORRECTORS else patterns.pace(old, track)
        new = type(old).model_validate(dict(old) | keys)
    except (NothingToLearnError, ValidationError) as fault:
        why = fault if isinstance(fault, NothingToLearnError) else f"The result would be no valid step: {_first(fault)}"
        raise NothingToLearnError(f"Step {number + 1}, “{old.words(track.airborne)}”, stays as it is. {why}") from fault
    evidence = Evidence(demonstrations=1, note=f"corrected in {shown.recording.name}")
    steps[number] = step.model_copy(update={step.kind: new, "evidence": evidence})
    if isinstance(old, MaintainStation):
        steps = stations.moved_along(steps, number, old)
    sources = [source for source in spec.learned_from if not is_source(source, takeover)]
    sources.append(source_of(shown).model_copy(update={"corrected_step": number + 1}))
    update = {"steps": steps, "learned_from": sources, "warnings": []}  # those were about how it drove before
    if limits := spec.limits:  # they are what the entity was seen to do, and must allow what it is now told to
        seen = estimate_limits([shown])
        pairs = {name: (getattr(limits, name), getattr(seen, name)) for name in _RAISED_LIMITS}
        update["limits"] = limits.model_copy(update={name: max(pair) for name, pair in pairs.items() if all(pair)})
    return spec.model_copy(update=update), number


def _first(fault: ValidationError) -> str:
    return fault.errors()[0]["msg"].removeprefix("Value error, ")


def _interrupted(spec: ControllerSpec, takeover: Takeover) -> int:
    """Return the place of the step. A controller that was learned again may have it under another number."""
    fitting = [at for at, step in enumerate(spec.steps) if step.takes_helm and takeover.kind in (None, step.kind)]
    if takeover.step is not None and takeover.step - 1 in fitting:
        return takeover.step - 1
    if len(fitting) == 1 and (takeover.kind or takeover.step is None):
        return fitting[0]
    if takeover.step is None:
        raise NothingToLearnError("No step was steering at that moment. Take over once the step to correct has begun.")
    raise NothingToLearnError(
        f"It was made during step {takeover.step}, and the controller no longer has that step. Take over again."
    )
