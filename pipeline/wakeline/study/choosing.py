"""What a study takes from its episodes: the best candidates to learn, and the leaders that a table leaves out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wakeline.formats.moments import resolve_time
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.selection.demonstrations import DEMONSTRATION_COLUMNS, is_takeover
from wakeline.study import layout
from wakeline.traces.demonstration import Demonstration

_FOLLOWING = ("escort", "formation")
_LED_SHARE = 0.8  # of a demonstration: the share of the time that also makes two entities a group
_FACTS: dict[str, ColumnType] = {"episode": "text", "other": "text"}


def lists_demonstrations(study: Path) -> bool:
    return not is_takeover(read_sheet(study / layout.DEMONSTRATIONS, *DEMONSTRATION_COLUMNS)).all()


def read_episodes(path: Path) -> pd.DataFrame:
    required, optional = DEMONSTRATION_COLUMNS
    table = read_sheet(path, required, optional | _FACTS)
    times_s = {f"{end}_s": [resolve_time(moment, 0.0) for moment in table[end]] for end in ("start", "end")}
    return table.assign(**times_s)


def best_candidates(episodes: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return the rows of so many controllers: the first of each sort of episode, then the second of each, and so on."""
    firsts = episodes.drop_duplicates("controller")
    sorts = firsts["controller"].str.partition("_")[0] if len(firsts) else firsts["controller"]
    chosen = firsts["controller"].iloc[np.argsort(sorts.groupby(sorts).cumcount().to_numpy(), kind="stable")[:most]]
    return episodes.loc[
        episodes["controller"].isin(chosen), ["controller", "recording", "entity", "start", "end", "roles"]
    ]


def with_leaders(shown: Sequence[Demonstration], episodes: pd.DataFrame) -> list[Demonstration]:
    """Return one controller's demonstrations with their leaders, if they name no role and each follows one leader."""
    led = []
    for each in shown:
        if each.roles or (leader := _leader(each, episodes)) is None:
            return list(shown)
        led.append(replace(each, roles={"leader": leader}))
    return led


def _leader(shown: Demonstration, episodes: pd.DataFrame) -> str | None:
    """Return the entity that is followed for most of a demonstration, unless it has another sort of episode too."""
    own = episodes[(episodes["recording"] == shown.recording.name) & (episodes["entity"] == shown.entity_id)]
    shared_s = own["end_s"].clip(upper=shown.end_s) - own["start_s"].clip(lower=shown.start_s)
    own, shared_s = own[shared_s > 0], shared_s[shared_s > 0]
    if own.empty or not own["episode"].isin(_FOLLOWING).all():
        return None
    led_s = shared_s.groupby(own["other"]).sum()
    return str(led_s.idxmax()) if led_s.max() >= _LED_SHARE * shown.duration_s else None
