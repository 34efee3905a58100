import numpy as np
import pytest

from synthetic.drawn_tracks import drawn, together
from wakeline.geometry.angles import wrap_180
from wakeline.motion.pairs import pair
from wakeline.runtime.controller import Controller
from wakeline.runtime.storage import from_document
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive

ABEAM = {
    "format_version": 2,
    "limits": {"kind": "sea", "max_speed_mps": 12, "acceleration_mps2": 0.6, "turn_rate_dps": 8},
    "roles": {"leader": {"kind": "sea", "entities": ["leader"]}},
    "steps": [{"maintain_station": {"target": "leader", "range_m": 200, "bearing_deg": 90}}],
}


@pytest.mark.parametrize("every_s", [1, 3])
def test_a_live_feeds_noisy_course_does_not_shake_the_helm(every_s):
    controller, noises_deg = Controller(from_document(ABEAM)), np.random.default_rng(0).normal(0, 5, 400)
    ordered_deg = []
    for time_s in range(400):
        north = {"lat": 6.0 * time_s / 110_574, "speed_mps": 6.0}
        leader = north | {"lon": 0.0, "course_deg": noises_deg[time_s // every_s] % 360}
        own = north | {"lon": 200 / 111_319, "course_deg": 0.0}
        ordered_deg.append(controller.step({"time_s": time_s, "own": own, "roles": {"leader": leader}}).course_deg)
    assert np.std(wrap_180(np.ravel(ordered_deg)[100:])) < 5


def test_a_station_on_a_ship_that_stopped_before_the_run_is_where_a_learner_sees_it():
    leader = drawn("leader", [(0, 5), (200, 5), (300, 0), (1200, 0)], [(0, 70), (1200, 70)], step_s=10, noise_m=1)
    boat = drawn("boat", 0, [(0, 0), (1200, 0)], at=(1000, -300, 0), step_s=10)
    shown = select(together(boat, leader), entity="boat", start=600)[0]
    (run,), her = drive([Trial(shown, from_document(ABEAM))]), shown.recording.index("leader")
    seen = pair(run.track, shown.recording.sample(her, run.time_s), shown.recording.bow_deg(her, run.time_s))
    assert (seen.right_m[-1], seen.ahead_m[-1]) == pytest.approx((200, 0), abs=30)
    assert seen.bearing_deg[-1] == pytest.approx(70 - 90 + 360, abs=20)
