"""Learned traffic beside real traffic that was held out: the last third of each day, or of the airfield's scenes.

`populate` was developed on Houston and San Diego. The other ports are the test, with and without their AIS types.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from targets.tally import CORPUS, Tally
from wakeline.formats.shelves import recordings_in
from wakeline.learning.traffic.trial import try_traffic
from wakeline.partitions.work import Executor
from wakeline.report.pictures import save_picture
from wakeline.report.traffic import traffic_picture

PICTURES = Path(__file__).parents[1] / "build" / "targets"


def port(name, positions_only=False):
    reports = pd.read_parquet(CORPUS / f"sea/ports/noaa_{name}_2020-01-01.parquet")
    return reports[["MMSI", "BaseDateTime", "LAT", "LON"]] if positions_only else reports


SITES = {
    "houston": lambda: port("houston"),
    "san_diego": lambda: port("san_diego"),
    "new_york": lambda: port("new_york"),
    "los_angeles_positions": lambda: port("los_angeles", positions_only=True),
    "new_york_week_positions": lambda: CORPUS / "sea/tables/new_york_2020-12_week.csv.gz",
    "airfield": lambda: CORPUS / "air/circuits/trajair_7days1_train.parquet",
}


def main(names):
    tally = Tally()
    for name in names or SITES:
        with tempfile.TemporaryDirectory() as folder, Executor() as work:
            tried = try_traffic(list(recordings_in(SITES[name]()).pieces.values()), work, Path(folder))
        save_picture(traffic_picture(tried.real, tried.simulated), PICTURES / f"traffic_{name}.png")
        found, real = tried.figures, tried.figures["under_way_real"]
        off, floor = (100 * abs(found[key] / real - 1) for key in ("under_way", "under_way_shown"))
        tally.at_most(f"{name}: {found['under_way']:.1f} under way against {real:.1f}, % off", off, 25)
        tally.note(f"{name}: the same for the real period learned from, %", floor)
        ratio = found["density_distance"] / found["density_floor"]
        tally.at_most(f"{name}: density distance, times the floor of {found['density_floor']:.2f}", ratio, 1.15)
        tally.at_most(f"{name}: over 150 m from every real track, %", 100 * found["stray_share"], 1)
        hours = found["hours_under_way"]
        tally.at_most(
            f"{name}: contacts in 100 h ({found['contact']} in {hours:.0f} h)", 100 * found["contact"] / hours, 0.5
        )
        tally.at_most(f"{name}: stuck", found["no_progress"], 0)
        tally.at_most(f"{name}: ground strikes", found["ground_strike"], 0)
    tally.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
