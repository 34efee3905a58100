"""One compiled pass over an ACMI file, which keeps each object's state and writes a row for each position."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.formats import limits
from wakeline.formats.scanning import (
    BACKSLASH,
    COMMA,
    MIX,
    NEWLINE,
    RETURN,
    SPACE,
    Bytes,
    as_array,
    hashed,
    hex_digit,
    inner,
    most_lines,
    number,
    uncounted,
)

TRANSFORM = ("lon", "lat", "alt_m", "roll_deg", "pitch_deg", "heading_deg")
PROPERTIES = {
    "elevator": "PitchControlPosition",
    "aileron": "RollControlPosition",
    "rudder": "YawControlPosition",
    "throttle": "Throttle",
    "length_m": "Length",
    "width_m": "Width",
    "speed_mps": "WakelineSpeed",
    "course_deg": "WakelineCourse",
    "ship_type": "WakelineShipType",
    "nav_status": "WakelineStatus",
    "to_bow_m": "WakelineToBow",
    "to_port_m": "WakelineToPort",
}
CHANNELS = (*TRANSFORM, *PROPERTIES)
TEXTS = ("Type", "Name", "Shape", "Color", "Coalition", "WakelineEntity", "WakelineRecording")
GLOBALS = ("ReferenceTime", "ReferenceLongitude", "ReferenceLatitude", "FileType")
NULLS = "WakelineNulls"  # a bit for each of CHANNELS that has become unknown, which ACMI has no way to say
# The further columns of a description. A life lasts from an id's first line to its removal, and goes by the number of
# its first description. That one's END is the frame in which the object was removed or hidden, or -1.
ID, LIFE, END = range(len(TEXTS), len(TEXTS) + 3)

# What counts for the heading and the three channels after it, where only it is logged.
_STAND_INS = ("HDG", "PitchControlInput", "RollControlInput", "YawControlInput")
# A key's slot is its place here.
_KEYS = (*TRANSFORM, *PROPERTIES.values(), *_STAND_INS, "Visible", NULLS, *TEXTS, *GLOBALS)
_HEADING, _STICK, _CHANNELS = CHANNELS.index("heading_deg"), len(TRANSFORM), len(CHANNELS)
_STATES = _CHANNELS + len(_STAND_INS)
_VISIBLE, _NULLS, _FIRST_TEXT, _FIRST_GLOBAL = map(_KEYS.index, ("Visible", NULLS, TEXTS[0], GLOBALS[0]))
_HEADER = _KEYS.index("FileType")
_FRAME, _REMOVAL, _SLASH, _EQUALS, _BAR, _T, _F = (ord(character) for character in "#-/=|TF")
_BYTE_ORDER_MARK = 0xEF
_DESCRIPTION, _LAST_ROW, _FILE, _USED = range(4)  # the columns of an object
# The counts. PARTIAL is of the lines whose `T=` omits the longitude or the latitude.
ROWS, FRAMES, DESCRIPTIONS, WORDS, EVENTS, OBJECTS, BROKEN, UNDER_ID_0, PARTIAL, MERGED, RETURNED, FULL = range(12)


class Scan(NamedTuple):
    """Arrays sized for the worst case, of which only the part that is used takes up memory."""

    counts: Ints
    values: Floats  # by channel and row
    first_rows: Ints  # of each channel: earlier rows were never written
    row_frames: NDArray[np.int32]
    row_descriptions: NDArray[np.int32]
    frames_s: Floats  # each header also counts as a frame, at time 0
    descriptions: NDArray[np.int32]  # the word of each of TEXTS and of the id, or -1; then LIFE and END
    words: Ints  # the start and end of each distinct text
    events: Ints  # which of GLOBALS, its word, and the row and frame at which it was set
    broken_at: Ints  # a byte of each of the first broken lines


class _Memory(NamedTuple):
    keys: Ints  # hashes of _KEYS
    table: NDArray[np.int32]  # open addressing over words and ids: 1 + the place in `hashes`
    hashes: Ints
    word_objects: NDArray[np.int32]  # 1 + the object whose id a word is
    objects: Ints
    states: Floats
    fields: Floats


def scan(data: bytes, source: str, own: bool = False, whole_lines: bool = False) -> Scan:
    """Parse the file.

    In our `own`, a text never holds for earlier rows. With `whole_lines`, a number that a line omits is null.
    """
    lines = most_lines(as_array(data))
    limits.check(source, lines, 2 * limits.ROWS, "lines")
    objects = min(lines, limits.ACMI_OBJECTS)
    words = min(len(data) // 2 + 16, 2 * limits.ACMI_OBJECTS)
    found = Scan(
        np.zeros(FULL + 1, np.int64),
        np.empty((_CHANNELS, lines)),
        np.full(_CHANNELS, lines),
        np.empty(lines, np.int32),
        np.empty(lines, np.int32),
        np.zeros(lines),
        np.empty((words, END + 1), np.int32),
        np.empty((words, 2), np.int64),
        np.empty((words, 4), np.int64),
        np.empty(limits.BROKEN_LINES_NAMED, np.int64),
    )
    memory = _Memory(
        np.array([hashed(as_array(key.encode()), 0, len(key)) for key in _KEYS]),
        np.zeros(1 << words.bit_length(), np.int32),
        np.empty(words, np.int64),
        np.zeros(words, np.int32),
        np.empty((objects, 4), np.int64),
        np.empty((objects, _STATES)),
        np.empty(9),
    )
    _scan(as_array(data), own, whole_lines, found, memory)
    limits.check(source, found.counts[FULL] * (limits.ACMI_OBJECTS + 1), limits.ACMI_OBJECTS, "objects")
    return found


@inner
def _word(key: int, at: int, end: int, found: Scan, memory: _Memory) -> int:
    """Return the number of the text with this hash, entering it if it is new."""
    mask = len(memory.table) - 1
    slot = (key * MIX >> 32) & mask
    while memory.table[slot]:
        if memory.hashes[memory.table[slot] - 1] == key:
            return int(memory.table[slot] - 1)
        slot = (slot + 1) & mask
    word = _next(found.counts, WORDS, len(memory.hashes))
    if not found.counts[FULL]:
        memory.table[slot], memory.hashes[word] = word + 1, key
        found.words[word, 0], found.words[word, 1] = at, end
    return word


@inner
def _next(counts: Ints, what: int, capacity: int) -> int:
    """Take a place in an array. When there is none, flag it and give out the last again."""
    if counts[what] == capacity:
        counts[FULL] = 1
    else:
        counts[what] += 1
    return int(counts[what] - 1)


@inner
def _at_break(data: Bytes, at: int) -> bool:
    return bool(at >= len(data) or data[np.uint64(at)] == NEWLINE or data[np.uint64(at)] == RETURN)


@inner
def _skip_spaces(data: Bytes, at: int) -> int:
    while at < len(data) and (data[np.uint64(at)] == SPACE or data[np.uint64(at)] == 9):
        at += 1
    return at


@inner
def _value_end(data: Bytes, at: int, stop: int) -> int:
    """Return the place of the next `stop` or line break that no backslash escapes."""
    while not _at_break(data, at) and data[np.uint64(at)] != stop:
        if data[np.uint64(at)] == BACKSLASH and at + 1 < len(data):
            if data[at + 1] == RETURN and at + 2 < len(data) and data[at + 2] == NEWLINE:
                at += 2
            elif data[at + 1] == COMMA or _at_break(data, at + 1):
                at += 1
        at += 1
    return at


@inner
def _id(data: Bytes, at: int) -> tuple[int, int]:
    """Return an id's key and its end. Hexadecimal ids go by value; some recorders use other letters too."""
    start, value, hexadecimal = at, 0, True
    while at < len(data):
        byte = data[np.uint64(at)]
        digit = hex_digit(byte)
        if digit < 0:
            if not (97 <= byte | 32 <= 122 or byte == 95):
                break
            hexadecimal = False
        value = value << 4 | digit
        at += 1
    return value if hexadecimal and at - start <= 16 else ~hashed(data, start, at), at


