"""Comparing two versions of a controller's steps, so that an entity can change between them as it drives."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from wakeline.runtime.steps import Step


def same_steps(steps: Sequence[Step], old: Sequence[Step]) -> dict[int, int]:
    """Return the old number of each step that is in both, or nothing if the routine is another.

    A routine is the same if it has the same kinds of step and the same legs. Steps that only run beside it, such as
    avoiding or firing, may have come or gone.
    """
    matcher = SequenceMatcher(None, _layout(steps), _layout(old), autojunk=False)
    pairs = {block.a + at: block.b + at for block in matcher.get_matching_blocks() for at in range(block.size)}
    unpaired = [step for number, step in enumerate(steps) if number not in pairs]
    unpaired += [step for number, step in enumerate(old) if number not in pairs.values()]
    return pairs if all(map(runs_beside, unpaired)) else {}


def runs_beside(step: Step) -> bool:
    """Return whether a step does not steer, and runs from the start whatever the others do."""
    return not (step.takes_helm or step.after or step.when or step.next)


def is_retuned(step: Step, old: Step) -> bool:
    """Return whether an action has only had numbers changed or keys added, so that what it remembers still holds."""
    return _fits(step.chosen.model_dump(), old.chosen.model_dump())


def _fits(new: Any, old: Any) -> bool:
    if isinstance(new, dict) and isinstance(old, dict):
        return all(_fits(new.get(key), value) for key, value in old.items())
    if isinstance(new, list | tuple) and isinstance(old, list | tuple):
        return len(new) == len(old) and all(map(_fits, new, old))
    return old is None or new == old or (isinstance(new, int | float) and isinstance(old, int | float))


def _layout(steps: Sequence[Step]) -> list[tuple[str, str]]:
    return [(step.kind, repr(step.move_to and step.move_to.via)) for step in steps]
