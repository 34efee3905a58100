"""AIS messages as columns. pyais decodes names and sizes, and says at which bits each message has its position."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyais.bit_vector import bit_vector
from pyais.exceptions import AISBaseException
from pyais.messages import MSG_CLASS

from wakeline.compiled import Floats, Ints, kernel
from wakeline.formats.nmea.scan import VDO, Sentences
from wakeline.formats.scanning import Bytes, as_array, hashed
from wakeline.geometry.units import KNOT_MPS

NO_VESSEL_TYPES = (4, 21)  # a base station, an aid to navigation
AIRCRAFT_TYPE = 9
_POSITION_TYPES = (1, 2, 3, 18, 19, 27, AIRCRAFT_TYPE, *NO_VESSEL_TYPES)
_COLUMNS = {
    "mmsi": "mmsi",
    "lat": "lat",
    "lon": "lon",
    "speed": "speed_mps",
    "course": "course_deg",
    "heading": "heading_deg",
    "alt": "alt_m",
    "status": "nav_status",
}
_TOO_HIGH_M = 4094  # this or higher; one more means not available
_NO_STATUS, _FIRST_REGIONAL_TYPE = 15, 100
_SIDES = ("to_bow", "to_stern", "to_port", "to_starboard")
STATIC_NUMBERS = ("ship_type", *(f"{side}_m" for side in _SIDES))
_STATIC_TYPES = (21, 19, 24, 5)  # the most trusted last
_FRAGMENTS_WITHIN = 1000  # sentences; later, the same sequence id belongs to another message


@dataclass(frozen=True)
class Messages:
    """Whole messages, in the order of the log."""

    data: Bytes
    sentence: Ints  # the first of each
    start: Ints
    bits: Ints

    def field(self, rows: Ints, offset: int, width: int, signed: bool = False) -> Floats:
        """Return a field of some messages; NaN where a message ends before it does."""
        return _field(self.data, self.start[rows], self.bits[rows], offset, width, signed)

    def hashes(self, rows: Ints) -> Ints:
        return _hashes(self.data, self.start[rows], self.bits[rows])


def assembled(data: bytes, sentences: Sentences) -> tuple[Messages, int]:
    """Return the whole messages, and the number of fragments that belong to none."""
    ais = sentences.kind <= VDO
    begins = ais & (sentences.fragments[:, 0] == 1)
    parts = np.flatnonzero(ais & ~begins)
    following = np.zeros(len(ais), dtype=np.int16)  # how far on the next fragment is
    pending: dict[int, list[int]] = {}
    lost = len(parts)
    for row, channel, (count, part, _) in zip(
        parts.tolist(), sentences.channel[parts].tolist(), sentences.fragments[parts].tolist(), strict=True
    ):
        if part == 1:
            pending[channel] = [row]
        elif len(rows := pending.get(channel, [])) == part - 1 and row - rows[0] < _FRAGMENTS_WITHIN:
            rows.append(row)
            if part == count:
                del pending[channel]
                begins[rows[0]], lost = True, lost - count
                for earlier, later in pairwise(rows):
                    following[earlier] = later - earlier
    first = np.flatnonzero(begins)
    payloads, starts, bits = _joined(as_array(data), first, following, sentences.spans, sentences.fragments)
    return Messages(payloads, first, starts, bits), lost


def positions(messages: Messages) -> tuple[Ints, dict[str, Any]]:
    """Return which messages are position reports, and their type, MMSI and measurements."""
    types = messages.field(np.arange(len(messages.start)), 0, 6)
    rows = np.flatnonzero(np.isin(types, _POSITION_TYPES))
    types = types[rows].astype(np.int8)
    found = {name: np.full(len(rows), np.nan) for name in _COLUMNS if name != "alt" or AIRCRAFT_TYPE in types}
    for message_type in _POSITION_TYPES:
        some, offset = np.flatnonzero(types == message_type), 0
        for field in MSG_CLASS[message_type].fields() if len(some) else ():
            if field.name in found:
                found[field.name][some] = messages.field(
                    rows[some], offset, *map(field.metadata.get, ("width", "signed"))
                )
            offset += field.metadata["width"]
    coarse, aircraft = types == 27, types == AIRCRAFT_TYPE
    found["speed"][found["speed"] == np.where(coarse, 63, 1023)] = np.nan
    found["status"][found["status"] == _NO_STATUS] = np.nan
    if "alt" in found:
        found["alt"][found["alt"] >= _TOO_HIGH_M] = np.nan
    for name in ("lat", "lon"):
        found[name] /= np.where(coarse, 600, 600_000)
    found["speed"] *= np.where(coarse | aircraft, KNOT_MPS, KNOT_MPS / 10)
    found["course"] /= np.where(coarse, 1, 10)
    return rows, {"type": types, **{_COLUMNS[name]: values for name, values in found.items()}}


def particulars(messages: Messages) -> dict[int, dict[str, Any]]:
    """Return by MMSI the name, type and dimensions that it last gave."""
    everything = np.arange(len(messages.start))
    types = messages.field(everything, 0, 6)
    known: dict[int, dict[str, Any]] = {}
    for message_type in _STATIC_TYPES:
        rows = everything[types == message_type]
        key = 4 * messages.field(rows, 8, 30) + (messages.field(rows, 38, 2) if message_type == 24 else 0)
        for row in rows[~pd.Index(key).duplicated(keep="last") & ~np.isnan(key)].tolist():
            start, bits = int(messages.start[row]), int(messages.bits[row])
            payload = messages.data[start : start + (bits + 5) // 6].tobytes()
            try:
                message = MSG_CLASS[message_type].from_vector(bit_vector(payload, -bits % 6))
            except (AISBaseException, ValueError):
                continue
            known.setdefault(int(message.mmsi), {}).update(_facts(message))
    return known


def _facts(message: Any) -> dict[str, Any]:
    sides = {f"{side}_m": getattr(message, side, None) or 0 for side in _SIDES}
    facts = {
        "name": (getattr(message, "shipname", None) or getattr(message, "full_name", None) or "").strip("@ "),
        "ship_type": code if (code := int(getattr(message, "ship_type", None) or 0)) < _FIRST_REGIONAL_TYPE else 0,
    }
    return {name: value for name, value in facts.items() if value} | (sides if any(sides.values()) else {})


@kernel
def _joined(
    data: Bytes, first: Ints, following: NDArray[np.int16], spans: Ints, fragments: NDArray[np.int8]
) -> tuple[Bytes, Ints, Ints]:
    """Return the payloads end to end, with the start and the length in bits of each."""
    payloads, to = np.zeros(len(data), dtype=np.uint8), 0  # the part that is never written takes no memory
    starts, bits = np.zeros(len(first), dtype=np.int64), np.zeros(len(first), dtype=np.int64)
    for message in range(len(first)):
        starts[message], row, step = to, first[message], 1
        while step:
            for place in range(spans[row, 0], spans[row, 1]):
                payloads[to], to = data[place], to + 1
            bits[message], step = 6 * (to - starts[message]) - fragments[row, 2], following[row]
            row += step
    return payloads, starts, bits


@kernel
def _field(data: Bytes, starts: Ints, bits: Ints, offset: int, width: int, signed: bool) -> Floats:
    values = np.zeros(len(starts))
    first, end = offset // 6, (offset + width + 5) // 6
    for row in range(len(starts)):
        if bits[row] < offset + width:
            values[row] = np.nan
            continue
        value = 0
        for place in range(starts[row] + first, starts[row] + end):
            value = value << 6 | (data[place] - 48 - 8 * (data[place] >= 96))
        value = value >> (6 * end - offset - width) & ((1 << width) - 1)
        values[row] = value - (1 << width) if signed and value >> (width - 1) else value
    return values


@kernel
def _hashes(data: Bytes, starts: Ints, bits: Ints) -> Ints:
    hashes = np.zeros(len(starts), dtype=np.int64)
    for row in range(len(starts)):
        hashes[row] = hashed(data, starts[row], starts[row] + bits[row] // 6)
    return hashes
