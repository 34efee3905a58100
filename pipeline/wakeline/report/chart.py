"""Tracks drawn as a chart: a still picture, or an animation."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from PIL import Image

from wakeline.compiled import Bools, Floats, Ints
from wakeline.files import PathLike, replacing
from wakeline.geometry.angles import right_ahead, wrap_180
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, GROUND, OTHER, SEA
from wakeline.progress import progress
from wakeline.report.pictures import save_picture
from wakeline.runtime.hulls import size_m
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso, to_epoch_s

_MOST_POINTS = 400_000
_MOST_LABELS = 45
_MOST_FRAMES = 100
_FRAME_MS = 100
_WAKE_FRAMES = 12
_SMALLEST_HULL = 0.012  # of the chart's width; a larger hull is drawn to scale
_HULL = np.array([(0, 0.5), (0.5, 0.2), (0.5, -0.5), (-0.5, -0.5), (-0.5, 0.2)])
_DART = np.array([(0, 0.6), (1.0, -0.5), (0, -0.2), (0, -0.2), (-1.0, -0.5)])
_BOX = np.array([(0.6, 0.25), (0.6, -0.25), (0, -0.25), (-0.6, -0.25), (-0.6, 0.25)])
_SHAPES = {AIR: _DART, SEA: _HULL, GROUND: _BOX, OTHER: _BOX / 2}
_GREY = (0.55, 0.55, 0.55, 1.0)
_SHADES = {"red": "Reds", "blue": "Blues"}
_LINE_POINTS, _LETTER_POINTS = 9.0, 5.2  # the room that a name takes
_MARKS = {
    "trigger": ("o", "#222222"),
    **{"ram": ("*", "#c00000"), "contact": ("X", "#c00000")},
    **{"shot": ("^", "#b06000"), "killed": ("P", "#c00000"), "near_miss": ("D", "#b06000")},
    **{"grounding": ("v", "#c00000"), "ground_strike": ("v", "#c00000")},
}


def _vehicles_among(recording: Recording, entities: Ints) -> Bools:
    """Return which are no missiles, decoys or buoys. If all are, they are what the chart is about."""
    vehicles = recording.kind[entities] != OTHER
    return np.asarray(vehicles | ~vehicles.any())


def _colours_of(recording: Recording, entities: Ints) -> Floats:
    """Return a colour for each vehicle, and grey for the rest. Where red meets blue, each has a shade of its side."""
    vehicles = _vehicles_among(recording, entities)
    colours = np.where(vehicles[:, None], colormaps["tab10"]((vehicles.cumsum() - 1) % 10), _GREY)
    sides = recording.fact("side").fillna("").str.casefold().to_numpy()[entities]
    if set(sides[vehicles]) == set(_SHADES):
        for side, shades in _SHADES.items():
            own = vehicles & (sides == side)
            colours[own] = colormaps[shades](np.linspace(0.8, 0.5, own.sum()))
    return colours


class Chart:
    def __init__(self, recording: Recording, entities: Ints, span_s: tuple[float, float]) -> None:
        self._recording, self._entities, self._span_s = recording, entities, span_s
        shown = np.isin(recording.owner, entities) & (recording.time_s >= span_s[0]) & (recording.time_s <= span_s[1])
        self._rows = np.flatnonzero(shown)
        lon = np.radians(recording.lon[self._rows])
        self.lon = float(np.degrees(np.arctan2(np.sin(lon).mean(), np.cos(lon).mean())))  # the middle, across 180°
        self._colours = _colours_of(recording, entities)
        self._named = _vehicles_among(recording, entities)
        self.figure = Figure(figsize=(9, 8), layout="constrained")
        self._axes: Axes = self.figure.subplots()
        self._axes.set_title(f"{recording.name}\n{iso(span_s[0])} to {iso(span_s[1])}", parse_math=False)
        self._frame(self._unwrapped(recording.lon[self._rows]), recording.lat[self._rows])

    def _unwrapped(self, lon: Floats) -> Floats:
        return np.asarray(self.lon + wrap_180(lon - self.lon))

    def _frame(self, lon: Floats, lat: Floats) -> None:
        middle = float(np.clip((lat.min() + lat.max()) / 2, -85, 85))
        self._degree_m = 100 * np.array([distance_m(middle, 0, middle, 0.01), distance_m(middle, 0, middle + 0.01, 0)])
        low, high = np.array([lon.min(), lat.min()]), np.array([lon.max(), lat.max()])
        extent_m = (high - low) * self._degree_m
        self._width_m = max(float(extent_m.max()), 300.0)
        half_deg = (np.maximum(extent_m, 0.45 * self._width_m) / 2 + 0.07 * self._width_m) / self._degree_m
        low, high = (low + high) / 2 - half_deg, (low + high) / 2 + half_deg
        self.corners = np.array([low, high])
        axes = self._axes
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="Longitude, °", ylabel="Latitude, °")
        axes.set(aspect=self._degree_m[1] / self._degree_m[0], facecolor="#f3f8fc")
        self.figure.set_size_inches(
            9, np.clip(0.9 + 8.2 * half_deg[1] / half_deg[0] * self._degree_m[1] / self._degree_m[0], 4, 9)
        )
        axes.ticklabel_format(useOffset=False)
        axes.xaxis.set_major_formatter(lambda lon, _: f"{round(wrap_180(lon), 6):.9g}")
        axes.locator_params(nbins=5)
        axes.apply_aspect()
        bar_m = 10 ** np.floor(np.log10(self._width_m / 3))
        x, y = low + 0.04 * (high - low)
        axes.plot([x, x + bar_m / self._degree_m[0]], [y, y], color="black", linewidth=2, zorder=5)
        length = f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m"
        axes.annotate(length, (x, y), xytext=(0, 4), textcoords="offset points", fontsize=8, zorder=5)

    def add_land(self, shapes: Any) -> None:
        """Draw shapely polygons and lines, whose longitudes are near `lon`."""
        outlines, lines = [], []
        for shape in shapes:
            if shape.geom_type == "Polygon":
                rings = [(shape.exterior, True), *((ring, False) for ring in shape.interiors)]
                parts = [Outline(np.array(ring.coords)[:: 1 if ring.is_ccw == ccw else -1, :2]) for ring, ccw in rings]
                outlines.append(Outline.make_compound_path(*parts))
            else:
                lines.append(np.array(shape.coords)[:, :2])
        style: dict[str, Any] = {"edgecolors": "#9c9273", "linewidths": 0.5, "zorder": 0}
        self._axes.add_collection(PathCollection(outlines, facecolors="#e9e1c6", **style), autolim=False)
        self._axes.add_collection(LineCollection(lines, **style), autolim=False)

    def add_events(self, events: pd.DataFrame) -> None:
        """Mark where triggers fired and where things went wrong."""
        recording, time_s = self._recording, to_epoch_s(events["time"])
        entities = pd.Index(recording.ids).get_indexer(events["entity"])
        shown = np.isin(entities, self._entities) & (time_s >= self._span_s[0]) & (time_s <= self._span_s[1])
        for event, (marker, colour) in _MARKS.items():
            if (chosen := shown & (events["event"] == event).to_numpy()).any():
                at = recording.sample(entities[chosen], time_s[chosen])
                label = event.replace("_", " ")
                self._axes.scatter(
                    self._unwrapped(at.lon), at.lat, 45, "none", marker=marker, edgecolors=colour, label=label, zorder=4
                )
        if self._axes.get_legend_handles_labels()[0]:
            self._axes.legend(loc="lower right", fontsize=8)

    def save(self, path: PathLike) -> None:
        """Write a picture or, for a .gif, an animation."""
        if Path(path).suffix.lower() == ".gif":
            self._animate(path)
        else:
            self.draw()
            save_picture(self.figure, path)

    def draw(self) -> None:
        """Draw the whole tracks, with each entity where it was last seen."""
        self._draw_tracks(0.9)
        last_rows = self._rows[np.append(np.diff(self._recording.owner[self._rows]) > 0, True)]
        self._draw_hulls(self._recording.time_s[last_rows])

    def _draw_tracks(self, alpha: float) -> None:
        """Draw each stretch of reports as a line, leaving the long silences open."""
        recording, rows = self._recording, self._rows
        owner = recording.owner[rows]
        begins = (np.diff(owner, prepend=-1) > 0) | (
            np.diff(recording.time_s[rows], prepend=0) > recording.bridged_s[owner]
        )
        kept = begins | np.roll(begins, -1) | (np.arange(len(rows)) % (len(rows) // _MOST_POINTS + 1) == 0)
        points = np.column_stack([self._unwrapped(recording.lon[rows[kept]]), recording.lat[rows[kept]]])
        colours = self._colours[drawn := np.searchsorted(self._entities, owner[begins])]
        width = np.where(self._named[drawn] & (self._named.sum() <= _MOST_LABELS), 1.2, 0.6)
        lines = np.split(points, np.flatnonzero(begins[kept])[1:])
        tracks = LineCollection(lines, colors=colours, linewidths=width, alpha=alpha, rasterized=len(points) > 50_000)
        self._axes.add_collection(tracks, autolim=False)

    def _draw_hulls(self, time_s: Floats | float) -> list[Any]:
        recording, entities = self._recording, self._entities
        at, facts = recording.sample(entities, time_s), recording.facts.iloc[entities]
        heading_deg = recording.sample_column("heading_deg", entities, time_s)
        heading_deg = np.nan_to_num(np.where(np.isnan(heading_deg), at.course_deg, heading_deg))
        length_m, width_m = size_m(facts["length_m"].to_numpy(), facts["width_m"].to_numpy())
        smallest_m = _SMALLEST_HULL * self._width_m * min(1.0, (100 / len(entities)) ** 0.4)
        length_m, width_m = np.maximum(length_m, smallest_m), np.maximum(width_m, 0.4 * smallest_m)
        shapes = np.array([_SHAPES[kind] for kind in recording.kind[entities].tolist()])
        right_m, ahead_m = width_m[:, None] * shapes[..., 0], length_m[:, None] * shapes[..., 1]
        corners_m = right_ahead(right_m, ahead_m, -heading_deg[:, None])
        places = np.column_stack([self._unwrapped(at.lon), at.lat])
        outlines = (places[:, None] + np.stack(corners_m, axis=-1) / self._degree_m)[at.valid]
        hulls = PolyCollection(
            outlines, facecolors=self._colours[at.valid], edgecolors="black", linewidths=0.3, zorder=3
        )
        artists: list[Any] = [self._axes.add_collection(hulls, autolim=False)]
        points = self._axes.transData.transform(places) * 72 / self.figure.dpi
        taken = np.empty((0, 3))  # the x, y and width of each name, in points
        for place in np.flatnonzero(at.valid & self._named) if self._named.sum() <= _MOST_LABELS else ():
            name, colour = recording.ids[entities[place]][:24], 0.7 * self._colours[place, :3]
            (x, y), width = points[place], _LETTER_POINTS * len(name)
            in_the_way = taken[(taken[:, 0] < x + width) & (x < taken[:, 0] + taken[:, 2]), 1]
            drop = next(each for each in count(0.0, _LINE_POINTS) if (abs(in_the_way - y + each) >= _LINE_POINTS).all())
            taken = np.vstack([taken, (x, y - drop, width)])
            style: dict[str, Any] = {
                "textcoords": "offset points",
                "fontsize": 8,
                "parse_math": False,
                "in_layout": False,
            }
            artists.append(self._axes.annotate(name, tuple(places[place]), (6, 4 - drop), color=colour, **style))
        return artists

    def _animate(self, path: PathLike) -> None:
        self._draw_tracks(0.18)
        canvas, axes = FigureCanvasAgg(self.figure), self._axes
        self.figure.set_dpi(90)
        canvas.draw()  # type: ignore[no-untyped-call]
        backdrop = canvas.copy_from_bbox(self.figure.bbox)  # type: ignore[no-untyped-call]
        times_s = np.linspace(*self._span_s, _MOST_FRAMES)
        at = self._recording.sample(self._entities[:, None], times_s)
        points, frames = np.stack([self._unwrapped(at.lon), at.lat], axis=-1), list[Image.Image]()
        for frame in progress(range(len(times_s)), "Drawing"):
            canvas.restore_region(backdrop)  # type: ignore[no-untyped-call]
            wakes = LineCollection(list(points[:, max(frame - _WAKE_FRAMES, 0) : frame + 1]), colors=self._colours)
            clock = axes.text(0.02, 0.97, iso(times_s[frame]), transform=axes.transAxes, va="top")
            for artist in (axes.add_collection(wakes, autolim=False), *self._draw_hulls(times_s[frame]), clock):
                axes.draw_artist(artist)
                artist.remove()
            image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
            frames.append(image.quantize(method=Image.Quantize.FASTOCTREE))
        with replacing(path) as draft:
            frames[0].save(draft, "GIF", save_all=True, append_images=frames[1:], duration=_FRAME_MS, loop=0)
