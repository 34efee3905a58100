"""A set of rules in a pilot's words."""

from wakeline.runtime.actions.rules.channels import PACES
from wakeline.runtime.actions.rules.features import FEATURES
from wakeline.runtime.actions.rules.rule import STEERED, Condition, Rule, Schedule, values_of
from wakeline.runtime.actions.rules.rule_set import RuleSet
from wakeline.runtime.actions.rules.situations import BANDS, POSITIONS, SITUATIONS, situations_named
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Graph

_UNITS = {"m": " m", "deg": "°", "mps": " m/s", "dps": "°/s", "s": " s"}
_FLIGHTS = {
    "straight": "fly straight",
    "turn_toward": "turn toward {other}",
    "pursue": "keep the nose on {other}",
    "turn_away": "turn away from {other}",
    "pull": "pull toward {other} in any plane",
    "beam": "put {other} on the beam",
    "straight_up": "climb straight ahead",
    "straight_down": "descend straight ahead",
    "going_down": "dive",
    "extreme_turn_left": "break left",
    "extreme_turn_right": "break right",
    "loop": "fly a loop",
    "split_s": "fly a split-S",
    "immelmann": "fly an Immelmann",
}


def sentences(rule_set: RuleSet, limits: Limits | None) -> list[str]:
    lines = [_manner(rule_set), "For each of turn, pitch and speed, the first rule that applies and sets it decides."]
    for label, rule in labelled(rule_set):
        lines.append(f"{label}: {sentence(rule)}{_cut_short(rule, limits)} ({_origin(label, rule)})")
    lines += [_rules_in(rule_set, position) for position in POSITIONS]
    return [
        *lines,
        f"Floor: whatever the rules say, it pulls out in time to stay {rule_set.floor_m:,g} m above the ground.",
    ]


def graph(rule_set: RuleSet) -> Graph:
    """Return each situation with an arrow to the rules that may fly it. Fall-backs are one box, if there are others."""
    drawn = [(label, rule) for label, rule in labelled(rule_set) if label.startswith("Rule") or not rule_set.rules]
    nodes = {position: f"{position}\n{_shown(rule_set, position)}".strip() for position in POSITIONS}
    edges = []
    for label, rule in drawn:
        nodes[label] = f"{label}: {sentence(rule.model_copy(update={'situations': []}))}"
        positions = [position for position in POSITIONS if _applies(rule_set, rule, position)]
        if positions == list(POSITIONS):
            nodes["any"], positions = "any situation", ["any"]
        edges += [(position, label, "") for position in positions]
    if rule_set.rules and rule_set.fallback:
        nodes["fallback"] = "General-purpose fall-backs"
        learned = {start for start, *_ in edges}
        edges += [(position, "fallback", "") for position in POSITIONS if not learned & {position, "any"}]
    joined = {key for edge in edges for key in edge[:2]}
    return Graph({key: text for key, text in nodes.items() if key in joined} or nodes, edges)


def labelled(rule_set: RuleSet) -> list[tuple[str, Rule]]:
    """Return every rule with its label, in the order in which they are tried."""
    lists = (("Rule", rule_set.rules), ("Fall-back", rule_set.fallback))
    return [(f"{word} {number}", rule) for word, rules in lists for number, rule in enumerate(rules, 1)]


def situations_of(rule_set: RuleSet, rule: Rule) -> set[int]:
    """Return the codes of the situations in which the rule may apply."""
    codes = {code for name in rule.situations or POSITIONS for code in situations_named(name)}
    if rule.support_s is not None and rule_set.shown_s and not rule.pooled:
        codes &= {SITUATIONS.index(name) for name in rule_set.shown_s}
    return codes


def sentence(rule: Rule) -> str:
    premises = _conditions(rule)
    if rule.opponent_flies:
        premises.append(f"the opponent flies {_listed([name.replace('_', ' ') for name in rule.opponent_flies], 'or')}")
    parts = [f"in {_listed(rule.situations, 'or')}"] if rule.situations else []
    parts += [f"if {_listed(premises)}"] if premises else []
    deeds = _listed([deed for deed in (_turn(rule), _pitch(rule), _pace(rule)) if deed])
    text = ", ".join([*parts, deeds])
    return f"{text[0].upper()}{text[1:]}.{_variation(rule)}"


def _variation(rule: Rule) -> str:
    spreads = (("turn", rule.fly and rule.turn_spread_dps), ("pitch", rule.pitch_key and rule.pitch_spread_dps))
    varied = _listed([f"{spread_dps:g}°/s in {name}" for name, spread_dps in spreads if spread_dps])
    text = f" Runs differ by about {varied}." if varied else ""
    if rule.fly and rule.carry_on_s:
        text += f" If it is turning quite otherwise at the start, it carries on for about {rule.carry_on_s:g} s first."
    return text


def _scheduled(schedule: Schedule, unit: str) -> str:
    (low, high), (first, last) = schedule.at, schedule.values
    return (
        f"from {first:,g} to {last:,g}{unit} as {FEATURES[schedule.by]} goes from {low:,g} to {high:,g}"
        f"{_UNITS[schedule.by.rpartition('_')[2]]}"
    )


def _conditions(rule: Rule) -> list[str]:
    bounds: dict[str, list[str]] = {}
    for feature, over, value in map(Condition.parse, rule.conditions):
        unit = _UNITS[feature.rpartition("_")[2]]
        bounds.setdefault(feature, []).append(f"{'over' if over else 'under'} {value:,g}{unit}")
    return [f"{FEATURES[feature]} is {' but '.join(limits)}" for feature, limits in bounds.items()]


