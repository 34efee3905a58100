"""A table large enough to be read in threads. Its ships are simulated."""

import numpy as np
import pandas as pd

from synthetic.large_recordings import write_ais_table
from wakeline import api


def test_a_large_table_gives_the_values_that_pandas_finds_in_it(tmp_path):
    write_ais_table(path := tmp_path / "day.csv", 210_000, "noaa")
    written = pd.read_csv(path).sort_values(["MMSI", "BaseDateTime"])
    traces = api.ingest(path).traces
    assert traces.name.tolist() == written.VesselName.tolist()
    expected = np.c_[written[["LAT", "LON", "COG", "Length"]], written.SOG * 1852 / 3600]
    np.testing.assert_allclose(traces[["lat", "lon", "course_deg", "length_m", "speed_mps"]], expected)
