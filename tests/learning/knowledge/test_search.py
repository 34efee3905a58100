import json

import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.unseen_runs import unseen_runs
from targets.knowledge import CRANKS, crank_replays, unseen_figures
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.runtime.storage import as_document, read_controller
from wakeline.selection.demonstrations import select


def intercept(north_deg=0.4, **blue):
    start = {"lat": 50, "lon": 5, "alt_m": 6000, "speed_mps": 250}
    red = start | {"lat": 50 + north_deg, "heading_deg": 180}
    entities = [{"id": "blue", "side": "blue", "start": start, **blue}]
    return {"duration_s": 90, "entities": [*entities, {"id": "red", "side": "red", "vehicle": "fighter", "start": red}]}


def flown(*maneuvers, seconds=70):
    blue = intercept(vehicle="fighter", maneuvers=list(maneuvers))["entities"][:1]
    return api.simulate({"duration_s": seconds, "entities": blue}).traces


def turn(hand, seconds=15):
    return {f"turn_{hand}": {"seconds": seconds, "turn_rate_dps": 7}}


def range_at_turn_m(run):
    blue, red = (run[run["entity"] == name].reset_index() for name in ("blue", "red"))
    row = (np.cos(np.radians(blue["course_deg"])) < np.cos(np.radians(8))).idxmax()
    return distance_m(blue["lat"][row], blue["lon"][row], red["lat"][row], red["lon"][row])


