"""A controller's run beside the person's, and its score beside the baselines'."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wakeline.evaluation.baselines import BASELINES
from wakeline.evaluation.wording import metres

LABELS = {"person": "recorded", "controller": "controller"} | {
    name: words.removeprefix("the ") for name, words in BASELINES.items()
}
COLOURS = dict(zip(LABELS, ("#1f6fb2", "#d9640a", *2 * ["#5b9a78"], *4 * ["#98a4b0"]), strict=True))
_REFERENCE_COLOUR = "#7b8794"


def comparison_picture(findings: Mapping[str, Any]) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    tracks, bars = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_tracks(tracks, findings["first_episode"])
    _draw_scores(bars, findings["standing"]["scores_m"], findings["horizon_s"])
    return figure


def _draw_tracks(axes: Axes, episode: Mapping[str, Any]) -> None:
    for who, path in episode["paths"].items():
        path_km = np.array([point or [np.nan] * 3 for point in path])[:, :2].T / 1000
        if who in LABELS:
            axes.plot(*path_km, color=COLOURS[who], label=LABELS[who], linewidth=2, marker="o", markevery=[-1])
        else:
            axes.plot(*path_km, color=_REFERENCE_COLOUR, label=who, linestyle="--", linewidth=1, zorder=1)
    axes.plot(0, 0, "ks", markersize=5, label="start")
    axes.margins(0.1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="east, km", ylabel="north, km")
    axes.set_title(f"{episode['entity'][:30]}, {episode['time_s'][-1] / 60:.0f} min", parse_math=False, loc="left")
    axes.legend(frameon=False, fontsize=9)


def _draw_scores(axes: Axes, scores_m: Mapping[str, Mapping[str, float]], horizon_s: float) -> None:
    shown = [who for who in LABELS if who in scores_m]
    for place, who in enumerate(shown):
        value, low, high = (scores_m[who][key] for key in ("value", "low", "high"))
        axes.barh(place, value, 0.6, color=COLOURS[who], xerr=[[value - low], [high - value]], ecolor="#1c2733")
        axes.text(value, place - 0.05, " " + metres(value), va="bottom", fontsize=9)
    axes.set_yticks(range(len(shown)), [LABELS[who] for who in shown])
    axes.invert_yaxis()
    axes.set_xlim(0, 1.4 * max(score["value"] for score in scores_m.values()))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("mean, with its 95 % interval, m")
    axes.set_title(f"Energy score, up to {horizon_s:,g} s ahead", loc="right")
