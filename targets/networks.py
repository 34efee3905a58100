"""Network extraction against its accuracy targets: scripted teachers, the paper's attacks, and real followers.

Name parts to run only those, as in `python -m targets.networks real_followers`. The part `penalties` runs only when it
is named. It compares penalties for a further step, on the data that is kept for tuning.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from scoreboard.cases import escorts
from synthetic.routines.exercises import awaited_ferry, close_company, sneak_attack, zig_zag
from synthetic.routines.marking import cued, demonstration, faults, fixed_station_error_m, replay_errors_m
from synthetic.routines.random_routines import performance, random_routine
from targets.tally import CORPUS, Tally
from wakeline.errors import NothingToLearnError
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.evaluation.score import energy_score_m
from wakeline.formats.shelves import recordings_in
from wakeline.learning.network.extract import extract_network
from wakeline.runtime.general import general_purpose_like
from wakeline.simulation.replay import Trial, drive
from wakeline.traces.demonstration import Demonstration

ROUTINES = range(7000, 7080)  # fixed before any tuning, which used lower seeds
TUNING_ROUTINES = range(1000, 1008)
RUNS = 5
WEEK = "sea/tables/new_york_2020-12_week.csv.gz"


def lesson(performances, every_s=5, learn=extract_network):
    """Learn from all but the last. Return the faults, the controller and the test."""
    *taught, (orders, new) = performances
    shown = [
        demonstration(each.tracks, f"shown_{number}", seed=number, every_s=every_s)
        for number, (_, each) in enumerate(taught)
    ]
    try:
        spec = learn(shown)
    except NothingToLearnError as refusal:
        return [str(refusal)], None, demonstration(new.tracks, "new", seed=9)
    return faults(spec, orders), cued(spec, orders, new), demonstration(new.tracks, "new", seed=9)


def performed(seeds, **options):
    """Return four performances of each seed's routine."""
    routines = {seed: random_routine(seed, **options) for seed in seeds}
    return [
        [(routine.orders, performance(routine, 10 * seed + number, **options)) for number in range(4)]
        for seed, routine in routines.items()
    ]


def recovered(lessons):
    return 100 * np.mean([not wrong for wrong, _, _ in lessons])


def random_routines(board):
    tally = Counter()
    routines = performed(ROUTINES, tally=tally)
    for every_s, target in ((5, 90), (70, 80)):
        lessons = [lesson(each, every_s) for each in routines]
        board.at_least(f"random routines reported every {every_s} s, wholly recovered, %", recovered(lessons), target)
        errors_m = replay_errors_m(*list(zip(*lessons, strict=True))[1:])
        (partial(board.at_most, target=100) if every_s == 5 else board.note)("their mean error, m", errors_m.mean())
        board.note("their median error, m", np.median(errors_m))
    for outcome, count in tally.items():
        board.note(f"drawn for those: {outcome}", count)


def brief_phases(board):
    lessons = [lesson(each) for each in performed(ROUTINES[2::3], keep_brief=True)]
    board.note(f"{len(lessons)} routines with their brief phases kept, wholly recovered, %", recovered(lessons))


def penalties(board):
    routines, boats = (
        performed(TUNING_ROUTINES),
        escorts_of(next(iter(recordings_in(CORPUS / WEEK).values())), "tuning"),
    )
    for penalty in (0.0, 1.0, 4.0):
        learn = partial(extract_network, step_penalty=penalty)
        for every_s in (5, 70):
            lessons = [lesson(each, every_s, learn) for each in routines]
            board.note(f"penalty {penalty:g}: recovered at {every_s} s, %", recovered(lessons))
        specs, tests = [learn(each[:-1]) for each in boats.values()], [each[-1] for each in boats.values()]
        board.note(f"penalty {penalty:g}: held-out error of the real escorts, m", replay_errors_m(specs, tests).mean())


def attacks(board):
    for exercise in (sneak_attack, zig_zag):
        lessons = [lesson([exercise(seed + number) for number in range(4)]) for seed in range(1000, 1100, 10)]
        wrong, specs, tests = zip(*lessons, strict=True)
        board.at_least(f"{exercise.__name__} recovered, of 10", sum(not each for each in wrong), 9)
        board.at_most(f"{exercise.__name__} mean error, m", replay_errors_m(specs, tests).mean(), 100)


def strangers(board):
    """Drive with the ids forgotten, so that each role must find its ship among the bystanders."""
    for exercise in (awaited_ferry, sneak_attack, zig_zag):
        lessons = [lesson([exercise(seed + number) for number in range(4)]) for seed in range(5000, 5200, 10)]
        _, specs, tests = zip(*lessons, strict=True)
        for label, forgotten in (("as learned", {}), ("by range alone", {"meets": None, "speed_mps": None})):
            errors_m = replay_errors_m([_with_roles(spec, entities=[], **forgotten) for spec in specs], tests)
            board.note(f"{exercise.__name__} with new ids, bound {label}: under 100 m, of 20", (errors_m < 100).sum())


def _with_roles(spec, **keys):
    return spec.model_copy(update={"roles": {name: role.model_copy(update=keys) for name, role in spec.roles.items()}})


def leaders(board):
    pairs = [close_company(seed)[1].tracks for seed in range(1000, 1040)]
    for entity in ("ship", "boat"):
        specs = [extract_network([demonstration(tracks, entity=entity)]) for tracks in pairs]
        board.note(f"close company: the {entity} keeps station, of 40", sum(bool(spec.roles) for spec in specs))


