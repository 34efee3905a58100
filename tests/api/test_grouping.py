import pandas as pd
import pytest

from synthetic.beams import START, beam_experiment
from synthetic.drawn_tracks import drawn, together
from targets.recognition import share_rightly_led
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.selection.demonstrations import select

NORTH = [(0, 0), (600, 0)]


def groups(recordings, **options):
    """Return the groups of two or more, each with its leader first."""
    table = api.group(recordings, **options).sort_values(["leader", "entity"], ascending=[False, True])
    return sorted(members for members in table.groupby("group")["entity"].agg(list) if len(members) > 1)


def jet(name, east_m, north_m, course=NORTH, **options):
    return drawn(name, 250, course, at=(east_m, north_m, 6000), **options)


@pytest.mark.parametrize(("apart_nm", "expected"), [(4.7, [["b", "a"]]), (5.3, [])])
def test_fighters_within_five_miles_are_a_group_led_by_the_one_ahead(apart_nm, expected):
    assert groups(together(jet("a", 0, 0), jet("b", apart_nm * 1852, 300))) == expected


@pytest.mark.parametrize(("parts_s", "expected"), [(500, [["b", "a"]]), (400, [])])
def test_a_group_is_near_for_four_fifths_of_the_time(parts_s, expected):
    leaves = [(0, 0), (parts_s, 0), (parts_s + 10, 90), (600, 90)]
    assert groups(together(jet("a", 0, 0), jet("b", 1000, 300, leaves))) == expected


def test_groups_merge_through_a_common_neighbour():
    assert groups(together(jet("a", 0, 0), jet("b", 8000, 500), jet("c", 16_000, 0))) == [["b", "a", "c"]]


def test_a_group_holds_across_the_180th_meridian():
    assert groups(together(*(jet(n, e, e / 2, origin=(10, 180)) for n, e in [("a", -500), ("b", 500)]))) == [["b", "a"]]


@pytest.mark.parametrize("behind_deg", [40, 180])
def test_opponents_in_a_turning_fight_are_a_duel_and_no_group(behind_deg):
    fight = together(
        jet("a", 0, 0, [(0, 0), (200, 2400)]), jet("b", 300, -800, [(0, -behind_deg), (200, 2400 - behind_deg)])
    )
    assert (groups(fight), set(api.episodes(fight)["episode"])) == ([], {"duel"})


def test_a_formation_stops_for_its_duel_and_goes_on_after():
    course = [(0, 0), (300, 0), (450, 1800), (750, 1800)]
    bandit = jet("bandit", 800, 300 * 250, [(0, 90), (150, 1890)], side="red", from_s=300)
    episodes = api.episodes(
        together(jet("a", 0, 0, course, side="blue"), jet("b", 400, -400, course, side="blue"), bandit)
    )
    assert episodes.query("episode == 'formation'")["duration_s"].tolist() == pytest.approx([300, 300], abs=20)


def test_two_sides_are_never_one_group():
    assert groups(together(jet("a", 0, 0, side="red"), jet("b", 500, 300, side="blue"))) == []


@pytest.mark.parametrize(("apart_m", "expected"), [(400, [["b", "a"]]), (4000, [])])
def test_gliders_must_be_closer_than_fighters(apart_m, expected):
    assert (
        groups(together(drawn("a", 28, NORTH, at=(0, 0, 900)), drawn("b", 28, NORTH, at=(0, apart_m, 900)))) == expected
    )


def test_ships_at_neighbouring_berths_are_no_group():
    berths = [
        drawn(name, 0, [(0, 0), (3600, 0)], at=(at, 0, 0), step_s=60, noise_m=8) for name, at in [("a", 0), ("b", 50)]
    ]
    assert groups(together(*berths)) == []


def test_a_tanker_leads_the_tug_that_follows_it_while_both_are_recorded():
    tanker = drawn("tanker", 5, [(0, 0), (3600, 0)], step_s=60, length_m=250.0)
    tug = drawn("tug", 5, [(0, 0), (6000, 0)], at=(50, 5 * 2400 - 700, 0), from_s=2400, step_s=60, length_m=30.0)
    assert groups(together(tanker, tug)) == [["tanker", "tug"]]


def test_options_override_nearness():
    assert groups(together(jet("a", 0, 0), jet("b", 3000, 300)), near_m=1000) == []


@pytest.mark.parametrize("option", [{"share": 80}, {"near_m": -1}])
def test_an_impossible_option_is_refused(option):
    with pytest.raises(WakelineError, match="Give a"):
        api.group(jet("a", 0, 0), **option)


