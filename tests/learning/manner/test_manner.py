from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synthetic.voyage import at
from targets import meetings
from wakeline import api
from wakeline.formats.shelves import recordings_in
from wakeline.learning.manner.fit import with_manner
from wakeline.learning.manner.passing import learn_passing, only_passes
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

TIME_S = np.arange(0, 801, 10.0)
# The first meetings of the tuning part in New York: the two ships, and the epoch time of their passing.
REAL = [
    ("367507840", "366929730", 1577848800),
    ("367009930", "366926920", 1577856700),
    ("367551340", "367061980", 1577849840),
    ("366952790", "366952890", 1577848460),
    ("367367270", "367531640", 1577848900),
    ("366836590", "367015880", 1577838080),
]
BARE = ControllerSpec(steps=["wait"])


def rows(entity, east_m, north_m, from_s, length_m=None):
    places = [at(*place) for place in zip(*np.broadcast_arrays(east_m, north_m, TIME_S)[:2], strict=True)]
    time = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(from_s + TIME_S, "s")
    return pd.DataFrame(places).assign(recording="drawn", entity=entity, time=time, kind="sea", length_m=length_m)


def drawn(count, ours, hers, moored=8, length_m=lambda number: None):
    """Return our side of so many meetings at 400 s, with vessels moored near by to make the water confined."""
    tables = []
    for number in range(count):
        tables += [rows(f"ours{number}", *ours, 3600 * number, length_m(number))]
        tables += [rows(f"hers{number}", *hers(number), 3600 * number, length_m(number))]
        tables += [rows(f"moored{number}-{berth}", 900, 100 * berth, 3600 * number) for berth in range(moored)]
    (recording,) = recordings_in(pd.concat(tables)).values()
    return [Demonstration.whole(recording, f"ours{number}") for number in range(count)]


def learned(shown, spec=BARE):
    return with_manner(spec, shown).steps[-1].avoid_entities


STRAIGHT = (0, 5 * (TIME_S - 400))
# At 200 s, 2,000 m from the other ship, she alters by atan(140 / 500) = 15.6°, and she comes back after passing.
SIDESTEP = (np.interp(TIME_S, [200, 300, 450, 550], [0, 140, 140, 0]), STRAIGHT[1])


def oncoming(east_m):
    return lambda number: (east_m, -STRAIGHT[1])


def test_meetings_on_every_course_teach_going_on_and_keeping_clear_and_an_escort_does_not():
    tables = []
    for number, turn in enumerate(np.exp(1j * np.radians(np.arange(0, 360, 40)))):
        ours_m = (SIDESTEP[0] + 1j * SIDESTEP[1]) * turn * (1 + number / 8) + 9000 * number
        hers_m = -1j * STRAIGHT[1] * turn * np.exp(0.4j * (number % 3 - 1)) + 9000 * number
        tables += [
            rows(f"{who}{number}", each.real, each.imag, 3600 * number)
            for who, each in (("ours", ours_m), ("hers", hers_m))
        ]
    (recording,) = recordings_in(pd.concat(tables)).values()
    shown = [replace(Demonstration.whole(recording, f"ours{n}"), roles={"other": f"hers{n}"}) for n in range(9)]
    assert only_passes(shown) and not only_passes(shown[:2])
    spec = with_manner(learn_passing(shown), shown)
    assert [step.kind for step in spec.steps] == ["steer", "avoid_entities"] and not spec.roles
    assert spec.steps[0].steer.course_deg is None and spec.steps[1].avoid_entities.open_water
    abreast = drawn(3, STRAIGHT, lambda number: (200, STRAIGHT[1]))
    assert not only_passes([replace(each, roles={"leader": f"hers{n}"}) for n, each in enumerate(abreast)])


def test_real_meetings_all_over_a_harbour_give_no_station_on_the_other_ship(corpus):
    listed = pd.DataFrame(
        {"controller": "meeting", "entity": ours, "roles": f"other={hers}"}
        | {"start": pd.Timestamp(at_s - 300, unit="s", tz="UTC"), "end": pd.Timestamp(at_s + 300, unit="s", tz="UTC")}
        for ours, hers, at_s in REAL
    )
    spec = api.learn(corpus / "sea/ports/noaa_new_york_2020-01-01.parquet", demonstrations=listed)
    assert [step.kind for step in spec.steps] == ["steer", "avoid_entities"]


def test_sidesteps_give_their_range_angle_and_distance():
    manner = learned(drawn(20, SIDESTEP, oncoming(0))).confined_water
    assert manner.range_m == pytest.approx(2000, rel=0.12)
    assert manner.alteration_deg == pytest.approx(15.6, abs=2.5)
    assert manner.passing_m == pytest.approx(140, abs=10)
    assert manner.engine_share < 0.05


def test_slowing_for_a_crossing_ship_is_the_engine():
    slowed = (0, np.interp(TIME_S, [0, 200, 420, 800], [-2000, -1000, -300, 1600]))
    assert learned(drawn(12, slowed, lambda number: (-STRAIGHT[1], 0))).confined_water.engine_share > 0.75


def test_bend_that_is_not_undone_is_no_avoidance():
    bend = (np.interp(TIME_S, [200, 800], [0, 600]), STRAIGHT[1])
    assert learned(drawn(4, bend, oncoming(0))).confined_water.range_m is None


def test_wide_passes_by_chance_do_not_make_her_want_more_room():
    assert learned(drawn(4, STRAIGHT, oncoming(-400))).confined_water.passing_m is None


def test_near_passes_without_action_are_accepted():
    action = learned(drawn(2, STRAIGHT, oncoming(-300), moored=0))
    assert (action.confined_water, action.open_water.passing_m) == (None, pytest.approx(320, abs=20))


def test_distance_grows_with_size_where_lengths_are_known():
    shown = drawn(20, SIDESTEP, lambda number: (-5 * number, -STRAIGHT[1]), length_m=lambda number: 20 + 10 * number)
    assert learned(shown).confined_water.passing_lengths == pytest.approx(0.5, abs=0.12)


def test_controller_is_unchanged_without_meetings_or_with_only_her_own_leader():
    assert with_manner(BARE, drawn(1, STRAIGHT, oncoming(-2500))) is BARE
    escort = ControllerSpec(steps=["wait"], roles={"leader": {"entities": ["hers0"]}})
    assert with_manner(escort, drawn(1, SIDESTEP, oncoming(0))) is escort


def test_manner_is_explained():
    said = api.explain(with_manner(BARE, drawn(3, SIDESTEP, oncoming(0))))
    assert "In confined water she acts at about 1," in said
    assert "3 meetings, with avoiding action seen in 3" in said


def test_real_ships_keep_their_side_and_clear_a_collision_course(corpus):
    (recording,) = recordings_in(corpus / "sea/ports/noaa_new_york_2020-01-01.parquet").values()
    shown = [
        replace(Demonstration.whole(recording, ours).between(when_s - 300, when_s + 300), roles={"other": hers})
        for ours, hers, when_s in REAL
    ]
    real, colliding = (
        meetings.sailed([meetings.along_own_route(each) for each in meetings.excerpts(shown, moved)])
        for moved in (False, True)
    )
    assert all(each.on_real_side for each in real)
    assert not any(each.turns_about for each in real + colliding)
    assert min(abs(each.passing(each.ours_m)) for each in colliding) > 30
