"""The rows of a demonstrations table in which an instructor took over from a controller in order to correct it."""

import re
from typing import NamedTuple

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.sheets import Table, read_sheet, sheet_name
from wakeline.partitions.pieces import Shelf
from wakeline.selection.demonstrations import DEMONSTRATION_COLUMNS, DRAFT, demonstration_rows, is_takeover
from wakeline.traces.demonstration import Demonstration


class Takeover(NamedTuple):
    shown: Demonstration
    step: int | None = None  # the number of the step that it interrupted, from 1
    kind: str | None = None  # that step's action
    draft: bool = False  # its effect has not been seen and kept yet
    line: int = 0


def takeover_rows(source: Table) -> pd.DataFrame:
    """Return those rows, with their `step`."""
    required, optional = DEMONSTRATION_COLUMNS
    if not is_takeover(sheet := read_sheet(source, required, optional)).any():
        return sheet.iloc[:0].assign(step=None)
    return read_sheet(source, required, optional | {"step": "text"})[is_takeover(sheet)]


def takeovers_in(shelf: Shelf, rows: pd.DataFrame, source: Table) -> list[Takeover]:
    """Return what some of `takeover_rows(source)` name, in their order."""
    found = []
    for line, row in rows.fillna({"step": ""}).to_dict("index").items():
        if not (step := re.fullmatch(r"(?:(\d{1,4})\s*(\w+)?)?", row["step"].lower())):
            raise WakelineError(
                f"{sheet_name(source)}, line {line}: step is {row['step'][:60]!r}. Write the step's number, such as 2."
            )
        found += [
            Takeover(shown, int(step[1]) if step[1] else None, step[2], row["use"].lower() == DRAFT, int(str(line)))
            for shown in demonstration_rows(shelf, rows.loc[[line]].assign(use="train"), sheet_name(source))
        ]
    return found
