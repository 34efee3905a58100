"""Recognition's accuracy: the paper's experiment at its size, simulated, and what people flew and sailed."""

import numpy as np
import pandas as pd

from synthetic.beams import beam_experiment
from synthetic.soaring import soaring
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.formats.recordings import read_traces

CONDITIONS = {
    "clean": {},
    "20 m of noise and drop-outs": {"noise_m": 20.0, "dropouts": True},
    "the same, with no sides": {"noise_m": 20.0, "dropouts": True, "sides": False},
}


def beam_agreement(experiment):
    """Return the agreement, leaving out the two-ships that the examples came from."""
    matches = api.recognize(experiment.traces, examples=experiment.examples)
    unseen = experiment.plans.loc[~experiment.plans["example"], ["recording", "entity"]]
    return api.agree(matches.merge(unseen), experiment.ratings.merge(unseen))


def share_rightly_led(experiment):
    """Return the share of aircraft that are in the right group under the right leader."""
    groups = api.group(experiment.traces)
    leaders = groups[groups["leader"]].rename(columns={"entity": "found"})[["recording", "group", "found"]]
    found = groups.drop(columns="leader").merge(leaders).merge(experiment.groups)
    return (found["found"] == found["leader"]).mean()


def half_overlaps(matches, truth):
    """Return how many true spans share half of their joint span with a match of their name."""
    pairs = matches.merge(truth.reset_index(), on=["recording", "entity", "maneuver"])
    starts, ends = pairs[["start_x", "start_y"]], pairs[["end_x", "end_y"]]
    overlap = (ends.min(axis=1) - starts.max(axis=1)) / (ends.max(axis=1) - starts.min(axis=1))
    return pairs.loc[overlap >= 0.5, "index"].nunique()


def spells_found(traces, truth, owner):
    """Give each owner's first spell alone as the example. Return the others' spells, those found, and the false."""
    counts = []
    for name, own in truth.groupby(owner):
        matches = api.recognize(traces, examples=own.head(1))
        matches, others = matches[(matches[owner] != name) & (matches["quality"] >= 60)], truth[truth[owner] != name]
        counts.append((len(others), hits := half_overlaps(matches, others), len(matches) - hits))
    return np.sum(counts, axis=0)


def real_thermals(corpus):
    """Return two IGC flights, and their runs of fixes that turn twice round to one hand and gain 30 m."""
    traces, rows = read_traces([corpus / "air" / "igc" / f"{name}.igc" for name in ("napret", "olsztyn")]), []
    for name, fixes in traces.groupby("recording"):
        fixes = fixes[~fixes["time"].dt.floor("4s").duplicated()].reset_index()
        east, north = fixes["lon"].diff() * np.cos(np.radians(fixes["lat"])), fixes["lat"].diff()
        turns_deg = (np.degrees(np.arctan2(east, north)).diff() + 180) % 360 - 180
        rate_dps = (turns_deg / fixes["time"].diff().dt.total_seconds()).rolling(3, center=True).mean()
        hand = np.sign(rate_dps) * (rate_dps.abs() > 3)
        for _, run in fixes[hand != 0].groupby((hand != hand.shift()).cumsum()):
            if abs(turns_deg[run.index].sum()) >= 720 and run["alt_m"].iloc[-1] - run["alt_m"].iloc[0] >= 30:
                rows.append((name, run["entity"].iloc[0], "thermal", run["time"].min(), run["time"].max()))
    return traces, pd.DataFrame(rows, columns=["recording", "entity", "maneuver", "start", "end"])


def thermals_found(traces, thermals, example):
    """Return how many are found from one example, and the matches that gain no height."""
    matches = api.recognize(traces, examples=thermals.loc[[example]]).query("quality >= 60")
    flights = {name: fixes.set_index("time")["alt_m"] for name, fixes in traces.groupby("recording")}
    sinking = sum(flights[m.recording].asof(m.end) <= flights[m.recording].asof(m.start) for m in matches.itertuples())
    return half_overlaps(matches, thermals.drop(example)), sinking


