"""Simulated traffic beside held-out real traffic. The floor is the same comparison between two real periods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import jensenshannon

from wakeline.compiled import Floats
from wakeline.evaluation.periods import Holding, periods_of
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

STEP_S = 10.0
CELL_M = 500.0
STRAY_M = 150.0
_MET_M = 1000.0  # a pair that comes this near has met
_APART_S = 600.0  # after which the same two meet anew


@dataclass(frozen=True)
class Period:
    """Everyone under way, at even steps."""

    moments: pd.DataFrame  # time_s, entity, east_m, north_m, speed_mps, course_deg
    spans_s: Floats  # the first and the last time of each recording, or of each set that overlaps

    @classmethod
    def of(cls, recordings: Iterable[Recording], origin: tuple[float, float]) -> "Period":
        listed = list(recordings)
        held = [Holding(each.first_s.min(), each.last_s.max(), each.ids) for each in listed]
        numbers, parts = periods_of(held), list[pd.DataFrame]()
        spans_s = pd.DataFrame(held).groupby(np.array(numbers)).agg({"first_s": "min", "last_s": "max"}).to_numpy()
        for number, recording in zip(numbers, listed, strict=True):
            for entity in np.flatnonzero(np.isin(recording.kind, (AIR, SEA))).tolist():
                whole = Demonstration.whole(recording, recording.ids[entity])
                time_s = whole.between(np.ceil(whole.start_s / STEP_S) * STEP_S, np.inf).clock_s(STEP_S)
                track = whole.sample(time_s)
                east_m, north_m = offset_m(*origin, track.lat, track.lon)
                columns = {"time_s": time_s, "east_m": east_m, "north_m": north_m}
                columns |= {"speed_mps": track.speed_mps, "course_deg": track.course_deg}
                part = pd.DataFrame({name: values[track.under_way] for name, values in columns.items()})
                parts.append(part.assign(recording=number, entity=len(parts)))
        return cls(pd.concat(parts, ignore_index=True), spans_s)

    @property
    def places_m(self) -> Floats:
        return np.asarray(self.moments[["east_m", "north_m"]].to_numpy())

    @property
    def hours_under_way(self) -> float:
        return len(self.moments) * STEP_S / 3600

    @property
    def under_way(self) -> float:
        """How many, on average."""
        return float(len(self.moments) * STEP_S / np.ptp(self.spans_s, axis=1).sum())

    def cells(self) -> pd.Series:
        """Return the number of moments in each cell."""
        return pd.DataFrame(np.floor(self.places_m / CELL_M)).value_counts()

    def passing_m(self) -> Floats:
        """Return the least distance of each meeting, with both taken to run straight between two steps."""
        own, far_m = self.moments, 10 * _MET_M  # so that only the same moment of the same recording is near
        keys = np.column_stack([self.places_m, own.time_s / STEP_S * far_m, own.recording * far_m])
        one, other = KDTree(keys).query_pairs(_MET_M, output_type="ndarray").T
        place_m = (own.north_m + 1j * own.east_m).to_numpy()
        velocity_mps = (own.speed_mps * np.exp(1j * np.radians(own.course_deg))).to_numpy()
        apart_m, closing_mps = place_m[other] - place_m[one], velocity_mps[other] - velocity_mps[one]
        at_s = -(apart_m * closing_mps.conj()).real / np.maximum(np.abs(closing_mps) ** 2, 1e-9)
        pairs = pd.DataFrame({"range_m": np.abs(apart_m + closing_mps * np.clip(at_s, -STEP_S / 2, STEP_S / 2))})
        pairs = pairs.assign(**{name: own[name].to_numpy()[one] for name in ("recording", "entity", "time_s")})
        pairs = pairs.assign(other=own.entity.to_numpy()[other]).sort_values(["recording", "entity", "other", "time_s"])
        goes_on = pairs.groupby(["recording", "entity", "other"]).time_s.diff() < _APART_S
        return np.asarray(pairs.range_m.groupby((~goes_on).cumsum()).min().to_numpy())


def compare(shown: Period, held_out: Period, simulated: Period, events: Sequence[str]) -> dict[str, float]:
    """Return the figures. `events` has the name of each event of the simulated run."""
    sailed = KDTree(np.vstack([shown.places_m, held_out.places_m]))
    strays = sailed.query(simulated.places_m, distance_upper_bound=STRAY_M)[0] > STRAY_M
    return {
        "under_way": simulated.under_way,
        "under_way_real": held_out.under_way,
        "under_way_shown": shown.under_way,
        "density_distance": _density_distance(simulated, held_out),
        "density_floor": _density_distance(shown, held_out),
        "stray_share": float(strays.sum() / max(len(strays), 1)),
        "hours_under_way": simulated.hours_under_way,
        **{name: list(events).count(name) for name in ("contact", "no_progress", "ground_strike", "goes_around")},
    }


def _density_distance(first: Period, second: Period) -> float:
    """Return the Jensen-Shannon distance, from 0 for the same places to 1 for none in common."""
    counts = pd.concat([first.cells(), second.cells()], axis=1).fillna(0).to_numpy().T
    return float(jensenshannon(*counts, base=2)) if counts.any(axis=1).all() else 1.0
