"""An evaluation as a document: the judgements, with a study's blind ratings."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from wakeline.errors import WakelineError
from wakeline.evaluation.blind import blind_ratings
from wakeline.evaluation.clips import ClipKey
from wakeline.evaluation.result import EvaluationFile
from wakeline.evaluation.settings import Settings
from wakeline.files import PathLike, read_bytes, write_text
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.study import layout
from wakeline.study.answers import read_answers, read_key


def read_controllers(controllers: PathLike | Sequence[PathLike]) -> dict[str, ControllerSpec]:
    """Return the controllers in files and folders, by their files' names."""
    paths = [Path(controllers)] if isinstance(controllers, str | os.PathLike) else [Path(each) for each in controllers]
    files: dict[str, Path] = {}
    for file in (
        file for path in paths for file in (layout.visible_files(path, "*.json") if path.is_dir() else [path])
    ):
        if files.setdefault(file.stem, file) != file:
            raise WakelineError(f"{file}: has the same name as {files[file.stem]}. Rename one.")
    return {name: read_controller(file) for name, file in files.items()}


def evaluation_of(judged: list[dict[str, Any]], settings: Settings, study: PathLike) -> dict[str, Any]:
    keys = [ClipKey(**key) for each in judged if each["findings"] for key in each["findings"]["clip_keys"]]
    blind = blind_ratings(read_answers(Path(study) / layout.ANSWERS), read_key(Path(study) / layout.CLIP_KEY), keys)
    return {
        "version": version("wakeline"),
        "settings": settings.model_dump(),
        "controllers": judged,
        "ratings": asdict(blind),
    }


def write_evaluation(evaluation: dict[str, Any], path: PathLike) -> None:
    write_text(json.dumps(evaluation, ensure_ascii=False, allow_nan=False), path)


def read_evaluation(study: PathLike) -> dict[str, Any]:
    path = Path(study) / layout.EVALUATION if Path(study).is_dir() else Path(study)
    cure = "Run `dvc repro` in the study, or name a file that `wakeline evaluate -o` wrote."
    try:
        evaluation: dict[str, Any] = json.loads(read_bytes(path))
        TypeAdapter(EvaluationFile).validate_python(evaluation)
    except FileNotFoundError as error:
        raise WakelineError(f"{path}: is not there. {cure}") from error
    except (ValueError, RecursionError) as error:
        raise WakelineError(f"{path}: is no evaluation by this version of wakeline. {cure}") from error
    return evaluation
