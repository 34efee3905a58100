"""What actions, triggers and steps have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import Field, NonNegativeInt, model_validator

from wakeline.runtime.documents import Document

OWN = "own"  # stands for the driven entity wherever a trigger takes a role

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Direction = Annotated[float, Field(ge=-360, le=360)]
Speed = Annotated[float, Field(ge=0, le=3000)]
Distance = Annotated[float, Field(ge=0, le=2e7)]
Height = Annotated[float, Field(ge=-1e5, le=1e5)]
Place: TypeAlias = tuple[int | str, ...]  # the keys that lead to a part of a file


class PlacedError(ValueError):
    """A fault found by a check of several parts, with the keys that lead to it from there."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True)
class Graph:
    """A controller as boxes and arrows, for drawing."""

    nodes: dict[str, str]  # key: text
    edges: list[tuple[str, str, str]]  # from, to, text


class Evidence(Document):
    """Why a learner believes in a step or a trigger. It does not affect the driving."""

    demonstrations: NonNegativeInt
    """How many showed it."""
    of: NonNegativeInt | None = None
    """How many there were."""
    spread: str = ""
    """How much it varied among them, such as '±40 m'."""
    runner_up: str = ""
    """The account that came second."""
    note: str = ""


class Choice(Document):
    """An object with exactly one of the keys in `CHOICES`, which says what it is."""

    CHOICES: ClassVar[tuple[str, ...]]

    @model_validator(mode="after")
    def _has_one_choice(self) -> Self:
        if len(given(self, self.model_fields_set.intersection(self.CHOICES))) != 1:
            raise ValueError(f"give exactly one of: {', '.join(self.CHOICES)}. Put each in a list item of its own.")
        return self

    @property
    def kind(self) -> str:
        return given(self, self.model_fields_set.intersection(self.CHOICES))[0]

    @property
    def chosen(self) -> Any:
        return getattr(self, self.kind)


def given(document: Document, keys: Iterable[str]) -> list[str]:
    """Return those of the keys that have a value."""
    return [key for key in keys if getattr(document, key) is not None]


def as_list(value: Any) -> Any:
    """Let a list of one be written without its brackets."""
    return [value] if isinstance(value, str | dict | Document) else value
