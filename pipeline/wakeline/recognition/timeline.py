"""Groups through time: who joins, who splits off, and who leads."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.motion.positions import spread
from wakeline.recognition.company import Company, companies
from wakeline.recognition.groups import ahead_m, merged
from wakeline.recognition.matches import typed_table
from wakeline.recognition.ticks import SPEED_MPS
from wakeline.traces.recording import Recording
from wakeline.traces.schema import TIME_DTYPE

DTYPES = {
    "recording": "str",
    "group": "int64",
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    **dict.fromkeys(("leader", "members", "joined", "split"), "str"),
}
FINE_TICK_S = 10.0
_LEAD_MARGIN_S = 2.0  # of travel, by which a member must be ahead of the leader to take over


class Membership(NamedTuple):
    """Ticks `first` up to `stop`, in which a group's members stay the same."""

    members: frozenset[int]
    first: int
    stop: int


class _Row(NamedTuple):
    group: int
    start_s: float
    end_s: float
    leader: int
    period: Membership
    joined: frozenset[int]
    split: frozenset[int]


def timeline_table(recording: Recording, near_m: float | None = None) -> pd.DataFrame:
    """Return a row for each period in which a group keeps its members and its leader."""
    rows, numbers = [], count(1)
    for company in companies(recording, near_m, FINE_TICK_S):
        rows += _rows(company, numbers)

    def ids(entities: Iterable[int]) -> str | None:
        return ";".join(recording.ids[entity] for entity in sorted(entities)) or None

    cells = [
        (
            recording.name,
            row.group,
            row.start_s,
            row.end_s,
            *map(ids, ([row.leader], row.period.members, row.joined, row.split)),
        )
        for row in sorted(rows, key=lambda row: row[:2])
    ]
    return typed_table(cells, DTYPES)


def _rows(company: Company, numbers: Iterator[int]) -> list[_Row]:
    """Number the groups. When a group parts or two merge, the larger part keeps the number."""
    rows: list[_Row] = []
    latest: dict[int, int] = {}  # each entity's last row, until another period carries that row's group on
    periods = _periods(company)
    for period, leads in zip(periods, _leads(company, periods), strict=True):
        ending = {
            latest[each] for each in period.members if each in latest and rows[latest[each]].period.stop == period.first
        }
        if ending:
            place = max(sorted(ending), key=lambda place: len(rows[place].period.members & period.members))
            before = rows[place]
            rows[place] = before._replace(split=before.period.members - period.members)
            for member in before.period.members:
                if latest.get(member) == place:
                    del latest[member]
            number, leader, joined = before.group, before.leader, period.members - before.period.members
        else:
            number, leader, joined = next(numbers), -1, period.members
        for reigning, *ticks in _reigns(leads, period, leader):
            start_s, end_s = company.tracks.time_s(ticks).tolist()
            split = period.members if ticks[1] == period.stop else frozenset()
            rows.append(_Row(number, start_s, end_s, reigning, period, joined, split))
            joined = frozenset()
        latest |= dict.fromkeys(period.members, len(rows) - 1)
    return rows


def _periods(company: Company) -> list[Membership]:
    """Return the periods in order of time. Spells of company are joined transitively wherever they overlap."""
    spells = company.spells().query("friendly")
    edges = np.concatenate([spells["first_tick"], spells["last_tick"]])
    changes, edge = np.unique(edges, return_inverse=True)
    # Each cluster of entities that ever meet has its own slices of time, which keeps the work local.
    cluster = merged(len(company.recording.ids), spells["first"].to_numpy(), spells["second"].to_numpy())[
        spells["first"]
    ]
    slices, edge = np.unique(np.tile(cluster, 2) * len(changes) + edge, return_inverse=True)
    piece, spell = spread(*edge.reshape(2, -1))
    entities = len(company.recording.ids)
    nodes, node = np.unique(
        [piece * entities + spells[end].to_numpy()[spell] for end in ("first", "second")], return_inverse=True
    )
    label = merged(len(nodes), *node.reshape(2, -1)) if len(nodes) else nodes
    piece, entity = np.divmod(nodes, entities)
    ticks, ongoing, periods = (
        changes[slices % max(len(changes), 1)].tolist(),
        dict[frozenset[int], int](),
        list[Membership](),
    )
    parts = sorted(zip(piece.tolist(), label.tolist(), entity.tolist(), strict=True))
    for (at, _), part in groupby(parts, key=lambda each: each[:2]):
        members = frozenset(each[2] for each in part)
        if members in ongoing and periods[ongoing[members]].stop == ticks[at]:
            periods[ongoing[members]] = periods[ongoing[members]]._replace(stop=ticks[at + 1])
        else:
            ongoing[members] = len(periods)
            periods.append(Membership(members, ticks[at], ticks[at + 1]))
    return sorted(periods, key=lambda period: (period.first, -len(period.members), min(period.members)))


def _leads(company: Company, periods: list[Membership]) -> Iterator[list[tuple[int, dict[int, float]]]]:
    """Yield, for each period, blocks of time: the first tick, and each member's median seconds ahead of the centre."""
    tracks = company.tracks
    rows = [
        (place, member, period.first, period.stop) for place, period in enumerate(periods) for member in period.members
    ]
    place, member, first, stop = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    samples, row = tracks.between(member, first, stop)
    length = (stop - first + 1)[row]
    blocks = np.maximum(length * tracks.step_s // company.pace.spell_s, 1).astype(np.int64)
    block_tick = first[row] + (tracks.tick[samples] - first[row]) * blocks // length * length // blocks
    lead_s = np.nan_to_num(ahead_m(tracks, samples, place[row])) / np.maximum(tracks.motion[samples, SPEED_MPS], 1.0)
    medians = pd.Series(lead_s).groupby([place[row], block_tick, member[row]]).median()
    found: list[dict[int, dict[int, float]]] = [{} for _ in periods]
    for (at, tick, entity), median_s in medians.items():
        found[at].setdefault(tick, {})[entity] = median_s
    return (list(blocks.items()) for blocks in found)


def _reigns(blocks: list[tuple[int, dict[int, float]]], period: Membership, leader: int) -> list[tuple[int, int, int]]:
    """Return each leader with its first tick and its stop. The lead passes only to one that is clearly ahead."""
    starts: list[tuple[int, int]] = []
    for tick, lead_s in blocks or [(period.first, dict.fromkeys(period.members, 0.0))]:
        foremost = max(lead_s, key=lead_s.__getitem__)
        if leader not in period.members or lead_s[foremost] - lead_s.get(leader, np.inf) > _LEAD_MARGIN_S:
            leader = foremost
        if not starts or starts[-1][0] != leader:
            starts.append((leader, tick if starts else period.first))
    stops = [first for _, first in starts[1:]] + [period.stop]
    return [(leader, first, stop) for (leader, first), stop in zip(starts, stops, strict=True)]
