"""The built-in labels on the corpus's real files: a drawn sample judged by eye, and who must fly no aerobatics.

`python -m targets.labels FOLDER` also writes the sample and its contact sheets there. The judgements in
`judged_labels.csv` are model-labelled, from those sheets. They hold for the labels as they were when the sample was
drawn, so a later run reports how many of the judged matches are still found.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from targets.label_sheets import COLUMNS, ROWS, draw_sheet
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.formats.recordings import read_traces
from wakeline.recognition.matches import BOUNDARY, Match
from wakeline.traces.recording import Recording

# Each was committed before its sample was drawn. The first sample's faults were then mended, and the second drawn.
SEEDS = (24_100, 24_200)
SIZE = 100
JUDGED = Path(__file__).with_name("judged_labels.csv")
FILES = (
    *("air/acmi/*", "air/tables/*", "air/circuits/*", "air/carrier/passes.parquet", "air/igc/*", "air/aerobatics/*"),
    *("sea/tables/*", "sea/ports/*", "sea/fishing", "sea/nmea/*"),
)
# Airliners, a tanker, a carrier's transport and gliders.
SEDATE = ("fr24", "opensky", "traffic_", "readsb", "gothenburg", "napret", "olsztyn", "no_time", "new_date")
AEROBATICS = ("loop", "immelmann", "split_s", "roll", "going_down", "extreme_turn_left", "extreme_turn_right")
WHO = ["file", "recording", "entity", "maneuver"]


def all_matches() -> pd.DataFrame:
    files = [path for pattern in FILES for path in sorted(CORPUS.glob(pattern))]
    tables = [api.recognize(path).assign(file=str(path.relative_to(CORPUS))) for path in files]
    matches = pd.concat(tables)
    return matches[matches["quality"] >= BOUNDARY].sort_values([*WHO, "start", "target"], ignore_index=True)


def sampled(matches: pd.DataFrame) -> pd.DataFrame:
    """Draw half evenly from all matches. Most of those are ships', so in the other half each label is as likely."""
    random = np.random.default_rng(SEEDS[-1])
    evenly = matches.sample(SIZE // 2, random_state=random).assign(half="evenly")
    rest = matches.drop(evenly.index)
    weights = (1 / rest.groupby("maneuver")["quality"].transform("size")).to_numpy()
    by_label = rest.iloc[random.choice(len(rest), SIZE // 2, replace=False, p=weights / weights.sum())]
    sample = pd.concat([evenly, by_label.assign(half="by label")]).sort_values(["half", "maneuver", "file"])
    return sample[["half", *WHO, "target", "start", "end", "quality"]].reset_index(drop=True)


def write_sheets(sample: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sample.to_csv(folder / "sample.csv", index_label="number")
    traces, cases = {file: read_traces(CORPUS / file) for file in sample["file"].unique()}, []
    for row in sample.itertuples():
        recording = Recording(traces[row.file][traces[row.file]["recording"] == row.recording])
        who = recording.index(row.entity), -1 if pd.isna(row.target) else recording.index(row.target)
        match = Match(row.maneuver, row.start.timestamp(), row.end.timestamp(), row.quality, *who)
        title = f"{row.Index} {row.maneuver}, {row.quality:.0f}\n{row.recording[:24]} {row.entity}"
        cases.append((title, recording, match))
    for first in range(0, len(cases), ROWS * COLUMNS):
        draw_sheet(cases[first : first + ROWS * COLUMNS], folder / f"sheet_{first:02d}.png")


def main() -> None:
    board, matches = Tally(), all_matches()
    if sys.argv[1:]:
        write_sheets(sampled(matches), Path(sys.argv[1]))
    sedate = matches["file"].map(lambda file: Path(file).name.startswith(SEDATE))
    board.note("Matches in the corpus", len(matches))
    board.at_most(
        "Aerobatics of airliners, tankers and gliders", (sedate & matches["maneuver"].isin(AEROBATICS)).sum(), 0
    )
    judged = pd.read_csv(JUDGED, dtype={"entity": str}, parse_dates=["start", "end"], date_format="ISO8601")
    for seed, rows in judged.groupby("seed"):
        board.at_least(f"Seed {seed}: of {len(rows)} drawn matches, judged right", rows["right"].sum(), 95)
    board.at_least("All samples pooled, share judged right", judged["right"].mean(), 0.95)
    for half, rows in judged.groupby("half"):
        board.note(f"The same, of the {len(rows)} drawn {half}", rows["right"].sum())
    met = judged.merge(matches, on=WHO).query("start_x <= end_y and start_y <= end_x")
    board.note("Judged matches that are still found", len(met[["seed", "number"]].drop_duplicates()))
    board.finish()


if __name__ == "__main__":
    main()
