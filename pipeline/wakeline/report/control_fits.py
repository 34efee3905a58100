"""Pictures of a control mapping: how it fits a recording, and its errors by degree and input."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from wakeline.errors import NothingToLearnError
from wakeline.learning.controls.flying import flying_in
from wakeline.learning.controls.functions import compared
from wakeline.runtime.flight.inputs import INPUTS, MAX_DEGREE
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.traces.demonstration import Demonstration

_MOST_DOTS = 2500
_EXCERPT_ROWS = 600
_RECORDED, _MAPPED = "0.6", "C0"


def fits_figure(mapping: ControlMapping, demonstrations: Sequence[Demonstration]) -> Figure:
    """Draw each control, recorded and mapped, against its main input and over the stretch where it moved most."""
    flying = flying_in(demonstrations)
    if flying is None:
        raise NothingToLearnError("These demonstrations hold no stick work to draw. Give those that were mapped.")
    controls = mapping.controls()
    figure = Figure(figsize=(11, 2.5 * len(controls)), layout="constrained")
    rows = figure.subplots(len(controls), 2, width_ratios=(1, 2), squeeze=False)
    for (name, control), (by_input, by_time) in zip(controls.items(), rows, strict=True):
        first, recorded, mapped = compared(name, control, flying)
        dots = slice(None, None, 1 + len(flying) // _MOST_DOTS)
        count = min(_EXCERPT_ROWS, len(flying) - 1)
        moved = np.convolve(np.abs(np.nan_to_num(np.diff(recorded))), np.ones(count), "valid")
        excerpt = slice(int(moved.argmax()), int(moved.argmax()) + count)
        time_s = np.cumsum(np.diff(flying.time_s[excerpt], prepend=flying.time_s[excerpt.start]).clip(0.0, 2.0))
        for label, position, colour, size in (("recorded", recorded, _RECORDED, 3), ("mapped", mapped, _MAPPED, 1)):
            by_input.scatter(first[dots], position[dots], s=3 * size, color=colour, linewidths=0, rasterized=True)
            by_time.plot(time_s, position[excerpt], color=colour, linewidth=size, label=label)
        by_input.set(xlabel=f"{INPUTS[name][0].replace('_', ' ')}, scaled for speed and height", ylabel=name)
        score = "" if control.r2 is None else f", R² {control.r2:.2f} on blocks left out"
        by_time.set(xlabel="seconds", title=f"{name.capitalize()}: degree {control.degree}{score}")
    figure.legend(*rows[0, 1].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def errors_figure(mapping: ControlMapping) -> Figure:
    """Draw the share of each output's variance that each input explains, by the degree of the polynomial."""
    outputs = list(dict.fromkeys(row.output for row in mapping.errors))
    figure = Figure(figsize=(3.2 * max(len(outputs), 1), 3.6), layout="constrained")
    for place, output in enumerate(outputs, 1):
        axes = figure.add_subplot(1, len(outputs), place)
        rows = [row for row in mapping.errors if row.output == output]
        r2 = np.array([row.r2 for row in rows])
        axes.imshow(r2, vmin=0.0, vmax=1.0, cmap="Blues", aspect="auto")
        for (row, degree), value in np.ndenumerate(r2):
            text, colour = f"{value:.2f}" if value >= 0 else "<0", "white" if value > 0.6 else "black"
            axes.text(degree, row, text, ha="center", va="center", color=colour, fontsize=8)
        axes.set_yticks(range(len(rows)), [row.input for row in rows], parse_math=False)
        axes.set_xticks(range(MAX_DEGREE), [str(degree + 1) for degree in range(MAX_DEGREE)])
        axes.set_xlabel("degree")
        axes.set_title(f"R² of {output}", parse_math=False)
    return figure
