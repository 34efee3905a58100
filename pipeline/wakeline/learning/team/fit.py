"""The forces and weights under which a simulated team keeps closest to a recorded one, in closed loop."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import NothingToLearnError
from wakeline.learning.limits import estimate_limits
from wakeline.learning.manner.lookout import with_lookout
from wakeline.learning.provenance import stamped
from wakeline.learning.team.stretches import Stretch, stretches_of
from wakeline.runtime.actions.team.action import LEADER, Force, Grouping, Team, Weights
from wakeline.runtime.actions.team.fields import grouping_mps, quickest_response_s
from wakeline.runtime.actions.team.roster import mates_of
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.traces.demonstration import Demonstration

_CREEPING_MPS = 0.1  # robots and people may follow a leader who is too slow to count as under way
_CAUTION = 0.1  # a doubling of a parameter must explain about this share of the misfit, squared, to be believed
_MOST_SUBSTEPS = 12


class Guess(NamedTuple):
    """The parameters. All are positive, and are fitted as logarithms."""

    member_spacing: float  # in units
    leader_spacing: float
    gain: float
    leader_a: float  # between members, a is 1
    alpha: float
    steepness: float  # beta less alpha
    imitation: float
    response_s: float
    lag_s: float  # of the vehicles; it is no part of the controller

    def table(self) -> Floats:
        beta, forces = self.alpha + self.steepness, ((1.0, self.member_spacing), (self.leader_a, self.leader_spacing))
        return np.array([(a, self.alpha, a * spacing**self.steepness, beta, spacing) for a, spacing in forces])


_FIRMNESS = np.array(Guess(1, 1, 0.5, 1, 3, 3, 1, 0.3, 0.5))  # a recording seldom shows the exponents well


def fit_team(members: Sequence[Demonstration]) -> ControllerSpec:
    """Return the team that these members show. Each names its leader in its roles."""
    stretches, limits = stretches_of(members), estimate_limits(members)
    speeds_mps = np.concatenate([np.hypot(*stretch.leader_mps.T) for stretch in stretches])
    if np.quantile(speeds_mps, 0.9) < _CREEPING_MPS:
        raise NothingToLearnError(
            "The leader hardly moves, so nothing shows how it is followed. Give a span under way."
        )
    speed_mps = _rounded(np.median(speeds_mps[speeds_mps >= _CREEPING_MPS]))
    from_leader_m, from_mate_m = np.concatenate([_gaps_m(each.places_m).reshape(2, -1) for each in stretches], axis=1)
    leader_m = max(np.median(from_leader_m), 0.1)
    mate_m = max(np.median(from_mate_m[from_mate_m > 0]), 0.1) if from_mate_m.any() else leader_m
    unit_m, response_s = _rounded(mate_m / 3), quickest_response_s(limits)
    usual = Guess(mate_m / unit_m, leader_m / unit_m, 10.0, 1.0, 1.6, 2.0, 1.0, response_s / 2, response_s / 4)
    guess, misfit_m = _fitted(usual, stretches, unit_m, speed_mps)
    between, from_leader = (
        Force(**dict(zip(("a", "alpha", "b", "beta"), map(_rounded, row[:4]), strict=True))) for row in guess.table()
    )
    grouping = Grouping(
        between_members=between,
        from_leader=from_leader,
        gain=_rounded(guess.gain),
        response_s=_rounded(guess.response_s),
    )
    leaders = sorted({shown.roles[LEADER] for shown in members})
    note = (
        f"Fitted to {len(stretches)} stretches of the recording, in which the members kept a median {leader_m:,.1f} m "
        f"from the leader. Run through each stretch, they stay a mean {misfit_m:,.1f} m from their tracks."
    )
    team = Team(
        leader=LEADER,
        unit_m=unit_m,
        speed_mps=speed_mps,
        grouping=grouping,
        weights=Weights(imitation=_rounded(guess.imitation)),
        members=sorted({shown.entity_id for shown in members}),
    )
    roles = {LEADER: Role(kind=limits.kind, side="same", under_way=True, entities=leaders)}
    spec = ControllerSpec.model_validate({"notes": [note], "limits": limits, "roles": roles, "steps": [{"team": team}]})
    return stamped(with_lookout(spec, members), members)


def _fitted(usual: Guess, stretches: list[Stretch], unit_m: float, speed_mps: float) -> tuple[Guess, float]:
    """Return the best guess, which stays near the usual one in whatever the recording does not show, and its misfit."""
    counts = [stretch.places_m.shape[1] for stretch in stretches]
    mates = [
        mates_of(stretch.places_m.mean(axis=0), np.zeros(count, dtype=np.int64), np.ones(count, dtype=np.bool_))
        for stretch, count in zip(stretches, counts, strict=True)
    ]
    seen_m = [_gaps_m(stretch.places_m) for stretch in stretches]
    centre, most_mps = np.log(usual), max(stretch.top_speed_mps() for stretch in stretches)

    def errors_m(logarithms: Floats) -> Floats:
        """Return east, north, and the gaps to the leader and the nearest mate, less the recorded ones."""
        guess, parts = Guess(*np.exp(logarithms)), []
        for stretch, felt, gaps_m in zip(stretches, mates, seen_m, strict=True):
            substeps = int(min(np.ceil(2 * stretch.step_s), _MOST_SUBSTEPS))
            places_m = _followed(
                *stretch, substeps, felt, guess.table(), unit_m, guess.gain * speed_mps, guess.imitation,
                max(guess.response_s, stretch.step_s / substeps), guess.lag_s, most_mps,
            )  # fmt: skip
            wrong_m = (np.moveaxis(places_m - stretch.places_m, 2, 0), _gaps_m(places_m) - gaps_m)
            parts.append(np.concatenate(wrong_m).reshape(4, -1))
        return np.hstack(parts)

    def residuals(logarithms: Floats, scale_m: float) -> Floats:
        errors = errors_m(logarithms).ravel() / scale_m
        softened = errors / (1 + errors**2 / 4) ** 0.25  # a detour round something unrecorded must not rule the fit
        return np.append(softened / np.sqrt(len(errors)), _CAUTION * (logarithms - centre) * _FIRMNESS)

    def misfit_m(logarithms: Floats) -> float:
        return float(np.abs(errors_m(logarithms)).mean()) + 1e-4 * unit_m

    least = np.log(Guess(0.1, 0.1 * usual.leader_spacing, 1e-2, 1e-2, 0.5, 1.0, 0.01, 0.25, 0.05))
    most = np.log(Guess(20, 5 * usual.leader_spacing, 1e4, 1e3, 2.5, 4, 1.5, 3600, 600))
    best = min((np.log(usual._replace(gain=gain)).clip(least, most) for gain in (0.5, 3.0, 20.0)), key=misfit_m)
    options = {"bounds": (least, most), "ftol": 1e-3, "diff_step": 1e-4, "max_nfev": 15}
    with ThreadPoolExecutor(os.cpu_count()) as threads:  # the kernels release the interpreter's lock
        for _ in range(3):  # as the misfit falls, the recording counts for more beside the usual values
            best = least_squares(residuals, best, args=(misfit_m(best),), workers=threads.map, **options).x
    return Guess(*np.exp(best)), float(np.hypot(*errors_m(best)[:2]).mean())


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


@kernel
def _gaps_m(places_m: Floats) -> Floats:
    """Return each member's distance from the leader, and from its nearest mate or else 0, by time and member."""
    times, count, _ = places_m.shape
    gaps_m = np.zeros((2, times, count))
    for time in range(times):
        for me in range(count):
            east_m, north_m, nearest = places_m[time, me, 0], places_m[time, me, 1], np.inf if count > 1 else 0.0
            for other in range(count):
                if other != me:
                    nearest = min(
                        nearest, (places_m[time, other, 0] - east_m) ** 2 + (places_m[time, other, 1] - north_m) ** 2
                    )
            gaps_m[0, time, me], gaps_m[1, time, me] = np.sqrt(east_m**2 + north_m**2), np.sqrt(nearest)
    return gaps_m


