"""Keeping a numbered station."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from wakeline.compiled import Floats
from wakeline.runtime.action import Briefing
from wakeline.runtime.actions.maintain_station import MaintainStation
from wakeline.runtime.closing import Closing
from wakeline.runtime.parts import Height
from wakeline.runtime.phrases import who
from wakeline.runtime.records import Table
from wakeline.runtime.tables import View


class Formation(Closing):
    """A numbered station in a formation around a leader."""

    ORDER = MaintainStation.ORDER

    target: str
    shape: Literal["line", "row", "v"]
    """A line is one astern of another, a row is abreast, and a V trails from the leader on both quarters."""
    spacing_m: float = Field(gt=0, le=1e4)
    place: int | None = Field(default=None, gt=0, le=2000)
    """1 is next to the leader; odd places are to starboard. A scenario numbers its followers in the order written."""
    above_m: Height | None = None

    def station(self) -> MaintainStation:
        place = self.place or 1
        rank, bearing_deg = (place + 1) // 2, {"line": 180.0, "row": 90.0, "v": 135.0}[self.shape]
        return MaintainStation(
            **self.model_dump(exclude={"shape", "spacing_m", "place"}),
            range_m=self.spacing_m * (place if self.shape == "line" else rank),
            bearing_deg=np.copysign(bearing_deg, place % 2 - 0.5),
        )

    def words(self, airborne: bool) -> str:
        shape = {"line": "line astern", "row": "line abreast", "v": "a V"}[self.shape]
        return f"form {shape} on {who(self.target)}, keeping {self.station().place_words(airborne)}"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return self.station().order(briefing)

    @staticmethod
    def steer(view: View, orders: Table) -> None:
        MaintainStation.steer(view, orders)

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        return MaintainStation.misfit(view, orders)
