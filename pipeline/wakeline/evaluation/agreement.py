"""The recogniser's matches beside people's ratings. Times are epoch seconds, in `start_s` and `end_s`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from wakeline.compiled import Bools, Floats, Ints
from wakeline.evaluation.reliability import krippendorff_alpha
from wakeline.motion.positions import spread
from wakeline.recognition.matches import BOUNDARY
from wakeline.traces.schema import iso

KEY = ["recording", "entity", "maneuver"]
_NORMAL_975 = 1.959964


def events_of(
    matches: pd.DataFrame, ratings: pd.DataFrame, reviewed: pd.DataFrame, examples: pd.DataFrame, boundary: float
) -> pd.DataFrame:
    """Return one row per event: its mean rating, its match's quality, and the outcome. NaN stands for none."""
    events = _per_event(ratings)
    match_of = _paired(events, matches, boundary)
    found = matches.reset_index(drop=True).reindex(match_of)[["quality", "target", "reason"]].reset_index(drop=True)
    # Two matches of one rated event are one event, so only a match that touches none stands alone.
    alone = matches.drop(matches.index[np.unique(_overlaps(events, matches)[1])])
    unreviewed = ~_within(alone, reviewed) | _within(alone, examples)
    events = pd.concat([events.join(found), alone.assign(unreviewed=unreviewed)], ignore_index=True)
    true, detected = events["rating"] >= boundary, events["quality"] >= boundary
    outcomes = {
        "unreviewed": events["unreviewed"].eq(True),
        "true_positive": true & detected,
        "false_positive": detected,
        "false_negative": true,
    }
    events["outcome"] = np.select(
        [mask.to_numpy(dtype=bool) for mask in outcomes.values()], list(outcomes), "true_negative"
    )
    return events[[*KEY, "target", "start_s", "end_s", "rating", "quality", "outcome", "reason"]]


def rated_matches(matches: pd.DataFrame, ratings: pd.DataFrame) -> tuple[Floats, Ints]:
    """Return each match's rating or NaN, and its group or -1. Matches that touch one rated event share a group."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    events, rating = _per_event(ratings), np.full(len(matches), np.nan)
    match_of = _paired(events, matches, BOUNDARY)
    rating[match_of[match_of >= 0]] = events["rating"][match_of >= 0]
    (ours, theirs), size = _overlaps(events, matches), len(matches) + len(events)
    links = coo_array((np.ones(len(ours)), (len(matches) + ours, theirs)), shape=(size, size))
    group = connected_components(links, directed=False)[1][: len(matches)]
    return rating, np.where(np.isin(np.arange(len(matches)), theirs), group, -1)


def _per_event(ratings: pd.DataFrame) -> pd.DataFrame:
    per_event = {"start_s": "min", "end_s": "max", "rating": "mean"} | dict.fromkeys(KEY, "first")
    return ratings.assign(event=rated_events(ratings)).groupby("event").agg(per_event).reset_index(drop=True)


def rated_events(ratings: pd.DataFrame) -> Ints:
    """Number the events. Overlapping ratings are one event, unless one rater gave both."""
    key = ratings.groupby(KEY).ngroup().tolist()
    starts_s, ends_s, raters = (ratings[name].tolist() for name in ("start_s", "end_s", "rater"))
    numbers, count = np.zeros(len(key), dtype=np.int64), 0
    ongoing: list[tuple[int, float, set[str]]] = []  # each event's number, end and raters
    last_key = -1
    for row in np.lexsort((starts_s, key)).tolist():
        ongoing = [event for event in ongoing if key[row] == last_key and event[1] > starts_s[row]]
        last_key = key[row]
        free = [event for event in ongoing if raters[row] not in event[2]]
        if not free:
            free, count = [(count, ends_s[row], set())], count + 1
            ongoing += free
        number, _, seen_by = min(free, key=lambda event: abs(event[1] - ends_s[row]))
        numbers[row] = number
        seen_by.add(raters[row])
    return numbers


def summary(events: pd.DataFrame, ratings: pd.DataFrame, boundary: float) -> dict[str, Any]:
    """Return the agreement as JSON data. A figure that is undefined is None, and intervals are 95 %."""
    judged = events[events["outcome"] != "unreviewed"]
    rated = judged[judged["rating"].notna()]
    rating, quality = (judged[name].fillna(0.0).to_numpy(dtype=float) for name in ("rating", "quality"))
    event, false = rated_events(ratings), judged[judged["outcome"] == "false_positive"]
    unmatched = ratings[np.isin(event, rated.index[rated["quality"].isna()])]
    return {
        "boundary": boundary,
        **_counts(judged),
        **_correlation(
            "correlation", rated["rating"].to_numpy(dtype=float), rated["quality"].fillna(0).to_numpy(float)
        ),
        **_correlation("correlation_all_events", rating, quality),
        "rated_events": len(rated),
        "events": len(judged),
        "unreviewed_matches": len(events) - len(judged),
        "by_maneuver": {name: _counts(part) for name, part in judged.groupby("maneuver")},
        "unrated_maneuvers": sorted(set(false["maneuver"]) - set(rated["maneuver"])),
        "unrated_recordings": sorted(set(false["recording"]) - set(rated["recording"])),
        "raters": sorted(ratings["rater"].unique()),
        "among_raters": _among_raters(event, ratings, boundary),
        "precision_recall": precision_recall(events, boundary),
        "unmatched_ratings": [
            {"line": line, **row[KEY], "start": iso(row["start_s"]), "rater": row["rater"], "rating": row["rating"]}
            for line, row in unmatched.iterrows()
        ],
    }


def precision_recall(events: pd.DataFrame, boundary: float) -> list[dict[str, Any]]:
    """Return both for each boundary of quality, while a rating of `boundary` stays a true instance."""
    judged = events[events["outcome"] != "unreviewed"]
    return [_point(judged["rating"] >= boundary, judged["quality"] >= level, level) for level in range(5, 101, 5)]


def _overlaps(first: pd.DataFrame, second: pd.DataFrame, key: list[str] = KEY) -> tuple[Ints, Ints]:
    """Return the places of the rows that agree on the key and overlap in time."""
    both = pd.concat([first[[*key, "start_s", "end_s"]], second[[*key, "start_s", "end_s"]]])
    group = both.groupby(key).ngroup().to_numpy(dtype=np.int64) if key else np.zeros(len(both), dtype=np.int64)
    # Ranks put every group's times on one line of whole numbers, where two searches find the overlaps.
    ranks = np.unique(both[["start_s", "end_s"]].to_numpy(dtype=float).ravel(), return_inverse=True)[1].reshape(-1, 2)
    starts, ends = (group[:, None] * 2 * len(both) + ranks).T
    order = len(first) + np.argsort(starts[len(first) :])
    lows = np.searchsorted(np.maximum.accumulate(ends[order]), starts[: len(first)])
    places, ours = spread(lows, np.maximum(np.searchsorted(starts[order], ends[: len(first)], side="right"), lows))
    theirs = order[places]
    instant = (starts[ours] == ends[ours]) | (starts[theirs] == ends[theirs])
    overlap = np.minimum(ends[ours], ends[theirs]) - np.maximum(starts[ours], starts[theirs]) + instant > 0
    return ours[overlap], theirs[overlap] - len(first)


def _paired(events: pd.DataFrame, matches: pd.DataFrame, boundary: float) -> Ints:
    """Return each event's match, or -1. A match serves one event: detections go first, then the longest overlap."""
    ours, theirs = _overlaps(events, matches)
    event_s, match_s = (
        events[["start_s", "end_s"]].to_numpy(float)[ours],
        matches[["start_s", "end_s"]].to_numpy(float)[theirs],
    )
    shared_s = np.minimum(event_s[:, 1], match_s[:, 1]) - np.maximum(event_s[:, 0], match_s[:, 0])
    quality = matches["quality"].to_numpy(dtype=float)[theirs]
    match_of, taken = np.full(len(events), -1), set()
    for pair in np.lexsort((-shared_s, -quality, quality < boundary)).tolist():
        if match_of[ours[pair]] < 0 and theirs[pair] not in taken:
            match_of[ours[pair]] = theirs[pair]
            taken.add(theirs[pair])
    return match_of


