"""One compiled pass over an NMEA log, which finds each sound sentence and the time written beside it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, kernel, subkernel
from wakeline.formats import limits
from wakeline.formats.scanning import (
    BACKSLASH,
    COMMA,
    NEWLINE,
    RETURN,
    SPACE,
    Bytes,
    as_array,
    hashed,
    hex_digit,
    most_lines,
    number,
)
from wakeline.formats.tables.counts import EPOCH_FROM_S
from wakeline.formats.text import line_numbers

_NAMES = ("VDM", "VDO", "RMC", "GLL", "GGA", "ZDA", "GHP", "HDT", "THS", "HDG", "HDM", "VTG")
VDM, VDO, RMC, GLL, GGA, ZDA, PGHP, HDT, THS, HDG, HDM, VTG = range(len(_NAMES))
_CODES = np.array([int.from_bytes(name.encode()) for name in _NAMES])
_BANG, _DOLLAR, _STAR, _COLON, _DASH, _C, _G, _S, _ZERO = (ord(character) for character in "!$*:-cgs0")
_FIELDS = 11
_SHORTEST_DATE = 12


class Sentences(NamedTuple):
    """The sentences that we read, in the order of the log."""

    kind: NDArray[np.int8]
    stamp: Floats  # epoch time from before or after the sentence, or from its tag block
    spans: Ints  # start and end of an AIS payload, then of text beside the sentence that may be a time
    fragments: NDArray[np.int8]  # how many the message has, which this is, and its fill bits
    channel: Ints  # what the fragments of one message share
    fields: Floats  # one row for each sentence that is not AIS; see `letter`


def letter(character: str) -> float:
    """Return what `fields` holds for a field that is this letter."""
    return -1000.0 - ord(character)


def of_kind(sentences: Sentences, kind: int) -> tuple[Ints, Floats]:
    """Return the sentences of a kind that is not AIS, and their fields."""
    rows = np.flatnonzero(sentences.kind == kind)
    if not len(rows):
        return rows, sentences.fields[:0].T
    return rows, sentences.fields[sentences.kind[sentences.kind > VDO] == kind].T


def scan(data: bytes, source: str) -> tuple[Sentences, int, list[int], bool]:
    """Return the sentences, the number of broken lines, the first of those, and whether there are several sources."""
    lines = most_lines(as_array(data))
    limits.check(source, lines, 2 * limits.ROWS, "lines")
    found = Sentences(
        np.empty(lines, np.int8),
        np.empty(lines),
        np.empty((lines, 4), np.int64),
        np.empty((lines, 3), np.int8),
        np.empty(lines, np.int64),
        np.empty((lines, _FIELDS)),
    )
    broken_at = np.empty(limits.BROKEN_LINES_NAMED, np.int64)
    count, others, broken, merged = _scan(as_array(data), *found, broken_at)
    sentences = Sentences._make([*(column[:count] for column in found[:-1]), found.fields[:others]])
    return sentences, broken, line_numbers(data, broken_at[:broken].tolist()), merged


@subkernel
def _find(data: Bytes, at: int, end: int, byte: int) -> int:
    while at < end and data[np.uint64(at)] != byte:
        at += 1
    return at


@subkernel
def _checked_end(data: Bytes, at: int, end: int) -> int:
    """Return the place of the `*` if the checksum after it is right, or -1."""
    checksum = 0
    while at < end and data[np.uint64(at)] != _STAR:
        checksum ^= data[np.uint64(at)]
        at += 1
    sound = at + 2 < end and hex_digit(data[at + 1]) == checksum >> 4 and hex_digit(data[at + 2]) == checksum & 15
    return at if sound else -1


@subkernel
def _epoch(data: Bytes, at: int, end: int) -> float:
    value, after = number(data, at, end)
    return value if value >= EPOCH_FROM_S and (after == end or hex_digit(data[after]) < 0) else np.nan


@subkernel
def _tags(data: Bytes, at: int, end: int) -> tuple[float, int, int]:
    """Return a tag block's time, its group and its source, or NaN and 0."""
    stamp, group, source = np.nan, 0, 0
    while at + 2 < end:
        after = _find(data, at, end, COMMA)
        if data[at] == _C and data[at + 1] == _COLON:
            stamp = _epoch(data, at + 2, after)
        elif data[at] == _G and data[at + 1] == _COLON:
            count_at = _find(data, at, after, _DASH)
            group = hashed(data, count_at, after)
        elif data[at] == _S and data[at + 1] == _COLON:
            source = hashed(data, at, after)
        at = after + 1
    return stamp, group, source