def follower(board, name, leader_id, splits):
    """`splits` pairs the demonstrations to learn from with the one to drive."""
    specs = [extract_network(training) for training, _ in splits]
    error_m = replay_errors_m(specs, [test for _, test in splits]).mean()
    baselines_m = pd.DataFrame([baseline_errors_m(*split) for split in splits]).mean()
    fixed_m = np.mean([fixed_station_error_m(*split, leader_id) for split in splits])
    energy_m = energy_scores_m(specs, [test for _, test in splits]).mean()
    board.note(f"{name}: error of a single run, m", error_m)
    board.at_most(f"{name}: energy score of {RUNS} runs against the best baseline's, m", energy_m, baselines_m.min())
    board.at_most(f"{name}: times the best fixed station's {fixed_m:.1f} m", error_m / fixed_m, 1.1)
    return specs


def span(recording, entity, start, end):
    """The times are UTC, or seconds into the recording."""
    start_s, end_s = (
        pd.Timestamp(at, tz="UTC").timestamp() if isinstance(at, str) else recording.first_s.min() + at
        for at in (start, end)
    )
    return Demonstration.whole(recording, entity).heard_between(start_s, end_s)


def escorts_of(week, part):
    """Return the episodes of each vessel in one part of the scoreboard's split, in order."""
    boats = {}
    for row in escorts(part).demonstrations.itertuples():
        shown = span(week, row.entity, row.start.rstrip("Z"), row.end.rstrip("Z"))
        boats.setdefault(row.entity, []).append(replace(shown, roles=dict([row.roles.split("=")])))
    return boats


def energy_scores_m(specs, tests):
    trials = [
        Trial(test, spec, run=run, runs=RUNS) for spec, test in zip(specs, tests, strict=True) for run in range(RUNS)
    ]
    drives = drive(trials)
    return np.array([energy_score_m(*drives[first : first + RUNS]) for first in range(0, len(drives), RUNS)])


def weeks_escorts(board, week):
    """Learn from the episodes just as they are listed, and drive beside a plain follower."""
    boats, untuned = escorts_of(week, "tuning"), escorts_of(week, "test")
    boats |= untuned
    specs, tests = [extract_network(each[:-1]) for each in boats.values()], [each[-1] for each in boats.values()]
    plain = [general_purpose_like(spec) or spec for spec in specs]
    scores_m = np.array([replay_errors_m(plain, tests), replay_errors_m(specs, tests), energy_scores_m(specs, tests)])
    for name, part_m in (
        (f"all {len(boats)}", scores_m),
        (f"the {len(untuned)} untuned", scores_m[:, -len(untuned) :]),
    ):
        plain_m, learned_m, energy_m = part_m.mean(axis=1)
        board.at_most(f"{name} vessels of the week, against following 200 m astern, m", learned_m, plain_m)
        board.at_most(f"{name}: energy score of {RUNS} runs, m", energy_m, plain_m)

    def errors_m(training, tests):
        spec = extract_network(training)
        both = (spec, general_purpose_like(spec) or spec)
        return [replay_errors_m([each] * len(tests), tests).mean() for each in both]

    days = [list(each) for _, each in groupby(boats["367707680"], lambda shown: shown.start_s // 86400)]
    for number, day in enumerate(days, 1):
        learned_m, plain_m = errors_m([each for other in days if other is not day for each in other], day)
        board.note(f"the ferries' boat on day {number}, m (200 m astern gives {plain_m:.0f})", learned_m)


def real_followers(board):
    files = (
        "sea/tables/noaa_new_york_2020-06-30_hour.csv",
        WEEK,
        "air/acmi/vtolvr_battle.acmi",
        "air/acmi/dcs_4v4_f18_su27.zip.acmi",
    )
    hour, week, vtol, dcs = (next(iter(recordings_in(CORPUS / file).values())) for file in files)

    def halves(recording, entity, start_s, middle_s, end_s):
        return [span(recording, entity, start_s, middle_s)], span(recording, entity, middle_s, end_s)

    follower(board, "New York escort", "367796040", [halves(hour, "367639130", 60, 1800, 3120)])
    days = [span(week, "367707680", f"2020-12-0{day} 13:53", f"2020-12-0{day} 14:04") for day in (1, 2, 3, 4)]
    follower(
        board,
        "ferry's boat, each day from the other three",
        "367000150",
        # A run starts from the reports before it, so it begins at one: in between it would be dead reckoning.
        [([each for each in days if each is not day], day.between(day.report_times_s()[0], day.end_s)) for day in days],
    )
    spread = extract_network(days).steps[0].maintain_station.spread
    board.note("its station's spread from day to day, fore and aft, m", spread.along_m)
    board.note("and athwart, m", spread.across_m)
    weeks_escorts(board, week)
    follower(board, "VTOL VR wingmen", "33", [halves(vtol, each, 90, 160, 230) for each in ("34", "35", "36")])
    follower(board, "DCS wingman", "501", [halves(dcs, "601", 400, 550, 700)])


if __name__ == "__main__":
    tally = Tally()
    parts = (random_routines, brief_phases, attacks, strangers, leaders, real_followers)
    for part in [each for each in (*parts, penalties) if each.__name__ in sys.argv] or parts:
        part(tally)
    tally.finish()
