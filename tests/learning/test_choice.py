import json

import numpy as np
import pandas as pd
import pytest

from synthetic.crossings import DOG_LEG_M, crossing, lat_lon, route_keeper, track
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.learning import choice
from wakeline.learning.choice import learn_best
from wakeline.learning.learners import Learner, Options
from wakeline.learning.shakedown import shakedown
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import select

TRACES = pd.concat([crossing(day) for day in range(3)])
SHOWN = select(TRACES, entity="ferry")
SHORT_CUT = route_keeper(DOG_LEG_M[[0, -1]])


@pytest.fixture
def spec_of(tmp_path):
    def read(content):
        (tmp_path / "c.json").write_text(json.dumps(content))
        return read_controller(tmp_path / "c.json")

    return read


def offering(monkeypatch, **fits):
    monkeypatch.setattr(choice, "LEARNERS", {name: Learner(lambda *_: True, fit) for name, fit in fits.items()})


def test_a_learner_that_only_fits_what_it_has_seen_loses(monkeypatch, spec_of):
    def by_heart(shown, options):
        return spec_of(route_keeper() if len(shown) == len(SHOWN) else SHORT_CUT)

    offering(monkeypatch, memory=by_heart, habit=lambda *_: spec_of(route_keeper(speed_mps=5.8)))
    assert learn_best(SHOWN, Options()).notes[0].startswith("Chose the habit. It did best on a part that was left out")


def test_every_learners_refusal_is_passed_on(monkeypatch):
    def refuse(shown, options):
        raise NothingToLearnError("Too short. Give more.")

    offering(monkeypatch, first=refuse, second=refuse)
    with pytest.raises(NothingToLearnError, match=r"No first: Too short\. Give more\.\nNo second"):
        learn_best(SHOWN, Options())


@pytest.fixture
def island(tmp_path):
    """Land inside the first corner, which the ferry sails round."""
    lat, lon = lat_lon([300, 900, 900, 300, 300], [600, 600, 1800, 1800, 600])
    (tmp_path / "land.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [np.c_[lon, lat].tolist()]}))
    return tmp_path / "land.geojson"


def test_a_sound_controller_has_no_warning(island):
    assert api.learn(TRACES, entity="ferry", land=island).warnings == []


def test_going_aground_is_said_first_in_the_terminal_and_in_the_file(monkeypatch, spec_of, island, wakeline, tmp_path):
    offering(monkeypatch, short_cut=lambda *_: spec_of(SHORT_CUT))
    TRACES.to_parquet(tmp_path / "days.parquet")
    said = wakeline("learn", tmp_path / "days.parquet", "--land", island, "-o", tmp_path / "ferry.json").stdout
    assert said.startswith("Warning: It went aground in")
    text = (tmp_path / "ferry.json").read_text()
    assert 0 < text.index("It went aground") < min(text.index('"notes"'), text.index('"steps"'))


def test_with_no_coast_leaving_the_sailed_water_is_a_warning(spec_of):
    """The short cut is 1,910 m shorter, so she runs that far past the end."""
    assert "may go aground: it strays up to 1,9" in shakedown(spec_of(SHORT_CUT), SHOWN)[0]


def test_losing_to_a_baseline_that_learns_nothing_is_a_warning(spec_of):
    away = route_keeper(np.array([(0, 0), (0, -20_000)]))
    assert shakedown(spec_of(away), SHOWN)[-1].startswith("It loses to")


def test_an_approach_that_meets_the_ground_short_is_a_warning(spec_of):
    time_s = np.arange(150.0)
    shown = select(track("jet", time_s, 0, 70 * time_s, alt_m=600 - 4 * time_s, kind="air"))
    limits = {"kind": "air", "max_speed_mps": 150, "acceleration_mps2": 3, "turn_rate_dps": 6, "stall_speed_mps": 50}
    diving = SHORT_CUT | {"limits": limits, "steps": [{"steer": {"alt_m": -200}}]}
    assert shakedown(spec_of(diving), shown)[0].startswith("It met the ground in")


def test_routes_are_tried_although_the_part_that_they_are_fitted_to_repeats_no_way(corpus):
    """The first two thirds of this boat's trips are no routine, and a network would tie her to a passer-by."""
    day = corpus / "sea/ports/noaa_new_york_2020-01-01.parquet"
    spec = api.learn(day, entity="367186430", end="2020-01-01T05:13:09Z")
    assert (spec.steps[0].kind, spec.roles) == ("route", {})
    assert "could not be learned" not in spec.notes[0]
