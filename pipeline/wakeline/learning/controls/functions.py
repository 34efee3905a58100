"""Choosing the function of one control: its delay, its scaling, its degree and its regimes."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.controls.flying import DELAYS_S, Flying
from wakeline.learning.controls.regression import Blocks, Score, fitted, powers
from wakeline.runtime.flight.inputs import (
    INPUTS,
    MAX_DEGREE,
    elevator_inputs,
    lateral_inputs,
    rate_scale,
    throttle_inputs,
)
from wakeline.runtime.flight.mapping import Control, Polynomial, Regime, Span

_PAYS = 0.85  # a more elaborate function must cut the mean squared error to this share
_EXACT_R2 = 0.999  # the error is then 3 % of the stick's spread, which the pilot's adapting takes up
_SLOPE_RANGE = (0.4, 2.5)  # of the straight line's slope, outside which a curve would not fly
_NEUTRAL = 1e-4
_SURE_R2 = 0.85
_NUDGE = 1e-3
_RESISTING = {"elevator": (2, 3, 1), "aileron": (3,)}  # the inputs that can only ever take more stick


@dataclass(frozen=True)
class Form:
    """A function without its coefficients."""

    control: str
    delay: int = 0  # a place in DELAYS_S
    pressure_power: float = 1.0
    degree: int = 1
    regime_by: Literal["pressure", "bank_deg"] | None = None
    between: Span = (0.0, 0.0)
    fitted_over: Span = (0.0, 0.0)
    left_out: tuple[int, ...] = ()  # places among the inputs

    def position(self, flying: Flying) -> Floats:
        return np.asarray(flying.stick[list(INPUTS).index(self.control), self.delay])

    def inputs(self, flying: Flying, nudge: float = 0.0) -> Floats:
        """Return the four inputs. A nudge asks for that much more steady load, roll rate or excess thrust."""
        f, density, pressure = flying, flying.density, flying.pressure
        feel = pressure**self.pressure_power
        scale = rate_scale(feel, density**self.pressure_power, f.speed_mps)
        if self.control == "elevator":
            pitch_rate = f.pitch_rate + nudge * GRAVITY_MPS2 / f.speed_mps
            inputs = elevator_inputs(
                feel, scale, f.settled_g + nudge, f.load_g + nudge, pitch_rate, f.pitch_acceleration
            )
        elif self.control != "throttle":
            acceleration = f.roll_acceleration if self.control == "aileron" else f.yaw_acceleration
            inputs = lateral_inputs(feel, scale, f.roll_rate + nudge, f.yaw_rate, f.sideslip, acceleration)
        else:
            inputs = throttle_inputs(density, pressure, f.excess_g + nudge, f.steady_load_g)
        return np.array(inputs)

    def design(self, flying: Flying, nudge: float = 0.0) -> Floats:
        """Return the columns: a constant, the inputs and the first one's higher powers, for each regime in turn."""
        inputs = self.inputs(flying, nudge)
        inputs[list(self.left_out)] = 0.0
        columns = np.column_stack([np.ones(len(flying)), inputs.T])
        if self.degree > 1:
            columns = np.hstack([columns, powers(inputs[0].clip(*self.fitted_over), self.degree)[:, 2:]])
        if self.regime_by is None:
            return columns
        share = np.interp(_regime_values(flying, self.regime_by), self.between, (0.0, 1.0))[:, None]
        return np.hstack([(1.0 - share) * columns, share * columns])

    def score(self, flying: Flying) -> Score:
        return Blocks(self.design(flying), self.position(flying)).score()

    def weights(self, flying: Flying) -> Floats:
        return fitted(self.design(flying), self.position(flying))

    def slopes(self, flying: Flying) -> Floats:
        """Return, for each row, the stick that a unit more of the wanted motion would take."""
        return np.asarray((self.design(flying, _NUDGE) - self.design(flying)) @ self.weights(flying) / _NUDGE)


