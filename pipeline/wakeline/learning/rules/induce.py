"""From demonstrations to a rule controller."""

from collections.abc import Sequence

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.holdout import outings
from wakeline.geometry.kinds import AIR
from wakeline.learning.controls.fit import fit_controls
from wakeline.learning.provenance import stamped
from wakeline.learning.rules.agreement import agreement, with_support
from wakeline.learning.rules.choice import PLENTY_S, Fold, built, chosen_recipe, first_recipe, folds_of, refitted
from wakeline.learning.rules.cycles import Cycles, cycles_of
from wakeline.learning.rules.endings import before_the_end
from wakeline.learning.rules.envelope import limits_shown
from wakeline.learning.rules.habits import is_handed, reaction_delay_s
from wakeline.learning.rules.opponent import FARTHEST_M, duels_in
from wakeline.learning.rules.recipes import FEATURE_SETS, Fitter, Recipe
from wakeline.runtime.actions.rules.action import OPPONENT, Rules
from wakeline.runtime.actions.rules.channels import CHANNELS
from wakeline.runtime.actions.rules.features import CYCLE_S, HEIGHT, SITUATION
from wakeline.runtime.actions.rules.general import general_rules
from wakeline.runtime.actions.rules.situations import SITUATIONS
from wakeline.runtime.composing import duelling, with_rules
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.traces.demonstration import Demonstration

_LEAST_S = 30.0
_SPARSEST_S = 5.0
_SHOWN_S = 1.0
_FLOORS_M = (30.0, 300.0)


def induce_rules(demonstrations: Sequence[Demonstration], controls: ControlMapping | None = None) -> ControllerSpec:
    """Return rules that fly like the pilot. With `controls` they move the stick; without, they command rates."""
    duels, notes = find_duels(demonstrations)
    cycles = cycles_of(duels)
    if len(cycles) * CYCLE_S < _LEAST_S:
        raise _too_short(len(cycles) * CYCLE_S)
    limits, delay_s = limits_shown(duels, cycles), reaction_delay_s(cycles)
    whole = Fitter(cycles, limits, is_handed(cycles.delayed(delay_s)), scant=len(cycles) * CYCLE_S <= PLENTY_S)
    recipe = first_recipe(delay_s, whole.scant)
    unlearned = Rules(
        floor_m=float(np.clip(np.round(0.7 * np.quantile(cycles.percepts[:, HEIGHT], 0.01), -1), *_FLOORS_M)),
        shown_s=_shown_s(cycles),
        fallback=general_rules(limits, recipe.reaction_s),
    )
    base = duelling(unlearned, limits=limits, roles={OPPONENT: _role(duels)})
    folds = folds_of(duels, whole)
    recipe = chosen_recipe(base, folds, recipe) if folds else recipe
    rules = with_support(refitted(base, duels, whole, folds, recipe), cycles.delayed(recipe.delay_s), limits)
    notes += [
        f"The pilot reacts in about {delay_s:g} s, of which the clone's own cycle and roll are a part."
        if delay_s
        else "The pilot shows no delay in reacting.",
        "Left and right differ, so no mirror image was used." if whole.handed else "Left and right are mirror images.",
        *_choice_notes(base, folds, recipe, delay_s, limits),
    ]
    update = {"notes": [_source_note(duels, cycles), *notes], "controls": controls and controls.without_errors()}
    return stamped(with_rules(base, rules).model_copy(update=update), demonstrations)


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
            f"{demonstrations[0]} has no other aircraft flying within {FARTHEST_M / 1000:g} km, and rules need an "
            "opponent. Give a recording that holds both, or use `wakeline extract-network`."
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


def _choice_notes(
    base: ControllerSpec, folds: Sequence[Fold], recipe: Recipe, delay_s: float, limits: Limits
) -> list[str]:
    if not folds:
        return ["There was too little to leave a part out, so the features and the depth are the usual ones."]
    agreeing = [
        agreement(built(base, fold.fitter, recipe), fold.left_out.delayed(delay_s), limits).maneuvers for fold in folds
    ]
    sets = "; ".join(
        f"{name}, up to {FEATURE_SETS[fit.features]}" if fit else f"{name}, none, as the fall-backs flew it as well"
        for name, fit in zip(CHANNELS, recipe.fits, strict=True)
    )
    return [
        f"Closed-loop flight on parts left out chose the depth, and the features on offer: {sets}.",
        f"On those parts it decides as the pilot did {np.mean(agreeing):.0%} of the time.",
    ]
