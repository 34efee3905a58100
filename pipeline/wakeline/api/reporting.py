"""The report of a study, or of one evaluation."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from wakeline.errors import WakelineError
from wakeline.evaluation.result import Evaluation
from wakeline.files import PathLike, read_bytes, write_text
from wakeline.overwriting import owning
from wakeline.study import layout


def report(study: PathLike = ".", output: PathLike | None = None) -> Path:
    """Write the report of a study's folder, or of the JSON file that `evaluate` wrote, and return its path."""
    from wakeline.report.comparison import comparison_picture
    from wakeline.report.pictures import save_picture
    from wakeline.report.study_report import detailed, report_page

    root = Path(study) if Path(study).is_dir() else None
    evaluation = read_evaluation(study)
    path = Path(output) if output else (root or Path()) / layout.REPORT
    in_study = not output and ((root or Path()) / layout.EVALUATION).exists()
    with owning(*[path.parent] * in_study):
        write_text(report_page(evaluation, root), path)
        if root and not output:
            layout.keep_folder(root / layout.FIGURES)
            for each in detailed(evaluation):
                if each["findings"]:
                    save_picture(comparison_picture(each["findings"]), root / layout.FIGURES / f"{each['name']}.png")
    return path


def read_evaluation(study: PathLike) -> dict[str, Any]:
    path = Path(study) / layout.EVALUATION if Path(study).is_dir() else Path(study)
    cure = "Run `dvc repro` in the study, or name a file that `wakeline evaluate -o` wrote."
    try:
        evaluation: dict[str, Any] = json.loads(read_bytes(path))
        TypeAdapter(Evaluation).validate_python(evaluation)
    except FileNotFoundError as error:
        raise WakelineError(f"{path}: is not there. {cure}") from error
    except (ValueError, RecursionError) as error:
        raise WakelineError(f"{path}: is no evaluation by this version of wakeline. {cure}") from error
    return evaluation
