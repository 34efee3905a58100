"""A ship's AIS type, status and antenna, from the file to the controller and out again."""

import numpy as np
import pytest
from pyais import decode, encode_dict

from synthetic.crossings import crossing, lat_lon, track
from wakeline import api
from wakeline.bridges.ais import Transponders
from wakeline.geometry.identity import IDENTITY
from wakeline.simulation.scenario.staging import stage

SIZES = ["length_m", "width_m"]


@pytest.mark.parametrize(
    ("file", "entity", "expected"),
    [
        ("dma_2022-10-15_ferry.csv", "219000734", [60, 0, 24, 7, 54, 15]),
        ("noaa_2026-01-01_excerpt.csv", "368164470", [52, 0, np.nan, np.nan, 20, 8]),
    ],
)
def test_a_real_table_gives_its_codes_or_its_words(corpus, file, entity, expected):
    first = api.ingest(corpus / "sea/tables" / file).traces.query("entity == @entity").iloc[0]
    assert first[[*IDENTITY, *SIZES]].tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("sides", "antenna_m"), [((200, 50, 10, 30), [200, 10]), ((0, 250, 0, 40), [np.nan] * 2)])
def test_a_log_gives_them_from_its_messages(tmp_path, sides, antenna_m):
    static = dict(zip(("to_bow", "to_stern", "to_port", "to_starboard"), sides, strict=True)) | {"ship_type": 80}
    messages = [static | {"type": 5}, {"type": 1, "lat": 55, "lon": 11, "status": 5}]
    lines = [line for fields in messages for line in encode_dict(fields | {"mmsi": 219000001}, sentence_type="VDM")]
    (tmp_path / "log.nmea").write_text("".join(f"1700000000 {line}\n" for line in lines))
    first = api.ingest(tmp_path / "log.nmea").traces.iloc[0]
    assert first[[*IDENTITY, *SIZES]].tolist() == pytest.approx([80, 5, *antenna_m, 250, 40], nan_ok=True)


@pytest.mark.parametrize("extension", ["parquet", "csv", "acmi", "geojson"])
def test_they_come_back_from_each_format(tmp_path, extension):
    traces = api.ingest(
        crossing(0).assign(ship_type=60, nav_status=3, to_bow=20, to_port=4), tmp_path / f"t.{extension}"
    ).traces
    assert api.ingest(tmp_path / f"t.{extension}").traces[list(IDENTITY)].drop_duplicates().to_numpy().tolist() == [
        [60, 3, 20, 4]
    ]
    assert traces.length_m.isna().all()


def sent(scenario):
    staged = stage(scenario)
    position, *static = Transponders(staged).sentences(staged.world, everything=True)
    return decode(position), decode(*static)


@pytest.mark.parametrize(
    ("columns", "sides"),
    [({"length": 94, "width": 21, "to_bow": 30, "to_port": 6}, (30, 64, 6, 15)), ({}, (17, 17, 3, 4))],
    ids=["as recorded", "the usual length of her type"],
)
def test_a_learned_ferry_goes_out_as_what_she_was(tmp_path, columns, sides):
    api.learn(crossing(0).assign(ship_type="Passenger", nav_status=3, **columns), tmp_path / "ferry.json")
    entity = {"id": "ferry", "controller": str(tmp_path / "ferry.json"), "start": {"lat": 55, "lon": 11}}
    position, static = sent({"duration_s": 1, "entities": [entity]})
    assert (position.status, static.ship_type) == (3, 60)
    assert (static.to_bow, static.to_stern, static.to_port, static.to_starboard) == sides


def beside_a_tanker(tmp_path, north_m, **columns):
    """A tug lies this far ahead of the antenna of a recorded tanker, which heads north."""
    track("tanker", np.array([0, 60]), 0, np.zeros(2), heading=0, kind="sea", **columns).to_csv(
        tmp_path / "t.csv", index=False
    )
    start = dict(zip(("lat", "lon"), map(float, lat_lon(0, north_m)), strict=True))
    entities = [{"id": "tug", "vehicle": "tug", "start": start}]
    return api.simulate({"duration_s": 5, "background": str(tmp_path / "t.csv"), "entities": entities})


@pytest.mark.parametrize(("north_m", "touches"), [(-80, False), (-45, True), (200, True), (250, False)])
def test_contact_goes_by_the_hull_and_not_the_antenna(tmp_path, north_m, touches):
    _, events = beside_a_tanker(tmp_path, north_m, to_bow=210, to_stern=40, to_port=20, to_starboard=20)
    assert ("contact" in set(events["event"])) == touches


def test_a_recorded_tanker_with_no_length_is_as_long_as_usual_but_her_traces_stay_null(tmp_path):
    traces, events = beside_a_tanker(tmp_path, 90, ship_type=80)
    assert "contact" in set(events["event"])
    assert traces.query("entity == 'tanker'").length_m.isna().all()
