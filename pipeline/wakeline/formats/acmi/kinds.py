"""What an ACMI object is: by its tags, else its shape, else its name, else its motion."""

import re
from functools import lru_cache

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.kinds import AIR
from wakeline.traces.kinds import HIGH, REASONS, SLOWEST_AIRCRAFT_MPS, judged_by_motion

# Weapons and debris, which a recorder may forget to remove, and marks on a map.
_NO_OBSTACLES = {"weapon", "missile", "rocket", "bomb", "torpedo", "projectile", "shell", "bullet", "beam", "decoy"}
_NO_OBSTACLES |= {"flare", "chaff", "shrapnel", "explosion", "parachutist", "bullseye", "waypoint"}
# In order, because a parachutist is also tagged Air and Ground, and a torpedo Sea.
_TAGS = (
    ("air", {"fixedwing", "rotorcraft"}),
    ("sea", {"watercraft"}),
    ("other", _NO_OBSTACLES | {"misc", "container", "navaid"}),
    ("air", {"air", "aircraft", "airplane", "plane", "helicopter", "fighter", "uav", "drone", "glider"}),
    ("sea", {"sea", "warship", "aircraftcarrier", "submarine", "ship", "boat", "carrier", "frigate", "destroyer"}),
    ("ground", {"ground", "vehicle", "tank", "armor", "antiaircraft", "infantry", "building", "aerodrome", "sam"}),
)
_WEAPON = re.compile(
    r"(aim|agm|gbu|rim|mim|pl|r|kh|mk|aa|9m)[-_ ]?\d|meteor|.*(amraam|sidewinder|missile)", re.IGNORECASE
)
_AIRCRAFT = re.compile(
    r"(?!t[-_ ]?(5[45]|6[24]|72|80|90))"  # tanks
    r"(f|f/?a|a|b|c|e|j|p|t|kc|su|mig|tu|il|yak|mi|ka|[acsum]h|mq)[-_ ]?\d{1,3}(?!\d)",
    re.IGNORECASE,
)
_MISSILE_MPS, _DECK_M = 900.0, 5.0


@lru_cache(maxsize=4096)
def stated_kind(tags: str | None, shape: str | None, name: str | None) -> str | None:
    for text in (tags, shape):
        if kind := _tagged(text):
            return kind
    if name and _WEAPON.match(name):
        return "other"
    return "air" if name and _AIRCRAFT.match(name) and _tagged(name) is None else _tagged(name)


@lru_cache(maxsize=4096)
def can_rest(kind: str | None, tags: str | None) -> bool:
    """Return whether an object is still in others' way when it is no longer written."""
    return kind != "other" or bool(tags and not _words(tags) & _NO_OBSTACLES)


def _words(text: str | None) -> set[str]:
    return set(re.findall("[a-z]+", (text or "").lower()))


def _tagged(text: str | None) -> str | None:
    words = _words(text)
    return next((kind for kind, tags in _TAGS if tags & words), None)


def kinds_by_motion(life: Ints, time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats) -> dict[int, str]:
    """Return the kind of each object that moves enough to tell."""
    order = np.lexsort((time_s, life))
    lives, firsts = np.unique(life[order], return_index=True)
    judged = judged_by_motion(time_s[order], lat[order], lon[order], alt_m[order], np.append(firsts, len(order)))
    # A simulator's heights are exact, and its terrain may be high: what is slow and above the deck is on the ground.
    speed_mps = judged["speed_mps"]
    flies = (judged["kind"] == AIR) & ((judged["reason"] != REASONS.index(HIGH)) | (speed_mps > SLOWEST_AIRCRAFT_MPS))
    kinds = np.select(
        [speed_mps > _MISSILE_MPS, flies, judged["height_m"] < _DECK_M], ["other", "air", "sea"], "ground"
    )
    return {int(each): str(kind) for each, kind, known in zip(lives, kinds, speed_mps > 0, strict=True) if known}
