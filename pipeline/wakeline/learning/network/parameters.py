"""A step's behaviour with its parameters, measured from the phases that show it, and the evidence for it."""

from typing import Any

import numpy as np

from wakeline.learning.network.accounts import Account
from wakeline.learning.network.bounds import STOPPING_PLACE_M, tolerance_m
from wakeline.learning.network.cast import Cast
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.routes import route_keys
from wakeline.learning.network.scene import unit
from wakeline.learning.network.stage import Stage
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step


def behavior_of(stage: Stage, account: Account, cast: Cast) -> dict[str, Any]:
    """Return a step's behaviour, under its key."""
    keys: dict[str, Any] = {"target": cast.name_for(account.players)} if account.players else {}
    if account.kind != "wait":
        keys["speed_mps"] = _speed_mps(stage.column, account)
    if account.players:
        keys["lead"] = _lead(stage.column, account)
    if account.kind in ("maintain_station", "approach"):
        keys |= _station(stage.column, account)
    elif account.kind == "move_to":
        keys |= _destination(stage, account)
    elif account.kind == "steer":
        keys |= {
            "course_deg": _bearing_deg(account.centre_m) if account.bearing == "true" else None,
            "alt_m": _height_m(stage.column),
        }
    return {account.kind: keys}


def evidence_for(stage: Stage, cast: Cast, count: int) -> Evidence:
    account, spread, second = stage.account, "", ""
    if len(account.points_m) > 1:
        spread = f"±{np.degrees(account.spread_m):.0f}°" if account.kind == "steer" else f"±{account.spread_m:.0f} m"
    if len(stage.accounts) > 1:
        rival = stage.accounts[1]
        words = Step(**behavior_of(stage, rival, cast)).chosen.words(stage.column[0].scene.flies)
        second = f"“{words}”, {odds_in_words(account.score - rival.score)}"
    note = f"kept to ±{_scatter_m(stage.column, account):.0f} m" if account.kind == "maintain_station" else ""
    return Evidence(demonstrations=len(stage.column), of=count, spread=spread, runner_up=second, note=note)


def odds_in_words(log_odds: float) -> str:
    if log_odds < 1.1:
        return "about as likely"
    return "far less likely" if log_odds > 7.0 else f"{np.exp(log_odds):.0f} times less likely"


def _bearing_deg(vector: complex) -> float:
    """A tenth of a degree is 2 m at a wingman's kilometre, so a far one gets another figure."""
    return round(float(np.degrees(np.angle(vector))) % 360, 1 + (abs(vector) > 300)) % 360


def _speed_mps(column: list[Phase], account: Account) -> float | None:
    """Return the speed that was used to get there, or None where the way was too short to show one."""
    cruising_mps = []
    for phase in column:
        scene = phase.scene
        speeds_mps = scene.own.speed_mps[phase.way]
        if account.kind == "maintain_station":
            theirs_mps = np.abs(scene.their_velocity_mps[scene.row(account.players[scene]), phase.way])
            # To drop back, or edge across, shows nothing of the speed that it would use to catch up.
            speeds_mps = speeds_mps[speeds_mps > (1.02 if scene.flies else 1.15) * theirs_mps + 0.3]
        if len(speeds_mps) * scene.step_s >= max(4 * scene.step_s, 2 * scene.fix_s):
            least_mps = 0.85 * np.percentile(speeds_mps, 90) - 3 * min(scene.noise_m, 15.0) / scene.baseline_s
            cruising_mps.append(np.median(speeds_mps[speeds_mps >= least_mps]))
    if not cruising_mps:
        return None
    usual_mps = np.array(cruising_mps)
    return round(float(np.median(usual_mps[usual_mps >= 0.85 * usual_mps.max()] if account.players else usual_mps)), 1)


