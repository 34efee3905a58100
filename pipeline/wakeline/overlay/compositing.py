"""The frame loop. While one frame is registered, the next is decoded and rendered, and the last drawn and encoded."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

from wakeline.overlay.camera import Camera, Poses
from wakeline.overlay.entities import DrawnEntities
from wakeline.overlay.footage import Footage
from wakeline.overlay.images import Colours, ModelView, painted
from wakeline.overlay.occlusion import Occlusion
from wakeline.overlay.terrain import TerrainModel
from wakeline.progress import progress


@dataclass(frozen=True)
class Overlaid:
    frames: int
    frames_shown: dict[str, int]  # in how many frames each entity shows, if in any

    def __str__(self) -> str:
        if not self.frames_shown:
            return f"Frames: {self.frames}. No entity shows in any: check the camera's place, height and heading."
        return f"Frames: {self.frames}. Entities that show: {len(self.frames_shown)}."


def composite(
    footage: Footage,
    poses: Poses,
    terrain: TerrainModel,
    entities: DrawnEntities,
    write: Callable[[int, Colours], None],
) -> Overlaid:
    def prepare(number: int) -> tuple[Colours, float, Camera, ModelView, Colours] | None:
        if (frame := next(footage.frames, None)) is None:
            return None
        time_s, pose = poses.of_frame(number)
        camera = Camera(pose, footage.height, footage.width)
        view = terrain.view(number, camera)
        return frame, time_s, camera, view, painted(view.regions, frame) if view.colour is None else view.colour

    def finish(number: int, picture: Colours, time_s: float, camera: Camera, scene: Occlusion) -> None:
        shown.update(entities.draw(picture, time_s, camera, scene))
        write(number, picture)

    shown: Counter[str] = Counter()
    scene: Occlusion | None = None
    written: Future[None] | None = None
    with ThreadPoolExecutor(2) as helpers:
        coming = helpers.submit(prepare, 0)
        for number in progress(count(), "Drawing", footage.count or None):
            if (prepared := coming.result()) is None:
                break
            coming = helpers.submit(prepare, number + 1)
            frame, time_s, camera, view, model = prepared
            scene = Occlusion(frame, view, model, scene)
            if written:
                written.result()
            written = helpers.submit(finish, number, frame.copy(), time_s, camera, scene)
        if written:
            written.result()
    return Overlaid(number, dict(shown))