def test_a_lone_entity_leads_a_group_of_its_own():
    assert api.group(jet("a", 0, 0)).to_numpy().tolist() == [["drawn", "a", 1, True]]


def test_simulated_two_ships_are_rightly_grouped_and_led():
    assert share_rightly_led(beam_experiment(3, 32, 900, seed=11, noise_m=20, dropouts=True, sides=False)) >= 0.99


def test_the_tug_leads_its_police_escort(harbour_hour):
    assert any(group[0] == "367796040" and "367639130" in group for group in groups(harbour_hour))


def test_a_day_of_airliners_holds_no_group(corpus):
    assert groups(corpus / "air/tables/traffic_switzerland.json.gz") == []


def test_four_ships_are_groups_and_aircraft_on_a_deck_are_not(corpus):
    found = groups(corpus / "air/acmi/vtolvr_battle.acmi")
    assert (["33", "34", "35", "36"] in found, any("59" in group for group in found)) == (True, False)


def timeline(tmp_path, *tracks):
    api.group(together(*tracks), timeline=tmp_path / "timeline.parquet")
    return pd.read_parquet(tmp_path / "timeline.parquet").fillna("")


def test_the_timeline_shows_a_join_and_a_split(tmp_path):
    visitor = jet("c", 1000, 49_000, [(0, 0), (150, 0), (160, 90), (400, 90)], from_s=200)
    table = timeline(tmp_path, jet("a", 0, 0), jet("b", -1000, -600), visitor)
    assert table[["group", "leader", "members", "joined", "split"]].to_numpy().tolist() == [
        [1, "a", "a;b", "a;b", ""],
        [1, "a", "a;b;c", "c", "c"],
        [1, "a", "a;b", "", "a;b"],
    ]
    assert (table["start"] - START).dt.total_seconds().tolist() == pytest.approx([0, 200, 375], abs=12)


def test_the_timeline_shows_the_lead_changing(tmp_path):
    passing = drawn("b", [(0, 250), (250, 250), (300, 310), (350, 250), (600, 250)], NORTH, at=(800, -1500, 6000))
    assert timeline(tmp_path, jet("a", 0, 0), passing)["leader"].tolist() == ["a", "b"]


def test_a_pair_that_splits_off_gets_a_number_of_its_own(tmp_path):
    away = [(0, 0), (200, 0), (210, 90), (600, 90)]
    table = timeline(
        tmp_path, jet("a", 0, 0), jet("b", -900, -600), jet("c", 2000, -600, away), jet("d", 2900, -900, away)
    )
    assert table.groupby("group")["members"].last().tolist() == ["a;b", "c;d"]


def test_episodes_find_the_daily_ferry_legs_that_the_static_rule_misses(corpus):
    table = api.episodes(corpus / "sea/tables/new_york_2020-12_week.csv.gz")
    legs = table[(table["entity"] == "367707680") & (table["roles"] == "leader=367000150")]
    assert set(legs["start"].dt.strftime("%d %H")) >= {"01 13", "02 13", "03 13", "04 13"}


def test_every_episode_holds_enough_reports_to_learn_from(corpus):
    traces = api.ingest(corpus / "sea/tables/new_york_2020-12_week.csv.gz").traces
    times = dict(list(traces.groupby("entity")["time"]))
    assert min(times[row.entity].between(row.start, row.end).sum() for row in api.episodes(traces).itertuples()) >= 5


def test_episodes_find_the_trainers_dogfight(corpus):
    table = api.episodes(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi")
    assert ["duel", "203", "opponent=64902"] in table[["episode", "entity", "roles"]].to_numpy().tolist()


def test_episodes_are_demonstrations_with_a_picture(wakeline, harbour_hour, tmp_path):
    assert not wakeline("episodes", harbour_hour, "-o", tmp_path / "found.csv").failed
    longest = select(harbour_hour, demonstrations=tmp_path / "found.csv")[:2]  # a slow tow also lasts the whole hour
    assert ("367639130", {"leader": "367796040"}) in [(each.entity_id, each.roles) for each in longest]
    assert (tmp_path / "found.png").exists()


def test_no_episodes_still_give_columns_and_a_picture(tmp_path):
    table = api.episodes(jet("a", 0, 0), picture=tmp_path / "none.svg")
    assert (len(table), list(table)[:3]) == (0, ["controller", "recording", "entity"])
