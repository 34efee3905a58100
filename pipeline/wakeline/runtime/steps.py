"""A step of a controller: one action, with what begins it, ends it and comes next."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, create_model, field_validator, model_validator

from wakeline.runtime.catalogue import ACTIONS
from wakeline.runtime.documents import Document
from wakeline.runtime.parts import Choice, Evidence, Place, PlacedError, as_list
from wakeline.runtime.triggers import Trigger

MAX_STEPS = 1000

Link: TypeAlias = Literal["permanent", "enabling", "ordering", "interrupting"]
Triggers: TypeAlias = Annotated[list[Trigger], BeforeValidator(as_list)]


class Branch(Document):
    """A step that may come next."""

    to: str
    when: Triggers = Field(default_factory=list)
    """It is taken as soon as all of these hold. Without any, it is taken when the step is over."""
    share: float | None = Field(default=None, ge=0, le=1e9)
    """Its weight in a draw among the branches that could be taken at that moment."""
    evidence: Evidence | None = None

    @model_validator(mode="before")
    @classmethod
    def _by_id_alone(cls, branch: Any) -> Any:
        return {"to": branch} if isinstance(branch, str) else branch


class _Beginning(Choice):
    CHOICES = tuple(ACTIONS)

    id: str = ""
    after: dict[str, Link] = Field(default_factory=dict)
    """Earlier steps by id. Their goal must hold throughout (permanent), hold at the start (enabling) or have held
    (ordering), or they need only have begun (interrupting). All but permanent ones end when this step begins,
    if it steers."""
    when: Triggers = Field(default_factory=list)
    """It begins when its links allow and all of these hold."""


if TYPE_CHECKING:

    class _WithActions(_Beginning, extra="allow"):
        def __getattr__(self, name: str) -> Any: ...

else:
    _WithActions = create_model(
        "_WithActions", __base__=_Beginning, **{name: (model | None, None) for name, model in ACTIONS.items()}
    )


class Step(_WithActions):
    until: Triggers = Field(default_factory=list)
    """It ends when any of these holds. Its ordering and enabling links then wait for that, and not for its goal."""
    next: Annotated[list[Branch], BeforeValidator(as_list)] = Field(default_factory=list, max_length=MAX_STEPS)
    """The step that follows, or several to choose among. It may be an earlier one, which makes a loop."""
    evidence: Evidence | None = None

    @model_validator(mode="after")
    def _has_a_way_to_choose(self) -> Self:
        plain = [branch.share for branch in self.next if not branch.when]
        if len(plain) > 1 and None in plain:
            raise PlacedError(("next",), "several branches have no `when`. Give each of those a `share`.")
        if plain and all(share == 0 for share in plain):
            raise PlacedError(("next",), "every share is 0, so nothing could follow. Raise one.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _by_name_alone(cls, step: Any) -> Any:
        if isinstance(step, str):
            return {step: {}}
        if not isinstance(step, dict) or None not in step.values():
            return step
        named = [key for key in cls.CHOICES if key in step]
        return {**step, named[0]: step[named[0]] or {}} if len(named) == 1 else step

    @field_validator("after", mode="before")
    @classmethod
    def _ordering_by_default(cls, after: Any) -> Any:
        after = [after] if isinstance(after, str) else after
        plain = isinstance(after, list) and all(isinstance(name, str) for name in after)
        return dict.fromkeys(after, "ordering") if plain else after

    @property
    def takes_helm(self) -> bool:
        return "takes_helm" in self.chosen.TRAITS

    def triggers(self) -> Iterator[tuple[Place, Trigger]]:
        for key, triggers in (("when", self.when), ("until", self.until)):
            for number, trigger in enumerate(triggers):
                yield (key, number), trigger
        for way, branch in enumerate(self.next):
            for number, trigger in enumerate(branch.when):
                yield ("next", way, "when", number), trigger

    def roles(self) -> Iterator[tuple[Place, str]]:
        """Yield each mention of a role."""
        for key, role in self.chosen.roles().items():
            yield (self.kind, key), role
        for place, trigger in self.triggers():
            for key, role in trigger.roles().items():
                yield (*place, *key), role


def check_links(steps: Sequence[Step], key: str) -> None:
    """Refuse a repeated id, a link to no step, and steps that wait for each other. `key` is the name of the list."""
    numbers: dict[str, int] = {}
    for number, step in enumerate(steps):
        if step.id and numbers.setdefault(step.id, number) != number:
            raise PlacedError((key, number, "id"), f"two steps have the id {step.id!r}. Rename one.")
    needs: dict[str, list[str]] = {}
    for number, step in enumerate(steps):
        named: list[tuple[Place, str]] = [(("after", name), name) for name in step.after]
        named += [(place, trigger.goal_reached) for place, trigger in step.triggers() if trigger.goal_reached]
        named += [(("next", way), branch.to) for way, branch in enumerate(step.next)]
        for place, name in named:
            if name not in numbers:
                known = ", ".join(numbers) or "none; give the step an id"
                raise PlacedError((key, number, *place), f"no step has the id {name!r}. The ids are: {known}.")
        if named:
            needs[step.id] = [name for place, name in named if place[0] in ("after", "when")]
    try:
        if needs:
            TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise PlacedError(
            (key, numbers[cycle[0]], "after"),
            f"these steps wait in a cycle: {' → '.join(cycle)}. Remove one link; to make a loop, use `next`.",
        ) from error
