from wakeline.report.pictures import picture_address
from wakeline.report.situations import timeline_picture
from wakeline.runtime.actions.rules.timeline import SituationSpell

SPELLS = [
    SituationSpell(100, 112, "medium", "approach"),
    SituationSpell(112, 167, "short", "attack"),
    SituationSpell(167, 175, "short", "defend"),
]


def test_the_timeline_totals_attack_and_defence():
    assert timeline_picture({"a": SPELLS}).axes[1].get_yticklabels()[0].get_text() == "55 s attack\n8 s defend"


def test_a_name_that_looks_like_a_formula_and_an_empty_timeline_are_drawn():
    assert picture_address(timeline_picture({r"$\nonsense{$": SPELLS, "none": []})).startswith("data:image/svg")
