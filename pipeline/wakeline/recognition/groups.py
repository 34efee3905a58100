"""Static groups: entities that are usually near each other, merged transitively and led by the one ahead."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wakeline.compiled import Floats, Ints
from wakeline.geometry.kinds import OTHER
from wakeline.motion.positions import spread
from wakeline.recognition.company import Company, companies
from wakeline.recognition.ticks import ALONG_X, SPEED_MPS, Ticks, X
from wakeline.traces.recording import Recording

USUALLY = 0.8
DTYPES = {"recording": "str", "entity": "str", "group": "int64", "leader": "bool"}


@dataclass(frozen=True)
class Groups:
    """For each entity of a recording."""

    leader: Ints  # the entity that leads its group; itself if it is alone


def find_groups(recording: Recording, near_m: float | None = None, share: float = USUALLY) -> Groups:
    leader = np.arange(len(recording.ids))
    for company in companies(recording, near_m):
        group = merged(len(leader), *_usually_near(company, share))
        tracks, grouped = company.tracks, np.bincount(group)[group] > 1
        samples = np.flatnonzero(company.under_way & grouped[tracks.entity])
        entities = tracks.entity[samples]
        lead_m = pd.Series(ahead_m(tracks, samples, group[entities])).groupby(entities).median()
        place_m = np.full(len(leader), -np.inf)
        place_m[lead_m.index] = np.nan_to_num(lead_m.to_numpy(), nan=-np.inf)
        order = np.lexsort((-place_m, group))
        leader[grouped] = order[np.searchsorted(group[order], group[grouped])]
    return Groups(leader)


def groups_table(recording: Recording, groups: Groups) -> pd.DataFrame:
    """Return a row for each vehicle, and none for shells, decoys or buoys. Groups are numbered from 1."""
    vehicles = np.flatnonzero(recording.kind != OTHER)
    leader, ids = groups.leader[vehicles], [recording.ids[vehicle] for vehicle in vehicles.tolist()]
    columns = {"entity": ids, "group": pd.factorize(leader)[0] + 1, "leader": leader == vehicles}
    return pd.DataFrame({"recording": recording.name, **columns}).astype(DTYPES)


def merged(count: int, first: Ints, second: Ints) -> Ints:
    """Return a label for each of `count` things, the same for those that these pairs join."""
    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)


def ahead_m(tracks: Ticks, samples: Ints, group: Ints) -> Floats:
    """Return how far each sample lies ahead of its group's centre, along the mean velocity; NaN if it is alone."""
    ticks = tracks.tick[samples]
    moment = pd.factorize(group * (ticks.max(initial=0) + 1) + ticks)[0]
    present, motion = np.bincount(moment), tracks.motion.take(samples, axis=0)
    along, speed_squared = np.zeros(len(samples)), np.zeros(len(present))
    for axis in range(3):
        velocity = np.bincount(moment, motion[:, ALONG_X + axis] * motion[:, SPEED_MPS])
        centre_m = np.bincount(moment, motion[:, X + axis]) / present
        along += (motion[:, X + axis] - centre_m[moment]) * velocity[moment]
        speed_squared += velocity * velocity
    return np.asarray(along / np.where(present > 1, np.sqrt(speed_squared) + 1e-9, np.nan)[moment])


def _usually_near(company: Company, share: float) -> tuple[Ints, Ints]:
    """Return the pairs that are near for this share of the time that both are recorded and either is under way."""
    tracks, pace, count = company.tracks, company.pace, len(company.recording.ids)
    pairs, active = company.pairs(), np.bincount(tracks.entity, company.under_way, count)
    # Two that only share the edges of their tracks prove nothing.
    shorter_s = np.minimum(active[pairs["first"]], active[pairs["second"]]) * tracks.step_s
    lasting = pairs["ticks"] * tracks.step_s >= np.clip(shorter_s / 2, pace.spell_s / 4, pace.proof_s)
    first, second, ticks = (pairs[name][pairs["friendly"] & lasting] for name in ("first", "second", "ticks"))
    bounds = np.searchsorted(tracks.entity, np.arange(count + 1))
    ours, pair = spread(bounds[first], bounds[first + 1])
    theirs = tracks.find(second[pair], tracks.tick[ours])
    counted = (theirs >= 0) & (company.under_way[ours] | company.under_way[theirs])
    usually = ticks >= share * np.bincount(pair, counted, len(ticks))
    return first[usually], second[usually]
