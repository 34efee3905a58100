"""Video and stills, read and written a frame at a time. Frames are blue, green and red, as OpenCV has them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.errors import WakelineError
from wakeline.extras import require
from wakeline.files import PathLike, replacing
from wakeline.overlay.images import Colours
from wakeline.overwriting import is_input, note_folder

STILLS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_STILLS_FPS = 30.0


def opencv() -> Any:
    # Their own complaints would bury ours.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    return require("cv2", "overlay")


def stills_in(folder: Path) -> list[Path]:
    """Return a folder's images in the order of their names, with 2 before 10."""
    note_folder(folder)
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in (*STILLS, ".npy") and is_input(file)]
    if not files:
        raise WakelineError(f"{folder}: holds no images. Put them there as one of: {', '.join(STILLS)}.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def read_image(path: Path, *, colour: bool = True) -> NDArray[Any]:
    """Return an image in 8-bit colour, or else with the values that it holds."""
    cv2 = opencv()
    if not path.is_file():
        raise WakelineError(f"{path}: no such file. Check the path.")
    try:
        if path.suffix.lower() == ".npy" and not colour:
            image = np.load(path)
        else:
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR if colour else cv2.IMREAD_UNCHANGED)
    except (EOFError, ValueError, cv2.error):
        image = None
    if not (isinstance(image, np.ndarray) and image.ndim in (2, 3) and image.size and image.dtype.kind in "biuf"):
        raise WakelineError(f"{path}: cannot be read as an image. Save it again as PNG or TIFF.")
    return image


class Footage:
    """A video, a still or a folder of stills, to be gone through once."""

    def __init__(self, path: PathLike, fps: float | None) -> None:
        self._path, cv2 = Path(path), opencv()
        if not self._path.exists():
            raise WakelineError(f"{path}: no such file. Check the path.")
        if self._path.is_dir() or self._path.suffix.lower() in STILLS:
            files = stills_in(self._path) if self._path.is_dir() else [self._path]
            self.count, self.fps, frames = len(files), fps or _STILLS_FPS, self._stills(files)
        else:
            capture = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG)
            self.count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))  # as the file claims; 0 if it does not
            self.fps = fps or capture.get(cv2.CAP_PROP_FPS)
            frames = self._decoded(capture)
        first = next(frames)
        if not self.fps > 0:
            raise WakelineError(f"{path}: does not say its frame rate. Pass --fps.")
        self.height, self.width = first.shape[:2]
        self.frames: Iterator[Colours] = chain([first], frames)

    def _stills(self, files: list[Path]) -> Iterator[Colours]:
        for place, file in enumerate(files):
            frame = read_image(file)
            if place and frame.shape[:2] != (self.height, self.width):
                raise WakelineError(
                    f"{file}: is {frame.shape[1]}×{frame.shape[0]}, and {files[0].name} is {self.width}×{self.height}. "
                    "Give stills of one size."
                )
            yield frame

    def _decoded(self, capture: Any) -> Iterator[Colours]:
        count, last_s, cv2 = 0, 0.0, opencv()
        while (frame := capture.read()[1]) is not None:
            count, last_s = count + 1, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield frame
        if count == 0:
            raise WakelineError(f"{self._path}: cannot be read as a video. Check that it plays, or save it as MP4.")
        # Some containers only estimate the count from their length, so a last frame near the end also clears it.
        if max(count, last_s * capture.get(cv2.CAP_PROP_FPS)) < 0.9 * self.count - 2:
            raise WakelineError(
                f"{self._path}: cannot be read past frame {count} of {self.count}. Copy or export the video again."
            )


@contextmanager
def writing(path: PathLike, footage: Footage) -> Iterator[Callable[[int, Colours], None]]:
    """Yield a function that takes each frame's number and picture. The output appears only once all are written."""
    path, cv2 = Path(path), opencv()
    suffix = path.suffix.lower()
    if suffix in _CODECS:
        with replacing(path) as draft:
            size = (footage.width + footage.width % 2, footage.height + footage.height % 2)  # codecs need even sides
            writer = cv2.VideoWriter(str(draft.resolve()), cv2.VideoWriter_fourcc(*_CODECS[suffix]), footage.fps, size)
            written = 0

            def encode(number: int, frame: Colours) -> None:
                nonlocal written
                margins = (0, footage.height % 2, 0, footage.width % 2)
                writer.write(cv2.copyMakeBorder(frame, *margins, cv2.BORDER_REPLICATE) if any(margins) else frame)
                written = number + 1

            try:
                yield encode
            finally:
                writer.release()
            # OpenCV reports no failure to write, so ask the file.
            if cv2.VideoCapture(str(draft.resolve()), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) < written:
                raise OSError("the encoder failed")
    elif not suffix or (suffix in STILLS and footage.count == 1):
        with ExitStack() as drafts:

            def save(number: int, frame: Colours) -> None:
                still = path if suffix else path / f"frame_{number:06d}.png"
                image = cv2.imencode(still.suffix, frame)[1].tobytes()
                drafts.enter_context(replacing(still)).write_bytes(image)

            context = copy_context()  # other threads save the frames, and the guard must reach there
            yield lambda number, frame: context.copy().run(save, number, frame)
    else:
        raise WakelineError(
            f"{path}: cannot hold this footage. End the name in {', '.join(_CODECS)}, or give a folder for stills."
        )