def _lead(column: list[Phase], account: Account) -> float:
    """Return how much of the reference's motion was allowed for on the way: 0 points at the goal, 1 intercepts it."""
    own_mps, theirs_mps = [], []
    for phase in column:
        scene, row = phase.scene, phase.scene.row(account.players[phase.scene])
        station_m = account.centre_m * {"relative": scene.their_course[row], "true": 1.0, "any": 0.0}[account.bearing]
        to_goal_m = (station_m - scene.offset_m[row])[phase.way]
        own, theirs = (
            each[phase.way] * unit(to_goal_m).conj() for each in (scene.velocity_mps, scene.their_velocity_mps[row])
        )
        closing = (np.abs(to_goal_m) > 10 * scene.top_mps) & (own.real > 0.7 * np.abs(own)) & np.isfinite(theirs)
        turning = np.abs(np.gradient(np.unwrap(np.angle(scene.velocity_mps)))) > np.radians(1.5) * scene.step_s
        turning = turning[phase.way] | (np.arange(len(closing)) < round(15.0 / scene.step_s))
        closing &= ~np.logical_and.accumulate(turning)  # still coming round
        # Whoever means to stay takes on her velocity as he closes, so it is the far part that tells.
        far = np.minimum(np.abs(to_goal_m[closing]) / (60 * scene.top_mps), 3.0)
        own_mps += (far * own.imag[closing]).tolist()
        theirs_mps += (far * theirs.imag[closing]).tolist()
    weight = np.dot(theirs_mps, theirs_mps)
    share = (np.dot(own_mps, theirs_mps) + 1.0) / (weight + 1.0)
    return 1.0 if share > 0.9 else round(max(float(share), 0.0), 2)


def _station(column: list[Phase], account: Account) -> dict[str, Any]:
    scene, centre_m = column[0].scene, account.centre_m
    keys: dict[str, Any] = {"range_m": round(abs(centre_m), int(abs(centre_m) < 100 or scene.flies))}
    if account.bearing != "any":
        keys |= {"bearing_deg": _bearing_deg(centre_m), "relative": account.bearing == "relative"}
    spread: dict[str, Any] = {}
    if len(column) > 1 and account.bearing != "any":
        spread = {"along_m": np.std(account.points_m.real, ddof=1), "across_m": np.std(account.points_m.imag, ddof=1)}
    if scene.flies:
        heights_m = [
            np.nanmedian(each.scene.above_m[each.scene.row(account.players[each.scene]), each.held]) for each in column
        ]
        keys["above_m"] = round(np.mean(heights_m), 1)
        spread |= {"above_m": np.std(heights_m, ddof=1)} if len(column) > 1 else {}
    if account.kind == "maintain_station":
        keys["tolerance_m"] = round(np.mean([tolerance_m(phase) for phase in column]))
    else:
        keys["stop"] = all(leg.is_last for leg in column) or _slowed(column)
        keys["brisk"] = not keys["stop"] and not scene.flies
        keys["tolerance_m"] = round(max(scene.timing_s * scene.top_mps, 0.04 * abs(centre_m), 10.0))
    return keys | {"spread": {key: round(value) for key, value in spread.items()} or None}


def _slowed(column: list[Phase]) -> bool:
    """Return whether the way was taken off before arriving."""
    speeds_mps = [leg.scene.own.speed_mps[leg.way] for leg in column]
    return bool(np.median([each[-1] / max(each.max(), 1e-6) for each in speeds_mps]) < 0.6)


def _scatter_m(column: list[Phase], account: Account) -> float:
    return float(
        np.mean([each.stand(account.players[each.scene], account.bearing == "relative").scatter_m for each in column])
    )


def _destination(stage: Stage, account: Account) -> dict[str, Any]:
    end = {"lat": round(account.place[0], 6), "lon": round(account.place[1], 6), "alt_m": _height_m(stage.column)}
    keys = route_keys([*stage.route[:-1], stage.route[-1].model_copy(update=end)]) if stage.route else end
    if stage.stops or all(leg.is_last for leg in stage.column):
        return keys | {"tolerance_m": STOPPING_PLACE_M if stage.stops else None}
    return keys | {"stop": False, "tolerance_m": round(account.short_m) or None}


def _height_m(column: list[Phase]) -> float | None:
    return (
        round(np.mean([leg.scene.at(leg.scene.own.alt_m, leg.reached_s) for leg in column]))
        if column[0].scene.flies
        else None
    )
