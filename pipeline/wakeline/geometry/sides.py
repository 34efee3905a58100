"""An entity's side as a number. Two different numbers from 0 up are opponents."""

from collections.abc import Iterable

NO_SIDE = -1  # unknown, so it may be a friend or an opponent
NEUTRAL_SIDE = -2  # known to be nobody's opponent


class SideNumbers(dict[str | None, int]):
    """Numbers each side's name when it is first looked up."""

    def __missing__(self, side: str | None) -> int:
        if not side:
            return NO_SIDE
        if side.lower() in ("neutral", "neutrals"):
            return NEUTRAL_SIDE
        return self.setdefault(side, len(self))

    def of(self, sides: Iterable[str | None]) -> list[int]:
        return [self[side] for side in sides]
