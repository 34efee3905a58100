"""The steps of a Kalman filter on Singer's model (IEEE Trans. Aerospace and Electronic Systems 6, 1970).

Along each axis the state is position, velocity and acceleration. White jerk of intensity q drives the acceleration,
which fades over `MANEUVER_S`. Only position is measured. Axes with the same noises share one covariance.
"""

import math
from typing import TypeAlias

from wakeline.compiled import Numbers, formula

MANEUVER_S = 20.0  # Singer's figure for an evasive manoeuvre; a ship's alteration of course lasts about as long
_BRIEF = 0.02  # over a smaller share of that the closed form loses its digits, and the fading does not matter

State: TypeAlias = tuple[float, float, float]
Symmetric: TypeAlias = tuple[float, float, float, float, float, float]  # the upper triangle of a 3×3 matrix, by rows
Transition: TypeAlias = tuple[float, float, float, float]  # F = [[1, f0, f1], [0, 1, f2], [0, 0, f3]]


@formula
def singer(step_s: float) -> tuple[Transition, Symmetric]:
    """Return the transition F over a step, and the covariance Q that it adds at q = 1."""
    tau, x = MANEUVER_S, step_s / MANEUVER_S
    lost = -math.expm1(-x)
    transition = (step_s, tau * tau * (x - lost), tau * lost, 1.0 - lost)
    if x < _BRIEF:
        cube = step_s**3
        return transition, (cube * step_s**2 / 20, cube * step_s / 8, cube / 6, cube / 3, step_s**2 / 2, step_s)
    half = lost * (1.0 - lost / 2)  # (1 - exp(-2x)) / 2
    return transition, (
        tau**5 * (half + x**3 / 3 - x * x + x * (2 * lost - 1.0)),
        tau**4 * (x - lost) ** 2 / 2,
        tau**3 * (half - x * (1.0 - lost)),
        tau**3 * (x - 2 * lost + half),
        tau**2 * lost * lost / 2,
        tau * half,
    )


@formula
def intensity_for(noise_m2: Numbers, step_s: Numbers, cutoff_per_s: Numbers) -> Numbers:
    """Return the q at which the smoother passes half of a motion of this angular frequency."""
    square = cutoff_per_s * cutoff_per_s
    return noise_m2 * step_s * square * square * (square + MANEUVER_S**-2)


@formula
def predicted(state: State, f: Transition) -> State:
    """Return F x."""
    return state[0] + f[0] * state[1] + f[1] * state[2], state[1] + f[2] * state[2], f[3] * state[2]


@formula
def predicted_covariance(p: Symmetric, f: Transition, added: Symmetric, q: float) -> Symmetric:
    """Return F P Fᵀ + q Q."""
    first, second, third = (
        predicted((p[0], p[1], p[2]), f),
        predicted((p[1], p[3], p[4]), f),
        predicted((p[2], p[4], p[5]), f),
    )
    top = predicted((first[0], second[0], third[0]), f)
    return (
        top[0] + q * added[0],
        top[1] + q * added[1],
        top[2] + q * added[2],
        second[1] + f[2] * third[1] + q * added[3],
        f[3] * third[1] + q * added[4],
        f[3] * third[2] + q * added[5],
    )


@formula
def measured(p: Symmetric, noise_m2: float) -> tuple[State, float, Symmetric]:
    """Return the gain, the inverse of the innovation's variance, and the covariance after a report."""
    weight = 1.0 / (p[0] + noise_m2)
    gain = (p[0] * weight, p[1] * weight, p[2] * weight)
    kept = noise_m2 * weight
    after = (p[0] * kept, p[1] * kept, p[2] * kept, p[3] - gain[1] * p[1], p[4] - gain[1] * p[2], p[5] - gain[2] * p[2])
    return gain, weight, after


@formula
def corrected(state: State, gain: State, innovation_m: float) -> State:
    return state[0] + gain[0] * innovation_m, state[1] + gain[1] * innovation_m, state[2] + gain[2] * innovation_m


@formula
def first_covariance(noise_m2: float, step_s: float, q: float) -> Symmetric:
    """Return a prior that says next to nothing of position and velocity, yet keeps the arithmetic's digits."""
    vague_m2 = 1e6 * (noise_m2 + q * singer(step_s)[1][0])
    return vague_m2, 0.0, 0.0, vague_m2 / step_s**2, 0.0, q * MANEUVER_S / 2


@formula
def times(p: Symmetric, vector: State) -> State:
    return (
        p[0] * vector[0] + p[1] * vector[1] + p[2] * vector[2],
        p[1] * vector[0] + p[3] * vector[1] + p[4] * vector[2],
        p[2] * vector[0] + p[4] * vector[1] + p[5] * vector[2],
    )


@formula
def squared(p: Symmetric, vector: State) -> float:
    """Return vᵀ P v."""
    product = times(p, vector)
    return vector[0] * product[0] + vector[1] * product[1] + vector[2] * product[2]


@formula
def carried_back(adjoint: State, f: Transition) -> State:
    """Return Fᵀ r."""
    return adjoint[0], f[0] * adjoint[0] + adjoint[1], f[1] * adjoint[0] + f[2] * adjoint[1] + f[3] * adjoint[2]


@formula
def information_carried_back(n: Symmetric, f: Transition) -> Symmetric:
    """Return Fᵀ N F."""
    first, second = carried_back((n[0], n[1], n[2]), f), carried_back((n[1], n[3], n[4]), f)
    third = carried_back((n[2], n[4], n[5]), f)
    middle = carried_back((first[1], second[1], third[1]), f)
    return first[0], first[1], first[2], middle[1], middle[2], f[1] * first[2] + f[2] * second[2] + f[3] * third[2]
