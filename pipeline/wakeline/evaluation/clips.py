"""Short animations for blind rating. A person's and a controller's are cut, sampled and smoothed alike."""

import hashlib
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wakeline.compiled import Floats
from wakeline.evaluation.aims import aim_of
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.episodes import Path, as_path, flat_paths_m
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.traces.schema import iso

_PAIRS = 4  # for each controller
_FRAMES = 60
_AIR_CLIP_S = 60.0
_SURFACE_CLIP_S = 600.0
_LEAST_REPORTS = 5
_SMOOTHING_FRAMES = 1.0  # a receiver's jitter would give the recording away


@dataclass(frozen=True)
class Clip:
    """All that a rater's page holds. The id is a digest, so it tells nothing more."""

    id: str
    kind: str
    aim: str  # what the person was trying to do, in the same words for both clips of a pair
    duration_s: int
    own: Path
    other: Path


@dataclass(frozen=True)
class ClipKey:
    clip: str
    source: str  # person or controller
    controller: str
    version: str  # a digest of the controller
    recording: str
    entity: str
    start: str
    end: str
    unlikeness: float  # 0 where its traits are distributed as the person's were, rising to 1


def clips_of(outcome: Outcome, version: str) -> list[tuple[Clip, ClipKey]]:
    spans = [(window, span) for window in outcome.long_runs for span in _spans(window)]
    clips = []
    for window, span in spans[:: max(1, -(-len(spans) // _PAIRS))]:
        part, paths_m, time_s = window.demonstration, flat_paths_m(window, 0, window.time_s), window.time_s[span]
        other_m = paths_m["reference"][:, span] if "reference" in paths_m else None
        pair_m = {source: _frames(time_s, paths_m[source][:, span]) for source in (PERSON, CONTROLLER)}
        for source, own_m in pair_m.items():
            # Both tracks go into each id. When a run changes, the person's clip beside it is then new as well,
            # and a returning rater is shown as many people as controllers.
            digest = hashlib.sha256(np.rint(list(pair_m.values())).tobytes() + source.encode()).digest()
            clip = _clip(digest, KINDS[part.kind], aim_of(outcome.case.spec), time_s, own_m, other_m)
            place = part.recording.name, part.entity_id, iso(time_s[0]), iso(time_s[-1])
            key = ClipKey(clip.id, source, outcome.case.name, version, *place, _unlikeness(window, source, span))
            clips.append((clip, key))
    return clips


def _spans(window: Window) -> list[slice]:
    length_s = _AIR_CLIP_S if window.demonstration.kind == AIR else _SURFACE_CLIP_S
    count = max(1, min(round(window.demonstration.duration_s / length_s), len(window.time_s) // _LEAST_REPORTS))
    cuts = np.linspace(0, len(window.time_s), count + 1).astype(int)
    return [slice(cuts[place], cuts[place + 1]) for place in range(count)]


def _clip(digest: bytes, kind: str, aim: str, time_s: Floats, own_m: Floats, other_m: Floats | None) -> Clip:
    turn_deg = digest[-1] * 360 / 256  # so that the two clips of one moment are not known by their direction

    def shown(flat_m: Floats) -> Path:
        up_m = flat_m[2] * (kind == KINDS[AIR])  # only a recorded vessel heaves
        return as_path(np.array([*right_ahead(flat_m[0] - own_m[0, 0], flat_m[1] - own_m[1, 0], turn_deg), up_m]))

    other = [] if other_m is None else shown(_frames(time_s, other_m))
    return Clip(f"c{digest[:6].hex()}", kind, aim, round(time_s[-1] - time_s[0]), shown(own_m), other)


def _frames(time_s: Floats, flat_m: Floats) -> Floats:
    frames_m = np.array([np.interp(np.linspace(time_s[0], time_s[-1], _FRAMES), time_s, axis) for axis in flat_m])
    return np.asarray(gaussian_filter1d(frames_m, _SMOOTHING_FRAMES, mode="nearest"))


def _unlikeness(window: Window, source: str, span: slice) -> float:
    gaps = []
    for trait in ("speed_mps", "turn_rate_dps", "range_m"):
        pair = np.array([window.traits(who)[trait][0, span] for who in (source, PERSON)])
        pair = np.sort(pair[:, np.isfinite(pair).all(axis=0)])
        if pair.sum() > 0:  # for samples of one size, the earth mover's distance pairs them in order
            gaps.append(np.abs(pair[0] - pair[1]).sum() / pair.sum())
    return round(float(np.mean(gaps)), 4) if gaps else 0.0
