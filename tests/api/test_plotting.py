import numpy as np
import pytest
from PIL import Image

from synthetic.drawn_tracks import drawn, together
from synthetic.traffic import place
from synthetic.voyage import craft, land
from wakeline import api


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    ships = [craft("$\\frac{a$", "tug", (0, 0), (0, 6)), craft("ferry", "ferry", (-600, 600), (90, 6))]
    api.simulate({"duration_s": 200, "entities": ships}, folder / "run.parquet")
    return folder / "run.parquet"


def test_picture_names_the_entities_as_text_and_marks_saved_events(wakeline, run, tmp_path):
    assert not wakeline("plot", run, "--land", land(tmp_path, (300, 0, 900, 300)), "-o", tmp_path / "run.svg").failed
    picture = (tmp_path / "run.svg").read_text()
    assert "$\\frac{a$</text>" in picture and "contact</text>" in picture


def test_animation_has_frames(run, tmp_path):
    api.plot(run, tmp_path / "run.gif")
    assert Image.open(tmp_path / "run.gif").n_frames == 100


def test_one_entity_of_a_recording_can_be_drawn(harbour_hour):
    labels = [text.get_text() for text in api.plot(harbour_hour, entities=["367796040"]).axes[0].texts]
    assert labels[1:] == ["367796040"]


def test_track_across_the_180th_meridian_is_drawn_in_one_piece():
    ship = {"id": "a", "vehicle": "tug", "start": {**place((10, 180), -300, 0), "heading_deg": 90, "speed_mps": 6}}
    west, east = api.plot(api.simulate({"duration_s": 100, "entities": [ship]}).traces).axes[0].get_xlim()
    assert east - west < 0.01


def test_span_with_nothing_in_it_is_refused(wakeline, run, tmp_path):
    assert "nothing to draw" in wakeline("plot", run, "--start", 900, "--end", 950, "-o", tmp_path / "a.png").stderr


def test_a_fight_is_drawn_in_its_sides_colours_with_names_apart_and_missiles_unnamed():
    def flying(name, east_m, **columns):
        return drawn(name, 250, [(0, 0), (60, 0)], at=(east_m, 0, 5000), **columns)

    jets = flying("b1", 0, side="Blue"), flying("b2", 50, side="Blue"), flying("r1", 9000, side="Red")
    figure = api.plot(together(*jets, flying("missile", 4000, kind="other")))
    figure.draw_without_rendering()
    names = {text.get_text(): text for text in figure.axes[0].texts[1:]}
    strongest = {name: "rgb"[np.argmax(text.get_color())] for name, text in names.items()}
    assert strongest == {"b1": "b", "b2": "b", "r1": "r"}
    assert not names["b1"].get_window_extent().overlaps(names["b2"].get_window_extent())
