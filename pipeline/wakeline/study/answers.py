"""The blind ratings on disk: the key to the clips, and a file of answers for each rater."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.output import write_table
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.overwriting import owning
from wakeline.study.layout import visible_files

ANSWER_COLUMNS: dict[str, ColumnType] = {
    "clip": "text",
    "rater": "text",
    "quality": "number",
    "realism": "number",
    "guess": "text",
}
_KEY_COLUMNS: dict[str, ColumnType] = {
    **dict.fromkeys(("clip", "source", "controller", "version", "recording", "entity", "start", "end"), "text"),
    "unlikeness": "number",
}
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


def read_answers(folder: Path) -> pd.DataFrame:
    """Return every rater's answers with the place of each. Of two for one clip, the later stands."""
    rows = [row for path in visible_files(folder) for row in _read(path).to_dict("records")]
    return pd.DataFrame(rows, columns=[*ANSWER_COLUMNS, "place"]).drop_duplicates(["clip", "rater"], keep="last")


def _read(path: Path) -> pd.DataFrame:
    who = {name: ANSWER_COLUMNS[name] for name in ("clip", "rater")}
    answers = read_sheet(path, who, {name: kind for name, kind in ANSWER_COLUMNS.items() if name not in who})
    guesses = answers["guess"].str.lower().map(_GUESSES)
    for column, wrong, cure in (
        ("quality", (answers["quality"] < 0) | (answers["quality"] > 100), "a number from 0 to 100"),
        ("realism", (answers["realism"] < 0) | (answers["realism"] > 100), "a number from 0 to 100"),
        ("guess", answers["guess"].notna() & guesses.isna(), "person or controller"),
    ):
        if wrong.any():
            line = wrong.idxmax()
            written = f"{str(answers.loc[line, column])!r:.60}"
            raise WakelineError(f"{path}, line {line}: {column} is {written}. Write {cure}.")
    places = [f"{path.name}, line {line}" for line in answers.index]
    return answers.assign(clip=answers["clip"].str.lower(), guess=guesses, place=places)


def add_answer(folder: Path, answer: Mapping[str, Any]) -> None:
    """Return once the answer is on disk."""
    rater = answer["rater"]
    letters = re.sub(r"[^a-z0-9]+", "-", rater.lower())[:40].strip("-") or "rater"
    path = folder / f"{letters}-{hashlib.sha256(rater.encode()).hexdigest()[:8]}.csv"
    earlier = _read(path).to_dict("records") if path.exists() else []
    with owning(path):
        write_table(pd.DataFrame([*earlier, answer], columns=list(ANSWER_COLUMNS)), path)
    with path.open("ab") as file:
        os.fsync(file.fileno())
