"""The most that one input may hold. Each limit lies well above real use."""

from wakeline.errors import WakelineError

FILE_BYTES = 8 * 10**9  # unpacked
ROWS = 100_000_000
EXPANSION = 200  # times the packed size; real recordings reach about 30
SMALL_BYTES = 64 * 10**6  # up to here any expansion is harmless
ARCHIVE_FILES = 10_000
ARCHIVE_DEPTH = 3
COLUMNS = 16_384
SHEET_CELLS = 50_000_000
ACMI_OBJECTS = 4_000_000
BROKEN_LINES_NAMED = 5  # the rest are only counted


def check(source: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise WakelineError(f"{source}: holds more than the limit of {limit:,} {what}. Split it into smaller files.")


def check_unpacked(source: str, unpacked_bytes: int, packed_bytes: int) -> None:
    check(source, unpacked_bytes, FILE_BYTES, "bytes")
    if unpacked_bytes > max(SMALL_BYTES, EXPANSION * packed_bytes):
        raise WakelineError(
            f"{source}: unpacks to more than the limit of {EXPANSION} times its size, which no recording does. "
            "If you trust it, unpack it yourself."
        )
