"""The four scenarios of the dogfight paper, flown by stick through a learned mapping, and the worth of prediction."""

import numpy as np

from synthetic.duels.arena import Duels, Side, fight
from synthetic.duels.outcomes import attack_and_defence_s, ground_strikes, settled_share
from synthetic.duels.scripts import Sparrer, Straight, TailChaser, Turner
from synthetic.sortie import mapping_for
from targets.rules_style import recordings
from targets.tally import Tally
from wakeline import api
from wakeline.runtime.composing import rules_of, with_rules
from wakeline.runtime.general import general_purpose
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.vehicles.aircraft import aircraft_named

_DURATION_S = 180.0
_START_MPS = 230.0


def agent(aircraft: str, spec: ControllerSpec | None = None, **manner: float) -> Side:
    vehicle = aircraft_named(aircraft)
    spec = spec or general_purpose(vehicle.limits())
    spec = with_rules(spec, rules_of(spec).model_copy(update=manner))
    return Side(spec.model_copy(update={"controls": mapping_for(aircraft)}), vehicle, _START_MPS)


def duels(pilot: Side, opponent: Side, count: int, seed: int = 201) -> Duels:
    """Both start between 1,000 and 5,000 m over the ground."""
    return fight(pilot, opponent, count, _DURATION_S, seed, alt_m=3000.0, spread_m=4000.0)


def unevenness(fought: Duels) -> float:
    """Return the mean lead in seconds of attack, in standard errors. An even fight stays under 2 in 95 % of batches."""
    leads_s = np.subtract(*attack_and_defence_s(fought))
    return float(abs(leads_s.mean()) / max(leads_s.std(ddof=1) / np.sqrt(len(leads_s)), 1e-9))


def scenarios(board: Tally, name: str, pilot: Side, count: int) -> None:
    opponents = (Side(Straight), Side(Turner), Side(Sparrer, aircraft_named("fighter")), pilot)
    straight, turning, sparring, itself = (duels(pilot, opponent, count) for opponent in opponents)
    board.at_least(f"{name}: settles behind a straight flier", settled_share(straight), 0.95)
    board.at_least(f"{name}: settles behind a turning one", settled_share(turning), 0.95)
    attack_s, defence_s = attack_and_defence_s(sparring).mean(axis=1)
    board.at_least(
        f"{name}: attack over defence ({attack_s:.0f} s to {defence_s:.1f} s)", attack_s / max(defence_s, 0.1), 7
    )
    attack_s, defence_s = attack_and_defence_s(itself).mean(axis=1)
    board.at_most(f"{name}: unevenness against itself ({attack_s:.1f} s to {defence_s:.1f} s)", unevenness(itself), 2)
    strikes = sum(map(ground_strikes, (straight, turning, sparring))) + ground_strikes(itself, sides=2)
    board.at_most(f"{name}: runs that meet the ground", strikes, 0)


def main() -> None:
    board = Tally()
    scenarios(board, "general-purpose, fighter", agent("fighter"), 100)
    scenarios(board, "general-purpose, jsbsim:f16", agent("jsbsim:f16"), 20)
    clone = api.induce_rules(recordings(TailChaser, 101), entity="pilot")
    for opponent in (Straight, Turner):
        fought = duels(Side(clone), Side(opponent), 100)
        board.at_least(f"the tail chaser's clone: settles behind {opponent.__name__}", settled_share(fought), 0.95)
    for look_ahead_s in (3.0, 0.0):
        fought = duels(agent("fighter", look_ahead_s=look_ahead_s), Side(Sparrer, aircraft_named("fighter")), 300)
        attack_s, defence_s = attack_and_defence_s(fought).mean(axis=1)
        board.note(f"looking {look_ahead_s:g} s ahead: s of attack, to {defence_s:.1f} s of defence", attack_s)
    board.finish()


if __name__ == "__main__":
    main()