@inner
def _transform(data: Bytes, at: int, fields: Floats) -> tuple[int, int]:
    """Read the fields of `T=`, and return how many are position and attitude (0 if it is broken) and its end."""
    count = 0
    while count < len(fields):
        fields[count], at = number(data, _skip_spaces(data, at), len(data))
        at, count = _skip_spaces(data, at), count + 1
        if _at_break(data, at) or data[np.uint64(at)] == COMMA:
            return (3 if count == 3 or count == 5 else 6 if count == 6 or count == 9 else 0), at
        if data[np.uint64(at)] != _BAR:
            break
        at += 1
    return 0, at


@inner
def _object(word: int, file: int, found: Scan, memory: _Memory) -> int:
    """Return the object with this id, with an empty state if it is new, was removed or is of an earlier file."""
    objects = memory.objects
    if not memory.word_objects[word]:
        memory.word_objects[word] = _next(found.counts, OBJECTS, len(objects)) + 1
        objects[memory.word_objects[word] - 1, _FILE] = -1
    it = int(memory.word_objects[word] - 1)
    if objects[it, _FILE] != file or objects[it, _DESCRIPTION] < 0:
        found.counts[RETURNED] += objects[it, _FILE] == file
        description = _next(found.counts, DESCRIPTIONS, len(found.descriptions))
        for column in range(END + 1):
            found.descriptions[description, column] = -1
        found.descriptions[description, ID], found.descriptions[description, LIFE] = word, description
        for slot in range(_STATES):
            memory.states[it, slot] = np.nan
        objects[it, _DESCRIPTION], objects[it, _LAST_ROW], objects[it, _FILE] = description, -1, file
        objects[it, _USED] = 0
    return it


