"""The entity, if any, that a routine moves with: a carrier, a ship to be boarded, a tanker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, KINDS, SEA
from wakeline.runtime.spec import Role
from wakeline.traces.demonstration import Demonstration

_LOOKS = 200  # at each demonstration
_MOST = 0.8  # of the time, or of the demonstrations
_MET_M = 500.0  # a reference is come at least this near to
_CLOSE_LOOKS = 0.02  # of the time. It takes more than one passing moment, or any passer-by would do
_KEEPING_STATION = 0.3  # of one's own speed. With less than this relative to her, one keeps station on her
_MOST_IDS = 20


def named_role(shown: Sequence[Demonstration]) -> str | None:
    """Return the role that most demonstrations name."""
    counts = Counter(role for each in shown for role in each.roles)
    return next((role for role, count in counts.most_common(1) if 2 * count > len(shown)), None)


def with_reference(shown: Sequence[Demonstration], role: str | None) -> tuple[str, list[Demonstration]] | None:
    """Return the role and the demonstrations that have it, with the nearest companion where they name none."""
    filled, missed = [], 0
    for each in shown:
        other = each.recording.index(each.roles[role]) if role in each.roles else _companion(each)
        missed += other is None
        if other is not None:
            filled.append((each, other))
        elif role is None and missed > (1 - _MOST) * len(shown):
            return None
    if role is None:
        lands = all(each.kind == AIR and each.recording.kind[other] == SEA for each, other in filled)
        role = "carrier" if lands else "reference"
    return role, [replace(each, roles={role: each.recording.ids[other]}) for each, other in filled]


def _companion(shown: Demonstration) -> int | None:
    """Return the entity that is there nearly throughout, and to which this one comes nearest while under way."""
    recording, margin_s = shown.recording, (1 - _MOST) / 2 * shown.duration_s
    there = (recording.first_s <= shown.start_s + margin_s) & (recording.last_s >= shown.end_s - margin_s)
    there[shown.entity] = False
    if not there.any():
        return None
    time_s = np.linspace(shown.start_s, shown.end_s, _LOOKS)
    own = shown.sample(time_s)
    if not own.under_way.any():
        return None
    time_s, lat, lon = time_s[own.under_way], own.lat[own.under_way], own.lon[own.under_way]
    nearest_m = {}
    for other in np.flatnonzero(there).tolist():  # by the bare reports, since smoothing a whole port takes seconds
        rows = recording.rows(other)
        places = (recording.lat[rows], lon[0] + wrap_180(recording.lon[rows] - lon[0]))
        apart_m = distance_m(lat, lon, *(np.interp(time_s, recording.time_s[rows], each) for each in places))
        nearest_m[other] = float(np.quantile(apart_m, _CLOSE_LOOKS, method="lower")), float(apart_m.mean())
    met = [other for other in nearest_m if nearest_m[other][0] < _MET_M]
    return min(met, key=lambda other: sum(nearest_m[other]), default=None)


def keeps_station(shown: Sequence[Demonstration], role: str) -> bool:
    """Tell whether for most of the way the entity goes along with its reference, as an escort does."""
    along = moving = 0
    for each in shown:
        time_s = np.linspace(each.start_s, each.end_s, _LOOKS)
        own, hers = each.sample(time_s), each.recording.sample(each.recording.index(each.roles[role]), time_s)
        relative_mps = np.linalg.norm(np.subtract(own.velocity_mps, hers.velocity_mps), axis=0)
        along += int((own.under_way & (relative_mps < _KEEPING_STATION * own.speed_mps)).sum())
        moving += int(own.under_way.sum())
    return 2 * along > moving


def role_for(shown: Sequence[Demonstration], role: str) -> Role:
    others = [(each.recording, each.recording.index(each.roles[role])) for each in shown]
    kinds = {KINDS[recording.kind[other]] for recording, other in others}
    lengths_m = [float(recording.facts["length_m"].iloc[other]) for recording, other in others]
    lengths_m = [length_m for length_m in lengths_m if length_m > 0]
    return Role.model_validate(
        {
            "kind": kinds.pop() if len(kinds) == 1 else "any",
            "length_m": (min(lengths_m), max(lengths_m)) if lengths_m else None,
            "entities": list(dict.fromkeys(each.roles[role] for each in shown))[:_MOST_IDS],
        }
    )
