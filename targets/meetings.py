"""Real meetings, with one of the two ships driven. `python -m targets.meetings [tuning|test] [PICTURE.png]`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

from scoreboard import cases
from scoreboard.split import Part
from synthetic.traffic import GEOD
from targets.tally import CORPUS, Tally
from wakeline.errors import NothingToLearnError
from wakeline.formats.shelves import recordings_in
from wakeline.geometry.earth import offset_m
from wakeline.learning.manner.actions import avoidance_in
from wakeline.learning.manner.fit import with_manner
from wakeline.learning.manner.meetings import meetings_in
from wakeline.learning.routes.learn import learn_routes
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.start import start_of
from wakeline.simulation.vehicles.ship import Ship
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

ABOUT_DEG = 120  # a course this far from the real ship's, wherever she was near that place, is a turn about
_ABREAST_M = 100.0  # where the real ship herself doubled back, either of her courses will do
_SAME_WAY_M = 600.0  # of distance, plus the difference in velocity times a minute
_PASSAGES = 8
_NEARBY_DEG = 0.02  # the vessels that come this near to her track are in the run


class Outcome(NamedTuple):
    """Positions are north + 1j * east of the start, every second."""

    ours_m: Any
    real_m: Any
    hers_m: Any
    contacts: int

    def passing(self, track_m: Any) -> complex:
        """Return where the other ship was when nearest, as ahead + 1j * to starboard."""
        closest = int(np.nanargmin(np.abs(self.hers_m - track_m)[:-1]))
        way_m = np.diff(track_m)[closest] or np.diff(self.real_m)[closest]
        return complex((self.hers_m - track_m)[closest] * abs(way_m) / way_m)

    @property
    def on_real_side(self) -> bool:
        return self.passing(self.ours_m).imag * self.passing(self.real_m).imag > 0

    @property
    def turns_about(self) -> bool:
        ours_m, real_m = self.ours_m[::5], self.real_m[::5]
        apart_m = np.abs(ours_m[:-1, None] - real_m[:-1])
        off_deg = np.abs(np.angle(np.diff(ours_m)[:, None] * np.diff(real_m).conj(), deg=True))
        off_deg = np.where(apart_m < apart_m.min(axis=1, keepdims=True) + _ABREAST_M, off_deg, 180).min(axis=1)
        return bool(((off_deg > ABOUT_DEG) & (np.abs(np.diff(ours_m)) > 1.0)).any())

    @property
    def strays_m(self) -> float:
        """The furthest that she was from where the real ship was at the same moment."""
        return float(np.abs(self.ours_m - self.real_m).max())


def other_of(shown: Demonstration) -> int:
    return shown.recording.index(shown.roles["other"])


def outcome_of(run: Drive) -> Outcome:
    shown = run.trial.demonstration
    tracks = (run.track, shown.sample(run.time_s), shown.recording.sample(other_of(shown), run.time_s))
    lat, lon = (np.array([getattr(track, name) for track in tracks]) for name in ("lat", "lon"))
    bearing_deg, _, range_m = GEOD.inv(np.full_like(lon, lon[0, 0]), np.full_like(lat, lat[0, 0]), lon, lat)
    return Outcome(*(range_m * np.exp(1j * np.radians(bearing_deg))), sum(e.event == "contact" for e in run.events))


def excerpts(shown: Sequence[Demonstration], colliding: bool = False) -> list[Demonstration]:
    """Return the meetings in one recording, a day apart, each with only the vessels near it.

    If `colliding`, the other ship's track is moved so that the two would be at one place when they were nearest.
    """
    shown, tables = [_from_a_report(each) for each in shown], []
    for day, each in enumerate(shown):
        recording, clock_s = each.recording, np.arange(each.start_s, each.end_s)
        ours, hers = each.sample(clock_s), recording.sample(other_of(each), clock_s)
        during = (recording.time_s > each.start_s - 600) & (recording.time_s < each.end_s + 600)
        near = during & _among(recording.lat, ours.lat) & _among(recording.lon, ours.lon)
        table = recording.table[during & np.isin(recording.owner, recording.owner[near])].copy()
        if colliding:
            passing = np.abs(clock_s - (each.end_s - 300)) < 90  # she may be nearer at another time, as a tug is
            closest = np.nanargmin(np.where(passing, GEOD.inv(ours.lon, ours.lat, hers.lon, hers.lat)[2], np.nan))
            moved = [ours.lat[closest] - hers.lat[closest], ours.lon[closest] - hers.lon[closest]]
            table.loc[table.entity == each.roles["other"], ["lat", "lon"]] += moved
        ids = f"{day:04}-" + table.entity.astype(str)
        tables.append(table.assign(recording="meetings", entity=ids, time=table.time + pd.Timedelta(days=day)))
    joined = Recording(pd.concat(tables, ignore_index=True))
    return [
        replace(
            each,
            recording=joined,
            entity=joined.index(f"{day:04}-{each.entity_id}"),
            start_s=each.start_s + 86_400 * day,
            end_s=each.end_s + 86_400 * day,
            roles={"other": f"{day:04}-{each.roles['other']}"},
        )
        for day, each in enumerate(shown)
    ]


def _from_a_report(shown: Demonstration) -> Demonstration:
    """Return it begun at her last report, since between reports a replay starts by dead reckoning."""
    reported_s = shown.recording.time_s[shown.recording.rows(shown.entity)]
    return replace(shown, start_s=float(reported_s[reported_s <= shown.start_s][-1]))


def _among(values_deg: Any, track_deg: Any) -> Any:
    return (values_deg > np.nanmin(track_deg) - _NEARBY_DEG) & (values_deg < np.nanmax(track_deg) + _NEARBY_DEG)


def along_own_route(shown: Demonstration, length_m: float = 30.0, straight: bool = False) -> Trial:
    """Return a trial with her reports as waypoints, each leg at its real speed, or `straight` to her last one."""
    reported_s = shown.report_times_s()
    inner_s = [] if straight else reported_s[(reported_s > shown.start_s + 10) & (reported_s < shown.end_s - 10)]
    time_s = np.array([shown.start_s, *inner_s, shown.end_s])
    track = shown.sample(time_s)
    speeds_mps = GEOD.inv(track.lon[:-1], track.lat[:-1], track.lon[1:], track.lat[1:])[2] / np.diff(time_s)
    marks = [
        {"lat": lat, "lon": lon, "speed_mps": max(speed_mps, 0.5)}
        for lat, lon, speed_mps in zip(track.lat[1:], track.lon[1:], speeds_mps, strict=True)
    ]
    steps = [{"move_to": {**marks[-1], "via": marks[:-1], "stop": False}}, "avoid_entities"]
    ship = Ship(length_m=length_m, max_speed_mps=max(1.2 * speeds_mps.max(), 7.5))
    return Trial(shown, ControllerSpec.model_validate({"steps": steps}), ship)


def sailed(trials: Sequence[Trial]) -> list[Outcome]:
    return [outcome_of(run) for run in drive(trials, contacts=True)]


def crossings() -> list[Outcome]:
    """Drive each give-way ship of the Øresund straight for her last position, so that the side is her own choice."""
    file = CORPUS / "sea/tables/oresund_crossings.csv"
    shelf, roles = recordings_in(file), pd.read_csv(file, dtype=str).groupby(["encounter_id", "ship_role"]).mmsi.first()
    trials = []
    for number, ids in roles.unstack().iterrows():
        whole = Demonstration.whole(shelf[f"{file.stem}#{number}"], ids["GW"])
        trials.append(along_own_route(replace(whole, roles={"other": ids["SO"]}), length_m=110.0, straight=True))
    return sailed(trials)


def draw(outcomes: Sequence[Outcome], path: str) -> None:
    """Draw each real pair in grey and blue and the driven ship in red, with a dot where each was when nearest."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(20, 4 * -(-len(outcomes) // 6)), layout="constrained")
    for axes, each in zip(figure.subplots(-(-len(outcomes) // 6), 6, squeeze=False).flat, outcomes, strict=False):
        closest = np.nanargmin(np.abs(each.hers_m - each.ours_m))
        for track_m, colour in ((each.hers_m, "grey"), (each.real_m, "tab:blue"), (each.ours_m, "tab:red")):
            axes.plot(track_m.imag, track_m.real, color=colour, marker="o", markevery=[closest], linewidth=1)
        real_m, ours_m = (each.passing(track_m).imag for track_m in (each.real_m, each.ours_m))
        axes.set_title(f"to starboard: real {real_m:.0f} m, driven {ours_m:.0f} m", fontsize=10)
        axes.set_aspect("equal", "datalim")
    figure.savefig(path, dpi=80)


def own_routes(board: Tally, shown: Sequence[Demonstration], length_m: float = 30.0) -> list[Outcome]:
    real, colliding = (
        sailed([along_own_route(each, length_m) for each in excerpts(shown, colliding)]) for colliding in (False, True)
    )
    name = f"{len(shown)} meetings, along her own route"
    board.at_most(f"{name}: ships that turn about", sum(each.turns_about for each in real), 0)
    board.at_least(f"{name}: pass on the real side, %", 100 * np.mean([each.on_real_side for each in real]), 90)
    board.at_least(f"{name}: nearest pass, m", min(abs(each.passing(each.ours_m)) for each in real), 30)
    board.at_most(f"{name}: the median ship strays, m", np.median([each.strays_m for each in real]), 150)
    board.note(f"{name}: contacts with any vessel", sum(each.contacts for each in real))
    name = "The other ship moved on to a collision course"
    board.at_least(f"{name}: nearest pass, m", min(abs(each.passing(each.ours_m)) for each in colliding), 30)
    board.at_most(f"{name}: ships that turn about", sum(each.turns_about for each in colliding), 0)
    return [*real, *colliding]


def same_way(shown: Demonstration) -> list[Demonstration]:
    """Return the passages of other vessels that came nearest to her start state. Her later track is not looked at."""
    recording, ours = shown.recording, start_of(shown)
    east_m, north_m = offset_m(ours.lat, ours.lon, recording.lat, recording.lon)
    velocity_mps = recording.column("speed_mps") * np.exp(1j * np.radians(recording.column("course_deg")))
    apart_m = np.hypot(east_m, north_m) + 60 * np.abs(
        velocity_mps - ours.speed_mps * np.exp(1j * np.radians(ours.course_deg))
    )
    rows = np.flatnonzero((apart_m < _SAME_WAY_M) & (np.abs(velocity_mps) > 1.0))
    passages: list[Demonstration] = []
    for row in rows[np.argsort(apart_m[rows])]:
        entity, time_s = recording.owner[row], recording.time_s[row]
        taken = any(each.entity == entity and each.start_s <= time_s <= each.end_s for each in passages)
        if entity not in (shown.entity, other_of(shown)) and not taken and len(passages) < _PASSAGES:
            passages.append(Demonstration.whole(recording, recording.ids[entity]).between(time_s - 240, time_s + 1200))
    return passages


def along_learned_lane(shown: Demonstration, avoiding: Sequence[Step]) -> ControllerSpec | None:
    """Return a controller for the lane that other vessels took from her start, or None where they show none."""
    try:
        spec = learn_routes(passages) if (passages := same_way(_from_a_report(shown))) else None
    except NothingToLearnError:
        return None
    return spec and spec.model_copy(update={"steps": [*spec.steps, *avoiding]})


def learned_lanes(board: Tally, shown: Sequence[Demonstration]) -> list[Outcome]:
    """Drive each test meeting along a lane of other vessels' tracks, in the manner of the port's training meetings."""
    outcomes = []
    for name in dict.fromkeys(each.controller for each in shown):
        train, test = (
            [each for each in shown if (each.controller, each.use) == (name, use)] for use in ("train", "test")
        )
        avoiding = with_manner(ControllerSpec(steps=[]), train).steps
        specs = [along_learned_lane(each, avoiding) for each in test]
        its = sailed([Trial(each, spec) for each, spec in zip(excerpts(test), specs, strict=True) if spec])
        board.note(f"{name}: meetings with a learned lane, of {len(test)}", len(its))
        real_m, ours_m = ([abs(each.passing(each[track])) for each in its] for track in (1, 0))
        distance_m, most_m = wasserstein_distance(real_m, ours_m), float(np.median(real_m)) / 4
        board.at_most(f"{name}, along learned lanes: Wasserstein distance of the passings, m", distance_m, most_m)
        met_m = [each for each in ours_m if each < 500]  # the real ones were chosen for passing so near
        board.note(
            f"{name}: the same, of the {len(met_m)} runs that pass within 500 m", wasserstein_distance(real_m, met_m)
        )
        board.note(f"{name}, along learned lanes: nearest pass, m", min(ours_m))
        outcomes += its
    return outcomes


def real_manners(board: Tally, train: Sequence[Demonstration]) -> None:
    """Note how real ships act: in the training meetings, and in a day of the Gulf's open water."""
    (gulf,) = recordings_in(next(CORPUS.glob("sea/ports/*gulf*"))).values()
    for water, shown in (("Confined", train), ("Open", [Demonstration.whole(gulf, entity) for entity in gulf.ids])):
        found = [each for row in meetings_in(shown) for each in row if each.confined == (water == "Confined")]
        acted = pd.DataFrame(filter(None, map(avoidance_in, found)))
        name = f"{water} water, {len(found)} meetings, action seen in {len(acted)}"
        board.note(f"{name}: nine in ten pass beyond, m", np.quantile([each.passing_m for each in found], 0.1))
        for figure in ("range_m", "passing_m"):
            board.note(f"{name}: median {figure}", acted[figure].median())
        board.note(f"{name}: median alteration_deg", acted.alteration_deg[~acted.by_engine].median())
        board.note(f"{name}: by the engine, %", 100 * acted.by_engine.mean())


def main(part: Part, picture: str | None = None) -> None:
    board, case = Tally(), cases.meetings(part)
    shown = select(case.recordings, demonstrations=case.demonstrations)
    outcomes = own_routes(board, [each for each in shown if each.use == "test"])
    learned = learned_lanes(board, shown)
    if part == "test":
        sides = sum(each.on_real_side for each in crossings())
        board.at_least("Øresund, 10 crossings: the give-way ship passes on the real side", sides, 9)
    real_manners(board, [each for each in shown if each.use == "train"])
    if picture:
        draw([*outcomes[:: len(outcomes) // 12][:12], *learned[:: len(learned) // 6][:6]], picture)
    board.finish()


if __name__ == "__main__":
    main("tuning" if sys.argv[1:2] == ["tuning"] else "test", *sys.argv[2:])
