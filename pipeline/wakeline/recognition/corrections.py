"""A user's corrections, which override the recogniser."""

from collections import defaultdict
from collections.abc import Sequence

from wakeline.recognition.matches import Match, name_key, rivals

NOTHING = "none"  # as a correction's manoeuvre: the entity flew none


def corrected(matches: Sequence[Match], corrections: Sequence[Match]) -> list[Match]:
    """Return the matches with each correction in place of its rivals. A later correction overrides an earlier one.

    One of quality 0 only removes its manoeuvre, and one named `none` removes every manoeuvre. Any other is a match that
    also displaces its rivals of the same family. One with a target leaves alone the matches against other targets.
    """
    by_entity = defaultdict(list)
    for match in matches:
        by_entity[match.entity].append(match)
    for correction in corrections:
        name = name_key(correction.maneuver)
        adds = correction.quality > 0 and name != NOTHING
        kept = [
            match
            for match in by_entity[correction.entity]
            if not rivals(match, correction)
            or (min(match.target, correction.target) >= 0 and match.target != correction.target)
            or not (name in (NOTHING, name_key(match.maneuver)) or (adds and match.family == correction.family))
        ]
        by_entity[correction.entity] = [*kept, correction] if adds else kept
    return [match for matches in by_entity.values() for match in matches]
