"""The figures of the rule that all clones share, fitted to recorded pilots. None is of the scoreboard's test part."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from scoreboard.cases import FIGHTS
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.compiled import Floats
from wakeline.learning.rules.choice import pooled_scores_m
from wakeline.learning.rules.induce import find_duels, unlearned
from wakeline.learning.rules.likeness import HORIZON_S, windows_in
from wakeline.learning.rules.prior import POOLED, Figures, most_probable
from wakeline.selection.demonstrations import select
from wakeline.traces.demonstration import Demonstration

_TRAINER = "dcs_air_to_air_trainer"
# The scoreboard's four, and three in a short fight later in the trainer's recording.
POOL = FIGHTS["tuning"] | {
    "9903": (_TRAINER, "6db02", 745, 800),
    "6da02": (_TRAINER, "9903", 745, 800),
    "6db02": (_TRAINER, "9903", 745, 800),
}
_FLOWN_BY = {"9903": "203"}  # one person flies both
_UNINFORMED = Figures(
    rate_share=1.0,
    ease_s=1.0,
    lead_s=0.0,
    levelling_deg=0.0,
    speed_share=1.0,
    carry_on_s=5.0,
    turn_spread_share=0.5,
    pitch_spread_share=0.5,
)


@cache
def _traces(file: Path) -> pd.DataFrame:
    return api.ingest(file).traces


@cache
def the_fight(corpus: Path = CORPUS, entity: str = "203") -> Demonstration:
    name, opponent, start, end = (POOL | FIGHTS["test"])[entity]
    traces = _traces(corpus / f"air/acmi/{name}.zip.acmi")
    shown = select(traces, entity=entity, start=start, end=end, roles={"opponent": opponent})
    return max(find_duels(shown)[0], key=lambda duel: duel.duration_s)


@cache
def _scores_m(entity: str, candidates: tuple[Figures, ...]) -> Floats:
    fight = the_fight(CORPUS, entity)
    base, whole = unlearned([fight])
    return pooled_scores_m(base, whole, windows_in([(0, fight)], whole.cycles, HORIZON_S), candidates)


def others_than(on_trial: str | None) -> list[str]:
    """Return the aircraft of the pool that this one's pilot did not fly."""
    return [entity for entity in POOL if _FLOWN_BY.get(entity, entity) != _FLOWN_BY.get(on_trial or "", on_trial)]


def pooled_without(on_trial: str | None) -> Figures:
    """Return the figures that suit the pool's other pilots best, each weighted by the length of the fight."""
    pilots = others_than(on_trial)
    seconds = [the_fight(CORPUS, entity).duration_s for entity in pilots]

    def scores_m(candidates: Sequence[Figures]) -> Floats:
        each_m = [_scores_m(entity, tuple(candidates)) for entity in pilots]
        return np.exp(np.average(np.log(each_m), axis=0, weights=seconds))

    return most_probable(_UNINFORMED, scores_m, sum(seconds) / HORIZON_S)


def main() -> None:
    board = Tally()
    for name, fitted, shipped in zip(Figures._fields, pooled_without(None), POOLED, strict=True):
        board.note(f"{name}, which is {shipped:g} in the learner", fitted)
    board.finish()


if __name__ == "__main__":
    main()
