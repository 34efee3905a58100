"""A simulated input for each command, in three sizes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

from synthetic import street, teams
from synthetic.beams import beam_experiment
from synthetic.duels.example import example_duels
from synthetic.escort import escort
from synthetic.fishing import fishing
from synthetic.intercepts import REACTIVE, intercept
from synthetic.national_ais import write_days
from synthetic.routes import circuits, ferry_line
from synthetic.soaring import soaring
from synthetic.sortie import ENTITY, sortie
from synthetic.traffic import open_sea

SEED = 7001  # used nowhere else


class Job(NamedTuple):
    name: str
    inputs: str  # the three sizes, for the reader
    arguments: str


def jobs(folder: Path, size: int) -> Iterator[Job]:
    """Write the inputs of size 0, 1 or 2, and yield the commands in an order in which they can run there."""
    families = _harbour, _intercepts, _activity, _escort, _habits, _flights, _team, _scenario, _film, _knowledge
    for family in families:
        yield from family(folder, size)


def _copies(traces: pd.DataFrame, count: int) -> pd.DataFrame:
    return pd.concat(traces.assign(recording=traces["recording"] + f"_{number}") for number in range(count))


def _harbour(folder: Path, size: int) -> Iterator[Job]:
    write_days(folder / "ais", 1, (8_000, 100_000, 1_000_000)[size], SEED)
    inputs = "AIS: 8,000 / 100,000 / 1 million rows"
    for name, output in (("ingest", "traces.parquet"), ("group", "groups.csv"), ("episodes", "episodes.csv")):
        yield Job(name, inputs, f"{name} ais -o {output}")
    yield Job("recognize", inputs, "recognize ais -o labels.csv")
    yield Job("plot", inputs, "plot ais -o harbour.png")
    yield Job("populate", inputs, "populate ais -o port")


def _intercepts(folder: Path, size: int) -> Iterator[Job]:
    beams = beam_experiment((3, 8, 80)[size], (8, 16, 16)[size], seed=SEED, noise_m=10)
    beams.traces.to_parquet(folder / "beams.parquet")
    beams.examples.to_csv(folder / "examples.csv", index=False)
    beams.ratings.to_csv(folder / "ratings.csv", index=False)
    inputs = "24 / 128 / 1,280 flights of 400 s"
    yield Job("recognize --examples", inputs, "recognize beams.parquet --examples examples.csv -o matches.csv")
    rated = "recognize beams.parquet --examples examples.csv --ratings ratings.csv -o graded.csv"
    yield Job("recognize --ratings", inputs, rated)
    yield Job("agree", inputs, "agree matches.csv --ratings ratings.csv -o agreement.json")
    yield Job("discover", inputs, "discover beams.parquet -o proposed.csv")


def _activity(folder: Path, size: int) -> Iterator[Job]:
    traces, spells = fishing("trawl", (2, 20, 200)[size], 120, SEED)
    traces.to_parquet(folder / "fleet.parquet")
    spells.head(3).to_csv(folder / "tows.csv", index=False)
    arguments = "recognize fleet.parquet --examples tows.csv -o towing.csv"
    yield Job("recognize --examples", "an activity, in voyages of 2 / 20 / 200 trawlers", arguments)


def _habits(folder: Path, size: int) -> Iterator[Job]:
    """The other learners, on ever more demonstrations."""
    count = (3, 50, 500)[size]
    gliders, thermals = soaring((1, 10, 100)[size], SEED)
    thermals.drop(columns="maneuver").assign(controller="thermal").to_csv(folder / "thermals.csv", index=False)
    escorts = (escort(SEED + n, duration_s=1200, bystanders=1).assign(recording=f"day{n}") for n in range(count))
    fights = (intercept(SEED + number, REACTIVE)[0] for number in range((1, 3, 30)[size]))
    for name, inputs, traces, whom in (
        ("ferry", "3 / 50 / 500 rounds of a ferry", ferry_line(count, SEED), "--entity ferry"),
        ("circuits", "3 / 50 / 500 flights of three circuits", circuits(count, SEED), "--entity plane"),
        ("escorts", "3 / 50 / 500 escorts of 20 min", pd.concat(escorts), "--entity boat"),
        ("gliders", "the thermals of 1 / 10 / 100 flights", gliders, "--demonstrations thermals.csv"),
        ("fights", "1 / 3 / 30 fights at long range", pd.concat(fights), "--entity lead"),
    ):
        traces.to_parquet(folder / f"{name}.parquet")
        yield Job("learn", inputs, f"learn {name}.parquet {whom} -o {name}.json")


def _escort(folder: Path, size: int) -> Iterator[Job]:
    escort(SEED, duration_s=(1200, 3600, 36_000)[size], bystanders=(1, 20, 20)[size]).to_parquet(folder / "sea.parquet")
    inputs, boat = "an escort of 20 min / 1 h / 10 h", "sea.parquet --entity boat"
    yield Job("extract-network", inputs, f"extract-network {boat} -o network.json")
    yield Job("learn", inputs, f"learn {boat} -o escort.json")
    yield Job("explain", inputs, "explain escort.json")
    yield Job("replay", inputs, f"replay {boat} --controller escort.json -o run.parquet")
    yield Job("evaluate", inputs, f"evaluate {boat} --controller escort.json -o evaluation.json")
    yield Job("report", inputs, "report evaluation.json -o report.html")
    yield Job("search", inputs, f"search {boat} -o hits/hits.csv")
    yield Job("export-demonstrations", inputs, f"export-demonstrations {boat} -o arrays.npz")


def _flights(folder: Path, size: int) -> Iterator[Job]:
    _copies(sortie("fighter", SEED), (1, 6, 60)[size]).to_parquet(folder / "sorties.parquet")
    arguments = f"map-controls sorties.parquet --entity {ENTITY} -o controls.json"
    yield Job("map-controls", "10 min / 1 h / 10 h at 10 Hz", arguments)
    duels = example_duels()
    first = duels[duels["recording"] == duels["recording"].iloc[0]]
    (first, duels, _copies(duels, 10))[size].to_parquet(folder / "duels.parquet")
    yield Job("induce-rules", "1 / 7 / 70 duels of 2 min", "induce-rules duels.parquet --entity pilot -o rules.json")


def _team(folder: Path, size: int) -> Iterator[Job]:
    _copies(teams.scripted_team(SEED)[0].assign(recording="team"), (1, 3, 30)[size]).to_parquet(folder / "team.parquet")
    yield Job("fit-team", "10 min / 30 min / 5 h", "fit-team team.parquet --leader 0 -o team.json")


def _scenario(folder: Path, size: int) -> Iterator[Job]:
    (folder / "sea.yaml").write_text(yaml.safe_dump(open_sea((10, 1000, 10_000)[size], SEED, duration_s=300)))
    yield Job("simulate", "10 / 1,000 / 10,000 ships for 5 min", "simulate sea.yaml -o ships.parquet")


def _film(folder: Path, size: int) -> Iterator[Job]:
    arguments = " ".join(street.write_example(folder / "street", (10, 30, 300)[size]))
    yield Job("overlay", "10 / 30 / 300 frames", arguments.replace(f"{folder}/", ""))


def _knowledge(folder: Path, size: int) -> Iterator[Job]:
    inputs = "10 / 100 / 1,000 entries"
    yield Job("kb build", inputs, f"kb build --base fresh/base --entries {(10, 100, 1000)[size]}")
    yield Job("kb list", inputs, "kb list --base fresh/base")
