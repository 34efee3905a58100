"""The built-in manoeuvres, for a whole recording or for one track."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.positions import Positions, Track
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.builtin import air, sea
from wakeline.recognition.company import flies, gets_about
from wakeline.recognition.matches import BOUNDARY, Match, compete
from wakeline.recognition.scene import AIR_REACH_M, Scene, clipped
from wakeline.recognition.series import Spans
from wakeline.recognition.steady import Steady
from wakeline.recognition.template import Template
from wakeline.recognition.ticks import SPEED_MPS, Ticks
from wakeline.traces.recording import Recording

FAMILIES = {each.name: each.family for catalogue in (air, sea) for each in catalogue.ALONE + catalogue.RELATIVE}
BUILT_IN = sorted(FAMILIES)
_MARGIN_TICKS = 24


def label_track(own: Track, kind: int, target: Track | None = None, least: float = BOUNDARY) -> list[Match]:
    """Return one entity's manoeuvres in order of time. In a match the entity is 0, and the target 1 or else -1.

    A sample with a NaN is a gap.
    """
    catalogue = {AIR: air, SEA: sea}.get(kind)
    positions = Positions.of([own] if target is None else [own, target], kind)
    ours = positions.entity == 0
    if catalogue is None or not ours.any():
        return []
    matches: list[Match] = catalogue.alone(positions, ours)
    if not ours.all():
        matches += catalogue.relative(positions, np.ones_like(ours), _against_target)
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
        rows = slice(
            rows.start + np.searchsorted(time_s, start_s), rows.start + np.searchsorted(time_s, end_s, "right")
        )
        return recording.time_s[rows], recording.lat[rows], recording.lon[rows], recording.filled_alt_m[rows]

    matches = label_track(track(entity), int(recording.kind[entity]), track(target) if target >= 0 else None, least)
    return [match._replace(entity=entity, target=target if match.target >= 0 else -1) for match in matches]


def label_scene(scene: Scene, names: Collection[str] = BUILT_IN) -> list[Match]:
    """Return every entity's manoeuvres of these names, near misses included."""

    def wanted(maneuvers: Sequence[Steady | Template]) -> bool:
        return any(maneuver.family == FAMILIES[name] for maneuver in maneuvers for name in names)

    positions, matches = scene.positions, []
    aircraft, ships = (scene.kind == AIR) & flies(positions), (scene.kind == SEA) & gets_about(positions)
    if wanted(air.ALONE):
        matches += air.alone(positions, aircraft)
    if wanted(air.RELATIVE) and aircraft.any() and len(scene.recording.ids) > 1:
        matches += air.relative(positions, aircraft | scene.missiles, partial(_opponents, scene))
    matches = compete(matches)  # an orbit passes through a beam and a drag
    if wanted(sea.ALONE):
        matches += sea.alone(positions, ships)
    if wanted(sea.RELATIVE) and ships.sum() > 1:
        matches += sea.relative(
            positions, ships, partial(_ships_in_sight, scene), scene.recording.fact("length_m").to_numpy()
        )
    return [match for match in matches if match.maneuver in names]


def _against_target(tracks: Ticks) -> Spans:
    present = tracks.counts > 0
    own, other = (np.flatnonzero(present & (tracks.positions.entity == entity)) for entity in (0, 1))
    own, other = np.repeat(own, len(other)), np.tile(other, len(own))
    first_ticks = tracks.first_tick[other]
    return clipped(tracks, own, other, first_ticks - _MARGIN_TICKS, first_ticks + tracks.counts[other] + _MARGIN_TICKS)


def _opponents(scene: Scene, tracks: Ticks) -> Spans:
    """Airliners point at each other and turn away all day, so at least one of a pair must fly like a fighter."""
    gentle = scene.groups.gentle[tracks.positions.entity]
    if gentle[tracks.counts > 0].all() and len(scene.recording.ids) > 4:
        return Spans.whole(tracks, np.flatnonzero([]))
    everyone = np.ones(len(tracks.motion), dtype=bool)
    spans = scene.pairs(tracks, (scene.kind == AIR)[tracks.stretch], everyone, AIR_REACH_M, _MARGIN_TICKS)
    return spans.take(~(gentle[spans.stretch] & gentle[spans.target_stretch]) | (len(scene.recording.ids) <= 4))


def _ships_in_sight(scene: Scene, tracks: Ticks) -> Spans:
    under_way = tracks.motion[:, SPEED_MPS] > UNDER_WAY_MPS
    return scene.pairs(tracks, under_way, under_way, sea.REACH_M, 4, opposed=False)
