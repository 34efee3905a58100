"""A controller drawn as boxes and arrows: one box to a row, so that nothing overlaps however large it is."""

import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wakeline.runtime.parts import Graph

# The drawing's unit is the point.
_LINE, _PAD, _LANE, _BOX_WIDTH = 13.0, 6.0, 14.0, 420.0
_CHARACTERS = 74
_INK, _FILL = "#33465c", "#eef3f9"


def draw_graph(graph: Graph) -> Figure:
    order = _in_order(graph)
    lanes = _lanes(graph, order)
    left = _LANE * (max(lanes.values(), default=-1) + 1) + _PAD * (2 if lanes else 1)
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    boxes: dict[str, tuple[float, float]] = {}  # top and bottom
    depth = 0.0
    for key in order:
        arriving = [(source, text) for source, to, text in graph.edges if to == key]
        several = len(arriving) > 1  # then each condition says which arrow it is for
        conditions = dict.fromkeys(
            f"from {source.rpartition('/')[2]}: {text}" if several else text for source, text in arriving if text
        )
        caption, lines = _wrapped("; ".join(conditions), _CHARACTERS - 6), _wrapped(graph.nodes[key], _CHARACTERS)
        _write(axes, caption, left + 34, depth + _PAD, style="italic", color="#8a4b08")
        top = depth + (len(caption) * _LINE + 2 * _PAD if caption or boxes else _PAD)
        depth = top + len(lines) * _LINE + 2 * _PAD
        axes.add_patch(
            FancyBboxPatch((left, top), _BOX_WIDTH, depth - top, "round,pad=0,rounding_size=5", fc=_FILL, ec=_INK)
        )
        _write(axes, lines, left + _PAD, top + _PAD)
        boxes[key] = top, depth
    for source, target, _ in graph.edges:
        if source in lanes:
            lane, leave, enter = (
                left - _LANE * (lanes[source] + 1),
                boxes[source][1] - _PAD,
                boxes[target][0] + 1.5 * _PAD,
            )
            axes.plot([left, lane, lane], [leave, leave, enter], color=_INK, linewidth=1)
            _arrow(axes, (lane, enter), (left, enter))
        else:
            _arrow(axes, (left + 20, boxes[source][1]), (left + 20, boxes[target][0]))
    width, height = left + _BOX_WIDTH + _PAD, depth + _PAD
    figure.set_size_inches(width / 72, height / 72)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure


def _in_order(graph: Graph) -> list[str]:
    """Return the boxes depth first, each after all that lead to it. A loop begins at its first box."""
    parents, children = defaultdict(set), defaultdict(list)
    listed = {key: place for place, key in enumerate(graph.nodes)}
    arrows = np.array([(listed[source], listed[target]) for source, target, _ in graph.edges], dtype=int).reshape(-1, 2)
    joined = coo_array((np.ones(len(arrows)), tuple(arrows.T)), shape=(len(listed),) * 2)
    loop = connected_components(joined, connection="strong")[1]
    for (source, target, _), (tail, head) in zip(graph.edges, arrows, strict=True):
        if tail < head or loop[tail] != loop[head]:
            parents[target].add(source)
            children[source].append(target)
    placed: dict[str, None] = {}
    waiting = list(reversed(graph.nodes))
    while waiting:
        key = waiting.pop()
        if key not in placed and parents[key] <= placed.keys():
            placed[key] = None
            waiting += reversed(children[key])
    return list(placed | dict.fromkeys(graph.nodes))


def _lanes(graph: Graph, order: list[str]) -> dict[str, int]:
    """Return a lane in the margin for each box that leads anywhere but to the next one."""
    row = {key: place for place, key in enumerate(order)}
    reach: dict[str, set[int]] = defaultdict(set)
    for source, target, _ in graph.edges:
        reach[source] |= {row[source], row[target]}
    repeating = {source for source, target, _ in graph.edges if source == target}
    lanes: dict[str, int] = {}
    for source in sorted(reach, key=lambda key: max(reach[key]) - min(reach[key])):
        low, high = min(reach[source]), max(reach[source])
        if reach[source] != {row[source], row[source] + 1} or source in repeating:
            taken = {lane for other, lane in lanes.items() if min(reach[other]) <= high and low <= max(reach[other])}
            lanes[source] = min(set(range(len(taken) + 1)) - taken)
    return lanes


def _wrapped(text: str, width: int) -> list[str]:
    return [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width)]


def _write(axes: Axes, lines: list[str], left: float, top: float, **style: str) -> None:
    for place, line in enumerate(lines):
        axes.text(left, top + (place + 0.75) * _LINE, line, style, fontsize=9.5, parse_math=False)


def _arrow(axes: Axes, tail: tuple[float, float], head: tuple[float, float]) -> None:
    axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": _INK, "shrinkA": 0, "shrinkB": 0})
