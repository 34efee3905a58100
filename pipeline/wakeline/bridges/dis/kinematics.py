"""Motion as DIS gives it, in the Earth-centred frame, and its dead reckoning."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from wakeline.bridges.dis.pdu import FROZEN
from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_360
from wakeline.geometry.earth import ecef_m
from wakeline.geometry.relative import level_speed_mps, velocity_mps
from wakeline.runtime.records import Table

FPW, RVW = 2, 4  # constant velocity; and with constant acceleration and rotation too
_STATIC = 1  # the position holds until the next PDU, though the entity may well be moving
# By the algorithm's number. 0 is the sender's own, for which constant velocity is the best guess.
_ACCELERATES = np.isin(np.arange(256), (4, 5, 8, 9))
_ROTATES = np.isin(np.arange(256), (3, 4, 7, 8))
_IN_BODY_AXES = np.isin(np.arange(256), (6, 7, 8, 9))
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


class DisPose(NamedTuple):
    location_m: Floats  # (entity, xyz)
    velocity_mps: Floats
    orientation: Any  # a Rotation from the body's axes (forward, right, down)


def pose_of(motion: Floats, attitude: Floats) -> DisPose:
    """Return the pose of columns of the states. An entity with no attitude points along its path."""
    lat, lon, alt_m, speed_mps, course_deg, climb_mps = motion
    path_deg = np.degrees(np.arctan2(climb_mps, level_speed_mps(speed_mps, climb_mps)))
    angles_deg = np.where(np.isnan(attitude), [course_deg, path_deg, np.zeros_like(lat)], attitude)
    local, (east, north, up) = _local(lat, lon), velocity_mps(speed_mps, course_deg, climb_mps)
    return DisPose(
        np.column_stack(ecef_m(lat, lon, alt_m)),
        local.apply(np.column_stack([north, east, -up])),
        local * Rotation.from_euler("ZYX", angles_deg.T, degrees=True),
    )


def states_of(pose: DisPose) -> tuple[Floats, Floats]:
    """Return the motion and the attitude: the inverse of `pose_of`."""
    lon, lat, alt_m = np.array(_to_geodetic().transform(*pose.location_m.T.tolist()))
    to_local = _local(lat, lon).inv()
    north, east, down = to_local.apply(pose.velocity_mps).T
    heading_deg, pitch_deg, roll_deg = np.degrees(euler_angles(to_local * pose.orientation)).T
    course_deg = np.where(np.hypot(east, north) > 1e-3, bearing_deg(east, north), wrap_360(heading_deg))
    motion = [lat, lon, alt_m, np.linalg.norm(pose.velocity_mps, axis=1), course_deg, -down]
    return np.array(motion), np.array([wrap_360(heading_deg), pitch_deg, roll_deg])


def euler_angles(orientation: Any) -> Floats:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # at gimbal lock any split is right
        return np.asarray(orientation.as_euler("ZYX"))


def reckoned(pdus: Table, elapsed_s: Floats) -> DisPose:
    """Return where each PDU's own algorithm puts its entity after so long."""
    algorithm = pdus["algorithm"]
    moves = (pdus["appearance"] & FROZEN == 0)[:, None]
    time_s = (elapsed_s * (algorithm != _STATIC))[:, None]
    velocity, spin = pdus["velocity"] * moves, pdus["angular_velocity"] * moves
    acceleration = pdus["acceleration"] * moves * _ACCELERATES[algorithm, None]
    start = Rotation.from_euler("ZYX", pdus["orientation"].astype(np.float64))
    travel_m, final_mps = (velocity + acceleration * time_s / 2) * time_s, velocity + acceleration * time_s
    if (body := _IN_BODY_AXES[algorithm, None]).any():

        def world_mps(after_s: Floats) -> Any:
            return (start * Rotation.from_rotvec(spin * after_s)).apply(velocity + acceleration * after_s)

        # The standard's R1 and R2 matrices are this integral in closed form.
        parts = [weight * world_mps(time_s * (node + 1) / 2) for node, weight in zip(_NODES, _WEIGHTS, strict=True)]
        travel_m = np.where(body, np.sum(parts, axis=0) * time_s / 2, travel_m)
        final_mps = np.where(body, world_mps(time_s), final_mps)
    turn = Rotation.from_rotvec(spin * time_s * _ROTATES[algorithm, None])
    return DisPose(pdus["location"] + travel_m, final_mps, start * turn)


def _local(lat: Floats, lon: Floats) -> Any:
    """Return the rotation from north, east and down at these places."""
    return Rotation.from_euler("ZY", np.column_stack([lon, -lat - 90]), degrees=True)


@cache
def _to_geodetic() -> Any:
    from pyproj import Transformer

    return Transformer.from_pipeline("+proj=pipeline +step +inv +proj=cart +ellps=WGS84")
