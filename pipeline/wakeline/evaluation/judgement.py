"""Everything that the evaluation has to say about one controller."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from wakeline.evaluation.clips import Clip, ClipKey, clips_of
from wakeline.evaluation.closed_loop import Case, Outcome, run_cases
from wakeline.evaluation.episodes import Distribution, Episode, distributions, first_episode, timelines, worst_episode
from wakeline.evaluation.fidelity import Figures, fidelity
from wakeline.evaluation.maneuvers import maneuver_mix
from wakeline.evaluation.safety import Safety, safety
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.standing import Standing, standing
from wakeline.evaluation.told_apart import MannerPair, manner_pairs, told_apart
from wakeline.evaluation.verdict import Check, Verdict, judge
from wakeline.evaluation.wording import MANEUVERS
from wakeline.files import PathLike
from wakeline.runtime.actions.rules.timeline import SituationSpell
from wakeline.runtime.parts import Graph
from wakeline.runtime.spec import ControllerSpec

BATCH = 50  # controllers to drive together, which bounds the memory


@dataclass(frozen=True)
class Findings:
    horizon_s: float  # the length of a window
    windows: int
    standing: Standing
    told_apart: float | None
    manner_pairs: list[MannerPair]
    figures: Figures
    maneuver_shares: dict[str, dict[str, float]]  # by manoeuvre, the share of the person's and the controller's time
    safety: Safety
    distributions: dict[str, Distribution]
    first_episode: Episode
    worst_episode: Episode
    timelines: dict[str, list[SituationSpell]]
    clips: list[Clip]
    clip_keys: list[ClipKey]


@dataclass(frozen=True)
class Judgement:
    name: str
    kind: str
    version: str
    verdict: Verdict
    checks: list[Check]
    learned_from: list[str]
    held_out: list[str]
    sentences: list[str]
    warnings: list[str]
    notes: list[str]
    graph: Graph
    findings: Findings | None  # None if there was no demonstration to drive it in


def judge_cases(cases: Sequence[Case], settings: Settings, land: PathLike | None = None) -> list[Judgement]:
    driven = [case for case in cases if case.judged_on]
    outcomes = run_cases(driven, settings, land)
    judged = {each.case.name: _judged(each, settings, land is not None) for each in outcomes}
    lack = Check(
        "held_out", None, "No demonstration is listed under its name.", "Add a row to the demonstrations table."
    )
    return [judged.get(case.name) or _judgement(case, "insufficient data", [lack], None) for case in cases]


def _judged(outcome: Outcome, settings: Settings, has_coast: bool) -> Judgement:
    case = outcome.case
    scored, pairs = standing(outcome), manner_pairs(outcome.windows, settings.seed)
    mismatches, shares = maneuver_mix(outcome)
    figures = fidelity(outcome) | ({MANEUVERS: mismatches} if mismatches else {})
    safe, clips = safety(outcome, has_coast), clips_of(outcome, _version(case.spec))
    findings = Findings(
        outcome.horizon_s,
        len(outcome.windows),
        scored,
        told_apart(pairs),
        pairs,
        figures,
        shares,
        safe,
        distributions(outcome),
        first_episode(outcome),
        worst_episode(outcome),
        timelines(outcome),
        [clip for clip, _ in clips],
        [key for _, key in clips],
    )
    return _judgement(case, *judge(outcome, scored, figures, safe, settings.thresholds), findings)


def _judgement(case: Case, verdict: Verdict, checks: list[Check], findings: Findings | None) -> Judgement:
    spec = case.spec
    spans = [str(each) for each in case.shown], [str(each) for each in case.judged_on if case.held_out]
    return Judgement(
        case.name,
        spec.kind,
        _version(spec),
        verdict,
        checks,
        *spans,
        spec.sentences(),
        spec.warnings,
        spec.grounds(),
        spec.graph(),
        findings,
    )


def _version(spec: ControllerSpec) -> str:
    return "v" + hashlib.sha256(spec.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:10]
