import numpy as np
import pytest

from synthetic.voyage import Voyage, craft
from wakeline.errors import WakelineError


def flown(tactic, east_m=2000):
    ours = craft("a", "fighter", (0, 0, 5000), (0, 200), {"tactic": {"target": "b"} | tactic})
    return Voyage.of(60, ours, craft("b", "fighter", (east_m, 80_000, 5000), (180, 200)))


def lies_deg(voyage):
    """Where the opponent lies, to the right of the nose."""
    seen_m = voyage.seen_from("a", "b")
    return np.degrees(np.arctan2(seen_m.real, seen_m.imag))


@pytest.mark.parametrize(("name", "off_deg"), [("commit", 0), ("crank", 50), ("beam", 90), ("drag", 170)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_tactic_holds_the_opponent_at_its_angle_on_the_side_where_it_lay(name, off_deg, side):
    assert lies_deg(flown({"name": name}, side * 2000))[-1] == pytest.approx(side * off_deg, abs=2)


def test_a_drag_can_turn_on_past_dead_astern_at_its_own_rate():
    voyage = flown({"name": "drag", "turn": "right", "off_deg": 190, "turn_rate_dps": 5})
    assert voyage.course_deg["a"][[10, 20]] == pytest.approx([47, 97], abs=5)
    assert lies_deg(voyage)[-1] == pytest.approx(170, abs=2)


def test_an_angle_past_astern_needs_its_way_round():
    with pytest.raises(WakelineError, match="turn: left"):
        flown({"name": "drag", "off_deg": 190})


def test_a_named_hand_is_kept_to_even_through_the_nose():
    voyage = flown({"name": "drag", "turn": "right", "off_deg": 150, "turn_rate_dps": 5}, east_m=200_000)
    assert voyage.course_deg["a"][20] == pytest.approx(97, abs=5)
