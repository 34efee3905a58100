"""Opening a recording or a run, and looking through it."""

from typing import Any

from wakeline.console.dispatch import Moment, Name, Visitor, request
from wakeline.console.review import Review
from wakeline.recognition.labels import BUILT_IN
from wakeline.simulation.world_coast import IN_SIGHT_M, corners_about


@request
def open_review(visitor: Visitor, file: Name, recording: Name | None = None) -> dict[str, Any]:
    path = visitor.session.workspace.inside(file)
    recordings = visitor.session.workspace.recordings(path)
    reviewed = recordings.get(recording or "") or next(iter(recordings.values()))
    visitor.review = Review(path, reviewed)
    coast = visitor.session.exercise.keys.get("land")
    if coast:
        from wakeline.simulation.coastlines import read_shapes

        coast = visitor.review.plane.coast(read_shapes(coast, corners_about(reviewed.lat, reviewed.lon, IN_SIGHT_M)))
    return visitor.review.setting() | {"recordings": list(recordings), "land": coast or [], "labels": BUILT_IN}


@request
def review_frame(visitor: Visitor, time_s: Moment) -> str:
    return visitor.opened().motion(time_s)
