"""An observation from another simulator, checked and put into arrays."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats, lean_kernel
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.runtime.command import STICK
from wakeline.runtime.spec import Role
from wakeline.runtime.states import ATTITUDE, MOTION

NUMBERS = (*MOTION, *ATTITUDE, "length_m", "width_m", "hull")
_LABELS = ("entity", "kind", "side")
_MOTION_COUNT, _VERTICAL = len(MOTION), (MOTION.index("alt_m"), MOTION.index("climb_mps"))
_COLUMNS = dict.fromkeys((*NUMBERS, *_LABELS, "recording", "time", "name", *STICK))  # so that traces can be passed
_AFLOAT = ("lat", "lon", "speed_mps", "course_deg")
_KEYS = ("time_s", "own", "roles", "traffic", "flags", "scheduled_flags", "ground_m", "shots")

Texts = tuple[Any, ...]


class Part(NamedTuple):
    """Who is in one part of an observation. A label that was not given is empty."""

    name: str
    size: int
    ids: Texts
    kinds: Texts
    sides: Texts


class Listing(NamedTuple):
    """Who is in an observation. It is compared at every step, and only looked into when it has changed."""

    parts: tuple[Part, ...]  # own comes first
    named: tuple[tuple[str, Texts], ...]  # roles that are given as ids


def read_observation(observation: Mapping[str, Any], roles: Mapping[str, Role], kind: str) -> tuple[Listing, Floats]:
    """Return who is there, and a row of `NUMBERS` for each entity of each part in turn."""
    _check_keys(observation, "The observation", _KEYS[:2], _KEYS)
    given = observation.get("roles", {})
    _check_keys(given, "roles", (), roles)
    tables = {"own": observation["own"]}
    tables |= {f"roles.{name}": columns for name, columns in given.items() if hasattr(columns, "keys")}
    if "traffic" in observation:
        tables["traffic"] = observation["traffic"]
    required, parts, blocks = MOTION if kind == "air" else _AFLOAT, [], []
    for name, columns in tables.items():
        _check_keys(columns, name, required, _COLUMNS)
        blocks.append(_numbers(name, columns))
        labels = _texts(columns.get("entity")), _texts(columns.get("kind")), _texts(columns.get("side"))
        parts.append(Part(name, len(blocks[-1]), *labels))
    if not parts[0].size:
        raise WakelineError("own holds no entity. Give at least one.")
    numbers = np.concatenate(blocks)
    row, column = _settle(numbers, parts[0].size, kind == "air")
    if row >= 0:
        place = [f"{part.name}[{number}]" for part in parts for number in range(part.size)][row]
        cure = "Give degrees from -90 to 90" if column == 0 else "Give a finite number"
        raise WakelineError(f"{place} has {numbers[row, column]} for {NUMBERS[column]}. {cure}.")
    named = [(name, _texts(ids)) for name, ids in given.items() if ids is not None and not hasattr(ids, "keys")]
    return Listing(tuple(parts), tuple(named)), numbers


def labels_of(part: Part, usual_kind: str) -> list[tuple[str, int, str]]:
    """Return each entity's id, kind and side. One with no id goes by its place."""
    ids = [str(id_) for id_ in part.ids] or [f"{part.name}[{place}]" for place in range(part.size)]
    if len(ids) != part.size:
        raise WakelineError(f"{part.name} has {len(ids)} ids in entity and {part.size} in lat. Give one for each.")
    if not part.name.startswith("roles.") and len(set(ids)) < len(ids):
        raise WakelineError(f"{part.name} has an id twice in entity. Give each entity once, as it is now.")
    kinds = [kind or usual_kind for kind in one_each(part.kinds or (None,), part.size, f"{part.name}: kind")]
    if unknown := set(kinds).difference(KINDS):
        raise WakelineError(f"{part.name} has the kind {unknown.pop()!r}. Use one of: {', '.join(KINDS)}.")
    sides = one_each(part.sides or (None,), part.size, f"{part.name}: side")
    return list(zip(ids, map(KINDS.index, kinds), ("" if side is None else str(side) for side in sides), strict=True))


def one_each(values: Texts, count: int, place: str) -> Texts:
    if len(values) not in (1, count):
        raise WakelineError(f"{place} has {len(values)} values for {count} entities. Give one, or one for each.")
    return values * count if len(values) == 1 else values


def _texts(values: Any) -> Texts:
    if values is None:
        return ()
    if isinstance(values, str):
        return (values,)
    items = np.asarray(values, dtype=object).ravel().tolist()
    return tuple([None if item != item else item for item in items])  # pandas marks a missing text with NaN


def _numbers(name: str, columns: Mapping[str, Any]) -> Floats:
    if isinstance(columns["lat"], float):  # one entity, in a third of the time
        with suppress(TypeError, ValueError):
            return np.array([[columns.get(column, math.nan) for column in NUMBERS]], dtype=np.float64)
    values = np.full((np.size(columns["lat"]), len(NUMBERS)), np.nan)
    for place, column in enumerate(NUMBERS):
        try:
            if column in columns:
                values[:, place] = columns[column]
        except (TypeError, ValueError) as error:
            raise WakelineError(f"{name}: {column} is not one number, or one for each lat. Correct it.") from error
    return values


@lean_kernel
def _settle(numbers: Floats, own_count: int, flies: bool) -> tuple[int, int]:
    """Make unknown motion 0, since what reports only its position is still in the way. Return the first fault."""
    for row in range(numbers.shape[0]):
        for column in range(numbers.shape[1]):
            value = numbers[row, column]
            if math.isinf(value) or (column == 0 and abs(value) > 90):
                return row, column
            if math.isnan(value) and column < _MOTION_COUNT:
                if row < own_count and (flies or column not in _VERTICAL):
                    return row, column
                if column > 1:
                    numbers[row, column] = 0.0
    return -1, -1


def _check_keys(given: Any, name: str, required: tuple[str, ...], known: Collection[str]) -> None:
    if not hasattr(given, "keys"):
        raise WakelineError(f"{name} is a {type(given).__name__}. Give a mapping from names to values.")
    for key in given.keys():  # noqa: SIM118 (a pandas row iterates over its values)
        if key not in known:
            raise WakelineError(f"{name} has the unknown key {key!r}. Use: {', '.join(known) or 'none'}.")
    for key in required:
        if key not in given:
            raise WakelineError(f"{name} lacks {key!r}. Give at least: {', '.join(required)}.")
