"""The legs that all demonstrations share between one hold and the next."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from wakeline.learning.limits import SPARSE_S
from wakeline.learning.network.accounts import Account
from wakeline.learning.network.aims import leg_accounts
from wakeline.learning.network.alignment import align
from wakeline.learning.network.bounds import away_m, set_bound
from wakeline.learning.network.cast import Cast
from wakeline.learning.network.corners import with_fitted_goals
from wakeline.learning.network.legs import contact_s, find_legs
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.routes import shared_route
from wakeline.learning.network.scene import NOBODY, Scene, closest_m, vector_m
from wakeline.learning.network.stage import Stage
from wakeline.learning.network.swerves import Swerve, swerve_at, without_swerves
from wakeline.runtime.actions.move_to import Waypoint

_MOST_CORNERS = 12  # more than these are the bends of a route, not goals
_PLAINLY = 6.0  # log odds
_MOST_PLACES = 3  # in a row, as steps of their own
_ELSEWHERE_M = 300.0


class Passage(NamedTuple):
    scene: Scene
    from_s: float
    to_s: float
    left: Phase | None
    met: Phase | None

    @property
    def station(self) -> Phase | None:
        return self.met if self.met and self.met.kind == "station" else None


def shared_legs(passages: Sequence[Passage], cast: Cast) -> tuple[list[Stage], list[Swerve], list[str]]:
    """Return the steps between two holds, the swerves made there, and what was left unexplained."""
    swerves: list[Swerve] = []
    moving = [passage for passage in passages if _goes_somewhere(passage)]
    if 2 * len(moving) <= len(passages):
        return [], swerves, []
    cut = [find_legs(each.scene, each.from_s, each.to_s, each.station, cast.known(each.scene)) for each in moving]
    goals = _shared_corners(moving, cut, cast)
    cut = [_legs(passage, legs, goals, cast, swerves) for passage, legs in zip(moving, cut, strict=True)]
    to_station = passages[0].station is not None
    finals = [legs.pop() for legs in cut]
    cut = [legs if len(legs) <= _MOST_CORNERS else [] for legs in cut]
    arriving = passages[0].met is not None and not to_station
    for legs, final in zip(cut, finals, strict=True):
        legs += [final] * (passages[0].met is None)
    columns = align(cut, lambda one, other: leg_accounts([one, other], cast)[0].score) + [finals] * arriving
    stages = [Stage(column, leg_accounts(column, cast)) for column in columns if 2 * len(column) >= len(finals)]
    stages = [stage for stage in stages if _stands(stage, passages)]
    kept = {phase for stage in stages for phase in stage.column}
    if len(passages) == 1:
        stages = _plain_to_see(stages, passages[0], finals[0])
    stages = _with_one_ram(stages)
    if len(moving) > 1 and passages[0].scene.fix_s <= SPARSE_S:
        stations = [each.station for each in moving if each.station]
        stages = with_fitted_goals(stages, {each.scene: each.from_s for each in moving}, stations, cast)
    stages = [_as_station(stage) or stage for stage in stages]
    for legs, final in zip(cut, finals, strict=True):
        dropped = [leg for leg in legs if leg not in kept and leg is not final and not _ends_a_step(leg, stages)]
        if len(passages) > 1:  # a swerve has one corner to leave the way and another to come back to it
            found = (swerve_at(leg, final.end_s, cast.known(leg.scene)) for leg in dropped[:-1])
            swerves += islice(filter(None, found), 1)
    if not to_station:
        stages = _with_route(stages, passages, finals, swerves)
    for stage in stages:
        if stage.account.players:
            cast.enrol(stage.account.players, "target", "other")
    last = stages[-1] if stages else None
    if to_station or (
        last
        and (
            last.route or last.account.kind in ("ram", "maintain_station") or any(leg in finals for leg in last.column)
        )
    ):
        return stages, swerves, []
    after_s, shown = finals[0].start_s - finals[0].scene.time_s[0], finals[0].scene.shown
    return stages, swerves, [f"Left out the leg from {after_s:.0f} s into {shown}: the others go elsewhere."]


def _goes_somewhere(passage: Passage) -> bool:
    """Return whether this is more than gathering way, losing it, or wandering near a station."""
    scene, span = passage.scene, passage.scene.span(passage.from_s, passage.to_s)
    lasted_s, run_m = passage.to_s - passage.from_s, abs(scene.track_m[span][-1] - scene.track_m[span.start])
    # A few sparse reports show no leg, but a stop far away shows where it led.
    stops_elsewhere = passage.met is not None and passage.station is None and run_m > _ELSEWHERE_M
    unseen = scene.fix_s > SPARSE_S and bool(passage.left or passage.met) and not stops_elsewhere
    if lasted_s < max(2 * scene.step_s, 4 * scene.fix_s * unseen):
        return False
    for hold in (passage.left, passage.met):
        if hold and hold.kind == "station":
            relative, stand = hold.best_frame()
            if not (
                np.abs(scene.seen_from(hold.reference, relative)[span] - stand.centre_m) > away_m(scene, stand)
            ).any():
                return bool(passage.left and passage.met and not passage.station and lasted_s > 60.0)
    return bool(np.abs(scene.track_m[span] - scene.track_m[span.start]).max() > 30.0 + 4 * min(scene.noise_m, 15.0))


def _shared_corners(passages: Sequence[Passage], cut: list[list[Phase]], cast: Cast) -> set[Phase]:
    """Return the legs that end at a goal which most demonstrations turn at, with no traffic to explain it."""
    corners = [legs[:-1] for legs in cut if len(legs) <= _MOST_CORNERS]
    columns = align(corners, lambda one, other: leg_accounts([one, other], cast)[0].score - _PLAINLY)
    columns = [column for column in columns if len(column) > max(len(cut) / 2, 1)]
    unexplained = {
        (leg.scene, leg.end_s)
        for each, legs in zip(passages, cut if columns else (), strict=False)
        for leg in without_swerves(legs, each.station, cast.known(each.scene), ())[0]
    }
    goals = (each for each in columns if 2 * sum((leg.scene, leg.end_s) in unexplained for leg in each) >= len(each))
    return {leg for column in goals for leg in column}


def _ends_a_step(leg: Phase, stages: list[Stage]) -> bool:
    ends_s = [phase.end_s for stage in stages if (phase := stage.phase_in(leg.scene))]
    return any(abs(end_s - leg.end_s) < 45.0 for end_s in ends_s)


def _legs(passage: Passage, legs: list[Phase], goals: set[Phase], cast: Cast, swerves: list[Swerve]) -> list[Phase]:
    """Return the legs without the swerves, and with a corner at a ram."""
    scene, known = passage.scene, cast.known(passage.scene)
    legs, found = without_swerves(legs, passage.station, known, goals)
    swerves += found
    if passage.station and abs(passage.station.best_frame()[1].centre_m) > 30.0:
        return legs
    # A boat may run on through what it has rammed, so there need be no corner.
    for entity in scene.entities.tolist():
        hit_s = contact_s(scene, entity, legs[-1].start_s, passage.to_s)
        if hit_s and passage.to_s - hit_s > 2 * scene.step_s and (entity in known or entity == legs[-1].reference):
            last = legs.pop()
            return [*legs, replace(last, reached_s=hit_s, end_s=hit_s), replace(last, start_s=hit_s, reference=NOBODY)]
    return legs


def _stands(stage: Stage, passages: Sequence[Passage]) -> bool:
    """Return whether the evidence is enough, and each demonstration without this corner passed through its goal."""
    rough = passages[0].scene.fix_s > SPARSE_S and passages[0].station  # any habit of the harbour would pass
    if stage.account.score < (5.0 if rough else 1.5 if len(stage.column) == len(passages) else 2.5) * (
        len(stage.column) - 1
    ):
        return False
    lacking = [passage for passage in passages if not stage.phase_in(passage.scene)]
    return 5 * sum(not _passes(stage, passage) for passage in lacking) <= len(passages)


def _passes(stage: Stage, passage: Passage) -> bool:
    """Return whether a demonstration that makes no corner at this goal ended before it, or ran through it."""
    account, scene, span = stage.account, passage.scene, passage.scene.span(passage.from_s, passage.to_s)
    if passage.met is None and passage.to_s - passage.from_s < 3 * scene.step_s:
        return True
    if account.kind == "move_to":
        offsets_m = vector_m(*account.place, scene.own.lat[span], scene.own.lon[span])
    elif account.kind == "approach" and len(stage.column) > 1:
        first = stage.column[0].scene
        holds = [hold.reference for hold in (passage.left, passage.met) if hold and hold.kind == "station"]
        namesake = scene.shown.recording.places.get(first.id_of(account.players[first]), NOBODY)
        entity = namesake if namesake in scene.entities else holds[-1] if holds else NOBODY
        if entity == NOBODY:
            return False
        seen_m = scene.seen_from(entity, account.bearing == "relative")[span]
        offsets_m = (np.abs(seen_m) if account.bearing == "any" else seen_m) - account.centre_m
    else:
        return False
    near_m = 2 * account.spread_m + account.short_m + 1.5 * scene.timing_s * scene.top_mps + 20.0
    return bool((closest_m(offsets_m[:-1], np.diff(offsets_m)) < near_m).any())


def _plain_to_see(stages: list[Stage], passage: Passage, final: Phase) -> list[Stage]:
    """From one demonstration, keep no corner that may be only a bend on the way to a station."""
    if passage.station is None:
        return stages
    scene, (relative, stand) = passage.scene, passage.station.best_frame()
    to_go_m = np.abs(scene.seen_from(passage.station.reference, relative) - stand.centre_m)
    kept = []
    for stage in stages if len(stages) <= _MOST_PLACES else []:
        leg = stage.column[0]
        long = leg.end_s - leg.start_s > max(45.0, 5 * scene.fix_s)
        steps_m = np.diff(scene.track_m[scene.span(leg.start_s, final.end_s)])
        detour = np.abs(steps_m).sum() > 1.04 * abs(steps_m.sum())
        kept += [stage] * bool(
            long and detour and scene.at(to_go_m, leg.end_s) > max(2 * away_m(scene, stand), 25 * scene.top_mps)
        )
    return kept


def _as_station(stage: Stage) -> Stage | None:
    """An approach after which all stay at its goal is a station, though no one track showed it steady enough."""
    account, held = stage.account, []
    if account.kind != "approach" or account.bearing == "any" or len(stage.column) < 2:
        return None
    relative, near_m = account.bearing == "relative", max(0.12 * abs(account.centre_m), 30.0)
    for leg in stage.column:
        scene, entity = leg.scene, account.players[leg.scene]
        there_s = scene.time_s[leg.way][np.abs(scene.seen_from(entity, relative)[leg.way] - account.centre_m) < near_m]
        if len(there_s) * scene.step_s < max(60.0, 4 * scene.fix_s):
            return None
        held.append(Phase(scene, "station", leg.start_s, there_s[0], leg.end_s, entity, relative))
    points_m = np.array([each.best_frame()[1].centre_m for each in held])
    for each in held:
        set_bound(each, each.start_s, each.end_s)
    return Stage(held, [replace(account, kind="maintain_station", points_m=points_m), *stage.accounts[1:]])


def _with_one_ram(stages: list[Stage]) -> list[Stage]:
    """To strike the same target again and again is to ram it, and then to stay upon it."""
    first = next((stage for stage in stages if stage.account.kind == "ram"), None)
    if first is None:
        return stages
    players, start = first.account.players, stages.index(first) + 1
    after = list(
        takewhile(
            lambda stage: any(players.get(scene) == entity for scene, entity in stage.account.players.items()),
            stages[start:],
        )
    )
    while (
        after
        and after[-1].account.kind != "ram"
        and abs(after[-1].account.centre_m) > 20 * first.column[0].scene.top_mps
    ):
        after.pop()
    upon = [
        Phase(hit.scene, "station", hit.end_s, hit.end_s, last.end_s, players[hit.scene], relative=True)
        for hit in first.column
        if after and (last := after[-1].phase_in(hit.scene)) and last.end_s > hit.end_s + 45.0
    ]
    staying = (
        [Stage(upon, [Account("maintain_station", 0.0, players, np.zeros(len(upon), dtype=np.complex128), "relative")])]
        if 2 * len(upon) > len(first.column)
        else []
    )
    run_in = [stage for stage in stages[max(start - 2, 0) : start - 1] if _is_run_in(stage, first)]
    return [*stages[: start - 1 - len(run_in)], first, *staying, *stages[start + len(after) :]]


def _is_run_in(stage: Stage, ram: Stage) -> bool:
    """Return whether a step is only the first part of a ram: straight at its target, and no slower."""
    account = stage.account
    if (account.kind, account.bearing) != (
        "approach",
        "any",
    ) or not account.players.items() <= ram.account.players.items():
        return False
    closing_mps, striking_mps = (
        np.mean([leg.scene.own.speed_mps[leg.way].max() for leg in each.column]) for each in (stage, ram)
    )
    return bool(closing_mps > 0.8 * striking_mps)


def _with_route(
    stages: list[Stage], passages: Sequence[Passage], finals: list[Phase], swerves: list[Swerve]
) -> list[Stage]:
    """Where all went the same winding way, make it one step with waypoints."""
    first = max((number + 1 for number, stage in enumerate(stages) if stage.account.players), default=0)
    if first and first == len(stages) and stages[-1].account.kind != "approach":
        return stages
    starts_s = {passage.scene: passage.from_s for passage in passages}
    if first:
        starts_s |= {phase.scene: phase.end_s for phase in stages[first - 1].column}
    whole = [replace(final, start_s=starts_s[final.scene], reference=NOBODY) for final in finals]
    route = shared_route(whole, swerves) if min(leg.end_s - leg.start_s for leg in whole) > 0 else []
    places = stages[first:]
    complete = 0 < len(places) <= _MOST_PLACES and any(leg in finals for leg in places[-1].column)
    if not route or (complete and (_runs_straight(whole[0], places, route) or not _all_places(places))):
        return stages
    if complete and len(whole) > 1 and all(_is_one_run(leg) for stage in places for leg in stage.column):
        return stages
    ends_m = vector_m(route[-1].lat, route[-1].lon, *np.array([leg.scene.place(leg.end_s) for leg in whole]).T)
    account = Account("move_to", 0.0, points_m=np.atleast_1d(ends_m), place=(route[-1].lat, route[-1].lon))
    return [*stages[:first], Stage(whole, [account], route=route)]


def _all_places(stages: list[Stage]) -> bool:
    return all(stage.account.kind == "move_to" and stage.account.reached for stage in stages)


def _is_one_run(leg: Phase) -> bool:
    """Return whether a leg is straight, and at one speed but for its ends."""
    scene = leg.scene
    track_m, speeds_mps = scene.track_m[leg.way], scene.own.speed_mps[scene.span(leg.start_s + 30, leg.end_s - 50)]
    aside_m = closest_m(track_m[0] - track_m, track_m[-1] - track_m[0]).max()
    slow_mps, fast_mps = np.percentile(speeds_mps, [10, 90])
    return bool(aside_m < 40.0 + 20 * scene.top_mps and slow_mps > 0.8 * fast_mps)


def _runs_straight(leg: Phase, stages: list[Stage], route: list[Waypoint]) -> bool:
    """Return whether straight runs between these places, each at one speed, are all that there is to a route."""
    scene, origin = leg.scene, leg.scene.place(leg.start_s)
    corners_m = vector_m(*origin, *np.array([origin, *(stage.account.place for stage in stages)]).T)
    points_m = vector_m(*origin, *np.array([origin, *((each.lat, each.lon) for each in route)]).T)
    aside_m = closest_m(corners_m[:-1] - points_m[:, None], np.diff(corners_m)).min(axis=1)
    lengths_m = np.abs(np.diff(points_m))
    long_runs = (lengths_m > 40 * scene.top_mps).sum()
    return bool(aside_m.max() < 40.0 + 10 * scene.top_mps and long_runs <= len(stages))
