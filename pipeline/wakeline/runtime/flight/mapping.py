"""A control mapping: polynomials from the wanted motion to the stick, and the envelope in which they hold."""

import math
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from wakeline.errors import WakelineError
from wakeline.files import PathLike, write_json
from wakeline.runtime.documents import Document, read_json, validated
from wakeline.runtime.flight.inputs import INPUTS, MAX_DEGREE
from wakeline.runtime.flight.tasks import TURN_BANK

FORMAT_VERSION = 1
_HIGHEST_M = 1e6
MOST_TRIM = 0.5  # of a control's travel, by feel alone
LEAST_FIGURE_G = 2.2  # with less, a loop does not close
LEAST_PUSH_G = 0.6  # a pilot who cannot unload below this rolls inverted sooner, to pull the nose down
_SLOW_ROLL_DPS = 30.0
Span = tuple[float, float]


class Polynomial(Document):
    constant: float = 0.0
    terms: dict[str, list[float]] = Field(default_factory=dict)
    """For each input, the coefficients of its first, second, ... power."""

    def coefficients(self, inputs: tuple[str, ...]) -> list[float]:
        """Return the constant, each input's first power, and then the higher powers of the first input."""
        first, *others = ([*self.terms.get(name, ()), *[0.0] * MAX_DEGREE][:MAX_DEGREE] for name in inputs)
        return [self.constant, first[0], *(powers[0] for powers in others), *first[1:]]


class Regime(Document):
    """A second function, which takes over gradually as a quantity goes from the start of `between` to its end."""

    by: Literal["pressure", "bank_deg"]
    between: Span
    function: Polynomial


class Control(Document):
    function: Polynomial
    regime: Regime | None = None
    pressure_power: float = Field(default=1.0, ge=0, le=1, multiple_of=0.5)
    """1 where the stick moves a surface, 0.5 where it commands a rate, 0 where it commands a load."""
    fitted_over: Span = (0.0, 0.0)
    """The range of the first input. Its higher powers are held at these ends."""
    travel: Span = (-1.0, 1.0)
    """How far the pilot may move the control. An elevator or aileron whose travel ends at 0 may pass that by feel."""
    delay_s: float = Field(default=0.0, ge=-5, le=5)
    """From the recorded stick to its effect. The pilot waits as long before judging what the stick did."""
    rmse: NonNegativeFloat | None = None
    """On blocks of time left out of the fit."""
    r2: float | None = None

    def functions(self) -> list[Polynomial]:
        return [self.function, self.regime.function] if self.regime else [self.function]

    @property
    def degree(self) -> int:
        return max((len(powers) for function in self.functions() for powers in function.terms.values()), default=0)


class Envelope(Document):
    """The flight that the recording covered."""

    speed_mps: tuple[NonNegativeFloat, PositiveFloat]
    alt_m: Span
    load_g: Span
    lift: PositiveFloat
    """The highest load per unit of dynamic pressure: the g that it would give at 200 m/s at sea level."""
    attack_deg: float = 30.0
    """The highest angle of attack."""
    least_attack_deg: float = -10.0
    """The lowest."""
    roll_rate_dps: PositiveFloat


class Performance(Document):
    """Forces as shares of the weight, by which the pilot judges whether a manoeuvre can be flown."""

    thrust: NonNegativeFloat = 0.3
    """At full throttle, at sea level."""
    parasitic_drag: NonNegativeFloat = 0.1
    induced_drag: NonNegativeFloat = 0.01
    lift_per_deg: PositiveFloat = 0.8
    """Of angle of attack."""


class ErrorRow(Document):
    """The cross-validated error of polynomials of degree 1 to 4 from one input to one output."""

    output: str
    input: str
    mse: list[float]
    r2: list[float]


