import json

import numpy as np
import pytest
import shapely

from synthetic.voyage import Voyage, at, craft, land
from wakeline.errors import WakelineError
from wakeline.runtime.land import chart_position
from wakeline.simulation.coastlines import read_geojson
from wakeline.simulation.land import read_coast
from wakeline.simulation.scenario.staging import stage

SQUARE = [[10, 50], [11, 50], [11, 51], [10, 51], [10, 50]]
POLYGON = {"type": "Polygon", "coordinates": [SQUARE]}
FEATURE = {"type": "Feature", "properties": {"type": "Polygon"}, "geometry": POLYGON}
FAR_LAND = [(-100_000, -100_000, -90_000, -90_000), (90_000, 90_000, 100_000, 100_000)]


def saved(tmp_path, content):
    (tmp_path / "land.geojson").write_text(content if isinstance(content, str) else json.dumps(content))
    return tmp_path / "land.geojson"


def bound_for(east_m, north_m):
    return craft("ship", "rhib", (0, 0), (0, 5), {"move_to": at(east_m, north_m)}, "avoid_land")


@pytest.mark.parametrize(
    "content",
    [
        FEATURE,
        [FEATURE],
        {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": None}, FEATURE]},
        {"type": "GeometryCollection", "geometries": [POLYGON, {"type": "Point", "coordinates": [0, 0]}]},
        {"type": "Polygon", "coordinates": [SQUARE[:-1]]},
        {"type": "Polygon", "coordinates": [[[*corner, 0] for corner in SQUARE]]},
    ],
    ids=["feature", "bare list", "null geometry", "collection", "open ring", "heights"],
)
def test_every_spelling_of_a_polygon_gives_the_same_land(tmp_path, content):
    (shape,) = read_geojson(saved(tmp_path, content))
    assert shape.equals(shapely.box(10, 50, 11, 51))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"type": "Polygon",\n"coordinates": [[[1, 2]', "line 2: is not GeoJSON"),
        ({"type": "Polygon", "coordinates": SQUARE}, "is not GeoJSON"),
        ({"type": "Point", "coordinates": [1, 2]}, "holds no polygon"),
        ({"type": "LineString", "coordinates": [[5e5, 4e6], [6e5, 4e6]]}, "WGS 84"),
        (
            {"type": "Polygon", "coordinates": [[corner[::-1] for corner in SQUARE]]},
            "latitude and longitude are swapped",
        ),
    ],
)
def test_file_that_is_not_land_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(WakelineError, match=cause):
        read_coast(saved(tmp_path, content), np.array([51.01]), np.array([10.5]), 5000)


def test_island_drawn_across_the_180th_meridian_is_land_there_and_nowhere_else(tmp_path):
    ring = [[179.99, -17.01], [-179.99, -17.01], [-179.99, -16.99], [179.99, -16.99]]
    path = saved(tmp_path, {"type": "Polygon", "coordinates": [ring]})
    chart = read_coast(path, np.array([-17.0]), np.array([179.97]), 5000).chart
    columns, rows = np.rint(chart_position(chart, np.full(3, -17), np.array([179.98, 180, -179.98]))).astype(int)
    assert chart.clearance_m[rows, columns] == pytest.approx([1065, 0, 1065], abs=20)


def test_channel_stays_open_in_a_long_run_on_a_long_coast(tmp_path):
    coast = land(tmp_path, (-9000, 1000, -100, 2000), (100, 1000, 9000, 2000), *FAR_LAND)
    voyage = Voyage.of(5000, bound_for(0, 3000), land=coast, record_every_s=10)
    assert np.abs(voyage.position_m["ship"].real).max() < 100
    assert voyage.position_m["ship"][-1] == pytest.approx(3000j, abs=30)


def test_chart_grows_until_it_holds_the_way_round(tmp_path):
    coast = land(tmp_path, (-36_000, 1000, 36_000, 3000), *FAR_LAND)
    voyage = Voyage.of(5500, bound_for(0, 5000), land=coast, record_every_s=10)
    assert voyage.times_s("grounding") == []
    assert voyage.position_m["ship"][-1] == pytest.approx(5000j, abs=30)


def test_goal_beyond_her_reach_does_not_coarsen_the_chart(tmp_path):
    coast = land(tmp_path, (-9000, 1000, 9000, 2000), *FAR_LAND)
    staged = stage({"duration_s": 60, "land": coast, "entities": [bound_for(3e6, 3e6)]})
    assert staged.coast.chart.cell_m == 8
