"""Whom there is to learn from: escorts, formations and duels."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.motion.leading import following
from wakeline.recognition.company import Company, companies
from wakeline.recognition.following import closeness, signs_in, with_free_leaders
from wakeline.recognition.matches import Match, compete, free_spans_s, typed_table
from wakeline.recognition.timeline import FINE_TICK_S
from wakeline.traces.recording import Recording
from wakeline.traces.schema import TIME_DTYPE

DTYPES = {
    **dict.fromkeys(("controller", "recording", "entity"), "str"),
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    **dict.fromkeys(("roles", "use", "episode", "name", "other", "other_name"), "str"),
    **dict.fromkeys(("duration_s", "median_range_m", "repeats"), "float64"),
}
# An engagement names no role: its opponent changes when one is lost, and the learners follow that.
_ROLES = {"escort": "leader", "formation": "leader", "duel": "opponent"}
_LEAST_REPORTS = (5, 3)  # of the entity, and of the other
_LOOKS = 101
_DUEL_RANGE_M, _DUEL_HARD_SHARE = 5000.0, 0.3


def find_episodes(recording: Recording) -> list[Match]:
    """Return each entity's episodes, with the other party as the target and the median range."""
    return _episodes(recording, companies(recording, tick_s=FINE_TICK_S))


def formations(recording: Recording) -> list[Match]:
    """Return the episodes of that sort alone."""
    aircraft = [Company(recording, AIR, tick_s=FINE_TICK_S)] if np.count_nonzero(recording.kind == AIR) > 1 else []
    return [each for each in _episodes(recording, aircraft) if each.maneuver == "formation"]


def _episodes(recording: Recording, among: list[Company]) -> list[Match]:
    found = []
    for company in among:
        spells = company.spells()
        spells["start_s"], spells["end_s"] = (company.tracks.time_s(spells[end]) for end in ("first_tick", "last_tick"))
        fights = ~spells["friendly"] & (spells["hard"] >= _DUEL_HARD_SHARE) & (spells["median_m"] < _DUEL_RANGE_M)
        duels = [
            Match("duel", spell.start_s, spell.end_s, 0.0, entity, other, spell.median_m, family="duel")
            for spell in spells[fights].itertuples()
            for entity, other in ((spell.first, spell.second), (spell.second, spell.first))
        ]
        followers = _followers(company, spells[spells["friendly"] & spells["alike"]])
        found += duels + _outside_duels(company, followers, duels)
    return compete([each for each in found if _is_seen(recording, each)], lambda each: each.quality + closeness(each))


def _outside_duels(company: Company, followers: list[Match], duels: list[Match]) -> list[Match]:
    """Return the lasting parts in which neither of a pair fights. Wingmen stay near in a fight, but keep no station."""
    kept, duels_of = [], defaultdict(list)
    for duel in duels:
        duels_of[duel.entity].append(duel)
    for each in followers:
        spans_s = free_spans_s(each, duels_of[each.entity] + duels_of[each.target])
        if len(spans_s) == 1:
            kept.append(each)
            continue
        for start_s, end_s in spans_s:
            if end_s - start_s >= company.pace.spell_s:
                at = company.recording.sample([[each.entity], [each.target]], np.linspace(start_s, end_s, _LOOKS))
                ranges_m = np.hypot(distance_m(at.lat[0], at.lon[0], at.lat[1], at.lon[1]), at.alt_m[0] - at.alt_m[1])
                kept.append(each._replace(start_s=start_s, end_s=end_s, range_m=float(np.nanmedian(ranges_m))))
    return kept


def _is_seen(recording: Recording, episode: Match) -> bool:
    """Return whether both are reported often enough in it to learn from. Less than that is mostly interpolation."""
    times_s = (recording.time_s[recording.rows(entity)] for entity in (episode.entity, episode.target))
    spans = (
        (np.searchsorted(each, episode.start_s), np.searchsorted(each, episode.end_s, "right")) for each in times_s
    )
    return all(stop - first >= least for (first, stop), least in zip(spans, _LEAST_REPORTS, strict=True))


def _followers(company: Company, spells: pd.DataFrame) -> list[Match]:
    """Return who follows whom. Of several that are followed at once, one that itself follows nobody ranks first."""
    tracks, length_m = company.tracks, company.recording.fact("length_m").to_numpy()
    followers = []
    for spell in spells.itertuples():
        pair = spell.first, spell.second
        signs = signs_in(tracks, pair, spell.start_s, spell.end_s, length_m)
        entity, leader = pair if following(signs, company.kind == AIR) > 0 else pair[::-1]
        name = "formation" if company.kind == AIR else "escort"
        followers.append(Match(name, spell.start_s, spell.end_s, 0.0, entity, leader, spell.median_m))
    free = with_free_leaders(followers)
    return [each._replace(quality=float(each in free)) for each in followers]


def episodes_table(recording: Recording, episodes: Iterable[Match]) -> pd.DataFrame:
    """Return a demonstrations table. An entity's episodes of one sort share a controller."""
    ids, names, rows = [*recording.ids, None], [*recording.fact("name").tolist(), None], []
    for each in episodes:
        entity, other = recording.ids[each.entity], ids[each.target]
        controller = f"{each.maneuver}_{re.sub(r'[^0-9A-Za-z_.-]+', '_', entity)}"[:100]
        roles = f"{_ROLES[each.maneuver]}={other}" if each.maneuver in _ROLES else None
        repeats = each.quality if other is None else np.nan
        who = each.maneuver, names[each.entity], other, names[each.target]
        figures = each.end_s - each.start_s, each.range_m, repeats
        rows.append((controller, recording.name, entity, each.start_s, each.end_s, roles, None, *who, *figures))
    return typed_table(rows, DTYPES)


def best_shown_first(table: pd.DataFrame) -> pd.DataFrame:
    """Sort the controllers: those with another party by their time in all, and then routines by their repeats."""
    table = table.round({"duration_s": 0, "median_range_m": 0, "repeats": 0})
    table["alone"] = table["other"].isna()
    table["shown"] = -table["repeats"].fillna(table["duration_s"]).groupby(table["controller"]).transform("sum")
    return table.sort_values(["alone", "shown", "controller", "recording", "start"], ignore_index=True)[list(DTYPES)]
