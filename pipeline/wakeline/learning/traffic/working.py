"""Vessels whose time under way is mostly work in an area. Each is a flow of her own."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.traffic.flows import Keys, Learned, keeping_clear, state_at
from wakeline.learning.traffic.hours import counted_by_hour, per_hour
from wakeline.learning.work import controller_of, find_work
from wakeline.traces.demonstration import Demonstration

_MIDWAY = 4  # places kept from each spell, to open a run with


def worker(shown: Sequence[Demonstration], covered_h: Floats, sampled: float) -> Learned:
    """Return one who comes into her area at the hours when she was seen to, and stays as long as she was under way."""
    found = find_work(shown)
    spec, spells = controller_of(found, shown), [spell.shown for spell in found.spells]
    visit_s = round(found.under_way_s / len(spells))
    shares = (np.arange(_MIDWAY) + 0.5) / _MIDWAY
    flow = {
        "per_hour": per_hour(counted_by_hour([each.start_s for each in spells]) / sampled, covered_h),
        **dict.fromkeys(("visit_s", "longest_s", "lies_s"), visit_s),  # so that a haul does not end the visit
        "entries": [_heard(each, 0.0) for each in spells],
        "midway": [_heard(each, share) for each in spells for share in shares],
    }
    return Learned(keeping_clear(spec, shown), flow)


def _heard(spell: Demonstration, share: float) -> Keys:
    """Return her state at a report this far through a spell, which may have silences in which nothing is known."""
    times_s = spell.report_times_s()
    times_s = times_s[np.isfinite(spell.sample(times_s).course_deg)]
    return state_at(spell, times_s[int(share * len(times_s))])
