"""Which header of a typed table is which column. One that nearly names a missing column is never just ignored."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from wakeline.errors import WakelineError
from wakeline.formats.tables.grid import simplified

# Words that add nothing to a name, as in "Start time UTC" or "target_id".
_FILLERS = {"time", "timestamp", "datetime", "date", "t", "at", "utc", "s", "sec", "secs", "seconds"}
_FILLERS |= {"id", "ids", "name", "deg", "m", "is"}
_SYNONYMS = {
    "start": "starttime from begin begins beginning started since t0",
    "end": "endtime to until till stop finish ended t1",
    "use": "usage used split set subset partition purpose traintest usefor",
    "roles": "role",
    "recording": "file filename rec",
    "entity": "id mmsi icao icao24",
    "maneuver": "manoeuvre manoeuver maneuvre",
    "mirror": "mirrored",
    "rater": "judge reviewer assessor",
    "rating": "score grade",
    "quality": "score",
    "time": "t timestamp datetime",
    "lat": "latitude",
    "lon": "longitude",
    "roll_deg": "bank",
}
# What may or may not mean the column, or would need other cells. Only the user can say.
_RELATED = {
    "end": "duration",
    "use": "test train training holdout heldout fold dataset",
    "roles": "leader opponent target reference",
    "target": "opponent reference relativeto",
    "family": "category",
    "mirror": "symmetric",
    "quality": "rating",
}
_FOREIGN_UNIT = re.compile(r"[(\[] *(ms|min|mins|minutes|h|hours|local|local time|rad|radians|ft|feet) *[)\]]", re.I)
_ALIKE = 0.85  # difflib's ratio: two slips in a word of eight letters or more


def places_of(headers: Sequence[str], columns: Collection[str]) -> dict[str, list[int]]:
    """Return the places of the headers that mean each column: those that spell it, or else those of a synonym."""
    spelled = [simplified(header.partition("(")[0]) for header in headers]
    found = {name: [at for at, each in enumerate(spelled) if each == simplified(name)] for name in columns}
    cores = {at: _core(header) for at, header in enumerate(headers) if spelled[at] not in map(simplified, columns)}
    for name in columns:
        meanings = {_core(name), f"{_core(name)}s", *_SYNONYMS.get(name, "").split()}
        found[name] = found[name] or [at for at, core in cores.items() if core in meanings]
    return {name: places for name, places in found.items() if places}


def checked_places(source: str, headers: Sequence[str], columns: Collection[str]) -> dict[str, int]:
    """Return each column's place. Refuse one given twice or in a foreign unit, and a near miss of an absent one."""
    places = places_of(headers, columns)
    for name, (first, *others) in places.items():
        if others:
            raise WakelineError(
                f"{source}: has two columns for {name}, {headers[first]!r} and {headers[others[0]]!r}. "
                "Rename or remove one."
            )
        if unit := _FOREIGN_UNIT.search(headers[first]):
            raise WakelineError(
                f"{source}: the column {headers[first]!r} is in {unit[1]}. "
                f"Give UTC or seconds, degrees and metres, and name the column {name}."
            )
    taken = {first for first, *_ in places.values()}
    for header in (header for at, header in enumerate(headers) if at not in taken):
        for name in (name for name in columns if name not in places):
            if _is_near(header, name):
                raise near_miss(source, header, name)
    return {name: first for name, (first, *_) in places.items()}


def near_miss(source: str, header: str, name: str) -> WakelineError:
    return WakelineError(
        f"{source}: the column {header[:60]!r} is not read, and may be meant as {name!r}. "
        f"Rename it to {name}, or add an empty column {name} if it is something else."
    )


def _words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split(r"[(\[]", header)[0])
    return re.findall(r"[^\W_]+", spaced.lower())


def _core(header: str) -> str:
    words = _words(header)
    return "".join([word for word in words if word not in _FILLERS] or words[:1])


def _is_near(header: str, name: str) -> bool:
    theirs, ours = _core(header[:100]), _core(name)
    if theirs in _RELATED.get(name, "").split() or (len(ours) > 2 and ours in _words(header)):
        return True
    if any(word in _SYNONYMS.get(name, "").split() for word in _words(header)[:1] if word not in _FILLERS):
        return True
    return len(ours) > 2 and (_one_slip_apart(theirs, ours) or SequenceMatcher(None, theirs, ours).ratio() >= _ALIKE)


def _one_slip_apart(one: str, other: str) -> bool:
    """Return whether the Damerau-Levenshtein distance is at most 1: a letter added, dropped, changed or two swapped."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])
