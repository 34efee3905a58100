import json

import pytest

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller, write_controller

ESCORT = {
    "format_version": 2,
    "roles": {"ferry": {"kind": "sea"}},
    "steps": [
        {"id": "wait", "wait": {}},
        {
            "after": "wait",
            "when": {"distance": {"to": "ferry", "within_m": 900}},
            "maintain_station": {"target": "ferry", "range_m": 120, "bearing_deg": 90},
            "until": {"on_station_s": 600},
            "evidence": {"demonstrations": 2, "of": 3, "spread": "±40 m", "runner_up": "a true bearing"},
        },
        "avoid_entities",
    ],
}


def test_network_reads_back_as_it_was_written(tmp_path):
    write_controller(ControllerSpec(**ESCORT), tmp_path / "escort.json")
    assert read_controller(tmp_path / "escort.json") == ControllerSpec(**ESCORT)


def test_step_is_told_in_a_mariners_words():
    assert ControllerSpec(**ESCORT).sentences()[1] == (
        "2. After step 1, when the ferry is within 900 m, keep 120 m off the ferry's starboard beam for 10 minutes."
    )


def test_evidence_follows_all_the_steps():
    steps, evidence = api.explain(ControllerSpec(**ESCORT)).split("\n\n")
    assert "seen in" not in steps
    assert "for step 2: seen in 2 of 3 demonstrations; spread ±40 m; the runner-up was a true bearing." in evidence


def test_graph_labels_a_link_with_its_kind_and_trigger():
    assert ("1", "2", "ordering: the ferry is within 900 m") in ControllerSpec(**ESCORT).graph().edges


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (
            [{"id": "a", "after": "b", "wait": {}}, {"id": "b", "after": "a", "wait": {}}],
            r"steps\[0\].after: .*a → b → a",
        ),
        ([{"id": "a", "when": {"goal_reached": "a"}, "wait": {}}], "cycle"),
        (["wait", {"ram": {"target": "tanker"}}], r"steps\[1\].ram.target: unknown role 'tanker'"),
        ([{"wait": {}, "until": {"hull": {"of": "x", "below": 5}}}], r"until\[0\].hull.of: unknown role 'x'"),
        ([{"after": "start", "wait": {}}], "no step has the id 'start'"),
        ([{"ram": {"target": "ferry", "sped_mps": 3}}], "Did you mean 'speed_mps'"),
        ([{"ram": {"target": "ferry", "speed_mps": 3, "time_s": 9}}], "speed_mps and time_s are both given"),
        ([{"wait": {}, "steer": {}}], "exactly one of"),
    ],
)
def test_faulty_network_is_refused_with_the_place(tmp_path, steps, message):
    (tmp_path / "bad.json").write_text(json.dumps({**ESCORT, "steps": steps}))
    with pytest.raises(WakelineError, match=message):
        read_controller(tmp_path / "bad.json")
