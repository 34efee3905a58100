"""Searches from runs that the base does not hold, and from a person's cranks. Give a path to draw the latter."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from synthetic.unseen_runs import Unseen, unseen_runs
from targets.tally import CORPUS, Tally
from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge.example import example_of
from wakeline.learning.knowledge.search import flown_story, search
from wakeline.learning.knowledge.story import names
from wakeline.report.pictures import save_picture
from wakeline.runtime.general import general_purpose
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.study.knowledge_base import open_base

SEEDS = (2026, 3001, 3002)  # of 100 runs each
CRANKS = [("9903", 676, 730), ("12203", 884, 960)]  # the person's jets, and seconds into the recording


def unseen_figures(runs: list[Unseen]) -> dict[str, float]:
    examples = [example_of(run.shown) for run in runs]
    base = open_base(None, sorted({run.shown.kind for run in runs}))
    best, unrefined = ([hits[0] for hits in search(examples, base, 3, generality)] for generality in (0.5, 1.0))
    replays = drive([Trial(run.shown, hit.controller) for run, hit in zip(runs, best, strict=True)])
    flown = [names(flown_story(replay, run.target)) for replay, run in zip(replays, runs, strict=True)]
    ratios = np.array([hit.track_error_m / other.track_error_m for hit, other in zip(best, unrefined, strict=True)])
    return {
        "as the clean run": np.mean([each == run.labels for each, run in zip(flown, runs, strict=True)]),
        "as the noisy track": np.mean([each == shown.labels for each, shown in zip(flown, examples, strict=True)]),
        "noisy as clean": np.mean([shown.labels == run.labels for shown, run in zip(examples, runs, strict=True)]),
        "ratio": np.median(ratios),
        "halved": np.mean(ratios <= 0.5),
        "error_m": np.median([hit.track_error_m for hit in best]),
    }


def crank_replays(entity: str, start: float, end: float, corpus: Path = CORPUS) -> tuple[list[str], dict[str, Drive]]:
    (shown,) = select(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi", entity=entity, start=start, end=end)
    example, base = example_of(shown), open_base(None, [AIR])
    general = general_purpose(example.limits).model_copy(update={"roles": {"opponent": example.roles["target"]}})
    specs = {
        "best hit": search([example], base)[0][0].controller,
        "unrefined hit": search([example], base, generality=1.0)[0][0].controller,
        "holding course": None,
        "general-purpose": general,
    }
    return example.labels, dict(zip(specs, drive([Trial(shown, spec) for spec in specs.values()]), strict=True))


def drawn(cranks: list[dict[str, Drive]]) -> Figure:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    for axes, replays in zip(figure.subplots(1, len(cranks)), cranks, strict=True):
        shown = replays["best hit"].trial.demonstration
        person = shown.sample(replays["best hit"].time_s)
        for name, track in {"the person": person, **{name: each.track for name, each in replays.items()}}.items():
            path_km = np.array(offset_m(person.lat[0], person.lon[0], track.lat, track.lon)) / 1000
            axes.plot(*path_km, label=name, linewidth=5 if track is person else 1.5, marker="o", markevery=[-1])
        axes.set_aspect("equal", adjustable="datalim")
        axes.set(xlabel="east, km", ylabel="north, km", title=shown.entity_id)
        axes.locator_params(nbins=5)
        axes.legend(frameon=False)
    return figure


def main() -> None:
    board, cranks = Tally(), []
    for entity, *span in CRANKS:
        labels, replays = crank_replays(entity, *span)
        errors_m = {name: energy_score_m(replay) for name, replay in replays.items()}
        for name in list(errors_m)[1:]:
            board.note(f"{entity}, {name}, m", errors_m[name])
        bar_m = min(errors_m["holding course"], errors_m["general-purpose"])
        board.at_most(f"{entity} ({', '.join(labels)}), best hit, m", errors_m["best hit"], round(bar_m))
        cranks.append(replays)
    if sys.argv[1:]:
        save_picture(drawn(cranks), sys.argv[1])
    draws = [unseen_figures(unseen_runs(AIR, 70, seed) + unseen_runs(SEA, 30, seed)) for seed in SEEDS]
    for seed, draw in zip(SEEDS, draws, strict=True):
        board.note(f"seed {seed}: best hits that fly the labels of the clean run", draw["as the clean run"])
    figures = {name: np.mean([draw[name] for draw in draws]) for name in draws[0]}
    board.at_least("best hits that fly the labels of the clean run, in order", figures["as the clean run"], 0.95)
    board.note("best hits that fly the labels of the noisy track, in order", figures["as the noisy track"])
    board.note("noisy tracks that are labelled as their clean run", figures["noisy as clean"])
    board.at_most("track error over the unrefined hit's, median", figures["ratio"], 0.5)
    board.note("searches in which it is halved", figures["halved"])
    board.note("track error, median, m", figures["error_m"])
    board.finish()


if __name__ == "__main__":
    main()