def _turn(rule: Rule) -> str:
    if rule.fly is None:
        return ""
    text = _FLIGHTS.get(rule.fly, rule.fly.replace("_", " ")).format(other=f"the {rule.steer_by}")
    if rule.fly in ("turn_toward", "pursue") and isinstance(rule.to_side_deg, Schedule):
        text = f"hold the {rule.steer_by} at a bearing ({_scheduled(rule.to_side_deg, '°')}), turning"
    elif rule.fly in ("turn_toward", "pursue") and rule.to_side_deg:
        text = f"turn to hold the {rule.steer_by} {rule.to_side_deg:g}° off the nose"
    if rule.fly == "circle":
        text = f"circle the {rule.steer_by} {rule.circle_m:,g} m off"
    if rule.fly in STEERED and rule.lead_s:
        text += f" with {abs(rule.lead_s):g} s of {'lead' if rule.lead_s > 0 else 'lag'}"
    if rule.rate_dps and rule.fly != "straight":
        text += f" at {'up to ' * (rule.fly in (*STEERED, 'circle'))}{rule.rate_dps:g}°/s"
    return text


def _pitch(rule: Rule) -> str:
    key = rule.pitch_key
    if key is None or (value := getattr(rule, key)) is None:
        return ""
    if isinstance(value, Schedule):
        return f"{'climb' if key == 'climb_deg' else 'tilt the plane of the pull up'} ({_scheduled(value, '°')})"
    size, side = f"{abs(value):,g}", "above" if value > 0 else "below"
    if key == "climb_deg":
        return f"{'climb' if value > 0 else 'dive'} at {size}°" if value else "stay level"
    if key == "plane_deg":
        return (
            f"pull in a plane {size}° {side} the {rule.steer_by}"
            if value
            else f"pull in the plane of the {rule.steer_by}"
        )
    if key == "aim_above_deg":
        return f"pitch to {size}° {side} the {rule.steer_by}" if value else f"pitch to the {rule.steer_by}"
    if key == "above_opponent_m":
        return f"fly {size} m {side} the {rule.steer_by}" if value else f"match the {rule.steer_by}'s height"
    return f"fly {value:,g} m above the ground"


def _pace(rule: Rule) -> str:
    if rule.overtake_mps is not None:
        change = f"fly {abs(rule.overtake_mps):g} m/s {'faster' if rule.overtake_mps > 0 else 'slower'} than"
        return f"{change} the {rule.steer_by}" if rule.overtake_mps else f"match the {rule.steer_by}'s speed"
    if rule.keep_range_m is not None:
        return f"set the speed to keep a range of {rule.keep_range_m:,g} m"
    if isinstance(rule.speed_mps, Schedule):
        return f"set the speed ({_scheduled(rule.speed_mps, ' m/s')})"
    return f"fly at {rule.speed_mps:g} m/s" if rule.chosen(PACES) else ""


def _cut_short(rule: Rule, limits: Limits | None) -> str:
    """Return a sentence on what the rule asks past the controller's limits, or nothing."""
    if limits is None:
        return ""
    allowed = []
    if max(rule.rate_dps or 0.0, rule.pitch_dps or 0.0) > 1.05 * limits.turn_rate_dps:
        allowed.append(f"{limits.turn_rate_dps:g}°/s")
    if not all(
        0.98 * limits.min_speed_mps <= each <= 1.02 * limits.max_speed_mps for each in values_of(rule.speed_mps)
    ):
        allowed.append(f"{limits.min_speed_mps:g} to {limits.max_speed_mps:g} m/s")
    return f" Its limits allow {_listed(allowed)}." if allowed else ""


def _origin(label: str, rule: Rule) -> str:
    if rule.support_s is None:
        return "typed in" if label.startswith("Rule") else "general-purpose"
    agreeing = "" if rule.accuracy is None else f", accuracy {rule.accuracy:.0%}"
    return f"{'pooled with other pilots' if rule.pooled else 'learned'}, support {rule.support_s:,.0f} s{agreeing}"


def _manner(rule_set: RuleSet) -> str:
    habits = [f"reacts in {rule_set.reaction_s:g} s"] if rule_set.reaction_s else []
    habits += (
        [f"misjudges the opponent's place by about {rule_set.sensor_noise_m:g} m"] if rule_set.sensor_noise_m else []
    )
    habits += [f"varies its judgement ({rule_set.variety:g} of 1)"] if rule_set.variety else []
    return (
        f"It {_listed(['decides every 0.3 s', *habits])}. "
        f"The range is short up to {rule_set.bands_m[0]:,g} m and long from {rule_set.bands_m[1]:,g} m."
    )


def _applies(rule_set: RuleSet, rule: Rule, position: str) -> bool:
    return not situations_of(rule_set, rule).isdisjoint(situations_named(position))


def _shown(rule_set: RuleSet, position: str) -> str:
    seconds = [
        f"{rule_set.shown_s[name]:,.0f} s {band}"
        for band in BANDS
        if (name := f"{band} {position}") in rule_set.shown_s
    ]
    return f"shown {_listed(seconds)}" if seconds else "never shown" * bool(rule_set.shown_s)


def _rules_in(rule_set: RuleSet, position: str) -> str:
    sets = []
    for word, rules in (("rule", rule_set.rules), ("fall-back", rule_set.fallback)):
        numbers = [str(number) for number, rule in enumerate(rules, 1) if _applies(rule_set, rule, position)]
        sets += [f"{word}{'s' * (len(numbers) > 1)} {', '.join(numbers)}"] if numbers else []
    shown = _shown(rule_set, position)
    return f"{position.capitalize()}{shown and f' ({shown})'}: {'; then '.join(sets) or 'no rule'}."


def _listed(texts: list[str], word: str = "and") -> str:
    return f"{', '.join(texts[:-1])} {word} {texts[-1]}" if len(texts) > 1 else "".join(texts)
