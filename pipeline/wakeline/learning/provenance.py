"""A controller's record of what it was learned from."""

from collections.abc import Sequence
from typing import TypeVar

from wakeline.evaluation.fingerprint import source_of
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

Spec = TypeVar("Spec", bound=ControllerSpec)


def stamped(spec: Spec, demonstrations: Sequence[Demonstration]) -> Spec:
    """Return the controller with its name and its sources, so that it is never judged on what it was shown."""
    sources = [source_of(shown) for shown in demonstrations]
    return spec.model_copy(update={"name": demonstrations[0].controller or spec.name, "learned_from": sources})
