"""A controller's steps in a mariner's words, and as boxes and arrows."""

from collections.abc import Sequence

from wakeline.runtime.flow import Flow
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import OWN, Evidence, Graph
from wakeline.runtime.phrases import duration, knots, length_words, position, who
from wakeline.runtime.steps import Branch, Step
from wakeline.runtime.triggers import Trigger

_LINKS = {
    "permanent": "for as long as step {} holds its goal",
    "enabling": "while step {} is at its goal",
    "ordering": "after step {}",
    "interrupting": "breaking off step {}",
}


def sentences_of(steps: Sequence[Step], limits: Limits | None) -> list[str]:
    """Return a numbered line for each step, and then whatever else its action has to say."""
    numbers, airborne, lines = _numbers(steps), _is_airborne(steps, limits), []
    for number, step in enumerate(steps, 1):
        clauses = [_LINKS[link].format(numbers[name]) for name, link in step.after.items()]
        clauses += ["when " + _conditions(step.when, " and ", numbers)] if step.when else []
        said = [", ".join([*clauses, _action(step, airborne, numbers)]), *_what_follows(step, number, numbers)]
        lines.append(f"{number}. " + " ".join(f"{text[0].upper()}{text[1:]}." for text in said))
        lines += ["   " * (len(steps) > 1) + line for line in step.chosen.details(limits)]
    return lines


def evidence_of(steps: Sequence[Step]) -> list[str]:
    """Return a line for each step, trigger and branch for which a learner gave evidence."""
    numbers, lines = _numbers(steps), []
    for number, step in enumerate(steps, 1):
        proofs = [("", step.evidence), *((", its trigger", trigger.evidence) for _, trigger in step.triggers())]
        proofs += [(f", on to step {numbers[branch.to]}", branch.evidence) for branch in step.next]
        lines += [f"Evidence for step {number}{part}: {_evidence(evidence)}." for part, evidence in proofs if evidence]
    return lines


def graph_of(steps: Sequence[Step], limits: Limits | None) -> Graph:
    """Return a box for each step, keyed by its number. An action's own boxes are keyed as in "2/attack"."""
    numbers, airborne, dormant = _numbers(steps), _is_airborne(steps, limits), Flow(steps).dormant
    nodes, edges = {"start": "Start"}, []
    for number, step in enumerate(steps, 1):
        key, proof = str(number), f"\n({_evidence(step.evidence)})" if step.evidence else ""
        when = _conditions(step.when, " and ", numbers)
        waits = f"when {when}, " if when and number - 1 in dormant else ""
        nodes[key] = f"{number}. {waits}{_action(step, airborne, numbers)}{proof}"
        when += "".join(f"\n({_evidence(trigger.evidence)})" for trigger in step.when if trigger.evidence)
        sources: dict[str, str] = {str(numbers[name]): link for name, link in step.after.items()}
        for source, link in (sources or ({} if number - 1 in dormant else {"start": ""})).items():
            edges.append((source, key, ": ".join(filter(None, (link, when)))))
        own = step.chosen.graph()
        nodes |= {f"{key}/{name}": text for name, text in own.nodes.items()}
        edges += [(key, f"{key}/{name}", "") for name in own.nodes if all(name != to for _, to, _ in own.edges)]
        edges += [(f"{key}/{source}", f"{key}/{to}", text) for source, to, text in own.edges]
        for branch in step.next:
            label = ", ".join(filter(None, (_conditions(branch.when, " and ", numbers), _chance(branch, step))))
            edges.append((key, str(numbers[branch.to]), label or "then"))
    return Graph(nodes, edges)


def _is_airborne(steps: Sequence[Step], limits: Limits | None) -> bool:
    return limits.kind == "air" if limits else any("piloted" in step.chosen.TRAITS for step in steps)


def _what_follows(step: Step, number: int, numbers: dict[str, int]) -> list[str]:
    def way(branch: Branch) -> str:
        to, chance = numbers[branch.to], _chance(branch, step)
        return f"go {'on' if to > number else 'back'} to step {to}" + (f" ({chance})" if chance else "")

    said = [f"as soon as {_conditions(each.when, ' and ', numbers)}, {way(each)}" for each in step.next if each.when]
    plain = [branch for branch in step.next if not branch.when]
    return [*said, "then " + " or ".join(map(way, plain))] if plain else said


