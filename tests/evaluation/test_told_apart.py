import numpy as np
import pytest

from synthetic.crossings import lat_lon, track
from wakeline.evaluation.told_apart import manner_pairs, told_apart
from wakeline.evaluation.windows import CONTROLLER, Window
from wakeline.selection.demonstrations import select

TIME_S = np.arange(0.0, 1200.0, 60.0)


def pairs(count, person_noise_m=0.0, run_pace=1.0, run_east_m=0.0):
    random, windows = np.random.default_rng(0), []
    for number in range(count):
        north_m, noise_m = random.uniform(6, 8) * TIME_S, random.normal(0, person_noise_m, (2, len(TIME_S)))
        windows.append(Window(select(track(str(number), TIME_S, noise_m[0], north_m + noise_m[1], kind="sea"))[0]))
        windows[-1].places[CONTROLLER] = np.array([*lat_lon(run_east_m, run_pace * north_m), 0 * TIME_S])[:, None]
    return manner_pairs(windows, seed=0)


def test_a_receivers_noise_and_another_place_give_nothing_away():
    assert told_apart(pairs(80, person_noise_m=3, run_east_m=5000)) == pytest.approx(0.5, abs=0.15)


def test_another_pace_does():
    assert told_apart(pairs(40, run_pace=1.5)) > 0.9


def test_a_few_windows_give_no_figure():
    assert told_apart(pairs(5)) is None
