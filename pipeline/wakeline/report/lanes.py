"""A route's lanes drawn as a chart, and for aircraft their heights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from wakeline.compiled import Floats
from wakeline.geometry.angles import east_north
from wakeline.geometry.units import FOOT_M, KNOT_MPS
from wakeline.runtime.actions.route.journeys import Journey, traced
from wakeline.runtime.actions.route.routine import Routine
from wakeline.runtime.actions.route.tables import Path
from wakeline.runtime.phrases import position, who

_MOST_ROUTES = 4
_MOST_LABELS = 16
_LINE_WIDTHS_PT = (0.35, 4.5)  # for one trip, and for the most


def draw_lanes(routes: Sequence[Routine], name: str = "") -> Figure:
    routes = routes[:_MOST_ROUTES]
    figure = Figure(figsize=(10 * len(routes), 10), layout="constrained")
    for route, panel in zip(routes, figure.subfigures(1, len(routes), squeeze=False)[0], strict=True):
        curves = {key: traced(Path.of(lane, route), route.turning_s)[1] for key, lane in route.lanes.items()}
        if any(curve.height_m.any() for curve in curves.values()):
            plan, profile = panel.subplots(2, 1, height_ratios=(3, 1))
            _draw_profile(profile, route, list(curves.values()))
        else:
            plan = panel.subplots()
        lines = _draw_plan(plan, route, curves)
        panel.colorbar(lines, ax=plan, label="Speed, knots", shrink=0.6)
        key = "Thicker lines carry more trips, and grey is a lane's width. Busy lanes bear their numbers."
        plan.set_title(f"{name}\n{key}".strip(), parse_math=False, fontsize=10)
    return figure


def _lines(curves: Sequence[Journey], places: Sequence[Floats]) -> LineCollection:
    """Return each leg of each curve, coloured by speed, with the busiest on top."""
    legs = np.concatenate([np.stack([each[:-1], each[1:]], axis=1) for each in places])
    trips, speed_mps = (np.concatenate([getattr(each, name)[1:] for each in curves]) for name in ("trips", "speed_mps"))
    order = np.argsort(trips, kind="stable")
    widths = np.interp(np.sqrt(trips[order]), (1, np.sqrt(max(trips.max(), 4))), _LINE_WIDTHS_PT)
    lines = LineCollection(list(legs[order]), linewidths=widths, array=speed_mps[order] / KNOT_MPS, capstyle="round")
    faint = np.clip(_MOST_LABELS / len(curves), 0.3, 1)  # so that a crowd of single trips recedes
    lines.set_alpha(np.where(trips[order] < 2, faint, 1.0).tolist())
    return lines


def _draw_plan(axes: Axes, route: Routine, curves: dict[str, Journey]) -> LineCollection:
    places_km = [curve.points[:, :2] / 1000 for curve in curves.values()]
    bands = []
    for curve, place_km in zip(curves.values(), places_km, strict=True):
        aside_km = np.transpose(east_north(2 * curve.width_m * (curve.trips > 2) / 1000, curve.course_deg + 90))
        bands.append(np.concatenate([place_km + aside_km, (place_km - aside_km)[::-1]]))
    axes.add_collection(PolyCollection(bands, facecolors="#e4e4e4", edgecolors="none"))
    axes.add_collection(lines := _lines(list(curves.values()), places_km))
    label: dict[str, Any] = {"textcoords": "offset points", "parse_math": False}
    for key, place_km in list(zip(curves, places_km, strict=True))[:_MOST_LABELS]:
        here, after = place_km[len(place_km) // 2 - 1], place_km[len(place_km) // 2]
        axes.annotate(
            "", tuple(after), tuple(here), arrowprops={"arrowstyle": "-|>", "color": "black", "linewidth": 0.5}
        )
        axes.annotate(key, tuple(after), (5, -9), fontsize=8, **label)
    for number, (key, place) in enumerate(route.places.items()):
        axes.plot(place.x_m / 1000, place.y_m / 1000, "o", color="#c00000", markersize=5)
        if place.name or number < (_MOST_LABELS if route.field_m is None else 3):
            where = (place.x_m / 1000, place.y_m / 1000)
            axes.annotate(route.place_name(key), where, (6, 5), color="#c00000", fontweight="bold", **label)
    if route.origin:
        axes.set(xlabel=f"km east of {position(route.origin.lat, route.origin.lon)}", ylabel="km north")
    else:
        axes.plot(0, 0, "^", color="black")
        axes.set_xlabel(f"km to starboard of {who(route.target or '')}", parse_math=False)
        axes.set_ylabel("km ahead")
    axes.set_aspect("equal", adjustable="datalim")
    return lines


def _draw_profile(axes: Axes, route: Routine, curves: Sequence[Journey]) -> None:
    """Draw the heights as seen from whichever side shows more of the lanes."""
    axis = int(np.concatenate([curve.points[:, :2] for curve in curves]).std(axis=0).argmax())
    places = [np.column_stack([curve.points[:, axis] / 1000, curve.height_m / FOOT_M]) for curve in curves]
    axes.add_collection(_lines(curves, places))
    axes.autoscale()
    over = " above the field" if route.field_m is not None else ""
    axes.set(xlabel=(("km east", "km north") if route.origin else ("km to starboard", "km ahead"))[axis])
    axes.set(ylabel=f"Height{over}, ft")
