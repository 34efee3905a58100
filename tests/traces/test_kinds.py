import numpy as np
import pandas as pd
import pytest

from wakeline.geometry.kinds import KINDS
from wakeline.traces.recording import Recording
from wakeline.traces.schema import conform, to_times

SETTLING = [140, 120, 60, 20]


def kind_of(speed_mps, alt_m, step_s=1.0):
    time_s = step_s * np.arange(len(alt_m))
    rows = {"time": to_times(time_s), "lat": 50 + speed_mps * time_s / 111_229, "lon": 5, "alt_m": alt_m}
    return KINDS[Recording(conform(pd.DataFrame({"recording": "r", "entity": "a", **rows}))).kind[0]]


@pytest.mark.parametrize("step_s", [0.2, 1, 30])
@pytest.mark.parametrize(
    ("speed_mps", "alt_m", "kind"),
    [
        pytest.param(35, [1500] * 100, "air", id="level flight"),
        pytest.param(15, [120] * 100, "air", id="a survey drone"),
        pytest.param(6, np.linspace(1500, 900, 100), "air", id="a paraglider"),
        pytest.param(3, [*range(0, 300, 10), *[0] * 70], "air", id="a hop"),
        pytest.param(60, [np.nan] * 100, "air", id="fast with no heights"),
        pytest.param(3, [*SETTLING, 2], "sea", id="a dinghy's first fixes"),
        pytest.param(3, SETTLING + [2] * 96, "sea", id="a dinghy"),
        pytest.param(3, [-height for height in SETTLING] + [45] * 96, "sea", id="settling from below"),
        pytest.param(3, [2] * 50 + [400, 300] + [2] * 48, "sea", id="bad fixes on the way"),
        pytest.param(4, [372, 380, 365, 375] * 25, "sea", id="a boat on Lake Geneva"),
        pytest.param(33, [3] * 100, "sea", id="a racing boat"),
        pytest.param(10, [np.nan] * 100, "sea", id="slow with no heights"),
    ],
)
def test_motion_tells_what_flies(speed_mps, alt_m, kind, step_s):
    assert kind_of(speed_mps, np.array(alt_m, dtype=float), step_s) == kind
