"""Examples that bear the name of a built-in manoeuvre.

Most built-in manoeuvres are rules, such as "25° of course", and no few examples show all that a rule covers. So the
examples add to those. A built-in figure is itself only a drawn example, and the user's take its place. They also take
the place of a roll or an event, since one user's `landing` is the whole approach and another's is the touchdown.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from wakeline.recognition.builtin import air, sea
from wakeline.recognition.builtin.rolls import ROLL
from wakeline.recognition.examples import Shown
from wakeline.recognition.labels import BUILT_IN, EVENTS, label_scene
from wakeline.recognition.matches import BOUNDARY, Match, name_key, rivals
from wakeline.recognition.scene import Scene
from wakeline.recognition.template import Template
from wakeline.recognition.ways import Way

_DRAWN = {
    name_key(each.name) for kind in (air, sea) for each in kind.ALONE + kind.RELATIVE if isinstance(each, Template)
} | set(map(name_key, (ROLL, *EVENTS)))


def replaced(ways: Sequence[Way]) -> list[str]:
    """Return the names under which examples take the place of a built-in manoeuvre.

    Approaches to a deck always do, since a rule for `landing` would pass those that the examples find poor.
    """
    built_in = set(map(name_key, BUILT_IN))
    approaches = [way.name for way in ways if isinstance(way, Shown) and way.glide_path]
    names = dict.fromkeys(way.name for way in ways if name_key(way.name) in built_in)
    return [name for name in names if name_key(name) in _DRAWN or name in approaches]


def with_namesakes(scene: Scene, found: list[Match], ways: Sequence[Way]) -> list[Match]:
    """Return the examples' matches, and those of each built-in rule of the same name that they do not find already."""
    spelled = {name_key(name): name for name in {way.name for way in ways} - {*replaced(ways)}}
    names = {name: spelled[name_key(name)] for name in BUILT_IN if name_key(name) in spelled}
    if not names:
        return found
    built_in = [match._replace(maneuver=names[match.maneuver]) for match in label_scene(scene, names)]
    built_in = _apart_from(built_in, (match for match in found if match.quality >= BOUNDARY))
    found = _apart_from(found, (match for match in built_in if match.quality >= BOUNDARY))
    return found + _apart_from(built_in, found)


def _apart_from(matches: list[Match], others: Iterable[Match]) -> list[Match]:
    """Return the matches that have no rival of their own name among the others."""
    theirs = defaultdict(list)
    for other in others:
        theirs[other.entity, other.maneuver].append(other)
    return [each for each in matches if not any(rivals(each, other) for other in theirs[each.entity, each.maneuver])]
