"""Simulated fishing trips of three gears, heard at uneven times and with long silences."""

import numpy as np
import pandas as pd

from synthetic.beams import START, on_globe
from synthetic.drawn_tracks import marked, together
from wakeline.geometry.units import KNOT_MPS
from wakeline.traces.schema import conform

_FINE_S, _HOUR_S = 30.0, 3600.0
# A gear's round of work. Each part has: is it fishing, hours, knots, their scatter, degrees of wander in an hour.
GEARS = {
    "trawl": [(True, (1.5, 7), (2.4, 4.4), 0.12, 40), (False, (0.2, 0.6), (0.5, 2), 0.4, 150)],
    "longline": [
        (True, (2, 4), (5, 7), 0.1, 15),
        (True, (1, 3), (0.5, 1.2), 0.3, 90),
        (True, (6, 11), (2, 4), 0.5, 60),
    ],
    "seine": [(False, (1, 4), (7, 10), 0.15, 90), (True, (1, 3), (0.5, 1.5), 0.35, 120)],
}


def fishing(gear, boats, step_s, seed):
    """Return the traces, and each spell of fishing. Every boat has its own speeds, and begins and ends in port."""
    random = np.random.default_rng(seed)
    tracks, spells = zip(*(_trip(f"boat{number}", GEARS[gear], step_s, random) for number in range(boats)), strict=True)
    return together(*tracks), pd.DataFrame([row for rows in spells for row in rows])


def _trip(name, gear, step_s, random):
    in_port, steaming = (False, (3, 10), (0, 0), 0, 0), (False, (0.7, 4), (8, 11), 0.04, 8)
    habit = {part: random.uniform(*part[2]) for part in (in_port, steaming, *gear)}
    parts = [in_port, steaming]
    for _ in range(6):
        parts += gear + [steaming] * int(gear[-1][0] or random.random() < 0.5)
    speeds_mps, turns_deg, works = [], [], []
    for part in [*parts, steaming, in_port]:
        at_work, hours, _, scatter, wander_deg = part
        count = round(random.uniform(*hours) * _HOUR_S / _FINE_S)
        gusts = np.repeat(random.standard_normal(count), 10)[:count]  # each lasts five minutes
        speeds_mps += list(habit[part] * KNOT_MPS * random.uniform(0.9, 1.1) * np.exp(scatter * gusts))
        turns_deg += [random.uniform(-120, 120), *random.normal(0, wander_deg * np.sqrt(_FINE_S / _HOUR_S), count - 1)]
        works += [at_work] * count
    place_m = np.cumsum(np.array(speeds_mps) * _FINE_S * np.exp(1j * np.radians(np.cumsum(turns_deg))))
    steps_s = step_s * random.uniform(0.5, 1.5, len(works))
    steps_s += (random.random(len(works)) < step_s / (20 * _HOUR_S)) * random.uniform(1, 3, len(works)) * _HOUR_S
    heard = np.unique(np.cumsum(steps_s) // _FINE_S).astype(int)
    heard = heard[heard < len(works)]
    lat, lon = on_globe(*np.array([place_m.imag, place_m.real])[:, heard] + random.normal(0, 5, (2, len(heard))))
    times = START + pd.to_timedelta(heard * _FINE_S, unit="s")
    track = pd.DataFrame({"recording": "fleet", "entity": name, "time": times, "lat": lat, "lon": lon, "kind": "sea"})
    ends_s = np.flatnonzero(np.diff(works)).reshape(-1, 2) * _FINE_S
    return conform(track), [marked(name, "fishing", *span_s, "fleet") for span_s in ends_s]
