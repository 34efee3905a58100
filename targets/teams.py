"""The experiment of eight agents, learned routes beside Dijkstra's, and teams fitted to recordings.

`python -m targets.teams PICTURE` also draws the experiment. The method was tuned on seeds below 200.
"""

import sys

import numpy as np
import shapely
from matplotlib.figure import Figure

from synthetic import teams
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.earth import offset_m
from wakeline.report.pictures import save_picture
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive

SEEDS = range(200, 220)
# Recording, leader, members, and the seconds at which fitting starts, fitting ends and judging ends.
FORMATIONS = [
    ("sea/tables/noaa_new_york_2020-06-30_hour.csv", "367796040", ["367639130", "367639110"], 60, 1320, 2280),
    ("air/acmi/vtolvr_battle.acmi", "33", ["34", "35", "36"], 60, 160, 230),
]


def experiment(board: Tally) -> dict[str, list[teams.Outcome]]:
    outcomes = {name: [teams.eight_agents(name, seed) for seed in SEEDS] for name in teams.CONFIGURATIONS}
    for name, runs in outcomes.items():
        board.note(
            f"({name}) group energy, median of the missions' means", np.median([run.mean_energy for run in runs])
        )
        board.note(f"({name}) mission time, median, s", np.median([run.mission_s for run in runs]))
        board.note(f"({name}) time until all stand still, median, s", np.median([run.settled_s for run in runs]))
        board.note(f"({name}) survival", np.mean([run.survival for run in runs]))
        board.at_most(f"({name}) missions left unfinished", sum(np.isinf(run.mission_s) for run in runs), 0)
    order = np.argsort([[run.mean_energy for run in runs] for runs in outcomes.values()], axis=0)
    board.note(f"seeds of {len(SEEDS)} in which (d) has the least energy", np.sum(order[0] == 3))
    board.note(f"seeds of {len(SEEDS)} in which (b) has the most", np.sum(order[-1] == 1))
    return outcomes


def picture(outcomes: dict[str, list[teams.Outcome]]) -> Figure:
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    panels = figure.subplot_mosaic("abcd;eeee", height_ratios=(1, 1.3))
    energy = panels["e"]
    for name, runs in outcomes.items():
        low, middle, high = np.quantile([run.energy for run in runs], (0.25, 0.5, 0.75), axis=0)
        (line,) = energy.semilogy(middle, label=f"({name}) {teams.CONFIGURATIONS[name][0]}")
        energy.fill_between(range(len(low)), low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        panel, mission = panels[name], runs[0].spec.steps[0].team.mission
        features = [(each.points, each.radius_m, "0.4") for each in mission.obstacles]
        for points, reach_m, colour in [*features, *(([each], each.range_m, "mistyrose") for each in mission.threats)]:
            corners_m = [offset_m(*teams.ORIGIN, point.lat, point.lon) for point in points]
            panel.fill(*shapely.MultiPoint(corners_m).convex_hull.buffer(reach_m).exterior.xy, color=colour)
        panel.plot(*runs[0].paths_m[:, 1:].transpose(2, 0, 1), color=line.get_color(), linewidth=0.5)
        panel.plot(*runs[0].paths_m[:, 0].T, color="black", linewidth=1)
        panel.set(title=f"({name})", aspect=1, xlim=(-60, 620), ylim=(-60, 620), xticks=[], yticks=[])
    energy.set(xlabel="Simulated time, s", ylabel=f"Group energy, quartiles of {len(SEEDS)} seeds")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def routes(board: Tally) -> None:
    ratios = np.array([teams.routes_over_best(seed, trips=10) for seed in SEEDS])
    board.note("route cost over Dijkstra's, first trip, mean", ratios[:, 0].mean())
    board.note("route cost over Dijkstra's, first trip, worst", ratios[:, 0].max())
    board.at_most(f"route cost over Dijkstra's, tenth trip, worst of {len(SEEDS)} maps", ratios[:, -1].max(), 1.1)


def fitting(board: Tally) -> None:
    errors = np.array([teams.spacing_errors(seed) for seed in SEEDS])
    for what, column in zip(("between members", "from the leader"), errors.T, strict=True):
        board.note(f"fitted spacing {what}, median error", np.median(column))
        board.at_most(f"fitted spacing {what}, worst error of {len(SEEDS)} teams", column.max(), 0.1)


def formations(board: Tally) -> None:
    for path, leader, members, start_s, split_s, end_s in FORMATIONS:
        traces = api.ingest(CORPUS / path).traces
        spec = api.fit_team(traces, leader=leader, members=members, start=start_s, end=split_s)
        print(path, *spec.sentences()[2:-1], sep="\n       ")
        for member in members:
            shown, (unseen,) = (
                select(traces, entity=member, start=a, end=b) for a, b in ((start_s, split_s), (split_s, end_s))
            )
            board.note(f"{member}: track error on the later part, m", energy_score_m(drive([Trial(unseen, spec)])[0]))
            for baseline, error_m in baseline_errors_m(shown, unseen).items():
                board.note(f"{member}: {baseline}, m", error_m)


def main() -> None:
    board = Tally()
    outcomes = experiment(board)
    if len(sys.argv) > 1:
        save_picture(picture(outcomes), sys.argv[1])
    routes(board)
    fitting(board)
    formations(board)
    board.finish()


if __name__ == "__main__":
    main()
