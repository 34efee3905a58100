"""The built-in manoeuvres and events, for a whole recording or for one track."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from wakeline.compiled import Bools
from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.positions import Positions, Track
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.builtin import air, sea
from wakeline.recognition.builtin.rolls import ROLL, rolls
from wakeline.recognition.company import flies, gets_about
from wakeline.recognition.episodes import formations
from wakeline.recognition.events import runways, voyages
from wakeline.recognition.events.joins import JOIN, joins
from wakeline.recognition.events.losses import LOSS, alive_until_s, losses
from wakeline.recognition.events.weapons import SHOT, shots
from wakeline.recognition.evidence import TrackEvidence
from wakeline.recognition.matches import BOUNDARY, Match, compete
from wakeline.recognition.scene import Scene, clipped
from wakeline.recognition.series import Spans
from wakeline.recognition.steady import Steady
from wakeline.recognition.template import Template
from wakeline.recognition.ticks import SPEED_MPS, Ticks
from wakeline.simulation.shots import fired
from wakeline.traces.recording import Recording

EVENTS = {
    **dict.fromkeys(runways.NAMES, runways.FAMILY),
    **dict.fromkeys(voyages.NAMES, voyages.FAMILY),
    **{name: name for name in (JOIN, SHOT, LOSS)},
}
FAMILIES = {each.name: each.family for catalogue in (air, sea) for each in catalogue.ALONE + catalogue.RELATIVE}
FAMILIES |= {ROLL: ROLL} | EVENTS
BUILT_IN = sorted(FAMILIES)
_TACTICS_REACH_M = 100_000.0  # about the range of a fighter's radar
_CHASED = 0.15  # of the range, which a pursuer flies
_MARGIN_TICKS = 24


def label_track(own: Track, kind: int, target: Track | None = None, least: float = BOUNDARY) -> list[Match]:
    """Return one entity's manoeuvres in order of time. In a match the entity is 0, and the target 1 or else -1.

    A sample with a NaN is a gap. Rolls and events need more than the positions of two, and are left to `label_scene`.
    """
    catalogue = {AIR: air, SEA: sea}.get(kind)
    positions = Positions.of([own] if target is None else [own, target], kind)
    ours = positions.entity == 0
    if catalogue is None or not ours.any():
        return []
    evidence = TrackEvidence(positions)
    matches: list[Match] = catalogue.alone(evidence, ours)
    if not ours.all():
        matches += catalogue.relative(evidence, np.ones_like(ours), _against_target)
    matches = compete(matches) if kind == AIR else matches
    return sorted((match for match in matches if match.quality >= least), key=lambda match: match.start_s)


def label_entity(
    recording: Recording,
    entity: int,
    target: int = -1,
    start_s: float = -np.inf,
    end_s: float = np.inf,
    least: float = BOUNDARY,
) -> list[Match]:
    """As `label_track`, for a recorded entity between two times. Entities go by their place in the recording."""

    def track(whose: int) -> Track:
        rows = recording.rows(whose)
        time_s = recording.time_s[rows]
        until_s = min(end_s, alive_until_s(recording)[whose])
        rows = slice(
            rows.start + np.searchsorted(time_s, start_s), rows.start + np.searchsorted(time_s, until_s, "right")
        )
        return recording.time_s[rows], recording.lat[rows], recording.lon[rows], recording.filled_alt_m[rows]

    matches = label_track(track(entity), int(recording.kind[entity]), track(target) if target >= 0 else None, least)
    return [match._replace(entity=entity, target=target if match.target >= 0 else -1) for match in matches]


def label_scene(scene: Scene, names: Collection[str] = BUILT_IN) -> list[Match]:
    """Return every entity's manoeuvres and events of these names, near misses included."""
    recording, families = scene.recording, {FAMILIES[name] for name in names}
    evidence = TrackEvidence(_while_alive(recording))
    matches = _in_the_air(scene, evidence, families) + _at_sea(scene, evidence, families)
    matches += (shots(recording) if SHOT in families else []) + (losses(recording) if LOSS in families else [])
    return [match for match in matches if match.maneuver in names]


def _while_alive(recording: Recording) -> Positions:
    """Return the positions up to each entity's loss. Stretches keep their numbers, and so at least one row."""
    positions = recording.positions
    if not losses(recording):
        return positions
    kept = positions.time_s <= alive_until_s(recording)[recording.owner]
    kept[positions.offsets[:-1]] = True
    columns = {name: getattr(positions, name)[kept] for name in ("time_s", "lat", "lon", "alt_m")}
    return replace(positions, offsets=np.append(0, np.cumsum(kept))[positions.offsets], **columns)


