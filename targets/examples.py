"""Recognition from examples: aerobatic figures, thermals, fishing and carrier approaches."""

import sys

import numpy as np
import pandas as pd

from synthetic.fishing import GEARS, fishing
from synthetic.soaring import soaring
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.formats.recordings import read_traces
from wakeline.geometry.earth import distance_m

HELD_OUT_BOATS = ["AR004", "GP004"]  # nothing was tuned on these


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


def creel_boats(corpus):
    """Return the creel boats, and each run of rows that their observers labelled alike."""
    path = corpus / "sea" / "tables" / "creel_scotland.txt"
    rows = pd.read_csv(path).rename(columns={"vessel_id": "entity", "behaviour": "maneuver"})
    rows["time"] = pd.to_datetime(rows["time_stamp"], utc=True)
    runs = rows.groupby(["entity", "maneuver", (rows["maneuver"] != rows["maneuver"].shift()).cumsum().rename("run")])
    runs = runs["time"].agg(start="min", end="max", rows="size").reset_index().drop(columns="run")
    return read_traces([path]), runs.assign(recording=path.stem)


def hauls(corpus):
    """Return the creel boats, and each run of at least five rows that their observers labelled as hauling."""
    traces, runs = creel_boats(corpus)
    return traces, runs.query("maneuver == 'hauling' and rows >= 5")


def within(traces, spans, name):
    """Return whether each fix lies in a span of this name."""
    inside = pd.Series(False, traces.index)
    for span in spans[spans["maneuver"] == name].itertuples():
        inside |= (traces["entity"] == span.entity) & traces["time"].between(span.start, span.end)
    return inside.to_numpy()


def f1(found, true):
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def best_threshold_f1(traces, true):
    """Return the F1 of the best bound on speed, from above or below, chosen with the answers in hand."""
    before = traces.groupby("entity")[["lat", "lon", "time"]].shift()
    metres = distance_m(*(table[name].to_numpy() for table in (before, traces) for name in ("lat", "lon")))
    speed_mps = (metres / (traces["time"] - before["time"]).dt.total_seconds()).bfill().to_numpy()
    bounds_mps = np.quantile(speed_mps, np.linspace(0, 1, 101))
    return max(f1(side, true) for bound in bounds_mps for side in (speed_mps <= bound, speed_mps >= bound))


def fix_scores(traces, truth, names, count, draws=1, scored=None):
    """Let each boat in turn give `count` spells of each name, drawn at random, and score the other boats' fixes.

    Return each name's F1, pooled over all draws, and the mean F1 of the best threshold.
    """
    random, trials = np.random.default_rng(0), {name: [] for name in names}
    reports = np.array([within(traces, truth.loc[[row]], name).sum() for row, name in truth["maneuver"].items()])
    markable = truth[truth["maneuver"].isin(names) & (reports >= 2)]
    for boat, own in list(markable.groupby("entity")) * draws:
        examples = own.sample(frac=1, random_state=random).groupby("maneuver").head(count)
        matches = api.recognize(traces, examples=examples).query("quality >= 60")
        fixes = traces[(traces["entity"] != boat) & traces["entity"].isin(scored or traces["entity"])]
        for name, trial in trials.items():
            true = within(fixes, truth, name)
            trial.append((within(fixes, matches, name), true, best_threshold_f1(fixes, true)))
    pooled = {name: list(zip(*trial, strict=True)) for name, trial in trials.items()}
    return {
        name: (f1(np.concatenate(found), np.concatenate(true)), np.mean(best))
        for name, (found, true, best) in pooled.items()
    }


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


def carrier_passes(corpus):
    """Return 38 real approaches, and the grades that a script gave them."""
    grades = pd.read_csv(corpus / "air" / "carrier" / "grades.csv", parse_dates=["start", "end"])
    return read_traces([corpus / "air" / "carrier" / "passes.parquet"]), grades


def graded_passes(traces, grades, draws, learned):
    """Draw three good passes as examples, again and again. Return every other pass with its grade and its quality."""
    random, events = np.random.default_rng(0), []
    for draw in range(draws):
        examples = grades.query("rating >= 60").sample(3, random_state=random)
        matches = api.recognize(traces, examples=examples, ratings=grades if learned else None)
        rated = api.agreement_events(matches, grades).dropna(subset="rating").fillna({"quality": 0.0})
        events.append(rated[~rated["recording"].isin(examples["recording"])].assign(draw=draw))
    return pd.concat(events)


def correlation(events):
    return events["rating"].corr(events["quality"])


def approaches(board):
    traces, grades = carrier_passes(CORPUS)
    held_out = grades["recording"].iloc[1::2]  # the tolerances were chosen on the others
    for what, draws, learned, target in [("from three examples", 30, False, 0.63), ("from grades", 10, True, 0.75)]:
        events = graded_passes(traces, grades, draws, learned)
        board.at_least(f"carrier passes {what}: correlation with the script's grades", correlation(events), target)
        board.note("The same, in the worst draw", min(correlation(draw) for _, draw in events.groupby("draw")))
        board.at_least("The same, on the 19 held out", correlation(events[events["recording"].isin(held_out)]), target)


def figures(board):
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


def thermals(board):
    traces, marked = real_thermals(CORPUS)
    found, sinking = np.transpose([thermals_found(traces, marked, example) for example in marked.index])
    others = len(marked) - 1
    board.note(f"IGC: share of the other {others} thermals found from one, mean", found.mean() / others)
    board.note("The same, from the worst example", found.min() / others)
    board.note("The same, matches that gain no height, mean", sinking.mean())
    count, found, false = spells_found(*soaring(12, seed=3001), "recording")
    board.note(f"simulated thermals: share of {count} found from one of another craft", found / count)
    board.note("The same, false matches", false)


def fisheries(board):
    traces, truth = creel_boats(CORPUS)
    for boats, scored in [("two held-out creel boats", HELD_OUT_BOATS), ("all five creel boats", None)]:
        for names, count in [(["hauling", "shooting"], 3), (["hauling"], 3), (["shooting"], 3), (["hauling"], 1)]:
            for name, (ours, best) in fix_scores(traces, truth, names, count, 4, scored).items():
                what = f"{boats}, {count} of {' and '.join(names)} marked: F1 of {name} (best threshold {best:.2f})"
                board.at_least(what, ours, max(best, {"hauling": 0.9, "shooting": 0.6}[name]))
    count, found, false = spells_found(*hauls(CORPUS), "entity")
    board.note(f"hauls of creel boats: share of {count} found from one of another boat", found / count)
    board.note("The same, false matches", false)
    for gear in GEARS:
        for step_s in (120, 900, 3600):
            ours, best = fix_scores(*fishing(gear, 5, step_s, seed=3001), ["fishing"], 3)["fishing"]
            board.at_least(f"simulated {gear}, a report every {step_s} s: F1, against the best threshold", ours, best)


def main():
    board = Tally()
    for part in (figures, thermals, fisheries, approaches):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(board)
    board.finish()


if __name__ == "__main__":
    main()
