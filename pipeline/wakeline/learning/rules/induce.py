"""From demonstrations to a rule controller."""

from collections.abc import Sequence

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.holdout import outings
from wakeline.geometry.kinds import AIR
from wakeline.learning.controls.fit import fit_controls
from wakeline.learning.provenance import stamped
from wakeline.learning.rules.agreement import agreement, with_support
from wakeline.learning.rules.choice import (
    OWN_LAG_S,
    PLENTY_S,
    Fold,
    built,
    chosen_recipe,
    folds_of,
    own_figures,
    pooled_recipe,
    refitted,
)
from wakeline.learning.rules.cycles import Cycles, cycles_of
from wakeline.learning.rules.endings import before_the_end
from wakeline.learning.rules.envelope import limits_shown
from wakeline.learning.rules.habits import is_handed, reaction_delay_s
from wakeline.learning.rules.opponent import SIGHT_M, duels_in
from wakeline.learning.rules.prior import POOLED, Figures
from wakeline.learning.rules.recipes import FEATURE_SETS, Fitter, Recipe
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT, Rules
from wakeline.runtime.actions.rules.channels import CHANNELS
from wakeline.runtime.actions.rules.features import CYCLE_S, HEIGHT, SITUATION
from wakeline.runtime.actions.rules.situations import SITUATIONS
from wakeline.runtime.composing import duelling, rules_of, with_rules
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.traces.demonstration import Demonstration

_LEAST_S = 30.0
_SPARSEST_S = 5.0
_SHOWN_S = 1.0
_FLOORS_M = (30.0, 300.0)


def induce_rules(
    demonstrations: Sequence[Demonstration], controls: ControlMapping | None = None, prior: Figures = POOLED
) -> ControllerSpec:
    """Return rules that fly like the pilot. With `controls` they move the stick; without, they command rates."""
    duels, notes = find_duels(demonstrations)
    base, whole = unlearned(duels)
    cycles, delay_s = whole.cycles, reaction_delay_s(whole.cycles)
    whole.handed = is_handed(cycles.delayed(delay_s))
    recipe, folds = pooled_recipe(own_figures(base, duels, whole, prior)), folds_of(duels, whole)
    recipe = chosen_recipe(base, folds, recipe, delay_s) if folds else recipe
    spec = refitted(base, duels, whole, folds, recipe)
    rules = with_support(rules_of(spec), cycles.delayed(recipe.delay_s), whole.limits_for(recipe))
    if not any(rule.needs_leader for rule in rules.rules):
        rules, spec = (
            rules.model_copy(update={"leader": None}),
            spec.model_copy(update={"roles": {OPPONENT: spec.roles[OPPONENT]}}),
        )
    notes += [
        _delay_note(delay_s, rules.reaction_s),
        "Left and right differ, so no mirror image was used." if whole.handed else "Left and right are mirror images.",
        *_choice_notes(base, folds, recipe, delay_s),
    ]
    update = {"notes": [_source_note(duels, cycles), *notes], "controls": controls and controls.without_errors()}
    return stamped(with_rules(spec, rules).model_copy(update=update), demonstrations)


def unlearned(duels: Sequence[Demonstration]) -> tuple[ControllerSpec, Fitter]:
    """Return the pilot's controller before it has any rules, and what fits them."""
    cycles = cycles_of(duels)
    if len(cycles) * CYCLE_S < _LEAST_S:
        raise _too_short(len(cycles) * CYCLE_S)
    limits, roles = limits_shown(duels, cycles), {OPPONENT: _role(duels)}
    if leaders := list(dict.fromkeys(duel.roles[LEADER] for duel in duels if LEADER in duel.roles)):
        roles[LEADER] = Role(kind="air", side="same", entities=leaders)
    rules = Rules(
        leader=LEADER if leaders else None,
        floor_m=float(np.clip(np.round(0.7 * np.quantile(cycles.percepts[:, HEIGHT], 0.01), -1), *_FLOORS_M)),
        shown_s=_shown_s(cycles),
    )
    return duelling(rules, limits=limits, roles=roles), Fitter(cycles, limits, scant=len(cycles) * CYCLE_S <= PLENTY_S)


def with_own_controls(spec: ControllerSpec, demonstrations: Sequence[Demonstration]) -> ControllerSpec:
    """Return the controller with a mapping fitted to the demonstrations' stick work, where that supports one."""
    if not any(
        np.isfinite(shown.recording.column("elevator")[shown.recording.rows(shown.entity)]).any()
        for shown in demonstrations
    ):
        return spec
    try:
        return spec.model_copy(update={"controls": fit_controls(demonstrations).without_errors()})
    except NothingToLearnError as lack:
        return spec.model_copy(update={"notes": [*spec.notes, f"It commands rates, since no mapping fits. {lack}"]})


