import json
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from synthetic import street
from wakeline import api
from wakeline.errors import WakelineError

cv2 = pytest.importorskip("cv2", reason="needs the overlay extra")

WIDTH, HEIGHT = 640, 360
FOCAL_PX = WIDTH / 2 / np.tan(np.radians(street.FOV_DEG / 2))
STILL = street.poses(1).drop(columns="frame")


def parked(north_m, east_m=0.0, entity="a", **columns):
    return street.track(entity, [0, 20], [east_m] * 2, [north_m] * 2, **{"heading_deg": 90.0, "side": "red"} | columns)


@pytest.fixture(scope="module")
def scene():
    return street.photograph(WIDTH, HEIGHT)


@pytest.fixture
def drawn(tmp_path, scene):
    """Overlay one still, and return which pixels changed."""

    def draw(run, poses=STILL, frame=scene[0], blocks=True, **model):
        cv2.imwrite(str(tmp_path / "still.png"), frame)
        (tmp_path / "t.json").write_text(json.dumps(street.terrain() | ({} if blocks else {"features": []})))
        model = model or {"terrain": tmp_path / "t.json"}
        api.overlay(tmp_path / "still.png", tmp_path / "out.png", run=run, poses=poses, **model)
        return (cv2.imread(str(tmp_path / "out.png")) != frame).any(axis=2)

    return draw


@pytest.fixture
def alone(drawn):
    return lambda run, poses=STILL: drawn(run, poses, np.full((HEIGHT, WIDTH, 3), 255, np.uint8), blocks=False)


@pytest.fixture
def example(tmp_path):
    return street.write_example(tmp_path, frames=12, width=320, height=180)


@pytest.mark.parametrize(("heading_deg", "across_m"), [(90.0, 20.0), (0.0, 4.0)])
def test_an_entity_spans_its_length_side_on_and_its_width_end_on(alone, heading_deg, across_m):
    pixels = alone(parked(200, heading_deg=heading_deg, length_m=20.0, width_m=4.0), STILL.assign(pitch_deg=0.0))
    assert pixels.any(axis=0).sum() == pytest.approx(FOCAL_PX * across_m / 200, abs=2.5)


def test_an_entity_stands_where_a_pinhole_camera_would_see_it(alone):
    rows, columns = np.nonzero(alone(parked(100, 20), STILL.assign(pitch_deg=0.0)))
    expected = (WIDTH / 2 + FOCAL_PX * 20 / 100, HEIGHT / 2 + FOCAL_PX * street.EYE_M / 100)
    assert ((columns.min() + columns.max()) / 2, rows.max()) == pytest.approx(expected, abs=2)


def test_without_a_heading_a_boats_low_bow_points_along_its_course(alone):
    heights = alone(street.track("a", [0, 1], [0, -5], [100, 100], kind="sea"), STILL.assign(pitch_deg=0.0)).sum(axis=0)
    assert np.average(np.arange(WIDTH), weights=heights) > WIDTH / 2 + 3


def test_a_camera_banked_right_sees_the_right_of_the_horizon_rise(alone):
    rows, _ = np.nonzero(alone(parked(200, 60, alt_m=street.EYE_M), STILL.assign(pitch_deg=0.0, roll_deg=30.0)))
    assert rows.max() == pytest.approx(HEIGHT / 2 - FOCAL_PX * 0.3 * 0.5, abs=8)


def test_what_is_behind_the_camera_is_not_drawn(alone):
    assert not alone(parked(-50)).any()


def test_a_building_hides_an_entity_to_its_true_outline_though_the_pose_is_six_pixels_out(drawn, alone, scene):
    run = parked(55, 6, length_m=18.0, width_m=3.0)
    whole = alone(run)
    truth = whole & (scene[1] > 55)
    assert 0.3 < truth.sum() / whole.sum() < 0.8
    assert (drawn(run, STILL.assign(heading_deg=0.4, pitch_deg=-7.3)) != truth).sum() < 0.1 * truth.sum()


def test_ready_made_region_and_depth_images_hide_the_same_pixels(drawn, alone, scene, tmp_path):
    depth_m = np.roll(scene[1], 4, axis=1)
    cv2.imwrite(str(tmp_path / "regions.png"), np.digitize(depth_m, [52, 90]).astype(np.uint8))
    cv2.imwrite(str(tmp_path / "depths.png"), np.where(np.isinf(depth_m), 0, depth_m * 100).astype(np.uint16))
    cv2.imwrite(str(tmp_path / "colours.png"), np.roll(scene[0], 4, axis=1))
    run, model = (
        parked(55, 6, length_m=18.0, width_m=3.0),
        {n: tmp_path / f"{n}.png" for n in ("regions", "depths", "colours")},
    )
    shown = drawn(run, depth_unit_m=0.01, **model)
    assert (shown & (scene[1] < 52)).sum() < 0.01 * shown.sum()
    assert shown.sum() == pytest.approx((alone(run) & (scene[1] > 55)).sum(), rel=0.1)


def test_the_nearer_of_two_entities_covers_the_other(alone, tmp_path):
    alone(pd.concat([parked(100, side="blue", length_m=12.0), parked(104, entity="b")]), STILL.assign(alt_m=1.0))
    blue, _, red = cv2.imread(str(tmp_path / "out.png")).astype(int).T
    assert (red > blue + 40).sum() < 0.1 * (blue > red + 40).sum()