def _within(matches: pd.DataFrame, listed: pd.DataFrame) -> Bools:
    """Return whether each match's middle lies in one of these spans."""
    within = np.zeros(len(matches), dtype=bool)
    middle_s = (matches["start_s"] + matches["end_s"]) / 2
    middles = matches.assign(start_s=middle_s, end_s=middle_s)
    for given, spans in listed.groupby([listed[name].notna() for name in KEY]):  # an empty cell stands for all
        within[_overlaps(middles, spans, [name for name, named in zip(KEY, given, strict=True) if named])[0]] = True
    return within


def _counts(events: pd.DataFrame) -> dict[str, Any]:
    counts = {
        f"{outcome}s": int((events["outcome"] == outcome).sum())
        for outcome in ("true_positive", "false_positive", "false_negative", "true_negative")
    }
    found = counts["true_positives"]
    precision = _share("precision", found, found + counts["false_positives"])
    return counts | precision | _share("recall", found, found + counts["false_negatives"])


def _share(name: str, part: int, whole: int) -> dict[str, Any]:
    """Return a share with its Clopper-Pearson interval."""
    if not whole:
        return {name: None, f"{name}_interval": None}
    low = betaincinv(part, whole - part + 1, 0.025) if part else 0.0
    high = betaincinv(part + 1, whole - part, 0.975) if part < whole else 1.0
    return {name: _figure(part / whole), f"{name}_interval": [_figure(low), _figure(high)]}


def _correlation(name: str, rating: Floats, quality: Floats) -> dict[str, Any]:
    """Return Pearson's correlation with Fisher's interval."""
    if len(rating) < 2 or not np.ptp(rating) or not np.ptp(quality):
        return {name: None, f"{name}_interval": None}
    value, interval = float(np.corrcoef(rating, quality)[0, 1]), None
    if len(rating) > 3:
        centre, margin = np.arctanh(np.clip(value, -1 + 1e-12, 1 - 1e-12)), _NORMAL_975 / np.sqrt(len(rating) - 3)
        interval = [_figure(np.tanh(centre - margin)), _figure(np.tanh(centre + margin))]
    return {name: _figure(value), f"{name}_interval": interval}


def _point(true: Bools, detected: Bools, level: int) -> dict[str, Any]:
    found = int((true & detected).sum())
    shares = {"precision": detected.sum(), "recall": true.sum()}
    return {"boundary": level} | {name: _figure(found / whole) if whole else None for name, whole in shares.items()}


def _among_raters(event: Ints, ratings: pd.DataFrame, boundary: float) -> dict[str, Any]:
    return {
        "events": int((np.bincount(event) > 1).sum()),
        "alpha": _figure(krippendorff_alpha(event, ratings["rating"])),
        "alpha_at_boundary": _figure(krippendorff_alpha(event, ratings["rating"] >= boundary, "nominal")),
    }


def _figure(value: float) -> float | None:
    return round(float(value), 6) if np.isfinite(value) else None
