"""Draws the README's animation: held-out real traffic in New York harbour, beside learned traffic at the same hours.

Run `python -m scoreboard.animation`. It needs the extra `coast`.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from wakeline import api
from wakeline.geometry.earth import offset_m
from wakeline.learning.traffic.trial import try_traffic
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.report.comparison import COLOURS
from wakeline.simulation.world_coast import corners_about, world_shapes

ROOT = Path(__file__).parents[1]
DAY, PICTURE = ROOT / "data/recordings/noaa_new_york_2020-01-01.parquet", ROOT / "docs/pictures/traffic.gif"
FRAME = np.array([(40.625, -74.115), (40.752, -73.955)])  # the Upper Bay and both rivers
FRAMES, FRAME_S, TRAIL_S = 120, 40.0, 420.0
AFTER_S = 3600.0  # into the run, so that the traffic on show is the controllers' doing and not the opening draw


def panel(axes, title, origin, colour):
    for shape in world_shapes(corners_about(*FRAME.T, margin_m=2000)):
        lon, lat = np.array(shape.exterior.coords).T
        axes.fill(*offset_m(*origin, lat, lon), color="#e6e2d6", linewidth=0)
    (west, east), (south, north) = offset_m(*origin, *FRAME.T)
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal", xticks=[], yticks=[], facecolor="#f4f9fc")
    axes.set_title(title, fontsize=11)
    trails = axes.add_collection(LineCollection([], colors=colour, linewidths=1.2, alpha=0.6))
    return trails, axes.plot([], [], "o", color=colour, markersize=3.5)[0]


def show(moments, time_s, trails, ships):
    recent = moments[moments["time_s"].between(time_s - TRAIL_S, time_s)]
    trails.set_segments([rows[["east_m", "north_m"]].to_numpy() for _, rows in recent.groupby("entity")])
    now = recent[recent["time_s"] == time_s]
    ships.set_data(now["east_m"], now["north_m"])


def main():
    with tempfile.TemporaryDirectory() as folder:
        tried = try_traffic(list(Shelf.of(api.ingest(DAY).traces).pieces.values()), Executor(), Path(folder))
    figure = Figure(figsize=(8, 4.6), dpi=100, layout="constrained")
    canvas, (left, right) = FigureCanvasAgg(figure), figure.subplots(1, 2)
    sides = [
        (tried.real.moments, *panel(left, "Real, and never shown to wakeline", tried.origin, COLOURS["person"])),
        (
            tried.simulated.moments,
            *panel(right, "Simulated, by learned controllers", tried.origin, COLOURS["controller"]),
        ),
    ]
    frames = []
    for time_s in tried.real.moments["time_s"].min() + AFTER_S + FRAME_S * np.arange(FRAMES):
        for moments, trails, ships in sides:
            show(moments, time_s, trails, ships)
        figure.supxlabel(f"New York harbour, {pd.Timestamp(time_s, unit='s'):%H:%M} UTC", fontsize=10)
        canvas.draw()
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[0].quantize(64)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(PICTURE, save_all=True, append_images=rest, duration=90, loop=0)


if __name__ == "__main__":
    main()