class ControlMapping(Document):
    format_version: Literal[1] = 1
    kind: Literal["controls"] = "controls"
    name: str = ""
    notes: list[str] = Field(default_factory=list)
    elevator: Control
    aileron: Control
    rudder: Control | None = None
    throttle: Control | None = None
    pulls_aside: bool = False
    """As under a propeller. The pilot then trims the rudder, even if it has no function."""
    envelope: Envelope
    performance: Performance = Field(default_factory=Performance)
    errors: list[ErrorRow] = Field(default_factory=list)
    """For reports. It does not affect the flying."""

    @model_validator(mode="after")
    def _can_be_flown(self) -> Self:
        for name, control in self.controls().items():
            _check_control(name, control)
        for name in ("speed_mps", "alt_m", "load_g"):
            _check_span(f"envelope.{name}", getattr(self.envelope, name))
        if max(map(abs, self.envelope.alt_m)) > _HIGHEST_M:
            raise ValueError(f"envelope.alt_m lies outside the air. Keep it within {_HIGHEST_M:,.0f} m of sea level.")
        if not self.envelope.load_g[0] <= 1 < self.envelope.load_g[1]:
            raise ValueError("envelope.load_g leaves out level flight. Let it run from 1 or less to more than 1.")
        return self

    def controls(self) -> dict[str, Control]:
        return {name: control for name in INPUTS if (control := getattr(self, name))}

    def without_errors(self) -> Self:
        return self.model_copy(update={"errors": []})

    def sentences(self) -> list[str]:
        (slow, fast), (low, high), (push, pull) = self.envelope.speed_mps, self.envelope.alt_m, self.envelope.load_g
        return [
            *(_described(name, control) for name, control in self.controls().items()),
            f"The envelope is {slow:.0f} to {fast:.0f} m/s, {low:,.0f} to {high:,.0f} m, {push:.1f} to {pull:.1f} g, "
            f"and rolls of up to {self.envelope.roll_rate_dps:.0f}°/s.",
            *self.notes,
            *self.shortcomings(),
        ]

    def shortcomings(self) -> list[str]:
        """Return what the recording did not show, and what that means in flight."""
        (push_g, pull_g), roll_dps = self.envelope.load_g, self.envelope.roll_rate_dps
        found = [
            f"The recording only ever moved the {name} one way from neutral. Where the aircraft needs the other way, "
            f"the pilot uses up to {MOST_TRIM:.0%} of it by feel."
            for name, control in (("elevator", self.elevator), ("aileron", self.aileron))
            if 0.0 in control.travel
        ]
        if push_g >= LEAST_PUSH_G:
            found.append(f"The pilot never unloads below {push_g:.1f} g, and so is slow to lower the nose.")
        if pull_g < LEAST_FIGURE_G:
            found.append(f"With {pull_g:.1f} g the pilot declines any loop, split-S or Immelmann.")
        if pull_g < 1.0 / math.cos(TURN_BANK):
            bank_deg = math.degrees(math.acos(1.0 / pull_g))
            found.append(f"A level turn can have no more than {bank_deg:.0f}° of bank.")
        if roll_dps < _SLOW_ROLL_DPS:
            found.append(f"Rolling inverted takes {180.0 / roll_dps:.0f} s, so a split-S or an Immelmann may stray.")
        return found


def _described(name: str, control: Control) -> str:
    text = f"The {name} is a polynomial of degree {control.degree} in {INPUTS[name][0].replace('_', ' ')}"
    if control.regime:
        text += ", one for " + (
            "slow and one for fast" if control.regime.by == "pressure" else "level and one for banked"
        )
        text += " flight"
    if control.rmse is not None and control.r2 is not None:
        text += f": error {control.rmse:.3f} RMS and R² {control.r2:.2f} on blocks of time left out"
    return text + "."


def _check_span(place: str, span: Span) -> None:
    if span[0] > span[1]:
        raise ValueError(f"{place} runs from {span[0]:g} down to {span[1]:g}. Give the lower end first.")


def _check_control(name: str, control: Control) -> None:
    _check_span(f"{name}.travel", control.travel)
    _check_span(f"{name}.fitted_over", control.fitted_over)
    if control.regime:
        _check_span(f"{name}.regime.between", control.regime.between)
    for function in control.functions():
        for term, powers in function.terms.items():
            if term not in INPUTS[name]:
                raise ValueError(f"the {name} has no input {term!r}. Use one of: {', '.join(INPUTS[name])}.")
            most = MAX_DEGREE if term == INPUTS[name][0] else 1
            if len(powers) > most:
                raise ValueError(f"the {name} has {len(powers)} coefficients for {term!r}. Give at most {most}.")


def read_mapping(path: PathLike) -> ControlMapping:
    content = read_json(path)
    if not isinstance(content, dict) or content.get("kind") != "controls":
        raise WakelineError(f"{path}: is no control mapping. Make one with `wakeline map-controls`.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise WakelineError(
            f"{path}: has format_version {version}, and this wakeline reads up to {FORMAT_VERSION}. Upgrade wakeline."
        )
    return validated(ControlMapping, content, path)


def write_mapping(mapping: ControlMapping, path: PathLike) -> None:
    write_json(mapping.model_dump(mode="json", exclude_none=True), path)
