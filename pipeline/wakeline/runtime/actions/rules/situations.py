"""The situation of a duel: a range band and a position. It is coded as `band * len(POSITIONS) + position`."""

from functools import cache

from wakeline.compiled import formula

BANDS = ("short", "medium", "long")
POSITIONS = ("attack", "defend", "neutral", "approach", "split", "higher", "lower")
ATTACK, DEFEND, NEUTRAL, APPROACH, SPLIT, HIGHER, LOWER = range(len(POSITIONS))
SITUATIONS = tuple(f"{band} {position}" for band in BANDS for position in POSITIONS)
BANDS_M = (2500.0, 8000.0)
POSITION_COUNT = len(POSITIONS)

# A situation is left only when it is this far outside its bounds.
_SLACK_DEG = 8.0
_SLACK_SHARE = 0.08
_NOSE_ON_DEG = 60.0
_STACKED_M = 500.0
_STACKED_DEG = 30.0


@cache
def situations_named(name: str) -> tuple[int, ...]:
    """Return the codes that a band, a position or both together stand for."""
    return tuple(code for code, full in enumerate(SITUATIONS) if name == full or name in full.split())


@formula
def band_of(range_m: float, short_m: float, long_m: float, before: int) -> int:
    """`before` is the band so far, or -1."""
    if before >= 0:
        short_m *= 1.0 + (_SLACK_SHARE if before == 0 else -_SLACK_SHARE)
        long_m *= 1.0 + (_SLACK_SHARE if before < 2 else -_SLACK_SHARE)
    return int(range_m > short_m) + int(range_m > long_m)


@formula
def position_of(off_nose_deg: float, aspect_deg: float, above_m: float, elevation_deg: float, before: int) -> int:
    """`before` is the position so far, or -1. Seen from the other cockpit, attack is defend and higher is lower."""
    ours_deg, theirs_deg = off_nose_deg, 180.0 - aspect_deg
    slack_deg = _SLACK_DEG * (before == ATTACK)
    if ours_deg < _NOSE_ON_DEG + slack_deg and theirs_deg > 90.0 - slack_deg:
        return ATTACK
    slack_deg = _SLACK_DEG * (before == DEFEND)
    if theirs_deg < _NOSE_ON_DEG + slack_deg and ours_deg > 90.0 - slack_deg:
        return DEFEND
    share = 0.8 if before in (HIGHER, LOWER) else 1.0
    if abs(above_m) > share * _STACKED_M and abs(elevation_deg) > share * _STACKED_DEG:
        return HIGHER if above_m > 0.0 else LOWER
    if max(ours_deg, theirs_deg) < _NOSE_ON_DEG + _SLACK_DEG * (before == APPROACH):
        return APPROACH
    if min(ours_deg, theirs_deg) > 180.0 - _NOSE_ON_DEG - _SLACK_DEG * (before == SPLIT):
        return SPLIT
    return NEUTRAL
