"""What both tables of ratings need: knowing a rater's name however it is typed, and noticing another scale."""

from collections.abc import Iterator
from unicodedata import normalize

import pandas as pd

from wakeline.errors import WakelineError

_SMALL_SCALE = 10  # people also score out of 1, 5 and 10
# Fewer scores than these may all be low by chance. One rater among others may have seen only poor cases.
_TELLING_OF_A_TABLE = 3
_TELLING_OF_ONE_RATER = 8


def rater_key(name: str) -> str:
    """Return what all spellings of one name share. Letter case and spacing do not count."""
    return " ".join(normalize("NFKC", name).casefold().split())


def spelled_alike(raters: pd.Series) -> pd.Series:
    """Return each name as it was first spelled."""
    first: dict[str, str] = {}
    return raters.map({name: first.setdefault(rater_key(name), name) for name in raters.unique()}).astype("str")


def scorers(sheet: pd.DataFrame, columns: list[str], least: int = _TELLING_OF_ONE_RATER) -> Iterator[pd.DataFrame]:
    """Yield the whole table's scores, and then those of each rater who gave enough to show a scale of their own."""
    yield sheet[columns]
    for _, own in sheet.groupby(sheet["rater"].map(rater_key))[columns]:
        if own.count().sum() >= least:
            yield own


def check_scale(sheet: pd.DataFrame, columns: list[str], source: str, cure: str) -> None:
    """Refuse scores that are all so low that they must be on another scale than 0 to 100."""
    for scores in scorers(sheet, columns):
        if scores.count().sum() >= _TELLING_OF_A_TABLE and 0 < (top := scores.max().max()) <= _SMALL_SCALE:
            raise WakelineError(
                f"{source}, line {scores.index[0]}: none of these scores is above {top:g}, so they do not seem to be "
                f"out of 100. {cure} If they really are that low, write 0."
            )
