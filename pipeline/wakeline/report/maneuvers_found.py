"""What the recogniser found in a study: a row for each manoeuvre, and the tracks that hold the most."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wakeline.compiled import Floats
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.geometry.earth import distance_m
from wakeline.geometry.units import KNOT_MPS
from wakeline.report.pictures import picture_address

_MOST_TRACKS, _MOST_POINTS, _MOST_ROWS = 6, 1500, 12
_TRACK_INCHES, _ROW_INCHES = 0.7, 0.16
_TRACK = ["recording", "entity"]


def maneuvers_found(matches_path: Path, traces_path: Path, boundary: float) -> dict[str, Any] | None:
    texts: dict[str, ColumnType] = dict.fromkeys((*_TRACK, "maneuver", "start", "end"), "text")
    matches = read_sheet(matches_path, texts | {"quality": "number"}, {"reason": "text"})
    if matches.empty:
        return None
    times = {name: pd.to_datetime(matches[name], format="ISO8601", utc=True) for name in ("start", "end")}
    matches = matches.assign(**times).sort_values("quality", ascending=False, kind="stable")
    good = matches["quality"] >= boundary
    found = matches[good]
    rows = found.assign(seconds=(found["end"] - found["start"]).dt.total_seconds()).groupby("maneuver")
    table = rows.agg(matches=("quality", "size"), seconds=("seconds", "sum"), quality=("quality", "median"))
    table = table.reindex(matches["maneuver"].unique(), fill_value=0).sort_index()
    table["near_misses"] = matches[~good].groupby("maneuver").size().reindex(table.index, fill_value=0)
    best = matches.drop_duplicates("maneuver").set_index("maneuver")[[*_TRACK, "start", "reason"]]
    table = table.join(best.fillna({"reason": ""})).sort_values("matches", ascending=False, kind="stable")
    return {
        "boundary": boundary,
        "count": len(found),
        "rows": table.reset_index().to_dict("records"),
        "picture": picture_address(_picture(found, traces_path)) if len(found) and traces_path.exists() else None,
    }


def _picture(found: pd.DataFrame, traces_path: Path) -> Figure:
    # The busiest track of each recording comes before the second of any.
    counts = found.groupby(_TRACK).size().sort_values(ascending=False, kind="stable")
    tracks = counts.groupby("recording").cumcount().sort_values(kind="stable").index[:_MOST_TRACKS]
    matches = [found[(found["recording"] == name) & (found["entity"] == entity)] for name, entity in tracks]
    matches = [own[own["maneuver"].isin(own["maneuver"].value_counts().index[:_MOST_ROWS])] for own in matches]
    inches = [each for own in matches for each in (_TRACK_INCHES, _ROW_INCHES * own["maneuver"].nunique())]
    figure = Figure(figsize=(10, sum(inches) + 0.7 * len(tracks) + 0.3), layout="constrained")
    panels = figure.subplots(len(inches), height_ratios=inches).reshape(-1, 2)
    for (above, below), own, (recording, entity) in zip(panels, matches, tracks, strict=True):
        filters = [("recording", "==", recording), ("entity", "==", entity)]
        track = pd.read_parquet(traces_path, columns=["time", "lat", "lon", "alt_m", "kind"], filters=filters)
        if len(track) > 1:
            _draw_track(above, track.iloc[:: 1 + len(track) // _MOST_POINTS])
            _draw_matches(below, own, track["time"].iloc[0])
        below.set_xlim(above.get_xlim())
        above.set_title(f"{entity[:30]} in {recording[:50]}", loc="left", fontsize=10, parse_math=False)
    figure.supxlabel("minutes from the first report", fontsize=10)
    return figure


def _minutes(times: pd.Series, first: pd.Timestamp) -> Floats:
    return np.asarray((times - first).dt.total_seconds() / 60)


def _draw_track(axes: Axes, track: pd.DataFrame) -> None:
    clock, lat, lon = _minutes(track["time"], track["time"].iloc[0]), track["lat"].to_numpy(), track["lon"].to_numpy()
    if track["kind"].iloc[0] == "air" and track["alt_m"].notna().any():
        axes.plot(clock, track["alt_m"], ".", color="#1c2733", markersize=1.5)  # a line would bridge the silences
        axes.set_ylabel("height, m", fontsize=8)
    else:
        speed_mps = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]) / np.diff(clock) / 60
        axes.stairs(speed_mps / KNOT_MPS, clock, color="#1c2733", linewidth=0.8)
        axes.set_ylabel("speed, kn", fontsize=8)
    axes.margins(x=0.01)
    axes.tick_params(labelsize=8, labelbottom=False)


def _draw_matches(axes: Axes, matches: pd.DataFrame, first: pd.Timestamp) -> None:
    """Give each manoeuvre a row, since a turn, a drag and a shot may all go on at once."""
    rows = matches.groupby("maneuver")
    for row, (_, own) in enumerate(rows):
        starts, ends = _minutes(own["start"], first), _minutes(own["end"], first)
        axes.broken_barh(list(zip(starts, ends - starts, strict=True)), (row - 0.3, 0.6), color="#1f6fb2", lw=0.3)
    axes.set_yticks(range(len(rows)), [str(name)[:24] for name in rows.groups], parse_math=False)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="y", linewidth=0.3)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=8)