@uncounted
def _describe(it: int, column: int, word: int, own: bool, found: Scan, memory: _Memory) -> None:
    """Set a text. Its first value also holds for the rows before; a change holds from now on."""
    old = memory.objects[it, _DESCRIPTION]
    if found.descriptions[old, column] == word:
        return
    if memory.objects[it, _USED] and (own or found.descriptions[old, column] >= 0):
        new = _next(found.counts, DESCRIPTIONS, len(found.descriptions))
        for other in range(LIFE + 1):
            found.descriptions[new, other] = found.descriptions[old, other]
        memory.objects[it, _DESCRIPTION], memory.objects[it, _USED] = new, 0
    found.descriptions[memory.objects[it, _DESCRIPTION], column] = word


@inner
def _event(slot: int, word: int, found: Scan) -> None:
    event = _next(found.counts, EVENTS, len(found.events))
    found.events[event, 0], found.events[event, 1] = slot - _FIRST_GLOBAL, word
    found.events[event, 2], found.events[event, 3] = found.counts[ROWS], found.counts[FRAMES]


@uncounted
def _key(data: Bytes, at: int, keys: Ints) -> tuple[int, int]:
    """Return the slot of the key that starts here (-1 for one that is not read) and the key's end."""
    end = at
    while not _at_break(data, end) and data[np.uint64(end)] != _EQUALS and data[np.uint64(end)] != COMMA:
        end += 1
    key = hashed(data, at, end)
    for slot in range(_STICK, len(keys)):
        if keys[slot] == key:
            return slot, end
    return -1, end


@inner
def _write_row(it: int, moved: bool, found: Scan, memory: _Memory) -> None:
    """Write the object's state. Within one frame, later lines complete the row that an earlier one began."""
    row, frame = memory.objects[it, _LAST_ROW], found.counts[FRAMES]
    if row >= 0 and found.row_frames[row] == frame:
        found.counts[MERGED] += moved
    elif moved:
        row = memory.objects[it, _LAST_ROW] = found.counts[ROWS]
        found.counts[ROWS] += 1
    else:
        return
    found.row_frames[row], found.row_descriptions[row] = frame, memory.objects[it, _DESCRIPTION]
    memory.objects[it, _USED] = 1
    for channel in range(_CHANNELS):
        value = memory.states[it, channel]
        stand_in = channel - _HEADING + _CHANNELS
        if _CHANNELS <= stand_in < _STATES and np.isnan(value):
            value = memory.states[it, stand_in]
        if row < found.first_rows[channel] and not np.isnan(value):
            for later in range(row, min(found.counts[ROWS], found.first_rows[channel])):
                found.values[channel, later] = np.nan
            found.first_rows[channel] = row
        if row >= found.first_rows[channel]:
            found.values[channel, row] = value


@inner
def _broken(at: int, found: Scan) -> None:
    if found.counts[BROKEN] < len(found.broken_at):
        found.broken_at[found.counts[BROKEN]] = at
    found.counts[BROKEN] += 1


@inner
def _ends_line(data: Bytes, at: int) -> bool:
    """Return whether nothing follows but stray separators or a comment."""
    while at < len(data) and (data[at] == COMMA or data[at] == SPACE or data[at] == 9):
        at += 1
    return _at_break(data, at) or bool(at + 1 < len(data) and data[at] == _SLASH and data[at + 1] == _SLASH)


@inner
def _set_end(it: int, frame: int, found: Scan, memory: _Memory) -> None:
    """Note the first frame in which the object is gone; or with -1, that it is shown again."""
    life = found.descriptions[memory.objects[it, _DESCRIPTION], LIFE]
    if frame < 0 or found.descriptions[life, END] < 0:
        found.descriptions[life, END] = frame


