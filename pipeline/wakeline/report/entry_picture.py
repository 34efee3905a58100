"""An entry of the knowledge base: its run from above and over time, coloured by its labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import KINDS
from wakeline.motion.tracks import estimate

_GREY = "#98a4b0"


def entry_picture(entry: Mapping[str, Any]) -> Figure:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    plan, profile = figure.subplots(1, 2, width_ratios=(3, 2))
    own, *others = ({name: np.array(values) for name, values in track.items()} for track in entry["tracks"])
    time_s, origin, flies = own["time_s"], (own["lat"][0], own["lon"][0]), entry["kind"] == "air"
    path_km, *others_km = (np.array(offset_m(*origin, each["lat"], each["lon"])) / 1000 for each in (own, *others))
    motion = estimate(time_s, own["lat"], own["lon"], own["alt_m"], KINDS.index(entry["kind"])).sample(0, time_s)
    shown = motion.alt_m if flies else motion.speed_mps
    plan.plot(*path_km, color=_GREY)
    profile.plot(time_s, shown, color=_GREY)
    for other_km in others_km:
        plan.plot(*other_km, color="#1c2733", linestyle="--", marker="s", markevery=[0], markersize=4, label="target")
    colours: dict[str, str] = {}
    for label in entry["labels"]:
        during = (time_s >= label["start_s"]) & (time_s <= label["start_s"] + label["seconds"])
        name = None if label["label"] in colours else label["label"]
        colour = colours.setdefault(label["label"], f"C{len(colours)}")
        plan.plot(*path_km[:, during], color=colour, linewidth=2.5, label=name)
        profile.plot(time_s[during], shown[during], color=colour, linewidth=2.5)
    plan.plot(0, 0, "ks", markersize=5, label="start")
    plan.set_aspect("equal", adjustable="datalim")
    plan.set(xlabel="east, km", ylabel="north, km")
    plan.set_title(f"Entry {entry['entry']}, {entry['source'][:40]}", parse_math=False, loc="left")
    plan.legend(frameon=False, fontsize=9)
    profile.set(xlabel="time, s", ylabel="height, m" if flies else "speed, m/s", ylim=(0, 1.15 * shown.max() + 1))
    return figure
