"""A control mapping from demonstrations, or the reason why they cannot support one."""

from collections.abc import Sequence

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.learning.controls.envelope import envelope_of, performance_of, pulls_aside
from wakeline.learning.controls.errors import error_table
from wakeline.learning.controls.flying import Flying, flying_in, reports_of
from wakeline.learning.controls.functions import Form, best_form, control_of
from wakeline.runtime.flight.inputs import INPUTS
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.states import ATTITUDE
from wakeline.traces.demonstration import Demonstration

_ESSENTIAL = ("elevator", "aileron")
_LEAST_ROWS = 300  # half a minute
_LEAST_TRAVEL = 0.004  # standard deviation
_LEAST_LOAD_SPAN_G, _LEAST_ROLL_RATE_DPS = 0.3, 5.0
_GOOD_R2 = 0.8
_LEAST_R2 = {"elevator": 0.5, "aileron": 0.5, "rudder": 0.5, "throttle": 0.25}


def fit_controls(demonstrations: Sequence[Demonstration]) -> ControlMapping:
    """Return the mapping of the aircraft in these demonstrations. They are refused if it would not fly."""
    who = f"{demonstrations[0].entity_id} in {demonstrations[0].recording.name}"
    who += f" (and {len(demonstrations) - 1} more)" if len(demonstrations) > 1 else ""
    flying = _usable_flying(demonstrations, who)
    forms, controls, notes = {}, {}, []
    moved = {name: np.isfinite(flying.stick[place].sum(axis=0)) for place, name in enumerate(INPUTS)}
    for name in INPUTS:
        rows = flying.rows(moved[name])
        if len(rows) < _LEAST_ROWS or Form(name).position(rows).std() < _LEAST_TRAVEL:
            if name in _ESSENTIAL:
                raise NothingToLearnError(f"{who}: the {name} hardly moves. Record turns, climbs and dives.")
            notes.append(f"The {name} was not used, so it has no function.")
            continue
        form = best_form(name, rows)
        control = control_of(form, rows)
        slopes = form.slopes(rows)
        try:
            _check_function(name, control.r2 or 0.0, slopes)
        except NothingToLearnError as fault:
            if name in _ESSENTIAL:
                raise NothingToLearnError(
                    f"{who}: the {name} cannot be mapped, as {fault}. Check that its column is this aircraft's and on "
                    "the same clock, and choose a stretch of manoeuvring flight with --start and --end."
                ) from None
            notes.append(f"The {name} has no function, as {fault}.")
            continue
        forms[name], controls[name] = form, control
        if name in _ESSENTIAL and (control.r2 or 0.0) < _GOOD_R2:
            notes.append(f"The {name}'s fit is rough, so flying will lean on the pilot's adapting. Record more.")
        if name != "rudder" and np.median(slopes) < 0:
            notes.append(f"The {name} acts the other way round from usual, and the mapping keeps it so.")
    envelope = envelope_of(flying)
    power = np.nan_to_num(forms.get("throttle", Form("throttle")).position(flying), nan=0.6)
    if "throttle" in forms and np.median(forms["throttle"].slopes(flying.rows(moved["throttle"]))) < 0:
        power = 1.0 - power
    return ControlMapping(
        name=demonstrations[0].controller,
        notes=notes,
        **controls,
        pulls_aside=pulls_aside(flying),
        envelope=envelope,
        performance=performance_of(flying, power, envelope),
        errors=error_table(forms, flying),
    )


def _usable_flying(demonstrations: Sequence[Demonstration], who: str) -> Flying:
    lacking = [
        name
        for name in (*_ESSENTIAL, *ATTITUDE, "alt_m")
        if not any(np.isfinite(shown.recording.column(name)[reports_of(shown)]).any() for shown in demonstrations)
    ]
    if lacking:
        what = "stick data" if lacking[0] in _ESSENTIAL else "full attitude and height"
        raise NothingToLearnError(
            f"{who} has no {what}: it lacks {', '.join(lacking)}. A control mapping needs a recording with these; "
            "without one, `wakeline learn` makes a controller that commands rates."
        )
    flying = flying_in(demonstrations)
    if flying is None or len(flying) < _LEAST_ROWS:
        raise NothingToLearnError(
            f"{who} has under 30 s of flight with stick, position and attitude reported about once a second or "
            "more. Give a longer or a denser recording."
        )
    envelope = envelope_of(flying)
    load_span_g = np.ptp(np.percentile(flying.settled_g, (1.0, 99.0)))
    if load_span_g < _LEAST_LOAD_SPAN_G or envelope.roll_rate_dps < _LEAST_ROLL_RATE_DPS:
        raise NothingToLearnError(
            f"{who} has too little excitation to show what the stick does: its load varies by {load_span_g:.2f} g "
            f"and it rolls at up to {envelope.roll_rate_dps:.1f}°/s. Record turns, climbs and dives."
        )
    return flying


def _check_function(name: str, r2: float, slopes: np.ndarray) -> None:
    if r2 < _LEAST_R2[name]:
        raise NothingToLearnError(
            f"the motion explains too little of it (R² {r2:.2f} on blocks left out, and {_LEAST_R2[name]} is needed)"
        )
    if name != "rudder" and not np.mean(np.sign(slopes) != np.sign(np.median(slopes))) < 0.02:
        raise NothingToLearnError("it seems to act one way at some times and the other way at others")
