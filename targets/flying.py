"""The pilot's accuracy, from ten simulated minutes of a scripted pilot. Name aircraft to run only those."""

import sys

import numpy as np

from synthetic.checkride import FAULTS, checkride, names_given, recovery, rides
from synthetic.paper_method import paper_stick
from synthetic.rigging import Rigged
from synthetic.sortie import BRIEFINGS, Briefing, mapping_from, sortie
from targets.tally import CORPUS, Tally
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.simulation.vehicles.aircraft import aircraft_named

SEED = 7  # the gains were set on other seeds
DEVELOPED_ON = (
    "fighter",
    "warbird",
    *(f"jsbsim:{name}" for name in ("f16", "f15", "T38", "A4", "F80C", "p51d", "f104", "F4N", "f22")),
)
LEFT_OUT = ("jsbsim:T37", "jsbsim:t6texan2")
# These have the check ride alone. Only the `c182`, `c310`, `dr1`, `DHC6` and `fokker100` played a part in development.
_LIGHT = tuple(f"jsbsim:{name}" for name in ("c182", "c310", "dr1", "OV10", "pa28", "L17", "DHC6"))
FURTHER = (*_LIGHT, *(f"jsbsim:{name}" for name in ("A320", "global5000", "fokker100", "MD11", "B747")))
PROPELLERS = ("warbird", "jsbsim:p51d", "jsbsim:t6texan2", *_LIGHT)
STAND_INS = ("fighter", "warbird", "jsbsim:f16", "jsbsim:A4", *LEFT_OUT)  # for the real logs' own simulators
REAL_LOGS = (
    ("acmi/dcs_air_to_air_trainer.zip.acmi", "203"),
    ("acmi/dcs_air_to_air_trainer.zip.acmi", "9903"),
    ("acmi/warthunder_p51.acmi", None),
    ("tables/msfs_fslogger.csv", None),
)


def start_of(name):
    """Return the height and speed of the check ride: above and faster than the sortie began."""
    briefing = BRIEFINGS.get(name, Briefing())
    return 1.25 * briefing.alt_m, 1.09 * briefing.speed_mps


def judge(board, name, measures):
    for what, value, limit in measures:
        if np.isinf(limit):
            board.note(f"{name}: {what}", value)
        else:
            board.at_most(f"{name}: {what}", value, limit)


def limits_missed(measures):
    return sum(not measure.met for measure in measures)


def aircraft(board, name):
    vehicle, traces, start = aircraft_named(name), sortie(name, SEED), start_of(name)
    mapping, is_jet = mapping_from(traces), name not in PROPELLERS
    judge(board, name, checkride(vehicle, mapping, *start, is_jet))
    if name in FURTHER:
        return
    for fault in FAULTS:
        judge(board, f"{name}, 10 s after {fault}", recovery(vehicle, mapping, *start, fault))
    wrong = {flown: named for flown, named in names_given(vehicle, mapping, *start).items() if flown != named}
    board.at_most(f"{name}: manoeuvres that the recogniser misnames {wrong or ''}", len(wrong), 0)
    literal = checkride(vehicle, mapping, *start, is_jet, override=paper_stick(traces))
    board.note(f"{name}, the paper's method: limits missed of {len(literal)}", limits_missed(literal))
    for what, value, _ in literal[:1] + literal[3:5]:
        board.note(f"{name}, the paper's method: {what}", value)


def learning_matters(board, name):
    plain, start = aircraft_named(name), start_of(name)
    rigged = Rigged(aircraft=plain, gain=(-1.7, -0.7, 1.0, 1.0))
    own, other = (mapping_from(sortie(each, SEED)) for each in (rigged, plain))
    what = f"{name} with its controls rescaled and reversed, limits missed with"
    board.at_most(f"{what} its own mapping", limits_missed(checkride(rigged, own, *start)), 0)
    board.at_least(f"{what} the plain one's", limits_missed(checkride(rigged, other, *start)), 5)


def real_logs(board):
    for file, entity in REAL_LOGS:
        try:
            mapping = api.map_controls(CORPUS / "air" / file, entity=entity)
        except NothingToLearnError as refusal:
            print(f"{'':6} {file}: refused: {refusal}")
            continue
        for name, control in mapping.controls().items():
            board.note(f"{file} {entity or ''}: {name} on blocks left out, R² {control.r2:.2f}, RMS", control.rmse)
        for name in STAND_INS:
            stand_in(board, f"{file} {entity or ''} in the {name}", name, mapping)


def stand_in(board, what, name, mapping):
    """Fly a mapping in an aircraft that it was not learned from. A flight keeps its limits, or says that it cannot."""
    flown = list(rides(aircraft_named(name), mapping, *start_of(name), name not in PROPELLERS))
    missed = [flight for flight, measures in flown if limits_missed(measures)]
    judge(board, what, flown[0][1][:1])
    board.note(f"{what}: flights of {len(flown)} that miss a limit", len(missed))
    board.at_most(f"{what}: those with no event", sum(not flight.owned_up for flight in missed), 0)


def main(names):
    board = Tally()
    for name in names or (*DEVELOPED_ON, *LEFT_OUT, *FURTHER):
        aircraft(board, name)
    if not names:
        learning_matters(board, "fighter")
        learning_matters(board, "jsbsim:f16")
        if CORPUS.is_dir():
            real_logs(board)
    board.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
