"""Demonstrations without their recordings in memory, so that they can be a unit of work."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from wakeline.partitions.pieces import Piece, Shelf
from wakeline.traces.demonstration import Demonstration

_FIELDS = [field.name for field in fields(Demonstration) if field.name != "recording"]


@dataclass(frozen=True)
class Excerpt:
    spans: list[tuple[Piece, dict[str, Any]]]

    @classmethod
    def of(cls, shown: Iterable[Demonstration], shelf: Shelf) -> "Excerpt":
        return cls(
            [(shelf.pieces[each.recording.name], {name: getattr(each, name) for name in _FIELDS}) for each in shown]
        )

    def shown(self) -> list[Demonstration]:
        return [Demonstration(piece.recording(), **rest) for piece, rest in self.spans]

    def by_controller(self) -> dict[str, "Excerpt"]:
        excerpts: dict[str, Excerpt] = {}
        for piece, rest in self.spans:
            excerpts.setdefault(rest["controller"], Excerpt([])).spans.append((piece, rest))
        return excerpts