@kernel
def _followed(
    sample_s: float, recorded_m: Floats, first_mps: Floats, leader_mps: Floats, substeps: int, mates: Ints,
    table: Floats, unit_m: float, gain_mps: float, imitation: float, response_s: float, lag_s: float, most_mps: float,
) -> Floats:  # fmt: skip
    """Return where the members go from their first recorded places, as points whose velocity lags behind their wish."""
    times, count, _ = recorded_m.shape
    step_s, places_m, velocity_mps = sample_s / substeps, recorded_m.copy(), first_mps.copy()
    places, taken, led_mps = recorded_m[0] / unit_m, 1.0 - np.exp(-step_s / lag_s), np.empty(2)
    for time in range(1, times):
        for substep in range(substeps):
            for axis in range(2):
                before_mps = leader_mps[time - 1, axis]
                led_mps[axis] = before_mps + (leader_mps[time, axis] - before_mps) * (substep + 0.5) / substeps
            for me in range(count):
                east_mps, north_mps = grouping_mps(places, me, mates[me], table, True, gain_mps, unit_m / response_s)
                east_mps, north_mps = east_mps + imitation * led_mps[0], north_mps + imitation * led_mps[1]
                within = min(1.0, most_mps / (np.sqrt(east_mps**2 + north_mps**2) + 1e-9))
                velocity_mps[me, 0] += taken * (within * east_mps - velocity_mps[me, 0])
                velocity_mps[me, 1] += taken * (within * north_mps - velocity_mps[me, 1])
            for me in range(count):
                for axis in range(2):
                    places[me, axis] += (velocity_mps[me, axis] - led_mps[axis]) * step_s / unit_m
                    places_m[time, me, axis] = places[me, axis] * unit_m
    return places_m
