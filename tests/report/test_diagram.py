from pathlib import Path

from wakeline.report.diagram import draw_graph
from wakeline.runtime.storage import read_controller


def test_a_loop_is_drawn_from_its_first_step_with_each_rule_under_its_fight():
    spec = read_controller(Path(__file__).parents[2] / "scenarios" / "air_patrol_leader.json")
    lines = sorted(draw_graph(spec.graph()).axes[0].texts, key=lambda text: text.get_position()[1])
    labels = ("Start", "1. ", "2. ", "Rule 1", "Rule 2", "3. ", "4. ", "5. ")
    assert [label for line in lines for label in labels if line.get_text().startswith(label)] == list(labels)
