"""A controller from demonstrations that work an area: tracks that fill it, and are no round of fixed places."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError
from wakeline.evaluation.windows import spread
from wakeline.geometry.kinds import AIR
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.learning.circling.seen import others_about
from wakeline.learning.limits import estimate_limits
from wakeline.learning.provenance import stamped
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.work.action import MOST_CORNERS, MOST_SIZE_M, Work
from wakeline.runtime.actions.work.area import as_pairs, places_of
from wakeline.runtime.parts import Evidence
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

_MOST_DEMONSTRATIONS = 12  # more would add nothing to a few figures, so they are sampled
_STEP_S = {True: 2.0, False: 30.0}  # by whether it flies, as are the next two
_LEAST_S = {True: 900.0, False: 7200.0}  # anything shorter is a manoeuvre, such as a fight or a berthing
_COMPANY_M = {True: 3000.0, False: 500.0}
_BREAK_S = 3600.0  # a longer stop or silence ends a voyage
_POINTS = 200  # along a voyage, among which a spell's ends are chosen
_PERIMETERS = 1.3  # work is longer than so many of its convex hull, where a passage out and back is just one
_BEARINGS = np.exp(1j * np.pi * np.arange(8) / 8)  # along which a hull is measured
_LEAST_LINES = 4
_LEAST_WIDTH = 0.1  # of its length: anything narrower is a lane
_LEAST_FILL = 0.8  # of the area, that lies within `_REACH` of the track
# A tow follows the bottom and so fills less. So does a ferry, but she is faster, and a harbour tug stops more.
_TOWING_FILL, _TOWING_MPS, _TOWING_STOPPED = 0.55, 2.5, 0.1
_REACH = 0.125  # of the area's width
_MOST_STOPPED = 0.3  # of the time: with more, she is calling at places
_MOST_ONE_HAND = 0.7  # of all her turning: with more, she goes round and round
_SAME_TURN = 0.04  # of the area's width: how well a routine keeps to its corners
_SAME_STOP_M = 150.0  # about a berth
_MOST_REPEATED = 0.6  # of her stops or her turns about: with more at places used twice before, it is a routine
_BEND = 0.02  # of the area's width: a smaller bend makes no new leg
_PARALLEL_DEG, _IN_LINES = 5.0, 0.7  # how well lines are aligned, and their least share of the track
_SLOW = 0.6  # of the working speed, below which she is hauling
_MOSTLY = 0.75  # of the time under way


class WorkSpell(NamedTuple):
    shown: Demonstration  # just this part
    time_s: Floats
    lat: Floats
    lon: Floats
    speed_mps: Floats
    alt_m: Floats

    def track_m(self, origin: Place | None = None) -> Any:
        return vector_m(origin or (self.lat[0], self.lon[0]), (self.lat, self.lon))


class FoundWork(NamedTuple):
    spells: list[WorkSpell]  # all in one area
    under_way_s: float  # of the whole demonstrations
    transit_mps: float  # outside the spells, or NaN

    @property
    def share(self) -> float:
        """Of the time under way."""
        return sum(_under_way_s(spell) for spell in self.spells) / max(self.under_way_s, 1.0)


def find_work(demonstrations: Sequence[Demonstration]) -> FoundWork:
    """Return the longest spell of work, and the others that overlap its area. One who keeps to a role has none."""
    voyages = [voyage for shown in demonstrations if not shown.roles for voyage in _voyages(shown)]
    spells = [spell for voyage in voyages if (spell := _to_and_fro(voyage)) and _fills_an_area(spell)]
    if spells:
        longest = max(spells, key=lambda spell: spell.shown.duration_s)
        origin = longest.lat[0], longest.lon[0]
        area = _line(longest.track_m()).convex_hull
        spells = [spell for spell in spells if area.intersects(_line(spell.track_m(origin)))]
    at_work_s = np.concatenate([[], *(spell.time_s for spell in spells)])
    passage_mps = np.concatenate([[], *(each.speed_mps[~np.isin(each.time_s, at_work_s)] for each in voyages)])
    passage_mps = passage_mps[passage_mps > UNDER_WAY_MPS]
    transit_mps = np.quantile(passage_mps, 0.75) if len(passage_mps) > _POINTS / 10 else np.nan
    return FoundWork(spells, sum(map(_under_way_s, voyages)), float(transit_mps))


def works(demonstrations: Sequence[Demonstration]) -> bool:
    """Return whether most of their time under way is work in one area."""
    return find_work(spread(demonstrations, _MOST_DEMONSTRATIONS)).share > 0.5


def only_works(demonstrations: Sequence[Demonstration]) -> bool:
    """Return whether that is nearly all that they show, and nobody is there whom they might be following."""
    found = find_work(spread(demonstrations, _MOST_DEMONSTRATIONS))
    return found.share > _MOSTLY and not any(map(_has_company, found.spells))


def _has_company(spell: WorkSpell) -> bool:
    return bool((others_about(spell.shown)[1] < _COMPANY_M[spell.shown.kind == AIR]).any())


def learn_work(demonstrations: Sequence[Demonstration]) -> ControllerSpec:
    found = find_work(sample := spread(demonstrations, _MOST_DEMONSTRATIONS))
    return stamped(controller_of(found, sample), demonstrations)


def controller_of(found: FoundWork, demonstrations: Sequence[Demonstration]) -> ControllerSpec:
    if not found.spells:
        raise NothingToLearnError("The tracks do not fill an area.")
    spells, limits = found.spells, estimate_limits(demonstrations)
    origin = spells[0].lat[0], spells[0].lon[0]
    tracks_m = [spell.track_m(origin) for spell in spells]
    width_m, length_m = _sides_m(np.concatenate(tracks_m))
    lat, lon = shifted(origin, _area_m(tracks_m, width_m))
    keys = {"area": [{"lat": north, "lon": east} for north, east in np.round([lat, lon], 5).T.tolist()]}
    keys |= _legs([_corners_m(track_m, _BEND * width_m) for track_m in tracks_m]) | _pace(spells)
    keys |= _rounded(shifts_within_m=length_m)  # a ground is wider than the part that was seen worked
    if found.transit_mps > 0:
        keys |= _rounded(transit_mps=found.transit_mps)
    if spells[0].shown.kind == AIR and np.isfinite(alt_m := np.median(np.concatenate([s.alt_m for s in spells]))):
        keys |= _rounded(alt_m=alt_m)
    hours = sum(spell.shown.duration_s for spell in spells) / 3600
    showing = sum(any(_is_part(spell.shown, shown) for spell in spells) for shown in demonstrations)
    evidence = Evidence(demonstrations=showing, of=len(demonstrations), note=f"{hours:.1f} hours of work in all")
    notes = [f"They work this area for {100 * found.share:.0f} % of their time under way. The rest is left out."]
    step = Step.model_validate({"id": "work", "work": Work.model_validate(keys), "evidence": evidence})
    return ControllerSpec(limits=limits, steps=[step], notes=notes * (found.share < _MOSTLY))


def _is_part(part: Demonstration, shown: Demonstration) -> bool:
    same = part.recording is shown.recording and part.entity == shown.entity
    return same and shown.start_s <= part.start_s < shown.end_s


def _voyages(shown: Demonstration) -> Iterator[WorkSpell]:
    at = shown.sample(time_s := shown.clock_s(_STEP_S[shown.kind == AIR]))
    whole = WorkSpell(shown, time_s, at.lat, at.lon, at.level_speed_mps, at.alt_m)
    moving = np.flatnonzero(whole.speed_mps > UNDER_WAY_MPS)
    for rows in np.split(moving, np.flatnonzero(np.diff(time_s[moving]) > _BREAK_S) + 1):
        if len(rows) > 1:
            yield _part(whole, rows[0], rows[-1])


def _part(spell: WorkSpell, first: int, last: int) -> WorkSpell:
    shown = spell.shown.between(float(spell.time_s[first]), float(spell.time_s[last]))
    return WorkSpell(shown, *(values[first : last + 1] for values in spell[1:]))


def _under_way_s(spell: WorkSpell) -> float:
    return _STEP_S[spell.shown.kind == AIR] * int(np.count_nonzero(spell.speed_mps > UNDER_WAY_MPS))


def _to_and_fro(voyage: WorkSpell) -> WorkSpell | None:
    """Return the part whose length most exceeds its perimeter (by Cauchy's formula), which leaves out the way there."""
    if voyage.shown.duration_s < _LEAST_S[voyage.shown.kind == AIR]:
        return None
    track_m = voyage.track_m()
    run_m = np.cumsum(np.abs(np.diff(track_m, prepend=0)) * (voyage.speed_mps > UNDER_WAY_MPS))
    rows = np.searchsorted(run_m, np.linspace(0, run_m[-1], _POINTS))
    points = np.arange(_POINTS)
    along_m = (track_m[rows, None] / _BEARINGS).real[np.maximum(points[:, None], points)]  # by first and last point
    perimeter_m = np.pi * (np.maximum.accumulate(along_m, axis=1) - np.minimum.accumulate(along_m, axis=1)).mean(axis=2)
    surplus_m = run_m[rows] - run_m[rows, None] - _PERIMETERS * perimeter_m
    first, last = np.unravel_index(surplus_m.argmax(), surplus_m.shape)
    if surplus_m[first, last] <= 0 or perimeter_m[first, last] > MOST_SIZE_M:
        return None
    return _part(voyage, int(rows[first]), int(rows[last]))


def _fills_an_area(spell: WorkSpell) -> bool:
    stopped = spell.speed_mps <= UNDER_WAY_MPS
    if spell.shown.duration_s < _LEAST_S[spell.shown.kind == AIR] or stopped.mean() > _MOST_STOPPED:
        return False
    width_m, length_m = _sides_m(track_m := spell.track_m())
    if width_m <= _LEAST_WIDTH * length_m:
        return False
    track = _line(corners_m := _corners_m(track_m, _BEND * width_m))
    turns = np.angle(np.diff(corners_m)[1:] / np.diff(corners_m)[:-1])
    stops_m = track_m[1:][stopped[1:] & ~stopped[:-1]]
    sharp_m = _corners_m(track_m, _REACH * width_m)[1:-1]
    hull, tows = track.convex_hull, np.median(spell.speed_mps) < _TOWING_MPS and stopped.mean() < _TOWING_STOPPED
    least_fill = _TOWING_FILL if tows else _LEAST_FILL
    return bool(
        abs(turns.sum()) < _MOST_ONE_HAND * np.abs(turns).sum()
        and not _are_repeated(stops_m, min(_SAME_STOP_M, _REACH * width_m))
        and not _are_repeated(sharp_m, _SAME_TURN * width_m)
        and hull.intersection(track.buffer(_REACH * width_m, quad_segs=2)).area > least_fill * hull.area
    )


def _are_repeated(places_m: Any, within_m: float) -> bool:
    """Tell whether most of these are at a few places, which are each used three times or more."""
    uses = (np.abs(places_m[:, None] - places_m) < within_m).sum(axis=1)
    return bool(np.count_nonzero(uses >= np.maximum(3, len(uses) / 10)) > _MOST_REPEATED * len(uses))


def _line(track_m: Any) -> Any:
    return shapely.linestrings(as_pairs(track_m))


def _corners_m(track_m: Any, tolerance_m: float) -> Any:
    """Return the ends of its legs, by Douglas and Peucker's method."""
    return places_of(shapely.simplify(_line(track_m), tolerance_m, preserve_topology=False))


def _sides_m(track_m: Any) -> tuple[float, float]:
    """Return the width and the length of the least rectangle round it."""
    sides_m = np.abs(np.diff(places_of(shapely.oriented_envelope(_line(track_m)))))
    return (float(sides_m.min()) if len(sides_m) > 1 else 0.0), float(sides_m.max(initial=0.0))


def _area_m(tracks_m: Sequence[Any], width_m: float) -> Any:
    """Return the corners of the water that was worked: the tracks, with the gaps between them closed."""
    tracks = shapely.multilinestrings([_line(_corners_m(track_m, _BEND * width_m)) for track_m in tracks_m])
    closed = tracks.buffer(width_m / 2, quad_segs=4).buffer((_REACH / 2 - 0.5) * width_m, quad_segs=4)
    outline, tolerance_m = shapely.Polygon(max(shapely.get_parts(closed), key=shapely.area).exterior), _BEND * width_m
    while len(corners_m := places_of(outline.simplify(tolerance_m))[:-1]) > MOST_CORNERS:
        tolerance_m *= 2
    return corners_m


def _legs(corners_m: Sequence[Any]) -> dict[str, Any]:
    """Return the keys of parallel lines if most of the track is such lines, and otherwise of random legs."""
    legs_m = np.concatenate([np.diff(each) for each in corners_m])
    middles_m, lengths_m = np.concatenate([(each[1:] + each[:-1]) / 2 for each in corners_m]), np.abs(legs_m)
    axis = np.exp(0.5j * np.angle(np.sum(legs_m**2)))  # doubling each angle makes opposite courses agree
    parallel = np.abs((legs_m / axis).imag) < np.sin(np.radians(_PARALLEL_DEG)) * lengths_m
    keys = {"axis_deg": round(float(np.angle(axis, deg=True)), 1) % 180}
    turned_about = np.diff(np.sign((legs_m[parallel] / axis).real)) != 0
    steps_m = np.abs(np.diff((middles_m[parallel] / axis).imag))[turned_about]
    if lengths_m[parallel].sum() > _IN_LINES * lengths_m.sum() and len(steps_m) + 1 >= _LEAST_LINES:
        return keys | _rounded(spacing_m=max(np.median(steps_m), 1.0, lengths_m.max() / 1000))
    turns_deg = np.abs(np.angle(legs_m[1:] / legs_m[:-1], deg=True))
    ahead_m = np.sum(lengths_m**2) / (2 * lengths_m.sum())  # the mean run to the next turn, from a random moment
    return keys | _rounded(leg_m=max(ahead_m, 1.0), turn_deg=np.clip(np.median(turns_deg), 1, 179))


def _pace(spells: Sequence[WorkSpell]) -> dict[str, Any]:
    """Return the speed of the work and, if she slows more than once, her hauls."""
    speed_mps, step_s = np.concatenate([spell.speed_mps for spell in spells]), _STEP_S[spells[0].shown.kind == AIR]
    slow = speed_mps < _SLOW * (usual_mps := np.median(speed_mps))
    quartiles_mps = np.quantile(speed_mps[~slow], (0.25, 0.75))
    keys = _rounded(speed_mps=usual_mps, spread_mps=np.ptp(quartiles_mps) / 1.349)  # as for a normal distribution
    edges = np.flatnonzero(np.diff(slow, prepend=False, append=False)).reshape(-1, 2)
    lasted = np.ptp(edges, axis=1)
    lasted = lasted[lasted >= 4]  # a briefer one is a turn, which sparse reports cut short
    if len(lasted) < 2:
        return keys
    every_s, for_s = step_s * (len(slow) - lasted.sum()) / len(lasted), step_s * lasted.mean()
    return keys | {"haul": _rounded(every_s=every_s, for_s=for_s, speed_mps=round(np.median(speed_mps[slow]), 1))}


def _rounded(**values: Any) -> dict[str, Any]:
    return {name: float(f"{value:.3g}") for name, value in values.items()}
