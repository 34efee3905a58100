"""Network extraction against its accuracy targets: scripted teachers, the paper's attacks, and real followers."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from synthetic.routines.exercises import awaited_ferry, close_company, sneak_attack, zig_zag
from synthetic.routines.marking import cued, demonstration, faults, fixed_station_error_m, replay_errors_m
from synthetic.routines.random_routines import performance, random_routine
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.formats.shelves import recordings_in
from wakeline.learning.network.extract import extract_network
from wakeline.runtime.general import general_purpose_like
from wakeline.traces.demonstration import Demonstration

ROUTINES = range(5000, 5150)  # the method was tuned on lower seeds


def lesson(performances):
    """Learn from all but the last. Return the faults, the controller, the test, and the error of playing back."""
    *taught, (orders, new) = performances
    shown = [demonstration(each.tracks, f"shown_{number}", seed=number) for number, (_, each) in enumerate(taught)]
    spec, test = extract_network(shown), demonstration(new.tracks, "new", seed=9)
    return faults(spec, orders), cued(spec, orders, new), test, baseline_errors_m(shown, test)["nearest_replays"]


def random_routines(board):
    lessons = []
    for seed in ROUTINES:
        routine = random_routine(seed)
        lessons.append(lesson([(routine.orders, performance(routine, 10 * seed + number)) for number in range(4)]))
    wrong, specs, tests, played_back_m = zip(*lessons, strict=True)
    errors_m = replay_errors_m(specs, tests)
    board.at_least(
        "random routines with the right steps, references and triggers, %",
        100 * np.mean([not each for each in wrong]),
        90,
    )
    board.at_most("their mean error in a new geometry, m", errors_m.mean(), 100)
    board.note("the mean of the first 50, m", errors_m[:50].mean())
    board.note("their median error, m", np.median(errors_m))
    board.note("the mean error of playing back the best demonstration, m", np.mean(played_back_m))


def attacks(board):
    for exercise in (sneak_attack, zig_zag):
        lessons = [lesson([exercise(seed + number) for number in range(4)]) for seed in range(1000, 1100, 10)]
        wrong, specs, tests, _ = zip(*lessons, strict=True)
        board.at_least(f"{exercise.__name__} recovered, of 10", sum(not each for each in wrong), 9)
        board.at_most(f"{exercise.__name__} mean error, m", replay_errors_m(specs, tests).mean(), 100)


def strangers(board):
    """Drive with the ids forgotten, so that each role must find its ship among the bystanders."""
    for exercise in (awaited_ferry, sneak_attack, zig_zag):
        lessons = [lesson([exercise(seed + number) for number in range(4)]) for seed in range(5000, 5200, 10)]
        _, specs, tests, _ = zip(*lessons, strict=True)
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
    board.at_most(f"{name}: error against the better baseline, m", error_m, round(baselines_m.min()))
    board.at_most(f"{name}: times the best fixed station's {fixed_m:.1f} m", error_m / fixed_m, 1.25)
    return specs


def span(recording, entity, start, end):
    """The times are UTC, or seconds into the recording."""
    start_s, end_s = (
        pd.Timestamp(at, tz="UTC").timestamp() if isinstance(at, str) else recording.first_s.min() + at
        for at in (start, end)
    )
    return Demonstration.whole(recording, entity).heard_between(start_s, end_s)


def weeks_escorts(board, week):
    """Learn from the episodes just as they are listed, and drive beside a plain follower."""
    boats = {}
    for row in api.episodes(week.table).itertuples():
        shown = Demonstration.whole(week, row.entity).heard_between(row.start.timestamp(), row.end.timestamp())
        boats.setdefault(row.entity, []).append(replace(shown, roles={"leader": row.other}))

    def errors_m(training, tests):
        spec = extract_network(training)
        both = (spec, general_purpose_like(spec) or spec)
        return [replay_errors_m([each] * len(tests), tests).mean() for each in both]

    by_boat = [errors_m(each[:-1], each[-1:]) for each in boats.values() if len(each) > 1]
    learned_m, plain_m = np.mean(by_boat, axis=0)
    board.note(f"the week's {len(by_boat)} boats with several episodes, each on its last, m", learned_m)
    board.note("following 200 m astern, m", plain_m)
    days = [list(each) for _, each in groupby(boats["367707680"], lambda shown: shown.start_s // 86400)]
    for number, day in enumerate(days, 1):
        learned_m, plain_m = errors_m([each for other in days if other is not day for each in other], day)
        board.note(f"the ferries' boat on day {number}, m (200 m astern gives {plain_m:.0f})", learned_m)


def real_followers(board):
    files = (
        "sea/tables/noaa_new_york_2020-06-30_hour.csv",
        "sea/tables/new_york_2020-12_week.csv.gz",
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
        [([each for each in days if each is not day], day) for day in days],
    )
    spread = extract_network(days).steps[0].maintain_station.spread
    board.note("its station's spread from day to day, fore and aft, m", spread.along_m)
    board.note("and athwart, m", spread.across_m)
    weeks_escorts(board, week)
    follower(board, "VTOL VR wingmen", "33", [halves(vtol, each, 90, 160, 230) for each in ("34", "35", "36")])
    follower(board, "DCS wingman", "501", [halves(dcs, "601", 400, 550, 700)])


if __name__ == "__main__":
    tally = Tally()
    random_routines(tally)
    attacks(tally)
    strangers(tally)
    leaders(tally)
    real_followers(tally)
    tally.finish()
