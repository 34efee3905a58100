import pytest

from synthetic.voyage import Voyage, at, craft

PASSER = craft("passer", "tug", (-1003, 0), (90, 5)) | {"side": "red"}
GO = {"id": "go", "steer": {"course_deg": 180, "speed_mps": 5}}


def begins_s(*steps, **keys):
    boat = craft("boat", "rhib", (0, -300), (180, 0), *steps) | {"side": "blue"}
    return Voyage.of(400, PASSER, boat, **keys).times_s("step", "go")


@pytest.mark.parametrize(
    ("trigger", "expected_s"),
    [
        ({"distance": {"to": "passer", "within_m": 500}}, [121]),
        ({"distance": {"of": "passer", **at(-1000, 0), "beyond_m": 100}}, [21]),
        ({"within_range": {"range_m": 500, "side": "other"}}, [121]),
        ({"within_range": {"range_m": 500, "side": "same"}}, []),
        ({"speed": {"of": "passer", "above_mps": 4}}, [0]),
        ({"speed": {"of": "passer", "below_mps": 4}}, []),
        ({"hull": {"below": 50}}, []),
        ({"elapsed_s": 77}, [77]),
        ({"flag": "start"}, []),
        ({"flag": {"name": "start", "default_s": 33}}, [33]),
        ([{"elapsed_s": 150}, {"distance": {"to": "passer", "within_m": 500}}], [150]),
    ],
)
def test_step_begins_when_its_triggers_hold(trigger, expected_s):
    assert begins_s(GO | {"when": trigger}) == expected_s


def test_scheduled_flag_overrides_its_default():
    assert begins_s(GO | {"when": {"flag": {"name": "start", "default_s": 33}}}, flags={"start": 90}) == [90]


def test_time_on_station_counts_from_the_goal_and_lasting_from_the_start():
    move = {"id": "move", "move_to": {**at(0, -800), "speed_mps": 5}, "when": {"elapsed_s": 10}}
    on_station, lasted = (
        begins_s(move, GO | {"after": {"move": "interrupting"}, "when": {key: 50}})
        for key in ("on_station_s", "lasted_s")
    )
    assert (on_station, lasted) == (pytest.approx([160], abs=4), [60])


def test_step_with_an_end_holds_its_successor_until_then():
    assert begins_s({"id": "lie", "wait": None, "until": {"lasted_s": 45}}, GO | {"after": "lie"}) == [45]


@pytest.mark.parametrize(("link", "expected_s"), [("ordering", [200]), ("enabling", [])])
def test_enabling_link_needs_the_goal_to_hold_still(link, expected_s):
    runs_off = craft("leader", "speedboat", (0, 0), (0, 3), {"when": {"elapsed_s": 60}, "steer": {"speed_mps": 30}})
    keep = {"id": "keep", "maintain_station": {"target": "leader", "range_m": 100, "bearing_deg": 180}}
    tug = craft("tug", "tug", (0, -100), (0, 3), keep, GO | {"after": {"keep": link}, "when": {"elapsed_s": 200}})
    assert Voyage.of(300, runs_off, tug).times_s("step", "go") == expected_s


def test_permanent_link_pauses_a_step_when_the_goal_is_lost():
    runs_off = craft("leader", "speedboat", (0, 0), (0, 3), {"when": {"elapsed_s": 60}, "steer": {"speed_mps": 30}})
    keep = {"id": "keep", "maintain_station": {"target": "leader", "range_m": 100, "bearing_deg": 180}}
    gun = {"after": {"keep": "permanent"}, "fire": {"target": "leader", "range_m": 1e5, "damage": 0}}
    assert 60 < max(Voyage.of(300, runs_off, craft("tug", "tug", (0, -100), (0, 3), keep, gun)).times_s("fire")) < 75
