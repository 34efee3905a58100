import json

import pytest

from wakeline.errors import WakelineError
from wakeline.runtime.general import general_purpose
from wakeline.runtime.storage import read_controller, write_controller


@pytest.fixture
def typed(tmp_path):
    def read(*rules, **keys):
        (tmp_path / "c.json").write_text(json.dumps({"format_version": 1, "kind": "rules", "rules": rules, **keys}))
        return read_controller(tmp_path / "c.json")

    return read


def test_a_controller_reads_back_as_it_was_written(tmp_path):
    write_controller(general_purpose(), tmp_path / "c.json")
    assert read_controller(tmp_path / "c.json") == general_purpose()


def test_case_and_spacing_do_not_matter(typed):
    loose = typed({"in": ["Short  Attack"], "if": ["RANGE_M<=1500"], "fly": "Split-S"})
    assert loose == typed({"in": ["short attack"], "if": ["range_m < 1500"], "fly": "split_s"})


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"if": ["rang_m < 5"], "fly": "loop"}, r"rules\[0\].if\[0\].*Did you mean 'range_m'"),
        ({"if": ["range_m < 1,500"], "fly": "loop"}, "is no condition"),
        ({"fly": "turn_towards"}, "Did you mean 'turn_toward'"),
        ({"in": ["winning"], "fly": "loop"}, "is no situation"),
        ({"if": ["range_m < 5"]}, "does nothing"),
        ({"climb_deg": 5, "height_m": 900}, "contradict"),
        ({"climb_deg": 5, "rate_dps": 9}, "nothing to apply to"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_place_and_cure(typed, rule, message):
    with pytest.raises(WakelineError, match=message):
        typed(rule)


def test_the_explanation_tells_learned_rules_from_typed_ones_and_fall_backs(typed):
    learned = {
        "in": ["defend"],
        "if": ["range_m < 900"],
        "fly": "turn_toward",
        "rate_dps": 12,
        "support_s": 40,
        "accuracy": 0.9,
    }
    lines = typed(learned, {"climb_deg": -5}, fallback=[{"speed_mps": 200}], shown_s={"short defend": 40}).sentences()
    assert lines[3:6] == [
        "Rule 1: In defend, if the range is under 900 m, "
        "turn toward the opponent at up to 12°/s. (learned, support 40 s, accuracy 90%)",
        "Rule 2: Dive at 5°. (typed in)",
        "Fall-back 1: Fly at 200 m/s. (general-purpose)",
    ]


def test_the_graph_leads_from_a_situation_to_its_rule(typed):
    assert typed({"in": ["defend"], "fly": "loop"}).graph().edges[1:] == [
        ("1", "1/defend", ""),
        ("1/defend", "1/Rule 1", ""),
    ]


def test_a_lone_situation_or_condition_needs_no_brackets(typed):
    keys = {"in": "attack", "if": "range_m < 900", "opponent_flies": "loop"}
    assert typed({**keys, "fly": "beam"}) == typed({**{key: [text] for key, text in keys.items()}, "fly": "beam"})


@pytest.mark.parametrize(("speed_mps", "is_cut"), [(120, True), (250, False), (330, True)])
def test_a_speed_that_the_limits_forbid_is_pointed_out(typed, speed_mps, is_cut):
    limits = {"kind": "air", "min_speed_mps": 170, "max_speed_mps": 280, "acceleration_mps2": 5, "turn_rate_dps": 9}
    text = " ".join(typed({"speed_mps": speed_mps}, limits=limits).sentences())
    assert ("Its limits allow 170 to 280 m/s." in text) == is_cut
