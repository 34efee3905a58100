import numpy as np
import pytest

from wakeline import api
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m


def fly(*maneuvers, red_lon=5.02, alt_m=5000):
    """Return blue's rows, with the range and the angle off of a red that comes from the north."""
    start = {"lat": 50, "lon": 5, "alt_m": alt_m, "speed_mps": 240}
    blue = {"id": "blue", "vehicle": "fighter", "start": start, "maneuvers": list(maneuvers)}
    red = {"id": "red", "vehicle": "fighter", "start": start | {"lat": 50.6, "lon": red_lon, "heading_deg": 180}}
    run = api.simulate({"duration_s": 70, "entities": [blue, red]}).traces
    blue, red = (run[run["entity"] == name].reset_index() for name in ("blue", "red"))
    east_m, north_m = offset_m(*(each[name].to_numpy() for each in (blue, red) for name in ("lat", "lon")))
    off_deg = wrap_180(bearing_deg(east_m, north_m) - blue["course_deg"].to_numpy())
    return blue.assign(range_m=np.hypot(east_m, north_m), off_deg=off_deg)


@pytest.mark.parametrize(("name", "off_deg"), [("pursuit", 0), ("crank", 50), ("beam", 90), ("drag", 170)])
def test_a_tactic_holds_the_target_at_its_angle(name, off_deg):
    assert fly({name: 80})["off_deg"].iloc[-1] == pytest.approx(off_deg, abs=3)


def test_a_beam_keeps_the_target_on_the_side_where_it_lay_unless_told():
    assert fly({"beam": 80}, red_lon=4.9)["off_deg"].iloc[-1] == pytest.approx(-90, abs=3)
    assert fly({"beam": {"seconds": 80, "off_deg": 80}}, red_lon=4.9)["off_deg"].iloc[-1] == pytest.approx(80, abs=3)


def test_a_manoeuvre_ends_at_its_range():
    run = fly({"straight": {"within_m": 50_000}}, {"beam": 60})
    assert run["range_m"][run["roll_deg"].abs() > 20].iloc[0] == pytest.approx(50_000, abs=800)


def test_a_descending_beam_levels_off_above_the_ground():
    assert 50 < fly({"beam": {"seconds": 80, "climb_mps": -60}}, alt_m=1500)["alt_m"].min() < 300
