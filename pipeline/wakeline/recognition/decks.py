"""Examples that are approaches to a ship's deck."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Bools, Floats, Numbers
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.recognition.deviations import readings_at
from wakeline.recognition.examples import Example
from wakeline.recognition.glide_path import GlidePath
from wakeline.recognition.matches import Match

_CLOSES_TO, _DECK_M = 0.25, 300.0  # an approach ends within this share of its first range, and this near
_STRAIGHT = 0.98  # way made good over way flown
_FINAL_SHARE = 0.5  # of an example that must be straight. The mark may begin in the turn on to the final approach
_AGREEMENT_DEG = 20.0  # with the examples' mean direction. Good passes at one deck differ by over 10°, as they roll out
_ON_DECK_M = 1.0  # above its lowest
_LOOKS = 100


def glide_path(examples: Sequence[Example], mirror: bool) -> GlidePath | None:
    """Return the examples' mean path, if they all end in a straight approach to a ship from one direction."""
    if examples[0].kinds != (AIR, SEA):
        return None
    paths_m = np.array([_path_m(each) for each in examples])
    to_go_m = np.cumsum(np.abs(np.diff(paths_m))[:, ::-1], axis=1)[:, ::-1]
    straight_on = np.abs(paths_m[:, -1:] - paths_m[:, :-1]) > _STRAIGHT * to_go_m
    first = straight_on.argmax(axis=1)
    legs_m = paths_m[:, -1] - paths_m[np.arange(len(first)), first]
    straight = straight_on.any(axis=1) & (first < (1 - _FINAL_SHARE) * _LOOKS)
    agreed = np.abs(np.angle(legs_m * legs_m.mean().conj(), deg=True)) < _AGREEMENT_DEG
    if not (straight & agreed & _arrives(np.abs(paths_m[:, 0]), np.abs(paths_m[:, -1]))).all():
        return None
    end_m, leg_m = paths_m[:, -1].mean(), legs_m.mean()
    shown = [(it.scene.recording, Match("", it.start_s, it.end_s, 100.0, it.entity, it.target)) for it in examples]
    return GlidePath.through(shown, complex(end_m), complex(leg_m), mirror)


def with_decks(examples: Sequence[Example]) -> Sequence[Example]:
    """Return the examples with targets, if each is of an aircraft that comes from afar and ends at a ship."""
    if any(each.kinds != (AIR, -1) for each in examples):
        return examples
    landings = []
    for each in examples:
        recording, ends_s = each.scene.recording, np.array([each.start_s, each.end_s])
        ships = np.flatnonzero(recording.kind == SEA)
        own, theirs = recording.sample(each.entity, ends_s), recording.sample(ships[:, None], ends_s)
        first_m, last_m = np.hypot(distance_m(own.lat, own.lon, theirs.lat, theirs.lon), own.alt_m - theirs.alt_m).T
        if not len(reached := np.flatnonzero(_arrives(first_m, last_m))):
            return examples
        landings.append(replace(each, target=int(ships[reached[last_m[reached].argmin()]])))
    return landings


def _arrives(first_m: Floats, last_m: Floats) -> Bools:
    return np.asarray(last_m < np.minimum(_CLOSES_TO * first_m, _DECK_M))


def _path_m(example: Example) -> Numbers:
    """Return places in the ship's frame as ahead + i·right, up to the touchdown. The mark may run on past that."""
    pair = example.scene.recording, np.array([example.entity]), np.array([example.target])
    times_s = np.linspace(example.start_s, example.end_s, _LOOKS)
    height_m = readings_at(*pair, times_s[None])["height"][0]
    down_s = times_s[np.argmax(height_m <= height_m.min() + _ON_DECK_M)]
    readings = readings_at(*pair, np.linspace(example.start_s, down_s, _LOOKS)[None])
    return readings["ahead"][0] + 1j * readings["right"][0]
