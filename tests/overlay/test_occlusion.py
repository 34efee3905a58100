import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from synthetic import street
from synthetic.misregistered import PHOTOGRAPHS, misregistered, photograph
from wakeline.errors import WakelineError
from wakeline.overlay import visible_mask
from wakeline.overlay.images import ModelView, PixelWindow
from wakeline.overlay.occlusion import Occlusion


def disc(radius_px, x=80):
    rows, columns = np.indices((120, 160))
    return np.hypot(rows - 60, columns - x) < radius_px


def picture(mask, noise=0.0, seed=0):
    colours = np.where(mask[..., None], (40, 130, 60), (200, 180, 160))
    return (colours + np.random.default_rng(seed).normal(0, noise, colours.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_on_a_real_photograph_at_most_a_quarter_of_the_wrong_pixels_are_left(corpus, name):
    assert misregistered(*photograph(corpus, name), seed=7).share_left_wrong(visible_mask) <= 0.25


@pytest.mark.parametrize("gamma", [0.5, 1.8])
def test_a_model_rendered_with_another_gamma_still_leaves_at_most_a_quarter(corpus, gamma):
    case = misregistered(*photograph(corpus, "arc2017"), seed=7)
    case.model_colour[:] = 255 * (case.model_colour / 255) ** gamma
    assert case.share_left_wrong(visible_mask) <= 0.25


@pytest.mark.parametrize(("name", "most"), [("motorcycle", 0.4), ("arc2017", 1.0)])
def test_a_model_without_textures_is_registered_by_its_outlines_unless_they_are_guesses(corpus, name, most):
    assert misregistered(*photograph(corpus, name), seed=7, flat=True).share_left_wrong(visible_mask) <= most


def test_on_the_simulated_street_at_most_a_quarter_of_the_wrong_pixels_are_left():
    frame, blocks_m = street.photograph(480, 270)
    depth_m = np.minimum(blocks_m, 200 - np.arange(270)[:, None] / 3)
    assert misregistered(frame, depth_m, seed=1).share_left_wrong(visible_mask) <= 0.25


def test_colour_tables_find_a_ragged_outline_that_no_smooth_shift_could():
    rows, columns = np.indices((120, 160))
    tree = disc(30 + 3 * np.sin(25 * np.arctan2(rows - 60, columns - 80)))
    mask = visible_mask(picture(tree, 4), picture(disc(30)), disc(30).astype(int), [50.0, 10.0], 20.0)
    assert np.count_nonzero(mask == tree) < 0.5 * np.count_nonzero(disc(30) != tree)


def test_a_model_in_register_is_left_alone():
    frame = picture(disc(30), 10)
    assert np.array_equal(visible_mask(frame, frame, disc(30), [50.0, 10.0], 20.0), ~disc(30))


@pytest.mark.parametrize(("depth", "seen"), [(5.0, True), (60.0, False)])
def test_an_object_before_or_behind_everything_is_all_seen_or_all_hidden(depth, seen):
    mask = visible_mask(picture(disc(30), 9), picture(disc(30, 85)), disc(30, 85), [50.0, 10.0], depth)
    assert mask.dtype == bool
    assert (mask == seen).all()


def test_depths_may_be_a_mapping_with_any_keys():
    frame, regions = picture(disc(30)), np.where(disc(30), 7000, -1)
    assert np.array_equal(visible_mask(frame, frame, regions, {-1: np.nan, 7000: 10}, 20.0), ~disc(30))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (37, 1001)])
def test_a_blank_frame_of_any_size_gives_the_models_own_mask(shape):
    frame, regions = np.zeros((*shape, 3), np.uint8), np.indices(shape)[1] >= shape[1] // 2
    assert np.array_equal(visible_mask(frame, frame, regions, [1.0, 3.0], 2.0), regions)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_regions": np.zeros((5, 5), int)}, "frame's height and width"),
        ({"frame": np.zeros((120, 160, 3))}, "uint8"),
        ({"region_depths": [1.0]}, "region 1"),
        ({"object_depth": np.nan}, "NaN"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(change, message):
    frame = picture(disc(30))
    given = {
        "frame": frame,
        "model_colour": frame,
        "model_regions": disc(30),
        "region_depths": [5, 1],
        "object_depth": 2,
    }
    with pytest.raises(WakelineError, match=message):
        visible_mask(**given | change)


def test_remembering_the_last_frame_takes_two_thirds_off_the_flicker_of_a_noisy_outline():
    soft = ndimage.gaussian_filter(disc(30, 84).astype(float), 2)[..., None]
    view = ModelView(disc(30).astype(np.int32), np.where(disc(30), 10, 50).astype(np.float32))

    def flicker(remember):
        scene, masks, random = None, [], np.random.default_rng(0)
        for _ in range(12):
            frame = (130 - 25 * soft + random.normal(0, 5, (120, 160, 3))).astype(np.uint8)
            scene = Occlusion(frame, view, picture(disc(30)), scene if remember else None)
            masks.append(
                scene.steadily_seen("a", PixelWindow(0, 120, 0, 160), np.full((120, 160), 20, np.float32)) > 0.5
            )
        return np.count_nonzero(np.diff(masks[3:], axis=0))

    assert flicker(True) < flicker(False) / 3


def test_the_mask_needs_no_opencv():
    code = (
        "import sys; sys.modules['cv2'] = None; import numpy as np; from wakeline.overlay import visible_mask;"
        "f = np.zeros((8, 8, 3), 'uint8'); assert visible_mask(f, f, f[..., 0], [2], 1).all()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
