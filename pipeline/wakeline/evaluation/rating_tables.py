"""Tables of matches and ratings, read and set side by side."""

from collections.abc import Mapping
from unicodedata import normalize

import numpy as np
import pandas as pd

from wakeline.errors import WakelineError
from wakeline.evaluation.agreement import KEY, events_of
from wakeline.evaluation.raters import check_scale, spelled_alike
from wakeline.formats.moments import resolve_time
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import ColumnType, Table, read_sheet, sheet_name
from wakeline.formats.shelves import recordings_in
from wakeline.recognition.matches import name_key
from wakeline.selection.entities import recording_key
from wakeline.traces.schema import to_times

_EVENT: dict[str, ColumnType] = {
    "recording": "text",
    "entity": "text",
    "maneuver": "text",
    "start": "time",
    "end": "time",
}


def compared(
    matches: Table,
    ratings: Table,
    boundary: float,
    reviewed: Table | None,
    examples: Table | None,
    recordings: Sources | None,
    reading: Reading,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the events, rated or matched, and the ratings as they were read."""
    if not 0 < boundary <= 100:
        raise WakelineError(f"--boundary is {boundary:g}. Give a quality above 0 and up to 100, such as 60.")
    found = _scored(matches, "quality", {"target": "text", "reason": "text"})
    rated = _ratings(ratings)
    source = pd.DataFrame({"recording": []}) if reviewed is None else reviewed
    in_recording = {name: kind for name, kind in _EVENT.items() if name != "recording"}
    spans = read_sheet(source, {"recording": "text"}, in_recording, ["recording"])
    examples = pd.DataFrame(columns=list(_EVENT)) if examples is None else examples
    shown = read_sheet(examples, in_recording, {"recording": "text"})
    shown = shown.dropna(subset="recording").copy()
    sheets = [(found, matches), (rated, ratings), (spans, source), (shown, examples)]
    _spell_alike([sheet for sheet, _ in sheets])
    read = {} if recordings is None else recordings_in(recordings, **reading).pieces
    first_s = {name: piece.first_s for name, piece in read.items()}
    _resolve_times(sheets, first_s)
    if rated.empty:
        spans = found.iloc[:1].assign(start_s=-np.inf, end_s=-np.inf)  # nobody has looked, so nothing is false
    elif spans.empty:  # the raters looked through each recording that they rated, and for each manoeuvre
        looked = [rated[[name]].drop_duplicates() for name in ("recording", "maneuver")]
        spans = pd.concat(looked, ignore_index=True).assign(start_s=-np.inf, end_s=np.inf)
    return events_of(found, rated, spans.reindex(columns=[*KEY, "start_s", "end_s"]), shown, boundary), rated


def ratings_of(matches: pd.DataFrame, ratings: Table, first_s: Mapping[str, float]) -> pd.DataFrame:
    """Return the ratings with their times, and with their names spelled as in the matches."""
    rated = _ratings(ratings)
    _spell_alike([matches, rated])
    _resolve_times([(rated, ratings)], first_s)
    return rated


def with_times(events: pd.DataFrame) -> pd.DataFrame:
    times = {name: to_times(events[name].to_numpy(dtype=float)) for name in ("start_s", "end_s")}
    return events.assign(**times).rename(columns={"start_s": "start", "end_s": "end"})


def _ratings(ratings: Table) -> pd.DataFrame:
    rated = _scored(ratings, "rating", {"rater": "text"}).fillna({"rater": "unnamed"})
    rated["rater"] = spelled_alike(rated["rater"])
    check_scale(rated, ["rating"], sheet_name(ratings), "Write 0 to 100: for 1 to 5, that is 0, 25, 50, 75, 100.")
    return rated


def _scored(source: Table, score: str, optional: Mapping[str, ColumnType]) -> pd.DataFrame:
    sheet = read_sheet(source, {**_EVENT, score: "number"}, optional)
    if (outside := ~sheet[score].between(0, 100)).any():
        line = outside.idxmax()
        raise WakelineError(f"{sheet_name(source)}, line {line}: {score} is {sheet[score][line]:g}. Write 0 to 100.")
    return sheet


def _spell_alike(sheets: list[pd.DataFrame]) -> None:
    """Respell names as the first table has them. People change the letter case, and spreadsheets drop leading zeros."""
    keys = {"recording": recording_key, "entity": lambda id_: id_.casefold().lstrip("0"), "maneuver": name_key}
    for column, key in keys.items():
        exact = set(sheets[0][column])
        spelling = {key(name): name for name in sorted(exact)}
        for sheet in sheets[1:]:
            names = sheet[column].dropna().unique()
            respelled = {name: name if name in exact else spelling.setdefault(key(name), name) for name in names}
            sheet[column] = sheet[column].map(respelled).astype("str")


def _resolve_times(sheets: list[tuple[pd.DataFrame, Table]], first_s: Mapping[str, float]) -> None:
    """Add `start_s` and `end_s`. Seconds into a recording need no recording if every time is given that way."""
    cells = [cell for sheet, _ in sheets for name in ("start", "end") for cell in sheet[name].dropna()]
    origin_s = 0.0 if all(isinstance(cell, float) for cell in cells) else np.nan
    first_s = {normalize("NFC", name): time_s for name, time_s in first_s.items()} | {**first_s}  # as cells are read
    for sheet, source in sheets:
        for name, default_s in (("start", -np.inf), ("end", np.inf)):
            moments = zip(sheet[name], sheet["recording"], strict=True)
            times_s = [resolve_time(cell, first_s.get(recording, origin_s), default_s) for cell, recording in moments]
            sheet[f"{name}_s"] = np.array(times_s, dtype=float)
        if (unknown := sheet["start_s"].isna() | sheet["end_s"].isna()).any():
            raise WakelineError(
                f"{sheet_name(source)}, line {unknown.idxmax()}: the time is in seconds, and its recording's start is "
                "not known. Write UTC times, or pass the recording with --recordings."
            )
        if (backwards := sheet["end_s"] < sheet["start_s"]).any():
            raise WakelineError(f"{sheet_name(source)}, line {backwards.idxmax()}: ends before it starts. Correct one.")