def hauls(corpus):
    """Return the creel boats, and each run of at least five rows that their observers labelled as hauling."""
    path = corpus / "sea" / "tables" / "creel_scotland.txt"
    rows = pd.read_csv(path).rename(columns={"vessel_id": "entity", "behaviour": "maneuver"})
    rows["time"] = pd.to_datetime(rows["time_stamp"], utc=True)
    runs = rows.groupby(["entity", "maneuver", (rows["maneuver"] != rows["maneuver"].shift()).cumsum().rename("run")])
    runs = runs["time"].agg(start="min", end="max", rows="size").reset_index()
    return read_traces([path]), runs.query("maneuver == 'hauling' and rows >= 5").assign(recording=path.stem)


def figures_found(traces, labels):
    """Leave each flight out in turn. Return the figures found with half overlap, and the false matches."""
    found = false = 0
    for name, truth in labels.groupby("recording"):
        matches = api.recognize(traces, examples=labels[labels["recording"] != name])
        matches = matches[(matches["recording"] == name) & (matches["quality"] >= 60)]
        hits = half_overlaps(matches, truth)
        found, false = found + hits, false + len(matches) - hits
    return found, false


def aerobatics(corpus, *schedules):
    labels = pd.read_csv(corpus / "air" / "aerobatics_labels.csv", parse_dates=["start", "end"])
    labels = labels[labels["recording"].str.startswith(schedules)]
    return read_traces(
        [corpus / "air" / "aerobatics" / f"{name}.parquet" for name in labels["recording"].unique()]
    ), labels


def main():
    board = Tally()
    for seed, (condition, options) in enumerate(CONDITIONS.items(), 3001):
        experiment = beam_experiment(77, 32, 900, seed, **options)
        result = beam_agreement(experiment)
        good = result["true_positives"] + result["false_negatives"]
        board.at_least(f"{condition}: share of {good} good beams found", result["recall"], 0.95)
        board.at_most("The same, false matches", result["false_positives"], 0)
        board.at_least("The same, correlation with geometric quality", result["correlation"], 0.92)
        board.note("That correlation over all rated or matched events", result["correlation_all_events"])
        board.at_least("The same, groups and leaders right", share_rightly_led(experiment), 0.99)
    apart, pooled = [aerobatics(CORPUS, "p23"), aerobatics(CORPUS, "f23")], [aerobatics(CORPUS, "p23", "f23")]
    for what, sets, dropped in [
        ("examples of the same schedule", apart, []),
        ("the same, from positions alone", apart, ["roll_deg", "pitch_deg", "heading_deg"]),
        ("examples of both schedules", pooled, []),
        ("both schedules, from positions alone", pooled, ["roll_deg", "pitch_deg", "heading_deg"]),
    ]:
        counts = [figures_found(traces.drop(columns=dropped), labels) for traces, labels in sets]
        found, false = map(sum, zip(*counts, strict=True))
        board.at_least(f"aerobatics, {what}: share of 85 figures found", found / 85, 0.94)
        board.at_most("The same, false matches a flight", false / 5, 0.5)
    traces, thermals = real_thermals(CORPUS)
    found, sinking = np.transpose([thermals_found(traces, thermals, example) for example in thermals.index])
    board.note(
        f"IGC: share of the other {len(thermals) - 1} thermals found from one, mean", found.mean() / (len(thermals) - 1)
    )
    board.note("The same, from the worst example", found.min() / (len(thermals) - 1))
    board.note("The same, matches that gain no height, mean", sinking.mean())
    for what, counts in [
        ("simulated thermals", spells_found(*soaring(12, seed=3001), "recording")),
        ("hauls of creel boats", spells_found(*hauls(CORPUS), "entity")),
    ]:
        board.note(f"{what}: share of {counts[0]} found from one of another craft", counts[1] / counts[0])
        board.note("The same, false matches", counts[2])
    board.finish()


if __name__ == "__main__":
    main()
