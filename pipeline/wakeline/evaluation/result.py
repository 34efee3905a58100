"""The file that `evaluate` writes, and that the report and the rating page read."""

from dataclasses import dataclass
from typing import Any

from wakeline.evaluation.blind import BlindRatings
from wakeline.evaluation.judgement import Judgement


@dataclass(frozen=True)
class EvaluationFile:
    version: str
    settings: dict[str, Any]
    controllers: list[Judgement]
    ratings: BlindRatings