@subkernel
def _ais(data: Bytes, at: int, star: int, row: int, spans: Ints, fragments: NDArray[np.int8]) -> int:
    """Store an AIS sentence that starts at its talker. Return what its fragments share, or 0 if it is broken."""
    comma = COMMA
    if at + 10 >= star or data[at + 7] != COMMA or data[at + 9] != COMMA:
        return 0
    count, part = data[at + 6] - _ZERO, data[at + 8] - _ZERO
    start = _find(data, _find(data, at + 10, star, comma) + 1, star, comma) + 1
    end = _find(data, start, star, comma)
    if not 1 <= part <= count <= 9 or end >= star:
        return 0
    for place in range(start, end):
        if not (48 <= data[np.uint64(place)] <= 87 or 96 <= data[np.uint64(place)] <= 119):
            return 0
    fill = data[end + 1] - _ZERO
    spans[row, 0], spans[row, 1] = start, end
    fragments[row, 0], fragments[row, 1], fragments[row, 2] = count, part, fill if 0 <= fill < 6 else 0
    return (hashed(data, at, at + 7) + 3 * hashed(data, at + 10, start)) | 1 if count > 1 else 1


@subkernel
def _store_fields(data: Bytes, at: int, star: int, row: int, fields: Floats) -> None:
    for place in range(_FIELDS):
        end = _find(data, at, star, COMMA)
        value, after = number(data, at, end)
        fields[row, place] = value if after == end else -1000.0 - data[at] if end == at + 1 else np.nan
        at = end + 1


@subkernel
def _kind(data: Bytes, at: int, name_end: int) -> int:
    """Return the kind of the sentence that starts here, from any talker, or -1 if we do not read it."""
    if 5 <= name_end - at <= 6:
        code = data[name_end - 3] << 16 | data[name_end - 2] << 8 | data[name_end - 1]
        for kind in range(len(_CODES)):
            if code == _CODES[kind] and (kind == PGHP) == (name_end - at == 5):
                return kind
    return -1


@subkernel
def _last_field(data: Bytes, start: int, end: int) -> int:
    last = end
    while last > start and data[last - 1] != COMMA:
        last -= 1
    while last < end and data[last] <= SPACE:
        last += 1
    return last


@kernel
def _scan(
    data: Bytes,
    kinds: NDArray[np.int8],
    stamps: Floats,
    spans: Ints,
    fragments: NDArray[np.int8],
    channels: Ints,
    fields: Floats,
    broken_at: Ints,
) -> tuple[int, int, int, bool]:
    row = others = broken = source = 0
    merged = False
    end, tagged, group = -1, np.nan, 0
    while end + 1 < len(data):
        start = end = end + 1
        while end < len(data) and data[np.uint64(end)] != NEWLINE and data[np.uint64(end)] != RETURN:
            end += 1
        while start < end and (data[start] <= SPACE or data[start] == 34 or data[start] == 91):  # a quote, a bracket
            start += 1
        at = start
        while at < end and data[at] != _BANG and data[at] != _DOLLAR and data[at] != BACKSLASH:
            at += 1
        before, sound = at, at < end or start == end
        while at < end and data[at] == BACKSLASH:
            close = _find(data, at + 1, end, BACKSLASH)
            star = _find(data, at + 1, close, _STAR)
            sound &= close < end and (star == close or _checked_end(data, at + 1, close) >= 0)
            stamp, its_group, its_source = _tags(data, at + 1, star)
            if sound and its_source:
                merged, source = merged or (source != 0 and source != its_source), its_source
            tagged, group = stamp if stamp > 0 else tagged, its_group if its_group else group
            at = close + 1
        while at < end and data[at] <= SPACE:
            at += 1
        if sound and at >= end:  # an empty line, or a tag block for the next
            continue
        star = _checked_end(data, at + 1, end) if sound and (data[at] == _BANG or data[at] == _DOLLAR) else -1
        name_end = _find(data, at, star, COMMA)
        kind = _kind(data, at, name_end) if name_end < star else -1
        channel = _ais(data, at + 1, star, row, spans, fragments) if 0 <= kind <= VDO else 1
        if star < 0 or not channel:
            if broken < len(broken_at):
                broken_at[broken] = start
            broken += 1
            if others and row and kinds[row - 1] == PGHP:  # its time was for this line
                fields[others - 1, 0] = np.nan
        elif kind >= 0:
            last = _last_field(data, star + 3, end)
            stamp = tagged if tagged > 0 else _epoch(data, start, before)
            stamps[row] = stamp if stamp > 0 else _epoch(data, last, end)
            spans[row, 2], spans[row, 3] = (start, before) if before - start >= _SHORTEST_DATE else (star + 3, end)
            kinds[row], channels[row] = kind, group if group else channel
            if kind > VDO:
                _store_fields(data, name_end + 1, star, others, fields)
                others += 1
            row += 1
        tagged, group = np.nan, 0
    return row, others, broken, merged
