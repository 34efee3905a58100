"""The source paper's table: how well a polynomial of each degree in a single flight parameter gives an output."""

from collections.abc import Mapping

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.controls.flying import Flying
from wakeline.learning.controls.functions import Form, rounded
from wakeline.learning.controls.regression import Blocks, Score, powers
from wakeline.runtime.flight.inputs import INPUTS, MAX_DEGREE
from wakeline.runtime.flight.mapping import ErrorRow

OWN_INPUTS = "wanted motion"
_MOST_ROWS = 3000
_DEGREES = range(1, MAX_DEGREE + 1)


def error_table(forms: Mapping[str, Form], flying: Flying) -> list[ErrorRow]:
    """Return rows for each control, ours first, and then the paper's own table of what gives the change of pitch."""
    flying = flying.rows(slice(None, None, 1 + len(flying) // _MOST_ROWS))
    parameters = {
        "altitude": flying.alt_m,
        "altitude change": flying.climb_mps,
        "speed": flying.speed_mps,
        "speed change": flying.acceleration_mps2,
        "pitch": flying.pitch,
        "pitch change": flying.pitch_change,
        "bank": flying.bank,
        "bank change": flying.bank_change,
    }
    stick = {name: form.position(flying) for name, form in forms.items()}
    designs = {name: _curve(values) for name, values in parameters.items()}
    rows = []
    for name, form in forms.items():
        known = np.isfinite(stick[name])
        curve = Form(name, form.delay, form.pressure_power, MAX_DEGREE, fitted_over=(-np.inf, np.inf))
        own = Blocks(curve.design(flying)[known], stick[name][known])
        rows.append(_row(name, OWN_INPUTS, [own.score(len(INPUTS[name]) + degree) for degree in _DEGREES]))
        rows += _rows(name, stick[name][known], {source: design[known] for source, design in designs.items()})
    designs |= {name: _curve(stick[name]) for name in ("elevator", "aileron")}
    del designs["pitch change"]
    return rows + _rows("pitch change", np.degrees(flying.pitch_change), designs)


def _curve(values: Floats) -> Floats:
    return powers((values - values.mean()) / (values.std() or 1.0), MAX_DEGREE)


def _rows(output: str, wanted: Floats, designs: Mapping[str, Floats]) -> list[ErrorRow]:
    blocks = {name: Blocks(design, wanted) for name, design in designs.items()}
    return [_row(output, name, [each.score(1 + degree) for degree in _DEGREES]) for name, each in blocks.items()]


def _row(output: str, source: str, scores: list[Score]) -> ErrorRow:
    mse, r2 = [rounded(score.mse, 3) for score in scores], [round(score.r2, 3) for score in scores]
    return ErrorRow(output=output, input=source, mse=mse, r2=r2)
