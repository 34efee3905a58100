"""What the compiled parsers share. They read bytes as an array, and every function stops at the `end` it is given."""

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import kernel, kernel_with

Bytes = NDArray[np.uint8]
NEWLINE, RETURN, SPACE, COMMA, BACKSLASH = (ord(character) for character in "\n\r ,\\")
_ZERO, _NINE, _POINT, _MINUS, _PLUS, _LOWER_E = (ord(character) for character in "09.-+e")
_POWERS = np.array([float(10**power) for power in range(309)])
_EXACT_POWER = 22
_MOST_DIGITS = 10**17
MIX = 0x2545F4914F6CDD1D  # odd, so that multiplying by it loses no bit


# For kernels that allocate nothing: counting references to their many arrays would take longer than the parsing.
uncounted = kernel_with(_nrt=False)
inner = kernel_with(_nrt=False, cache=False, no_cpython_wrapper=True)
inlined = kernel_with(_nrt=False, forceinline=True)


def as_array(data: bytes) -> Bytes:
    return np.frombuffer(data, dtype=np.uint8)


@kernel
def most_lines(data: Bytes) -> int:
    lines = 2
    for block in range(0, len(data) - 1, 128):
        breaks = np.uint8(0)  # so narrow that the loop runs sixteen bytes at a time
        for at in range(block, min(block + 128, len(data) - 1)):
            byte, following = data[np.uint64(at)], data[np.uint64(at + 1)]
            breaks = np.uint8(breaks + ((byte == NEWLINE) | ((byte == RETURN) & (following != NEWLINE))))
        lines += int(breaks)
    return lines


@inlined
def _halves(value: float) -> tuple[float, float]:
    scaled = 134_217_729.0 * value
    high = scaled - (scaled - value)
    return high, value - high


@inlined
def _scaled(digits: int, exponent: int) -> float:
    if exponent >= 0:
        return float(digits * _POWERS[min(exponent, 308)])
    power = _POWERS[min(-exponent, 308)]
    value = digits / power
    if digits > 2**53 and -exponent <= _EXACT_POWER:
        # The digits did not fit a float. Dekker's exact product gives the remainder that rounds the result correctly.
        (value_high, value_low), (power_high, power_low) = _halves(value), _halves(power)
        product = value * power
        error = value_high * power_high - product + value_high * power_low + value_low * power_high
        value += (float(digits) - product - (error + value_low * power_low) + (digits - int(float(digits)))) / power
    return float(value if exponent >= -308 else value / _POWERS[min(-exponent - 308, 308)])


@inlined
def number(data: Bytes, at: int, end: int) -> tuple[float, int]:
    """Return the decimal number that starts here and the place after it; NaN and the same place if there is none."""
    start, negative = at, at < end and data[at] == _MINUS
    if negative or (at < end and data[at] == _PLUS):
        at += 1
    digits = exponent = 0
    first, pointed = at, False
    while at < end:
        byte = data[np.uint64(at)]
        if _ZERO <= byte <= _NINE:
            if digits < _MOST_DIGITS:
                digits = digits * 10 + (byte - _ZERO)
                exponent -= pointed
            else:
                exponent += not pointed
        elif byte == _POINT and not pointed:
            pointed = True
        else:
            break
        at += 1
    if at - first <= pointed:
        return np.nan, start
    if at + 1 < end and data[at] | 32 == _LOWER_E:
        after = at + 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS)
        first, power = after, 0
        while after < end and _ZERO <= data[after] <= _NINE:
            power = min(power * 10 + (data[after] - _ZERO), 9_999)
            after += 1
        if after > first:
            exponent += -power if data[at + 1] == _MINUS else power
            at = after
    value = _scaled(digits, exponent)
    return -value if negative else value, at


@inlined
def hex_digit(byte: int) -> int:
    """Return a hexadecimal digit's value, or -1."""
    if _ZERO <= byte <= _NINE:
        return byte - _ZERO
    return (byte | 32) - 87 if 97 <= byte | 32 <= 102 else -1


@inlined
def _eight(data: Bytes, at: int) -> int:
    """Return eight bytes as one number. The compiler makes a single load of this."""
    value, first = np.int64(0), np.uint64(at)
    for place in range(8):
        value |= np.int64(data[first + np.uint64(place)]) << 8 * place
    return int(value)


@inlined
def hashed(data: Bytes, at: int, end: int) -> int:
    value = (end - at + 1) * MIX
    while at + 8 <= end:
        value, at = (value ^ (value >> 29) ^ _eight(data, at)) * MIX, at + 8
    rest = 0
    for place in range(at, end):
        rest = rest << 8 | data[np.uint64(place)]
    value = (value ^ (value >> 29)) * MIX
    return (value ^ (value >> 32) ^ rest) * MIX
