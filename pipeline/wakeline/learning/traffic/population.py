"""From recordings to a scenario of traffic like theirs, with a controller for each class and each ferry."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.formats.clocks import DAY_S
from wakeline.geometry.kinds import SEA
from wakeline.learning.provenance import stamped
from wakeline.learning.traffic import census
from wakeline.learning.traffic.airfield import Sorted, sort_flights
from wakeline.learning.traffic.attending import SPELL_DTYPES, attendances, attending
from wakeline.learning.traffic.classes import (
    AIRCRAFT,
    FERRIES,
    HARBOUR_TUGS,
    MOORED,
    PILOTS,
    SHIPS,
    TOWS,
    WORKING,
    classes_of,
)
from wakeline.learning.traffic.flows import Keys, resident, visitors
from wakeline.learning.traffic.hours import hours_covered
from wakeline.learning.traffic.moored import moored_flows
from wakeline.learning.traffic.sites import sites_of
from wakeline.learning.traffic.working import worker
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.progress import progress
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso

_ONE_BY_ONE = {FERRIES: resident, WORKING: worker}  # classes in which each vessel has a controller of her own
_DURATION_S, _RECORD_EVERY_S = 7200, 10
_LEAST_MINUTES = 30  # from fewer, ships would appear and vanish in open water
_NO_DATE_S = 946_684_800  # 2000-01-01. With the real date, a berth would tell which ship lay there
_MOST_UNDER_WAY_S = 1000 * 3600.0  # of one class, to learn its lanes from. More only refines the rates


@dataclass
class Population:
    scenario: Keys
    controllers: dict[str, ControllerSpec]  # by the stem of each one's file
    counts: dict[str, int]  # how many recorded entities each class has
    left_out: list[str] = field(default_factory=list)


class _Group(NamedTuple):
    """Those who teach one controller."""

    name: str
    keys: Keys  # of its flow
    shown: list[Demonstration]
    sampled: float  # what is shown, as a share of what there would be in all the time recorded


def populate(shelf: Shelf, work: Executor, identify: bool = False) -> Population:
    """With `identify`, the scenario keeps its date, and the controllers say whom they were learned from. Their names
    never do, so that a later run without it replaces them."""
    if len(sites := sites_of(shelf.pieces.values())) > 1:
        raise WakelineError(
            f"{sites[0][0].name} and {sites[1][0].name} lie far apart. Give recordings of one port or airfield."
        )
    entities = work.table(census.census, list(shelf.pieces.values()), "Counting the traffic", census.DTYPES)
    entities["class"] = classes_of(entities)
    spells = _with_ships(shelf, work, entities)
    entities.loc[entities.index.isin(spells.row) & (entities["class"] == TOWS), "class"] = HARBOUR_TUGS
    entities["period"] = census.periods(entities)
    spans_s = entities.groupby("period").agg(first_s=("first_s", "min"), last_s=("last_s", "max"))
    covered_h, flows, afloat = hours_covered(spans_s.first_s, spans_s.last_s), [], []
    if (minutes := 60 * covered_h.sum()) < _LEAST_MINUTES:
        raise NothingToLearnError(
            f"Traffic cannot be learned from {minutes:.0f} minutes of recording, which show no whole passage. "
            f"Give at least {_LEAST_MINUTES}, and a whole day if you can."
        )
    population = Population({}, {}, entities[entities["class"] != AIRCRAFT]["class"].value_counts().to_dict())
    groups = list(_vessels(shelf, entities))
    airfield = _aircraft(shelf, entities, groups, population.counts)
    for name, keys, shown, sampled in progress(groups, "Learning the traffic"):
        try:
            learn = _ONE_BY_ONE.get(keys["class"]) or partial(visitors, field_m=airfield.field_m)
            spec, flow = learn(shown, covered_h, sampled)
        except NothingToLearnError as refusal:
            population.left_out.append(f"{name}: {refusal}")
            continue
        afloat += [each for each in shown if each.kind == SEA]
        its = spells[entities["class"].to_numpy()[spells.row] == keys["class"]]
        spec = attending(spec, its) if len(its) else spec
        spec = stamped(spec, shown) if identify else _anonymous(spec)
        population.controllers[name] = spec.model_copy(update={"name": name})
        flows.append({**keys, "controller": f"{name}.json", **flow})
    if not flows:
        raise NothingToLearnError("Nothing in the recordings makes a trip. Give ones in which anything moves.")
    runway = next((each for each in airfield.runways if any(flow.get("runway") == each for flow in flows)), None)
    latest = spans_s.last_s[spans_s.last_s > spans_s.first_s].idxmax()
    lying = entities[(entities["class"] == MOORED) & (entities.period == latest)]
    moored, vehicles = moored_flows(lying, afloat, float(np.ptp(spans_s.loc[latest].to_numpy())))
    start_s = spans_s.first_s.min()
    population.scenario = {
        "start_time": iso(start_s if identify else _NO_DATE_S + start_s % DAY_S),
        "duration_s": _DURATION_S,
        "seed": 0,
        "record_every_s": _RECORD_EVERY_S,
        **({} if airfield.field_m is None else {"ground_m": airfield.field_m}),
        "entities": [],
        "traffic": {"density": 1.0, "without": [], "keep_out": [], "runway": runway, "flows": flows + moored},
        **({"vehicles": vehicles} if vehicles else {}),
    }
    return population


def _with_ships(shelf: Shelf, work: Executor, entities: pd.DataFrame) -> pd.DataFrame:
    """Return the spells in which a tug or a pilot boat kept company with a ship, each with her `row` of the census."""
    attendants = entities[entities["class"].isin((TOWS, PILOTS))].reset_index(names="row")[
        ["recording", "entity", "row"]
    ]
    ships = entities[entities["class"] == SHIPS][["recording", "entity"]].rename(columns={"entity": "other"})
    pieces = [shelf.pieces[name] for name in sorted(set(attendants.recording) & set(ships.recording))]
    return work.table(attendances, pieces, "Finding who meets ships", SPELL_DTYPES).merge(attendants).merge(ships)


def _vessels(shelf: Shelf, entities: pd.DataFrame) -> Iterator[_Group]:
    for class_, members in entities[~entities["class"].isin((MOORED, AIRCRAFT))].groupby("class"):
        if class_ not in _ONE_BY_ONE:
            yield _Group(class_, {"class": class_}, *_sample(shelf, members))
            continue
        busiest = members.groupby("entity").trips.sum().sort_values(ascending=False, kind="stable").index
        for number, entity in enumerate(busiest, 1):
            name = f"{'ferry' if class_ == FERRIES else class_}_{number}"
            yield _Group(name, {"class": class_}, *_sample(shelf, members[members.entity == entity]))


def _aircraft(shelf: Shelf, entities: pd.DataFrame, groups: list[_Group], counts: dict[str, int]) -> Sorted:
    """Add the classes of aircraft to the groups and the counts. A runway's rates are for the time that it is in use."""
    if (members := entities[(entities["class"] == AIRCRAFT) & (entities.trips > 0)]).empty:
        return Sorted({}, {}, None)
    shown, sampled = _sample(shelf, members)
    airfield = sort_flights(shown)
    for (class_, runway), flights in airfield.flights.items():
        name, keys = (f"{class_}_{runway}", {"runway": runway}) if runway else (class_, {})
        groups.append(
            _Group(name, {"class": class_} | keys, flights, sampled * airfield.runways.get(runway or "", 1.0))
        )
        counts[class_] = counts.get(class_, 0) + round(len(flights) / sampled)
    return airfield


def _sample(shelf: Shelf, members: pd.DataFrame) -> tuple[list[Demonstration], float]:
    """Return a random sample of these rows of a census, and its share of their time under way."""
    drawn = members.sample(frac=1.0, random_state=0)
    drawn = drawn[drawn.under_way_s.cumsum() - drawn.under_way_s < _MOST_UNDER_WAY_S].sort_index()
    shown = [Demonstration.whole(shelf[each.recording], each.entity) for each in drawn.itertuples()]
    return shown, float(drawn.under_way_s.sum() / members.under_way_s.sum())


def _anonymous(spec: ControllerSpec) -> ControllerSpec:
    """Return the controller without its sources, or the exact dimensions by which a ship could be looked up."""
    assert spec.limits is not None
    length_m = spec.limits.length_m and max(round(spec.limits.length_m, -1), 5.0)
    limits = spec.limits.model_copy(update={"length_m": length_m, "width_m": None, "to_bow_m": None, "to_port_m": None})
    return spec.model_copy(update={"learned_from": [], "limits": limits})
