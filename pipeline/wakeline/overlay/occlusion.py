"""Where the real scene hides an object: register the model, segment the frame, compare the depths."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wakeline.compiled import Bools
from wakeline.errors import WakelineError
from wakeline.overlay import segmentation
from wakeline.overlay.images import Colours, ModelView, PixelWindow, Plane, smoothed
from wakeline.overlay.outlines import is_flat, register_outlines
from wakeline.overlay.registration import Registration, register

MAX_REACH_PX = 6
_COLOUR_MEMORY = 0.8  # the share of a look-up table that lasts to the next frame
_MASK_MEMORY = 0.75
_SETTLED = 0.4  # a belief that is further from one half is in no doubt
_UNCHANGED = 36  # a pixel whose channels together moved by less still shows the same thing


class Occlusion:
    """The real scene in one frame. Given that of the frame before, it keeps steady against it."""

    def __init__(self, frame: Colours, view: ModelView, model: Colours, last: "Occlusion | None" = None) -> None:
        self._frame, self._view = frame, view
        self.by_outlines, self.registration = _registered(frame, view, model, last)
        shift_px, doubt_px, cell_px, _ = self.registration
        shape = (segmentation.TABLES, segmentation.BINS + 1)
        self._tables: Plane = last._tables * np.float32(_COLOUR_MEMORY) if last else np.zeros(shape, np.float32)
        segmentation.learn_colours(self._tables, frame, view.regions, shift_px, cell_px)
        self._reach_px = np.minimum(smoothed(doubt_px[None])[0], MAX_REACH_PX)
        self._masks: dict[str, tuple[PixelWindow, Plane]] = {}
        # Not `last` itself, which would chain every frame.
        self._last = (last._frame, last._view.regions, last._masks) if last else None

    def seen(self, window: PixelWindow, object_m: Plane) -> Plane:
        """Return the belief, from 0 to 1, that an object with these depths is in front, for each pixel of a window."""
        shift_px, _, cell_px, _ = self.registration
        regions, depth_m = segmentation.registered(self._view.regions, self._view.depth_m, shift_px, cell_px, *window)
        seen = (depth_m > object_m).astype(np.float32)
        segmentation.vote(
            seen,
            self._frame,
            regions,
            depth_m,
            object_m,
            self._tables,
            self._reach_px,
            cell_px,
            window.top,
            window.left,
        )
        return seen

    def steadily_seen(self, entity: str, window: PixelWindow, object_m: Plane) -> Plane:
        """Return `seen`, leaning on the entity's last mask where a pixel is in doubt and has kept its colour."""
        seen = self.seen(window, object_m)
        if self._last and entity in self._last[2]:
            last_frame, last_regions, (last_window, last_seen) = *self._last[:2], self._last[2][entity]
            shared = window.within(last_window)
            now, then = seen[shared.slices_in(window)], last_seen[shared.slices_in(last_window)]
            doubtful = np.nonzero((np.abs(now - 0.5) < 0.5) | (np.abs(then - 0.5) < _SETTLED))
            y, x = doubtful[0] + shared.top, doubtful[1] + shared.left
            kept = np.abs(self._frame[y, x].astype(int) - last_frame[y, x]).sum(axis=1) < _UNCHANGED
            # Where the camera's motion sweeps outlines along, the last mask is out of date.
            swept = (self._view.regions[shared.slices] != last_regions[shared.slices]).sum()
            memory = _MASK_MEMORY * max(0.0, 1.0 - swept / max(now.shape[0], 1))
            now[doubtful] += memory * kept * (then[doubtful] - now[doubtful])
        self._masks[entity] = window, seen
        return seen


def _registered(frame: Colours, view: ModelView, model: Colours, last: Occlusion | None) -> tuple[bool, Registration]:
    """Return whether the model is registered by its outlines, which the first frame settles, and its registration."""
    if last and last.by_outlines:
        return True, register_outlines(frame, model, last.registration)
    bare = view.colour is None
    by_colours = register(frame, model, bare, last.registration if last else None)
    if not last and (bare or (not by_colours.convincing and is_flat(model, view.regions))):
        by_outlines = register_outlines(frame, model)
        if by_outlines.convincing:
            return True, by_outlines
    return False, by_colours


def visible_mask(
    frame: ArrayLike,
    model_colour: ArrayLike,
    model_regions: ArrayLike,
    region_depths: ArrayLike | Mapping[int, float],
    object_depth: float,
) -> Bools:
    """Return where an object at this depth is seen in the real frame, as an H×W boolean array.

    `frame` and `model_colour` are H×W×3 uint8 with their channels in the same order. `model_regions` holds each
    pixel's place, or key, in `region_depths`. A region whose depth is NaN hides nothing. The model may be some pixels
    out of register, blurred and off-colour.
    """
    real, model = _colours(frame, "frame"), _colours(model_colour, "model_colour")
    regions = np.asarray(model_regions)
    if model.shape != real.shape or regions.shape != real.shape[:2]:
        raise WakelineError(
            f"frame has the shape {real.shape}, model_colour {model.shape} and model_regions {regions.shape}. "
            "Render the model at the frame's height and width."
        )
    if np.isnan(object_depth):
        raise WakelineError("object_depth is NaN. Give a depth in the unit of region_depths.")
    regions, depths = _numbered(regions, region_depths)
    # Only the order matters, and comparing here keeps the caller's precision.
    order = np.where(depths <= object_depth, 0, 2).astype(np.float32)
    scene = Occlusion(real, ModelView(regions, order.take(regions), model), model)
    return scene.seen(PixelWindow(0, real.shape[0], 0, real.shape[1]), np.ones(regions.shape, dtype=np.float32)) > 0.5


def _colours(image: ArrayLike, name: str) -> Colours:
    colours = np.asarray(image)
    if colours.dtype != np.uint8 or colours.ndim != 3 or colours.shape[2] != 3 or not colours.size:
        raise WakelineError(f"{name} is {colours.dtype} of shape {colours.shape}. Give an H×W×3 array of uint8.")
    return np.require(colours, requirements=["C", "W"])


def _numbered(
    regions: NDArray[np.generic], region_depths: ArrayLike | Mapping[int, float]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return the regions as places in an array of depths, and that array."""
    if regions.dtype.kind not in "iub":
        raise WakelineError(f"model_regions is {regions.dtype}. Give each pixel's region as an integer.")
    places: NDArray[np.generic]
    if isinstance(region_depths, Mapping):
        keys = np.array(sorted(region_depths))
        depths, known = np.array([region_depths[key] for key in keys], dtype=np.float64), np.isin(regions, keys)
        unknown, places = regions[~known][:1].tolist(), np.searchsorted(keys, regions)
    else:
        depths, places = np.asarray(region_depths, dtype=np.float64).ravel(), regions
        unknown = [end for end in (int(regions.min()), int(regions.max())) if not 0 <= end < len(depths)]
    if unknown:
        raise WakelineError(f"model_regions has the region {unknown[0]}, and region_depths does not. Give its depth.")
    return np.require(places, np.int32, ["C", "W"]), depths
