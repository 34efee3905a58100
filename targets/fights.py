"""Tactics and shots learned from recorded and scripted fighters, and what keeping clear does to a fight.

`python -m targets.fights FOLDER` also draws each held-out flight beside its clone.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from synthetic.intercepts import BY_THE_BOOK, REACTIVE, Doctrine, intercept
from synthetic.voyage import craft
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.evaluation.baselines import BASELINES, mean_score_m
from wakeline.evaluation.closed_loop import Case, Effort, run_cases
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.windows import CONTROLLER
from wakeline.geometry.earth import offset_m
from wakeline.learning.tactics.arming import as_a_fighter, shots_in
from wakeline.learning.tactics.learn import learn_tactics
from wakeline.recognition.events.losses import alive_until_s
from wakeline.report.pictures import save_picture
from wakeline.runtime.composing import rules_of
from wakeline.runtime.general import general_purpose
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.scenario.staging import stage
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording, split_recordings

# Each side's aircraft, and the seconds of the recording that are used. In dcs_4v4 they run from 110 km to the merge.
RECORDED = {
    "jsbsim_rl_4v4.txt.acmi.gz": ([[f"{side}0{n}00" for n in range(1, 5)] for side in "AB"], 0, 164),
    "dcs_4v4_f18_su27.zip.acmi": ([["101", "201", "301", "401"], ["501", "601", "701", "801"]], 550, 830),
}
TRAINER = [(["203"], ["9903", "12203"]), (["64902", "64a02"], ["6da02", "6db02", "77702", "77802"])]
TRAINING_SEEDS, TEST_SEEDS = range(6), range(100, 110)
HORIZONS_S = (20.0, 60.0)
_EFFORT = Effort(air_windows=40, long_parts=0, contacts=False)
_SAME_TIME_S = 5.0

Clone = tuple[ControllerSpec, list[Demonstration], list[Demonstration]]  # with what it was shown, and what not


def cloned(shown: list[Demonstration], held_out: list[Demonstration]) -> Clone:
    return as_a_fighter(learn_tactics(shown), shown), shown, held_out


def flight(recording: Recording, entity: str, from_s: float, to_s: float) -> Demonstration:
    whole, zero_s = Demonstration.whole(recording, entity), recording.first_s.min()
    return whole.between(zero_s + from_s, min(zero_s + to_s, alive_until_s(recording)[whole.entity]))


def scored(board: Tally, what: str, clones: Sequence[Clone]) -> None:
    cases = [Case(str(number), *clone) for number, clone in enumerate(clones)]
    for horizon_s in HORIZONS_S:
        windows = [w for each in run_cases(cases, Settings(horizon_s=horizon_s), effort=_EFFORT) for w in each.windows]
        rivals = {name: mean_score_m(windows, name) for name in BASELINES if all(name in w.places for w in windows)}
        for name, score_m in rivals.items():
            board.note(f"{what}, {horizon_s:g} s: {BASELINES[name]}, m", score_m)
        title = f"{what}, {horizon_s:g} s: tactics in {len(windows)} windows, m"
        board.at_most(title, mean_score_m(windows, CONTROLLER), min(rivals.values()))


def driven(clones: Sequence[Clone]) -> list[Drive]:
    return drive([Trial(each, spec) for spec, _, held_out in clones for each in held_out])


def shots_repeated(board: Tally, what: str, drives: Sequence[Drive]) -> None:
    real = [[shot.start_s for shot in shots_in(each.trial.demonstration)] for each in drives]
    ours = [np.array([event.time_s for event in each.events if event.event == "shot"]) for each in drives]
    met = sum(
        (np.abs(times_s - at_s) <= _SAME_TIME_S).any()
        for shots, times_s in zip(real, ours, strict=True)
        for at_s in shots
    )
    board.note(f"{what}: shots by the pilots", sum(map(len, real)))
    board.note(f"{what}: of those, repeated within {_SAME_TIME_S:g} s", met)
    board.note(f"{what}: shots by the clones", sum(map(len, ours)))


def recorded(board: Tally, name: str) -> list[Drive]:
    """Leave one aircraft out: learn from the three others of its side."""
    sides, *span_s = RECORDED[name]
    (recording,) = split_recordings(api.ingest(CORPUS / "air/acmi" / name).traces)
    flights = [[flight(recording, entity, *span_s) for entity in side] for side in sides]
    clones = [cloned([other for other in side if other is not each], [each]) for side in flights for each in side]
    scored(board, recording.name, clones)
    shots_repeated(board, recording.name, drives := driven(clones))
    return drives


def trainer(board: Tally) -> list[Drive]:
    """Learn from the first sortie, and fly the later ones: the person's, and those of the simulator's own pilots."""
    (recording,) = split_recordings(api.ingest(CORPUS / "air/acmi/dcs_air_to_air_trainer.zip.acmi").traces)
    clones = [cloned(*([flight(recording, each, 0, np.inf) for each in part] for part in parts)) for parts in TRAINER]
    scored(board, "trainer", clones)
    shots_repeated(board, "trainer", drives := driven(clones))
    return drives


def scripted(board: Tally, name: str, doctrine: Doctrine) -> list[Drive]:
    tables, logs = zip(*(intercept(seed, doctrine) for seed in [*TRAINING_SEEDS, *TEST_SEEDS]), strict=True)
    by_name = {each.name: each for each in split_recordings(api.ingest(pd.concat(tables)).traces)}
    recordings, count, drives = [by_name[table["recording"].iloc[0]] for table in tables], len(TRAINING_SEEDS), []
    for pilot, roles in (("lead", {}), ("wing", {"leader": "lead"})):
        flights = [replace(Demonstration.whole(each, pilot), roles=roles) for each in recordings]
        clone = cloned(flights[:count], flights[count:])
        print("\n".join(clone[0].sentences()), file=sys.stderr)
        scored(board, f"{name} {pilot}", [clone])
        shots_repeated(board, f"{name} {pilot}", runs := driven([clone]))
        taught = [[each for each in log[pilot] if each[1] != "shot"] for log in logs[count:]]
        met = [
            any(
                (event.event, event.detail) == ("maneuver", tactic)
                and abs(event.time_s - run.time_s[0] - at_s) <= _SAME_TIME_S
                for event in run.events
            )
            for run, changes in zip(runs, taught, strict=True)
            for at_s, tactic in changes
        ]
        board.note(f"{name} {pilot}: changes of tactic", len(met))
        board.note(f"{name} {pilot}: of those, repeated within {_SAME_TIME_S:g} s", sum(met))
        drives += runs[:4]
    return drives


def clearance(board: Tally) -> None:
    """Twenty fights of two against two by the general-purpose rules, which point straight at the opponent."""
    rules = rules_of(general_purpose())
    for what, more in (
        ("no avoidance", []),
        ("warning_s 6", [{"avoid_entities": {"warning_s": 6}}]),
        ("the least that is learned", [{"avoid_entities": {"passing_m": 40, "warning_s": 3.1}}]),
    ):
        rng, entities = np.random.default_rng(1), []
        for fight, jet in np.ndindex(20, 4):
            south = jet < 2
            place_m = rng.normal((fight * 1e5, -4000 if south else 4000, 5000), (1500, 500, 200))
            step = {"rules": rules.model_copy(update={"target": f"{fight}_{(jet + 2) % 4}"})}
            way = (rng.normal(0 if south else 180, 20), 240)
            entities.append(craft(f"{fight}_{jet}", "fighter", tuple(place_m), way, step, *more) | {"side": str(south)})
        events = stage({"duration_s": 200, "entities": entities}).run().events
        misses_m = np.array([float(each.detail.removesuffix(" m")) for each in events if each.event == "near_miss"])
        for within_m in (150, 50):
            board.note(f"{what}: passes within {within_m} m", (misses_m < within_m).sum())
        (board.at_most if more else lambda title, count, _: board.note(title, count))(
            f"{what}: contacts", sum(each.event == "contact" for each in events), 0
        )


def draw(drives: Sequence[Drive], path: Path) -> None:
    figure = Figure(figsize=(13, 6.5), layout="constrained")
    for axes, run in zip(figure.subplots(2, len(drives) // 2).ravel(), drives, strict=True):
        shown = run.trial.demonstration
        for track, colour, label in ((shown.sample(run.time_s), "#222222", "pilot"), (run.track, "#d95f02", "clone")):
            east_km, north_km = np.divide(offset_m(run.track.lat[0], run.track.lon[0], track.lat, track.lon), 1000)
            axes.plot(east_km, north_km, color=colour, label=label, marker=".", markevery=20)
        for event in (each for each in run.events if each.event in ("maneuver", "shot")):
            at = min(int(event.time_s - run.time_s[0]), len(east_km) - 1)
            words = "×" if event.event == "shot" else event.detail
            axes.annotate(words, (east_km[at], north_km[at]), fontsize=8, color="#1f5fa8")
        axes.set(title=shown.entity_id, xlabel="km east", ylabel="km north")
        axes.set_aspect("equal", "datalim")
    figure.axes[0].legend()
    save_picture(figure, path)


def main() -> None:
    board = Tally()
    drives = {name.split("_4v4")[0]: recorded(board, name) for name in RECORDED}
    drives["trainer"] = trainer(board)
    drives |= {name: scripted(board, name, each) for name, each in (("reactive", REACTIVE), ("book", BY_THE_BOOK))}
    clearance(board)
    for name, some in drives.items() if sys.argv[1:] else ():
        draw(some, Path(sys.argv[1]) / f"tactics_{name}.png")
    board.finish()


if __name__ == "__main__":
    main()
