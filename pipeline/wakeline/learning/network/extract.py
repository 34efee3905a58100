"""A behaviour network from demonstrations that hold nothing but positions."""

from collections.abc import Collection, Sequence

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.learning.limits import SPARSE_S, estimate_limits
from wakeline.learning.network.cast import Cast
from wakeline.learning.network.literal import literal_steps
from wakeline.learning.network.merging import merge
from wakeline.learning.network.scene import Scene
from wakeline.learning.network.writing import write_steps
from wakeline.learning.noise import position_noise_m
from wakeline.learning.provenance import stamped
from wakeline.progress import progress
from wakeline.runtime.limits import Limits
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import MAX_STEPS, Step
from wakeline.traces.demonstration import Demonstration

_FEWEST_REPORTS = 5
_NOISIEST_M = 100.0  # on the surface


def extract_network(
    demonstrations: Sequence[Demonstration], *, literal: bool = False, ignored: Collection[str] = ()
) -> ControllerSpec:
    """Return the simplest network that accounts for the demonstrations.

    With `literal` it keeps to the path that was shown. Entities whose ids are `ignored` are never references.
    """
    check_suitable(demonstrations)
    scenes = [Scene(shown, ignored) for shown in progress(demonstrations, "Reading demonstrations")]
    limits = estimate_limits(demonstrations)
    if literal:
        steps, cast, notes = literal_steps(scenes), Cast([]), []
    else:
        routine = merge(scenes)
        steps, cast, notes = write_steps(routine, scenes, limits), routine.cast, routine.notes
    if all(step.kind in ("wait", "avoid_entities") for step in steps):
        if notes:
            raise NothingToLearnError(
                f"The demonstrations contradict each other: they share no step. {' '.join(notes[:3])} "
                "Learn them as separate controllers, or pass --literal to keep to one path."
            )
        raise NothingToLearnError(
            f"There is nothing to learn from {demonstrations[0]}: it goes nowhere and keeps station on nobody. "
            "Choose another entity, or a time when it is under way."
        )
    return network_of(steps, cast, demonstrations, limits, notes)


def check_suitable(demonstrations: Sequence[Demonstration]) -> None:
    """Refuse demonstrations that cannot teach one controller."""
    if not demonstrations:
        raise NothingToLearnError("There is no demonstration to learn from. Name an entity.")
    if len(kinds := {KINDS[shown.kind] for shown in demonstrations}) > 1:
        raise WakelineError(
            f"The demonstrations are of different kinds of vehicle ({', '.join(sorted(kinds))}). "
            "Learn a controller for each kind."
        )
    for shown in demonstrations:
        times_s = shown.recording.time_s[shown.recording.rows(shown.entity)]
        reports = int(((times_s >= shown.start_s) & (times_s <= shown.end_s)).sum())
        if reports < _FEWEST_REPORTS or len(shown.clock_s(1.0 if shown.kind == AIR else 4.0)) < _FEWEST_REPORTS:
            raise NothingToLearnError(
                f"There is nothing to learn from {shown}: its {reports} reports are too few, too brief or too far "
                "apart to show a behaviour. Give a longer demonstration."
            )
        noise_m = position_noise_m(shown.recording, shown.entity, shown.start_s, shown.end_s)
        if shown.kind != AIR and shown.recording.step_s[shown.entity] <= SPARSE_S and noise_m > _NOISIEST_M:
            raise NothingToLearnError(
                f"There is nothing to learn from {shown}: its positions scatter by {noise_m:.0f} m, which hides what "
                "it did. Smooth them first, and check that two vessels do not share this id."
            )


def network_of(
    steps: list[Step], cast: Cast, demonstrations: Sequence[Demonstration], limits: Limits, notes: list[str]
) -> ControllerSpec:
    if len(steps) > MAX_STEPS:
        raise WakelineError(
            f"{demonstrations[0]} has {len(steps)} steps, and a network holds {MAX_STEPS}. "
            "Narrow it with --start and --end."
        )
    roles = cast.roles_in(steps)
    unused = [f"No step refers to the role {name!r}." for name in cast.roles if name not in roles]
    spec = ControllerSpec(limits=limits, roles=roles, steps=steps, notes=notes + unused)
    return stamped(spec, demonstrations)
