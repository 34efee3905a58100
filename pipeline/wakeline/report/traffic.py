"""Learned traffic drawn beside held-out real traffic."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from wakeline.evaluation.traffic import CELL_M, STEP_S, Period
from wakeline.geometry.units import KNOT_MPS
from wakeline.learning.traffic.hours import counted_by_hour, hours_covered
from wakeline.report.comparison import COLOURS

_MOST_CELLS = 300  # along a chart's side


def traffic_picture(real: Period, simulated: Period) -> Figure:
    figure = Figure(figsize=(10, 8.5), layout="constrained")
    axes = figure.subplot_mosaic("aaabbb;ccddee", height_ratios=(2, 1))
    periods = {"real, held out": (real, COLOURS["person"]), "simulated": (simulated, COLOURS["controller"])}
    _draw_densities(
        figure, {label: (period, axes[key]) for key, (label, (period, _)) in zip("ab", periods.items(), strict=True)}
    )
    top_kn = float(np.quantile(real.moments.speed_mps, 0.995)) / KNOT_MPS * 1.1
    for label, (period, colour) in periods.items():
        covered_h = hours_covered(*period.spans_s.T)
        counts = counted_by_hour(period.moments.time_s) * STEP_S / 3600 / np.where(covered_h > 0.05, covered_h, np.nan)
        axes["c"].plot(counts, "o-", color=colour, label=label, markersize=3)
        for key, values, top in (("d", period.moments.speed_mps / KNOT_MPS, top_kn), ("e", period.passing_m(), 1000)):
            shares, edges = np.histogram(values, 20, (0, top))
            axes[key].stairs(100 * shares / max(shares.sum(), 1), edges, color=colour, linewidth=1.5)
    axes["c"].set(xlabel="hour of the day, UTC", ylabel="under way", ylim=(0, None), xlim=(-0.5, 23.5))
    axes["c"].legend(frameon=False, fontsize=9)
    axes["d"].set(xlabel="speed, kn", ylabel="% of the time under way")
    axes["e"].set(xlabel="passing distance, m", ylabel="% of meetings")
    return figure


def _draw_densities(figure: Figure, charts: dict[str, tuple[Period, Axes]]) -> None:
    """Both charts have the real traffic's frame and one scale of colour."""
    low_m, high_m = np.quantile(next(iter(charts.values()))[0].places_m, [0.002, 0.998], axis=0)
    cell_m = max(CELL_M / 5, float((high_m - low_m).max()) / _MOST_CELLS)
    edges_km = [
        np.arange(low - 5 * cell_m, high + 6 * cell_m, cell_m) / 1000 for low, high in zip(low_m, high_m, strict=True)
    ]
    shares = [
        np.histogramdd(period.places_m / 1000, edges_km)[0].T * 100 / max(len(period.moments), 1)
        for period, _ in charts.values()
    ]
    scale = LogNorm(shares[0][shares[0] > 0].min(), shares[0].max())
    for (label, (_, axes)), share in zip(charts.items(), shares, strict=True):
        mesh = axes.pcolormesh(
            *edges_km, np.where(share > 0, share, np.nan), norm=scale, cmap="viridis_r", rasterized=True
        )
        axes.set(title=label, aspect="equal", xlabel="east, km", ylabel="north, km")
    figure.colorbar(mesh, ax=[axes for _, axes in charts.values()], label="% of the time under way", shrink=0.7)
