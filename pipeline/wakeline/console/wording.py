"""What the layers below say, in an instructor's words: fields by their captions, speeds in knots, heights in feet."""

import logging
import re
from collections.abc import Iterator

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from wakeline.errors import WakelineError
from wakeline.geometry.units import FOOT_M, KNOT_MPS
from wakeline.runtime.parts import Place, PlacedError
from wakeline.study.workspace import Workspace

_NUMBER = r"(-?\d[\d,]*(?:\.\d+)?)"
_HEIGHT_KEY = re.compile(r"(alt|above|above_opponent|floor|height)_m$")
_HEIGHT = re.compile(
    r"(?:(?<=height of )|(?<=height above )|(?<=level at )|(?<=slow at )|(?<=stay above )|(?<=cannot hold ))"
    rf"{_NUMBER} m\b(?!/)|{_NUMBER} m(?= above| below)"
)
_METRES = re.compile(rf"{_NUMBER} m\b(?!/)")
_CLIMB = re.compile(rf"(?:(?<=climbing at )|(?<=descending at )){_NUMBER} m/s\b")
_SPEED = re.compile(rf"(?:{_NUMBER} to )?{_NUMBER} m/s(?![\w²])")
_BOTH_UNITS = re.compile(rf"{_NUMBER} m \(([\d,]+ ft)\)")
# A cure for the command line, which the console has no use for.
_OTHER_COMMANDS = re.compile(
    r"(?<=\.) [^.]*(?:--(?:role|start|end|entity|recording|demonstrations)\b|`wakeline )[^.]*\."
)
_READING_PAIRS = re.compile(r"--(column|unit)((?: (?:--\1 )?\w+=(?:'[^']*'|\"[^\"]*\"|[^\s,;]*[^\s,;.]))+)")
_READING_OPTION = re.compile(r"--(column|unit|date-order|origin|kind)\b( -?[\d.]*\d,-?[\d.]*\d| LAT,LON)?")
_CAPTIONS = {
    "alt_m": "height",
    "lat": "latitude",
    "lon": "longitude",
    "entity": "name",
    "controller": "controller's name",
    "maneuver": "manoeuvre",
}
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}


def in_screen_units(text: str) -> str:
    text = _BOTH_UNITS.sub(r"\2", text)
    text = _HEIGHT.sub(lambda found: _feet(found[1] or found[2]), text)
    text = _CLIMB.sub(lambda found: f"{_value(found[1]) * 60 / FOOT_M:,.0f} ft/min", text)
    return _SPEED.sub(
        lambda found: (
            " to ".join(f"{round(_value(each) / KNOT_MPS, 1):g}" for each in found.groups() if each) + " knots"
        ),
        text,
    ).replace(", in metres per second", "")


def check_words(name: str, text: str) -> str:
    """Return one of a verdict's checks, which is named after what it measures."""
    return _METRES.sub(lambda found: _feet(found[1]), text) if _HEIGHT_KEY.search(name) else in_screen_units(text)


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def _feet(metres: str) -> str:
    return f"{_value(metres) / FOOT_M:,.0f} ft"


def with_study_settings(text: str) -> str:
    """Return a message with the options for reading a file as the keys of params.yaml, which the console follows."""

    def pairs(found: re.Match[str]) -> str:
        listed = found[2].strip().replace(f" --{found[1]} ", ", ").replace("=", ": ")
        return f"{found[1]}s: {{{listed}}}"

    def key(found: re.Match[str]) -> str:
        name = {"column": "columns", "unit": "units"}.get(found[1], found[1].replace("-", "_"))
        return f"{name}: [{found[2].strip()}]" if found[2] else name

    said = _READING_OPTION.sub(key, _READING_PAIRS.sub(pairs, text))
    if said == text:
        return text
    said = re.sub(r"\bPass (kind|date_order) ", r"Set \1 to ", said)
    said = re.sub(r"\b([Pp])ass (?=\w+: )", lambda found: "Set " if found[1] == "P" else "set ", said)
    return f"{said} That goes under ingest in the study's params.yaml."


def cause_of(error: Exception, workspace: Workspace) -> str:
    """Return what to tell the page. An error that was not foreseen is logged in full."""
    if not isinstance(error, WakelineError | OSError):
        logging.error("The console met an unforeseen error", exc_info=error)
        return "That failed. The terminal that runs the console has the cause."
    causes = list(_causes(error))
    if in_file := next((each for each in causes if str(each).startswith(str(workspace.root))), None):
        text = workspace.shortened(str(in_file))  # it is mended in the file's own terms
        return with_study_settings(_OTHER_COMMANDS.sub("", text))
    text = str(error)
    if invalid := next((each for each in causes if isinstance(each, ValidationError)), None):
        text = _typed_wrongly(invalid.errors()[0]) or text
    if text == str(error) and (placed := next((each for each in causes if isinstance(each, PlacedError)), None)):
        text = f"{_caption(placed.place).capitalize()}: {placed}"
    return with_study_settings(_OTHER_COMMANDS.sub("", in_screen_units(workspace.shortened(text))))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _typed_wrongly(fault: ErrorDetails) -> str | None:
    caption, limits = _caption(fault["loc"]), fault.get("ctx", {})
    if fault["type"] in ("missing", "string_too_short") or fault["input"] is None:
        return f"The {caption} is missing. Fill it in."
    if fault["type"] == "string_too_long":
        return f"The {caption} is too long. It may have {limits['max_length']} characters."
    for bound, words in _BOUNDS.items():
        if bound in limits:
            return f"The {caption} must be {words} {_measure(_key(fault['loc']), limits[bound])}."
    return None


def _key(place: Place) -> str:
    return next((key for key in reversed(place) if isinstance(key, str)), "scenario")


def _caption(place: Place) -> str:
    key = _key(place)
    return _CAPTIONS.get(key) or re.sub(r"_(m|mps|deg|dps|s)$", "", key).replace("_", " ")


def _measure(key: str, value: float) -> str:
    if _HEIGHT_KEY.search(key):
        return f"{value / FOOT_M:,.0f} ft"
    if key == "climb_mps":
        return f"{value * 60 / FOOT_M:,.0f} ft/min"
    units = {"m": " m", "mps": " m/s", "deg": "°", "lat": "°", "lon": "°", "dps": "°/s", "s": " s"}
    return f"{value:,.10g}{units.get(key.rpartition('_')[2], '')}"
