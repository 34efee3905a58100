"""Contact sheets of matches, to judge them by eye. They show the reports as recorded, with nothing smoothed."""

import numpy as np
from matplotlib.figure import Figure

from wakeline.geometry.earth import distance_m, offset_m
from wakeline.geometry.kinds import AIR

ROWS, COLUMNS = 4, 5
_MARGINS_S = {"touch_and_go": 70, "go_around": 70, "anchoring": 300, "roll": 4}
_OWN, _TARGET = "tab:red", "tab:blue"


def draw_sheet(cases, path):
    """`cases` holds up to twenty of (title, recording, match)."""
    figure = Figure(figsize=(4 * COLUMNS, 4.4 * ROWS))
    grid = figure.add_gridspec(ROWS, COLUMNS, left=0.03, right=0.98, top=0.97, bottom=0.02, hspace=0.28, wspace=0.28)
    for place, (title, recording, match) in enumerate(cases):
        upper, lower = map(figure.add_subplot, grid[place].subgridspec(2, 1, height_ratios=(2.2, 1), hspace=0.15))
        upper.set_title(title, fontsize=10)
        _draw(upper, lower, recording, match)
    figure.savefig(path, dpi=90)


def _draw(plan, graph, recording, match):
    """Draw the plan in metres, and below it the speed (green) with the height (black), range (blue) or roll."""
    flies = recording.kind[match.entity] == AIR
    margin_s = max(0.4 * (match.end_s - match.start_s), 15 if flies else 300, 3 * recording.step_s[match.entity])
    margin_s = _MARGINS_S.get(match.maneuver, margin_s)
    origin, tracks = None, {}
    for entity, colour in ((match.entity, _OWN), (match.target, _TARGET))[: 1 + (match.target >= 0)]:
        rows = np.arange(recording.offsets[entity], recording.offsets[entity + 1])
        first, last = np.searchsorted(recording.time_s[rows], [match.start_s - margin_s, match.end_s + margin_s])
        rows = rows[max(first - (first == last), 0) : last + (first == last)]
        origin = origin or (recording.lat[rows[0]], recording.lon[rows[0]])
        time_s = recording.time_s[rows] - match.start_s
        east_m, north_m = offset_m(*origin, recording.lat[rows], recording.lon[rows])
        within = (time_s >= 0) & (time_s <= match.end_s - match.start_s)
        plan.plot(east_m, north_m, ".-", color=colour, alpha=0.25, markersize=3, linewidth=0.8)
        plan.plot(east_m[within], north_m[within], ".-", color=colour, markersize=4, linewidth=1)
        plan.plot(east_m[0], north_m[0], "o", color=colour, fillstyle="none")
        tracks[entity] = rows, time_s, east_m, north_m
    rows, time_s, *own_m = tracks[match.entity]
    if match.target >= 0:  # lines of sight at five moments
        _, their_s, *their_m = tracks[match.target]
        for moment_s in np.linspace(0, match.end_s - match.start_s, 5):
            ends_m = [
                [np.interp(moment_s, time_s, ours), np.interp(moment_s, their_s, theirs)]
                for ours, theirs in zip(own_m, their_m, strict=True)
            ]
            plan.plot(*ends_m, ":", color="grey", linewidth=0.8)
    plan.set_aspect("equal", "datalim")
    lag = max(1, min(round(1 / recording.step_s[match.entity]), len(rows) - 1))
    legs_m = distance_m(
        *(column[part] for part in (rows[:-lag], rows[lag:]) for column in (recording.lat, recording.lon))
    )
    graph.axvspan(0, match.end_s - match.start_s, color=_OWN, alpha=0.12)
    graph.plot(
        (time_s[lag:] + time_s[:-lag]) / 2, legs_m / (time_s[lag:] - time_s[:-lag]), color="green", linewidth=0.8
    )
    graph.set_ylim(bottom=0)
    second = graph.twinx()
    if match.maneuver == "roll":
        second.plot(time_s, recording.column("roll_deg")[rows], ".", color="purple", markersize=2)
    elif flies:
        second.plot(time_s, recording.column("alt_m")[rows], "k.", markersize=2)
    elif match.target >= 0:
        apart_m = [ours - np.interp(time_s, their_s, theirs) for ours, theirs in zip(own_m, their_m, strict=True)]
        second.plot(time_s, np.hypot(*apart_m), color=_TARGET, linewidth=0.8)
        second.set_ylim(bottom=0)
    for axes in (plan, graph, second):
        axes.tick_params(labelsize=8)