def _any_of(maneuvers: Sequence[Steady | Template], families: set[str]) -> bool:
    return any(maneuver.family in families for maneuver in maneuvers)


def _in_the_air(scene: Scene, evidence: TrackEvidence, families: set[str]) -> list[Match]:
    recording, aircraft = scene.recording, (scene.kind == AIR) & flies(evidence.positions)
    if not aircraft.any():
        return []
    until_s, with_attitude = alive_until_s(recording), np.unique(scene.positions.entity[aircraft & scene.has_attitude])
    matches = [
        roll for entity in with_attitude.tolist() for roll in rolls(recording, entity) if roll.end_s <= until_s[entity]
    ]
    alone = _any_of(air.ALONE, families)
    on_runways = runways.runway_events(evidence) if alone or runways.FAMILY in families else []
    if alone:
        matches += air.alone(
            evidence, aircraft, matches + [each for each in on_runways if each.maneuver != runways.GO_AROUND]
        )
    if (
        _any_of(air.RELATIVE, families)
        and len(recording.ids) > 1
        and (fighters := _fighters(scene, evidence, aircraft)).any()
    ):
        found = air.relative(evidence, aircraft | scene.missiles, partial(_opponents, scene, fighters))
        matches += [each for each in found if each.family != air.PURSUIT.family or _gives_chase(scene, evidence, each)]
    matches = compete(matches)  # an orbit passes through a beam and a drag
    return matches + on_runways + (joins(evidence, formations(recording), AIR) if JOIN in families else [])


def _at_sea(scene: Scene, evidence: TrackEvidence, families: set[str]) -> list[Match]:
    ships = (scene.kind == SEA) & gets_about(evidence.positions)
    if not ships.any():
        return []
    matches = sea.alone(evidence, ships) if _any_of(sea.ALONE, families) else []
    if (_any_of(sea.RELATIVE, families) or JOIN in families) and ships.sum() > 1:
        matches += sea.relative(
            evidence, ships, partial(_ships_in_sight, scene), scene.recording.fact("length_m").to_numpy()
        )
        stations = [each for each in matches if each.maneuver == sea.STATION_KEEPING.name and each.quality >= BOUNDARY]
        matches += joins(evidence, stations, SEA)
    return matches + (voyages.voyage_events(evidence.positions, ships) if voyages.FAMILY in families else [])


def _against_target(tracks: Ticks) -> Spans:
    present = tracks.counts > 0
    own, other = (np.flatnonzero(present & (tracks.positions.entity == entity)) for entity in (0, 1))
    own, other = np.repeat(own, len(other)), np.tile(other, len(own))
    first_ticks = tracks.first_tick[other]
    return clipped(tracks, own, other, first_ticks - _MARGIN_TICKS, first_ticks + tracks.counts[other] + _MARGIN_TICKS)


def _fighters(scene: Scene, evidence: TrackEvidence, aircraft: Bools) -> Bools:
    """Return the stretches of those who fight. Airliners and tankers point at others and turn away all day.

    A fighter turns hard or fires. On a side where nobody does either, all are taken for fighters.
    """
    side, fights = scene.recording.side, np.zeros(len(scene.recording.ids), dtype=bool)
    fights[[*air.hard_turners(evidence, aircraft), *(shot.entity for shot in fired(scene.recording))]] = True
    fights &= scene.recording.kind == AIR
    fights |= (side >= 0) & ~np.isin(side, side[fights])
    return np.asarray(aircraft & fights[scene.positions.entity])


def _gives_chase(scene: Scene, evidence: TrackEvidence, pursuit: Match) -> bool:
    """A missile is nothing to pursue, and among many aircraft a distant one lies ahead for a while by chance."""
    flown_m = evidence.cruising_mps[pursuit.entity] * (pursuit.end_s - pursuit.start_s)
    return bool(scene.recording.kind[pursuit.target] == AIR and flown_m > _CHASED * pursuit.range_m)


def _opponents(scene: Scene, fighters: Bools, tracks: Ticks) -> Spans:
    everyone = np.ones(len(tracks.motion), dtype=bool)
    return scene.pairs(tracks, fighters[tracks.stretch], everyone, _TACTICS_REACH_M, _MARGIN_TICKS)


def _ships_in_sight(scene: Scene, tracks: Ticks) -> Spans:
    under_way = tracks.motion[:, SPEED_MPS] > UNDER_WAY_MPS
    return scene.pairs(tracks, under_way, under_way, sea.REACH_M, 4, opposed=False)
