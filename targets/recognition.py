"""Recognition's accuracy: the paper's experiment at its size, simulated, and what people flew and sailed."""

from synthetic.beams import beam_experiment
from targets.tally import Tally
from wakeline import api

CONDITIONS = {
    "clean": {},
    "20 m of noise and drop-outs": {"noise_m": 20.0, "dropouts": True},
    "the same, with no sides": {"noise_m": 20.0, "dropouts": True, "sides": False},
}


def beam_agreement(experiment):
    """Return the agreement, leaving out the two-ships that the examples came from."""
    matches = api.recognize(experiment.traces, examples=experiment.examples)
    unseen = experiment.plans.loc[~experiment.plans["example"], ["recording", "entity"]]
    return api.agree(matches.merge(unseen), experiment.ratings.merge(unseen))


def share_rightly_led(experiment):
    """Return the share of aircraft that are in the right group under the right leader."""
    groups = api.group(experiment.traces)
    leaders = groups[groups["leader"]].rename(columns={"entity": "found"})[["recording", "group", "found"]]
    found = groups.drop(columns="leader").merge(leaders).merge(experiment.groups)
    return (found["found"] == found["leader"]).mean()


def main():
    board = Tally()
    for seed, (condition, options) in enumerate(CONDITIONS.items(), 3001):
        experiment = beam_experiment(77, 32, 900, seed, **options)
        result = beam_agreement(experiment)
        good = result["true_positives"] + result["false_negatives"]
        board.at_least(f"{condition}: share of {good} good beams found", result["recall"], 0.95)
        board.at_most("The same, false matches", result["false_positives"], 0)
        board.at_least("The same, correlation with geometric quality", result["correlation"], 0.92)
        board.note("That correlation over all rated or matched events", result["correlation_all_events"])
        board.at_least("The same, groups and leaders right", share_rightly_led(experiment), 0.99)
    board.finish()


if __name__ == "__main__":
    main()
