"""Opening a recording or a run, and looking through it."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wakeline.console.dispatch import Moment, Name, Visitor, request
from wakeline.console.happenings import concerning
from wakeline.console.review import Review
from wakeline.errors import WakelineError
from wakeline.recognition.labels import BUILT_IN, EVENTS
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.world_coast import IN_SIGHT_M, WORLD, corners_about
from wakeline.study import layout

_WIDEST_WORLD_COAST_DEG = 30.0  # more of it takes many seconds to read, and a flat chart distorts it


@request
def open_review(visitor: Visitor, file: Name, recording: Name | None = None) -> dict[str, Any]:
    path = visitor.session.workspace.inside(file)
    recordings = visitor.session.workspace.recordings(path)
    review = Review(path, recordings.get(recording or "") or next(iter(recordings.values())))
    opened = {
        "recording": review.recording.name,
        "recordings": list(recordings),
        "entities": review.entities(),
        "liveliest": review.recording.ids[review.liveliest],
        "span_s": review.span_s,
        "land": _coast(visitor, review),
        "labels": BUILT_IN,
        "instants": list(EVENTS),
    }
    visitor.review, visitor.hits = review, []
    return opened


def _coast(visitor: Visitor, review: Review) -> list[Any]:
    """Return the first coast that has land near the recording: the exercise's, the study's, or the world's."""
    from wakeline.simulation.coastlines import clipped, read_shapes

    corners = corners_about(review.recording.lat, review.recording.lon, IN_SIGHT_M)
    files = visitor.session.exercise.keys.get("land", WORLD), visitor.session.workspace.root / layout.LAND
    world = [WORLD] * bool(np.ptp(corners, axis=0).max() < _WIDEST_WORLD_COAST_DEG)
    for coast in [file for file in files if file != WORLD] + world:
        with suppress(WakelineError):  # a new study's coast is empty, and the world's is an extra
            if len(shapes := clipped(read_shapes(coast, corners), corners)):
                return review.plane.coast(shapes)
    return []


@request
def review_tracks(visitor: Visitor, window_s: tuple[Moment, Moment], featured: list[Name]) -> dict[str, Any]:
    return visitor.opened().tracks(window_s, featured)


@request
def review_events(visitor: Visitor, entity: Name) -> list[dict[str, Any]]:
    return concerning(entity, visitor.opened().events.itertuples(index=False))


@request
def hit_run(visitor: Visitor, rank: Annotated[int, Field(ge=1)]) -> dict[str, Any]:
    """Return the track of a search hit that drives from the start of the stretch that was searched for."""
    if rank > len(visitor.hits):
        raise WakelineError("That hit is no longer held. Search again.")
    (run,) = drive([Trial(*visitor.hits[rank - 1])])
    return visitor.opened().plane.track(run.time_s, run.track, run.track.course_deg)
