"""How a ship meets others, in confined and in open water. `python -m targets.meetings` measures the usual figures."""

import math

from pydantic import Field

from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.runtime.documents import Document
from wakeline.runtime.phrases import length_words

# Water is open unless the sixth nearest vessel is within 1.5 NM, or the lane is under a kilometre wide.
CROWD = 6
OPEN_CROWD_M = 2_800.0
OPEN_HALF_WIDTH_M = 500.0
# She acts on a pass that is nearer than this share of the distance that she wants. Real ships in a channel accept 70 m,
# and make it 115 m once they do act.
CONFINED_ACTING_SHARE = 0.6
OPEN_ACTING_SHARE = 0.9
OPEN_PASSING_M = 1_130.0  # what large ships make for; planned, so that what is sailed stays above half a mile
MAX_PASSING_M = 5 * NAUTICAL_MILE_M
MAX_RANGE_M = 8 * NAUTICAL_MILE_M


class Manner(Document):
    """What is left out is as usual for such water."""

    passing_m: float | None = Field(default=None, ge=0, le=MAX_PASSING_M)
    """The passing distance that she makes for, centre to centre."""
    passing_lengths: float | None = Field(default=None, ge=0, le=50)
    """She adds this many times the mean length of the two ships. By default 0 if `passing_m` is given."""
    range_m: float | None = Field(default=None, gt=0, le=MAX_RANGE_M)
    """The range at which she acts, when meeting another ship head-on."""
    alteration_deg: float | None = Field(default=None, ge=2, le=60)
    """Her usual alteration of course."""
    engine_share: float | None = Field(default=None, ge=0, le=1)
    """The share of meetings that she settles by a change of speed rather than of course."""

    def words(self) -> str:
        clauses = []
        if self.range_m is not None:
            clauses.append(f"acts at about {length_words(self.range_m)}")
        if self.alteration_deg is not None:
            clauses.append(f"alters course by about {self.alteration_deg:.0f}°")
        if self.engine_share is not None:
            clauses.append(f"uses the engine rather than the helm in {self.engine_share:.0%} of meetings")
        distances = [] if self.passing_m is None else [length_words(self.passing_m)]
        distances += [f"{self.passing_lengths:g} times the two ships' mean length"] if self.passing_lengths else []
        if distances:
            clauses.append(f"aims to pass at {' plus '.join(distances)}")
        return " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))

    def figures(self, usual: "Manner") -> dict[str, float]:
        """Return its fields of `MANNER`, with the usual ones for those that are left out."""
        given = self.model_dump(exclude_none=True)
        sized = {"passing_m": 0.0, "passing_lengths": 0.0} if given.keys() & {"passing_m", "passing_lengths"} else {}
        manner = usual.model_dump(exclude_none=True) | sized | given
        odds = [min(max(share, 0.02), 0.98) for share in (manner["engine_share"], usual.engine_share or 0.0)]
        return {
            "passing_m": manner.get("passing_m", math.nan),
            "passing_lengths": manner.get("passing_lengths", math.nan),
            "range_m": manner.get("range_m", math.nan),
            "alteration": math.radians(manner["alteration_deg"]),
            # Slowing costs her less, the higher her odds on the engine are than the usual ones.
            "slowing_cost": math.sqrt(odds[1] * (1 - odds[0]) / (odds[0] * (1 - odds[1]))),
        }


MANNER = ("passing_m", "passing_lengths", "range_m", "alteration", "slowing_cost")
USUAL_CONFINED = Manner.model_construct(
    passing_m=100.0, passing_lengths=0.75, range_m=1_450.0, alteration_deg=9.0, engine_share=0.05
)
# In open water the distance and the range follow from the ships' sizes. Real alterations are about half of this one,
# which is the least that rule 8 calls readily apparent.
USUAL_OPEN = Manner.model_construct(alteration_deg=30.0, engine_share=0.13)