def base_without(folder, *labels):
    """Return an empty base of the user's that excludes every entry with one of these labels."""
    pd.concat(api.kb_list(labels=label) for label in labels)[["entry"]].to_csv(folder / "exclusions.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def beam():
    """A plain turn to the east, which knows nothing of the threat that it puts on the beam."""
    maneuvers = [{"straight": 29}, {"fly": {"heading_deg": 80, "turn_rate_dps": 8, "seconds": 70}}]
    return api.simulate(intercept(vehicle="fighter", maneuvers=maneuvers)).traces


@pytest.fixture(scope="module")
def hits(beam, tmp_path_factory):
    output = tmp_path_factory.mktemp("hits") / "hits.csv"
    api.search(beam, output, entity="blue")
    table = pd.read_csv(output)
    return table.assign(controller=[output.parent / name for name in table["controller"]])


def test_hits_are_ranked_by_quality(hits):
    assert list(hits["rank"]) == [1, 2, 3, 4, 5] and hits["quality"].is_monotonic_decreasing


def test_every_hit_runs_in_a_replay_and_turns_as_the_example_did(beam, hits):
    for controller in hits["controller"]:
        api.replay(beam, replay := controller.with_suffix(".parquet"), controller=controller, entity="blue")
        assert 45 < pd.read_parquet(replay).query("entity == 'blue'")["course_deg"].iloc[-1] < 100


def test_in_a_scenario_a_hit_beams_at_the_examples_range_and_not_at_its_time(beam, hits):
    run = api.simulate(intercept(north_deg=0.55, controller=str(hits["controller"][0]))).traces
    assert range_at_turn_m(run) == pytest.approx(range_at_turn_m(beam), rel=0.05)


def test_a_hit_has_the_limits_of_the_example(hits):
    assert 250 <= read_controller(hits["controller"][0]).limits.max_speed_mps < 290


def test_a_literal_hit_is_closer_than_a_general_one_and_keeps_to_the_clock(beam):
    literal, general = (api.search(beam, entity="blue", generality=each).iloc[0] for each in (0, 1))
    assert literal["track_error_m"] < general["track_error_m"] / 2
    assert all(step.maneuver.seconds for step in literal["controller"].steps)


@pytest.mark.parametrize(
    ("change", "labels"),
    [
        ({"correct": "Beam=drag"}, "pursuit drag"),
        ({"drop": "beam"}, "pursuit"),
        ({"drop": "beam", "add": "loop"}, "pursuit loop"),
    ],
)
def test_the_user_can_change_the_labels(beam, change, labels):
    assert api.search(beam, entity="blue", **change)["labels"][0].startswith(labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": "baem"}, "Did you mean 'beam'"),
        ({"add": "zig_zag"}, "no label of an aircraft"),
        ({"drop": "loop"}, "no label that 'blue' shows"),
        ({"correct": "beam"}, "OLD=NEW"),
        ({"generality": 2}, "out of range"),
        ({"base": "nowhere"}, "no such knowledge base"),
        ({"roles": {"leader": "red"}}, "target=ID"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cure(beam, options, message):
    with pytest.raises(WakelineError, match=message):
        api.search(beam, entity="blue", **options)


def test_a_sequence_that_no_entry_shows_is_composed():
    climb, dive = ({name: {"seconds": 14, "climb_mps": 65}} for name in ("straight_up", "straight_down"))
    listed = (turn("left"), climb, turn("right"), dive, turn("left"))
    run = flown(*(step for each in listed for step in ("straight", each)), seconds=135)
    best = api.search(run).iloc[0]
    assert best["labels"] == "turn_left straight_up turn_right straight_down turn_left"
    assert "Composed" in best["note"] and len(best["entries"].split()) > 1


def test_with_no_entry_for_a_label_it_falls_back_to_a_more_general_one(beam, tmp_path):
    best = api.search(beam, entity="blue", base=base_without(tmp_path, "beam")).iloc[0]
    assert "No entry shows beam, so it fell back to the more general turn_right" in best["note"]
    assert "turn_right" in [step.maneuver.name for step in best["controller"].steps]


def test_at_last_it_falls_back_to_the_general_purpose_controller(tmp_path, wakeline):
    flown("straight", turn("left")).to_parquet(tmp_path / "run.parquet")
    base = base_without(tmp_path, "turn_left")
    said = wakeline("search", tmp_path / "run.parquet", "-o", tmp_path / "hits.csv", "--base", base).stdout
    assert "fell back to the general-purpose controller" in said
    assert read_controller(tmp_path / "hits.1.json").name == "general-purpose"


def test_an_added_controller_is_found_whole(tmp_path):
    steps = [{"maintain_station": {"target": "her", "range_m": 300, "bearing_deg": 90}}]
    escort = {"format_version": 1, "kind": "network", "roles": {"her": {}}, "steps": steps}
    (tmp_path / "escort.json").write_text(json.dumps(escort))
    api.kb_build(tmp_path / "base", add=tmp_path / "escort.json")
    ships = [
        {"id": "ferry", "vehicle": "ferry", "start": {"lat": 0, "lon": 0, "speed_mps": 7}},
        {"id": "boat", "vehicle": "rhib", "start": {"lat": 0, "lon": 0.003, "speed_mps": 7}},
    ]
    run = api.simulate({"duration_s": 500, "entities": ships}).traces
    table = api.search(run, entity="boat", base=tmp_path / "base", hits=20)
    whole = table[table["note"].str.contains("escort.json")].iloc[0]
    assert whole["labels"] == "station_keeping" and whole["controller"].roles["her"].entities == ["ferry"]


def test_a_real_ferry_finds_a_hit_that_beats_holding_course(harbour_hour):
    (shown,) = select(harbour_hour, entity="367000150", start=0, end=1800)
    best = api.search(harbour_hour, entity="367000150", start=0, end=1800).iloc[0]
    assert best["track_error_m"] < baseline_errors_m([shown], shown)["hold_course"] / 2


def test_a_ships_hit_does_not_run_down_a_vessel_that_lies_in_its_way():
    boat = {"id": "boat", "vehicle": "tug", "start": {"lat": 50, "lon": 5, "heading_deg": 0, "speed_mps": 5}}
    shown = together(drawn("boat", 5, [(0, 0), (600, 0), (720, 90), (1200, 90)], step_s=10))
    hit = api.search(shown, entity="boat")["controller"][0]
    moored = {"id": "moored", "vehicle": "tug", "start": {"lat": 50.012, "lon": 5, "heading_deg": 90}}

    def events(steps):
        driven = boat | {"behaviors": [step for step in as_document(hit)["steps"] if steps(step)]}
        return set(api.simulate({"duration_s": 500, "entities": [driven, moored]}).events["event"])

    assert "contact" in events(lambda step: "avoid_entities" not in step)
    assert "contact" not in events(lambda step: True)


def test_a_moored_ship_gets_a_controller_that_stays_put(harbour_hour):
    assert api.search(harbour_hour, entity="219947000", end=1200)["track_error_m"][0] < 20


def test_learn_takes_a_hit_for_one_short_figure():
    learned = api.learn(flown("straight", {"immelmann": {"load_g": 6}}, seconds=50))
    assert "Chose the hit from the knowledge base" in learned.notes[0]
    assert "immelmann" in [step.maneuver.name for step in learned.steps if step.maneuver]


def test_unseen_runs_are_flown_again_and_refinement_halves_the_error():
    figures = unseen_figures(unseen_runs(AIR, 8, seed=1) + unseen_runs(SEA, 2, seed=1))
    assert figures["as the clean run"] >= 0.9 and figures["ratio"] <= 0.5  # ten runs allow one miss


def test_a_persons_crank_is_flown_closer_than_by_the_baselines(corpus):
    labels, replays = crank_replays(*CRANKS[0], corpus)
    errors_m = {name: energy_score_m(replay) for name, replay in replays.items()}
    assert "crank" in labels and errors_m["best hit"] < min(errors_m["holding course"], errors_m["general-purpose"])
