"""Work in an area, on a week of Danish fishing vessels: `learn` and `evaluate` with every setting at its default.

    python -m targets.fishing [tuning]

Each vessel's longest spell of fishing is found by a plain rule. Its first two thirds teach, and the rest is the test.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from scoreboard.split import LEARNED_SHARE, own_controllers
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.formats.shelves import recordings_in
from wakeline.learning.work import works
from wakeline.traces.demonstration import Demonstration

FISHING = CORPUS / "sea/fishing"
_LEAST = pd.Timedelta(hours=6)


def spells(part):
    """Yield the longest span of each vessel in which, over four hours, she is under way but makes good under half."""
    reports = pd.read_parquet(FISHING).astype({"MMSI": str})
    for mmsi in own_controllers(reports.MMSI, part):
        own = reports[mmsi == reports.MMSI].set_index("Timestamp")[["Latitude", "Longitude", "SOG"]]
        own = own.resample("10min").mean().interpolate(limit=3, limit_area="inside")
        place = own.Latitude + 1j * own.Longitude * np.cos(np.radians(own.Latitude.mean()))
        run = place.diff().abs().rolling(24, center=True, min_periods=12).sum()
        made_good = (place.shift(-12) - place.shift(12)).abs()
        fishing = (made_good < run / 2) & (own.SOG.rolling(7, center=True).median() > 0.5)
        # Four hours on one course, between turns, do not end it.
        times = own.index[fishing].to_series()
        spans = times.groupby((times.diff() > pd.Timedelta(hours=4)).cumsum()).agg(["min", "max"])
        if len(spans) and (lasted := spans["max"] - spans["min"]).max() >= _LEAST:
            yield mmsi, *spans.loc[lasted.idxmax()].dt.tz_localize("UTC")


def main(part):
    tally, traces, ratios = Tally(), api.ingest(FISHING).traces, []
    for mmsi, start, end in (found := list(spells(part))):
        own, cut = traces[traces.entity == mmsi], (start + LEARNED_SHARE * (end - start)).round("s")
        (recording,) = recordings_in(own).values()
        if not works([Demonstration.whole(recording, mmsi).between(start.timestamp(), cut.timestamp())]):
            continue
        spans = {"start": [start.isoformat(), cut.isoformat()], "end": [cut.isoformat(), end.isoformat()]}
        rows = pd.DataFrame({"controller": "boat", "entity": mmsi, "use": ["train", "test"], **spans})
        with TemporaryDirectory() as folder:
            spec = api.learn(own, Path(folder, "boat.json"), demonstrations=rows)
            (judged,) = api.evaluate(own, controllers=folder, demonstrations=rows)["controllers"]
        scores_m = {who: each["value"] for who, each in judged["findings"]["standing"]["scores_m"].items()}
        score_m = scores_m.pop("controller")
        ratios.append(score_m / scores_m[best := min(scores_m, key=scores_m.get)])
        tally.note(f"{mmsi}, {spec.steps[0].kind}: {score_m:.0f} m over {best} ({judged['verdict']})", ratios[-1])
    tally.note("Vessels with such a spell", len(found))
    tally.note("Of them, those whose teaching part fills an area", len(ratios))
    if ratios:
        tally.note(
            "Energy score over that of each vessel's best baseline, geometric mean", np.exp(np.log(ratios).mean())
        )
    tally.finish()


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "test")
