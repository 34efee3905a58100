import numpy as np
import pytest

from synthetic.drawn_tracks import drawn, together
from wakeline import api
from wakeline.formats.shelves import recordings_in
from wakeline.learning.work import learn_work, works
from wakeline.traces.demonstration import Demonstration


def legs(name, courses_deg, legs_s, speed_mps=2.0, **keys):
    """Return a simulated track of straight legs, with a minute's turn between them."""
    ends_s = np.cumsum(np.broadcast_to(legs_s, len(courses_deg)))
    times_s = np.c_[np.append(0, ends_s[:-1] + 60), ends_s].ravel()
    course = list(zip(times_s, np.repeat(courses_deg, 2), strict=True))
    return drawn(name, speed_mps, course, step_s=30, noise_m=3, **keys)


def survey(name="boat", **keys):
    """Eight lines of an hour, east and west, 433 m apart: 280 m straight, and two turns of 76 m radius."""
    return legs(name, [90, 0, -90, 0] * 4, [3600, 200] * 8, **keys)


def shown(track, **roles):
    (recording,) = recordings_in(track).values()
    return [Demonstration(recording, 0, recording.first_s[0], recording.last_s[0], roles)]


def test_survey_is_learned_as_lines():
    (step,) = api.learn(survey(), entity="boat").steps
    assert step.work.spacing_m == pytest.approx(433, abs=10)
    assert step.work.axis_deg == pytest.approx(90, abs=2)
    assert step.work.speed_mps == pytest.approx(2, abs=0.1)
    assert step.work.haul is None


def test_hauls_are_learned():
    corners = [
        (3100 * haul + at_s, mps) for haul in range(10) for at_s, mps in ((0, 2), (2470, 2), (2500, 0), (3070, 0))
    ]
    haul = learn_work(shown(survey(speed_mps=corners))).steps[0].work.haul
    assert (haul.every_s, haul.for_s) == pytest.approx((2500, 600), rel=0.15)


@pytest.mark.parametrize(
    "courses_deg",
    [[0, 180, 360, 180] * 4, [0, 120, 240, 360, 480, 600, 720, 840, 960], [45, 180, 315, 180] * 5, [0, 20, -10, 30, 0]],
    ids=["shuttle", "round", "figure of eight", "passage"],
)
def test_routines_and_passages_are_not_work(courses_deg):
    legs_s = np.where(np.mod(courses_deg, 90) == 45, 1800 * 2**0.5, 1800)
    assert not works(shown(legs("boat", courses_deg, legs_s)))


def test_one_who_keeps_to_a_role_is_not_at_work():
    assert works(shown(survey()))
    assert not works(shown(survey(), leader="ship"))


def test_populate_takes_a_worker_who_fell_silent_for_a_while():
    boat = survey()
    share = (boat.time - boat.time.min()) / np.ptp(boat.time)
    heard = boat[~share.between(0.33, 0.42)]
    found = api.populate(together(heard, legs("ship", [0, 10, 0], 900, 6.0, at=(-9000, 0, 0))))
    (flow,) = (each for each in found.scenario["traffic"]["flows"] if each["class"] == "working")
    assert all(np.hypot(heard.lat - each["lat"], heard.lon - each["lon"]).min() < 2e-4 for each in flow["midway"])


def test_populate_gives_a_worker_her_own_flow_which_stays_in_her_area(tmp_path):
    real = together(survey(), legs("ship", [0, 10, 0], 900, 6.0, at=(-9000, 0, 0)))
    api.populate(real, tmp_path / "port")
    assert "Run lines" in api.explain(tmp_path / "port/working_1.json")
    text = (path := tmp_path / "port/scenario.yaml").read_text()
    path.write_text(text.replace("density: 1.0", "density: 3.0").replace("duration_s: 7200", "duration_s: 1800"))
    rows = api.simulate(path).traces
    ours, hers = rows[rows.entity.str.startswith("working")], real[real.entity == "boat"]
    assert len(ours)
    for column in ("lat", "lon"):
        assert ours[column].between(hers[column].min() - 0.004, hers[column].max() + 0.004).all()
