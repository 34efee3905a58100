"""Small plans of tracks, side by side: episodes, demonstrations, and the patterns that were discovered."""

from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, right_ahead
from wakeline.geometry.earth import offset_m
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording
from wakeline.traces.schema import to_times

OWN, OTHER = "#d9640a", "#1f6fb2"
_MOST_EPISODES, _COLUMNS, _POINTS = 12, 4, (300, 5000)
_MOST_POINTS = 400_000


def episodes_figure(recordings: Mapping[str, Recording], episodes: pd.DataFrame) -> Figure:
    """Draw the first episodes, taking one from each controller in turn, and one of each sort in turn."""
    shown = episodes
    for turn in ("controller", "episode"):
        shown = shown.iloc[np.argsort(shown.groupby(turn).cumcount().to_numpy(), kind="stable")]
    shown = shown[:_MOST_EPISODES]
    title = f"{len(shown)} of {len(episodes)} episodes, in km east and north" if len(shown) else "No episode was found"
    figure, panels = _gallery(len(shown), _COLUMNS, title)
    for row, axes in zip(shown.itertuples(), panels, strict=False):
        draw_pair(axes, recordings[row.recording], row, row.other, (row.name, row.other_name))
        axes.set_title(f"{row.episode}, {row.start:%d %b %H:%M}, {row.duration_s / 60:.0f} min", fontsize=9, loc="left")
    return figure


def demonstrations_figure(shown: Sequence[Demonstration]) -> Figure:
    """Draw some demonstrations, spread over all of them, each with the entity that fills its first role."""
    places = np.linspace(0, len(shown) - 1, min(len(shown), _MOST_EPISODES)).round().astype(int)
    title = f"{len(places)} of {len(shown)} demonstrations, in km east and north" if shown else "No demonstration"
    figure, panels = _gallery(len(places), _COLUMNS, title)
    for each, axes in zip((shown[place] for place in places), panels, strict=True):
        start, end = to_times([each.start_s, each.end_s])
        role, other = next(iter(each.roles.items()), (None, None))
        draw_pair(
            axes, each.recording, SimpleNamespace(entity=each.entity_id, start=start, end=end), other, (None, role)
        )
        label = f"{each.controller[:18]}, {start:%d %b %H:%M}, {each.duration_s / 60:.0f} min"
        axes.set_title(label, fontsize=9, loc="left", parse_math=False)
    return figure


def recordings_figure(traces: pd.DataFrame) -> Figure:
    """Draw the tracks of several recordings over each other, in a colour for each recording."""
    drawn = traces.iloc[:: 1 + len(traces) // _MOST_POINTS]
    lat, lon = drawn["lat"].to_numpy(), drawn["lon"].to_numpy()
    places_km = np.column_stack(offset_m(lat[len(lat) // 2], lon[len(lon) // 2], lat, lon)) / 1000
    tracks = drawn.groupby(["recording", "entity"], sort=False).indices
    colours = colormaps["tab10"](pd.factorize(pd.Index([name for name, _ in tracks]))[0] % 10)
    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.subplots()
    axes.add_collection(LineCollection([places_km[rows] for rows in tracks.values()], colors=colours, linewidths=0.7))
    axes.autoscale()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(title=f"{traces['recording'].nunique():,} recordings", xlabel="east, km", ylabel="north, km")
    return figure


def patterns_figure(recordings: Mapping[str, Recording], examples: pd.DataFrame) -> Figure:
    """Draw each pattern's examples from one start and heading: from above, and their heights."""
    patterns = examples.groupby("maneuver", sort=False)
    figure, panels = _gallery(2 * len(patterns), _COLUMNS, "Patterns, in km" if len(patterns) else "Nothing recurs")
    for name, rows in patterns:
        plan, side = next(panels), next(panels)
        flies = False
        for row in rows.itertuples():
            recording = recordings[row.recording]
            times_s, (east_km, north_km, up_km) = _paths_km(recording, row, [row.entity])
            away_km = np.nan_to_num(np.hypot(east_km[0], north_km[0]))
            under_way = np.argmax(away_km > 0.08 * away_km.max())
            setting_out_deg = bearing_deg(east_km[0, under_way], north_km[0, under_way])
            plan.plot(*right_ahead(east_km[0], north_km[0], setting_out_deg), marker="o", markevery=[0])
            speed_mps = recording.sample(recording.index(row.entity), times_s).speed_mps
            flies |= bool(np.nanmax(np.abs(up_km)) > 0)
            side.plot(times_s - times_s[0], 1000 * (up_km[0] - up_km[0, 0]) if flies else speed_mps)
        plan.set_aspect("equal", adjustable="datalim")
        plan.set_title(f"{name}: {rows['instances'].iloc[0]} instances", fontsize=9, loc="left")
        side.set_title("height gained (m), by seconds" if flies else "speed (m/s), by seconds", fontsize=9, loc="left")
    return figure


def draw_pair(axes: Axes, recording: Recording, span: Any, other: Any, names: tuple[Any, Any] = (None, None)) -> None:
    """Draw a span's entity and perhaps another from above, each with a dot where it starts."""
    ids = [span.entity, *([other] if isinstance(other, str) else [])]
    _, (east_km, north_km, _) = _paths_km(recording, span, ids)
    for place, (id_, name, colour) in enumerate(zip(ids, names, (OWN, OTHER), strict=False)):
        label = f" {id_[:20]} {name[:16] if isinstance(name, str) else ''}"
        axes.plot(
            east_km[place], north_km[place], color=colour, label=label, marker="o", markevery=[0], zorder=3 - place
        )
    axes.set_aspect("equal", adjustable="datalim")
    for text in axes.legend(fontsize=7, frameon=False).get_texts():
        text.set_parse_math(False)


def _paths_km(recording: Recording, span: Any, ids: list[str]) -> tuple[Floats, Floats]:
    """Return times, and east, north and height for each id, from where the first one starts."""
    start_s, end_s = span.start.timestamp(), span.end.timestamp()
    reports = np.nan_to_num((end_s - start_s) / recording.step_s[recording.index(ids[0])])
    times_s = np.linspace(start_s, end_s, int(np.clip(reports, *_POINTS)))
    at = recording.sample([[recording.index(id_)] for id_ in ids], times_s)
    first = at.valid[0].argmax()
    return times_s, np.array([*offset_m(at.lat[0, first], at.lon[0, first], at.lat, at.lon), at.alt_m]) / 1000


def _gallery(count: int, columns: int, title: str) -> tuple[Figure, Iterator[Axes]]:
    columns = max(min(columns, count), 1)
    rows = -(-count // columns)
    height = 3.0 * rows + 0.6
    figure = Figure(figsize=(max(3.2 * columns, 5), height))
    figure.suptitle(title)
    figure.subplots_adjust(
        left=0.18 / max(columns, 2),
        right=0.98,
        bottom=0.1 / max(rows, 1),
        top=1 - 0.45 / height * min(rows + 0.6, 1.6),
        hspace=0.3,
        wspace=0.25,
    )
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.tick_params(labelsize=8)
    return figure, iter(panels)