@inner
def _set_number(it: int, slot: int, value: float, found: Scan, memory: _Memory) -> None:
    if slot == _VISIBLE:
        _set_end(it, -1 if value > 0 else found.counts[FRAMES], found, memory)
    elif slot == _NULLS:
        for channel in range(_CHANNELS):
            if value // (1 << channel) % 2 == 1:
                memory.states[it, channel] = np.nan
    else:
        memory.states[it, slot] = value


@inner
def _update(data: Bytes, at: int, it: int, own: bool, whole_lines: bool, found: Scan, memory: _Memory) -> int:
    """Apply the properties of a line to an object (-1 for the globals), and return where reading stopped."""
    moved = sound = False
    line = at
    while at < len(data) and data[np.uint64(at)] == COMMA:
        at = _skip_spaces(data, at + 1)
        if at + 1 < len(data) and data[at] == _T and data[at + 1] == _EQUALS:
            count, at = _transform(data, at + 2, memory.fields)
            moved = sound = count > 0
            if not sound:
                break
            if it < 0:
                found.counts[UNDER_ID_0] += 1
                continue
            found.counts[PARTIAL] += np.isnan(memory.fields[0] + memory.fields[1])
            for slot in range(_STATES if whole_lines else 0):
                memory.states[it, slot] = np.nan
            for slot in range(count):
                if not np.isnan(memory.fields[slot]):
                    memory.states[it, slot] = memory.fields[slot]
            continue
        slot, start = _key(data, at, memory.keys)
        at = _value_end(data, at, COMMA)
        if start >= at or data[start] != _EQUALS:
            continue
        sound = True
        if slot >= _FIRST_TEXT:
            word = _word(hashed(data, start + 1, at), start + 1, at, found, memory)
            if it >= 0 and slot < _FIRST_GLOBAL:
                _describe(it, slot - _FIRST_TEXT, word, own, found, memory)
            elif it < 0 and _FIRST_GLOBAL <= slot < _HEADER:
                _event(slot, word, found)
        elif slot >= 0 and it >= 0:
            value, after = number(data, _skip_spaces(data, start + 1), at)
            if _skip_spaces(data, after) == at and not np.isnan(value):
                _set_number(it, slot, value, found, memory)
    if not sound:
        _broken(line, found)
    elif it >= 0:
        _write_row(it, moved, found, memory)
    return at


@uncounted
def _scan(data: Bytes, own: bool, whole_lines: bool, found: Scan, memory: _Memory) -> None:
    counts = found.counts
    at = file = 0
    _event(_HEADER, 0, found)  # in case the file has lost its own
    while at < len(data) and not counts[FULL]:
        at = _skip_spaces(data, at + 3 if data[at] == _BYTE_ORDER_MARK else at)
        if _at_break(data, at):
            at += 1
            continue
        first = data[at]
        if first == _FRAME:
            time_s, at = number(data, _skip_spaces(data, at + 1), len(data))
            counts[FRAMES] += 1
            found.frames_s[counts[FRAMES]] = time_s if _ends_line(data, at) else np.nan
            if not np.isfinite(found.frames_s[counts[FRAMES]]):
                _broken(at, found)
        elif first == _SLASH:
            while not _at_break(data, at):
                at += 1
        else:
            start = at + (first == _REMOVAL)
            key, end = _id(data, start)
            at = _skip_spaces(data, end)
            if first == _F and at < len(data) and data[at] == _EQUALS:
                if _key(data, start, memory.keys)[0] == _HEADER:
                    file += 1
                    counts[FRAMES] += 1
                    _event(_HEADER, 0, found)
            elif first == _REMOVAL and end > start and _ends_line(data, at):
                it = memory.word_objects[_word(key, start, end, found, memory)] - 1
                if it >= 0 and memory.objects[it, _DESCRIPTION] >= 0 and memory.objects[it, _FILE] == file:
                    _set_end(it, counts[FRAMES], found, memory)
                    memory.objects[it, _DESCRIPTION] = -1
            elif first != _REMOVAL and end > start and at < len(data) and data[at] == COMMA:
                it = _object(_word(key, start, end, found, memory), file, found, memory) if key else -1
                at = _update(data, at, it, own, whole_lines, found, memory)
            else:
                _broken(start, found)
        at = _value_end(data, at, NEWLINE) + 1
