"""From recordings to a scenario of traffic like theirs, with a controller for each class and each ferry."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wakeline.errors import NothingToLearnError
from wakeline.learning.provenance import stamped
from wakeline.learning.traffic import census
from wakeline.learning.traffic.classes import FERRIES, MOORED, classes_of
from wakeline.learning.traffic.flows import Keys, resident, visitors
from wakeline.learning.traffic.hours import hours_covered
from wakeline.learning.traffic.moored import moored_flows
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Work
from wakeline.progress import progress
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import iso

_DURATION_S, _RECORD_EVERY_S = 7200, 10
_MOST_UNDER_WAY_S = 1000 * 3600.0  # of one class, to learn its lanes from. More only refines the rates


@dataclass
class Population:
    scenario: Keys
    controllers: dict[str, ControllerSpec]  # by the stem of each one's file
    counts: dict[str, int]  # how many recorded entities each class has
    left_out: list[str] = field(default_factory=list)


def populate(shelf: Shelf, work: Work, identify: bool = False) -> Population:
    """With `identify`, the controllers say whom they were learned from, and each ferry is named by her id."""
    entities = work.table(census.census, list(shelf.pieces.values()), "Counting the traffic", census.DTYPES)
    entities["class"] = classes_of(entities)
    spans_s = entities.groupby("recording").agg(first_s=("first_s", "min"), last_s=("last_s", "max"))
    covered_h, flows, moving = hours_covered(spans_s.first_s, spans_s.last_s), [], []
    population = Population({}, {}, entities["class"].value_counts().to_dict())
    for name, class_, members in progress(list(_to_learn(entities, identify)), "Learning the traffic"):
        sample = members[members.under_way_s.cumsum() - members.under_way_s < _MOST_UNDER_WAY_S]
        shown = [Demonstration.whole(shelf[each.recording], each.entity) for each in sample.itertuples()]
        try:
            learn = resident if class_ == FERRIES else visitors
            spec, flow = learn(shown, covered_h, sample.under_way_s.sum() / members.under_way_s.sum())
        except NothingToLearnError as refusal:
            population.left_out.append(f"{name}: {refusal}")
            continue
        moving += shown
        population.controllers[name] = (stamped(spec, shown) if identify else _anonymous(spec)).model_copy(
            update={"name": name}
        )
        flows.append({"class": class_, "controller": f"{name}.json", **flow})
    if not flows:
        raise NothingToLearnError(
            "Nothing in the recordings makes a trip. Give ones in which vessels or aircraft move."
        )
    latest = spans_s.last_s.idxmax()
    lying = entities[(entities["class"] == MOORED) & (entities.recording == latest)]
    moored, vehicles = moored_flows(lying, moving, float(np.ptp(spans_s.loc[latest].to_numpy())))
    population.scenario = {
        "start_time": iso(spans_s.first_s.min()),
        "duration_s": _DURATION_S,
        "seed": 0,
        "record_every_s": _RECORD_EVERY_S,
        "entities": [],
        "traffic": {"density": 1.0, "without": [], "keep_out": [], "flows": flows + moored},
        **({"vehicles": vehicles} if vehicles else {}),
    }
    return population


def _to_learn(entities: pd.DataFrame, identify: bool) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield each controller's name and class, with its rows of the census in a fixed but arbitrary order."""
    moving = entities[entities.trips > 0].sample(frac=1.0, random_state=0)
    for class_, members in moving.groupby("class"):
        if class_ != FERRIES:
            yield class_, class_, members
            continue
        busiest = members.groupby("entity").trips.sum().sort_values(ascending=False, kind="stable").index
        for number, entity in enumerate(busiest, 1):
            yield f"ferry_{number}" + f"_{_plain(entity)}" * identify, class_, members[members.entity == entity]


def _plain(entity: str) -> str:
    return "".join(letter for letter in entity if letter.isalnum())[:40]


def _anonymous(spec: ControllerSpec) -> ControllerSpec:
    """Return the controller without its sources, or the exact dimensions by which a ship could be looked up."""
    assert spec.limits is not None
    length_m = spec.limits.length_m and max(round(spec.limits.length_m, -1), 5.0)
    limits = spec.limits.model_copy(update={"length_m": length_m, "width_m": None, "to_bow_m": None, "to_port_m": None})
    return spec.model_copy(update={"learned_from": [], "limits": limits})