def test_the_example_gives_a_video_of_the_same_length_size_and_rate(example, wakeline):
    assert "Entities that show: 3" in wakeline(*example).stdout  # the third truck is behind the red house
    video = cv2.VideoCapture(example[-1])
    facts = (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FPS)
    assert [video.get(fact) for fact in facts] == [12, 320, 30]


def test_poses_in_time_are_interpolated_across_north(example, wakeline, tmp_path):
    pd.concat([STILL.assign(time=0, heading_deg=359), STILL.assign(time=1, heading_deg=1)]).to_csv(
        tmp_path / "poses.csv", index=False
    )
    result = api.overlay(
        example[1],
        tmp_path / "stills",
        run=parked(30),
        poses=tmp_path / "poses.csv",
        terrain=tmp_path / "terrain.geojson",
    )
    assert result.frames_shown == {"a": 12}
    assert len(list((tmp_path / "stills").glob("*.png"))) == 12


def test_stills_replace_those_of_an_earlier_run_but_not_the_users_own(example, tmp_path):
    options = {"run": parked(30), "poses": STILL, "terrain": tmp_path / "terrain.geojson"}
    for _ in range(2):
        api.overlay(example[1], tmp_path / "stills", **options)
    still = tmp_path / "stills/frame_000003.png"
    cv2.imwrite(still, cv2.imread(still)[::-1])
    mine = still.read_bytes()
    for video, cause in ((example[1], "not as wakeline left it"), (tmp_path / "stills", "is an input too")):
        with pytest.raises(WakelineError, match=cause):
            api.overlay(video, tmp_path / "stills", **options)
    assert still.read_bytes() == mine


def test_memory_does_not_grow_with_the_videos_length(tmp_path, wakeline):
    peaks = []
    for frames in (6, 6, 60):  # the first run also imports
        arguments = street.write_example(tmp_path, frames, 320, 180)
        tracemalloc.start()
        assert not wakeline(*arguments).failed
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 15 * 320 * 180 * 3


@pytest.mark.parametrize(
    ("poses", "message"),
    [
        (street.poses(12).drop(index=5), "no pose for frame 5"),
        (street.poses(11), "no pose for frame 11"),
        (pd.concat([STILL.assign(time=0), STILL.assign(time=0.2)]), "no pose for frame 7"),
        (pd.concat([STILL.assign(time=0), STILL.assign(time=9)]), "no pose for frame 1"),
        (pd.concat([STILL, STILL.assign(alt_m=3)]), "second pose"),
        (street.poses(12).rename(columns={"pitch_deg": "tilt"}), "pitch_deg"),
        (street.poses(12).assign(fov_deg=0), "line 2: fov_deg is 0"),
        (street.poses(12).assign(time=range(900, 912)), "no part of the run"),
    ],
)
def test_bad_poses_are_refused_and_the_old_output_stays(example, wakeline, tmp_path, poses, message):
    poses.to_csv(tmp_path / "poses.csv", index=False)
    (tmp_path / "overlaid.mp4").write_text("old")
    assert message in wakeline(*example).stderr
    assert [file.read_text() for file in tmp_path.glob("*overlaid*")] == ["old"]


@pytest.mark.parametrize("kept", [0, 3000])
def test_an_unreadable_video_is_refused(example, wakeline, tmp_path, kept):
    (tmp_path / "street.mp4").write_bytes((tmp_path / "street.mp4").read_bytes()[:kept])
    assert "street.mp4: cannot be read as a video" in wakeline(*example).stderr


def test_a_video_that_breaks_off_is_refused(example, wakeline, tmp_path):
    assert not wakeline(*example[:-1], tmp_path / "cut.avi").failed
    whole = (tmp_path / "cut.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    assert "cannot be read past frame" in wakeline("overlay", tmp_path / "cut.avi", *example[2:]).stderr


def test_a_model_of_another_size_is_refused(drawn, tmp_path):
    np.save(tmp_path / "small.npy", np.ones((10, 20)))
    with pytest.raises(WakelineError, match="is 20×10, and the video is 640×360"):
        drawn(parked(50), regions=tmp_path / "small.npy", depths=tmp_path / "small.npy")


@pytest.mark.parametrize("image", [np.ones((HEIGHT, WIDTH, 0)), np.full((HEIGHT, WIDTH), "a")])
def test_an_array_that_holds_no_numbers_is_refused(drawn, tmp_path, image):
    np.save(tmp_path / "odd.npy", image)
    with pytest.raises(WakelineError, match="cannot be read as an image"):
        drawn(parked(50), regions=tmp_path / "odd.npy", depths=tmp_path / "odd.npy")


@pytest.mark.parametrize(("option", "value"), [("--fps", "1e12"), ("--ground-m", "nan")])
def test_a_number_out_of_range_is_refused_by_its_option(example, wakeline, option, value):
    assert f"{option} is" in wakeline(*example, option, value).stderr


def test_a_footprint_without_a_height_is_refused_with_its_place(example, wakeline, tmp_path):
    content = street.terrain()
    content["features"][2]["properties"] = {}
    (tmp_path / "terrain.geojson").write_text(json.dumps(content))
    assert "features[2]: has no usable height" in wakeline(*example).stderr


def test_without_opencv_the_refusal_says_how_to_install_it(example, wakeline, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert 'pip install ".[overlay]"' in wakeline(*example).stderr
