"""Traffic

The recording is real: NOAA's day of AIS in Houston, 429,000 rows. Each command runs in a fresh process, with its
kernels compiled, and is timed by the processor. The four days are copies of that one, a day apart.
"""

import re
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.routes import measured
from targets.tally import CORPUS, Tally

HOUSTON = CORPUS / "sea/ports/noaa_houston_2020-01-01.parquet"


def write_days(folder: Path, count: int) -> None:
    folder.mkdir()
    reports = pd.read_parquet(HOUSTON)
    for day in range(count):
        later = pd.to_datetime(reports.BaseDateTime) + pd.Timedelta(days=day)
        reports.assign(BaseDateTime=later).to_parquet(folder / f"day_{day}.parquet")


def main() -> None:
    board = Tally()
    with tempfile.TemporaryDirectory() as name:
        scenario, days = Path(name, "port", "scenario.yaml"), Path(name, "days")
        one_s, memory_gb = measured("populate", HOUSTON, "-o", scenario.parent)
        board.at_most("`populate`, Houston's day, s", one_s, 60)
        board.at_most("the same: peak memory, GB", memory_gb, 2)

        text = scenario.read_text(encoding="utf-8")
        scenario.write_text(re.sub(r"(?m)^duration_s:.*", "duration_s: 43200", text), encoding="utf-8")
        run_s, _ = measured("simulate", scenario, "-o", Path(name, "run.parquet"))
        board.at_most("`simulate`, twelve hours of it, s", run_s, 30)

        write_days(days, 4)
        four_s, _ = measured("populate", days, "-o", Path(name, "four"))
        board.at_most("`populate`, four days, times as long as one", four_s / one_s, 4)
    board.finish()


if __name__ == "__main__":
    main()