def find_duels(demonstrations: Sequence[Demonstration]) -> tuple[list[Demonstration], list[str]]:
    """Return the duels in the demonstrations, each with its opponent named, and a note on each that was cut short."""
    for shown in demonstrations:
        if shown.kind != AIR:
            raise NothingToLearnError(f"{shown} is no aircraft, and rules fly duels. Use `wakeline extract-network`.")
    dense = [shown for shown in demonstrations if shown.recording.step_s[shown.entity] <= _SPARSEST_S]
    if not dense:
        raise NothingToLearnError(
            f"{demonstrations[0]} reports less often than every {_SPARSEST_S:g} s, which hides its turns. "
            "Give a denser recording, or use `wakeline extract-network`."
        )
    found = [before_the_end(duel) for shown in outings(dense) for duel in duels_in(shown)]
    if not found:
        raise NothingToLearnError(
            f"{demonstrations[0]} meets no other aircraft, and rules need an opponent: an enemy that it nears or flies "
            f"at, or any aircraft that it manoeuvres with inside {SIGHT_M / 1000:g} km. Name one with "
            "`--role opponent=ID`, or use `wakeline extract-network`."
        )
    duels = [duel for duel, _ in found if duel.duration_s > 2 * _SPARSEST_S]
    if not duels:
        raise _too_short(sum(duel.duration_s for duel, _ in found))
    return duels, [note for _, note in found if note]


def _too_short(seconds: float) -> NothingToLearnError:
    return NothingToLearnError(
        f"The demonstrations hold {seconds:.0f} s of a duel, and rules need at least {_LEAST_S:g} s. Give longer ones."
    )


def _role(duels: Sequence[Demonstration]) -> Role:
    friendly = [
        0 <= duel.recording.side[duel.entity] == duel.recording.side[duel.recording.index(duel.roles[OPPONENT])]
        for duel in duels
    ]
    longest_first = sorted(duels, key=lambda duel: -duel.duration_s)
    entities = list(dict.fromkeys(duel.roles[OPPONENT] for duel in longest_first))
    return Role(kind="air", side="any" if any(friendly) else "other", entities=entities)


def _shown_s(cycles: Cycles) -> dict[str, float]:
    seconds = np.bincount(cycles.percepts[:, SITUATION].astype(np.int64), minlength=len(SITUATIONS)) * CYCLE_S
    return {
        name: round(float(shown_s), 1) for name, shown_s in zip(SITUATIONS, seconds, strict=True) if shown_s >= _SHOWN_S
    }


def _source_note(duels: Sequence[Demonstration], cycles: Cycles) -> str:
    rivals = _role(duels).entities
    against = ", ".join(rivals[:5]) + (f" and {len(rivals) - 5} more" if len(rivals) > 5 else "")
    return (
        f"Learned from {len(cycles) * CYCLE_S:,.0f} s in {len(duels)} duel{'s' * (len(duels) > 1)} against {against}."
    )


def _delay_note(delay_s: float, reaction_s: float) -> str:
    """Return how late the pilot and the clone are. They may differ, since the energy score chooses for the clone."""
    pilot = f"The pilot's flying lags the geometry by about {delay_s:g} s" if delay_s else "The pilot shows no delay"
    own = f"{OWN_LAG_S:g} s for its cycle and its roll"
    clone = f"reacts in {reaction_s:g} s, and takes another {own}" if reaction_s else f"takes only {own}"
    return f"{pilot}. The clone {clone}."


def _choice_notes(base: ControllerSpec, folds: Sequence[Fold], recipe: Recipe, delay_s: float) -> list[str]:
    if not folds:
        return ["There was too little to leave a part out, so it has only the rule that is pooled with other pilots."]
    agreeing = [
        agreement(
            rules_of(built(base, fold.fitter, recipe).spec), fold.left_out.delayed(delay_s), fold.fitter.limits
        ).maneuvers
        for fold in folds
    ]
    uses = " ".join(
        f"The rules for {name} could use {'; '.join(FEATURE_SETS[: fit.features + 1])}."
        if fit
        else f"It has no rules of its own for {name}, since the pooled rule flew as well."
        for name, fit in zip(CHANNELS, recipe.fits, strict=True)
    )
    return [
        f"The rules were chosen by how they flew on parts that were left out. {uses}",
        f"On those parts it decides as the pilot did {np.mean(agreeing):.0%} of the time.",
    ]