def best_form(control: str, flying: Flying) -> Form:
    """Return the simplest form that no other beats clearly on blocks left out, and whose slope can be flown."""
    scalings = (1.0, 0.5, 0.0) if control in ("elevator", "aileron") else (1.0,)
    lines = [Form(control, delay, power) for power, delay in product(scalings, range(len(DELAYS_S[control])))]
    line = _without_feedback(min(lines, key=lambda form: form.score(flying).mse * _handicap(form)), flying)
    if control == "rudder":
        return line
    low, high = np.percentile(line.inputs(flying)[0], (0.5, 99.5))
    best = line = replace(line, fitted_over=(rounded(low), rounded(high)))
    slopes = line.slopes(flying)

    def better(form: Form, other: Form) -> Form:
        score = form.score(flying)
        if score.r2 > _EXACT_R2:
            return form
        enough = _PAYS * score.mse
        if other.score(flying).mse > enough or (other := _without_feedback(other, flying)).score(flying).mse > enough:
            return form
        least, most = np.percentile(other.slopes(flying) / slopes, (1.0, 99.0))
        return other if _SLOPE_RANGE[0] < least and most < _SLOPE_RANGE[1] else form

    for degree in range(2, MAX_DEGREE + 1):
        best = better(best, replace(best, degree=degree))
    slow, fast = np.percentile(flying.pressure, (15.0, 85.0))
    best = better(best, replace(best, regime_by="pressure", between=(rounded(slow), rounded(fast))))
    return better(best, replace(best, regime_by="bank_deg", between=(20.0, 60.0)))


def _handicap(form: Form) -> float:
    """Favour a plain surface, and no delay: a short one is better taken as inertia, which the pilot allows for."""
    return (1.0 if form.pressure_power == 1.0 else 1.05) * (1.3 if form.delay and form.control != "throttle" else 1.0)


def _without_feedback(form: Form, flying: Flying) -> Form:
    """Leave out any damping or inertia that has the wrong sign. That is the pilot's reflex, not the aircraft."""
    if form.control == "rudder":  # it takes rudder one way to yaw the nose, and the other way to hold the sideslip
        sideslip, acceleration = form.weights(flying)[3:]
        is_aircraft = sideslip * acceleration < 0 and form.score(flying).r2 > _SURE_R2
        return form if is_aircraft else replace(form, left_out=(2, 3))
    weights = form.weights(flying).reshape(2 if form.regime_by else 1, -1) * np.median(form.slopes(flying))
    for place in _RESISTING.get(form.control, ()):
        if (weights[:, 1 + place] < 0).any():  # leaving one out changes the others
            return _without_feedback(replace(form, left_out=(*form.left_out, place)), flying)
    return form


def _travel(control: str, position: Floats) -> Span:
    """Return the range seen and as much again twice over, for adapting; but not past a stop or to a side never used."""
    if control == "throttle":  # any engine takes idle and full power, whatever part of that was recorded
        return 0.0, 1.0
    low, high = position.min(), position.max()
    spare = 2.0 * (high - low)
    least = -1.0 if low < -_NEUTRAL else 0.0
    return round(max(low - spare, least), 3), round(min(high + spare, 1.0 if high > _NEUTRAL else 0.0), 3)


def control_of(form: Form, flying: Flying) -> Control:
    score, position = form.score(flying), form.position(flying)
    first, *second = (
        _polynomial(form.control, weights) for weights in np.split(form.weights(flying), 2 if form.regime_by else 1)
    )
    return Control(
        function=first,
        regime=Regime(by=form.regime_by, between=form.between, function=second[0]) if form.regime_by else None,
        pressure_power=form.pressure_power,
        fitted_over=form.fitted_over,
        travel=_travel(form.control, position),
        delay_s=DELAYS_S[form.control][form.delay],
        rmse=rounded(np.sqrt(score.mse), 3),
        r2=round(score.r2, 4),
    )


def compared(name: str, control: Control, flying: Flying) -> tuple[Floats, Floats, Floats]:
    """Return, for each row, a stored function's first input, the recorded position and the one that it gives."""
    delay = int(np.argmin(np.abs(np.subtract(DELAYS_S[name], control.delay_s))))
    form = Form(name, delay, control.pressure_power, MAX_DEGREE, fitted_over=control.fitted_over)
    if control.regime:
        form = replace(form, regime_by=control.regime.by, between=control.regime.between)
    weights = np.concatenate([function.coefficients(INPUTS[name]) for function in control.functions()])
    return form.inputs(flying)[0], form.position(flying), form.design(flying) @ weights


def rounded(value: float, digits: int = 5) -> float:
    return float(f"{value:.{digits}g}")


def _polynomial(control: str, weights: Floats) -> Polynomial:
    constant, *rest = map(rounded, weights)
    terms = {name: [weight] for name, weight in zip(INPUTS[control], rest, strict=False)}
    terms[INPUTS[control][0]] += rest[len(terms) :]
    return Polynomial(constant=constant, terms=terms)


def _regime_values(flying: Flying, by: str) -> Floats:
    return flying.pressure if by == "pressure" else np.abs(np.degrees(flying.bank))
