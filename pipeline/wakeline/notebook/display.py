"""How an object shows itself in Jupyter. The template escapes every value, so names stay text."""

from collections.abc import Sequence

import pandas as pd

_MOST_ROWS = 12
_MOST_LINES = 60


def card(title: str, lines: Sequence[str] = (), table: pd.DataFrame | None = None, rest: str = "") -> str:
    """Return HTML with a title, some sentences and the first rows of a table. `rest` says where the other rows are."""
    from wakeline.report.pages import render

    table = pd.DataFrame() if table is None else table
    head = table.head(_MOST_ROWS).dropna(axis="columns", how="all")
    return render(
        "card.html",
        title=title,
        lines=lines[:_MOST_LINES],
        columns=list(head.columns),
        rows=[[_cell(value) for value in row] for row in head.itertuples(index=False)],
        more=max(len(lines) - _MOST_LINES, len(table) - _MOST_ROWS, 0),
        rest=rest,
    )


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M:%S}Z"
    return f"{value:,.0f}" if isinstance(value, float) else str(value)
