"""What an ACMI object is: by its tags, else its shape, else its name, else its motion."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.geometry.earth import distance_m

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
_FLYING_MPS, _MISSILE_MPS = 40.0, 900.0
_FLYING_HEIGHT_RANGE_M, _DECK_M = 100.0, 5.0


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
    rows = pd.DataFrame({"life": life, "second": np.floor(time_s), "s": time_s, "lat": lat, "lon": lon, "alt": alt_m})
    rows = rows.drop_duplicates(["life", "second"])
    before = rows.groupby("life").shift()
    with np.errstate(all="ignore"):
        rows["speed"] = distance_m(before["lat"], before["lon"], rows["lat"], rows["lon"]) / (rows["s"] - before["s"])
    lives = rows.groupby("life")
    fast_mps, low_m, high_m = lives["speed"].quantile(0.8), lives["alt"].min(), lives["alt"].max()
    flies = (fast_mps > _FLYING_MPS) | (high_m - low_m > _FLYING_HEIGHT_RANGE_M)
    kinds = np.select([fast_mps > _MISSILE_MPS, flies, high_m.abs() < _DECK_M], ["other", "air", "sea"], "ground")
    return {life: str(kind) for life, kind, known in zip(fast_mps.index, kinds, fast_mps > 0, strict=True) if known}
