"""The general-purpose rules: plain basic manoeuvring, for what no demonstration showed and as a baseline."""

from typing import Any

from wakeline.runtime.actions.rules.rule import Rule
from wakeline.runtime.flight.memory import load_limit_g
from wakeline.runtime.limits import Limits

_USUAL_MPS = 250.0
_THIN_AIR = 1.35  # true over indicated speed, at the heights of a fight
_CLOSE_S = 30.0  # a clean aircraft sheds speed slowly, so it has to close in gently


def general_rules(limits: Limits | None, reaction_s: float = 0.0) -> list[Rule]:
    fighting_mps = _fighting_mps(limits)
    dash_mps = round(min(1.25 * fighting_mps, limits.max_speed_mps if limits else float("inf")))
    trail_m, overtake_mps = round(2.8 * fighting_mps, -1), round(0.3 * fighting_mps)
    ease_s = round(1.0 + reaction_s, 1)  # a late hand must be a gentle one, or it weaves
    overshooting = [f"predicted_range_m < {trail_m}", f"closure_mps > {round(0.4 * overtake_mps)}", "aspect_deg < 45"]
    rules: list[dict[str, Any]] = [
        {"if": ["missile_s < 10"], "fly": "beam", "ease_s": ease_s, "climb_deg": -10, "speed_mps": dash_mps},
        {"in": ["attack"], "if": [f"range_m > {trail_m + _CLOSE_S * overtake_mps}"], "overtake_mps": overtake_mps},
        {"in": ["attack"], "if": overshooting, "climb_deg": 20},
        {
            "in": ["attack"], "fly": "pursue", "ease_s": ease_s, "aim_above_deg": 0, "steepest_deg": 30,
            "keep_range_m": trail_m, "close_s": _CLOSE_S,
        },
        {"in": ["long"], "speed_mps": dash_mps},
        {"fly": "turn_toward", "ease_s": ease_s, "above_opponent_m": 0, "steepest_deg": 10, "speed_mps": fighting_mps},
    ]  # fmt: skip
    return [Rule.model_validate(rule) for rule in rules]


def _fighting_mps(limits: Limits | None) -> float:
    """Return the corner speed, at which it turns fastest; or, where that is unknown, a little under the top speed."""
    if limits is None:
        return _USUAL_MPS
    corner_mps = _THIN_AIR * limits.stall_speed_mps * load_limit_g(limits) ** 0.5 if limits.stall_speed_mps else None
    return max(round(min(corner_mps or float("inf"), 0.85 * limits.max_speed_mps)), 1)
