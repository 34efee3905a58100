"""The blind ratings on disk: the key to the clips, and a file of answers for each rater."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wakeline.errors import WakelineError
from wakeline.evaluation.blind import SCALES
from wakeline.evaluation.raters import check_scale, rater_key, scorers, spelled_alike
from wakeline.formats.moments import resolve_time
from wakeline.formats.output import write_table
from wakeline.formats.sheets import ColumnType, append_rows, read_sheet
from wakeline.overwriting import owning
from wakeline.study.layout import visible_files

ANSWER_COLUMNS: dict[str, ColumnType] = {
    "clip": "text",
    "rater": "text",
    "quality": "number",
    "realism": "number",
    "guess": "text",
    "saved_at": "time",
}
_KEY_COLUMNS: dict[str, ColumnType] = {
    **dict.fromkeys(("clip", "source", "controller", "version", "recording", "entity", "start", "end"), "text"),
    "unlikeness": "number",
}
_SCORES = list(SCALES)
_PER_KEY = 25  # the page's five keys give 0 to 100
_SCALES_READ = "Write 1 to 5 throughout, or 0 to 100."
_GUESSES = {"person": "person", "p": "person", "human": "person", "controller": "controller", "c": "controller"}


def read_key(path: Path) -> pd.DataFrame:
    return read_sheet(path, _KEY_COLUMNS) if path.exists() else pd.DataFrame(columns=list(_KEY_COLUMNS))


def extend_key(path: Path, keys: Sequence[Mapping[str, Any]]) -> None:
    """Add clips to the key. Old ones stay, so that answers outlive the controllers that they were given for."""
    known = read_key(path)
    key = pd.DataFrame([*known.to_dict("records"), *keys], columns=list(_KEY_COLUMNS))
    key = key.drop_duplicates(["clip", "controller", "version"])
    if len(key) > len(known):
        with owning(path):
            write_table(key, path)


def study_mark(key_path: Path) -> str:
    """Return a digest by which a browser keeps this study's answers apart. It stays the same as the key grows."""
    return hashlib.sha256(os.fsencode(key_path.resolve()) + read_key(key_path)["clip"].iloc[0].encode()).hexdigest()[
        :12
    ]


def read_answers(folder: Path, unreadable: Callable[[WakelineError], None] | None = None) -> pd.DataFrame:
    """Return every rater's answers with the place of each. Of two for one clip, the later stands.

    A bad file is refused, unless there is a function to tell of it instead.
    """
    rows = []
    for path in sorted(visible_files(folder), key=_as_numbered):
        try:
            rows += _read(path).to_dict("records")
        except WakelineError as fault:
            if unreadable is None:
                raise
            unreadable(fault)
    answers = pd.DataFrame(rows, columns=[*ANSWER_COLUMNS, "saved_s", "place"]).sort_values("saved_s", kind="stable")
    answers["rater"] = spelled_alike(answers["rater"])
    return answers.drop_duplicates(["clip", "rater"], keep="last")


def _as_numbered(path: Path) -> list[str]:
    """Sort as a browser numbers its downloads: answers, answers (1), answers (2), answers (10)."""
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", path.stem.casefold())]


def _read(path: Path) -> pd.DataFrame:
    who = {name: ANSWER_COLUMNS[name] for name in ("clip", "rater")}
    answers = read_sheet(path, who, {name: kind for name, kind in ANSWER_COLUMNS.items() if name not in who})
    guesses = answers["guess"].str.lower().map(_GUESSES)
    for column, wrong, cure in (
        *((scale, (answers[scale] < 0) | (answers[scale] > 100), _SCALES_READ) for scale in _SCORES),
        ("guess", answers["guess"].notna() & guesses.isna(), "Write person or controller."),
    ):
        if wrong.any():
            line = wrong.idxmax()
            raise WakelineError(f"{path}, line {line}: {column} is {str(answers.loc[line, column])!r:.60}. {cure}")
    answers[_SCORES] = _out_of_100(answers, path)
    # A row is no older than the rows above it.
    saved_s = np.maximum.accumulate([resolve_time(cell, 0.0, 0.0) for cell in answers["saved_at"]])
    places = [f"{path.name}, line {line}" for line in answers.index]
    return answers.assign(clip=answers["clip"].str.lower(), guess=guesses, saved_s=saved_s, place=places)


def _out_of_100(answers: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Return the scores, with those that were typed as the page's keys, 1 to 5, turned into what the keys give."""
    # A row that the page saved may have been typed over since.
    typed = answers["saved_at"].isna() | (answers[_SCORES] % _PER_KEY > 0).any(axis=1)
    converted = answers.copy()
    for scores in scorers(answers[typed], _SCORES, least=len(_SCORES) + 1):  # one clip alone may be that poor
        if ((scores >= 1) & (scores <= 5) | scores.isna()).all(axis=None):
            converted.loc[scores.index, _SCORES] = _PER_KEY * (scores - 1)
    check_scale(converted[typed], _SCORES, str(path), _SCALES_READ)
    return converted[_SCORES]


def add_answer(folder: Path, answer: Mapping[str, Any]) -> None:
    """Return once the answer is on disk. If the rater's file has been spoiled, it is left, and another is begun."""
    rater = rater_key(answer["rater"])
    letters = re.sub(r"[^a-z0-9]+", "-", rater)[:40].strip("-") or "rater"
    stem = f"{letters}-{hashlib.sha256(rater.encode()).hexdigest()[:8]}"
    paths = (folder / (f"{stem} ({number}).csv" if number else f"{stem}.csv") for number in count())
    path = next(filter(_can_be_added_to, paths))
    append_rows(path, [{**answer, "saved_at": datetime.now(UTC).isoformat().replace("+00:00", "Z")}])
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _can_be_added_to(path: Path) -> bool:
    try:
        if path.exists():
            _read(path)
    except WakelineError:
        return False
    return True


def read_aims(demonstrations: Path) -> dict[str, str]:
    """Return what the study says that each controller's person was trying to do, by its name in lower case."""
    if not demonstrations.exists():
        return {}
    rows = read_sheet(demonstrations, {"controller": "text"}, {"aim": "text"}).dropna()
    return dict(zip(rows["controller"].str.casefold(), rows["aim"], strict=True))