def _chance(branch: Branch, step: Step) -> str:
    """Return its share among the branches with the same conditions, or nothing if it has no rival."""
    shares = [each.share for each in step.next if each.when == branch.when and each.share is not None]
    if branch.share is None or len(shares) < 2 or not sum(shares):
        return ""
    return f"{100 * branch.share / sum(shares):.0f} % of the time"


def _numbers(steps: Sequence[Step]) -> dict[str, int]:
    return {step.id: number for number, step in enumerate(steps, 1)}


def _action(step: Step, airborne: bool, numbers: dict[str, int]) -> str:
    text = step.chosen.words(airborne)
    if len(step.until) == 1 and step.until[0].kind in ("lasted_s", "on_station_s"):
        return f"{text} for {duration(step.until[0].chosen)}"
    return f"{text} until {_conditions(step.until, ' or ', numbers)}" if step.until else text


def _conditions(triggers: Sequence[Trigger], joint: str, numbers: dict[str, int]) -> str:
    return joint.join(
        f"step {numbers[trigger.goal_reached]} has reached its goal" if trigger.goal_reached else trigger_words(trigger)
        for trigger in triggers
    )


def trigger_words(trigger: Trigger) -> str:
    """Return the condition as a clause."""
    value = trigger.chosen
    match trigger.kind:
        case "distance":
            of, to = (value.to, OWN) if value.of == OWN and value.to else (value.of, value.to)
            subject = "we are" if of == OWN else f"{who(of)} is"
            other = who(to) if to else position(value.lat, value.lon)
            if value.within_m is None:
                return f"{subject} more than {length_words(value.beyond_m)} from {other}"
            return f"{subject} within {length_words(value.within_m)}" + (f" of {other}" if to != OWN else "")
        case "within_range":
            anyone = {"any": "anyone", "same": "a friend", "other": "anyone of another side"}[value.side]
            return f"{anyone} is within {length_words(value.range_m)} of {who(value.of)}"
        case "speed":
            subject = "we make" if value.of == OWN else f"{who(value.of)} makes"
            if value.above_mps is None:
                return f"{subject} less than {knots(value.below_mps)}"
            return f"{subject} more than {knots(value.above_mps)}"
        case "hull":
            return f"{'our' if value.of == OWN else who(value.of) + chr(39) + 's'} hull is below {value.below:g} %"
        case "flag":
            default = "" if value.default_s is None else f" (by default {duration(value.default_s)} in)"
            if value.default_after_s is not None:
                default += f" (by default after {duration(value.default_after_s)})"
            return f"the instructor raises {value.name!r}{default}"
        case "shot":
            party = f"from {who(value.by)}" if value.by else f"at {who(value.at)}"
            late = f" (noticed after {value.reaction_s:g} s)" if value.reaction_s else ""
            if value.over:
                return f"no shot {party} is in flight{late}"
            if value.by:
                return ("we shoot" if value.by == OWN else f"{who(value.by)} shoots") + late
            return f"a shot flies {party}{late}"
        case "absent":
            return f"{who(value)} is gone"
        case "elapsed_s":
            return f"the run has lasted {duration(value)}"
        case "lasted_s":
            return f"that has lasted {duration(value)}"
        case "on_station_s":
            return f"we have been there for {duration(value)}"
    return f"{value!r} has reached its goal"


def _evidence(evidence: Evidence) -> str:
    count = f"{evidence.demonstrations}" + (f" of {evidence.of}" if evidence.of else "")
    parts = [f"seen in {count} demonstration{'s' * ((evidence.of or evidence.demonstrations) != 1)}"]
    parts += [f"spread {evidence.spread}"] if evidence.spread else []
    parts += [f"the runner-up was {evidence.runner_up}"] if evidence.runner_up else []
    return "; ".join([*parts, evidence.note.rstrip(".")] if evidence.note else parts)
