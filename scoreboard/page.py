"""The scoreboard's tables, written between their markers in the docs page and the README."""

import re
from pathlib import Path

from scoreboard.running import ROOT
from scoreboard.summary import Row
from wakeline.evaluation.baselines import BASELINES
from wakeline.evaluation.wording import metres

_VERDICTS = ("pass", "fail", "insufficient data", "not learned", "not run")


def write_pages(rows: list[Row]) -> None:
    _fill(ROOT / "docs" / "scoreboard.md", summary=summary_table(rows), baselines=_baselines_table(rows))
    _fill(ROOT / "README.md", summary=summary_table(rows, brief=True))


def summary_table(rows: list[Row], brief: bool = False) -> str:
    lines = [["Case", "Controller", "Best baseline", "Ratio (95 % interval)", "Told apart", "Verdicts"]]
    for row in rows:
        verdicts = ", ".join(f"{row.verdicts[each]} {each}" for each in _VERDICTS if row.verdicts[each])
        if row.ratio is None:
            lines.append([row.title, "not run" if row.verdicts["not run"] else "cannot be learned yet", *"––––"])
            continue
        baseline = f"{metres(row.scores_m[row.best_baseline])}, {BASELINES[row.best_baseline]}"
        against = f"{row.ratio.value:,.2f} ({row.ratio.low:,.2f} to {row.ratio.high:,.2f})"
        apart = "too few windows" if row.told_apart is None else f"{row.told_apart:.2f}"
        lines.append([row.title, metres(row.scores_m["controller"]), baseline, against, apart, verdicts])
    return _table([line[:4] for line in lines] if brief else lines)


def _baselines_table(rows: list[Row]) -> str:
    contenders = {"controller": "controller", **BASELINES}
    lines = [["Case", *(words.removeprefix("the ").capitalize() for words in contenders.values())]]
    for row in (row for row in rows if row.scores_m):
        lines.append([row.title, *(metres(row.scores_m[who]) if who in row.scores_m else "–" for who in contenders)])
    return _table(lines)


def _table(lines: list[list[str]]) -> str:
    head, *body = ("| " + " | ".join(line) + " |" for line in lines)
    return "\n".join([head, "|" + "---|" * len(lines[0]), *body])


def _fill(page: Path, **tables: str) -> None:
    text = page.read_text(encoding="utf-8")
    for name, table in tables.items():
        marker = f"<!-- make scoreboard: {name} -->"
        text = re.sub(f"{marker}.*?<!-- end -->", f"{marker}\n{table}\n<!-- end -->", text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")
