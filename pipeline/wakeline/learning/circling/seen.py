"""Where demonstrations circle: round another entity, round a place, or wherever they happen to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.compiled import Ints
from wakeline.errors import NothingToLearnError
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.recognition.circling import spells_in, spells_over_ground
from wakeline.runtime.actions.orbit.fit import climbs
from wakeline.runtime.actions.orbit.laps import Spell
from wakeline.traces.demonstration import Demonstration

_LEAST_SHARE = 0.2  # of a demonstration's time: less circling than this is by the way
_GLANCES = 25  # times at which the other entities are looked at
_NEAREST = 3  # of those, tried as the centre
_SLOWER = 0.75  # one that is circled makes at most this share of our speed; a faster one is circling too
_CENTRAL = 0.5  # and she is within this share of the pattern's size from its middle
_COMPANY_S = {True: 60.0, False: 300.0}  # by whether we fly: one that we may be heeding is no further off than we run,
_KEEPS_UP = 0.25  # and makes at least this share of our speed


@dataclass(frozen=True)
class Seen:
    """The spells of circling in one demonstration, over the ground or round an entity."""

    shown: Demonstration
    spells: list[Spell]
    origin: Place  # of the tracks over the ground
    circled: int | None = None

    @property
    def circling_s(self) -> float:
        return sum(spell.recorded_s for spell in self.spells)

    def middle(self, spell: Spell) -> Place:
        return shifted(self.origin, spell.middle_m)

    def about(self, origin: Place, spell: Spell) -> Spell:
        """Return a spell on the plane that touches the Earth at this place, where its north is true."""
        place_m = vector_m(origin, shifted(self.origin, spell.track.place_m))
        return spell._replace(track=spell.track._replace(place_m=place_m))


def find_circling(demonstrations: Sequence[Demonstration]) -> list[Seen]:
    """Return the demonstrations that circle, all in one kind of frame, or refuse if most do not."""
    everyone = [Seen(shown, *spells_over_ground(shown)) for shown in demonstrations]
    over_ground, round_her = (
        [each for each in found if each and each.circling_s > _LEAST_SHARE * each.shown.duration_s]
        for found in (everyone, map(_round_an_entity, everyone))
    )
    # A buoy or a moored boat may just happen to lie in a pattern that belongs to the place.
    by_chance = is_one_place(over_ground) and not any(each.shown.roles for each in round_her)
    seen = round_her if 2 * len(round_her) > len(demonstrations) and not by_chance else over_ground
    if 2 * len(seen) <= len(demonstrations):
        raise NothingToLearnError(f"Only {len(seen)} of {len(demonstrations)} demonstrations go round in steady laps.")
    return seen


def is_one_place(seen: Sequence[Seen]) -> bool:
    """Return whether all the circling is round one place. A single climb is not, since lift is found where it is."""
    spells = [spell for each in seen for spell in each.spells]
    if not spells or not all(each.stays for each in spells) or (len(spells) == 1 and climbs(spells)):
        return False
    lat, lon = np.transpose([each.middle(spell) for each in seen for spell in each.spells])
    return bool(np.abs(vector_m((lat[0], lon[0]), (lat, lon))).max() < np.median([each.size_m for each in spells]))


def has_company(seen: Seen) -> bool:
    """Return whether it may be circling because of one that it does not go round, as a wingman or a duellist does."""
    if seen.circled is not None:
        return False
    spell = max(seen.spells, key=lambda each: each.duration_s)
    others, range_m, pace = others_about(seen.shown.between(spell.track.time_s[0], spell.track.time_s[-1]))
    speed_mps = np.abs(np.diff(spell.track.place_m)).sum() / spell.duration_s
    within_m = _COMPANY_S[seen.shown.kind == AIR] * speed_mps
    near = (range_m < within_m) & (pace > _KEEPS_UP) & (seen.shown.recording.kind[others] != OTHER)
    return bool(seen.shown.roles) or bool(near.any())


def _round_an_entity(over_ground: Seen) -> Seen | None:
    """Return the spells round a named entity or one of the nearest, if she stays in the middle of them."""
    shown = over_ground.shown
    others, range_m, pace = others_about(shown)
    named = [shown.recording.index(id_) for id_ in shown.roles.values()]
    slower = others[pace < _SLOWER][np.argsort(range_m[pace < _SLOWER])].tolist()
    own = shown.sample(time_s := shown.report_times_s())
    for other in [each for each in named if each in slower] if named else slower[:_NEAREST]:
        her = shown.recording.sample(other, time_s)
        spells = spells_in(shown, time_s, vector_m((her.lat, her.lon), (own.lat, own.lon)), own.alt_m)
        if central := [each for each in spells if abs(each.middle_m) < _CENTRAL * each.size_m and each.stays]:
            return Seen(shown, central, over_ground.origin, other)
    return None


def others_about(shown: Demonstration) -> tuple[Ints, Any, Any]:
    """Return the entities that are there for most of the time, their median ranges, and their speeds over ours."""
    recording, time_s = shown.recording, np.linspace(shown.start_s, shown.end_s, _GLANCES)
    there_s = np.minimum(recording.last_s, shown.end_s) - np.maximum(recording.first_s, shown.start_s)
    others = np.setdiff1d(np.flatnonzero(there_s > shown.duration_s / 2), [shown.entity])
    own, theirs = shown.sample(time_s), recording.sample(others[:, None], time_s)
    range_m = np.abs(vector_m((own.lat, own.lon), (theirs.lat, theirs.lon)))
    pace = theirs.speed_mps / np.maximum(own.speed_mps, 1e-3)
    range_m, pace = np.median(np.where(theirs.valid & own.valid, [range_m, pace], np.inf), axis=2)
    return others, range_m, pace
